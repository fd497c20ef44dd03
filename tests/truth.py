"""Dense reference implementations of the paper's formulas, and generated test graphs."""

import networkx as nx
import numpy as np
from scipy import sparse

from hopepp.io.read.graphs import read_graph

PROXIMITIES = ["hopepp", "rwr", "katz", "cn", "aa"]


def compute_dense_proximity(graph, name, alpha=0.85, sigma=0.5, beta=None):
    a = graph.adjacency.toarray()
    identity = np.eye(len(a))
    out_degrees = a.sum(axis=1)
    p = a / np.where(out_degrees > 0, out_degrees, 1)[:, None]
    if name == "katz":
        if beta is None:
            has_cycle = not nx.is_directed_acyclic_graph(nx.DiGraph(a))
            compute_eigenvalues = np.linalg.eigvals if graph.directed else np.linalg.eigvalsh
            beta = 0.5 / (abs(compute_eigenvalues(a)).max() if has_cycle else np.linalg.norm(a, 2))
        return np.linalg.solve(identity - beta * a, beta * a)
    if name == "aa":
        degrees = (out_degrees + a.sum(axis=0)) / 2
        return a / np.where(degrees > 0, degrees, 1) @ a
    if name in ("rwr", "hopepp"):
        shift = sigma if name == "hopepp" else 0
        return (1 - alpha) * np.linalg.inv((1 + shift) * identity - alpha * p)
    return {"cn": a @ a, "adjacency": a}[name]


def assert_truncated_svd(model, matrix):
    """Assert LAPACK's singular values and the optimal error, which does not depend on ties."""
    values = np.linalg.svd(matrix, compute_uv=False)
    rank = len(model.singular_values_)
    np.testing.assert_allclose(model.singular_values_, values[:rank], 1e-6, 2e-7 * values[0])
    error = np.linalg.norm(matrix - model.source_ @ model.target_.T)
    np.testing.assert_allclose(error, np.linalg.norm(values[rank:]), 1e-7, 1e-6 * values[0])


def generate_random_graph(node_count, mean_degree, seed=0, directed=False, weighted=False):
    rng = np.random.default_rng(seed)
    edge_count = max(1, int(node_count * mean_degree / 2))
    endpoints = rng.integers(node_count, size=(2, edge_count))
    endpoints[:, 0] = 0, 1
    weights = rng.uniform(0.1, 5, edge_count) if weighted else np.ones(edge_count)
    matrix = sparse.coo_array((weights, tuple(endpoints)), shape=(node_count, node_count))
    return read_graph(matrix, directed=directed, weight="value" if weighted else None)


def generate_community_graph(kind="plain", size=40, seed=0):
    """Return six planted communities of `size` nodes each. `kind` is one of `GRAPH_KINDS`."""
    rng = np.random.default_rng(seed)
    network = nx.planted_partition_graph(6, size, 0.3, 0.005, seed, directed=kind == "directed")
    if kind == "bipartite":
        network.remove_edges_from([(u, v) for u, v in network.edges if u % 2 == v % 2])
        network.remove_nodes_from(list(nx.isolates(network)))
    nx.set_edge_attributes(network, {edge: rng.uniform(1, 9) for edge in network.edges}, "weight")
    return read_graph(
        network, bipartite=kind == "bipartite", weight="weight" if kind == "weighted" else None
    )


GRAPH_KINDS = ["plain", "weighted", "directed", "bipartite"]
