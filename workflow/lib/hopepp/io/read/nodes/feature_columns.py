"""Infer the type of a feature column from all of its cells, and encode it."""

import re
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple
from zlib import crc32

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse

from hopepp.errors import HopeppError
from hopepp.io.read.tables import values
from hopepp.io.read.tables.header import is_key
from hopepp.io.read.tables.table import Table

FINGERPRINT = r"^[01]{16,}$"
MISSING_VALUE = rf"(?i)^(n\.?[ad]\.?|\?|\.|unknown)$|{values.NO_VALUE}"
CENSORED = r"^[<>≤≥~]=? ?"
GROUPED_DIGITS = r"^[-+]?\d{1,3}(,\d{3})*(\.\d+)?$"
BRACKETS = r"^(?:\w*\(\[|[\[{])\s*|\s*(?:\](?:, *dtype=[\w.]+)?\)|[\]}])$"
# Up to this many distinct integers mixed with text are categories, such as chromosomes.
MAX_CATEGORY_CODES = 50


class FeatureColumn(NamedTuple):
    """A column as a matrix with one row per node. `terms` names the matrix's columns, if any."""

    type_name: str
    matrix: sparse.csc_array
    is_blank: np.ndarray
    terms: list[str] | None = None


def read_column(
    table: Table, column: int, type_name: str | None = None, terms: list[str] | None = None
) -> FeatureColumn | None:
    """Parse `column`. Return None if it is unused, as is text without a repeated value.

    Args:
        type_name: One of `COLUMN_TYPES`; None infers it.
        terms: The vocabulary of a column of terms; by default those that occur more than once.

    Raises:
        HopeppError: If the type is not evident, or a cell contradicts `type_name`.
    """
    raw_cells = table.columns[column]
    if pa.types.is_dictionary(raw_cells.type):
        type_name = type_name or "categories"
    if type_name in (None, "numbers") and not re.match(FINGERPRINT, str(raw_cells[0].as_py())):
        with suppress(pa.ArrowInvalid, pa.ArrowNotImplementedError):  # The fast path.
            numbers = raw_cells.cast(pa.float64(), safe=False).to_numpy()
            for row in np.flatnonzero(np.isinf(numbers))[:1]:
                raise table.create_cell_error(
                    row, column, "is infinite; correct it or leave it blank"
                )
            return build_numeric_column(numbers)
    if type_name is None and pa.types.is_integer(raw_cells.type):
        raise table.create_cell_error(0, column, "is a fingerprint as a number; read it as text")
    cells = values.mask_missing(table.get_text(column)).combine_chunks()
    cells = pc.if_else(pc.match_substring_regex(cells, MISSING_VALUE), None, cells)
    is_blank = cells.is_null().to_numpy(zero_copy_only=False)
    match type_name or _infer_type(table, column, cells):
        case "numbers":
            return build_numeric_column(_parse_numbers(table, column, cells))
        case "vector":
            return FeatureColumn("vector", _parse_vectors(table, column, cells), is_blank)
        case "terms":
            items = _split_items(table, column, cells)
            rows = pc.list_parent_indices(items).to_numpy()
            return build_term_column(rows, items.flatten(), np.ones(len(rows)), is_blank, terms)
        case "categories":
            # Hash codes are stable across tables, so a saved model accepts new rows.
            words = _fold_text(cells).to_pylist()
            codes = [np.nan if x is None else 1 + crc32(x.encode()) % 2**23 for x in words]
            return build_numeric_column(np.array(codes, float), "categories")
    return None


def build_numeric_column(numbers: np.ndarray, type_name: str = "numbers") -> FeatureColumn:
    rows = np.flatnonzero(numbers)
    matrix = sparse.csc_array((numbers[rows], rows, [0, len(rows)]), shape=(len(numbers), 1))
    return FeatureColumn(type_name, matrix, np.isnan(numbers))


def build_term_column(
    rows: np.ndarray,
    words: pa.Array,
    weights: np.ndarray,
    is_blank: np.ndarray,
    terms: list[str] | None,
) -> FeatureColumn:
    """Sum `weights` by row and word, over `terms` or else the words that occur more than once."""
    words = _fold_text(words)
    if terms is None:
        counts = words.value_counts().to_pylist()
        terms = sorted(x["values"] for x in counts if x["counts"] > 1 and x["values"])
    indices = pc.index_in(words, pa.array(terms, pa.string())).fill_null(-1).to_numpy()
    entries = weights[indices >= 0], (rows[indices >= 0], indices[indices >= 0])
    matrix = sparse.csc_array(entries, (len(is_blank), len(terms)))
    return FeatureColumn("terms", matrix, is_blank, terms)


