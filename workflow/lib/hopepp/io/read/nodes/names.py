"""Readers for new names, display names, and the row and column names of a bare matrix."""

import re
from collections import Counter
from typing import Any

import numpy as np

from hopepp.errors import HopeppError
from hopepp.graph.graph import Graph
from hopepp.io.read.content import describe_path, is_path, load_content, translate_read_errors
from hopepp.io.read.nodes.node_file import NodeFile, open_node_file
from hopepp.io.read.tables.column_names import split_words
from hopepp.runtime.messages import log

NAME_WORDS = {"new", "name", "title", "label", "symbol"}


def rename_nodes(graph: Graph, source: Any) -> Graph:
    """Return `graph` renamed by a table or mapping of old to new names, which covers every node."""
    with open_node_file(source, graph) as file:
        new_names = _read_name_mapping(file)
        return _apply_names(graph, [new_names.get(str(name), "") for name in graph.names])


def add_display_names(graph: Graph, sources: Any) -> Graph:
    """Return `graph` with the display names of one source, a list of them, or None."""
    sources = sources if isinstance(sources, list | tuple) else [sources] * (sources is not None)
    for source in sources:
        with open_node_file(source, graph) as file:
            names = _read_name_mapping(file)
        count = len(names.keys() & graph.index_by_name.keys())
        log.info(f"display names for {count:,} of the {graph.n_nodes:,} nodes")
        graph = graph.replace_fields(display_names={**(graph.display_names or {}), **names})
    return graph


def name_matrix_axes(graph: Graph, rows: Any, columns: Any) -> Graph:
    """Name the nodes of a bare matrix by lists of its row names and, if bipartite, column names."""
    names = graph.names.astype(str)
    if not np.strings.isdecimal(names).all() or (np.diff(names.astype(int)) != 1).any():
        raise HopeppError("row and column names apply to a matrix without names; use --names")
    row_names, column_names = ([] if x is None else read_name_list(x) for x in (rows, columns))
    is_declared = graph.sides is not None and not graph.sides_are_inferred
    column_count = np.count_nonzero(np.asarray(graph.sides)) if is_declared else graph.n_nodes
    row_count = graph.n_nodes - column_count * is_declared
    if not is_declared and column_names not in ([], row_names):
        raise HopeppError("the row and column names differ; pass --bipartite if both are right")
    if len(row_names) != row_count or (is_declared and len(column_names) != column_count):
        raise HopeppError(
            f"the matrix is {row_count:,} × {column_count:,}, but --row-names lists "
            f"{len(row_names):,} and --column-names {len(column_names):,}; write one name per line"
        )
    return _apply_names(graph, (row_names + column_names)[: graph.n_nodes])


def read_name_list(source: Any) -> list[str]:
    """Return the non-blank lines of a file, or the items of a list as strings."""
    if not is_path(source):
        return list(map(str, source))
    with translate_read_errors(describe_path(source)):
        lines = load_content(source).normalise_text().decode().split("\n")
        names = list(filter(None, map(str.strip, lines)))
        if any("\t" in name for name in names) or all(re.match(r'"?\d*"?[,;]', x) for x in names):
            raise HopeppError("it has several columns; write one name per line, with no index")
    return names


def _apply_names(graph: Graph, names: list[str]) -> Graph:
    if missing := [old for old, new in zip(graph.names, names, strict=True) if not new]:
        raise HopeppError(
            f"{str(missing[0])!r} has no new name; add the missing names ({len(missing):,} in "
            "total), or pass the file as --display-names"
        )
    name, count = Counter(names).most_common(1)[0]
    if count > 1:
        raise HopeppError(f"{count} nodes would be named {name!r}; make the new names unique")
    renaming = dict(zip(map(str, graph.names), names, strict=True))
    ids = {old: renaming.get(new, new) for old, new in (graph.original_ids or {}).items()}
    return graph.replace_fields(names=np.array(names, object), original_ids=ids or renaming)


def _read_name_mapping(file: NodeFile) -> dict[str, str]:
    """Return the non-blank text for each name, including those that the graph lacks."""
    table = file.table
    words = [set(split_words(file.get_header(column))) for column in range(table.width)]
    old_columns = [column for column in range(table.width) if "old" in words[column]]
    # In a permutation of the names both columns match, and the first is the old one by default.
    if table.width == 2 and file.matcher.match_cells(file.get_cells(0)).node_count:
        old_columns.append(0)
    key, columns = file.select_value_columns(next(iter(old_columns), None))
    columns = [i for i in columns if len(columns) == 1 or words[i] & NAME_WORDS]
    if len(columns) != 1:
        raise HopeppError(
            "expected one column of names beside the ids; pass FILE:COLUMN with one of "
            f"{table.describe_columns()}"
        )
    match, mapping = file.match_column(key), dict[str, str]()
    if not match.node_count:
        raise file.create_mismatch_error(match)
    for row, (name, text) in enumerate(zip(match.names, file.get_cells(columns[0]), strict=True)):
        if text and mapping.setdefault(name, text) != text and match.indices[row] >= 0:
            raise table.create_cell_error(row, key, "already has another new name; keep one")
    return mapping
