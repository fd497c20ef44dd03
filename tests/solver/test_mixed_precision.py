"""The float32 iteration gives float64 results, or falls back to float64."""

from dataclasses import replace

import networkx as nx
import numpy as np
import pytest

from hopepp import HOPE, read_graph
from hopepp.solver import krylov, lanczos, mixed_precision

ADJACENCY = nx.to_scipy_sparse_array(nx.powerlaw_cluster_graph(700, 4, 0.5, seed=0), dtype=float)
RANK = 16


@pytest.fixture
def step_dtypes(monkeypatch):
    """The dtype of each Lanczos step."""
    dtypes, extend_basis = [], krylov.KrylovSpace.extend_basis

    def record_step(space):
        dtypes.append(space.basis.dtype)
        extend_basis(space)

    monkeypatch.setattr(krylov.KrylovSpace, "extend_basis", record_step)
    return dtypes


def assert_matches_lapack(proximity, scale=1.0):
    matrix = scale * ADJACENCY.toarray()
    if proximity == "rwr":
        transitions = matrix / matrix.sum(axis=1, keepdims=True)
        matrix = 0.15 * np.linalg.inv(np.eye(len(matrix)) - 0.85 * transitions)
    graph = read_graph(scale * ADJACENCY, weight=True)
    left = HOPE(2 * RANK, proximity=proximity).fit_transform(graph)[:, :RANK]
    expected = np.linalg.svd(matrix, compute_uv=False)[:RANK]
    np.testing.assert_allclose(
        left.T @ left, np.diag(expected), atol=1e-8 * expected[-1], rtol=1e-8
    )


@pytest.mark.parametrize("proximity", ["rwr", "adjacency"])
def test_float32_iteration_has_float64_accuracy(proximity, step_dtypes):
    assert_matches_lapack(proximity)
    assert step_dtypes[-1] == np.float32


@pytest.mark.parametrize("scale", [1e-30, 1e30])
def test_extreme_weights_stay_in_float64(scale, step_dtypes):
    assert_matches_lapack("adjacency", scale)
    assert set(step_dtypes) == {np.dtype(np.float64)}


@pytest.mark.parametrize("fault", ["zero", "noise"])
def test_failed_refinement_falls_back_to_float64(fault, monkeypatch, step_dtypes):
    def corrupt_block(self, block, *_, **__):
        block[:, 0] = np.random.default_rng(0).normal(size=len(block)) * (fault == "noise")

    monkeypatch.setattr(mixed_precision.Refinement, "_damp_round_off", corrupt_block)
    assert_matches_lapack("rwr")
    assert np.float32 in step_dtypes and step_dtypes[-1] == np.float64


def test_filter_that_damps_selected_value_is_abandoned_early(monkeypatch, step_dtypes):
    design_filter = lanczos.design_filter

    def design_wide_filter(*arguments, **options):
        polynomial = design_filter(*arguments, **options)
        return replace(polynomial, high=1.3 * polynomial.high, degree=5)

    monkeypatch.setattr(lanczos, "design_filter", design_wide_filter)
    assert_matches_lapack("adjacency")
    assert len(step_dtypes) < 150
