"""Test which experimental choices would reproduce the paper's ranking of the methods."""

import numpy as np
lazy import pandas as pd

from hopepp.evaluation.statistics import add_verdicts, compute_intervals
from hopepp.paper.evidence import ClaimResult, Evidence, compare_auc, compute_mean_auc, mark_wins

SMALL_DIM = 16
MIN_AUC_STEP = 0.005  # A smaller change in AUC is not visible in a figure.


def evaluate_katz_claim(evidence: Evidence) -> ClaimResult:
    """Test whether HOPE++ beats Katz at most dimensions only if β is divergent."""
    table, differences = compute_mean_auc(evidence.katz), compare_auc(evidence.katz)
    wins = (
        (differences["verdict"] == "ahead")
        .groupby(differences["rival"], sort=False)
        .agg(["sum", "size"])
    )
    auc_ranges = table.groupby("method")["mean"].agg(["min", "max"])
    sentences = [
        f"{'Katz at the default β' if rival == 'katz' else rival} has AUC "
        f"{auc_ranges.loc[rival, 'min']:.3f} to {auc_ranges.loc[rival, 'max']:.3f}, and HOPE++ "
        f"is ahead of it at {win_count} of {dim_count} dimensions."
        for rival, (win_count, dim_count) in wins.iterrows()
    ]
    is_cause = wins["sum"].drop("katz").max() > wins["size"].max() / 2 >= wins.loc["katz", "sum"]
    name = evidence.titles[table["dataset"].iloc[0]]
    return ClaimResult("Yes" if is_cause else "No", f"On {name}: {' '.join(sentences)}", table)


def evaluate_curves_claim(evidence: Evidence) -> ClaimResult:
    """Compare the direction changes of the AUC curves, and the AUC at `dim <= SMALL_DIM`."""
    runs = evidence.curves.sort_values("dim").groupby(["dataset", "method", "repeat"], sort=False)
    changes = runs["auc"].agg(count_direction_changes).reset_index(name="value")
    paired = changes.pivot(index=["dataset", "repeat"], columns="method", values="value")
    change_differences = (paired["rwr"] - paired["hopepp"]).reset_index(name="value")
    is_rwr_less_smooth = (
        add_verdicts(compute_intervals(change_differences, ["dataset"]))["verdict"] == "ahead"
    )
    differences = compare_auc(evidence.curves)
    is_ahead = mark_wins(differences[differences["dim"] <= SMALL_DIM], ["dataset", "dim"])

    return ClaimResult(
        f"{_format_frequency(is_rwr_less_smooth)}, and {_format_frequency(is_ahead).lower()}",
        f"Over {evidence.curves['dim'].nunique()} dimensions, a split's AUC curve changes "
        f"direction {paired['rwr'].mean():.1f} times for RWR and {paired['hopepp'].mean():.1f} "
        f"times for HOPE++, on average. RWR's turns more often on {is_rwr_less_smooth.sum()} of "
        f"{len(is_rwr_less_smooth)} networks. At d ≤ {SMALL_DIM}, HOPE++ is ahead of both rivals "
        f"at {is_ahead.sum()} of {len(is_ahead)} points.",
        compute_intervals(changes, ["dataset", "method"]),
    )


def count_direction_changes(curve: pd.Series) -> int:
    """Count the sign changes of the slope of `curve`, ignoring steps below `MIN_AUC_STEP`."""
    steps = np.diff(curve)
    return int(np.count_nonzero(np.diff(np.sign(steps[abs(steps) >= MIN_AUC_STEP]))))


def evaluate_protocol_claim(evidence: Evidence) -> ClaimResult:
    """Test whether HOPE++ beats both other methods on every dataset under some protocol."""
    table = compute_mean_auc(evidence.protocol)
    wins = mark_wins(compare_auc(evidence.protocol), ["protocol", "dataset"])
    max_auc_range = table.groupby(["dataset", "method"])["mean"].agg(np.ptp).max()
    winning_cases = "; ".join(
        f"{evidence.titles[name]} with {protocol}" for protocol, name in wins.index[wins]
    )

    wins_everywhere = wins.groupby("protocol").all().any()
    return ClaimResult(
        "Yes" if wins_everywhere else "Not on every network" if wins.any() else "No",
        f"The reading moves a method's AUC by up to {max_auc_range:.2f}. HOPE++ is ahead of "
        f"both rivals in {wins.sum()} of {len(wins)} combinations of reading and network"
        + (f": {winning_cases}." if winning_cases else "."),
        table,
    )


def _format_frequency(conditions: pd.Series) -> str:
    return "Yes" if conditions.all() else "Sometimes" if conditions.any() else "No"
