"""Random graphs in other libraries' output formats are read exactly or rejected."""

import csv
import io
import json
import shutil

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from hopepp import HopeppError, read_graph

NAMING_SCHEMES = {
    "from 0": lambda i: i,
    "from 1": lambda i: i + 1,
    "ids": lambda i: 1000 + 37 * i,
    "genes": lambda i: f"{'ABCDEFG'[i % 7]}KT{i}",
    "words": lambda i: "".join("bcdfgklmnp"[int(digit)] + "o" for digit in str(i + 10)).title(),
}


@st.composite
def generate_graphs(draw, bipartite=False):
    """Generate sparse graphs with at least one cycle and occasional isolated nodes."""
    rng = np.random.default_rng(draw(st.integers(0, 10**6)))
    n, name = (
        rng.integers(10, 60).item(),
        NAMING_SCHEMES[draw(st.sampled_from(list(NAMING_SCHEMES)))],
    )
    seed, m = rng.integers(10**6).item(), rng.integers(n + 2, 2 * n).item()
    if bipartite:
        n_columns = rng.integers(6, 30).item()
        network = nx.bipartite.gnmk_random_graph(n, n_columns + (n == n_columns), m, seed)
    else:
        network = nx.gnm_random_graph(n, m, seed)
    weights = draw(st.sampled_from([np.ones(m, int), rng.integers(1, 9, m), rng.random(m) + 0.01]))
    nx.set_edge_attributes(
        network, dict(zip(network.edges, weights.tolist(), strict=True)), "weight"
    )
    return nx.relabel_nodes(network, name)


def build_matrix_frame(network):
    """Return the adjacency matrix, or the biadjacency matrix if `network` is bipartite."""
    table = nx.to_pandas_adjacency(network)
    table = table.astype(int) if (table % 1 == 0).all(axis=None) else table
    sides = np.array([side for _, side in network.nodes(data="bipartite")])
    return table if sides[0] is None else table.loc[sides == 0, sides == 1]


def build_edge_frame(network, columns):
    """Return the edge list with the columns that the letters of `columns` select, as in "tuv"."""
    edges, rng = nx.to_pandas_edgelist(network), np.random.default_rng(0)
    available = {
        "u": edges["source"],
        "v": edges["target"],
        "w": edges["weight"],
        "i": edges.index,
        "l": rng.integers(1, 3, len(edges)),
        "r": rng.choice(["binds", "inhibits"], len(edges)),
        "t": 1_500_000_000 + np.sort(rng.integers(10**6, size=len(edges))),
    }
    return pd.DataFrame({letter: available[letter] for letter in columns})


def create_headerless_writer(columns, separator=" "):
    return lambda g, p: build_edge_frame(g, columns).to_csv(
        p, sep=separator, header=False, index=False
    )


def write_with_count_line(network, path):
    numbered = nx.convert_node_labels_to_integers(network)
    assume(numbered.degree(0))  # Otherwise the index base (0 or 1) is ambiguous.
    rows = "".join(f"{u} {v}\n" for u, v in numbered.edges)
    path.write_text(f"{len(network)} {network.size()}\n{rows}")


def create_archive_writer(archive_format):
    def write_archive(network, path):
        (directory := path.with_name("inside")).mkdir(exist_ok=True)
        (directory / "README.txt").write_text("A network.")
        nx.to_pandas_edgelist(network).to_csv(directory / "edges.csv", index=False)
        shutil.move(shutil.make_archive(path, archive_format, directory), path)

    return write_archive


def write_workbook(table, path, **options):
    table.to_excel(buffer := io.BytesIO(), **options)
    path.write_bytes(buffer.getvalue())


R_QUOTING = {"quoting": csv.QUOTE_NONNUMERIC}

