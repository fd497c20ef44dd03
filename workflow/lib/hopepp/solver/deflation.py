"""Deflation: shift converged eigenvalues that would slow the convergence of the others."""

import numpy as np

from hopepp.backends.base import Backend, DeviceArray, Term
from hopepp.solver.chebyshev import CLUSTER_RATIO, SelectionKey
from hopepp.solver.krylov import KrylovSpace
from hopepp.solver.operators import Operator

EXACT_RESIDUAL_FACTOR = 100  # A residual within this multiple of the noise floor counts as exact.


class DeflatedOperator(Operator):
    """A symmetric `operator` with the eigenvalue of column i of `block` reduced by `shifts[i]`."""

    def __init__(self, operator: Operator, block: DeviceArray, shifts: np.ndarray) -> None:
        super().__init__(operator.size, operator.backend)
        self.operator, self.shifts = operator, shifts
        (self.block,) = self.allocate_blocks(1)  # A view would keep the whole basis in memory.
        self.block[...] = block

    def multiply_block(
        self, x: DeviceArray, out: DeviceArray, scale: float = 1.0, *terms: Term
    ) -> None:
        self.operator.multiply_block(x, out, scale, *terms)
        self._subtract_projection(scale * self.shifts, x, out)

    def convert_precision(self, backend: Backend) -> "DeflatedOperator | None":
        operator = self.operator.convert_precision(backend)
        return DeflatedOperator(operator, self.block, self.shifts) if operator else None

    def project_out_vectors(self, basis: DeviceArray) -> None:
        """Remove the deflated directions from `basis`: the original operator amplifies them."""
        for block in basis:
            self._subtract_projection(self.shifts != 0, block, block)

    def _subtract_projection(self, factors: np.ndarray, x: DeviceArray, out: DeviceArray) -> None:
        weights = factors[:, None] * self.backend.compute_inner_products(self.block[None], x)
        self.backend.subtract_product(self.block, weights, out)

    @property
    def T(self) -> "DeflatedOperator":
        return self


def project_out_deflated(operator: Operator, preconditioned: Operator, basis: DeviceArray) -> None:
    """Remove from `basis` what `preconditioned` deflates and `operator` does not."""
    if isinstance(preconditioned, DeflatedOperator) and preconditioned is not operator:
        preconditioned.project_out_vectors(basis)


def deflate_outliers(
    space: KrylovSpace, values: np.ndarray, residuals: np.ndarray
) -> DeflatedOperator:
    """Shift the Ritz `values` of `space`'s first block down to the unselected eigenvalues.

    A value whose residual exceeds the noise floor is not shifted. The others remain 10% above the
    smallest: on a star graph all other eigenvalues are equal, and some of them are selected.
    """
    shifts = np.maximum(values - 1.1 * values.min(), 0) * (
        residuals <= space.polynomial.noise_floor
    )
    return DeflatedOperator(space.operator, space.basis[0], shifts)


def deflate_dominant_values(
    operator: Operator,
    space: KrylovSpace,
    key: SelectionKey,
    values: np.ndarray,
    residuals: np.ndarray,
) -> DeflatedOperator | None:
    """Shift the exactly converged dominant Ritz `values` of `space`'s first block to zero.

    A few dominant eigenvalues, as of a lollipop graph, limit the filter to degree 1. Returns None
    if there are none, or if `key` would select the eigenvalue zero.
    """
    min_key, shifts = key(values).min(), np.zeros(space.block_width)
    is_exact = residuals <= EXACT_RESIDUAL_FACTOR * space.polynomial.noise_floor
    indices = np.flatnonzero((is_exact & (key(values) > CLUSTER_RATIO * min_key))[: len(shifts)])
    if not len(indices) or key(np.zeros(1))[0] >= min_key:
        return None
    shifts[indices] = values[indices]
    return DeflatedOperator(operator, space.basis[0], shifts)
