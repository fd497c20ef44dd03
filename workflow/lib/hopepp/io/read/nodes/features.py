"""Readers for node features from a table, a matrix, a similarity matrix or another network."""

import io
import json
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np
from scipy import sparse

from hopepp.errors import HopeppError
from hopepp.graph.algebra import get_undirected_adjacency
from hopepp.graph.graph import Graph, convert_names_to_text
from hopepp.graph.node_features import NodeFeatures
from hopepp.io.read.assembly import assemble_graph
from hopepp.io.read.edges import Edges
from hopepp.io.read.formats.matlab import read_mat_array, read_mat_shapes
from hopepp.io.read.formats.matrices import format_shapes
from hopepp.io.read.formats.matrix_market import parse_matrix_market
from hopepp.io.read.formats.npz import NpzReader
from hopepp.io.read.nodes.containers import convert_object_to_table
from hopepp.io.read.nodes.feature_columns import build_numeric_column
from hopepp.io.read.nodes.feature_matrices import (
    FEATURE_KINDS,
    convert_matrix_to_features,
    name_matrix_rows,
)
from hopepp.io.read.nodes.feature_tables import Schema, parse_feature_table
from hopepp.io.read.nodes.matching import SIDES
from hopepp.io.read.nodes.names import read_name_list
from hopepp.io.read.nodes.node_file import NodeFile, open_node_file
from hopepp.io.read.options import ReadOptions
from hopepp.io.read.structure import describe_source, read_edges
from hopepp.io.read.tables import values
from hopepp.io.read.tables.column_names import find_endpoint_pair
from hopepp.io.read.tables.dense_matrices import has_matching_axis_names, match_columns_to_rows
from hopepp.io.read.tables.edge_lists import parse_edge_list
from hopepp.io.read.tables.header import is_key, is_numeric
from hopepp.runtime.messages import log

MIN_SHARED_IDS = 0.7  # The Jaccard index from which two unnamed integer columns are both nodes.
DEFAULT_FEATURE_KEYS = {
    "attributes",
    "attribute",
    "attr",
    "attrb",
    "attr_matrix",
    "features",
    "feat",
    "x",
    "local_info",
}


def read_features(source: Any, graph: Graph, previous: NodeFeatures | None = None) -> NodeFeatures:
    """Read one feature source for `graph`.

    Args:
        source: A path with optional selectors, or a Python object.
        previous: The source that this one extends. It fixes the kind, the side and the columns,
            and the new one need not match any node.
    """
    with open_node_file(source, graph) as file:
        kind, schema = file.selectors.pop_word(FEATURE_KINDS), None
        if previous:
            kind, schema = kind or previous.kind, json.loads(previous.schema or "null")
        if previous and graph.sides is not None and not file.side:
            file.side = SIDES[int(graph.sides[previous.rows_for(graph) >= 0].all())]
        features = _read_source(file, kind, schema if kind == "table" else None)
        match = file.matcher.match_cells(list(features.names), file.side)
        file.check_new_names(match)
        if not match.node_count and not previous:
            raise file.create_mismatch_error(match)
    row_count, width = features.values.shape
    kind = f"table of width {width:,}" if features.kind == "table" else features.kind
    log.info(
        f"{describe_source(source)}: a {kind} for {match.node_count:,} of the {graph.n_nodes:,} "
        f"nodes; {row_count - match.node_count:,} more are new"
    )
    return replace(features, title=describe_source(source))


def _read_source(file: NodeFile, kind: str | None, schema: Schema | None) -> NodeFeatures:
    source, format_name = file.source, file.format_name
    if sparse.issparse(source) or isinstance(source, np.ndarray):
        return _convert_bare_matrix(file, source, kind)
    if format_name in ("npz", "mat", "mtx") or (format_name and file.content.suffix == ".npy"):
        return _read_matrix_file(file, kind)
    if not _is_tabular(file):
        return _read_network(file, kind, schema)
    table = file.table
    if has_matching_axis_names(table) and kind != "table":
        order = match_columns_to_rows(file.get_cells(0), (table.header or [])[1:]) or []
        columns = [build_numeric_column(values.parse_matrix_entries(table, i + 1)) for i in order]
        matrix, names = sparse.hstack([x.matrix for x in columns]), file.match_column(0).names
        return convert_matrix_to_features(matrix, names, kind, is_pairwise=True)
    if "columns" in file.selectors.axes:
        entries = [values.parse_matrix_entries(table, column) for column in range(table.width)]
        return _convert_bare_matrix(file, np.column_stack(entries), kind)
    if kind == "network" or (not kind and not file.selectors.types and _is_edge_list(file)):
        return _read_network(file, "network", None)
    return parse_feature_table(file, kind, schema)


def _is_tabular(file: NodeFile) -> bool:
    if file.format_name == "json":
        document = json.loads(file.content.normalise_text())
        return isinstance(document, dict) and not {"edges", "links", "elements"} & document.keys()
    if file.format_name is None:
        return hasattr(file.source, "items")
    return file.format_name in ("text", "xlsx", "parquet", "gmt") and not file.options.layout


