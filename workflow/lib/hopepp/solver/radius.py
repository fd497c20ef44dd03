"""The spectral radius ρ of an adjacency matrix."""

from contextlib import suppress

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph
from scipy.sparse.linalg import ArpackError, ArpackNoConvergence, eigs, eigsh

from hopepp.errors import ConvergenceError
from hopepp.solver.operators import Sparse
from hopepp.solver.problems import Gram, Symmetric
from hopepp.solver.svd import compute_truncated_svd

MAX_DENSE_SIZE = 500
MAX_ARPACK_ENTRIES = 300_000


def compute_spectral_radius(
    adjacency: sparse.csr_array, components: np.ndarray, directed: bool
) -> float:
    """Return ρ of the n×n `adjacency`. `components` holds each node's weak component label.

    Raises:
        ConvergenceError: ARPACK did not converge on a strongly connected component.
    """
    if not directed:
        return compute_spectral_norm(adjacency, components, directed)
    # ρ is the maximum over the strongly connected components, and 0 for an acyclic graph.
    _, labels = csgraph.connected_components(adjacency, connection="strong")
    order = np.argsort(labels, kind="stable")
    starts = np.flatnonzero(np.r_[True, np.diff(labels[order]) > 0, True])
    bounds = np.maximum.reduceat(adjacency.sum(axis=1)[order], starts[:-1]) * (np.diff(starts) > 1)
    radius = 0.0
    for component in np.argsort(-bounds):
        if bounds[component] <= radius:
            break
        nodes = order[starts[component] : starts[component + 1]]
        radius = max(radius, _compute_perron_root(adjacency[nodes][:, nodes]))
    return radius


def compute_spectral_norm(
    adjacency: sparse.csr_array, components: np.ndarray, directed: bool
) -> float:
    """Return the largest singular value of `adjacency`. Arguments are as for the radius."""
    if (
        not directed
        and adjacency.shape[0] > MAX_DENSE_SIZE
        and 0 < adjacency.nnz <= MAX_ARPACK_ENTRIES
    ):
        # From the degrees, one vector usually converges sooner than a block can be set up.
        with suppress(ArpackError):
            options = {"which": "LA", "ncv": 16, "tol": 1e-9, "maxiter": 6}
            return eigsh(adjacency, 1, v0=adjacency.sum(axis=1), **options)[0].item()
    problem_class = Gram if directed else Symmetric
    return (
        compute_truncated_svd(
            adjacency, components, lambda submatrix: problem_class(Sparse(submatrix)), 1
        )
        .values[0]
        .item()
    )


def _compute_perron_root(submatrix: sparse.csr_array) -> float:
    """Return the spectral radius of the nonnegative, irreducible `submatrix`."""
    row_sums = submatrix.sum(axis=1)
    if row_sums.min() == row_sums.max():
        return row_sums[0].item()
    if len(row_sums) <= MAX_DENSE_SIZE:
        return abs(np.linalg.eigvals(submatrix.toarray())).max().item()
    try:
        (root,) = eigs(submatrix, 1, which="LR", v0=row_sums, ncv=40, tol=1e-12, maxiter=500)[0]
    except ArpackNoConvergence:
        raise ConvergenceError(
            "the spectral radius, which bounds beta, did not converge on a strongly connected "
            f"component of {len(row_sums):,} nodes; long directed cycles cause this, so use "
            "another proximity"
        ) from None
    return abs(root).item()
