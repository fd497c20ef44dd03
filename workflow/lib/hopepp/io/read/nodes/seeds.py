"""Reader for sets of seed nodes, with optional weights."""

from collections import Counter
from collections.abc import Iterator, Mapping
from numbers import Real
from typing import Any, NamedTuple

import numpy as np

from hopepp.errors import HopeppError
from hopepp.graph.graph import Graph
from hopepp.io.read.content import is_path
from hopepp.io.read.nodes.matching import Match, NodeMatcher
from hopepp.io.read.nodes.node_file import NodeFile, open_node_file
from hopepp.io.read.tables.column_names import is_column_name
from hopepp.io.read.tables.header import is_numeric
from hopepp.io.read.tables.values import parse_numbers
from hopepp.runtime.messages import format_truncated_list, log

type Listing = tuple[str | None, Match, np.ndarray]  # A set's name, members and weights.


class SeedSet(NamedTuple):
    """`nodes` are distinct and ascending, and `name` is None if the input has no named sets."""

    name: str | None
    nodes: np.ndarray
    weights: np.ndarray
    unknown_names: list[str]


def read_seeds(source: Any, graph: Graph) -> list[SeedSet]:
    """Read a file, a DataFrame, names, a mapping of names to weights, or a mapping of such sets."""
    if is_path(source) or hasattr(source, "columns"):
        with open_node_file(source, graph) as file:
            listings = list(_read_file(file))
    else:
        is_nested = isinstance(source, Mapping) and not all(
            isinstance(x, Real) for x in source.values()
        )
        matcher, items = NodeMatcher(graph), source.items() if is_nested else [(None, source)]
        listings = [_match_members(matcher, name, members) for name, members in items]
    sets, matcher = [], NodeMatcher(graph)
    for name, count in Counter(listing[0] for listing in listings).most_common(1):
        if count > 1:
            raise HopeppError(f"{count} seed sets are named {name!r}; rename or merge them")
    for name, (indices, names), weights in listings:
        if not (np.isfinite(weights) & (weights >= 0)).all():
            raise HopeppError(f"a seed's weight must be finite and >= 0, got {weights.min()}")
        largest = np.zeros(graph.n_nodes)  # As for a duplicate edge.
        np.maximum.at(largest, indices[indices >= 0], weights[indices >= 0])
        unknown = list(dict.fromkeys(filter(None, names[indices < 0])))
        sets.append(SeedSet(name, np.flatnonzero(largest), largest[largest > 0], unknown))
    unknown = [
        f"{name!r} (the graph has {known!r})"
        if (known := matcher.find_other_spelling(name))
        else repr(name)
        for name in dict.fromkeys(name for seed_set in sets for name in seed_set.unknown_names)
    ]
    if not any(len(seed_set.nodes) for seed_set in sets):
        raise HopeppError(
            f"no seed with a positive weight is in the graph, whose names look like "
            f"{str(graph.names[0])!r}; unknown: {format_truncated_list(unknown) or 'none'}"
        )
    if unknown:
        log.warning(f"the graph lacks {len(unknown):,} seeds: {format_truncated_list(unknown)}")
    return sets


def _match_members(matcher: NodeMatcher, name: Any, members: Any) -> Listing:
    if isinstance(members, str) or not hasattr(members, "__iter__"):
        raise HopeppError(f"seeds must be a list or a mapping of names, got {members!r}")
    is_weighted = hasattr(members, "items") and all(isinstance(x, Real) for _, x in members.items())
    if is_weighted and not isinstance(members, Mapping) and members.index.dtype.kind in "iu":
        raise HopeppError("a numeric Series may hold names or weights; pass a list or a dict")
    pairs = list(members.items()) if is_weighted else [(member, 1) for member in members]
    match = matcher.match_cells([str(member) for member, _ in pairs])
    return name if name is None else str(name), match, np.array([x for _, x in pairs], float)


def _read_file(file: NodeFile) -> Iterator[Listing]:
    if file.format_name == "gmt":
        for line in filter(str.strip, file.content.normalise_text().decode().splitlines()):
            name, *cells = map(str.strip, line.split("\t"))
            yield _match_members(file.matcher, name, cells[1:])
        return
    file.may_be_name_list = True
    table = file.table
    if table.n_rows == 1 and not table.header and not is_numeric(table.get_row(0)[1:]):
        yield _match_members(file.matcher, None, table.get_row(0))
        return
    key, *selected = file.list_selected_columns(2) or [file.find_key_column(1) or 0]
    if table.width == 1 and table.header and not is_column_name(table.header[0]):
        log.warning(f"the first line, {table.header[0]!r}, is no node and was taken as a header")
    columns = {file.get_header(i).lower(): i for i in range(table.width) if i != key}
    if not table.header and table.width == 2 and is_numeric(table.sample[1 - key]):
        columns["weight"] = 1 - key
    column = selected[0] if selected else columns.get("weight")
    if unused := sorted(set(range(table.width)) - {key, column, columns.get("set")}):
        titles = format_truncated_list(list(map(table.describe_column, unused)))
        log.warning(f"unused columns of the seeds: {titles}; only `set` and `weight` are read")
    weights = (
        np.ones(table.n_rows)
        if column is None
        else parse_numbers(table, column, allow_missing=True)
    )
    if column is not None and not (weights >= 0).all():
        problem = "is no weight; use numbers >= 0, such as absolute values, or remove the column"
        raise table.create_cell_error((weights >= 0).argmin(), column, problem)
    match = file.match_column(key)
    names = np.array(file.get_cells(columns["set"]) if "set" in columns else [None] * table.n_rows)
    for name in dict.fromkeys(names.tolist()):
        yield name, Match(*(x[names == name] for x in match)), weights[names == name]
