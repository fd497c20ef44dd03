"""Conventions of the interaction tables MITAB and BioGRID."""

import re
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from hopepp.io.read.tables.table import Table
from hopepp.io.read.tables.values import select_rows
from hopepp.runtime.messages import log, warn_of_dropped_rows

MITAB_NEGATIVE_COLUMN = 35  # From version 2.6.


def normalise_interactions(
    table: Table, endpoints: tuple[int, int]
) -> tuple[Table, dict[str, int]]:
    """Return `table` as a plain edge list, and the index of its 0/1 "label" column, if any.

    A row with a missing interactor (`-`) becomes a self-loop, so that the other remains a node.
    """
    first_row_text = " ".join(table.header or table.get_row(0)).lower()
    if not re.search("interactor|biogrid|psi-mi:", first_row_text):
        return table, {}
    source, target = _qualify_shared_names(table, endpoints)
    lacks_source, lacks_target = pc.equal(source, "-"), pc.equal(target, "-")
    if n_rows := pc.sum(pc.or_(lacks_source, lacks_target)).as_py():
        warn_of_dropped_rows(f"{n_rows:,} rows have `-` for an interactor, and yield no edge")
    columns, label = list(table.columns), {}
    columns[endpoints[0]] = pc.if_else(lacks_source, target, source)
    columns[endpoints[1]] = pc.if_else(lacks_target, source, target)
    names = table.header or [*[""] * MITAB_NEGATIVE_COLUMN, "negative"][: table.width]
    for i in (i for i, name in enumerate(names) if name.lower() == "negative"):
        if pc.any(is_negative := pc.equal(pc.ascii_lower(table.get_text(i)), "true")).as_py():
            columns[i], label = pc.if_else(is_negative, "0", "1"), {"label": i}
    rows = np.flatnonzero(pc.not_equal(columns[endpoints[0]], "-"))
    table = replace(table, columns=columns)
    return select_rows(table, rows) if len(rows) < table.n_rows else table, label


def _qualify_shared_names(table: Table, endpoints: tuple[int, int]) -> list[pa.ChunkedArray]:
    """Return the `endpoints`, with `:ORGANISM` appended to names that several organisms share.

    The most frequent organism keeps its names unchanged.
    """
    organisms = [
        table.get_text(i)
        for endpoint in endpoints
        for i, name in enumerate(table.header or ())
        if table.header
        and re.fullmatch(r"Organism (ID )?Interactor [AB]", name)
        and table.header[endpoint].endswith(name[-len("Interactor A") :])
    ]
    if len(organisms) != 2:
        return list(map(table.get_text, endpoints))
    name, organism = (
        pa.chunked_array([*first.chunks, *second.chunks]).to_pandas()
        for first, second in (map(table.get_text, endpoints), organisms)
    )
    is_shared = (organism.groupby(name).transform("nunique") > 1) & ~name.isin(["-", ""])
    if (is_renamed := is_shared & (organism != organism.mode()[0])).any():
        name = name.mask(is_renamed, name + ":" + organism)
        log.info(
            "names that several organisms share are qualified, as in %s", name[is_renamed].min()
        )
    names = pa.chunked_array([name.tolist()], pa.string())
    return [names[: table.n_rows], names[table.n_rows :]]
