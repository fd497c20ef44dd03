"""Limits on input size and memory, checked before allocation."""

import os
import sys
from collections.abc import Iterator
from functools import cache
from pathlib import Path

import psutil

from hopepp.errors import HopeppError

MAX_NODES = 100_000_000
MAX_EDGES = 1_000_000_000  # Both directions of every edge must fit 32-bit indices.
MAX_PAGE_PAIRS = 5000

# Peak memory use during graph construction.
BYTES_PER_NODE = 100
BYTES_PER_EDGE = 60

PROCESS_CGROUPS_PATH = Path("/proc/self/cgroup")
CGROUP_ROOT = Path("/sys/fs/cgroup")


def check_size(n_nodes: int, n_edges: int) -> None:
    """Raise `HopeppError` if an actual or declared graph size exceeds the limits or the memory."""
    for count, limit, unit in ((n_nodes, MAX_NODES, "nodes"), (n_edges, MAX_EDGES, "edges")):
        if count > limit:
            raise HopeppError(f"{count:,} {unit} is past the limit of {limit:,}; use a subgraph")
    check_memory(
        n_nodes * BYTES_PER_NODE + n_edges * BYTES_PER_EDGE,
        f"a graph of {n_nodes:,} nodes and {n_edges:,} edges",
        "use a subgraph",
    )


def check_memory(n_bytes: int, task: str, remedy: str) -> None:
    """Raise `HopeppError` if `n_bytes` plus the resident memory exceeds the process's limit.

    The message names the `task`, and suggests the `remedy`.
    """
    limit, required_bytes = get_memory_limit(), n_bytes + psutil.Process().memory_info().rss
    if required_bytes > limit:
        raise HopeppError(
            f"{task} needs about {required_bytes / 1e9:,.1f} GB of memory and there is "
            f"{limit / 1e9:,.1f} GB; {remedy} or a larger machine"
        )


def get_memory_limit() -> int:
    """Return the minimum of physical memory, `ulimit -v` and the cgroup limits, in bytes."""
    limits = [psutil.virtual_memory().total, *_read_cgroup_limits()]
    if hasattr(psutil, "RLIMIT_AS"):
        soft_limit, _ = psutil.Process().rlimit(psutil.RLIMIT_AS)
        limits += [] if soft_limit == psutil.RLIM_INFINITY else [soft_limit]
    return min(limits)


def get_peak_memory() -> int:
    """Return this process's peak resident memory, in bytes."""
    if sys.platform == "win32":
        return psutil.Process().memory_info().peak_wset
    import resource  # POSIX only.

    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return peak if sys.platform == "darwin" else 1024 * peak


@cache
def _read_cgroup_limits() -> list[int]:
    """Return the cgroup memory limits that SLURM or Docker set; exceeding one kills the process.

    The file of an unlimited cgroup contains "max", and is skipped.
    """
    values = (file.read_text().strip() for file in _iter_cgroup_files() if os.access(file, os.R_OK))
    return [int(value) for value in values if value.isdecimal()]


def _iter_cgroup_files() -> Iterator[Path]:
    """Yield the limit files of this process's cgroup and its ancestors, for cgroup v2 and v1."""
    for line in (
        PROCESS_CGROUPS_PATH.read_text().splitlines() if PROCESS_CGROUPS_PATH.exists() else ()
    ):
        _, controllers, path = line.split(":", 2)
        cgroup_path = Path(path.lstrip("/"))
        for group in (cgroup_path, *cgroup_path.parents):
            if not controllers:
                yield CGROUP_ROOT / group / "memory.max"
            elif "memory" in controllers.split(","):
                yield CGROUP_ROOT / "memory" / group / "memory.limit_in_bytes"
