"""Parser for tables with one edge per row. It creates no Python object per edge."""

import re
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from itertools import combinations

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from hopepp.errors import HopeppError
from hopepp.io.read.edges import Edges
from hopepp.io.read.name_validation import merge_unicode_variants, validate_node_names
from hopepp.io.read.options import ReadOptions
from hopepp.io.read.tables import values
from hopepp.io.read.tables.column_names import classify_column_kinds, find_endpoint_pair
from hopepp.io.read.tables.header import MIN_ROWS_FOR_INFERENCE, create_ambiguous_header_error
from hopepp.io.read.tables.interactions import normalise_interactions
from hopepp.io.read.tables.layout import (
    create_layout_error,
    parse_node_counts,
    select_endpoint_columns,
)
from hopepp.io.read.tables.relation_columns import (
    find_relation_column,
    is_relation_name,
    parse_relations,
)
from hopepp.io.read.tables.table import Table
from hopepp.runtime.limits import check_size
from hopepp.runtime.messages import format_truncated_list, warn_of_dropped_rows

LABEL_COLUMN_PATTERN = re.compile(r"y|labels?|class|(is_?)?(edge|link|positive)|interaction", re.I)
NEGATIVE_LABELS = {"neg", "negative", "no", "non-edge", "non_edge", "nonedge"}


def parse_edge_list(table: Table, options: ReadOptions) -> Edges:
    table = replace(table, columns=list(map(values.cast_whole_floats, table.columns)))
    table, node_counts = _strip_count_line(table, options)
    column_by_role = _select_columns(table, options)
    endpoints = column_by_role["source"], column_by_role["target"]
    table, label = normalise_interactions(table, endpoints)
    column_by_role |= label
    relation_columns = [i for role, i in column_by_role.items() if role == "relation"]
    if options.drop_incomplete:
        required = *endpoints, *([] if options.relation is None else relation_columns)
        rows = values.find_complete_rows(table, required, column_by_role.get("weight"))
        table = values.select_rows(table, rows)
    edges = merge_unicode_variants(_encode_node_names(table, endpoints))
    if table.header is None and options.header is None:
        _check_first_row(table, edges)
    if options.layout is None:
        validate_node_names(edges)

    banner = table.comments[0].lower() if table.comments else ""
    # KONECT and SNAP declare the graph type on the first line.
    declaration = re.match(r"(?:% ?(?=a?sym|bip)|# ?(?=directed))(\w+)", banner)
    graph_type = declaration[1] if declaration else ""
    edges = replace(
        edges.reindex_by_first_occurrence(),
        weights=values.parse_weights(table, column_by_role["weight"])
        if "weight" in column_by_role
        else None,
        times=values.parse_times(table, column_by_role["time"], options.date_format)
        if "time" in column_by_role
        else None,
        is_edge=_parse_edge_labels(table, column_by_role["label"])
        if "label" in column_by_role
        else None,
        relations=next((parse_relations(table, i, options) for i in relation_columns), None),
        declared_directed={"asym": True, "directed": True, "sym": False}.get(graph_type),
        kinds=classify_column_kinds(*(table.header[i] for i in endpoints))
        if table.header
        else None,
        column_names=tuple(table.header[i] for i in endpoints) if table.header else (),
        notes=[_describe_columns(table, column_by_role)],
    )
    if declaration and "dynamic" in banner and table.width > 2:
        edges = _apply_edge_removals(edges, table, graph_type == "sym")
    if graph_type == "bip" or len(set(node_counts)) == 2:
        return edges.separate_id_spaces()
    return _add_isolated_nodes(edges, node_counts[0]) if node_counts else edges


def _strip_count_line(table: Table, options: ReadOptions) -> tuple[Table, list[int]]:
    """Return `table` without a leading line of node and edge counts, and the node counts."""
    first_row, body = table.count_line, table
    if not first_row and table.header is None and options.header is None and table.width in (2, 3):
        first_row, body = table.get_row(0), table.drop_first_row(None)
    if not first_row or not all(map(str.isdecimal, first_row)):
        return table, []
    node_counts, last_count = [], int(first_row[-1])
    # As an edge, a count line would join IDs that exceed all others, or match no names at all.
    numbers = values.coerce_numbers([cell for column in body.sample[:2] for cell in column])
    exceeds_node_ids = (
        body.n_rows > 2 and not (numbers > max(map(int, first_row[:-1]), default=0)).any()
    )
    if (
        exceeds_node_ids and int(first_row[0]) == body.n_rows > last_count >= numbers.max() > 10
    ):  # The edge count precedes the node count.
        raise create_ambiguous_header_error(table.locate_row(0), first_row)
    if table.count_line or (exceeds_node_ids and body.n_rows / 2 <= last_count <= 2 * body.n_rows):
        names = pa.chunked_array(
            [*body.get_text(0).chunks, *body.get_text(1).chunks], pa.string()
        ).unique()
        node_counts = parse_node_counts(first_row, body.n_rows, len(names))
        resembles_count_line = (
            table.count_line or last_count > int(first_row[0]) + 1 >= len(names) > 10
        )
        if resembles_count_line and not node_counts:
            raise HopeppError(
                f"the line {' '.join(first_row)!r} resembles a count line, but does not match the "
                f"row count ({body.n_rows:,}); remove it, or check that the file is complete"
            )
    # In a small graph or a tree, these two numbers could equally be an edge.
    if (
        node_counts
        and not table.count_line
        and last_count <= max(node_counts)
        and not 10 <= last_count < max(node_counts) - 1
    ):
        raise create_ambiguous_header_error(table.locate_row(0), first_row)
    return (body, node_counts) if node_counts else (table, [])


