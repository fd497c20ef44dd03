from collections import Counter
from itertools import product

import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import chisquare
from truth import GRAPH_KINDS, generate_community_graph, generate_random_graph

from hopepp import HopeppError, evaluate, read_graph
from hopepp.graph.non_edges import NonEdges
from hopepp.io.read.nodes.pairs import read_splits
from hopepp.sampling.random import EdgeSplitter
from hopepp.sampling.repeats import make_splits
from hopepp.sampling.split import FixedSplitter, Split


def to_pair_set(graph, pairs):
    return {
        tuple(pair) if graph.directed else frozenset(pair) for pair in np.asarray(pairs).tolist()
    }


def list_non_edges(graph):
    adjacency, sides = graph.adjacency.toarray(), graph.sides
    pairs = product(range(graph.n_nodes), repeat=2)
    return [
        (u, v)
        for u, v in pairs
        if u != v and not adjacency[u, v] and (sides is None or sides[u] != sides[v])
    ]


@pytest.mark.parametrize("kind", GRAPH_KINDS)
def test_split_partitions_edges_and_samples_non_edges(kind):
    graph = generate_community_graph(kind, size=15)
    for split in make_splits(graph, EdgeSplitter(0.2), 3, seed=0):
        train, test, negatives = (
            to_pair_set(graph, p) for p in (split.train.edges, split.test, split.negatives)
        )
        assert train | test == to_pair_set(graph, graph.edges) and not train & test
        assert len(test) == len(negatives) == pytest.approx(0.2 * graph.n_edges, rel=0.1)
        assert negatives <= to_pair_set(graph, list_non_edges(graph))
        assert split.train.n_nodes == graph.n_nodes
        train_indices = tuple(split.train.edges.T)
        assert np.array_equal(split.train.adjacency[train_indices], graph.adjacency[train_indices])


@given(st.integers(2, 14), st.floats(0.5, 30), st.integers(0, 99), st.booleans())
def test_non_edges_are_enumerated_once(node_count, mean_degree, seed, directed):
    graph = generate_random_graph(node_count, mean_degree, seed, directed)
    non_edges, expected = NonEdges(graph), list_non_edges(graph)
    sampled = non_edges.sample_uniform_pairs(len(non_edges), np.random.default_rng(0))
    assert to_pair_set(graph, sampled) == to_pair_set(graph, expected) and len(sampled) == len(
        to_pair_set(graph, sampled)
    )
    all_pairs = np.array(list(product(range(node_count), repeat=2)))
    assert list(map(tuple, all_pairs[non_edges.contains(all_pairs)])) == expected
    assert (
        list(map(tuple, np.argwhere(non_edges.build_row_masks(np.arange(node_count))))) == expected
    )


def test_directed_bipartite_negatives_follow_arc_direction(tmp_path):
    (tmp_path / "g.csv").write_text("drug,gene\nd1,g1\nd2,g2\nd2,g1\nd3,g2\n")
    graph = read_graph(tmp_path / "g.csv", directed=True, bipartite=True)
    sampled = NonEdges(graph).sample_uniform_pairs(2, np.random.default_rng(0))
    assert graph.names[sampled].tolist() == [["d1", "g2"], ["d3", "g1"]]


def test_negatives_are_uniform():
    non_edges, rng = NonEdges(read_graph(nx.star_graph(7))), np.random.default_rng(0)
    counts = Counter(
        tuple(pair) for _ in range(700) for pair in non_edges.sample_uniform_pairs(3, rng)
    )
    assert len(counts) == 21 and chisquare(list(counts.values())).pvalue > 0.01


def test_nearly_complete_graph_terminates_or_is_rejected():
    network = nx.complete_graph(300)
    network.remove_edges_from((0, v) for v in range(1, 46))
    (split,) = make_splits(read_graph(network), EdgeSplitter(0.001), 1, seed=0)
    assert to_pair_set(split.train, split.negatives) == {frozenset((0, v)) for v in range(1, 46)}
    with pytest.raises(HopeppError, match="45 non-edges and 8,961 are needed"):
        next(make_splits(read_graph(network), EdgeSplitter(0.2), 1, seed=0))