def _infer_type(table: Table, column: int, cells: pa.Array) -> str:
    present = pc.utf8_rtrim(cells.drop_null(), "% ")
    is_number = pc.match_substring_regex(present, values.NUMBER)
    if _match_all(present, FINGERPRINT):
        return "vector"
    if pc.all(is_number).as_py() or _has_thousands_separators(present):
        return "numbers"
    items = _split_items(table, column, cells).drop_null()
    words, lengths = items.flatten(), pc.list_value_length(items).to_numpy()
    if lengths.max(initial=0) > 1 and _match_all(words, values.NUMBER):
        # Terms are distinct integers. A vector has a fixed length, and other numbers or repeats.
        are_sets = _match_all(words, r"^\d+$") and all(map(is_key, items.to_pylist()))
        if are_sets == (lengths.min() == lengths.max()):
            raise _create_type_error(table, column, "has lists of numbers", "vector", "terms")
        return "terms" if are_sets else "vector"
    numbers = present.filter(is_number).unique()
    are_codes = len(numbers) <= MAX_CATEGORY_CODES and _match_all(numbers, r"^\d+$")
    is_censored = pc.any(pc.match_substring_regex(present, CENSORED + r"\d")).as_py()
    if len(numbers) and (is_censored or (pc.mean(is_number).as_py() > 0.5 and not are_codes)):
        example = present.filter(pc.invert(is_number))[0].as_py()[:60]
        problem = f"mixes numbers with text such as {example!r}"
        raise _create_type_error(table, column, problem, "numbers", "categories")
    if len(_fold_text(words).unique()) == len(words):
        return "unused"
    return "terms" if lengths.max() > 1 or table.is_list(column) else "categories"


def _split_items(table: Table, column: int, cells: pa.Array) -> pa.ListArray:
    """Split each cell of a list, which may be bracketed, with quoted or space-separated items."""
    if table.is_list(column):
        return table.columns[column].combine_chunks().cast(pa.list_(pa.string()))
    if is_bracketed := _match_all(cells, r"(?s)^(\w*\(\[|[\[{]).*[\])}]$"):
        cells = pc.replace_substring_regex(cells, BRACKETS + "|['\"]", "")
        cells = pc.if_else(pc.equal(cells, ""), None, cells)
    has_only_numbers = _match_all(cells, r"^[-+\d.eE\s]+$") and (
        is_bracketed or pc.any(pc.match_substring(cells, ".")).as_py()
    )
    return pc.split_pattern_regex(cells, r"\s+" if has_only_numbers else r"\s*[;|,]\s*")


def _parse_numbers(table: Table, column: int, cells: pa.Array) -> np.ndarray:
    """Parse a bound such as `<10` as 10, and any other text as missing."""
    digits = pc.replace_substring_regex(pc.utf8_rtrim(cells, "% "), CENSORED, "")
    if _has_thousands_separators(digits):
        digits = pc.replace_substring(digits, ",", "")
    digits = pc.if_else(pc.match_substring_regex(digits, values.NUMBER), digits, None)
    table = replace(table, columns=[*table.columns[:column], pa.chunked_array([digits])])
    return values.parse_numbers(table, column, allow_missing=True)


def _parse_vectors(table: Table, column: int, cells: pa.Array) -> sparse.csc_array:
    if _match_all(cells, FINGERPRINT):
        texts = np.array(cells.fill_null("").to_pylist(), "S")
        bits = texts.view(np.uint8).reshape(len(texts), -1) == ord("1")
        return sparse.csc_array(bits, dtype=float)
    items = _split_items(table, column, cells)
    lengths = pc.list_value_length(items).fill_null(0).to_numpy()
    if (is_short := (lengths > 0) & (lengths < lengths.max())).any():
        problem = f"is not a vector of {lengths.max()} numbers; complete it"
        raise table.create_cell_error(is_short.argmax(), column, problem)
    matrix = np.zeros((len(lengths), lengths.max()))
    matrix[lengths > 0] = items.flatten().cast(pa.float64()).to_numpy().reshape(-1, lengths.max())
    return sparse.csc_array(matrix)


def _has_thousands_separators(cells: pa.Array) -> bool:
    """Return whether a cell such as `1,200.5` shows that the commas group digits."""
    has_both = pc.any(pc.match_substring_regex(cells, r",\d{3}\.\d")).as_py()
    return bool(has_both) and _match_all(cells, GROUPED_DIGITS)


def _match_all(cells: pa.Array, pattern: str) -> bool:
    return bool(pc.all(pc.match_substring_regex(cells, pattern)).as_py())


def _fold_text(cells: pa.Array) -> pa.Array:
    return pc.utf8_lower(pc.utf8_normalize(cells, "NFKC"))


def _create_type_error(table: Table, column: int, problem: str, *types: str) -> HopeppError:
    choices = " or ".join(f"FILE:{column + 1}={name}" for name in (*types, "unused"))
    return HopeppError(f"column {table.describe_column(column)} {problem}; pass {choices}")
