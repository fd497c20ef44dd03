"""Paths that follow weights and directions, and the reverse arc."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from hopepp.backends.cpu.path_counts import MAX_FANOUT, PathCounter
from hopepp.features.base import (
    Columns,
    EvidencePath,
    Explainer,
    FeatureGroup,
    GraphContext,
    Reason,
)
from hopepp.features.paths import WEIGHTINGS, name_path_counts
from hopepp.graph.algebra import scale_matrix
from hopepp.graph.graph import Graph
from hopepp.scoring.paths import build_neighbour_scorer
from hopepp.scoring.scorers import Scorer, SparseScorer


@dataclass(eq=False)
class ArcFeatures(FeatureGroup):
    max_fanout: int = MAX_FANOUT

    @classmethod
    def is_applicable(cls, context: GraphContext) -> bool:
        return context.graph.directed or context.graph.weighted

    def __post_init__(self) -> None:
        self._graph = graph = self.context.rank_weighted_graph
        weights = np.column_stack([1 / self.context.divisors, self.context.divisors**-0.5])
        self._counter = PathCounter(graph.adjacency, weights, graph.directed, self.max_fanout)

    def compute_columns(self, pairs: np.ndarray) -> Columns:
        columns = name_path_counts(self._counter.count_paths(pairs), WEIGHTINGS[:2])
        if self._graph.directed:
            counts = self._counter.count_paths(pairs[:, ::-1])
            columns |= name_path_counts(counts, WEIGHTINGS[:2], "back_")
            columns["reverse_arc"] = self._graph.adjacency[pairs[:, 1], pairs[:, 0]]
        return columns

    def get_explainer(self, column: str) -> Explainer:
        return explain_arcs

    def build_candidate_generators(self) -> list[Scorer]:
        graph = self._graph
        reverse_arcs = [_ReverseArcScorer(graph, self.context.degrees)] if graph.directed else []
        return [*reverse_arcs, build_neighbour_scorer(graph)]


class _ReverseArcScorer(SparseScorer):
    """Scores the pairs that are linked in the opposite direction, by their degrees."""

    def __init__(self, graph: Graph, degrees: np.ndarray) -> None:
        self.graph, self._matrix = graph, scale_matrix(graph.adjacency.T.tocsr(), degrees, degrees)

    def score_sparse_rows(self, nodes: np.ndarray) -> sparse.csr_array:
        return self._matrix[nodes]


def explain_arcs(context: GraphContext, source: int, target: int) -> Reason:
    graph = context.graph
    if graph.directed and graph.adjacency[target, source]:
        text = f"{graph.captions[target]} already links to {graph.captions[source]}"
        return Reason(text, (EvidencePath(()),))
    kinds = ["directions"] * graph.directed + ["weights"] * graph.weighted
    return Reason(f"the {' and '.join(kinds)} of the edges around them fit")
