import numpy as np
import pandas as pd
import pytest
from scipy import stats

from hopepp.evaluation.statistics import compare_methods, summarise_measurements
from hopepp.report.summary import format_summary_page


@pytest.fixture
def measurements():
    """The variance across splits far exceeds the method effects, so only a paired test works."""
    rng = np.random.default_rng(0)
    split_effects = rng.normal(0.8, 0.05, 10)
    offsets = {("a", 8): 0, ("a", 16): 0.02, ("b", 8): 0.01, ("b", 16): 0.01, ("flat", 0): 0}
    rows = [
        {
            "dataset": "g",
            "protocol": "p",
            "method": method,
            "dim": dim,
            "repeat": repeat,
            "auc": auc,
        }
        for (method, dim), offset in offsets.items()
        for repeat, auc in enumerate(split_effects + offset + rng.normal(0, 0.001, 10))
    ]
    return pd.DataFrame(rows)


def test_intervals_match_student_t(measurements):
    expected = stats.ttest_1samp(measurements["auc"][:10], 0).confidence_interval()
    assert summarise_measurements(measurements).loc[0, ["low", "high"]].tolist() == pytest.approx(
        expected
    )


def test_differences_are_paired(measurements):
    differences = compare_methods(measurements, "a").set_index(["rival", "dim"])
    expected = stats.ttest_rel(
        measurements["auc"][:10], measurements["auc"][20:30]
    ).confidence_interval()
    assert differences.loc[("b", 8), ["low", "high"]].tolist() == pytest.approx(expected)
    assert differences["verdict"].to_dict() == {
        ("b", 8): "behind",
        ("flat", 8): "tied",
        ("b", 16): "ahead",
        ("flat", 16): "ahead",
    }


def test_summary_counts_match_tables(measurements):
    page = format_summary_page(
        "s",
        summarise_measurements(measurements),
        compare_methods(measurements, "a"),
        measurements,
        {"g": "G"},
    )
    assert "**1 of 2** points. It is ahead of every rival at 1, behind at least one at 1" in page
    assert "| G | b | 1 | 0 | 1 | d = 16: AUC |" in " ".join(page.split())


def test_single_measurement_has_no_interval_or_verdict(measurements):
    single_repeat = measurements.query("repeat == 0")
    differences = compare_methods(single_repeat, "a")
    assert len(differences) == 4 and differences[["low", "high", "verdict"]].isna().all(axis=None)
    page = format_summary_page(
        "s", summarise_measurements(single_repeat), differences, measurements, {"g": "G"}
    )
    assert "without intervals or verdicts: G." in page and "tied for first" not in page
