"""The solver's backend on Numba kernels."""

from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.linalg.blas import dgemm, sgemm

from hopepp.backends.base import Backend, Term
from hopepp.backends.cpu import vector_blocks
from hopepp.backends.cpu.communities import compute_communities
from hopepp.backends.cpu.compiling import Csr, get_csr_arrays
from hopepp.backends.cpu.lanes import LANES
from hopepp.runtime.threads import run_parallel

# Rows are sorted by length within runs of this many. On a sparse graph, mispredicting the end of
# each row would otherwise cost more than its entries.
SORTED_ROWS = 4096
# In float32, several products and a squared norm of such entries stay within the normal range.
SINGLE_PRECISION_RANGE = 1e-12, 1e3


class PartitionedMatrix(NamedTuple):
    """The CSR `arrays` of a matrix's reordered `rows`, divided into tasks of equal cost."""

    arrays: Csr
    rows: np.ndarray
    task_bounds: np.ndarray
    cost: int


class CpuBackend(Backend):
    block_width = LANES
    chunk_rows = 512  # A chunk stays in the cache.

    def __init__(self, dtype: type = np.float64) -> None:
        self.dtype = dtype
        self.single_precision = CpuBackend(np.float32) if dtype is np.float64 else None

    def compute_node_groups(self, adjacency: sparse.csr_array, row_count: int) -> np.ndarray | None:
        return compute_communities(adjacency) if row_count > vector_blocks.CACHED_ROWS else None

    def allocate_blocks(self, count: int, row_count: int) -> np.ndarray:
        return vector_blocks.allocate_blocks(count, row_count, self.dtype)

    def load_matrix(self, matrix: sparse.csr_array) -> PartitionedMatrix:
        lengths = np.diff(matrix.indptr)
        rows = np.lexsort(
            (np.minimum(lengths, 255).astype(np.uint8), np.arange(len(lengths)) // SORTED_ROWS)
        )
        reordered = matrix[rows]
        costs = reordered.indptr + 4 * np.arange(len(rows) + 1)  # A row costs four entries.
        bounds = np.searchsorted(costs, np.linspace(0, costs[-1], vector_blocks.MAX_TASKS + 1))
        arrays = get_csr_arrays(reordered)
        return PartitionedMatrix(arrays, rows.astype(np.uint32), bounds, costs[-1].item())

    def convert_matrix(self, matrix: PartitionedMatrix) -> PartitionedMatrix | None:
        (indptr, indices, data), (low, high) = matrix.arrays, SINGLE_PRECISION_RANGE
        magnitudes = abs(data)
        if not (
            low <= magnitudes.min(initial=low) and 1e6 * low <= magnitudes.max(initial=0) <= high
        ):
            return None
        return matrix._replace(
            arrays=(indptr, indices, data.astype(self.dtype)), cost=matrix.cost // 2
        )

    def transpose_matrix(self, matrix: PartitionedMatrix) -> PartitionedMatrix:
        indptr, indices, data = matrix.arrays
        arrays, shape = (
            (data, indices.view(np.int32), indptr.view(np.int32)),
            (len(indptr) - 1,) * 2,
        )
        transposed = sparse.csc_array(arrays, shape=shape).tocsr()
        transposed.indices = matrix.rows.view(np.int32).take(transposed.indices)
        return self.load_matrix(transposed)

    def multiply_sparse(
        self, matrix: PartitionedMatrix, x: np.ndarray, out: np.ndarray, scale: float, *terms: Term
    ) -> None:
        (b, y), (c, z) = (*terms, (0.0, x), (0.0, x))[:2]
        factors = float(scale), float(b), y, float(c), z
        run_parallel(vector_blocks.multiply_sparse, matrix.cost, *matrix[:3], x, out, factors)

    def compute_inner_products(self, basis: np.ndarray, block: np.ndarray) -> np.ndarray:
        sums = self.allocate_blocks(vector_blocks.count_tasks(len(block)), len(basis) * LANES)
        run_parallel(vector_blocks.accumulate_inner_products, basis.nbytes / 32, basis, block, sums)
        return sums.sum(axis=0, dtype=np.float64)

    def combine_blocks(self, basis: np.ndarray, weights: np.ndarray, out: np.ndarray) -> None:
        weights = weights.reshape(-1, len(out), LANES).transpose(1, 0, 2).astype(self.dtype, "C")
        scratch = self.allocate_blocks(
            vector_blocks.count_tasks(out.shape[1]), len(out) * vector_blocks.TILE_ROWS
        )
        run_parallel(
            vector_blocks.combine_blocks, len(out) * basis.nbytes / 32, basis, weights, out, scratch
        )

    def subtract_product(self, block: np.ndarray, weights: np.ndarray, out: np.ndarray) -> None:
        gemm = dgemm if self.dtype is np.float64 else sgemm
        gemm(-1.0, weights.T, block.T, 1.0, out.T, overwrite_c=True)
