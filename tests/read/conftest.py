import pytest

from hopepp.io.read.graphs import read_graph


@pytest.fixture(scope="session")
def write_input(tmp_path_factory):
    """Function that writes text or bytes to a file, overwriting any of the same name."""
    directory = tmp_path_factory.mktemp("inputs")

    def write_file(content, name="edges.txt"):
        (directory / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return directory / name

    return write_file


@pytest.fixture(scope="session")
def read_content(write_input):
    return lambda content, name="edges.txt", **options: read_graph(
        write_input(content, name), **options
    )


@pytest.fixture(scope="session")
def get_named_edges():
    """Function that maps a graph's edges, as pairs of names, to their weights."""
    return lambda graph: {
        (graph.names[u], graph.names[v]): graph.adjacency[u, v] for u, v in graph.edges
    }
