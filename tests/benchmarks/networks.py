"""The graphs that the benchmark runs on."""

import os
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

FILES = {
    "DrugBank DDI": "datasets/DrugBank_DDI.edgelist",
    "Cora": "datasets/cora.cites",
    "Flickr": "datasets/Flickr.mat",
    "Johns Hopkins": "graphs/JohnsHopkins55.mat",
    "Twitch": "graphs/twitch_DE_edges.csv",
    "HuRI": "benchmarks/interactomes/HuRI.csv",
    "STRING": "graphs/STRING_PPI.edgelist",
    "BlogCatalog": "graphs/BlogCatalog.mat",
    "Pubmed": "graphs/pubmed.edge",
    "Five hubs, 20,000 nodes": "cases/hubs20000.txt",
}
OUTPUT_DIRECTORY = Path("results/speed")


def get_network_path(name):
    return Path(os.environ["HOPEPP_TEST_DATA"], FILES[name]).resolve()


def generate_edge_file(n_nodes):
    """Return the path of a seeded edge list with ten distinct edges per node, in random order.

    Degrees follow a power law with exponent 2.5 and community sizes one with exponent 2, from 200
    nodes up. A fifth of the edges ignore the communities. Names are shuffled, so their order
    gives no cache locality.
    """
    path = OUTPUT_DIRECTORY / f"power_law_{n_nodes}.tsv"
    if not path.exists():
        edges = generate_edges(n_nodes)
        endpoints = [
            pc.binary_join_element_wise("N", pa.array(e).cast(pa.string()), "") for e in edges.T
        ]
        options = csv.WriteOptions(include_header=False, delimiter="\t", quoting_style="none")
        path.parent.mkdir(parents=True, exist_ok=True)
        csv.write_csv(pa.table(endpoints, names=["a", "b"]), path, options)
    return path.resolve()


def generate_edges(n_nodes, seed=0):
    rng = np.random.default_rng(seed)
    return rng.permutation(n_nodes)[_sample_community_edges(n_nodes, 10 * n_nodes, rng)]


def generate_matrix_file(n_nodes):
    """Return the path of a CSV adjacency matrix with node names and a density of 1%."""
    path = OUTPUT_DIRECTORY / f"matrix_{n_nodes}.csv"
    if not path.exists():
        upper = np.triu(np.random.default_rng(0).random((n_nodes, n_nodes)) < 0.01, 1)
        names = [f"N{i}" for i in range(n_nodes)]
        path.parent.mkdir(parents=True, exist_ok=True)
        pd.DataFrame((upper | upper.T).astype(int), names, names).to_csv(path)
    return path


def _sample_community_edges(n_nodes, n_edges, rng):
    weights = np.minimum(1 + rng.pareto(1.5, n_nodes), np.sqrt(n_nodes))
    sizes = np.minimum(200 * (1 + rng.pareto(1.0, n_nodes // 200)), n_nodes / 20).astype(int)
    bounds = np.unique(np.r_[0, np.minimum(np.cumsum(sizes), n_nodes), n_nodes])
    cumulative_weights = np.r_[0, np.cumsum(weights)]

    sample_count = int(1.3 * n_edges)
    sources = (
        cumulative_weights.searchsorted(
            np.sort(rng.uniform(0, cumulative_weights[-1], sample_count))
        )
        - 1
    )
    community = bounds.searchsorted(sources, side="right")
    is_local = rng.random(sample_count) < 0.8
    low = np.where(is_local, cumulative_weights[bounds[community - 1]], 0)
    high = np.where(is_local, cumulative_weights[bounds[community]], cumulative_weights[-1])
    targets = cumulative_weights.searchsorted(rng.uniform(low, high)) - 1
    keys = np.minimum(sources, targets) * n_nodes + np.maximum(sources, targets)
    keys = rng.permutation(np.unique(keys[sources != targets]))[:n_edges]
    return np.column_stack(np.divmod(keys, n_nodes))
