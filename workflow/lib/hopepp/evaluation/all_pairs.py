"""Rank the test edges among all pairs that are not training edges."""

from dataclasses import dataclass

import numpy as np

from hopepp.evaluation.evaluator import EvaluationResult, Evaluator
from hopepp.evaluation.histogram import ScoreHistogram
from hopepp.graph.embedding import Embedding
from hopepp.graph.non_edges import NonEdges
from hopepp.prediction.retrieval import search_top_k
from hopepp.prediction.score_sample import sample_scores
from hopepp.runtime.seeds import create_rng
from hopepp.scoring.links import iter_node_batches, round_mantissa
from hopepp.scoring.scorers import Scorer

MIN_TOP_SIZE, SAMPLE_SIZE = 5000, 1_000_000


@dataclass
class AllPairsEvaluator(Evaluator):
    """Scores are rounded, since a scorer may sum a whole row in another order."""

    def __post_init__(self) -> None:
        self._is_sampled = len(self.split.non_edges) > self.protocol.max_pairs

    def evaluate_scorer(self, scorer: Scorer, embedding: Embedding | None) -> EvaluationResult:
        edges = self.split.test[self.split.train.mark_first_occurrences(self.split.test)]
        histogram = ScoreHistogram(scores := round_mantissa(scorer.score(edges)))
        (self._add_sample if self._is_sampled else self._add_all_pairs)(histogram, scorer)
        metrics = histogram.compute_metrics(self.protocol.top_k) | {"sampled": self._is_sampled}
        is_edge = np.ones(len(edges), bool)
        return EvaluationResult(metrics, histogram.compute_curves(), edges, is_edge, scores)

    def _add_all_pairs(self, histogram: ScoreHistogram, scorer: Scorer) -> None:
        graph = self.split.train
        nodes = all_nodes = np.arange(graph.n_nodes)
        if graph.sides is not None and not graph.directed:
            nodes = np.flatnonzero(~graph.sides)
        if self.split.candidate_mask is not None:
            nodes = nodes[self.split.candidate_mask[nodes]]
        for batch in iter_node_batches(nodes, graph.n_nodes, "scoring all pairs"):
            mask = self.split.non_edges.build_row_masks(batch)
            if not graph.directed and not graph.bipartite:
                mask &= batch[:, None] < all_nodes
            histogram.add_non_edges(round_mantissa(scorer.score_masked(batch, mask)))

    def _add_sample(self, histogram: ScoreHistogram, scorer: Scorer) -> None:
        split, rng = self.split, create_rng(self.split.seed, "sampled pairs")
        candidates = NonEdges(split.train, split.excluded_pairs, split.candidate_mask)
        top = search_top_k(scorer, candidates, max(MIN_TOP_SIZE, *self.protocol.top_k))
        _, scores, weights = sample_scores(
            lambda pairs: (pairs, scorer.score(pairs)), split.non_edges, top, SAMPLE_SIZE, rng
        )
        histogram.add_non_edges(round_mantissa(scores), weights)
