"""Bipartite graphs and known non-edges."""

import networkx as nx
import numpy as np
import pytest

from hopepp import HopeppError, LinkPredictor, evaluate, read_graph
from hopepp.methods.registry import METHODS
from hopepp.prediction.retrieval import get_candidates, rank_pairs

NETWORK = nx.bipartite.gnmk_random_graph(30, 20, 150, seed=0)


@pytest.fixture
def mixed_order_edges():
    return "".join(
        f"{u} {v}\n" if i % 2 else f"{v} {u}\n" for i, (u, v) in enumerate(NETWORK.edges)
    )


@pytest.mark.parametrize("options", [{}, {"bipartite": True}])
def test_two_colouring_ignores_endpoint_order(read_content, mixed_order_edges, options):
    graph = read_content(mixed_order_edges, **options)
    is_correct = graph.sides == (graph.names.astype(int) >= 30)
    assert graph.n_nodes == 50 and (is_correct.all() or not is_correct.any())
    assert not read_content(mixed_order_edges, bipartite=False).bipartite


def test_within_side_edge_prevents_bipartition(read_content, mixed_order_edges):
    assert not read_content(mixed_order_edges + "0 1\n").bipartite
    with pytest.raises(HopeppError, match="closes a cycle of odd length"):
        read_content(mixed_order_edges + "0 1\n", bipartite=True)


@pytest.mark.parametrize("network", [nx.path_graph(500), nx.cycle_graph(500), nx.star_graph(500)])
def test_side_inference_requires_many_cycles(network):
    assert not read_graph(network).bipartite
    assert not read_graph(network.to_directed()).bipartite


def test_side_inference_separates_drugs_and_diseases(data_directory):
    for options in ({}, {"bipartite": True}):
        graph = read_graph(data_directory / "graphs/CTD_DDA.edgelist", **options)
        assert sorted(np.bincount(graph.sides)) == [3185, 9580]
    assert evaluate(graph, ["resource_allocation"], repeats=1)["auc"][0] > 0.9


@pytest.mark.parametrize("header", ["userId,movieId", "plant_id,pollinator_id"])
def test_overlapping_id_spaces_require_bipartite_option(read_content, header):
    text = f"{header}\n" + "".join(f"{u},{v - 30}\n" for u, v in NETWORK.edges)
    with pytest.raises(HopeppError, match="give --bipartite if each kind has its own numbers"):
        read_content(text)
    assert [read_content(text, bipartite=bipartite).n_nodes for bipartite in (True, False)] == [
        50,
        30,
    ]


@pytest.mark.parametrize("header", ["user_id,friend_id", "id_1,id_2", "source,target"])
def test_reader_preserves_shared_id_space(read_content, header):
    text = f"{header}\n" + "".join(f"{u},{v}\n" for u, v in nx.karate_club_graph().edges)
    assert read_content(text).n_nodes == 34


@pytest.mark.parametrize("method", sorted(set(METHODS) - {"external", "custom"}))
def test_methods_accept_inferred_sides_and_within_side_pairs(method):
    graph = read_graph(NETWORK)
    assert graph.sides_are_inferred and len(evaluate(graph, [method], [4], 1)) == 1
    model = LinkPredictor(method).fit(graph)
    ranked, _ = rank_pairs(model.scorer_, graph, np.array([[0, 1]]), 1)
    assert len(ranked) == (method not in ("adjacency", "l3"))  # These score 0 within a side.


def test_within_side_pair_counts_common_neighbours():
    scores = LinkPredictor("common_neighbours").fit(NETWORK).score_pairs([(0, 1)])
    assert scores.tolist() == [len(nx.common_neighbors(NETWORK, 0, 1))]


def test_splits_accept_inferred_sides(write_input):
    held_out = "".join(f"{u},{v},1\n" for u, v in list(NETWORK.edges)[:5])
    split = write_input(held_out + "0,1,0\n30,31,0\n", "split.csv")
    for network, options in (
        (NETWORK, {"splits": [split]}),
        (nx.complete_bipartite_graph(9, 9), {}),
    ):
        inferred, unipartite = (
            evaluate(
                read_graph(network, bipartite=bipartite), ["adamic_adar"], repeats=1, **options
            )
            for bipartite in (None, False)
        )
        assert inferred.equals(unipartite)


def test_predictions_exclude_known_non_edges(read_content):
    graph = read_content("source,target,Label\na,b,1\nb,c,1\nc,d,1\na,c,0\nd,e,0\n")
    assert (graph.n_nodes, graph.n_edges) == (5, 3)
    model = LinkPredictor("common_neighbours").fit(graph)
    assert model.top_k()[["source", "target"]].to_numpy().tolist() == [["b", "d"]]
    assert model.top_k("c").empty


def test_bipartition_ignores_known_non_edges(read_content):
    rows = [f"d{u},p{v},1" for u, v in NETWORK.edges] + ["d98,p99,1"]
    rows += [f"p99,d{u},0" for u in range(5)] + ["d0,d1,0", "p30,p31,0"]
    graph = read_content("\n".join(["drug,protein,label", *rows]), bipartite=True)
    assert graph.sides.tolist() == [name.startswith("p") for name in graph.names]
    assert len(get_candidates(graph)) == 31 * 21 - 151 - 5
