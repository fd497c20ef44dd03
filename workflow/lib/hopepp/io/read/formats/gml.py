"""Reader for GML."""

import re

lazy import networkx as nx

from hopepp.io.read.content import Content
from hopepp.io.read.edges import Edges
from hopepp.io.read.formats.links import convert_networkx_to_edges
from hopepp.io.read.options import ReadOptions


def read_gml(content: Content, options: ReadOptions) -> Edges:
    # networkx parses 1e-05 as 1, because GML requires a decimal point in every float.
    text = re.sub(
        r'("[^"]*")|(?<=\s)([-+]?\d+)(?=[eE][-+]?\d+\b)',
        lambda match: match[1] or f"{match[2]}.0",
        content.normalise_text().decode(),
    )
    # Without these flags, networkx rejects duplicate edges and loses the endpoint order.
    multigraph_text = re.sub(
        r"(?m)^\s*graph\s*\[", r"\g<0> multigraph 1 directed 1 ", text, count=1
    )
    graph = nx.parse_gml(multigraph_text, label=None)
    for node in graph.nodes.values():  # GML stores the node name in `label`.
        node |= {"name": node["label"]} if "label" in node else {}
    directed = bool(re.search(r"(?m)(^|\[)\s*directed\s+1\b", text))
    return convert_networkx_to_edges(graph, directed, options, use_labels=True)
