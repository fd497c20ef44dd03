"""An evaluation must not leak the test edges to a built-in method or a custom scorer."""

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from truth import generate_random_graph

from hopepp import HopeppError, evaluate, read_graph
from hopepp.evaluation.protocols import PRESETS
from hopepp.graph.non_edges import NonEdges

PUBLISHED_PROTOCOLS = {"paper", "bionev"}


def generate_edge_list(node_count, mean_degree, seed, kind="undirected"):
    """Uniformly random rows. As in any edge list, a node exists only if it has an edge."""
    endpoints = np.random.default_rng(seed).integers(
        node_count, size=(int(node_count * mean_degree / 2), 2)
    )
    prefixes = ["a", "b"] if kind == "bipartite" else "n"
    return pd.DataFrame(np.char.add(prefixes, endpoints.astype(str)), columns=["source", "target"])


def get_degrees(graph):
    return (graph.adjacency + graph.adjacency.T).count_nonzero(axis=1)


def score_isolation(graph, pairs):
    """Exploit the leak: favour the nodes without a training edge."""
    return (get_degrees(graph)[pairs] == 0).sum(axis=1)


def score_randomly(graph, pairs):
    return np.sin(pairs @ [12.9898, 78.233]) * 43758.5453 % 1


def score_constant(graph, pairs):
    return np.zeros(len(pairs))


@pytest.mark.parametrize("protocol", sorted(PRESETS.keys() - PUBLISHED_PROTOCOLS))
@pytest.mark.parametrize("kind", ["undirected", "directed", "bipartite"])
@pytest.mark.parametrize(("node_count", "mean_degree"), [(1200, 1.5), (700, 3), (120, 30)])
def test_methods_score_at_chance_on_random_graphs(node_count, mean_degree, kind, protocol):
    edges = generate_edge_list(node_count, mean_degree, 0, kind)
    options = {"directed": kind == "directed", "bipartite": kind == "bipartite"}
    methods = [score_constant, score_isolation, score_randomly, "preferential_attachment", "l3"]
    table = evaluate(edges, methods, repeats=4, protocol=protocol, **options)
    metric = {"ranking": "recall_at_100", "pool": "hits_at_20"}.get(protocol, "auc")
    constant, isolation, chance, *others = table.groupby("method", sort=False)[metric].mean()
    assert isolation == pytest.approx(constant, abs=1e-9)
    if metric == "auc":
        assert others == pytest.approx([0.5] * 2, abs=0.06)
    else:  # Chance depends on the number of candidates, and a pool counts a tie as a loss.
        assert max(others) < chance + 0.1


def test_ensemble_scores_at_chance_on_sparse_random_graph():
    table = evaluate(generate_edge_list(2500, 2, 1), ["ensemble"], repeats=1)
    assert table["auc"].item() == pytest.approx(0.5, abs=0.06)


def test_isolated_edges_are_counted_and_optionally_included():
    edges, training_graphs = generate_edge_list(600, 2, 2), []

    def record_graph(graph, pairs):
        training_graphs.append(graph)
        return score_isolation(graph, pairs)

    protocols = ["standard", "paper", {"name": "earlier", "isolated_nodes": "include"}]
    results = evaluate(edges, record_graph, repeats=1, protocol=protocols, scores=True)
    train = training_graphs[0]
    assert all((graph.adjacency != train.adjacency).nnz == 0 for graph in training_graphs)
    scores = results.scores.groupby("protocol")
    positives = scores.get_group("earlier").query("label == 1")
    expected_count = (get_degrees(train)[train.get_pair_indices(positives)] == 0).any(axis=1).sum()
    assert results.metrics["isolated_edges"].tolist() == [expected_count] * 3
    assert results.metrics["excluded_edges"].tolist() == [expected_count, 0, 0]
    labels = scores.get_group("standard")["label"]
    assert labels.value_counts().tolist() == [len(positives) - expected_count] * 2
    assert results.metrics["auc"].iloc[2] > 0.6
    flag_table = evaluate(edges, score_isolation, repeats=1, isolated_nodes="include")
    assert flag_table["auc"].item() == results.metrics["auc"].iloc[2]


def test_sampled_all_pairs_excludes_isolated_nodes():
    protocol = {"name": "all_pairs", "max_pairs": 10}
    table = evaluate(generate_edge_list(300, 2, 3), score_isolation, repeats=1, protocol=protocol)
    assert table["sampled"].item() and table["auc"].item() == 0.5


