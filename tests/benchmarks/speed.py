"""Print the tables of docs/performance.md, and draw its plot.

HOPEPP_TEST_DATA=<directory> uv run python tests/benchmarks/speed.py [SECTION ...]
"""

import os
import tempfile
from functools import partial
from pathlib import Path
from statistics import geometric_mean

import baselines
import networkx as nx
import pandas as pd
from networks import (
    FILES,
    OUTPUT_DIRECTORY,
    generate_edge_file,
    generate_matrix_file,
    get_network_path,
)
from timing import measure_command, measure_seconds, print_table, run_sections

from hopepp import HOPE, read_graph
from hopepp.methods.registry import get_method_title
from hopepp.report.plotting import create_figure

MILLION = 10**6
PROXIMITIES = ("hopepp", "rwr", "katz", "cn", "aa")
# The corpus's six with the most nodes, and Gowalla. docs/performance.md says which were profiled.
REPORTED_FILES = [
    *(
        f"corpus/{name}.txt.gz"
        for name in ("soc-advogato", "bitcoin-otc-positive", "web-california")
    ),
    *(f"corpus/{name}.txt.gz" for name in ("ia-reality", "eva-corporate", "AS-oregon-2")),
    "graphs/gowalla.txt.gz",
]


def benchmark_solver():
    """Time d = 128 on each largest component: seconds, and the speedup over SciPy."""
    files = (Path(os.environ["HOPEPP_TEST_DATA"], name) for name in REPORTED_FILES)
    compare_with_scipy({file.name.split(".")[0]: file for file in files})


def benchmark_profiled_graphs():
    """The same on the graphs that the solver was profiled on."""
    compare_with_scipy({name: get_network_path(name) for name in list(FILES)[:-1]})


def compare_with_scipy(paths):
    rows, walk_speedups = [], []
    for name, path in paths.items():
        graph, row = read_graph(path), {"Network": name}
        graph = graph.extract_subgraph(graph.mark_largest_component())
        for proximity in PROXIMITIES:
            hopepp_time, _ = measure_seconds(
                partial(HOPE(proximity=proximity).fit, graph), time_budget=1
            )
            timeout = max(30, 4 * hopepp_time)
            baseline_time, result = measure_seconds(
                partial(baselines.compute_scipy_eigenpairs, graph.adjacency, proximity, timeout), 1
            )
            speedup = baseline_time / hopepp_time
            row[get_method_title(proximity)] = (
                f"{hopepp_time:.2g} s, {'over ' * (not result)}{speedup:.1f}×"
            )
            walk_speedups += [speedup] * (proximity in PROXIMITIES[:2])
        rows.append(row)
    print_table(rows)
    print(
        f"HOPE++ and RWR: {min(walk_speedups):.1f} to {max(walk_speedups):.1f}×, "
        f"geometric mean {geometric_mean(walk_speedups):.1f}×\n"
    )


def benchmark_graph_shapes():
    """Time d = 128 on 20,000 nodes: seconds, and the ratio to a power-law graph."""
    n, rows = 20_000, []
    regular = {"Ring": nx.cycle_graph, "Chain": nx.path_graph}
    for graph_class, prefix in ((nx.Graph, ""), (nx.DiGraph, "Directed ")):
        graphs = {
            "Power law": read_graph(generate_edge_file(n), directed=graph_class is nx.DiGraph)
        }
        graphs |= {
            name: read_graph(build_graph(n, graph_class)) for name, build_graph in regular.items()
        }
        graphs["Grid"] = read_graph(graph_class(list(nx.grid_2d_graph(125, 160).edges)))
        times = pd.DataFrame(
            {
                get_method_title(proximity): {
                    (prefix + name).capitalize(): measure_seconds(
                        partial(fit, graph), time_budget=0.5
                    )[0]
                    for name, graph in graphs.items()
                }
                for proximity in PROXIMITIES
                for fit in [HOPE(proximity=proximity).fit]
            }
        )
        rows.append(times.map("{:.2g} s, ".format) + (times / times.iloc[0]).map("{:.1f}×".format))
    print_table(pd.concat(rows).rename_axis("Graph").reset_index())


def benchmark_dense_katz():
    """Compare with one dense Katz embedding of Flickr."""
    flickr = read_graph(get_network_path("Flickr"))
    times = {
        "Dense Katz embedding of Flickr": measure_seconds(
            partial(baselines.compute_dense_katz_svd, flickr.adjacency)
        )[0]
    }
    times["The same with hopepp"] = measure_seconds(partial(HOPE(proximity="katz").fit, flickr))[0]
    os.environ["HOPEPP_DATA_MIRROR"] = str(get_network_path("Flickr").parent)
    with tempfile.TemporaryDirectory() as directory:
        times["The whole paper, from nothing"] = measure_command(
            "run", "--cores", 8, cwd=directory
        )[0]
    dense_seconds = next(iter(times.values()))
    print_table(
        {
            "Job": job,
            "Seconds": f"{seconds:.3g}",
            "Dense embeddings": f"{seconds / dense_seconds:.3g}",
        }
        for job, seconds in times.items()
    )


