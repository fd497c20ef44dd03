"""Retrieve the top links of some nodes, among given pairs, or of a whole graph."""

import logging
from collections import Counter
from weakref import WeakKeyDictionary

import numpy as np

from hopepp.errors import HopeppError
from hopepp.graph.graph import Graph
from hopepp.graph.non_edges import NonEdges
from hopepp.methods.ensemble.scoring import EnsembleScorer
from hopepp.prediction.candidate_search import (
    CHECKED_DEPTH,
    MAX_EXACT_NODES,
    MIN_DEPTH,
    MIN_RECALL,
    CandidateSearch,
)
from hopepp.prediction.exhaustive import search_exhaustively
from hopepp.runtime.messages import capture_logs, log
from hopepp.scoring.links import NO_LINKS, Links, concatenate_links, iter_node_batches, select_top_k
from hopepp.scoring.permuted import unwrap_scorer
from hopepp.scoring.scorers import Scorer
from hopepp.scoring.views import ViewScorer

# For the ensemble: up to the first number of pairs, all are scored. Up to the second, all
# are scored if the candidate search fails its check.
ALWAYS_EXHAUSTIVE = 1_000_000
MAX_EXHAUSTIVE = 200_000_000
MAX_CAPPED = 20_000  # A list with a cap per node is not searched much deeper than this.

# The result of a default candidate search, and its log: a list and its calibration share them.
_searches = WeakKeyDictionary[Scorer, tuple[Links, list[logging.LogRecord]]]()


def check_search_size_limit(scorer: Scorer, error: type[HopeppError] = HopeppError) -> None:
    """Raise `error` if the graph is too large to search, for a scorer that needs whole rows."""
    if not scorer.scores_pairs_cheaply and scorer.graph.n_nodes > MAX_EXACT_NODES:
        raise error(
            f"this method solves a linear system for each node, so a search of the whole graph is "
            f"limited to {MAX_EXACT_NODES:,} nodes, and this graph has {scorer.graph.n_nodes:,}; "
            "use the method katz or rwr, or name the nodes or the pairs to score"
        )


def get_candidates(graph: Graph) -> NonEdges:
    """Return the pairs that could be links, and that the input does not rule out."""
    return NonEdges(graph, graph.known_non_edges)


