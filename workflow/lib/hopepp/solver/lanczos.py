"""Leading eigenpairs of a large symmetric operator, by Chebyshev-filtered block Lanczos."""

from dataclasses import replace
from typing import Literal, NamedTuple

import numpy as np

from hopepp.backends.base import DeviceArray
from hopepp.errors import ConvergenceError
from hopepp.runtime.progress import show_progress
from hopepp.solver.chebyshev import ChebyshevFilter, SelectionKey, design_filter
from hopepp.solver.deflation import (
    DeflatedOperator,
    deflate_dominant_values,
    deflate_outliers,
    project_out_deflated,
)
from hopepp.solver.krylov import KrylovSpace, compute_residuals, count_basis_blocks
from hopepp.solver.mixed_precision import Refinement, convert_to_single_precision
from hopepp.solver.operators import Operator

TOLERANCE = 1e-5  # Maximum residual norm, relative to its eigenvalue.
SAFETY_FACTOR = 0.3  # Estimated residuals must be below this fraction of their limit.
MAX_RESTARTS, SINGLE_RESTARTS = 300, 40  # In float64 and in float32.
MAX_STALLS = 2
OUTLIER_RESTARTS = 6
MAX_CLUSTER_BANDWIDTH = 8
MAX_COMPETING_PAIRS = 4


class Eigenpairs(NamedTuple):
    """r eigenvalues on the host, and their n×r eigenvectors on the device."""

    values: np.ndarray
    vectors: DeviceArray


