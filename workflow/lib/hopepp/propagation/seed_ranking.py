"""Score every node by its proximity to a set of seeds, and test that by cross-validation."""

from collections.abc import Iterator

import numpy as np
from scipy.stats import false_discovery_control

from hopepp.evaluation.classifier import fit_logistic
from hopepp.evaluation.metrics import compute_recall
from hopepp.graph.algebra import count_neighbours, get_undirected_adjacency, to_undirected
from hopepp.graph.graph import Graph
from hopepp.methods.base import Method
from hopepp.methods.embeddings.proximities import Rwr
from hopepp.propagation.operators import Propagator
from hopepp.runtime.progress import show_progress, split_into_chunks

SHORT_ALPHA, LONG_ALPHA = 0.3, 0.85
FOLD_COUNT, MIN_COMBINED_SEEDS, NEGATIVES_PER_FOLD = 5, 15, 2000
RECALL_CUTOFF, LISTED_SEEDS = 100, 3
RECALL_NAMES = ("recall", "degree_recall", "chance_recall")
LISTING_TOLERANCE = 1e-4  # The seeds' contributions are only ranked.
MIN_BIN_SIZE, BATCH_CELLS = 30, 2**20


class SeedRanker:
    """Propagates by `method` or, if that is None, combines a random walk with local counts.

    A signal is linear in the seeds, so each fold is propagated once and unions of folds are sums.
    """

    def __init__(self, graph: Graph, method: Method | None) -> None:
        self.graph, self._is_combined, self._degrees = (
            graph,
            method is None,
            count_neighbours(graph),
        )
        if self._is_combined:  # A seed's upstream nodes belong with it too.
            graph = to_undirected(graph)
        self._types = (
            np.zeros(graph.n_nodes, int) if graph.sides is None else graph.sides.astype(int)
        )
        if graph.relations:
            self._types = graph.relations.node_types
        methods = [method] if method else [Rwr(alpha=SHORT_ALPHA), Rwr(alpha=LONG_ALPHA)]
        self._propagators = [Propagator.from_method(graph, x) for x in methods]
        self._is_normalised = isinstance(methods[0], Rwr)  # As in PageRank, a dead end restarts.
        self._neighbours = get_undirected_adjacency(graph).sign()
        self._batch_size = max(8, BATCH_CELLS // graph.n_nodes // 8 * 8)

    def score_nodes(
        self, seeds: np.ndarray, weights: np.ndarray, rng: np.random.Generator
    ) -> tuple[np.ndarray, np.ndarray | None, dict[str, float]]:
        """Return the scores, the combination's coefficients if any, and the held-out recalls."""
        parts = np.array_split(rng.permutation(len(seeds)), min(FOLD_COUNT, len(seeds)))
        vectors = np.zeros((self.graph.n_nodes, len(parts)))
        for column, part in enumerate(parts):
            vectors[seeds[part], column] = weights[part] / weights.mean()
        signals, folds = self._compute_signals(vectors), [seeds[part] for part in parts]
        others = self.list_candidates(seeds)
        is_fitted = self._is_combined and min(len(seeds), len(others)) >= MIN_COMBINED_SEEDS

        def fit_and_score(used: list[int]) -> tuple[np.ndarray, np.ndarray | None]:
            total = signals[..., used].sum(axis=-1)
            if not is_fitted:
                return self._combine_signals(total, None), None
            rows, labels = [], []
            for fold in used:
                nodes = np.r_[folds[fold], rng.choice(others, NEGATIVES_PER_FOLD)]
                scaled = (total[:, nodes] - signals[:, nodes, fold]) * len(used) / (len(used) - 1)
                rows.append(self._compute_features(scaled, nodes))
                labels.append(np.arange(len(nodes)) < len(folds[fold]))
            matrix = np.vstack(rows)
            scales = matrix.std(axis=0) + 1e-12
            standardised = (matrix - matrix.mean(axis=0)) / scales
            coefficients = fit_logistic(standardised, np.concatenate(labels)).coef_[0] / scales
            return self._combine_signals(total, coefficients), coefficients

        indices, hits = list(range(len(folds))), np.zeros(2)
        for fold, nodes in enumerate(folds if len(folds) > 1 else ()):
            scores = fit_and_score(indices[:fold] + indices[fold + 1 :])[0], self._degrees
            found = [compute_recall(x[nodes], np.sort(x[others]), self.cutoff) for x in scores]
            hits += len(nodes) * np.array(found)
        recalls = [*hits / len(seeds), min(1, self.cutoff / (len(others) + len(folds[0])))]
        names = RECALL_NAMES if len(folds) > 1 else ()
        return *fit_and_score(indices), dict(zip(names, recalls, strict=False))

    def list_candidates(self, seeds: np.ndarray) -> np.ndarray:
        """Return the other nodes of the seeds' types or sides."""
        return np.setdiff1d(np.flatnonzero(np.isin(self._types, self._types[seeds])), seeds)

    @property
    def cutoff(self) -> int:
        """The length of list that recall is measured at: 100, or a tenth of a small graph."""
        return int(np.clip(self.graph.n_nodes // 10, 1, RECALL_CUTOFF))

    def list_top_seeds(
        self, seeds: np.ndarray, weights: np.ndarray, nodes: np.ndarray
    ) -> list[np.ndarray]:
        """Return, for each of `nodes`, the seeds that propagate most to it."""
        values, best = np.empty((len(nodes), 0)), np.empty((len(nodes), 0), int)
        for batch in split_into_chunks(np.arange(len(seeds)), self._batch_size):
            vectors = np.zeros((self.graph.n_nodes, len(batch)))
            vectors[seeds[batch], np.arange(len(batch))] = weights[batch]
            values = np.hstack(
                [values, self._propagators[0].propagate(vectors, LISTING_TOLERANCE)[nodes]]
            )
            best = np.hstack([best, np.tile(seeds[batch], (len(nodes), 1))])
            order = np.argsort(-values, kind="stable")[:, :LISTED_SEEDS]
            values, best = (np.take_along_axis(x, order, 1) for x in (values, best))
        return [row[row_values > 0] for row, row_values in zip(best, values, strict=True)]

    def compute_p_values(
        self,
        seeds: np.ndarray,
        weights: np.ndarray,
        scored: tuple[np.ndarray, np.ndarray | None],
        permutations: int,
        rng: np.random.Generator,
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return each node's p-value and Benjamini–Hochberg rate, for a result of `score_nodes`.

        A node is compared with its own scores under degree-matched seed sets that lack it.
        """
        (scores, coefficients), counts = scored, np.ones((2, self.graph.n_nodes))
        thresholds = scores - 1e-9 * abs(scores)
        for vectors in self._sample_seed_sets(seeds, weights / weights.mean(), permutations, rng):
            signals = self._compute_signals(vectors)
            for column, is_other in enumerate(vectors.T == 0):
                is_higher = self._combine_signals(signals[..., column], coefficients) >= thresholds
                counts += is_higher & is_other, is_other
        p_values, rates = counts[0] / counts[1], np.ones(self.graph.n_nodes)
        others = self.list_candidates(seeds)
        rates[others] = false_discovery_control(p_values[others])
        return p_values, rates

    def _sample_seed_sets(
        self, seeds: np.ndarray, weights: np.ndarray, count: int, rng: np.random.Generator
    ) -> Iterator[np.ndarray]:
        """Yield batches of random seed vectors, with the seeds' types and about their degrees."""
        bounds = np.unique(np.sort(self._degrees)[::-1][MIN_BIN_SIZE - 1 :: MIN_BIN_SIZE])
        bins = (
            np.maximum(bounds.searchsorted(self._degrees, "right"), 1)
            + (len(bounds) + 2) * self._types
        )
        groups = [(np.flatnonzero(bins == x), weights[bins[seeds] == x]) for x in set(bins[seeds])]
        for batch in show_progress(
            split_into_chunks(np.arange(count), self._batch_size), label="permuting"
        ):
            vectors = np.zeros((self.graph.n_nodes, len(batch)))
            for nodes, values in groups:
                padded = np.pad(values, (0, len(nodes) - len(values)))
                vectors[nodes] = rng.permuted(np.tile(padded, (len(batch), 1)), axis=1).T
            yield vectors

    def _compute_signals(self, vectors: np.ndarray) -> np.ndarray:
        """Return shape (signals, nodes, sets). The first signal is the plain propagation."""
        signals = [propagator.propagate(vectors) for propagator in self._propagators]
        if self._is_combined:
            counts, degrees = self._neighbours @ vectors, np.maximum(self._degrees, 1)[:, None]
            signals += counts, self._neighbours @ (vectors / np.sqrt(degrees))
            signals.append(self._neighbours @ (counts / degrees))
        return np.array(signals)

    def _combine_signals(self, signals: np.ndarray, coefficients: np.ndarray | None) -> np.ndarray:
        if coefficients is not None:
            return self._compute_features(signals, slice(None)) @ coefficients
        return signals[0] / signals[0].sum() if self._is_normalised else signals[0]

    def _compute_features(self, signals: np.ndarray, nodes: np.ndarray | slice) -> np.ndarray:
        # A difference of sums can be negative by round-off.
        _, walk, count, weighted_count, two_steps = np.maximum(signals, 0)
        degrees = np.maximum(self._degrees[nodes], 1)
        shares = count / degrees, weighted_count / np.sqrt(degrees), two_steps / degrees
        logarithms = np.log(walk + 1e-4), np.log(degrees), np.log1p(count)
        return np.column_stack([*logarithms, *np.sqrt(shares)])
