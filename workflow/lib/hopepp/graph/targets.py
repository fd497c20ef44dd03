"""Convert between a typed graph and the view of its target relation."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy import sparse

from hopepp.errors import HopeppError, check_has_effect
from hopepp.graph.build import build_edge_table, replace_edges
from hopepp.graph.edge_table import EdgeTable, concatenate_tables
from hopepp.graph.graph import Graph
from hopepp.graph.non_edges import NO_PAIRS
from hopepp.graph.relations import Relations, Target
from hopepp.runtime.messages import format_truncated_list, log
from hopepp.runtime.validation import check_spellings, format_unknown_name_error

ALL_RELATIONS = "all"
# A relation is a copy if this share of its pairs are the target's, and more than one. So is one
# that holds this share of the target's pairs, unless those are less than half of its own.
MIN_COPY_SHARE = 0.8

type RelationNames = str | int | Sequence[str | int] | None


def list_relation_names(requested: RelationNames) -> list[str]:
    items = [requested] if isinstance(requested, str | int) else requested
    return [] if items is None else list(map(str, items))


def resolve_targets(graph: Graph, requested: RelationNames, is_merged: bool) -> list[str]:
    """Return the names of the target relations, or none if the graph is to be taken as plain.

    Raises:
        HopeppError: If the graph has several relations, and neither argument says what to do.
    """
    names, known = list_relation_names(requested), graph.relations.names if graph.relations else ()
    if names and is_merged:
        raise HopeppError("target_relation and merge_relations are mutually exclusive")
    remedy = "name the column of relations with --relation"
    check_has_effect(known or not names, "--target-relation", "without relations", remedy)
    if len(known) > 1 and not names and not is_merged:
        raise HopeppError(
            f"the graph has {len(known):,} relations ({format_truncated_list(list(known))}); pass "
            "--target-relation NAME to predict one from the others, or --merge-relations to treat "
            "all edges alike"
        )
    if len(known) == 1 and graph.relations and not graph.relations.types_are_inferred:
        names = names or list(known) * (not is_merged)  # The given types restrict the candidates.
    check_spellings("relations", known if names else ())
    by_folded = {name.casefold(): name for name in known}
    if names == [ALL_RELATIONS] and ALL_RELATIONS not in by_folded:
        return list(known)
    for name in names:
        if name.casefold() not in by_folded:
            raise HopeppError(format_unknown_name_error("relation", name, known))
    return list(dict.fromkeys(by_folded[name.casefold()] for name in names))


def list_task_graphs(graph: Graph, requested: RelationNames, is_merged: bool) -> list[Graph]:
    """Return the view of each target relation or, if there is none, the plain graph."""
    if graph.target:
        return [graph]
    names = resolve_targets(graph, requested, is_merged)
    return [select_target(graph, name) for name in names] or [merge_relations(graph)]


def select_target(graph: Graph, name: str, test_pairs: np.ndarray = NO_PAIRS) -> Graph:
    """Return the view of a relation. The types of `test_pairs` are among its candidates too."""
    relations = graph.relations
    assert relations
    code = relations.names.index(name)
    is_own = relations.codes == code
    own, others = relations.table.select_rows(is_own), relations.table.select_rows(~is_own)
    if not len(own.pairs):
        raise HopeppError(f"the relation {name!r} has no edge to learn from; choose another")
    allowed = np.zeros((len(relations.type_names),) * 2, bool)
    allowed[*np.transpose(relations.list_signatures(code, np.r_[own.pairs, test_pairs]))] = True
    is_source, is_target = allowed.any(axis=1), allowed.any(axis=0)
    is_bipartite, is_used = not (is_source & is_target).any(), is_source | is_target
    # Between two sides a direction says nothing, and a target could not be asked about.
    is_directed = bool(relations.is_directed[code]) and not is_bipartite
    implied = np.outer(is_source, is_target) if is_bipartite else np.outer(is_used, is_used)
    if not is_directed:
        allowed, implied = allowed | allowed.T, implied | implied.T

    nodes = np.flatnonzero(is_used[relations.node_types])
    plain = graph.replace_fields(sides=None, sides_are_inferred=False, infers_sides=False)
    evidence = plain.replace_fields(
        adjacency=sparse.csr_array(graph.adjacency.shape),
        edge_table=graph.edge_table and graph.edge_table.select_rows(np.arange(0)),
        relations=replace(relations, table=others),
        features=(),
        known_non_edges=None,
    )
    view = replace_edges(plain.replace_fields(directed=is_directed), replace(own, relations=None))
    non_edges = relations.non_edges[relations.non_edges[:, 2] == code, :2]
    view = view.replace_fields(known_non_edges=non_edges if len(non_edges) else None)
    view = view.select_nodes(nodes)
    if view.edge_table and np.isnan(view.edge_table.times).all():
        view = view.replace_fields(edge_table=None)
    return view.replace_fields(
        sides=is_target[relations.node_types[nodes]] if is_bipartite else None,
        weighted=view.weighted and bool((view.adjacency.data != 1).any()),
        target=Target(
            code,
            evidence,
            nodes,
            _find_copies(relations, code),
            None if np.array_equal(allowed, implied) else allowed,
        ),
    )


def log_copies(view: Graph, consequence: str) -> None:
    """Warn of the target's copies, and of other relations that join most of its pairs."""
    if not (target := view.target):
        return
    if names := [repr(target.relations.names[code]) for code in target.copies]:
        log.warning(
            f"{target.name!r} is duplicated or inverted by {format_truncated_list(names)}, "
            f"wholly or in part, so {consequence}"
        )
    others = target.relations.table.pairs[~np.isin(target.relations.codes, target.copies)]
    is_joined = target.evidence.build_pair_mask(np.r_[others, others[:, ::-1]])
    if (share := is_joined[*target.nodes[view.edges].T].mean()) >= MIN_COPY_SHARE:
        log.warning(
            f"other relations join {share:.0%} of the pairs of {target.name!r}; if those were "
            "derived from it, remove them"
        )


