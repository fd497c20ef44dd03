"""Display formats of metric names, intervals and ranked tables."""

import pandas as pd

from hopepp.methods.registry import get_method_title

_METRIC_TITLES = {
    "auc": "AUC",
    "aupr": "AUPR",
    "accuracy": "Accuracy",
    "macro_f1": "Macro-F1",
    "micro_f1": "Micro-F1",
    "mrr": "MRR",
}


def get_metric_title(metric: str) -> str:
    return _METRIC_TITLES.get(metric) or metric.replace("_at_", "@").capitalize()


def has_sampled_metrics(summary: pd.DataFrame) -> bool:
    """Return whether any row of `summary` was estimated from a sample of the candidate pairs."""
    return "sampled" in summary and bool(summary["sampled"].any())


def format_intervals(rows: pd.DataFrame, digits: int = 4) -> list[str]:
    """Return "mean ± half-width" for each row, or only the mean where `high` is NaN."""
    return [
        f"{mean:.{digits}f}" + ("" if pd.isna(high) else f" ± {high - mean:.{digits}f}")
        for mean, high in zip(rows["mean"], rows["high"], strict=True)
    ]


def describe_cells(summary: pd.DataFrame) -> str:
    """Return the caption that explains the cells of `build_ranked_table(summary)`."""
    repeats = summary["repeats"].max()
    text = f"mean ± 95% interval over {repeats} repeats"
    text = "one measurement, so no interval" if repeats == 1 else text
    if has_sampled_metrics(summary):
        return f"{text}; AUC and AUPR use the top-ranked pairs and a sample of the other pairs"
    return text


def build_ranked_table(summary: pd.DataFrame, use_method_titles: bool = True) -> pd.DataFrame:
    """Pivot one dataset and protocol to a column per metric, in descending order of the first."""
    metrics = list(summary["metric"].unique())
    keys = [key for key in ("fraction", "method", "dim") if key in summary]
    ranking = summary[summary["metric"] == metrics[0]]
    ranking = ranking.sort_values([*keys[:-2], "mean"], ascending=False, kind="stable")
    cells = summary.assign(cell=format_intervals(summary)).pivot(
        index=keys, columns="metric", values="cell"
    )
    table = ranking[keys].join(cells[metrics], on=keys).reset_index(drop=True)
    table["dim"] = table["dim"].map(lambda dim: str(dim or "–"))
    if use_method_titles:
        table["method"] = table["method"].map(get_method_title)
    return table.rename(columns={metric: get_metric_title(metric) for metric in metrics})
