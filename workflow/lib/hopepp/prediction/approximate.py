"""The approximate top k of a whole graph under a cheap scorer, from each node's best targets."""

import numpy as np

from hopepp.graph.graph import Graph
from hopepp.graph.non_edges import NonEdges
from hopepp.prediction.retrievers import Retriever, list_target_pairs
from hopepp.runtime.progress import split_into_chunks
from hopepp.scoring.links import NO_LINKS, Links, concatenate_links, select_top_k
from hopepp.scoring.scorers import Scorer

FIRST_WIDTH, WIDTH_GROWTH, BATCH_PAIRS = 4, 8, 2**16
MIN_BUDGET, BUDGET_PER_TARGET = 1024, 32


def search_approximately(
    scorer: Scorer, retriever: Retriever, non_edges: NonEdges, k: int
) -> Links:
    """Return about the `k` best supported `non_edges`, best first.

    Every node proposes a few targets. Those with many pairs in the top then propose more.
    """
    graph, nodes = non_edges.graph, np.flatnonzero(scorer.is_known)
    bounds = retriever.compute_upper_bounds(np.arange(graph.n_nodes))
    top, width, threshold = NO_LINKS, FIRST_WIDTH, -np.inf
    while len(nodes):
        nodes, pending = nodes[np.argsort(-bounds[nodes], kind="stable")], list[Links]()
        budget = max(MIN_BUDGET, BUDGET_PER_TARGET * width)
        for batch in split_into_chunks(nodes, 1 + BATCH_PAIRS // width):
            if not len(batch := batch[bounds[batch] > threshold]):
                break
            (targets,) = retriever.find_targets(batch, np.array([width]), budget)
            pairs = list_target_pairs(batch, targets)
            pairs, scores = scorer.score_supported(pairs[non_edges.contains(pairs)])
            pending.append((pairs[scores > threshold], scores[scores > threshold]))
            if sum(len(scores) for _, scores in pending) > k:
                top, pending = _select_distinct_top_k(graph, [top, *pending], k), []
                threshold = top[1][-1] if len(top[1]) == k else -np.inf
        top = _select_distinct_top_k(graph, [top, *pending], k)
        nodes = np.flatnonzero(np.bincount(top[0].ravel()) > width / 2)
        width *= WIDTH_GROWTH
    return non_edges.orient_pairs(top[0]), top[1]


def _select_distinct_top_k(graph: Graph, parts: list[Links], k: int) -> Links:
    pairs, scores = concatenate_links(parts)
    is_first = graph.mark_first_occurrences(pairs)
    return select_top_k(pairs[is_first], scores[is_first], k)
