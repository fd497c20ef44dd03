"""The truncated SVD of a graph's proximity matrix, computed per connected component.

The matrix is block diagonal, and isomorphic components share singular values. An iterative solver
would miss such multiplicities, so each component is solved separately and the results are merged.
"""

from collections.abc import Callable, Iterator
from contextlib import nullcontext
from typing import NamedTuple

import numpy as np
from scipy import sparse

from hopepp.backends.base import Backend, DeviceArray
from hopepp.backends.devices import get_backend, use_device
from hopepp.errors import HopeppError
from hopepp.runtime.progress import split_into_chunks
from hopepp.solver.krylov import count_basis_blocks
from hopepp.solver.lanczos import TOLERANCE, compute_leading_eigenpairs
from hopepp.solver.problems import Symmetric

MAX_DENSE_SIZE = 200  # Components up to this size are solved densely, in batches.
BATCH_ENTRIES = 2**21
MAX_PEAKED_SIZE = 3000
TIE_TOLERANCE = 1e-9

# Relative to a component's largest eigenvalue: round-off, and nearly round-off.
ZERO_THRESHOLD, RESOLUTION_THRESHOLD = 1e-14, 1e-11


class SvdResult(NamedTuple):
    """Singular values in descending order, and [U V] as one n×2r array, to avoid a copy."""

    values: np.ndarray
    vectors: np.ndarray

    @property
    def left(self) -> np.ndarray:
        return self.vectors[:, : len(self.values)]

    @property
    def right(self) -> np.ndarray:
        return self.vectors[:, len(self.values) :]


class _Batch(NamedTuple):
    """The leading singular triplets of components of equal size, shaped as in `problems`."""

    nodes: np.ndarray
    values: np.ndarray
    left: DeviceArray
    right: DeviceArray
    is_unresolved: np.ndarray


def compute_truncated_svd(
    adjacency: sparse.csr_array,
    components: np.ndarray,
    pose: Callable[[sparse.csr_array], Symmetric],
    rank: int,
    seed: int | None = 0,
    skip: int = 0,
    tolerance: float = TOLERANCE,
) -> SvdResult:
    """Return the `rank` largest singular triplets of a graph's proximity matrix.

    Ties favour the larger component, then the one with the lower first node. Each left vector's
    entry of largest magnitude is positive, and the vectors of a zero singular value are zero.

    Args:
        adjacency: The n×n adjacency matrix.
        components: The component label of each node, shape (n,).
        pose: Builds the eigenproblem from the adjacency matrix of any union of components.
        seed: Seeds the start vectors.
        skip: The number of leading triplets to omit from each component.
        tolerance: The maximum relative residual norm.

    Raises:
        HopeppError: Memory is insufficient, a component is too large for a peaked problem, or
            float64 cannot resolve the singular values.
        ConvergenceError: Lanczos did not converge.
    """
    backend = get_backend()
    column_count = (count_basis_blocks(rank, 1, backend.block_width) + 4) * backend.block_width
    backend.check_memory(
        8 * len(components) * (column_count + rank) + 40 * adjacency.nnz,
        f"an SVD of rank {rank:,} on {len(components):,} nodes",
        "use a smaller dimension",
    )
    batches = []
    for nodes in _iter_component_batches(adjacency, components, backend):
        # For small components, transfers to a device would cost more than the solve.
        with use_device("cpu") if nodes.shape[1] <= MAX_DENSE_SIZE else nullcontext():
            problem = pose(_extract_submatrix(adjacency, nodes.ravel()))
        batches.append(_solve_batch(problem, nodes, rank, skip, seed, tolerance))
        del problem  # Free its matrices and scratch blocks before the next batch.
    all_values = np.concatenate([batch.values.ravel() for batch in batches])
    selected = _argsort_descending(all_values)[:rank]
    selected = selected[all_values[selected] > 0]
    values = np.pad(np.sort(all_values[selected])[::-1], (0, rank - len(selected)))

    vectors = backend.xp.zeros((len(components), 2 * rank))
    offset = 0
    for batch in batches:
        output_columns = np.flatnonzero(
            (selected >= offset) & (selected < offset + batch.values.size)
        )
        component_indices, source_columns = np.divmod(
            selected[output_columns] - offset, max(1, batch.values.shape[1])
        )
        for component_index in np.unique(component_indices):
            is_in_component = component_indices == component_index
            _copy_component_vectors(
                backend,
                vectors,
                batch,
                int(component_index),
                source_columns[is_in_component],
                output_columns[is_in_component],
            )
        offset += batch.values.size
    result = SvdResult(values, backend.to_host(vectors))
    _check_resolution(adjacency, batches, result)
    return result


