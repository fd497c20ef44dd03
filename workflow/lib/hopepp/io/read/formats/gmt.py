"""Reader for GMT: a set's name, its description and its members per line."""

from hopepp.errors import HopeppError
from hopepp.io.read.content import Content
from hopepp.io.read.edges import Edges
from hopepp.io.read.formats.links import Link, convert_links_to_edges
from hopepp.io.read.options import ReadOptions
from hopepp.io.read.tables.lines import Lines


def read_gmt(content: Content, options: ReadOptions) -> Edges:
    """Return the bipartite graph from the sets to their members."""
    rows = list(Lines(content.normalise_text(), "\t", is_quoted=False).iter_rows())
    for line, cells in rows:
        if len(cells) < 2 or not cells[0]:
            raise HopeppError(
                f"line {line} is not `set description member ...`; name the set, and separate the "
                "cells by tabs"
            )
    links: list[Link] = [
        (cells[0], member, {}) for _, cells in rows for member in cells[2:] if member
    ]
    nodes = (name for _, cells in rows for name in (cells[0], *cells[2:]) if name)
    return convert_links_to_edges(nodes, links, None, options).separate_id_spaces()
