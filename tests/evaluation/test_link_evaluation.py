from dataclasses import replace

import networkx as nx
import numpy as np
import pytest
from sklearn import metrics as sk
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from truth import (
    GRAPH_KINDS,
    compute_dense_proximity,
    generate_community_graph,
    generate_random_graph,
)

from hopepp import HopeppError, evaluate, read_graph
from hopepp.evaluation import pairs as pair_evaluation
from hopepp.evaluation.metrics import PAIR_METRICS
from hopepp.evaluation.pairs import PairEvaluator
from hopepp.evaluation.protocols import Protocol
from hopepp.evaluation.runner import SplitEvaluator
from hopepp.graph.embedding import Embedding
from hopepp.methods.heuristics import Baseline
from hopepp.methods.registry import METHODS, list_method_names, make_method
from hopepp.sampling.random import EdgeSplitter
from hopepp.sampling.repeats import make_splits

BASELINES = list_method_names(Baseline)
BUILT_IN_METHODS = [name for name in METHODS if name not in ("external", "custom")]
PAPER_PROTOCOLS = [Protocol.validate_values("paper")]


def compute_dense_embedding(graph, proximity, dim):
    u, s, vt = np.linalg.svd(compute_dense_proximity(graph, proximity))
    rank = dim // 2
    vectors = np.hstack([u[:, :rank], vt[:rank].T]) * np.tile(np.sqrt(s[:rank]), 2)
    return Embedding(vectors, s[:rank])


@pytest.mark.parametrize("proximity", ["hopepp", "rwr", "katz"])
def test_paper_protocol_matches_dense_svd_and_scikit_learn(proximity):
    graph = generate_community_graph()
    (split,) = make_splits(graph, EdgeSplitter(0.2), 1, seed=0)
    vectors = compute_dense_embedding(split.train, proximity, 16).vectors
    pairs = np.concatenate([split.test, split.negatives])
    x = (vectors[pairs[:, 0]] * vectors[pairs[:, 1]]).sum(axis=1, keepdims=True)
    y = np.arange(len(x)) < len(split.test)
    is_train = PairEvaluator(split, *PAPER_PROTOCOLS)._mark_classifier_rows(y)
    model = make_pipeline(StandardScaler(), LogisticRegression(tol=1e-8)).fit(
        x[is_train], y[is_train]
    )
    y, log_odds, predicted = (
        y[~is_train],
        model.decision_function(x[~is_train]),
        model.predict(x[~is_train]),
    )
    expected = [
        sk.roc_auc_score(y, log_odds),
        sk.average_precision_score(y, log_odds),
        sk.accuracy_score(y, predicted),
        sk.f1_score(y, predicted, average="macro"),
    ]
    table = evaluate(graph, [proximity], [16, 32], 1, protocol="paper")
    assert is_train.mean() == pytest.approx(0.8, abs=0.01)
    np.testing.assert_allclose(table.loc[0, list(PAIR_METRICS)].astype(float), expected, atol=1e-6)


@pytest.mark.parametrize("proximity", ["hopepp", "rwr", "katz"])
def test_cora_metrics_match_dense_svd(data_directory, proximity):
    (split,) = make_splits(
        read_graph(data_directory / "datasets" / "cora.cites"), EdgeSplitter(0.2), 1, seed=0
    )
    # S is zero between components. Decompose each separately, or LAPACK leaves round-off there.
    proximities, triplets = compute_dense_proximity(split.train, proximity), []
    for component in np.unique(split.train.components):
        members = np.flatnonzero(split.train.components == component)
        u, values, vt = np.linalg.svd(
            proximities[np.ix_(members, members)], hermitian=proximity == "katz"
        )
        triplets += [(values[i], members, u[:, i], vt[i]) for i in range(min(128, len(members)))]
    triplets.sort(key=lambda triplet: (-round(triplet[0], 9), -len(triplet[1]), triplet[1][0]))
    vectors = np.zeros((len(proximities), 256))
    for column, (value, members, u, v) in enumerate(triplets[:128]):
        vectors[members, column], vectors[members, 128 + column] = np.sqrt(value) * np.array([u, v])
    dense_embeddings = {
        256: Embedding(
            vectors, np.array([triplet[0] for triplet in triplets[:128]]), {"seconds": 0}
        )
    }
    evaluator, method, dims = (
        SplitEvaluator("", split, PAPER_PROTOCOLS),
        make_method(proximity),
        [8, 16, 32, 64, 128, 256],
    )
    for actual, expected in zip(
        evaluator.evaluate_method(method, dims),
        evaluator.evaluate_method(method, dims, dense_embeddings),
        strict=True,
    ):
        assert [actual[metric] for metric in PAIR_METRICS] == pytest.approx(
            [expected[metric] for metric in PAIR_METRICS], abs=0.002
        )


def test_methods_score_at_chance_on_random_graph():
    table = evaluate(
        generate_random_graph(700, 24), BUILT_IN_METHODS, [16], 2, protocol=["standard", "degree"]
    )
    assert (table.groupby(["method", "protocol"])["auc"].mean() - 0.5).abs().max() < 0.03