def count_listed_pairs(
    graph: Graph, k: int, nodes: np.ndarray | None, pairs: np.ndarray | None, per_node: int | None
) -> int:
    """Return an upper bound on the length of the list from `find_top_links`, without scoring."""
    if nodes is not None:
        sides = graph.sides
        partner_count = (
            graph.n_nodes - 1 if sides is None else np.bincount(~sides)[sides[nodes].astype(int)]
        )
        count = np.minimum(k, partner_count - np.diff(graph.adjacency.indptr)[nodes]).sum()
    else:
        count = min(k, len(get_candidates(graph)) if pairs is None else len(pairs))
    if per_node is not None:
        count = min(count, per_node * graph.n_nodes // (2 if nodes is None else 1))
    return int(count)


def find_top_links(
    scorer: Scorer,
    graph: Graph,
    k: int,
    nodes: np.ndarray | None,
    pairs: np.ndarray | None,
    per_node: int | None,
) -> Links:
    """Return the best new links of `nodes`, among `pairs`, or else of the whole graph.

    Args:
        graph: The scorer's graph, optionally with more known non-edges.
        nodes, pairs: Node indices, shape (n,) or (m, 2). At most one is given.
        per_node: The maximum number of pairs that a node may occur in.
    """

    def rank_links(length: int) -> Links:
        if pairs is not None:
            return rank_pairs(scorer, graph, pairs, length)
        if nodes is not None:
            return rank_from_nodes(scorer, graph, nodes, length)
        return rank_whole_graph(scorer, graph, length)

    if per_node is None:
        return rank_links(k)
    if per_node < 1:
        raise HopeppError(f"the cap on pairs per node must be at least 1, got {per_node}")
    n_lists, length = 1 if nodes is None else len(nodes), 20 * k
    while True:
        with capture_logs() as records:
            links, scores = rank_links(length)
        kept = _apply_node_cap(links, scores, per_node, k, is_per_source=nodes is not None)
        if len(kept) == k * n_lists or len(links) < length or length * n_lists > MAX_CAPPED:
            break
        length *= 10
    for record in records:  # Only the last search counts.
        log.handle(record)
    if len(kept) < k * n_lists:
        log.warning(f"the cap on pairs per node leaves {len(kept):,} of the best {len(links):,}")
    return links[kept], scores[kept]


def _apply_node_cap(
    pairs: np.ndarray, scores: np.ndarray, cap: int, k: int, is_per_source: bool
) -> list[int]:
    """Return the indices of the pairs that a greedy pass keeps, with at most `cap` per node.

    If `is_per_source`, each source gets up to `k` pairs and only the targets are capped.
    """
    counts, listed, kept = Counter[int](), Counter[int | None](), []
    order = np.argsort(-scores, kind="stable")
    for row, (source, target) in zip(order.tolist(), pairs[order].tolist(), strict=True):
        capped, owner = ([target], source) if is_per_source else ([source, target], None)
        if listed[owner] < k and all(counts[node] < cap for node in capped):
            counts.update(capped)
            listed[owner] += 1
            kept.append(row)
    return sorted(kept)


def rank_from_nodes(scorer: Scorer, graph: Graph, nodes: np.ndarray, k: int) -> Links:
    """Return each node's `k` best new links, best first."""
    non_edges, links, unsupported_count, is_short = get_candidates(graph), [NO_LINKS], 0, False
    for batch in iter_node_batches(nodes, scorer.graph.n_nodes, "ranking") if len(nodes) else ():
        rows = zip(batch, scorer.score_rows(batch), non_edges.build_row_masks(batch), strict=True)
        for node, row, is_new in rows:
            pairs = np.column_stack([np.full(is_new.sum(), node), np.flatnonzero(is_new)])
            is_supported = scorer.mark_supported(pairs, row[is_new])
            links.append(select_top_k(pairs[is_supported], row[is_new][is_supported], k))
            unsupported_count += (~is_supported).sum()
            if graph.target and graph.directed and not len(pairs):
                log.warning(
                    f"{graph.names[node]!r} has no list: no new {graph.target.name!r} arc "
                    "can start from it"
                )
            is_short |= is_supported.sum() < min(k, len(pairs))
    _log_unsupported_pairs(unsupported_count, is_short)
    return concatenate_links(links)


def rank_pairs(scorer: Scorer, graph: Graph, pairs: np.ndarray, k: int) -> Links:
    """Return the `k` best of those `pairs` that could be new links."""
    is_new = get_candidates(graph.drop_inferred_sides()).contains(pairs)
    if not is_new.all():
        log.info(
            "left out %d pairs: known edges and non-edges, loops, and two nodes of one kind",
            (~is_new).sum(),
        )
    new = pairs[is_new & scorer.graph.mark_first_occurrences(pairs)]
    pairs, scores = scorer.score_supported(new)
    _log_unsupported_pairs(len(new) - len(pairs), len(pairs) < k)
    return select_top_k(pairs, scores, k)


def rank_whole_graph(scorer: Scorer, graph: Graph, k: int) -> Links:
    """Return the whole graph's `k` best new links, best first."""
    non_edges = get_candidates(graph)
    pairs, scores = search_graph(scorer, graph, k)
    if len(pairs) < k:
        _log_unsupported_pairs(len(non_edges) - len(pairs), is_short=True)
    elif not scorer.is_known.all():
        n_pairs = len(non_edges) - len(get_candidates(graph.extract_subgraph(scorer.is_known)))
        log.info(f"left out {n_pairs:,} pairs in which a node has no edge")
    return pairs, scores


def search_graph(scorer: Scorer, graph: Graph, k: int, length: int = 0) -> Links:
    """Return `search_top_k` of the candidates of `graph`, from an earlier search if one serves."""
    is_default = k <= MIN_DEPTH and graph.known_non_edges is scorer.graph.known_non_edges
    if not (is_default and _needs_candidates(scorer)):
        return search_top_k(scorer, get_candidates(graph), k, length)
    if scorer not in _searches:
        with capture_logs() as records:
            links = search_top_k(scorer, get_candidates(graph), k, CHECKED_DEPTH * MIN_DEPTH)
        _searches[scorer] = links, records
    (pairs, scores), records = _searches[scorer]
    for record in records:
        log.handle(record)
    return pairs[: max(k, length)].copy(), scores[: max(k, length)].copy()


def search_top_k(scorer: Scorer, non_edges: NonEdges, k: int, length: int = 0) -> Links:
    """Return the `k` best links. Up to a greater `length` follow, possibly with gaps."""
    check_search_size_limit(scorer)
    length = max(k, length)
    return _search_candidates(scorer, non_edges, k, length) or search_exhaustively(
        scorer, non_edges, length
    )


def _needs_candidates(scorer: Scorer) -> bool:
    inner = unwrap_scorer(scorer.inner)[0] if isinstance(scorer, ViewScorer) else scorer
    return isinstance(inner, EnsembleScorer) or scorer.graph.n_nodes > MAX_EXACT_NODES


def _search_candidates(scorer: Scorer, non_edges: NonEdges, k: int, length: int) -> Links | None:
    """Return None if it is better to score every pair."""
    n_pairs, limit = len(non_edges), max(ALWAYS_EXHAUSTIVE, min(200 * k, MAX_EXHAUSTIVE))
    if n_pairs <= limit or not _needs_candidates(scorer):
        return None
    search = CandidateSearch(scorer, non_edges, k)
    recall = search.run_generators()
    if n_pairs <= MAX_EXHAUSTIVE and (recall.value < MIN_RECALL or len(search.get_top_k(k)[0]) < k):
        log.info(f"a shortlist would miss good pairs here, so all {n_pairs:,} are scored")
        return None
    if recall.value < MIN_RECALL:
        recall = search.run_generators(margin=CHECKED_DEPTH)
    remedy = "; for exact lists, rank for named nodes" if recall.value < MIN_RECALL else ""
    log.warning(
        f"scored a shortlist of {len(search):,} of the {n_pairs:,} possible links; {recall}{remedy}"
    )
    return search.get_top_k(length)


def _log_unsupported_pairs(count: int, is_short: bool) -> None:
    """Log a warning if the list is short, since Python hides lower levels by default."""
    if count:
        log.log(
            logging.WARNING if is_short else logging.INFO,
            f"left out {count:,} pairs that the method has no basis for: "
            "a node has no edge, or nothing that the method looks at connects the two",
        )
