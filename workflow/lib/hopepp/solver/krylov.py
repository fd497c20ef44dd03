"""An orthonormal Krylov basis, extended one block at a time: thick-restart block Lanczos."""

import numpy as np

from hopepp.backends.base import DeviceArray
from hopepp.errors import ConvergenceError
from hopepp.solver.chebyshev import ChebyshevFilter
from hopepp.solver.operators import Operator

MAX_PASSES = 16  # Reorthogonalisation passes per block.


def count_basis_blocks(count: int, bandwidth: int, block_width: int) -> int:
    """Return the capacity, in blocks, of a Krylov basis for `count` eigenpairs."""
    result_blocks = -(-count // block_width)
    return result_blocks + max(3 * result_blocks // 2, 4 * bandwidth + 2)


class KrylovSpace:
    """A Krylov space of the filtered operator F, started from `bandwidth` random vector blocks.

    Its capacity suits `count` eigenpairs. The first `block_count` blocks V and the next `bandwidth`
    blocks W satisfy F·V = [V W]·projection, so the projection's rows for W give all residual norms
    without a product.
    """

    def __init__(
        self,
        operator: Operator,
        polynomial: ChebyshevFilter,
        count: int,
        bandwidth: int,
        rng: np.random.Generator,
    ) -> None:
        self.operator, self.polynomial, self.rng = operator, polynomial, rng
        self.backend, self.block_width = operator.backend, operator.backend.block_width
        self.block_count, self.bandwidth = 0, bandwidth
        capacity = count_basis_blocks(count, bandwidth, self.block_width)
        self.basis = operator.allocate_blocks(capacity + bandwidth)
        self.projection = np.zeros(
            ((capacity + bandwidth) * self.block_width, capacity * self.block_width)
        )
        (self._scratch,) = operator.allocate_blocks(1)
        for index in range(bandwidth):
            # Draw on the host, so that every device runs the same iteration.
            start = rng.standard_normal((operator.size, self.block_width))
            self.basis[index] = self.backend.to_device(start)
            self._orthonormalise_block(index, 0)

    def extend_basis(self) -> None:
        """Run one Lanczos step: filter a block and append its orthonormalised product."""
        index, new_index = self.block_count, self.block_count + self.bandwidth
        self.polynomial.filter_block(
            self.operator, self.basis[index], self.basis[new_index], self._scratch
        )
        coefficients = self._orthonormalise_block(new_index, max(0, index - self.bandwidth))
        columns = slice(index * self.block_width, (index + 1) * self.block_width)
        self.projection[: len(coefficients), columns] = coefficients
        self.block_count += 1

    def compute_ritz_pairs(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Return the Ritz values of F, their coordinates in this basis, and residual norms."""
        size = self.block_count * self.block_width
        values, vectors = np.linalg.eigh(self.projection[:size, :size], UPLO="U")
        return values, vectors, np.linalg.norm(self._get_coupling() @ vectors, axis=0)

    def restart_basis(self, values: np.ndarray, vectors: np.ndarray, indices: np.ndarray) -> None:
        """Truncate the basis to the Ritz pairs at `indices`, which must fill whole blocks."""
        size, retained_blocks = len(indices), len(indices) // self.block_width
        values, vectors = values[indices], vectors[:, indices]
        coupling = self._get_coupling() @ vectors
        self.backend.combine_blocks(
            self.basis[: self.block_count], vectors, self.basis[:retained_blocks]
        )
        for offset in range(self.bandwidth):  # The ranges may overlap, which CuPy does not detect.
            self.basis[retained_blocks + offset] = self.basis[self.block_count + offset]
        self.projection[:] = 0
        self.projection[:size, :size] = np.diag(values)
        self.projection[size : size + len(coupling), :size] = coupling
        self.block_count = retained_blocks

    def _get_coupling(self) -> np.ndarray:
        size = self.block_count * self.block_width
        return self.projection[size : size + self.bandwidth * self.block_width, :size]

    def _orthonormalise_block(self, index: int, first_index: int) -> np.ndarray:
        """Orthonormalise block `index` against its predecessors; return its QR coefficients.

        The first pass starts at `first_index`: the Lanczos recurrence leaves only round-off along
        earlier blocks. Passes repeat until one has no significant cancellation.
        """
        block, width = self.basis[index], self.block_width
        coefficients = np.zeros(((index + 1) * width, width))
        diagonal_block = coefficients[-width:]
        diagonal_block[:] = np.eye(width)
        for _ in range(MAX_PASSES):
            products = self.backend.compute_inner_products(
                self.basis[first_index : index + 1], block
            )
            overlap, gram = products[:-width], products[-width:]
            squared_norms, rotation = np.linalg.eigh(gram - overlap.T @ overlap)
            floor = 5 * float(np.finfo(block.dtype).eps) * gram.trace() + 1e-60
            norms = np.sqrt(np.maximum(squared_norms, floor))
            scaling = rotation / norms
            weights = np.vstack([-overlap @ scaling, scaling])
            self.backend.combine_blocks(
                self.basis[first_index : index + 1], weights, self.basis[index : index + 1]
            )
            coefficients[first_index * width : -width] += overlap @ diagonal_block
            diagonal_block[:] = (rotation * norms).T @ diagonal_block

            # On breakdown, replace each linearly dependent column with a random vector.
            is_deficient = (abs(diagonal_block).max(axis=1) < 1e-20) & (squared_norms < floor)
            if is_deficient.any():
                vectors = self.rng.standard_normal((len(block), is_deficient.sum())) / np.sqrt(
                    len(block)
                )
                block[:, np.flatnonzero(is_deficient).tolist()] = self.backend.to_device(vectors)
                diagonal_block[is_deficient] = 0
            elif first_index == 0 and squared_norms[0] > 0.25 * gram.diagonal().max():
                return coefficients
            first_index = 0
        raise ConvergenceError(
            f"Krylov basis is rank-deficient after {MAX_PASSES} reorthogonalisation passes; "
            "change the seed (random_state)"
        )


def compute_residuals(
    operator: Operator, basis: DeviceArray, count: int
) -> tuple[np.ndarray, np.ndarray]:
    """Return the Rayleigh quotients and true residual norms of the first `count` basis vectors."""
    (product,), backend = operator.allocate_blocks(1), operator.backend
    values, residuals = [], []
    for block in basis:
        operator.multiply_block(block, product)
        values.append(backend.compute_inner_products(block[None], product).diagonal())
        backend.subtract_product(block, np.diag(values[-1]), product)
        residuals.append(np.sqrt(backend.compute_inner_products(product[None], product).diagonal()))
    return np.concatenate(values)[:count], np.concatenate(residuals)[:count]
