"""The solver compared with dense LAPACK and with closed forms."""

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from truth import PROXIMITIES, assert_truncated_svd, compute_dense_proximity, generate_random_graph

from hopepp import HOPE, ConvergenceError, HopeppError, read_graph
from hopepp.backends.cpu import vector_blocks
from hopepp.solver import lanczos
from hopepp.solver.deflation import DeflatedOperator
from hopepp.solver.operators import build_power_series

DATASET_FILES = {
    "drugbank_ddi": "DrugBank_DDI.edgelist",
    "cora": "cora.cites",
    "flickr": "Flickr.mat",
}


def build_repeated_paths_graph(path_count, length):
    """Attach identical paths to one node, which repeats eigenvalues within one component."""
    graph = nx.barabasi_albert_graph(500, 4, seed=0)
    for path in range(path_count):
        nx.add_path(graph, [0, *[(path, step) for step in range(length)]])
    return graph


def build_clique_star():
    graph = nx.disjoint_union_all([nx.complete_graph(9)] * 70 + [nx.path_graph(60)])
    graph.add_edges_from(("hub", 9 * clique) for clique in range(71))
    return graph


DEGENERATE_GRAPHS = {
    "star": lambda: nx.star_graph(500),
    "path": lambda: nx.path_graph(600),
    "ring": lambda: nx.cycle_graph(600),
    "grid": lambda: nx.grid_2d_graph(24, 24),
    "hypercube": lambda: nx.hypercube_graph(9),
    "tree": lambda: nx.balanced_tree(5, 4),
    "complete": lambda: nx.complete_graph(400),
    "complete bipartite": lambda: nx.complete_bipartite_graph(150, 300),
    "equal components": lambda: nx.disjoint_union_all(
        [nx.path_graph(4)] * 100 + [nx.empty_graph(9)]
    ),
    "equal large components": lambda: nx.disjoint_union_all(
        [nx.barabasi_albert_graph(330, 2, 0)] * 2
    ),
    "few repeated paths": lambda: build_repeated_paths_graph(11, 3),
    "many repeated paths": lambda: build_repeated_paths_graph(60, 3),
    "star of cliques": build_clique_star,
    "acyclic": lambda: nx.DiGraph(nx.barabasi_albert_graph(500, 3, seed=0).edges),
    "directed path": lambda: nx.path_graph(400, nx.DiGraph),
    "directed ring": lambda: nx.cycle_graph(600, nx.DiGraph),
    "out-star": lambda: nx.DiGraph((0, leaf) for leaf in range(1, 400)),
}


@pytest.mark.parametrize("dataset", DATASET_FILES)
def test_singular_values_match_reference_on_paper_datasets(data_directory, dataset):
    graph = read_graph(data_directory / "datasets" / DATASET_FILES[dataset])
    reference = pd.read_csv(data_directory / "reference" / "singular_values.tsv", sep="\t")
    for proximity in PROXIMITIES:
        rows = reference.query("dataset == @dataset and method == @proximity")
        actual = HOPE(256, proximity=proximity).fit(graph).singular_values_
        np.testing.assert_allclose(actual, rows["singular_value"], rtol=1e-8)


@pytest.mark.parametrize("proximity", PROXIMITIES)
@pytest.mark.parametrize("shape", DEGENERATE_GRAPHS)
def test_svd_matches_lapack_on_degenerate_graphs(shape, proximity):
    graph = read_graph(DEGENERATE_GRAPHS[shape]())
    matrix = compute_dense_proximity(graph, proximity)
    for dim in (4, 48):
        assert_truncated_svd(HOPE(dim, proximity=proximity).fit(graph), matrix)


@pytest.mark.parametrize("proximity", [*PROXIMITIES, "adjacency"])
@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("directed", [False, True])
def test_svd_matches_lapack_on_directed_and_weighted_graphs(directed, weighted, proximity):
    graph = generate_random_graph(700, 5, directed=directed, weighted=weighted)
    assert_truncated_svd(
        HOPE(40, proximity=proximity).fit(graph), compute_dense_proximity(graph, proximity)
    )


