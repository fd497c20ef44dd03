"""Parser for adjacency lists: a node and its neighbours per line."""

import re

from hopepp.errors import HopeppError
from hopepp.io.read.edges import Edges
from hopepp.io.read.formats.links import Link, convert_links_to_edges
from hopepp.io.read.name_validation import validate_node_names
from hopepp.io.read.options import ReadOptions
from hopepp.io.read.tables.column_names import is_column_name
from hopepp.io.read.tables.grid import Grid
from hopepp.io.read.tables.header import MAX_TITLE_ROWS, SAMPLE_ROWS, Row, count_titles
from hopepp.io.read.tables.layout import is_default_header
from hopepp.io.read.tables.values import NO_VALUE


def split_adjacency_rows(grid: Grid, options: ReadOptions) -> tuple[list[Row], list[Row]]:
    """Return the title rows and the data rows, excluding any header or count line."""
    rows = list(grid.iter_rows())
    nodes = {cell for row in rows[MAX_TITLE_ROWS:] for cell in row.cells if cell}
    start = count_titles(rows[:SAMPLE_ROWS], nodes) if rows else 0
    first_row, *other_rows = [row.cells for row in rows[start:]] or [[""]]
    nodes = {cell for cells in other_rows for cell in cells}
    is_disconnected = first_row[0] not in nodes and not set(first_row[1:]) & nodes - set(
        first_row[1:2]
    )
    is_header = is_column_name(first_row[0]) and not any(map(is_column_name, nodes))
    is_count_line = first_row[0] == str(len(other_rows)) and len(first_row) < 3
    has_header = (
        is_default_header(first_row) or (is_disconnected and (is_header or is_count_line))
        if options.header is None
        else options.header
    )
    if not all(row.cells[-1] for row in rows):  # pandas writes 2 as 2.0 in a padded column.
        sources = {row.cells[0] for row in rows}
        rows = [
            Row(line, [x if x in sources else re.sub(r"^(\d+)\.0$", r"\1", x) for x in cells])
            for line, cells in rows
        ]
    return rows[:start], rows[start + has_header :]


def parse_adjacency_list(rows: list[Row], options: ReadOptions) -> Edges:
    options.reject_options("an adjacency list", "weight", "time")
    for line, cells in rows:
        if not cells[0] or any(re.match(NO_VALUE, cell) for cell in cells if cell.startswith("#")):
            raise HopeppError(f"line {line} has no first cell, or a spreadsheet error; correct it")
    links: list[Link] = [
        (node, neighbour, {})
        for _, (node, *neighbours) in rows
        for neighbour in neighbours
        if neighbour
    ]
    nodes = [cell for row in rows for cell in row.cells if cell]
    edges = convert_links_to_edges(nodes, links, None, options)
    validate_node_names(edges)
    edges.notes.append("read as an adjacency list")
    return edges