def test_split_rejects_too_few_edges():
    with pytest.raises(HopeppError, match="too few edges to split: 1 of 3"):
        next(make_splits(read_graph(nx.path_graph(4)), EdgeSplitter(0.2), 1, seed=0))


def test_repeats_differ_and_ignore_repeat_count():
    graph = generate_community_graph()
    two_splits, four_splits = (
        list(make_splits(graph, EdgeSplitter(0.2), repeats, seed=3)) for repeats in (2, 4)
    )
    assert np.array_equal(two_splits[1].negatives, four_splits[1].negatives)
    assert len({split.test.tobytes() for split in four_splits}) == 4


@pytest.mark.parametrize("kind", GRAPH_KINDS)
def test_degree_matched_negatives_preserve_node_counts(kind):
    graph = generate_community_graph(kind)
    edges = next(make_splits(graph, EdgeSplitter(0.2), 1, seed=0)).test
    negatives = NonEdges(graph).sample_degree_matched_pairs(edges, np.random.default_rng(0))
    assert Counter(negatives.ravel()) == Counter(edges.ravel())
    assert len(to_pair_set(graph, negatives) & to_pair_set(graph, list_non_edges(graph))) == len(
        edges
    )


def test_opposite_arcs_are_held_out_together():
    network = nx.gnm_random_graph(60, 900, seed=0, directed=True)
    for split in make_splits(read_graph(network), EdgeSplitter(0.2), 3, seed=0):
        test_pairs = np.concatenate([split.test, split.negatives])
        assert not split.train.adjacency[test_pairs[:, 1], test_pairs[:, 0]].any()
        assert len(set(map(frozenset, split.test))) == round(0.2 * nx.Graph(network).size())


def test_ensemble_scores_at_chance_on_reciprocal_random_graph():
    network = nx.gnm_random_graph(300, 3000, seed=0).to_directed()
    assert evaluate(network, ["ensemble"], repeats=1)["auc"][0] == pytest.approx(0.5, abs=0.05)


def test_ranking_negatives_exclude_reverse_arcs():
    graph = read_graph(nx.gnm_random_graph(40, 300, 0, directed=True))
    (split,) = make_splits(graph, EdgeSplitter(0.2), 1, 0)
    expected = (graph.adjacency + split.train.adjacency.T + np.eye(40)) == 0
    assert np.array_equal(split.non_edges.build_row_masks(np.arange(40)), expected)


@pytest.mark.parametrize("precision", [np.float64, np.float32])
def test_round_off_asymmetry_is_read_as_undirected(precision):
    noise = np.random.default_rng(0).normal(size=(200, 30))
    correlations = np.corrcoef(noise, dtype=precision)
    matrix = np.where(correlations > 0.3, correlations, 0)
    graph = read_graph(matrix)
    assert (matrix != matrix.T).any() and not graph.directed
    assert graph.n_edges == np.count_nonzero(np.triu(matrix, 1))
    matrix[*graph.edges[0]] *= 1.001
    assert read_graph(matrix).directed


def test_split_files_are_applied_and_validated(tmp_path):
    graph, file = read_graph(nx.path_graph(9)), tmp_path / "split.tsv"
    file.write_text("source\ttarget\tlabel\n1\t0\t1\n4\t5\t1\n0\t8\t0\n2\t7\t0\n")
    ((test, negatives),) = read_splits([file], graph)
    splitter = FixedSplitter([Split(graph.remove_edges(test), test, negatives)])
    (split,) = make_splits(graph, splitter, 1, 0)
    assert len(evaluate(graph, ["l3"], splits=[file])) == 1
    assert split.test.tolist() == [[0, 1], [4, 5]] and split.negatives.tolist() == [
        [0, 8],
        [2, 7],
    ]
    with pytest.raises(HopeppError, match="hold out the same edges"):
        read_splits([file, file], graph)
    for row, message in (("0\t5\t1", "is no edge"), ("2\t3\t0", "is a negative but is an edge")):
        file.write_text(f"source\ttarget\tlabel\n1\t0\t1\n4\t5\t1\n{row}\n")
        with pytest.raises(HopeppError, match=message):
            read_splits([file], graph)
