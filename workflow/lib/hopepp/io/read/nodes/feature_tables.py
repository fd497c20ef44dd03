"""Parser for feature tables, with one row per node or one row per node and term."""

import json
from collections import defaultdict
from dataclasses import replace
from typing import Any

import numpy as np
from scipy import sparse

from hopepp.errors import HopeppError
from hopepp.graph.node_features import NodeFeatures
from hopepp.io.read.nodes.feature_columns import FeatureColumn, build_term_column, read_column
from hopepp.io.read.nodes.feature_matrices import convert_matrix_to_features, name_matrix_rows
from hopepp.io.read.nodes.node_file import NodeFile
from hopepp.io.read.tables import values
from hopepp.io.read.tables.dense_matrices import TOTAL_LABEL
from hopepp.io.read.tables.header import is_key, is_numeric
from hopepp.runtime.messages import format_truncated_list, log

MIN_ROWS_PER_NODE = 1.5  # From which integers that vary within a node are terms, not duplicates.

type Schema = dict[str, Any]  # `key`; `columns`, with the name, type and terms of each; `weight`.
type Spec = tuple[str | None, list[str] | None]  # A column's type and terms, where they are fixed.
type Parsed = dict[int, FeatureColumn | None]


def parse_feature_table(file: NodeFile, kind: str | None, schema: Schema | None) -> NodeFeatures:
    """Parse `file.table`. A `schema` from an earlier table fixes the columns and their types."""
    table, key = file.table, _select_key_column(file, schema)
    columns = [i for i in range(table.width) if i != key and not file.is_index_column(i)]
    labels = {i: file.get_header(i) or str(position) for position, i in enumerate(columns, 1)}
    types = {table.find_column(name): x for name, x in file.selectors.types.items()}
    specs: dict[int, Spec] = {column: (types.get(column), None) for column in columns}
    names = name_matrix_rows(file, table.n_rows) if key is None else _read_node_names(file, key)
    # In `node, term, number`, with several rows per node, the number is the term's weight.
    is_weighted = (
        len(columns) == 2
        and is_numeric(table.sample[columns[1]])
        and (schema.get("weight") if schema else _has_varying_terms(file, names, columns[0]))
    )
    if schema:
        by_label = {label.casefold(): column for column, label in labels.items()}
        if missing := [x for x, *_ in schema["columns"] if x.casefold() not in by_label]:
            raise HopeppError(
                f"it lacks the model's columns {format_truncated_list(missing)}; "
                "add them, with a header"
            )
        specs = {by_label[x.casefold()]: (name, terms) for x, name, terms in schema["columns"]}
    if key is None or (is_key(list(names)) and not is_weighted):
        parsed = {column: read_column(table, column, *spec) for column, spec in specs.items()}
    elif is_weighted:
        weights = values.parse_numbers(table, columns[1])
        names, parsed = _read_long_table(file, key, names, {columns[0]: specs[columns[0]]}, weights)
    else:
        names, parsed = _read_long_table(file, key, names, specs, np.ones(table.n_rows))
    _log_column_types(file, key, parsed)
    if not (used := {i: x for i, x in parsed.items() if x and x.matrix.shape[1]}):
        raise HopeppError("the table has no column of numbers, vectors, categories or terms")
    is_filled = ~np.all([x.is_blank for x in used.values()], axis=0)
    matrix = sparse.hstack([x.matrix for x in used.values()], "csr")[is_filled]
    type_names = np.concatenate([[x.type_name] * x.matrix.shape[1] for x in used.values()])
    kind = kind or (None if set(type_names) == {"numbers"} else "table")
    new_schema = {
        "key": key is not None and file.get_header(key),
        "columns": [(labels[i], x.type_name, x.terms) for i, x in used.items()],
        "weight": bool(is_weighted),
    }
    return replace(
        convert_matrix_to_features(matrix, names[is_filled], kind, allows_zeros=bool(schema)),
        header=", ".join(map(file.get_header, used)) if table.header else "",
        categories=np.flatnonzero(type_names == "categories"),
        schema=json.dumps(new_schema),
    )


def _select_key_column(file: NodeFile, schema: Schema | None) -> int | None:
    """Return the column of node names, or None for a bare matrix."""
    table = file.table
    if "rows" in file.selectors.axes:
        return None
    for column in file.list_selected_columns(1):
        return column
    if schema and schema["key"] and schema["key"] in (table.header or ()):
        return table.find_column(schema["key"])
    key = file.find_key_column(0)
    is_value = key is not None and is_numeric(table.sample[key]) and not is_key(file.get_cells(key))
    return None if is_value and table.width > 3 and not file.get_header(key or 0) else key


def _read_node_names(file: NodeFile, key: int) -> np.ndarray:
    table, cells, match = file.table, file.get_cells(key), file.match_column(key)
    if "" in cells:
        raise table.create_cell_error(cells.index(""), key, "is blank; name the row's node")
    if TOTAL_LABEL.fullmatch(cells[-1]) and match.indices[-1] < 0:
        raise table.create_cell_error(len(cells) - 1, key, "resembles a row of totals; remove it")
    return match.names


def _has_varying_terms(file: NodeFile, names: np.ndarray, column: int) -> bool:
    pair_count = len(set(zip(names, file.get_cells(column), strict=True)))
    return pair_count >= MIN_ROWS_PER_NODE * len(set(names))


def _read_long_table(
    file: NodeFile, key: int, row_names: np.ndarray, specs: dict[int, Spec], weights: np.ndarray
) -> tuple[np.ndarray, Parsed]:
    """Parse a table that repeats its nodes. A column that varies within a node lists its terms."""
    table, parsed = file.table, dict[int, FeatureColumn | None]()
    names, first_rows, rows = np.unique(row_names, return_index=True, return_inverse=True)
    per_node = replace(table, columns=[cells.take(first_rows) for cells in table.columns])
    for column, (type_name, terms) in specs.items():
        cells = table.get_text(column).combine_chunks()
        is_constant = cells.take(first_rows[rows]).equals(cells)
        if type_name == "unused" or (is_constant and type_name != "terms"):
            parsed[column] = read_column(per_node, column, type_name)
        elif type_name == "terms" or not (
            type_name
            or table.is_continuous(column)
            or (
                is_numeric(table.sample[column]) and not _has_varying_terms(file, row_names, column)
            )
        ):
            words, is_blank = values.mask_missing(cells), np.zeros(len(names), bool)
            parsed[column] = build_term_column(rows, words, weights, is_blank, terms)
        else:
            row = np.flatnonzero(first_rows[rows] != np.arange(len(rows)))[0]
            remedy = "keep one row per node" + f", or pass FILE:{column + 1}=terms" * (
                len(specs) == 1
            )
            raise table.create_cell_error(row, key, f"is a duplicate; {remedy}")
    return names, parsed


def _log_column_types(file: NodeFile, key: int | None, parsed: Parsed) -> None:
    groups = defaultdict[str, list[str]](list)
    for column, x in parsed.items():
        width = f" ({x.matrix.shape[1]:,})" if x and x.type_name in ("vector", "terms") else ""
        groups[x.type_name if x else "unused"].append(file.table.describe_column(column) + width)
    names = "by position" if key is None else file.table.describe_column(key)
    parts = (f"{name}: {format_truncated_list(columns)}" for name, columns in groups.items())
    log.info(f"feature columns: names {names}; {'; '.join(parts)}")
