"""The output directory of an evaluation or a classification: its tables and figures."""

from collections.abc import Iterable
from pathlib import Path

import pandas as pd

from hopepp.evaluation.results import Results
from hopepp.evaluation.statistics import summarise_measurements
from hopepp.io.write.tsv import write_scores, write_table
from hopepp.report.formatting import build_ranked_table, describe_cells
from hopepp.runtime.manifest import remove_outdated_outputs, write_manifest
from hopepp.runtime.paths import FilePath, check_outputs
from hopepp.runtime.progress import show_elapsed_time
from hopepp.runtime.slugs import make_slug
lazy from hopepp.report.curves import draw_curves
lazy from hopepp.report.figures import draw_metrics

CLASSIFICATION_STEM = "classes"  # Replaces the protocol in a classification's file names.


def list_result_files(
    directory: Path, protocols: Iterable[str], has_curves: bool, has_scores: bool
) -> list[Path]:
    """Return the paths that `write_results` writes in `directory`, apart from the manifest."""
    names = [
        "metrics.tsv",
        "summary.tsv",
        *["curves.tsv"] * has_curves,
        *["scores.tsv"] * has_scores,
    ]
    stems = [
        make_slug(name) + suffix for name in protocols for suffix in ["", *[".curves"] * has_curves]
    ]
    return [
        *(directory / name for name in names),
        *(path for stem in stems for path in _list_figure_paths(directory, stem)),
    ]


def _list_figure_paths(directory: Path, stem: str) -> list[Path]:
    return [directory / f"{stem}.{suffix}" for suffix in ("png", "pdf")]


@show_elapsed_time("drawing")
def write_results(results: Results | pd.DataFrame, folder: FilePath) -> str:
    """Write the tables and figures of an evaluation or a classification, as the commands do.

    Args:
        results: The return value of `evaluate` or `classify`.
        folder: Output directory. Previous results in it are replaced or removed, except for files
            that were inputs of `results`.

    Returns:
        The ranked tables as text.

    Raises:
        HopeppError: An output is one of those inputs, or is not writable.
    """
    results = results if isinstance(results, Results) else Results(results)
    directory, summary = Path(folder), summarise_measurements(results.metrics)
    has_protocols, inputs = "protocol" in summary, results.metrics.attrs.get("input_files", ())
    groups = (
        list(summary.groupby("protocol", sort=False))
        if has_protocols
        else [(CLASSIFICATION_STEM, summary)]
    )
    has_tables = results.curves is not None, results.scores is not None
    outputs = list_result_files(directory, [protocol for protocol, _ in groups], *has_tables)
    check_outputs(outputs, inputs)
    write_table(directory / "metrics.tsv", results.metrics)
    write_table(directory / "summary.tsv", summary)
    if results.curves is not None:
        write_table(directory / "curves.tsv", results.curves)
    if results.scores is not None:
        write_scores(directory / "scores.tsv", results.scores)

    name, tables = summary["dataset"].iloc[0], []
    for protocol, rows in groups:
        title = f"{name}, {protocol} protocol" if has_protocols else f"{name}, node classification"
        draw_metrics(_list_figure_paths(directory, make_slug(protocol)), rows, title)
        if results.curves is not None:
            curves = results.curves[results.curves["protocol"] == protocol]
            draw_curves(
                _list_figure_paths(directory, f"{make_slug(protocol)}.curves"), curves, rows, title
            )
        table = build_ranked_table(rows, use_method_titles=False).to_string(index=False)
        tables.append(f"{title}: {describe_cells(rows)}\n{table}\n")
    write_manifest(directory, outputs)
    remove_outdated_outputs(directory, lambda output: Path(output) not in outputs, inputs)
    return "\n".join(tables)
