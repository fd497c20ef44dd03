"""Sums over the paths of two and three steps between given pairs of nodes."""

import numpy as np
from scipy import sparse

from hopepp.backends.cpu.compiling import Array, Csr, claim_tasks, compile_kernel, get_csr_arrays
from hopepp.backends.cpu.lanes import (
    LANES,
    add_scaled_lanes,
    create_zero_lanes,
    load_lanes,
    multiply_lanes,
    store_lanes,
)
from hopepp.backends.cpu.vector_blocks import allocate_blocks
from hopepp.runtime.threads import run_parallel

# Three-step paths skip nodes with more neighbours than this: they would take nearly all the time.
MAX_FANOUT = 10_000

# Pairs, the indices of the selected ones sorted by source, and the start of each source's run.
Grouped = tuple[Array, Array, Array]


class PathCounter:
    """A path counts as the product of its edge weights and its inner nodes' weights.

    `node_weights` has one row per node and up to eight columns, which are all summed at once.
    """

    def __init__(
        self,
        adjacency: sparse.csr_array,
        node_weights: Array,
        directed: bool = False,
        max_fanout: int = MAX_FANOUT,
    ) -> None:
        reverse = adjacency.T.tocsr() if directed else adjacency
        self._forward, self._backward = get_csr_arrays(adjacency), get_csr_arrays(reverse)
        self._degrees = np.maximum(np.diff(adjacency.indptr), np.diff(reverse.indptr))
        self.is_hub = self._degrees > max_fanout
        self._width, self._directed = node_weights.shape[1], directed
        (self._node_weights,) = allocate_blocks(1, len(node_weights))
        self._node_weights[:, : self._width] = node_weights

    def count_paths(self, pairs: Array, max_length: int = 3) -> Array:
        """Return the sums from source to target, indexed by length − 2, pair and weight column."""
        # A start node's neighbourhood is expanded once for all its pairs. A pair therefore starts
        # from the endpoint with more pairs or neighbours, which would otherwise be read most.
        costs = np.bincount(pairs.ravel(), minlength=len(self._degrees)) * (self._degrees + 1)
        is_reversed = costs[pairs[:, 1]] > costs[pairs[:, 0]]
        pairs = np.where(is_reversed[:, None], pairs[:, ::-1], pairs).astype(np.int64)
        sums = np.zeros((max_length - 1, len(pairs), LANES))
        is_backward = is_reversed & self._directed
        self._run_kernel(self._forward, self._backward, group_by_source(pairs, ~is_backward), sums)
        self._run_kernel(self._backward, self._forward, group_by_source(pairs, is_backward), sums)
        return sums[..., : self._width]

    def _run_kernel(self, forward: Csr, backward: Csr, grouped: Grouped, sums: Array) -> None:
        def sum_paths(task_counter: Array) -> None:
            nodes, scratch = (self._node_weights, self.is_hub), allocate_blocks(2, len(self.is_hub))
            _sum_paths(task_counter, (forward, backward), nodes, grouped, scratch, sums)

        run_parallel(sum_paths, estimate_expansion_work(forward, grouped))


def group_by_source(pairs: Array, is_selected: Array) -> Grouped:
    rows = np.flatnonzero(is_selected)
    rows = rows[np.argsort(pairs[rows, 0], kind="stable")]
    return pairs, rows, np.flatnonzero(np.diff(pairs[rows, 0], prepend=-1, append=-2))


def estimate_expansion_work(matrix: Csr, grouped: Grouped) -> float:
    """Return the approximate number of steps to expand the neighbourhoods of these pairs."""
    return len(grouped[1]) * (10 + len(matrix[1]) / len(matrix[0])) ** 2


@compile_kernel
def _sum_paths(
    task_counter: Array, graph: tuple, nodes: tuple, grouped: Grouped, scratch: Array, sums: Array
) -> None:
    (indptr, indices, data), (back_indptr, back_indices, back_data) = graph
    (node_weights, is_hub), (pairs, rows, starts) = nodes, grouped
    # The sums over the paths of one and of two steps from the current source to every node.
    one_step, two_steps, includes_three = scratch[0], scratch[1], len(sums) == 2
    for group in claim_tasks(task_counter, len(starts) - 1):
        source, n_written = pairs[rows[starts[group]], 0], 0
        for entry in range(indptr[source], indptr[source + 1]):
            middle = indices[entry]
            path_weight = add_scaled_lanes(
                create_zero_lanes(sums), data[entry], load_lanes(node_weights, middle)
            )
            store_lanes(one_step, middle, path_weight)
            if includes_three and not is_hub[middle]:
                n_written += indptr[middle + 1] - indptr[middle]
                for step in range(indptr[middle], indptr[middle + 1]):
                    far = indices[step]
                    store_lanes(
                        two_steps,
                        far,
                        add_scaled_lanes(load_lanes(two_steps, far), data[step], path_weight),
                    )

        for row in rows[starts[group] : starts[group + 1]]:
            target = pairs[row, 1]
            two = three = create_zero_lanes(sums)
            for step in range(back_indptr[target], back_indptr[target + 1]):
                last, weight = back_indices[step], back_data[step]
                two = add_scaled_lanes(two, weight, load_lanes(one_step, last))
                if includes_three and not is_hub[last]:
                    path_weight = multiply_lanes(
                        load_lanes(two_steps, last), load_lanes(node_weights, last)
                    )
                    three = add_scaled_lanes(three, weight, path_weight)
            store_lanes(sums, row, two)
            if includes_three:
                store_lanes(sums, len(pairs) + row, three)

        # Clear the scratch space, either whole or by retracing the steps, whichever is less work.
        if n_written > len(two_steps):
            two_steps[:] = 0
        for middle in indices[indptr[source] : indptr[source + 1]]:
            store_lanes(one_step, middle, create_zero_lanes(sums))
            if 0 < n_written <= len(two_steps) and not is_hub[middle]:
                for far in indices[indptr[middle] : indptr[middle + 1]]:
                    store_lanes(two_steps, far, create_zero_lanes(sums))
