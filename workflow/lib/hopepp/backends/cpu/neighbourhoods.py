"""Features of a pair's target in the neighbourhood of its source, in a simple undirected graph.

Each kernel expands a source once, and then reads the values of all of its targets. A value depends
on the pair alone, never on the other pairs of the call.
"""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from scipy import sparse

from hopepp.backends.cpu.compiling import Array, Csr, claim_tasks, compile_kernel, get_csr_arrays
from hopepp.backends.cpu.path_counts import Grouped, estimate_expansion_work, group_by_source
from hopepp.runtime.threads import run_parallel

# "Similarity" is the Jaccard index between the source and another node.
VOTE_COLUMNS = (
    # Among all nodes, the share of similarity to this power that the target's neighbours hold.
    *("vote_2", "vote_4", "vote_8", "vote_max"),
    # Over the target's neighbours: the mean, the maximum, and the share with any similarity.
    *("mean_similarity", "max_similarity", "share_similar"),
    # Over shared neighbours: the share of their edges that go to the source's other neighbours.
    *("shared_closure", "shared_similarity"),
    # Of the source alone: its highest similarity to any node, and the nodes two steps away.
    *("best_similarity", "two_step_nodes"),
)
WALK_COLUMNS = ("arrivals", "relative_arrivals", "distance", "nearer_nodes", "returns")


def run_neighbourhood_kernel(
    kernel: Callable[..., None],
    names: Sequence[str],
    adjacency: sparse.csr_array,
    pairs: Array,
    degree_limits: tuple[float, float],
    *arguments: Any,
) -> dict[str, Array]:
    """Return the columns `names` of `compute_votes` or `compute_walks`.

    Args:
        degree_limits: No expansion passes through a node above the first. A target above the
            second gets zeros; the reversed pair still has features.
    """
    graph, degrees = get_csr_arrays(adjacency), np.diff(adjacency.indptr).astype(np.float32)
    grouped = group_by_source(pairs, degrees[pairs[:, 1]] <= degree_limits[1])
    out, nodes = (
        np.zeros((len(pairs), len(names)), np.float32),
        (degrees, degrees > degree_limits[0]),
    )
    run_parallel(
        kernel, estimate_expansion_work(graph, grouped), graph, nodes, grouped, out, *arguments
    )
    return dict(zip(names, out.T, strict=True))