def test_given_test_edges_are_not_excluded():
    edges = generate_edge_list(600, 2, 4)
    table = evaluate(edges, score_isolation, repeats=2, cross_validate="rows")
    assert (table["isolated_edges"] > 0).all() and (table["excluded_edges"] == 0).all()


def test_graph_without_testable_edges_is_rejected():
    with pytest.raises(HopeppError, match="--isolated-nodes include"):
        evaluate(nx.star_graph(40), ["l3"])


@given(st.integers(2, 14), st.integers(0, 99), st.booleans(), st.booleans())
def test_restricted_non_edges_match_induced_subgraph(node_count, seed, directed, bipartite):
    graph, rng = generate_random_graph(node_count, 2, seed, directed), np.random.default_rng(seed)
    if bipartite:
        sides = rng.random(node_count) < 0.5
        graph = graph.remove_edges(graph.edges[np.equal(*sides[graph.edges.T])]).replace_fields(
            sides=sides
        )
    nodes, pairs = rng.random(node_count) < 0.7, np.argwhere(np.ones((node_count,) * 2))
    expected = NonEdges(graph).contains(pairs) & nodes[pairs].all(axis=1)
    non_edges = NonEdges(graph, node_mask=nodes)
    assert np.array_equal(non_edges.contains(pairs), expected)
    assert len(non_edges) == expected.sum() // (1 if directed else 2)
    assert non_edges.contains(non_edges.sample_uniform_pairs(len(non_edges), rng)).all()


@pytest.mark.parametrize(
    ("late_row", "directed"), [(["a1", "a2"], False), (["a1", "a2"], True), (["b1", "a2"], True)]
)
@pytest.mark.parametrize("past_row_count", [60, 700])
def test_rows_after_cutoff_do_not_change_sides(late_row, directed, past_row_count):
    edges = generate_edge_list(40, 50, 5, "bipartite")
    edges["time"] = range(len(edges))
    extended = pd.concat([edges, pd.DataFrame([[*late_row, 5000]], columns=edges.columns)])
    expected = read_graph(edges[: past_row_count + 1], directed=directed).bipartite
    bipartite_flags = set()

    def record_sides(graph, pairs):
        bipartite_flags.add(graph.bipartite)
        return score_constant(graph, pairs)

    options = {"time": "time", "cutoff": past_row_count, "directed": directed}
    plain, changed = (evaluate(x, ["l3", record_sides], **options) for x in (edges, extended))
    assert bipartite_flags == {expected} == {past_row_count == 700}
    if expected:
        assert changed["auc"].equals(plain["auc"])
        assert changed["excluded_edges"].tolist() == [1, 1]


def test_no_bipartite_applies_to_every_window():
    edges = generate_edge_list(40, 50, 5, "bipartite").assign(time=range(1000))
    table = evaluate(edges, "l3", time="time", cutoff=700, bipartite=False)
    assert table["auc"].item() > 0.7  # Pairs within a side are negatives, and have no such path.


@pytest.mark.parametrize("convert", [read_graph, nx.from_pandas_edgelist])
def test_node_indices_do_not_leak_labels(convert):
    def score_row_distance(graph, pairs):
        return -abs(np.subtract(*pairs.T))

    def score_feature_row_distance(graph, pairs):
        return score_row_distance(graph, graph.features[0].rows_for(graph)[pairs])

    graph = convert(generate_edge_list(3000, 3, 6))
    features = np.random.default_rng(0).normal(size=(read_graph(graph).n_nodes, 2))
    methods = [score_row_distance, score_feature_row_distance]
    table = evaluate(graph, methods, repeats=2, features=features)
    assert table["auc"].tolist() == pytest.approx([0.5] * 4, abs=0.04)


@pytest.mark.parametrize("kind", ["table", "similarity"])
def test_scorer_receives_copy_of_features(kind):
    matrix = np.random.default_rng(0).random((36, 36))
    matrix = matrix + matrix.T if kind == "similarity" else matrix[:, :5]
    graph = read_graph(nx.grid_2d_graph(6, 6), features=matrix)

    def overwrite_features(train, pairs):
        (source,) = train.features
        rows = source.rows_for(train)[train.get_node_indices(graph.names)]
        values = source.values.toarray()[rows]
        assert np.array_equal(values[:, rows] if kind == "similarity" else values, matrix)
        source.values.data[:], source.names[:] = 0, "x"
        return score_constant(train, pairs)

    evaluate(graph, {"first": overwrite_features, "second": overwrite_features}, repeats=2)
    assert np.array_equal(graph.features[0].values.toarray(), matrix)
