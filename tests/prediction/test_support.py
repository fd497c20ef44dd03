"""Only pairs with support in the data are listed, and evidence counts only simple paths."""

import io

import networkx as nx
import pandas as pd
import pytest
from processes import HOPEPP, run_process

from hopepp import LinkPredictor
from hopepp.methods.registry import METHODS

DEGREE_AWARE_METHODS = {"ensemble", "preferential_attachment"}


@pytest.fixture
def disconnected_network():
    network = nx.Graph(["ab", "bc", "ca", "cd", "xy"])
    network.add_node("z")
    return network


def get_listed_pairs(table):
    return {"".join(sorted(pair)) for pair in table[["source", "target"]].to_numpy()}


@pytest.mark.parametrize("method", sorted(set(METHODS) - {"external", "custom"}))
def test_top_k_omits_isolated_nodes_and_zero_scores(disconnected_network, method, caplog):
    model = LinkPredictor(method).fit(disconnected_network)
    listed_pairs = get_listed_pairs(model.top_k(k=100))
    cross_component_pairs = {u + v for u in "abcd" for v in "xy"}
    if method in DEGREE_AWARE_METHODS:
        assert listed_pairs == {"ad", "bd"} | cross_component_pairs
    else:
        assert listed_pairs <= {"ad", "bd"}
    assert f"left out {16 - len(listed_pairs)} pairs" in caplog.text
    assert get_listed_pairs(model.top_k(list(disconnected_network), k=100)) == listed_pairs
    assert model.top_k("z", evidence=True).empty


def test_predict_counts_unsupported_pairs(disconnected_network, tmp_path):
    (tmp_path / "g.txt").write_text("a b\nb c\nc a\nc d\nx y\nz z\n")
    (tmp_path / "pairs.txt").write_text("a x\na z\na d\n")
    arguments = "predict", "g.txt", "--pairs", "pairs.txt", "--method", "common_neighbours"
    process = run_process(*HOPEPP, *arguments, cwd=tmp_path)
    assert get_listed_pairs(pd.read_csv(io.StringIO(process.stdout), sep="\t")) == {"ad"}
    assert "left out 2 pairs that the method has no basis for" in process.stderr


@pytest.mark.parametrize("seed", range(3))
def test_isolated_node_ranks_below_supported_candidates(seed):
    network = nx.les_miserables_graph()
    network.add_node("Isolated")
    model = LinkPredictor(random_state=seed).fit(network)
    top_links = model.top_k("Cosette", k=100)
    assert "Isolated" not in set(top_links["target"]) and len(top_links) == 76 - network.degree(
        "Cosette"
    )
    assert model.score_pairs([("Cosette", "Isolated")]) < top_links["score"][1]


def test_directed_star_evidence_has_reverse_arcs_and_no_paths():
    table = LinkPredictor().fit(nx.DiGraph(["ab", "cb", "db"])).top_k("b", evidence=True)
    assert table[["three_step_paths", "via"]].to_numpy().tolist() == [[0, ""]] * 3
    assert table["reverse_arc"].all()


def test_directed_evidence_matches_networkx():
    network = nx.gnm_random_graph(15, 50, seed=0, directed=True)
    table = LinkPredictor("preferential_attachment").fit(network).top_k(k=1000, evidence=True)
    assert len(table) > 100
    for row in table.itertuples():
        paths = nx.all_simple_paths(network, row.source, row.target, cutoff=3)
        assert row.three_step_paths == sum(len(path) == 4 for path in paths)
        assert row.reverse_arc == network.has_edge(row.target, row.source)
        shared = nx.common_neighbors(network.to_undirected(), row.source, row.target)
        assert row.shared_neighbours == len(shared)
