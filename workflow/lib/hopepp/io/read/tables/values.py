"""Parsers that convert table cells to numbers or timestamps."""

import re
from contextlib import suppress
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
lazy import pandas as pd

from hopepp.errors import HopeppError
from hopepp.io.read.tables.header import MISSING_VALUES
from hopepp.io.read.tables.table import Table
from hopepp.runtime.messages import warn_of_dropped_rows

NUMBER = r"^[-+]?(\d+[.,]?\d*|[.,]\d+)([eE][-+]?\d+)?$"
BOOLEAN_VALUES = {"true": "1", "false": "0"}
THOUSANDS_PATTERN = r"^[-+]?[1-9]\d{0,2},\d{3}$"
DAY_AND_MONTH = r"^(\d{1,2})[-./] ?(\d{1,2})[-./] ?(?=\d{2})"
YEAR_FIRST = r"\d\d[-./](?:0[1-9]|1[0-2])[-./](?:0[1-9]|[12]\d|3[01])\b"
# A blank cell, or a spreadsheet error such as #REF!.
NO_VALUE = r"^(|#N/A|#NAME\?|#(DIV/0|REF|VALUE|NUM|NULL|SPILL|CALC)!)$"
DROP_HINT = "correct it, or pass --drop-incomplete to skip such rows"
HAS_YEAR = r"\d{4}|\d[- ][A-Za-z]{3,}[- ]\d\d"


class Timestamps(NamedTuple):
    """Timestamps: numbers unchanged, dates as Unix seconds (UTC by default), missing as NaN."""

    values: np.ndarray
    are_dates: bool


def parse_numbers(table: Table, column: int, *, allow_missing: bool = False) -> np.ndarray:
    """Parse finite floats with a decimal point or comma. Blanks are NaN if `allow_missing`."""
    cells = table.columns[column]
    if not (pa.types.is_floating(cells.type) or pa.types.is_integer(cells.type)):
        cells = _normalise_decimal_marks(table, column)
    values = cells.cast(pa.float64(), safe=False).to_numpy()
    is_invalid = np.isinf(values) if allow_missing else ~np.isfinite(values)
    if is_invalid.any():
        raise table.create_cell_error(
            is_invalid.argmax(), column, "is not a finite number; correct or remove it"
        )
    return values


def parse_matrix_entries(table: Table, column: int) -> np.ndarray:
    """Parse a matrix column as floats, with 0 for a blank or missing cell and 1 for TRUE."""
    cells = table.columns[column]
    with suppress(pa.ArrowInvalid):  # Fast path for plain numbers.
        if pa.types.is_string(cells.type) and not pc.min(pc.binary_length(cells)).as_py():
            cells = pc.if_else(pc.equal(cells, ""), None, cells)
        values = cells.cast(pa.float64()).fill_null(0).to_numpy()
        if np.isfinite(values).all():
            return values
    cells = table.get_text(column)
    if (row := pc.index(pc.ends_with(cells, "inf", ignore_case=True), True).as_py()) >= 0:
        raise table.create_cell_error(
            row, column, "is not a finite number; write 0 where there is no edge"
        )
    for word, digit in BOOLEAN_VALUES.items():
        cells = pc.if_else(pc.equal(pc.ascii_lower(cells), word), digit, cells)
    numeric_table = replace(table, columns=[*table.columns[:column], cells])
    return np.nan_to_num(parse_numbers(numeric_table, column, allow_missing=True))


def coerce_numbers(cells: list[str]) -> np.ndarray:
    """Parse `cells` like `parse_matrix_entries`, with NaN for invalid cells."""
    parsed = {}
    for cell in set(cells):
        text = BOOLEAN_VALUES.get(cell.lower(), "0" if cell.lower() in MISSING_VALUES else cell)
        parsed[cell] = float(text.replace(",", ".")) if re.match(NUMBER, text) else np.nan
    return np.array([parsed[cell] for cell in cells])


def parse_weights(table: Table, column: int) -> np.ndarray:
    values = parse_numbers(table, column, allow_missing=True)
    if np.isnan(values).any():
        raise table.create_cell_error(
            np.isnan(values).argmax(), column, f"is not a finite number; {DROP_HINT}"
        )
    if (values < 0).any():
        raise table.create_cell_error(
            (values < 0).argmax(),
            column,
            "is a negative weight; remove such edges, or omit --weight",
        )
    return values


