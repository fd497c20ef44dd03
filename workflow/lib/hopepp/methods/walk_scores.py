"""The entries of the Katz and RWR matrices as scores, with no factorisation."""

from typing import ClassVar

import numpy as np
from scipy import sparse

from hopepp.backends.base import DEFAULT_BLOCK_WIDTH
from hopepp.graph.algebra import compute_transition_matrix
from hopepp.graph.graph import Graph
from hopepp.methods.base import Method
from hopepp.methods.embeddings.proximities import resolve_beta
from hopepp.methods.parameters import ALPHA, Beta
from hopepp.runtime.progress import show_progress
from hopepp.runtime.validation import Fraction
from hopepp.scoring.links import round_mantissa
from hopepp.scoring.scorers import Scorer
from hopepp.solver.operators import Series, Sparse


class KatzScore(Method):
    """The entry of Eq. 5's matrix. β is 0.5/ρ(A) unless given."""

    title: ClassVar[str] = "Katz score"
    beta: Beta = None

    def build_scorer(self, graph: Graph, dim: int | None, seed: int) -> Scorer:
        beta, radius = resolve_beta(graph, self.beta)
        return _RowScorer(graph, beta * graph.adjacency, radius, np.ones(graph.n_nodes), 1.0)


class RwrScore(Method):
    """The entry of Eq. 4's matrix, averaged over both directions if the graph has none."""

    title: ClassVar[str] = "RWR score"
    alpha: Fraction = ALPHA

    def build_scorer(self, graph: Graph, dim: int | None, seed: int) -> Scorer:
        step = compute_transition_matrix(graph.adjacency, self.alpha)
        return _RowScorer(graph, step, self.alpha, graph.adjacency.sum(axis=1), 1 - self.alpha)


class _RowScorer(Scorer):
    """Computes the requested rows of S, one vector block at a time, where S = scale·Σ stepᵗ.

    On an undirected graph mass[u]·S[u, v] = mass[v]·S[v, u], so one row gives both directions.
    """

    scores_pairs_cheaply = False

    def __init__(
        self, graph: Graph, step: sparse.csr_array, radius: float, mass: np.ndarray, scale: float
    ) -> None:
        self.graph, self.scale = graph, scale
        self.back_step, self.radius = Sparse(step.T), 0.0 if graph.directed else radius
        self.mass = np.where(mass > 0, mass, 1)

    def score(self, pairs: np.ndarray) -> np.ndarray:
        if not self.graph.directed:  # Starting from the more frequent endpoint needs fewer rows.
            counts = np.bincount(pairs.ravel())
            pairs = np.where(
                (counts[pairs[:, 1]] > counts[pairs[:, 0]])[:, None], pairs[:, ::-1], pairs
            )
        sources, positions = np.unique(pairs[:, 0], return_inverse=True)
        order = np.argsort(positions)
        batches = np.split(
            order,
            positions[order].searchsorted(
                np.arange(DEFAULT_BLOCK_WIDTH, len(sources), DEFAULT_BLOCK_WIDTH)
            ),
        )
        scores = np.empty(len(pairs))
        for index, batch in enumerate(show_progress(batches, label="walking")):
            rows = self.score_rows(
                sources[index * DEFAULT_BLOCK_WIDTH : (index + 1) * DEFAULT_BLOCK_WIDTH]
            )
            scores[batch] = rows[positions[batch] % DEFAULT_BLOCK_WIDTH, pairs[batch, 1]]
        return scores

    def score_rows(self, nodes: np.ndarray) -> np.ndarray:
        starts = np.zeros((self.graph.n_nodes, len(nodes)))
        starts[nodes, np.arange(len(nodes))] = self.scale
        rows = (Series(self.back_step, self.radius) @ starts).T
        if not self.graph.directed:
            rows = rows * (1 + self.mass[nodes, None] / self.mass) / 2
        return round_mantissa(rows)
