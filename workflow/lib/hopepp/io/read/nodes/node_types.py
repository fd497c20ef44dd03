"""Reader for node types, from a table or from an attribute of a network's nodes."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from hopepp.errors import HopeppError
from hopepp.graph.build import add_nodes, build_edge_table
from hopepp.graph.graph import Graph
from hopepp.graph.relations import Relations
from hopepp.io.read.content import translate_read_errors
from hopepp.io.read.nodes.labels import MISSING_LABEL
from hopepp.io.read.nodes.node_file import NodeFile, open_node_file
from hopepp.io.read.nodes.selectors import split_selectors
from hopepp.io.read.options import ReadOptions
from hopepp.io.read.structure import describe_source, read_edges
from hopepp.io.read.tables.column_names import split_words
from hopepp.runtime.messages import format_truncated_list, log
from hopepp.runtime.validation import check_spellings

TYPE_WORDS = {"kind", "type", "category", "class", "metanode"}
NETWORK_FORMATS = {"graphml", "gexf", "gml"}
MAX_TYPES = 1000


def add_node_types(graph: Graph, source: Any, network: Any, key: str | None) -> Graph:
    """Return `graph` with the types in `source`, and with the nodes that only it names.

    Args:
        source: A table or mapping, a network file with `:ATTRIBUTE`, or an attribute of `network`.
        network, key: What `graph` was read from.
    """
    is_attribute = isinstance(source, str) and not Path(split_selectors(source)[0]).exists()
    if is_attribute and not Path(source).suffix and not isinstance(network, Graph):
        with translate_read_errors(describe_source(network)):
            return _apply_types(graph, _read_attribute(network, key, source), is_by_id=True)
    with open_node_file(source, graph) as file:
        if file.format_name not in NETWORK_FORMATS:
            return _apply_types(graph, _read_type_table(file))
        attribute = next(iter(file.selectors.words), "type")
        return _apply_types(graph, _read_attribute(file.source, None, attribute), is_by_id=True)


def _read_attribute(network: Any, key: str | None, name: str) -> dict[str, str]:
    edges = read_edges(network, ReadOptions(key=key))[0]
    keys = list(dict.fromkeys(str(key) for node in edges.node_attributes for key in node))
    if name not in keys:
        raise HopeppError(
            f"node_types={name!r} is neither a file nor a node attribute; the attributes are {keys}"
        )
    cells = (node.get(name) for node in edges.node_attributes)
    return {
        str(x): str(cell) for x, cell in zip(edges.names, cells, strict=True) if cell is not None
    }


def _read_type_table(file: NodeFile) -> dict[str, str]:
    table, (key, columns) = file.table, file.select_value_columns()
    if len(columns) > 1:
        columns = [i for i in columns if TYPE_WORDS & {*split_words(file.get_header(i))}]
    if len(columns) != 1:
        raise HopeppError(
            f"no single column is evidently the type; pass FILE:COLUMN with one of "
            f"{table.describe_columns()}"
        )
    match, types = file.match_column(key), dict[str, str]()
    if not match.node_count:
        raise file.create_mismatch_error(match)
    file.check_new_names(match)
    for row, (name, cell) in enumerate(zip(match.names, file.get_cells(*columns), strict=True)):
        if name and not MISSING_LABEL.match(cell) and types.setdefault(name, cell) != cell:
            raise table.create_cell_error(row, key, "already has another type; keep one")
    return types


def _apply_types(graph: Graph, types: dict[str, str], is_by_id: bool = False) -> Graph:
    if is_by_id:
        types = {(graph.original_ids or {}).get(name, name): x for name, x in types.items()}
    if missing := [repr(name) for name in map(str, graph.names) if name not in types]:
        raise HopeppError(
            f"{len(missing):,} nodes have no type: {format_truncated_list(missing)}; add those"
        )
    if new := [name for name in types if name not in graph.index_by_name]:
        log.info(f"added {len(new):,} nodes that only the table of types names, without edges")
        graph = add_nodes(graph.drop_inferred_sides(), new)
    distinct, codes = np.unique([types[str(name)] for name in graph.names], return_inverse=True)
    names = tuple(distinct.tolist())
    if len(names) > MAX_TYPES:
        raise HopeppError(
            f"node types are limited to {MAX_TYPES:,}, got {len(names):,}; choose another column"
        )
    check_spellings("types", names)
    relations = graph.relations or _name_relations_by_types(graph, codes, names)
    return graph.replace_fields(
        relations=replace(relations, node_types=codes, type_names=names, types_are_inferred=False)
    )


def _name_relations_by_types(graph: Graph, types: np.ndarray, names: tuple[str, ...]) -> Relations:
    """Return one relation, such as `drug-gene`, for each pair of types that has an edge."""

    def encode_pairs(pairs: np.ndarray) -> np.ndarray:
        return (types[pairs] if graph.directed else np.sort(types[pairs])) @ [len(names), 1]

    table = graph.edge_table or build_edge_table(graph)
    keys, codes = np.unique(encode_pairs(table.pairs), return_inverse=True)
    titles = tuple("-".join(names[x] for x in divmod(key, len(names))) for key in keys)
    is_directed = np.full(len(keys), graph.directed)
    relations = Relations(replace(table, relations=codes), titles, is_directed, types, names)
    if (pairs := graph.known_non_edges) is None:
        return relations
    rows, codes = np.nonzero(encode_pairs(pairs)[:, None] == keys)
    return replace(relations, non_edges=np.column_stack([pairs[rows], codes]))
