"""Print the tables of docs/performance.md on large graphs.

HOPEPP_TEST_DATA=<directory> uv run python tests/benchmarks/scale.py [gowalla] [million] [embedding]
"""

import os
from pathlib import Path
from time import perf_counter

import numpy as np
from networks import OUTPUT_DIRECTORY, generate_edge_file
from timing import measure_command, print_table, run_sections

from hopepp import LinkPredictor, read_graph
from hopepp.sampling.random import EdgeSplitter

K, SAMPLE_SIZE = 10, 200


def benchmark_gowalla():
    """Hold out a tenth of Gowalla's edges, and compare the lists with exhaustive ones."""
    graph = read_graph(Path(os.environ["HOPEPP_TEST_DATA"], "graphs/gowalla.txt.gz"))
    rng, results = np.random.default_rng(1), {}
    (split,) = EdgeSplitter(graph.n_edges // 10).split(graph, [rng])

    def run_timed(label, function, *arguments, **options):
        start_time, result = perf_counter(), function(*arguments, **options)
        results[f"{label}, s"] = f"{perf_counter() - start_time:.0f}"
        return result

    def count_hits(links):
        return int(graph.adjacency[*graph.get_pair_indices(links).T].sum())

    model = run_timed("Fit", LinkPredictor().fit, split.train)
    lists = run_timed(f"Every node's top {K}", model.top_k, k=K, all_nodes=True)
    top = run_timed("The whole graph's top 1,000", model.top_k, k=1000)
    results["Precision@1000"] = count_hits(top) / len(top)
    run_timed("Calibration", model.has_probabilities)
    unique_lists = lists[graph.mark_first_occurrences(graph.get_pair_indices(lists))]
    for label, links in {"top 1,000": top, "nodes' lists": unique_lists}.items():
        expected = model.expected_hits(links).expected
        results[f"Expected and found hits, {label}"] = f"{expected:,.0f}, {count_hits(links):,}"
    nodes = graph.names[rng.choice(np.unique(split.train.edges), SAMPLE_SIZE, replace=False)]
    exhaustive = run_timed(f"{SAMPLE_SIZE} exhaustive lists", model.top_k, nodes, K)
    recall = len(exhaustive.merge(lists, on=["source", "target"])) / len(exhaustive)
    results["Recall of those"] = f"{recall:.3f}"
    print_table({"Measure": key, "Value": value} for key, value in results.items())


def benchmark_million_nodes():
    """Time `predict --all-nodes --top 10` on generated graphs, with reading and the fit."""
    options = "--all-nodes", "--top", K, "-o", OUTPUT_DIRECTORY / "lists.tsv"
    for n_nodes in (10**5, 10**6):
        print_measures(n_nodes, "predict", generate_edge_file(n_nodes), *options)


def benchmark_embedding():
    """Time `embed` on five million nodes at d = 128."""
    output_path = OUTPUT_DIRECTORY / "vectors.npz"
    print_measures(5 * 10**6, "embed", generate_edge_file(5 * 10**6), "-o", output_path)
    output_path.unlink()


def print_measures(n_nodes, *arguments):
    seconds, peak_gb = measure_command(*arguments)
    print(f"{n_nodes:,} nodes: {seconds:.0f} s, {peak_gb:.1f} GB", flush=True)


if __name__ == "__main__":
    run_sections(
        gowalla=benchmark_gowalla, million=benchmark_million_nodes, embedding=benchmark_embedding
    )
