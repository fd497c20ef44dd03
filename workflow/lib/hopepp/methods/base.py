"""The interfaces of methods and fitted models. A method's fields are its parameters."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from time import perf_counter
from typing import ClassVar, Literal, Self

import numpy as np
from pydantic import Field

from hopepp.backends.devices import load_backend, use_device
from hopepp.errors import HopeppError
from hopepp.graph.embedding import Embedding
from hopepp.graph.graph import Graph
from hopepp.methods.parameters import DEVICE, DIM, Device
from hopepp.runtime.validation import Settings
from hopepp.scoring.scorers import Scorer, VectorScorer

type Arrays = dict[str, np.ndarray]
Evidence = Literal["typed", "merged", "none"]


class Method(Settings):
    """A way to score node pairs. `title` names it in figures and tables.

    A method that learns nothing transferable to another graph implements `build_scorer`. One that
    does overrides `fit` and `load_model`, with a subclass of `FittedModel`.
    """

    title: ClassVar[str]

    def fit(self, graph: Graph, dim: int | None, seed: int) -> "FittedModel":
        """Learn from `graph` alone. Only embeddings use `dim`."""
        return FittedModel(self, dim, seed)

    def load_model(self, graph: Graph, dim: int | None, seed: int, arrays: Arrays) -> "FittedModel":
        """Return the model whose `to_arrays` gave `arrays`, when it was bound to `graph`."""
        return FittedModel(self, dim, seed)

    def build_scorer(self, graph: Graph, dim: int | None, seed: int) -> Scorer:
        """Fit on `graph`, and bind the model to it."""
        return self.fit(graph, dim, seed).bind(graph)

    def resolve_for_split(self, dataset: str, repeat: int) -> Self:
        """Return this method as configured for one training graph of an evaluation."""
        return self

    @property
    def uses_features(self) -> bool:
        return False

    def get_evidence(self) -> Evidence:
        """Return how the method reads the other relations, if it predicts one of a typed graph."""
        return "merged"

    def check_prerequisites(self) -> None:
        """Raise now what would otherwise stop an evaluation after other methods have run."""

    def list_files(self, dims: Sequence[int]) -> list[Path]:
        """Return the user's files that a fit reads."""
        return []


@dataclass(frozen=True, eq=False)
class FittedModel:
    """The result of a fit, which can be bound to any graph of the same kind.

    This base class has no learnt state: embeddings and heuristics are functions of the graph.
    """

    method: Method
    dim: int | None
    seed: int

    def bind(self, graph: Graph) -> Scorer:
        """Return a scorer of `graph`, without training."""
        return self.method.build_scorer(graph, self.dim, self.seed)

    def refit(self, graph: Graph) -> "FittedModel":
        """Return a new model with the same settings, fitted on `graph`."""
        return self.method.fit(graph, self.dim, self.seed)

    def hold_out(self, edges: np.ndarray, cutoff: float = np.inf) -> "FittedModel":
        """Return the model as trained without `edges`, shape (m, 2), or rows after `cutoff`."""
        return self

    def to_arrays(self, scorer: Scorer) -> Arrays:
        """Return the learnt state, and what would be costly to recompute for `scorer`'s graph."""
        return {}


class DeviceMethod(Method):
    """A method that runs the solver, on `device`."""

    device: Device = Field(DEVICE, repr=False, exclude_if=lambda device: device == DEVICE)

    def check_prerequisites(self) -> None:
        load_backend(self.device)


class Embedder(Method):
    """A method that gives every node a vector.

    `is_nested` says that the vectors are source and target halves, which can be truncated to any
    lower dimension.
    """

    is_nested: ClassVar[bool] = False

    @abstractmethod
    def _compute_embedding(self, graph: Graph, dim: int, seed: int | None) -> Embedding: ...

    def embed(self, graph: Graph, dim: int | None = None, seed: int | None = 0) -> Embedding:
        dim = get_default_dim(graph) if dim is None else dim
        self.check_dim(dim, graph.n_nodes)
        return self._compute_embedding(graph, dim, seed)

    def embed_for_scoring(
        self, graph: Graph, dims: Sequence[int], seed: int
    ) -> dict[int, Embedding]:
        """Return the fewest embeddings that serve all `dims`, in single precision.

        Rounding halves what the workflow stores, and gives nodes with the same neighbours the
        same scores exactly.
        """
        for dim in dims:
            self.check_dim(dim, graph.n_nodes)
        start_time, dims = perf_counter(), [max(dims)] if self.is_nested else dims
        exact = (self.embed(graph, dim, seed) for dim in dims)
        rounded = [(x.vectors.astype(np.float32), x.singular_values) for x in exact]
        timing = {"seconds": perf_counter() - start_time}
        return {dim: Embedding(*part, timing) for dim, part in zip(dims, rounded, strict=True)}

    def build_scorer(self, graph: Graph, dim: int | None, seed: int) -> Scorer:
        dim = get_default_dim(graph) if dim is None else dim
        return self.build_vector_scorer(graph, self.embed_for_scoring(graph, [dim], seed)[dim])

    def build_vector_scorer(self, graph: Graph, embedding: Embedding) -> Scorer:
        """Return the scorer that this method's vectors are designed for."""
        return VectorScorer.from_embedding(graph, embedding)

    def check_dim(self, dim: int, n_nodes: int) -> None:
        if not isinstance(dim, int | np.integer) or dim < 1:
            raise HopeppError(f"the dimension must be a positive whole number, not {dim!r}")
        if self.is_nested and dim % 2:
            raise HopeppError(
                f"the dimension must be even, not {dim}: half is for a node as source and half "
                f"as target; use {dim + 1}"
            )
        limit = 2 * n_nodes if self.is_nested else n_nodes
        if dim > limit:
            raise HopeppError(
                f"the dimension {dim} is too large for {n_nodes} nodes; use at most {limit}"
            )


class SvdEmbedder(DeviceMethod, Embedder):
    """An embedding that comes from the solver's truncated SVD."""

    def embed(self, graph: Graph, dim: int | None = None, seed: int | None = 0) -> Embedding:
        with use_device(self.device):
            return super().embed(graph, dim, seed)


def get_default_dim(graph: Graph) -> int:
    """Return 128, or less on a small graph, where a rank near n would only repeat the edges."""
    return min(DIM, max(2, graph.n_nodes // 4 * 2))
