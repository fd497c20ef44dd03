"""Refuse node features that contain the edges which they are meant to predict.

A decoder scores pairs from features alone. They leak if it separates test edges from two kinds
of non-edge. Degree-matched ones remove the effect of popularity. Nearby ones remove that of
communities, which legitimate features such as group labels also know.
"""

from collections.abc import Iterator

import numpy as np

from hopepp.errors import HopeppError
from hopepp.evaluation.decoders import Decoder, find_degree_column, fit_decoders
from hopepp.graph.algebra import to_undirected_unweighted
from hopepp.graph.graph import Graph
from hopepp.graph.non_edges import NonEdges
from hopepp.runtime.messages import log
from hopepp.runtime.seeds import create_rng
from hopepp.sampling.random import EdgeSplitter

# Features leak if they reach both AUCs of a row: against degree-matched and nearby non-edges.
AUC_THRESHOLDS = [(0.98, 0.6), (0.9, 0.8)]
# A decoder extracts much less from a short embedding than the ensemble does.
EMBEDDING_THRESHOLDS = [(0.9, 0.58), (0.8, 0.7)]
MIN_PAIRS, MAX_PAIRS = 20, 2000
TEST_FRACTION = 0.2

REMEDY = "or give --trust-features if it was not derived from the edges"


def check_feature_leakage(graph: Graph, test_edges: np.ndarray | None = None) -> None:
    """Raise `HopeppError` if `graph.features` can reconstruct edges, or the nodes' degrees.

    Args:
        test_edges: The edges of `graph` to reconstruct; by default a random sample.
    """
    if not graph.features:
        return
    edges = graph.edges if test_edges is None else test_edges
    if test_edges is None:
        count = int(np.clip(TEST_FRACTION * len(edges), MIN_PAIRS, MAX_PAIRS))
        splitter = EdgeSplitter(min(count, len(edges) // 2), groups_opposite_arcs=False)
        test_edges = next(splitter.split(graph, [create_rng(0, "leakage test edges")])).test
    for decoder, aucs in measure_reconstruction(graph, test_edges):
        thresholds = EMBEDDING_THRESHOLDS if decoder.reads_embedding else AUC_THRESHOLDS
        if (aucs >= thresholds).all(axis=1).any():
            raise HopeppError(
                f"{decoder.title} alone reconstructs the graph's edges (AUC {aucs[0]:.2f}), so it "
                f"would leak test edges; remove it, {REMEDY} (coordinates, for example)"
            )
    for source in graph.features:
        if (column := find_degree_column(source, graph, test_edges)) is not None:
            raise HopeppError(
                f"feature {column + 1} of {source.title} determines the degrees, so it would "
                f"show which nodes have held-out edges; remove degrees and centralities, {REMEDY}"
            )
        if count := source.count_links(graph, edges):
            log.warning(
                f"{source.title} has {count:,} of the {len(edges):,} edges to be predicted; if it "
                "was made from this graph, the results are too high"
            )


def measure_reconstruction(
    graph: Graph, test_edges: np.ndarray
) -> Iterator[tuple[Decoder, np.ndarray]]:
    """Yield each decoder with its AUCs against degree-matched and nearby non-edges."""
    simple_graph, rng = to_undirected_unweighted(graph), create_rng(0, "leakage negatives")
    non_edges, edges = NonEdges(simple_graph), rng.permutation(test_edges)[:MAX_PAIRS]
    if min(len(edges), len(non_edges)) < MIN_PAIRS:
        return
    matched = non_edges.sample_degree_matched_pairs(edges, rng)
    if len(matched) < len(edges) / 2:
        matched = non_edges.sample_uniform_pairs(min(len(edges), len(non_edges)), rng)
    nearby = _sample_nearby_pairs(simple_graph, edges, rng)
    samples = edges, matched, nearby[non_edges.contains(nearby)]
    for decoder in fit_decoders(simple_graph.remove_edges(test_edges)):
        positives, *negatives = (x[np.isfinite(x)] for x in map(decoder.score, samples))
        if min(len(positives), len(negatives[0])) >= MIN_PAIRS:
            for sign in (1, -1):  # An edge may be the low value, as in a matrix of distances.
                yield (
                    decoder,
                    np.array([_compute_auc(sign * positives, sign * x) for x in negatives]),
                )


def _sample_nearby_pairs(graph: Graph, edges: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Extend each edge by a random walk to a path of two steps, or three across sides."""
    sources, nodes = np.concatenate([edges, edges[:, ::-1]]).T
    indptr, indices = graph.adjacency.indptr, graph.adjacency.indices
    for _ in range(2 if graph.bipartite else 1):
        nodes = indices[rng.integers(indptr[nodes], indptr[nodes + 1])]
    return np.column_stack([sources, nodes])


def _compute_auc(positives: np.ndarray, negatives: np.ndarray) -> float:
    """Return the AUC less one standard error, so that noise does not refuse a small graph."""
    if not len(negatives):
        return 0.0
    # Importing `metrics` here would make every edit to it split and embed a study's graphs again.
    ranks = [np.sort(negatives).searchsorted(positives, side) for side in ("left", "right")]
    wins = np.mean(ranks, axis=0) / len(negatives)
    return (wins.mean() - wins.std() / np.sqrt(len(wins))).item()
