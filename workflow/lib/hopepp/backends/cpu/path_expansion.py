"""The targets that a source's short paths reach most, in time that no hub can increase."""

import numba
import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from hopepp.backends.cpu.compiling import Array, Csr, claim_tasks, compile_kernel, get_csr_arrays
from hopepp.runtime.threads import run_parallel

MIN_FANOUT = 32  # The arcs that are read of any one node, however many nodes share the budget.
ARCS_PER_FRONTIER_NODE = 16


class PathExpander:
    """Sums paths as `PathCounter` does, but truncates each step to its heaviest arcs.

    Args:
        node_weights: Of a path's inner nodes, shape (n,).
        rankings: One row (a, b, e) for each ranking of the targets, which is by
            (a·two + b·three)·degree^e, with the sums over paths of two and of three steps.
    """

    def __init__(
        self, adjacency: sparse.csr_array, node_weights: Array, rankings: ArrayLike
    ) -> None:
        indptr, indices, data = get_csr_arrays(adjacency)
        degrees = np.maximum(np.bincount(indices, minlength=len(node_weights)), 1)
        self._rankings = np.asarray(rankings, np.float32)
        self._graph = indptr, *_sort_rows(indptr, indices, data.astype(np.float32), degrees)
        self._node_weights = node_weights.astype(np.float32)
        self._target_weights = (degrees[:, None] ** self._rankings[:, 2]).astype(np.float32)

    def find_targets(self, nodes: Array, widths: Array, budget: int) -> list[Array]:
        """Return each ranking's unlinked targets, best first, shape (len(nodes), width). −1 pads.

        A step from one source reads about `budget` arcs, and at least some of each neighbour's.
        """
        out = np.full((len(nodes), len(widths), max(widths)), -1, np.int32)
        weights = self._node_weights, self._target_weights, self._rankings
        request = nodes.astype(np.int64), np.asarray(widths, np.int64), budget
        run_parallel(_expand_sources, len(nodes) * budget, self._graph, weights, request, out)
        return [out[:, index, :width] for index, width in enumerate(widths)]


@compile_kernel
def _sort_rows(indptr: Array, indices: Array, data: Array, degrees: Array) -> tuple[Array, Array]:
    """Return `indices` and `data` with each row in descending order of weight × target's degree."""
    indices = indices.copy()
    for row in range(len(degrees)):
        entries = slice(indptr[row], indptr[row + 1])
        order = np.argsort(-data[entries] * degrees[indices[entries]], kind="mergesort")
        indices[entries], data[entries] = indices[entries][order], data[entries][order]
    return indices, data


@compile_kernel
def _expand_sources(
    task_counter: Array, graph: Csr, weights: tuple, request: tuple, out: Array
) -> None:
    (indptr, indices, data), (node_weights, target_weights, rankings) = graph, weights
    n_nodes, (nodes, widths, budget) = len(node_weights), request
    step_count = 2 if (rankings[:, 1] * widths).any() else 1
    sums, is_seen = np.zeros((n_nodes, 2), np.float32), np.zeros(n_nodes, np.bool_)
    seen, values = np.empty(n_nodes + 1, np.uint32), np.empty(n_nodes, np.float32)
    for task in claim_tasks(task_counter, len(nodes)):
        source = nodes[task]
        neighbours = indices[indptr[source] : indptr[source + 1]]
        # The source and its neighbours come first, and are never targets.
        n_seen = n_linked = len(neighbours) + 1
        seen[0], seen[1:n_seen] = source, neighbours
        is_seen[seen[:n_seen]] = True
        frontier, masses = neighbours, data[indptr[source] : indptr[source + 1]]
        for step in range(step_count):
            if step:
                for index in range(1, n_seen):
                    node = seen[index]
                    values[index - 1] = sums[node, 0] * np.sqrt(node_weights[node])
                size = budget // ARCS_PER_FRONTIER_NODE
                frontier = seen[1 + _select_largest(values[: n_seen - 1], size)]
                masses = sums[:, 0][frontier]
            remaining = budget
            for index, middle in enumerate(frontier):
                fanout = max(MIN_FANOUT, 4 * remaining // (len(frontier) - index + 3))
                start = np.int64(indptr[middle])
                stop = min(np.int64(indptr[middle + 1]), start + fanout)
                mass, remaining = masses[index] * node_weights[middle], remaining - (stop - start)
                for entry in range(np.uint32(start), np.uint32(stop)):
                    far = seen[n_seen] = indices[entry]
                    n_seen += not is_seen[far]
                    is_seen[far] = True
                    sums[far, step] += mass * data[entry]

        targets = seen[n_linked:n_seen]
        for ranking in np.flatnonzero(widths):
            two, three = rankings[ranking, 0], rankings[ranking, 1]
            for index, far in enumerate(targets):
                values[index] = two * sums[far, 0] + three * sums[far, 1]
            if rankings[ranking, 2]:
                for index, far in enumerate(targets):
                    values[index] *= target_weights[far, ranking]
            best = _select_largest(values[: len(targets)], widths[ranking])
            out[task, ranking, : len(best)] = targets[best]
        for far in seen[:n_seen]:
            sums[far, 0] = sums[far, 1] = is_seen[far] = 0


@numba.njit
def _select_largest(values: Array, count: int) -> Array:
    """Return the indices of up to `count` largest positive values, in descending order."""
    # The least of the maxima of `count` disjoint subsets is a cheap bound on the result's values.
    maxima = np.zeros(count, np.float32)
    for start in range(0, len(values) - count + 1, count):
        for index in range(count):
            maxima[index] = max(maxima[index], values[start + index])
    bound = maxima.min()
    kept = np.flatnonzero(values > bound)
    if bound and len(kept) < count:
        kept = np.concatenate((kept, np.flatnonzero(values == bound)[:count]))
    return kept[np.argsort(-values[kept], kind="mergesort")[:count]]
