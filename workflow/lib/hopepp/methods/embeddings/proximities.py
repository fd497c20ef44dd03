"""HOPE: the truncated SVD of a proximity matrix S, for each S of Coşkun 2022 and Ou et al. 2016.

A proximity only says which eigenproblem gives its SVD. To add one, write its class here and
list it in `registry.METHODS`.
"""

from abc import abstractmethod
from functools import partial
from typing import ClassVar, Self

import numpy as np
from pydantic import Field
from scipy import sparse

from hopepp.errors import HopeppError
from hopepp.graph.algebra import (
    compute_inverse_power,
    compute_mean_degrees,
    compute_transition_matrix,
    scale_matrix,
)
from hopepp.graph.embedding import Embedding
from hopepp.graph.graph import Graph
from hopepp.methods.base import SvdEmbedder
from hopepp.methods.parameters import ALPHA, SIGMA, Beta, Sigma
from hopepp.runtime.validation import Fraction
from hopepp.scoring.scorers import Scorer
from hopepp.solver.operators import Product, Sparse, build_power_series
from hopepp.solver.problems import Gram, Symmetric
from hopepp.solver.radius import compute_spectral_norm, compute_spectral_radius
from hopepp.solver.svd import compute_truncated_svd


class Proximity(SvdEmbedder):
    """Embeds as H = [U√Σ, V√Σ], where UΣVᵀ is the best approximation of S at rank dim/2."""

    is_nested: ClassVar[bool] = True  # A lower dimension is a prefix of a higher one.

    @abstractmethod
    def pose(self, adjacency: sparse.csr_array, directed: bool) -> Symmetric:
        """Return the eigenproblem that gives S's SVD. `adjacency` may be some components only."""

    def resolve_for_graph(self, graph: Graph) -> Self:
        """Return this proximity with the parameters that depend on the whole graph filled in."""
        return self

    def _compute_embedding(self, graph: Graph, dim: int, seed: int | None) -> Embedding:
        proximity = self.resolve_for_graph(graph)
        pose = partial(proximity.pose, directed=graph.directed)
        values, vectors = compute_truncated_svd(
            graph.adjacency, graph.components, pose, dim // 2, seed
        )
        vectors *= np.tile(np.sqrt(values), 2)
        return Embedding(vectors, values, proximity.model_dump())


class Rwr(Proximity):
    """Random walk with restart, Eq. 4: S = (1−α)(I − αP)⁻¹."""

    title: ClassVar[str] = "RWR"
    alpha: Fraction = ALPHA

    def pose(self, adjacency: sparse.csr_array, directed: bool) -> Symmetric:
        return _build_shifted_walk_problem(adjacency, self.alpha, 0.0)


class HopePlusPlus(Proximity):
    """HOPE++, Eq. 9: S = (1−α)((1+σ)I − αP)⁻¹."""

    title: ClassVar[str] = "HOPE++"
    alpha: Fraction = ALPHA
    sigma: Sigma = SIGMA

    def pose(self, adjacency: sparse.csr_array, directed: bool) -> Symmetric:
        return _build_shifted_walk_problem(adjacency, self.alpha, self.sigma)


def build_walk_matrix(adjacency: sparse.csr_array, alpha: float, sigma: float) -> sparse.csr_array:
    """Return M = (1+σ)I − αP."""
    identity = sparse.eye_array(adjacency.shape[0], format="csr")
    return compute_transition_matrix(adjacency, -alpha) + (1 + sigma) * identity


def _build_shifted_walk_problem(adjacency: sparse.csr_array, alpha: float, sigma: float) -> Gram:
    # The top singular triplets of (1−α)M⁻¹ are the bottom ones of M, so nothing is inverted.
    return Gram(
        Sparse(build_walk_matrix(adjacency, alpha, sigma)), lambda x: (1 - alpha) / np.sqrt(x)
    )


class Katz(Proximity):
    """Katz index, Eq. 5: S = (I − βA)⁻¹βA. β is 0.5/ρ(A) unless given."""

    title: ClassVar[str] = "Katz"
    beta: Beta = None
    allow_divergence: bool = Field(False, repr=False)

    def resolve_for_graph(self, graph: Graph) -> Self:
        if not self.allow_divergence:
            return self.model_copy(update={"beta": resolve_beta(graph, self.beta)[0]})
        if self.beta is None or graph.directed:
            raise HopeppError("allow_divergence needs a beta, and an undirected graph")
        return self

    def pose(self, adjacency: sparse.csr_array, directed: bool) -> Symmetric:
        if directed:
            return Gram(build_power_series(self.beta * adjacency.T))
        # An estimate of an eigenvalue can pass the pole at 1. It then gets the highest weight.
        return Symmetric(
            Sparse(self.beta * adjacency),
            lambda x: x / (1 - x if self.allow_divergence else np.maximum(1 - x, 1e-16)),
            is_peaked=self.allow_divergence,
        )


def resolve_beta(graph: Graph, beta: float | None) -> tuple[float, float]:
    """Return β and βρ(A), with the default β for None. Raise if the Katz series diverges."""
    arguments = graph.adjacency, graph.components, graph.directed
    radius = compute_spectral_radius(*arguments)
    if beta is None:
        beta = 0.5 / (radius or compute_spectral_norm(*arguments) or 1)  # Without a cycle, ρ is 0.
    if beta * radius >= 1 - 1e-12:
        raise HopeppError(
            f"Katz diverges at beta = {beta:g}: on this graph beta must be below "
            f"1/ρ(A) = {1 / radius:.6g}; leave it unset for half of that"
        )
    return beta, beta * radius


class _TwoHopProximity(Proximity):
    def build_vector_scorer(self, graph: Graph, embedding: Embedding) -> Scorer:
        graph = graph.drop_inferred_sides()
        if graph.bipartite:
            raise HopeppError(
                f"{self.title} counts paths of two steps, and none joins the sides of a "
                "bipartite graph; use katz, rwr or hopepp"
            )
        return super().build_vector_scorer(graph, embedding)


class Cn(_TwoHopProximity):
    """Common neighbours, Eq. 2: S = A²."""

    title: ClassVar[str] = "HOPE-CN"

    def pose(self, adjacency: sparse.csr_array, directed: bool) -> Symmetric:
        step = Sparse(adjacency)
        return Gram(Product(step, step).T) if directed else Symmetric(step, np.square)


class Aa(_TwoHopProximity):
    """The paper's Adamic–Adar, Eq. 3: S = AD⁻¹A."""

    title: ClassVar[str] = "HOPE-AA"

    def pose(self, adjacency: sparse.csr_array, directed: bool) -> Symmetric:
        second_step = scale_matrix(
            adjacency, rows=compute_inverse_power(compute_mean_degrees(adjacency))
        )
        paths = Product(Sparse(adjacency), Sparse(second_step))
        return Gram(paths.T) if directed else Symmetric(paths, lambda x: np.maximum(x, 0))


class Adjacency(Proximity):
    """The adjacency matrix itself: S = A."""

    title: ClassVar[str] = "Adjacency SVD"

    def pose(self, adjacency: sparse.csr_array, directed: bool) -> Symmetric:
        return Gram(Sparse(adjacency.T)) if directed else Symmetric(Sparse(adjacency))
