"""Ranking from seed sets, and label prediction."""

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from processes import run_snakemake, write_study
from scipy.stats import false_discovery_control, kstest

from hopepp import HopeppError, classify, predict_labels, rank_nodes, read_graph
from hopepp.cli import main
from hopepp.io.write.tsv import read_table

NOVEL = nx.les_miserables_graph()
SEEDS = {"Myriel": 3.0, "Marius": 1.0}
BLOCKS = nx.planted_partition_graph(6, 100, 0.06, 0.008, seed=0)


@pytest.mark.parametrize("directed", [False, True])
def test_rwr_equals_personalised_pagerank(directed):
    network = nx.DiGraph(list(NOVEL.edges(data=True))) if directed else NOVEL
    table = rank_nodes(read_graph(network, weight="weight"), SEEDS, None, method="rwr")
    expected = nx.pagerank(network, personalization=SEEDS, tol=1e-14, max_iter=1000)
    assert np.allclose(table["score"], table["node"].map(expected), rtol=1e-7)
    assert set(table["node"]) == {x for x in network if expected[x] > 1e-10} - set(SEEDS)


@pytest.mark.parametrize("method", ["hopepp", "katz:beta=0.05"])
def test_propagation_and_top_seeds_equal_dense_inverse(method):
    adjacency, identity = nx.to_numpy_array(NOVEL, weight=None), np.eye(len(NOVEL))
    matrix = np.linalg.inv(identity - 0.05 * adjacency) - identity
    if method == "hopepp":
        matrix = 0.15 * np.linalg.inv(1.5 * identity - 0.85 * adjacency / adjacency.sum(1)[:, None])
    terms = pd.DataFrame(matrix, NOVEL, NOVEL).loc[list(SEEDS)].mul([1.5, 0.5], axis=0)
    table = rank_nodes(NOVEL, SEEDS, 30, method=method)
    assert np.allclose(table["score"], terms.sum()[table["node"]])
    assert table["seeds"].str.split("; ").str[0].tolist() == terms.idxmax()[table["node"]].tolist()


def test_recall_check_tells_community_from_random_set():
    sets = {"block": range(50), "random": [*range(0, 600, 12), "absent"], "empty": ["absent"]}
    table = rank_nodes(BLOCKS, sets, 30)
    block, random, empty = table.attrs["sets"]
    assert (table[table["set"] == "block"]["node"] < 100).mean() > 0.8
    assert block["recall"] > 0.6 > 0.3 > max(random["recall"], block["degree_recall"])
    assert random["unknown_seeds"] == "absent" and empty["seeds"] == 0


def test_recall_warning_allows_for_sampling_error(caplog):
    for seeds in [range(50), *np.random.default_rng(0).permutation(600).reshape(-1, 25)[:10]]:
        rank_nodes(BLOCKS, seeds)
    assert caplog.text.count("no clear gain") == 10


def test_bipartite_list_has_side_of_seeds():
    network = nx.davis_southern_women_graph()
    women = network.graph["top"]
    assert set(rank_nodes(network, women[:2])["node"]) == set(women[2:])


def test_random_seed_sets_give_uniform_p_values():
    graph, rng = nx.barabasi_albert_graph(600, 4, seed=0), np.random.default_rng(0)
    chances = np.array([degree for _, degree in graph.degree]) / (2 * len(graph.edges))
    sets = {index: rng.choice(600, 25, replace=False, p=chances).tolist() for index in range(8)}
    table = rank_nodes(graph, sets, None, p_values=True, permutations=200)
    assert kstest(table["p_value"], "uniform").statistic < 0.04
    assert 0.03 < (table["p_value"] <= 0.05).mean() < 0.07
    first = table[table["set"] == "0"]
    assert np.allclose(first["fdr"], false_discovery_control(first["p_value"]))


