"""The interface of a group of features, and the per-graph data that all groups share."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import sparse
lazy from scipy.stats import rankdata

from hopepp.backends.cpu.metapaths import Arcs
from hopepp.backends.cpu.path_counts import PathCounter
from hopepp.features.attribute_encoding import EncodedAttributes
from hopepp.features.typed_arcs import build_arcs
from hopepp.graph.algebra import mark_linked_nodes, to_undirected_unweighted
from hopepp.graph.graph import Graph
from hopepp.graph.relations import Target
from hopepp.scoring.scorers import Scorer

type Columns = dict[str, np.ndarray]  # One value per pair under each column name.
type Explainer = Callable[[GraphContext, int, int], Reason | None]


class EvidencePath(NamedTuple):
    """The nodes between a pair's endpoints. Step `similarity_step`, if any, is not an edge.

    A typed path has the relation of each step, and its nodes are indices in the target's evidence.
    """

    inner: tuple[int, ...]
    similarity_step: int | None = None
    relations: tuple[str, ...] = ()


class Reason(NamedTuple):
    text: str
    paths: tuple[EvidencePath, ...] = ()


@dataclass(frozen=True, eq=False)
class GraphContext:
    """A graph and its derived data, each computed on first use.

    Attributes:
        encodings: The selected sources of node features.
        cache: What `FeatureGroup.export_cache` returned for this same graph, if anything.
    """

    graph: Graph
    encodings: Sequence[EncodedAttributes] = ()
    cache: Mapping[str, np.ndarray] = field(default_factory=dict)

    @cached_property
    def simple_graph(self) -> Graph:
        """The graph without weights or directions."""
        return to_undirected_unweighted(self.graph)

    @cached_property
    def rank_weighted_graph(self) -> Graph:
        """The graph with ranks as weights, so that one set of defaults suits any scale."""
        if not self.graph.weighted:
            return self.graph
        adjacency = self.graph.adjacency.copy()
        adjacency.data = 0.25 + rankdata(adjacency.data) / adjacency.nnz
        return self.graph.replace_fields(adjacency=adjacency)

    @cached_property
    def degrees(self) -> np.ndarray:
        """The degrees in `simple_graph`."""
        return np.diff(self.simple_graph.adjacency.indptr)

    @cached_property
    def divisors(self) -> np.ndarray:
        """`degrees` as floats, with 1 for an isolated node."""
        return np.maximum(self.degrees, 1.0)

    @cached_property
    def neighbour_degrees(self) -> np.ndarray:
        return self.simple_graph.adjacency @ self.degrees / self.divisors

    @cached_property
    def clustering(self) -> np.ndarray:
        """The local clustering coefficients of `simple_graph`."""
        edges, n_nodes = self.simple_graph.edges, self.graph.n_nodes
        counter = PathCounter(self.simple_graph.adjacency, np.ones((n_nodes, 1)))
        triangle_counts = np.repeat(counter.count_paths(edges, 2)[0, :, 0], 2)
        wedge_counts = np.maximum(self.degrees * (self.degrees - 1.0), 1)
        return np.bincount(edges.ravel(), triangle_counts, n_nodes) / wedge_counts

    @cached_property
    def is_linked(self) -> np.ndarray:
        """Whether each node has an edge, of any relation."""
        return mark_linked_nodes(self.simple_graph)

    @property
    def target(self) -> Target:
        assert self.graph.target
        return self.graph.target

    @cached_property
    def arcs(self) -> Arcs:
        return build_arcs(self.graph)

    @cached_property
    def step_degrees(self) -> sparse.csr_array:
        """The number of `arcs`, by the view's node and by step."""
        arrays = np.ones(len(self.arcs.steps), np.float32), self.arcs.steps, self.arcs.indptr
        shape = self.target.evidence.n_nodes, len(self.arcs.inverses)
        degrees = sparse.csr_array(arrays, shape)[self.target.nodes]
        degrees.sum_duplicates()
        return degrees

    @cached_property
    def captions(self) -> np.ndarray:
        """The captions of the target's evidence nodes."""
        return self.target.evidence.replace_fields(display_names=self.graph.display_names).captions

    def order_pairs(self, pairs: np.ndarray) -> np.ndarray:
        """Return a copy with undirected pairs by side, or else with the lower degree first."""
        pairs = np.array(pairs, dtype=np.int64)
        if not self.graph.directed:
            pairs.sort(axis=1)
            is_reversed = self._sort_keys[pairs[:, 0]] > self._sort_keys[pairs[:, 1]]
            pairs[is_reversed] = pairs[is_reversed, ::-1]
        return pairs

    @cached_property
    def _sort_keys(self) -> np.ndarray:
        tie_breaks = self.neighbour_degrees / (self.neighbour_degrees.max() + 1)
        return self.degrees + tie_breaks if self.graph.sides is None else self.graph.sides


@dataclass(eq=False)
class FeatureGroup(ABC):
    """Named feature columns on one graph, with their candidate generators and explanation.

    Every field but `context` is a constant that the columns depend on. A model file stores these
    as JSON, and a loaded model uses the stored values. Precompute in `__post_init__`.

    Attributes:
        version: Increment it when the code changes a column's meaning, and keep computing the old
            meaning for lower values, which come from saved models.
    """

    context: GraphContext
    version: int = 1

    @classmethod
    def is_applicable(cls, context: GraphContext) -> bool:
        return True

    @abstractmethod
    def compute_columns(self, pairs: np.ndarray) -> Columns:
        """Return columns of shape (m,) for `pairs`, int64 node indices of shape (m, 2).

        The names must not depend on `pairs`, nor a value on the other pairs of the call.
        """

    @abstractmethod
    def get_explainer(self, column: str) -> Explainer:
        """Return the function that words a reason. Columns that share one sum their SHAP values."""

    def list_sources(self, column: str) -> list[str]:
        """Return the relations or feature sources that share a column's contribution equally."""
        target = self.context.graph.target
        return [target.name if target else "the network"]

    def build_candidate_generators(self) -> list[Scorer]:
        """Return cheap scorers whose best pairs are likely to rank high by this group.

        Without one, a whole-graph search finds such pairs only by mutation or exhaustively.
        """
        return []

    def export_cache(self) -> dict[str, np.ndarray]:
        """Return costly arrays for a model file to store, with keys unique among all groups."""
        return {}


def gather_endpoint_columns(node_columns: Columns, pairs: np.ndarray) -> Columns:
    """Return `source_NAME`, then `target_NAME`, for each per-node array."""
    return {
        f"{role}_{name}": values[nodes]
        for role, nodes in zip(("source", "target"), pairs.T, strict=True)
        for name, values in node_columns.items()
    }
