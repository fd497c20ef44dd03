"""Each method's scores, compared with networkx, scikit-learn or dense algebra."""

import sys
from itertools import product

import networkx as nx
import numpy as np
import pytest
from scipy.linalg import subspace_angles
from sklearn.manifold import spectral_embedding
from sklearn.preprocessing import normalize
from truth import (
    GRAPH_KINDS,
    compute_dense_proximity,
    generate_community_graph,
    generate_random_graph,
)

from hopepp import HOPE, HopeppError, LinkPredictor, evaluate
from hopepp.backends.cpu.path_counts import PathCounter
from hopepp.methods.registry import METHODS, choose_methods, make_method


def list_all_pairs(graph):
    return np.array(list(product(range(graph.n_nodes), repeat=2)))


def compute_score_matrix(graph, method, dim=None):
    scorer = make_method(method).method.build_scorer(graph, dim, 0)
    return scorer.score(list_all_pairs(graph)).reshape(graph.n_nodes, -1)


@pytest.mark.parametrize(
    ("method", "compute_reference"),
    [
        (
            "common_neighbours",
            lambda g: ((u, v, len(nx.common_neighbors(g, u, v))) for u, v in nx.non_edges(g)),
        ),
        ("jaccard", nx.jaccard_coefficient),
        ("adamic_adar", nx.adamic_adar_index),
        ("resource_allocation", nx.resource_allocation_index),
        ("preferential_attachment", nx.preferential_attachment),
    ],
)
def test_baselines_match_networkx(method, compute_reference):
    network = nx.les_miserables_graph()
    expected = list(compute_reference(network))
    actual = LinkPredictor(method).fit(network).score_pairs([row[:2] for row in expected])
    np.testing.assert_allclose(actual, [row[2] for row in expected])


@pytest.mark.parametrize("directed", [False, True])
def test_path_counts_match_matrix_products(directed):
    graph = generate_random_graph(60, 6, directed=directed, weighted=True)
    a, node_weights = graph.adjacency.toarray(), np.random.default_rng(0).random((60, 3))
    two_step_counts, three_step_counts = PathCounter(
        graph.adjacency, node_weights, directed
    ).count_paths(list_all_pairs(graph), 3)
    for column, weights in enumerate(node_weights.T):
        np.testing.assert_allclose(two_step_counts[:, column], (a * weights @ a).ravel())
        np.testing.assert_allclose(
            three_step_counts[:, column], (a * weights @ a * weights @ a).ravel()
        )


def test_l3_matches_degree_normalised_cube():
    graph = generate_community_graph(size=12)
    a = graph.adjacency.toarray()
    scaled = a / np.sqrt(np.maximum(a.sum(axis=0), 1))
    np.testing.assert_allclose(compute_score_matrix(graph, "l3"), scaled @ scaled @ a)


def test_bipartite_common_neighbours_count_three_step_paths():
    graph = generate_community_graph("bipartite", size=12)
    expected = np.linalg.matrix_power(graph.adjacency.toarray(), 3)
    np.testing.assert_allclose(compute_score_matrix(graph, "common_neighbours"), expected)
    with pytest.raises(HopeppError, match="none joins the sides"):
        compute_score_matrix(graph, "cn")


@pytest.mark.parametrize("proximity", ["katz", "rwr"])
@pytest.mark.parametrize("directed", [False, True])
def test_scores_match_proximity_matrix(proximity, directed):
    graph = generate_random_graph(50, 4, directed=directed, weighted=True)
    s, is_off_diagonal = compute_dense_proximity(graph, proximity), ~np.eye(50, dtype=bool)
    expected = (s if directed else (s + s.T) / 2)[is_off_diagonal]
    np.testing.assert_allclose(
        compute_score_matrix(graph, f"{proximity}_score")[is_off_diagonal], expected, 1e-7, 1e-12
    )
    np.testing.assert_allclose(
        compute_score_matrix(graph, proximity, 100)[is_off_diagonal], expected, atol=1e-6
    )


