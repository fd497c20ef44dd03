import os
from pathlib import Path

import networkx as nx
import pytest
from hypothesis import settings

# The pytest-xdist workers inherit this, and each runs on one core.
os.environ.setdefault("OMP_NUM_THREADS", "1")

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=40)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def data_directory():
    """The directory of third-party networks and reference values."""
    directory = os.environ.get("HOPEPP_TEST_DATA")
    if not directory:
        pytest.skip("HOPEPP_TEST_DATA does not name the directory of third-party test data")
    return Path(directory).resolve()


@pytest.fixture
def edge_file(tmp_path):
    """A CSV file of a small real network with named nodes."""
    path = tmp_path / "edges.csv"
    nx.to_pandas_edgelist(nx.les_miserables_graph()).to_csv(path, index=False)
    return path
