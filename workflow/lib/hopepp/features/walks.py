"""Local random walks from each endpoint of a pair."""

from dataclasses import dataclass

import numpy as np

from hopepp.backends.cpu.neighbourhoods import WALK_COLUMNS, compute_walks
from hopepp.features.base import Columns, Explainer, GraphContext, Reason
from hopepp.features.votes import NeighbourhoodFeatures


@dataclass(eq=False)
class WalkFeatures(NeighbourhoodFeatures):
    """Personalised PageRank by local push.

    Attributes:
        damping: The probability that a walk takes another step.
        total_steps: The step budget of all nodes together. One node's is clipped to the two limits.
    """

    sweep_count: int = 8
    damping: float = 0.9
    total_steps: int = 50_000_000
    min_steps: int = 100
    max_steps: int = 5000

    def compute_columns(self, pairs: np.ndarray) -> Columns:
        budget = self.total_steps / self.context.graph.n_nodes
        walk = int(np.clip(budget, self.min_steps, self.max_steps)), self.sweep_count, self.damping
        return self._run_both_directions(compute_walks, WALK_COLUMNS, pairs, walk)

    def get_explainer(self, column: str) -> Explainer:
        return explain_walks


def explain_walks(context: GraphContext, source: int, target: int) -> Reason | None:
    if context.graph.components[source] != context.graph.components[target]:
        return None
    return Reason("a short random walk from one often reaches the other")
