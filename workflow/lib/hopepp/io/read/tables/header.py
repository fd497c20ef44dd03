"""Detection of title rows and headers from the first rows of a table."""

import re
from collections import Counter
from collections.abc import Container, Sequence
from typing import NamedTuple

from hopepp.errors import HopeppError
from hopepp.io.read.tables.column_names import is_column_name, split_words
from hopepp.runtime.messages import warn_of_dropped_rows

NUMBER_OR_DATE = re.compile(r"[-+]?[.,]?\d[-+\d.,:/ eETZ]*")
MISSING_VALUES = {"", "-", "na", "n/a", "nan", "null", "none", "inf", "-inf"}
# Text that is not a missing value or a boolean.
WORD = re.compile(r"(?i)(?!(n/?\.?[ad]\.?|nan|null|none|inf|true|false|unknown)$)[^\W\d]")
SAMPLE_ROWS = 200
MAX_TITLE_ROWS = 10
MIN_ROWS_FOR_INFERENCE = 20  # With fewer rows, the first can be an outlier by chance.

NodeNames = Container[str]  # Known node names; empty while the graph itself is being read.


class Row(NamedTuple):
    line: int
    cells: list[str]


def is_numeric(cells: Sequence[str]) -> bool:
    """Return whether `cells` are all numbers or dates, ignoring missing values."""
    present = [cell for cell in cells if cell.lower() not in MISSING_VALUES]
    return bool(present) and all(map(NUMBER_OR_DATE.fullmatch, present))


def is_index_sequence(cells: Sequence[str]) -> bool:
    return any(list(cells) == [str(i + start) for i in range(len(cells))] for start in (0, 1))


def is_key(cells: Sequence[str]) -> bool:
    """Return whether `cells` are non-empty and unique."""
    return all(cells) and len(set(cells)) == len(cells)


def get_trimmed_width(cells: list[str]) -> int:
    return next((width for width in range(len(cells), 0, -1) if cells[width - 1]), 0)


def drop_titles(rows: list[Row], nodes: NodeNames) -> list[Row]:
    start = count_titles(rows, nodes)
    report_titles(rows[:start])
    return rows[start:]


def count_titles(rows: list[Row], nodes: NodeNames) -> int:
    """Count the leading rows that differ from the data in width and in their first cells."""
    widths = Counter(get_trimmed_width(row.cells) for row in reversed(rows))
    modal_width = widths.most_common(1)[0][0]
    start = 0
    for index, (_, cells) in enumerate(rows[:-1][:MAX_TITLE_ROWS]):
        body = [row.cells for row in rows[index + 1 :]]
        is_repeated = cells[0] and any(cells[0] in other for other in body)
        is_r_header = nodes and is_missing_corner_cell(cells, body, 1) and body[0][0] == "1"
        if (
            is_r_header
            or is_repeated
            or any(cell in nodes for cell in cells[:2])
            or is_numeric(cells[:1])
        ):
            break
        if get_trimmed_width(cells) >= modal_width - 1 and _has_column_names(cells, body):
            start = index
        elif index == start and _is_title(cells, body, modal_width):
            start = index + 1
    return start


def report_titles(titles: list[Row]) -> None:
    for line, cells in titles:
        warn_of_dropped_rows(f"skipped line {line} as a title: {' '.join(cells).strip()[:80]!r}")


def is_header(rows: list[Row], nodes: NodeNames) -> bool:
    """Return whether the first row is a header; raise `HopeppError` if that is ambiguous."""
    (line, first_row), body = rows[0], [row.cells for row in rows[1:]]
    if _has_column_names(first_row, body) or (
        body and not nodes and is_missing_corner_cell(first_row, body)
    ):
        return True
    if nodes:
        return _is_header_above_nodes(first_row, body, nodes)
    columns = list(zip(first_row, zip(*body, strict=False), strict=False))
    if not first_row[0] and len(first_row) > 2 and body:  # The unnamed index of pandas and R.
        is_uniform = len({is_numeric([cell]) for cell in first_row[1:]}) == 1
        index = [row[0] for row in body]
        return is_index_sequence(index) or (
            is_uniform and is_key(first_row[1 : get_trimmed_width(first_row)]) and all(index)
        )
    if len(body) > 2 and is_numeric(first_row[:2]) and not any(is_numeric(row[:2]) for row in body):
        return is_index_sequence(first_row)  # pandas names columns 0, 1, ... by default.
    has_number = any(is_numeric([cell]) for cell in first_row)
    is_word_above_numbers = [
        cell.lower() not in MISSING_VALUES and not is_numeric([cell]) and is_numeric(cells)
        for cell, cells in columns
    ]
    repeated_names = {cell for row in body for cell in row[:2]} & set(first_row[:2]) - {""}
    if not columns or (repeated_names and not any(is_word_above_numbers[1:2])):
        return False
    is_corner = is_word_above_numbers[0] and len(first_row) > 3 and is_key(first_row)
    if any(is_word_above_numbers) and (is_corner or not has_number):
        return True
    if any(is_word_above_numbers[:2]) or (
        not has_number and _is_outlier_row(first_row[:2], [row[:2] for row in body])
    ):
        raise create_ambiguous_header_error(f"line {line}", first_row)
    return False