@given(
    n=st.integers(2, 30) | st.integers(200, 330),
    degree=st.floats(0.5, 12),
    seed=st.integers(0, 999),
    graph_flags=st.tuples(st.booleans(), st.booleans()),
    proximity=st.sampled_from(PROXIMITIES),
    rank=st.integers(1, 30),
    alpha=st.floats(0.05, 0.99),
)
def test_svd_matches_lapack_on_random_graphs(n, degree, seed, graph_flags, proximity, rank, alpha):
    graph = generate_random_graph(n, degree, seed, *graph_flags)
    model = HOPE(2 * min(rank, n), proximity=proximity, alpha=alpha).fit(graph)
    assert_truncated_svd(model, compute_dense_proximity(graph, proximity, alpha))


@pytest.mark.parametrize("proximity", PROXIMITIES)
@pytest.mark.parametrize("directed", [False, True])
@pytest.mark.parametrize("has_outlier_weights", [False, True])
def test_svd_matches_lapack_or_raises_on_ill_scaled_weights(
    has_outlier_weights, directed, proximity
):
    adjacency = generate_random_graph(500, 6, directed=directed).adjacency.tocoo()
    exponents = np.random.default_rng(0).uniform(-6, 6, adjacency.nnz)
    if has_outlier_weights:
        exponents = np.where(np.arange(adjacency.nnz) < 12, 6.0, -6.0)
    graph = read_graph(
        sparse.coo_array((10**exponents, adjacency.coords), adjacency.shape), directed=directed
    )
    try:
        actual = HOPE(32, proximity=proximity).fit(graph).singular_values_
    except HopeppError as error:
        assert has_outlier_weights and "orders of magnitude" in str(error)
    else:
        values = np.linalg.svd(compute_dense_proximity(graph, proximity), compute_uv=False)
        np.testing.assert_allclose(actual, values[:16], rtol=1e-5, atol=1e-14 * values[0])


@pytest.mark.parametrize("proximity", PROXIMITIES)
def test_svd_matches_closed_form_on_million_leaf_star(proximity):
    n = 10**6
    endpoints = np.zeros(n, int), np.arange(1, n + 1)
    graph = read_graph(
        sparse.coo_array((np.ones(n), endpoints), shape=(n + 1, n + 1)), directed=False
    )
    # The matrices are 2×2 on the span of the hub and the leaves' mean, and scalar on its
    # complement.
    p = np.array([[0, n**-0.5], [n**0.5, 0]])
    walk_values = {
        name: [
            *np.linalg.svdvals(0.15 * np.linalg.inv(shift * np.eye(2) - 0.85 * p))[:1],
            *[0.15 / shift] * 3,
        ]
        for name, shift in (("rwr", 1), ("hopepp", 1.5))
    }
    expected = {**walk_values, "katz": [1, 1 / 3, 0, 0], "cn": [n, n, 0, 0], "aa": [n, 1, 0, 0]}
    actual = HOPE(8, proximity=proximity).fit(graph).singular_values_
    np.testing.assert_allclose(actual, expected[proximity], rtol=1e-5)


def test_svd_breaks_component_ties_in_node_order():
    graph = read_graph(nx.disjoint_union_all([nx.cycle_graph(3)] * 5000))
    model = HOPE(8, proximity="rwr").fit(graph)
    np.testing.assert_allclose(model.singular_values_, 1)
    np.testing.assert_allclose(model.source_[:12], np.repeat(np.eye(4), 3, axis=0) / np.sqrt(3))
    assert not model.embedding_[12:].any()


def test_svd_resolves_small_spectral_gaps_on_long_path():
    n = 5000
    values = HOPE(16, proximity="cn").fit(nx.path_graph(n)).singular_values_
    expected = np.repeat(4 * np.cos(np.pi * np.arange(1, 5) / (n + 1)) ** 2, 2)
    np.testing.assert_allclose(values, expected, rtol=1e-7)


def test_svd_returns_zero_vectors_for_sinks_and_sources():
    graph = generate_random_graph(900, 4, directed=True)
    for proximity in ("katz", "cn", "aa"):
        model = HOPE(16, proximity=proximity).fit(graph)
        assert not model.source_[graph.adjacency.sum(axis=1) == 0].any()
        assert not model.target_[graph.adjacency.sum(axis=0) == 0].any()


