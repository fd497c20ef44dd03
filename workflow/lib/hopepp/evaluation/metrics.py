"""Metrics of scored pairs. In a ranking, tied scores count as the mean over all their orders."""

import numpy as np
from scipy.special import digamma

PAIR_METRICS = ("auc", "aupr", "accuracy", "macro_f1")


def compute_pair_metrics(
    is_edge: np.ndarray, scores: np.ndarray, predicted: np.ndarray | None = None
) -> dict[str, float]:
    """Return AUC, average precision, accuracy and macro-F1, as scikit-learn defines them.

    `predicted` holds a classifier's labels. Without one, as many of the best-scored pairs are
    predicted to be edges as there are edges, so that no threshold has to be fitted.
    """
    if predicted is None:
        # Each pair counts as an edge with its probability under random tie-breaking.
        threshold = np.sort(scores)[-is_edge.sum()]
        tie_fraction = (is_edge.sum() - (scores > threshold).sum()) / (scores == threshold).sum()
        predicted = (scores > threshold) + (scores == threshold) * tie_fraction
    # Both ranking metrics come from one sort, where scikit-learn would validate and sort twice.
    edges, non_edges = np.sort(scores[is_edge]), np.sort(scores[~is_edge])
    above, tied = count_above_and_tied(edges, non_edges)
    true_counts = np.add(*count_above_and_tied(edges, edges))
    correct = np.array([predicted[is_edge].sum(), (1 - predicted[~is_edge]).sum()])
    return {
        "auc": 1 - (above + tied / 2).mean().item() / len(non_edges),
        "aupr": (true_counts / (true_counts + above + tied)).mean().item(),
        "accuracy": correct.sum().item() / len(scores),
        "macro_f1": (2 * correct / (2 * correct + len(scores) - correct.sum())).mean().item(),
    }


def compute_reciprocal_ranks(edges: np.ndarray, non_edges: np.ndarray) -> np.ndarray:
    """Return 1/rank of each edge's score among the sorted scores `non_edges`."""
    above, tied = count_above_and_tied(edges, non_edges)
    # The mean of 1/r for r from above + 1 to above + tied + 1, by harmonic numbers.
    return (digamma(above + tied + 2) - digamma(above + 1)) / (tied + 1)


def compute_hits(edges: np.ndarray, non_edges: np.ndarray, k: int | np.ndarray) -> np.ndarray:
    """Return whether each edge's score is in the top `k` among the sorted scores `non_edges`."""
    above, tied = count_above_and_tied(edges, non_edges)
    return np.clip((k - above) / (tied + 1), 0, 1)


def compute_recall(edges: np.ndarray, non_edges: np.ndarray, k: int) -> float:
    """Return the fraction of `edges` in the top `k`, where they also compete with each other."""
    above, tied = np.add(
        count_above_and_tied(edges, non_edges), count_above_and_tied(edges, np.sort(edges))
    )
    return np.clip((k - above) / tied, 0, 1).mean()


def count_above_and_tied(scores: np.ndarray, others: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    below, up_to = others.searchsorted(scores, "left"), others.searchsorted(scores, "right")
    return len(others) - up_to, up_to - below