def parse_times(table: Table, column: int, date_format: str | None) -> Timestamps:
    cells = mask_missing(table.get_text(column))
    if date_format is None and pc.all(pc.match_substring_regex(cells, NUMBER), min_count=0).as_py():
        return Timestamps(parse_numbers(table, column, allow_missing=True), are_dates=False)

    codes, uniques = cells.to_pandas().factorize()
    date_strings = pd.Series(uniques)

    def find_first_row(is_invalid: Any) -> int:
        return int((codes == is_invalid.argmax()).argmax())

    has_short_year = ~date_strings.str.contains(r"\d{4}") | ("%y" in (date_format or ""))
    if date_format is None:
        if has_short_year.any() and date_strings[has_short_year].str.match(YEAR_FIRST).all():
            raise table.create_cell_error(
                find_first_row(has_short_year),
                column,
                "may start or end with its year; pass --date-format, such as %y-%m-%d or %d/%m/%y",
            )
        first, second = date_strings.str.extract(DAY_AND_MONTH).astype(float).to_numpy().T
        day_first, month_first = (first > 12).any(), (second > 12).any()
        if day_first == month_first and (is_ambiguous := abs(first - second) > 0).any():
            raise table.create_cell_error(
                find_first_row(is_ambiguous),
                column,
                "has an ambiguous day/month order; pass --date-format, such as %d/%m/%Y",
            )
        # Reorder explicitly, because pandas' `dayfirst` would also swap the fields of 2024-01-02.
        date_strings = date_strings.where(~np.isnan(first) | date_strings.str.contains(HAS_YEAR))
        replacement = r"\2/\1/" if day_first else r"\1/\2/"
        date_strings = date_strings.str.replace(DAY_AND_MONTH, replacement, regex=True)
    dates = pd.to_datetime(date_strings, format=date_format or "mixed", utc=True, errors="coerce")
    if dates.isna().any():
        raise table.create_cell_error(
            find_first_row(dates.isna()),
            column,
            "is not a date in a known format; correct it or pass --date-format",
        )
    if (is_future := has_short_year & (dates.dt.year > pd.Timestamp.now().year + 1)).any():
        raise table.create_cell_error(
            find_first_row(is_future), column, "has an ambiguous century; write four-digit years"
        )
    seconds = (dates - pd.Timestamp(0, unit="s", tz="UTC")).dt.total_seconds().to_numpy()
    return Timestamps(np.append(seconds, np.nan)[codes], are_dates=True)  # A blank has code -1.


def parse_timestamp(value: Any, is_date: bool, date_format: str | None) -> float:
    """Parse a cut-off, on the scale of `parse_times`.

    Args:
        value: A date or a number.
        is_date: Whether the edge times are dates.
        date_format: `strptime` format; ignored if `value` is an ISO date.

    Raises:
        HopeppError: If `value` is invalid, or its type does not match `is_date`.
    """
    text = str(value).strip()
    table = Table([pa.chunked_array([[text]])], None, lambda _: "the cut-off")
    parsed = parse_times(table, 0, None if re.match(r"\d{4}-\d\d-\d\d", text) else date_format)
    if parsed.are_dates != is_date or np.isnan(parsed.values[0]):
        expected = "dates; write it as 2020-12-31" if is_date else "plain numbers; pass a number"
        raise HopeppError(f"the cut-off is {text!r}, but the edges' times are {expected}")
    return parsed.values.item()


def cast_whole_floats(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    """Cast whole floats to integers, so that equal IDs have equal text. NaN becomes null."""
    if pa.types.is_floating(cells.type):
        cells = pc.if_else(pc.is_nan(cells), None, cells)
        with suppress(pa.ArrowInvalid):
            return cells.cast(pa.int64())
    return cells


def find_complete_rows(table: Table, endpoints: tuple[int, ...], weight: int | None) -> np.ndarray:
    """Return the indices of the rows that have `endpoints` and `weight`; report the other rows."""
    columns = [table.get_text(column) for column in endpoints]
    if weight is not None:  # `NA` is a valid name, but a missing weight.
        columns.append(mask_missing(table.get_text(weight)).fill_null(""))
    is_incomplete = np.any([pc.match_substring_regex(x, NO_VALUE).to_numpy() for x in columns], 0)
    if is_incomplete.any():
        warn_of_dropped_rows(
            f"skipped {is_incomplete.sum():,} rows with a blank endpoint or weight"
        )
    return np.flatnonzero(~is_incomplete)


def select_rows(table: Table, rows: np.ndarray) -> Table:
    """Return the `rows` of `table`. Errors still report their original locations."""
    columns = [column.take(rows) for column in table.columns]
    return replace(table, columns=columns, locate_row=lambda row: table.locate_row(int(rows[row])))


def mask_missing(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    return pc.if_else(pc.is_in(pc.ascii_lower(cells), pa.array(MISSING_VALUES)), None, cells)


def _normalise_decimal_marks(table: Table, column: int) -> pa.ChunkedArray:
    cells = mask_missing(table.get_text(column))
    row = pc.index(pc.match_substring_regex(cells, NUMBER), False).as_py()
    if row >= 0:
        raise table.create_cell_error(
            row, column, "is not a number; write plain digits, or choose another column"
        )
    has_comma = pc.match_substring(cells, ",")
    if not pc.any(has_comma).as_py():
        return cells
    may_be_thousands = pc.all(
        pc.match_substring_regex(cells.filter(has_comma), THOUSANDS_PATTERN)
    ).as_py()
    if may_be_thousands or pc.any(pc.match_substring(cells, ".")).as_py():
        raise table.create_cell_error(
            pc.index(has_comma, True).as_py(),
            column,
            "may have a decimal comma or a thousands separator; use decimal points only",
        )
    return pc.replace_substring(cells, ",", ".")
