"""Select the sources of node features that are related to the edges, by a permutation test.

Noise would cost time and some accuracy, and give cold-start nodes unsupported predictions.
"""

import numpy as np
from scipy import sparse

from hopepp.backends.cpu.similar_nodes import sum_weighted_neighbour_edges
from hopepp.features.attribute_encoding import AttributeEncoder, EncodedAttributes
from hopepp.graph.algebra import to_undirected_unweighted
from hopepp.graph.graph import Graph
from hopepp.runtime.messages import log

MIN_Z_SCORE, PERMUTATIONS, SAMPLED_ARCS = 3.5, 16, 5000


def select_feature_sources(graph: Graph, rng: np.random.Generator) -> dict[int, EncodedAttributes]:
    """Return the selected encodings, keyed by index in `graph.features`."""
    encodings = {}
    for index, source in enumerate(graph.features):
        has_rows = (source.rows_for(graph) >= 0).sum() > 1
        encoding = AttributeEncoder().encode_source(source, graph) if has_rows else None
        if encoding and _compute_z_score(encoding, graph, rng) > MIN_Z_SCORE:
            encodings[index] = encoding
        else:
            log.warning("%s shows no relation to the edges, and is not used", source.title)
    return encodings


def _compute_z_score(encoding: EncodedAttributes, graph: Graph, rng: np.random.Generator) -> float:
    """Return the largest z-score of the true statistics against those of permuted features."""
    adjacency = to_undirected_unweighted(graph).adjacency.astype(np.float32)
    arcs, is_covered = np.column_stack(adjacency.nonzero()), encoding.is_covered
    arcs = arcs[is_covered[arcs[:, 0]]]
    if len(arcs) < 2:
        return 0.0
    arcs = arcs[rng.choice(len(arcs), min(len(arcs), SAMPLED_ARCS), replace=False)]
    permutation = np.arange(graph.n_nodes)
    observed, null = _compute_statistics(encoding, adjacency, arcs, permutation), []
    for _ in range(PERMUTATIONS):
        permutation[is_covered] = rng.permutation(permutation[is_covered])
        null.append(_compute_statistics(encoding, adjacency, arcs, permutation))
    deviations = np.std(null, axis=0, ddof=1) + 1e-6 * abs(observed) + 1e-12
    return np.max(abs(observed - np.mean(null, axis=0)) / deviations).item()


def _compute_statistics(
    encoding: EncodedAttributes,
    adjacency: sparse.csr_array,
    arcs: np.ndarray,
    permutation: np.ndarray,
) -> np.ndarray:
    """Return three statistics, with node i given the features of `permutation[i]`.

    They are the similarity of linked nodes, the neighbours that similar nodes share, and the
    covariance of similar nodes' log-degrees.
    """
    inverse = np.empty(len(permutation), np.int32)
    inverse[permutation] = np.arange(len(permutation))
    nearest, degrees = inverse[encoding.nearest[permutation]], np.diff(adjacency.indptr)
    ranks = np.arange(1, nearest.shape[1] + 1, dtype=np.float32)
    weights = (encoding.nearest_similarities[permutation] > 0) / ranks
    votes = sum_weighted_neighbour_edges(adjacency, nearest, weights[..., None], arcs)[:, 0]
    log_degrees = np.log1p(degrees, dtype=np.float32)
    log_degrees -= log_degrees[encoding.is_covered].mean()
    return np.array(
        [
            encoding.compute_similarities(permutation[arcs]).mean(),
            (votes / np.sqrt(degrees[arcs[:, 1]])).mean(),
            log_degrees @ np.einsum("ij,ij->i", log_degrees[nearest], weights),
        ]
    )