@pytest.mark.parametrize("method", ["ensemble", "hopepp", "katz", "prone", "rwr_score"])
def test_fitting_is_independent_of_test_pairs(method, monkeypatch):
    (split,) = make_splits(generate_community_graph(size=20), EdgeSplitter(0.2), 1, seed=0)
    swapped = replace(split, test=split.negatives, negatives=split.test)
    recorded_states, evaluate_scorer = [], PairEvaluator.evaluate_scorer
    classify_pairs = pair_evaluation.classify_pairs

    def record_scorer(evaluator, scorer, embedding):
        recorded_states.append(scorer.score_rows(np.arange(120)).tobytes())
        return evaluate_scorer(evaluator, scorer, embedding)

    def record_classifier(X_train, y_train, X_test):
        recorded_states.append((X_train.tobytes(), y_train.tobytes()))
        return classify_pairs(X_train, y_train, X_test)

    monkeypatch.setattr(PairEvaluator, "evaluate_scorer", record_scorer)
    monkeypatch.setattr(pair_evaluation, "classify_pairs", record_classifier)
    protocols = [Protocol.validate_values("standard"), Protocol.validate_values("bionev")]
    (original_row, _), (swapped_row, _) = (
        list(SplitEvaluator("", variant, protocols).evaluate_method(make_method(method), [8]))
        for variant in (split, swapped)
    )
    assert len(recorded_states) == 6 and recorded_states[:3] == recorded_states[3:]
    assert original_row["auc"] == pytest.approx(1 - swapped_row["auc"])


def test_degree_matched_negatives_remove_degree_signal():
    graph = nx.barabasi_albert_graph(2000, 10, seed=0)
    auc = evaluate(graph, "preferential_attachment", repeats=1, protocol=["standard", "degree"])[
        "auc"
    ]
    assert auc[0] > 0.68 and abs(auc[1] - 0.5) < 0.02


@pytest.mark.parametrize("kind", GRAPH_KINDS)
def test_ranking_compares_all_non_neighbours(kind):
    graph = generate_community_graph(kind, size=12)
    (split,) = make_splits(graph, EdgeSplitter(0.2), 1, seed=0)
    scores = (
        make_method("prone")
        .method.build_scorer(split.train, 8, split.seed)
        .score_rows(np.arange(graph.n_nodes))
    )
    is_negative = (graph.adjacency.toarray() == 0) & ~np.eye(graph.n_nodes, dtype=bool)
    if graph.bipartite:
        is_negative &= graph.sides[:, None] != graph.sides
    is_negative &= split.train.adjacency.T.toarray() == 0
    edges = split.test if graph.directed else np.concatenate([split.test, split.test[:, ::-1]])
    is_trained = (split.train.adjacency + split.train.adjacency.T).sum(axis=1) > 0
    is_negative, edges = is_negative & is_trained, edges[is_trained[edges].all(axis=1)]
    score_gaps = [scores[u, is_negative[u]] - scores[u, v] for u, v in edges]
    ranks = [np.arange((gaps > 0).sum(), (gaps >= 0).sum() + 1) + 1 for gaps in score_gaps]
    (row,) = evaluate(graph, ["prone"], [8], 1, protocol="ranking").itertuples()
    assert row.mrr == pytest.approx(np.mean([(1 / r).mean() for r in ranks]))
    assert row.hits_at_10 == pytest.approx(np.mean([(r <= 10).mean() for r in ranks]))


def test_rows_are_independent_of_other_methods_and_repeats():
    graph = generate_community_graph()
    subset = evaluate(graph, ["katz"], [8], 2)
    assert len(subset.merge(evaluate(graph, ["rwr", "katz"], [8], 3))) == len(subset) == 2


def test_defaults_include_baselines_and_fit_small_graph():
    table = evaluate(nx.karate_club_graph(), repeats=1)
    assert set(BASELINES) < set(table["method"]) and set(table["dim"]) == {0, 16}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"dims": [7]}, "must be even"),
        ({"dims": [70]}, "too large for 34 nodes; use at most 68"),
        ({"alpha": 1}, "alpha: input should be less than 1"),
        ({"methods": ["kats"]}, "did you mean 'katz'"),
        ({"methods": ["katz"], "sigma": 1}, "sigma has no effect on katz"),
        ({"methods": ["rwr:alhpa=0.5"]}, "unknown key 'alhpa'; did you mean 'alpha'"),
        ({"methods": ["rwr", "RWR"]}, "two methods are named"),
        ({"repeats": 0}, "repeats: input should be greater"),
        ({"protocol": {"name": "x", "features": "hadamard"}}, "need a classifier"),
    ],
)
def test_evaluate_rejects_invalid_arguments(arguments, message):
    with pytest.raises(HopeppError, match=message):
        evaluate(nx.karate_club_graph(), **arguments)


def test_bionev_protocol_reproduces_published_auc(data_directory):
    graph = read_graph(data_directory / "datasets" / "DrugBank_DDI.edgelist")
    assert evaluate(graph, ["cn"], [128], 1, protocol="bionev")["auc"][0] == pytest.approx(
        0.926, abs=0.01
    )


PUBLISHED_AUC = {  # Zhang & Chen 2018, Table 1: CN, AA, RA, PA and SEAL.
    "USAir": [93.80, 95.06, 95.77, 88.84, 96.62],
    "PB": [92.04, 92.36, 92.46, 90.14, 94.72],
    "Yeast": [89.37, 89.43, 89.45, 82.20, 97.91],
    "Power": [58.80, 58.79, 58.79, 44.33, 87.61],
}


@pytest.mark.parametrize("network", PUBLISHED_AUC)
def test_baselines_match_and_ensemble_exceeds_published_auc(data_directory, network):
    files = [data_directory / "splits" / f"{network}_split_{i}.mat" for i in range(1, 11)]
    baselines = [name for name in BASELINES if name not in ("jaccard", "l3")]
    means = evaluate(files[0], baselines, splits=files).groupby("method", sort=False)["auc"].mean()
    np.testing.assert_allclose(100 * means, PUBLISHED_AUC[network][:4], atol=0.5)
    assert (
        100 * evaluate(files[0], ["ensemble"], splits=files[:1])["auc"][0]
        > PUBLISHED_AUC[network][4]
    )
