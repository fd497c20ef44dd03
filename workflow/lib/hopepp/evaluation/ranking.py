"""Rank each test edge against all of its node's non-neighbours."""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np
from scipy import sparse

from hopepp.evaluation.evaluator import EvaluationResult, Evaluator
from hopepp.evaluation.histogram import LENGTHS
from hopepp.evaluation.metrics import (
    compute_hits,
    compute_recall,
    compute_reciprocal_ranks,
    count_above_and_tied,
)
from hopepp.graph.algebra import count_neighbours
from hopepp.graph.embedding import Embedding
from hopepp.graph.neighbours import get_neighbours
from hopepp.graph.non_edges import build_all_pairs
from hopepp.runtime.seeds import create_rng
from hopepp.scoring.links import concatenate_links, iter_node_batches, round_mantissa
from hopepp.scoring.scorers import Scorer


class RankingEvaluator(Evaluator):
    """MRR and Hits@k as means over edges, and recall@k as a mean over nodes.

    An undirected edge is ranked from both endpoints. Every method gets the same sample of nodes.
    As in work on knowledge graphs, so is an arc of a target relation, and its rank among ties is
    then the mean of the best and the worst.
    """

    def evaluate_scorer(self, scorer: Scorer, embedding: Embedding | None) -> EvaluationResult:
        graph, cutoffs, target = self.split.train, self.protocol.top_k, self.split.train.target
        lengths = LENGTHS[(target.evidence if target else graph).n_nodes >= LENGTHS]
        hits, links, values = [], [], defaultdict(list)
        for pairs, edges, negatives in self._iter_rankings(scorer):
            links.append((pairs, edges))
            above, tied = count_above_and_tied(edges, negatives)
            if target:
                ranks = 1 + above + tied / 2
                reciprocals, is_hit = 1 / ranks, ranks <= np.r_[cutoffs, lengths][:, None]
            else:
                reciprocals = compute_reciprocal_ranks(edges, negatives)
                is_hit = compute_hits(edges, negatives, np.r_[cutoffs, lengths][:, None])
            hits.append(is_hit[len(cutoffs) :])
            values["mrr"].append(reciprocals)
            for k, row in zip(cutoffs, is_hit, strict=False):
                values[f"hits_at_{k}"].append(row)
            for k in cutoffs:
                values[f"recall_at_{k}"].append(np.array([compute_recall(edges, negatives, k)]))
        means = {name: np.concatenate(parts).mean() for name, parts in values.items()}
        curves = {"hits_at_k": (lengths.tolist(), np.hstack(hits).mean(axis=1).tolist())}
        pairs, scores = concatenate_links(links)
        return EvaluationResult(means, curves, pairs, np.ones(len(pairs), bool), scores)

    def _iter_rankings(self, scorer: Scorer) -> Iterator[tuple[np.ndarray, np.ndarray, np.ndarray]]:
        """Yield one node's test edges, their scores, and its negatives' sorted scores."""
        split, graph = self.split, self.split.train
        is_test, rng = graph.build_pair_mask(split.test), create_rng(split.seed, "ranked nodes")
        for step in (1, -1) if graph.target and graph.directed else (1,):
            matrix = is_test if step == 1 else is_test.T.tocsr()
            nodes = rng.permutation(np.flatnonzero(np.diff(matrix.indptr)))
            if self.protocol.is_cold_start:
                nodes = nodes[count_neighbours(graph)[nodes] == 0]
            nodes = nodes[: self.protocol.ranked_nodes]
            for batch in iter_node_batches(nodes, graph.n_nodes, "ranking") if len(nodes) else ():
                masks, rows = self._score_rows(scorer, batch, matrix, step)
                for node, scores, is_negative in zip(batch, rows, masks, strict=True):
                    targets = get_neighbours(matrix, node)
                    pairs = build_all_pairs(np.array([node]), targets)[:, ::step]
                    yield pairs, scores[targets], np.sort(scores[is_negative])

    def _score_rows(
        self, scorer: Scorer, nodes: np.ndarray, is_test: sparse.csr_array, step: int
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return the negatives' mask and the scores from `nodes` or, if `step` is −1, to them."""
        non_edges, n_nodes = self.split.non_edges, self.split.train.n_nodes
        if not self.split.train.target:
            return non_edges.build_row_masks(nodes), scorer.score_rows(nodes)
        pairs = build_all_pairs(nodes, np.arange(n_nodes))[:, ::step]
        is_negative, scores = non_edges.contains(pairs), np.zeros(len(pairs))
        is_needed = is_negative | is_test[nodes].toarray().ravel()
        scores[is_needed] = round_mantissa(scorer.score(pairs[is_needed]))
        return is_negative.reshape(-1, n_nodes), scores.reshape(-1, n_nodes)
