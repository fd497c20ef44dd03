"""Writers for predicted links, selected by file suffix."""

import re
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

lazy import networkx as nx
lazy import pandas as pd

from hopepp.errors import HopeppError
from hopepp.graph.graph import Graph
from hopepp.io.write.tsv import format_table
from hopepp.runtime.atomic import open_atomic_path
from hopepp.runtime.paths import FilePath

FORMAT_VERSION = 1
MAX_SHEET_ROWS, MAX_CELL_LENGTH = 2**20 - 1, 32_767  # Excel's limits, less the header.

INVALID_IN_XML = r"[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]"
# ECMA-376 writes a character as _xHHHH_, so text that looks like that needs its "_" escaped.
ESCAPED_IN_XLSX = re.compile(rf"{INVALID_IN_XML}|\r|_(?=x[0-9A-Fa-f]{{4}}(_|{INVALID_IN_XML}|\r))")

# Arguments: path, links, graph, and a note for the formats that support metadata.
Writer = Callable[[Path, pd.DataFrame, Graph, str], None]


def get_link_writer(path: FilePath) -> Writer:
    """Return the writer for the suffix of `path`, or raise `HopeppError` if there is none."""
    if (suffix := Path(path).suffix.casefold()) not in WRITERS:
        raise HopeppError(
            f"{path}: unsupported suffix {suffix!r}; the ending names the format, so use one of "
            f"{', '.join(WRITERS)}"
        )
    return WRITERS[suffix]


def check_link_file(path: FilePath, graph: Graph, row_count: int) -> None:
    """Raise `HopeppError` if the format of `path` cannot store `row_count` links of `graph`."""
    writer, remedy = get_link_writer(path), "write .tsv, .csv or .parquet"
    if writer is _write_workbook and row_count > MAX_SHEET_ROWS:
        raise HopeppError(
            f"{path}: a sheet is limited to {MAX_SHEET_ROWS:,} pairs, got {row_count:,}; {remedy}"
        )
    if writer is _write_workbook and (
        name := _find_first_match(graph.names, rf"(?s)^.{{{MAX_CELL_LENGTH + 1}}}")
    ):
        raise HopeppError(
            f"{path}: a cell is limited to {MAX_CELL_LENGTH:,} characters, and the name that "
            f"starts with {name[:20]!r} has {len(name):,}; {remedy}"
        )
    if writer is _write_graphml and (name := _find_first_match(graph.names, INVALID_IN_XML)):
        raise HopeppError(
            f"{path}: XML cannot represent the control character in the name {name[:60]!r}; "
            f"rename that node, or {remedy}"
        )


def write_links(path: FilePath, links: pd.DataFrame, graph: Graph, note: str) -> None:
    """Write `links` atomically, in the format that the suffix of `path` selects.

    Args:
        links: One row per pair, with node names in the columns `source` and `target`.
        graph: The known graph, which GraphML includes.
        note: Free text that Parquet, XLSX and GraphML store as metadata.

    Raises:
        HopeppError: If the suffix is unsupported or the format cannot represent `links`.
    """
    check_link_file(path, graph, len(links))
    names = {column: list(map(str, links[column])) for column in ("source", "target")}
    with open_atomic_path(path) as temporary_path:
        get_link_writer(path)(temporary_path, links.assign(**names), graph, note)


def is_delimited(path: FilePath) -> bool:
    return get_link_writer(path) is _write_delimited


def write_link_parts(path: FilePath, parts: Iterable[pd.DataFrame]) -> None:
    """Write tables to one .tsv or .csv as they are produced, and replace `path` after the last."""
    with open_atomic_path(path) as temporary_path:
        _write_parts(temporary_path, parts)


def format_link_parts(parts: Iterable[pd.DataFrame], separator: str = "\t") -> Iterator[str]:
    """Yield the text of each table, with the header in the first only."""
    for index, part in enumerate(parts):
        header = format_table(part[:0], separator=separator) if index else ""
        yield format_table(part, separator=separator).removeprefix(header)


