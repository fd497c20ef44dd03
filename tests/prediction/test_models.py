"""Saved models, and edges that are added to one."""

import json

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from truth import GRAPH_KINDS, generate_community_graph

from hopepp import HopeppError, LinkPredictor, read_graph
from hopepp.methods.ensemble import boosting, training
from hopepp.prediction import calibrator

NETWORK = nx.les_miserables_graph()
ALL_COLUMNS = {"k": 30, "probability": True, "reasons": True, "evidence": True}


@pytest.fixture(autouse=True)
def reduced_fold_count(monkeypatch):
    monkeypatch.setattr(training, "MAX_FOLDS", 6)
    monkeypatch.setattr(calibrator, "MAX_GROUPS", 1)


def disable_training(monkeypatch):
    monkeypatch.setattr(boosting.BoostedTrees, "train", None)


def generate_dated_graph_with_features():
    graph = generate_community_graph(size=20)
    rows = np.random.default_rng(0).permutation(graph.edges)
    edges = pd.DataFrame(rows, columns=["from", "to"]).assign(day=range(len(rows)))
    groups = pd.Series([f"group {i // 20}" for i in range(graph.n_nodes)])
    return read_graph(edges, time="day", features=groups), groups


@pytest.mark.parametrize("kind", [*GRAPH_KINDS, "features and dates", "katz"])
def test_loaded_model_reproduces_links_without_training(kind, tmp_path, monkeypatch):
    graph = (
        generate_dated_graph_with_features()[0]
        if "features" in kind
        else generate_community_graph(kind if kind in GRAPH_KINDS else "plain", size=20)
    )
    model = LinkPredictor("katz:beta=0.01" if kind == "katz" else "ensemble", missing=0.2).fit(
        graph
    )
    model.save(tmp_path / "model")
    disable_training(monkeypatch)
    loaded = LinkPredictor.load(tmp_path / "model")
    pd.testing.assert_frame_equal(
        loaded.top_k(**ALL_COLUMNS), model.top_k(**ALL_COLUMNS), check_exact=True
    )


def test_added_edges_and_nodes_are_scored_without_training(tmp_path, monkeypatch):
    graph, groups = generate_dated_graph_with_features()
    LinkPredictor().fit(graph).save(tmp_path / "model")
    disable_training(monkeypatch)
    model = LinkPredictor.load(tmp_path / "model")
    top_pair = tuple(model.top_k(k=1).iloc[0, :2].astype(int))
    model.add(
        [top_pair, *(("linked", node) for node in range(8))],
        features=pd.concat([groups, pd.Series({"described": "group 1"})]),
    )
    assert top_pair not in model.top_k(k=200)[["source", "target"]].itertuples(index=False)
    # The cold-start model scores this pair, and its rank among the others depends on the seed.
    targets = model.top_k("linked", k=5, exclude=[("linked", "described")])["target"]
    assert (targets.astype(int) // 20 == 0).all()
    assert (model.top_k("described", k=5)["target"].astype(int) // 20 == 1).all()
    with pytest.raises(HopeppError, match="lacks the model's columns"):
        model.add(features=pd.Series({"described": "x"}, name="renamed"))


def test_adding_edges_matches_fitting_on_all_edges():
    edges = nx.to_pandas_edgelist(NETWORK)
    added = (
        LinkPredictor("l3")
        .fit(read_graph(edges[:200], weight="weight"))
        .add(edges[190:], weight="weight")
    )
    refitted = LinkPredictor("l3").fit(read_graph(edges, weight="weight"))
    pd.testing.assert_frame_equal(added.top_k(), refitted.top_k())
    with pytest.raises(HopeppError, match="is weighted"):
        added.add(edges)


def test_added_node_joins_opposite_side():
    model = LinkPredictor("l3").fit(read_graph(nx.davis_southern_women_graph(), bipartite=True))
    assert model.add([("E1", "Ann")]).top_k("Ann", k=3)["target"].str.fullmatch(r"E\d+").all()
    with pytest.raises(HopeppError, match="does not join the model's two sides"):
        model.add([("E1", "E2")])


def test_load_rejects_invalid_files_without_running_code(tmp_path):
    file = tmp_path / "model"
    LinkPredictor("l3").fit(NETWORK).save(file)
    valid_content, arrays = file.read_bytes(), dict(np.load(file))
    header = json.loads(str(arrays["hopepp_model"]))
    (tmp_path / "code.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    code_header = header | {"settings": header["settings"] | {"method": f"{tmp_path}/code.py"}}
    for overrides, message in [
        ({"hopepp_model": json.dumps(header | {"format_version": 99})}, "newer hopepp"),
        ({"hopepp_model": json.dumps(code_header)}, "runs no code"),
        ({"graph_names": np.array([print], object)}, "pickle"),
        ({"graph_indices": arrays["graph_indices"] + 1000}, "check the file"),
    ]:
        with file.open("wb") as stream:
            np.savez(stream, **arrays | overrides)
        with pytest.raises(HopeppError, match=message):
            LinkPredictor.load(file)
    assert not (tmp_path / "ran").exists()
    corrupted_content = valid_content.replace(b"Cosette", b"Cosetta")
    for content, message in [
        (valid_content[:-500], "corrupt or truncated"),
        (corrupted_content, "corrupt or truncated"),
        (b"a,b\n", "not a model"),
    ]:
        file.write_bytes(content)
        with pytest.raises(HopeppError, match=message):
            LinkPredictor.load(file)


@pytest.mark.parametrize("method", ["l3", "ensemble"])
def test_edge_within_inferred_side_is_added(method, tmp_path):
    edges = nx.to_pandas_edgelist(nx.bipartite.gnmk_random_graph(15, 15, 90, seed=0))
    model = LinkPredictor(method).fit(edges)
    assert model.add([("new", "newer")]).graph_.bipartite
    model.add([(0, 1)])
    assert not model.graph_.bipartite and model.graph_.n_edges == 92
    expected = LinkPredictor(method).fit(model.graph_).top_k()
    pd.testing.assert_frame_equal(model.top_k(), expected)


def test_known_non_edge_table_is_added():
    model = LinkPredictor("l3").fit(NETWORK)
    expected = model.top_k(k=5)
    model.add(expected[["source", "target"]][:2].assign(label=0))
    pd.testing.assert_frame_equal(model.top_k(k=3), expected[2:].reset_index(drop=True))


def test_check_after_add_uses_current_graph():
    edges = nx.to_pandas_edgelist(NETWORK)
    model = LinkPredictor("resource_allocation").fit(edges[:120])
    model.top_k(probability=True)
    expected = LinkPredictor("resource_allocation").fit(model.add(edges[120:]).graph_).check()
    pd.testing.assert_frame_equal(model.check(), expected)
