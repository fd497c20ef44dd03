"""A node ordering that improves the cache locality of sparse products.

Once a vector block exceeds the cache, a sparse product has a cache miss at nearly every edge. With
each community in a contiguous row range, most edges access cached rows.
"""

import numpy as np
from scipy import sparse

from hopepp.backends.cpu.compiling import compile_kernel, get_csr_arrays

SWEEP_COUNT = 6


def compute_communities(adjacency: sparse.csr_array) -> np.ndarray:
    """Return an approximate community label per node, shape (n,), for use as a sort key."""
    labels = np.arange(adjacency.shape[0], dtype=np.int32)
    _move_nodes(*get_csr_arrays(adjacency)[:2], labels)
    return labels


@compile_kernel
def _move_nodes(indptr: np.ndarray, indices: np.ndarray, labels: np.ndarray) -> None:
    """Run Louvain's first phase: move each node to the community of highest modularity gain."""
    volumes = np.diff(indptr).astype(np.int64)
    edge_counts = np.zeros(len(labels), np.int32)
    for _ in range(SWEEP_COUNT):
        for node in range(len(labels)):
            neighbours = indices[indptr[node] : indptr[node + 1]]
            degree_fraction = len(neighbours) / max(1, len(indices))
            volumes[labels[node]] -= len(neighbours)
            for neighbour in neighbours:
                edge_counts[labels[neighbour]] += 1
            best_label, best_gain = labels[node], -np.inf
            for neighbour in neighbours:
                label = labels[neighbour]
                # Ties favour the larger community; otherwise no community would grow.
                gain = (
                    edge_counts[label]
                    - 1
                    - degree_fraction * volumes[label]
                    + 1e-3 * min(volumes[label], 900)
                )
                if edge_counts[label] and gain > best_gain:
                    best_label, best_gain = label, gain
                edge_counts[label] = 0
            labels[node] = best_label
            volumes[best_label] += len(neighbours)