# What each format preserves: "names" and isolated nodes, the "order" of all nodes but not their
# names, or only the "edges".
EDGE_LISTS = {
    "pandas": ("edges", lambda g, p: nx.to_pandas_edgelist(g).to_csv(p)),
    "R's write.table": (
        "edges",
        lambda g, p: nx.to_pandas_edgelist(g).to_csv(p, sep=" ", index_label=False, **R_QUOTING),
    ),
    "networkx": ("edges", nx.write_edgelist),
    "networkx, weighted": ("edges", nx.write_weighted_edgelist),
    **{
        f"bare {columns}": ("edges", create_headerless_writer(columns, "\t"))
        for columns in ("uv", "uvt", "uvwt", "uvr")
    },
    "count line": ("order", write_with_count_line),
    "zip": ("edges", create_archive_writer("zip")),
    "tar": ("edges", create_archive_writer("gztar")),
}
MATRICES = {
    "pandas matrix": ("names", lambda g, p: build_matrix_frame(g).to_csv(p)),
    "matrix with a corner": (
        "names",
        lambda g, p: build_matrix_frame(g).to_csv(p, index_label="species"),
    ),
    "blanks for zeros": (
        "names",
        lambda g, p: build_matrix_frame(g).replace(0, None).to_csv(p, sep="\t"),
    ),
    "decimal commas": ("names", lambda g, p: build_matrix_frame(g).to_csv(p, sep=";", decimal=",")),
    "TRUE and FALSE": ("names", lambda g, p: (build_matrix_frame(g) > 0).to_csv(p)),
    "R's write.csv": ("names", lambda g, p: build_matrix_frame(g).to_csv(p, **R_QUOTING)),
    "R's matrix": (
        "names",
        lambda g, p: build_matrix_frame(g).to_csv(p, sep=" ", index_label=False, **R_QUOTING),
    ),
    "Excel": ("names", lambda g, p: write_workbook(build_matrix_frame(g).replace(0, None), p)),
    "Excel, bare": (
        "order",
        lambda g, p: write_workbook(build_matrix_frame(g), p, header=False, index=False),
    ),
    "savetxt": ("order", lambda g, p: np.savetxt(p, build_matrix_frame(g))),
    "bare matrix": (
        "order",
        lambda g, p: build_matrix_frame(g).to_csv(p, header=False, index=False),
    ),
}
OTHER_FORMATS = {
    "adjacency list": ("names", nx.write_adjlist),
    "GraphML": ("names", nx.write_graphml),
    "GEXF": ("names", nx.write_gexf),
    "GML": ("names", nx.write_gml),
    "node-link": (
        "names",
        lambda g, p: p.write_text(json.dumps(nx.node_link_data(g, edges="links"))),
    ),
    "Cytoscape": ("names", lambda g, p: p.write_text(json.dumps(nx.cytoscape_data(g)))),
}
UNAMBIGUOUS_FORMATS = EDGE_LISTS | MATRICES | OTHER_FORMATS

AMBIGUOUS_FORMATS = {
    **{
        f"bare {columns}": ("edges", create_headerless_writer(columns))
        for columns in ("iuv", "luv", "tuv", "urv", "ulv", "luvw")
    },
    "one-sided adjacency list": (
        "edges",
        lambda g, p: p.write_text("".join(f"{x}\n" for x in nx.generate_adjlist(g) if " " in x)),
    ),
    "multiline adjacency list": ("names", nx.write_multiline_adjlist),
    "transposed": (
        "edges",
        lambda g, p: build_edge_frame(g, "uv").T.to_csv(p, header=False, index=False),
    ),
    "tuples": ("edges", lambda g, p: p.write_text("".join(f"{edge}\n" for edge in g.edges))),
    "matrix without row names": (
        "order",
        lambda g, p: build_matrix_frame(g).to_csv(p, index=False),
    ),
    "matrix without a header": (
        "order",
        lambda g, p: build_matrix_frame(g).to_csv(p, header=False),
    ),
    "bare with blanks": (
        "order",
        lambda g, p: build_matrix_frame(g).replace(0, None).to_csv(p, header=False, index=False),
    ),
}


def assert_graph_equal(graph, network, preserved):
    names = range(len(network)) if preserved == "order" else map(str, network)
    expected = nx.relabel_nodes(network, dict(zip(network, names, strict=True)))
    actual_names = graph.names.astype(str)
    if preserved == "order":  # Match numbered nodes by ID, and named nodes by index.
        is_numbered = set(actual_names) == set(map(str, expected))
        actual_names = actual_names.astype(int) if is_numbered else np.arange(graph.n_nodes)
    assert set(map(frozenset, actual_names[graph.edges].tolist())) == set(
        map(frozenset, expected.edges)
    )
    assert set(actual_names.tolist()) == {
        n for n, degree in expected.degree if degree or preserved != "edges"
    }


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return tmp_path_factory.mktemp("layouts") / "network"


@pytest.mark.parametrize("format_name", UNAMBIGUOUS_FORMATS)
@settings(max_examples=15)
@given(network=generate_graphs())
def test_unambiguous_format_preserves_graph(path, format_name, network):
    preserved, write = UNAMBIGUOUS_FORMATS[format_name]
    write(network, path)
    assert_graph_equal(read_graph(path), network, preserved)


@pytest.mark.parametrize("format_name", MATRICES)
@settings(max_examples=15)
@given(network=generate_graphs(bipartite=True))
def test_rectangular_table_yields_bipartite_graph(path, format_name, network):
    preserved, write = MATRICES[format_name]
    write(network, path)
    graph = read_graph(path, weight="value")
    assert_graph_equal(graph, network, preserved)
    assert graph.sides.tolist() == [side == 1 for _, side in network.nodes(data="bipartite")]
    expected = nx.to_numpy_array(network, weight=None if "TRUE" in format_name else "weight")
    np.testing.assert_allclose(graph.adjacency.toarray(), expected)


@pytest.mark.parametrize("format_name", AMBIGUOUS_FORMATS)
@settings(max_examples=25)
@given(network=generate_graphs() | generate_graphs(bipartite=True))
def test_ambiguous_format_preserves_graph_or_raises(path, format_name, network):
    preserved, write = AMBIGUOUS_FORMATS[format_name]
    write(network, path)
    try:
        graph = read_graph(path)
    except HopeppError as error:
        assert "parsing failed" not in str(error) and "corrupt" not in str(error)
    else:
        assert_graph_equal(graph, network, preserved)
