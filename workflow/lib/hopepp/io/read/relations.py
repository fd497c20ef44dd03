"""Attach the relations of the listed edges to the graph that merges them."""

from dataclasses import replace

import numpy as np

from hopepp.errors import HopeppError, check_has_effect
from hopepp.graph.edge_table import EdgeTable, concatenate_tables
from hopepp.graph.graph import Graph
from hopepp.graph.relations import Relations, infer_node_types
from hopepp.graph.targets import replace_relations
from hopepp.io.read.edges import Edges
from hopepp.io.read.options import ReadOptions
from hopepp.runtime.validation import format_unknown_name_error

MIN_SYMMETRIC_ARCS = 10  # Fewer arcs could all have a reverse by chance.


def attach_relations(graph: Graph, edges: Edges, options: ReadOptions) -> Graph:
    """Return `graph` with the relations of `edges`, and the node types that those imply."""
    if edges.relations is None:
        if options.undirected_relations or (
            options.relation is not None and not options.detect_labels
        ):
            raise HopeppError("the input has no relations; omit the options about those")
        return graph
    is_used = graph.directed or not options.undirected_relations
    check_has_effect(is_used, "--undirected-relations", "without --directed")
    codes, names = edges.relations
    pairs, row_count = np.column_stack([edges.sources, edges.targets]), len(codes)
    times = edges.times.values.astype(float) if edges.times else np.full(row_count, np.nan)
    weights = np.ones(row_count) if edges.weights is None else edges.weights.astype(float)
    is_edge = np.ones(row_count, bool) if edges.is_edge is None else edges.is_edge
    table = EdgeTable(pairs, times, weights, codes)
    table = table.select_rows(is_edge & (weights > 0) & np.not_equal(*pairs.T))
    for name in sorted(set(options.undirected_relations) - set(names)):
        raise HopeppError(format_unknown_name_error("relation", name, names))

    is_listed = np.isin(names, options.undirected_relations)
    is_directed = np.zeros(len(names), bool)
    if graph.directed:
        is_directed = ~is_listed & ~_mark_symmetric_relations(table, len(names), graph.n_nodes)
    types, type_names = infer_node_types(table, names, graph.n_nodes)
    non_edges = np.column_stack([pairs, codes])[~is_edge]
    relations = Relations(table, names, is_directed, types, type_names, True, non_edges)
    if not is_listed.any():
        return graph.replace_fields(relations=relations)
    rows = table.select_rows(is_listed[relations.codes])
    table = concatenate_tables([table, replace(rows, pairs=rows.pairs[:, ::-1])])
    return replace_relations(graph, replace(relations, table=table))


def _mark_symmetric_relations(table: EdgeTable, relation_count: int, n_nodes: int) -> np.ndarray:
    """Mark the relations that list every arc in both directions."""
    assert table.relations is not None
    keys, reverse_keys = (
        np.ravel_multi_index((table.relations, *ends), (relation_count, n_nodes, n_nodes))
        for ends in (table.pairs.T, table.pairs.T[::-1])
    )
    one_way_counts = np.bincount(table.relations, ~np.isin(reverse_keys, keys), relation_count)
    sizes = np.bincount(table.relations, minlength=relation_count)
    return (one_way_counts == 0) & (sizes >= MIN_SYMMETRIC_ARCS)
