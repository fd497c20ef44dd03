"""Two other embeddings on the same solver. They give a node one vector and ignore direction."""

from typing import ClassVar

import numpy as np
from pydantic import Field
from scipy import sparse
from scipy.special import iv

from hopepp.graph.algebra import (
    compute_inverse_power,
    compute_transition_matrix,
    get_undirected_adjacency,
    normalise_adjacency,
    normalise_rows,
)
from hopepp.graph.embedding import Embedding
from hopepp.graph.graph import Graph
from hopepp.methods.base import SvdEmbedder
from hopepp.scoring.scorers import Scorer, VectorScorer
from hopepp.solver.operators import Sparse
from hopepp.solver.problems import Gram, Symmetric
from hopepp.solver.svd import compute_truncated_svd


class LaplacianEigenmaps(SvdEmbedder):
    """The smoothest solutions of Lx = λDx (Belkin & Niyogi 2003). Pairs are scored by cosine."""

    title: ClassVar[str] = "Laplacian eigenmaps"

    def _compute_embedding(self, graph: Graph, dim: int, seed: int | None) -> Embedding:
        def build_eigenproblem(adjacency: sparse.csr_array) -> Symmetric:
            return Symmetric(Sparse(normalise_adjacency(adjacency)), lambda x: np.maximum(x + 2, 0))

        graph = _symmetrise_graph(graph)
        # Each component's first solution is constant, so it is uninformative and is skipped.
        _, vectors = compute_truncated_svd(
            graph.adjacency, graph.components, build_eigenproblem, dim, seed, skip=1
        )
        return Embedding(
            vectors[:, :dim] * compute_inverse_power(graph.adjacency.sum(axis=1), 0.5)[:, None]
        )

    def build_vector_scorer(self, graph: Graph, embedding: Embedding) -> Scorer:
        return VectorScorer.from_embedding(graph, Embedding(normalise_rows(embedding.vectors)))


class Prone(SvdEmbedder):
    """ProNE (Zhang et al. 2019): a sparse log-ratio matrix's SVD, then a band-pass filter."""

    title: ClassVar[str] = "ProNE"
    order: int = Field(10, ge=2, le=100)
    mu: float = 0.2
    theta: float = 0.5

    def _compute_embedding(self, graph: Graph, dim: int, seed: int | None) -> Embedding:
        graph = _symmetrise_graph(graph)
        total = (compute_transition_matrix(graph.adjacency).sum(axis=0) ** 0.75).sum()

        def build_eigenproblem(adjacency: sparse.csr_array) -> Symmetric:
            ratios = compute_transition_matrix(adjacency)
            noise = ratios.sum(axis=0) ** 0.75 / total
            ratios.data = np.log(ratios.data / noise[ratios.indices])
            return Gram(Sparse(ratios.T))

        values, vectors = compute_truncated_svd(
            graph.adjacency, graph.components, build_eigenproblem, dim, seed
        )
        filtered = self._propagate_vectors(
            graph, normalise_rows(vectors[:, :dim] * np.sqrt(values))
        )
        left, values, _ = np.linalg.svd(filtered, full_matrices=False)
        left[~filtered.any(axis=1)] = 0
        return Embedding(normalise_rows(left * np.sqrt(values)))

    def _propagate_vectors(self, graph: Graph, vectors: np.ndarray) -> np.ndarray:
        """Apply the Chebyshev expansion of a Gaussian filter, in Z = (L − μI)²/2 − I."""
        identity = sparse.eye_array(graph.n_nodes, format="csr")
        looped = graph.adjacency + identity
        shifted = Sparse((1 - self.mu) * identity - compute_transition_matrix(looped))
        before, term = vectors, shifted @ (shifted @ vectors) / 2 - vectors
        smooth = iv(0, self.theta) * before - 2 * iv(1, self.theta) * term
        for degree in range(2, self.order):
            before, term = term, shifted @ (shifted @ term) - 2 * term - before
            smooth += 2 * (-1) ** degree * iv(degree, self.theta) * term
        return Sparse(looped) @ (vectors - smooth)


def _symmetrise_graph(graph: Graph) -> Graph:
    if not graph.directed:
        return graph
    return graph.replace_fields(adjacency=get_undirected_adjacency(graph), directed=False)
