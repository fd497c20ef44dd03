"""The top k of a whole graph, for a scorer that is too slow to score every pair.

Candidates come from cheap scorers, and from mutations of the best pairs so far. Each generator is
used for as long as it adds to the top of the list. A sample of the other pairs then measures
the recall. Mutations and the sample use only the scores, so they also reach pairs that no cheap
scorer finds.
"""

from collections.abc import Iterator
from functools import partial
from itertools import count
from typing import NamedTuple

import numpy as np

from hopepp.graph.algebra import get_undirected_adjacency
from hopepp.graph.non_edges import NonEdges, build_all_pairs
from hopepp.prediction.approximate import search_approximately
from hopepp.prediction.exhaustive import search_exhaustively
from hopepp.prediction.retrievers import ExcludingRetriever, build_retriever, list_cheap_scorers
from hopepp.prediction.score_sample import sample_scores
from hopepp.runtime.limits import check_memory
from hopepp.runtime.progress import show_progress
from hopepp.scoring.links import NO_LINKS, Links, concatenate_links, select_top_k
from hopepp.scoring.scorers import Scorer

MAX_EXACT_NODES = 100_000  # On a larger graph, not even a cheap scorer visits every pair.
MIN_DEPTH = 1000  # A request for fewer pairs still searches for this many.

# A generator is used while its last batch added at least the fraction MIN_GAIN to a list that is
# MARGIN times as long as the requested one.
MARGIN, MIN_GAIN = 2, 0.002
FIRST_BATCH = 25  # Candidates per requested pair. Each later batch of a generator is larger.
# The search stops after scoring this fraction of all pairs, or this many per requested pair.
MAX_FRACTION, MAX_SCORED = 0.5, 10_000
BYTES_PER_CANDIDATE = 150

# The check estimates the pairs missing from a list this many times as long as the requested one.
# Those at the very top are too rare for a small sample, but come with many more further down.
CHECKED_DEPTH = 10
MIN_RECALL = 0.95  # Of that deeper list.
# The sample is this fraction of all pairs. Where that is too many, it is whole rows of a few nodes:
# a thinner sample of pairs would hold too few of the top.
SAMPLE_FRACTION, MIN_SAMPLE, MAX_SAMPLE = 0.02, 100_000, 1_000_000
MIN_SAMPLED_NODES = 18

type CandidateGenerator = Iterator[np.ndarray]  # Endless batches of pairs.


class Recall(NamedTuple):
    """The estimated share of the exhaustive top `length` that a search has found."""

    value: float
    length: int
    sample: str

    def __str__(self) -> str:
        return f"its recall of the top {self.length:,} is about {self.value:.0%}, by {self.sample}"


