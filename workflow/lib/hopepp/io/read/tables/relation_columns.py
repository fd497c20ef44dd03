"""Find and parse the column that gives each edge's relation."""

import re
from collections.abc import Collection
from typing import NamedTuple

import numpy as np

from hopepp.io.read.options import ReadOptions
from hopepp.io.read.tables import values
from hopepp.io.read.tables.column_names import find_endpoint_pair, split_words
from hopepp.io.read.tables.header import is_numeric
from hopepp.io.read.tables.table import Table

RELATION_NAME = re.compile(r"(relation|relationship|rel|predicate|meta ?edge)( type| name| id)?")
# These may also head a sign, a strength or Gephi's direction, so their values must be words.
POSSIBLE_RELATION_NAME = re.compile(r"((edge|link|interaction) ?)?type|interaction")
NOT_RELATIONS = {"directed", "undirected", "mutual", "true", "false", "yes", "no", ""}
# With more distinct values than this, and than half of the rows, a column names single edges.
MAX_UNREPEATED_VALUES = 50
BLANK_RELATION = "(blank)"


class RelationColumn(NamedTuple):
    """Each row's index in `names`, which are sorted."""

    codes: np.ndarray
    names: tuple[str, ...]


def find_relation_column(table: Table, options: ReadOptions, used: Collection[int]) -> int | None:
    """Return the requested column or else, apart from `used`, one that the header names."""
    header = table.header or []
    if options.relation is None:
        candidates = [i for i in range(len(header)) if i not in used and _has_relations(table, i)]
        candidates.sort(key=lambda i: not is_relation_name(header[i], is_strict=True))
        return next(iter(candidates), None)
    if options.detect_labels:  # The test part of a split may list the target's pairs alone.
        folded = str(options.relation).casefold()
        has_column = folded.isdecimal() or folded in map(str.casefold, header)
        if table.width < 3 or not has_column:
            return None
        if table.find_column(options.relation) in (find_endpoint_pair(header) or ()):
            return None
    return table.find_column(options.relation)


def is_relation_name(name: str, is_strict: bool = False) -> bool:
    patterns = [RELATION_NAME, *[POSSIBLE_RELATION_NAME] * (not is_strict)]
    return any(pattern.fullmatch(" ".join(split_words(name))) for pattern in patterns)


def parse_relations(table: Table, column: int, options: ReadOptions) -> RelationColumn:
    encoded = table.get_text(column).combine_chunks().dictionary_encode()
    cells, indices = encoded.dictionary.to_pylist(), np.from_dlpack(encoded.indices).astype(int)
    is_blank = np.array([bool(re.match(values.NO_VALUE, cell)) for cell in cells])
    if is_blank.any() and options.relation is not None:
        problem = f"is not a relation; {values.DROP_HINT}"
        raise table.create_cell_error(is_blank[indices].argmax(), column, problem)
    names, codes = np.unique(np.where(is_blank, BLANK_RELATION, cells), return_inverse=True)
    return RelationColumn(codes.astype(np.int32)[indices], tuple(names.tolist()))


def _has_relations(table: Table, column: int) -> bool:
    assert table.header
    if not is_relation_name(name := table.header[column]) or table.is_list(column):
        return False
    distinct = table.get_unique_values(column)
    if len(distinct) > max(MAX_UNREPEATED_VALUES, table.n_profiled_rows / 2):
        return False
    cells = [str(cell or "").lower() for cell in distinct.to_pylist()]
    is_words = not is_numeric(cells) and not set(cells) <= NOT_RELATIONS
    return is_words or (is_relation_name(name, is_strict=True) and any(cells))
