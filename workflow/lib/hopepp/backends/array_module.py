"""A backend on any pair of modules with the interfaces of NumPy and scipy.sparse."""

from typing import Any

import numpy as np
from scipy import sparse

from hopepp.backends.base import DEFAULT_BLOCK_WIDTH, Backend, DeviceArray, DeviceMatrix, Term


class ArrayModuleBackend(Backend):
    """Stores each vector contiguously, so an operation on a basis is one matrix product."""

    chunk_rows = 2**18

    def __init__(
        self, array_module: Any, sparse_module: Any, block_width: int = DEFAULT_BLOCK_WIDTH
    ) -> None:
        self.xp, self._sparse, self.block_width = array_module, sparse_module, block_width

    def allocate_blocks(self, count: int, row_count: int) -> DeviceArray:
        return self.xp.zeros((count, self.block_width, row_count)).transpose(0, 2, 1)

    def load_matrix(self, matrix: sparse.csr_array) -> DeviceMatrix:
        arrays = tuple(map(self.to_device, (matrix.data, matrix.indices, matrix.indptr)))
        return self._sparse.csr_matrix(arrays, shape=matrix.shape)

    def transpose_matrix(self, matrix: DeviceMatrix) -> DeviceMatrix:
        return matrix.T.tocsr()

    def multiply_sparse(
        self, matrix: DeviceMatrix, x: DeviceArray, out: DeviceArray, scale: float, *terms: Term
    ) -> None:
        out[...] = sum((weight * block for weight, block in terms), scale * (matrix @ x))

    def compute_inner_products(self, basis: DeviceArray, block: DeviceArray) -> np.ndarray:
        return self.to_host(_view_vectors(basis) @ block)

    def combine_blocks(self, basis: DeviceArray, weights: np.ndarray, out: DeviceArray) -> None:
        _view_vectors(out)[...] = self.to_device(weights).T @ _view_vectors(basis)

    def subtract_product(self, block: DeviceArray, weights: np.ndarray, out: DeviceArray) -> None:
        out -= (self.to_device(weights).T @ block.T).T


def _view_vectors(basis: DeviceArray) -> DeviceArray:
    """Return a p×n×w basis as a pw×n matrix that shares its memory."""
    return basis.transpose(0, 2, 1).reshape(-1, basis.shape[1])
