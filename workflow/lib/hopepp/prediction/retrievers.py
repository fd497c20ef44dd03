"""Candidate targets for a node, in time that does not grow with the size of the graph."""

from abc import ABC, abstractmethod
from functools import cached_property

import numpy as np
from scipy import sparse

from hopepp.backends.cpu.path_expansion import PathExpander
from hopepp.backends.cpu.vector_index import VectorIndex
from hopepp.graph.algebra import compute_inverse_power, count_neighbours, to_undirected_unweighted
from hopepp.graph.non_edges import NonEdges
from hopepp.methods.ensemble.scoring import EnsembleScorer
from hopepp.methods.heuristics import PreferentialAttachment
from hopepp.runtime.progress import split_into_chunks
from hopepp.scoring.links import select_top_k_per_source
from hopepp.scoring.paths import PathScorer, build_neighbour_scorer
from hopepp.scoring.permuted import PermutedScorer
from hopepp.scoring.scorers import Scorer, SparseScorer, VectorScorer
from hopepp.scoring.views import ViewScorer

# `PathExpander` rankings for any scorer: by two steps, by three, by both, and by both per degree.
GENERAL_RANKINGS = ((1, 0, 0), (0, 1, 0), (1, 0.4, 0), (1, 0.5, -0.5))
SPARSE_ROWS_PER_BATCH = 256


class Retriever(ABC):
    """Ranks the unlinked targets of a node in `ranking_count` ways."""

    ranking_count = 1

    @abstractmethod
    def find_targets(self, nodes: np.ndarray, widths: np.ndarray, budget: int) -> list[np.ndarray]:
        """Return each ranking's best targets, shape (len(nodes), width). −1 pads.

        `budget` is the approximate number of arcs or vectors to read for one node.
        """

    def compute_upper_bounds(self, nodes: np.ndarray) -> np.ndarray:
        """Return a bound on each node's scores, under the scorer that this retrieves for."""
        return np.full(len(nodes), np.inf)


def list_cheap_scorers(scorer: Scorer) -> list[Scorer]:
    """Return scorers that `build_retriever` takes, and whose best pairs `scorer` may rank high."""
    match scorer:
        case PermutedScorer(graph=graph, inner=inner, order=order):
            return [PermutedScorer(graph, cheap, order) for cheap in list_cheap_scorers(inner)]
        case EnsembleScorer(features=features):
            groups = features.groups.values()
            return [cheap for group in groups for cheap in group.build_candidate_generators()]
        case ViewScorer(graph=graph, inner=inner, nodes=nodes):
            vectors = [x for x in list_cheap_scorers(inner) if isinstance(x, VectorScorer)]
            if vectors:
                return [VectorScorer(graph, x.left[nodes], x.right[nodes]) for x in vectors]
        case VectorScorer() | SparseScorer():
            return [scorer]
    graph = scorer.graph
    return [build_neighbour_scorer(graph), PreferentialAttachment().build_scorer(graph, None, 0)]


def build_retriever(scorer: Scorer) -> Retriever:
    """Return a retriever whose first ranking approximates that of a cheap `scorer`."""
    match scorer:
        case PermutedScorer():
            return _PermutedRetriever(build_retriever(scorer.inner), scorer)
        case VectorScorer():
            return _VectorRetriever(scorer)
        case PathScorer(lengths=lengths):
            own = 2 in lengths, 3 in lengths, scorer.degree_exponent
            return _PathRetriever(scorer.adjacency, scorer.node_weights, (own,))
    assert isinstance(scorer, SparseScorer)
    return _SparseRetriever(scorer)


def build_general_retriever(scorer: Scorer) -> Retriever:
    """Return a retriever over short paths, which ignores weights and directions."""
    if isinstance(scorer, PermutedScorer):
        return _PermutedRetriever(build_general_retriever(scorer.inner), scorer)
    graph = to_undirected_unweighted(scorer.graph)
    weights = compute_inverse_power(count_neighbours(graph), 0.5)
    return _PathRetriever(graph.adjacency, weights, GENERAL_RANKINGS)


