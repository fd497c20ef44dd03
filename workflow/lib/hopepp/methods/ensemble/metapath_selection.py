"""Choose the metapaths of a typed graph's features, from its own edges."""

from collections import Counter
from typing import Any

import numpy as np
from scipy import sparse

from hopepp.backends.cpu.metapaths import NO_STEP, Metapath, MetapathCounter, list_paths
from hopepp.features.base import GraphContext
from hopepp.graph.non_edges import NonEdges
from hopepp.runtime.threads import map_parallel
from hopepp.sampling.hard_negatives import sample_hard_negatives
from hopepp.sampling.random import EdgeSplitter

MAX_METAPATHS, MAX_DEGREE_STEPS = 128, 16
MAX_CANDIDATES = 600  # Of each length.
FOLD_COUNT, LISTED_EDGES, SCORED_EDGES, NEGATIVES_PER_EDGE = 5, 40, 200, 2  # Edges per fold.


def select_metapaths(context: GraphContext, rng: np.random.Generator) -> dict[str, Any]:
    """Return the constants of `MetapathFeatures`.

    The candidates are the metapaths that most often join held-out edges. They are then chosen one
    by one, for how much each adds to a linear model that tells those edges from non-edges.
    """
    graph, nodes = context.graph, context.target.nodes
    fold_count = min(FOLD_COUNT, graph.n_edges)
    size = min(SCORED_EDGES, graph.n_edges // fold_count)
    splitter = EdgeSplitter(size, is_disjoint=True, groups_opposite_arcs=False)
    non_edges, linked, folds = NonEdges(graph), np.flatnonzero(context.is_linked), []
    for split in splitter.split(graph, [rng] * fold_count) if graph.n_edges > 1 else ():
        fold, count = GraphContext(split.train), NEGATIVES_PER_EDGE * size
        negatives = sample_hard_negatives(
            non_edges, fold.simple_graph.adjacency, linked, count, rng
        )
        folds.append((fold, nodes[fold.order_pairs(np.r_[split.test, negatives])]))
    parts = map_parallel(lambda x: _count_metapaths(x[0], x[1][: min(size, LISTED_EDGES)]), folds)
    ranked = [steps for steps, _ in sum(parts, Counter[Metapath]()).most_common()]
    metapaths = [
        steps for n in (1, 2, 3) for steps in [x for x in ranked if len(x) == n][:MAX_CANDIDATES]
    ]
    if metapaths:
        counts = [MetapathCounter(fold.arcs, metapaths).count_paths(pairs) for fold, pairs in folds]
        labels = np.concatenate([np.arange(len(pairs)) < size for _, pairs in folds])
        metapaths = [metapaths[i] for i in _select_columns(np.vstack(counts), labels)]
    ends = context.order_pairs(graph.edges).T
    return {
        "metapaths": metapaths,
        "degree_steps": [_select_steps(context.step_degrees[np.unique(x)]) for x in ends],
    }


def _count_metapaths(context: GraphContext, pairs: np.ndarray) -> Counter[Metapath]:
    """Count the pairs, of evidence nodes, that each metapath joins."""
    shape, keys = (len(context.arcs.inverses) + 1,) * 3, []
    for pair in pairs.tolist():
        steps = list_paths(context.arcs, *pair)[0] - NO_STEP
        keys.append(np.unique(np.ravel_multi_index(steps.T, shape)))
    distinct, counts = np.unique(np.concatenate(keys), return_counts=True)
    rows = (np.column_stack(np.unravel_index(distinct, shape)) + NO_STEP).tolist()
    metapaths = (tuple(step for step in row if step != NO_STEP) for row in rows)
    return Counter(dict(zip(metapaths, counts.tolist(), strict=True)))


def _select_columns(matrix: np.ndarray, labels: np.ndarray) -> list[int]:
    """Return up to `MAX_METAPATHS` column indices, by forward selection for least squares."""
    matrix = np.arcsinh(
        matrix / (matrix.sum(axis=0) / np.maximum((matrix > 0).sum(axis=0), 1) + 1e-30)
    )
    matrix = (matrix - matrix.mean(axis=0)).astype(np.float32)
    matrix /= np.linalg.norm(matrix, axis=0) + 1e-30
    gram, gains = (matrix.T @ matrix).astype(float), matrix.T @ (labels - labels.mean())
    # A pivoted Cholesky factorisation. The ridge favours a column that the others do not explain.
    ridge, selected = 0.1, list[int]()
    variances, factors = gram.diagonal() + ridge, np.zeros((MAX_METAPATHS, len(gram)))
    for factor in factors[: len(gram)]:
        scores = gains**2 / variances
        scores[selected] = -1
        selected.append(best := int(scores.argmax()))
        scale = np.sqrt(variances[best])
        factor[:] = (gram[best] - factors[:, best] @ factors) / scale
        gains, variances = gains - factor * gains[best] / scale, variances - factor**2
    return selected


def _select_steps(degrees: sparse.csr_array) -> list[int]:
    """Return the steps that most of these nodes have."""
    counts = degrees.count_nonzero(axis=0)
    return np.argsort(-counts, kind="stable")[: min(MAX_DEGREE_STEPS, (counts > 0).sum())].tolist()
