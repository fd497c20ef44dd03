"""Score through a copy of the graph whose nodes are in another order."""

import numpy as np

from hopepp.graph.graph import Graph
from hopepp.scoring.scorers import PairwiseScorer, Scorer


class PermutedScorer(PairwiseScorer):
    """Adapts `inner`, a scorer of `graph.select_nodes(order)`, to the indices of `graph`."""

    def __init__(self, graph: Graph, inner: Scorer, order: np.ndarray) -> None:
        self.graph, self.inner, self.order, self.inverse = graph, inner, order, np.argsort(order)
        self.is_known = inner.is_known[self.inverse]

    def score(self, pairs: np.ndarray) -> np.ndarray:
        return self.inner.score(self.inverse[pairs])


def unwrap_scorer(scorer: Scorer) -> tuple[Scorer, np.ndarray]:
    """Return the scorer inside any permutation, and each node's index there."""
    if isinstance(scorer, PermutedScorer):
        return scorer.inner, scorer.inverse
    return scorer, np.arange(scorer.graph.n_nodes)
