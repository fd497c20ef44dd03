"""The GPU backend compared with dense LAPACK and with the CPU backend.

Each test runs with NumPy and SciPy substituted for CuPy, and with CuPy if there is a GPU.
"""

import sys
from importlib.util import find_spec

import networkx as nx
import numpy as np
import pytest
from click.testing import CliRunner
from scipy import sparse
from truth import (
    PROXIMITIES,
    assert_truncated_svd,
    compute_dense_proximity,
    generate_community_graph,
    generate_random_graph,
)

from hopepp import HOPE, HopeppError, LinkPredictor, embed, evaluate, read_graph
from hopepp.backends import devices
from hopepp.backends.array_module import ArrayModuleBackend
from hopepp.cli import main
from hopepp.methods import base

requires_gpu = pytest.mark.skipif(not find_spec("cupy"), reason="needs a GPU and the `cuda` extra")


@pytest.fixture(params=["numpy", pytest.param("cupy", marks=requires_gpu)])
def backend(request, monkeypatch):
    """The backend of device "cuda". Its `product_count` shows whether it was used."""
    cpu = devices.load_backend("cpu")
    has_gpu = request.param == "cupy"
    backend = devices.load_backend("cuda") if has_gpu else ArrayModuleBackend(np, sparse)
    for module in (devices, base):
        monkeypatch.setattr(module, "load_backend", {"cpu": cpu, "cuda": backend}.get)
    multiply_sparse, backend.product_count = backend.multiply_sparse, 0

    def count_product(*arguments):
        backend.product_count += 1
        multiply_sparse(*arguments)

    monkeypatch.setattr(backend, "multiply_sparse", count_product)
    return backend