def _is_edge_list(file: NodeFile) -> bool:
    """Return whether two columns both hold nodes, and not a node and its term or attribute."""
    table, options = file.table, file.options
    columns = [i for i in range(table.width) if not file.is_index_column(i)]
    endpoints = find_endpoint_pair(table.header or [])
    if file.selectors.words or len(columns) < 2 or (len(columns) > 3 and not endpoints):
        return options.source is not None
    first, second = (table.sample[i] for i in endpoints or columns[:2])
    is_repeated = not is_key(file.get_cells((endpoints or columns)[0]))
    has_nodes = [2 * sum(x in file.matcher for x in xs) > len(xs) for xs in (first, second)]
    if endpoints:
        return (is_repeated and any(has_nodes)) or (all(has_nodes) and endpoints[0] == columns[0])
    if (
        first == second
        or is_numeric(first) != is_numeric(second)
        or table.is_continuous(columns[1])
    ):
        return False
    if not is_numeric(first):
        return has_nodes[1] or (is_repeated and table.compute_jaccard_index(*columns[:2]) > 0)
    shares_ids = table.compute_jaccard_index(*columns[:2]) >= MIN_SHARED_IDS
    is_matching = len(columns) == 2 and not table.header and is_key(second) and not is_repeated
    if has_nodes[1] and (is_matching or (is_repeated and shares_ids == bool(table.header))):
        raise HopeppError(
            f"column {table.describe_column(columns[1])} could hold nodes or values; pass "
            f"FILE:network, or else FILE:{'1' if is_matching else f'{columns[1] + 1}=terms'}"
        )
    return is_repeated and shares_ids


def _read_matrix_file(file: NodeFile, kind: str | None) -> NodeFeatures:
    content, key = file.content, next(iter(file.selectors.words), None)
    if content.suffix == ".npy":
        matrix = np.load(io.BytesIO(content.data), allow_pickle=False)
    elif file.format_name == "mtx":
        matrix = parse_matrix_market(content)
    elif file.format_name == "mat":
        matrix = read_mat_array(content, _select_feature_key(read_mat_shapes(content), key))
    elif {"names", "embedding"} <= set((arrays := NpzReader(content)).keys) and key is None:
        names = file.matcher.match_cells(arrays["names"].astype(str).tolist(), file.side).names
        return convert_matrix_to_features(arrays["embedding"], names, kind)
    else:
        matrix = arrays.read_matrix(_select_feature_key(arrays.read_shapes(), key))
    return _convert_bare_matrix(file, matrix, kind)


def _convert_bare_matrix(file: NodeFile, matrix: Any, kind: str | None) -> NodeFeatures:
    """Name the rows. Columns that `FILE:columns=NAMES` names as the same nodes are aligned."""
    names, is_pairwise = name_matrix_rows(file, matrix.shape[0]), False
    if path := file.selectors.axes.get("columns"):
        columns = file.matcher.match_cells(read_name_list(path), file.side).names
        if len(columns) != matrix.shape[-1]:
            raise HopeppError(f"{path} must list {matrix.shape[-1]:,} names, got {len(columns):,}")
        if is_pairwise := sorted(columns) == sorted(names):
            matrix = sparse.csr_array(matrix)[:, np.argsort(columns)[np.argsort(np.argsort(names))]]
        kind = kind or (None if is_pairwise else "table")
    return convert_matrix_to_features(matrix, names, kind, is_pairwise)


def _select_feature_key(shapes: dict[str, tuple[int, ...]], key: str | None) -> str:
    default_keys = [name for name in shapes if name.lower() in DEFAULT_FEATURE_KEYS]
    for candidates in [[key] * (key in shapes)] if key else [default_keys, list(shapes)]:
        if len(candidates) == 1:
            return str(candidates[0])
    raise HopeppError(
        f"no unique feature matrix; specify FILE:KEY with one of {format_shapes(shapes)}"
    )


def _read_network(file: NodeFile, kind: str | None, schema: Schema | None) -> NodeFeatures:
    """Read another network or, if it is the graph itself or `kind` is table, its attributes."""
    network, graph = file.source, file.graph
    if not isinstance(network, Graph):
        edges, options = _read_network_edges(file)
        is_source, is_target = edges.mark_roles()
        if edges.has_columns and not (is_source & is_target).any():
            edges = replace(edges, sides=is_target)
        network = assemble_graph(edges, options, describe_source(file.source))
        if kind in (None, "table") and any(edges.node_attributes):
            copy = _convert_network_to_features(file, network)
            if kind or copy.count_links(graph, graph.edges) == graph.n_edges:
                attributes = dict(zip(edges.names, edges.node_attributes, strict=True))
                file.table, file.selectors.words = convert_object_to_table(attributes), ["1"]
                return parse_feature_table(file, "table", schema)
    return _convert_network_to_features(file, network)


def _convert_network_to_features(file: NodeFile, network: Graph) -> NodeFeatures:
    """Convert `network`. A side with no node in the graph contributes only columns."""
    match = file.matcher.match_cells(convert_names_to_text(network.names).tolist(), file.side)
    is_row = np.ones(network.n_nodes, bool)
    if network.sides is not None:
        is_row = np.isin(network.sides, network.sides[match.indices >= 0]) | (not match.node_count)
    adjacency = get_undirected_adjacency(network)[is_row][:, np.argsort(~is_row, kind="stable")]
    return NodeFeatures("network", match.names[is_row], adjacency)


def _read_network_edges(file: NodeFile) -> tuple[Edges, ReadOptions]:
    """Return the edges and the reader options. A numeric third column is the weight."""
    if not _is_tabular(file):
        return read_edges(file.source, file.options)
    table, start = file.table, int(file.is_index_column(0))
    defaults: dict[str, Any] = {"header": table.header is not None, "layout": "edges"}
    if table.width == start + 3 and is_numeric(table.sample[-1]) and file.options.weight is None:
        with suppress(HopeppError):
            values.parse_weights(table, table.width - 1)
            defaults["weight"] = table.width
    options = file.options.model_copy(update=defaults)
    return parse_edge_list(table, options), options