@compile_kernel
def compute_votes(
    task_counter: Array, graph: Csr, nodes: tuple, grouped: Grouped, out: Array
) -> None:
    """Measure the similarity between the source and the target's neighbours."""
    (indptr, indices, _), (degrees, is_hub), (pairs, rows, starts) = graph, nodes, grouped
    n_nodes = len(degrees)
    shared, similarities = np.zeros(n_nodes, np.int32), np.zeros(n_nodes, np.float32)
    is_neighbour, seen = np.zeros(n_nodes, np.bool_), np.empty(n_nodes + 1, np.uint32)
    # One bit per node with `shared` > 0. Unlike that array, these fit in the CPU cache.
    similar, bits = np.empty(n_nodes + 1, np.uint32), np.zeros(n_nodes // 32 + 1, np.uint32)
    for group in claim_tasks(task_counter, len(starts) - 1):
        source, n_seen = pairs[rows[starts[group]], 0], 0
        neighbours = indices[indptr[source] : indptr[source + 1]]
        for middle in neighbours:
            is_neighbour[middle] = True
            if not is_hub[middle]:
                for entry in range(indptr[middle], indptr[middle + 1]):
                    far = seen[n_seen] = indices[entry]
                    n_seen += shared[far] == 0  # Without a branch, which would be unpredictable.
                    shared[far] += 1
        shared[source] = 0
        all_2 = all_4 = all_8 = best = 1e-30
        for far in seen[:n_seen]:
            similarities[far] = shared[far] / (degrees[source] + degrees[far] - shared[far])
            bits[far >> 5] |= np.uint32(far != source) << (far & 31)
            square = np.float64(similarities[far]) ** 2
            all_2, all_4, all_8 = all_2 + square, all_4 + square**2, all_8 + square**4
            best = max(best, similarities[far])

        for row in rows[starts[group] : starts[group + 1]]:
            target = pairs[row, 1]
            n_similar = np.uint32(0)  # The others add nothing, and are most of a hub's neighbours.
            for entry in range(indptr[target], indptr[target + 1]):
                last = similar[n_similar] = indices[entry]
                n_similar += np.uint32(bits[last >> 5] >> (last & 31) & 1)
            sum_1 = sum_2 = sum_4 = sum_8 = maximum = closure = of_shared = 0.0
            for last in similar[:n_similar]:
                similarity = np.float64(similarities[last])
                square = similarity**2
                sum_1, sum_2 = sum_1 + similarity, sum_2 + square
                sum_4, sum_8 = sum_4 + square**2, sum_8 + square**4
                maximum = max(maximum, similarity)
                closure += is_neighbour[last] * shared[last] / degrees[last]
                of_shared += is_neighbour[last] * similarity
            degree = max(degrees[target], 1.0)
            out[row, :4] = sum_2 / all_2, sum_4 / all_4, sum_8 / all_8, maximum / best
            out[row, 4:7] = sum_1 / degree, maximum, n_similar / degree
            out[row, 7:11] = closure, of_shared, best, float(n_seen)

        for far in seen[:n_seen]:
            shared[far] = similarities[far] = bits[far >> 5] = 0
        is_neighbour[neighbours] = False


@compile_kernel
def compute_walks(
    task_counter: Array, graph: Csr, nodes: tuple, grouped: Grouped, out: Array, walk: tuple
) -> None:
    """Approximate a random walk from the source by local push among its nearest nodes.

    A breadth-first search finds as many of those as the step budget allows. The walk's probability
    is then pushed from each of them to its neighbours, in a fixed number of sweeps.
    """
    budget, sweep_count, damping = walk
    (indptr, indices, _), (degrees, is_hub), (pairs, rows, starts) = graph, nodes, grouped
    n_nodes = len(degrees)
    # The nodes in order of discovery, and each node's position in that order and distance + 1.
    queue = np.empty(n_nodes + 1, np.uint32)
    position, steps = np.zeros(n_nodes, np.int32), np.zeros(n_nodes, np.int32)
    visits, residuals = np.zeros(n_nodes), np.zeros(n_nodes)
    for group in claim_tasks(task_counter, len(starts) - 1):
        source, n_queued, n_expanded, step_count = pairs[rows[starts[group]], 0], 1, 0, 0.0
        queue[0], position[source], steps[source] = source, 0, 1
        while n_expanded < n_queued and step_count * sweep_count < budget:
            node, n_expanded = queue[n_expanded], n_expanded + 1
            if node == source or not is_hub[node]:
                step_count += degrees[node]
                for other in indices[indptr[node] : indptr[node + 1]]:
                    if not steps[other]:
                        queue[n_queued], position[other], steps[other] = (
                            other,
                            n_queued,
                            steps[node] + 1,
                        )
                        n_queued += 1

        residuals[source] = 1
        for _ in range(sweep_count):
            for node in queue[:n_expanded]:
                if degrees[node] and (node == source or not is_hub[node]):
                    share = damping * residuals[node] / degrees[node]
                    visits[node], residuals[node] = visits[node] + residuals[node], 0
                    for other in indices[indptr[node] : indptr[node + 1]]:
                        residuals[other] += share

        returns = visits[source] + residuals[source]
        for row in rows[starts[group] : starts[group + 1]]:
            target = pairs[row, 1]
            arrivals, distance, nearer = 0.0, 1e3, float(n_nodes)
            for last in indices[indptr[target] : indptr[target + 1]]:
                if steps[last]:
                    arrivals += (visits[last] + residuals[last]) / degrees[last]
                    distance = min(distance, float(steps[last]))
                    nearer = min(nearer, float(position[last]))
            relative = arrivals / max(degrees[target], 1.0) * degrees[source] / returns
            out[row] = arrivals, relative, distance, nearer, returns

        for node in queue[:n_queued]:
            steps[node] = visits[node] = residuals[node] = 0
