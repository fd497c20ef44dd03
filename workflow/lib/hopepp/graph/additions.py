"""Add edges and known non-edges to an existing graph."""

import numpy as np

from hopepp.errors import HopeppError
from hopepp.graph.build import add_nodes, build_edge_table, replace_edges
from hopepp.graph.edge_table import EdgeTable, concatenate_tables
from hopepp.graph.graph import Graph


def merge_graphs(graph: Graph, additions: Graph) -> Graph:
    """Return the union. Existing nodes keep their indices; undated additions count as newest."""
    new_names = [name for name in additions.names if str(name) not in graph.index_by_name]
    old_count, graph = graph.n_nodes, add_nodes(graph, new_names)
    indices = graph.get_node_indices(additions.names)
    old, new = (part.edge_table or build_edge_table(part) for part in (graph, additions))
    pairs = indices[new.pairs]
    times = np.where(np.isnan(new.times), np.fmax.reduce(old.times), new.times)
    graph = replace_edges(graph, concatenate_tables([old, EdgeTable(pairs, times, new.weights)]))
    if additions.known_non_edges is not None:
        graph = add_known_non_edges(graph, indices[additions.known_non_edges])
    return graph if graph.sides is None else _assign_sides(graph, pairs, old_count)


def add_known_non_edges(graph: Graph, pairs: np.ndarray) -> Graph:
    known = pairs[:0] if graph.known_non_edges is None else graph.known_non_edges
    return graph.replace_fields(known_non_edges=np.concatenate([known, pairs]))


def _assign_sides(graph: Graph, added: np.ndarray, old_count: int) -> Graph:
    """Put each new node opposite its neighbours. Drop inferred sides that `added` contradicts."""
    assert graph.sides is not None
    sides, is_assigned = graph.sides.copy(), np.arange(graph.n_nodes) < old_count
    if graph.has_separate_ids and not graph.original_ids:
        is_assigned[:], sides[old_count:] = (
            True,
            [x.startswith("target:") for x in graph.names[old_count:]],
        )
    arcs = np.concatenate([added, added[:, ::-1]])
    while not is_assigned[added].all():
        frontier = arcs[is_assigned[arcs[:, 0]] & ~is_assigned[arcs[:, 1]]]
        if len(frontier):
            sides[frontier[:, 1]], is_assigned[frontier[:, 1]] = ~sides[frontier[:, 0]], True
        elif graph.sides_are_inferred:  # A new component starts on the source side.
            is_assigned[added[~is_assigned[added[:, 0]], 0][0]] = True
        else:
            break
    conflicts = added[~is_assigned[added].all(axis=1) | np.equal(*sides[added.T])]
    if len(conflicts) and graph.sides_are_inferred:
        return graph.drop_inferred_sides()
    for source, target in graph.names[conflicts[:1]]:
        raise HopeppError(
            f"the added edge from {source!r} to {target!r} does not join the model's two sides, or "
            "has no known endpoint; remove it, or fit again"
        )
    return graph.replace_fields(sides=sides)
