"""Iterate in float32, then refine and check the result in float64.

Float32 halves the cost of sparse products and of orthogonalisation, but leaves residuals near its
round-off. A few products in float64 remove those, and a Rayleigh-Ritz step restores orthogonality.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy.linalg import eigh

from hopepp.backends.base import DeviceArray
from hopepp.runtime.progress import split_into_chunks
from hopepp.solver.chebyshev import CHEAP_DEGREE, ChebyshevFilter, SelectionKey
from hopepp.solver.deflation import project_out_deflated
from hopepp.solver.krylov import KrylovSpace, compute_residuals
from hopepp.solver.operators import Operator

ROUND_OFF = 1.2e-7  # The residual norm that float32 leaves, relative to the operator's norm.
MAX_ROUND_OFF_RATIO = 12  # Of that residual to the limit of the last selected eigenvalue.
# Well separated vectors can be localised, and their tiny entries then rank distant pairs. A short
# filter amplifies them so much that more digits cost little.
CHEAP_GAIN, EXTRA_ACCURACY = 50, 1e3
MAX_VALUE_ERROR = 10  # Of a float32 eigenvalue, relative to its residual limit.
LOOSE_TOLERANCE = 0.01  # From here on, float32 needs no refinement.
MIN_GAIN, MAX_FILTER_PASSES, MAX_ROUNDS = 2, 3, 3


def convert_to_single_precision(
    operator: Operator, polynomial: ChebyshevFilter, tolerance: float
) -> tuple[Operator, ChebyshevFilter] | None:
    """Return both for float32, or None if that could not resolve the selected eigenvalues."""
    noise_floor, backend = ROUND_OFF * polynomial.norm, operator.backend.single_precision
    is_resolved = noise_floor <= MAX_ROUND_OFF_RATIO * tolerance * polynomial.cutoff
    if not (backend and is_resolved) or polynomial.is_clustered:
        return None
    converted = operator.convert_precision(backend)
    return (converted, replace(polynomial, noise_floor=noise_floor)) if converted else None


@dataclass(frozen=True)
class Refinement:
    """The float64 problem. `polynomial` is the filter of `preconditioned`."""

    operator: Operator
    preconditioned: Operator
    polynomial: ChebyshevFilter
    key: SelectionKey
    tolerance: float

    def refine_ritz_vectors(self, space: KrylovSpace, count: int) -> tuple[np.ndarray, np.ndarray]:
        """Replace the float32 basis of `space`; return the first `count` values and residuals.

        The residuals are infinite if the refinement lost a vector.
        """
        basis, width = self.operator.allocate_blocks(space.block_count), space.block_width
        basis[...] = space.basis[: space.block_count]
        space.basis, polynomial = basis, self.polynomial
        if self.tolerance >= LOOSE_TOLERANCE:
            return compute_residuals(self.operator, basis, count)
        values = estimates = polynomial.invert_values(space.projection.diagonal()[:count])
        residuals = np.full(count, space.polynomial.noise_floor)
        for index in range(MAX_ROUNDS):
            ratios = residuals / polynomial.compute_residual_limits(values, self.tolerance)
            parts = (split_into_chunks(x, width) for x in (values, ratios))
            for block, block_values, block_ratios in zip(basis, *parts, strict=True):
                self._damp_round_off(block, block_values, block_ratios, is_retry=index > 0)
            project_out_deflated(self.operator, self.preconditioned, basis)
            try:
                self._rotate_to_ritz_vectors(basis)
            except np.linalg.LinAlgError:
                return estimates, np.full(count, np.inf)
            values, residuals = compute_residuals(self.operator, basis, count)
            if (residuals <= polynomial.compute_residual_limits(values, self.tolerance)).all():
                break
        # Another eigenvector in a lost one's place would pass the residual check.
        limits = space.polynomial.compute_residual_limits(np.sort(abs(values)), self.tolerance)
        errors = abs(np.sort(abs(values)) - np.sort(abs(estimates)))
        return values, np.where((errors <= MAX_VALUE_ERROR * limits).all(), residuals, np.inf)

    def _damp_round_off(
        self, block: DeviceArray, values: np.ndarray, ratios: np.ndarray, is_retry: bool
    ) -> None:
        """Divide the residuals of the Ritz vectors in `block` by about `ratios`, if above 1."""
        operator, polynomial = self.preconditioned, self.polynomial
        distances = abs(values - polynomial.centre) / polynomial.radius
        gains = np.cosh(polynomial.degree * np.arccosh(np.maximum(distances, 1)))
        if polynomial.degree <= CHEAP_DEGREE and gains.min() > CHEAP_GAIN:
            ratios, is_retry = np.maximum(ratios, EXTRA_ACCURACY), True
        elif ratios.max() <= 1:
            return
        product, scratch = operator.allocate_blocks(2)
        if values.max() < polynomial.low + 1e-3 * polynomial.radius:
            degree = min(int(np.sqrt(ratios.max())) + 1, polynomial.degree // 2 + 1)
            _smooth_block(operator, block, scratch, values.min(), polynomial.high, degree)
            if not is_retry:
                return
        if gains.min() > 1:  # Otherwise the filter would damp the vector itself.
            pass_counts = np.log(np.maximum(ratios, 1)) / np.log(np.maximum(gains, MIN_GAIN))
            for _ in range(min(MAX_FILTER_PASSES, int(np.ceil(pass_counts.max())))):
                polynomial.filter_block(operator, block, product, scratch)
                block[...] = product

    def _rotate_to_ritz_vectors(self, basis: DeviceArray) -> None:
        """Replace a nearly orthogonal `basis` by the Ritz vectors in its span, in key order."""
        (product,), backend = self.operator.allocate_blocks(1), self.operator.backend
        width = backend.block_width
        projection, gram = np.zeros((2, len(basis) * width, len(basis) * width))
        for end, block in enumerate(basis, 1):
            self.operator.multiply_block(block, product)
            entries = slice(end * width), slice((end - 1) * width, end * width)
            projection[entries] = backend.compute_inner_products(basis[:end], product)
            gram[entries] = backend.compute_inner_products(basis[:end], block)
        values, vectors = eigh(projection, gram, lower=False)
        order = np.argsort(-self.key(values), kind="stable")
        backend.combine_blocks(basis, vectors[:, order], basis)


def _smooth_block(
    operator: Operator,
    block: DeviceArray,
    scratch: DeviceArray,
    low: float,
    high: float,
    degree: int,
) -> None:
    """Multiply `block` twice by the Chebyshev polynomial of the fourth kind that peaks at `low`.

    Most of a residual lies far up the spectrum. This divides its bound by (2·`degree` + 1)², where
    the filter would need far more products.
    """
    scale, shift = -4 / (high - low), 2 * (high + low) / (high - low)
    for _ in range(2):
        previous, current = scratch, block
        previous[...] = -block
        for _ in range(degree):
            operator.multiply_block(current, previous, scale, (shift, current), (-1.0, previous))
            previous, current = current, previous
        block[...] = current / (2 * degree + 1)
