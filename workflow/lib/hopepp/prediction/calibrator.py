"""Choose and run the hold-outs that calibrate one scorer, and check the result."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from hopepp.errors import CalibrationError
from hopepp.graph.graph import Graph
from hopepp.graph.non_edges import NonEdges
from hopepp.graph.temporal import Timeline, Window
from hopepp.methods.base import FittedModel
from hopepp.methods.ensemble.model import EnsembleModel
from hopepp.methods.ensemble.scoring import EnsembleScorer
from hopepp.prediction.calibration import (
    Calibration,
    choose_bin_bounds,
    count_in_bins,
    summarise_hits,
)
from hopepp.prediction.cold_start_calibration import calibrate_cold_start, compute_log_degrees
from hopepp.prediction.cross_fitting import (
    Group,
    calibrate_on_groups,
    match_quantiles,
    score_or_floor,
)
from hopepp.prediction.retrieval import check_search_size_limit, get_candidates, search_graph
from hopepp.prediction.score_sample import WeightedScoreSample, sample_scores
from hopepp.runtime.seeds import create_rng
from hopepp.sampling.random import EdgeSplitter
from hopepp.sampling.temporal import TemporalSplitter
from hopepp.scoring.permuted import unwrap_scorer
from hopepp.scoring.scorers import Scorer

TEST_FRACTION, MIN_EDGES = 0.1, 5  # Of the smallest hold-out.
TARGET_EDGES, MAX_GROUPS = 2000, 5  # Groups of two such hold-outs are added up to either limit.
# The reference has this many top pairs, and as many sampled ones, per edge and within the limits.
PAIRS_PER_EDGE, REFERENCE_SIZES = 2, (2000, 10_000)
TEMPORAL_SPREAD = 0.35  # One window cannot show how much the next will differ.
CHECKED_LENGTHS = (10, 30, 100, 300, 1000)
CHECK_COLUMNS = ["top", "expected", "low", "high", "found"]


class TemporalFold(NamedTuple):
    """The newest edges, and a calibrator of the snapshot before them."""

    edges: np.ndarray
    calibrator: Calibrator


def check_calibration_limits(graph: Graph) -> None:
    """Raise `CalibrationError` if the graph is too small for probabilities."""
    if round(TEST_FRACTION * graph.n_edges) < MIN_EDGES:
        raise CalibrationError(
            f"probabilities are measured on a tenth of the edges, and {graph.n_edges} edges are "
            "too few for that"
        )


@dataclass(eq=False)
class Calibrator:
    """Computes each result on first use. `scorer` is `model` bound to `graph`.

    No held-out edge has trained the model that scores it. That model has another scale, so each of
    its scores is replaced by `scorer`'s at the same rank. The results raise `CalibrationError` if
    the graph is too small or too large, or too few scores have support.
    """

    graph: Graph
    scorer: Scorer
    model: FittedModel

    @cached_property
    def calibration(self) -> Calibration:
        check_calibration_limits(self.graph)
        check_search_size_limit(self.scorer, CalibrationError)
        if not (fold := self._temporal_fold):
            return calibrate_on_groups(self.graph, self._reference, self._groups)
        past, reference = fold.calibrator, self._reference
        if not len(edge_scores := past.scorer.score_supported(fold.edges)[1]):
            raise CalibrationError("the method supports too few pairs to calibrate")
        fold_scores = past.model.bind(self.graph).score(reference.pairs)
        is_miss = NonEdges(self.graph).contains(past._reference.pairs)
        hits, misses = (
            match_quantiles(scores, fold_scores, reference)
            for scores in (edge_scores, past._reference.scores[is_miss])
        )
        bins = count_in_bins(
            choose_bin_bounds(hits), hits, misses, past._reference.weights[is_miss]
        )
        return Calibration(
            *bins, len(fold.edges) / self.graph.n_edges, True, spread=TEMPORAL_SPREAD
        )

    @cached_property
    def cold_start_calibration(self) -> Calibration | None:
        return calibrate_cold_start(self.model) if isinstance(self.model, EnsembleModel) else None

    def get_log_degrees(self, nodes: np.ndarray) -> np.ndarray:
        """Return `compute_log_degrees` by `unwrap_scorer`'s indices, at least for `nodes`."""
        scorer, _ = unwrap_scorer(self.scorer)
        assert isinstance(scorer, EnsembleScorer)
        if len(nodes := nodes[np.isnan(self._log_degrees[nodes])]):
            self._log_degrees[nodes] = compute_log_degrees(scorer, nodes)
        return self._log_degrees

    @cached_property
    def _log_degrees(self) -> np.ndarray:
        return np.full(self.graph.n_nodes, np.nan)

    @cached_property
    def check_rows(self) -> np.ndarray:
        """`CHECK_COLUMNS` for held-out edges, by a calibration on the graph without them."""
        check_calibration_limits(self.graph)
        check_search_size_limit(self.scorer, CalibrationError)
        if fold := self._temporal_fold:
            edges, reference = fold.edges, fold.calibrator._reference
            calibration = fold.calibrator.calibration
        else:
            (model, edges), *others = self._groups[:2]
            edges, remaining = np.array_split(edges, 2)
            train = self.graph.remove_edges(edges)
            pairs = np.r_[edges, self._reference.pairs]
            scores = score_or_floor(model.bind(train), pairs)
            parts = pairs, scores, np.r_[np.ones(len(edges)), self._reference.weights]
            reference = WeightedScoreSample(*(x[scores > -np.inf] for x in parts))
            calibration = calibrate_on_groups(train, reference, others or [Group(model, remaining)])
        # The shuffle keeps the held-out edges from winning ties.
        order = create_rng(self.model.seed, "check").permutation(len(reference.scores))
        order = order[np.argsort(-reference.scores[order], kind="stable")]
        scores, is_hit = (
            reference.scores[order],
            ~NonEdges(self.graph).contains(reference.pairs[order]),
        )
        missing, rows = len(edges) / self.graph.n_edges, []
        for k in np.unique(np.minimum(CHECKED_LENGTHS, len(scores))).tolist():
            arguments = scores[:k], missing
            probabilities = calibration.predict_probabilities(*arguments)
            hits = summarise_hits(probabilities, calibration.draw_hit_counts(*arguments), "")
            rows.append((k, hits.expected, hits.low, hits.high, is_hit[:k].sum()))
        return np.array(rows)

    @cached_property
    def _reference(self) -> WeightedScoreSample:
        size = int(np.clip(PAIRS_PER_EDGE * self.graph.n_edges, *REFERENCE_SIZES))
        pairs, scores = search_graph(self.scorer, self.graph, max(CHECKED_LENGTHS), size)
        arguments = get_candidates(self.graph), (pairs, scores), size
        sample = sample_scores(
            self.scorer.score_supported, *arguments, create_rng(self.model.seed, "sample")
        )
        if not len(sample.scores):
            raise CalibrationError("the method supports too few pairs to calibrate")
        return sample

    @cached_property
    def _groups(self) -> list[Group]:
        size = min(2 * round(TEST_FRACTION * self.graph.n_edges), self.graph.n_edges // MAX_GROUPS)
        rngs = [create_rng(self.model.seed, "calibration")] * min(
            MAX_GROUPS, -(-TARGET_EDGES // size)
        )
        splits = EdgeSplitter(size, is_disjoint=True, groups_opposite_arcs=False).split(
            self.graph, rngs
        )
        return [Group(self.model.hold_out(split.test), split.test) for split in splits]

    @cached_property
    def _temporal_fold(self) -> TemporalFold | None:
        """None unless the dates separate about a tenth of the edges as the newest."""
        if not self.graph.edge_table:
            return None
        times, size = Timeline(self.graph).times, round(TEST_FRACTION * self.graph.n_edges)
        cutoff = times[-size - 1]
        if (times > cutoff).sum() < max(MIN_EDGES, size / 4) or not np.isfinite(cutoff):
            return None
        (split,) = TemporalSplitter([Window(cutoff, times[-1])], "include").split(self.graph)
        model = self.model.hold_out(split.test, cutoff)
        return TemporalFold(split.test, Calibrator(split.train, model.bind(split.train), model))
