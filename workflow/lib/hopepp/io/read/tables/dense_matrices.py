"""Parser for dense matrices in text, workbooks and DataFrames, with optional axis names."""

import re
from collections import Counter
from dataclasses import replace
from typing import Any

import numpy as np
from scipy import sparse

from hopepp.errors import HopeppError
from hopepp.io.read.edges import Edges
from hopepp.io.read.formats.matrices import convert_matrix_to_edges
from hopepp.io.read.options import ReadOptions
from hopepp.io.read.tables import values
from hopepp.io.read.tables.header import is_index_sequence
from hopepp.io.read.tables.table import Table

TOTAL_LABEL = re.compile(r"(?i:.*\b(totals?|sums?)\b.*)|All")  # pandas calls its margins "All".


def has_matching_axis_names(table: Table) -> bool:
    """Return whether the header and the first column contain the same names."""
    if table.header is None or table.n_rows != table.width - 1 or table.n_rows < 2:
        return False
    return match_columns_to_rows(table.get_text(0).to_pylist(), table.header[1:]) is not None


def parse_dense_matrix(table: Table, has_row_names: bool, options: ReadOptions) -> Edges:
    """Parse `table` as an adjacency or biadjacency matrix.

    Equal row and column names mean one node set, and different names mean two. A square matrix has
    one node set unless both axes are named.
    """
    matrix = _parse_matrix_body(table, has_row_names)
    n_rows, n_columns = matrix.shape
    rows = table.get_text(0).to_pylist() if has_row_names else None
    columns = table.header[has_row_names:] if table.header else None
    for names, axis in ((rows, "row"), (columns, "column")):
        _check_axis_names(names or [], axis)
    _check_no_totals(matrix, rows, columns)
    if rows and not any(table.get_row(-1)[1:]) and all(table.get_row(0)):
        raise HopeppError(f"the last row, {rows[-1]!r}, is a footnote of the matrix; remove it")
    is_default = [_is_default_labelling(names or []) for names in (rows, columns)]
    if rows and columns and n_rows == n_columns and not options.bipartite:
        # One node set may be formatted differently per axis, or have default labels: V1, V2, ...
        is_symmetric = n_rows > 3 and not (matrix != matrix.T).nnz
        has_default_labels = all(is_default) or (any(is_default) and not matrix.diagonal().any())
        if match_columns_to_rows(rows, columns) is None and (is_symmetric or has_default_labels):
            rows, columns = (None, columns) if is_default[0] and not is_default[1] else (rows, None)

    is_biadjacency = None
    if rows and columns:
        order = match_columns_to_rows(rows, columns)
        if order is not None and not (options.bipartite and all(map(str.isdecimal, rows))):
            matrix, is_biadjacency = matrix[:, order], False
        elif not (shared := set(rows) & set(columns)) or options.bipartite or all(is_default):
            is_biadjacency = True
        elif options.bipartite is False:
            matrix, rows = _reindex_to_union(matrix, rows, columns)
            is_biadjacency = False
        else:
            raise HopeppError(
                f"some matrix names, such as {min(shared)!r}, are on both a row and a column, and "
                "others are not; pass --no-bipartite for one node set, or --bipartite if rows "
                "and columns are separate sets"
            )

    edges = convert_matrix_to_edges(matrix, options, is_biadjacency)
    if edges.sides is None:
        names = rows or columns or list(map(str, range(n_rows)))
    else:
        names = _concatenate_side_names(rows, columns, n_rows, n_columns)
    notes = [f"read as a {n_rows:,} × {n_columns:,} matrix", *edges.notes]
    return replace(edges, names=np.array(names, object), notes=notes)


def _parse_matrix_body(table: Table, has_row_names: bool) -> sparse.csc_array:
    row_indices, data = [], []
    for column in range(has_row_names, table.width):
        entries = values.parse_matrix_entries(table, column)
        row_indices.append(np.flatnonzero(entries))
        data.append(entries[row_indices[-1]])
    if not row_indices:
        raise HopeppError("the matrix has row names but no numeric columns")
    indptr = np.cumsum([0, *map(len, row_indices)])
    arrays = np.concatenate(data), np.concatenate(row_indices), indptr
    return sparse.csc_array(arrays, shape=(table.n_rows, len(row_indices)))


def match_columns_to_rows(rows: list[str], columns: list[str]) -> list[int] | None:
    """Return the index in `columns` of each name in `rows`, or None if there is no bijection."""
    for normalise in (str, _make_r_name, str.casefold):
        indices = {normalise(name): index for index, name in enumerate(columns)}
        normalised_rows = list(map(normalise, rows))
        if len(indices) == len(rows) == len(columns) and indices.keys() == set(normalised_rows):
            return [indices[name] for name in normalised_rows]
    return None


def _make_r_name(name: str) -> str:
    """Apply R's `make.names`, which `read.csv` applies to column names but not to row names."""
    dotted = re.sub(r"[^\w.]", ".", name)
    return dotted if re.match(r"[^\W\d_]|\.(?!\d)", name) else f"X{dotted}"


def _is_default_labelling(names: list[str]) -> bool:
    return is_index_sequence([re.sub(r"^[VX]", "", name) for name in names])


def _reindex_to_union(
    matrix: sparse.csc_array, rows: list[str], columns: list[str]
) -> tuple[sparse.csc_array, list[str]]:
    index_by_name = {name: i for i, name in enumerate(dict.fromkeys([*rows, *columns]))}
    entries = matrix.tocoo()
    coordinates = entries.row, np.array([index_by_name[name] for name in columns])[entries.col]
    return sparse.csc_array((entries.data, coordinates), shape=(len(index_by_name),) * 2), list(
        index_by_name
    )


def _concatenate_side_names(
    rows: list[str] | None, columns: list[str] | None, n_rows: int, n_columns: int
) -> list[str]:
    if rows is None and columns is None:
        return list(map(str, range(n_rows + n_columns)))
    rows = rows or list(map(str, range(n_rows)))
    columns = columns or list(map(str, range(n_columns)))
    if set(rows) & set(columns):
        return [*(f"source:{name}" for name in rows), *(f"target:{name}" for name in columns)]
    return [*rows, *columns]


def _check_no_totals(matrix: Any, rows: list[str] | None, columns: list[str] | None) -> None:
    for names, vectors, axis in ((rows, matrix.tocsr(), "row"), (columns, matrix.T, "column")):
        for i in (0, -1) if names else ():
            is_sum = np.allclose(2 * vectors[[i]].toarray(), vectors.sum(axis=0))
            if names and is_sum and (TOTAL_LABEL.fullmatch(names[i]) or min(matrix.shape) > 5):
                raise HopeppError(f"the {axis} {names[i]!r} contains the matrix totals; remove it")


def _check_axis_names(names: list[str], axis: str) -> None:
    for name, count in Counter(names).most_common(1):
        if count > 1 or "" in names:
            problem = f"{count} {axis}s named {name!r}" if count > 1 else f"a {axis} with no name"
            raise HopeppError(f"the matrix has {problem}; make the names unique and non-empty")
