"""Each splitter's output against set arithmetic, and its round trip through a stage file."""

from dataclasses import replace

import networkx as nx
import numpy as np
import pandas as pd
import pytest

from hopepp import read_graph
from hopepp.graph.temporal import Window
from hopepp.sampling.random import EdgeSplitter, NodeSplitter
from hopepp.sampling.repeats import make_splits
from hopepp.sampling.temporal import TemporalSplitter
from hopepp.study.stage_files import load_splits, save_graph, save_splits

# 120 arcs, in 60 pairs of opposite arcs.
NETWORK = nx.gnm_random_graph(20, 60, seed=0).to_directed()


def create_rngs(count):
    return np.random.default_rng(0).spawn(count)


def list_named_pairs(graph, pairs):
    return sorted(map(tuple, graph.names[pairs].tolist()))


@pytest.mark.parametrize("is_grouped", [False, True])
def test_edge_splitter_groups_opposite_arcs_on_request(is_grouped):
    graph = read_graph(NETWORK)
    (split,) = EdgeSplitter(0.25, groups_opposite_arcs=is_grouped).split(graph, create_rngs(1))
    test, train = (set(list_named_pairs(graph, x)) for x in (split.test, split.train.edges))
    assert len(test) == 30 and train == set(NETWORK.edges) - test
    assert all((v, u) in test for u, v in test) == is_grouped == split.groups_opposite_arcs


@pytest.mark.parametrize("is_grouped", [False, True])
def test_disjoint_folds_cover_each_edge_once_per_cycle(is_grouped):
    graph = read_graph(NETWORK)
    splitter = EdgeSplitter(0.2, is_disjoint=True, groups_opposite_arcs=is_grouped)
    folds = [list_named_pairs(graph, x.test) for x in splitter.split(graph, create_rngs(10))]
    for cycle in (folds[:5], folds[5:]):
        assert sorted(pair for fold in cycle for pair in fold) == sorted(NETWORK.edges)
    assert folds[:5] != folds[5:]


def test_node_splitter_holds_out_all_edges_of_linked_nodes():
    network = NETWORK.copy()
    network.add_nodes_from(range(20, 30))
    graph, test_nodes = read_graph(network), []
    for split in NodeSplitter(0.25, is_disjoint=True).split(graph, create_rngs(4)):
        nodes = graph.names[split.test_nodes].tolist()
        incident = {*network.in_edges(nodes), *network.out_edges(nodes)}
        assert list_named_pairs(graph, split.test) == sorted(incident)
        assert list_named_pairs(graph, split.train.edges) == sorted(network.edges - incident)
        assert split.train.n_nodes == 30
        test_nodes += nodes
    assert sorted(test_nodes) == list(range(20))


def test_node_splitter_selects_nodes_with_features_or_given_nodes():
    graph = read_graph(NETWORK, features=pd.Series(np.random.default_rng(0).random(8)))
    for splitter, expected in (
        (NodeSplitter(1.0), list(range(8))),
        (NodeSplitter(2, nodes=graph.get_node_indices([11, 17])), [11, 17]),
    ):
        (split,) = splitter.split(graph, create_rngs(1))
        assert sorted(graph.names[split.test_nodes]) == expected


@pytest.mark.parametrize(
    ("new_nodes", "expected_nodes", "expected_test"),
    [
        ("include", "abcdxyz", ["ad", "ax", "xy"]),
        ("exclude", "abcdxyz", ["ad"]),
        ("remove", "abcd", ["ad"]),
    ],
)
def test_temporal_splitter_applies_new_nodes_mode(new_nodes, expected_nodes, expected_test):
    # The window is (2, 4]. In it, x and y are new and ab repeats an edge; bd and yz follow it.
    days = {
        "yz": 5,
        "xy": 4,
        "ab": 1,
        "bc": 1,
        "ca": 2,
        "cd": 2,
        "ax": 3,
        "ad": 4,
        "ba": 3,
        "bd": 5,
    }
    rows = pd.DataFrame([(*pair, day) for pair, day in days.items()], columns=["from", "to", "day"])
    (split,) = TemporalSplitter([Window(2, 4)], new_nodes).split(read_graph(rows, time="day"))
    train, test = (
        sorted("".join(sorted(pair)) for pair in split.train.names[pairs])
        for pairs in (split.train.edges, split.test)
    )
    assert sorted(split.train.names) == list(expected_nodes)
    assert train == ["ab", "ac", "bc", "cd"] and test == expected_test
    assert split.train.edge_table.times.max() == 2
    assert split.metadata.get("new_node_edges") == (2 if new_nodes == "remove" else None)


def test_stage_file_stores_only_underivable_training_graphs(tmp_path):
    graph = read_graph(NETWORK)
    derivable, pruned, reweighted, renamed = make_splits(graph, EdgeSplitter(0.2), 4, seed=0)
    doubled = reweighted.train.replace_fields(
        adjacency=2 * reweighted.train.adjacency, weighted=True
    )
    splits = [
        derivable,
        replace(pruned, train=pruned.train.remove_edges(pruned.train.edges[:7])),
        replace(reweighted, train=doubled),
        replace(renamed, train=renamed.train.replace_fields(names=graph.names[::-1])),
    ]
    paths = tmp_path / "graph.npz", tmp_path / "splits.npz"
    save_graph(paths[0], graph)
    save_splits(paths[1], graph, splits)
    with np.load(paths[1]) as file:
        assert [f"graph_{x}_names" in file for x in range(1, 5)] == [False, True, True, True]
    for loaded, expected in zip(load_splits(*paths), splits, strict=True):
        assert (loaded.train.adjacency != expected.train.adjacency).nnz == 0
        assert loaded.train.names.tolist() == expected.train.names.tolist()
        assert np.array_equal(loaded.test, expected.test)
        assert np.array_equal(loaded.negatives, expected.negatives)
        assert (loaded.repeat, loaded.seed) == (expected.repeat, expected.seed)
        assert loaded.is_random and loaded.groups_opposite_arcs
