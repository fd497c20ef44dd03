"""How many candidates each ranking gives a node, chosen on a sample of nodes."""

from typing import Literal

import numpy as np
from pydantic import BaseModel

WIDTH_STEPS = (0.25, 1, 4)  # The increments of a width that are tried, in multiples of k.
RETRIEVER_COST = 8  # Running one more retriever takes as long as reranking this many candidates.


class SearchPlan(BaseModel, frozen=True):
    """The settings that all shards of a search for each node's top k share.

    Attributes:
        widths: For each retriever, the candidates from each of its rankings. If there are none,
            every pair is scored.
        budget: As for `Retriever.find_targets`.
        recall, standard_error: Against exhaustive scoring of `sample_size` random nodes.
    """

    format_version: Literal[1] = 1
    k: int
    widths: tuple[tuple[int, ...], ...] = ()
    budget: int = 0
    candidates_per_node: float = 0
    recall: float = 1
    standard_error: float = 0
    sample_size: int = 0

    def describe_recall(self) -> str:
        return (
            f"scored about {self.candidates_per_node:,.0f} candidates per node; the lists hold "
            f"{self.recall:.1%} of the exhaustive top {self.k:,} of {self.sample_size} random "
            f"nodes (standard error {self.standard_error:.1%})"
        )


def choose_widths(
    ranks: np.ndarray,
    owners: np.ndarray,
    sources: np.ndarray,
    is_top: np.ndarray,
    k: int,
    target_recall: float,
) -> np.ndarray:
    """Widen, step by step, the ranking that adds most to recall per candidate.

    Args:
        ranks: Of each pooled candidate in each ranking, or ∞; shape (rankings, m).
        owners: Each ranking's retriever.
        sources, is_top: Each candidate's row in the sample, and whether it scores at least the
            k-th best of its node's pool. With ties, more than k do.
    """
    node_count = sources.max(initial=0) + 1

    def count_hits(is_included: np.ndarray) -> int:
        return np.minimum(np.bincount(sources[is_top & is_included]), k).sum()

    widths, is_included = np.zeros(len(ranks), int), np.zeros(len(sources), bool)
    target_count = target_recall * count_hits(is_top)
    while (hit_count := count_hits(is_included)) < target_count:
        options = []
        for ranking, row in enumerate(ranks):
            fixed_cost = 1 if widths[owners == owners[ranking]].any() else RETRIEVER_COST
            steps = np.ceil(np.multiply(WIDTH_STEPS, k)) + widths[ranking]
            for width in (*steps, row[row < np.inf].max(initial=0) + 1):
                is_widened = is_included | (row < width)
                cost = np.count_nonzero(is_widened & ~is_included) / node_count + fixed_cost
                options.append(((count_hits(is_widened) - hit_count) / cost, -width, ranking))
        _, negative_width, ranking = max(options)
        widths[ranking] = -negative_width
        is_included |= ranks[ranking] < widths[ranking]
    return widths
