"""Add edges and nodes to a typed graph."""

from dataclasses import replace

import numpy as np

from hopepp.errors import HopeppError
from hopepp.graph.build import add_nodes, build_edge_table
from hopepp.graph.edge_table import EdgeTable, concatenate_tables
from hopepp.graph.graph import Graph
from hopepp.graph.relations import UNKNOWN_TYPE, Relations
from hopepp.graph.targets import replace_relations, restore_relations, select_target
from hopepp.runtime.validation import format_unknown_name_error


def extend_view(view: Graph, additions: Graph) -> Graph:
    """Return the view with `additions`, which belong to its relation unless they name theirs.

    Existing nodes keep their indices, and undated additions count as newest.
    """
    graph, target = restore_relations(view), view.target
    assert target
    graph = add_nodes(graph, [x for x in additions.names if str(x) not in graph.index_by_name])
    relations, indices = graph.relations, graph.get_node_indices(additions.names)
    assert relations
    if added := additions.relations:
        table, codes = added.table, _get_relation_codes(relations, added.names)
        row_codes, non_edges = codes[added.codes], added.non_edges
    else:
        table, codes = additions.edge_table or build_edge_table(additions), np.array([target.code])
        row_codes, known = codes.repeat(len(table.pairs)), additions.known_non_edges
        non_edges = np.empty((0, 3), int) if known is None else np.insert(known, 2, 0, axis=1)
    non_edges = np.column_stack([indices[non_edges[:, :2]], codes[non_edges[:, 2]]])
    relations = replace(relations, non_edges=np.r_[relations.non_edges, non_edges])
    times = np.where(np.isnan(table.times), np.fmax.reduce(relations.table.times), table.times)
    table = EdgeTable(indices[table.pairs], times, table.weights, row_codes)
    graph = graph.replace_fields(relations=_assign_types(relations, table, graph.names))
    extended = select_target(add_typed_edges(graph, table), target.name)
    assert extended.target
    return extended.replace_fields(
        weighted=view.weighted, target=replace(extended.target, copies=target.copies)
    )


def add_typed_edges(graph: Graph, table: EdgeTable) -> Graph:
    relations = graph.relations
    assert relations and table.relations is not None
    table = table.select_rows(np.not_equal(*table.pairs.T))
    mirrored = table.select_rows(graph.directed & ~relations.is_directed[table.relations])
    tables = [relations.table, table, replace(mirrored, pairs=mirrored.pairs[:, ::-1])]
    return replace_relations(graph, replace(relations, table=concatenate_tables(tables)))


def _get_relation_codes(relations: Relations, names: tuple[str, ...]) -> np.ndarray:
    for name in sorted(set(names) - set(relations.names)):
        raise HopeppError(format_unknown_name_error("relation", name, relations.names))
    return np.array(list(map(relations.names.index, names)))


def _assign_types(relations: Relations, added: EdgeTable, names: np.ndarray) -> Relations:
    """Give each new node the one type that its edges allow, and check the other nodes' types."""
    assert added.relations is not None
    types, allowed = relations.node_types.copy(), {}
    for code in np.unique(added.relations).tolist():
        allowed[code] = relations.list_signatures(
            code, relations.table.pairs[relations.codes == code]
        )
    for pair, code in zip(added.pairs, added.relations.tolist(), strict=True):
        listed = allowed[code]
        # Between two new nodes, the order of the columns is that of the graph's own file.
        is_symmetric = not relations.is_directed[code] and (types[pair] != UNKNOWN_TYPE).any()
        options = {
            signature
            for signature in [*listed, *(x[::-1] for x in listed if is_symmetric)]
            if ((types[pair] == signature) | (types[pair] == UNKNOWN_TYPE)).all()
        }
        if len(options) != 1:
            source, target = map(str, names[pair])
            expected = ", or ".join(
                " to ".join(repr(relations.type_names[x]) for x in ends) for ends in listed
            )
            problem = "has ambiguous types in" if options else "does not fit"
            raise HopeppError(
                f"the added edge from {source!r} to {target!r} {problem} "
                f"{relations.names[code]!r}, which leads from {expected}; correct it, or fit again"
            )
        types[pair] = options.pop()
    for name in names[types == UNKNOWN_TYPE][:1]:
        raise HopeppError(f"the new node {str(name)!r} has no edge to show its type; add one")
    return replace(relations, node_types=types)
