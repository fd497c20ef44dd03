"""Reader for GEXF. It does not use networkx, which loses nested edges and rejects mixed graphs."""

import re
from typing import Any

from hopepp.errors import HopeppError
from hopepp.io.read.content import Content
from hopepp.io.read.edges import Edges
from hopepp.io.read.formats.links import Link, convert_mixed_graph_to_edges, parse_xml
from hopepp.io.read.options import ReadOptions

STRUCTURAL_ATTRIBUTES = {"id", "source", "target", "type", "timestamps", "intervals"}


def read_gexf(content: Content, options: ReadOptions) -> Edges:
    if (graph := parse_xml(content).find("{*}graph")) is None:
        raise HopeppError("the XML has no GEXF <graph> element; export the network as GEXF")
    node_schema, edge_schema = (
        {
            item.get("id"): (item.get("title", item.get("id")), item.findtext("{*}default"))
            for item in graph.iterfind(f"{{*}}attributes[@class='{kind}']/{{*}}attribute")
        }
        for kind in ("node", "edge")
    )
    nodes = {
        node.attrib["id"]: _read_attributes(node, node_schema)
        for node in graph.iterfind(".//{*}node")
    }
    links: list[Link] = []
    edge_types = []
    for edge in graph.iterfind(".//{*}edge"):
        source, target = edge.attrib["source"], edge.attrib["target"]
        attributes = {"weight": 1} | _read_attributes(edge, edge_schema)
        events = _list_events(edge, edge_schema, str(options.weight))
        links += [(source, target, attributes | event) for event in events]
        edge_types += [edge.get("type", graph.get("defaultedgetype", "undirected"))] * len(events)
    nodes |= {name: {} for link in links for name in link[:2] if name not in nodes}
    return convert_mixed_graph_to_edges(nodes, links, edge_types, options)


def _read_attributes(element: Any, schema: dict[str, Any]) -> dict[str, Any]:
    """Return the defaults in `schema`, overridden by XML attributes and then by <attvalue>s."""
    return (
        {title: default for title, default in schema.values() if default}
        | {key: value for key, value in element.items() if key not in STRUCTURAL_ATTRIBUTES}
        | {title: item.get("value") for title, item in _list_values(element, schema)}
    )


def _list_values(element: Any, schema: dict[str, Any]) -> list[tuple[str, Any]]:
    """Return the <attvalue> children of `element`, each with its attribute's title."""
    items = [(x.get("for", x.get("id")), x) for x in element.iterfind("{*}attvalues/{*}attvalue")]
    return [(schema.get(key, [key])[0], item) for key, item in items]


def _list_events(edge: Any, schema: dict[str, Any], weight: str) -> list[dict[str, Any]]:
    """Return the attributes of each dated value of `weight` or else each spell; at least one."""
    dated_weights = [
        {key: x for key, x in item.items() if key not in ("for", "value")}
        | {title: item.get("value")}
        for title, item in _list_values(edge, schema)
        if title.casefold() == weight.casefold() and {"start", "timestamp"} & item.attrib.keys()
    ]
    spells = [spell.attrib for spell in edge.iterfind("{*}spells/{*}spell")]
    spells += [{"timestamp": x} for x in re.findall(r"[^<>\[\],\s]+", edge.get("timestamps", ""))]
    spells += [{"start": x} for x in re.findall(r"\[([^,]+),", edge.get("intervals", ""))]
    return dated_weights or spells or [{}]
