"""The tables that an evaluation returns."""

from dataclasses import dataclass

lazy import pandas as pd


@dataclass(frozen=True)
class Results:
    """The tables of an evaluation. `write_results` saves them, with figures.

    Attributes:
        metrics: One row per measurement.
        curves: The mean and 95% interval over the repeats, at each `x` of each `curve`.
        scores: Each test pair's `label` and `score`, if they were requested.
    """

    metrics: pd.DataFrame
    curves: pd.DataFrame | None = None
    scores: pd.DataFrame | None = None
