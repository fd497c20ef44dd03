import networkx as nx
import numpy as np
import pytest
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import Normalizer
from truth import GRAPH_KINDS, generate_community_graph

from hopepp import HOPE, HopeppError, LinkPredictor


def test_estimators_follow_scikit_learn_conventions():
    model = HOPE(8, proximity="rwr", alpha=0.5)
    assert clone(model).set_params(alpha=0.6).get_params() == model.get_params() | {"alpha": 0.6}
    assert clone(LinkPredictor("katz", beta=0.01)).beta == 0.01
    vectors = model.fit_transform(nx.karate_club_graph())
    assert np.array_equal(vectors, np.hstack([model.source_, model.target_]))
    assert (np.diff(model.singular_values_) <= 0).all()
    with pytest.raises(NotFittedError):
        LinkPredictor().top_k("a")


def test_hope_works_as_pipeline_step():
    club = nx.karate_club_graph()
    labels = [label for _, label in club.nodes("club")]
    pipeline = make_pipeline(HOPE(4), Normalizer(), LogisticRegression()).fit(club, labels)
    assert pipeline.score(club, labels) > 0.9
    assert pipeline.predict([33, 0]).tolist() == ["Officer", "Mr. Hi"]
    with pytest.raises(HopeppError, match="belong to the graph that was fitted"):
        pipeline.predict(nx.cycle_graph(34))


def test_pandas_output_is_indexed_by_name():
    network = nx.les_miserables_graph()
    pipeline = clone(make_pipeline(HOPE(4), Normalizer()).set_output(transform="pandas"))
    table = pipeline.fit_transform(nx.to_pandas_edgelist(network))
    assert list(table) == ["source_0", "source_1", "target_0", "target_1"]
    model = HOPE(4).fit(network)
    expected = model.embedding_ / np.linalg.norm(model.embedding_, axis=1, keepdims=True)
    np.testing.assert_allclose(table.loc[list(network)], expected, atol=1e-9)


def test_input_types_give_equal_scores_and_are_not_mutated():
    network = nx.barabasi_albert_graph(50, 3, seed=0)
    matrix, frame = nx.to_scipy_sparse_array(network), nx.to_pandas_edgelist(network)
    copies = network.copy(), matrix.copy(), frame.copy()
    pairs = list(nx.non_edges(network))
    scores = [
        LinkPredictor("hopepp").fit(data).score_pairs(pairs) for data in (network, matrix, frame)
    ]
    np.testing.assert_allclose(scores[1:], [scores[0]] * 2, atol=1e-7)
    assert nx.utils.graphs_equal(network, copies[0])
    assert (matrix != copies[1]).nnz == 0 and frame.equals(copies[2])


def test_lower_dimension_truncates_higher_dimension():
    graph = generate_community_graph()
    np.testing.assert_allclose(
        HOPE(8).fit(graph).target_, HOPE(32).fit(graph).target_[:, :4], atol=1e-6
    )


@pytest.mark.parametrize("method", ["katz_score", "katz", "resource_allocation"])
@pytest.mark.parametrize("kind", GRAPH_KINDS)
def test_top_k_matches_exhaustive_ranking(kind, method, monkeypatch):
    monkeypatch.setattr("hopepp.scoring.links.BATCH_PAIRS", 500)
    monkeypatch.setattr("hopepp.scoring.links.MIN_BATCH_NODES", 1)
    graph = generate_community_graph(kind, size=12)
    model = LinkPredictor(method).fit(graph)
    is_candidate = (graph.adjacency.toarray() == 0) & ~np.eye(graph.n_nodes, dtype=bool)
    if graph.bipartite:
        is_candidate &= graph.sides[:, None] != graph.sides

    def compute_top_scores(mask, k):
        scores = model.score_pairs(graph.names[np.argwhere(mask)])
        return np.sort(scores[abs(scores) > 1e-13])[::-1][:k]

    graph_links, node_links = model.top_k(k=25), model.top_k(graph.names[3], k=1000)
    np.testing.assert_allclose(
        graph_links["score"],
        compute_top_scores(is_candidate if graph.directed else np.triu(is_candidate), 25),
    )
    np.testing.assert_allclose(
        node_links["score"],
        compute_top_scores(is_candidate & (np.arange(len(is_candidate)) == 3)[:, None], 1000),
        atol=1e-12,
    )
    for table in (graph_links, node_links):
        assert is_candidate[
            graph.get_node_indices(table["source"]), graph.get_node_indices(table["target"])
        ].all()
        np.testing.assert_allclose(
            model.score_pairs(table[["source", "target"]]), table["score"], atol=1e-12
        )


def test_evidence_lists_shared_neighbours():
    network = nx.les_miserables_graph()
    table = LinkPredictor("adamic_adar").fit(network).top_k("Cosette", k=5, evidence=True)
    for row in table.itertuples():
        shared = nx.common_neighbors(network, "Cosette", row.target)
        assert row.shared_neighbours == len(shared) and set(row.via.split("; ")) <= shared
        paths = nx.all_simple_paths(network, "Cosette", row.target, cutoff=3)
        assert row.three_step_paths == sum(len(path) == 4 for path in paths)


def test_node_names_accept_tuples():
    model = LinkPredictor("common_neighbours").fit(nx.grid_2d_graph(3, 3))
    assert model.score_pairs([((0, 0), (1, 1))]).tolist() == [2]
    assert model.top_k((0, 0), k=1)["target"].tolist() == [(1, 1)]


def test_pairs_accept_any_container_and_named_columns():
    network = nx.gnm_random_graph(12, 40, seed=0, directed=True)
    model = LinkPredictor("katz_score").fit(network)
    table = model.top_k(pairs=nx.non_edges(network))
    assert len(table) > 20 and model.top_k(network.nodes, k=99)["score"].size == len(table)
    assert (
        model.score_pairs(table[["score", "target", "source"]]).tolist() == table["score"].tolist()
    )


def test_node_lookup_normalises_unicode():
    model = LinkPredictor("common_neighbours").fit(nx.path_graph(["Zo\u00eb", "b", "c"]))
    assert model.top_k("Zoe\u0308")["source"].tolist() == ["Zo\u00eb"]


def test_estimators_reject_invalid_requests(monkeypatch):
    model = LinkPredictor("katz").fit(nx.les_miserables_graph())
    with pytest.raises(HopeppError, match="nearest: 'Valjean'"):
        model.top_k("valjan")
    with pytest.raises(HopeppError, match="m×2"):
        model.score_pairs(["Valjean", "Cosette"])
    with pytest.raises(HopeppError, match="alpha has no effect on katz"):
        LinkPredictor("katz", alpha=0.5).fit(nx.path_graph(9))
    with pytest.raises(HopeppError, match="unknown proximity 'prone'"):
        HOPE(proximity="prone").fit(nx.path_graph(300))
    with pytest.raises(HopeppError, match="all_nodes and per_node are mutually exclusive"):
        model.top_k(all_nodes=True, per_node=2)