def compute_leading_eigenpairs(
    operator: Operator, key: SelectionKey, count: int, rng: np.random.Generator, tolerance: float
) -> Eigenpairs | None:
    """Return the `count` eigenpairs with the highest selection `key`, verified by their residuals.

    Returns None if `operator` is barely larger than the required basis: solve it densely instead.

    Raises:
        ConvergenceError: A relative residual exceeds `tolerance` after all fallbacks. These are
            a larger bandwidth, float64 throughout, no filter, then deflation of the dominant
            eigenvalues.
    """
    if not _is_basis_small(operator, count, 1):
        return None
    preconditioned, polynomial = _precondition_operator(operator, key, count, rng)
    # A cluster would saturate a narrow band, and that iteration would be discarded.
    bandwidth = min(
        -(-count // operator.backend.block_width),
        MAX_CLUSTER_BANDWIDTH if polynomial.is_clustered else 1,
    )
    single = convert_to_single_precision(preconditioned, polynomial, tolerance)
    while _is_basis_small(operator, count, bandwidth):
        space = KrylovSpace(*(single or (preconditioned, polynomial)), count, bandwidth, rng)
        status = _run_lanczos(
            space, key, count, tolerance, SINGLE_RESTARTS if single else MAX_RESTARTS
        )
        if status == "saturated":
            bandwidth *= 2
            del space  # Free the basis before the next one is allocated.
            continue
        if single:
            refinement = Refinement(operator, preconditioned, polynomial, key, tolerance)
            values, residuals = refinement.refine_ritz_vectors(space, count)
        else:
            project_out_deflated(operator, preconditioned, space.basis[: space.block_count])
            values, residuals = compute_residuals(operator, space.basis[: space.block_count], count)
        max_ratio = (residuals / polynomial.compute_residual_limits(values, tolerance)).max()
        can_miss_values = polynomial.can_damp_above(key, (1 + tolerance) * key(values).min())
        if max_ratio <= 1 and status == "finished" and not can_miss_values:
            vectors = operator.backend.xp.hstack(list(space.basis[: space.block_count]))
            return Eigenpairs(values, vectors[:, :count])
        if single and not can_miss_values:
            single = None
            del space
        elif polynomial.degree > 1:  # The damped interval was misplaced; retry without a filter.
            polynomial, single = replace(polynomial, degree=1), None
            del space
        elif deflated := deflate_dominant_values(operator, space, key, values, residuals):
            del space
            return _solve_deflated_problem(deflated, key, count, rng, tolerance)
        else:
            raise ConvergenceError(
                f"Lanczos did not converge for {count:,} eigenpairs: the largest residual is "
                f"{max_ratio:.2g} times its tolerance; try a larger dimension"
            )
    return None


def _is_basis_small(operator: Operator, count: int, bandwidth: int) -> bool:
    """Return whether the basis would span less than two thirds of `operator`'s dimensions."""
    width = operator.backend.block_width
    return 1.5 * width * (count_basis_blocks(count, bandwidth, width) + bandwidth) < operator.size


def _solve_deflated_problem(
    deflated: DeflatedOperator,
    key: SelectionKey,
    count: int,
    rng: np.random.Generator,
    tolerance: float,
) -> Eigenpairs | None:
    """Return the eigenpairs that `deflated` shifted to zero, followed by its leading ones."""
    is_locked = deflated.shifts != 0
    remaining = compute_leading_eigenpairs(deflated, key, count - is_locked.sum(), rng, tolerance)
    if remaining is None:
        return None
    (values, vectors), locked = remaining, deflated.block[:, np.flatnonzero(is_locked).tolist()]
    vectors -= locked @ (locked.T @ vectors)
    return Eigenpairs(
        np.r_[deflated.shifts[is_locked], values], deflated.backend.xp.hstack([locked, vectors])
    )


def _precondition_operator(
    operator: Operator, key: SelectionKey, count: int, rng: np.random.Generator
) -> tuple[Operator, ChebyshevFilter]:
    """Return a better conditioned operator with the same selected eigenpairs, and its filter.

    Each hub gives a random walk's MᵀM one very large eigenvalue, and the number of Lanczos products
    grows with the square root of the largest. Such outliers converge quickly, and are deflated.
    """
    is_deflated, width = isinstance(operator, DeflatedOperator), operator.backend.block_width
    polynomial = design_filter(operator, key, count, rng, detect_outliers=not is_deflated)
    if not polynomial.has_outliers:
        return operator, polynomial
    space = KrylovSpace(operator, polynomial, width, 1, rng)
    _run_lanczos(space, np.positive, width, 0, OUTLIER_RESTARTS)
    deflated = deflate_outliers(space, *compute_residuals(operator, space.basis[:1], width))
    return deflated, replace(
        design_filter(deflated, key, count, rng, detect_outliers=False),
        noise_floor=polynomial.noise_floor,
    )


def _run_lanczos(
    space: KrylovSpace, key: SelectionKey, count: int, tolerance: float, max_restarts: int
) -> Literal["finished", "saturated", "ambiguous"]:
    """Iterate until `count` Ritz pairs converge or `max_restarts` is reached; truncate `space`.

    Returns "saturated" if an eigenvalue's multiplicity may exceed the bandwidth, and "ambiguous" if
    an unconverged Ritz pair may still displace a selected one. "finished" does not imply
    convergence: the caller checks the true residuals.
    """
    polynomial, width = space.polynomial, space.block_width
    capacity, result_blocks = len(space.basis) - space.bandwidth, -(-count // width)
    retained_count = (result_blocks + (capacity - result_blocks) // 3) * width
    # Rayleigh-Ritz is cubic in the basis size. On a small graph it costs more than a Lanczos
    # step, so it runs only every `stride` steps.
    stride = 1 + 4 * (capacity * width) ** 2 // space.operator.size

    # Round-off stops the residuals of the filtered operator near this value.
    interval, stall_count, residual_floor = stride, 0, 16 * np.finfo(space.basis.dtype).eps
    with show_progress(label="solving", total=100, bar_format="{l_bar}{bar}| {elapsed}") as bar:
        for _ in range(max_restarts):
            while space.block_count < capacity:
                space.extend_basis()
                if space.block_count <= result_blocks or (capacity - space.block_count) % interval:
                    continue
                filtered, vectors, residuals = space.compute_ritz_pairs()
                values = polynomial.invert_values(filtered)
                estimates = np.maximum(residuals - residual_floor, 0) / polynomial.estimate_slope(
                    filtered
                )
                ratios = estimates / polynomial.compute_residual_limits(values, tolerance)
                order = np.argsort(-key(values), kind="stable")
                selected, is_unconverged = order[:count], ratios > SAFETY_FACTOR
                # Check more often near convergence, where a step gains about half a digit.
                interval = min(
                    stride, 1 + int(2 * np.log10(max(1, ratios[selected].max() / SAFETY_FACTOR)))
                )
                bar.update(max(0, _estimate_progress(ratios[selected]) - bar.n))
                if _is_band_saturated(space, values[selected], estimates[selected]):
                    return "saturated"
                competing = _find_competing_pairs(
                    filtered, residuals, selected, polynomial, key, tolerance
                )
                competing = competing[is_unconverged[competing]]
                order = np.r_[
                    selected, competing, order[count:][~np.isin(order[count:], competing)]
                ]
                if (ratios[selected] <= SAFETY_FACTOR).all() and not len(competing):
                    space.restart_basis(filtered, vectors, order[: result_blocks * width])
                    return "finished"
            space.restart_basis(filtered, vectors, order[:retained_count])
            # If all unconverged values are in the damped interval, the filter damps selected ones.
            pending = filtered[selected][is_unconverged[selected]]
            is_damped = (abs(pending) <= 1).all() and (len(pending) or not len(competing))
            stall_count = stall_count + 1 if polynomial.degree > 1 and is_damped else 0
            if stall_count == MAX_STALLS:
                break
    space.block_count = result_blocks
    return "ambiguous" if len(competing) else "finished"


def _find_competing_pairs(
    filtered: np.ndarray,
    residuals: np.ndarray,
    selected: np.ndarray,
    polynomial: ChebyshevFilter,
    key: SelectionKey,
    tolerance: float,
) -> np.ndarray:
    """Return the indices of Ritz pairs at the opposite end that may displace `selected[-1]`.

    A Ritz value converges from the interior of the spectrum. If a restart discarded it early, an
    eigenvalue with a lower `key` from the other end would replace it and pass the residual check.
    """
    unselected = np.delete(np.arange(len(filtered)), selected)  # `filtered` is in ascending order.
    direction = -1 if selected[-1] > unselected[0] else 1
    candidates = unselected[::-direction][:MAX_COMPETING_PAIRS]
    bounds = polynomial.invert_values(filtered[candidates] + direction * residuals[candidates])
    min_key = key(polynomial.invert_values(filtered[selected[-1:]]))
    return candidates[key(bounds) > (1 + tolerance) * min_key]


def _is_band_saturated(space: KrylovSpace, values: np.ndarray, residuals: np.ndarray) -> bool:
    """Return whether a converged eigenvalue repeats once per start vector, so more may exist.

    `values` are the selected ones, in key order. Copies of the last are interchangeable, and
    are ignored.
    """
    limits = space.polynomial.compute_residual_limits(values, TOLERANCE)
    is_counted = (residuals <= SAFETY_FACTOR * limits) & (abs(values - values[-1]) > 0.1 * limits)
    converged, offset = np.sort(values[is_counted]), space.bandwidth * space.block_width - 1
    spread = converged[offset:] - converged[: max(0, len(converged) - offset)]
    return any(spread <= space.polynomial.compute_residual_limits(converged[offset:], TOLERANCE))


def _estimate_progress(residual_ratios: np.ndarray) -> int:
    """Return the percentage of the required digits that have converged."""
    remaining_digits = np.log(np.maximum(residual_ratios / SAFETY_FACTOR, 1))
    return int(
        100 * (1 - np.minimum(remaining_digits / -np.log(TOLERANCE * SAFETY_FACTOR), 1).mean())
    )
