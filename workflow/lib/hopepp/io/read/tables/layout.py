"""Classification of a table as an edge list, a matrix or an adjacency list.

The heuristics test whether two columns share a domain, whether a column is a key, whether the body
is numeric and sparse, and whether the first line is a count line. Ambiguous tables raise an error
that names the flags to pass.
"""

import numpy as np
import pyarrow.compute as pc

from hopepp.errors import HopeppError
from hopepp.io.read.options import ReadOptions
from hopepp.io.read.tables.column_names import (
    find_endpoint_pair,
    is_column_name,
    is_node_column_name,
    split_words,
)
from hopepp.io.read.tables.header import (
    MIN_ROWS_FOR_INFERENCE,
    SAMPLE_ROWS,
    Row,
    is_index_sequence,
    is_key,
    is_numeric,
)
from hopepp.io.read.tables.table import Table
from hopepp.io.read.tables.values import coerce_numbers

MIN_DOMAIN_OVERLAP = 0.4  # Jaccard index from which two columns share a domain.
MIN_ZERO_FRACTION = 0.3  # Fraction of zeros that indicates a matrix.
MIN_MATRIX_WIDTH = 5  # With this many numeric columns, an edge list is not the default.
INDEX_COLUMN_NAMES = {"", "id", "index", "row", "edge", "edge_id", "no", "unnamed: 0"}
LAYOUT_HINTS = {
    "matrix": "--layout matrix if it is a matrix",
    "adjacency": "--layout adjacency if each line is a node and its neighbours",
    "edges": "--layout edges if each line is one edge",
}


def create_layout_error(problem: str, *layouts: str) -> HopeppError:
    return HopeppError(
        f"{problem}; pass {', or '.join(LAYOUT_HINTS[layout] for layout in layouts)}"
    )


def parse_node_counts(count_line: list[str], n_rows: int, n_names: int) -> list[int]:
    """Return the node counts in a line such as `8 12`, or [] if it does not match the table."""
    *node_counts, last_count = map(int, count_line)
    if not node_counts:
        return (
            [max(last_count, n_names)]
            if last_count == n_names
            else [n_names] * (last_count == n_rows)
        )
    return node_counts if last_count in (n_rows, n_rows / 2) and n_names <= sum(node_counts) else []


def is_default_header(cells: list[str]) -> bool:
    return not cells[0] and is_index_sequence(cells[1:])


def is_possible_adjacency_list(rows: list[Row], has_adjacency_suffix: bool) -> bool:
    """Return whether the sources are unique and no row repeats a value, as a matrix repeats 0."""
    neighbour_lists = [list(filter(None, row.cells[1:])) for row in rows]
    is_short_or_ragged = len(rows) < SAMPLE_ROWS or len(set(map(len, neighbour_lists[1:]))) > 1
    # pandas writes a header of 0, 1, ... with a blank corner, and pads short rows on the right.
    is_padded_frame = (
        len(set(map(len, neighbour_lists[1:]))) > 1
        and is_default_header(rows[0].cells)
        and all(
            all(row.cells[: len(x) + 1])
            for row, x in zip(rows[1:], neighbour_lists[1:], strict=True)
        )
    )
    has_unique_sources = bool(rows) and is_key([row.cells[0] for row in rows[is_padded_frame:]])
    return has_unique_sources and (
        has_adjacency_suffix or (is_short_or_ragged and all(map(is_key, neighbour_lists[1:])))
    )


def is_adjacency_list(rows: list[Row], has_adjacency_suffix: bool) -> bool:
    neighbour_lists = {node: list(filter(None, neighbours)) for _, (node, *neighbours) in rows}
    if len(neighbour_lists) < len(rows) or len(rows) < 2:
        return False
    links = {
        (node, neighbour)
        for node, neighbours in neighbour_lists.items()
        for neighbour in neighbours
    }
    lengths = list(map(len, neighbour_lists.values()))
    is_closed = all(neighbour in neighbour_lists for _, neighbour in links)
    if is_closed and (len(set(lengths)) > 1 or all(link[::-1] in links for link in links)):
        return True
    later_neighbours = {
        neighbour for neighbours in neighbour_lists.values() for neighbour in neighbours[1:]
    }
    nodes = neighbour_lists.keys() | {
        neighbours[0] for neighbours in neighbour_lists.values() if neighbours
    }
    has_node_columns = 2 * len(later_neighbours & nodes) >= len(later_neighbours) > 0
    if has_node_columns and not has_adjacency_suffix and len(set(lengths[1:])) > 1:
        line, length = next(
            (row.line, size) for row, size in zip(rows, lengths, strict=True) if size != lengths[0]
        )
        raise create_layout_error(
            f"line {line} has {length + 1} cells, unlike the preceding lines", "adjacency"
        )
    return has_adjacency_suffix and has_node_columns


