"""Every node's own top k: retrieve candidates, rerank them, and measure the recall."""

from collections.abc import Iterator, Sequence
from functools import cached_property

import numpy as np

from hopepp.backends.cpu.communities import compute_communities
from hopepp.errors import HopeppError
from hopepp.graph.graph import Graph
from hopepp.prediction.retrieval import check_search_size_limit, get_candidates, rank_from_nodes
from hopepp.prediction.retrievers import (
    ExcludingRetriever,
    Retriever,
    build_general_retriever,
    build_retriever,
    list_cheap_scorers,
    list_target_pairs,
)
from hopepp.prediction.search_plan import SearchPlan, choose_widths
from hopepp.runtime.messages import capture_logs, log
from hopepp.runtime.progress import show_progress, split_into_chunks
from hopepp.scoring.links import Links, select_top_k_per_source
from hopepp.scoring.permuted import PermutedScorer
from hopepp.scoring.scorers import PairwiseScorer, Scorer

# Up to this many nodes every pair is scored: under a pairwise scorer, and under any other.
MAX_EXHAUSTIVE_NODES = {True: 3000, False: 20_000}
# A plan is chosen on a pool of candidates. Each attempt has a pool width in multiples of k, and the
# recall to reach within that pool. The next one follows while the measured recall is too low.
ATTEMPTS, MIN_RECALL = ((10, 0.975), (40, 0.995), (160, 0.999)), 0.93
MIN_POOL_WIDTH, POOL_PAIRS_PER_RANKING, MIN_POOL_NODES = 64, 40_000, 64
MIN_BUDGET, BUDGET_PER_TARGET = 2048, 16
SAMPLED_PAIRS, SAMPLE_SIZES = 4_000_000, (20, 200)  # Of the exhaustive sample, in pairs and nodes.
BLOCK_PAIRS, MIN_BLOCK_COUNT, MIN_BLOCK_NODES = 900_000, 12, 32
SCORE_TOLERANCE = 1e-6  # A score can differ this much between a row and a single pair.


