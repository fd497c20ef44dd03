"""Encode each source of node features as one vector per node, with its nearest neighbours.

An encoding depends on the edges only through which nodes have any, so one serves every fold.
"""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from hopepp.backends.cpu.dot_products import compute_row_products
from hopepp.features.nearest_neighbours import NearestNeighbourSearch
from hopepp.features.table_encoding import TableEncoder, apply_tf_idf, compute_randomized_svd
from hopepp.graph.algebra import count_neighbours, normalise_rows
from hopepp.graph.graph import Graph
from hopepp.graph.node_features import NodeFeatures
from hopepp.runtime.progress import split_into_chunks


@dataclass(frozen=True)
class EncodedAttributes:
    """Every array has one row per node of the graph.

    Attributes:
        vectors: Of norm 1, or 0 for a node without features.
        nearest, nearest_similarities: The most similar other nodes, in descending order.
        cells: The few columns of a table that are also compared one by one.
        sparse_rows: Rows whose dot products `vectors` only approximate.
        matrix: The entries of a similarity matrix or network.
    """

    is_covered: np.ndarray
    vectors: np.ndarray
    nearest: np.ndarray
    nearest_similarities: np.ndarray
    cells: np.ndarray
    sparse_rows: sparse.csr_array | None
    matrix: sparse.csr_array | None
    title: str

    def compute_similarities(self, pairs: np.ndarray) -> np.ndarray:
        if self.matrix is not None:
            return self.matrix[*pairs.T]
        if (rows := self.sparse_rows) is None:
            return compute_row_products(self.vectors, self.vectors, pairs)
        chunks = map(np.transpose, split_into_chunks(pairs, 2**14))
        return np.concatenate([rows[u].multiply(rows[v]).sum(axis=1) for u, v in chunks])


@dataclass(frozen=True)
class AttributeEncoder(TableEncoder, NearestNeighbourSearch):
    """The fields are constants that a model file stores.

    Attributes:
        rank_budget: Nodes × rank.
        is_inductive: Fit on the nodes that have edges, and only project the others. The rows of
            cold-start nodes then affect neither each other nor any other node.
    """

    min_rank: int = 16
    max_rank: int = 192
    rank_budget: int = 2_000_000
    is_inductive: bool = True

    def encode_source(self, source: NodeFeatures, graph: Graph) -> EncodedAttributes:
        rows = source.rows_for(graph)
        is_covered, rows, n_nodes = rows >= 0, rows[rows >= 0], graph.n_nodes
        # Multiplying by this scatters the covered nodes' rows to their indices in the graph.
        scatter = sparse.eye_array(n_nodes, format="csc", dtype=np.float32)[:, is_covered].tocsr()
        is_basis = (count_neighbours(graph) > 0) | (not self.is_inductive)
        is_fitted = is_basis[is_covered] | ((is_basis & is_covered).sum() < 2)  # By covered node.
        rank = int(
            np.clip(self.rank_budget // max(1, int(is_basis.sum())), self.min_rank, self.max_rank)
        )
        values, cells, exact, matrix = source.values[rows], np.empty((len(rows), 0)), None, None
        if source.kind == "table":
            table, cells = self.encode_table(values, source.categories, is_fitted)
            vectors = compute_randomized_svd(table, is_fitted, rank)
            exact = scatter @ table if sparse.issparse(table) and table.shape[1] > rank else None
        else:
            matrix = (scatter @ values[:, rows] @ scatter.T).astype(np.float32)
            matrix.sort_indices()
            if source.kind == "network":  # Self-loops make two linked nodes similar too.
                loops = sparse.eye_array(*source.values.shape, format="csr")[rows]
                weighted = apply_tf_idf(values / (values[is_fitted].max() or 1) + loops, is_fitted)
                vectors = compute_randomized_svd(weighted, is_fitted, rank)
            else:
                vectors = compute_randomized_svd(values[:, rows[is_fitted]], is_fitted, rank, 0.5)
                vectors -= vectors[is_fitted].mean(axis=0)
        vectors = scatter @ normalise_rows(vectors).astype(np.float32)
        nodes = np.flatnonzero(is_covered)
        nearest = (
            self.search_matrix(matrix, nodes, nodes[is_fitted])
            if source.kind == "similarity"
            else self.search_vectors(vectors, nodes, nodes[is_fitted])
        )
        all_cells = np.full((n_nodes, cells.shape[1]), np.nan, np.float32)
        all_cells[nodes] = cells
        return EncodedAttributes(
            is_covered, vectors, *nearest, all_cells, exact, matrix, source.title
        )
