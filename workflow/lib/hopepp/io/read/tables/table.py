"""Format-independent columnar table."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from hopepp.errors import HopeppError
from hopepp.io.read.tables.header import SAMPLE_ROWS

MAX_PROFILED_ROWS = 100_000
MAX_LISTED_COLUMNS = 40
FRACTION_OR_DATE = re.compile(
    r"[-+]?\d*[.,]\d*[1-9]\d*|\d{4}-\d\d-\d\d.*|\d\d?[./]\d\d?[./]\d{4}.*"
)


@dataclass(frozen=True)
class Table:
    """Arrow columns with an optional header.

    Attributes:
        locate_row: Maps a 0-based row index to its location in the input, such as "line 7".
        comments: The comment lines above the table.
        count_line: A line of integers above the table, whose width differs from that of the rows.
    """

    columns: list[pa.ChunkedArray]
    header: list[str] | None
    locate_row: Callable[[int], str] = lambda row: f"row {row + 1}"
    comments: list[str] = field(default_factory=list)
    count_line: list[str] = field(default_factory=list)
    _unique_values: dict[int, pa.Array] = field(default_factory=dict, init=False)

    @property
    def width(self) -> int:
        return len(self.columns)

    @property
    def n_rows(self) -> int:
        return len(self.columns[0]) if self.columns else 0

    @property
    def n_profiled_rows(self) -> int:
        return min(self.n_rows, MAX_PROFILED_ROWS)

    @cached_property
    def sample(self) -> list[list[str]]:
        """The first `SAMPLE_ROWS` rows and columns as strings, in column-major order."""
        return [
            ["" if cell is None else str(cell) for cell in column[:SAMPLE_ROWS].to_pylist()]
            for column in self.columns[:SAMPLE_ROWS]
        ]

    def get_unique_values(self, column: int) -> pa.Array:
        """Return the distinct values in the first `MAX_PROFILED_ROWS` rows of `column`."""
        if column not in self._unique_values:
            self._unique_values[column] = self._get_profiled_cells(column).unique()
        return self._unique_values[column]

    def count_unique_pairs(self, first: int, second: int) -> int:
        """Count the distinct value pairs of columns `first` and `second` in the profiled rows."""
        return len(
            pc.binary_join_element_wise(
                *map(self._get_profiled_cells, (first, second)), "\n"
            ).unique()
        )

    def compute_jaccard_index(self, first: int, second: int) -> float:
        """Return the Jaccard index of the distinct values of columns `first` and `second`."""
        unique_values = self.get_unique_values(first), self.get_unique_values(second)
        n_shared = pc.sum(pc.is_in(*unique_values)).as_py()
        return n_shared / (sum(map(len, unique_values)) - n_shared)

    def is_continuous(self, column: int) -> bool:
        """Return whether most sampled cells of `column` are fractions or dates."""
        cells = self.sample[column]
        return 2 * sum(bool(FRACTION_OR_DATE.fullmatch(cell)) for cell in cells) > len(cells)

    def _get_profiled_cells(self, column: int) -> pa.ChunkedArray:
        return self.columns[column][:MAX_PROFILED_ROWS].cast(pa.string())

    def drop_first_row(self, header: list[str] | None) -> Table:
        columns = [column[1:] for column in self.columns]
        return replace(
            self, columns=columns, header=header, locate_row=lambda row: self.locate_row(row + 1)
        )

    def get_row(self, index: int) -> list[str]:
        return [str(column[index].as_py()) for column in self.columns]

    def is_list(self, column: int) -> bool:
        return pa.types.is_nested(self.columns[column].type)

    def get_text(self, column: int) -> pa.ChunkedArray:
        """Return `column` as strings, with "" for a null and `[a|b]` for a list."""
        cells = self.columns[column]
        if self.is_list(column):
            items = pc.binary_join(cells.cast(pa.list_(pa.string())), "|")
            cells = pc.binary_join_element_wise("[", items, "]", "")
        cells = cells.cast(pa.string())
        return cells.fill_null("") if cells.null_count else cells

    def find_column(self, column: str | int) -> int:
        """Return the 0-based index of `column`, which is a name or a 1-based number."""
        for normalise in (str, str.casefold):
            matches = [
                i
                for i, name in enumerate(self.header or [])
                if normalise(name) == normalise(str(column))
            ]
            if len(matches) == 1 and isinstance(column, str):
                return matches[0]
        if str(column).isdecimal() and 1 <= int(column) <= self.width:
            return int(column) - 1
        raise HopeppError(
            f"column {column!r} is missing or ambiguous; choose from {self.describe_columns()}"
        )

    def describe_column(self, column: int) -> str:
        name = self.header[column] if self.header else ""
        return f"{column + 1} {name!r}" if name else str(column + 1)

    def describe_columns(self) -> str:
        """Return the list of columns for an error message."""
        listed_columns = range(min(self.width, MAX_LISTED_COLUMNS))
        labels = (
            self.describe_column(i) if self.header else f"{i + 1} ({self.sample[i][0]!r}, ...)"
            for i in listed_columns
        )
        return ", ".join(labels) + (", ..." if self.width > MAX_LISTED_COLUMNS else "")

    def create_cell_error(self, row: int | np.integer, column: int, problem: str) -> HopeppError:
        cell = self.get_text(column)[int(row)].as_py()
        return HopeppError(
            f"{self.locate_row(int(row))}, column {self.describe_column(column)}: {cell[:60]!r} "
            f"{problem}"
        )
