from collections import Counter

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from scipy.stats import chisquare
from sklearn.model_selection import KFold
from truth import GRAPH_KINDS, generate_community_graph

from hopepp import LinkPredictor, evaluate
from hopepp.features.base import GraphContext
from hopepp.features.registry import FeatureSet
from hopepp.graph.non_edges import NonEdges
from hopepp.io.read.graphs import read_graph
from hopepp.methods.ensemble import training
from hopepp.methods.heuristics import ResourceAllocation
from hopepp.sampling.hard_negatives import compute_sampling_ratios, sample_hard_negatives
from hopepp.scoring.permuted import PermutedScorer


@pytest.mark.parametrize("kind", GRAPH_KINDS)
def test_ensemble_recovers_planted_communities(kind):
    auc = evaluate(generate_community_graph(kind), ["ensemble", "resource_allocation"], repeats=1)[
        "auc"
    ]
    assert auc[0] > 0.85 and auc[0] > auc[1] - 0.01


def test_ensemble_learns_direction():
    network = nx.DiGraph(sorted(nx.planted_partition_graph(5, 40, 0.3, 0.005, seed=0).edges))
    held_out = list(network.edges)[::10]
    network.remove_edges_from(held_out)
    model = LinkPredictor().fit(network)
    # Only degrees indicate the order of two nodes; a symmetric score would get 0 here.
    assert (model.score_pairs(held_out) > model.score_pairs(np.fliplr(held_out))).mean() > 0.8


@pytest.mark.parametrize(
    "network",
    [
        nx.path_graph(2),
        nx.path_graph(3),
        nx.star_graph(40),
        nx.complete_graph(12),
        nx.path_graph(30, nx.DiGraph),
    ],
    ids=["one edge", "two edges", "star", "complete", "directed path"],
)
def test_degenerate_graphs_get_finite_scores(network):
    table = LinkPredictor().fit(network).top_k(k=1000)
    assert len(table) == len(list(nx.non_edges(network))) and np.isfinite(table["score"]).all()


def test_large_hub_ranks_first_for_peripheral_node(monkeypatch):
    monkeypatch.setattr(training, "MAX_FOLDS", 2)
    network = nx.star_graph(12_000)
    network.add_edge("peripheral", 1)
    assert LinkPredictor().fit(network).top_k("peripheral", k=1)["target"].tolist() == [0]


def test_huri_precision_at_500_exceeds_threshold(data_directory):
    rows = pd.read_csv(data_directory / "benchmarks/interactomes/HuRI.csv")
    train, test = next(KFold(10, shuffle=True, random_state=123456789).split(rows))
    top_links = LinkPredictor().fit(rows.iloc[train]).top_k(k=500)
    held_out = set(map(frozenset, rows.to_numpy()[test]))
    hits = [frozenset(pair) in held_out for pair in top_links[["source", "target"]].to_numpy()]
    assert np.mean(hits) > 0.48


def test_hard_negative_frequencies_match_sampling_ratios():
    graph = read_graph(nx.karate_club_graph())
    non_edges, rng = NonEdges(graph), np.random.default_rng(0)
    sample_counts = Counter(
        map(
            tuple,
            np.sort(sample_hard_negatives(non_edges, graph.adjacency, np.arange(34), 60_000, rng)),
        )
    )
    pairs = non_edges.sample_uniform_pairs(len(non_edges), rng)
    columns = FeatureSet(GraphContext(graph)).compute_columns(pairs)
    ratios, _ = compute_sampling_ratios(graph.adjacency, columns)
    assert (
        chisquare([sample_counts[tuple(p)] for p in pairs], ratios / ratios.sum() * 60_000).pvalue
        > 0.001
    )


@pytest.mark.parametrize("kind", GRAPH_KINDS)
def test_permuted_scorer_uses_original_indices(kind):
    graph = generate_community_graph(kind)
    order = np.random.default_rng(0).permutation(graph.n_nodes)
    graph, nodes = graph.select_nodes(order), order[:5]
    model = ResourceAllocation().fit(graph, dim=None, seed=0)
    inner = model.bind(graph.select_nodes(order))
    expected = model.bind(graph).score_rows(nodes)
    assert expected.any()
    np.testing.assert_allclose(PermutedScorer(graph, inner, order).score_rows(nodes), expected)
