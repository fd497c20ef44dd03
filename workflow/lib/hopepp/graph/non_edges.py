"""The pairs that could be edges and are not."""

from functools import cached_property

import numpy as np
from scipy import sparse

from hopepp.errors import HopeppError
from hopepp.graph.graph import Graph

REWIRING_ROUNDS = 100
NO_PAIRS = np.empty((0, 2), np.int32)


class NonEdges:
    """All pairs but loops, edges, those within one side, and those of other node types.

    All possible pairs are numbered, source by source, so a uniform sample is a sample of numbers.
    No draw is rejected, so sampling is fast even on a nearly complete graph.

    Args:
        excluded: Further pairs to leave out, shape (k, 2).
        node_mask: If given, both endpoints must be among these nodes.
        test_edges: Edges that `graph` lacks because they are held out, shape (t, 2).
    """

    def __init__(
        self,
        graph: Graph,
        excluded: np.ndarray | None = None,
        node_mask: np.ndarray | None = None,
        test_edges: np.ndarray = NO_PAIRS,
    ) -> None:
        self.graph, self._test_edges = graph, test_edges
        self._excluded = test_edges if excluded is None else np.concatenate([excluded, test_edges])
        self._is_included = np.ones(graph.n_nodes, bool) if node_mask is None else node_mask
        # `_order` sorts the included nodes by side and puts the others last; `_position` is its
        # inverse. The possible targets of position i are at `_first[i]` up to `_last[i]`.
        indices = np.arange(graph.n_nodes)
        groups = np.where(self._is_included, self._get_sides(indices), 2)
        self._allowed_types = graph.target.allowed_types if graph.target else None
        keys = groups
        if graph.target and self._allowed_types is not None:
            self._types = graph.target.node_types
            keys = groups * len(self._allowed_types) + self._types
        self._order, self._position = np.argsort(keys, kind="stable"), np.empty_like(indices)
        self._position[self._order] = indices
        left_count, included_count = np.bincount(groups, minlength=3).cumsum()[:2]
        self._first = np.zeros_like(indices) if graph.directed else indices + 1
        self._last = np.full(graph.n_nodes, included_count)
        if graph.sides is not None:
            self._has_back_arcs = (
                graph.directed and graph.sides[np.r_[graph.edges[:, 0], test_edges[:, 0]]].any()
            )
            self._first = np.where(indices < left_count, left_count, 0)
            self._last[left_count:] = left_count if self._has_back_arcs else 0
        self._first[included_count:] = self._last[included_count:] = 0
        self._block_count = 1
        if self._allowed_types is not None:
            self._split_ranges(keys[self._order], self._allowed_types)
        self._starts = np.r_[0, np.cumsum(self._last - self._first)]

    def __len__(self) -> int:
        return int(self._starts[-1]) - len(self._excluded_numbers)

    def contains(self, pairs: np.ndarray) -> np.ndarray:
        numbers = self._number_pairs(pairs)
        if not len(self._excluded_numbers):
            return numbers >= 0
        return (numbers >= 0) & (
            self._excluded_numbers[self._excluded_numbers[:-1].searchsorted(numbers)] != numbers
        )

    def sample_uniform_pairs(self, count: int, rng: np.random.Generator) -> np.ndarray:
        """Return `count` distinct pairs, all equally likely, shape (count, 2)."""
        if count > len(self):
            raise HopeppError(
                f"the graph has {len(self):,} non-edges and {count:,} are needed as negatives; "
                "hold out fewer edges"
            )
        ranks = np.sort(rng.choice(len(self), count, replace=False, shuffle=False))
        n_free_below = self._excluded_numbers - np.arange(len(self._excluded_numbers))
        numbers = ranks + n_free_below.searchsorted(ranks, side="right")
        ranges = self._starts.searchsorted(numbers, side="right") - 1
        targets = numbers - self._starts[ranges] + self._first[ranges]
        return self._order[np.column_stack([ranges // self._block_count, targets])]

    def sample_degree_matched_pairs(
        self, edges: np.ndarray, rng: np.random.Generator
    ) -> np.ndarray:
        """Return distinct pairs in which each node occurs as often as in `edges`, if possible.

        Aiyappa et al. (2024) sample both endpoints by degree and reject edges, which in a dense
        graph under-represents hubs. Swapping endpoints between pairs does not. A pair without a
        valid swap is dropped.
        """
        pairs = self.orient_pairs(edges)
        can_flip = not self.graph.directed and not self.graph.bipartite
        if can_flip:
            pairs = rng.permuted(pairs, axis=1)
        for direction in np.unique(self._get_sides(pairs[:, 0])):
            rows = self._get_sides(pairs[:, 0]) == direction
            pairs[rows, 1] = rng.permutation(pairs[rows, 1])
        for _ in range(REWIRING_ROUNDS):
            is_valid = self._mark_valid_pairs(pairs)
            invalid, valid = (
                rng.permutation(np.flatnonzero(mask)) for mask in (~is_valid, is_valid)
            )
            invalid, valid = invalid[: len(valid)], valid[: len(invalid)]
            if not len(invalid):
                break
            donors = rng.permuted(pairs[valid], axis=1) if can_flip else pairs[valid]
            one = np.column_stack([pairs[invalid, 0], donors[:, 1]])
            other = np.column_stack([donors[:, 0], pairs[invalid, 1]])
            can_swap = self.contains(one) & self.contains(other)
            pairs[invalid[can_swap]], pairs[valid[can_swap]] = one[can_swap], other[can_swap]
        return self.orient_pairs(pairs[self._mark_valid_pairs(pairs)])

    def build_row_masks(self, nodes: np.ndarray) -> np.ndarray:
        """Return the valid targets of each of `nodes` as a mask, shape (len(nodes), n_nodes)."""
        mask = np.tile(self._is_included, (len(nodes), 1))
        if self.graph.sides is not None:
            mask &= self.graph.sides[nodes, None] != self.graph.sides
            mask &= self.mark_sources(nodes)[:, None]
        if self._allowed_types is not None:
            mask &= self._allowed_types[self._types[nodes]][:, self._types]
        mask[self.graph.adjacency[nodes].nonzero()] = False
        mask[self._excluded_matrix[nodes].nonzero()] = False
        mask[np.arange(len(nodes)), nodes] = False
        return mask

    def mark_sources(self, nodes: np.ndarray) -> np.ndarray:
        """Mark the `nodes` that a pair can start from: not a side without outgoing arcs."""
        if self.graph.sides is None or not self.graph.directed or self._has_back_arcs:
            return np.ones(len(nodes), bool)
        return ~self.graph.sides[nodes]

    def count_exclusions(self) -> np.ndarray:
        """Return, by node, at least its excluded pairs that are no edges of `graph`."""
        return np.bincount(self._excluded.ravel(), minlength=self.graph.n_nodes)

    def exclude_pairs(self, pairs: np.ndarray) -> "NonEdges":
        excluded = np.concatenate([self._excluded, pairs])
        return NonEdges(self.graph, excluded, self._is_included, self._test_edges)

    def orient_pairs(self, pairs: np.ndarray) -> np.ndarray:
        """Return a copy in canonical order if undirected: source side, or lower index, first."""
        if self.graph.directed:
            return pairs.copy()
        return self._order[np.sort(self._position[pairs], axis=1)]

    @cached_property
    def _excluded_numbers(self) -> np.ndarray:
        """The sorted numbers of the edges, the excluded pairs and any loops that got a number."""
        loops = np.repeat(self._order[:, None], 2, axis=1)
        numbers = self._number_pairs(np.concatenate([self.graph.edges, self._excluded, loops]))
        numbers = np.sort(numbers[numbers >= 0])
        return numbers[np.diff(numbers, prepend=-1) > 0]

    @cached_property
    def _excluded_matrix(self) -> sparse.csr_array:
        return self.graph.build_pair_mask(self._excluded)

    def _number_pairs(self, pairs: np.ndarray) -> np.ndarray:
        """Return each pair's number, or −1 if it is no possible pair."""
        ranges, targets = self._position[self.orient_pairs(pairs)].T
        if self._allowed_types is not None:
            ranges = ranges * self._block_count + self._blocks[targets]
        is_possible = (targets >= self._first[ranges]) & (targets < self._last[ranges])
        return np.where(is_possible, self._starts[ranges] + targets - self._first[ranges], -1)

    def _split_ranges(self, keys: np.ndarray, allowed_types: np.ndarray) -> None:
        """Give each position one range of targets per block of equal `keys`, which are sorted."""
        _, starts, self._blocks = np.unique(keys, return_index=True, return_inverse=True)
        types, self._block_count = self._types[self._order], len(starts)
        first = np.maximum(self._first[:, None], starts)
        last = np.minimum(self._last[:, None], np.r_[starts[1:], len(keys)])
        last = np.maximum(first, last * allowed_types[:, types[starts]][types])
        self._first, self._last = first.ravel(), last.ravel()

    def _mark_valid_pairs(self, pairs: np.ndarray) -> np.ndarray:
        return self.graph.mark_first_occurrences(pairs) & self.contains(pairs)

    def _get_sides(self, nodes: np.ndarray) -> np.ndarray:
        return np.zeros(len(nodes), bool) if self.graph.sides is None else self.graph.sides[nodes]


def build_all_pairs(sources: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """Return the Cartesian product, shape (len(sources) · len(targets), 2)."""
    return np.column_stack([np.repeat(sources, len(targets)), np.tile(targets, len(sources))])
