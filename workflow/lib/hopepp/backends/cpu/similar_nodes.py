"""Nearest neighbours in feature space, and sums over their edges."""

import numpy as np
from scipy import sparse

from hopepp.backends.cpu.compiling import Array, Csr, claim_tasks, compile_kernel, get_csr_arrays
from hopepp.backends.cpu.path_counts import Grouped, group_by_source
from hopepp.runtime.threads import run_parallel


def sum_weighted_neighbour_edges(
    adjacency: sparse.csr_array, nearest: Array, weights: Array, pairs: Array
) -> Array:
    """Return, for each pair (u, v), the sum over i of weights[u, i] · adjacency[v, nearest[u, i]].

    `nearest` has shape (n, k), `weights` (n, k, w), and the result (len(pairs), w).
    """
    grouped = group_by_source(pairs[:, ::-1].astype(np.int64), np.ones(len(pairs), bool))
    out = np.zeros((len(pairs), weights.shape[2]), np.float32)
    run_parallel(
        _sum_votes,
        len(pairs) * nearest.shape[1],
        get_csr_arrays(adjacency),
        nearest,
        weights,
        grouped,
        out,
    )
    return out


@compile_kernel
def _sum_votes(
    task_counter: Array,
    adjacency: Csr,
    nearest: Array,
    weights: Array,
    grouped: Grouped,
    out: Array,
) -> None:
    (indptr, indices, data), (pairs, rows, starts) = adjacency, grouped
    strengths = np.zeros(len(nearest), np.float32)
    for group in claim_tasks(task_counter, len(starts) - 1):
        target = pairs[rows[starts[group]], 0]
        neighbours = indices[indptr[target] : indptr[target + 1]]
        strengths[neighbours] = data[indptr[target] : indptr[target + 1]]
        for row in rows[starts[group] : starts[group + 1]]:
            source = pairs[row, 1]
            for position in range(nearest.shape[1]):
                strength = strengths[nearest[source, position]]
                if strength != 0:
                    for weighting in range(weights.shape[2]):
                        out[row, weighting] += strength * weights[source, position, weighting]
        strengths[neighbours] = 0


@compile_kernel
def update_nearest_neighbours(
    similarities: Array, nodes: Array, others: Array, nearest: Array, best: Array
) -> None:
    """Merge a `nodes` × `others` block into `nearest` and `best`, which stay sorted descending."""
    for row, node in enumerate(nodes):
        indices, values = nearest[node], best[node]
        for column, other in enumerate(others):
            value = similarities[row, column]
            if value > values[-1] and other != node and other not in indices:
                position = len(indices) - 1
                while position and values[position - 1] < value:
                    indices[position], values[position] = (
                        indices[position - 1],
                        values[position - 1],
                    )
                    position -= 1
                indices[position], values[position] = other, value
