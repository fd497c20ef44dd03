"""Reader for node class labels. A node may have any number of labels."""

import re
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from hopepp.errors import HopeppError
from hopepp.graph.graph import Graph
from hopepp.io.read.formats.matlab import read_mat_array, read_mat_shapes
from hopepp.io.read.nodes.node_file import NodeFile, open_node_file
from hopepp.io.read.tables.column_names import split_words
from hopepp.io.read.tables.header import MIN_ROWS_FOR_INFERENCE, is_key
from hopepp.io.read.tables.values import NO_VALUE
from hopepp.runtime.limits import check_memory
from hopepp.runtime.messages import log

LABEL_WORDS = {"label", "labels", "group", "groups", "class", "classes", "community", "cluster"}
MISSING_LABEL = re.compile(rf"(NA|N/A|NaN|nan|NULL)$|{NO_VALUE}")

type Entries = tuple[np.ndarray, list[list[str]]]  # Node indices, and the labels of each.


@dataclass(frozen=True, eq=False)
class Labels:
    """Multi-label assignment of the labelled nodes.

    Attributes:
        rows: Ascending node indices, shape (n_labelled,).
        classes: Sorted class names.
        indicator: Boolean, shape (n_labelled, n_classes); whether node `rows[i]` has `classes[j]`.
    """

    rows: np.ndarray
    classes: list[str]
    indicator: np.ndarray


def read_labels(source: Any, graph: Graph) -> Labels:
    """Read labels from a path, a DataFrame, or a mapping of node name → label or list of labels.

    Raises:
        HopeppError: If a name is not in `graph`, no node has a label, or the columns are ambiguous.
    """
    with open_node_file(source, graph) as file:
        nodes, lists = _read_mat(file) if file.format_name == "mat" else _read_table(file)
        pairs = [
            (node, re.sub(r"^(-?\d+)\.0$", r"\1", label))  # A blank turns integers into floats.
            for node, labels in zip(nodes, lists, strict=True)
            for label in labels
            if node >= 0 and not MISSING_LABEL.match(label)
        ]
        if not pairs:
            raise HopeppError("no node has a label; list each node's name followed by its labels")
        rows, row_indices = np.unique([node for node, _ in pairs], return_inverse=True)
        classes, class_indices = np.unique([label for _, label in pairs], return_inverse=True)
        task = f"a table of {len(rows):,} nodes and {len(classes):,} classes"
        check_memory(len(rows) * len(classes), task, "use fewer classes")
    blank_count = len(np.unique(nodes[nodes >= 0])) - len(rows)
    log.info(
        f"{len(classes):,} classes for {len(rows):,} nodes; {blank_count:,} are blank or NA, and "
        f"{(nodes < 0).sum():,} are not in the graph"
    )
    indicator = np.zeros((len(rows), len(classes)), bool)
    indicator[row_indices, class_indices] = True
    return Labels(rows, classes.tolist(), indicator)


def _read_table(file: NodeFile) -> Entries:
    file.allows_ragged_rows = True
    table = file.table
    if table.width == 1:
        return _read_label_lines(file)
    key, columns = file.select_value_columns()
    columns = columns if len(columns) == 1 else _select_label_columns(file, columns)
    # A published collection of gene sets covers more than any one graph.
    nodes = file.match_column(key).indices if file.format_name == "gmt" else file.require_nodes(key)
    cells = list(map(file.get_cells, columns))
    if table.is_list(columns[0]):
        return nodes, [list(map(str, x or [])) for x in table.columns[columns[0]].to_pylist()]
    rows, distinct = list(map(list, zip(*cells, strict=True))), set().union(*cells)
    if len(columns) > 1 and table.header and distinct <= {"0", "1"}:  # One-hot columns.
        names = np.array(table.header)[columns]
        return nodes, [names[np.array(row) == "1"].tolist() for row in rows]
    # Cells such as `a;b` or `['a', 'b']` list several labels if one of them occurs in another.
    parts = {cell: _split_labels(cell) for cell in distinct - {""}} | {"": list[str]()}
    if len(set().union(*parts.values())) < sum(map(len, parts.values())):
        return nodes, [[item for cell in row for item in parts[cell]] for row in rows]
    return nodes, rows


def _split_labels(cell: str) -> list[str]:
    if cell.startswith("[") and cell.endswith("]"):
        return [item.strip(" '\"") for item in cell[1:-1].split(",")]
    return re.split(r"\s*[;|]\s*", cell)


def _select_label_columns(file: NodeFile, columns: list[int]) -> list[int]:
    """Return the column named like a label, or several that together form a multi-label."""
    words = {column: split_words(file.get_header(column)) for column in columns}
    if any(words[column] for column in columns[1:]):
        # Gephi's `Label` is a caption: it is unique per node, unlike a class.
        named = [i for i in columns if LABEL_WORDS & {*words[i]} and not is_key(file.get_cells(i))]
        named = [i for i in named if len(words[i]) == 1] or named
        if len({tuple(x for x in words[i] if not x.isdecimal()) for i in named}) == 1:
            return named
    elif columns:
        # Unnamed columns are a multi-label, unless a row repeats a label or a column is a caption.
        cells = list(map(file.get_cells, columns))
        rows = (list(filter(None, row)) for row in zip(*cells, strict=True))
        has_caption = file.table.n_rows >= MIN_ROWS_FOR_INFERENCE and any(map(is_key, cells))
        if all(map(is_key, rows)) and not has_caption:
            return columns
    raise HopeppError(
        f"no single column is evidently the label; pass FILE:COLUMN, such as "
        f"FILE:{file.table.width} for the last of {file.table.describe_columns()}"
    )


def _read_label_lines(file: NodeFile) -> Entries:
    """Read one label per line, for the nodes named 0, 1, and so on."""
    n_nodes, labels = file.graph.n_nodes, [*(file.table.header or ()), *file.get_cells(0)]
    if len(labels) == n_nodes + 1 and labels[0].lower() in LABEL_WORDS:
        labels = labels[1:]
    if len(labels) != n_nodes or not all(str(x) in file.graph.index_by_id for x in range(n_nodes)):
        raise HopeppError(
            f"one label per line requires {n_nodes:,} lines (got {len(labels):,}) and nodes named "
            f"0 to {n_nodes - 1}; put each node's name before its label"
        )
    return file.graph.get_node_indices(range(n_nodes)), [[label] for label in labels]


def _read_mat(file: NodeFile) -> Entries:
    """Read a vector of class numbers, or an (n_nodes, n_classes) indicator matrix."""
    keys = list(read_mat_shapes(file.content))
    key = file.selectors.pop_word(keys) or next((x for x in keys if x.lower() in LABEL_WORDS), None)
    if key is None:
        raise HopeppError(f"no array is named Label or group; pass FILE:KEY with one of {keys}")
    matrix = read_mat_array(file.content, key)
    if matrix.dtype.kind not in "biuf":
        raise HopeppError(
            f"key {key!r} must be numeric, got {matrix.dtype}; convert it, or pass a text file"
        )
    if min(matrix.shape) == 1:
        lists = (matrix.toarray() if sparse.issparse(matrix) else matrix).reshape(-1, 1).tolist()
    else:
        lists = sparse.lil_array(matrix != 0).rows
    nodes = file.graph.get_node_indices(range(len(lists)), lambda row: f"{key}, row {row + 1}")
    return nodes, [list(map(str, labels)) for labels in lists]
