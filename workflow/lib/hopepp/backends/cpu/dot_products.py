"""Dot products between the vectors of node pairs."""

import numba
import numpy as np

from hopepp.backends.cpu.compiling import Array, claim_tasks, compile_kernel
from hopepp.runtime.threads import run_parallel

PAIRS_PER_TASK = 1024


def compute_row_products(left: Array, right: Array, pairs: Array) -> Array:
    """Return left[u]·right[v] for each row (u, v) of the m×2 `pairs`.

    `left` and `right` are n×d. They are rounded to float32, and summed in float64.
    """
    left, right = (np.ascontiguousarray(vectors, dtype=np.float32) for vectors in (left, right))
    pairs, products = np.ascontiguousarray(pairs, dtype=np.int64), np.zeros(len(pairs))
    run_parallel(_multiply_rows, len(pairs) * left.shape[1], left, right, pairs, products)
    return products


@compile_kernel
def _multiply_rows(
    task_counter: Array, left: Array, right: Array, pairs: Array, out: Array
) -> None:
    for task in claim_tasks(task_counter, len(pairs) // PAIRS_PER_TASK + 1):
        for pair in range(task * PAIRS_PER_TASK, min((task + 1) * PAIRS_PER_TASK, len(pairs))):
            out[pair] = _compute_dot_product(left[pairs[pair, 0]], right[pairs[pair, 1]])


@numba.njit(fastmath={"reassoc"})  # Reassociation lets the compiler vectorise the sum.
def _compute_dot_product(left: Array, right: Array) -> float:
    total = 0.0
    for column in range(len(left)):
        total += np.float64(left[column]) * right[column]
    return total
