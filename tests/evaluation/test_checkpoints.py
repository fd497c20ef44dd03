"""An interrupted evaluation keeps its finished repeats."""

import pytest
from click.testing import CliRunner

from hopepp import HopeppError, evaluate
from hopepp.cli import main
from hopepp.evaluation.runner import SplitEvaluator


@pytest.fixture
def calls(monkeypatch):
    """The repeat of each measurement that runs. The third one of a test fails."""
    repeats, evaluate_method = [], SplitEvaluator.evaluate_method

    def record_call(self, *arguments):
        repeats.append(self.split.repeat)
        if len(repeats) == 3:
            raise HopeppError("interrupted")
        return evaluate_method(self, *arguments)

    monkeypatch.setattr(SplitEvaluator, "evaluate_method", record_call)
    return repeats


def test_evaluate_command_resumes_with_same_results(edge_file, tmp_path, calls):
    options = "--methods katz --dims 4 --repeats 3 --scores --protocol all_pairs"
    statuses = [
        CliRunner().invoke(main, f"evaluate {edge_file} -o {tmp_path / name} {options}").exit_code
        for name in ("resumed", "resumed", "whole")
    ]
    assert statuses == [1, 0, 0] and calls == [1, 2, 3, 3, 1, 2, 3]
    for name in ("metrics.tsv", "curves.tsv", "scores.tsv"):
        assert (tmp_path / "resumed" / name).read_text() == (tmp_path / "whole" / name).read_text()
    assert not (tmp_path / "resumed/.checkpoints").exists()


@pytest.mark.parametrize(
    "change",
    [
        {"random_state": 1},
        {"beta": 0.01},
        {"dims": [6]},
        {"protocol": "degree"},
        {"weight": "weight"},
        {"test_fraction": 0.3},
    ],
)
def test_checkpoint_is_not_used_for_other_settings(change, edge_file, tmp_path, calls):
    options = {"methods": ["katz"], "dims": [4], "repeats": 1, "checkpoints": tmp_path / "saved"}
    for settings in (options, options, options | change):
        evaluate(edge_file, **settings)
    assert calls == [1, 1]


def test_custom_scorer_always_runs(edge_file, tmp_path, calls):
    for _ in range(2):
        evaluate(edge_file, {"sum": lambda _, x: x.sum(axis=1)}, repeats=1, checkpoints=tmp_path)
    assert calls == [1, 1]
