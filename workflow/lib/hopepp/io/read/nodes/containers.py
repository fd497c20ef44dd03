"""Convert the containers that are not text tables: DataFrames, mappings and GMT."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

import pyarrow as pa
lazy import pandas as pd

from hopepp.errors import HopeppError
from hopepp.io.read.objects import convert_frame_to_table, prepend_index
from hopepp.io.read.tables.table import Table


def convert_object_to_table(source: Any) -> Table:
    """Convert a DataFrame, or a Series or mapping from node to a value, a list or a mapping."""
    if hasattr(source, "columns"):
        table = convert_frame_to_table(source)
        columns = [
            _convert_values(list(x)) if x.dtype == object and any(map(_is_collection, x)) else cells
            for (_, x), cells in zip(source.items(), table.columns, strict=True)
        ]
        return prepend_index(replace(table, columns=columns), source, str(source.index.name or ""))
    if not hasattr(source, "items"):
        raise HopeppError(f"expected a path, a DataFrame or a mapping, got {type(source).__name__}")
    keys, values = [str(key) for key, _ in source.items()], [x for _, x in source.items()]
    lists = {getattr(source, "name", None) or "value": values}
    if values and all(isinstance(value, Mapping) for value in values):
        names = dict.fromkeys(name for value in values for name in value)
        lists = {name: [value.get(name) for value in values] for name in names}
    arrays = [pa.chunked_array([keys], pa.string()), *map(_convert_values, lists.values())]
    header = [
        str(getattr(getattr(source, "index", None), "name", None) or "node"),
        *map(str, lists),
    ]
    return Table(arrays, header, lambda row: f"the entry {keys[row]!r}")


def parse_gene_sets(text: str) -> dict[str, list[str]]:
    """Return the sets of each member, from GMT lines of a set, a description and the members."""
    sets: dict[str, list[str]] = {}
    for name, *cells in (line.split("\t") for line in text.splitlines()):
        for member in filter(None, map(str.strip, cells[1:])):
            sets.setdefault(member, []).append(name.strip())
    return sets


def _convert_values(values: list[Any]) -> pa.ChunkedArray:
    if not any(map(_is_collection, values)):
        return pa.chunked_array([list(map(_format_value, values))], pa.string())
    lists = [[*filter(None, map(_format_value, x if _is_collection(x) else [x]))] for x in values]
    return pa.chunked_array([[items or None for items in lists]], pa.list_(pa.string()))


def _format_value(value: Any) -> str:
    return "" if pd.isna(value) is True else str(value).strip()


def _is_collection(value: Any) -> bool:
    return isinstance(value, Iterable) and not isinstance(value, str | bytes)
