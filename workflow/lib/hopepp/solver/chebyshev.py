"""Chebyshev filters, which separate the selected eigenvalues from the rest of the spectrum.

Sparse products cost less than orthogonalisation, so Lanczos is fastest with several per step. An
estimate of the spectral density determines the damped interval and the degree.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

import numpy as np
from scipy.linalg import eigh_tridiagonal

from hopepp.backends.base import DeviceArray
from hopepp.solver.operators import Operator

# Maps eigenvalues to their singular values. The highest are selected, as by ARPACK's `which`.
SelectionKey = Callable[[np.ndarray], np.ndarray]

TARGET_GAIN = 2.0  # The filter maps the last selected eigenvalue to about cosh(TARGET_GAIN).
MAX_GAIN = 12.0  # Round-off from a value above cosh(MAX_GAIN) would mask the others.
MAX_DEGREE = 201
CHEAP_DEGREE = 9  # Up to here, a step costs little more for half as many products again.
OVERSAMPLING = 1.25  # The passband holds this multiple of the requested eigenvalue count.
OUTLIER_RATIO = 3.0  # Minimum ratio of an outlier to the last of the top `block_width` eigenvalues.
CLUSTER_RATIO = 1.01  # Selected keys are clustered if all are within this factor of the damped.
ROUND_OFF = 1e-14  # Relative error. It grows with the length of a sum, which is n for a hub.


@dataclass(frozen=True)
class ChebyshevFilter:
    """The Chebyshev polynomial that maps [low, high] into [−1, 1] and grows rapidly outside.

    Attributes:
        degree: Odd, so that the polynomial is invertible outside the interval.
        noise_floor: The residual norm that round-off in the operator alone can cause.
        norm: An estimate of the operator's spectral norm.
        cutoff: An estimate of the last selected eigenvalue's magnitude, or 0 if there is none.
        has_outliers: A few large, unselected eigenvalues make the interval much wider.
        is_clustered: The selected eigenvalues are nearly equal, as on a long cycle graph.
    """

    low: float
    high: float
    degree: int
    noise_floor: float
    norm: float
    cutoff: float = 0.0
    has_outliers: bool = False
    is_clustered: bool = False

    @property
    def centre(self) -> float:
        return (self.high + self.low) / 2

    @property
    def radius(self) -> float:
        return (self.high - self.low) / 2

    def filter_block(
        self, operator: Operator, x: DeviceArray, out: DeviceArray, scratch: DeviceArray
    ) -> None:
        """Set out = p(operator)·x by the three-term recurrence. `scratch` is overwritten."""
        scale, shift = 1 / self.radius, -self.centre / self.radius
        operator.multiply_block(x, out, scale, (shift, x))
        previous = x
        for _ in range(self.degree // 2):
            operator.multiply_block(out, scratch, 2 * scale, (2 * shift, out), (-1.0, previous))
            operator.multiply_block(scratch, out, 2 * scale, (2 * shift, scratch), (-1.0, out))
            previous = scratch

    def invert_values(self, values: np.ndarray) -> np.ndarray:
        """Return the eigenvalues that the filter maps to `values`.

        Inside the damped interval the inverse is not unique, so those results are placeholders.
        """
        magnitudes = np.cosh(np.arccosh(np.maximum(abs(values), 1)) / self.degree)
        return self.centre + self.radius * np.clip(values, -magnitudes, magnitudes)

    def can_damp_above(self, key: SelectionKey, min_key: float) -> bool:
        """Return whether a damped eigenvalue could have a selection key above `min_key`."""
        return self.degree > 1 and key(np.array([self.low, self.high])).max() > min_key

    def estimate_slope(self, values: np.ndarray) -> np.ndarray:
        """Return a lower bound on the filter's slope between `values` and a damped eigenvalue."""
        if self.degree == 1:
            return np.full(len(values), 1 / self.radius)
        return np.maximum(abs(values) - 1, 1e-3) / (
            abs(self.invert_values(values) - self.centre) + self.radius
        )

    def compute_residual_limits(self, values: np.ndarray, tolerance: float) -> np.ndarray:
        """Return the largest residual norm at which each eigenvalue counts as converged."""
        return tolerance * abs(values) + self.noise_floor


