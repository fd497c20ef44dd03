"""The ensemble's features, compared with dense algebra and networkx."""

import networkx as nx
import numpy as np
import pytest
from truth import GRAPH_KINDS, generate_community_graph

from hopepp import read_graph
from hopepp.features.base import GraphContext
from hopepp.features.registry import FeatureSet
from hopepp.features.votes import VoteFeatures
from hopepp.features.walks import WalkFeatures

GRAPHS = {
    "karate": nx.karate_club_graph(),
    "two parts": nx.disjoint_union(nx.gnm_random_graph(25, 50, seed=1), nx.path_graph(9)),
}


def to_dense_adjacency(network):
    return nx.to_numpy_array(network, weight=None)


def compute_similarity_features(network, source, target):
    others = [(source, node) for node in network if node != source]
    jaccard = {source: 0} | {node: j for _, node, j in nx.jaccard_coefficient(network, others)}
    all_similarities = np.array(list(jaccard.values()))
    neighbour_similarities = np.array([jaccard[node] for node in network[target]])
    shared = list(nx.common_neighbors(network, source, target))
    closures = [
        len(list(nx.common_neighbors(network, source, w))) / network.degree[w] for w in shared
    ]
    votes = {
        f"vote_{p}": (neighbour_similarities**p).sum() / (all_similarities**p).sum()
        for p in (2, 4, 8)
    }
    return votes | {
        "vote_max": neighbour_similarities.max() / all_similarities.max(),
        "mean_similarity": neighbour_similarities.mean(),
        "max_similarity": neighbour_similarities.max(),
        "share_similar": (neighbour_similarities > 0).mean(),
        "shared_closure": sum(closures),
        "shared_similarity": sum(jaccard[node] for node in shared),
        "best_similarity": all_similarities.max(),
        "two_step_nodes": len(
            {
                second_neighbour
                for neighbour in network[source]
                for second_neighbour in network[neighbour]
            }
        ),
    }


def compute_walk_features(network, source, target):
    """Return the walk features from (I − 0.9P)⁻¹, the expected visits with damping 0.9."""
    a = to_dense_adjacency(network)
    degrees = a.sum(axis=1)
    visits = np.linalg.inv(np.eye(len(a)) - 0.9 * a / np.maximum(degrees, 1)[:, None])[source]
    arrivals = (visits / np.maximum(degrees, 1)) @ a[:, target]
    bfs_order = [
        source,
        *(node for _, node in nx.bfs_edges(network, source, sort_neighbors=sorted)),
    ]
    return {
        "arrivals": arrivals,
        "relative_arrivals": arrivals / degrees[target] * degrees[source] / visits[source],
        "distance": nx.shortest_path_length(network, source).get(target, 1000),
        "nearer_nodes": min(
            (bfs_order.index(w) for w in network[target] if w in bfs_order), default=len(a)
        ),
        "returns": visits[source],
    }


def list_non_isolated_non_edges(network):
    pairs = [(u, v) for u, v in nx.non_edges(network.to_directed()) if network[u] and network[v]]
    return np.array(pairs)[::5]


def compute_neighbourhood_columns(graph, pairs, **walk_constants):
    """Return the vote and walk columns that expand the source of each pair."""
    context = GraphContext(graph)
    return {
        name.removesuffix("_from_source"): values
        for group in (VoteFeatures(context), WalkFeatures(context, **walk_constants))
        for name, values in group.compute_columns(pairs).items()
        if name.endswith("_from_source")
    }


@pytest.mark.parametrize("name", GRAPHS)
def test_neighbourhood_columns_match_dense_reference(name):
    network = GRAPHS[name]
    pairs = list_non_isolated_non_edges(network)
    # With enough sweeps and steps, the walk is exact.
    constants = {"sweep_count": 150, "min_steps": 10**9, "max_steps": 10**9}
    columns = compute_neighbourhood_columns(
        read_graph(to_dense_adjacency(network)), pairs, **constants
    )
    expected = [
        compute_similarity_features(network, *p) | compute_walk_features(network, *p)
        for p in pairs.tolist()
    ]
    assert list(columns) == list(expected[0]) and len(columns) == 16
    for feature, values in columns.items():
        np.testing.assert_allclose(
            values, [row[feature] for row in expected], 1e-4, err_msg=feature
        )


def test_default_votes_are_exact_and_walks_are_approximate():
    network = GRAPHS["karate"]
    pairs = list_non_isolated_non_edges(network)
    columns = compute_neighbourhood_columns(read_graph(network), pairs)
    expected_walks = [compute_walk_features(network, *pair) for pair in pairs.tolist()]
    assert columns["distance"].tolist() == [values["distance"] for values in expected_walks]
    expected_similarities = [compute_similarity_features(network, *pair) for pair in pairs.tolist()]
    for name in expected_similarities[0]:
        np.testing.assert_allclose(
            columns[name], [values[name] for values in expected_similarities], 1e-4
        )
    ratios = columns["arrivals"] / [values["arrivals"] for values in expected_walks]
    assert ratios.min() > 0.6 and ratios.max() < 1


def test_path_and_node_columns_match_networkx():
    network = GRAPHS["karate"]
    pairs = np.array(list(nx.non_edges(network)))
    columns, a = (
        FeatureSet(GraphContext(read_graph(network))).compute_columns(pairs),
        to_dense_adjacency(network),
    )
    clustering = np.array(list(nx.clustering(network).values()))
    expected = {
        "paths/two_count": (a @ a)[*pairs.T],
        "paths/three_count": (a @ a @ a)[*pairs.T],
        "paths/two_by_clustering": (a * clustering @ a)[*pairs.T],
        "paths/two_by_degree": [x for *_, x in nx.resource_allocation_index(network)],
        "paths/jaccard": [x for *_, x in nx.jaccard_coefficient(network)],
        "nodes/degree_product": [x for *_, x in nx.preferential_attachment(network)],
    }
    for name, expected_values in expected.items():
        np.testing.assert_allclose(columns[name], expected_values, 1e-6, err_msg=name)
    endpoint_sums = columns["nodes/source_clustering"] + columns["nodes/target_clustering"]
    np.testing.assert_allclose(endpoint_sums, clustering[pairs].sum(axis=1), 1e-6)


@pytest.mark.parametrize("kind", GRAPH_KINDS)
def test_weights_and_directions_add_arc_group(kind):
    context = GraphContext(generate_community_graph(kind, size=12))
    features = FeatureSet(context).compute_columns(np.array([[0, 1], [2, 15]]))
    groups = {"nodes", "paths", "votes", "walks", "low_rank"}
    groups |= {"arcs"} if kind in ("weighted", "directed") else set()
    assert {name.partition("/")[0] for name in features} == groups
