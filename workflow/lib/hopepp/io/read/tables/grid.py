"""Readers that convert delimited text, workbooks and Parquet files to a `Table`."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice
from typing import Self

import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv
lazy from pyarrow.parquet import ParquetFile

from hopepp.errors import HopeppError
from hopepp.io.read.content import Content
from hopepp.io.read.options import ReadOptions
from hopepp.io.read.tables.column_names import is_column_name
from hopepp.io.read.tables.header import (
    SAMPLE_ROWS,
    NodeNames,
    Row,
    drop_titles,
    get_trimmed_width,
    is_header,
    is_missing_corner_cell,
    is_numeric,
)
from hopepp.io.read.tables.lines import Lines, split_line
from hopepp.io.read.tables.table import Table
from hopepp.runtime.limits import check_size
from hopepp.runtime.messages import warn_of_dropped_rows

BATCH_CELLS = 200_000


def read_text_grid(content: Content, nodes: NodeNames = (), may_be_name_list: bool = False) -> Grid:
    """If `may_be_name_list`, spaces separate no cells where some lines have none."""
    lines = Lines.sniff_dialect(content.normalise_text(), nodes)
    is_spaced = may_be_name_list and lines.separator == " "
    if is_spaced and any(len(row.cells) == 1 for row in list(lines.iter_rows())[1:]):
        lines = replace(lines, separator="\t")
    return Grid(lines.iter_rows, lines)


def read_parquet_table(content: Content) -> Table:
    file = ParquetFile(_create_arrow_reader(content.data))
    check_size(0, file.metadata.num_rows)
    table = file.read()
    # pandas stores its index last, but shows it first.
    index = (table.schema.pandas_metadata or {}).get("index_columns", [])
    order = sorted(range(table.num_columns), key=lambda i: table.column_names[i] not in index)
    table = table.select(order)
    header = ["" if name.startswith("__index_level_") else name for name in table.column_names]
    return Table(table.columns, header)


@dataclass(frozen=True)
class Grid:
    """Raw rows of a text or a sheet, before title and header detection."""

    iter_rows: Callable[..., Iterator[Row]]
    lines: Lines | None = None
    width: int = 0  # If set, the first rows need not be the widest.

    def build_table(self, options: ReadOptions, nodes: NodeNames = ()) -> Table:
        head = list(islice(self.iter_rows(), SAMPLE_ROWS))
        if not head:
            raise HopeppError("the file contains only comments; quote names that begin with # or %")
        head, count_line = drop_titles(head, nodes), []
        if not nodes and len(head) > 1 and _is_possible_count_line(head[0].cells, head[1].cells):
            count_line = head.pop(0).cells
        has_header = options.header
        if has_header is None:
            has_header = _has_requested_column(head[0], options) or is_header(head, nodes)
        region = DataRegion.detect_bounds(self.iter_rows, head, has_header)
        if self.width:
            header = region.header and (region.header + [""] * self.width)[: self.width]
            region = replace(region, header=header, width=self.width)
        if self.lines is None:
            return Table(
                region.read_columns(), region.header, region.locate_row, count_line=count_line
            )

        columns = _parse_with_arrow(self.lines, region)
        if columns is None:
            columns = region.read_columns()
            if n_skipped := self.lines.count_comments_below(region.first_line):
                warn_of_dropped_rows(
                    f"skipped {n_skipped} rows that begin with # or %; quote such names"
                )
        comments, header = self.lines.get_comments_above(region.first_line), region.header
        if header is None and comments and options.header is not False:
            header = _parse_commented_header(comments[-1], self.lines.separator, region.width)
        return Table(columns, header, region.locate_row, comments, count_line)

    def pad_rows(self) -> Grid:
        """Return a grid whose rows are padded to one width, if those after the first differ."""
        rows = list(self.iter_rows())
        if len(widths := {len(row.cells) for row in rows[len(rows) > 2 :]}) < 2:
            return self
        width = max(len(rows[0].cells), *widths)
        padded = [Row(line, cells + [""] * (width - len(cells))) for line, cells in rows]
        return Grid(lambda: iter(padded), None, width)

    def build_raw_table(self) -> Table:
        """Return all rows and columns, including blank ones, with no header."""
        line, cells = next(self.iter_rows(include_blank=True))
        region = DataRegion(partial(self.iter_rows, include_blank=True), None, line, len(cells))
        columns = self.lines and _parse_with_arrow(self.lines, region, include_blank=True)
        return Table(columns or region.read_columns(), None, region.locate_row)


@dataclass(frozen=True)
class DataRegion:
    """Location of the data within the rows that each call of `iter_rows` yields."""

    iter_rows: Callable[[], Iterator[Row]]
    header: list[str] | None
    first_line: int
    width: int

    @classmethod
    def detect_bounds(
        cls, rows: Callable[[], Iterator[Row]], head: list[Row], has_header: bool
    ) -> Self:
        if not has_header:
            return cls(rows, None, head[0].line, _infer_width(head))
        if len(head) == 1:
            raise HopeppError(
                "the table has a header and no rows; pass --no-header if that is an edge"
            )
        header, body = head[0].cells[: get_trimmed_width(head[0].cells)], head[1:]
        width = _infer_width(body)
        if header[0] and is_missing_corner_cell(header, [row.cells[:width] for row in body], 1):
            header = ["", *header]
        elif width <= len(head[0].cells):
            header = head[0].cells[: max(len(header), width)]
        return cls(rows, header, body[0].line, len(header))

    def iter_body(self) -> Iterator[Row]:
        return (row for row in self.iter_rows() if row.line >= self.first_line)

    def locate_row(self, row: int) -> str:
        return f"line {next(islice(self.iter_body(), row, None)).line}"

    def read_columns(self) -> list[pa.ChunkedArray]:
        """Build the columns row by row, in batches to limit the number of Python objects."""
        rows = map(self._validate_row, self.iter_body())
        batches = []
        while batch := list(islice(rows, BATCH_CELLS // self.width + 1)):
            batches.append([pa.array(cells, pa.string()) for cells in zip(*batch, strict=True)])
        return [pa.chunked_array(chunks) for chunks in zip(*batches, strict=True)]

    def _validate_row(self, row: Row) -> list[str]:
        if len(row.cells) < self.width or any(row.cells[self.width :]):
            raise HopeppError(
                f"line {row.line} has {len(row.cells)} cells, expected {self.width}; correct the "
                "line, and quote names that contain the separator"
            )
        return row.cells[: self.width]


def _infer_width(rows: list[Row]) -> int:
    """Return the width of the first row, excluding trailing cells that are empty in every row."""
    return min(len(rows[0].cells), max(get_trimmed_width(row.cells) for row in rows))


def _is_possible_count_line(first_row: list[str], second_row: list[str]) -> bool:
    """Return whether `first_row` is at most 3 integers and differs in width from `second_row`."""
    cells = first_row[: get_trimmed_width(first_row)]
    return len(first_row) != len(second_row) and len(cells) <= 3 and all(map(str.isdecimal, cells))


def _has_requested_column(row: Row, options: ReadOptions) -> bool:
    requested = (options.source, options.target, options.weight, options.time)
    names = {
        name.casefold() for name in requested if isinstance(name, str) and not name.isdecimal()
    }
    return any(cell.casefold() in names for cell in row.cells)


def _parse_with_arrow(
    lines: Lines, region: DataRegion, include_blank: bool = False
) -> list[pa.ChunkedArray] | None:
    """Parse with Arrow, many times faster than row by row. Return None for irregular text."""
    data, separator = lines.data, lines.separator
    start = lines.get_byte_offset(region.first_line)
    is_quoted = lines.is_quoted and data.find(b'"', start) >= 0
    if separator == " ":
        data = data.replace(b"\t", b" ")
    if is_quoted and separator != " " and f'{separator} "'.encode() in data:
        return None
    names = [str(i) for i in range(region.width)]
    try:
        columns = csv.read_csv(
            _create_arrow_reader(memoryview(data)[start:]),
            csv.ReadOptions(column_names=names, block_size=1 << 22),
            csv.ParseOptions(delimiter=separator, quote_char=lines.is_quoted and '"'),
            csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string()), check_utf8=False),
        ).columns
    except pa.ArrowInvalid:
        return None
    if is_quoted and len(columns[0]) != data.count(b"\n", start, -1) + 1:
        return None  # An unmatched quote may have merged lines.
    min_cell = pc.min(columns[0]).as_py()
    if not min_cell and separator != " ":
        nonempty = columns[0].filter(pc.not_equal(columns[0], ""))
        min_cell = pc.min(nonempty).as_py() if len(nonempty) and b" " not in data else ""
        is_nonempty = pc.not_equal(pc.binary_join_element_wise(*columns, ""), "")
        if not include_blank and not pc.all(is_nonempty).as_py():
            columns = [column.filter(is_nonempty) for column in columns]
    if min_cell < "&":  # Whitespace, "#" and "%" all sort before "&".
        return None
    if separator == " ":
        return columns if all(pc.min(column).as_py() for column in columns[1:]) else None
    if any(data.find(padding.encode(), start) >= 0 for padding in {" ", "\t"} - {separator}):
        return [pc.ascii_trim(column, " \t") for column in columns]
    return columns


def _create_arrow_reader(data: bytes | memoryview) -> pa.BufferReader:
    """Wrap `data` in an Arrow reader, copying it to Arrow-owned memory if it is small.

    An Arrow thread may release the last reference to its input. If Python owns that buffer and is
    shutting down, the process aborts. A large input takes too long to process for that race.
    """
    if len(data) > 2**24:
        return pa.BufferReader(pa.py_buffer(data))
    copy = pa.allocate_buffer(len(data))
    memoryview(copy).cast("B")[:] = data
    return pa.BufferReader(copy)


def _parse_commented_header(comment: str, separator: str, width: int) -> list[str] | None:
    """Return the column names in `comment`, where SNAP, STRING and BioGRID put them, or None."""
    cells = [cell.strip() for cell in split_line(comment.lstrip("#% "), separator)]
    has_number = any(is_numeric([cell]) for cell in cells)
    has_column_names = sum(map(is_column_name, cells)) >= 2 and not has_number
    return cells if has_column_names and len(cells) == width else None
