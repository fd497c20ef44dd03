"""Select, join and batch scored pairs."""

from collections.abc import Iterable

import numpy as np

from hopepp.runtime.progress import show_progress

# The ensemble expands every target once per batch, so a batch has several nodes on any graph.
BATCH_PAIRS, MIN_BATCH_NODES = 2**22, 20

type Links = tuple[np.ndarray, np.ndarray]  # Node index pairs (m, 2), and their scores (m,).

NO_LINKS: Links = np.empty((0, 2), int), np.empty(0)


def select_top_k_indices(scores: np.ndarray, k: int) -> np.ndarray:
    """Return the ascending indices of the `k` highest scores. Ties go to the lower index."""
    if len(scores) <= k:
        return np.arange(len(scores))
    threshold = np.partition(scores, -k)[-k]
    is_selected = scores > threshold
    is_selected[np.flatnonzero(scores == threshold)[: k - is_selected.sum()]] = True
    return np.flatnonzero(is_selected)


def select_top_k(pairs: np.ndarray, scores: np.ndarray, k: int) -> Links:
    """Return the `k` best links, in descending order of score."""
    indices = select_top_k_indices(scores, k)
    indices = indices[np.argsort(-scores[indices], kind="stable")]
    return pairs[indices], scores[indices]


def select_top_k_per_source(pairs: np.ndarray, scores: np.ndarray, k: int) -> Links:
    """Return each source's `k` best links, by ascending source and then by descending score."""
    order = np.lexsort((-scores, pairs[:, 0]))
    sources = pairs[order, 0]
    order = order[np.arange(len(order)) - sources.searchsorted(sources) < k]
    return pairs[order], scores[order]


def concatenate_links(parts: Iterable[Links]) -> Links:
    pairs, scores = map(np.concatenate, zip(*parts, strict=True))
    return pairs, scores


def iter_node_batches(
    nodes: np.ndarray, n_nodes: int, label: str, starts_small: bool = False
) -> Iterable[np.ndarray]:
    """Yield `nodes` in batches small enough to score against all `n_nodes` at once.

    A search `starts_small`, so that its threshold rises early.
    """
    size = max(MIN_BATCH_NODES, BATCH_PAIRS // n_nodes)
    bounds = np.arange(size, len(nodes), size)
    if starts_small:
        bounds = np.union1d([size // 32, size // 8, size // 2], bounds)
    return show_progress(np.split(nodes, bounds[(bounds > 0) & (bounds < len(nodes))]), label=label)


def round_mantissa(scores: np.ndarray) -> np.ndarray:
    """Round to 32 bits of mantissa, so that equal sums tie in any order of summation."""
    mantissas, exponents = np.frexp(scores)
    return np.ldexp(np.round(mantissas * 2**32), exponents - 32)
