"""A study's summary in Markdown and LaTeX, computed from its tables."""

from collections.abc import Mapping

import pandas as pd

from hopepp.evaluation.measurements import build_window_table, describe_isolated_edges
from hopepp.methods.registry import get_method_title
from hopepp.report.formatting import (
    build_ranked_table,
    describe_cells,
    format_intervals,
    get_metric_title,
    has_sampled_metrics,
)
from hopepp.report.markup import escape_markdown, format_latex_table, format_markdown_table

VERDICTS = ["ahead", "tied", "behind"]


def format_summary_page(
    study: str,
    summary: pd.DataFrame,
    comparisons: pd.DataFrame,
    measurements: pd.DataFrame,
    titles: Mapping[str, str],
) -> str:
    """Return Markdown that compares the study's first method with each of the others.

    Args:
        study: The study's name.
        summary: Means and intervals, from `summarise_measurements`.
        comparisons: Paired differences and their verdicts, from `compare_methods`.
        measurements: One row per dataset, protocol, method, dimension and repeat.
        titles: Display title by dataset name.
    """
    method = summary["method"].iloc[0]
    name = escape_markdown(get_method_title(method))
    parts = [
        f"# Summary of {escape_markdown(study)}\n",
        f"A point is one dataset, dimension and metric. {name} is *ahead* of a rival or *behind* "
        "it where the 95% interval of their paired difference excludes zero, and *tied* otherwise. "
        "The intervals cover split variance, and are not corrected for multiple comparisons.\n",
    ]
    single_repeat_datasets = summary.loc[summary["repeats"] == 1, "dataset"].unique()
    if len(single_repeat_datasets):
        names = ", ".join(escape_markdown(titles[dataset]) for dataset in single_repeat_datasets)
        parts.append(f"Measured once, and so without intervals or verdicts: {names}.\n")
    overlaps = (
        measurements.reindex(columns=["dataset", "overlap"]).groupby("dataset")["overlap"].max()
    )
    for dataset, count in overlaps[overlaps > 0].items():
        parts.append(
            f"In {escape_markdown(titles[dataset])}, up to {count:,.0f} test pairs of a fold "
            "are also in its training set, and were excluded from the test set.\n"
        )
    for dataset, rows in measurements.groupby("dataset", sort=False):
        for sentence in describe_isolated_edges(rows):
            parts.append(escape_markdown(f"In {titles[dataset]}, {sentence}.") + "\n")
    if has_sampled_metrics(summary):
        names = ", ".join(
            escape_markdown(titles[x]) for x in summary["dataset"][summary["sampled"]].unique()
        )
        parts.append(f"AUC and AUPR among all pairs are partly estimated by sampling: {names}.\n")
    if len(windows := build_window_table(measurements)):
        parts += [
            "## Splits by date\n",
            "Each repeat trains on all edges up to its cut-off, and tests the edges from there to "
            "the next cut-off. Edges of cold-start nodes are counted, not tested.\n",
            format_markdown_table(windows.assign(dataset=windows["dataset"].map(titles))),
        ]
    for protocol, results in summary.groupby("protocol", sort=False):
        parts.append(f"## Protocol: {escape_markdown(protocol)}\n")
        differences = comparisons[comparisons["protocol"] == protocol].dropna(subset="verdict")
        if len(differences):
            parts += [
                _format_comparison_summary(name, differences),
                format_markdown_table(_count_verdicts(differences, titles)),
            ]
        parts += [
            f"The highest mean {get_metric_title(results['metric'].iloc[0])} on each dataset. "
            "It is measured on the test pairs, so it is not valid for model selection.\n",
            format_markdown_table(_build_best_method_table(results, titles)),
        ]
    return "\n".join(parts)


def format_summary_latex(summary: pd.DataFrame, titles: Mapping[str, str]) -> str:
    """Return one ranked LaTeX table per dataset and protocol. `titles` is keyed by dataset."""
    return "\n".join(
        format_latex_table(
            build_ranked_table(rows),
            f"{titles[dataset]}, {protocol} protocol: {describe_cells(rows)}.",
        )
        for (dataset, protocol), rows in summary.groupby(["dataset", "protocol"], sort=False)
    )


def _format_comparison_summary(name: str, differences: pd.DataFrame) -> str:
    """Return the sentences that count the points at which method `name` wins, loses and ties."""
    # A method without an embedding has `dim` 0, so its points are only datasets and metrics.
    has_dimensions = (differences["dim"] != 0).all()
    points = differences.groupby(
        ["dataset", "dim", "metric"] if has_dimensions else ["dataset", "metric"]
    )
    best = (points["mean"].min() > 0).sum()
    ahead = points["verdict"].agg(lambda verdicts: (verdicts == "ahead").all()).sum()
    behind = points["verdict"].agg(lambda verdicts: (verdicts == "behind").any()).sum()
    return (
        f"{name} has the highest mean at **{best} of {points.ngroups}** points. It is ahead of "
        f"every rival at {ahead}, behind at least one at {behind}, and tied for first at "
        f"{points.ngroups - ahead - behind}.\n"
    )


def _count_verdicts(differences: pd.DataFrame, titles: Mapping[str, str]) -> pd.DataFrame:
    """Return one row per dataset and competing method, with the count of each verdict."""
    rows = []
    for (dataset, competitor), points in differences.groupby(["dataset", "rival"], sort=False):
        counts = {verdict: (points["verdict"] == verdict).sum() for verdict in VERDICTS}
        winning_metrics = points[points["verdict"] == "ahead"].groupby("dim")["metric"]
        win_description = "; ".join(
            (f"d = {dim}: " if dim else "") + ", ".join(map(get_metric_title, metrics))
            for dim, metrics in winning_metrics
        )
        if counts["ahead"] == len(points):
            win_description = "everywhere"
        names = {"dataset": titles[dataset], "rival": get_method_title(competitor)}
        rows.append({**names, **counts, "ahead at": win_description or "–"})
    return pd.DataFrame(rows)


def _build_best_method_table(results: pd.DataFrame, titles: Mapping[str, str]) -> pd.DataFrame:
    """Return the method with the highest mean of the first metric on each dataset."""
    metric = results["metric"].iloc[0]
    results = results[results["metric"] == metric].reset_index(drop=True)
    best = results.loc[results.groupby("dataset", sort=False)["mean"].idxmax()]
    table = best[["dataset", "method", "dim"]].replace({"dataset": titles, "dim": {0: "–"}})
    cells = {
        "method": best["method"].map(get_method_title),
        get_metric_title(metric): format_intervals(best),
    }
    return table.assign(**cells)
