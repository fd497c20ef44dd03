"""Score a pair by the weighted count of its shortest possible paths."""

from collections.abc import Callable
from functools import reduce
from operator import add

import numpy as np
from scipy import sparse

from hopepp.backends.cpu.path_counts import PathCounter
from hopepp.graph.algebra import count_neighbours, get_undirected_adjacency, scale_matrix
from hopepp.graph.graph import Graph
from hopepp.scoring.links import round_mantissa
from hopepp.scoring.scorers import SparseScorer


class PathScorer(SparseScorer):
    """A path counts as the product of its edge weights and of its inner nodes' `node_weights`.

    Paths have `length` steps: by default two, or three across a bipartite graph.
    """

    degree_exponent = 0.0  # About how a score depends on the target's degree, given its paths.

    def __init__(self, graph: Graph, node_weights: np.ndarray, length: int | None = None) -> None:
        self.graph, self.node_weights = graph, node_weights
        # With inferred sides, a pair within one side keeps the score that it has without them.
        default_lengths = [2, 3] if graph.sides_are_inferred else [3 if graph.bipartite else 2]
        self.lengths = [length] if length else default_lengths
        self.adjacency = get_undirected_adjacency(graph) if graph.bipartite else graph.adjacency
        self.counter = PathCounter(self.adjacency, node_weights[:, None], graph.directed)

    def score(self, pairs: np.ndarray) -> np.ndarray:
        counts = self.counter.count_paths(pairs, self.lengths[-1])
        return round_mantissa(counts[self.lengths[0] - 2 :, :, 0].sum(axis=0))

    def score_sparse_rows(self, nodes: np.ndarray) -> sparse.csr_array:
        rows = reduce(add, (self._count_walks(nodes, length) for length in self.lengths))
        rows.data = round_mantissa(rows.data)
        return rows

    def _count_walks(self, nodes: np.ndarray, length: int) -> sparse.csr_array:
        weights = self.node_weights * ~self.counter.is_hub if length == 3 else self.node_weights
        walks = self.adjacency[nodes]
        for _ in range(length - 1):
            walks = scale_matrix(walks, columns=weights) @ self.adjacency
        return walks


def build_neighbour_scorer(
    graph: Graph, weigh_degrees: Callable[[np.ndarray], np.ndarray] = np.reciprocal
) -> PathScorer:
    """Weight each shared neighbour by a function of its degree: by default, resource allocation."""
    return PathScorer(graph, weigh_degrees(np.maximum(count_neighbours(graph), 2.0)))
