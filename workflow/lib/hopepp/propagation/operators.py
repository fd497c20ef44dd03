"""The paper's proximities, applied to seed vectors."""

from dataclasses import dataclass

import numpy as np

from hopepp.graph.algebra import compute_transition_matrix
from hopepp.graph.graph import Graph
from hopepp.methods.base import Method
from hopepp.methods.embeddings.proximities import HopePlusPlus, Katz, Rwr, resolve_beta
from hopepp.solver.operators import Series, Sparse


@dataclass(frozen=True)
class Propagator:
    """Sᵀ = `identity_weight`·I + `series_weight`·(the `Series` of `step`), for a proximity S."""

    step: Sparse
    real_radius: float
    identity_weight: float
    series_weight: float

    @classmethod
    def from_method(cls, graph: Graph, method: Method) -> Propagator:
        if isinstance(method, Katz):
            beta, radius = resolve_beta(graph, method.beta)
            step, weights = beta * graph.adjacency, (0.0, 1.0)
        else:
            assert isinstance(method, Rwr | HopePlusPlus)
            shift = 1 + getattr(method, "sigma", 0)
            radius, scale = method.alpha / shift, (1 - method.alpha) / shift
            step, weights = compute_transition_matrix(graph.adjacency, radius), (scale, scale)
        return cls(Sparse(step.T), 0.0 if graph.directed else radius, *weights)

    def propagate(self, seeds: np.ndarray, tolerance: float = Series.TOLERANCE) -> np.ndarray:
        """Return Sᵀ·`seeds`, which has one row per node and one column per seed set."""
        walked = Series(self.step, self.real_radius, tolerance) @ seeds
        walked = np.maximum(walked, 0)  # Round-off can be negative.
        return self.identity_weight * seeds + self.series_weight * walked
