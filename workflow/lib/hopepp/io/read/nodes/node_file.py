"""The one reader under every file about nodes: its table, its key column and its names."""

import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import cached_property
from itertools import combinations
from typing import Any

import numpy as np

from hopepp.errors import HopeppError
from hopepp.graph.graph import Graph
from hopepp.io.read.content import Content, is_path, load_content, translate_read_errors
from hopepp.io.read.nodes.containers import convert_object_to_table, parse_gene_sets
from hopepp.io.read.nodes.matching import SIDES, Match, NodeMatcher
from hopepp.io.read.nodes.selectors import Selectors, split_selectors, translate_flags
from hopepp.io.read.options import ReadOptions
from hopepp.io.read.structure import describe_source, detect_format
from hopepp.io.read.tables.column_names import is_node_column_name, split_words
from hopepp.io.read.tables.grid import read_parquet_table, read_text_grid
from hopepp.io.read.tables.header import is_index_sequence, is_key, is_numeric
from hopepp.io.read.tables.sheets import list_sheet_names, read_sheet_grid
from hopepp.io.read.tables.table import Table

MAX_SEARCHED_COLUMNS = 20  # Beyond these, only a text column can be the key.
INTEGER = re.compile(r"(-?\d+(\.0+)?)?")


@contextmanager
def open_node_file(argument: Any, graph: Graph) -> Iterator[NodeFile]:
    """Open a path with optional selectors, or a Python object. Errors name it and its selectors."""
    with translate_read_errors(describe_source(argument)):
        try:
            yield NodeFile(argument, graph)
        except HopeppError as error:
            message = translate_flags(str(error))
            if not is_path(argument):
                message = re.sub(r"FILE:(\S*[\w.])", r'attrs["selectors"] = "\1"', message)
            raise HopeppError(message) from None


