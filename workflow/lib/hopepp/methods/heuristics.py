"""Neighbour-counting heuristics: the baselines that an embedding has to beat."""

from typing import ClassVar

import numpy as np
from scipy import sparse

from hopepp.graph.algebra import compute_inverse_power, count_neighbours
from hopepp.graph.graph import Graph
from hopepp.methods.base import Method
from hopepp.scoring.paths import PathScorer, build_neighbour_scorer
from hopepp.scoring.scorers import Scorer, VectorScorer


class Baseline(Method):
    """The methods of this module, which every default comparison includes."""


class CommonNeighbours(Baseline):
    """The number of shared neighbours."""

    title: ClassVar[str] = "Common neighbours"

    def build_scorer(self, graph: Graph, dim: int | None, seed: int) -> Scorer:
        return build_neighbour_scorer(graph, np.ones_like)


class AdamicAdar(Baseline):
    """Shared neighbours, each counted as 1/log(degree)."""

    title: ClassVar[str] = "Adamic–Adar"

    def build_scorer(self, graph: Graph, dim: int | None, seed: int) -> Scorer:
        return build_neighbour_scorer(graph, lambda degrees: 1 / np.log(degrees))


class ResourceAllocation(Baseline):
    """Shared neighbours, each counted as 1/degree."""

    title: ClassVar[str] = "Resource allocation"

    def build_scorer(self, graph: Graph, dim: int | None, seed: int) -> Scorer:
        return build_neighbour_scorer(graph, np.reciprocal)


class Jaccard(Baseline):
    """The shared neighbours as a share of all neighbours of the two."""

    title: ClassVar[str] = "Jaccard"

    def build_scorer(self, graph: Graph, dim: int | None, seed: int) -> Scorer:
        return _JaccardScorer(
            graph.replace_fields(adjacency=graph.adjacency.sign(), weighted=False)
        )


class L3(Baseline):
    """Paths of three steps, each counted as 1/√ of the product of its inner nodes' degrees."""

    title: ClassVar[str] = "L3"

    def build_scorer(self, graph: Graph, dim: int | None, seed: int) -> Scorer:
        return PathScorer(graph, compute_inverse_power(count_neighbours(graph), 0.5), 3)


class PreferentialAttachment(Baseline):
    """The product of the two degrees."""

    title: ClassVar[str] = "Preferential attachment"

    def build_scorer(self, graph: Graph, dim: int | None, seed: int) -> Scorer:
        return VectorScorer(graph, *(graph.adjacency.sum(axis=axis)[:, None] for axis in (1, 0)))


class _JaccardScorer(PathScorer):
    """Nodes on opposite sides share no neighbour, so they score the density between their own."""

    degree_exponent = -0.5

    def __init__(self, graph: Graph) -> None:
        super().__init__(graph, np.ones(graph.n_nodes))
        self.degrees = self.adjacency.sum(axis=1), self.adjacency.sum(axis=0)

    def score(self, pairs: np.ndarray) -> np.ndarray:
        return self._normalise_counts(super().score(pairs), *pairs.T)

    def score_sparse_rows(self, nodes: np.ndarray) -> sparse.csr_array:
        rows = super().score_sparse_rows(nodes)
        sources = np.repeat(nodes, np.diff(rows.indptr))
        rows.data = self._normalise_counts(rows.data, sources, rows.indices)
        return rows

    def _normalise_counts(
        self, counts: np.ndarray, sources: np.ndarray, targets: np.ndarray
    ) -> np.ndarray:
        first, second = self.degrees[0][sources], self.degrees[1][targets]
        possible = first + second - counts
        if (sides := self.graph.sides) is not None:
            possible = np.where(sides[sources] == sides[targets], possible, first * second)
        return counts / np.maximum(possible, 1)
