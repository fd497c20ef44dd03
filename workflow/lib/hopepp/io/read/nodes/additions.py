"""Readers for the edges and feature rows that extend a fitted model's graph."""

import json
import re
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np
from scipy import sparse
lazy import pandas as pd

from hopepp.errors import HopeppError
from hopepp.graph.graph import Graph
from hopepp.graph.node_features import NodeFeatures
from hopepp.io.read.assembly import assemble_graph
from hopepp.io.read.content import translate_read_errors
from hopepp.io.read.edges import Edges
from hopepp.io.read.nodes.features import read_features
from hopepp.io.read.nodes.matching import SIDES
from hopepp.io.read.nodes.node_file import NodeFile
from hopepp.io.read.nodes.pairs import find_pair_columns
from hopepp.io.read.options import ReadOptions
from hopepp.io.read.structure import describe_source, read_edges, read_structure
from hopepp.io.read.tables.edge_lists import parse_edge_list
from hopepp.io.read.tables.header import create_ambiguous_header_error
from hopepp.runtime.messages import format_truncated_list, log


def read_additions(source: Any, graph: Graph, /, **options: Any) -> Graph:
    """Read edges to add to `graph`, with its direction and its names, and without sides."""
    graph = graph.target.evidence if graph.target else graph
    if isinstance(source, Graph):
        additions = read_structure(source, **options)
    else:
        source = pd.DataFrame(source) if isinstance(source, list | tuple) else source
        with translate_read_errors(origin := describe_source(source)):
            file = NodeFile(source, graph)
            defaults = {"directed": graph.directed, "bipartite": False}
            file.options = ReadOptions.validate_values(defaults | file.selectors.options | options)
            edges = _match_endpoints(file, _read_added_edges(file))
            additions = assemble_graph(edges, file.options, origin, needs_edge=False)
    new = [repr(str(name)) for name in additions.names if str(name) not in graph.index_by_name]
    if new:
        log.info(f"{len(new):,} of the added nodes are new: {format_truncated_list(new)}")
    if not additions.n_edges:  # It may list known non-edges alone.
        additions = additions.replace_fields(weighted=graph.weighted)
    for kind, flag in (("directed", "--directed"), ("weighted", "--weight")):
        if getattr(additions, kind) != getattr(graph, kind):
            state = kind if getattr(graph, kind) else f"not {kind}"
            raise HopeppError(
                f"the model's graph is {state}; read the added edges alike, by {flag}"
            )
    if not graph.relations and additions.relations:
        log.info("the model has no relations, so those of the added edges are merged")
    if additions.edge_table and (
        not graph.edge_table or additions.times_are_dates != graph.times_are_dates
    ):
        raise HopeppError("the model's graph has no times of this kind; leave out --time")
    return additions


def update_features(graph: Graph, sources: Any) -> Graph:
    """Extend the feature sources of `graph`: all in order, or else the one that each fits."""
    sources = sources if isinstance(sources, list | tuple) else [sources]
    features = list(graph.features)
    if len(sources) == len(features):
        extended = map(_extend_source, [graph] * len(sources), features, sources, strict=True)
        return graph.replace_fields(features=tuple(extended))
    for source in sources:
        results = {}
        for index, old in enumerate(features):
            with suppress(HopeppError):
                results[index] = _extend_source(graph, old, source)
        if len(results) != 1:
            raise HopeppError(
                f"{describe_source(source)} fits {len(results)} of the model's {len(features)} "
                "sources of features; pass one file for each, in the same order, or fit again"
            )
        ((index, features[index]),) = results.items()
    return graph.replace_fields(features=tuple(features))


def _extend_source(graph: Graph, old: NodeFeatures, source: Any) -> NodeFeatures:
    """Add the rows of `source` to a table, replacing those of the same name."""
    labels = old.header.split(", ")
    if old.header and not old.schema and len(labels) == old.values.shape[1]:
        # Model format 1 has no schema, but a table without terms or vectors implies one.
        types = np.where(np.isin(range(len(labels)), old.categories), "categories", "numbers")
        columns = [(label, name, None) for label, name in zip(labels, types.tolist(), strict=True)]
        old = replace(old, schema=json.dumps({"key": "", "columns": columns}))
    new = read_features(source, graph, old)
    is_kept = ~np.isin(old.names.astype(str), new.names.astype(str))
    if old.kind == new.kind != "table" and not is_kept.any():
        return new
    is_compatible = old.schema or (old.header == new.header and not is_kept.any())
    if (
        old.kind == new.kind == "table"
        and is_compatible
        and old.values.shape[1] == new.values.shape[1]
    ):
        names = np.r_[old.names[is_kept].astype(object), new.names]
        values = sparse.vstack([old.values[is_kept], new.values])
        title = f"{old.title} + {new.title}" if is_kept.any() else new.title
        return replace(old, names=names, values=values, title=title)
    raise HopeppError(
        f"{new.title} cannot extend the {old.kind} {old.title}; pass all of that with the new "
        "nodes added and the same columns, or fit again"
    )


def _read_added_edges(file: NodeFile) -> Edges:
    """Parse a table with the graph's names as evidence of its header and its columns."""
    options = file.options
    is_table = file.format_name in ("text", "xlsx") and options.layout in (None, "edges")
    if not is_table or file.content.suffix in (".adjlist", ".adj"):
        return read_edges(file.source, options)[0]
    table, first_row = file.table, file.table.get_row(0)[:2]
    is_unknown = not any(cell in file.matcher or re.search(r"\d", cell) for cell in first_row)
    if table.header is None and options.header is None and table.n_rows > 1 and is_unknown:
        raise create_ambiguous_header_error(table.locate_row(0), first_row)
    updates: dict[str, Any] = {"header": table.header is not None, "layout": "edges"}
    if options.source is None and options.target is None:
        updates |= zip(SIDES, (column + 1 for column in find_pair_columns(file)), strict=True)
    return parse_edge_list(table, options.model_copy(update=updates))


def _match_endpoints(file: NodeFile, edges: Edges) -> Edges:
    """Give each endpoint the graph's name for it. A new node keeps the object that names it."""
    is_swapped = file.matcher.is_reversed(edges.column_names)
    isolated = np.flatnonzero(~edges.mark_roles().any(axis=0))
    texts, parts = np.array(list(map(str, edges.names)), object), []
    sides = *(SIDES[::-1] if is_swapped else SIDES), None
    for side, nodes in zip(sides, (edges.sources, edges.targets, isolated), strict=True):
        file.check_new_names(match := file.matcher.match_cells(list(texts[nodes]), side))
        parts.append(match.names)
    indices, distinct = pd.factorize(np.r_[np.column_stack(parts[:2]).ravel(), parts[2]])
    sources, targets = indices[: 2 * len(edges.sources)].reshape(-1, 2).T
    objects = dict(zip(texts, edges.names, strict=True))
    names = np.fromiter((objects.get(name, name) for name in distinct), object)
    return replace(edges, sources=sources, targets=targets, names=names, sides=None)