def list_target_pairs(nodes: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """Return the distinct pairs of each node and its row of `targets`, without the padding."""
    targets = np.sort(targets)
    rows, columns = np.nonzero(np.diff(targets, prepend=-1))
    return np.column_stack([nodes[rows], targets[rows, columns]])


def _move_padding_to_end(targets: np.ndarray) -> np.ndarray:
    return np.take_along_axis(targets, np.argsort(targets < 0, axis=1, kind="stable"), axis=1)


class ExcludingRetriever(Retriever):
    """Reads further for a node with excluded pairs, so that those take none of its width."""

    def __init__(self, inner: Retriever, non_edges: NonEdges) -> None:
        self._inner, self._non_edges, self.ranking_count = inner, non_edges, inner.ranking_count
        counts = non_edges.count_exclusions()
        # Powers of two keep the searches few.
        self._margins = (counts > 0) * 2 ** np.ceil(np.log2(np.maximum(counts, 1))).astype(int)

    def find_targets(self, nodes: np.ndarray, widths: np.ndarray, budget: int) -> list[np.ndarray]:
        out = [np.full((len(nodes), width), -1) for width in widths]
        for margin in np.unique(self._margins[nodes]).tolist():
            sources = nodes[rows := self._margins[nodes] == margin]
            arguments = sources, widths + margin * (widths > 0), budget + 4 * margin
            for part, targets in zip(out, self._inner.find_targets(*arguments), strict=True):
                if margin:
                    pairs = np.column_stack([sources.repeat(targets.shape[1]), targets.ravel()])
                    is_valid = self._non_edges.contains(pairs).reshape(targets.shape)
                    targets = _move_padding_to_end(np.where(is_valid, targets, -1))
                part[rows] = targets[:, : part.shape[1]]
        return out

    def compute_upper_bounds(self, nodes: np.ndarray) -> np.ndarray:
        return self._inner.compute_upper_bounds(nodes)


class _PathRetriever(Retriever):
    def __init__(self, adjacency: sparse.csr_array, weights: np.ndarray, rankings: tuple) -> None:
        self._arguments, self.ranking_count = (adjacency, weights, rankings), len(rankings)

    @cached_property
    def _expander(self) -> PathExpander:
        return PathExpander(*self._arguments)

    def find_targets(self, nodes: np.ndarray, widths: np.ndarray, budget: int) -> list[np.ndarray]:
        return self._expander.find_targets(nodes, widths, budget)


class _VectorRetriever(Retriever):
    def __init__(self, scorer: VectorScorer) -> None:
        self._scorer, self._graph = scorer, scorer.graph

    @cached_property
    def _indexes(self) -> list[tuple[np.ndarray, VectorIndex]]:
        """A mask of sources with the index of their targets; if bipartite, one for each side."""
        is_known, sides = self._scorer.is_known, self._graph.sides
        masks = [(is_known, is_known)] if sides is None else [(sides, ~sides), (~sides, sides)]
        return [
            (is_source, VectorIndex(self._scorer.right[ids], ids))
            for is_source, is_target in masks
            for ids in [np.flatnonzero(is_target & is_known)]
        ]

    def find_targets(self, nodes: np.ndarray, widths: np.ndarray, budget: int) -> list[np.ndarray]:
        (width,), adjacency = widths, self._graph.adjacency
        # A node's neighbours may take the first ranks. Powers of two keep the searches few.
        needed = width + 1 + np.minimum(np.diff(adjacency.indptr)[nodes], budget)
        counts, out = 2 ** np.ceil(np.log2(needed)).astype(int), np.full((len(nodes), width), -1)
        for is_source, index in self._indexes:
            for count in np.unique(counts[is_source[nodes]]).tolist():
                selected = np.flatnonzero(is_source[nodes] & (counts == count))
                for rows in split_into_chunks(selected, 1 + 2**20 // count):
                    sources = nodes[rows, None]
                    targets = index.search(self._scorer.left[nodes[rows]], count, budget)[0]
                    is_linked = adjacency[sources.repeat(count), targets.ravel()] != 0
                    targets[is_linked.reshape(targets.shape) | (targets == sources)] = -1
                    out[rows] = _move_padding_to_end(targets)[:, :width]
        return [out]

    def compute_upper_bounds(self, nodes: np.ndarray) -> np.ndarray:
        return self._scorer.left_norms[nodes] * self._scorer.right_norms.max()


class _SparseRetriever(Retriever):
    def __init__(self, scorer: SparseScorer) -> None:
        self._scorer = scorer

    def find_targets(self, nodes: np.ndarray, widths: np.ndarray, budget: int) -> list[np.ndarray]:
        out = np.full((len(nodes), *widths), -1)
        for batch in split_into_chunks(np.arange(len(nodes)), SPARSE_ROWS_PER_BATCH):
            scores = self._scorer.score_sparse_rows(nodes[batch])
            entries = (scores - scores * self._scorer.graph.adjacency[nodes[batch]].sign()).tocoo()
            pairs = np.column_stack([batch[entries.row], entries.col])
            rows, targets = select_top_k_per_source(pairs, entries.data, out.shape[1])[0].T
            out[rows, np.arange(len(rows)) - rows.searchsorted(rows)] = targets
        return [out]


class _PermutedRetriever(Retriever):
    def __init__(self, inner: Retriever, scorer: PermutedScorer) -> None:
        self._inner, self.ranking_count = inner, inner.ranking_count
        self._inverse, self._padded_order = scorer.inverse, np.r_[scorer.order, -1]

    def find_targets(self, nodes: np.ndarray, widths: np.ndarray, budget: int) -> list[np.ndarray]:
        rankings = self._inner.find_targets(self._inverse[nodes], widths, budget)
        return [self._padded_order[targets] for targets in rankings]

    def compute_upper_bounds(self, nodes: np.ndarray) -> np.ndarray:
        return self._inner.compute_upper_bounds(self._inverse[nodes])
