"""Build a simple `Graph` from node index pairs."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy import sparse

from hopepp.errors import HopeppError
from hopepp.graph.edge_table import EdgeTable
from hopepp.graph.graph import Graph
from hopepp.graph.relations import UNKNOWN_TYPE
from hopepp.runtime.limits import check_size


@dataclass(frozen=True)
class DroppedRowCounts:
    """The number of input rows that gave no new edge, by cause."""

    duplicates: int
    loops: int
    zero_weights: int


def build_graph(
    sources: np.ndarray,
    targets: np.ndarray,
    names: np.ndarray,
    *,
    weights: np.ndarray | None = None,
    times: np.ndarray | None = None,
    directed: bool = False,
    sides: np.ndarray | None = None,
) -> tuple[Graph, DroppedRowCounts]:
    """Build a graph from the node indices of its edges' endpoints. Every name stays a node.

    A duplicate edge keeps its largest weight and its earliest time: summing weights would double
    those of a file that lists both directions.

    Args:
        sources, targets, weights, times: One value per input row. NaN marks an undated row.
        names, sides: One value per node.

    Raises:
        HopeppError: If a weight is negative or not finite, or the graph exceeds the size limits.
    """
    n_nodes = len(names)
    check_size(n_nodes, len(sources))
    is_loop = sources == targets
    is_valid = ~is_loop
    if weights is not None:
        _check_weights(weights, (sources, targets), names)
        is_valid &= weights > 0

    sources, targets, table = sources[is_valid], targets[is_valid], None
    endpoints = () if times is None else (sources, targets)
    if not directed:
        sources, targets = np.minimum(sources, targets), np.maximum(sources, targets)
    keys = sources.astype(np.int64) * n_nodes + targets
    order: slice | np.ndarray = slice(None)
    if weights is None and times is None:
        keys.sort()
    else:
        order = keys.argsort()
        keys = keys[order]
    run_starts = np.flatnonzero(np.r_[len(keys) > 0, keys[1:] != keys[:-1]])
    keys = keys[run_starts]

    values = np.ones(len(keys))
    if weights is not None:
        values[:] = np.maximum.reduceat(weights[is_valid][order], run_starts)
    if times is not None:
        times, earliest = times[is_valid].astype(float), np.empty(len(sources))
        run_lengths = np.diff(run_starts, append=len(times))
        earliest[order] = np.repeat(np.fmin.reduceat(times[order], run_starts), run_lengths)
        table = EdgeTable(
            np.column_stack(endpoints),
            # An undated duplicate of a dated edge must not make that edge look old.
            np.where(np.isnan(times), earliest, times),
            np.ones(len(times)) if weights is None else weights[is_valid].astype(float),
        )
    row_starts = np.searchsorted(keys, np.arange(n_nodes + 1) * n_nodes)
    adjacency = sparse.csr_array(
        (values, (keys % n_nodes).astype(np.int32), row_starts.astype(np.int32)),
        shape=(n_nodes, n_nodes),
    )
    graph = Graph.create_unchecked(
        adjacency=adjacency if directed else adjacency + adjacency.T,
        names=names.astype(object),
        directed=directed,
        weighted=weights is not None,
        sides=sides,
        edge_table=table,
    )
    loop_count = int(is_loop.sum())
    zero_count = len(is_valid) - len(sources) - loop_count
    return graph, DroppedRowCounts(len(sources) - len(keys), loop_count, zero_count)


def replace_edges(graph: Graph, table: EdgeTable) -> Graph:
    """Return the same nodes with the edges of `table`. Its times count if `graph` is dated."""
    rebuilt, _ = build_graph(
        table.pairs[:, 0],
        table.pairs[:, 1],
        graph.names,
        weights=table.weights if graph.weighted else None,
        times=table.times if graph.edge_table else None,
        directed=graph.directed,
    )
    return graph.replace_fields(
        adjacency=rebuilt.adjacency, edge_table=rebuilt.edge_table, relations=None
    )


def build_edge_table(graph: Graph, times: np.ndarray | None = None) -> EdgeTable:
    """Return one row per edge, in the order of `graph.edges`, undated unless `times` is given."""
    edges = graph.edges
    weights = graph.adjacency[*edges.T] if len(edges) else np.empty(0)  # SciPy's would be 2-D.
    return EdgeTable(edges, np.full(len(edges), np.nan) if times is None else times, weights)


def add_nodes(graph: Graph, names: Sequence[Any], side: bool = False) -> Graph:
    """Return the graph with isolated nodes appended."""
    adjacency = graph.adjacency.copy()
    adjacency.resize((graph.n_nodes + len(names),) * 2)
    if relations := graph.relations:
        types = np.r_[relations.node_types, np.full(len(names), UNKNOWN_TYPE)]
        relations = replace(relations, node_types=types)
    return graph.replace_fields(
        adjacency=adjacency,
        relations=relations,
        names=np.fromiter([*graph.names, *names], object),
        sides=None if graph.sides is None else np.r_[graph.sides, np.full(len(names), side)],
    )


def _check_weights(
    weights: np.ndarray, endpoints: tuple[np.ndarray, ...], names: np.ndarray
) -> None:
    is_invalid = ~np.isfinite(weights) | (weights < 0)
    if is_invalid.any():
        source, target = (str(names[nodes[is_invalid.argmax()]]) for nodes in endpoints)
        raise HopeppError(
            f"the edge from {source!r} to {target!r} has weight {weights[is_invalid][0]}; weights "
            "must be finite and not negative"
        )
