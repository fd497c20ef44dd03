"""Classify the test edges against a sample of negatives."""

from dataclasses import replace
from functools import cached_property

import numpy as np

from hopepp.errors import HopeppError
from hopepp.evaluation.classifier import classify_pairs
from hopepp.evaluation.evaluator import EvaluationResult, Evaluator, label_pairs
from hopepp.evaluation.histogram import ScoreHistogram
from hopepp.evaluation.metrics import compute_pair_metrics
from hopepp.graph.embedding import Embedding
from hopepp.graph.non_edges import NonEdges
from hopepp.runtime.seeds import create_rng
from hopepp.scoring.scorers import Scorer

CLASSIFIER_FRACTION = 0.8
MAX_TRAINING_EDGES = 50_000


class PairEvaluator(Evaluator):
    """Uses the split's own negatives, and the protocol's classifier if it has one."""

    def evaluate_scorer(self, scorer: Scorer, embedding: Embedding | None) -> EvaluationResult:
        def compute_features(pairs: np.ndarray) -> np.ndarray:
            if embedding is None or self.protocol.features in ("own", "dot"):
                return scorer.score(pairs)[:, None]
            halves = embedding.vectors[pairs.T]
            return (
                np.multiply(*halves) if self.protocol.features == "hadamard" else np.hstack(halves)
            )

        pairs, y_test = label_pairs(self.split.test, self.negatives)
        X_test = compute_features(pairs)
        scores, predicted = X_test[:, 0], None
        if self.protocol.classifier == "test":
            is_train = self._mark_classifier_rows(y_test)
            X_train, y_train = X_test[is_train], y_test[is_train]
            pairs, X_test, y_test = pairs[~is_train], X_test[~is_train], y_test[~is_train]
            scores, predicted = classify_pairs(X_train, y_train, X_test)
        elif self.protocol.classifier == "train":
            train_pairs, y_train = self._training_pairs
            scores, predicted = classify_pairs(compute_features(train_pairs), y_train, X_test)
        metrics = compute_pair_metrics(y_test, scores, predicted)
        curves = ScoreHistogram.from_labels(y_test, scores).compute_curves()
        return EvaluationResult(metrics, curves, pairs, y_test, scores)

    def _mark_classifier_rows(self, is_edge: np.ndarray) -> np.ndarray:
        """Mark a random 80% of each class, with at least one pair of each left to test on."""
        rng, is_train = create_rng(self.split.seed, "classifier"), np.zeros(len(is_edge), bool)
        for members in (np.flatnonzero(is_edge), np.flatnonzero(~is_edge)):
            is_train[rng.permutation(members)[: int(CLASSIFIER_FRACTION * len(members))]] = True
        return is_train

    @cached_property
    def _training_pairs(self) -> tuple[np.ndarray, np.ndarray]:
        """Edges and non-edges of the training graph, sampled independently of the test pairs."""
        non_edges, rng = NonEdges(self.split.train), create_rng(self.split.seed, "training pairs")
        edges = non_edges.orient_pairs(rng.permutation(self.split.train.edges)[:MAX_TRAINING_EDGES])
        return label_pairs(
            edges, non_edges.sample_uniform_pairs(min(len(edges), len(non_edges)), rng)
        )


class DegreeMatchedEvaluator(PairEvaluator):
    @cached_property
    def negatives(self) -> np.ndarray:
        """Non-edges in which each node occurs as often as in the test edges."""
        split, rng = self.split, create_rng(self.split.seed, "degree-matched")
        negatives = split.non_edges.sample_degree_matched_pairs(split.test, rng)
        min_count = max(2, len(split.test) / 2)
        if len(negatives) < min_count and split.train.sides_are_inferred:
            split = replace(split, train=split.train.drop_inferred_sides())
            negatives = split.non_edges.sample_degree_matched_pairs(split.test, rng)
        if len(negatives) < min_count:
            raise HopeppError(
                f"too few non-edges match the held-out edges' degrees ({len(negatives):,} for "
                f"{len(split.test):,}); use uniform negatives"
            )
        return negatives