def _select_columns(table: Table, options: ReadOptions) -> dict[str, int]:
    column_by_role = {
        role: table.find_column(requested)
        for role in ("source", "target", "weight", "time")
        if (requested := getattr(options, role)) is not None
    }
    relation = find_relation_column(table, options, column_by_role.values())
    others = {relation, column_by_role.get("weight"), column_by_role.get("time")}
    remaining = [i for i in range(table.width) if i not in others]
    is_certain = relation is not None and (
        options.relation is not None or is_relation_name((table.header or [])[relation], True)
    )
    is_triple = is_certain and (len(remaining) == 2 or (len(remaining) > 2 and not table.header))
    if is_triple and options.source is None and options.target is None:
        endpoints = find_endpoint_pair(table.header or []) or tuple(remaining[:2])
    else:
        endpoints = select_endpoint_columns(table, options)
    column_by_role = dict(zip(("source", "target"), endpoints, strict=True)) | column_by_role
    if relation is not None and (options.relation is not None or relation not in endpoints):
        column_by_role["relation"] = relation
    for first_role, second_role in combinations(column_by_role, 2):
        if column_by_role[first_role] == column_by_role[second_role] and first_role != "weight":
            raise HopeppError(
                f"the {first_role} and the {second_role} are both column "
                f"{table.describe_column(column_by_role[first_role])}; an edge needs two columns "
                "of nodes, and another for its weight, time or relation"
            )
    for i, name in enumerate(table.header or []):
        if name.lower() == "label" and i not in (*endpoints, relation):
            label_values = values.coerce_numbers(table.get_text(i).unique()[:9].to_pylist())
            if (
                set(label_values) == {-1, 1}
                and options.layout is None
                and i != column_by_role.get("weight")
            ):
                raise create_layout_error(
                    "the labels are 1 and -1; write 0 for a known non-edge", "edges"
                )
            if set(label_values) <= {0, 1} and any(table.sample[i]):
                column_by_role["label"] = i
    if options.detect_labels and "label" not in column_by_role:
        column_by_role |= _infer_label_column(
            table, options, [i for i in range(table.width) if i not in column_by_role.values()]
        )
    return column_by_role


def _infer_label_column(table: Table, options: ReadOptions, columns: list[int]) -> dict[str, int]:
    """Find a 0/1 label column not named `label`. If ignored, its 0 rows would become edges."""
    for i in columns:
        cells = table.get_text(i).unique()[:9].to_pylist()
        label_values, lowercase_cells = (
            set(values.coerce_numbers(cells)),
            set(map(str.lower, cells)),
        )
        name = table.header[i] if table.header else ""
        is_unnamed_last_column = not name and columns[-1] == i and label_values == {0, 1}
        if is_unnamed_last_column or (
            LABEL_COLUMN_PATTERN.fullmatch(name) and {x for x in label_values if x == x} == {0, 1}
        ):
            return {"label": i}
        resembles_labels = label_values in ({0, 1}, {-1, 1}) or LABEL_COLUMN_PATTERN.fullmatch(name)
        if (
            len(cells) == 2
            and options.layout is None
            and (resembles_labels or NEGATIVE_LABELS & lowercase_cells)
        ):
            raise HopeppError(
                f"column {table.describe_column(i)} may tell edges from negatives; if so, name it "
                "label and use the values 1 and 0, and otherwise pass --layout edges"
            )
    return {}


def _parse_edge_labels(table: Table, column: int) -> np.ndarray:
    if (row := pc.index(values.mask_missing(table.get_text(column)).is_null(), True).as_py()) >= 0:
        raise table.create_cell_error(
            row, column, "is not a label; write 1 for an edge, 0 for a non-edge"
        )
    return values.parse_matrix_entries(table, column) == 1


def _describe_columns(table: Table, column_by_role: dict[str, int]) -> str:
    unused = [
        table.describe_column(i) for i in range(table.width) if i not in column_by_role.values()
    ]
    return (
        ("columns: " if table.header else "no header; columns: ")
        + ", ".join(f"{role} {table.describe_column(i)}" for role, i in column_by_role.items())
        + (f"; unused: {format_truncated_list(unused)}" if unused else "")
    )


