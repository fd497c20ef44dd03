"""Test the possible causes of a difference between HOPE++ and RWR."""

lazy import pandas as pd

from hopepp.evaluation.statistics import add_verdicts, compute_intervals
from hopepp.paper.diagnosis import ALPHAS
from hopepp.paper.evidence import ClaimResult, Evidence, compare_auc, compute_mean_auc

SINGULAR_VALUE_TOLERANCE, AUC_TOLERANCE = 1e-5, 0.002  # The solver's documented accuracy.
MAX_CONDITION_NUMBER = 1e8  # Loses half of the digits of a float64.


def evaluate_novelty_claim(evidence: Evidence) -> ClaimResult:
    """Test whether HOPE++ differs from RWR at α/(1+σ), in singular values or in AUC."""
    sweep_specs = (
        pd.DataFrame(evidence.sweep_specs).fillna({"sigma": 0}).rename(columns={"method": "kind"})
    )
    sweep_specs["effective_alpha"] = sweep_specs["alpha"] / (1 + sweep_specs["sigma"])
    table = (
        compute_mean_auc(evidence.alpha)
        .join(sweep_specs.set_index("name"), on="method")
        .sort_values("effective_alpha", kind="stable")
    )
    max_error = evidence.select_diagnostics("identity")["value"].max()
    max_auc_difference = (
        compare_auc(evidence.alpha).query("rival == 'rwr twin'")["mean"].abs().max()
    )

    return ClaimResult(
        "No"
        if max_error < SINGULAR_VALUE_TOLERANCE and max_auc_difference < AUC_TOLERANCE
        else "Yes",
        f"Its singular values differ from those of RWR at α/(1+σ), rescaled, by at most "
        f"{max_error:.0e} (relative), and its mean AUC by at most {max_auc_difference:.4f}.",
        table,
    )


def evaluate_conditioning_claim(evidence: Evidence) -> ClaimResult:
    """Test whether the condition number of RWR's matrix exceeds `MAX_CONDITION_NUMBER`."""
    values = evidence.select_diagnostics("condition")
    table = compute_intervals(values, ["dataset", "method", "alpha"])
    max_conditions = values[values["method"] == "rwr"].groupby("alpha")["value"].max()

    return ClaimResult(
        "Yes" if max_conditions.max() > MAX_CONDITION_NUMBER else "No",
        f"The condition number of I − αP is at most {max_conditions[0.85]:,.0f} at α = 0.85 and "
        f"{max_conditions[ALPHAS[-1]]:,.0f} at α = {ALPHAS[-1]}. Losing half of double "
        f"precision's digits would take {MAX_CONDITION_NUMBER:.0e}.",
        table,
    )


def evaluate_components_claim(evidence: Evidence) -> ClaimResult:
    """Test whether HOPE++'s largest AUC gain over RWR vanishes on the largest component."""
    values = evidence.select_diagnostics("whole", "largest", "outside")
    table = compute_intervals(values, ["dataset", "quantity", "method"])
    paired = values.pivot(index=["dataset", "quantity", "repeat"], columns="method", values="value")
    differences = (paired["hopepp"] - paired["rwr"]).reset_index(name="value")
    comparisons = add_verdicts(compute_intervals(differences, ["dataset", "quantity"]))
    dataset = comparisons.loc[comparisons.query("quantity == 'whole'")["mean"].idxmax(), "dataset"]
    comparison = comparisons[comparisons["dataset"] == dataset].set_index("quantity")
    mean = table[table["dataset"] == dataset].set_index(["quantity", "method"])["mean"]

    verdict = "Yes" if comparison.loc["largest", "verdict"] != "ahead" else "No"
    return ClaimResult(
        verdict if comparison.loc["whole", "verdict"] == "ahead" else "It does not beat RWR",
        f"Its largest lead at α = {ALPHAS[-1]} is on {evidence.titles[dataset]}: AUC "
        f"{mean['whole', 'hopepp']:.3f} against {mean['whole', 'rwr']:.3f}. There, small "
        f"components take {mean['outside', 'rwr']:.0%} of RWR's singular vectors and "
        f"{mean['outside', 'hopepp']:.0%} of HOPE++'s. On the largest component alone, HOPE++ is "
        f"{comparison.loc['largest', 'verdict']}: {mean['largest', 'hopepp']:.3f} against "
        f"{mean['largest', 'rwr']:.3f}."
        + "".join(
            f" On {evidence.titles[row.dataset]}'s largest component it leads by {row.mean:.3f}."
            for row in comparisons.query(
                "quantity == 'largest' and verdict == 'ahead'"
            ).itertuples()
        ),
        table,
    )
