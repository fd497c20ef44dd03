"""The measurements behind the claims' verdicts, and the type of an answer."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

lazy import pandas as pd

from hopepp.evaluation.statistics import compare_methods, summarise_measurements


@dataclass(frozen=True)
class Evidence:
    """The input tables of all questions.

    Attributes:
        titles: Title by dataset name.
        sweep_specs: The spec of each method in `alpha`.
        walks: The rows of `diagnose_walks`.
        alpha, katz, curves, protocol: The metrics table of the study claims-<attribute name>.
    """

    titles: Mapping[str, str]
    sweep_specs: Sequence[Mapping[str, Any]]
    walks: pd.DataFrame
    alpha: pd.DataFrame
    katz: pd.DataFrame
    curves: pd.DataFrame
    protocol: pd.DataFrame

    def select_diagnostics(self, *quantities: str) -> pd.DataFrame:
        return self.walks[self.walks["quantity"].isin(quantities)]


@dataclass(frozen=True)
class ClaimResult:
    """A short `verdict`, a `finding` that states its numbers, and the supporting `table`."""

    verdict: str
    finding: str
    table: pd.DataFrame


def compute_mean_auc(measurements: pd.DataFrame) -> pd.DataFrame:
    return summarise_measurements(measurements).query("metric == 'auc'")


def compare_auc(measurements: pd.DataFrame) -> pd.DataFrame:
    """Return the paired AUC differences between HOPE++ and each other method."""
    return compare_methods(measurements, "hopepp").query("metric == 'auc'")


def mark_wins(comparisons: pd.DataFrame, keys: list[str]) -> pd.Series:
    """Return, for each group of `keys`, whether HOPE++ is ahead of every other method."""
    return (
        (comparisons["verdict"] == "ahead")
        .groupby([comparisons[key] for key in keys], sort=False)
        .all()
    )
