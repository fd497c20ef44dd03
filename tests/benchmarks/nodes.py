"""Print the tables of docs/performance.md on seed sets and label prediction.

HOPEPP_TEST_DATA=<directory> uv run python tests/benchmarks/nodes.py [seeds] [labels]
"""

import os
from pathlib import Path
from time import perf_counter

import numpy as np
import pandas as pd
from timing import print_table, run_sections

from hopepp import classify, rank_nodes, read_graph
from hopepp.io.read.nodes.labels import read_labels

DIRECTORY = Path(os.environ["HOPEPP_TEST_DATA"])
LABELLED_NETWORKS = {
    "Flickr": ("datasets/Flickr.mat", "datasets/Flickr.mat"),
    "BlogCatalog": ("graphs/BlogCatalog.mat", "graphs/BlogCatalog.mat"),
    "Pubmed": ("graphs/pubmed.edge", "graphs/pubmed.label"),
    "Proteins": ("graphs/node2vec_PPI.edgelist", "graphs/node2vec_PPI_labels.txt"),
}


def read_disease_genes():
    """Return Hetionet's gene interactions, and the genes of each disease that has 30 among them."""
    edges = pd.read_csv(DIRECTORY / "typed/hetionet_edges.tsv.gz", sep="\t")
    graph = read_graph(edges[edges["metaedge"] == "GiG"][["source", "target"]])
    genes = edges[(edges["metaedge"] == "DaG") & edges["target"].isin(graph.names)]
    sets = genes.groupby("source")["target"].agg(sorted)
    return graph, sets[sets.map(len) >= 30].to_dict()


def measure_recall(graph, sets, draw, method):
    """Hide a fifth of each set, and return the mean recall in the top 100 and the seconds."""
    rng = np.random.default_rng(draw)
    parts = {name: np.split(rng.permutation(x), [len(x) // 5]) for name, x in sets.items()}
    start_time = perf_counter()
    table = rank_nodes(graph, {name: seeds for name, (_, seeds) in parts.items()}, method=method)
    seconds, lists = perf_counter() - start_time, table.groupby("set")["node"].agg(list)
    return np.mean([np.isin(hidden, lists[x]).mean() for x, (hidden, _) in parts.items()]), seconds


def benchmark_seed_sets():
    """Rank disease genes, in five draws."""
    (graph, sets), rows = read_disease_genes(), []
    for method in ("combined", "rwr", "rwr:alpha=0.3"):
        recalls, seconds = zip(
            *(measure_recall(graph, sets, x, method) for x in range(5)), strict=True
        )
        row = {"Method": method, "Recall": f"{np.mean(recalls):.4f}"}
        rows.append(row | {f"{len(sets)} sets, s": f"{np.median(seconds):.0f}"})
    print_table(rows)
    start_time = perf_counter()
    rank_nodes(graph, max(sets.values(), key=len), p_values=True)
    print(f"The largest set with p-values: {perf_counter() - start_time:.0f} s")


def benchmark_labels():
    """Micro-F1 with half of the labelled nodes in training, in three repeats."""
    methods, rows = ["hopepp", "rwr", "katz", "prone", "label_propagation", "combined"], []
    for name, paths in LABELLED_NETWORKS.items():
        graph, settings = read_graph(DIRECTORY / paths[0]), {"repeats": 3, "fractions": [0.5]}
        table = classify(graph, DIRECTORY / paths[1], methods, **settings)
        row = {"Network": name, **table.groupby("method", sort=False)["micro_f1"].mean().round(3)}
        labels = read_labels(DIRECTORY / paths[1], graph)
        nodes = np.random.default_rng(0).permutation(graph.names[labels.rows])
        shuffled = {
            x: np.flatnonzero(y).tolist() for x, y in zip(nodes, labels.indicator, strict=True)
        }
        row["Shuffled"] = round(
            classify(graph, shuffled, ["combined"], **settings)["micro_f1"].mean(), 3
        )
        # Chance: every node gets the commonest classes, as many as it has.
        ranked = labels.indicator[:, np.argsort(-labels.indicator.sum(axis=0))]
        is_guessed = np.arange(ranked.shape[1]) < ranked.sum(axis=1, keepdims=True)
        rows.append(row | {"Commonest": round(ranked[is_guessed].mean(), 3)})
    print_table(rows)


if __name__ == "__main__":
    run_sections(seeds=benchmark_seed_sets, labels=benchmark_labels)