def test_svd_is_invariant_to_thread_count_and_seed():
    graph = generate_random_graph(3000, 8)
    serial, parallel = (HOPE(32, n_jobs=n).fit_transform(graph) for n in (1, 2))
    assert np.array_equal(serial, parallel)
    np.testing.assert_allclose(HOPE(32, random_state=5).fit_transform(graph), serial, atol=1e-5)


def test_community_ordering_preserves_embedding(monkeypatch):
    graph = generate_random_graph(800, 4)
    expected = HOPE(16).fit_transform(graph)
    monkeypatch.setattr(vector_blocks, "CACHED_ROWS", 100)
    np.testing.assert_allclose(HOPE(16).fit_transform(graph), expected, atol=1e-5)


def test_solver_raises_convergence_error_after_max_restarts(monkeypatch):
    monkeypatch.setattr(lanczos, "MAX_RESTARTS", 1)
    with pytest.raises(ConvergenceError, match="times its tolerance"):
        HOPE(8).fit(nx.path_graph(20_000))


@pytest.mark.parametrize("proximity", ["hopepp", "rwr"])
@pytest.mark.parametrize("hub_count", [1, 5, 12])
def test_outlier_deflation_preserves_svd(hub_count, proximity, monkeypatch):
    nx_graph = nx.random_labeled_tree(1200, seed=hub_count)
    for hub in range(hub_count):
        nx_graph.add_edges_from((hub, (hub, leaf)) for leaf in range(400 // (hub + 2)))
    graph, shifts, original_init = read_graph(nx_graph), [], DeflatedOperator.__init__
    monkeypatch.setattr(
        DeflatedOperator, "__init__", lambda *a: shifts.extend(a[3]) or original_init(*a)
    )
    model = HOPE(32, proximity=proximity).fit(graph)
    assert max(shifts) > 0
    assert_truncated_svd(model, compute_dense_proximity(graph, proximity))


@pytest.mark.parametrize("shape", [nx.cycle_graph, nx.path_graph, nx.complete_graph])
def test_power_series_matches_matrix_inverse(shape):
    step = nx.adjacency_matrix(shape(60, nx.DiGraph)).astype(float)
    step *= 0.7 / step.sum(axis=1).max()
    expected = np.linalg.inv(np.eye(60) - step) - np.eye(60)
    np.testing.assert_allclose(build_power_series(step) @ np.eye(60), expected, atol=1e-12)
    np.testing.assert_allclose(build_power_series(step).T @ np.eye(60), expected.T, atol=1e-12)


@pytest.mark.parametrize(
    ("nx_graph", "proximity", "dim"),
    [
        (nx.lollipop_graph(60, 500), "katz", 64),  # Both ends of the spectrum are clustered.
        (nx.lollipop_graph(100, 1000), "katz", 32),
        (nx.lollipop_graph(100, 1000), "cn", 32),
        (nx.wheel_graph(1400), "aa", 16),
    ],
)
def test_svd_matches_lapack_with_dominant_and_clustered_eigenvalues(nx_graph, proximity, dim):
    graph = read_graph(nx_graph)
    model = HOPE(dim, proximity=proximity).fit(graph)
    assert_truncated_svd(model, compute_dense_proximity(graph, proximity))


def test_katz_matches_closed_form_on_long_ring():
    n = 6000
    steps = 0.5 * np.cos(2 * np.pi * np.arange(n) / n)
    expected = np.sort(abs(steps / (1 - steps)))[::-1][:64]
    actual = HOPE(128, proximity="katz").fit(nx.cycle_graph(n)).singular_values_
    np.testing.assert_allclose(actual, expected, rtol=1e-7)


def test_svd_accepts_low_rank_weights_with_wide_range():
    graph = read_graph(np.outer(np.arange(1.0, 31), np.arange(1.0, 41)))
    actual = HOPE(34, proximity="katz").fit(graph).singular_values_
    np.testing.assert_allclose(actual, [1, 1 / 3, *[0] * 15], atol=1e-9)
