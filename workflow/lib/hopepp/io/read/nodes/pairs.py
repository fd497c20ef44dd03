"""Readers for lists of nodes and of pairs, and for splits into test edges and negatives."""

import re
from collections.abc import Sequence
from difflib import get_close_matches
from pathlib import Path

import numpy as np

from hopepp.errors import HopeppError
from hopepp.graph.graph import Graph
from hopepp.graph.non_edges import NO_PAIRS, NonEdges
from hopepp.io.read.formats.matlab import read_mat_pairs, read_mat_shapes
from hopepp.io.read.nodes.matching import SIDES
from hopepp.io.read.nodes.node_file import NodeFile, open_node_file
from hopepp.io.read.tables import values
from hopepp.io.read.tables.column_names import find_endpoint_pair, is_column_name
from hopepp.io.read.tables.header import is_index_sequence, is_numeric
from hopepp.runtime.messages import format_truncated_list, log
from hopepp.runtime.paths import FilePath


def read_nodes(path: FilePath, graph: Graph) -> np.ndarray:
    """Return the node indices of a list of names, or of a table's key column."""
    with open_node_file(path, graph) as file:
        file.may_be_name_list = True
        (column,) = file.list_selected_columns(1) or [file.find_key_column(1) or 0]
        header = file.get_header(column)
        if file.options.header is None and file.table.width == 1 and not is_column_name(header):
            for name in get_close_matches(header, graph.index_by_name, 1, 0.8):
                raise HopeppError(
                    f"the first line, {header!r}, could be a header or a misspelling of {name!r}; "
                    "correct it, or pass --header"
                )
        return file.require_nodes(column)


def read_pairs(path: FilePath, graph: Graph) -> np.ndarray:
    """Return node indices of shape (m, 2), in file order and with duplicates."""
    with open_node_file(path, graph) as file:
        return _require_pairs(file, find_pair_columns(file))


def read_exclusions(path: FilePath, graph: Graph) -> np.ndarray:
    """Like `read_pairs`, but skip and report unknown names, and accept a file without rows."""
    if Path(path).is_file() and Path(path).stat().st_size < 200:
        lines = Path(path).read_text(errors="replace").strip().splitlines()
        cells = [cell for line in lines for cell in re.split("[,;\t]", line) if cell]
        if len(lines) < 2 and all(is_column_name(x) and x not in graph.index_by_id for x in cells):
            return NO_PAIRS
    with open_node_file(path, graph) as file:
        matches = map(file.match_column, find_pair_columns(file), SIDES, strict=True)
        pairs, names = map(np.column_stack, zip(*matches, strict=True))
    if unknown := list(map(repr, dict.fromkeys(names[pairs < 0]))):
        log.warning(
            f"{path}: {(pairs < 0).any(axis=1).sum():,} of the {len(pairs):,} pairs exclude "
            f"nothing, as the graph lacks {len(unknown):,} names: {format_truncated_list(unknown)}"
        )
    return pairs[(pairs >= 0).all(axis=1)]


def read_splits(
    paths: Sequence[FilePath], graph: Graph
) -> list[tuple[np.ndarray, np.ndarray | None]]:
    """Return each file's test edges and its negatives (or None), as node indices.

    A file is a table `source, target[, label]`, with 1 for a test edge and 0 for a negative, or a
    .mat file with the keys `test_pos` and, optionally, `test_neg`.
    """
    splits: list[tuple[np.ndarray, np.ndarray | None]] = []
    for path in paths:
        with open_node_file(path, graph) as file:
            test, negatives = (_read_mat_split if file.content.is_mat else _read_table_split)(file)
            if not len(test):
                raise HopeppError("the split holds out no edge; list some, with the label 1")
            non_edges = NonEdges(graph.drop_inferred_sides())
            _reject_pairs(graph, test[graph.adjacency[*test.T] == 0], "is held out but is no edge")
            invalid = negatives[~non_edges.contains(negatives)]
            _reject_pairs(graph, invalid, "is a negative but is an edge, a loop or on one side")
            test = np.unique(non_edges.orient_pairs(test), axis=0)
            if any(np.array_equal(test, earlier) for earlier, _ in splits):
                raise HopeppError("it and an earlier split hold out the same edges; pass each once")
            splits.append((test, negatives if len(negatives) else None))
    return splits


