from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from processes import ROOT
from truth import compute_dense_proximity, generate_community_graph

from hopepp import evaluate
from hopepp.methods.registry import make_method
from hopepp.paper.comparison import (
    count_direction_changes,
    evaluate_curves_claim,
    evaluate_katz_claim,
    evaluate_protocol_claim,
)
from hopepp.paper.diagnosis import compute_condition_number, diagnose_walks
from hopepp.paper.evidence import Evidence
from hopepp.paper.mechanism import (
    evaluate_components_claim,
    evaluate_conditioning_claim,
    evaluate_novelty_claim,
)
from hopepp.paper.verdicts import QUESTIONS, write_verdicts
from hopepp.paper.verification import verify_results
from hopepp.sampling.random import EdgeSplitter
from hopepp.sampling.repeats import make_splits


@pytest.fixture(scope="module")
def evidence():
    graph = generate_community_graph()
    methods = ["hopepp", "rwr", "katz"]
    sweep_specs = ["hopepp", {"name": "rwr twin", "method": "rwr", "alpha": 0.85 / 1.5}, "rwr"]
    walks = [
        row
        for split in make_splits(graph, EdgeSplitter(0.2), 3, 0)
        for row in diagnose_walks("graph", split)
    ]
    return Evidence(
        {"graph": "Graph"},
        [make_method(spec).spec for spec in sweep_specs],
        pd.DataFrame(walks),
        alpha=evaluate(graph, sweep_specs, [8], 3),
        katz=evaluate(graph, ["hopepp", "katz", "katz:beta=0.01"], [8, 16], 3),
        curves=evaluate(graph, methods, [8, 16, 32], 3),
        protocol=evaluate(graph, methods, [8], 3, protocol=["paper", "standard"]),
    )


def test_condition_number_matches_lapack():
    graph = generate_community_graph()
    expected = np.linalg.cond(compute_dense_proximity(graph, "hopepp", alpha=0.9, sigma=0.1))
    assert compute_condition_number(graph, 0.9, 0.1) == pytest.approx(expected)


def test_direction_change_count_ignores_small_steps():
    assert count_direction_changes([0.5, 0.6, 0.599, 0.7, 0.6, 0.7]) == 2


def test_write_verdicts_creates_table_and_figure_per_question(evidence, tmp_path):
    write_verdicts(evidence, tmp_path / "verdicts.md")
    page = (tmp_path / "verdicts.md").read_text()
    assert "new proximity?\n\n**No.**" in page and page.count("\n**") == len(QUESTIONS)
    assert len([path for path in tmp_path.rglob("*.*") if path.stat().st_size]) == 1 + 4 * len(
        QUESTIONS
    )


def test_novelty_verdict_depends_on_auc_difference(evidence):
    modified = replace(evidence, alpha=increase_auc(evidence.alpha, "method == 'hopepp'", 0.01))
    assert [evaluate_novelty_claim(case).verdict for case in (evidence, modified)] == ["No", "Yes"]


@pytest.mark.parametrize(
    ("improved_quantities", "verdict"),
    [([], "It does not beat RWR"), (["whole"], "Yes"), (["whole", "largest"], "No")],
)
def test_components_verdict_requires_no_gain_on_largest_component(
    evidence, improved_quantities, verdict
):
    walks = evidence.walks
    is_ahead = (walks["method"] == "hopepp") & walks["quantity"].isin(improved_quantities)
    walks = walks.assign(value=0.5 + 0.1 * is_ahead)
    assert evaluate_components_claim(replace(evidence, walks=walks)).verdict == verdict


@pytest.mark.parametrize(
    ("worse_methods", "verdict"),
    [([], "No"), (["katz:beta=0.01"], "Yes"), (["katz:beta=0.01", "katz"], "No")],
)
def test_katz_verdict_requires_loss_only_at_divergent_beta(evidence, worse_methods, verdict):
    runs = increase_auc(evidence.katz.assign(auc=0.8), f"method in {worse_methods}", -0.1)
    assert evaluate_katz_claim(replace(evidence, katz=runs)).verdict == verdict


@pytest.mark.parametrize(
    ("condition", "verdict"),
    [
        ("dim < 0", "No, and no"),
        ("method == 'hopepp'", "No, and yes"),
        ("method == 'rwr' and dim == 16", "Yes, and no"),
        ("method == 'hopepp' and dim == 8", "No, and sometimes"),
    ],
)
def test_curves_verdict_depends_on_auc_curves(evidence, condition, verdict):
    runs = increase_auc(evidence.curves.assign(auc=0.8), condition, 0.1)
    assert evaluate_curves_claim(replace(evidence, curves=runs)).verdict == verdict


def increase_auc(runs, condition, amount):
    return runs.assign(auc=runs["auc"] + amount * runs.eval(condition))


def test_verification_detects_changed_verdict_or_number(tmp_path):
    recorded = ROOT / "resources/expected/verdicts.md"
    for old, new, should_pass in [
        ("0.829", "0.831", True),
        ("0.829", "0.839", False),
        ("**No, and no.**", "**No, and yes.**", False),
    ]:
        (tmp_path / "verdicts.md").write_text(recorded.read_text().replace(old, new))
        assert verify_results([tmp_path / "verdicts.md"], [recorded])[0] == should_pass


def test_conditioning_and_protocol_verdicts_depend_on_measurements(evidence):
    improved = evidence.protocol.assign(
        auc=lambda table: table["auc"] + (table["method"] == "hopepp")
    )
    modified = Evidence(
        **vars(evidence)
        | {"walks": evidence.walks.eval("value = value * 1e9"), "protocol": improved}
    )
    assert [evaluate_conditioning_claim(case).verdict for case in (evidence, modified)] == [
        "No",
        "Yes",
    ]
    assert (
        evaluate_protocol_claim(modified).verdict
        == "Yes"
        != evaluate_protocol_claim(evidence).verdict
    )
