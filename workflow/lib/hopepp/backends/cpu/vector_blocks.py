"""Kernels on vector blocks: the solver's arithmetic whose cost grows with the graph.

A vector block is an n×8 array of float32 or float64, with each node's entries in one cache line. A
basis is a stack of blocks. The division into tasks does not depend on the thread count, and sums
have a fixed order, so results are bitwise identical for any thread count.
"""

import numpy as np
from numba import njit

from hopepp.backends.cpu.compiling import Array, Csr, claim_tasks, compile_kernel
from hopepp.backends.cpu.lanes import (
    LANES,
    add_scaled_lanes,
    create_zero_lanes,
    load_lanes,
    prefetch_row,
    store_lanes,
)

MAX_TASKS = 64
TILE_ROWS = 128  # A tile stays in the L1 cache.
CACHED_ROWS = 200_000  # Approximate row count of the largest block that fits the L3 cache.
PREFETCH_DISTANCE = 160  # In matrix entries; applies to blocks above CACHED_ROWS.


def allocate_blocks(count: int, row_count: int, dtype: type = np.float64) -> Array:
    """Return `count` zeroed blocks, shape count×row_count×8, aligned to a cache line."""
    size = count * row_count * LANES
    buffer: Array = np.zeros(size + 2 * LANES, dtype)
    start = -buffer.ctypes.data % 64 // buffer.itemsize
    return buffer[start : start + size].reshape(count, row_count, LANES)


@compile_kernel
def multiply_sparse(
    task_counter: Array,
    matrix: Csr,
    rows: Array,
    task_bounds: Array,
    x: Array,
    out: Array,
    terms: tuple,
) -> None:
    """Set out = a·Ax + b·y + c·z, where row i of the CSR `matrix` is row `rows[i]` of A.

    `out` may alias y or z, but not `x`.
    """
    (indptr, indices, data), (a, b, y, c, z) = matrix, terms
    one, distance = np.uint64(1), np.uint64(PREFETCH_DISTANCE)
    two, three, four = np.uint64(2), np.uint64(3), np.uint64(4)
    should_prefetch, zero = len(x) > CACHED_ROWS, create_zero_lanes(x)
    for task in claim_tasks(task_counter, len(task_bounds) - 1):
        for index in range(np.uint64(task_bounds[task]), np.uint64(task_bounds[task + 1])):
            entry, end, row = np.uint64(indptr[index]), np.uint64(indptr[index + one]), rows[index]
            if should_prefetch:
                for next_entry in range(
                    entry + distance, min(end + distance, np.uint64(len(indices)))
                ):
                    prefetch_row(x, indices[next_entry])
            s0 = zero
            if entry + three < end:
                s1 = s2 = s3 = zero  # Several accumulators, for instruction-level parallelism.
                while entry + three < end:
                    s0 = add_scaled_lanes(s0, data[entry], load_lanes(x, indices[entry]))
                    s1 = add_scaled_lanes(
                        s1, data[entry + one], load_lanes(x, indices[entry + one])
                    )
                    s2 = add_scaled_lanes(
                        s2, data[entry + two], load_lanes(x, indices[entry + two])
                    )
                    s3 = add_scaled_lanes(
                        s3, data[entry + three], load_lanes(x, indices[entry + three])
                    )
                    entry += four
                s0 = add_scaled_lanes(
                    add_scaled_lanes(s0, 1.0, s1), 1.0, add_scaled_lanes(s2, 1.0, s3)
                )
            while entry < end:
                s0 = add_scaled_lanes(s0, data[entry], load_lanes(x, indices[entry]))
                entry += one
            total = add_scaled_lanes(zero, a, s0)
            if b != 0:
                total = add_scaled_lanes(total, b, load_lanes(y, row))
            if c != 0:
                total = add_scaled_lanes(total, c, load_lanes(z, row))
            store_lanes(out, row, total)


