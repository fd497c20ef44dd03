"""Time order and snapshots of a dated graph. Undated rows count as the oldest."""

from typing import NamedTuple

import numpy as np

from hopepp.graph.build import replace_edges
from hopepp.graph.graph import Graph


class Window(NamedTuple):
    """The time interval (cutoff, end]."""

    cutoff: float
    end: float


class Timeline:
    """The edges of a dated graph in order of first occurrence.

    Attributes:
        edges: Node index pairs, shape (m, 2).
        times: Ascending, shape (m,), with −∞ for an undated edge.
    """

    def __init__(self, graph: Graph) -> None:
        pairs, times = sort_events(graph)
        is_first = graph.mark_first_occurrences(pairs)
        self.edges, self.times = pairs[is_first], times[is_first]
        node_times = np.full(graph.n_nodes, np.inf)
        np.minimum.at(node_times, self.edges.ravel(), np.repeat(self.times, 2))
        self._newer_endpoint_times = node_times[self.edges].max(axis=1)

    def select_edges(self, window: Window, includes_new_nodes: bool = False) -> np.ndarray:
        """Return the edges that appear in `window`. A new node has no edge up to its cut-off."""
        is_eligible = includes_new_nodes | (self._newer_endpoint_times <= window.cutoff)
        return self.edges[(self.times > window.cutoff) & (self.times <= window.end) & is_eligible]


def sort_events(graph: Graph) -> tuple[np.ndarray, np.ndarray]:
    """Return the pairs and times of `graph.edge_table`, oldest first, with −∞ for NaN."""
    assert graph.edge_table
    times = np.where(np.isnan(graph.edge_table.times), -np.inf, graph.edge_table.times)
    order = np.argsort(times, kind="stable")
    return graph.edge_table.pairs[order].astype(int), times[order]


def get_snapshot(graph: Graph, timestamp: float) -> Graph:
    """Return the same nodes with the rows up to `timestamp`.

    Known non-edges are dropped, since their times are not stored.
    """
    assert graph.edge_table
    table = graph.edge_table.select_rows(~(graph.edge_table.times > timestamp))
    snapshot = replace_edges(graph, table)
    if target := graph.target:
        target = target.select_evidence(~(target.relations.table.times > timestamp))
        # An undated copy of a later edge would reveal it.
        target = target.remove_copies(graph.edges[snapshot.adjacency[*graph.edges.T] == 0])
    return snapshot.replace_fields(known_non_edges=None, target=target)
