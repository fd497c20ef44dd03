"""Infer the bipartition of a graph."""

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph

from hopepp.errors import HopeppError
from hopepp.graph.algebra import get_undirected_adjacency
from hopepp.graph.graph import Graph
from hopepp.io.read.edges import Edges

# In a graph with one kind of node, about every other cycle has an odd length. With this many
# independent cycles, the chance that none has is one in a billion.
MIN_CYCLES = 30
PROBED_NODES = 20_000


class SeparateIdSpaces(Exception):
    """Each column has a numbering of its own, so `1` in one is not `1` in the other."""


def find_sides(graph: Graph, edges: Edges, is_requested: bool) -> np.ndarray | None:
    """Return the sides of the graph built from `edges`, if they are requested or evident."""
    is_source, is_target = edges.mark_roles()
    on_both = graph.names[is_source & is_target]
    n_cycles = graph.n_edges - graph.n_nodes + graph.components.max() + 1
    if graph.directed and n_cycles >= MIN_CYCLES:  # Two opposite arcs are no cycle.
        n_cycles -= graph.n_edges - get_undirected_adjacency(graph).nnz // 2
    has_enough_cycles = n_cycles >= MIN_CYCLES
    if not len(on_both):
        return is_target if is_requested or has_enough_cycles or edges.kinds == "known" else None

    has_loops = (edges.sources == edges.targets).any()
    may_have_separate_ids = edges.has_columns and (is_requested or edges.kinds is not None)
    may_have_separate_ids = may_have_separate_ids and all(str(name).isdecimal() for name in on_both)
    if is_requested or (has_enough_cycles and not has_loops and not _has_odd_cycle_near_hub(graph)):
        sides = _compute_two_colouring(graph, edges)
        is_within = sides[edges.sources] == sides[edges.targets]
        if is_requested and not may_have_separate_ids and edges.is_edge is not None:
            is_within &= edges.is_edge  # Published negatives are often drawn from all pairs.
        if not is_within.any() and (
            has_enough_cycles or not (may_have_separate_ids and edges.kinds)
        ):
            return sides
        # In a file with a few wrong rows, far more edges are listed backwards than fit no side.
        n_backwards = (sides[edges.sources] & ~is_within).sum()
        if is_requested and (
            not may_have_separate_ids or (is_within.any() and n_backwards > 10 * is_within.sum())
        ):
            row = is_within.argmax()
            source, target = map(str, graph.names[[edges.sources[row], edges.targets[row]]])
            raise HopeppError(
                f"the edge from {source!r} to {target!r} closes a cycle of odd length, so the "
                "graph is not bipartite; drop or rename what does not fit, or leave out --bipartite"
            )
    if is_requested:
        raise SeparateIdSpaces
    # Two id spaces give loops by chance, as when user 3 rates film 3; one id space seldom does.
    if may_have_separate_ids and (edges.kinds == "known" or _has_expected_loop_count(edges)):
        raise HopeppError(
            f"the header names two kinds of node, and numbers such as {on_both[0]} are in both "
            "columns; give --bipartite if each kind has its own numbers, or --no-bipartite if "
            "equal numbers are one node"
        )
    return None


def infer_sides_from_events(graph: Graph) -> Graph:
    """Return a snapshot of a dated graph with the sides that its own rows give, if any."""
    if not graph.infers_sides or not graph.edge_table or not graph.n_edges:
        return graph
    sources, targets = graph.edge_table.pairs.T
    kinds = "known" if graph.header_names_sides else None
    sides = find_sides(graph, Edges(sources, targets, graph.names, kinds=kinds), is_requested=False)
    return graph.replace_fields(sides=sides, sides_are_inferred=sides is not None)


def _has_expected_loop_count(edges: Edges) -> bool:
    """Return whether there are about as many loops as two unrelated numberings would give."""
    size = len(edges.names)
    counts = [np.bincount(ends, minlength=size) for ends in (edges.sources, edges.targets)]
    expected = counts[0] @ counts[1] / len(edges.sources)
    n_loops = (edges.sources == edges.targets).sum()
    return n_loops > 0 and abs(n_loops - expected) <= 3 * np.sqrt(expected) + expected / 2


def _has_odd_cycle_near_hub(graph: Graph) -> bool:
    """Search around the largest hub, as an early exit before the full two-colouring."""
    adjacency = get_undirected_adjacency(graph)
    level = np.array([np.diff(adjacency.indptr).argmax()])
    for _ in range(4):
        reached = adjacency[level].indices
        if np.isin(reached, level).any():  # An edge joins the ends of two equally long walks.
            return True
        level = np.unique(reached)[:PROBED_NODES]
    return False


def _compute_two_colouring(graph: Graph, edges: Edges) -> np.ndarray:
    """Return whether each node is an odd number of steps from the root of a breadth-first search.

    Each component is then flipped so that most of its edges are listed from the source side.
    """
    n_nodes, components = graph.n_nodes, graph.components
    roots = np.unique(components, return_index=True)[1]
    adjacency = get_undirected_adjacency(graph)
    # One extra node points to every root, so that a single search covers all components.
    arrays = np.r_[adjacency.indices, roots], np.r_[adjacency.indptr, adjacency.nnz + len(roots)]
    rooted = sparse.csr_array((np.ones(len(arrays[0])), *arrays), shape=(n_nodes + 1,) * 2)
    ancestor = csgraph.breadth_first_order(rooted, n_nodes)[1][:n_nodes]
    is_odd = ancestor != n_nodes
    ancestor[roots] = roots
    while (ancestor != ancestor[ancestor]).any():  # Each round doubles the steps covered.
        is_odd, ancestor = is_odd ^ is_odd[ancestor], ancestor[ancestor]
    votes = is_odd[edges.sources] - 0.5
    if edges.is_edge is not None:  # A known non-edge only breaks ties.
        votes[~edges.is_edge] /= len(votes)
    votes = np.bincount(components[edges.sources], votes, len(roots))
    return is_odd ^ (votes > 0)[components]
