"""Reader for the output of networkx's `write_edgelist`: two names and a dict per line."""

import re

lazy import networkx as nx

from hopepp.io.read.content import Content
from hopepp.io.read.edges import Edges
from hopepp.io.read.formats.links import convert_networkx_to_edges
from hopepp.io.read.options import ReadOptions
from hopepp.io.read.tables.dispatch import read_text


def read_networkx_edge_list(content: Content, options: ReadOptions) -> Edges:
    if options.weight is None and options.time is None:  # The table reader is much faster.
        without_attributes = re.sub(rb"(?m)[ \t,]\{.*\}\s*?$", b"", content.normalise_text())
        return read_text(Content(without_attributes, ""), options)

    text = re.sub(
        r"np\.\w+\(([^()]*)\)", r"\1", content.normalise_text().decode()
    )  # As in np.float64(1.5).
    text = re.sub(r"(?m)^([^\s{]+)[\t,]([^\s{]+)[\t,]\{", r"\1 \2 {", text)
    lines = [line for line in text.splitlines() if not line.startswith("#")]
    graph = nx.parse_edgelist(lines, comments=None, create_using=nx.MultiDiGraph)
    return convert_networkx_to_edges(graph, None, options)