def detect_axis_names(table: Table) -> tuple[bool, bool]:
    """Return whether the first data row has column names, and the first column row names."""

    def is_name_sequence(cells: list[str]) -> bool:
        is_ascending = all(map(str.isdecimal, cells)) and cells == sorted(cells, key=int)
        return is_key(cells) and (not is_numeric(cells) or (is_ascending and len(cells) > 3))

    first_column, first_row = table.sample[0], [column[0] for column in table.sample]
    if table.header:
        return False, not table.header[0] or is_name_sequence(first_column)
    has_header = is_name_sequence(first_row) or is_name_sequence(first_row[1:])
    return has_header, is_name_sequence(first_column[has_header:])


def is_matrix(table: Table, has_row_names: bool) -> bool:
    header = table.header
    if table.width - has_row_names < (2 if header else 3):
        return False
    cells = np.column_stack([coerce_numbers(column) for column in table.sample])
    is_numeric_column = np.isnan(cells).mean(axis=0) <= 0.25  # Stray text raises later.
    is_numeric_column[0] &= not has_row_names
    body = np.nan_to_num(cells[:, is_numeric_column], nan=1)
    is_wide, is_sparse = (
        body.shape[1] >= MIN_MATRIX_WIDTH,
        body.size and (body == 0).mean() >= MIN_ZERO_FRACTION,
    )
    # A matrix's columns may happen to be named I and J, or gene1 and gene2.
    if header and (pair := find_endpoint_pair(header)):
        is_coincidence = (
            is_wide
            and is_numeric_column[pair[1] :][:1].any()
            and not is_node_column_name(header[pair[0]])
        )
        if not is_coincidence and not _has_repeated_zero_pairs(cells, pair):
            return False
    if not header and table.n_rows == 2 and table.width > 6 and not np.isin(cells, (0, 1)).all():
        raise create_layout_error(
            "the table has two long rows; transpose it if each column is an edge", "matrix"
        )
    if not is_numeric_column[has_row_names:].all():
        if table.width > MIN_MATRIX_WIDTH and len(set().union(*table.sample[1:])) <= 3:
            raise create_layout_error(
                "the table resembles a matrix of symbols; if so, write them as 1 and 0", "edges"
            )
        has_key = any(map(is_key, table.sample[:2])) and not table.compute_jaccard_index(0, 1)
        if is_wide and is_sparse and has_key and is_numeric_column.mean() > 0.5:
            raise create_layout_error(
                "the table resembles a matrix with several text columns; if so, keep one", "edges"
            )
        return False

    # Interpreted as an edge list, the body splits into endpoints and edge attributes.
    endpoints, attributes = np.hsplit(body, [2 - has_row_names])
    if not attributes.size:
        return bool(np.isin(body, (0, 1)).all()) and len(body) > 2
    has_text_names, has_integer_endpoints = (
        not is_numeric(table.sample[0]),
        not (endpoints % 1).any(),
    )
    zero_fraction = (endpoints == 0).mean(axis=0).min()
    has_distinct_attributes = (
        (attributes % 1).any()
        or attributes.max() > 1e4 * endpoints.max()
        or attributes.max() <= 1 < endpoints.max()
    )
    is_star = not np.ptp(endpoints[:, -1]) and not (header and (is_wide or not header[0]))
    if table.n_rows == body.shape[1] and (
        not body.diagonal().any() or (len(body) > 3 and np.allclose(body, body.T))
    ):
        return True
    if has_integer_endpoints and (
        (is_star and not is_wide)
        or (has_distinct_attributes and zero_fraction < MIN_ZERO_FRACTION / 2)
    ):
        return False
    if is_star and has_row_names and not has_text_names:
        raise create_layout_error("the table is numeric and resembles a matrix", "matrix", "edges")
    has_invalid_endpoints = (
        has_text_names or not has_integer_endpoints or _has_repeated_zero_pairs(body, (0, 1))
    )
    if np.isin(body, (0, 1)).all() or (
        is_sparse and (has_invalid_endpoints or (is_wide and zero_fraction > 0.1))
    ):
        return True
    if (
        header
        and not header[0]
        and has_text_names
        and table.compute_jaccard_index(1, 2) < MIN_DOMAIN_OVERLAP
    ):
        return True
    if (
        is_wide
        or has_text_names
        or (len(body) > 3 and (body[:, :2] == 0).mean(axis=0).min() >= MIN_ZERO_FRACTION)
    ):
        raise create_layout_error("the table is numeric and resembles a matrix", "matrix", "edges")
    return False


