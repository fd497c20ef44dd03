"""Probabilities on graphs whose missing links are known."""

import networkx as nx
import numpy as np
import pandas as pd
import pytest

from hopepp import HopeppError, LinkPredictor, read_graph


def generate_planted_graph(density, seed=0):
    return read_graph(nx.planted_partition_graph(40, 20, density, 0.001, seed=seed))


@pytest.mark.parametrize(("density", "missing"), [(0.9, 0.1), (0.5, 0.1), (0.9, 0.3)])
def test_within_community_probability_matches_bayes_rule(density, missing):
    full_graph = generate_planted_graph(density)
    is_missing = np.random.default_rng(1).random(full_graph.n_edges) < missing
    model = LinkPredictor("rwr_score", missing=missing).fit(
        full_graph.remove_edges(full_graph.edges[is_missing])
    )
    links = model.top_k(k=800, probability=True)
    expected = density * missing / (1 - density * (1 - missing))
    assert links["probability"].mean() == pytest.approx(expected, rel=0.25)
    assert links["probability"].is_monotonic_decreasing
    hits, hit_count = (
        model.expected_hits(links),
        full_graph.adjacency[*full_graph.get_pair_indices(links).T].sum(),
    )
    assert hits.low <= hit_count <= hits.high and f"{missing:.0%} of all true links" in str(hits)
    assert hits.expected == pytest.approx(links["probability"].sum())


def test_check_passes_on_static_graph_and_detects_drift():
    graph = generate_planted_graph(0.6)
    last_row = LinkPredictor("resource_allocation").fit(graph).check().iloc[-1]
    assert last_row["top"] == 1000 and last_row["low"] <= last_row["found"] <= last_row["high"]

    rng = np.random.default_rng(0)
    edges = np.r_[rng.permutation(graph.edges), rng.integers(800, size=(graph.n_edges // 8, 2))]
    dated = read_graph(
        pd.DataFrame(edges, columns=["from", "to"]).assign(day=range(len(edges))), time="day"
    )
    model = LinkPredictor("resource_allocation").fit(dated)
    last_row = model.check().iloc[-1]
    assert last_row["found"] < last_row["low"] / 10
    assert "11.1% more edges" in model.expected_hits(model.top_k()).assumption


def test_dated_expected_hits_match_horizon():
    edges = np.random.default_rng(0).permutation(generate_planted_graph(0.6).edges)
    rows = pd.DataFrame(edges, columns=["from", "to"]).assign(day=range(len(edges)))
    train_count = int(0.9 * len(rows))
    model = LinkPredictor("rwr_score").fit(read_graph(rows[:train_count], time="day"))
    links = model.top_k(k=1000)
    future_pairs = set(map(frozenset, edges[train_count:].tolist()))
    hit_count = sum(
        frozenset(pair) in future_pairs for pair in links[["source", "target"]].to_numpy().tolist()
    )
    assert model.expected_hits(links).expected == pytest.approx(hit_count, rel=0.3)


def test_contradicted_missing_fraction_is_lowered_to_feasible_one():
    # Complete communities of 20 lack no link, and those of density 0.9 at most a tenth.
    for density, missing, is_lowered in ((1.0, 0.1, True), (0.9, 0.5, True), (0.6, 0.1, False)):
        model = LinkPredictor("rwr_score", missing=missing).fit(generate_planted_graph(density))
        assumption = model.expected_hits(model.top_k()).assumption
        assert ("the most that this graph allows" in assumption) == is_lowered
        if density == 0.9:
            assert 7 <= float(assumption.split()[1].rstrip("%")) <= 14


def test_few_saturated_pairs_do_not_give_certainty():
    graph = nx.planted_partition_graph(6, 8, 0.75, 0.05, seed=0)
    links = LinkPredictor("rwr_score", missing=0.5).fit(graph).top_k(probability=True)
    assert 0.75 <= links["probability"].max() < 0.9


def test_estimate_starts_with_warning_only_without_skill():
    for graph, has_warning in (
        (nx.gnm_random_graph(300, 1500, 0), True),
        (generate_planted_graph(0.5), False),
    ):
        model = LinkPredictor("rwr_score").fit(graph)
        text = str(model.expected_hits(model.top_k()))
        assert text.startswith("The hold-outs show no skill") == has_warning


def test_sparse_graph_expected_hits_are_unbiased():
    # A second tenth held out removes many of the triangles that rank a missing link highly.
    totals = np.zeros(2)
    for seed in range(6):
        graph = read_graph(nx.powerlaw_cluster_graph(1500, 2, 0.9, seed))
        held_out = np.random.default_rng(seed).permutation(graph.edges)[: graph.n_edges // 10]
        model = LinkPredictor("resource_allocation").fit(graph.remove_edges(held_out))
        links = model.top_k(k=1000)
        hit_count = graph.adjacency[*graph.get_pair_indices(links).T].sum()
        totals += model.expected_hits(links).expected, hit_count
    assert totals[0] == pytest.approx(totals[1], rel=0.1)


def test_probabilities_reject_invalid_requests():
    with pytest.raises(HopeppError, match="between 0 and 1"):
        LinkPredictor(missing=10).fit(nx.path_graph(9))
    with pytest.raises(HopeppError, match="too few"):
        LinkPredictor("l3").fit(nx.path_graph(9)).top_k(probability=True)


def test_dense_graph_is_not_mistaken_for_complete_one(data_directory):
    # Training samples every non-edge many times here, and the trees memorise them.
    graph = read_graph(data_directory / "corpus/mousebrain.txt.gz")
    held_out = np.random.default_rng(2).permutation(graph.edges)[: graph.n_edges // 10]
    model = LinkPredictor().fit(graph.remove_edges(held_out))
    hits = model.expected_hits(links := model.top_k(k=500))
    hit_count = graph.adjacency[*graph.get_pair_indices(links).T].sum()
    assert hits.expected == pytest.approx(hit_count, rel=0.15)
    assert hits.assumption.startswith("if 10% ")


def test_random_graph_shows_no_skill_to_ensemble():
    model = LinkPredictor().fit(nx.gnm_random_graph(200, 600, 3))
    assert model.expected_hits(model.top_k()).warning


def test_unrelated_added_nodes_keep_expected_hits(monkeypatch):
    monkeypatch.setattr("hopepp.prediction.calibrator.MAX_GROUPS", 1)
    model = LinkPredictor().fit(nx.planted_partition_graph(10, 15, 0.5, 0.01, seed=0))
    expected = model.expected_hits(model.top_k(k=100)).expected
    model.add([(f"a{i}", f"b{i}") for i in range(150)])
    assert model.expected_hits(model.top_k(k=100)).expected == pytest.approx(expected, rel=0.25)
