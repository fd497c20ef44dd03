"""Recover a graph's edges and degrees from its node features, for the leak test."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy import sparse
from scipy.optimize import isotonic_regression

from hopepp.backends.cpu.dot_products import compute_row_products
from hopepp.features.attribute_encoding import AttributeEncoder
from hopepp.graph.algebra import compute_inverse_power, count_neighbours, scale_matrix
from hopepp.graph.graph import Graph
from hopepp.graph.node_features import NodeFeatures

RIDGE = 0.1  # Relative to the mean eigenvalue of the Gram matrix.
MIN_NEIGHBOURS = 2  # With features, for a decoder to learn anything about a node.
MIN_EMBEDDING_WIDTH = 8
MAX_DISPERSION = 0.3
MIN_DEGREE_NODES, MAX_DEGREE_COLUMNS = 30, 100

type PairScore = Callable[[np.ndarray], np.ndarray]


@dataclass(frozen=True)
class Decoder:
    """Scores pairs from the features of one end, which must be covered.

    Attributes:
        title: The sources that it reads.
        reads_embedding: Whether they are dense vectors of real numbers.
        score_ordered: Scores of m×2 pairs from the first end, with NaN where it has no input.
    """

    title: str
    reads_embedding: bool
    is_covered: np.ndarray
    score_ordered: PairScore

    def score(self, pairs: np.ndarray) -> np.ndarray:
        """Return the higher score from the two ends. It is not finite if either lacks input."""
        if not len(pairs):
            return np.empty(0)
        forward, backward = (
            np.where(self.is_covered[ordered[:, 0]], self.score_ordered(ordered), -np.inf)
            for ordered in (pairs, pairs[:, ::-1])
        )
        return np.maximum(forward, backward)


def fit_decoders(train: Graph) -> Iterator[Decoder]:
    """Yield the decoders of each source of an undirected graph, and then of all together."""
    sources = [source for source in train.features if (source.rows_for(train) >= 0).sum() > 1]
    encodings, adjacency = (
        [AttributeEncoder(is_inductive=False).encode_source(source, train) for source in sources],
        train.adjacency,
    )
    for source, encoding in zip(sources, encodings, strict=True):
        is_covered = encoding.is_covered
        rows = (source.values > 0)[np.maximum(source.rows_for(train), 0)]
        indicators = scale_matrix(rows.astype(float), rows=is_covered)
        scores: list[PairScore] = [
            _restrict_targets(encoding.compute_similarities, is_covered),
            partial(_read_best_columns, indicators, adjacency),
            *_fit_regressions(encoding.vectors, is_covered, adjacency),
        ]
        yield from (Decoder(source.title, _is_embedding(source), is_covered, x) for x in scores)
    if len(sources) > 1:
        title = " with ".join(source.title for source in sources)
        is_covered = np.any([encoding.is_covered for encoding in encodings], axis=0)
        vectors = np.hstack([encoding.vectors for encoding in encodings])
        for score in _fit_regressions(vectors, is_covered, adjacency):
            yield Decoder(title, all(map(_is_embedding, sources)), is_covered, score)


def find_degree_column(source: NodeFeatures, graph: Graph, test_edges: np.ndarray) -> int | None:
    """Return the index of a column that determines the degrees with `test_edges` counted in.

    An outside measurement can at best know a node's expected degree, which leaves Poisson noise.
    """
    if source.kind != "table":
        return None
    rows = source.rows_for(graph)
    values = source.values[rows[rows >= 0]]
    is_dense = values.count_nonzero(axis=0) > values.shape[0] / 2
    columns = np.setdiff1d(np.flatnonzero(is_dense), source.categories)[:MAX_DEGREE_COLUMNS]
    degrees = [_list_degrees(g)[:, rows >= 0] for g in (graph, graph.remove_edges(test_edges))]
    for column, cells in zip(columns.tolist(), values[:, columns].toarray().T, strict=True):
        is_known = ~np.isnan(cells)
        if is_known.sum() < MIN_DEGREE_NODES:
            continue
        for full, train in zip(*degrees, strict=True):
            dispersion = partial(_compute_dispersion, cells[is_known])
            if dispersion(full[is_known]) < min(MAX_DISPERSION, dispersion(train[is_known])):
                return column
    return None


def _list_degrees(graph: Graph) -> np.ndarray:
    directed = [graph.adjacency.count_nonzero(axis) for axis in (0, 1)] * graph.directed
    return np.array([count_neighbours(graph), *directed], float)


def _compute_dispersion(cells: np.ndarray, degrees: np.ndarray) -> float:
    """Return the variance of `degrees` around their increasing fit to `cells`.

    It is relative to Poisson's or, if that is lower, to the variance without a fit.
    """
    _, groups, counts = np.unique(cells, return_inverse=True, return_counts=True)
    fit = isotonic_regression(np.bincount(groups, degrees) / counts, weights=counts).x[groups]
    baseline = min(1, degrees.var() / max(degrees.mean(), 1))
    return np.mean((degrees - fit) ** 2 / np.maximum(fit, 1)) / baseline if baseline else np.inf


def _is_embedding(source: NodeFeatures) -> bool:
    values = source.values
    is_wide = source.kind == "table" and values.shape[1] >= MIN_EMBEDDING_WIDTH
    return is_wide and np.count_nonzero(values.data % 1 > 0) > np.prod(values.shape) / 4


def _restrict_targets(score: PairScore, is_valid: np.ndarray) -> PairScore:
    return lambda pairs: np.where(is_valid[pairs[:, 1]], score(pairs), np.nan)


def _fit_regressions(
    vectors: np.ndarray, is_covered: np.ndarray, adjacency: sparse.csr_array
) -> list[PairScore]:
    """Fit ridge regressions on the first end's vector, and on both ends'."""
    vectors = vectors.astype(float)
    gram = vectors.T @ vectors
    ridge = RIDGE * gram.diagonal().mean() + 1e-12
    whitened = vectors @ np.linalg.inv(gram + ridge * np.eye(len(gram)))
    coefficients = adjacency @ whitened
    is_learnable = adjacency @ is_covered.astype(float) >= MIN_NEIGHBOURS
    smoothed = vectors @ (whitened.T @ coefficients)
    return [
        _restrict_targets(partial(compute_row_products, vectors, coefficients), is_learnable),
        _restrict_targets(partial(compute_row_products, vectors, smoothed), is_covered),
    ]


def _read_best_columns(
    indicators: sparse.csr_array, adjacency: sparse.csr_array, pairs: np.ndarray
) -> np.ndarray:
    """Return the first endpoint's indicator in the best column for the second's neighbours."""
    targets, inverse = np.unique(pairs[:, 1], return_inverse=True)
    overlaps = adjacency[targets] @ indicators
    overlaps.data[overlaps.data < MIN_NEIGHBOURS] = 0
    cosines = scale_matrix(overlaps, columns=compute_inverse_power(indicators.sum(axis=0), 0.5))
    best_indicators = indicators[pairs[:, 0], cosines.argmax(axis=1)[inverse]]
    return np.where(overlaps.sum(axis=1)[inverse] > 0, best_indicators, np.nan)
