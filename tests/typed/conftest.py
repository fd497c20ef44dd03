import pytest
from processes import ROOT

from hopepp import LinkPredictor, read_graph


@pytest.fixture(scope="session")
def example_paths():
    """The manual's invented triples, in which a drug treats the diseases of its genes."""
    return ROOT / "docs/examples/triples.tsv", ROOT / "docs/examples/nodes.tsv"


@pytest.fixture(scope="session")
def typed_graph(example_paths):
    triples, nodes = example_paths
    return read_graph(triples, node_types=nodes, display_names=nodes)


@pytest.fixture(scope="session")
def predictor(typed_graph):
    return LinkPredictor(target_relation="treats").fit(typed_graph)
