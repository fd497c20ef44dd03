"""The all_pairs and pool protocols, curves and raw scores, compared with dense references."""

import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics
from truth import GRAPH_KINDS, generate_community_graph

from hopepp import HopeppError, evaluate
from hopepp.evaluation import all_pairs
from hopepp.evaluation.histogram import ScoreHistogram
from hopepp.methods.registry import make_method
from hopepp.sampling.random import EdgeSplitter
from hopepp.sampling.repeats import make_splits

SCORES = st.lists(st.integers(0, 6), min_size=1, max_size=30).map(np.array)


def compute_expected_precision(is_edge, scores, k):
    """Return the precision at `k`, averaged over all orders of the pairs tied at rank `k`."""
    threshold = np.sort(scores)[-k]
    remaining_count = k - (scores > threshold).sum()
    return (
        is_edge[scores > threshold].sum() + remaining_count * is_edge[scores == threshold].mean()
    ) / k


@given(SCORES, SCORES)
def test_histogram_metrics_match_scikit_learn(edges, non_edges):
    scores, is_edge = np.r_[edges, non_edges], np.arange(len(edges) + len(non_edges)) < len(edges)
    histogram = ScoreHistogram(edges)
    for part in np.array_split(non_edges, 3):
        histogram.add_non_edges(part)
    assert histogram.compute_metrics([2]) == pytest.approx(
        {
            "auc": metrics.roc_auc_score(is_edge, scores),
            "aupr": metrics.average_precision_score(is_edge, scores),
            "precision_at_2": compute_expected_precision(is_edge, scores, 2),
        }
    )


def test_curves_match_scikit_learn():
    is_edge = np.arange(200) < 100
    scores = np.random.default_rng(0).normal(is_edge * 1.0)
    curves = {
        name: dict(zip(*xy, strict=True))
        for name, xy in ScoreHistogram.from_labels(is_edge, scores).compute_curves().items()
    }
    fpr, tpr, _ = metrics.roc_curve(is_edge, scores)
    precision, recall, _ = metrics.precision_recall_curve(is_edge, scores)
    for fraction in (0.01, 0.25, 0.5, 1.0):
        assert curves["roc"][fraction] == pytest.approx(tpr[fpr <= fraction + 1e-9].max())
        max_precision = precision[np.isclose(recall, fraction)].max()
        assert curves["precision_recall"][fraction] == pytest.approx(max_precision)
    assert curves["precision_at_k"][10] == is_edge[np.argsort(-scores)[:10]].mean()


@pytest.mark.parametrize("method", ["jaccard", "katz", "preferential_attachment", "rwr_score"])
@pytest.mark.parametrize("kind", GRAPH_KINDS)
def test_all_pairs_matches_dense_ranking(kind, method):
    graph = generate_community_graph(kind, size=15)
    (split,) = make_splits(graph, EdgeSplitter(0.2), 1, 0)
    train = split.train.adjacency.toarray() > 0
    is_candidate = ~(train | train.T) & ~np.eye(graph.n_nodes, dtype=bool)
    is_trained = (train | train.T).any(axis=1)
    is_candidate &= np.outer(is_trained, is_trained)
    if graph.bipartite:
        is_candidate &= graph.sides[:, None] != graph.sides
    pairs = np.argwhere(is_candidate if graph.directed else np.triu(is_candidate))
    scores = make_method(method).method.build_scorer(split.train, 8, split.seed).score(pairs)
    is_edge = graph.adjacency[*pairs.T] > 0
    (row,) = evaluate(graph, [method], [8], 1, protocol="all_pairs", top_k=30).itertuples()
    assert not row.sampled
    assert (row.auc, row.aupr, row.precision_at_30) == pytest.approx(
        (
            metrics.roc_auc_score(is_edge, scores),
            metrics.average_precision_score(is_edge, scores),
            compute_expected_precision(is_edge, scores, 30),
        )
    )


def test_sampled_all_pairs_keeps_exact_top_and_sets_flag(monkeypatch):
    monkeypatch.setattr(all_pairs, "MIN_TOP_SIZE", 1000)
    monkeypatch.setattr(all_pairs, "SAMPLE_SIZE", 20_000)
    protocols = ["all_pairs", {"name": "few", "negatives": "all_pairs", "max_pairs": 1000}]
    table = evaluate(
        nx.powerlaw_cluster_graph(900, 6, 0.7, 0), ["katz"], [32], 1, protocol=protocols
    )
    exact, sampled = table.itertuples()
    assert (exact.sampled, sampled.sampled) == (False, True)
    assert sampled.precision_at_500 == exact.precision_at_500 > 0
    assert sampled.auc != exact.auc
    assert (sampled.auc, sampled.aupr) == pytest.approx((exact.auc, exact.aupr), abs=0.003)


def score_by_target(graph, pairs):
    return graph.names[pairs].astype(int).max(axis=1) // 10


def test_pool_ranks_follow_ogb_convention():
    train, edges = [(i, i + 1) for i in range(60)], [(0, 50), (0, 30)]
    options = {"test": edges, "protocol": "pool", "top_k": [1, 2, 3]}
    columns = ["mrr", "hits_at_1", "hits_at_2", "hits_at_3"]
    # The edges score 5 and 3. Shared negatives score 4, 3 and 3, and a tie is no hit.
    shared_pool_table = evaluate(
        train, [score_by_target], negatives=[(1, 40), (1, 31), (1, 32)], **options
    )
    assert shared_pool_table[columns].iloc[0].tolist() == pytest.approx(
        [(1 + 1 / 3) / 2, 0.5, 0.5, 0.5]
    )
    # Per-edge negatives give the mean ranks 1.5 and 3.
    targets = np.array([[51, 20, 21, 22], [40, 31, 32, 10]])
    blocks = np.stack([np.zeros_like(targets), targets], axis=-1)
    per_edge_table = evaluate(train, [score_by_target], negatives=blocks, **options)
    assert per_edge_table[columns].iloc[0].tolist() == pytest.approx(
        [(1 / 1.5 + 1 / 3) / 2, 0, 0.5, 1]
    )


@pytest.mark.parametrize("protocol", ["standard", "paper", "degree"])
def test_raw_scores_reproduce_metrics(protocol):
    results = evaluate(
        nx.les_miserables_graph(), ["katz", "l3"], [8], 2, protocol=protocol, scores=True
    )
    for row in results.metrics.itertuples():
        row_scores = results.scores.query("method == @row.method and repeat == @row.repeat")
        expected = metrics.roc_auc_score(row_scores["label"], row_scores["score"])
        assert row.auc == pytest.approx(expected, abs=1e-14)
    assert set(results.curves["curve"]) == {"roc", "precision_recall", "precision_at_k"}


@pytest.mark.parametrize(
    "options",
    [
        {"top_k": 5},
        {"protocol": {"name": "standard", "top_k": [10, 100]}},
        {"protocol": {"name": "pool", "ranked_nodes": 500}},
        {"protocol": {"name": "ranking", "max_pairs": 9}},
        {"protocol": "all_pairs", "test": [(0, 9), (1, 9)], "negatives": [(2, 4)]},
    ],
)
def test_protocol_rejects_unused_options(options):
    with pytest.raises(HopeppError, match="no effect"):
        evaluate(nx.karate_club_graph(), ["l3"], **options)
