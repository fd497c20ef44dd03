"""Read a network, with its node names and features."""

from typing import Any

import numpy as np

from hopepp.graph.graph import Graph
from hopepp.io.read.assembly import assemble_graph
from hopepp.io.read.content import is_path, translate_read_errors
from hopepp.io.read.input_files import list_input_files
from hopepp.io.read.nodes.features import read_features
from hopepp.io.read.nodes.names import add_display_names, name_matrix_axes, rename_nodes
from hopepp.io.read.nodes.node_types import add_node_types
from hopepp.io.read.options import ReadOptions
from hopepp.io.read.structure import describe_source, read_edges, read_structure
from hopepp.runtime.progress import show_elapsed_time

# The arguments of `read_graph` that are about nodes, and not about how a file lists its edges.
NODE_OPTIONS = ("names", "node_types", "features", "display_names", "row_names", "column_names")


def read_graph(
    path: Any,
    *,
    names: Any = None,
    node_types: Any = None,
    features: Any = None,
    display_names: Any = None,
    row_names: Any = None,
    column_names: Any = None,
    **options: Any,
) -> Graph:
    """Read a network. Nothing is guessed: where the input is unclear, the error says what to pass.

    Unless the options say otherwise, a file gives an undirected and unweighted graph. The graph
    is always simple, and keeps nodes that have no edge or only a loop. Rows that are dropped give
    a `DroppedRowsWarning`.

    Args:
        path: A file, a pipe, or "-" for standard input; or a DataFrame, a networkx graph, or a
            SciPy or NumPy matrix, which is never changed. A `Graph` is returned as it is.
        names: A table or mapping of old and new node names.
        node_types: A table or mapping with every node's type, or the name of a node attribute.
            Nodes that only the table names are added.
        features: One or a list of: a path, a DataFrame or mapping by name, a matrix with one row
            per node, a similarity matrix, or another network. `ensemble` uses them.
        display_names: One or a list of tables or mappings, with readable names for predictions.
        row_names, column_names: For a matrix without names, lists of them, or files of lines.
        options: Those of `ReadOptions`, such as `weight`, `relation`, `directed` and `layout`.

    Raises:
        HopeppError: If the input is unreadable, ambiguous, or exceeds the size limits.
    """
    graph, axes = read_structure(path, **options), (row_names, column_names)
    files = list_input_files(
        path, names, node_types, features, display_names, *filter(is_path, axes)
    )
    if tuple(files) != graph.input_files:
        graph = graph.replace_fields(input_files=tuple(files))
    if row_names is not None or column_names is not None:
        graph = name_matrix_axes(graph, row_names, column_names)
    graph = graph if names is None else rename_nodes(graph, names)
    if node_types is not None:
        graph = add_node_types(graph, node_types, path, options.get("key"))
    if features is not None:
        sources = features if isinstance(features, list | tuple) else [features]
        parsed = (read_features(source, graph) for source in sources)
        graph = graph.replace_fields(features=(*graph.features, *parsed))
    return add_display_names(graph, display_names)


def read_graph_and_rows(source: Any, **options: Any) -> tuple[Graph, np.ndarray]:
    """Return the graph, and the input's rows as node indices, in their order and with any loops.

    The source is read once, since it may be a pipe.
    """
    if isinstance(source, Graph):
        return read_graph(source, **options), source.edges
    node_options = {key: options.pop(key, None) for key in NODE_OPTIONS}
    with translate_read_errors(origin := describe_source(source)), show_elapsed_time("reading"):
        edges, settings = read_edges(source, ReadOptions.validate_values(options))
        graph = assemble_graph(edges, settings, origin)
    if len(edges.names) != graph.n_nodes:
        edges = edges.separate_id_spaces()
    graph = graph.replace_fields(input_files=tuple(list_input_files(source)))
    return read_graph(graph, **node_options), np.column_stack([edges.sources, edges.targets])
