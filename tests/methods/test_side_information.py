"""The ensemble's use of node features, cold-start nodes and dates."""

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import cdist

from hopepp import LinkPredictor, evaluate, read_graph
from hopepp.backends.cpu.similar_nodes import sum_weighted_neighbour_edges
from hopepp.features.base import GraphContext
from hopepp.features.nearest_neighbours import NearestNeighbourSearch
from hopepp.features.temporal import TemporalFeatures
from hopepp.graph.algebra import normalise_rows
from hopepp.methods.ensemble import training
from hopepp.prediction import retrieval

N_NODES = 400
NAMES = np.array([f"n{i}" for i in range(N_NODES)])
COORDINATES = pd.DataFrame(np.random.default_rng(0).random((N_NODES, 2)), NAMES, ["x", "y"])
DISTANCES = cdist(COORDINATES, COORDINATES)
REGIONS = (COORDINATES * 4).astype(int).astype(str).sum(axis=1).map("region {}".format)
FEATURE_FORMATS = {
    "table": COORDINATES,
    "categories": REGIONS,
    "similarity": pd.DataFrame(np.exp(-5 * DISTANCES), NAMES, NAMES),
    "network": nx.from_pandas_adjacency(pd.DataFrame(DISTANCES < 0.07, NAMES, NAMES)),
}


@pytest.fixture(autouse=True)
def reduced_fold_count(monkeypatch):
    monkeypatch.setattr(training, "MAX_FOLDS", 8)


def sample_geometric_edges(is_allowed=True):
    """Sample 15% of the close pairs, so that the topology alone predicts poorly."""
    is_edge = (DISTANCES < 0.15) & (np.random.default_rng(1).random(DISTANCES.shape) < 0.15)
    return pd.DataFrame(
        NAMES[np.argwhere(np.triu(is_edge & is_allowed, 1))], columns=["from", "to"]
    )


def compute_mean_auc(graph, methods=("ensemble", "ensemble:features=false"), repeats=1, **options):
    table = evaluate(graph, list(methods), repeats=repeats, trust_features=True, **options)
    return table.groupby("method", sort=False)["auc"].mean().tolist()


@pytest.mark.parametrize("feature_format", FEATURE_FORMATS)
def test_each_feature_format_improves_auc(feature_format):
    feature_auc, baseline_auc = compute_mean_auc(
        sample_geometric_edges(), features=FEATURE_FORMATS[feature_format]
    )
    assert feature_auc > 0.88 and feature_auc > baseline_auc + 0.03


@pytest.mark.parametrize("directed", [False, True])
def test_cold_start_nodes_are_scored_by_features(directed):
    options = {"features": COORDINATES, "directed": directed, "protocol": "new_nodes"}
    feature_auc, baseline_auc = compute_mean_auc(sample_geometric_edges(), **options)
    assert feature_auc > 0.85 and baseline_auc < 0.6


def test_cold_start_test_pairs_contain_isolated_node():
    def has_isolated_endpoint(graph, pairs):
        return (np.diff(graph.adjacency.indptr)[pairs] == 0).any(axis=1)

    results = evaluate(
        sample_geometric_edges(),
        [has_isolated_endpoint],
        protocol="new_nodes",
        repeats=2,
        scores=True,
    )
    assert results.scores["score"].all() and results.scores["label"].mean() == 0.5


def test_cold_start_targets_are_on_opposite_side():
    is_drug = np.arange(N_NODES) < 200
    edges = sample_geometric_edges(is_drug[:, None] != is_drug)
    edges = edges[edges["from"] != "n7"]
    graph = read_graph(
        edges, bipartite=True, features=[COORDINATES[is_drug], COORDINATES[~is_drug]]
    )
    assert "n7" not in graph.names
    targets = LinkPredictor().fit(graph).top_k("n7", k=5)["target"].str[1:].astype(int)
    assert not is_drug[targets].any() and DISTANCES[7, targets].mean() < 0.2


def test_candidate_search_finds_feature_only_pairs(monkeypatch):
    is_warm = np.arange(N_NODES) > 0
    graph = read_graph(sample_geometric_edges(np.outer(is_warm, is_warm)))
    model = LinkPredictor(trust_features=True).fit(
        read_graph(graph, features=COORDINATES.loc[["n0", *graph.names]])
    )
    exhaustive_links = model.top_k(k=100)
    assert exhaustive_links[["source", "target"]].isin(["n0"]).sum(axis=None) > 5
    monkeypatch.setattr(retrieval, "ALWAYS_EXHAUSTIVE", 0)
    monkeypatch.setattr(retrieval, "MAX_EXHAUSTIVE", 0)
    monkeypatch.setattr("hopepp.prediction.candidate_search.MIN_DEPTH", 100)
    assert model.top_k(k=100)["score"].tolist() == exhaustive_links["score"].tolist()


def test_noise_features_are_ignored(caplog):
    noise = pd.DataFrame(np.random.default_rng(2).normal(size=(N_NODES + 1, 30)), [*NAMES, "new"])
    feature_auc, baseline_auc = compute_mean_auc(sample_geometric_edges(), features=noise)
    assert feature_auc == baseline_auc and "shows no relation to the edges" in caplog.text
    assert (
        LinkPredictor().fit(read_graph(sample_geometric_edges(), features=noise)).top_k("new").empty
    )


