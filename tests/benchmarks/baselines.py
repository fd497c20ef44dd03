"""Baseline implementations that compute the same results."""

import time
from contextlib import suppress

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.sparse.linalg import LinearOperator, eigsh, svds

RANK = 64


def compute_scipy_eigenpairs(adjacency, proximity, timeout=np.inf):
    """Return the eigenpairs from ARPACK on a sparse operator, at a loose tolerance.

    For a random walk, return None after `timeout` seconds.
    """
    n = adjacency.shape[0]
    options = {
        "k": RANK,
        "ncv": 3 * RANK,
        "tol": 1e-3,
        "v0": np.random.default_rng(0).normal(size=n),
    }
    if proximity in ("katz", "cn"):
        return eigsh(adjacency, **options)
    transition = sparse.diags_array(1 / adjacency.sum(axis=1)) @ adjacency
    if proximity == "aa":
        return eigsh(
            LinearOperator((n, n), lambda x: adjacency @ (transition @ x), dtype=float), **options
        )
    walk_matrix = (
        (1.5 if proximity == "hopepp" else 1.0) * sparse.eye_array(n) - 0.85 * transition
    ).tocsr()
    transposed, deadline = walk_matrix.T.tocsr(), time.perf_counter() + timeout

    def multiply(x):
        if time.perf_counter() > deadline:
            raise TimeoutError
        return transposed @ (walk_matrix @ x)

    with suppress(TimeoutError):
        return eigsh(LinearOperator((n, n), multiply, dtype=float), which="SA", **options)


def compute_dense_katz_svd(adjacency):
    """Evaluate Eq. 5 literally: invert, multiply, and factorise the dense result."""
    beta = 0.5 / eigsh(adjacency, 1, return_eigenvectors=False)[0]
    step = beta * adjacency.toarray()
    return svds(np.linalg.inv(np.eye(len(step)) - step) @ step, RANK, rng=0)


def read_with_pandas(path):
    table = pd.read_csv(path, sep="\t", header=None)
    return pd.factorize(pd.concat([table[0], table[1]]))
