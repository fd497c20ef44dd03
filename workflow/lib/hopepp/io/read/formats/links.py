"""Shared conversion for the formats that declare their nodes and have edge attributes."""

import re
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa
lazy from defusedxml import DefusedXmlException, ElementTree

from hopepp.errors import HopeppError
from hopepp.io.read.content import Content
from hopepp.io.read.edges import Edges
from hopepp.io.read.options import ReadOptions
from hopepp.io.read.tables import values
from hopepp.io.read.tables.relation_columns import (
    RelationColumn,
    find_relation_column,
    is_relation_name,
    parse_relations,
)
from hopepp.io.read.tables.table import Table
from hopepp.runtime.messages import format_truncated_list

Link = tuple[Hashable, Hashable, dict[str, Any]]


def convert_links_to_edges(
    nodes: Iterable[Hashable], links: Sequence[Link], directed: bool | None, options: ReadOptions
) -> Edges:
    """Index `nodes` in order, and read weights and times from the attributes of `links`."""
    options.reject_options("a format without columns", "source", "target", "key")
    index_by_node = {node: i for i, node in enumerate(dict.fromkeys(nodes))}
    try:
        endpoints = np.array(
            [(index_by_node[u], index_by_node[v]) for u, v, _ in links], np.int32
        ).reshape(-1, 2)
    except KeyError as error:
        raise HopeppError(f"an edge has the undeclared node {error}; add it to the nodes") from None

    keys = list(dict.fromkeys(key for *_, attributes in links for key in attributes))
    weights = times = None
    if options.weight is not None:
        table = _extract_attribute(links, keys, options.weight)
        if options.drop_incomplete:
            rows = values.find_complete_rows(table, (), 0)
            table, endpoints = values.select_rows(table, rows), endpoints[rows]
            links = [links[row] for row in rows]
        weights = values.parse_weights(table, 0)
    if options.time is not None:
        times = values.parse_times(
            _extract_attribute(links, keys, options.time), 0, options.date_format
        )
    key, relations = _read_relations(links, keys, options)
    used = {str(x).casefold() for x in (options.weight, options.time, key) if x is not None}
    unused = [str(key) for key in keys if str(key).casefold() not in used]
    notes = [f"unused edge attributes: {format_truncated_list(unused)}"] if unused else []
    names = np.fromiter(index_by_node, object, len(index_by_node))
    edges = Edges(endpoints[:, 0], endpoints[:, 1], names, weights, times, None, directed, notes)
    return replace(edges, relations=relations)


def convert_mixed_graph_to_edges(
    nodes: dict[Any, dict[str, Any]], links: list[Link], edge_types: list[str], options: ReadOptions
) -> Edges:
    """Convert `links` whose `edge_types` are "directed", "undirected" or "mutual".

    If `options.directed` and the graph has arcs, each link that is not "directed" becomes two arcs.
    """
    has_arcs = bool(set(edge_types) - {"undirected"})
    reverse_links: list[Link] = [
        (v, u, attributes)
        for (u, v, attributes), edge_type in zip(links, edge_types, strict=True)
        if options.directed and has_arcs and edge_type != "directed"
    ]
    edges = convert_links_to_edges(nodes, links + reverse_links, has_arcs, options)
    return apply_node_attributes(edges, list(nodes.values()), options)


def convert_networkx_to_edges(
    graph: Any, directed: bool | None, options: ReadOptions, use_labels: bool = False
) -> Edges:
    links = list(graph.edges(data=True))
    if graph.is_multigraph():  # Keys that are text, or requested as `key`, are the relations.
        name = "key" if options.relation == "key" else "relation"
        links = [
            (u, v, {name: key} | data if name == "key" or isinstance(key, str) else data)
            for u, v, key, data in graph.edges(keys=True, data=True)
        ]
    edges = convert_links_to_edges(graph, links, directed, options)
    return apply_node_attributes(edges, list(graph.nodes.values()), options, use_labels)


def apply_node_attributes(
    edges: Edges, nodes: list[dict[str, Any]], options: ReadOptions, use_labels: bool = True
) -> Edges:
    """Set the sides and names of `edges` from the attribute dicts in `nodes`.

    If `options.bipartite`, the sides come from networkx's `bipartite` or igraph's `type`. If
    `use_labels`, a name or label attribute replaces numeric IDs such as `n0` or `17`.
    """
    edges = replace(edges, node_attributes=nodes)
    side_values = [str(node.get("bipartite", node.get("type"))).lower() for node in nodes]
    if options.bipartite and set(side_values) in ({"0", "1"}, {"0.0", "1.0"}, {"false", "true"}):
        sides = np.array(side_values) == max(side_values)
        if (sides[edges.sources] != sides[edges.targets]).all():
            edges = replace(edges, sides=sides)
    if not use_labels:
        return edges
    ids = [str(name) for name in edges.names]
    keys = [key for key in ("name", "label", "Name", "Label") if any(key in node for node in nodes)]
    if not keys or not all(re.fullmatch(r"n?-?\d+", name) for name in ids):
        return apply_node_labels(edges, ids)
    candidates = ([node.get(key) for node in nodes] for key in keys)
    return apply_node_labels(edges, max(candidates, key=lambda labels: len(set(map(str, labels)))))


def _read_relations(
    links: Sequence[Link], keys: list[str], options: ReadOptions
) -> tuple[str | int | None, RelationColumn | None]:
    """Return the attribute that holds the relations, and those, if there is one."""
    if options.relation is not None:
        table = _extract_attribute(links, keys, options.relation)
        return options.relation, parse_relations(table, 0, options)
    for key in keys:
        if is_relation_name(str(key)) and key not in (options.weight, options.time):
            table = _extract_attribute(links, keys, key)
            if find_relation_column(table, options, ()) is not None:
                return key, parse_relations(table, 0, options)
    return None, None


def _extract_attribute(links: Sequence[Link], keys: list[str], name: str | int) -> Table:
    """Return the edge attribute `name` as a single-column table."""
    matches = [key for key in keys if str(key).casefold() == str(name).casefold()]
    if not matches:
        raise HopeppError(f"no edge has the attribute {name!r}; choose from {keys}")
    key = str(name) if name in matches else matches[0]
    cells = pa.array(
        [str(attributes.get(key, "")).strip() for *_, attributes in links], pa.string()
    )
    return Table([pa.chunked_array([cells])], [key], lambda row: f"edge {links[row][:2]}")


def apply_node_labels(edges: Edges, labels: list[Any]) -> Edges:
    """Name the nodes by `labels`, unless any label is blank or duplicated."""
    names = ["" if label is None else str(label) for label in labels]
    if len(set(names)) == len(names) and all(names):
        return replace(edges, names=np.array(names, object))
    notes = [*edges.notes, "some labels are blank or duplicated, so nodes are named by their IDs"]
    return replace(edges, names=np.array([str(name) for name in edges.names], object), notes=notes)


def parse_xml(content: Content) -> Any:
    try:
        return ElementTree.fromstring(content.data.decode().lstrip())
    except DefusedXmlException:
        raise HopeppError(
            "the file defines XML entities, which are unsafe; remove its DOCTYPE"
        ) from None