def _write_parts(path: Path, parts: Iterable[pd.DataFrame]) -> None:
    with path.open("w", encoding="utf-8") as file:
        file.writelines(format_link_parts(parts, "," if path.suffix.casefold() == ".csv" else "\t"))


def _find_first_match(values: Iterable[object], pattern: str) -> str | None:
    return next(filter(re.compile(pattern).search, map(str, values)), None)


def _escape_cell(text: str) -> str:
    escaped = ESCAPED_IN_XLSX.sub(lambda match: f"_x{ord(match[0]):04X}_", text)
    if len(escaped) > MAX_CELL_LENGTH:  # openpyxl would truncate it.
        raise HopeppError(
            f"a cell is limited to {MAX_CELL_LENGTH:,} characters, and the text that starts with "
            f"{text[:20]!r} needs {len(escaped):,}; write .tsv, .csv or .parquet"
        )
    return escaped


def _write_delimited(path: Path, links: pd.DataFrame, graph: Graph, note: str) -> None:
    _write_parts(path, [links])


def _write_parquet(path: Path, links: pd.DataFrame, graph: Graph, note: str) -> None:
    links.attrs = {"format_version": FORMAT_VERSION, "note": note}
    links.to_parquet(path, index=False)


def _write_workbook(path: Path, links: pd.DataFrame, graph: Graph, note: str) -> None:
    links = links.map(lambda value: _escape_cell(value) if isinstance(value, str) else value)
    with pd.ExcelWriter(path, engine="openpyxl") as workbook:
        links.to_excel(workbook, sheet_name="links", index=False, freeze_panes=(1, 0))
        for row in workbook.sheets["links"].iter_rows():
            for cell in row:
                if isinstance(cell.value, str):  # Else `=1+1` is a formula, `#N/A` an error.
                    cell.data_type = "s"
        if note:
            pd.Series([note]).to_excel(workbook, sheet_name="note", index=False, header=False)


def _write_graphml(path: Path, links: pd.DataFrame, graph: Graph, note: str) -> None:
    """Write `graph` and `links`, with the edge attribute `status` as `known` or `predicted`."""
    names, edges = list(map(str, graph.names)), graph.edges
    is_multigraph = "relation" in links  # A pair may be known in one relation, and new in another.
    kinds = (nx.MultiGraph, nx.MultiDiGraph) if is_multigraph else (nx.Graph, nx.DiGraph)
    network = kinds[graph.directed](format_version=FORMAT_VERSION, note=note)
    for index, name in enumerate(names):
        side = {} if graph.sides is None else {"side": "target" if graph.sides[index] else "source"}
        network.add_node(name, name=name, **side)
    for (source, target), weight in zip(
        edges.tolist(), graph.adjacency[*edges.T].tolist(), strict=True
    ):
        attributes = {"weight": weight} if graph.weighted else {}
        network.add_edge(names[source], names[target], status="known", **attributes)
    for rank, link in enumerate(links.to_dict("records"), 1):
        pair = [link.pop("source"), link.pop("target"), *[link.get("relation")] * is_multigraph]
        if not network.has_edge(*pair):  # A pair can occur in the lists of both its nodes.
            network.add_edge(*pair, status="predicted", rank=rank, **link)
    nx.write_graphml(network, path)


WRITERS: dict[str, Writer] = {
    ".tsv": _write_delimited,
    ".csv": _write_delimited,
    ".xlsx": _write_workbook,
    ".parquet": _write_parquet,
    ".graphml": _write_graphml,
}


def check_table_file(path: FilePath) -> None:
    if WRITERS.get(Path(path).suffix.casefold(), _write_graphml) is _write_graphml:
        raise HopeppError(f"{path}: unsupported suffix; write .tsv, .csv, .xlsx or .parquet")


def write_node_table(path: FilePath, table: pd.DataFrame, graph: Graph) -> None:
    """Write a table about the nodes of `graph`, as `write_links` does."""
    check_link_file(path, graph, len(table))
    names = {column: list(map(str, table[column])) for column in {"node"} & set(table)}
    with open_atomic_path(path) as temporary_path:
        get_link_writer(path)(temporary_path, table.assign(**names), graph, "")
