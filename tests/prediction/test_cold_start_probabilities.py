"""Probabilities for new nodes, on a graph whose link probabilities are known."""

import networkx as nx
import numpy as np
import pandas as pd
import pytest

from hopepp import LinkPredictor, read_graph
from hopepp.methods.ensemble import boosting, training

DENSITY, CLASS_COUNT, TARGETS_PER_CLASS = 0.7, 12, 6
NEW_ROWS = {f"new{i}": f"class{i}" for i in range(CLASS_COUNT)}


def fit_predictor(new_rows):
    """Each drug binds each target of its class with probability `DENSITY`."""
    rng = np.random.default_rng(0)
    classes = {f"drug{i}": f"class{i % CLASS_COUNT}" for i in range(120)}
    edges = [
        (drug, f"{name}_target{j}")
        for drug, name in classes.items()
        for j in range(TARGETS_PER_CLASS)
        if rng.random() < DENSITY
    ]
    features = pd.Series(classes | new_rows)
    with pytest.MonkeyPatch.context() as monkeypatch:
        monkeypatch.setattr(training, "MAX_FOLDS", 4)
        return LinkPredictor().fit(
            read_graph(pd.DataFrame(edges, columns=["drug", "target"]), features=features)
        )


@pytest.fixture(scope="module")
def predictor():
    return fit_predictor(NEW_ROWS)


def test_new_node_probability_matches_generating_density(predictor):
    links = predictor.top_k(list(NEW_ROWS), TARGETS_PER_CLASS + 1, probability=True)
    probabilities = links["probability"].to_numpy().reshape(CLASS_COUNT, -1)
    assert probabilities[:, :-1].mean() == pytest.approx(DENSITY, rel=0.2)
    assert probabilities[:, -1].max() < 0.05
    hits = predictor.expected_hits(links)
    assert hits.expected == pytest.approx(links["probability"].sum())
    assert "each new node has links" in hits.assumption
    by_pair = predictor.top_k(pairs=links[["target", "source"]].to_numpy(), probability=True)
    np.testing.assert_allclose(np.sort(by_pair["probability"]), np.sort(links["probability"]))


def test_unrelated_new_rows_change_no_probability_and_do_not_fill_list(predictor):
    unrelated = {f"other{i}": f"class{i % (2 * CLASS_COUNT)}" for i in range(300)}
    extended = fit_predictor(NEW_ROWS | unrelated)
    expected, actual = (
        model.top_k("new0", 10, probability=True)["probability"] for model in (predictor, extended)
    )
    np.testing.assert_allclose(actual, expected, rtol=1e-4)
    assert extended.top_k(k=100)[["source", "target"]].isin(list(unrelated)).sum(axis=None) < 10


def test_saved_model_trains_nothing_for_new_node_report(predictor, tmp_path, monkeypatch):
    predictor.save(tmp_path / "model.hopepp")
    expected = predictor.top_k("new0", probability=True)
    monkeypatch.setattr(boosting.BoostedTrees, "train", None)
    loaded = LinkPredictor.load(tmp_path / "model.hopepp")
    pd.testing.assert_frame_equal(links := loaded.top_k("new0", probability=True), expected)
    pd.testing.assert_frame_equal(loaded.check(), predictor.check())
    loaded.write_report(links, tmp_path / "page.html")
    assert "each new node has links" in (tmp_path / "page.html").read_text()


def test_concatenated_lists_keep_their_calibrations(predictor):
    links = pd.concat(predictor.top_k(node, probability=True) for node in ("new0", None))
    links = links.drop_duplicates(["source", "target"])
    assert predictor.expected_hits(links).expected == pytest.approx(links["probability"].sum())


def test_pairs_of_two_new_nodes_match_generating_density(monkeypatch):
    monkeypatch.setattr(training, "MAX_FOLDS", 2)
    graph = nx.planted_partition_graph(12, 15, 0.4, 0, seed=0)
    features = pd.Series({node: f"class{node // 15}" for node in graph})
    new_nodes = {2000 + index: f"class{index // 2}" for index in range(24)}
    model = LinkPredictor().fit(
        read_graph(graph, features=pd.concat([features, pd.Series(new_nodes)]))
    )
    links = model.top_k(pairs=np.reshape(list(new_nodes), (-1, 2)), probability=True)
    assert links["probability"].mean() == pytest.approx(0.4, rel=0.33)