def design_filter(
    operator: Operator,
    key: SelectionKey,
    count: int,
    rng: np.random.Generator,
    *,
    detect_outliers: bool,
) -> ChebyshevFilter:
    """Return a filter for the `count` eigenvalues with the highest selection `key`.

    `key` must have no maximum inside the spectrum: the selected values lie at one end or at both.
    With `detect_outliers`, a spectrum that has outliers gets degree 1 and `has_outliers`.
    """
    cutoff, block_width = np.inf, operator.backend.block_width
    for ritz_values, counts, margin in _estimate_spectral_density(operator, rng):
        norm = abs(ritz_values).max() + margin or 1.0
        noise_floor = norm * ROUND_OFF * np.sqrt(max(operator.size, 10_000))
        polynomial = ChebyshevFilter(-norm, norm, 1, noise_floor, norm)
        order = np.argsort(-key(ritz_values), kind="stable")
        reference_value = ritz_values[::-1][np.cumsum(counts[::-1]).searchsorted(block_width)]
        has_outliers = (
            order[-1] == len(ritz_values) - 1
            and ritz_values[-1] > OUTLIER_RATIO * reference_value > 0
        )
        if has_outliers and detect_outliers:
            return replace(polynomial, has_outliers=True)
        cumulative_counts = np.cumsum(counts[order])
        # The counts are stochastic estimates, so the passband is oversampled.
        passband_size = int(cumulative_counts.searchsorted(OVERSAMPLING * count + 8)) + 1
        passband = ritz_values[order[:passband_size]]
        # Lanczos duplicates converged Ritz values; a duplicate must not bound the interval.
        is_damped = abs(ritz_values[:, None] - passband).min(axis=1) > 1e-7 * norm
        damped, previous_cutoff, cutoff = ritz_values[is_damped], cutoff, passband[-1]
        if len(damped) < 2 or counts[is_damped].sum() < 2:
            if abs(cutoff - previous_cutoff) <= 1e-7 * norm:  # One repeated eigenvalue remains.
                break
            continue
        level = key(damped).max()
        low = _find_level_crossing(key, level, damped.min(), ritz_values.min() - margin)
        high = _find_level_crossing(key, level, damped.max(), ritz_values.max() + margin)
        growth = np.arccosh(np.maximum(abs(2 * passband - low - high) / (high - low), 1 + 1e-12))
        is_clustered = key(passband).max() < CLUSTER_RATIO * level
        stable_degree = MAX_GAIN / growth.max()
        # A cluster needs a larger basis, which justifies more products per step.
        last_index = int(cumulative_counts.searchsorted(count))
        target_degree = TARGET_GAIN / growth[last_index] * (2 if is_clustered else 1)
        target_degree = max(target_degree, min(1.5 * target_degree, CHEAP_DEGREE))
        degree = max(1, int(min(stable_degree, target_degree + 1, MAX_DEGREE) - 1) | 1)
        polynomial = ChebyshevFilter(
            low,
            high,
            degree,
            noise_floor,
            norm,
            abs(passband[last_index]),
            is_clustered=is_clustered,
        )
        is_resolved = cumulative_counts[passband_size] < 6 * count + 48
        if is_resolved or stable_degree < min(target_degree, MAX_DEGREE):
            break
    return polynomial


def _find_level_crossing(key: SelectionKey, level: float, inner: float, outer: float) -> float:
    """Return the first point from `inner` to `outer` at which `key` reaches `level`, or `outer`.

    With both bounds of the interval at one level, neither end of the spectrum is favoured.
    """
    for _ in range(3):
        grid = np.linspace(inner, outer, 200)
        is_within = key(grid) <= level
        if is_within.all():
            return outer
        crossing = int(is_within.argmin())
        inner, outer = grid[max(0, crossing - 1)], grid[crossing]
    return inner


def _estimate_spectral_density(
    operator: Operator, rng: np.random.Generator
) -> Iterator[tuple[np.ndarray, np.ndarray, float]]:
    """Yield successively finer estimates of the spectral density, by stochastic Lanczos quadrature.

    Each has the Ritz values, the estimated eigenvalue count of each, and the margin by which the
    spectrum may exceed the extreme ones. A block is treated as one long vector, which averages
    `block_width` probes.
    """
    (previous, vector, next_vector), xp = operator.allocate_blocks(3), operator.backend.xp
    vector[:] = operator.backend.to_device(rng.integers(2, size=vector.shape, dtype=np.int8)) - 0.5
    vector /= xp.linalg.norm(vector)
    diagonal, off_diagonal, next_yield_step = [], [0.0], 12
    for step in range(1, 2 * MAX_DEGREE):
        operator.multiply_block(vector, next_vector, 1.0, (-off_diagonal[-1], previous))
        diagonal.append(xp.vdot(vector, next_vector).item())
        next_vector -= xp.multiply(diagonal[-1], vector, out=previous)
        off_diagonal.append(xp.linalg.norm(next_vector).item())
        is_breakdown = off_diagonal[-1] <= 1e-10 * max(*off_diagonal, *np.abs(diagonal))
        if is_breakdown or step == next_yield_step:
            ritz_values, vectors = eigh_tridiagonal(diagonal, off_diagonal[1:-1])
            margin = off_diagonal[-1] * abs(vectors[-1, [0, -1]]).max() + 1e-3 * np.ptp(ritz_values)
            yield ritz_values, operator.size * vectors[0] ** 2, margin
            next_yield_step += step // 4
        if is_breakdown:
            return
        next_vector /= off_diagonal[-1]
        previous, vector, next_vector = vector, next_vector, previous
