"""Time the GPU backend against CuPy's eigsh and the CPU.

    uv run --extra cuda python tests/benchmarks/gpu.py [NODE_COUNT ...]

It also runs on Python 3.12, with workflow/lib on PYTHONPATH.
"""

import sys
import time
from statistics import median

import cupy
import numpy as np
import pandas as pd
from cupyx.scipy import sparse as cupy_sparse
from cupyx.scipy.sparse.linalg import LinearOperator, eigsh
from networks import generate_edges

from hopepp.backends.devices import use_device
from hopepp.graph.build import build_graph
from hopepp.methods.embeddings.proximities import HopePlusPlus, Katz, Rwr, build_walk_matrix
from hopepp.runtime.threads import use_threads
from hopepp.solver.lanczos import TOLERANCE, compute_leading_eigenpairs

RANK = 64
GRAPH_SEED = 1  # Seed 0 is for tuning.


def measure_seconds(function, run_count=3):
    """Return the median time of `run_count` calls, and the last result."""
    times = []
    for _ in range(run_count):
        start = time.perf_counter()
        result = function()
        cupy.cuda.Device().synchronize()
        times.append(time.perf_counter() - start)
    return median(times), result


def measure_solver(method, graph):
    """Time the path from a matrix on the GPU to its eigenpairs on the GPU."""
    with use_device("cuda"):
        problem = method.pose(graph.adjacency, directed=False)
        arguments = problem.operator, problem.compute_selection_key, RANK
        return measure_seconds(
            lambda: compute_leading_eigenpairs(*arguments, np.random.default_rng(0), TOLERANCE)
        )[0]


def measure_eigsh(method, graph, problem):
    """Time CuPy's Lanczos with the SciPy baseline's options. Also return its singular values."""
    if isinstance(method, Katz):
        operator, which = cupy_sparse.csr_matrix(method.beta * graph.adjacency), "LM"
    else:
        sigma = getattr(method, "sigma", 0)
        matrix = cupy_sparse.csr_matrix(build_walk_matrix(graph.adjacency, method.alpha, sigma))
        transposed, which = matrix.T.tocsr(), "SA"
        operator = LinearOperator(matrix.shape, lambda x: transposed @ (matrix @ x), dtype=float)
    seconds, (values, _) = measure_seconds(
        lambda: eigsh(operator, RANK, which=which, ncv=3 * RANK, tol=1e-3)
    )
    return seconds, np.sort(problem.compute_selection_key(values.get()))[::-1]


def compare_devices(method_class, graph):
    gpu_method = method_class(device="cuda")
    gpu_seconds, embedding = measure_seconds(lambda: gpu_method.embed(graph, 2 * RANK))
    cpu_seconds, reference = measure_seconds(lambda: method_class().embed(graph, 2 * RANK), 1)
    method = gpu_method.model_copy(update=embedding.parameters)
    solver_seconds = measure_solver(method, graph)
    problem = method.pose(graph.adjacency, directed=False)
    eigsh_seconds, eigsh_values = measure_eigsh(method, graph, problem)
    errors = (
        abs(values / reference.singular_values - 1).max()
        for values in (embedding.singular_values, eigsh_values)
    )
    return {
        "Nodes": f"{graph.n_nodes:,}",
        "Method": method.title,
        "Solver, s": f"{solver_seconds:.2f}",
        "CuPy eigsh, s": f"{eigsh_seconds:.2f} ({eigsh_seconds / solver_seconds:.1f}×)",
        "Embedding on GPU, s": f"{gpu_seconds:.2f}",
        "On CPU, s": f"{cpu_seconds:.2f}",
        "Error: ours, eigsh": "{:.0e}, {:.0e}".format(*errors),
    }


def generate_graph(node_count):
    """Return the largest component, since eigsh misses eigenvalues that components share."""
    edges = generate_edges(node_count, GRAPH_SEED).astype(np.int32)
    graph, _ = build_graph(*edges.T, np.arange(node_count).astype(object))
    return graph.extract_subgraph(graph.mark_largest_component())


if __name__ == "__main__":
    print(cupy.cuda.runtime.getDeviceProperties(0)["name"].decode(), "CuPy", cupy.__version__)
    with use_threads(None):
        compare_devices(HopePlusPlus, generate_graph(5000))  # Compile the kernels first.
        graphs = map(generate_graph, map(int, sys.argv[1:] or [10**4, 10**5, 10**6]))
        rows = [
            compare_devices(method_class, graph)
            for graph in graphs
            for method_class in (HopePlusPlus, Rwr, Katz)
        ]
    print(pd.DataFrame(rows).to_markdown(index=False, disable_numparse=True))
