"""Whole-graph candidate search, compared with exhaustive scoring."""

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from truth import generate_community_graph

from hopepp import LinkPredictor
from hopepp.io.read.graphs import read_graph
from hopepp.methods.ensemble import training


def generate_social_network(kind):
    """Return a clustered power-law graph with just over a million non-edges."""
    rng = np.random.default_rng(0)
    if kind == "bipartite":
        users, items = rng.integers(1500, size=9000), (900 * rng.random(9000) ** 2).astype(int)
        table = pd.DataFrame({"user": users, "item": items // 10 * 10 + users % 10})
        return read_graph(table, bipartite=True)
    network = nx.powerlaw_cluster_graph(1100 if kind == "directed" else 1500, 3, 0.3, seed=0)
    if kind == "directed":  # Most arcs are reciprocal.
        return read_graph(
            nx.DiGraph(arc for arc in network.to_directed().edges if rng.random() < 0.8)
        )
    nx.set_edge_attributes(network, {edge: rng.pareto(1) for edge in network.edges}, "weight")
    return read_graph(network, weight="weight" if kind == "weighted" else None)


def compute_recall(model, k=1000):
    graph = model.graph_
    is_candidate = (graph.adjacency.toarray() == 0) & ~np.eye(graph.n_nodes, dtype=bool)
    if graph.bipartite:
        is_candidate &= graph.sides[:, None] != graph.sides
    scores = model.scorer_.score(
        np.argwhere(is_candidate if graph.directed else np.triu(is_candidate))
    )
    return (model.top_k(k=k)["score"] >= np.sort(scores)[-k] - 1e-6).sum() / k


@pytest.fixture(autouse=True)
def reduced_fold_count(monkeypatch):
    monkeypatch.setattr(training, "MAX_FOLDS", 6)


@pytest.mark.parametrize("kind", ["plain", "directed", "weighted", "bipartite"])
def test_candidate_search_recalls_top_1000_and_warns(kind, caplog):
    assert compute_recall(LinkPredictor().fit(generate_social_network(kind))) >= 0.99
    assert "scored a shortlist of" in caplog.text


@pytest.mark.parametrize("feature", ["of a few nodes", "of scattered pairs"])
def test_candidate_search_recalls_feature_without_generator(feature, monkeypatch):
    model = LinkPredictor().fit(generate_social_network("plain"))
    attributes, score = np.random.default_rng(0).integers(500, size=1500), model.scorer_.score

    def score_with_new_feature(pairs):
        endpoint_values = attributes[pairs]
        is_boosted = (
            endpoint_values.max(axis=1) < 15
            if feature == "of a few nodes"
            else np.equal(*endpoint_values.T)
        )
        return score(pairs) + 10 * is_boosted

    monkeypatch.setattr(model.scorer_, "score", score_with_new_feature)
    assert compute_recall(model) >= 0.99


def test_per_node_cap_keeps_candidate_search_warning(monkeypatch, caplog):
    monkeypatch.setattr("hopepp.methods.ensemble.training.MAX_FOLDS", 1)
    monkeypatch.setattr("hopepp.prediction.retrieval.ALWAYS_EXHAUSTIVE", 0)
    monkeypatch.setattr("hopepp.prediction.retrieval.MAX_EXHAUSTIVE", 0)
    LinkPredictor().fit(generate_community_graph()).top_k(k=2, per_node=1)
    assert caplog.text.count("scored a shortlist") == 1
