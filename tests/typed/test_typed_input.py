"""Relations and node types, as each format gives them."""

import json

import networkx as nx
import pandas as pd
import pytest
from click.testing import CliRunner

from hopepp import DroppedRowsWarning, HopeppError, LinkPredictor, evaluate, read_graph
from hopepp.cli import main

TRIPLES = [
    ("a", "treats", "x"),
    ("a", "causes", "x"),
    ("b", "treats", "y"),
    ("x", "resembles", "y"),
]
TYPES = {"a": "drug", "b": "drug", "x": "disease", "y": "disease"}


def list_triples(graph):
    edges, names = graph.relations.distinct_edges, graph.relations.names
    rows = zip(graph.names[edges.pairs].tolist(), edges.relations, strict=True)
    return sorted((source, names[code], target) for (source, target), code in rows)


def write_rows(path, rows, separator="\t"):
    path.write_text("".join(separator.join(row) + "\n" for row in rows))
    return path


def build_multigraph():
    graph = nx.MultiDiGraph()
    graph.add_nodes_from((name, {"kind": kind}) for name, kind in TYPES.items())
    graph.add_edges_from((u, v, {"relation": relation}) for u, relation, v in TRIPLES)
    return graph


@pytest.mark.parametrize(
    ("name", "header", "options"),
    [
        ("t.tsv", [("source", "Relation", "target")], {}),
        ("t.tsv", [("head", "edge_type", "tail")], {}),
        ("t.tsv", [("source", "verb", "target")], {"relation": "verb"}),
        ("t.tsv", [], {"relation": 2}),
        ("t.sif", [], {}),
    ],
)
def test_table_gives_triples(tmp_path, name, header, options):
    graph = read_graph(write_rows(tmp_path / name, header + TRIPLES), directed=True, **options)
    assert list_triples(graph) == sorted(TRIPLES) and graph.n_edges == 3


@pytest.mark.parametrize("kind", ["attributes", "keys", "graphml"])
def test_multigraph_gives_triples_and_types(tmp_path, kind):
    source = build_multigraph()
    if kind == "keys":
        source.remove_edges_from(list(source.edges))
        source.add_edges_from((u, v, relation, {}) for u, relation, v in TRIPLES)
    if kind == "graphml":
        nx.write_graphml(source, source := tmp_path / "t.graphml")
    graph = read_graph(source, directed=True, node_types="kind")
    assert list_triples(graph) == sorted(TRIPLES)
    assert graph.describe()["relations"]["treats"]["types"] == [["drug", "disease"]]


def test_type_table_adds_nodes_and_names_relations():
    graph = read_graph(nx.Graph([("a", "x"), ("x", "y")]), node_types=TYPES)
    assert graph.describe()["node_types"] == {"disease": 2, "drug": 2}
    assert graph.relations.names == ("disease-disease", "disease-drug")


def test_inferred_types_equal_given_types(example_paths, typed_graph):
    inferred = read_graph(example_paths[0])
    given = typed_graph.relations.node_types[: inferred.n_nodes]
    assert (pd.factorize(inferred.relations.node_types)[0] == pd.factorize(given)[0]).all()


def test_only_repeated_triple_is_duplicate():
    frame = pd.DataFrame(TRIPLES + TRIPLES[:1], columns=["source", "relation", "target"])
    with pytest.warns(DroppedRowsWarning, match="dropped 1 duplicates"):
        read_graph(frame)


def test_undirected_relation_has_both_arcs():
    graph = read_graph(build_multigraph(), undirected_relations="resembles")
    assert graph.relations.is_directed.tolist() == [True, False, True]
    assert graph.adjacency[*graph.get_node_indices("yx")] == 1 and graph.n_edges == 4


@pytest.mark.parametrize("values", [["Directed", "Undirected"], [1, 2]])
def test_other_type_column_is_not_relations(values):
    frame = pd.DataFrame({"Source": ["a", "b"], "Target": ["b", "c"], "Type": values})
    assert read_graph(frame).relations is None


@pytest.mark.parametrize("run_task", [evaluate, LinkPredictor().fit])
def test_several_relations_require_choice(example_paths, run_task):
    with pytest.raises(HopeppError, match=r"5 relations.*--target-relation.*--merge-relations"):
        run_task(example_paths[0])


@pytest.mark.parametrize(
    ("rows", "types", "target", "message"),
    [
        ([("b", "Treats", "x")], TYPES, "treats", "differ only in letter case"),
        ([("c", "treats", "x")], TYPES, "treats", "1 nodes have no type: 'c'"),
        ([], TYPES | {"b": "Drug"}, "treats", "differ only in letter case"),
        ([], TYPES, "treat", "unknown relation 'treat'"),
    ],
)
def test_bad_typed_input_is_rejected(rows, types, target, message):
    frame = pd.DataFrame(TRIPLES + rows, columns=["source", "relation", "target"])
    with pytest.raises(HopeppError, match=message):
        LinkPredictor(target_relation=target).fit(read_graph(frame, node_types=types))


def test_info_prints_schema(example_paths):
    arguments = ["info", str(example_paths[0]), "--node-types", str(example_paths[1]), "--directed"]
    assert "relation\tbinds\t72\tdrug -> gene\n" in CliRunner().invoke(main, arguments).stdout
    schema = json.loads(CliRunner().invoke(main, [*arguments, "--json"]).stdout)
    assert schema["node_types"] == {"disease": 12, "drug": 36, "gene": 24, "symptom": 8}
