"""Features that reconstruct the edges are rejected, and real ones are not."""

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from hopepp import HopeppError, LinkPredictor, embed, evaluate, read_graph
from hopepp.evaluation.leakage import check_feature_leakage

GRAPH = read_graph(nx.gnm_random_graph(300, 1200, seed=0))
UPPER_TRIANGLE = read_graph(sparse.triu(GRAPH.adjacency))
BIPARTITE = read_graph(nx.bipartite.gnmk_random_graph(150, 80, 900, seed=0), bipartite=True)


def score_constant(graph, pairs):
    return np.zeros(len(pairs))


def list_neighbours(graph, nodes):
    rows = graph.adjacency.tolil().rows
    return pd.Series({node: ";".join(f"t{other}" for other in rows[node]) for node in nodes})


LEAKING_FEATURES = {
    "HOPE++ vectors": lambda: (GRAPH, embed(GRAPH).vectors),
    "Katz vectors": lambda: (GRAPH, embed(GRAPH, "katz").vectors),
    "short vectors": lambda: (GRAPH, embed(GRAPH, dim=16).vectors),
    "vectors in four sources": lambda: (GRAPH, np.hsplit(embed(GRAPH, "prone", 32).vectors, 4)),
    "complement": lambda: (GRAPH, 1 - GRAPH.adjacency.toarray()),
    "each edge listed once": lambda: (
        GRAPH,
        list_neighbours(UPPER_TRIANGLE, np.unique(UPPER_TRIANGLE.edges[:, 0])),
    ),
    "degree": lambda: (GRAPH, GRAPH.adjacency.sum(axis=1)),
    "PageRank": lambda: (
        GRAPH,
        pd.Series(nx.pagerank(nx.from_scipy_sparse_array(GRAPH.adjacency))),
    ),
    "network": lambda: (GRAPH, GRAPH),
    "adjacency with loops": lambda: (GRAPH, GRAPH.adjacency.toarray() + np.eye(300)),
    "neighbour lists": lambda: (GRAPH, list_neighbours(GRAPH, range(300))),
    "neighbour lists of some nodes": lambda: (BIPARTITE, list_neighbours(BIPARTITE, range(90))),
    "biadjacency": lambda: (BIPARTITE, BIPARTITE.adjacency[:150, 150:].toarray()[:, ::-1]),
}


@pytest.mark.parametrize("case", LEAKING_FEATURES)
def test_leakage_check_rejects_edge_derived_features(case):
    graph, features = LEAKING_FEATURES[case]()
    graph = read_graph(graph, features=features)
    with pytest.raises(HopeppError, match="--trust-features"):
        evaluate(graph, [score_constant], repeats=1)
    with pytest.raises(HopeppError, match="--trust-features"):
        LinkPredictor().fit(graph)
    assert len(evaluate(graph, [score_constant], repeats=1, trust_features=True)) == 1
    assert len(evaluate(graph, ["l3"], repeats=1)) == 1  # It ignores the features.


def test_leakage_check_uses_test_edges_of_given_split():
    edges = pd.DataFrame(GRAPH.edges, columns=["source", "target"]).sample(frac=1, random_state=0)
    train, test = edges[200:], edges[:200]
    assert len(evaluate(train, [score_constant], test=test, features=read_graph(train))) == 1
    degrees = pd.Series(train.to_numpy().ravel()).value_counts()
    assert len(evaluate(train, [score_constant], test=test, features=degrees)) == 1
    with pytest.raises(HopeppError, match="--trust-features"):
        evaluate(train, [score_constant], test=test, features=read_graph(test))


def test_leakage_check_accepts_small_community_labels():
    graph = nx.planted_partition_graph(60, 10, 0.6, 0.0002, seed=0)
    groups = pd.Series([f"group {node // 10}" for node in graph])
    assert len(evaluate(graph, [score_constant], repeats=1, features=groups)) == 1


def test_leakage_check_accepts_expected_degrees():
    weights = 1 + 3 * np.random.default_rng(0).pareto(2, 600)
    graph = nx.expected_degree_graph(weights, seed=0, selfloops=False)
    assert len(evaluate(graph, [score_constant], repeats=1, features=pd.Series(weights))) == 1


REAL_FEATURES = {
    "datasets/Flickr.mat": [],
    "graphs/BlogCatalog.mat": [],
    "graphs/JohnsHopkins55.mat": [],
    "formats/cora.npz": [],
    "benchmarks/citeseer/train_pos.txt": ["features.npz"],
    "benchmarks/gpcr/gpcr_admat_dgc.txt": ["gpcr_simmat_dc.txt", "gpcr_simmat_dg.txt"],
}


@pytest.mark.parametrize("name", REAL_FEATURES)
def test_leakage_check_accepts_real_features(data_directory, name):
    path = data_directory / name
    graph = read_graph(path, features=[path.with_name(x) for x in REAL_FEATURES[name]] or path)
    assert graph.features
    check_feature_leakage(graph)


def test_rejected_fit_preserves_previous_model():
    model = LinkPredictor("l3").fit(BIPARTITE)
    expected = model.top_k()
    with pytest.raises(HopeppError, match="--trust-features"):
        model.set_params(method="ensemble").fit(read_graph(GRAPH, features=GRAPH))
    pd.testing.assert_frame_equal(model.top_k(), expected)