def build_graph_with_hubs():
    graph = nx.random_labeled_tree(600, seed=0)
    graph.add_edges_from((hub, (hub, leaf)) for hub in range(3) for leaf in range(300 // (hub + 1)))
    return graph


# Each exercises a different code path of the solver.
CODE_PATH_CASES = {
    "deflated hubs": (build_graph_with_hubs, "hopepp"),
    "Krylov breakdown": (lambda: nx.star_graph(500), "rwr"),
    "increased bandwidth": (lambda: nx.hypercube_graph(9), "katz"),
    "clustered spectrum": (lambda: nx.cycle_graph(900), "rwr"),
    "dominant eigenvalue": (lambda: nx.lollipop_graph(100, 1000), "katz"),
    "dense fallback": (lambda: nx.barabasi_albert_graph(210, 2, 0), "hopepp"),
    "large and small components": (
        lambda: nx.disjoint_union_all([nx.barabasi_albert_graph(n, 2, n) for n in (400, 330, 9)]),
        "rwr",
    ),
}


@pytest.mark.parametrize("case", CODE_PATH_CASES)
def test_solver_code_paths_match_lapack(backend, case):
    build_graph, proximity = CODE_PATH_CASES[case]
    graph = read_graph(build_graph())
    model = HOPE(32, proximity=proximity, device="cuda").fit(graph)
    assert_truncated_svd(model, compute_dense_proximity(graph, proximity))
    assert backend.product_count > 0


@pytest.mark.parametrize("block_width", [3, 16])
@pytest.mark.parametrize("case", CODE_PATH_CASES)
def test_solver_matches_lapack_with_other_block_widths(case, block_width, monkeypatch):
    backend = ArrayModuleBackend(np, sparse, block_width)
    assert backend.allocate_blocks(2, 5).shape == (2, 5, block_width)
    monkeypatch.setattr(devices, "load_backend", lambda device: backend)
    build_graph, proximity = CODE_PATH_CASES[case]
    graph = read_graph(build_graph())
    model = HOPE(32, proximity=proximity).fit(graph)
    assert_truncated_svd(model, compute_dense_proximity(graph, proximity))


@pytest.mark.parametrize("proximity", [*PROXIMITIES, "adjacency"])
@pytest.mark.parametrize("directed", [False, True])
def test_proximities_match_lapack(backend, directed, proximity):
    graph = generate_random_graph(500, 5, directed=directed, weighted=True)
    model = HOPE(20, proximity=proximity, device="cuda").fit(graph)
    assert_truncated_svd(model, compute_dense_proximity(graph, proximity))
    assert backend.product_count > 0


@pytest.mark.parametrize("method", ["hopepp", "eigenmaps", "prone"])
def test_embeddings_match_cpu_and_are_deterministic(backend, method):
    graph = generate_random_graph(800, 8)
    expected = embed(graph, method, 8).vectors
    assert backend.product_count == 0
    first, second = (embed(graph, method, 8, device="cuda").vectors for _ in range(2))
    assert backend.product_count > 0 and np.array_equal(first, second)
    np.testing.assert_allclose(first @ first.T, expected @ expected.T, atol=1e-6)


def test_sparse_product_matches_scipy_with_empty_and_long_rows(backend):
    rng = np.random.default_rng(0)
    dense = rng.normal(size=(1501, 1501)) * (rng.random((1501, 1501)) < rng.random((1501, 1)) ** 9)
    x, y, out = blocks = backend.allocate_blocks(3, len(dense))
    blocks[...] = backend.to_device(values := rng.normal(size=blocks.shape))
    matrix = backend.load_matrix(sparse.csr_array(dense))
    backend.multiply_sparse(matrix, x, out, 2.0, (3.0, y), (-1.0, out))
    expected = 2 * dense @ values[0] + 3 * values[1] - values[2]
    np.testing.assert_allclose(backend.to_host(out), expected, atol=1e-11)


def test_ensemble_fits_on_device_and_loads_on_cpu(backend, tmp_path, monkeypatch):
    monkeypatch.setattr("hopepp.methods.ensemble.training.MAX_FOLDS", 2)
    monkeypatch.setattr("hopepp.prediction.calibrator.MAX_GROUPS", 1)
    model = LinkPredictor(device="cuda").fit(generate_community_graph())
    model.save(tmp_path / "model")
    assert backend.product_count > 0
    backend.product_count = 0
    loaded = LinkPredictor.load(tmp_path / "model").add([(0, 239)])
    assert backend.product_count == 0 and len(loaded.top_k(0)) == 20
    assert LinkPredictor.load(tmp_path / "model").top_k(0).equals(model.top_k(0))


def test_cli_forwards_device_flag(backend, tmp_path):
    nx.write_edgelist(nx.barabasi_albert_graph(400, 3, 0), tmp_path / "g.txt", data=False)
    arguments = ["embed", tmp_path / "g.txt", "-o", tmp_path / "v.npz", "--device", "cuda"]
    assert CliRunner().invoke(main, list(map(str, arguments))).exit_code == 0
    assert backend.product_count > 0


def test_evaluate_reports_missing_cupy_before_reading_graph(monkeypatch):
    monkeypatch.setitem(sys.modules, "cupy", None)
    monkeypatch.delitem(sys.modules, "hopepp.backends.cuda", raising=False)
    devices.load_backend.cache_clear()
    with pytest.raises(HopeppError, match="CuPy is not installed"):
        evaluate("missing.csv", device="cuda")


def test_fit_rejects_unknown_or_unused_device():
    with pytest.raises(HopeppError, match="'cpu' or 'cuda', not 'gpu'"):
        HOPE(4, device="gpu").fit(nx.karate_club_graph())
    with pytest.raises(HopeppError, match="device has no effect on jaccard"):
        LinkPredictor("jaccard", device="cuda").fit(nx.karate_club_graph())


@requires_gpu
def test_cuda_backend_reports_insufficient_memory():
    import cupy

    with pytest.raises(HopeppError, match="GB of GPU memory"):
        devices.load_backend("cuda").check_memory(10**13, "the task", "use a smaller dimension")
    pool = cupy.get_default_memory_pool()
    pool.set_limit(2**20)
    try:
        with pytest.raises(HopeppError, match="out of GPU memory"):
            HOPE(device="cuda").fit(generate_random_graph(5000, 8))
    finally:
        pool.set_limit(0)
