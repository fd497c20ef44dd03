"""Print the tables of docs/performance.md on expected hits and their cost.

HOPEPP_TEST_DATA=<directory> uv run python tests/benchmarks/calibration.py [hits] [new] [cost]
"""

import os
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
from networks import OUTPUT_DIRECTORY, get_network_path
from timing import measure_command, print_table, run_sections

from hopepp import LinkPredictor, read_graph
from hopepp.api.hit_counts import count_hits
from hopepp.sampling.random import EdgeSplitter

DATA_DIRECTORY = Path(os.environ["HOPEPP_TEST_DATA"])
NETWORKS = {
    "HuRI": (get_network_path("HuRI"), {}),
    "Arabidopsis": (DATA_DIRECTORY / "benchmarks/interactomes/Arabidopsis.csv", {}),
    "Cora": (get_network_path("Cora"), {}),
    "DrugBank DDI": (get_network_path("DrugBank DDI"), {}),
    "CTD_DDA": (DATA_DIRECTORY / "graphs/CTD_DDA.edgelist", {}),
    "Bitcoin OTC, directed": (
        DATA_DIRECTORY / "graphs/soc-sign-bitcoinotc.csv",
        {"directed": True},
    ),
}
GPCR = DATA_DIRECTORY / "benchmarks/gpcr"
FEATURE_NETWORKS = {
    "GPCR drugs": (GPCR / "gpcr_admat_dgc.txt", sorted(GPCR.glob("*simmat*"))),
    "Cora": (DATA_DIRECTORY / "formats/cora.npz",) * 2,
    "Johns Hopkins": (get_network_path("Johns Hopkins"),) * 2,
}


def compare_hit_counts(name):
    path, options = NETWORKS[name]
    graph = read_graph(path, **options)
    splitter = EdgeSplitter(graph.n_edges // 10, groups_opposite_arcs=False)
    (split,) = splitter.split(graph, [np.random.default_rng(1)])
    format_cell = "{expected:.0f} ({low} to {high}), {found}".format_map
    rows = count_hits(split, "ensemble", 0, 1, is_calibrated=True)
    return {"Network": name} | {f"Top {row['top']:,}": format_cell(row) for row in rows}


def benchmark_expected_hits():
    """Compare expected hits (95% interval) with observed hits, with 10% of the edges held out."""
    with ProcessPoolExecutor() as pool:
        print_table(pool.map(compare_hit_counts, NETWORKS))


def compare_new_node_hits(name):
    path, features = FEATURE_NETWORKS[name]
    graph, totals = read_graph(path, features=features), {1: np.zeros(2), 10: np.zeros(2)}
    # In a bipartite graph, the larger side is held out.
    sides = np.ones(graph.n_nodes, bool) if graph.sides is None else graph.sides
    nodes = np.flatnonzero(sides == (sides.mean() > 0.5))
    folds = np.array_split(np.random.default_rng(1).permutation(nodes), 10)
    for fold in folds[: 1 + 500 // len(folds[0])]:
        train = graph.remove_edges(graph.edges[np.isin(graph.edges, fold).any(axis=1)])
        model = LinkPredictor(n_jobs=1).fit(train)
        for k, total in totals.items():
            links = model.top_k(graph.names[fold].tolist(), k)
            found = graph.adjacency[*graph.get_pair_indices(links).T].sum()
            total += model.expected_hits(links).expected, found
    return {"Nodes": name} | {f"Top {k}": "{:.0f}, {:.0f}".format(*x) for k, x in totals.items()}


def benchmark_new_nodes():
    """Compare expected with observed hits in each new node's list, for a tenth of the nodes."""
    with ProcessPoolExecutor() as pool:
        print_table(pool.map(compare_new_node_hits, FEATURE_NETWORKS))


def benchmark_cost():
    """Time `predict`, in seconds per process."""
    rows, page = [], ("--probability", "--report", OUTPUT_DIRECTORY / "page.html")
    OUTPUT_DIRECTORY.mkdir(parents=True, exist_ok=True)
    for name in ("football", "capitalist", "euroroad", "celegans", "openflights", "soc-advogato"):
        path, model = DATA_DIRECTORY / f"corpus/{name}.txt.gz", OUTPUT_DIRECTORY / "model.hopepp"
        measure_command("fit", path, "-o", model)
        jobs = {"List": [path], "With probabilities and a report": [path, *page]}
        jobs["The same from a model file"] = [model, *page]
        times = {key: measure_command("predict", *job)[0] for key, job in jobs.items()}
        rows.append({"Network": name} | {key: f"{x:.1f}" for key, x in times.items()})
    print_table(rows)


if __name__ == "__main__":
    run_sections(hits=benchmark_expected_hits, new=benchmark_new_nodes, cost=benchmark_cost)