def benchmark_scaling():
    """Time `hopepp embed` from a text file to 128-dimensional vectors in a text file."""
    sizes = [10**4, 3 * 10**4, 10**5, 3 * 10**5, MILLION]
    with tempfile.TemporaryDirectory() as directory:
        runs = [
            measure_command("embed", generate_edge_file(n), "-o", Path(directory, f"{n}.tsv"))
            for n in sizes
        ]
    rows = zip(sizes, runs, strict=True)
    print_table(
        {"Nodes": f"{n:,}", "Seconds": f"{seconds:.1f}", "Peak GB": f"{peak_gb:.2f}"}
        for n, (seconds, peak_gb) in rows
    )
    print(f"Ten times the graph takes {runs[-1][0] / runs[2][0]:.1f} times as long\n")
    title = "hopepp embed, ten edges per node"
    with create_figure([OUTPUT_DIRECTORY / "scaling.png"], title, 1, 2, 2.9) as (_, axes_list):
        for axes, values, label in zip(
            axes_list, zip(*runs, strict=True), ("Seconds", "Peak GB"), strict=True
        ):
            axes.loglog(sizes, values, marker="o", color="#d7191c")
            axes.set(xlabel="Nodes", ylabel=label)
            axes.xaxis.set_major_formatter("{x:,.0f}")
            axes.yaxis.set_major_formatter("{x:g}")
            axes.yaxis.set_minor_formatter(lambda y, _: f"{y:g}" if f"{y:e}"[0] in "25" else "")


def benchmark_commands():
    """Time each command as a whole process."""
    print(f"hopepp --help: {measure_seconds(partial(measure_command, '--help'))[1][0]:.2f} s")
    hopepp_time, baseline_time = (
        measure_seconds(partial(read_file, generate_edge_file(MILLION)))[0]
        for read_file in (read_graph, baselines.read_with_pandas)
    )
    print(
        f"Ten million named edges: read_graph {hopepp_time:.1f} s, pandas {baseline_time:.1f} s\n"
    )
    hopepp_time, baseline_time = (
        measure_seconds(partial(read_file, generate_matrix_file(5000)))[0]
        for read_file in (read_graph, pd.read_csv)
    )
    print(
        f"A 5,000 × 5,000 text matrix: "
        f"read_graph {hopepp_time:.1f} s, pandas {baseline_time:.1f} s\n"
    )
    columns = {}
    graphs = {
        "Cora": get_network_path("Cora"),
        "100,000 nodes": generate_edge_file(10**5),
        "1,000,000 nodes": generate_edge_file(MILLION),
    }
    for name, path in graphs.items():
        names = read_graph(path).names
        with tempfile.TemporaryDirectory() as directory:
            Path(directory, "labels.txt").write_text(
                "".join(f"{n} c{i % 5}\n" for i, n in enumerate(names[:2000]))
            )
            Path(directory, "study.yaml").write_text(
                f"{{datasets: [{{name: g, path: {path}}}], {STUDY_SETTINGS}}}"
            )
            columns[name] = {
                line: "{:.1f} s, {:.1f} GB".format(
                    *measure_command(*line.format(g=path, n=names[0]).split(), cwd=directory)
                )
                for line in COMMAND_LINES
                if name == "Cora" or line not in SKIPPED_COMMANDS[name]
            }
    print_table(
        {"Command": line.format(g="G", n="N"), **{n: c.get(line, "–") for n, c in columns.items()}}
        for line in COMMAND_LINES
    )


STUDY_SETTINGS = "methods: [katz], dims: [128], repeats: 1, threads: 2"
COMMAND_LINES = [
    "info {g}",
    "embed {g} -o v.npz --method katz",
    "embed {g} -o v.tsv --plot v.png",
    "evaluate {g} -o out --repeats 1",
    "evaluate {g} -o out --repeats 1 --methods katz,resource_allocation",
    "predict {g} --node {n}",
    "predict {g} --node {n} --method resource_allocation",
    "predict {g}",
    "classify {g} --labels labels.txt -o out --methods katz",
    "run --cores 2 --configfile study.yaml",
]
# Commands that repeat a solve timed elsewhere, or that exceed a size limit.
SKIPPED_COMMANDS = {
    "100,000 nodes": [],
    "1,000,000 nodes": [COMMAND_LINES[i] for i in (1, 2, 3, 5, 7, 8, 9)],
}

if __name__ == "__main__":
    run_sections(
        solver=benchmark_solver,
        profiled=benchmark_profiled_graphs,
        shapes=benchmark_graph_shapes,
        dense=benchmark_dense_katz,
        scaling=benchmark_scaling,
        commands=benchmark_commands,
    )
