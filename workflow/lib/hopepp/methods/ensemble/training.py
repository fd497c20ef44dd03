"""Train the ensemble on edges that are held out of the graph it is given."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from hopepp.backends.devices import get_backend, load_backend
from hopepp.features.base import Columns, GraphContext
from hopepp.features.registry import Constants, FeatureSet
from hopepp.graph.graph import Graph
from hopepp.graph.non_edges import NonEdges
from hopepp.graph.temporal import Timeline, Window
from hopepp.methods.ensemble.boosting import BoostedTrees, stack_folds
from hopepp.methods.ensemble.constants import ScoringConstants
from hopepp.runtime.limits import check_memory
from hopepp.runtime.progress import show_progress
from hopepp.runtime.seeds import create_rng
from hopepp.runtime.threads import iter_parallel
from hopepp.sampling.hard_negatives import compute_sampling_ratios, sample_hard_negatives
from hopepp.sampling.random import EdgeSplitter
from hopepp.sampling.split import Split
from hopepp.sampling.temporal import TemporalSplitter

MAX_FOLDS = 16
MAX_POSITIVES = 50_000
TYPED_NEGATIVES, TYPED_NEGATIVE_RATIOS = 50_000, (3, 20)
MAX_CONCURRENT_EDGES = 150_000
BYTES_PER_PAIR = 1500  # Its features, in the copies that training makes.

WINDOW_FRACTION = 0.05  # The fraction of a dated graph's edges in each training window.
# The windows are used if they have this many edges to predict, or this fraction of all edges.
MIN_WINDOW_EDGES, MIN_WINDOW_FRACTION = 5000, 0.2


class TrainingSet(NamedTuple):
    """One row per example.

    Attributes:
        times: The end of the row's window, or −∞ in a random fold.
        negative_weights: How often the row would have been sampled if its pair were no edge.
        weights: The row's weight in training.
    """

    matrix: np.ndarray
    names: list[str]
    pairs: np.ndarray
    labels: np.ndarray
    times: np.ndarray
    negative_weights: np.ndarray
    weights: np.ndarray

    def hold_out(self, is_held_out: np.ndarray, cutoff: float) -> TrainingSet:
        """Return the set without the rows after `cutoff`, and with the masked edges as non-edges.

        A missing link can be sampled as a negative, which lowers its score. Held-out edges that
        were only omitted would therefore rank higher than missing links do.
        """
        weights = np.where(is_held_out, self.negative_weights, self.weights)
        return self._replace(
            labels=self.labels & ~is_held_out, weights=weights * (self.times <= cutoff)
        )

    def train_trees(self, seed: int, n_edges: int) -> BoostedTrees | None:
        """Return None unless there are both edges and non-edges."""
        rows = slice(None) if self.weights.all() else self.weights > 0
        if len(np.unique(labels := self.labels[rows])) < 2:
            return None
        arguments = self.matrix[rows], self.names, labels, seed, n_edges
        return BoostedTrees.train(*arguments, weights=self.weights[rows])


def choose_negative_ratio(view: Graph) -> int:
    """Return the negatives per edge of a target relation. A small one can afford many."""
    return int(np.clip(TYPED_NEGATIVES / view.n_edges, *TYPED_NEGATIVE_RATIOS))


def make_training_windows(graph: Graph) -> list[Window]:
    """Return the windows to train on, newest first; none if the dates are too few or too coarse."""
    if not graph.edge_table:
        return []
    timeline, quantiles = Timeline(graph), 1 - WINDOW_FRACTION * np.arange(MAX_FOLDS + 1)
    bounds = np.unique(timeline.times[(quantiles * (len(timeline.times) - 1)).astype(int)])
    windows, total = [], 0
    for window in (Window(cutoff, end) for end, cutoff in pairwise(bounds[::-1])):
        if total < MAX_POSITIVES and (count := len(timeline.select_edges(window))):
            windows.append(window)
            total += count
    return windows if total >= min(MIN_WINDOW_EDGES, MIN_WINDOW_FRACTION * graph.n_edges) else []


def build_training_set(
    context: GraphContext, constants: Constants, seed: int, fold_limit: float = np.inf
) -> TrainingSet | None:
    """Compute the features of edges and non-edges, in graphs that lack those edges.

    The edges are those of the training windows if the graph is dated, or else random ones. Returns
    None if the graph has no edge to hold out.
    """
    graph, rng = context.graph, create_rng(seed, "ensemble")
    if graph.n_edges < 2:
        return None
    windows = make_training_windows(graph)
    size = max(1, graph.n_edges // ScoringConstants.fold_divisor)
    fold_count = len(windows) or int(min(MAX_FOLDS, fold_limit, -(-MAX_POSITIVES // size)))
    negatives_per_edge = constants["scoring"]["negatives_per_edge"]
    pair_count = min(MAX_POSITIVES, fold_count * size) * (1 + negatives_per_edge)
    byte_count = pair_count * BYTES_PER_PAIR * (1 + len(context.encodings) / 2)
    check_memory(int(byte_count), "training the ensemble", "use resource_allocation")
    splitter = (
        TemporalSplitter(windows, new_nodes="exclude")
        if windows
        else EdgeSplitter(size, is_disjoint=True, groups_opposite_arcs=False)
    )
    splits = splitter.split(graph, [rng] * fold_count)
    non_edges = NonEdges(graph)

    def sample_fold(split: Split) -> tuple[GraphContext, np.ndarray, np.ndarray, np.ndarray]:
        """Return the training graph, and the pairs with their labels and times."""
        fold = GraphContext(split.train, context.encodings)
        edges = rng.permutation(split.test) if windows else split.test
        edges = edges[: MAX_POSITIVES // fold_count]
        # A node that cannot have a test edge would occur in negatives only.
        sizes = fold.degrees + 1 if windows else np.bincount(graph.components)[graph.components]
        is_eligible = sizes > 1
        if graph.target and not windows:  # Another relation gives a node its first edge.
            is_eligible |= graph.target.has_evidence
        count, nodes = negatives_per_edge * len(edges), np.flatnonzero(is_eligible)
        negatives = sample_hard_negatives(non_edges, fold.simple_graph.adjacency, nodes, count, rng)
        pairs = np.concatenate([edges, negatives])
        times = np.full(len(pairs), split.window.end if split.window else -np.inf)
        return fold, pairs, np.arange(len(pairs)) < len(edges), times

    def compute_fold(sample: tuple) -> tuple[Columns, tuple[np.ndarray, ...]]:
        fold, *rows = sample
        columns = FeatureSet(fold, constants).compute_columns(rows[0])
        return columns, (*rows, compute_sampling_ratios(fold.simple_graph.adjacency, columns)[0])

    # A large graph's kernels use every thread, and concurrent folds would only add memory.
    is_concurrent = graph.n_edges <= MAX_CONCURRENT_EDGES and get_backend() is load_backend("cpu")
    results = (iter_parallel if is_concurrent else map)(compute_fold, map(sample_fold, splits))
    folds, parts = zip(*show_progress(results, label="training", total=fold_count), strict=True)
    pairs, labels, times, ratios = map(np.concatenate, zip(*parts, strict=True))
    # The sum estimates the uniform draws per non-edge. An edge's rows share its expected count.
    scale = (1 / ratios[~labels]).sum() / max(1, len(non_edges))
    scale /= max(1, labels.sum() / graph.n_edges)
    rows = pairs, labels, times, scale * ratios, np.ones(len(pairs))
    return TrainingSet(*stack_folds(folds), *rows)
