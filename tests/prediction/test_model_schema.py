"""The schema of a saved ensemble: its column names, group versions and constants."""

import json
from dataclasses import dataclass, fields
from itertools import pairwise
from unittest.mock import patch

import networkx as nx
import numpy as np
import pytest

from hopepp import HopeppError, LinkPredictor
from hopepp.features.nodes import NodeStatistics
from hopepp.features.registry import FEATURE_GROUPS
from hopepp.features.walks import WalkFeatures
from hopepp.methods.ensemble import constants, training
from hopepp.prediction import calibrator
from hopepp.prediction.explanation import explain_links

NETWORK = nx.les_miserables_graph()
NON_EDGES = sorted(map(sorted, nx.non_edges(NETWORK)))[::5]


def fit_and_save(path):
    with pytest.MonkeyPatch.context() as monkeypatch:
        monkeypatch.setattr(training, "MAX_FOLDS", 4)
        monkeypatch.setattr(calibrator, "MAX_GROUPS", 1)
        model = LinkPredictor().fit(NETWORK)
        model.save(path)
    return model


@pytest.fixture(scope="module")
def saved_model(tmp_path_factory):
    """A model file's path, and the scores of `NON_EDGES` before it was saved."""
    path = tmp_path_factory.mktemp("models") / "model.hopepp"
    return path, fit_and_save(path).score_pairs(NON_EDGES)


def read_schema(path):
    with np.load(path) as file:
        return json.loads(str(file["learnt_schema"]))


def write_with_schema(path, schema, output_path):
    with np.load(path) as file, output_path.open("wb") as output:
        np.savez(output, **dict(file) | {"learnt_schema": json.dumps(schema)})
    return output_path


def test_model_file_stores_columns_versions_and_constants(saved_model):
    path, _ = saved_model
    with np.load(path) as file:
        assert json.loads(str(file["hopepp_model"]))["format_version"] == 2
    schema = read_schema(path)
    columns, stored = schema["columns"]["trees"], schema["constants"]
    assert {"paths/jaccard", "walks/arrivals", "nodes/source_degree"} < set(columns)
    assert len(columns) == len(set(columns))
    assert stored.keys() == {"scoring", "encoding", *FEATURE_GROUPS}
    for name, group in FEATURE_GROUPS.items():
        assert stored[name].keys() == {field.name for field in fields(group)} - {"context"}
        assert stored[name]["version"] == group.version
    assert (stored["walks"]["damping"], stored["scoring"]["negatives_per_edge"]) == (0.9, 3)


def test_loaded_model_ignores_changed_defaults(saved_model, monkeypatch, tmp_path):
    @dataclass(eq=False)
    class ShortWalkFeatures(WalkFeatures):
        damping: float = 0.1

    path, expected = saved_model
    monkeypatch.setitem(FEATURE_GROUPS, "walks", ShortWalkFeatures)
    assert np.array_equal(LinkPredictor.load(path).score_pairs(NON_EDGES), expected)
    # The same value does change the scores if the file stores it.
    schema = read_schema(path)
    schema["constants"]["walks"]["damping"] = 0.1
    edited = LinkPredictor.load(write_with_schema(path, schema, tmp_path / "edited"))
    assert not np.allclose(edited.score_pairs(NON_EDGES), expected)


def test_loaded_model_ignores_newly_registered_group(saved_model):
    class NewFeatures(NodeStatistics):
        def compute_columns(self, pairs):
            pytest.fail("the saved model was not trained on this group")

    path, expected = saved_model
    # It is registered first, so that the index of every other column would change.
    with patch.dict(FEATURE_GROUPS, {"new": NewFeatures} | FEATURE_GROUPS, clear=True):
        assert np.array_equal(LinkPredictor.load(path).score_pairs(NON_EDGES), expected)


INVALID_SCHEMAS = {
    "missing constant": (lambda x, _: x["walks"].pop("damping"), r"lacks .*'damping'.* 'walks'"),
    "invalid constant": (lambda x, _: x["walks"].update(damping=None), "walks.damping is invalid"),
    "missing section": (lambda x, _: x.pop("scoring"), "lacks the constants .* of 'scoring'"),
    "missing group": (lambda x, _: x.pop("walks"), "such as 'walks/"),
    "missing column": (lambda _, columns: columns.pop(), "column"),
    "unknown column": (lambda _, x: x.__setitem__(0, "paths/other"), "such as 'paths/other'"),
    "unknown constant": (lambda x, _: x["walks"].update(other=1), "'walks' .* newer hopepp"),
    "unknown group": (lambda x, _: x.update(other={"version": 1}), "'other' .* newer hopepp"),
    "newer version": (lambda x, _: x["paths"].update(version=99), "'paths' .* newer hopepp"),
}


@pytest.mark.parametrize("case", INVALID_SCHEMAS)
def test_load_rejects_invalid_schema(saved_model, case, tmp_path):
    (path, _), (edit_schema, message) = saved_model, INVALID_SCHEMAS[case]
    schema = read_schema(path)
    edit_schema(schema["constants"], schema["columns"]["trees"])
    with pytest.raises(HopeppError, match=message) as error:
        LinkPredictor.load(write_with_schema(path, schema, tmp_path / "edited"))
    assert str(error.value).count(str(tmp_path / "edited")) == 1 and "\n" not in str(error.value)


def test_load_rejects_missing_array(saved_model, tmp_path):
    arrays = dict(np.load(saved_model[0]))
    del arrays["learnt_spectrum.plain.left"]
    np.savez(tmp_path / "edited.npz", **arrays)
    with pytest.raises(HopeppError, match=r"lacks the arrays.*plain\.left"):
        LinkPredictor.load(tmp_path / "edited.npz")


def test_reordered_model_explains_in_original_indices_and_reloads(monkeypatch, tmp_path):
    @dataclass(frozen=True)
    class ReorderingConstants(constants.ScoringConstants):
        max_unordered_nodes: int = 10

    with monkeypatch.context() as patch:
        patch.setitem(constants.REQUIRED_SECTIONS, "scoring", ReorderingConstants)
        fitted = fit_and_save(tmp_path / "model")
    loaded, names = LinkPredictor.load(tmp_path / "model"), fitted.graph_.names
    assert np.array_equal(loaded.score_pairs(NON_EDGES), fitted.score_pairs(NON_EDGES))
    assert loaded.top_k(k=20, reasons=True).equals(fitted.top_k(k=20, reasons=True))
    for model in (fitted, loaded):
        assert (model.scorer_.order != np.arange(len(names))).mean() > 0.5
        pairs = model.graph_.get_pair_indices(model.top_k(k=50))
        explanations = explain_links(model.scorer_, pairs)
        for (source, target), (reasons, _) in zip(pairs, explanations, strict=True):
            paths = [(reason.text, path) for reason in reasons for path in reason.paths]
            assert paths
            for text, (inner, similarity_step, _) in paths:
                assert all(names[node] in text for node in inner)
                for step, edge in enumerate(pairwise(names[[source, *inner, target]])):
                    assert step == similarity_step or NETWORK.has_edge(*edge)
