"""Threads and forked children reproduce the serial result."""

import os
import sys
from concurrent.futures import ThreadPoolExecutor

import networkx as nx
import numpy as np
import pytest
from processes import ROOT, run_process

from hopepp import LinkPredictor

PREAMBLE = """
import multiprocessing, threading
from concurrent.futures import ThreadPoolExecutor
import networkx as nx, numpy as np
from threadpoolctl import threadpool_info
from hopepp import HOPE, LinkPredictor
from hopepp.methods.ensemble import training

training.MAX_FOLDS = 2
large, small = (nx.barabasi_albert_graph(n, 20, seed=0) for n in (4000, 300))

def fit_models(_=None):
    vectors = HOPE(32).fit_transform(large)
    return vectors.tobytes(), LinkPredictor().fit(small).top_k(0)["score"].tolist()
"""


def run_program(body, **variables):
    env = {name: value for name, value in os.environ.items() if name != "OMP_NUM_THREADS"}
    run_process(sys.executable, "-c", PREAMBLE + body, env=env | variables, timeout=300)


@pytest.mark.parametrize("method", ["rwr_score", "katz_score", "katz", "adamic_adar"])
def test_fitted_model_supports_concurrent_scoring(method):
    model = LinkPredictor(method).fit(nx.barabasi_albert_graph(3000, 5, seed=0))
    batches = np.random.default_rng(0).integers(3000, size=(8, 40, 2))
    serial = [model.score_pairs(pairs) for pairs in batches]
    with ThreadPoolExecutor(4) as pool:
        assert np.array_equal(list(pool.map(model.score_pairs, batches)), serial)


def test_scores_are_invariant_to_thread_count_and_batch():
    arcs = list(nx.powerlaw_cluster_graph(300, 3, 0.3, seed=1).to_directed().edges)
    graph = nx.DiGraph(arcs[::3] + arcs[1::3])
    serial, parallel = (LinkPredictor(n_jobs=n_jobs).fit(graph) for n_jobs in (1, 2))
    top_links = serial.top_k(k=30)
    assert top_links.equals(parallel.top_k(k=30))
    single_scores = [
        serial.score_pairs([pair])[0] for pair in top_links[["source", "target"]].to_numpy()
    ]
    np.testing.assert_allclose(single_scores, top_links["score"], rtol=1e-5)


def test_fit_restores_thread_pool_limits():
    run_program(
        "import xgboost; before = threadpool_info(); fit_models()\n"
        "assert threadpool_info() == before"
    )


def test_concurrent_fits_match_serial_under_workqueue_layer():
    body = """
serial = fit_models()
with ThreadPoolExecutor(3) as pool:
    assert list(pool.map(fit_models, range(3))) == [serial] * 3
"""
    run_program(body, NUMBA_THREADING_LAYER="workqueue")


def test_use_threads_limits_blas_until_last_caller_exits():
    body = """
from hopepp.runtime.threads import use_threads

def get_blas_thread_counts():
    return [pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"]

before, first, second = get_blas_thread_counts(), use_threads(None), use_threads(None)
with ThreadPoolExecutor(1) as one, ThreadPoolExecutor(1) as other:
    one.submit(first.__enter__).result()
    other.submit(second.__enter__).result()
    one.submit(first.__exit__, None, None, None).result()
    assert set(other.submit(get_blas_thread_counts).result()) == {1}
    other.submit(second.__exit__, None, None, None).result()
    assert get_blas_thread_counts() == before
"""
    run_program(body)


def test_forked_child_fits_model_after_parent():
    body = """
serial = fit_models()
with multiprocessing.get_context("fork").Pool(2) as pool:
    assert pool.map_async(fit_models, range(2)).get(timeout=60) == [serial] * 2
"""
    run_program(body)


def test_fit_leaves_no_python_thread():
    run_program("fit_models()\nimport threading\nassert threading.active_count() == 1")


def test_forked_child_loads_model_after_parent():
    program = (
        "import multiprocessing, sys; from hopepp import LinkPredictor\n"
        "def print_link_count(): print(len(LinkPredictor.load(sys.argv[1]).top_k()), flush=True)\n"
        "print_link_count()\n"
        "child = multiprocessing.get_context('fork').Process(target=print_link_count)\n"
        "child.start(); child.join(30); child.kill()"
    )
    model = ROOT / "tests/released/0.2.0/models/plain.hopepp"
    environment = os.environ | {"OMP_NUM_THREADS": "4"}
    assert run_process(sys.executable, "-c", program, model, env=environment).stdout == "20\n20\n"
