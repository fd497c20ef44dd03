"""The searches of large graphs, on small ones with lowered limits, against exhaustive scoring."""

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from hopepp import HopeppError, LinkPredictor, evaluate, read_graph
from hopepp.backends.cpu.path_expansion import PathExpander
from hopepp.backends.cpu.vector_index import VectorIndex
from hopepp.graph.non_edges import NonEdges
from hopepp.methods.ensemble import constants, model, training
from hopepp.prediction import candidate_search, node_search, retrieval
from hopepp.prediction.score_sample import sample_scores
from hopepp.scoring.permuted import PermutedScorer

N_NODES = 700


def generate_graph(kind="plain"):
    rng = np.random.default_rng(0)
    if kind == "bipartite":
        users, items = rng.integers(400, size=3000), (300 * rng.random(3000) ** 2).astype(int)
        return read_graph(
            pd.DataFrame({"user": users, "item": items // 5 * 5 + users % 5}), bipartite=True
        )
    network = nx.powerlaw_cluster_graph(N_NODES, 3, 0.5, seed=0)
    if kind == "directed":
        network = nx.DiGraph(arc for arc in network.to_directed().edges if rng.random() < 0.8)
    edges = nx.to_pandas_edgelist(network)
    edges["value"] = edges[["source", "target"]].max(axis=1) + 1000 + rng.random(len(edges))
    options = {"weighted": {"weight": "value"}, "dated": {"time": "value"}}.get(kind, {})
    return read_graph(edges if options else network, **options)


def generate_graph_with_new_nodes():
    """Return communities whose features name them, and of which the last 40 nodes have no edge."""
    network = nx.planted_partition_graph(10, 40, 0.25, 0.002, seed=0)
    rng = np.random.default_rng(0)
    values = np.eye(10)[np.arange(400) // 40] + rng.normal(0, 0.2, (400, 10))
    is_new = np.arange(400) % 10 == 0
    training_network = network.subgraph(np.flatnonzero(~is_new).tolist())
    return (
        network,
        read_graph(training_network, features=pd.DataFrame(values)),
        np.flatnonzero(is_new),
    )


@pytest.fixture(autouse=True)
def lower_size_limits(monkeypatch):
    monkeypatch.setattr(training, "MAX_FOLDS", 3)
    monkeypatch.setattr(node_search, "MAX_EXHAUSTIVE_NODES", {True: 0, False: 0})
    monkeypatch.setattr(node_search, "SAMPLE_SIZES", (20, 60))
    monkeypatch.setattr(node_search, "POOL_PAIRS_PER_RANKING", 10_000)
    monkeypatch.setattr(candidate_search, "MAX_SAMPLE", 1000)
    monkeypatch.setattr(retrieval, "ALWAYS_EXHAUSTIVE", 0)
    monkeypatch.setattr(retrieval, "MAX_EXHAUSTIVE", 0)
    for module in (candidate_search, retrieval):
        monkeypatch.setattr(module, "MAX_EXACT_NODES", 0)


@pytest.fixture
def reorder_nodes(monkeypatch):
    defaults = constants.get_default_constants()
    defaults["scoring"]["max_unordered_nodes"] = 0
    monkeypatch.setattr(model, "get_default_constants", lambda: defaults)


def score_non_edges(predictor):
    """Return the dense scores, with −∞ for a pair that is no supported candidate."""
    graph = predictor.graph_
    is_candidate = (graph.adjacency.toarray() == 0) & ~np.eye(graph.n_nodes, dtype=bool)
    if graph.bipartite:
        is_candidate &= graph.sides[:, None] != graph.sides
    pairs, scores = predictor.scorer_.score_supported(np.argwhere(is_candidate))
    matrix = np.full(is_candidate.shape, -np.inf)
    matrix[*pairs.T] = scores
    return matrix


def compute_node_recall(predictor, links, scores, k):
    pairs = predictor.graph_.get_pair_indices(links)
    # Round-off that depends on the batch can move a rare pair across a tree's threshold.
    assert np.isclose(links["score"], scores[*pairs.T], 1e-4, 1e-4).mean() > 0.995
    assert not links.duplicated(["source", "target"]).any()
    assert links.groupby("source").size().max() == k
    top = -np.sort(-scores)[:, :k]
    return (scores[*pairs.T] >= top[pairs[:, 0], -1] - 1e-9).sum() / (top > -np.inf).sum()


def assert_searches_have_high_recall(predictor):
    scores, plan = score_non_edges(predictor), predictor.plan_node_lists(3)
    recall = compute_node_recall(
        predictor, pd.concat(predictor.iter_node_lists(3, plan=plan)), scores, 3
    )
    assert recall > 0.92 and plan.recall == pytest.approx(recall, abs=0.06)
    assert 0 < plan.candidates_per_node < predictor.graph_.n_nodes / 4
    threshold = np.sort(scores, axis=None)[-200 * (1 if predictor.graph_.directed else 2)]
    assert (predictor.top_k(k=200)["score"] >= threshold - 1e-6 * abs(threshold)).sum() >= 198


@pytest.mark.parametrize(
    ("kind", "method"),
    [
        *((kind, "ensemble") for kind in ("directed", "bipartite", "dated")),
        *(("weighted", x) for x in ("hopepp", "katz", "resource_allocation", "jaccard", "l3")),
        *(("bipartite", x) for x in ("rwr", "adamic_adar", "preferential_attachment")),
        ("directed", "common_neighbours"),
    ],
)
def test_searches_recall_exhaustive_lists(kind, method):
    assert_searches_have_high_recall(LinkPredictor(method).fit(generate_graph(kind)))


def test_searches_recall_exhaustive_lists_of_reordered_graph(reorder_nodes, caplog):
    predictor = LinkPredictor().fit(generate_graph("weighted"))
    assert isinstance(predictor.scorer_, PermutedScorer)
    assert_searches_have_high_recall(predictor)
    assert "exhaustive scoring of" in caplog.text and "of 60 random nodes" in caplog.text


def test_reported_recall_is_low_for_scores_without_structure(caplog):
    values = np.random.default_rng(0).random((N_NODES, N_NODES))
    predictor = LinkPredictor(lambda graph, pairs: (values + values.T)[*pairs.T]).fit(
        generate_graph()
    )
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(node_search, "ATTEMPTS", node_search.ATTEMPTS[:1])
        plan = predictor.plan_node_lists(3)
    links = pd.concat(predictor.iter_node_lists(3, plan=plan))
    recall = compute_node_recall(predictor, links, score_non_edges(predictor), 3)
    assert recall < 0.5 and plan.recall == pytest.approx(recall, abs=3 * plan.standard_error)
    assert predictor.plan_node_lists(6).candidates_per_node > 2 * plan.candidates_per_node


def test_whole_graph_search_measures_missed_pairs(monkeypatch):
    monkeypatch.setattr(candidate_search, "MIN_DEPTH", 100)
    monkeypatch.setattr(candidate_search, "MIN_SAMPLED_NODES", 100)
    values = np.random.default_rng(0).random((N_NODES, N_NODES))
    predictor = LinkPredictor(lambda graph, pairs: (values + values.T)[*pairs.T]).fit(
        generate_graph()
    )
    monkeypatch.setattr(candidate_search, "MAX_FRACTION", 0.1)
    search = candidate_search.CandidateSearch(predictor.scorer_, NonEdges(predictor.graph_), 100)
    # Scores are independent, so recall follows from the fraction of pairs that were scored.
    assert search.run_generators().value == pytest.approx(0.12, abs=0.05)


def test_shards_concatenate_to_whole_search():
    predictor = LinkPredictor(n_jobs=1).fit(generate_graph())
    excluded = predictor.top_k(0, 2)
    expected = predictor.top_k(k=3, all_nodes=True, exclude=excluded)
    assert expected.merge(excluded, on=["source", "target"]).empty
    plan, predictor.n_jobs = predictor.plan_node_lists(3, exclude=excluded), 2
    shards = (
        predictor.iter_node_lists(3, exclude=excluded, plan=plan, shard=(i, 20)) for i in range(20)
    )
    actual = pd.concat([part for shard in shards for part in shard], ignore_index=True)
    pd.testing.assert_frame_equal(actual.infer_objects(), expected, check_exact=True)
    with pytest.raises(HopeppError, match=r"got shard=\(0, 1\) and plan.k=3"):
        next(predictor.iter_node_lists(4, plan=plan))


@pytest.mark.parametrize("method", ["resource_allocation", "katz"])
def test_excluded_pairs_take_no_candidates(method, caplog):
    predictor = LinkPredictor(method).fit(generate_graph())
    excluded = pd.concat([predictor.top_k([5, 600], 20), predictor.top_k(k=300)])
    scores, pairs = score_non_edges(predictor), predictor.graph_.get_pair_indices(excluded)
    scores[*pairs.T] = scores[*pairs.T[::-1]] = -np.inf
    links = predictor.top_k(k=3, all_nodes=True, exclude=excluded)
    for node in (5, 600):
        actual = links.loc[links["source"] == node, "score"]
        np.testing.assert_allclose(actual, -np.sort(-scores[node])[:3], 1e-5)
    actual = predictor.top_k(k=50, exclude=excluded)["score"]
    np.testing.assert_allclose(actual, np.sort(scores, axis=None)[::-2][:50], 1e-5)
    short_count = ((scores > -np.inf).sum(axis=1) < 3).sum()
    assert (f"{short_count} nodes list fewer than 3" in caplog.text) == (short_count > 0)


def test_reordered_graph_calibrates_known_and_new_nodes(reorder_nodes):
    network, graph, new_nodes = generate_graph_with_new_nodes()
    predictor = LinkPredictor().fit(graph)
    assert isinstance(predictor.scorer_, PermutedScorer)
    links = predictor.top_k(k=3, all_nodes=True, probability=True)
    links = links.astype({"source": int, "target": int})
    links = links[links["source"].isin(new_nodes)]
    found_count = sum(map(network.has_edge, links["source"], links["target"], strict=True))
    assert len(links) == 120 and links["probability"].sum() == pytest.approx(found_count, rel=0.35)

    edges, fitted = predictor.graph_.edges[:500], predictor._models[0].model
    examples = fitted.hold_out(edges).training_set
    assert not predictor.graph_.build_pair_mask(edges)[
        *fitted.order[examples.pairs[examples.labels]].T
    ].any()


def test_row_scorer_rejects_search_of_large_graph():
    predictor = LinkPredictor("katz_score").fit(generate_graph())
    for options in ({}, {"all_nodes": True}):
        with pytest.raises(HopeppError, match="use the method katz or rwr"):
            predictor.top_k(**options)
    assert not predictor.has_probabilities() and len(predictor.top_k(0)) == 20


def test_importance_sample_estimates_ranks_below_top():
    predictor = LinkPredictor("resource_allocation").fit(generate_graph())
    scorer, non_edges = predictor.scorer_, NonEdges(predictor.graph_)
    top = retrieval.search_exhaustively(scorer, non_edges, 50)
    sample = sample_scores(scorer.score_supported, non_edges, top, 4000, np.random.default_rng(0))
    descending = np.sort(score_non_edges(predictor), axis=None)[::-2]
    for threshold in descending[[200, 1000, 10_000]]:
        expected = (descending > threshold).sum()
        assert sample.weights[sample.scores > threshold].sum() == pytest.approx(expected, rel=0.25)


def test_sampled_all_pairs_protocol_matches_exact_one(monkeypatch):
    monkeypatch.setattr("hopepp.evaluation.all_pairs.MIN_TOP_SIZE", 10)
    monkeypatch.setattr("hopepp.evaluation.all_pairs.SAMPLE_SIZE", 20_000)
    exact, sampled = (
        evaluate(
            generate_graph(),
            ["resource_allocation"],
            repeats=1,
            top_k=10,
            protocol={"name": "all_pairs", "max_pairs": limit},
        ).iloc[0]
        for limit in (10**6, 1000)
    )
    assert sampled["sampled"] and sampled["precision_at_10"] == exact["precision_at_10"]
    assert sampled[["auc", "aupr"]].tolist() == pytest.approx(exact[["auc", "aupr"]].tolist(), 0.05)


@pytest.mark.parametrize("seed", range(3))
def test_unbounded_path_expansion_matches_dense_products(seed):
    rng = np.random.default_rng(seed)
    matrix = rng.random((60, 60)) * (rng.random((60, 60)) < 0.1) * (1 - np.eye(60))
    weights, degrees = rng.random(60), np.maximum(np.count_nonzero(matrix, axis=0), 1)
    two = matrix * weights @ matrix
    three = (two * (1 - np.eye(60))) * weights @ matrix
    expander = PathExpander(sparse.csr_array(matrix), weights, [(1, 0, 0), (1, 2, -0.5)])
    rankings = expander.find_targets(np.arange(60), np.array([30, 5]), 10**4)
    for targets, sums in zip(rankings, (two, (two + 2 * three) / degrees**0.5), strict=True):
        sums = sums * (matrix == 0) * (1 - np.eye(60))
        actual = np.take_along_axis(sums, targets, axis=1) * (targets >= 0)
        np.testing.assert_allclose(actual, -np.sort(-sums)[:, : targets.shape[1]], 1e-5)


def test_path_expansion_reads_hubs_highest_degree_neighbours():
    network = nx.star_graph(5000)
    network.add_edges_from((4000 + index % 3, 5001 + index) for index in range(9))
    adjacency = nx.to_scipy_sparse_array(network, dtype=float)
    expander = PathExpander(adjacency, np.ones(len(network)), [(1, 0, 0)])
    (targets,) = expander.find_targets(np.array([1]), np.array([1000]), 64)
    assert (targets >= 0).sum() == 63 and {4000, 4001, 4002} <= set(targets[0])


def test_vector_index_finds_largest_products():
    rng = np.random.default_rng(0)
    vectors = rng.normal(size=(8000, 6)) * rng.lognormal(0, 0.2, (8000, 1))
    ids, products = VectorIndex(vectors, 2 * np.arange(8000)).search(vectors[:200], 5, 1024)
    dense = vectors[:200] @ vectors.T
    np.testing.assert_allclose(products, np.take_along_axis(dense, ids // 2, axis=1), 1e-4)
    assert np.isclose(products, -np.sort(-dense)[:, :5], 1e-4).mean() > 0.97
