import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score
from sklearn.multiclass import OneVsRestClassifier
from sklearn.preprocessing import normalize
from truth import generate_community_graph

from hopepp import HOPE, HopeppError, classify
from hopepp.runtime.seeds import create_rng


def test_single_label_f1_matches_scikit_learn():
    graph = generate_community_graph()
    rng = np.random.default_rng(0)
    y = np.where(rng.random(240) < 0.3, rng.integers(6, size=240), graph.names.astype(int) // 40)
    x = normalize(HOPE(16).fit_transform(graph))
    train, test = np.split(create_rng(0, "labelled nodes", 1).permutation(240), [120])
    predicted = (
        OneVsRestClassifier(LogisticRegression(tol=1e-8)).fit(x[train], y[train]).predict(x[test])
    )
    (row,) = classify(
        graph, dict(zip(graph.names, y, strict=True)), ["hopepp"], 16, 1, fractions=[0.5]
    ).itertuples()
    assert row.micro_f1 == pytest.approx(f1_score(y[test], predicted, average="micro"))
    assert row.macro_f1 == pytest.approx(f1_score(y[test], predicted, average="macro"))


def test_multi_label_f1_grows_with_training_fraction(data_directory):
    graph, labels = (
        data_directory / "graphs" / f"node2vec_PPI{suffix}"
        for suffix in (".edgelist", "_labels.txt")
    )
    small_sample_f1, large_sample_f1 = classify(
        graph, labels, ["prone"], repeats=1, fractions=[0.1, 0.9]
    )["micro_f1"]
    assert 0.12 < small_sample_f1 < large_sample_f1 < 0.35


@pytest.mark.parametrize(
    ("labels", "methods", "message"),
    [
        ({0: "a", "nobody": "b"}, ["rwr"], "nobody"),
        ({0: "a", 1: "b"}, ["rwr"], "too few to train"),
        ({0: "a", 1: "b"}, ["ensemble"], "gives no vectors"),
    ],
)
def test_classify_rejects_invalid_arguments(labels, methods, message):
    with pytest.raises(HopeppError, match=message):
        classify(generate_community_graph(size=10), labels, methods, 4)