class CandidateSearch:
    """The pairs scored so far, and the best of them."""

    def __init__(self, scorer: Scorer, non_edges: NonEdges, k: int) -> None:
        self.scorer, self.non_edges, self.depth = scorer, non_edges, max(k, MIN_DEPTH)
        byte_count = 3 * FIRST_BATCH * self.depth * BYTES_PER_CANDIDATE
        check_memory(byte_count, f"a search for {k:,} pairs", "use a lower k, all_nodes")
        self._rng = np.random.default_rng(0)
        self._scored_keys, (self._pairs, self._scores) = np.empty(0, np.int64), NO_LINKS
        self._generators = [*map(self._generate_by_score, list_cheap_scorers(scorer))]
        self._generators += self._generate_crossovers(), self._generate_mutations()
        self._generators.append(self._generate_rows())

    def __len__(self) -> int:
        return len(self._scored_keys)

    def get_top_k(self, k: int) -> Links:
        return self._pairs[:k], self._scores[:k]

    def run_generators(self, margin: int = MARGIN) -> Recall:
        """Search, or go on with a greater `margin`, and measure the recall on a new sample."""
        limit = len(self) + min(MAX_FRACTION * len(self.non_edges), MAX_SCORED * self.depth)
        with show_progress(label="searching", unit=" pairs", unit_scale=True) as self._bar:
            # The scores of each generator's last batch, judged again as the list improves.
            last = {key: self._add_candidates(next(key))[1] for key in self._generators}
            while len(self) <= limit and (generator := self._select_best_generator(last, margin)):
                last[generator] = self._add_candidates(next(generator))[1]
            return self._measure_recall()

    def _select_best_generator(
        self, last: dict[CandidateGenerator, np.ndarray], margin: int
    ) -> CandidateGenerator | None:
        """Return the one whose last batch gained most per scored pair, if any gained enough."""
        gains = {key: (scores > self._get_threshold(margin)).sum() for key, scores in last.items()}
        active = [key for key in last if gains[key] >= MIN_GAIN * margin * self.depth]
        return max(active, key=lambda key: gains[key] / len(last[key]), default=None)

    def _measure_recall(self) -> Recall:
        """Estimate the missed pairs from a weighted sample, which also joins the candidates."""
        found_count, size = len(self._scores), int(SAMPLE_FRACTION * len(self.non_edges))
        length = CHECKED_DEPTH * self.depth
        threshold = self._scores[-1] if found_count == length else -np.inf
        if size <= MAX_SAMPLE:
            size = max(size, MIN_SAMPLE)
            sample = sample_scores(self._add_candidates, self.non_edges, NO_LINKS, size, self._rng)
            scores, weights, text = *sample[1:], f"a random sample of {size:,} pairs"
        else:
            nodes, chances = self._sample_nodes()
            pairs, scores = self._add_candidates(build_all_pairs(nodes, np.arange(len(chances))))
            # Horvitz–Thompson: a pair is sampled with its source or, if undirected, either end.
            ends = pairs[:, :1] if self.scorer.graph.directed else pairs
            weights = 1 / (1 - (1 - chances[ends]).prod(axis=1))
            text = f"exhaustive scoring of {len(nodes):,} sampled nodes"
        missed_count = weights[scores > threshold].sum()
        return Recall(1 - missed_count / max(1, found_count + missed_count), length, text)

    def _sample_nodes(self) -> tuple[np.ndarray, np.ndarray]:
        """Return nodes, and every node's chance: in thirds uniform, by degree and by top pairs."""
        graph = self.scorer.graph
        ends = self._pairs[:, 0] if graph.directed else self._pairs.ravel()
        parts = self.scorer.is_known, np.diff(graph.adjacency.indptr)
        shares = sum(x / max(1, x.sum()) for x in (*parts, np.bincount(ends, None, graph.n_nodes)))
        chances = np.asarray(shares) / np.sum(shares)
        size = max(MIN_SAMPLED_NODES, MAX_SAMPLE // graph.n_nodes)
        nodes = np.unique(self._rng.choice(graph.n_nodes, size, p=chances))
        return nodes, 1 - (1 - chances) ** size

    def _add_candidates(self, pairs: np.ndarray) -> Links:
        """Score and return those of `pairs` that are valid and not yet scored."""
        shape = self.scorer.graph.adjacency.shape
        pairs = self.non_edges.orient_pairs(pairs[self.non_edges.contains(pairs)])
        keys = np.sort(np.ravel_multi_index(pairs.T, shape))
        keys = keys[np.diff(keys, prepend=-1) > 0]
        keys = keys[~np.isin(keys, self._scored_keys, assume_unique=True)]
        self._scored_keys = np.concatenate([self._scored_keys, keys])
        links = self.scorer.score_supported(np.column_stack(np.unravel_index(keys, shape)))
        self._bar.update(len(keys))
        merged = concatenate_links([(self._pairs, self._scores), links])
        self._pairs, self._scores = select_top_k(*merged, CHECKED_DEPTH * self.depth)
        return links

    def _get_threshold(self, multiple: int) -> float:
        """Return the score to exceed for a list `multiple` times as long as the requested one."""
        return self._scores[: multiple * self.depth + 1].min(initial=np.inf)

    def _iter_batch_sizes(self, growth: int) -> Iterator[int]:
        return (FIRST_BATCH * self.depth * growth**step for step in count())

    def _rank_top_nodes(self) -> np.ndarray:
        """Return the endpoints of the best pairs, by number of pairs and then by best rank."""
        endpoints = self._pairs[: MARGIN * self.depth].ravel()
        nodes, first_indices, counts = np.unique(endpoints, return_index=True, return_counts=True)
        return nodes[np.lexsort((first_indices, -counts))]

    def _generate_by_score(self, cheap_scorer: Scorer) -> CandidateGenerator:
        """Yield the scorer's best pairs. One pass over the graph serves two batches."""
        sizes, search = self._iter_batch_sizes(3), partial(search_exhaustively, cheap_scorer)
        if cheap_scorer.graph.n_nodes > MAX_EXACT_NODES:
            retriever = ExcludingRetriever(build_retriever(cheap_scorer), self.non_edges)
            search = partial(search_approximately, cheap_scorer, retriever)
        for first, second in zip(sizes, sizes, strict=False):
            yield from np.split(search(self.non_edges, second)[0], [first])

    def _generate_crossovers(self) -> CandidateGenerator:
        """Yield all pairs among the top nodes."""
        for size in self._iter_batch_sizes(2):
            nodes = self._rank_top_nodes()[: int(np.sqrt(2 * size))]
            yield build_all_pairs(nodes, nodes)

    def _generate_mutations(self) -> CandidateGenerator:
        """Yield the best pairs reversed, and with one endpoint moved to a random neighbour."""
        adjacency = get_undirected_adjacency(self.scorer.graph)
        for size in self._iter_batch_sizes(2):
            best = self._pairs[: MARGIN * self.depth]
            mutated = np.resize(best, (2 * size, 2))
            rows, columns = np.arange(len(mutated)), self._rng.integers(2, size=len(mutated))
            has_neighbour = np.diff(adjacency.indptr)[mutated[rows, columns]] > 0
            cells = rows[has_neighbour], columns[has_neighbour]
            starts, stops = adjacency.indptr[mutated[cells]], adjacency.indptr[mutated[cells] + 1]
            mutated[cells] = adjacency.indices[self._rng.integers(starts, stops)]
            yield np.concatenate([mutated, best[:, ::-1]])

    def _generate_rows(self) -> CandidateGenerator:
        """Yield every pair of a few top nodes."""
        all_nodes, visited = np.arange(self.scorer.graph.n_nodes), np.empty(0, int)
        for size in self._iter_batch_sizes(2):
            nodes = self._rank_top_nodes()
            nodes = nodes[~np.isin(nodes, visited)][: 1 + size // len(all_nodes)]
            visited = np.concatenate([visited, nodes])
            pairs = build_all_pairs(nodes, all_nodes)
            yield np.concatenate([pairs, pairs[:, ::-1]])