def _encode_node_names(table: Table, columns: tuple[int, int]) -> Edges:
    """Encode both `columns` as indices into one array of names."""
    if not table.n_rows:
        raise HopeppError("the table has no edges; check the step that produced it")
    with ThreadPoolExecutor(2) as pool:
        encoded = list(pool.map(lambda i: table.get_text(i).dictionary_encode(), columns))
    # The chunks of a column share one dictionary.
    dictionaries = [column.chunks[-1].dictionary for column in encoded]
    merged = pa.concat_arrays(dictionaries).dictionary_encode()
    # `to_numpy` would import pandas, which takes longer than reading most files.
    index_maps = np.split(np.from_dlpack(merged.indices), [len(dictionaries[0])])
    sources, targets = (
        np.concatenate([index_map[np.from_dlpack(chunk.indices)] for chunk in column.chunks])
        for index_map, column in zip(index_maps, encoded, strict=True)
    )
    names = np.array(merged.dictionary.to_pylist(), dtype=object)

    for invalid in pc.indices_nonzero(
        pc.match_substring_regex(merged.dictionary, values.NO_VALUE + r"|\n")
    )[:1]:
        row = ((sources == invalid.as_py()) | (targets == invalid.as_py())).argmax()
        column = columns[0] if sources[row] == invalid.as_py() else columns[1]
        raise table.create_cell_error(
            row,
            column,
            "spans lines; remove the line break from the name"
            if "\n" in names[invalid.as_py()]
            else f"is blank or a spreadsheet error; {values.DROP_HINT}",
        )
    if table.header:
        source_header, target_header = (np.flatnonzero(names == table.header[i]) for i in columns)
        if (
            len(source_header)
            and len(target_header)
            and (
                is_repeated_header := (sources == source_header) & (targets == target_header)
            ).any()
        ):
            raise table.create_cell_error(
                is_repeated_header.argmax(), columns[0], "repeats the header; remove the row"
            )
    return Edges(sources, targets, names, columns=columns)


def _check_first_row(table: Table, edges: Edges) -> None:
    """Raise if the first row is the only isolated edge, as an unrecognised header would be."""
    sources, targets, names = edges.sources, edges.targets, edges.names
    first_row = [names[sources[0]], names[targets[0]]]
    if len(sources) < MIN_ROWS_FOR_INFERENCE or re.search(r"\d", "".join(first_row)):
        return
    degrees = np.bincount(sources, minlength=len(names))
    degrees += np.bincount(targets, minlength=len(names))
    is_isolated_edge = (degrees == 1)[sources] & (degrees == 1)[targets]
    if is_isolated_edge[0] and is_isolated_edge.sum() == 1:
        raise create_ambiguous_header_error(table.locate_row(0), first_row)


def _apply_edge_removals(edges: Edges, table: Table, is_undirected: bool) -> Edges:
    """Return the final edges of a KONECT dynamic network: additions after the last removal.

    Column 3 of `table` is +1 or −1. The events are ordered by column 4, and then by row.
    """
    pairs = np.column_stack([edges.sources, edges.targets])
    _, pair_indices = np.unique(
        np.sort(pairs) if is_undirected else pairs, axis=0, return_inverse=True
    )
    times = values.parse_numbers(table, 3) if table.width > 3 else np.zeros(table.n_rows)
    ranks, last_removals = times.argsort(stable=True).argsort(), np.full(table.n_rows, -1)
    np.maximum.at(
        last_removals, pair_indices, np.where(values.parse_numbers(table, 2) < 0, ranks, -1)
    )
    is_present = ranks > last_removals[pair_indices]
    warn_of_dropped_rows(
        f"{(~is_present).sum():,} rows remove an edge, or add one that is later removed"
    )
    return replace(
        edges,
        sources=edges.sources[is_present],
        targets=edges.targets[is_present],
        weights=None if edges.weights is None else edges.weights[is_present],
        times=edges.times and edges.times._replace(values=edges.times.values[is_present]),
        relations=edges.relations
        and edges.relations._replace(codes=edges.relations.codes[is_present]),
    )


def _add_isolated_nodes(edges: Edges, n_nodes: int) -> Edges:
    """Add the isolated nodes that the count `n_nodes` includes, named by the unused IDs."""
    check_size(n_nodes, 0)
    listed = set(edges.names)
    all_names = list(map(str, range(n_nodes) if "0" in listed else range(1, n_nodes + 1)))
    isolated = (
        [name for name in all_names if name not in listed] if listed <= set(all_names) else []
    )
    notes = [*edges.notes, "the first line counts the nodes or edges"]
    return replace(edges, names=np.r_[edges.names, np.array(isolated, object)], notes=notes)