class NodeSearch:
    """`graph` is the scorer's graph, optionally with more known non-edges."""

    def __init__(self, scorer: Scorer, graph: Graph, k: int) -> None:
        self.scorer, self.graph, self.k = scorer, graph, k
        self._non_edges, self._known_nodes = get_candidates(graph), np.flatnonzero(scorer.is_known)

    def make_plan(self) -> SearchPlan:
        """Choose the candidates on some nodes, and measure their recall on others."""
        scorer, n_nodes, k = self.scorer, self.graph.n_nodes, self.k
        check_search_size_limit(scorer)
        limit = max(MAX_EXHAUSTIVE_NODES[isinstance(scorer, PairwiseScorer)], 100 * k)
        if n_nodes <= limit or not scorer.scores_pairs_cheaply:
            return SearchPlan(k=k)
        nodes = np.random.default_rng(0).permutation(self._known_nodes)
        nodes = nodes[self._non_edges.mark_sources(nodes)]
        sample, nodes = np.split(nodes, [int(np.clip(SAMPLED_PAIRS // n_nodes, *SAMPLE_SIZES))])
        if not len(nodes):
            return SearchPlan(k=k)
        with capture_logs():
            exhaustive = rank_from_nodes(scorer, self.graph, sample, k)
        best = None
        for factor, target_recall in ATTEMPTS:
            pool_width = max(MIN_POOL_WIDTH, factor * k)
            pool_nodes = nodes[: max(MIN_POOL_NODES, POOL_PAIRS_PER_RANKING // pool_width)]
            plan = self._fit_plan(np.sort(pool_nodes), pool_width, target_recall)
            plan = self._measure_recall(plan, sample, exhaustive)
            if best and plan.recall <= best.recall:
                break
            if (best := plan).recall >= MIN_RECALL:
                break
        assert best
        return best

    def iter_links(self, plan: SearchPlan, shard: tuple[int, int] = (0, 1)) -> Iterator[Links]:
        """Yield the lists of a block of nodes at a time; at least one block, possibly empty.

        `shard` is (index, count). The blocks do not depend on it, and so neither do the scores.
        """
        if plan.k != self.k or not 0 <= shard[0] < shard[1]:
            raise HopeppError(
                f"shard must be (index, count) with 0 <= index < count, and plan.k must equal "
                f"k={self.k}; got shard={shard} and plan.k={plan.k}"
            )
        nodes = self._order_nodes() if plan.widths else np.arange(self.graph.n_nodes)
        size = min(
            len(nodes) // MIN_BLOCK_COUNT, BLOCK_PAIRS // max(self.k, plan.candidates_per_node)
        )
        blocks = split_into_chunks(nodes, max(MIN_BLOCK_NODES, int(size)))
        start, stop = (len(blocks) * index // shard[1] for index in (shard[0], shard[0] + 1))
        short_count = 0
        for block in show_progress(blocks[start:stop] or [nodes[:0]], label="ranking"):
            with capture_logs():
                links = (
                    self._rank_candidates(block, plan)
                    if plan.widths
                    else rank_from_nodes(self.scorer, self.graph, block, self.k)
                )
            short_count += len(block) - (np.bincount(links[0][:, 0]) == self.k).sum().item()
            yield links
        if short_count:
            log.warning(
                f"{short_count:,} nodes list fewer than {self.k:,} pairs: the method has no basis "
                "for more, or there are no more"
            )

    @cached_property
    def _retrievers(self) -> list[Retriever]:
        specific = map(build_retriever, list_cheap_scorers(self.scorer))
        retrievers = build_general_retriever(self.scorer), *specific
        return [ExcludingRetriever(retriever, self._non_edges) for retriever in retrievers]

    def _order_nodes(self) -> np.ndarray:
        """Return the nodes by community, so that a block's nodes share their candidates."""
        if isinstance(self.scorer, PermutedScorer):
            return self.scorer.order
        return np.argsort(compute_communities(self.graph.adjacency), kind="stable")

    def _find_targets(
        self, nodes: np.ndarray, widths: Sequence[Sequence[int]], budget: int
    ) -> list[np.ndarray]:
        """Return the targets of each ranking, for the retrievers that have any width."""
        return [
            targets
            for retriever, row in zip(self._retrievers, widths, strict=True)
            if any(row)
            for targets in retriever.find_targets(nodes, np.array(row), budget)
        ]

    def _fill_widths(self, width: int) -> list[list[int]]:
        return [[width] * retriever.ranking_count for retriever in self._retrievers]

    def _list_candidates(self, nodes: np.ndarray, rankings: list[np.ndarray]) -> np.ndarray:
        pairs = list_target_pairs(nodes, np.hstack([np.full((len(nodes), 1), -1), *rankings]))
        return pairs[self._non_edges.contains(pairs)]

    def _rank_candidates(self, nodes: np.ndarray, plan: SearchPlan) -> Links:
        nodes = nodes[self.scorer.is_known[nodes] & self._non_edges.mark_sources(nodes)]
        pairs = self._list_candidates(nodes, self._find_targets(nodes, plan.widths, plan.budget))
        # A node of a kind that the plan's sample lacked may need the rankings that it omits.
        counts = np.bincount(pairs[:, 0], minlength=self.graph.n_nodes)
        if len(short := nodes[counts[nodes] < self.k]):
            rankings = self._find_targets(short, self._fill_widths(self.k), plan.budget)
            is_kept = counts[pairs[:, 0]] >= self.k
            pairs = np.r_[pairs[is_kept], self._list_candidates(short, rankings)]
        return select_top_k_per_source(*self._score_once(pairs), self.k)

    def _score_once(self, pairs: np.ndarray) -> Links:
        """Return `score_supported`, with one computation for a pair and its undirected reverse."""
        shape, scorer = self.graph.adjacency.shape, self.scorer
        pairs = pairs[scorer.is_known[pairs].all(axis=1)]
        keys = np.ravel_multi_index(self._non_edges.orient_pairs(pairs).T, shape)
        _, firsts, inverse = np.unique(keys, return_index=True, return_inverse=True)
        scores = scorer.score(pairs[firsts])[inverse] if len(pairs) else np.empty(0)
        is_supported = scorer.mark_supported(pairs, scores)
        return pairs[is_supported], scores[is_supported]

    def _fit_plan(self, nodes: np.ndarray, pool_width: int, target_recall: float) -> SearchPlan:
        """`nodes` are ascending."""
        budget, shape = max(MIN_BUDGET, BUDGET_PER_TARGET * pool_width), self.graph.adjacency.shape
        rankings = self._find_targets(nodes, self._fill_widths(pool_width), budget)
        pairs = self._list_candidates(nodes, rankings)
        keys, ranks = (
            np.ravel_multi_index(pairs.T, shape),
            np.full((len(rankings), len(pairs)), np.inf),
        )
        for row, targets in zip(ranks, rankings, strict=True):
            listed = np.where(targets < 0, -1, nodes[:, None] * shape[1] + targets)
            _, indices, cells = np.intersect1d(keys, listed, return_indices=True)
            row[indices] = cells % pool_width
        supported, scores = self._score_once(pairs)
        thresholds = self._get_thresholds(select_top_k_per_source(supported, scores, self.k))
        top_keys = np.ravel_multi_index(supported[scores >= thresholds[supported[:, 0]]].T, shape)
        counts = [retriever.ranking_count for retriever in self._retrievers]
        widths = choose_widths(
            ranks,
            np.repeat(np.arange(len(counts)), counts),
            nodes.searchsorted(pairs[:, 0]),
            np.isin(keys, top_keys),
            self.k,
            target_recall,
        )
        return SearchPlan(
            k=self.k,
            widths=tuple(tuple(x.tolist()) for x in np.split(widths, np.cumsum(counts)[:-1])),
            budget=budget,
            candidates_per_node=(ranks < widths[:, None]).any(axis=0).sum() / len(nodes),
        )

    def _measure_recall(self, plan: SearchPlan, nodes: np.ndarray, exhaustive: Links) -> SearchPlan:
        """Count a listed pair as found if it scores at least the last of its node's exact list."""
        pairs, scores = self._rank_candidates(nodes, plan)
        is_found = scores >= self._get_thresholds(exhaustive)[pairs[:, 0]]
        found, expected = (
            np.bincount(sources, minlength=self.graph.n_nodes)[nodes]
            for sources in (pairs[is_found, 0], exhaustive[0][:, 0])
        )
        recall = np.minimum(found, expected).sum() / expected.sum() if expected.any() else 1.0
        error = np.linalg.norm(found - recall * expected) / max(1, expected.sum())
        measures = {"recall": float(recall), "standard_error": float(error)}
        return plan.model_copy(update=measures | {"sample_size": len(nodes)})

    def _get_thresholds(self, links: Links) -> np.ndarray:
        """Return, by node index, just under the lowest score of its list."""
        thresholds = np.full(self.graph.n_nodes, np.inf)
        np.minimum.at(thresholds, links[0][:, 0], links[1] - SCORE_TOLERANCE * abs(links[1]))
        return thresholds
