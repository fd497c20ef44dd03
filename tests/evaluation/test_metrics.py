from itertools import permutations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics as sk

from hopepp.evaluation import metrics

TIED_SCORES = st.integers(0, 3).map(float)


@given(st.integers(0, 999), st.integers(2, 200), st.integers(1, 50))
def test_pair_metrics_match_scikit_learn(seed, pair_count, level_count):
    rng = np.random.default_rng(seed)
    is_edge = np.r_[True, False, rng.random(pair_count) < 0.5]
    scores, predicted = (
        rng.integers(level_count, size=pair_count + 2) / 7,
        rng.random(pair_count + 2) < 0.4,
    )
    assert metrics.compute_pair_metrics(is_edge, scores, predicted) == pytest.approx(
        {
            "auc": sk.roc_auc_score(is_edge, scores),
            "aupr": sk.average_precision_score(is_edge, scores),
            "accuracy": sk.accuracy_score(is_edge, predicted),
            "macro_f1": sk.f1_score(is_edge, predicted, average="macro"),
        }
    )


def test_pair_metrics_threshold_at_median_and_average_ties():
    is_edge = np.array([1, 1, 1, 0, 0, 0], bool)
    assert (
        metrics.compute_pair_metrics(is_edge, np.array([9, 8, 1, 7, 3, 2.0]))["accuracy"] == 4 / 6
    )
    assert set(metrics.compute_pair_metrics(is_edge, np.zeros(6)).values()) == {0.5}


@given(
    st.lists(TIED_SCORES, min_size=1, max_size=2),
    st.lists(TIED_SCORES, max_size=4),
    st.integers(1, 4),
)
def test_rank_metrics_average_over_tie_orders(edges, negatives, k):
    scores = np.array(edges + negatives)
    orders = [
        sorted(permutation, key=lambda i: -scores[i])
        for permutation in permutations(range(len(scores)))
    ]
    ranks = np.array(
        [
            [
                1 + sum(i >= len(edges) for i in order[: order.index(edge)])
                for edge in range(len(edges))
            ]
            for order in orders
        ]
    )
    arguments = np.array(edges), np.sort(negatives)
    np.testing.assert_allclose(
        metrics.compute_reciprocal_ranks(*arguments), (1 / ranks).mean(axis=0)
    )
    np.testing.assert_allclose(metrics.compute_hits(*arguments, k), (ranks <= k).mean(axis=0))
    recalls = [sum(i < len(edges) for i in order[:k]) / len(edges) for order in orders]
    assert metrics.compute_recall(*arguments, k) == pytest.approx(np.mean(recalls))
