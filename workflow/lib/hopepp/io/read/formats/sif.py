"""Reader for Cytoscape's SIF: a source, a relation and its targets per line."""

import re

from hopepp.errors import HopeppError
from hopepp.io.read.content import Content
from hopepp.io.read.edges import Edges
from hopepp.io.read.formats.links import Link, convert_links_to_edges
from hopepp.io.read.options import ReadOptions
from hopepp.io.read.tables.column_names import find_endpoint_pair
from hopepp.io.read.tables.header import get_trimmed_width, is_header
from hopepp.io.read.tables.lines import COMMENT_AMONG_HASHTAGS, Lines


def read_sif(content: Content, options: ReadOptions) -> Edges:
    data = content.normalise_text()
    nodes: list[str] = []
    links: list[Link] = []
    # As in Cytoscape, any tab in the file makes tab the separator, so names may contain spaces.
    separator = "\t" if re.search(rb"\S *\t+ *\S", data) else " "
    rows = list(Lines(data, separator, COMMENT_AMONG_HASHTAGS).iter_rows())
    has_header = bool(rows) and find_endpoint_pair(rows[0].cells) == (0, 2) and is_header(rows, ())
    for line, cells in rows[has_header if options.header is None else options.header :]:
        source, *fields = cells[: get_trimmed_width(cells)]
        if len(fields) == 1 or not all([source, *fields]):
            raise HopeppError(
                f"line {line} is not `source relation target ...`; correct it, or pass --format "
                "text"
            )
        nodes += [source, *fields[1:]]
        links += [(source, target, {"relation": fields[0]}) for target in fields[1:]]
    if not nodes:
        raise HopeppError(
            "the file contains only comments or a header; check the step that wrote it"
        )
    return convert_links_to_edges(
        nodes, links, None, options.model_copy(update={"relation": "relation"})
    )
