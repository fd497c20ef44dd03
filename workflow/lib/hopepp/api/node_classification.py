"""Compare methods at node classification, and predict the missing labels."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from itertools import product
from typing import Any

import numpy as np
from sklearn.metrics import f1_score
lazy import pandas as pd

from hopepp.errors import HopeppError
from hopepp.evaluation.classifier import fit_logistic
from hopepp.evaluation.config import LABEL_FRACTIONS, REPEATS, EvaluationConfig
from hopepp.graph.algebra import normalise_rows
from hopepp.graph.cold_start import add_cold_start_nodes
from hopepp.graph.graph import Graph
from hopepp.io.read.graphs import read_graph
from hopepp.io.read.input_files import list_input_files
from hopepp.io.read.nodes.labels import Labels, read_labels
from hopepp.methods.base import Embedder, get_default_dim
from hopepp.methods.registry import (
    MethodSpec,
    choose_methods,
    normalise_method_specs,
    warn_of_unused_features,
)
from hopepp.prediction.link_table import build_name_columns
from hopepp.propagation.labels import LabelPredictor, propagate_labels
from hopepp.runtime.limits import check_memory
from hopepp.runtime.progress import show_elapsed_time, show_progress
from hopepp.runtime.seeds import create_rng
from hopepp.runtime.threads import use_threads

NODE_METHODS = ("hopepp", "rwr", "katz", "prone", "label_propagation")
LABEL_METHODS = ("label_propagation", "combined")  # These read the labels, unlike an embedding.
BYTES_PER_SCORE = 400  # Of one node and class, in the predictor's features and the table.

# From training nodes, their labels and test nodes, to the test nodes' scores by class.
type Classifier = Callable[[np.ndarray, np.ndarray, np.ndarray, np.random.Generator], np.ndarray]


def classify(
    graph: Any,
    labels: Any,
    methods: Iterable[MethodSpec] = NODE_METHODS,
    dim: int | None = None,
    repeats: int = REPEATS,
    *,
    fractions: Sequence[float] = LABEL_FRACTIONS,
    random_state: int = 0,
    n_jobs: int | None = None,
    name: str = "graph",
    **parameters: Any,
) -> pd.DataFrame:
    """Embed the whole graph, train on a fraction of the labelled nodes, and label the rest.

    `labels` is a file, or a mapping from node name to one label or several. One logistic
    regression per class is fitted on unit-length vectors. As in Perozzi et al. (2014), a test
    node is given as many of its best-scored classes as it truly has. `label_propagation` is a
    baseline, and `combined` is the method of `predict_labels`.

    Returns:
        One row per measurement, with `fraction`, `micro_f1` and `macro_f1`.

    >>> import networkx as nx
    >>> club = nx.karate_club_graph()
    >>> classify(club, dict(club.nodes("club")), ["rwr"], dim=4, fractions=[0.5]).shape
    (10, 7)
    """
    specs = normalise_method_specs(methods)
    baselines = [x for x in LABEL_METHODS if x in map(str, specs)]
    specs = [spec for spec in specs if str(spec) not in baselines]
    selected = choose_methods(specs, **parameters) if specs or not baselines or parameters else []
    input_files, graph = list_input_files(graph, labels), read_graph(graph)
    dim = get_default_dim(graph) if dim is None else dim
    settings = {"dims": [dim], "label_fractions": fractions, "repeats": repeats}
    config = EvaluationConfig.validate_values(settings | {"seed": random_state})
    config.check_dims(selected, graph.n_nodes)
    if "combined" not in baselines:
        warn_of_unused_features(selected, graph)
    choices = {named.name: named.embedder for named in selected} | dict.fromkeys(baselines)
    labels, rows = read_labels(labels, graph), []
    with use_threads(n_jobs), show_elapsed_time("classifying"):
        for method, embedder in choices.items():
            classifier = _build_classifier(graph, embedder or method, dim, config.seed)
            cases = list(product(config.label_fractions, range(1, config.repeats + 1)))
            for fraction, repeat in show_progress(cases, label=method):
                rng = create_rng(config.seed, "labelled nodes", repeat)
                keys = {"dataset": name, "method": method, "dim": dim if embedder else 0}
                scores = _compute_f1_scores(classifier, labels, fraction, rng)
                rows.append({**keys, "repeat": repeat, "fraction": fraction, **scores})
    table = pd.DataFrame(rows)
    table.attrs["input_files"] = input_files
    return table


def predict_labels(
    graph: Any,
    labels: Any,
    k: int | None = None,
    *,
    dim: int | None = None,
    random_state: int = 0,
    n_jobs: int | None = None,
) -> pd.DataFrame:
    """Return the `k` likeliest labels, or all, of each node that has none in `labels`.

    `score` is a probability, if the labelled nodes are a random sample of all. A node's rows are
    consecutive and best first, and the nodes are in order of their highest score.

    >>> import networkx as nx
    >>> club = nx.karate_club_graph()
    >>> predict_labels(club, dict(list(club.nodes("club"))[1:]), k=1)[["node", "label"]]
       node   label
    0     0  Mr. Hi
    """
    graph = add_cold_start_nodes(read_graph(graph))
    known = read_labels(labels, graph)
    nodes, class_count = np.delete(np.arange(graph.n_nodes), known.rows), len(known.classes)
    if k is not None and k < 1:
        raise HopeppError(f"k must be >= 1, got {k}")
    if not len(nodes):
        raise HopeppError(
            "every node has a label; leave out those whose labels are to be predicted"
        )
    check_memory(graph.n_nodes * class_count * BYTES_PER_SCORE, "predicting", "use fewer classes")
    with use_threads(n_jobs), show_elapsed_time("classifying"):
        classifier = _build_classifier(
            graph, "combined", dim or get_default_dim(graph), random_state
        )
        scores = classifier(known.rows, known.indicator, nodes, create_rng(random_state, "labels"))
    order = np.argsort(-scores.max(axis=1), kind="stable")
    classes = np.argsort(-scores[order], kind="stable")[:, :k]
    rows = order.repeat(classes.shape[1])
    columns = {"label": np.array(known.classes)[classes.ravel()]}
    columns["score"] = scores[rows, classes.ravel()]
    return pd.DataFrame(build_name_columns(graph, "node", nodes[rows]) | columns).infer_objects()


def _build_classifier(graph: Graph, method: Embedder | str, dim: int, seed: int) -> Classifier:
    if isinstance(method, Embedder):
        X = normalise_rows(method.embed(graph, dim, seed).vectors)
        return lambda train, Y, test, _: np.column_stack(
            [_predict_log_odds(X[train], y, X[test]) for y in Y.T]
        )
    if method == "label_propagation":
        return lambda train, Y, test, _: propagate_labels(graph, train, Y)[test]
    predictor = LabelPredictor(graph, dim, seed)
    return lambda train, Y, test, rng: predictor.predict_probabilities(train, Y, rng)[test]


def _compute_f1_scores(
    classifier: Classifier, labels: Labels, fraction: float, rng: np.random.Generator
) -> dict:
    """Return F1 over all decisions, and its mean over the classes that occur or are predicted."""
    nodes, Y = labels.rows, labels.indicator
    train, test = np.split(rng.permutation(len(Y)), [round(fraction * len(Y))])
    if not len(train) or not len(test):
        raise HopeppError(
            f"{len(Y)} labelled nodes are too few to train on a fraction of {fraction:g}; "
            "label more nodes or change the fractions"
        )
    scores = classifier(nodes[train], Y[train], nodes[test], rng)
    ranks = np.argsort(np.argsort(-scores, axis=1, kind="stable"), axis=1)
    predicted = ranks < Y[test].sum(axis=1, keepdims=True)
    f1 = partial(f1_score, Y[test], predicted, zero_division=np.nan)
    return {"micro_f1": f1(average="micro"), "macro_f1": f1(average="macro")}


def _predict_log_odds(X_train: np.ndarray, y_train: np.ndarray, X_test: np.ndarray) -> np.ndarray:
    if y_train.all() or not y_train.any():
        return np.full(len(X_test), np.inf if y_train.any() else -np.inf)
    return fit_logistic(X_train, y_train).decision_function(X_test)
