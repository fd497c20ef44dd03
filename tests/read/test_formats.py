"""Each format, written by another library or given as literal text."""

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from scipy import io, sparse

from hopepp.errors import HopeppError
from hopepp.io.read.graphs import read_graph

ARCS = {("NA", "007"): 1.5, ("007", "Zoë, b"): 2.0, ("Zoë, b", "NA"): 3.0}
EXPECTED_GRAPH = nx.DiGraph([(u, v, {"weight": weight}) for (u, v), weight in ARCS.items()])
MATRIX = nx.to_scipy_sparse_array(EXPECTED_GRAPH)
FRAME = nx.to_pandas_edgelist(EXPECTED_GRAPH)


def write_adj_npz(path):
    parts = {
        f"adj_{part}": getattr(MATRIX, part) for part in ("data", "indices", "indptr", "shape")
    }
    np.savez(path, labels=np.array([None]), **parts)


WRITERS = {
    "g.graphml": lambda path: nx.write_graphml(EXPECTED_GRAPH, path),
    "g.gml": lambda path: nx.write_gml(EXPECTED_GRAPH, path),
    "g.net": lambda path: nx.write_pajek(EXPECTED_GRAPH, path),
    "g.parquet": FRAME.to_parquet,
    "g.xlsx": FRAME.to_excel,
    "g.mtx": lambda path: io.mmwrite(path, MATRIX),
    "dense.mtx": lambda path: io.mmwrite(path, MATRIX.toarray()),
    "g.mat": lambda path: io.savemat(path, {"W": MATRIX, "labels": [1, 2, 3]}),
    "csr.npz": lambda path: sparse.save_npz(path, MATRIX),
    "coo.npz": lambda path: sparse.save_npz(path, MATRIX.tocoo()),
    "adj.npz": write_adj_npz,
    "dense.npz": lambda path: np.savez(path, MATRIX.toarray()),
}
NAMES_BY_SUFFIX = {".mtx": list("123"), ".mat": list("012"), ".npz": list("012")}


@pytest.mark.parametrize("name", WRITERS)
def test_format_detection_needs_no_suffix(tmp_path, name):
    path = tmp_path / name
    WRITERS[name](path)
    (tmp_path / "download").write_bytes(path.read_bytes())
    for copy in (path, tmp_path / "download"):
        graph = read_graph(copy, directed=True, weight="Weight")
        assert list(graph.names) == NAMES_BY_SUFFIX.get(path.suffix, list(EXPECTED_GRAPH))
        assert np.array_equal(graph.adjacency.toarray(), MATRIX.toarray())
    assert np.array_equal(read_graph(path).adjacency.toarray(), 1 - np.eye(3))


def test_sif_supports_multiple_targets_and_isolated_nodes(read_content, get_named_edges):
    graph = read_content("a 1\tbinds\tb\tc\nlone node\n", "g.sif")
    assert list(graph.names) == ["a 1", "b", "c", "lone node"]
    assert set(get_named_edges(graph)) == {("a 1", "b"), ("a 1", "c")}


def test_pajek_mixes_arcs_and_edges(read_content, get_named_edges):
    graph = read_content(
        '*Vertices 4\n1 "a"\n*Arcslist\n1 2 3\n*Edges\n2 3 2.5\n', directed=True, weight="weight"
    )
    assert get_named_edges(graph) == {
        ("a", "2"): 1,
        ("a", "3"): 1,
        ("2", "3"): 2.5,
        ("3", "2"): 2.5,
    }
    assert graph.n_nodes == 4


def test_two_mode_pajek_has_sides(read_content):
    assert read_content("*Vertices 3 2\n*Edges\n1 3\n2 3\n").sides.tolist() == [False, False, True]


def test_repeated_labels_do_not_merge_nodes(read_content):
    text = 'graph [ node [ id 1 label "x" ] node [ id 2 label "x" ] edge [ source 1 target 2 ] ]'
    assert list(read_content(text).names) == ["1", "2"]


def test_two_colouring_assigns_sides(read_content):
    graph = read_content("a pp b\nc pp b\nd pp e\n", "g.sif", bipartite=True)
    assert graph.sides.tolist() == [False, True, False, False, True]
    with pytest.raises(HopeppError, match="odd length"):
        read_content("a pp b c\nb pp c\n", "g.sif", bipartite=True)


def test_rectangular_matrix_yields_bipartite_graph(tmp_path):
    io.mmwrite(tmp_path / "g.mtx", sparse.csr_array([[1, 0, 1], [0, 1, 0]]))
    graph = read_graph(tmp_path / "g.mtx")
    assert graph.edges.tolist() == [[0, 2], [0, 4], [1, 3]]
    assert graph.sides.tolist() == [False, False, True, True, True]


def test_key_selects_matrix(tmp_path):
    io.savemat(tmp_path / "g.mat", {"old": MATRIX, "new": 1 - np.eye(4)})
    with pytest.raises(HopeppError, match=r"--key from: old \(3×3\), new \(4×4\)"):
        read_graph(tmp_path / "g.mat")
    assert read_graph(tmp_path / "g.mat", key="new").n_edges == 6


def test_workbook_reader_selects_largest_sheet_and_keeps_integers(tmp_path):
    with pd.ExcelWriter(tmp_path / "g.xlsx") as workbook:
        pd.DataFrame({"from": ["x"], "to": ["y"]}).to_excel(
            workbook, sheet_name="notes", index=False
        )
        pd.DataFrame({"from": [1, 2], "to": [2, 3]}).to_excel(workbook, startrow=2, startcol=1)
    assert list(read_graph(tmp_path / "g.xlsx").names) == ["1", "2", "3"]
    assert list(read_graph(tmp_path / "g.xlsx", key="notes").names) == ["x", "y"]