def _iter_component_batches(
    adjacency: sparse.csr_array, components: np.ndarray, backend: Backend
) -> Iterator[np.ndarray]:
    """Yield each batch's node indices, one component per row, in descending order of size."""
    _, first_nodes, sizes = np.unique(components, return_index=True, return_counts=True)
    keys = [first_nodes[components], -sizes[components]]
    if (groups := backend.compute_node_groups(adjacency, int(sizes.max()))) is not None:
        keys.insert(0, groups)
    order, start = np.lexsort(keys), 0
    for size, count in zip(*(a[::-1] for a in np.unique(sizes, return_counts=True)), strict=True):
        same_size_nodes = order[start : start + size * count].reshape(count, size)
        start += same_size_nodes.size
        batch_size = BATCH_ENTRIES // size**2 if size <= MAX_DENSE_SIZE else 1
        yield from split_into_chunks(same_size_nodes, batch_size)


def _extract_submatrix(adjacency: sparse.csr_array, nodes: np.ndarray) -> sparse.csr_array:
    """Return the adjacency matrix of `nodes`, in that order. They must form whole components."""
    if len(nodes) == adjacency.shape[0] and (nodes[1:] > nodes[:-1]).all():
        return adjacency
    new_indices = np.empty(adjacency.shape[0], dtype=np.int32)
    new_indices[nodes] = np.arange(len(nodes))
    rows = adjacency[nodes]
    return sparse.csr_array(
        (rows.data, new_indices[rows.indices], rows.indptr), shape=(len(nodes),) * 2
    )


def _solve_batch(
    problem: Symmetric, nodes: np.ndarray, rank: int, skip: int, seed: int | None, tolerance: float
) -> _Batch:
    """Return the leading triplets of each component in `nodes`, shape batch×size."""
    size, rng, backend = nodes.shape[1], np.random.default_rng(seed), problem.operator.backend
    if problem.is_peaked and size > MAX_PEAKED_SIZE:
        raise HopeppError(
            "a divergent beta requires the dense solver, which is limited to components of "
            f"{MAX_PEAKED_SIZE:,} nodes, got {size:,}; lower beta"
        )
    operator, key, count = problem.operator, problem.compute_selection_key, rank + skip
    if (
        size > MAX_DENSE_SIZE
        and not problem.is_peaked
        and (pairs := compute_leading_eigenpairs(operator, key, count, rng, tolerance))
    ):
        eigenvalues, left = pairs.values[None], pairs.vectors[None]
    else:
        eigenvalues, left = _compute_dense_eigenpairs(problem, len(nodes), size, count)

    # A zero row of S, such as that of a sink node, must get exact zeros instead of round-off.
    is_empty = (operator @ rng.standard_normal((nodes.size, 1))) == 0
    left[backend.to_device(is_empty.reshape(nodes.shape))] = 0
    eigenvalues, right = problem.compute_right_vectors(eigenvalues, left)
    values = key(eigenvalues)
    largest = abs(eigenvalues).max(axis=1, keepdims=True)
    # Tiny eigenvalues are round-off, unless they map to the largest singular values, as for a
    # random walk. `compute_right_vectors` has recomputed those accurately.
    is_small = values < values.max(axis=1, keepdims=True) / 2
    values[is_small & (abs(eigenvalues) <= ZERO_THRESHOLD * largest) | (values < 1e-150)] = 0
    is_unresolved = is_small & (abs(eigenvalues) <= RESOLUTION_THRESHOLD * largest)
    return _Batch(nodes, *(a[..., skip:] for a in (values, left, right, is_unresolved)))


