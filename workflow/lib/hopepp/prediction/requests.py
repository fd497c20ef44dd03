"""What to list: read from the user's files, and resolved to node indices."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from hopepp.errors import HopeppError
from hopepp.graph.graph import Graph, is_list_of_names
from hopepp.io.read.content import FilePath, is_path
from hopepp.io.read.nodes.pairs import read_exclusions, read_nodes, read_pairs
from hopepp.methods.parameters import DEFAULT_LENGTH
from hopepp.runtime.messages import log


def read_request(
    graph: Graph,
    names: Sequence[str] = (),
    nodes: FilePath | None = None,
    pairs: FilePath | None = None,
    exclude: FilePath | None = None,
) -> dict[str, Any]:
    """Return the keyword arguments of `top_k`. It needs no model, so it can run before a fit."""
    if pairs and (names or nodes):
        raise HopeppError("give nodes or pairs to rank, not both")
    request = {"exclude": graph.names[read_exclusions(exclude, graph)]} if exclude else {}
    if pairs:
        return request | {"pairs": graph.names[read_pairs(pairs, graph)]}
    if rows := [*graph.get_node_indices(names), *(read_nodes(nodes, graph) if nodes else ())]:
        return request | {"node": graph.names[list(dict.fromkeys(rows))]}
    return request


def resolve_request(
    graph: Graph,
    k: int | None,
    node: Any = None,
    pairs: Any = None,
    all_nodes: bool = False,
    per_node: int | None = None,
) -> tuple[int, np.ndarray | None, np.ndarray | None]:
    """Return `k` with its default applied, and `node` and `pairs` as node indices or None."""
    if node is not None and pairs is not None:
        raise HopeppError("node and pairs are mutually exclusive")
    if k is not None and k < 1:
        raise HopeppError(f"k must be at least 1, got {k}")
    if all_nodes:
        for name, value in {"node": node, "pairs": pairs, "per_node": per_node}.items():
            if value is not None:
                raise HopeppError(f"all_nodes and {name} are mutually exclusive")
        return k or DEFAULT_LENGTH, np.arange(graph.n_nodes), None
    if pairs is not None:
        indices = graph.get_pair_indices(pairs)
        return k or max(1, len(indices)), None, indices
    nodes = (
        None if node is None else graph.get_node_indices(node if is_list_of_names(node) else [node])
    )
    return k or DEFAULT_LENGTH, nodes, None


def resolve_exclusions(graph: Graph, pairs: Any) -> np.ndarray | None:
    """Return the node indices of m×2 names or of a file's pairs. Unknown names are counted."""
    if pairs is None:
        return None
    if is_path(pairs):
        return read_exclusions(pairs, graph)
    indices = graph.get_pair_indices(pairs, allows_unknown=True)
    if count := (indices < 0).any(axis=1).sum():
        log.warning(f"{count:,} excluded pairs have a name that the graph lacks")
    return indices[(indices >= 0).all(axis=1)]