@pytest.mark.parametrize("kind", GRAPH_KINDS)
@pytest.mark.parametrize(
    "method", sorted(set(METHODS) - {"external", "custom", "cn", "aa", "ensemble"})
)
def test_row_scores_match_pair_scores(method, kind):
    graph = generate_community_graph(kind, size=10)
    scorer = make_method(method).method.build_scorer(graph, 8, 0)
    matrix = scorer.score(list_all_pairs(graph)).reshape(graph.n_nodes, -1)
    is_off_diagonal = ~np.eye(graph.n_nodes, dtype=bool)
    np.testing.assert_allclose(
        scorer.score_rows(np.arange(7))[is_off_diagonal[:7]],
        matrix[:7][is_off_diagonal[:7]],
        1e-6,
        1e-7,
    )
    if not graph.directed:
        np.testing.assert_allclose(matrix, matrix.T, 1e-7, 1e-12)


def test_eigenmaps_span_scikit_learn_subspace():
    graph = generate_community_graph()
    expected = spectral_embedding(graph.adjacency.toarray(), n_components=5, random_state=0)
    actual = make_method("eigenmaps").embedder.embed(graph, 5).vectors
    assert subspace_angles(actual, expected).max() < 1e-5


def test_prone_matches_dense_formula():
    graph, dim = generate_community_graph(size=15), 6
    graph = graph.extract_subgraph(graph.mark_largest_component())
    a = graph.adjacency.toarray()
    p, identity = normalize(a, "l1"), np.eye(len(a))
    noise = p.sum(axis=0) ** 0.75
    u, s, _ = np.linalg.svd(np.log(p / noise * noise.sum(), where=a > 0, out=0 * a))
    initial_vectors = normalize(u[:, :dim] * np.sqrt(s[:dim]))
    # The Bessel series sums to exp(−θZ), where Z = (L − μI)²/2 − I.
    shifted = 0.8 * identity - normalize(a + identity, "l1")
    values, vectors = np.linalg.eig(shifted @ shifted / 2 - identity)
    spectral_filter = (vectors * np.exp(-0.5 * values) @ np.linalg.inv(vectors)).real
    u, s, _ = np.linalg.svd(
        (a + identity) @ (initial_vectors - spectral_filter @ initial_vectors), full_matrices=False
    )
    expected = normalize(u * np.sqrt(s))
    np.testing.assert_allclose(
        compute_score_matrix(graph, "prone", dim), expected @ expected.T, atol=1e-6
    )


def test_divergent_beta_error_reports_limit():
    with pytest.raises(HopeppError, match=r"must be below 1/ρ\(A\) = 0\.1\b"):
        HOPE(2, proximity="katz", beta=0.1).fit(nx.complete_graph(11))
    with pytest.raises(HopeppError, match="claims study alone"):
        choose_methods(["katz:beta=0.1:allow_divergence=true"])


def test_divergent_katz_matches_dense_svd():
    graph = generate_random_graph(300, 12)
    katz = make_method({"method": "katz", "beta": 0.3, "allow_divergence": True}).embedder
    expected = np.linalg.svdvals(compute_dense_proximity(graph, "katz", beta=0.3))[:8]
    np.testing.assert_allclose(katz.embed(graph, 16).singular_values, expected, rtol=1e-8)


def test_external_command_runs_on_each_training_graph(tmp_path):
    (tmp_path / "tool.py").write_text(
        "import collections, pathlib, sys\n"
        "degrees = collections.Counter(pathlib.Path(sys.argv[1]).read_text().split())\n"
        "lines = [f'{len(degrees)} 1', *(f'{node} {d}' for node, d in degrees.items())]\n"
        "pathlib.Path(sys.argv[2]).write_text('\\n'.join(lines))\n"
    )
    tool = {
        "method": "external",
        "command": f"{sys.executable} {tmp_path}/tool.py {{graph}} {{vectors}}",
    }
    table = evaluate(nx.les_miserables_graph(), [tool, "preferential_attachment"], [1], 2)
    assert table["auc"][:2].tolist() == table["auc"][2:].tolist()


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ({"command": "false {graph} {vectors}"}, "ended with status 1"),
        ({"command": "no-such-tool {graph} {vectors}"}, "cannot run"),
        ({"vectors": "whole.tsv"}, "have seen the test edges"),
        ({}, "either a command or vectors"),
    ],
)
def test_evaluate_rejects_invalid_external_methods(spec, message):
    with pytest.raises(HopeppError, match=message):
        evaluate(nx.karate_club_graph(), [{"method": "external", **spec}], [2], 1)
