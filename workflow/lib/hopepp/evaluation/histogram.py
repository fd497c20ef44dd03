"""A ranking of any length in little memory: pair counts at and between the edges' scores."""

from collections.abc import Iterable
from typing import Self

import numpy as np
lazy from sklearn import metrics

# Where curves are measured. Fixed points can be averaged over repeats.
FRACTIONS = np.union1d(
    np.linspace(0, 1, 101).round(2), [0.0001, 0.0003, 0.001, 0.002, 0.003, 0.005]
)
LENGTHS = np.unique((10 ** np.arange(0, 5.01, 0.1)).round()).astype(int)

Curves = dict[str, tuple[list[float], list[float]]]  # The x and the y of each curve.


class ScoreHistogram:
    """Within a tie, edges and non-edges are assumed to be evenly mixed."""

    def __init__(self, edge_scores: np.ndarray) -> None:
        self._levels = np.unique(edge_scores)
        self._edges = self._count_scores(edge_scores)
        self._non_edges = np.zeros(len(self._edges))

    @classmethod
    def from_labels(cls, is_edge: np.ndarray, scores: np.ndarray) -> Self:
        histogram = cls(scores[is_edge])
        histogram.add_non_edges(scores[~is_edge])
        return histogram

    def add_non_edges(self, scores: np.ndarray, weights: np.ndarray | None = None) -> None:
        self._non_edges += self._count_scores(scores, weights)

    def compute_metrics(self, top_k: Iterable[int]) -> dict[str, float]:
        """Return scikit-learn's AUC and average precision, and the precision of each top k."""
        is_edge = np.repeat([True, False], len(self._edges))
        scores = np.tile(-np.arange(len(self._edges)), 2)
        weights = np.r_[self._edges, self._non_edges]
        return {
            "auc": metrics.roc_auc_score(is_edge, scores, sample_weight=weights),
            "aupr": metrics.average_precision_score(is_edge, scores, sample_weight=weights),
            **{f"precision_at_{k}": self._compute_precision(np.array(k)).item() for k in top_k},
        }

    def compute_curves(self) -> Curves:
        hits, misses = self._accumulate_counts()
        true_positives = FRACTIONS[1:] * hits[-1]
        # Just short of each recall, so that the non-edges after its last edge do not count.
        false_positives = np.interp(true_positives * (1 - 1e-12), hits, misses)
        lengths = LENGTHS[hits[-1] + misses[-1] >= LENGTHS]
        curves = {
            "roc": (FRACTIONS, np.interp(FRACTIONS * misses[-1], misses, hits) / hits[-1]),
            "precision_recall": (
                FRACTIONS[1:],
                true_positives / (true_positives + false_positives),
            ),
            "precision_at_k": (lengths, self._compute_precision(lengths)),
        }
        return {name: (x.tolist(), y.tolist()) for name, (x, y) in curves.items()}

    def _compute_precision(self, lengths: np.ndarray) -> np.ndarray:
        hits, misses = self._accumulate_counts()
        lengths = np.minimum(lengths, hits[-1] + misses[-1])
        return np.interp(lengths, hits + misses, hits) / lengths

    def _accumulate_counts(self) -> tuple[np.ndarray, np.ndarray]:
        return np.r_[0, self._edges.cumsum()], np.r_[0, self._non_edges.cumsum()]

    def _count_scores(self, scores: np.ndarray, weights: np.ndarray | None = None) -> np.ndarray:
        """Count the scores above the highest level, at it, between it and the next, and so on."""
        ascending = np.sort(scores)
        bounds = [ascending.searchsorted(self._levels, side) for side in ("left", "right")]
        totals = np.r_[0, np.column_stack(bounds).ravel(), len(scores)]
        if weights is not None:
            totals = np.r_[0, weights[np.argsort(scores)].cumsum()][totals]
        return np.diff(totals)[::-1]