def count_tasks(row_count: int) -> int:
    """Return the number of row ranges into which a dense kernel divides `row_count` rows."""
    return min(MAX_TASKS, 2 * (row_count // (8 * TILE_ROWS) + 1))


@njit(inline="always")
def _get_row_range(task: int, task_count: int, row_count: int) -> tuple[np.int64, np.int64]:
    return np.int64(task) * row_count // task_count, (np.int64(task) + 1) * row_count // task_count


@compile_kernel
def accumulate_inner_products(task_counter: Array, basis: Array, block: Array, sums: Array) -> None:
    """Add basisᵀ·block over each task's row range to `sums[task]`, shape 8p×8."""
    for task in claim_tasks(task_counter, len(sums)):
        first_row, end_row = _get_row_range(task, len(sums), len(block))
        for start in range(first_row, end_row, TILE_ROWS):
            for index in range(np.uint64(len(basis))):
                s0 = s1 = s2 = s3 = s4 = s5 = s6 = s7 = create_zero_lanes(block)
                for row in range(np.uint64(start), np.uint64(min(start + TILE_ROWS, end_row))):
                    v, w = basis[index, row], load_lanes(block, row)
                    s0, s1 = add_scaled_lanes(s0, v[0], w), add_scaled_lanes(s1, v[1], w)
                    s2, s3 = add_scaled_lanes(s2, v[2], w), add_scaled_lanes(s3, v[3], w)
                    s4, s5 = add_scaled_lanes(s4, v[4], w), add_scaled_lanes(s5, v[5], w)
                    s6, s7 = add_scaled_lanes(s6, v[6], w), add_scaled_lanes(s7, v[7], w)
                flat_row = (np.int64(task) * len(basis) + np.int64(index)) * LANES
                for offset, total in enumerate((s0, s1, s2, s3, s4, s5, s6, s7)):
                    store_lanes(
                        sums,
                        flat_row + offset,
                        add_scaled_lanes(load_lanes(sums, flat_row + offset), 1.0, total),
                    )


@compile_kernel
def combine_blocks(
    task_counter: Array, basis: Array, weights: Array, out: Array, scratch: Array
) -> None:
    """Set out[i] = basis·weights[i], for q×8p×8 `weights`. `out` may alias `basis`."""
    row_count = out.shape[1]
    for task in claim_tasks(task_counter, len(scratch)):
        first_row, end_row = _get_row_range(task, len(scratch), row_count)
        for start in range(first_row, end_row, TILE_ROWS):
            stop = min(start + TILE_ROWS, end_row)
            for target in range(len(out)):
                offset = (np.int64(task) * len(out) + target) * TILE_ROWS - start
                for index in range(np.uint64(len(basis))):
                    flat_row = (target * len(basis) + np.int64(index)) * LANES
                    w0, w1 = load_lanes(weights, flat_row), load_lanes(weights, flat_row + 1)
                    w2, w3 = load_lanes(weights, flat_row + 2), load_lanes(weights, flat_row + 3)
                    w4, w5 = load_lanes(weights, flat_row + 4), load_lanes(weights, flat_row + 5)
                    w6, w7 = load_lanes(weights, flat_row + 6), load_lanes(weights, flat_row + 7)
                    for row in range(np.uint64(start), np.uint64(stop)):
                        v, other = basis[index, row], create_zero_lanes(out)
                        total = load_lanes(scratch, offset + np.int64(row)) if index else other
                        total = add_scaled_lanes(add_scaled_lanes(total, v[0], w0), v[1], w1)
                        other = add_scaled_lanes(add_scaled_lanes(other, v[2], w2), v[3], w3)
                        total = add_scaled_lanes(add_scaled_lanes(total, v[4], w4), v[5], w5)
                        other = add_scaled_lanes(add_scaled_lanes(other, v[6], w6), v[7], w7)
                        total = add_scaled_lanes(total, 1.0, other)
                        store_lanes(scratch, offset + np.int64(row), total)
            # The tile's rows of the basis have all been read, so they may now be overwritten.
            for target in range(len(out)):
                offset = (np.int64(task) * len(out) + target) * TILE_ROWS - start
                for node in range(start, stop):
                    store_lanes(out, target * row_count + node, load_lanes(scratch, offset + node))
