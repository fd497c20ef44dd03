"""Score pairs with a fitted ensemble."""

from functools import cached_property

import numpy as np

from hopepp.features.attributes import AttributeFeatures
from hopepp.features.base import Columns
from hopepp.features.registry import FeatureSet
from hopepp.graph.non_edges import NonEdges
from hopepp.methods.ensemble import cold_start
from hopepp.methods.ensemble.boosting import BoostedTrees
from hopepp.methods.ensemble.constants import ScoringConstants
from hopepp.runtime.progress import show_progress, split_into_chunks
from hopepp.runtime.threads import map_parallel
from hopepp.sampling.hard_negatives import RATIO_COLUMNS, compute_sampling_ratios
from hopepp.scoring.scorers import PairwiseScorer

CHUNK_PAIRS, CONCURRENT_CHUNKS = 2**16, 16
# On a large graph, pairs that share many endpoints would expand those again in each chunk. They go
# in larger chunks, one at a time, and the kernels use the threads.
LARGE_GRAPH_NODES, MANY_SHARED_ENDPOINTS, LARGE_CHUNK_PAIRS = 100_000, 1000, 2**20


class EnsembleScorer(PairwiseScorer):
    """A score is the log-odds of a link, up to a constant. It is not calibrated.

    `cold_start_trees` may be None unless some node has features and no edge.
    """

    def __init__(
        self,
        features: FeatureSet,
        trees: BoostedTrees | None,
        cold_start_trees: BoostedTrees | None,
        constants: ScoringConstants,
    ) -> None:
        self.features, self.context, self.graph = features, features.context, features.context.graph
        self._trees, self._cold_start_trees, self._constants = trees, cold_start_trees, constants
        self.is_cold = cold_start.mark_covered_nodes(self.context) & ~self.context.is_linked
        self.is_known = self.context.is_linked | self.is_cold

    def score(self, pairs: np.ndarray) -> np.ndarray:
        # Each chunk expands all of its nodes. Sorted by their rarer endpoint, the pairs from a few
        # nodes to all others have each target in only one chunk.
        counts = np.bincount(pairs.ravel())
        is_rarer = counts[pairs[:, 0]] < counts[pairs[:, 1]]
        order = np.argsort(np.where(is_rarer, *pairs.T))
        shared_count = np.count_nonzero(np.bincount(np.where(~is_rarer, *pairs.T)))
        is_large = self.graph.n_nodes > LARGE_GRAPH_NODES and shared_count > MANY_SHARED_ENDPOINTS
        chunks = split_into_chunks(order, LARGE_CHUNK_PAIRS if is_large else CHUNK_PAIRS)
        scores, batches = (
            np.empty(len(pairs)),
            split_into_chunks(chunks, 1 if is_large else CONCURRENT_CHUNKS),
        )

        def score_chunk(rows: np.ndarray) -> None:
            is_cold = self.is_cold[pairs[rows]].any(axis=1)
            for part, score in (
                (rows[~is_cold], self._score_warm_start_pairs),
                (rows[is_cold], self._score_cold_start_pairs),
            ):
                if len(part):
                    upper_bounds = self._compute_upper_bounds(pairs[part])
                    scores[part] = np.minimum(score(pairs[part]), upper_bounds)

        for batch in show_progress(batches, label="scoring"):
            map_parallel(score_chunk, batch)
        if self.graph.sides is not None:  # The trees have seen no pair within one side.
            scores[np.equal(*self.graph.sides[pairs.T])] = self._constants.same_side_score
        return scores

    def decompose_scores(self, pairs: np.ndarray) -> Columns:
        """Return the additive terms of the scores, by column. A cold-start pair's are all 0."""
        columns = self.features.compute_columns(pairs)
        terms = self._trees.compute_shap_values(columns) if self._trees else {}
        # The sampling correction is divided in proportion to the mixture's components.
        ratios, parts = self._compute_sampling_ratios(columns)
        for name, values in zip(RATIO_COLUMNS, np.log(ratios) * parts / ratios, strict=True):
            terms[name] = terms.get(name, 0) + values
        is_warm = ~self.is_cold[pairs].any(axis=1)
        return {name: is_warm * values.astype(float) for name, values in terms.items()}

    def get_column_gains(self) -> dict[str, float]:
        """Return how much the splits on each column reduced the training loss."""
        return self._trees.get_column_gains() if self._trees else {}

    def _score_warm_start_pairs(self, pairs: np.ndarray) -> np.ndarray:
        columns = self.features.compute_columns(pairs)
        scores = np.log(self._compute_sampling_ratios(columns)[0])
        return scores + self._trees.predict_log_odds(columns) if self._trees else scores

    def _score_cold_start_pairs(self, pairs: np.ndarray) -> np.ndarray:
        features, trees = self.features.groups["attributes"], self._cold_start_trees
        assert trees and isinstance(features, AttributeFeatures)
        columns = cold_start.compute_cold_start_columns(features, pairs, self.is_cold)
        chances = cold_start.compute_target_probabilities(self.context.degrees)
        ratios = np.maximum(chances[pairs].max(axis=1), chances[chances > 0].min())
        ratios *= self._constants.cold_start_negatives_per_edge / (1 + self.graph.directed)
        log_odds = trees.predict_log_odds(columns) + np.log(ratios * self._typical_degree)
        return log_odds + self.cold_start_offset

    @cached_property
    def _typical_degree(self) -> float:
        return cold_start.compute_typical_degree(self.context)

    @cached_property
    def cold_start_offset(self) -> float:
        """What a cold-start pair's score adds to its log-odds, if the node has a typical degree.

        It puts such pairs on the scale of the others. Many cold-start nodes share the edges of one
        typical node, or else those that a fold removes from nodes of degree 1: a table of every
        known protein must not fill the list.
        """
        constants, degree = self._constants, self._typical_degree
        leaf_count = (self.context.degrees == 1).sum()
        missing_count = max(degree, leaf_count / (constants.fold_divisor - 1))
        fraction = min(1, missing_count / (self.is_cold.sum() * degree))
        base_rate = self.graph.n_edges / constants.fold_divisor / len(NonEdges(self.graph))
        return np.log(fraction / base_rate / constants.negatives_per_edge)

    def _compute_sampling_ratios(self, columns: dict) -> tuple[np.ndarray, np.ndarray]:
        adjacency = self.context.simple_graph.adjacency
        return compute_sampling_ratios(adjacency, columns, self._constants.mixture_weights)

    def _compute_upper_bounds(self, pairs: np.ndarray) -> np.ndarray:
        """Bound the scores of a node with neither edges nor features by those of an average node.

        In training every such node has a held-out edge, so the trees overestimate it.
        """
        degrees = self.context.degrees
        relative = np.where(degrees[pairs] > 0, degrees[pairs] / (degrees.mean() or 1), 1)
        by_degree = np.log(relative.prod(axis=1) / self._constants.negatives_per_edge)
        return np.where(self.is_known[pairs].all(axis=1), np.inf, by_degree)
