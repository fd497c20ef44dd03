"""Match the cells of a column to a graph's nodes, by name or by the ids of the user's files."""

import re
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from hopepp.graph.graph import SIDE_PREFIXES, Graph
from hopepp.io.read.tables.column_names import is_column_name, split_words
from hopepp.runtime.formulas import unescape_names

SIDES = ("source", "target")
FLOAT_ID = re.compile(r"(-?\d+)\.0+")


class Match(NamedTuple):
    """One column's cells as nodes.

    Attributes:
        indices: Node indices, with −1 for an unknown name.
        names: The graph's name of each known node, and the name that a new one would get.
    """

    indices: np.ndarray
    names: np.ndarray

    @property
    def node_count(self) -> int:
        return len(np.unique(self.indices[self.indices >= 0]))


class NodeMatcher:
    """A graph's id spaces: its names, its ids before renaming, and each side's own ids.

    As a container it holds every spelling of them, for header and title detection.
    """

    def __init__(self, graph: Graph) -> None:
        self.graph, index = graph, graph.index_by_name
        ids = {old: index[new] for old, new in (graph.original_ids or {}).items() if new in index}
        self._spaces = [index, ids] if ids else [index]
        self._side_spaces = {
            side: {x[len(prefix) :]: i for x, i in (ids | index).items() if x.startswith(prefix)}
            for side, prefix in zip(SIDES, SIDE_PREFIXES, strict=True)
            if graph.has_separate_ids
        }

    def __contains__(self, cell: object) -> bool:
        text = str(cell)
        return text in self._spaces[0] or (
            _fold_name(text) in self._spellings and not is_column_name(text)
        )

    def match_cells(self, cells: Sequence[str], side: str | None = None) -> Match:
        """Match `cells` in the id space that has most of them; the names win a tie.

        Args:
            side: Whose ids unprefixed cells are, if the sides have separate ids. With None, the
                side with more matches is used, which serves only to compare columns.
        """
        spaces, fallback, prefix = self._spaces, self._spaces[0], ""
        if self.needs_side(cells):
            spaces = [self._side_spaces[x] for x in ([side] if side else SIDES)]
            fallback, prefix = {}, f"{side}:" if side else ""
        cells = unescape_names(list(cells))
        cells = [x if x[-1:] != "0" or x in spaces[0] else _strip_decimals(x) for x in cells]
        space = max(spaces, key=lambda space: len(space.keys() & cells))
        indices = np.array([space.get(x, fallback.get(x, -1)) for x in cells], np.int64)
        names = np.array([prefix + cell for cell in cells], object)
        names[indices >= 0] = list(map(str, self.graph.names[indices[indices >= 0]]))
        return Match(indices, names)

    def needs_side(self, cells: Sequence[str]) -> bool:
        """Return whether `cells` can only be the unprefixed ids of one side."""
        return bool(self._side_spaces) and not any(
            cell.startswith(SIDE_PREFIXES) or cell in self._spaces[0] for cell in cells
        )

    def find_side(self, header: str) -> str | None:
        """Return the side that a column name such as `movie_id` denotes, if it denotes one."""
        words = set(split_words(header)) - {"id"}
        sides = [
            side
            for side, column in zip(SIDES, self.graph.column_names or SIDES, strict=True)
            if words and words in ({side}, set(split_words(column)) - {"id"})
        ]
        return sides[0] if len(sides) == 1 else None

    def is_reversed(self, headers: Iterable[str]) -> bool:
        """Return whether either of two column names shows that separate sides are swapped."""
        sides = list(map(self.find_side, headers))
        return bool(self._side_spaces) and (sides[:1] == ["target"] or sides[1:] == ["source"])

    def find_other_spelling(self, name: str) -> str | None:
        """Return the known name that differs from `name` only in case or leading zeros."""
        return self._spellings.get(_fold_name(name))

    @cached_property
    def _spellings(self) -> dict[str, str]:
        spaces = *self._side_spaces.values(), *self._spaces
        return {_fold_name(name): name for space in spaces for name in space}


def _strip_decimals(cell: str) -> str:
    """Undo the `150.0` that pandas writes for an integer column with a missing value."""
    return match[1] if (match := FLOAT_ID.fullmatch(cell)) else cell


def _fold_name(name: str) -> str:
    name = _strip_decimals(name).casefold()
    return name.lstrip("0") or "0" if name.isdecimal() else name
