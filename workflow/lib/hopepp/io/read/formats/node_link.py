"""Reader for JSON in the node-link format of networkx and D3, or in Cytoscape's format."""

import json
from statistics import mode
from typing import Any

from hopepp.errors import HopeppError
from hopepp.io.read.content import Content
from hopepp.io.read.edges import Edges
from hopepp.io.read.formats.links import (
    Link,
    apply_node_attributes,
    apply_node_labels,
    convert_links_to_edges,
)
from hopepp.io.read.options import ReadOptions


def read_json(content: Content, options: ReadOptions) -> Edges:
    try:
        document = json.loads(content.normalise_text())
        nodes, items = _extract_nodes_and_links(document)
        links: list[Link] = [(item.pop("source"), item.pop("target"), item) for item in items]
    except (ValueError, LookupError, TypeError, AttributeError) as error:
        raise HopeppError(
            f"the JSON is neither node-link nor Cytoscape data ({error}); save the network with "
            "networkx.node_link_data, or its edges as two columns of names"
        ) from None
    ids = [
        str(node.get("id", node.get("key", node.get("name", i)))) for i, node in enumerate(nodes)
    ]
    endpoints = [endpoint for link in links for endpoint in link[:2]]
    directed = document.get("directed") if isinstance(document, dict) else None
    are_indices = all(isinstance(x, int) and 0 <= x < len(ids) for x in endpoints)
    if are_indices and not set(map(str, endpoints)) <= set(ids):  # As in D3.
        edges = apply_node_labels(
            convert_links_to_edges(range(len(ids)), links, directed, options), ids
        )
    elif len(set(ids)) < len(ids):
        raise HopeppError(f"several nodes have the ID {mode(ids)!r}; make the IDs unique")
    else:
        links = [(str(source), str(target), attributes) for source, target, attributes in links]
        edges = convert_links_to_edges(ids or map(str, endpoints), links, directed, options)
    attributes = [{key: x for key, x in node.items() if key != "id"} for node in nodes]
    return apply_node_attributes(edges, attributes or [{} for _ in edges.names], options)


def _extract_nodes_and_links(document: Any) -> list[list[dict[str, Any]]]:
    """Return [nodes, links]. Cytoscape nests both in `elements`, in a dict or in one list."""
    parts = document if isinstance(document, list) else document.get("elements", document)
    if isinstance(parts, dict):
        lists = parts.get("nodes", []), parts["links"] if "links" in parts else parts["edges"]
        return [list(map(_unwrap_element, items)) for items in lists]
    items = list(map(_unwrap_element, parts))
    links = [item for item in items if "id" not in item or "source" in item]
    return [[item for item in items if "id" in item and "source" not in item], links]


def _unwrap_element(item: dict[str, Any]) -> dict[str, Any]:
    """Return the `data` of a Cytoscape element. Elsewhere `data` is an ordinary attribute."""
    is_wrapper = isinstance(item.get("data"), dict) and not item.keys() & {
        "id",
        "key",
        "name",
        "source",
    }
    return item["data"] if is_wrapper else item