def _has_repeated_zero_pairs(cells: np.ndarray, endpoints: tuple[int, int]) -> bool:
    """Return whether both `endpoints` are 0 in several rows, which is implausible for edges."""
    return max(endpoints) < cells.shape[1] and (cells[:, endpoints] == 0).all(axis=1).sum() > 1


def select_endpoint_columns(table: Table, options: ReadOptions) -> tuple[int, int]:
    """Return the indices of the source and target columns, from `options` or by inference."""
    if table.width < 2:
        raise HopeppError(
            f"{table.locate_row(0)} has one cell and an edge needs two; "
            "separate the names by a tab, comma, semicolon or space"
        )
    source, target = (
        c if c is None else table.find_column(c) for c in (options.source, options.target)
    )
    if source is not None and target is not None:
        return source, target
    endpoints = infer_endpoint_columns(table, options)
    if (
        endpoints is None
        or _is_one_to_one(table, *endpoints)
        or not {source, target} <= {None, *endpoints}
    ):
        raise _create_endpoint_error(table, "the endpoint columns are ambiguous")
    for i in endpoints:
        if not any(table.get_unique_values(i)[:2].to_pylist()):
            raise _create_endpoint_error(table, f"column {table.describe_column(i)} is blank")
    return endpoints[::-1] if source == endpoints[1] or target == endpoints[0] else endpoints


def infer_endpoint_columns(table: Table, options: ReadOptions) -> tuple[int, int] | None:
    header, start = table.header, 0
    if header:
        node_columns = [i for i, name in enumerate(header) if is_node_column_name(name)]
        node_columns = [i for i in node_columns if split_words(header[i]) != ["source"]]
        if endpoints := find_endpoint_pair(header) or (
            len(node_columns) == 2 and node_columns[1] <= 2 and node_columns
        ):
            return endpoints[0], endpoints[1]
        start = int(table.width > 2 and header[0].lower() in INDEX_COLUMN_NAMES)
        if table.width > 2 and any(map(_is_attribute_column_name, header[start : start + 2])):
            return None
        if start and header[0] and is_numeric(table.sample[2]):
            return None  # `id, friend, weight` or `id, first, second`.
        if not all(is_numeric(cells) or not any(cells) for cells in table.sample[start + 2 :]):
            return None
    attribute_columns = {
        table.find_column(column) for column in (options.weight, options.time) if column is not None
    }
    if options.layout is None:
        if table.width > start + 2 and start + 2 not in attribute_columns:
            _check_third_column(table, start)
        for column in (start, start + 1):
            if (
                table.is_continuous(column)
                and column not in attribute_columns
                and not table.compute_jaccard_index(start, start + 1)
            ):
                raise create_layout_error(
                    f"column {table.describe_column(column)} has fractions or dates, not names",
                    "edges",
                )
    return start, start + 1


