"""Comparison of a study's results with published reference values."""

from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd

from hopepp.errors import HopeppError
from hopepp.methods.registry import get_method_title
from hopepp.report.formatting import format_intervals, get_metric_title
from hopepp.report.markup import escape_markdown, format_markdown_table

ROW_KEYS = ["dataset", "protocol", "metric"]


def build_reference_table(
    references: Sequence[Mapping[str, Any]], summary: pd.DataFrame, timings: pd.DataFrame
) -> pd.DataFrame:
    """Return one row per reference and method, with the median `seconds` of a repeat.

    Args:
        references: Published values, each with `dataset`, `protocol`, `metric`, `value` and `by`.
        summary: Means and intervals, from `summarise_measurements`.
        timings: `seconds` per dataset, protocol, method, dimension and repeat.

    Raises:
        HopeppError: `summary` has no row for a reference's dataset, protocol and metric.
    """
    keys = ["dataset", "protocol", "method", "dim"]
    measured = summary.join(timings.groupby(keys)["seconds"].median(), on=keys)
    table = pd.DataFrame(references).rename(columns={"value": "reference"})
    table = table.merge(measured, on=ROW_KEYS, how="left")
    for row in table[table["method"].isna()].itertuples():
        raise HopeppError(
            f"{row.dataset}: the {row.protocol} protocol gives no {row.metric}; "
            "change the metric or the protocol of this entry in `references`"
        )
    return table


def format_reference_page(study: str, table: pd.DataFrame, titles: Mapping[str, str]) -> str:
    """Return `table`, from `build_reference_table`, as Markdown. `titles` is keyed by dataset."""
    rows = []
    for (dataset, protocol, metric), group in table.groupby(ROW_KEYS, sort=False):
        references = group.dropna(subset="reference").drop_duplicates(["by", "reference"])
        results = group.drop_duplicates(["method", "dim"])
        row = {"Test": titles[dataset], "Protocol": protocol, "Metric": get_metric_title(metric)}
        row["Reference"] = (
            "; ".join(
                f"{x.reference:.3f} {x.by}".strip() for x in references.fillna("").itertuples()
            )
            or "–"
        )
        for result, cell in zip(results.itertuples(), format_intervals(results, 3), strict=True):
            name = get_method_title(result.method) + (f", d = {result.dim}" if result.dim else "")
            sampled_suffix = ", sampled" if getattr(result, "sampled", False) else ""
            row[name] = f"{cell}{sampled_suffix} ({result.seconds:.{int(result.seconds < 10)}f} s)"
        rows.append(row | {"Repeats": results["repeats"].max()})
    return (
        f"# {escape_markdown(study)} beside published results\n\n"
        "Each cell is the mean ± its 95% interval over the repeats, and the median time to fit and "
        f"score one repeat.\n\n{format_markdown_table(pd.DataFrame(rows))}"
    )
