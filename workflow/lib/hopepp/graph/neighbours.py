"""The neighbours and short paths of single nodes and pairs."""

import numpy as np
from scipy import sparse


def get_neighbours(adjacency: sparse.csr_array, node: int) -> np.ndarray:
    return adjacency.indices[adjacency.indptr[node] : adjacency.indptr[node + 1]]


def find_shared_neighbours(adjacency: sparse.csr_array, source: int, target: int) -> np.ndarray:
    return np.intersect1d(get_neighbours(adjacency, source), get_neighbours(adjacency, target))


def find_three_step_paths(
    adjacency: sparse.csr_array, transposed: sparse.csr_array, source: int, target: int
) -> np.ndarray:
    """Return the inner nodes of each path from `source` to an unlinked `target`, shape (k, 2)."""
    firsts, lasts = get_neighbours(adjacency, source), get_neighbours(transposed, target)
    middle_edges = adjacency[firsts][:, lasts].tocoo()
    return np.column_stack([firsts[middle_edges.row], lasts[middle_edges.col]])
