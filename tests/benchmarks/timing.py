"""Time functions and whole processes, and print the results."""

import subprocess
import sys
import time
from statistics import median

import networkx as nx
import pandas as pd

from hopepp import LinkPredictor
from hopepp.report.markup import format_markdown_table


def run_sections(**sections):
    """Run the `sections` named on the command line, or all, with their docstrings as headings."""
    LinkPredictor().fit(nx.barabasi_albert_graph(500, 2, 0))  # Compile the kernels first.
    for name in sys.argv[1:] or sections:
        print(f"## {sections[name].__doc__}\n")
        sections[name]()


def print_table(rows):
    print(format_markdown_table(pd.DataFrame(rows)), flush=True)


def measure_seconds(function, time_budget=2.0):
    """Return the median time of up to five calls started within `time_budget`, and the result."""
    time.sleep(0.2)  # Idle threads from the previous measurement busy-wait briefly.
    times = []
    while len(times) < 5 and sum(times) < time_budget:
        start_time = time.perf_counter()
        result = function()
        times.append(time.perf_counter() - start_time)
    return median(times), result


def measure_command(*arguments, **options):
    """Return the wall time in seconds and the peak memory in GB of `hopepp ARGUMENTS`."""
    arguments = [sys.executable, "-m", "hopepp", *map(str, arguments)]
    # A child inherits its parent's peak RSS, so a small intermediate process measures it.
    measuring_program = (
        "import resource, subprocess, sys, time; started = time.perf_counter(); "
        "subprocess.run(sys.argv[1:], stdout=sys.stderr, check=True); "
        "usage = resource.getrusage(resource.RUSAGE_CHILDREN); "
        "print(time.perf_counter() - started, usage.ru_maxrss)"
    )
    result = subprocess.run(
        [sys.executable, "-c", measuring_program, *arguments],
        capture_output=True,
        text=True,
        **options,
    )
    if result.returncode:
        sys.exit(result.stderr)
    elapsed, kilobytes = map(float, result.stdout.split())
    return elapsed, kilobytes * 1024 / 1e9