def find_pair_columns(file: NodeFile) -> list[int]:
    """Return the columns of the sources and of the targets, by selector, header or content."""
    columns = _find_endpoint_columns(file)
    return columns[::-1] if file.matcher.is_reversed(map(file.get_header, columns)) else columns


def _find_endpoint_columns(file: NodeFile) -> list[int]:
    table, matcher = file.table, file.matcher
    if table.width < 2:
        raise HopeppError(f"{table.locate_row(0)} has one cell; give two node names per line")
    if columns := file.list_selected_columns(2):
        if len(set(columns)) < 2:
            raise HopeppError("a pair needs two columns; pass FILE:SOURCE_COLUMN,TARGET_COLUMN")
        return columns
    sides = list(map(matcher.find_side, table.header or []))
    if sides.count("source") == sides.count("target") == 1:
        return list(map(sides.index, SIDES))
    if endpoints := find_endpoint_pair(table.header or []):
        return list(endpoints)
    matching = [i for i, cells in enumerate(table.sample) if any(x in matcher for x in cells)]
    if len(text := [i for i in matching if not is_numeric(table.sample[i])]) > 1:
        return text[:2]
    start = int(table.width > 2 and file.is_index_column(0))
    if not start and table.width > 2 and is_index_sequence(table.sample[0]):
        if 0 not in matching or file.get_header(0).lower() in ("id", "index"):
            return [1, 2]
        if all(x in matcher for x in table.sample[2]) and not set(table.sample[2]) <= {"0", "1"}:
            raise HopeppError(
                "column 1 could be a row index or the sources; pass FILE:2,3 or FILE:1,2"
            )
    return [start, start + 1]


def _require_pairs(file: NodeFile, columns: list[int]) -> np.ndarray:
    return np.column_stack(list(map(file.require_nodes, columns, SIDES, strict=True)))


def _reject_pairs(graph: Graph, pairs: np.ndarray, problem: str) -> None:
    for source, target in graph.names[pairs[:1]]:
        remedy = "pass the whole graph that this split was made from"
        raise HopeppError(f"the pair {source!r}, {target!r} {problem}; {remedy}")


def _read_table_split(file: NodeFile) -> tuple[np.ndarray, np.ndarray]:
    table, pairs = file.table, _require_pairs(file, columns := find_pair_columns(file))
    named = [i for i, name in enumerate(table.header or []) if name.lower() == "label"]
    for column in [*named, *range(max(columns) + 1, table.width)][:1]:
        labels = values.parse_numbers(table, column)
        if (is_invalid := ~np.isin(labels, (0, 1))).any():
            problem = "is not a label; write 1 for a held-out edge and 0 for a negative"
            raise table.create_cell_error(is_invalid.argmax(), column, problem)
        return pairs[labels == 1], pairs[labels == 0]
    return pairs, pairs[:0]


def _read_mat_split(file: NodeFile) -> tuple[np.ndarray, np.ndarray]:
    graph, keys = file.graph, read_mat_shapes(file.content)
    if "test_pos" not in keys:
        raise HopeppError(f"it has the keys {list(keys)}; save the held-out edges as test_pos")
    offset = "0" in graph.index_by_id  # MATLAB's node 1 is the first, even if that is named 0.

    def read_indices(key: str) -> np.ndarray:
        numbers = read_mat_pairs(file.content, key).ravel() - offset if key in keys else []
        return graph.get_node_indices(numbers, lambda i: f"{key}, row {i // 2 + 1}").reshape(-1, 2)

    return read_indices("test_pos"), read_indices("test_neg")
