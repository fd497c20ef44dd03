"""Hold out random edges, or all edges of random nodes."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from hopepp.errors import HopeppError
from hopepp.graph.algebra import count_neighbours
from hopepp.graph.graph import Graph
from hopepp.sampling.split import Generators, Split, Splitter


@dataclass(frozen=True)
class RandomSplitter(Splitter):
    """Samples items without replacement.

    Attributes:
        test_size: The fraction of the items to hold out or, if an `int`, their number.
        is_disjoint: Hold out no item again before all have been held out, as in cross-validation.
    """

    test_size: float
    is_disjoint: bool = False

    def _sample_indices(self, item_count: int, rngs: Generators) -> Iterator[np.ndarray]:
        size, order = self.test_size, np.arange(item_count)
        size = size if isinstance(size, int) else round(size * item_count)
        for fold, rng in enumerate(rngs):
            if not self.is_disjoint:
                yield rng.choice(item_count, size, replace=False)
                continue
            start = fold % (item_count // size) * size
            order = order if start else rng.permutation(order)
            yield order[start : start + size]


@dataclass(frozen=True)
class EdgeSplitter(RandomSplitter):
    """Holds out random edges.

    Attributes:
        groups_opposite_arcs: Treat (u, v) and (v, u) as one item, since either reveals the other.
            The test edges are then sorted; otherwise their order is random.
    """

    groups_opposite_arcs: bool = True

    def split(self, graph: Graph, rngs: Generators) -> Iterator[Split]:
        edges, is_grouped = graph.edges, self.groups_opposite_arcs and graph.directed
        items = np.arange(len(edges))
        if is_grouped:
            keys = np.ravel_multi_index(np.sort(edges).T, graph.adjacency.shape)
            items = np.unique(keys, return_inverse=True)[1]
        for indices in self._sample_indices(int(items.max(initial=-1)) + 1, rngs):
            test = edges[np.isin(items, indices) if self.groups_opposite_arcs else indices]
            yield Split(graph.remove_edges(test), test, None, True, is_grouped)


@dataclass(frozen=True)
class NodeSplitter(RandomSplitter):
    """Holds out all edges of random nodes, which become cold-start nodes.

    Attributes:
        nodes: The eligible node indices. By default, those with an edge and, if the graph has
            features, a row in one of their sources.
    """

    stream_label: ClassVar[str] = "new nodes"
    nodes: np.ndarray | None = None

    def split(self, graph: Graph, rngs: Generators) -> Iterator[Split]:
        nodes, edges = self.nodes, graph.edges
        if nodes is None:
            coverage = [source.rows_for(graph) >= 0 for source in graph.features]
            nodes = np.flatnonzero(
                (count_neighbours(graph) > 0) & (np.any(coverage, axis=0) | (not coverage))
            )
        for indices in self._sample_indices(len(nodes), rngs):
            if not len(indices):
                raise HopeppError(
                    f"test_fraction={self.test_size:g} selects 0 of {len(nodes)} nodes; raise it"
                )
            test = edges[np.isin(edges, nodes[indices]).any(axis=1)]
            yield Split(graph.remove_edges(test), test, is_random=True, test_nodes=nodes[indices])
