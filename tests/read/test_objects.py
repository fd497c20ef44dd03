import networkx as nx
import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from hopepp import DroppedRowsWarning, Graph, HopeppError
from hopepp.graph.edge_table import EdgeTable
from hopepp.io.read.graphs import read_graph


def test_read_graph_returns_graph_argument_unchanged(write_input):
    graph = read_graph(write_input("a b\n"), directed=True)
    assert graph.directed
    assert read_graph(graph) is graph


@pytest.mark.parametrize(
    "matrix_type", [np.array, sparse.csr_matrix, sparse.coo_array, sparse.lil_array]
)
def test_matrix_determines_direction_and_weights(matrix_type):
    graph = read_graph(matrix_type(np.array([[0, 2], [0, 0]])))
    assert (graph.directed, graph.weighted) == (True, True)
    assert graph.adjacency.toarray().tolist() == [[0, 2], [0, 0]]
    assert [(type(name), name) for name in graph.names] == [(int, 0), (int, 1)]
    unweighted = read_graph(matrix_type(np.array([[False, True], [True, False]])))
    assert (unweighted.directed, unweighted.weighted) == (False, False)


def test_options_override_matrix_defaults():
    graph = read_graph(np.array([[0, 2], [0, 0]]), directed=False, weight=None)
    assert graph.adjacency.toarray().tolist() == [[0, 1], [1, 0]]


def test_read_graph_does_not_mutate_matrix():
    matrix = sparse.csr_array(([1.0, 0.0, 1.0], [1, 0, 1], [0, 3, 3]), shape=(2, 2))
    assert read_graph(matrix).adjacency[0, 1] == 2
    assert (matrix.data.tolist(), matrix.indices.tolist()) == ([1, 0, 1], [1, 0, 1])


@pytest.mark.parametrize(
    "expected", [nx.grid_2d_graph(2, 3), nx.gn_graph(6, seed=0), nx.karate_club_graph()]
)
def test_read_graph_accepts_networkx_graph(expected):
    graph = read_graph(expected)
    assert (list(graph.names), graph.directed) == (list(expected), expected.is_directed())
    assert np.array_equal(graph.adjacency.toarray(), nx.to_numpy_array(expected, weight=None))


def test_weight_option_reads_networkx_weights():
    expected = nx.karate_club_graph()
    assert np.array_equal(
        read_graph(expected, weight="weight").adjacency.toarray(), nx.to_numpy_array(expected)
    )


@pytest.mark.parametrize("names", [[7, 3, 5], ["007", "NA", " x"], [(0, 1), "b", 2]])
def test_frame_reader_preserves_values(names):
    frame = pd.DataFrame({"w": [0.1, 2], "from": names[:2], "to": names[1:]})
    frame["when"] = pd.to_datetime(["1970-01-02", None])
    original = frame.copy()
    graph = read_graph(frame, weight="w", time="when")
    assert [(type(name), name) for name in graph.names] == [(type(name), name) for name in names]
    assert graph.adjacency.data.tolist() == [0.1, 0.1, 2, 2]
    np.testing.assert_array_equal(graph.edge_table.times, [86400, np.nan])
    assert frame.equals(original)


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ([(1, 2)], "unsupported source type list"),
        (np.array([[0, 1], [1, 2], [2, 3]]), "resembles an edge list"),
        (np.ones(3), "expected a 2-D matrix"),
        (np.array([[0, -1], [-1, 0]]), "not negative"),
        (pd.DataFrame([["a", "b"], ["b", None]]), "row 1, column 2: '' is blank"),
        (pd.DataFrame(), "no rows"),
        (nx.empty_graph(3), "no edge"),
    ],
)
def test_read_graph_rejects_invalid_objects(data, message):
    with pytest.raises(HopeppError, match=message):
        read_graph(data)


@pytest.mark.parametrize("network", [nx.les_miserables_graph(), nx.karate_club_graph()])
def test_frame_reader_detects_adjacency_matrix(network):
    graph = read_graph(nx.to_pandas_adjacency(network), weight="value")
    assert list(graph.names) == list(network)
    assert np.array_equal(graph.adjacency.toarray(), nx.to_numpy_array(network))


def test_crosstab_yields_bipartite_graph():
    visits = pd.crosstab(list("aabcc"), list("xyzxw"))
    graph = read_graph(visits)
    assert graph.names[graph.sides].tolist() == list("wxyz") and graph.n_edges == 5


def test_filtered_frame_remains_edge_list():
    frame = nx.to_pandas_edgelist(nx.karate_club_graph()).set_axis(["p", "q", "n"], axis=1)
    assert read_graph(frame.query("n > 2")).n_edges == (frame["n"] > 2).sum()


def test_names_option_accepts_mapping():
    assert list(read_graph(nx.path_graph(2), names={0: "a", 1: "b"}).names) == ["a", "b"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a b\nb a\nb c\n", "1 duplicates"),
        ("a b\nc c\n", "1 loops"),
        ("Our network\nsource,target,weight\na,b,1\n", "skipped line 1 as a title"),
        ("a b\n#c d\nb c\n", "skipped 1 rows"),
    ],
)
def test_dropped_row_emits_warning(write_input, text, message):
    with pytest.warns(DroppedRowsWarning, match=message):
        read_graph(write_input(text))


@pytest.mark.filterwarnings("error")
def test_valid_input_emits_no_warning(write_input):
    assert read_graph(write_input("# A note\nfrom,to\na,b\n")).n_edges == 1
    assert read_graph(1 - np.eye(3)).n_edges == 3


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        ({"names": "ab"}, "2 names for a matrix"),
        ({"names": "aab"}, "two nodes have one name"),
        ({"adjacency": np.ones((3, 3))}, "loops"),
        ({"adjacency": np.eye(3, k=1)}, "not symmetric"),
        ({"adjacency": 2 - 2 * np.eye(3)}, "`weighted` is False"),
        ({"adjacency": np.eye(3) - 1, "weighted": True}, "negative"),
        ({"sides": [0, 1, 1]}, "differ across every edge"),
        ({"edge_table": EdgeTable(np.array([[0, 1]]), np.ones(2), np.ones(2))}, "per time"),
        ({"edge_table": EdgeTable(np.array([[0, 3]]), np.ones(1), np.ones(1))}, "node indices"),
    ],
)
def test_graph_validates_fields(overrides, message):
    valid = {"adjacency": sparse.csr_matrix(1 - np.eye(3)), "names": ["a", "b", "c"]}
    assert Graph(**valid).n_edges == 3
    with pytest.raises(HopeppError, match=message):
        Graph(**valid | overrides)


def test_networkx_reader_rejects_colliding_names():
    with pytest.raises(HopeppError, match="2 nodes convert to the string '1'"):
        read_graph(nx.Graph([(1, 2), ("1", 3)]))
