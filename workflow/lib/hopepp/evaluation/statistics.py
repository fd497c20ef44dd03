"""Means and paired differences over repeats, with 95% intervals."""

import numpy as np
from scipy.special import stdtrit
lazy import pandas as pd

from hopepp.evaluation.measurements import list_metric_names

CONFIDENCE = 0.95
SETTINGS = ["dataset", "protocol", "method", "dim", "fraction"]

# The tables are rounded to six digits, so a smaller difference is no difference.
NEGLIGIBLE = 1e-6


def summarise_measurements(measurements: pd.DataFrame) -> pd.DataFrame:
    """Return one row for each setting and metric: `mean`, `low`, `high`, `sd` and `repeats`.

    If all pairs were ranked, `sampled` marks the metrics that are estimated from a sample of them.
    """
    keys = [key for key in SETTINGS if key in measurements]
    summary = compute_intervals(_melt_metrics(measurements), [*keys, "metric"])
    if "sampled" in measurements:
        marked = measurements.assign(sampled=measurements["sampled"].astype(str) == "True")
        summary = summary.join(marked.groupby(keys)["sampled"].any(), on=keys)
        summary["sampled"] &= summary["metric"].isin(["auc", "aupr"])
    return summary


def compute_mean_curves(points: pd.DataFrame) -> pd.DataFrame:
    """Return the `mean`, `low` and `high` of each curve, at the points in all its repeats."""
    keys = [*SETTINGS[:-1], "curve"]
    curves = compute_intervals(points, [*keys, "x"])
    is_complete = curves["repeats"] == curves.groupby(keys)["repeats"].transform("max")
    return curves[is_complete].drop(columns=["sd", "repeats"]).reset_index(drop=True)


def compare_methods(measurements: pd.DataFrame, method: str) -> pd.DataFrame:
    """Return `method` minus each `rival`, split by split, with a `verdict`: ahead, behind or tied.

    A method without vectors is compared with an embedding at each of its dimensions.
    """
    values = _melt_metrics(measurements)
    is_method = values["method"] == method
    keys = [key for key in SETTINGS if key in values and key not in ("method", "dim")]
    others = values[~is_method].rename(columns={"method": "rival"})
    pairs = values[is_method].merge(others, on=[*keys, "repeat", "metric"], suffixes=("", "_rival"))
    pairs = pairs[(pairs["dim"] == pairs["dim_rival"]) | (pairs["dim"] * pairs["dim_rival"] == 0)]
    pairs = pairs.assign(
        dim=np.maximum(pairs["dim"], pairs["dim_rival"]),
        value=pairs["value"] - pairs["value_rival"],
    )
    return add_verdicts(compute_intervals(pairs, [*keys, "method", "rival", "dim", "metric"]))


def compute_intervals(values: pd.DataFrame, keys: list[str]) -> pd.DataFrame:
    """Return Student's t interval of `value` in each group. One repeat gives no interval."""
    groups = values.groupby(keys, sort=False)["value"].agg(mean="mean", sd="std", repeats="count")
    quantile = stdtrit(groups["repeats"] - 1, (1 + CONFIDENCE) / 2)
    margin = quantile * groups["sd"] / np.sqrt(groups["repeats"])
    groups = groups.assign(low=groups["mean"] - margin, high=groups["mean"] + margin)
    return groups[["mean", "low", "high", "sd", "repeats"]].reset_index()


def add_verdicts(differences: pd.DataFrame) -> pd.DataFrame:
    """Add a `verdict` column. One repeat has no interval, so it gets none, not even a tie."""
    cases = [differences["low"] > NEGLIGIBLE, differences["high"] < -NEGLIGIBLE]
    verdicts = pd.Series(np.select(cases, ["ahead", "behind"], "tied"), differences.index)
    return differences.assign(verdict=verdicts.where(differences["repeats"] > 1))


def _melt_metrics(measurements: pd.DataFrame) -> pd.DataFrame:
    keys = [key for key in [*SETTINGS, "repeat"] if key in measurements]
    values = measurements.melt(keys, list_metric_names(measurements), "metric", ignore_index=False)
    return values.dropna(subset="value").sort_index(kind="stable")