def _compute_dense_eigenpairs(
    problem: Symmetric, component_count: int, size: int, count: int
) -> tuple[np.ndarray, DeviceArray]:
    """Return the `count` leading eigenpairs of each component, computed by LAPACK on the host."""
    blocks = problem.operator @ np.tile(np.eye(size), (component_count, 1))
    values, vectors = np.linalg.eigh(blocks.reshape(component_count, size, size))
    # The spectrum of a bipartite component is symmetric. Order +λ before −λ.
    keys = problem.compute_selection_key(values) * (1 + TIE_TOLERANCE * (values > 0))
    order = np.argsort(-keys, axis=1, kind="stable")[:, :count]
    return np.take_along_axis(values, order, 1), problem.operator.backend.to_device(
        np.take_along_axis(vectors, order[:, None], 2)
    )


def _argsort_descending(values: np.ndarray) -> np.ndarray:
    """Return the descending order of `values`, stable for values that differ only by round-off."""
    order = np.argsort(-values, kind="stable")
    sorted_values = values[order]
    tie_groups = np.cumsum(
        np.r_[False, sorted_values[1:] < sorted_values[:-1] * (1 - TIE_TOLERANCE)]
    )
    return order[np.lexsort((order, tie_groups))]


def _check_resolution(
    adjacency: sparse.csr_array, batches: list[_Batch], result: SvdResult
) -> None:
    """Raise `HopeppError` if round-off made a selected singular value inaccurate, or zero."""
    unresolved = np.concatenate([batch.values[batch.is_unresolved] for batch in batches])
    unresolved = unresolved[unresolved >= result.values[-1]]
    if unresolved.any() or (unresolved.size and _has_lost_weights(adjacency, result.left)):
        raise HopeppError(
            f"at rank {len(result.values):,} the singular values span more orders of "
            "magnitude than float64 resolves; use a smaller dimension, or log-scale the weights"
        )


def _has_lost_weights(adjacency: sparse.csr_array, left: np.ndarray) -> bool:
    """Return whether zero singular values may be due to round-off, and not to a low rank.

    The rank is low if `left` spans the range of `adjacency`, to well within its smallest weight.
    """
    min_weight = adjacency.data.min(initial=np.inf)
    if adjacency.data.max(initial=0) <= 1e3 * min_weight:
        return False
    probes = adjacency @ np.random.default_rng(0).standard_normal((len(left), 4))
    return abs(probes - left @ (left.T @ probes)).max() > 1e-3 * min_weight


def _copy_component_vectors(
    backend: Backend,
    vectors: DeviceArray,
    batch: _Batch,
    component_index: int,
    source_columns: np.ndarray,
    output_columns: np.ndarray,
) -> None:
    """Copy one component's `source_columns` to `output_columns` of `vectors`; normalise signs."""
    left, right, nodes = (
        backend.to_device(a[component_index]) for a in (batch.left, batch.right, batch.nodes)
    )
    rank = vectors.shape[1] // 2
    # Gathering whole rows is several times faster than scattering columns. The columns of other
    # components get the sign 0.
    columns, signs = np.zeros(rank, int), np.zeros(rank)
    columns[output_columns] = source_columns
    is_positive = backend.to_host(left.max(axis=0) >= -left.min(axis=0))
    signs[output_columns] = np.where(is_positive, 1.0, -1.0)[source_columns]
    columns, signs = backend.to_device(columns), backend.to_device(signs)
    for start in range(0, len(nodes), backend.chunk_rows):
        rows = slice(start, start + backend.chunk_rows)
        for target, source in zip(
            (vectors[:, :rank], vectors[:, rank:]), (left, right), strict=True
        ):
            target[nodes[rows]] = source[rows].take(columns, axis=1) * signs + 0.0  # Avoids -0.0.
