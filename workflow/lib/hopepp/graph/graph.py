"""The graph that every stage works on."""

from collections.abc import Callable, Iterable, Mapping, Set
from dataclasses import dataclass, fields, replace
from difflib import get_close_matches
from functools import cached_property, partial
from typing import Any
from unicodedata import normalize

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph

from hopepp.errors import HopeppError
from hopepp.graph.edge_table import EdgeTable
from hopepp.graph.node_features import NodeFeatures
from hopepp.graph.relations import Relations, Target
from hopepp.runtime.formulas import escape_formula

# They distinguish the ids of two sides that are numbered separately.
SIDE_PREFIXES = ("source:", "target:")


@dataclass(frozen=True, eq=False, repr=False)
class Graph:
    """A simple graph with named nodes.

    Attributes:
        adjacency: CSR matrix of positive weights with sorted indices and no diagonal.
            It is symmetric unless the graph is directed.
        names: One name per row, as an object array.
        sides: For a bipartite graph, False for the nodes of the source column and True
            for those of the target column.
        edge_table: The input's rows with their times, if it has a time column.
        times_are_dates: Whether those times are Unix seconds, and not plain numbers.
        sides_are_inferred: Whether `sides` was inferred from the edges. If so, it is ignored for
            any pair, split or method that contradicts it.
        infers_sides: Whether the reader was allowed to infer `sides`, so that a temporal snapshot
            must infer them from its own edges.
        header_names_sides: Whether the input's header named two node types.
        known_non_edges: Node index pairs that the input lists as not linked, shape (k, 2).
        features: The sources of node features.
        original_ids: After renaming, the current name of each id in the input.
        display_names: Readable names for outputs, by node name. They may cover any nodes.
        column_names: The header of the input's source and target columns, if it had one.
        input_files: The absolute paths that it was read from, which no output may replace.
        relations: In a typed graph, the relations that `adjacency` merges, and the node types.
            A subgraph, or a graph with other edges, is plain.
        target: In the view of one relation of a typed graph, the other relations.

    Raises:
        HopeppError: If the attributes contradict this description.
    """

    adjacency: sparse.csr_array
    names: np.ndarray
    directed: bool = False
    weighted: bool = False
    sides: np.ndarray | None = None
    edge_table: EdgeTable | None = None
    times_are_dates: bool = False
    sides_are_inferred: bool = False
    known_non_edges: np.ndarray | None = None
    features: tuple[NodeFeatures, ...] = ()
    infers_sides: bool = False
    header_names_sides: bool = False
    input_files: tuple[str, ...] = ()
    original_ids: Mapping[str, str] | None = None
    display_names: Mapping[str, str] | None = None
    column_names: tuple[str, ...] = ()
    relations: Relations | None = None
    target: Target | None = None

    def __post_init__(self) -> None:
        # Kernels do not check bounds, so a graph from outside the library is validated here.
        adjacency = sparse.csr_array(self.adjacency, dtype=float, copy=True)
        adjacency.check_format()
        adjacency.sum_duplicates()
        adjacency.eliminate_zeros()
        adjacency.indices, adjacency.indptr = sparse.safely_cast_index_arrays(adjacency)
        vars(self).update(adjacency=adjacency, names=np.fromiter(self.names, object))
        for name, dtype in (("sides", bool), ("known_non_edges", int)):
            if (values := getattr(self, name)) is not None:
                vars(self)[name] = np.asarray(values, dtype)
        if violation := self._find_violation():
            raise HopeppError(f"invalid Graph: {violation}; read_graph builds one from a matrix")

    @classmethod
    def create_unchecked(cls, **values: Any) -> "Graph":
        """Build a graph without validation, for values that are valid by construction."""
        graph = object.__new__(cls)
        vars(graph).update({field.name: field.default for field in fields(cls)} | values)
        return graph

    def replace_fields(self, **values: Any) -> "Graph":
        """Return an unchecked copy with these attributes replaced."""
        current = {field.name: getattr(self, field.name) for field in fields(self)}
        if "adjacency" not in values and "components" in vars(self):
            current["components"] = self.components
        return Graph.create_unchecked(**current | values)

    def drop_inferred_sides(self) -> "Graph":
        if self.sides_are_inferred:
            return self.replace_fields(sides=None, sides_are_inferred=False)
        return self

    @property
    def n_nodes(self) -> int:
        return self.adjacency.shape[0]

    @property
    def n_edges(self) -> int:
        return self.adjacency.nnz if self.directed else self.adjacency.nnz // 2

    @property
    def bipartite(self) -> bool:
        return self.sides is not None

    @property
    def edges(self) -> np.ndarray:
        """Sorted node index pairs, shape (m, 2). An undirected edge has its lower index first."""
        entries = self.adjacency.tocoo()
        pairs = np.column_stack([entries.row, entries.col])
        return pairs if self.directed else pairs[entries.row < entries.col]

    @property
    def events(self) -> np.ndarray | None:
        """`edge_table` as rows of source, target, time and weight, or None without times."""
        return self.edge_table.to_array() if self.edge_table else None

    @cached_property
    def components(self) -> np.ndarray:
        """The (weakly) connected component of each node, numbered from 0."""
        adjacency = self.adjacency
        if self.directed:
            return csgraph.connected_components(adjacency, connection="weak")[1]
        # One search from the largest hub covers most graphs, at four times SciPy's speed.
        hub = np.diff(adjacency.indptr).argmax()
        labels = np.ones(self.n_nodes, np.int32)
        labels[csgraph.breadth_first_order(adjacency, hub, return_predecessors=False)] = 0
        unreached = np.flatnonzero(labels)
        remainder = adjacency[unreached][:, unreached]
        labels[unreached] += csgraph.connected_components(remainder, directed=False)[1]
        return labels

    def describe(self) -> dict[str, Any]:
        sizes = np.bincount(self.components)
        return {
            "nodes": self.n_nodes,
            "edges": self.n_edges,
            "components": len(sizes),
            "largest_component": int(sizes.max()),
            "isolated_nodes": int((sizes == 1).sum()),
            "directed": self.directed,
            "weighted": self.weighted,
            "bipartite": self.bipartite,
        } | (self.relations.describe_schema() if self.relations else {})

    def remove_edges(self, pairs: np.ndarray) -> "Graph":
        """Return the same nodes without the edges in `pairs`, shape (k, 2)."""
        adjacency = self.adjacency - self.adjacency.multiply(self.build_pair_mask(pairs))
        if table := self.edge_table:
            table = table.select_rows(adjacency[*table.pairs.T] != 0)
        target = self.target and self.target.remove_copies(pairs)
        return self.replace_fields(
            adjacency=adjacency, edge_table=table, relations=None, target=target
        )

    def build_pair_mask(self, pairs: np.ndarray) -> sparse.csr_array:
        """Return a boolean matrix that is true at `pairs`, in both orders unless directed."""
        if not self.directed:
            pairs = np.concatenate([pairs, pairs[:, ::-1]])
        indices = tuple(pairs.T.astype(self.adjacency.indices.dtype))
        return sparse.csr_array((np.ones(len(pairs), bool), indices), shape=self.adjacency.shape)

    def mark_first_occurrences(self, pairs: np.ndarray) -> np.ndarray:
        """Return a mask that drops duplicate pairs. Unless directed, (u, v) equals (v, u)."""
        keys = np.ravel_multi_index(
            (pairs if self.directed else np.sort(pairs)).T, self.adjacency.shape
        )
        is_first = np.zeros(len(pairs), bool)
        is_first[np.unique(keys, return_index=True)[1]] = True
        return is_first

    def mark_largest_component(self) -> np.ndarray:
        return self.components == np.bincount(self.components).argmax()

    def extract_subgraph(self, node_mask: np.ndarray) -> "Graph":
        return self.select_nodes(np.arange(self.n_nodes)[node_mask])

    def select_nodes(self, nodes: np.ndarray) -> "Graph":
        """Return the subgraph that the node indices `nodes` induce, numbered in their order."""
        new_indices = np.full(self.n_nodes, -1, np.int32)
        new_indices[nodes] = np.arange(len(nodes))
        if table := self.edge_table:
            table = replace(table, pairs=new_indices[table.pairs])
            table = table.select_rows((table.pairs >= 0).all(axis=1))
        if (non_edges := self.known_non_edges) is not None:
            non_edges = new_indices[non_edges[(new_indices[non_edges] >= 0).all(axis=1)]]
        adjacency = self.adjacency[nodes][:, nodes]
        adjacency.sort_indices()
        return self.replace_fields(
            adjacency=adjacency,
            names=self.names[nodes],
            sides=None if self.sides is None else self.sides[nodes],
            known_non_edges=non_edges,
            edge_table=table,
            relations=None,
            target=self.target and replace(self.target, nodes=self.target.nodes[nodes]),
        )

    def get_node_indices(
        self, names: Iterable[Any], locate: Callable[[int], str] | None = None
    ) -> np.ndarray:
        """Return the index of each name.

        Args:
            locate: Maps a position in `names` to its location in a file, for the error message.

        Raises:
            HopeppError: If a name is unknown.
        """
        texts = list(map(str, names))
        index = self.index_by_id if self.original_ids else self.index_by_name
        indices = np.array([index.get(name, -1) for name in texts], np.int64)
        if unknown := np.flatnonzero(indices < 0).tolist():
            cause = self._describe_unknown_name(texts[unknown[0]])
            count = len({texts[index] for index in unknown})
            problem = "do not fit" if self.target else "the graph lacks"
            remedy = f"correct or remove the names that {problem} ({count:,} in all)"
            raise HopeppError(f"{locate(unknown[0])}: {cause}; {remedy}" if locate else cause)
        return indices

    def get_pair_indices(self, pairs: Any, allows_unknown: bool = False) -> np.ndarray:
        """Return the indices of m×2 names, or of a DataFrame's `source` and `target` columns.

        If the sides have separate ids, an unprefixed pair is a source id and then a target id.
        If `allows_unknown`, an unknown name gives −1.
        """
        for columns in filter(None, (("source", "target"), self.column_names)):
            if set(columns) <= set(getattr(pairs, "columns", ())):
                pairs = pairs[list(columns)]
        pairs = pairs if hasattr(pairs, "shape") else list(pairs)
        names = np.asarray(pairs, dtype=object)
        if names.size and (names.ndim < 2 or names.shape[1] != 2):
            raise HopeppError(f"pairs must be m×2 node names, not of shape {names.shape}")
        # With more dimensions the names are themselves tuples, as on a networkx grid.
        flat = (name for pair in pairs for name in pair) if names.ndim > 2 else names.ravel()
        if self.has_separate_ids:
            flat = (
                name if str(name) in self.index_by_id else f"{SIDE_PREFIXES[position % 2]}{name}"
                for position, name in enumerate(flat)
            )
        if allows_unknown:
            return np.array([self.index_by_id.get(str(x), -1) for x in flat], int).reshape(-1, 2)
        return self.get_node_indices(flat).reshape(-1, 2)

    @property
    def has_separate_ids(self) -> bool:
        """Whether the input's ids have `SIDE_PREFIXES`."""
        first_id = next(iter(self.original_ids or self.names))
        return self.bipartite and str(first_id).startswith(SIDE_PREFIXES)

    @cached_property
    def index_by_id(self) -> dict[str, int]:
        """`index_by_name`, and also the original ids that are not names."""
        index, ids = self.index_by_name, self.original_ids or {}
        return {old: index[new] for old, new in ids.items() if new in index} | index

    @cached_property
    def captions(self) -> np.ndarray:
        """Each node's text in an explanation: `display name [name]`, or else the name."""
        if not (display := self.display_names):
            return self.names
        captions = (f"{display[x]} [{x}]" if x in display else x for x in map(str, self.names))
        return np.fromiter(captions, object)

    @cached_property
    def index_by_name(self) -> dict[str, int]:
        """Node indices by name as text, in either Unicode form, and with formula escaping."""
        exact = {str(name): index for index, name in enumerate(self.names)}
        special = [name for name in exact if not (name.isascii() and name[:1].isalnum())]
        transforms = escape_formula, partial(normalize, "NFC"), partial(normalize, "NFD")
        return {convert(name): exact[name] for name in special for convert in transforms} | exact

    def _find_violation(self) -> str | None:
        matrix, n_nodes, pairs = self.adjacency, len(self.names), self.known_non_edges
        if matrix.shape != (n_nodes, n_nodes):
            return f"it has {n_nodes} names for a matrix of shape {matrix.shape}"
        if len(set(map(str, self.names))) < n_nodes:
            return "two nodes have one name"
        if matrix.diagonal().any():
            return "it has loops"
        if not (np.isfinite(matrix.data) & (matrix.data > 0)).all():
            return "a weight is negative or not finite"
        if not self.weighted and (matrix.data != 1).any():
            return "it has weights, but `weighted` is False"
        if not self.directed and (matrix != matrix.T).nnz:
            return "its matrix is not symmetric, but `directed` is False"
        if self.sides is not None and (
            self.sides.shape != (n_nodes,) or np.equal(*self.sides[self.edges.T]).any()
        ):
            return "`sides` must have one value per node, and differ across every edge"
        if (table := self.edge_table) is not None and not (
            isinstance(table, EdgeTable)
            and table.pairs.shape == (len(table.times), 2)
            and np.isin(table.pairs, range(n_nodes)).all()
        ):
            return "`edge_table` must be an EdgeTable with a pair of node indices per time"
        if pairs is not None and (
            pairs.shape[1:] != (2,) or not np.isin(pairs, range(n_nodes)).all()
        ):
            return "`known_non_edges` must be pairs of node indices"
        if not all(x.is_valid(n_nodes) for x in (self.relations, self.target) if x):
            return "its relations have a node, type or relation code that is out of range"
        return None

    def _describe_unknown_name(self, name: str) -> str:
        if self.target and name in self.target.evidence.index_by_id:
            return self.target.describe_other_node(name)
        if any(name in set(source.names) for source in self.features):
            if self.target:
                return f"{name!r} has features but no type; add it to --node-types, and fit again"
            return f"{name!r} has features but no edge, which only ensemble can use"
        if prefixed := [x + name for x in SIDE_PREFIXES if x + name in self.index_by_id]:
            return f"the sides have separate ids, so write {name!r} as {' or '.join(prefixed)}"
        by_folded = {known.casefold(): known for known in map(str, self.names)}
        nearest = [by_folded[match] for match in get_close_matches(name.casefold(), by_folded)]
        if nearest:
            return f"no node is named {name!r}; nearest: {', '.join(map(repr, nearest))}"
        return f"no node is named {name!r}; names look like {str(self.names[0])!r}"

    def __repr__(self) -> str:
        kinds = [kind for kind in ("directed", "weighted", "bipartite") if getattr(self, kind)]
        return f"Graph({', '.join([f'{self.n_nodes} nodes', f'{self.n_edges} edges', *kinds])})"


def convert_names_to_text(names: np.ndarray) -> np.ndarray:
    """Return the names as a string array. `astype(str)` fails on a name that is a tuple."""
    return np.array(list(map(str, names)), str)


def is_list_of_names(value: Any) -> bool:
    """Return False for a tuple or a frozenset, which can be the name of one node."""
    is_collection = isinstance(value, list | range | Set) and not isinstance(value, frozenset)
    return is_collection or getattr(value, "ndim", 0) == 1
