"""Degrees, clustering and components of a pair's endpoints."""

from dataclasses import dataclass

import numpy as np

from hopepp.features.base import (
    Columns,
    Explainer,
    FeatureGroup,
    GraphContext,
    Reason,
    gather_endpoint_columns,
)
from hopepp.scoring.scorers import Scorer, VectorScorer


@dataclass(eq=False)
class NodeStatistics(FeatureGroup):
    def __post_init__(self) -> None:
        context, graph = self.context, self.context.rank_weighted_graph
        adjacency, components = context.simple_graph.adjacency, context.simple_graph.components
        self._strengths = [graph.adjacency.sum(axis=axis) for axis in (1, 0)]
        self._node_columns = {
            "degree": context.degrees,
            "clustering": context.clustering,
            "neighbour_degree": context.neighbour_degrees,
            "neighbour_clustering": adjacency @ context.clustering / context.divisors,
            "neighbour_share": adjacency @ (1 / context.divisors),
            "component_size": np.bincount(components)[components],
        }
        if graph.directed or graph.weighted:
            self._node_columns |= zip(("out_strength", "in_strength"), self._strengths, strict=True)

    def compute_columns(self, pairs: np.ndarray) -> Columns:
        return {
            "degree_product": self.context.degrees[pairs].prod(axis=1, dtype=float),
            "degree_ratio": np.divide(*self.context.divisors[pairs.T]),
            "same_component": np.equal(*self.context.simple_graph.components[pairs.T]),
        } | gather_endpoint_columns(self._node_columns, pairs)

    def get_explainer(self, column: str) -> Explainer:
        return explain_degrees

    def build_candidate_generators(self) -> list[Scorer]:
        return [VectorScorer(self.context.graph, *(x[:, None] for x in self._strengths))]


def explain_degrees(context: GraphContext, source: int, target: int) -> Reason:
    names, degrees = context.graph.captions, context.degrees
    first, second = (f"{names[node]} has {degrees[node]:,}" for node in (source, target))
    median = np.median(degrees[degrees > 0])
    return Reason(f"their numbers of partners ({first} and {second}; the median is {median:g})")
