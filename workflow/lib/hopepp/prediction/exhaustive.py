"""The exact top k of a whole graph: every pair that could reach the threshold is scored."""

from collections.abc import Callable

import numpy as np

from hopepp.graph.non_edges import NonEdges, build_all_pairs
from hopepp.scoring.links import (
    Links,
    concatenate_links,
    iter_node_batches,
    select_top_k,
    select_top_k_indices,
)
from hopepp.scoring.scorers import PairwiseScorer, Scorer, SparseScorer, VectorScorer


def search_exhaustively(scorer: Scorer, non_edges: NonEdges, k: int) -> Links:
    """Return the `k` best supported `non_edges`, best first."""
    graph, degrees = scorer.graph, np.diff(scorer.graph.adjacency.indptr)
    # Nodes that are likely to score high raise the threshold early.
    priorities = scorer.left_norms if isinstance(scorer, VectorScorer) else degrees
    nodes = np.argsort(-priorities, kind="stable")
    positions = np.argsort(nodes)

    def mark_candidates(pairs: np.ndarray) -> np.ndarray:
        """Count an undirected pair only from the endpoint that is visited first."""
        is_first = graph.directed or positions[pairs[:, 0]] < positions[pairs[:, 1]]
        return is_first & non_edges.contains(pairs)

    parts, count, threshold = [], 0, -np.inf
    known = nodes[scorer.is_known[nodes]]
    for batch in iter_node_batches(known, graph.n_nodes, "searching", starts_small=True):
        parts.append(_score_above_threshold(scorer, batch, threshold, mark_candidates))
        count += len(parts[-1][1])
        if count > 1.5 * k:
            pairs, scores = concatenate_links(parts)
            best = select_top_k_indices(scores, k)
            parts, count, threshold = [(pairs[best], scores[best])], k, scores[best].min()
    pairs, scores = select_top_k(*concatenate_links(parts), k)
    return non_edges.orient_pairs(pairs), scores


def _score_above_threshold(
    scorer: Scorer,
    nodes: np.ndarray,
    threshold: float,
    mark_candidates: Callable[[np.ndarray], np.ndarray],
) -> Links:
    """Return the supported candidates from `nodes` that score more than `threshold`."""
    if isinstance(scorer, PairwiseScorer):
        pairs = build_all_pairs(nodes, np.arange(scorer.graph.n_nodes))
        pairs, scores = scorer.score_supported(pairs[mark_candidates(pairs)])
        return pairs[scores > threshold], scores[scores > threshold]
    if isinstance(scorer, SparseScorer):
        entries = scorer.score_sparse_rows(nodes).tocoo()
        kept = np.flatnonzero(entries.data > threshold)
        rows, targets, scores = entries.row[kept], entries.col[kept], entries.data[kept]
    else:
        targets, matrix = _score_reachable_targets(scorer, nodes, threshold)
        rows, columns = np.divmod(np.flatnonzero(matrix > threshold), max(1, len(targets)))
        targets, scores = targets[columns], matrix[rows, columns]
    pairs = np.column_stack([nodes[rows], targets])
    kept = np.flatnonzero(mark_candidates(pairs))
    kept = kept[scorer.mark_supported(pairs[kept], scores[kept])]
    return pairs[kept], scores[kept]


def _score_reachable_targets(
    scorer: Scorer, nodes: np.ndarray, threshold: float
) -> tuple[np.ndarray, np.ndarray]:
    """Return the targets that might exceed `threshold`, and the scores from `nodes` to them."""
    if isinstance(scorer, VectorScorer):
        # By Cauchy–Schwarz, the norms rule out most targets.
        targets = np.flatnonzero(scorer.left_norms[nodes].max() * scorer.right_norms > threshold)
        if 4 * len(targets) <= scorer.graph.n_nodes:
            return targets, scorer.left[nodes].astype(float) @ scorer.right_float64[targets].T
    return np.arange(scorer.graph.n_nodes), scorer.score_rows(nodes)
