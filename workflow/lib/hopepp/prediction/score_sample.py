"""A stratified sample of scores: the top of a ranking in full, and the rest at random."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from hopepp.graph.algebra import to_undirected_unweighted
from hopepp.graph.non_edges import NonEdges
from hopepp.sampling.hard_negatives import compute_pair_ratios, sample_hard_negatives
from hopepp.scoring.links import NO_LINKS, Links, concatenate_links


class WeightedScoreSample(NamedTuple):
    """Each pair stands for `weights` of the non-edges."""

    pairs: np.ndarray
    scores: np.ndarray
    weights: np.ndarray


def sample_scores(
    score: Callable[[np.ndarray], Links],
    non_edges: NonEdges,
    top: Links,
    size: int,
    rng: np.random.Generator,
) -> WeightedScoreSample:
    """Return the `non_edges` in `top` with weight 1, and up to `size` others.

    Those are uniform, unless each would stand for more pairs than `top` has: the ranks just below
    `top` would then have no pair. `score` may drop pairs, which the sample does not represent.
    """
    is_non_edge, others = non_edges.contains(top[0]), non_edges.exclude_pairs(top[0])
    size = min(size, len(others))
    if 0 < size * len(top[1]) < len(others):
        sampled, weights = _sample_by_importance(score, others, size, rng)
    else:
        sampled = score(others.sample_uniform_pairs(size, rng)) if size else NO_LINKS
        weights = np.full(len(sampled[1]), len(others) / max(1, size))
    listed = top[0][is_non_edge], top[1][is_non_edge]
    weights = np.r_[np.ones(is_non_edge.sum()), weights]
    return WeightedScoreSample(*concatenate_links([listed, sampled]), weights)


def _sample_by_importance(
    score: Callable[[np.ndarray], Links], non_edges: NonEdges, size: int, rng: np.random.Generator
) -> tuple[Links, np.ndarray]:
    """Sample as training does, which favours hubs and nearby pairs, and return the weights too."""
    graph = non_edges.graph
    adjacency, nodes = to_undirected_unweighted(graph).adjacency, np.arange(graph.n_nodes)
    drawn = sample_hard_negatives(non_edges, adjacency, nodes, size, rng)
    if not len(drawn):
        return NO_LINKS, np.empty(0)
    links, weights = score(drawn), 1 / compute_pair_ratios(adjacency, drawn)
    scale = len(non_edges) / weights.sum()
    if len(links[0]) < len(drawn):
        weights = 1 / compute_pair_ratios(adjacency, links[0])
    return links, scale * weights
