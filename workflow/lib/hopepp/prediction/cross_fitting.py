"""Calibrate on random held-out edges, and extrapolate to a graph that lacks none of them.

A missing link is scored on the whole graph, but a held-out edge on a sparser one, where it ranks
lower. Each group of edges is therefore held out both in halves and whole, and the logit of recall
at each rank is extrapolated from those two sizes to zero.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import expit, logit

from hopepp.errors import CalibrationError
from hopepp.graph.graph import Graph
from hopepp.methods.base import FittedModel
from hopepp.prediction.calibration import Calibration, choose_bin_bounds, count_in_bins
from hopepp.prediction.score_sample import WeightedScoreSample
from hopepp.runtime.progress import show_progress
from hopepp.scoring.scorers import Scorer

MIN_SPREAD, MAX_SPREAD = 0.05, 0.3
SHRINKAGE = 5


class Group(NamedTuple):
    """Edges in random order, and a model that was trained without them."""

    model: FittedModel
    edges: np.ndarray


def calibrate_on_groups(
    graph: Graph, reference: WeightedScoreSample, groups: Sequence[Group]
) -> Calibration:
    """Calibrate the scores in `reference`, which stands for the candidates of `graph`."""

    def score_held_out(model: FittedModel, edges: np.ndarray) -> np.ndarray:
        scores = score_or_floor(
            model.bind(graph.remove_edges(edges)), np.r_[edges, reference.pairs]
        )
        edge_scores, fold_scores = np.split(scores, [len(edges)])
        return match_quantiles(edge_scores[edge_scores > -np.inf], fold_scores, reference)

    halves, wholes = [], []
    for model, edges in show_progress(groups, label="calibrating"):
        halves += [score_held_out(model, half) for half in np.array_split(edges, 2)]
        wholes.append(score_held_out(model, edges))
    if not len(near := np.concatenate(halves)):
        raise CalibrationError("the method supports too few pairs to calibrate")
    edge_count, bounds = sum(len(group.edges) for group in groups), choose_bin_bounds(near)
    centres, hits, misses = count_in_bins(bounds, near, reference.scores, reference.weights)
    far_hits = np.bincount(bounds.searchsorted(np.concatenate(wholes), "right"), None, len(hits))
    recalls = [(x[::-1].cumsum() + 0.5) / (edge_count + 1) for x in (hits, far_hits)]
    # The ratio is noisy at the very top, so it is shrunk there by pseudo-counts.
    near_logits, far_logits = (
        logit((x * edge_count + SHRINKAGE) / (edge_count + 2 * SHRINKAGE)) for x in recalls
    )
    extrapolated = expit(logit(recalls[0]) + near_logits - far_logits) * (edge_count + 1) - 0.5
    hits = np.maximum(np.diff(np.maximum.accumulate(extrapolated), prepend=0)[::-1], 0.1 * hits)
    counts = [(half >= np.quantile(near, 0.8)).sum() for half in halves]
    spread = np.sqrt(max(0, np.var(counts, ddof=1) - np.mean(counts))) / np.mean(counts)
    spread = float(np.clip(spread, MIN_SPREAD, MAX_SPREAD))
    return Calibration(centres, hits, misses, edge_count / graph.n_edges, spread=spread)


def score_or_floor(scorer: Scorer, pairs: np.ndarray) -> np.ndarray:
    """Return the scores of `pairs`, with −∞ for those without support."""
    scores = scorer.score(pairs)
    return np.where(scorer.mark_supported(pairs, scores), scores, -np.inf)


def match_quantiles(
    scores: np.ndarray, fold_scores: np.ndarray, reference: WeightedScoreSample
) -> np.ndarray:
    """Map `scores` to the scale of `reference`, from one on which its pairs score `fold_scores`."""
    fold_order, order = np.argsort(-fold_scores), np.argsort(-reference.scores)
    above = np.r_[0, reference.weights[fold_order].cumsum()]
    ranks = [above[(-fold_scores[fold_order]).searchsorted(-scores, x)] for x in ("left", "right")]
    indices = reference.weights[order].cumsum().searchsorted(np.mean(ranks, axis=0), "right")
    return reference.scores[order][np.minimum(indices, len(order) - 1)]