@pytest.mark.parametrize(
    ("name", "text", "seeds"),
    [
        ("s.txt", "Myriel\nNobody\nMarius\n", list(SEEDS)),
        ("s.txt", "Gene Symbol\nMyriel\nHLA class I\nMarius\n", list(SEEDS)),
        ("s.txt", "Myriel,Marius\n", list(SEEDS)),
        ("s.csv", "Myriel,3\nMarius,1\n", SEEDS),
        ("s.csv", "gene,p,Weight\nMyriel,0.1,3\nMarius,0.2,1\n", SEEDS),
        ("s.csv", "gene,p\nMyriel,0.1\nMarius,0.2\n", list(SEEDS)),
        ("s.csv", "set,gene\na,Myriel\nb,Marius\n", {"a": ["Myriel"], "b": ["Marius"]}),
        ("s.gmt", "a\tabout\tMyriel\nb\t\tMarius\t\n", {"a": ["Myriel"], "b": ["Marius"]}),
    ],
)
def test_seed_files_equal_python_seeds(tmp_path, edge_file, name, text, seeds):
    (tmp_path / name).write_text(text)
    arguments = ["rank", edge_file, "--seeds", tmp_path / name, "-o", tmp_path / "out.parquet"]
    assert CliRunner().invoke(main, list(map(str, arguments))).exit_code == 0
    assert pd.read_parquet(tmp_path / "out.parquet").equals(rank_nodes(edge_file, seeds))


@pytest.mark.parametrize(
    ("seeds", "options", "message"),
    [
        (["Nobody"], {}, "no seed .* is in the graph"),
        ({"Myriel": -1}, {}, "weight must be finite and >= 0, got -1"),
        (["MYRIEL"], {}, "the graph has 'Myriel'"),
        (SEEDS, {"alpha": 0.5}, "alpha has no effect on combined"),
        (SEEDS, {"method": "prone"}, "method must be combined"),
    ],
)
def test_rank_nodes_rejects_invalid_arguments(seeds, options, message):
    with pytest.raises(HopeppError, match=message):
        rank_nodes(NOVEL, seeds, **options)


@pytest.mark.parametrize("kind", ["single", "multiple", "shuffled"])
def test_label_probabilities_match_frequencies(kind):
    nodes = np.random.default_rng(0).permutation(600).tolist()
    owners = nodes if kind == "shuffled" else range(600)
    truth = {
        x: [str(i // 100), *["low"] * (kind == "multiple" and i < 200)]
        for i, x in enumerate(owners)
    }
    table = predict_labels(BLOCKS, {node: truth[node] for node in range(0, 600, 2)}, dim=16)
    table["is_true"] = [row.label in truth[row.node] for row in table.itertuples()]
    best = table.groupby("node", sort=False).first()
    assert set(best.index) == set(range(1, 600, 2)) and best["score"].is_monotonic_decreasing
    assert best["score"].mean() == pytest.approx(best["is_true"].mean(), abs=0.07)
    assert best["is_true"].mean() < 0.23 if kind == "shuffled" else best["is_true"].mean() > 0.85
    assert np.allclose(table.groupby("node")["score"].sum(), 1) == (kind != "multiple")


def test_combined_labels_use_features_that_propagation_lacks():
    labels = {node: node % 3 for node in BLOCKS}
    features = np.eye(3)[list(labels.values())] + np.random.default_rng(0).normal(0, 0.3, (600, 3))
    graph = read_graph(BLOCKS, features=features)
    table = classify(graph, labels, ["label_propagation", "combined"], 16, 1, fractions=[0.5])
    assert table["micro_f1"][0] < 0.45 and table["micro_f1"][1] > 0.9


@pytest.mark.studies
def test_study_tasks_equal_api(tmp_path, edge_file):
    labels = {name: name < "J" for name in list(NOVEL)[::2]}
    pd.Series(labels, name="class").rename_axis("node").to_csv(tmp_path / "labels.csv")
    (tmp_path / "seeds.txt").write_text("\n".join(SEEDS))
    dataset = {"name": "d", "path": "edges.csv", "seeds": "seeds.txt", "labels": "labels.csv"}
    write_study(tmp_path, datasets=[dataset], tasks=["seeds", "labels"], ranking={"top": 7})
    run_snakemake(tmp_path)
    expected = rank_nodes(edge_file, list(SEEDS), 7), predict_labels(edge_file, labels)
    for directory, table in zip(("rankings", "labels"), expected, strict=True):
        written = read_table(tmp_path / "results/mine" / directory / "d.tsv")
        assert np.allclose(written["score"], table["score"], rtol=1e-4)