@pytest.mark.parametrize("protocol", ["standard", "new_nodes"])
def test_random_features_and_dates_score_at_chance(protocol):
    rng = np.random.default_rng(3)
    edges = pd.DataFrame(
        NAMES[list(nx.gnm_random_graph(N_NODES, 5000, 0).edges)], columns=["from", "to"]
    )
    graph = read_graph(edges.assign(day=rng.random(5000)), time="day", features=COORDINATES)
    assert compute_mean_auc(graph, ["ensemble"], 2, protocol=protocol) == pytest.approx(
        [0.5], abs=0.035
    )


def generate_message_events():
    """Return timestamped messages between nodes whose periods of activity overlap."""
    rng = np.random.default_rng(4)
    times = np.sort(rng.random(6000))
    is_active = np.cos(2 * np.pi * (1.5 * times[:, None] - rng.random(200))) > 0.7
    pairs = np.array([rng.choice(np.flatnonzero(row), 2, replace=False) for row in is_active])
    return pd.DataFrame(NAMES[pairs], columns=["from", "to"]).assign(
        day=times, size=rng.random(6000)
    )


def test_temporal_features_improve_auc():
    options = {"time": "day", "cutoff": 0.95}
    temporal_auc, baseline_auc = compute_mean_auc(
        generate_message_events(), ["ensemble", "ensemble:time=false"], **options
    )
    assert temporal_auc > 0.95 and temporal_auc > baseline_auc + 0.05


def test_scores_ignore_rows_after_cutoff():
    """The later rows come first in the file, repeat earlier edges, and have larger weights."""
    rows = generate_message_events()
    past, future = rows[rows["day"] <= 0.8], rows[rows["day"] > 0.8]
    modified_rows = pd.concat(
        [future[::-2].assign(size=9), past[::7].assign(day=0.9, size=50), past]
    )
    options = {"time": "day", "weight": "size", "cutoff": 0.8, "scores": True}
    original_scores, modified_scores = (
        evaluate(x, ["ensemble", "l3"], **options).scores for x in (rows, modified_rows)
    )
    merged = original_scores.merge(modified_scores, on=["method", "source", "target"])
    assert len(merged) > 300 and merged["score_x"].equals(merged["score_y"])


def test_coarse_dates_are_ignored():
    edges = sample_geometric_edges()
    graphs = read_graph(edges), read_graph(edges.assign(year=2020), time="year")
    assert pd.DataFrame.equals(*(LinkPredictor().fit(graph).top_k() for graph in graphs))


def test_temporal_features_count_repeated_edges():
    rows = pd.DataFrame({"from": list("abaa"), "to": list("bcbd"), "day": [1, 2, 3, 4]})
    columns = TemporalFeatures(GraphContext(read_graph(rows, time="day")))._node_columns
    assert columns["age"].tolist() == [0.75, 0.75, 0.5, 0] and columns["idle"].tolist() == [
        0,
        0.25,
        0.5,
        0,
    ]
    assert columns["long_activity"][0] == 1 + 0.5 + 0.125 and columns["long_degree"][0] == 1 + 0.125


def test_nearest_neighbours_and_votes_match_dense_reference():
    vectors = normalise_rows(np.random.default_rng(5).random((N_NODES, 3), np.float32))
    cosines = vectors @ vectors.T - 2 * np.eye(N_NODES)
    search = NearestNeighbourSearch()
    neighbours, similarities = search.search_vectors(vectors, *[np.arange(N_NODES)] * 2)
    np.testing.assert_allclose(similarities, -np.sort(-cosines)[:, : search.neighbour_count], 1e-6)
    adjacency = nx.to_scipy_sparse_array(nx.gnm_random_graph(N_NODES, 4000, 0), dtype=np.float32)
    pairs = np.random.default_rng(6).integers(N_NODES, size=(500, 2))
    expected = (
        similarities[pairs[:, 0]] * adjacency.toarray()[pairs[:, 1:], neighbours[pairs[:, 0]]]
    ).sum(1)
    np.testing.assert_allclose(
        sum_weighted_neighbour_edges(adjacency, neighbours, similarities[..., None], pairs)[:, 0],
        expected,
        1e-5,
    )


@pytest.mark.parametrize("version", [1, 2])
def test_approximate_nearest_neighbours_match_exact_ones(version):
    vectors = normalise_rows(np.random.default_rng(5).random((4000, 3), np.float32))
    arguments = vectors, np.arange(4000), np.arange(3500)
    expected, _ = NearestNeighbourSearch().search_vectors(*arguments)
    search = NearestNeighbourSearch(version, max_exact_nodes=0, leaf_size=300)
    actual, similarities = search.search_vectors(*arguments)
    assert (actual[:, 0] == expected[:, 0]).mean() > 0.95 and actual.max() < 3500
    np.testing.assert_allclose(similarities, (vectors[:, None] * vectors[actual]).sum(2), 1e-5)


def test_evaluate_passes_boolean_switches_to_ensemble(monkeypatch):
    monkeypatch.setattr("hopepp.methods.ensemble.training.MAX_FOLDS", 2)
    graph = read_graph(
        nx.karate_club_graph(), features=pd.Series(dict(nx.karate_club_graph().nodes("club")))
    )
    expected = evaluate(graph, ["ensemble:features=false:time=false"], repeats=1)
    table = evaluate(graph, ["ensemble"], repeats=1, features=False, time=False)
    assert table["auc"].equals(expected["auc"])