def is_missing_corner_cell(first_row: list[str], body: list[list[str]], min_width: int = 2) -> bool:
    """Return whether the header is one cell short, as when R writes a column of row names."""
    is_short = all(len(row) == len(first_row) + 1 for row in body) and any(row[-1] for row in body)
    return (
        len(first_row) >= min_width
        and is_short
        and is_key(first_row)
        and is_key([row[0] for row in body])
    )


def create_ambiguous_header_error(location: str, cells: Sequence[str]) -> HopeppError:
    return HopeppError(
        f"{location} ({', '.join(cells[:4])}) could be column names or data; pass --header or "
        "--no-header, or name the columns source and target"
    )


def _is_header_above_nodes(first_row: list[str], body: list[list[str]], nodes: NodeNames) -> bool:
    """Return whether `first_row` is a header, and not data with a new or misspelt node."""
    if not body:
        return all(map(is_column_name, first_row)) and first_row[0] not in nodes
    if is_missing_corner_cell(first_row, body, min_width=1):
        return first_row[0] not in nodes or (len(first_row) > 2 and is_numeric(body[0][1:]))
    if not first_row[0]:  # The unnamed index of pandas and R.
        return all(row[0] for row in body)
    columns = list(zip(first_row[:SAMPLE_ROWS], zip(*body, strict=False), strict=False))
    if is_index_sequence(first_row) and all("." in "".join(cells) for _, cells in columns):
        return len(first_row) > 1  # pandas' default header, above a matrix of fractions.
    text_keys = [(x, xs) for x, xs in columns if any(y in nodes for y in xs) and not is_numeric(xs)]
    keys = text_keys or columns[:1]
    if any(cell in nodes for cell, _ in keys):
        return False
    above_numbers = [cell for cell, cells in columns if is_numeric(cells)]
    has_other_shape = not any(_get_word_shape(x) in map(_get_word_shape, xs) for x, xs in keys)
    resembles_data = any(cell in cells or is_numeric([cell]) for cell, cells in columns)
    return (
        (bool(above_numbers) and all(map(WORD.match, above_numbers)))
        or (len(first_row) > 3 and is_index_sequence(first_row[1:]) and not is_numeric(first_row))
        or any(is_column_name(x) and not any(map(is_column_name, xs)) for x, xs in keys)
        or (has_other_shape and (is_index_sequence(first_row) or not resembles_data))
    )


def _has_column_names(cells: list[str], body: list[list[str]]) -> bool:
    """Return whether `cells` are column names that the data does not resemble (`node1 node2`)."""
    name_columns = [i for i, cell in enumerate(cells[:SAMPLE_ROWS]) if _is_plain_column_name(cell)]
    other_rows = [row for row in body if row != cells]
    n_similar_rows = sum(
        any(
            split_words(row[i])[:1] == split_words(cells[i])[:1]
            for i in name_columns
            if i < len(row)
        )
        and any(
            _get_word_shape(row[i]) == _get_word_shape(cells[i])
            for i in name_columns
            if i < len(row)
        )
        for row in other_rows
    )
    is_repeated = any(cells[i] in row for i in name_columns for row in other_rows)
    return (
        len(name_columns) >= 2
        and not n_similar_rows
        and not is_repeated
        and not any(is_numeric([cell]) for cell in cells if cell != "0")
    )


def _is_title(cells: list[str], body: list[list[str]], modal_width: int) -> bool:
    """Return whether `cells` has an irregular width and cannot be a malformed edge."""
    is_single_cell = get_trimmed_width(cells) == 1 < modal_width
    if not is_single_cell and any(len(row) == len(cells) for row in body):
        return False
    if _has_column_names(body[0], body[1:]):
        return True
    if not is_single_cell and is_missing_corner_cell(cells, body):
        return False
    word_shapes = {_get_word_shape(cell) for row in body for cell in row[:2]}
    return any(_get_word_shape(cell) not in word_shapes for cell in cells[:2] if cell)


def _is_plain_column_name(cell: str) -> bool:
    """Return True for `Gene A` or `ensembl_gene_id`, and False for `Protein kinase C`."""
    if " " not in cell:
        return is_column_name(cell)
    return is_column_name(cell) and all(is_column_name(w) or len(w) == 1 for w in split_words(cell))


def _is_outlier_row(first_row: list[str], body: list[list[str]]) -> bool:
    """Return whether the two unrepeated names in `first_row` differ in form from `body`."""
    names = Counter(cell for row in body for cell in row)
    if any(map(_is_plain_column_name, first_row)) and not any(map(_is_plain_column_name, names)):
        return True
    if not {_get_letter_case(cell) for cell in first_row} & {
        _get_letter_case(name) for name in names
    }:
        return True
    if len(body) < MIN_ROWS_FOR_INFERENCE or any(re.search(r"\d", cell) for cell in first_row):
        return False
    return all(re.search(r"\d", name) for name in names)


def _get_letter_case(cell: str) -> tuple[bool, bool]:
    return cell.islower(), cell.isupper()


def _get_word_shape(cell: str) -> str:
    """Collapse each run of one character class: `Gene_12` becomes `Aa_0`."""
    return re.sub(r"\d+", "0", re.sub(r"[A-Z]+", "A", re.sub(r"[a-z]+", "a", cell)))
