"""A `Scorer` gives a score to pairs of node indices of one graph."""

from abc import ABC, abstractmethod
from functools import cached_property
from typing import Self

import numpy as np
from scipy import sparse

from hopepp.backends.cpu.dot_products import compute_row_products
from hopepp.graph.algebra import count_neighbours
from hopepp.graph.embedding import Embedding
from hopepp.graph.graph import Graph
from hopepp.graph.non_edges import build_all_pairs
from hopepp.scoring.links import Links

COSINE_TOLERANCE = 1e-6  # A smaller cosine between two vectors in single precision is round-off.


class Scorer(ABC):
    """A higher score is a likelier link. On an undirected graph scores are symmetric."""

    graph: Graph
    scores_pairs_cheaply = True  # False if one pair costs as much as its node's whole row.

    @abstractmethod
    def score(self, pairs: np.ndarray) -> np.ndarray:
        """Return the scores of `pairs`: shape (m, 2) to shape (m,)."""

    def score_rows(self, nodes: np.ndarray) -> np.ndarray:
        """Return the scores from each of `nodes` to every node, shape (len(nodes), n_nodes)."""
        n_nodes = self.graph.n_nodes
        return self.score(build_all_pairs(nodes, np.arange(n_nodes))).reshape(len(nodes), n_nodes)

    def score_masked(self, nodes: np.ndarray, mask: np.ndarray) -> np.ndarray:
        """Return `score_rows(nodes)[mask]`."""
        return self.score_rows(nodes)[mask]

    def mark_supported(self, pairs: np.ndarray, scores: np.ndarray) -> np.ndarray:
        """Mark the scores that have support in the data. The others are never listed.

        A node with neither edges nor features has none, and nor has a score of zero. Such pairs
        tie, so their order would be that of the input file.
        """
        return self.is_known[pairs].all(axis=1) & (scores != 0)

    def score_supported(self, pairs: np.ndarray) -> Links:
        """Return those of `pairs` that have support, and their scores."""
        pairs = pairs[self.is_known[pairs].all(axis=1)]
        scores = self.score(pairs) if len(pairs) else np.empty(0)
        is_supported = self.mark_supported(pairs, scores)
        return pairs[is_supported], scores[is_supported]

    @cached_property
    def is_known(self) -> np.ndarray:
        """Whether the scorer has any information on each node."""
        return count_neighbours(self.graph) > 0


class PairwiseScorer(Scorer):
    """Scorer with a per-pair cost; filter pairs before scoring."""

    def score_masked(self, nodes: np.ndarray, mask: np.ndarray) -> np.ndarray:
        rows, targets = np.nonzero(mask)
        return self.score(np.column_stack([nodes[rows], targets])) if len(rows) else np.empty(0)


class SparseScorer(Scorer):
    """Scorer under which most pairs score zero."""

    @abstractmethod
    def score_sparse_rows(self, nodes: np.ndarray) -> sparse.csr_array:
        """Return `score_rows(nodes)` as a sparse matrix."""

    def score(self, pairs: np.ndarray) -> np.ndarray:
        return self.score_sparse_rows(pairs[:, 0])[np.arange(len(pairs)), pairs[:, 1]]

    def score_rows(self, nodes: np.ndarray) -> np.ndarray:
        return self.score_sparse_rows(nodes).toarray()


class VectorScorer(Scorer):
    """left[u]·right[v], which must be symmetric if the graph is undirected."""

    def __init__(self, graph: Graph, left: np.ndarray, right: np.ndarray) -> None:
        self.graph, self.left, self.right = graph, left, right

    @classmethod
    def from_embedding(cls, graph: Graph, embedding: Embedding) -> Self:
        """Score by source·target, averaged over both directions if `graph` is undirected."""
        if graph.directed or embedding.singular_values is None:
            return cls(graph, embedding.source, embedding.target)
        return cls(graph, embedding.vectors, np.hstack([embedding.target, embedding.source]) / 2)

    def score(self, pairs: np.ndarray) -> np.ndarray:
        pairs = pairs if self.graph.directed else np.sort(pairs)
        return compute_row_products(self.left, self.right, pairs)

    def score_rows(self, nodes: np.ndarray) -> np.ndarray:
        return self.left[nodes].astype(float) @ self.right_float64.T

    def mark_supported(self, pairs: np.ndarray, scores: np.ndarray) -> np.ndarray:
        noise = COSINE_TOLERANCE * self.left_norms[pairs[:, 0]] * self.right_norms[pairs[:, 1]]
        return super().mark_supported(pairs, scores) & (abs(scores) > noise)

    @cached_property
    def right_float64(self) -> np.ndarray:
        return self.right.astype(float)

    @cached_property
    def left_norms(self) -> np.ndarray:
        return _compute_row_norms(self.left)

    @cached_property
    def right_norms(self) -> np.ndarray:
        return _compute_row_norms(self.right)


def _compute_row_norms(vectors: np.ndarray) -> np.ndarray:
    """Accumulate in double precision, without a copy of `vectors`."""
    return np.sqrt(np.einsum("ij,ij->i", vectors, vectors, dtype=float))
