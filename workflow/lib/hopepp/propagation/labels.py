"""Predict node labels from embeddings, label propagation and node features, by stacking."""

import numpy as np
from scipy.special import expit, logit
from sklearn.linear_model import LogisticRegression, Ridge, RidgeCV

from hopepp.errors import HopeppError
from hopepp.evaluation.classifier import fit_logistic
from hopepp.features.attribute_encoding import AttributeEncoder
from hopepp.graph.algebra import (
    compute_transition_matrix,
    normalise_rows,
    to_undirected,
    to_undirected_unweighted,
)
from hopepp.graph.graph import Graph
from hopepp.methods.embeddings.proximities import Rwr
from hopepp.methods.registry import make_method
from hopepp.propagation.operators import Propagator

EMBEDDINGS, ALPHAS = ("hopepp", "katz", "prone"), (0.85, 0.3)
FOLD_COUNT, PENALTIES, FEATURE_RANK = 5, (0.1, 1.0, 10.0, 100.0), 512
SOFTMAX_PENALTY = 0.1
MIN_LABELLED_NODES, MAX_STACKED_ROWS = 4, 500_000


def propagate_labels(
    graph: Graph, rows: np.ndarray, indicator: np.ndarray, alpha: float = ALPHAS[0]
) -> np.ndarray:
    """Return each class's share of the random walks from labelled nodes that reach each node.

    Walks ignore direction. A node that none reaches gets the classes' frequencies.
    """
    seeds = np.zeros((graph.n_nodes, indicator.shape[1] + 1))
    seeds[rows] = np.column_stack([indicator, np.ones(len(rows))])
    walks = Propagator.from_method(to_undirected(graph), Rwr(alpha=alpha)).propagate(seeds)
    return (walks[:, :-1] + 1e-12 * indicator.mean(axis=0)) / (walks[:, -1:] + 1e-12)


class LabelPredictor:
    """Holds the node vectors, which no label has influenced."""

    def __init__(self, graph: Graph, dim: int, seed: int) -> None:
        embedders = (make_method(name).embedder for name in EMBEDDINGS)
        self.graph = graph
        self._inputs = [normalise_rows(x.embed(graph, dim, seed).vectors) for x in embedders]
        step = compute_transition_matrix(to_undirected_unweighted(graph).adjacency)
        encoder = AttributeEncoder(
            max_rank=FEATURE_RANK, rank_budget=20_000_000, is_inductive=False
        )
        for source in graph.features:
            vectors = encoder.encode_source(source, graph).vectors
            self._inputs += [vectors, normalise_rows(step @ vectors)]
        self._inputs.append(np.hstack(self._inputs))

    def predict_probabilities(
        self, rows: np.ndarray, indicator: np.ndarray, rng: np.random.Generator
    ) -> np.ndarray:
        """Return one probability per node and class. Those of the labelled `rows` are overfitted.

        One logistic regression, which all classes share, weights the predictors by their
        out-of-fold scores. That also calibrates them.
        """
        if indicator.shape[1] < 2 or len(rows) < MIN_LABELLED_NODES or indicator.all():
            raise HopeppError(
                f"predicting needs {MIN_LABELLED_NODES} labelled nodes and 2 classes, got "
                f"{len(rows)} and {indicator.shape[1]}; for one class, use `hopepp rank`"
            )
        penalties = [RidgeCV(PENALTIES).fit(x[rows], indicator).alpha_ for x in self._inputs]
        is_exclusive = (indicator.sum(axis=1) == 1).all()
        priors = (indicator.sum(axis=0) + 0.5) / (len(rows) + 1)

        def compute_features(train: np.ndarray, nodes: np.ndarray) -> np.ndarray:
            # Subtracting the fold's own frequencies keeps them from revealing the held-out labels.
            labels, parts = indicator[train], []
            for x, penalty in zip(self._inputs, penalties, strict=True):
                parts.append(Ridge(penalty).fit(x[rows[train]], labels).predict(x[nodes]))
                if is_exclusive:
                    parts.append(_predict_softmax(x[rows[train]], labels, x[nodes]))
            parts += [propagate_labels(self.graph, rows[train], labels, x)[nodes] for x in ALPHAS]
            scores = np.stack(parts, -1) - labels.mean(axis=0)[:, None]
            relative = scores - scores.max(axis=1, keepdims=True)
            offsets = np.broadcast_to(logit(priors)[:, None], (len(nodes), len(priors), 1))
            return np.concatenate([scores, relative, offsets], -1)

        order = rng.permutation(len(rows))
        folds = np.array_split(order, min(FOLD_COUNT, len(rows)))
        folds = folds[: 1 + MAX_STACKED_ROWS * len(folds) // indicator.size]
        matrix = np.vstack([compute_features(np.setdiff1d(order, x), rows[x]) for x in folds])
        labels = indicator[np.concatenate(folds)].ravel()
        model = fit_logistic(matrix.reshape(len(labels), -1), labels)
        features = compute_features(order, np.arange(self.graph.n_nodes))
        probabilities = expit(features @ model.coef_[0] + model.intercept_)
        if is_exclusive:
            probabilities /= probabilities.sum(axis=1, keepdims=True)
        return probabilities


def _predict_softmax(X_train: np.ndarray, labels: np.ndarray, X: np.ndarray) -> np.ndarray:
    """Least squares can mask a class that lies between two others, and this does not."""
    is_present, probabilities = labels.any(axis=0), np.zeros((len(X), labels.shape[1]))
    if is_present.sum() > 1:
        model = LogisticRegression(alpha=SOFTMAX_PENALTY, max_iter=1000).fit(
            X_train, labels.argmax(axis=1)
        )
        probabilities[:, is_present] = model.predict_proba(X)
    return probabilities
