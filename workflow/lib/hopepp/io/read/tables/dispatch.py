"""Dispatch of a table to the parser for its layout: edge list, matrix or adjacency list."""

from dataclasses import replace
from itertools import islice

import numpy as np

from hopepp.errors import HopeppError
from hopepp.io.read.content import Content
from hopepp.io.read.edges import Edges
from hopepp.io.read.options import ReadOptions
from hopepp.io.read.tables import layout
from hopepp.io.read.tables.adjacency_lists import parse_adjacency_list, split_adjacency_rows
from hopepp.io.read.tables.dense_matrices import has_matching_axis_names, parse_dense_matrix
from hopepp.io.read.tables.edge_lists import parse_edge_list
from hopepp.io.read.tables.grid import Grid, read_parquet_table, read_text_grid
from hopepp.io.read.tables.header import (
    SAMPLE_ROWS,
    NodeNames,
    is_index_sequence,
    is_key,
    is_numeric,
    report_titles,
)
from hopepp.io.read.tables.lines import KONECT_BANNER
from hopepp.io.read.tables.sheets import read_sheet_grid
from hopepp.io.read.tables.table import Table
from hopepp.runtime.formulas import unescape_names


def read_table(content: Content, nodes: NodeNames) -> Table:
    """Read a text, workbook or Parquet table whose data rows start with a name in `nodes`."""
    if content.is_parquet:
        return read_parquet_table(content)
    grid = read_sheet_grid(content, None) if content.is_zip else read_text_grid(content, nodes)
    return grid.build_table(ReadOptions(), nodes)


def read_text(content: Content, options: ReadOptions) -> Edges:
    options.reject_options("a text table", "key")
    if KONECT_BANNER.match(content.data) and {options.layout, options.source, options.target} == {
        None
    }:
        options = options.model_copy(update={"source": 1, "target": 2})
    edges = _read_grid(read_text_grid(content), options, content.suffix in (".adjlist", ".adj"))
    return replace(edges, names=np.array(unescape_names(edges.names.tolist()), object))


def read_sheet(content: Content, options: ReadOptions) -> Edges:
    return _read_grid(
        read_sheet_grid(content, options.key), options.model_copy(update={"key": None})
    )


def read_parquet(content: Content, options: ReadOptions) -> Edges:
    options.reject_options("a Parquet file", "key")
    return parse_table(read_parquet_table(content), options)


def parse_table(
    table: Table, options: ReadOptions, grid: Grid | None = None, indexed_table: Table | None = None
) -> Edges:
    """Parse `table` as a matrix or an edge list.

    `indexed_table` is the table with a DataFrame's index prepended, as candidate row names.
    """
    if not table.n_rows:
        raise HopeppError("the table has no rows; check the step that produced it")
    if options.layout == "adjacency":
        raise HopeppError("--layout adjacency requires text or a workbook; save the table as one")
    if options.layout == "matrix" or (_should_infer_layout(options) and table.width > 1):
        for candidate in filter(None, (indexed_table, table)):
            if edges := _try_parse_matrix(candidate, options, grid):
                return edges
    return parse_edge_list(table, options)


def _read_grid(grid: Grid, options: ReadOptions, has_adjacency_suffix: bool = False) -> Edges:
    is_requested = options.layout == "adjacency"
    # Testing the first rows avoids the slow row-by-row parse for most tables.
    head = list(islice(grid.iter_rows(), SAMPLE_ROWS))
    if is_requested or (
        _should_infer_layout(options)
        and layout.is_possible_adjacency_list(head, has_adjacency_suffix)
    ):
        titles, rows = split_adjacency_rows(grid, options)
        if is_requested or layout.is_adjacency_list(rows, has_adjacency_suffix):
            report_titles(titles)
            return parse_adjacency_list(rows, options)
    return parse_table(grid.build_table(options), options, grid)


def _try_parse_matrix(table: Table, options: ReadOptions, grid: Grid | None) -> Edges | None:
    first_column, second_column = [*table.sample, []][:2]
    if table.header and not table.header[0] and is_index_sequence(first_column) and table.width > 3:
        # R and pandas write a row index even if the next column has the row names.
        has_name_column = is_key(second_column) and not is_numeric(second_column)
        table = replace(
            table, columns=table.columns[has_name_column:], header=table.header[has_name_column:]
        )
    has_header, has_row_names = layout.detect_axis_names(table)
    if has_header and grid and options.header is None and table.n_rows > 1:
        table = table.drop_first_row(table.get_row(0))
    is_pairwise = has_row_names and has_matching_axis_names(table)
    if options.layout is None and not is_pairwise and not layout.is_matrix(table, has_row_names):
        return None
    if grid and table.header is None and not has_row_names and not all(map(all, table.sample)):
        table = grid.build_raw_table()  # If blanks mean 0, a blank row is an isolated node.
    return parse_dense_matrix(table, has_row_names, options)


def _should_infer_layout(options: ReadOptions) -> bool:
    """Return whether `options` neither set the layout nor imply an edge list."""
    keys = "layout", "source", "target", "time", "relation"
    is_unset = all(getattr(options, key) is None for key in keys)
    return is_unset and options.weight in (None, "value", "weight")
