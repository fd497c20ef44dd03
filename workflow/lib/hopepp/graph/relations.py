"""The relations and node types of a typed graph, and the relation that a task predicts."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph

from hopepp.graph.edge_table import EdgeTable

UNKNOWN_TYPE = -1


@dataclass(frozen=True, eq=False)
class Relations:
    """The edges that a graph's adjacency matrix merges. A code is an index in a tuple of names.

    Attributes:
        table: Every row with its relation code. In a directed graph, an edge of an undirected
            relation has a row for each direction.
        is_directed: By relation code.
        node_types: The type code of each node.
        non_edges: The input's rows with the label 0, as source, target and relation code.
    """

    table: EdgeTable
    names: tuple[str, ...]
    is_directed: np.ndarray
    node_types: np.ndarray
    type_names: tuple[str, ...]
    types_are_inferred: bool = False
    non_edges: np.ndarray = field(default_factory=lambda: np.empty((0, 3), int))

    @property
    def codes(self) -> np.ndarray:
        assert self.table.relations is not None
        return self.table.relations

    @cached_property
    def distinct_edges(self) -> EdgeTable:
        """One row per edge of each relation, with its largest weight."""
        pairs, size = self.table.pairs, len(self.node_types)
        pairs = np.where(self.is_directed[self.codes, None], pairs, np.sort(pairs))
        keys = np.ravel_multi_index((self.codes, *pairs.T), (len(self.names), size, size))
        order = np.argsort(-self.table.weights, kind="stable")
        return self.table.select_rows(order[np.unique(keys[order], return_index=True)[1]])

    @cached_property
    def first_source_types(self) -> dict[int, int]:
        """By relation code, the source type of its first row."""
        codes, rows = np.unique(self.codes, return_index=True)
        return dict(zip(codes, self.node_types[self.table.pairs[rows, 0]], strict=True))

    def build_matrix(self, name: str) -> sparse.csr_array:
        """Return, from a cache, the boolean matrix of a relation's rows."""
        if name not in self._matrices:
            pairs = self.table.pairs[self.codes == self.names.index(name)]
            shape = (len(self.node_types),) * 2
            self._matrices[name] = sparse.csr_array((np.ones(len(pairs), bool), pairs.T), shape)
        return self._matrices[name]

    @cached_property
    def _matrices(self) -> dict[str, sparse.csr_array]:
        return {}

    def is_valid(self, n_nodes: int) -> bool:
        return (
            self.node_types.shape == (n_nodes,)
            and self.is_directed.shape == (len(self.names),)
            and self.table.pairs.shape == (len(self.codes), 2)
            and _is_in_range(self.table.pairs, n_nodes)
            and _is_in_range(self.codes, len(self.names))
            and _is_in_range(self.node_types, len(self.type_names))
        )

    def list_signatures(self, code: int, pairs: np.ndarray) -> list[tuple[int, int]]:
        """Return the (source type, target type) among `pairs` of a relation, commonest first."""
        shape, signatures = (len(self.type_names),) * 2, []
        keys = np.ravel_multi_index(self.node_types[pairs].T, shape)
        keys, counts = np.unique(keys, return_counts=True)
        for key in keys[np.argsort(-counts, kind="stable")].tolist():
            if self.is_directed[code] or divmod(key, shape[0])[::-1] not in signatures:
                signatures.append(divmod(key, shape[0]))
        return signatures

    def describe_schema(self) -> dict[str, dict[str, Any]]:
        edges, names, relations = self.distinct_edges, self.type_names, {}
        for code, name in enumerate(self.names):
            pairs = edges.pairs[edges.relations == code]
            types = [[names[a], names[b]] for a, b in self.list_signatures(code, pairs)]
            is_directed = bool(self.is_directed[code])
            relations[name] = {"edges": len(pairs), "directed": is_directed, "types": types}
        counts = np.bincount(self.node_types, minlength=len(names)).tolist()
        return {"node_types": dict(zip(names, counts, strict=True)), "relations": relations}