def _check_third_column(table: Table, start: int) -> None:
    """Raise `HopeppError` if the third column is as plausible an endpoint as the first two.

    Endpoint columns share a domain, or at least identify the rows jointly. An index or a timestamp
    identifies the rows on its own, and is ascending.
    """
    third, n_rows = start + 2, table.n_profiled_rows
    base_overlap, n_base_pairs = (
        table.compute_jaccard_index(start, start + 1),
        table.count_unique_pairs(start, start + 1),
    )
    is_text = any(table.sample[third]) and not is_numeric(table.sample[third])
    for suspect, endpoint in ((start, start + 1), (start + 1, start)):
        n_suspect, n_endpoint, n_third = (
            len(table.get_unique_values(column)) for column in (suspect, endpoint, third)
        )
        overlap, n_pairs = (
            table.compute_jaccard_index(endpoint, third),
            table.count_unique_pairs(endpoint, third),
        )
        is_ascending = all(np.diff(coerce_numbers(table.sample[suspect])) >= 0)
        is_timestamp = is_ascending and n_suspect > max(n_endpoint, n_third)
        has_compatible_type = is_text or (
            is_numeric(table.sample[endpoint]) and not table.is_continuous(third)
        )
        has_higher_overlap = overlap > 2 * base_overlap and n_third > 1
        if not is_text:  # Small integer weights can overlap with node IDs by chance.
            # Weights in the range of the IDs give self-loops and duplicates, if taken as nodes.
            has_higher_overlap |= (
                overlap > 0.9 * base_overlap
                and n_rows >= MIN_ROWS_FOR_INFERENCE
                and n_pairs - _count_loops(table, endpoint, third)
                > n_base_pairs - _count_loops(table, start, start + 1)
            )
            has_higher_overlap &= (
                overlap >= MIN_DOMAIN_OVERLAP
                and n_third > 2
                and (n_pairs >= n_base_pairs or is_timestamp)
            )
        is_index = (
            is_timestamp and 0.9 * n_suspect > n_endpoint and n_suspect >= max(10, 0.9 * n_rows)
        )
        is_layer = (
            n_pairs > n_base_pairs
            and n_suspect < n_third < 0.9 * n_rows
            and base_overlap < MIN_DOMAIN_OVERLAP
        )
        is_relation = is_text and suspect > start and n_suspect < min(n_endpoint, n_third)
        is_disjoint_attribute = not base_overlap and (is_relation or table.is_continuous(suspect))
        if has_higher_overlap or (
            has_compatible_type
            and (is_layer or is_disjoint_attribute or (is_index and n_third > 5))
        ):
            raise HopeppError(
                f"column {table.describe_column(suspect)} looks like a layer, relation, time or "
                f"index, not like nodes; if so, pass --source {endpoint + 1} --target "
                f"{third + 1}, and for a relation --relation {suspect + 1}, or else pass --source "
                f"and --target from {table.describe_columns()}"
            )
    has_unique_sources = len(table.get_unique_values(start)) == n_rows and (is_text or n_rows > 5)
    rows = zip(*table.sample[start : third + 1], strict=True)
    if (
        has_unique_sources
        and table.compute_jaccard_index(start + 1, third) >= MIN_DOMAIN_OVERLAP
        and all(map(is_key, rows))
    ):
        raise _create_endpoint_error(
            table, f"three columns contain the same names; pass {LAYOUT_HINTS['adjacency']}"
        )


def _count_loops(table: Table, first: int, second: int) -> int:
    """Count the distinct self-loops of columns `first` and `second` in the profiled rows."""
    source, target = (
        table.columns[i][: table.n_profiled_rows].cast("string") for i in (first, second)
    )
    return len(source.filter(pc.equal(source, target)).unique())


def _is_one_to_one(table: Table, first: int, second: int) -> bool:
    """Return whether two columns determine each other, like an entity's ID and name."""
    cardinalities = (
        {len(table.get_unique_values(first)), len(table.get_unique_values(second))}
        if table.width > 3
        else {0}
    )
    return 2 < min(cardinalities) < 0.9 * table.n_profiled_rows and cardinalities == {
        table.count_unique_pairs(first, second)
    }


def _create_endpoint_error(table: Table, problem: str) -> HopeppError:
    return HopeppError(
        f"{problem}; to select columns, pass --source and --target from {table.describe_columns()}"
    )


def _is_attribute_column_name(name: str) -> bool:
    return (
        is_column_name(name)
        and not is_node_column_name(name)
        and split_words(name)[-1] not in ("id", "name")
    )
