"""Rank each test edge within a pool of negatives, as the Open Graph Benchmark does."""

import numpy as np

from hopepp.evaluation.evaluator import EvaluationResult, Evaluator, label_pairs
from hopepp.evaluation.histogram import LENGTHS, Curves, ScoreHistogram
from hopepp.evaluation.metrics import count_above_and_tied
from hopepp.graph.embedding import Embedding
from hopepp.scoring.scorers import Scorer


class PoolEvaluator(Evaluator):
    """An edge's rank is the mean of its optimistic and pessimistic ranks among tied negatives.

    OGB's Hits@k uses that rank if each edge has its own negatives. With a shared pool it counts the
    edges that score strictly above the kth negative, which is the pessimistic rank.
    """

    def evaluate_scorer(self, scorer: Scorer, embedding: Embedding | None) -> EvaluationResult:
        pairs, is_edge = label_pairs(self.split.test, self.negatives)
        scores, is_shared = scorer.score(pairs), self.negatives.ndim == 2
        edges, negatives = scores[is_edge], scores[~is_edge].reshape(self.negatives.shape[:-1])
        if is_shared:
            above, tied = count_above_and_tied(edges, np.sort(negatives))
        else:
            above, tied = (x(negatives, edges[:, None]).sum(axis=1) for x in (np.greater, np.equal))
        ranks = 1 + above + tied / 2
        hit_ranks = 1 + above + tied if is_shared else ranks
        metrics = {"mrr": np.mean(1 / ranks)}
        metrics |= {f"hits_at_{k}": np.mean(hit_ranks <= k) for k in self.protocol.top_k}
        lengths = LENGTHS[negatives.shape[-1] >= LENGTHS].tolist()
        curves: Curves = {"hits_at_k": (lengths, [np.mean(hit_ranks <= k) for k in lengths])}
        curves |= ScoreHistogram.from_labels(is_edge, scores).compute_curves()
        return EvaluationResult(metrics, curves, pairs, is_edge, scores)
