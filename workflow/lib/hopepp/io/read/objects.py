"""Readers for in-memory objects: matrices, networkx graphs and DataFrames."""

import sys
from collections import Counter
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa
from scipy import sparse
lazy import pandas as pd

from hopepp.errors import HopeppError
from hopepp.io.read.edges import Edges
from hopepp.io.read.formats.links import convert_networkx_to_edges
from hopepp.io.read.formats.matrices import convert_matrix_to_edges
from hopepp.io.read.options import ReadOptions
from hopepp.io.read.tables.dispatch import parse_table
from hopepp.io.read.tables.table import Table
from hopepp.io.read.tables.values import cast_whole_floats


def read_object(data: Any, options: ReadOptions) -> tuple[Edges, ReadOptions]:
    """Return the edges of `data`, and `options` with `directed` defaulted from `data`."""
    options.reject_options("a Python object", "format", "header", "key", "encoding")
    if _is_instance(data, "pandas", "DataFrame"):
        return _read_frame(data, options), options
    options.reject_options("a matrix or graph", "layout")
    if sparse.issparse(data) or isinstance(data, np.ndarray):
        return _read_matrix(data, options)
    if _is_instance(data, "networkx", "Graph"):
        return _read_networkx(data, options)
    raise HopeppError(
        f"unsupported source type {type(data).__name__}; pass a path, a SciPy or NumPy matrix, a "
        "networkx graph or a DataFrame"
    )


def _is_instance(data: Any, module: str, name: str) -> bool:
    """Return whether `data` is an instance of `module.name`, without importing `module`."""
    return module in sys.modules and isinstance(data, getattr(sys.modules[module], name))


def _apply_defaults(options: ReadOptions, **defaults: Any) -> ReadOptions:
    return ReadOptions(**defaults | options.model_dump(exclude_unset=True))


def _read_matrix(data: Any, options: ReadOptions) -> tuple[Edges, ReadOptions]:
    edges = convert_matrix_to_edges(data, _apply_defaults(options, weight="value"))
    if options.weight is None and np.all(edges.weights == 1):
        edges = replace(edges, weights=None)
    return edges, _apply_defaults(options, directed=bool(edges.declared_directed))


def _read_networkx(graph: Any, options: ReadOptions) -> tuple[Edges, ReadOptions]:
    options = _apply_defaults(options, directed=graph.is_directed())
    if options.directed and not graph.is_directed():
        graph = graph.to_directed(as_view=True)
    for name, count in Counter(map(str, graph)).most_common(1):
        if count > 1:  # For example 1 and "1": names are looked up and written as strings.
            raise HopeppError(f"{count} nodes convert to the string {name!r}; rename or merge them")
    return convert_networkx_to_edges(graph, graph.is_directed(), options), options


def _read_frame(frame: Any, options: ReadOptions) -> Edges:
    """Read `frame` as an edge list, or as a matrix with row names in its index."""
    table = convert_frame_to_table(frame)
    # The index is used only as candidate row names of a matrix.
    is_labelled = frame.index.is_unique and (
        table.header is not None or not frame.index.equals(pd.RangeIndex(len(frame)))
    )
    indexed_table = prepend_index(table, frame)
    edges = parse_table(table, options, indexed_table=indexed_table if is_labelled else None)

    endpoint_columns = [frame.iloc[:, column].drop_duplicates() for column in edges.columns or ()]
    objects_by_name = (
        {str(name): name for name in [*frame.columns, *frame.index]} if not endpoint_columns else {}
    )
    for values in endpoint_columns:
        objects_by_name |= dict(
            zip(
                cast_whole_floats(_convert_to_arrow(values)).cast(pa.string()).to_pylist(),
                values,
                strict=True,
            )
        )
    names = np.fromiter((objects_by_name.get(name, name) for name in edges.names), object)
    return replace(edges, names=names)


def convert_frame_to_table(frame: Any) -> Table:
    has_header = list(frame.columns) != list(range(frame.shape[1]))
    header = [str(name) for name in frame.columns] if has_header else None
    columns = [_convert_to_arrow(column) for _, column in frame.items()]
    return Table(columns, header, lambda row: f"row {frame.index[row]}")


def prepend_index(table: Table, frame: Any, name: str = "") -> Table:
    """Return `table` with the index of `frame` as its first column, called `name`."""
    header = [name, *map(str, frame.columns)]
    return replace(table, columns=[_convert_to_arrow(frame.index), *table.columns], header=header)


def _convert_to_arrow(values: Any) -> pa.ChunkedArray:
    """Convert `values` to Arrow; objects become strings, as Arrow has no tuple or mixed type."""
    values = values.sparse.to_dense() if hasattr(values, "sparse") else values
    cells = values.map(str, na_action="ignore") if values.dtype == object else values
    return pa.table([pa.array(cells)], names=[""])[0]
