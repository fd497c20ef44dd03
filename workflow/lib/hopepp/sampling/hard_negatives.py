"""Importance sampling of non-edges for training.

Uniform non-edges are nearly all easy, and carry no information about the top of a ranking. Pairs
are therefore sampled from a mixture: uniformly, by degree, and as the endpoints of walks of two and
of three steps. Adding the logarithm of a pair's sampling ratio to the log-odds removes the bias.
"""

from collections.abc import Mapping, Sequence

import numpy as np
from scipy import sparse

from hopepp.backends.cpu.path_counts import MAX_FANOUT, PathCounter
from hopepp.graph.non_edges import NO_PAIRS, NonEdges

MIXTURE_WEIGHTS = (0.6, 0.1, 0.2, 0.1)
MAX_ROUNDS = 20
# The feature columns that are proportional to the non-uniform components' probabilities.
RATIO_COLUMNS = ("nodes/degree_product", "paths/two_by_degree", "paths/three_by_degree")


def sample_hard_negatives(
    non_edges: NonEdges,
    adjacency: sparse.csr_array,
    nodes: np.ndarray,
    count: int,
    rng: np.random.Generator,
) -> np.ndarray:
    """Return up to `count` of `non_edges` among `nodes`. Walks use the undirected `adjacency`."""
    uniform_weight = MIXTURE_WEIGHTS[0] * (len(nodes) / adjacency.shape[0]) ** 2
    negatives = NO_PAIRS
    for _ in range(MAX_ROUNDS):
        sizes = rng.multinomial(count, [uniform_weight, *MIXTURE_WEIGHTS[1:], 0])
        pairs = np.concatenate(
            [
                rng.choice(nodes, (sizes[0], 2)),
                rng.choice(adjacency.indices, (sizes[1], 2)),
                _sample_walk_endpoints(adjacency, sizes[2], 2, rng),
                _sample_walk_endpoints(adjacency, sizes[3], 3, rng),
            ]
        )
        negatives = np.concatenate([negatives, rng.permutation(pairs[non_edges.contains(pairs)])])
        if len(negatives) >= count:
            break
    return negatives[:count]


def compute_sampling_ratios(
    adjacency: sparse.csr_array,
    columns: Mapping[str, np.ndarray],
    weights: Sequence[float] = MIXTURE_WEIGHTS,
) -> tuple[np.ndarray, np.ndarray]:
    """Return each pair's sampling probability relative to uniform sampling.

    Returns:
        The ratios, shape (m,), and their terms from each of `RATIO_COLUMNS`, shape (3, m).
    """
    arc_count = float(max(1, adjacency.nnz))
    divisors = arc_count**2, arc_count, arc_count
    chances = [columns[name] / x for name, x in zip(RATIO_COLUMNS, divisors, strict=True)]
    terms = np.array(weights)[1:, None] * chances * adjacency.shape[0] ** 2
    return weights[0] + terms.sum(axis=0), terms


def compute_pair_ratios(adjacency: sparse.csr_array, pairs: np.ndarray) -> np.ndarray:
    """Return the ratios of `compute_sampling_ratios` for pairs that have no feature columns."""
    degrees = np.diff(adjacency.indptr).astype(float)
    sums = PathCounter(adjacency, 1 / np.maximum(degrees, 1)[:, None]).count_paths(pairs)
    columns = zip(RATIO_COLUMNS, (degrees[pairs].prod(axis=1), *sums[..., 0]), strict=True)
    return compute_sampling_ratios(adjacency, dict(columns))[0]


def _sample_walk_endpoints(
    adjacency: sparse.csr_array, count: int, step_count: int, rng: np.random.Generator
) -> np.ndarray:
    degrees = np.diff(adjacency.indptr)
    start = current = rng.choice(adjacency.indices, count)
    for step in range(step_count):
        if step and step_count > 2:  # The three-step path counts skip the same hubs.
            start, current = (nodes[degrees[current] <= MAX_FANOUT] for nodes in (start, current))
        current = adjacency.indices[adjacency.indptr[current] + rng.integers(degrees[current])]
    return np.column_stack([start, current])
