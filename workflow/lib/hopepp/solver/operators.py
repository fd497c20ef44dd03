"""Matrix-free square linear operators, defined by their product with a vector block."""

from abc import ABC, abstractmethod
from copy import copy
from functools import cached_property

import numpy as np
from scipy import sparse

from hopepp.backends.base import Backend, DeviceArray, Term
from hopepp.backends.devices import get_backend
from hopepp.errors import ConvergenceError


class Operator(ABC):
    """A `size`×`size` linear operator on `backend`.

    `Product` and `Series` hold scratch buffers, so their instances are not thread-safe.
    """

    def __init__(self, size: int, backend: Backend) -> None:
        self.size, self.backend = size, backend

    @abstractmethod
    def multiply_block(
        self, x: DeviceArray, out: DeviceArray, scale: float = 1.0, *terms: Term
    ) -> None:
        """Set out = scale·self·x + Σ weight·block, for up to two `terms`. `out` must not be `x`."""

    @property
    @abstractmethod
    def T(self) -> "Operator": ...

    def convert_precision(self, backend: Backend) -> "Operator | None":
        """Return this operator on its backend's `single_precision`, or None if it needs float64."""
        return None

    def allocate_blocks(self, count: int) -> DeviceArray:
        return self.backend.allocate_blocks(count, self.size)

    def multiply_columns(self, columns: DeviceArray) -> DeviceArray:
        """Return the product with an n×m device array."""
        (x, out), block_width = self.allocate_blocks(2), self.backend.block_width
        product = self.backend.xp.empty(columns.shape)
        for start in range(0, columns.shape[1], block_width):
            width = min(block_width, columns.shape[1] - start)
            x[:, :width] = columns[:, start : start + width]
            self.multiply_block(x, out)
            product[:, start : start + width] = out[:, :width]
        return product

    def __matmul__(self, columns: np.ndarray) -> np.ndarray:
        """Return the product with an n×m host array."""
        return self.backend.to_host(self.multiply_columns(self.backend.to_device(columns)))


class Sparse(Operator):
    """An explicit n×n sparse matrix, stored on the current device."""

    def __init__(self, matrix: sparse.sparray) -> None:
        super().__init__(matrix.shape[0], get_backend())
        self._matrix = self.backend.load_matrix(sparse.csr_array(matrix, dtype=float))

    def multiply_block(
        self, x: DeviceArray, out: DeviceArray, scale: float = 1.0, *terms: Term
    ) -> None:
        self.backend.multiply_sparse(self._matrix, x, out, scale, *terms)

    def convert_precision(self, backend: Backend) -> "Sparse | None":
        converted = copy(self)
        converted.backend, converted._matrix = backend, backend.convert_matrix(self._matrix)
        return converted if converted._matrix else None

    @cached_property
    def T(self) -> "Sparse":
        transposed = copy(self)
        transposed._matrix = self.backend.transpose_matrix(self._matrix)
        return transposed


class Product(Operator):
    """The composition `left`·`right`."""

    def __init__(self, left: Operator, right: Operator) -> None:
        super().__init__(left.size, left.backend)
        self.left, self.right = left, right
        (self._intermediate,) = self.allocate_blocks(1)

    def multiply_block(
        self, x: DeviceArray, out: DeviceArray, scale: float = 1.0, *terms: Term
    ) -> None:
        self.right.multiply_block(x, self._intermediate)
        self.left.multiply_block(self._intermediate, out, scale, *terms)

    def convert_precision(self, backend: Backend) -> "Product | None":
        left, right = (factor.convert_precision(backend) for factor in (self.left, self.right))
        return Product(left, right) if left and right else None

    @property
    def T(self) -> "Product":
        return Product(self.right.T, self.left.T)


class Series(Operator):
    """The Neumann series W + W² + W³ + ⋯ = (I − W)⁻¹W of W = `step`, with spectral radius below 1.

    If W's eigenvalues are real, pass a bound on their magnitude as `real_radius` to accelerate the
    sum by second-order Richardson iteration.
    """

    MAX_TERMS = 20_000
    TOLERANCE = 1e-13

    def __init__(
        self, step: Operator, real_radius: float = 0.0, tolerance: float = TOLERANCE
    ) -> None:
        super().__init__(step.size, step.backend)
        self.step, self.real_radius, self.tolerance = step, real_radius, tolerance
        self._work_blocks = self.allocate_blocks(4)

    def multiply_block(
        self, x: DeviceArray, out: DeviceArray, scale: float = 1.0, *terms: Term
    ) -> None:
        out[:] = sum((weight * block for weight, block in terms), scale * self._sum_series(x))

    def _sum_series(self, x: DeviceArray) -> DeviceArray:
        (first_term, total, next_total, difference), xp = self._work_blocks, self.backend.xp
        self.step.multiply_block(x, first_term)
        total[:] = next_total[:] = first_term
        relaxation = 2 / (1 + np.sqrt(1 - self.real_radius**2))
        for _ in range(self.MAX_TERMS // 4):
            for _ in range(2):
                self.step.multiply_block(
                    total,
                    next_total,
                    relaxation,
                    (relaxation, first_term),
                    (1 - relaxation, next_total),
                )
                self.step.multiply_block(
                    next_total, total, relaxation, (relaxation, first_term), (1 - relaxation, total)
                )
            xp.subtract(total, next_total, out=difference)
            if xp.vdot(difference, difference) <= self.tolerance**2 * xp.vdot(total, total):
                return total
        raise ConvergenceError(
            f"Neumann series did not converge in {self.MAX_TERMS:,} terms; lower beta or alpha"
        )

    @property
    def T(self) -> "Series":
        return Series(self.step.T, self.real_radius, self.tolerance)


def build_power_series(step: sparse.sparray) -> Operator:
    """Return the `Series` of W = `step`, factored as W(I + W)(I + W²)(I + W⁴)⋯ if that is sparse.

    The powers stay sparse on paths and cycles, which need the most terms. Each factor doubles the
    number of terms.
    """
    power, identity = sparse.csr_array(step), sparse.eye_array(step.shape[0])
    product: Operator = Sparse(step)
    for _ in range(int(np.log2(Series.MAX_TERMS))):
        if power.sum(axis=1).max() < Series.TOLERANCE:
            return product
        if np.diff(power.indptr)[power.indices].sum() > 2 * step.nnz:  # Bound on its square's nnz.
            break
        product, power = Product(product, Sparse(identity + power)), power @ power
    return Series(Sparse(step))
