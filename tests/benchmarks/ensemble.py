"""Print the tables of docs/performance.md on the default predictor's speed. It needs git's history.

HOPEPP_TEST_DATA=<directory> uv run python tests/benchmarks/ensemble.py [SECTION ...]
"""

import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import product
from pathlib import Path

import pandas as pd
from networks import OUTPUT_DIRECTORY, generate_edge_file, get_network_path
from timing import measure_command, measure_seconds, print_table, run_sections

from hopepp import LinkPredictor, read_graph

RELEASE = "4c2c18e"
NETWORKS = ["Cora", "HuRI", "Flickr"]
SEEDS = [0, 1, 2]


def prepare_environments(thread_count=1):
    """Return the environment variables that run the release and this tree."""
    directory = (OUTPUT_DIRECTORY / RELEASE).resolve()
    if not directory.exists():
        directory.mkdir(parents=True)
        archive = subprocess.check_output(["git", "archive", RELEASE, "workflow/lib"])
        subprocess.run(["tar", "-x", "-C", directory], input=archive, check=True)
    env = os.environ | {"OMP_NUM_THREADS": str(thread_count)}
    return {"release": env | {"PYTHONPATH": str(directory / "workflow/lib")}, "current": env}


def benchmark_release():
    """Compare the last release → this tree, on two threads: means over three 90/10 splits."""
    versions = prepare_environments(thread_count=2)

    def measure_case(case):
        network, seed, version = case
        arguments = (
            sys.executable,
            Path(__file__).with_name("one_fit.py"),
            get_network_path(network),
            str(seed),
        )
        return json.loads(subprocess.check_output(arguments, env=versions[version]))

    cases = pd.MultiIndex.from_tuples(product(NETWORKS, SEEDS, versions))
    runs = pd.DataFrame(map(measure_case, cases), cases)
    runs.to_csv(OUTPUT_DIRECTORY / "release.csv")
    means, rows = runs.groupby(level=[0, 2]).mean(), []
    for name in NETWORKS:
        baseline, current = means.loc[name, "release"], means.loc[name, "current"]
        row = {"Network": name}
        for key, title in (("fit", "Fit, s"), ("rank", "Rank for 100 nodes, s")):
            row[title] = (
                f"{baseline[key]:.1f} → {current[key]:.1f}, {baseline[key] / current[key]:.1f}×"
            )
        row["AUC"] = f"{baseline['auc']:.4f} → {current['auc']:.4f}"
        rows.append(
            row | {"Precision@500": f"{baseline['precision']:.3f} → {current['precision']:.3f}"}
        )
    print_table(rows)


def benchmark_million_nodes():
    """Time `predict --node` on a million nodes, as a whole process on one thread."""
    arguments = "predict", generate_edge_file(10**6), "--node", "N5"
    with ThreadPoolExecutor(2) as pool:
        runs = pool.map(
            lambda env: measure_command(*arguments, env=env), prepare_environments().values()
        )
    print_table(
        {"Version": version, "Seconds": f"{seconds:.0f}", "Peak GB": f"{peak_gb:.1f}"}
        for version, (seconds, peak_gb) in zip((RELEASE, "Now"), runs, strict=True)
    )


def benchmark_cpu_contention():
    """Time a fit in seconds, alone and concurrently with a process that occupies one core."""
    rows = []
    for name in NETWORKS[:2]:
        serial, default = (
            partial(LinkPredictor(n_jobs=n).fit, read_graph(get_network_path(name)))
            for n in (1, None)
        )
        times = {"One thread": measure_seconds(serial)[0], "Default": measure_seconds(default)[0]}
        with subprocess.Popen([sys.executable, "-c", "while True: pass"]) as busy_process:
            try:
                times["Default, one core taken"] = measure_seconds(default)[0]
            finally:
                busy_process.kill()
        rows.append({"Network": name} | {key: f"{seconds:.1f}" for key, seconds in times.items()})
    print_table(rows)


def benchmark_node_features():
    """Time a fit in seconds on one thread, without and with node features."""
    data_directory, rows = Path(os.environ["HOPEPP_TEST_DATA"]), []
    citeseer, gpcr = data_directory / "benchmarks/citeseer", data_directory / "benchmarks/gpcr"
    networks = {
        "GPCR": (gpcr / "gpcr_admat_dgc.txt", sorted(gpcr.glob("*simmat*"))),
        "Citeseer, with new nodes": (citeseer / "train_pos.txt", citeseer / "features.npz"),
        "Cora": (data_directory / "formats/cora.npz",) * 2,
        **{
            name: (get_network_path(name),) * 2
            for name in ("Johns Hopkins", "BlogCatalog", "Flickr")
        },
    }
    for name, (edges, sources) in networks.items():
        graph = read_graph(edges, features=sources)
        without_features, with_features = (
            measure_seconds(partial(LinkPredictor(method, n_jobs=1).fit, graph), time_budget=8)[0]
            for method in ("ensemble:features=false", "ensemble")
        )
        times = {
            "Without": f"{without_features:.1f}",
            "With": f"{with_features:.1f}",
            "Ratio": f"{with_features / without_features:.2f}",
        }
        rows.append({"Network": name} | times)
    print_table(rows)


if __name__ == "__main__":
    run_sections(
        release=benchmark_release,
        million=benchmark_million_nodes,
        busy=benchmark_cpu_contention,
        features=benchmark_node_features,
    )
