"""Score the view of a relation through a scorer of the graph that merges all relations."""

import numpy as np

from hopepp.graph.graph import Graph
from hopepp.scoring.scorers import PairwiseScorer, Scorer


class ViewScorer(PairwiseScorer):
    """`nodes` has the index of each of the view's nodes in the graph of `inner`."""

    def __init__(self, graph: Graph, inner: Scorer, nodes: np.ndarray) -> None:
        self.graph, self.inner, self.nodes = graph, inner, nodes
        self.is_known, self.scores_pairs_cheaply = inner.is_known[nodes], inner.scores_pairs_cheaply

    def score(self, pairs: np.ndarray) -> np.ndarray:
        return self.inner.score(self.nodes[pairs])

    def mark_supported(self, pairs: np.ndarray, scores: np.ndarray) -> np.ndarray:
        return self.inner.mark_supported(self.nodes[pairs], scores)
