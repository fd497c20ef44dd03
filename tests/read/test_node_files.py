"""Pairs, splits, labels, names and vectors, which all refer to a graph's nodes."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import io, sparse

from hopepp.errors import HopeppError
from hopepp.io.read.graphs import read_graph
from hopepp.io.read.nodes.labels import read_labels
from hopepp.io.read.nodes.names import rename_nodes
from hopepp.io.read.nodes.pairs import read_pairs, read_splits
from hopepp.io.read.nodes.vectors import read_vectors

NAMES = ["a", "b c", "=d", "#é"]


@pytest.fixture(scope="module")
def graph():
    return read_graph(pd.DataFrame({"source": NAMES[:-1], "target": NAMES[1:]}))


@pytest.mark.parametrize("header", ["", "source\ttarget\n", "First one\tSecond one\n"])
def test_pairs_keep_order_and_repeats(write_input, graph, header):
    pairs = read_pairs(write_input(header + "'=d\ta\n#e\u0301\tb c\n=d\ta\n"), graph)
    assert pairs.tolist() == [[2, 0], [3, 1], [2, 0]]


def read_split(path, graph):
    return read_splits([path], graph)[0]


def test_split_table_yields_edges_and_negatives(write_input, graph):
    held_out, negatives = read_split(write_input("source,target,label\na,b c,1\na,=d,0\n"), graph)
    assert (held_out.tolist(), negatives.tolist()) == ([[0, 1]], [[0, 2]])
    held_out, negatives = read_split(write_input("a,b c\n"), graph)
    assert (held_out.tolist(), negatives) == ([[0, 1]], None)


@pytest.mark.parametrize(("edges", "rows"), [("3 2\n2 1\n", [[1, 2]]), ("0 1\n1 2\n", [[0, 1]])])
def test_matlab_split_uses_one_based_ids(tmp_path, read_content, edges, rows):
    io.savemat(tmp_path / "split.mat", {"test_pos": [[1, 2]]})
    held_out, negatives = read_split(tmp_path / "split.mat", read_content(edges))
    assert (held_out.tolist(), negatives) == (rows, None)


def assert_labels(labels):
    assert (labels.rows.tolist(), labels.classes) == ([0, 2], ["1", "2"])
    assert labels.indicator.tolist() == [[True, True], [False, True]]


@pytest.mark.parametrize(
    "text",
    [
        "=d 2\na 2 1 \n",
        "node,label\na,1\n=d,2\na,2\nb c,\n",
        "id,age,class\na,9,1\na,9,2\n=d,7,2\n",
        "class,node\n1,a\n2,a\n2,=d\n",
        ",group,age,name\n0,1,9,a\n1,2,9,a\n2,2,7,=d\n",
        "Id,Label,modularity_class\na,First,1\na,Second,2\n=d,Third,2\n",
    ],
)
def test_read_labels_parses_table_layouts(write_input, graph, text):
    assert_labels(read_labels(write_input(text), graph))


def test_read_labels_accepts_dict_and_series(graph):
    assert_labels(read_labels({"=d": 2, "a": [2, 1], "b c": None}, graph))
    assert_labels(read_labels(pd.Series([1, 2, 2, None], ["a", "a", "=d", "b c"]), graph))


def test_read_labels_accepts_indicator_matrix(tmp_path):
    io.savemat(tmp_path / "g.mat", {"group": sparse.csc_array([[0, 1, 1], [0, 0, 0], [0, 0, 1]])})
    assert_labels(read_labels(tmp_path / "g.mat", read_graph(1 - np.eye(3))))


def test_single_column_labels_follow_node_names(write_input, read_content):
    labels = read_labels(write_input("x\ny\ny\n", "labels.txt"), read_content("2 1\n1 0\n"))
    assert labels.indicator.argmax(axis=1).tolist() == [1, 1, 0]


def test_rename_nodes_applies_name_table(write_input, graph):
    table = write_input("old,new\n#é,NA\nother,0\na,1\nb c,2\n=d,3\n")
    assert list(rename_nodes(graph, table).names) == ["1", "2", "3", "NA"]


VECTORS = pd.DataFrame([[1, 2], [3.5, 4], [5, 6]], ["#é", "b c", "'=d"])
VECTOR_WRITERS = {
    "v.txt": lambda path: path.write_text("3 2\n#é 1 2\nb_c 3.5 4\n=d 5 6\n", encoding="utf-8"),
    "w2v.txt": lambda path: path.write_text("4 2\n</s> 9 9\n#é 1 2\nb_c 3.5 4\n=d 5 6\n", "utf-8"),
    "v.csv": VECTORS.to_csv,
    "v.tsv": lambda path: VECTORS.to_csv(path, sep="\t", header=False),
    "named.tsv": lambda path: VECTORS.to_csv(path, sep="\t", index_label="node"),
    "v.parquet": VECTORS.rename(columns=str).to_parquet,
    "v.npz": lambda path: np.savez(path, names=list(VECTORS.index), embedding=VECTORS),
}


@pytest.mark.parametrize("name", VECTOR_WRITERS)
def test_read_vectors_follows_graph_order(tmp_path, graph, name, caplog):
    VECTOR_WRITERS[name](tmp_path / name)
    with caplog.at_level("INFO", "hopepp"):
        assert read_vectors(tmp_path / name, graph).tolist() == [[0, 0], [3.5, 4], [5, 6], [1, 2]]
    assert "1 of 4 nodes have no vector" in caplog.text


def read_names(path, graph):
    return rename_nodes(graph, path)


@pytest.mark.parametrize(
    ("reader", "text", "message"),
    [
        (read_pairs, "b_c,a\na,=d\n", "line 1: no node is named 'b_c'; nearest: 'b c'"),
        (read_pairs, "a\n=d\n", "two node names per line"),
        (read_split, "a,=d,2\n", "line 1.*is not a label"),
        (read_split, "a,=d,0\n", "holds out no edge"),
        (read_labels, "z 1\na 1\ny 2\n", r"line 1: no node is named 'z'.*\(2 in all\)"),
        (read_labels, "x\nx\ny\ny\n", "nodes named 0 to 3"),
        (read_labels, "node,x,y\na,0,1\n", "no single column is evidently the label"),
        (read_names, "a,1\n", "'b c' has no new name"),
        (read_names, "a,1\na,2\n", "line 2.*another new name"),
        (read_names, "a,1\nb c,1\n=d,2\n#é,3\n", "2 nodes would be named '1'"),
        (read_vectors, "a,1\nz,2\n", "line 2: no node is named 'z'"),
        (read_vectors, "a,1\na,2\n", "line 2: 'a' is a duplicate"),
        (read_vectors, "2 2\na 1 2\n", "declares 2 vectors"),
        (read_vectors, "1 2\na 1\n", "line 2 is not a name and 2 numbers"),
        (read_vectors, "1 2\na 1 nan\n", "line 2 contains NaN"),
        (read_vectors, "0 2\n", "no vectors"),
    ],
)
def test_node_readers_reject_invalid_input(write_input, graph, reader, text, message):
    with pytest.raises(HopeppError, match=f"input.txt: .*{message}"):
        reader(write_input(text, "input.txt"), graph)


@settings(max_examples=300)
@given(
    st.lists(st.sampled_from([*NAMES, *',\t \n\n"#01', "node", "label"]), max_size=14).map("".join),
    st.sampled_from([read_pairs, read_split, read_labels, read_names, read_vectors]),
)
def test_arbitrary_text_yields_result_or_specific_error(write_input, graph, text, reader):
    try:
        assert reader(write_input(text), graph) is not None
    except HopeppError as error:
        assert "parsing failed" not in str(error)