class NodeFile:
    """A source of data about the nodes of `graph`."""

    def __init__(self, argument: Any, graph: Graph) -> None:
        self.source: Any = argument
        text = getattr(argument, "attrs", {}).get("selectors")
        if is_path(argument):
            self.source, text = split_selectors(str(argument))
        self.graph, self.matcher = graph, NodeMatcher(graph)
        self.selectors = Selectors.parse_text(text)
        self.options = ReadOptions.validate_values(self.selectors.options)
        self.side = self.selectors.pop_word(SIDES) if graph.has_separate_ids else None
        self.allows_ragged_rows = self.may_be_name_list = False

    @cached_property
    def content(self) -> Content:
        return load_content(self.source, self.options.key, self.options.encoding)

    @cached_property
    def format_name(self) -> str | None:
        """None for a Python object."""
        if not is_path(self.source):
            return None
        is_json = self.content.suffix == ".json"
        return self.options.format or ("json" if is_json else detect_format(self.content))

    @cached_property
    def table(self) -> Table:
        if self.format_name is None:
            table = convert_object_to_table(self.source)
        elif self.format_name == "parquet":
            table = read_parquet_table(self.content)
        elif self.format_name == "json":
            table = convert_object_to_table(json.loads(self.content.normalise_text()))
        elif self.format_name == "gmt":
            table = convert_object_to_table(parse_gene_sets(self.content.normalise_text().decode()))
        else:
            if self.format_name == "xlsx":
                key = None if self.content.member else self.options.key
                sheet = self.selectors.pop_word(list_sheet_names(self.content)) or key
                grid = read_sheet_grid(self.content, sheet, "FILE:SHEET")
            else:
                grid = read_text_grid(self.content, self.matcher, self.may_be_name_list)
            grid = grid.pad_rows() if self.allows_ragged_rows else grid
            table = grid.build_table(self.options, self.matcher)
        if not table.n_rows:
            raise HopeppError("the table has no rows; check the step that produced it")
        header = table.header and [re.sub(r"^Unnamed: \d+$", "", name) for name in table.header]
        return replace(table, header=header)

    def get_header(self, column: int) -> str:
        return self.table.header[column] if self.table.header else ""

    def get_cells(self, column: int) -> list[str]:
        return self.table.get_text(column).to_pylist()

    def list_selected_columns(self, max_count: int) -> list[int]:
        """Return the columns that the remaining selectors name."""
        table, words = self.table, self.selectors.words
        if len(words) > max_count:
            raise HopeppError(f"expected at most {max_count} columns after the colon, got {words}")
        return list(map(table.find_column, words))

    def is_index_column(self, column: int) -> bool:
        """Return whether `column` is the row index that pandas and R write, with no name."""
        table, cells = self.table, self.table.sample[0]
        if column or table.header:
            return not column and not self.get_header(0) and all(map(str.isdecimal, cells))
        return (
            table.width > 2
            and is_index_sequence(cells)
            and self._has_text_names(1, self.matcher.match_cells(table.sample[1]))
        )

    def find_key_column(self, needed_count: int, excluded: int | None = None) -> int | None:
        """Return the column that matches the graph's nodes, or else the first that could be one.

        Args:
            needed_count: How many columns the caller uses; 0 for all of them.
            excluded: A column that holds values.

        Raises:
            HopeppError: If two columns match different nodes.
        """
        table = self.table
        if self.format_name in ("json", "gmt") or not (
            self.format_name or hasattr(self.source, "columns")
        ):
            return 0  # The keys of a mapping.
        matches = {
            column: self.matcher.match_cells(self.get_cells(column))
            for column, cells in enumerate(table.sample)
            if column != excluded
            and (
                not is_numeric(cells)
                or (column < MAX_SEARCHED_COLUMNS and all(map(INTEGER.fullmatch, cells)))
            )
        }
        # Any column of integers can match numeric ids by chance, unlike one of text.
        candidates = [i for i, match in matches.items() if self._has_text_names(i, match)]
        candidates = candidates or self._list_numeric_candidates(matches, needed_count)
        counts = {i: matches[i].node_count for i in candidates}
        candidates = [i for i in candidates if 2 * counts[i] >= max(counts.values())]
        candidates = [i for i in candidates if is_key(self.get_cells(i))] or candidates
        for first, second in combinations(candidates, 2):
            one, other = matches[first].indices, matches[second].indices
            if ((one != other) & (one >= 0) & (other >= 0)).any():
                raise HopeppError(
                    f"the node names could be in column {table.describe_column(first)} or in "
                    f"column {table.describe_column(second)}; pass FILE:{first + 1} or "
                    f"FILE:{second + 1}"
                )
        return max(candidates, key=counts.__getitem__, default=None)

    def select_value_columns(self, default_key: int | None = None) -> tuple[int, list[int]]:
        """Return the key column, and the selected value column or else all that could be one.

        `FILE:KEY,VALUE` selects both. `FILE:COLUMN` selects the values, unless it holds the nodes.
        """
        if self.table.width < 2:
            raise HopeppError("the table has one column; put each node's id before its value")
        selected = self.list_selected_columns(2)
        if len(selected) == 2:
            return selected[0], selected[1:]
        if selected:
            is_node = self.matcher.match_cells(cells := self.get_cells(*selected)).indices >= 0
            if not (is_node.mean() > 0.5 and is_key(cells)):
                return self.find_key_column(2, *selected) or int(selected == [0]), selected
        (key,) = selected or [self.find_key_column(2) or 0 if default_key is None else default_key]
        return key, [i for i in range(self.table.width) if i != key and not self.is_index_column(i)]

    def match_column(self, column: int, default_side: str | None = None) -> Match:
        """Match a column to the nodes. A selector, or else the header, chooses its side."""
        cells = self.get_cells(column)
        side = self.side or self.matcher.find_side(self.get_header(column)) or default_side
        if not side and self.matcher.needs_side(cells):
            source, target = self.graph.column_names or ("its first column", "its second")
            raise HopeppError(
                "the graph's two sides have separate ids, and no header says whose these are; "
                f"pass FILE:source for {source}, or FILE:target for {target}"
            )
        return self.matcher.match_cells(cells, side)

    def require_nodes(self, column: int, default_side: str | None = None) -> np.ndarray:
        """Return the node indices of a column, or raise `HopeppError` for an unknown name."""
        match = self.match_column(column, default_side)
        rows = np.flatnonzero(match.indices < 0)
        match.indices[rows] = self.graph.get_node_indices(
            match.names[rows], lambda index: self.table.locate_row(rows[index])
        )
        return match.indices

    def check_new_names(self, match: Match) -> None:
        """Raise `HopeppError` if an unknown name is another spelling of a known one."""
        for name in match.names[match.indices < 0]:
            if known := self.matcher.find_other_spelling(name):
                raise HopeppError(
                    f"{name!r} is the node {known!r} in another letter case or with other leading "
                    "zeros; spell it as the graph does, or remove its rows"
                )

    def create_mismatch_error(self, match: Match) -> HopeppError:
        return HopeppError(
            f"the source matches no node: its names look like {match.names[0]!r}, and the graph's "
            f"like {str(self.graph.names[0])!r}; use the graph's names, or pass FILE:COLUMN"
            + " or --encoding"
            * (not match.names[0].isascii())
        )

    def _has_text_names(self, column: int, match: Match) -> bool:
        rows = np.flatnonzero(match.indices >= 0)
        return bool(len(rows)) and not is_numeric(
            self.table.get_text(column).take(rows).to_pylist()
        )

    def _list_numeric_candidates(self, matches: dict[int, Match], needed_count: int) -> list[int]:
        """Return the columns that are named like a key, or else the first after any row index."""
        table, sizes = self.table, {i: len(set(match.names)) for i, match in matches.items()}
        if named := [
            i
            for i in matches
            if self._is_key_name(self.get_header(i))
            and (i == 0 or (2 * sizes[i] > max(sizes.values()) and matches[i].node_count))
        ]:
            return named
        is_counter, is_unnamed = is_index_sequence(table.sample[0]), self.is_index_column(0)
        has_spare_column = table.width > max(1, needed_count) and {0, 1} <= matches.keys()
        if not ((is_counter or is_unnamed) and has_spare_column):
            return [0] * (0 in matches)
        is_second_key = is_key(self.get_cells(1)) and matches[1].node_count
        if not matches[0].node_count or (
            is_second_key and is_counter and is_unnamed and needed_count == 1
        ):
            return [1]
        return [0, 1] if is_second_key else [0]

    def _is_key_name(self, header: str) -> bool:
        last_word = "".join(split_words(header)[-1:])
        return last_word in ("id", "name", "index") or bool(
            is_node_column_name(last_word) or self.matcher.find_side(header)
        )
