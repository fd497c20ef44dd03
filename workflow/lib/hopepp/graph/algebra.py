"""Scaled and symmetrised forms of an adjacency matrix, and of node vectors."""

import numpy as np
from scipy import sparse

from hopepp.graph.graph import Graph


def compute_inverse_power(values: np.ndarray, exponent: float = 1.0) -> np.ndarray:
    """Return values^−exponent, with 0 for 0, so that an isolated node gets a zero row."""
    return np.power(values, -exponent, out=np.zeros(len(values)), where=values > 0)


def scale_matrix(
    matrix: sparse.csr_array, rows: np.ndarray | None = None, columns: np.ndarray | None = None
) -> sparse.csr_array:
    """Return diag(rows)·matrix·diag(columns), sharing the index arrays of `matrix`."""
    data = matrix.data
    if rows is not None:
        data = data * np.repeat(rows, np.diff(matrix.indptr))
    if columns is not None:
        data = data * columns[matrix.indices]
    return sparse.csr_array((data, matrix.indices, matrix.indptr), shape=matrix.shape)


def compute_transition_matrix(adjacency: sparse.csr_array, scale: float = 1.0) -> sparse.csr_array:
    """Return scale·P, where P = D⁻¹A. A node without out-edges has a zero row."""
    return scale_matrix(adjacency, rows=scale * compute_inverse_power(adjacency.sum(axis=1)))


def normalise_adjacency(adjacency: sparse.csr_array, exponent: float = 0.5) -> sparse.csr_array:
    """Return D^−exponent·A·D^−exponent, with out-degrees left and in-degrees right."""
    rows, columns = (compute_inverse_power(adjacency.sum(axis=axis), exponent) for axis in (1, 0))
    return scale_matrix(adjacency, rows, columns)


def compute_mean_degrees(adjacency: sparse.csr_array) -> np.ndarray:
    """Return the mean of each node's out- and in-degree: its degree, if the graph is undirected."""
    return (adjacency.sum(axis=1) + adjacency.sum(axis=0)) / 2


def get_undirected_adjacency(graph: Graph) -> sparse.csr_array:
    """Return the symmetrised adjacency matrix."""
    adjacency = graph.adjacency
    return adjacency.maximum(adjacency.T).tocsr() if graph.directed else adjacency


def to_undirected(graph: Graph) -> Graph:
    return graph.replace_fields(adjacency=get_undirected_adjacency(graph), directed=False)


def to_undirected_unweighted(graph: Graph) -> Graph:
    return graph.replace_fields(
        adjacency=get_undirected_adjacency(graph).sign(), directed=False, weighted=False
    )


def normalise_rows(vectors: np.ndarray) -> np.ndarray:
    """Return the rows scaled to unit norm. Zero rows stay zero."""
    lengths = np.linalg.norm(vectors, axis=1, keepdims=True)
    return vectors / np.where(lengths > 0, lengths, 1)


def count_neighbours(graph: Graph) -> np.ndarray:
    return np.diff(get_undirected_adjacency(graph).indptr)


def mark_linked_nodes(graph: Graph) -> np.ndarray:
    """Mark the nodes that have an edge; in the view of a relation, an edge of any relation."""
    is_linked = count_neighbours(graph) > 0
    return is_linked | graph.target.has_evidence if graph.target else is_linked