def restore_relations(view: Graph) -> Graph:
    """Return the typed graph of the view's own edges and its evidence."""
    target = view.target
    assert target
    own, evidence = view.edge_table or build_edge_table(view), target.evidence
    pairs = own.pairs
    if view.sides is not None:
        pairs = np.where(view.sides[pairs[:, :1]], pairs[:, ::-1], pairs)
    own = EdgeTable(target.nodes[pairs], own.times, own.weights, np.full(len(pairs), target.code))
    tables = [target.relations.table, own]
    if evidence.directed and not target.relations.is_directed[target.code]:
        tables.append(replace(own, pairs=own.pairs[:, ::-1]))
    graph = evidence.replace_fields(features=view.features, display_names=view.display_names)
    return replace_relations(graph, replace(target.relations, table=concatenate_tables(tables)))


def merge_relations(graph: Graph) -> Graph:
    """Return a typed graph, or all nodes and relations behind a view, as a plain graph.

    That is undirected if the view is: paths that follow arcs would seldom join its two sides.
    """
    if graph.target:
        whole = restore_relations(graph)
        assert whole.relations
        if whole.directed and not graph.directed:
            return replace_edges(whole.replace_fields(directed=False), whole.relations.table)
        graph = whole
    return graph.replace_fields(relations=None) if graph.relations else graph


def replace_relations(graph: Graph, relations: Relations) -> Graph:
    """Return the same nodes with `relations`, and with the adjacency matrix that merges them."""
    return replace_edges(graph, relations.table).replace_fields(relations=relations)


def _find_copies(relations: Relations, code: int) -> tuple[int, ...]:
    """Compare each relation with the target's arcs, and with their reverses."""
    edges, size = relations.distinct_edges, len(relations.node_types)
    assert edges.relations is not None
    own = edges.pairs[edges.relations == code]
    matrix = sparse.csr_array((np.ones(len(own), bool), own.T), (size, size))
    forward, backward = matrix[*edges.pairs.T], matrix[*edges.pairs.T[::-1]]
    is_symmetric = ~(relations.is_directed[edges.relations] & relations.is_directed[code])
    sizes = np.bincount(edges.relations, minlength=len(relations.names))
    shared = np.max(
        [
            np.bincount(edges.relations, np.where(is_symmetric, forward | backward, x), len(sizes))
            for x in (forward, backward)
        ],
        axis=0,
    )
    is_superset = (shared >= MIN_COPY_SHARE * len(own)) & (2 * shared >= sizes)
    is_copy = (shared > 1) & (is_superset | (shared >= MIN_COPY_SHARE * sizes))
    return tuple(other for other in np.flatnonzero(is_copy).tolist() if other != code)
