"""Two reductions of the SVD of a matrix S to a symmetric eigenproblem.

Arrays hold a batch of components of equal size: eigenvalues are batch×r on the host, and vectors
are batch×size×r on the operator's device.
"""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from hopepp.backends.base import DeviceArray
from hopepp.solver.operators import Operator, Product

Weight = Callable[[np.ndarray], np.ndarray]


@dataclass(frozen=True)
class Symmetric:
    """S = weight(operator), with the eigenvectors of `operator` and the eigenvalues weight(λ).

    Lanczos converges to the two ends of the spectrum, so |weight| must be largest there. If it has
    an interior maximum, set `is_peaked`, which selects the dense solver.
    """

    operator: Operator
    weight: Weight = np.positive
    is_peaked: bool = field(default=False, kw_only=True)

    def compute_selection_key(self, eigenvalues: np.ndarray) -> np.ndarray:
        """Return the singular values of S that correspond to `eigenvalues`."""
        return abs(self.weight(eigenvalues))

    def compute_right_vectors(
        self, values: np.ndarray, left: DeviceArray
    ) -> tuple[np.ndarray, DeviceArray]:
        """Return the eigenvalues, refined where possible, and the right singular vectors."""
        signs = np.where(self.weight(values) < 0, -1.0, 1.0)[:, None]
        return values, left * self.operator.backend.to_device(signs)


class Gram(Symmetric):
    """The eigenproblem of FᵀF, for F = `factor`. Its eigenvectors u are S's left singular vectors.

    Fu is parallel to the right singular vector. This holds for F = Sᵀ, with singular values
    `weight`(λ) = √λ, and for F = S⁻¹, with 1/√λ.
    """

    def __init__(self, factor: Operator, weight: Weight = np.sqrt) -> None:
        tiny = np.finfo(float).tiny  # Round-off can push an eigenvalue of FᵀF below zero.
        super().__init__(Product(factor.T, factor), lambda x: weight(np.maximum(x, tiny)))
        self.factor = factor

    def compute_right_vectors(
        self, values: np.ndarray, left: DeviceArray
    ) -> tuple[np.ndarray, DeviceArray]:
        backend = self.factor.backend
        right = self.factor.multiply_columns(left.reshape(-1, left.shape[2])).reshape(left.shape)
        # ‖Fu‖² is more accurate than the computed eigenvalue of FᵀF.
        squared_norms = backend.to_host(backend.xp.einsum("bij,bij->bj", right, right))
        right /= backend.to_device(np.sqrt(np.where(squared_norms > 0, squared_norms, 1))[:, None])
        return squared_norms, right