@dataclass(frozen=True, eq=False)
class Target:
    """Makes a graph the view of one relation: its edges, among the nodes of its types.

    Attributes:
        code: The relation.
        evidence: A `Graph` of all nodes, whose `relations` are all the others. Its adjacency
            matrix is empty, since every hold-out would have to merge those again.
        nodes: The index in `evidence` of each of the view's nodes.
        copies: The relations that duplicate or invert this one. They lose any pair that it loses.
        allowed_types: Which source type may link to which target type, shape (types, types), or
            None if the view's nodes and sides imply that.
    """

    code: int
    evidence: Any
    nodes: np.ndarray
    copies: tuple[int, ...] = ()
    allowed_types: np.ndarray | None = None

    @property
    def relations(self) -> Relations:
        return self.evidence.relations

    @property
    def name(self) -> str:
        return self.relations.names[self.code]

    @property
    def node_types(self) -> np.ndarray:
        return self.relations.node_types[self.nodes]

    @cached_property
    def has_evidence(self) -> np.ndarray:
        """Whether each of the view's nodes has an edge of another relation."""
        counts = np.bincount(self.relations.table.pairs.ravel(), None, self.evidence.n_nodes)
        return counts[self.nodes] > 0

    def is_valid(self, n_nodes: int) -> bool:
        size = self.evidence.n_nodes
        has_valid_nodes = self.nodes.shape == (n_nodes,) and _is_in_range(self.nodes, size)
        return has_valid_nodes and self.relations.is_valid(size)

    def select_evidence(self, rows: np.ndarray) -> "Target":
        """Return the target with only these rows of the other relations."""
        relations = replace(self.relations, table=self.relations.table.select_rows(rows))
        return replace(self, evidence=self.evidence.replace_fields(relations=relations))

    def remove_copies(self, pairs: np.ndarray) -> "Target":
        """Return the target without the copies, in either direction, of the view's `pairs`."""
        if not self.copies:
            return self
        removed, keys = (
            np.ravel_multi_index(np.sort(x).T, (self.evidence.n_nodes,) * 2)
            for x in (self.nodes[pairs], self.relations.table.pairs)
        )
        is_copy = np.isin(self.relations.codes, self.copies) & np.isin(keys, removed)
        return self.select_evidence(~is_copy)

    def describe_other_node(self, name: str) -> str:
        names, types = self.relations.type_names, self.relations.node_types
        if self.relations.types_are_inferred:
            return f"{name!r} is not of a type that {self.name!r} joins; `hopepp info` lists those"
        own = ", ".join(repr(names[code]) for code in np.unique(self.node_types))
        return (
            f"{name!r} has the type {names[types[self.evidence.index_by_id[name]]]!r}, and "
            f"{self.name!r} joins only nodes of {own}"
        )


def infer_node_types(
    table: EdgeTable, names: tuple[str, ...], n_nodes: int
) -> tuple[np.ndarray, tuple[str, ...]]:
    """Return type codes and names. Two ends of relations have one type if they share a node."""
    assert table.relations is not None
    roles = (2 * table.relations[:, None] + [0, 1]).ravel()
    role_count = 2 * len(names) + 1  # The last is that of the nodes without an edge.
    node_roles = np.full(n_nodes, role_count - 1)
    node_roles[table.pairs.ravel()] = roles
    links = np.ones(len(roles), bool), (roles, node_roles[table.pairs.ravel()])
    components = csgraph.connected_components(sparse.csr_array(links, (role_count,) * 2), False)[1]
    used, types = np.unique(components[node_roles], return_inverse=True)
    titles = [*(f"{name} {end}" for name in names for end in ("source", "target")), "isolated"]
    counts = np.bincount(roles, minlength=role_count) + 1
    return types, tuple(titles[(counts * (components == x)).argmax()] for x in used)


def _is_in_range(values: np.ndarray, count: int) -> bool:
    return bool(((values >= 0) & (values < count)).all())
