"""User-defined functions and estimators."""

import sys

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from scipy.stats import rankdata

from hopepp import HOPE, HopeppError, LinkPredictor, evaluate, read_graph
from hopepp.methods.user_code import list_source_files

NETWORK = nx.les_miserables_graph()
SCORER_SOURCE = """
from helpers.counts import square_matrix

def score(graph, pairs, sign=1):
    return sign * square_matrix(graph.adjacency)[pairs[:, 0], pairs[:, 1]]
"""


def count_shared_neighbours(graph, pairs):
    return (graph.adjacency @ graph.adjacency)[*pairs.T]


def evaluate_methods(methods, **options):
    table = evaluate(
        NETWORK, methods, [8], 2, protocol=["standard", "ranking", "all_pairs"], **options
    )
    return table.drop(columns=["method", "dim"])


@pytest.fixture
def module_directory(tmp_path, monkeypatch):
    (tmp_path / "helpers").mkdir()
    (tmp_path / "helpers/counts.py").write_text(
        "import numpy\ndef square_matrix(a): return a @ a\n"
    )
    (tmp_path / "custom_scorer.py").write_text(SCORER_SOURCE)
    (tmp_path / "unused.py").write_text("")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    yield tmp_path
    for name in ("custom_scorer", "helpers", "helpers.counts"):
        sys.modules.pop(name, None)


@pytest.mark.parametrize(
    "methods",
    [
        {"custom_scorer": count_shared_neighbours},
        [count_shared_neighbours],
        [LinkPredictor("common_neighbours").fit(NETWORK)],
        "custom_scorer:score",
        ["custom_scorer.py"],
        [{"name": "x", "method": "custom_scorer.py:score", "sign": 1}],
    ],
)
def test_custom_scorer_matches_built_in_method(module_directory, methods):
    assert evaluate_methods(methods).equals(evaluate_methods(["common_neighbours"]))


def test_transformer_is_scored_by_vectors():
    np.testing.assert_allclose(
        evaluate_methods([HOPE(8, proximity="katz")])["auc"],
        evaluate_methods(["katz"])["auc"],
        atol=1e-3,
    )


def test_function_receives_parameters(module_directory):
    table = evaluate(NETWORK, ["custom_scorer:score", "custom_scorer:score:sign=-1"], repeats=1)
    assert table["auc"].sum() == pytest.approx(1) and table["auc"][0] > 0.8


def test_scorer_input_hides_test_edges_and_order():
    scorers = {
        "edges": lambda graph, pairs: graph.adjacency[*pairs.T],
        "order": lambda graph, pairs: rankdata(np.zeros(len(pairs)), "ordinal"),
    }
    means = evaluate(nx.gnm_random_graph(300, 3000, 0), scorers).groupby("method")["auc"].mean()
    assert means.tolist() == pytest.approx([0.5, 0.5], abs=0.02)


def test_edge_list_indices_do_not_leak_test_edges():
    names = np.random.default_rng(0).permutation(1000)
    edges = pd.DataFrame(
        names[list(nx.gnm_random_graph(1000, 2500, 0).edges)], columns=["from", "to"]
    )
    index_scorer = {"near": lambda graph, pairs: -abs(pairs[:, 0] - pairs[:, 1])}
    assert evaluate(edges, index_scorer)["auc"].mean() == pytest.approx(0.5, abs=0.02)


def test_scorer_resolves_original_nodes_by_name():
    graph = read_graph(NETWORK)

    def score_from_full_graph(train, pairs):
        return graph.adjacency[*graph.get_node_indices(train.names)[pairs].T]

    assert evaluate(graph, [score_from_full_graph], repeats=1)["auc"][0] == 1


@pytest.mark.parametrize("rescale", [rankdata, lambda x: x / x.sum(), lambda x: x - x.mean()])
def test_evaluate_rejects_batch_dependent_scores_and_accepts_random_ones(rescale):
    with pytest.raises(HopeppError, match="depends on the other pairs"):
        evaluate_methods([lambda graph, pairs: rescale(count_shared_neighbours(graph, pairs))])
    rng = np.random.default_rng(0)
    assert evaluate_methods([lambda _, pairs: rng.random(len(pairs))])[
        "auc"
    ].mean() == pytest.approx(0.5, abs=0.1)


def test_transformer_rows_are_aligned_by_name():
    class AdjacencyTransformer:
        def fit_transform(self, graph):
            return pd.DataFrame(graph.adjacency.toarray(), graph.names).sort_index()

    assert evaluate_methods([AdjacencyTransformer]).equals(evaluate_methods(["common_neighbours"]))


def test_scorer_mutations_do_not_affect_other_methods():
    def overwrite_inputs(graph, pairs):
        graph.adjacency.data[:] = 0
        pairs[:] = 0
        return np.zeros(len(pairs))

    expected, actual = (
        evaluate(NETWORK, methods, repeats=1) for methods in (["l3"], [overwrite_inputs, "l3"])
    )
    assert actual["auc"].tolist() == [0.5, expected["auc"][0]]


def test_source_files_follow_imports(module_directory):
    for reference in ("custom_scorer.py", "custom_scorer:score"):
        assert list_source_files(reference) == [
            module_directory / "custom_scorer.py",
            module_directory / "helpers/counts.py",
        ]


@pytest.mark.parametrize(
    ("method", "message"),
    [
        (lambda graph, pairs: [1.0], "give one score each"),
        (lambda graph, pairs: None, "gave None"),
        (lambda graph, pairs: np.full(len(pairs), np.nan), "NaN"),
        (lambda graph, pairs: 1 / 0, r"at test_custom.py, line \d+: ZeroDivisionError"),
        (lambda graph, pairs: sys.exit(), "SystemExit"),
        ("custom_scorer:scor", "defines no 'scor'"),
        ("nowhere:score", "no Python module 'nowhere'"),
        ("nowhere.py", "no file nowhere.py"),
        ("custom_scorer:__name__", "must be a function"),
    ],
)
def test_evaluate_rejects_invalid_scorers(module_directory, method, message):
    with pytest.raises(HopeppError, match=message):
        evaluate(NETWORK, [method], repeats=1)
