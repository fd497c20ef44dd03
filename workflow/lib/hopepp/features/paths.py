"""Weighted counts of the paths of two and three steps, ignoring weights and directions."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from hopepp.backends.cpu.path_counts import MAX_FANOUT, PathCounter
from hopepp.features.base import (
    Columns,
    EvidencePath,
    Explainer,
    FeatureGroup,
    GraphContext,
    Reason,
)
from hopepp.features.examples import compute_jaccard, format_examples, select_examples
from hopepp.graph.neighbours import find_shared_neighbours, find_three_step_paths, get_neighbours
from hopepp.scoring.paths import build_neighbour_scorer
from hopepp.scoring.scorers import Scorer

WEIGHTINGS = ("by_degree", "by_root", "count", "by_clustering")  # Of a path's inner nodes.
MIN_ENRICHMENT = 1.25  # Shared neighbours are a reason from this multiple of the expected count.


@dataclass(eq=False)
class PathFeatures(FeatureGroup):
    max_fanout: int = MAX_FANOUT

    def __post_init__(self) -> None:
        divisors, adjacency = self.context.divisors, self.context.simple_graph.adjacency
        weights = [1 / divisors, divisors**-0.5, np.ones(len(divisors)), self.context.clustering]
        self._counter = PathCounter(adjacency, np.column_stack(weights), False, self.max_fanout)

    def compute_columns(self, pairs: np.ndarray) -> Columns:
        columns = name_path_counts(self._counter.count_paths(pairs), WEIGHTINGS)
        first, second = self.context.divisors[pairs.T]
        shared, mean_degree = columns["two_count"], np.sqrt(first * second)
        return columns | {
            "jaccard": shared / (first + second - shared),
            "shared_of_source": shared / first,
            "cosine": shared / mean_degree,
            "three_by_degree_normalised": columns["three_by_degree"] / mean_degree,
            "three_by_root_normalised": columns["three_by_root"] / mean_degree,
            "three_density": columns["three_count"] / mean_degree**2,
        }

    def get_explainer(self, column: str) -> Explainer:
        return explain_three_step_paths if column.startswith("three") else explain_shared_neighbours

    def build_candidate_generators(self) -> list[Scorer]:
        graph = self.context.simple_graph.replace_fields(directed=self.context.graph.directed)
        return [build_neighbour_scorer(graph)]


def name_path_counts(counts: np.ndarray, weightings: Iterable[str], prefix: str = "") -> Columns:
    """Return the output of `PathCounter.count_paths` as columns named by length and weighting."""
    return {
        f"{prefix}{length}_{weighting}": sums
        for length, by_weighting in zip(("two", "three"), counts, strict=True)
        for weighting, sums in zip(weightings, by_weighting.T, strict=True)
    }


def explain_shared_neighbours(context: GraphContext, source: int, target: int) -> Reason | None:
    adjacency, degrees = context.simple_graph.adjacency, context.degrees
    shared = find_shared_neighbours(adjacency, source, target)
    smaller, larger = sorted((source, target), key=degrees.__getitem__)
    # In the configuration model, two nodes are linked in proportion to both degrees.
    chances = degrees[get_neighbours(adjacency, smaller)] * degrees[larger] / max(1, adjacency.nnz)
    if len(shared) <= MIN_ENRICHMENT * (expected := np.minimum(chances, 1).sum()):
        return None
    # The neighbours most similar to both endpoints are specific to the pair, unlike hubs.
    similarities = np.multiply(*(compute_jaccard(context, x, shared) for x in (source, target)))
    examples = select_examples(shared, similarities + 1e-9 / degrees[shared])
    by_chance = f"{expected:,.{int(expected < 10)}f}" if expected >= 0.1 else "under 0.1"
    partners = f"{len(shared):,} of the {degrees[smaller]:,} partners"
    if len(shared) == degrees[smaller]:
        partners = {1: "the only partner", 2: "both partners"}.get(
            len(shared), f"all {len(shared):,} partners"
        )
    return Reason(
        f"they share {partners} of {context.graph.captions[smaller]}, where chance gives "
        f"{by_chance} ({format_examples(context, examples, len(shared))})",
        tuple(EvidencePath((node,)) for node in examples),
    )


def explain_three_step_paths(context: GraphContext, source: int, target: int) -> Reason | None:
    adjacency = context.simple_graph.adjacency
    paths = find_three_step_paths(adjacency, adjacency, source, target)
    if not len(paths := paths[~np.isin(paths, (source, target)).any(axis=1)]):  # By a reverse arc.
        return None
    examples = select_examples(paths, -context.divisors[paths].prod(axis=1), 2)
    text = " and ".join(" – ".join(map(str, context.graph.captions[path])) for path in examples)
    count = f"{len(paths):,} three-step paths join" if len(paths) > 1 else "a three-step path joins"
    return Reason(f"{count} them (through {text})", tuple(EvidencePath(tuple(x)) for x in examples))
