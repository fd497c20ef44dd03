"""The last step of reading: from listed edges to a `Graph`, and a report of what was done."""

import warnings
from dataclasses import replace

import numpy as np

from hopepp.errors import DroppedRowsWarning, HopeppError
from hopepp.graph.build import DroppedRowCounts, build_graph
from hopepp.graph.graph import Graph
from hopepp.io.read.edges import Edges
from hopepp.io.read.options import ReadOptions
from hopepp.io.read.relations import attach_relations
from hopepp.io.read.sides import SeparateIdSpaces, find_sides
from hopepp.runtime.messages import log


def assemble_graph(
    edges: Edges, options: ReadOptions, origin: str, needs_edge: bool = True
) -> Graph:
    graph, dropped = _build_from_rows(edges, options.directed)
    row_count = graph.n_edges + dropped.duplicates
    if options.bipartite is False:
        graph = graph.replace_fields(sides=None)
    elif graph.sides is None and (graph.n_edges or options.bipartite):
        try:
            sides = find_sides(graph, edges, bool(options.bipartite))
        except SeparateIdSpaces:
            return assemble_graph(edges.separate_id_spaces(), options, origin)
        is_inferred = sides is not None and not options.bipartite
        graph = graph.replace_fields(sides=sides, sides_are_inferred=is_inferred)
        graph = graph.replace_fields(
            infers_sides=not options.bipartite, header_names_sides=edges.kinds == "known"
        )
    if not graph.n_edges and (needs_edge or graph.known_non_edges is None):
        raise HopeppError("there is no edge between two different nodes; check the input")
    graph = attach_relations(graph, edges, options)
    if relations := graph.relations:  # A pair in two relations is no duplicate.
        duplicate_count = row_count - len(relations.distinct_edges.pairs)
        dropped = replace(dropped, duplicates=duplicate_count)

    for note in [*edges.notes, *_list_diagnostic_messages(edges, graph)]:
        log.info("%s: %s", origin, note)
    losses = f"dropped {dropped.duplicates:,} duplicates and {dropped.loops:,} loops"
    losses += f", and {dropped.zero_weights:,} edges of weight 0" if dropped.zero_weights else ""
    kinds = [kind for kind in ("directed", "weighted", "bipartite") if getattr(graph, kind)]
    log.info(
        "%s: %s",
        origin,
        f"{graph.n_nodes:,} nodes, {graph.n_edges:,} edges, {graph.components.max() + 1:,} "
        f"components ({', '.join(kinds) or 'undirected'}); {losses}",
    )
    if dropped != DroppedRowCounts(0, 0, 0):
        warnings.warn(f"{origin}: {losses}", DroppedRowsWarning, stacklevel=3)
    return graph


def _build_from_rows(edges: Edges, directed: bool) -> tuple[Graph, DroppedRowCounts]:
    rows = slice(None) if edges.is_edge is None else edges.is_edge
    graph, dropped = build_graph(
        edges.sources[rows],
        edges.targets[rows],
        edges.names,
        weights=None if edges.weights is None else edges.weights[rows],
        times=edges.times.values[rows] if edges.times else None,
        directed=directed,
        sides=edges.sides,
    )
    if edges.is_edge is not None:
        pairs = np.column_stack([edges.sources, edges.targets])[~edges.is_edge]
        graph = graph.replace_fields(known_non_edges=pairs)
    are_dates = bool(edges.times and edges.times.are_dates)
    return graph.replace_fields(times_are_dates=are_dates, column_names=edges.column_names), dropped


def _list_diagnostic_messages(edges: Edges, graph: Graph) -> list[str]:
    remarks = []
    if edges.declared_directed and not graph.directed:
        remarks.append("it is directed but was read as undirected; --directed keeps direction")
    if edges.declared_directed is False and graph.directed:
        remarks.append("it is undirected but each edge was read as pointing the way it is listed")
    if graph.sides is not None and graph.sides_are_inferred:
        remarks.append(
            f"every edge joins one of {(~graph.sides).sum():,} nodes to one of the other "
            f"{graph.sides.sum():,}, so it was read as bipartite; --no-bipartite undoes that"
        )
    if graph.known_non_edges is not None and len(pairs := graph.known_non_edges):
        remarks.append(f"{len(pairs):,} rows labelled 0 are known non-edges, and never predicted")
        if n_both := np.count_nonzero(graph.adjacency[*pairs.T]):
            remarks.append(f"{n_both:,} of those pairs are also labelled 1, and count as edges")
    return remarks
