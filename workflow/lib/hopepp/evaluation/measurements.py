"""The table of measurements."""

from collections.abc import Iterable, Mapping
from typing import Any

lazy import pandas as pd

from hopepp.evaluation.metrics import PAIR_METRICS
from hopepp.evaluation.runner import KEYS
from hopepp.sampling.temporal import WINDOW_COLUMNS

# The metadata columns, each present where it applies.
COUNTS = [*WINDOW_COLUMNS[1:], "overlap", "isolated_edges", "excluded_edges"]
METADATA = [WINDOW_COLUMNS[0], *COUNTS, "sampled"]
NOT_METRICS = [*KEYS, "protocol", "fraction", "seconds", "relation", "weight", *METADATA]


def build_metric_table(rows: Iterable[Mapping[str, Any]]) -> pd.DataFrame:
    """Return the rows by dataset, protocol and method as first seen, then by dim and repeat."""
    table = pd.DataFrame(rows).drop(columns=["curves", "scores"], errors="ignore")
    if "relation" in table:
        table = _pool_relations(table, [*KEYS, "protocol"], list_metric_names(table))
    others = [name for name in list_metric_names(table) if name not in PAIR_METRICS]
    metadata = [name for name in METADATA if name in table]
    table = table.reindex(columns=[*KEYS, *PAIR_METRICS, *others, "protocol", *metadata, "seconds"])
    table = table.astype({name: "Int64" for name in COUNTS if name in table})
    return table.sort_values(
        ["dataset", "protocol", "method", "dim", "repeat"],
        key=lambda column: column if column.name in ("dim", "repeat") else column.factorize()[0],
        ignore_index=True,
    )


def build_curve_table(rows: Iterable[Mapping[str, Any]]) -> pd.DataFrame:
    """Return one row per point: its `curve`, `x`, and `value` in one repeat."""
    curves = pd.DataFrame(
        _get_keys(row) | {"curve": name, "x": x, "value": y, "weight": row.get("weight")}
        for row in rows
        for name, (x, y) in row["curves"].items()
        if len(x)
    )
    curves = curves.explode(["x", "value"]).infer_objects()
    if "relation" not in curves:
        return curves.drop(columns="weight")
    return _pool_relations(curves, [*KEYS, "protocol", "curve", "x"], ["value"])


def build_score_table(rows: Iterable[Mapping[str, Any]]) -> pd.DataFrame:
    """Return one row per test pair: its `source`, `target`, `label` and `score`."""
    return pd.concat(
        (pd.DataFrame(_get_keys(row) | row["scores"]) for row in rows), ignore_index=True
    )


def _get_keys(row: Mapping[str, Any]) -> dict[str, Any]:
    return {key: row[key] for key in (*KEYS, "protocol", "relation") if key in row}


def _pool_relations(table: pd.DataFrame, keys: list[str], metrics: list[str]) -> pd.DataFrame:
    """Average `metrics` over the target relations by their test edges, and sum the counts."""
    weights = table["weight"].astype(float).fillna(1)
    weights /= weights.groupby([table[key] for key in keys]).transform("sum")
    table = table.assign(**{name: table[name] * weights for name in metrics})
    groups = table.groupby(keys, sort=False)
    sums = groups[[*metrics, *table.columns.intersection([*COUNTS, "seconds"])]].sum(min_count=1)
    others = table.columns.intersection(METADATA).difference(COUNTS)
    return sums.assign(**{name: groups[name].first() for name in others}).reset_index()


def build_window_table(table: pd.DataFrame) -> pd.DataFrame:
    """Return the cut-off and sizes of each split by date, if there is any."""
    windows = (
        table.reindex(columns=["dataset", "repeat", *WINDOW_COLUMNS]).replace("", None).dropna()
    )
    return windows.drop_duplicates().astype(dict.fromkeys(WINDOW_COLUMNS[1:], int))


def list_metric_names(table: pd.DataFrame) -> list[str]:
    """Return the metrics that have a value in `table`."""
    return [name for name in table if name not in NOT_METRICS and table[name].notna().any()]


def describe_isolated_edges(table: pd.DataFrame) -> list[str]:
    """Return sentences on one dataset's held-out edges that have an isolated end, if it has any."""
    counts = table.reindex(columns=["protocol", "repeat", "isolated_edges", "excluded_edges"])
    counts = counts.dropna().drop_duplicates()
    by_protocol = counts.groupby("protocol", sort=False)[
        ["isolated_edges", "excluded_edges"]
    ].mean()
    by_protocol = by_protocol[by_protocol["isolated_edges"] > 0]
    outcomes = {
        True: "are left out of {}, like the negatives of such nodes",
        False: "are tested by {}, where a method can gain by favouring such nodes",
    }
    return [
        f"{rows['isolated_edges'].iloc[0]:,.1f} held-out edges per repeat have a node that the "
        f"split isolates, and {outcomes[is_excluded].format(', '.join(rows.index))}"
        for is_excluded, rows in by_protocol.groupby(by_protocol["excluded_edges"] > 0)
    ]
