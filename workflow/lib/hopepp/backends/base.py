"""The interface between the solver and the hardware.

A vector block is an n×w device array, where w is the backend's `block_width`. A basis is
a stack of blocks, p×n×w. The memory layout is backend-specific, so only `allocate_blocks` creates
them. Arrays whose size does not grow with n stay on the host.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from scipy import sparse

from hopepp.runtime.limits import check_memory

DEFAULT_BLOCK_WIDTH = 8

type DeviceArray = Any
type DeviceMatrix = Any
type Term = tuple[float, DeviceArray]


class Backend(ABC):
    """Sparse products and dense algebra on vector blocks.

    Attributes:
        xp: The array module of the device arrays, with NumPy's interface.
        block_width: The number of vectors in a block.
        chunk_rows: The number of rows of an n×d array to copy at once.
        dtype: The type of the entries of blocks. Host arrays are float64.
        single_precision: The same backend in float32, if the solver should iterate on that.
    """

    xp: Any = np
    block_width: int
    chunk_rows: int
    dtype: type = np.float64
    single_precision: "Backend | None" = None

    def to_device(self, array: Any) -> DeviceArray:
        """Copy a host array to the device. A device array is returned unchanged."""
        return self.xp.asarray(array)

    def to_host(self, array: DeviceArray) -> np.ndarray:
        return np.asarray(array)

    def check_memory(self, byte_count: int, task: str, remedy: str) -> None:
        """Raise `HopeppError` if `task` needs more memory than is available."""
        check_memory(byte_count, task, remedy)

    @contextmanager
    def manage_memory(self) -> Iterator[None]:
        """Scope the device allocations of one computation."""
        yield

    def compute_node_groups(self, adjacency: sparse.csr_array, row_count: int) -> np.ndarray | None:
        """Return a sort key per node that speeds up products on `row_count` rows, or None."""
        return None

    def convert_matrix(self, matrix: DeviceMatrix) -> DeviceMatrix | None:
        """Return a loaded float64 matrix in this backend's `dtype`, or None if it does not fit."""
        return None

    @abstractmethod
    def allocate_blocks(self, count: int, row_count: int) -> DeviceArray:
        """Return `count` zeroed blocks, shape count×row_count×w."""

    @abstractmethod
    def load_matrix(self, matrix: sparse.csr_array) -> DeviceMatrix:
        """Prepare a square float64 matrix for `multiply_sparse`."""

    @abstractmethod
    def transpose_matrix(self, matrix: DeviceMatrix) -> DeviceMatrix: ...

    @abstractmethod
    def multiply_sparse(
        self, matrix: DeviceMatrix, x: DeviceArray, out: DeviceArray, scale: float, *terms: Term
    ) -> None:
        """Set out = scale·matrix·x + Σ weight·block, for up to two `terms`.

        `out` may alias the block of a term, but not `x`.
        """

    @abstractmethod
    def compute_inner_products(self, basis: DeviceArray, block: DeviceArray) -> np.ndarray:
        """Return basisᵀ·block as a pw×w host array."""

    @abstractmethod
    def combine_blocks(self, basis: DeviceArray, weights: np.ndarray, out: DeviceArray) -> None:
        """Set out = basis·weights, for pw×qw `weights`. The q blocks of `out` may alias `basis`."""

    @abstractmethod
    def subtract_product(self, block: DeviceArray, weights: np.ndarray, out: DeviceArray) -> None:
        """Subtract block·weights from `out`, for w×w `weights`."""
