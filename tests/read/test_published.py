"""Published files, checked against independently computed counts."""

import csv

import networkx as nx
import numpy as np
import pytest
from scipy.io import loadmat

from hopepp.errors import HopeppError
from hopepp.io.read.graphs import read_graph
from hopepp.io.read.nodes.labels import read_labels
from hopepp.io.read.nodes.names import rename_nodes
from hopepp.io.read.nodes.pairs import read_splits


def test_formats_match_reference_counts(data_directory):
    with (data_directory / "formats/INDEX.tsv").open() as index:
        rows = list(csv.DictReader(index, delimiter="\t"))
    assert len(rows) >= 14
    for row in rows:
        path, options = data_directory / "formats" / row["file"], {}
        if "chemtab" in path.name:
            with pytest.raises(HopeppError, match=r"--source and --target.*15 'Chemical Name'"):
                read_graph(path)
            options = {"source": "official symbol", "target": 15}
        graph, directed = read_graph(path, **options), read_graph(path, directed=True, **options)
        expected = [int(row[count]) for count in ("nodes", "edges", "arcs")]
        assert [graph.n_nodes, graph.n_edges, directed.n_edges] == expected, path.name


@pytest.mark.parametrize(
    ("file", "n_nodes", "n_edges"),
    [
        ("datasets/DrugBank_DDI.edgelist", 2191, 242027),
        ("datasets/cora.cites", 2708, 5278),
        ("datasets/Flickr.mat", 7575, 239738),
        ("graphs/STRING_PPI.edgelist", 15131, 359776),
        ("graphs/CTD_DDA.edgelist", 12765, 92813),
        ("graphs/node2vec_PPI.edgelist", 3890, 37845),
        ("graphs/BlogCatalog.mat", 5196, 171743),
        ("graphs/pubmed.edge", 19717, 44324),
        ("graphs/lit_bm_17_with_date.tsv", 6047, 12758),
    ],
)
def test_networks_match_reference_counts(data_directory, file, n_nodes, n_edges):
    graph = read_graph(data_directory / file)
    assert (graph.n_nodes, graph.n_edges) == (n_nodes, n_edges)


def test_node_order_and_edges_match_networkx(data_directory):
    graph = read_graph(data_directory / "datasets/cora.cites")
    expected = nx.read_edgelist(data_directory / "datasets/cora.cites")
    assert list(graph.names) == list(expected)
    assert (graph.adjacency != nx.to_scipy_sparse_array(expected)).nnz == 0


def test_time_option_parses_dates(data_directory):
    graph = read_graph(data_directory / "graphs/lit_bm_17_with_date.tsv", time="date")
    assert np.isnan(graph.edge_table.times).sum() == 3
    assert graph.edge_table.times[0] == np.datetime64("2012-05-04", "s").astype(float)


def test_rename_nodes_maps_drugbank_ids(data_directory):
    graph = read_graph(data_directory / "datasets/DrugBank_DDI.edgelist")
    assert rename_nodes(graph, data_directory / "datasets/node_list.txt").names[0] == "DB01198"


@pytest.mark.parametrize(
    ("network", "file", "shape", "node", "expected"),
    [
        ("node2vec_PPI.edgelist", "node2vec_PPI_labels.txt", (3890, 50), "5", ["2", "9"]),
        ("pubmed.edge", "pubmed.label", (19717, 3), "3", ["3"]),
    ],
)
def test_read_labels_parses_published_files(data_directory, network, file, shape, node, expected):
    graph = read_graph(data_directory / "graphs" / network)
    labels = read_labels(data_directory / "graphs" / file, graph)
    assert labels.indicator.shape == shape
    assert (
        list(np.compress(labels.indicator[graph.get_node_indices([node])[0]], labels.classes))
        == expected
    )


def test_read_labels_parses_mat_file(data_directory):
    path = data_directory / "graphs/BlogCatalog.mat"
    labels = read_labels(path, read_graph(path))
    actual = np.array(labels.classes, int)[labels.indicator.argmax(axis=1)]
    assert np.array_equal(actual, loadmat(path, spmatrix=False)["Label"].ravel())


def test_split_file_yields_full_graph(data_directory):
    path = data_directory / "splits/USAir_split_1.mat"
    graph = read_graph(path)
    ((held_out, negatives),) = read_splits([path], graph)
    assert (graph.n_nodes, graph.n_edges) == (332, 2126)
    assert np.array_equal(held_out + 1, np.unique(np.sort(loadmat(path)["test_pos"]), axis=0))
    assert graph.adjacency[*held_out.T].all()
    assert not graph.adjacency[*negatives.T].any()
