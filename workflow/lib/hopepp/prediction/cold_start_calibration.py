"""Calibrate the links of a cold-start node on held-out nodes."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from hopepp.graph.algebra import count_neighbours
from hopepp.graph.graph import Graph
from hopepp.graph.non_edges import NonEdges
from hopepp.methods.ensemble.cold_start import FOLD_DIVISOR, mark_covered_nodes
from hopepp.methods.ensemble.model import EnsembleModel
from hopepp.methods.ensemble.scoring import EnsembleScorer
from hopepp.prediction.calibration import Calibration, count_in_bins
from hopepp.runtime.seeds import create_rng
from hopepp.sampling.random import NodeSplitter
from hopepp.scoring.links import iter_node_batches

TARGET_EDGES, MAX_PAIRS_PER_FOLD, MIN_NODES_PER_FOLD = 1000, 500_000, 25
BIN_SIZE, MAX_BINS = 25, 40
DEGREE_EXPONENTS = (0.0, 0.5, 1.0)
SHIFTS = np.linspace(-4, 6, 21)
SPREAD_LIST_LENGTH = 10


class _HeldOutRows(NamedTuple):
    """A row per held-out node, to the linked nodes and to the held-out ones. −∞ marks no pair."""

    scores: np.ndarray
    is_edge: np.ndarray
    mutual_scores: np.ndarray
    is_mutual_edge: np.ndarray


def calibrate_cold_start(model: EnsembleModel) -> Calibration | None:
    """Calibrate scores less `cold_start_offset`. Return None if too few nodes have features."""
    graph, context = model.context.graph, model.context
    if graph.target:  # A held-out node is cold only without its other relations too.
        graph = graph.replace_fields(target=graph.target.select_evidence(np.arange(0)))
    nodes = np.flatnonzero(mark_covered_nodes(context) & (context.degrees > 0))
    if len(nodes) < FOLD_DIVISOR:
        return None
    splitter = NodeSplitter(len(nodes) // FOLD_DIVISOR, is_disjoint=True, nodes=nodes)
    fold_count = FOLD_DIVISOR * min(1, TARGET_EDGES / context.degrees[nodes].sum())
    rngs = [create_rng(model.seed, "cold-start calibration")] * int(np.ceil(fold_count))
    parts = [
        _score_held_out_nodes(model, graph, split.train, np.asarray(split.test_nodes))
        for split in splitter.split(graph, rngs)
        if count_neighbours(split.train)[nodes].any()
    ]
    if not any(part.is_edge.any() for part in parts):
        return None
    scores, is_edge = (np.concatenate([part[index] for part in parts]) for index in range(2))
    fits = (_fit_calibration(scores, is_edge, exponent) for exponent in DEGREE_EXPONENTS)
    calibration = max(fits, key=lambda fit: fit[0])[1]
    return replace(calibration, new_pair_shift=_fit_new_pair_shift(calibration, parts))


def compute_log_degrees(scorer: EnsembleScorer, nodes: np.ndarray) -> np.ndarray:
    """Return the log of the degree that its uncalibrated scores predict for each new node."""
    batches = iter_node_batches(nodes, scorer.graph.n_nodes, "calibrating")
    is_linked = scorer.context.degrees > 0
    return np.concatenate([_sum_rows(_score_rows(scorer, batch, is_linked)) for batch in batches])


def _fit_calibration(
    scores: np.ndarray, is_edge: np.ndarray, exponent: float
) -> tuple[float, Calibration]:
    """Return the log-likelihood and the calibration, for `degree_exponent=exponent`."""
    scores = scores - exponent * _sum_rows(scores)[:, None]
    edges, non_edges = scores[is_edge], scores[~is_edge & (scores > -np.inf)]
    # Equal bins: a node's best links can lie anywhere on the scale, and not only at its top.
    quantiles = np.linspace(0, 1, min(MAX_BINS, len(edges) // BIN_SIZE) + 1)[1:-1]
    bounds = np.unique(np.quantile(edges, quantiles, method="nearest"))
    bins = count_in_bins(bounds[bounds > edges.min()], edges, non_edges, np.ones(len(non_edges)))
    calibration = Calibration(*bins, 1, is_cold_start=True, degree_exponent=exponent)
    probabilities = calibration.predict_probabilities(scores, 0.5) * (scores > -np.inf)
    likelihood = np.log(np.where(is_edge, probabilities, 1 - probabilities)).sum()

    top = np.argsort(-scores, axis=1)[:, :SPREAD_LIST_LENGTH]
    expected, found = (np.take_along_axis(x, top, axis=1) for x in (probabilities, is_edge))
    means = expected.sum(axis=1)
    excess = ((found.sum(axis=1) - means) ** 2).sum() - (expected * (1 - expected)).sum()
    spread = np.sqrt(np.log1p(max(0, excess) / (means**2).sum()))
    return likelihood, replace(calibration, spread=spread.item())


def _fit_new_pair_shift(calibration: Calibration, parts: list[_HeldOutRows]) -> float:
    """Return the shift at which the pairs of two held-out nodes expect as many edges as they have.

    The trees see a new node as one of degree 0, and rarely as a link's other endpoint.
    """
    rows = (
        x.mutual_scores - calibration.degree_exponent * _sum_rows(x.scores)[:, None] for x in parts
    )
    scores = np.concatenate([x[x > -np.inf] for x in rows])
    if not (edge_count := sum(part.is_mutual_edge.sum() for part in parts)):
        return 0.0
    totals = [calibration.predict_probabilities(scores + shift, 0.5).sum() for shift in SHIFTS]
    return np.interp(edge_count, totals, SHIFTS).item()


def _score_held_out_nodes(
    model: EnsembleModel, graph: Graph, train: Graph, nodes: np.ndarray
) -> _HeldOutRows:
    scorer = model.refit_cold_start(train).bind(train)
    assert isinstance(scorer, EnsembleScorer)
    has_edge = count_neighbours(graph) > 0
    nodes = nodes[: max(MIN_NODES_PER_FOLD, 1 + MAX_PAIRS_PER_FOLD // has_edge.sum())]
    is_held_out, arrays = np.isin(np.arange(graph.n_nodes), nodes), list[np.ndarray]()
    for is_target, columns in ((scorer.context.degrees > 0, has_edge), (is_held_out, is_held_out)):
        scores = _score_rows(scorer, nodes, is_target)[:, columns]
        arrays += scores, (graph.adjacency[nodes][:, columns].toarray() > 0) & (scores > -np.inf)
    return _HeldOutRows(*arrays)


def _score_rows(scorer: EnsembleScorer, nodes: np.ndarray, is_target: np.ndarray) -> np.ndarray:
    """Return the log-odds from `nodes` to each valid node in a mask, and −∞ elsewhere."""
    is_valid = NonEdges(scorer.graph).build_row_masks(nodes) & is_target
    scores = np.full(is_valid.shape, -np.inf)
    scores[is_valid] = scorer.score_masked(nodes, is_valid) - scorer.cold_start_offset
    return scores


def _sum_rows(log_odds: np.ndarray) -> np.ndarray:
    return np.log(expit(log_odds).sum(axis=1) + 1e-12)
