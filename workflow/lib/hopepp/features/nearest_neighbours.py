"""Each node's nearest neighbours in feature space."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from hopepp.backends.cpu.similar_nodes import update_nearest_neighbours
from hopepp.backends.cpu.vector_index import VectorIndex
from hopepp.runtime.progress import split_into_chunks

type Block = tuple[np.ndarray, np.ndarray, np.ndarray]  # Similarities, row nodes, column nodes.
# Indices and similarities, shape (n, k), descending. A missing neighbour is the node itself.
type Nearest = tuple[np.ndarray, np.ndarray]


@dataclass(frozen=True)
class NearestNeighbourSearch:
    """Exact up to `max_exact_nodes`; beyond that, approximate.

    Attributes:
        version: From 2, a query reads `leaf_size` × `tree_count` vectors of a `VectorIndex`. The
            scores of older model files depend on a search in random projection trees.
    """

    version: int = 2
    neighbour_count: int = 32
    max_exact_nodes: int = 10_000
    leaf_size: int = 1000
    tree_count: int = 3

    def search_matrix(
        self, similarities: sparse.csr_array, nodes: np.ndarray, eligible: np.ndarray
    ) -> Nearest:
        """Search the rows `nodes` of a given similarity matrix, among the `eligible` columns."""

        def extract_block(chunk: np.ndarray) -> Block:
            rows = similarities[chunk]
            columns = np.intersect1d(np.flatnonzero(np.bincount(rows.indices)), eligible)
            return rows[:, columns].toarray(), chunk, columns

        blocks = map(extract_block, split_into_chunks(nodes, self.leaf_size))
        return self._merge_blocks(blocks, similarities.shape[0])

    def search_vectors(
        self, vectors: np.ndarray, nodes: np.ndarray, eligible: np.ndarray
    ) -> Nearest:
        """Search for `nodes`, among the `eligible` of them, by the dot product of `vectors`."""
        rng, groups = np.random.default_rng(0), [nodes]
        if len(eligible) > self.max_exact_nodes:
            if self.version >= 2:
                return self._search_index(vectors, nodes, eligible)
            trees = (self._build_leaves(vectors, nodes, rng) for _ in range(self.tree_count))
            groups = [leaf for leaves in trees for leaf in leaves]
        targets = (group[np.isin(group, eligible)] for group in groups)
        blocks = (
            (vectors[chunk] @ columns, chunk, others)
            for group, others in zip(groups, targets, strict=True)
            for columns in [vectors[others].T]
            for chunk in split_into_chunks(group, self.leaf_size)
        )
        return self._merge_blocks(blocks, len(vectors))

    def _search_index(
        self, vectors: np.ndarray, nodes: np.ndarray, eligible: np.ndarray
    ) -> Nearest:
        count, budget = self.neighbour_count, self.leaf_size * self.tree_count
        index = VectorIndex(vectors[eligible], eligible)
        others, products = index.search(vectors[nodes], count + 1, budget)
        is_missing = (others == nodes[:, None]) | (products <= 0)
        others, products = np.where(is_missing, nodes[:, None], others), products * ~is_missing
        cells = np.arange(len(nodes))[:, None], np.argsort(is_missing, stable=True)[:, :count]
        nearest, similarities = self._merge_blocks([], len(vectors))
        nearest[nodes], similarities[nodes] = others[cells], products[cells]
        return nearest, similarities

    def _merge_blocks(self, blocks: Iterable[Block], n_nodes: int) -> Nearest:
        nearest = np.repeat(np.arange(n_nodes, dtype=np.int32)[:, None], self.neighbour_count, 1)
        similarities = np.zeros(nearest.shape, np.float32)
        for block in blocks:
            update_nearest_neighbours(*block, nearest, similarities)
        return nearest, similarities

    def _build_leaves(
        self, vectors: np.ndarray, nodes: np.ndarray, rng: np.random.Generator
    ) -> list[np.ndarray]:
        """Bisect `nodes` recursively, each time along the line between two of them."""
        if len(nodes) <= self.leaf_size:
            return [nodes]
        one, other = vectors[rng.choice(nodes, 2, replace=False)]
        halves = np.array_split(nodes[np.argsort(vectors[nodes] @ (one - other))], 2)
        return [leaf for half in halves for leaf in self._build_leaves(vectors, half, rng)]
