"""Reader for GraphML. It does not use networkx, which rejects mixed graphs."""

from typing import Any

from hopepp.errors import HopeppError
from hopepp.io.read.content import Content
from hopepp.io.read.edges import Edges
from hopepp.io.read.formats.links import Link, convert_mixed_graph_to_edges, parse_xml
from hopepp.io.read.options import ReadOptions


def read_graphml(content: Content, options: ReadOptions) -> Edges:
    root = parse_xml(content)
    graphs = {x.get("id", ""): x for x in root.iterfind("{*}graph")}
    if len(graphs) < len(root.findall("{*}graph")) or "" in graphs:
        graphs = {str(i): x for i, x in enumerate(root.iterfind("{*}graph"), start=1)}
    if not graphs or root.find(".//{*}hyperedge") is not None:
        raise HopeppError(
            "the XML has no GraphML <graph> element, or has hyperedges; export the network as "
            "GraphML with two endpoints per edge"
        )
    if (name := options.key or (min(graphs) if len(graphs) == 1 else None)) not in graphs:
        raise HopeppError(f"no unique graph is selected; choose --key from: {', '.join(graphs)}")
    graph, keys = graphs[name], root.findall("{*}key")
    titles = {key.get("id"): key.get("attr.name", key.get("id")) for key in keys}
    defaults = {
        kind: {
            titles[key.get("id")]: text
            for key in keys
            if key.get("for", "all") in (kind, "all") and (text := key.findtext("{*}default"))
        }
        for kind in ("node", "edge")
    }

    def read_attributes(element: Any, kind: str) -> dict[str, Any]:
        return defaults[kind] | {
            titles.get(item.get("key"), item.get("key")): item.text
            for item in element.iterfind("{*}data")
        }

    # A nested graph has its own `edgedefault`.
    elements = [
        (edge, str(parent.get("edgedefault", graph.get("edgedefault")) == "directed").lower())
        for parent in [graph, *graph.iterfind(".//{*}graph")]
        for edge in parent.iterfind("{*}edge")
    ]
    links: list[Link] = [
        (edge.attrib["source"], edge.attrib["target"], read_attributes(edge, "edge"))
        for edge, _ in elements
    ]
    edge_types = [
        "directed" if edge.get("directed", default) in ("true", "1") else "undirected"
        for edge, default in elements
    ]
    nodes = {x.attrib["id"]: read_attributes(x, "node") for x in graph.iterfind(".//{*}node")}
    return convert_mixed_graph_to_edges(
        nodes, links, edge_types, options.model_copy(update={"key": None})
    )
