"""Collaborative filtering: whether nodes with one endpoint's neighbours link to the other."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from hopepp.backends.cpu.neighbourhoods import VOTE_COLUMNS, compute_votes, run_neighbourhood_kernel
from hopepp.backends.cpu.path_counts import MAX_FANOUT
from hopepp.features.base import (
    Columns,
    EvidencePath,
    Explainer,
    FeatureGroup,
    GraphContext,
    Reason,
)
from hopepp.features.examples import MIN_OVERLAP, compute_jaccard, select_examples
from hopepp.features.paths import explain_shared_neighbours
from hopepp.graph.neighbours import get_neighbours

SUMMED_COLUMNS = ("arrivals", "vote_2", "vote_4", "vote_8")  # Also summed over both directions.


@dataclass(eq=False)
class NeighbourhoodFeatures(FeatureGroup):
    """Columns from a kernel that expands the neighbourhood of each endpoint in turn.

    No expansion passes through a hub: each of its neighbours would read all the others, for little
    information. A hub has `hub_factor` times the mean degree, clipped to the two limits.
    """

    hub_factor: int = 100
    min_hub_degree: int = 1000
    max_fanout: int = MAX_FANOUT

    def _run_both_directions(
        self, kernel: Callable[..., None], names: Sequence[str], pairs: np.ndarray, *arguments: Any
    ) -> Columns:
        hub_degree = self.hub_factor * self.context.degrees.astype(np.float32).mean()
        limits = float(np.clip(hub_degree, self.min_hub_degree, self.max_fanout)), self.max_fanout
        adjacency, arcs = self.context.simple_graph.adjacency, np.r_[pairs, pairs[:, ::-1]]
        outputs = run_neighbourhood_kernel(kernel, names, adjacency, arcs, limits, *arguments)
        columns: Columns = {}
        for name, values in outputs.items():
            forward, backward = np.split(values, 2)
            columns |= {f"{name}_from_source": forward, f"{name}_from_target": backward}
            if name in SUMMED_COLUMNS:
                columns[name] = forward + backward
        return columns


class VoteFeatures(NeighbourhoodFeatures):
    def compute_columns(self, pairs: np.ndarray) -> Columns:
        return self._run_both_directions(compute_votes, VOTE_COLUMNS, pairs)

    def get_explainer(self, column: str) -> Explainer:
        return explain_shared_neighbours if column.startswith("shared") else explain_similar_nodes


def explain_similar_nodes(context: GraphContext, source: int, target: int) -> Reason | None:
    names, options = context.graph.captions, []
    for step, (one, other) in enumerate([(source, target), (target, source)]):
        nodes = get_neighbours(context.simple_graph.adjacency, other)
        nodes = nodes[nodes != one]  # The reverse arc makes the endpoints neighbours.
        options.append((compute_jaccard(context, one, nodes), nodes, one, other, step))
    similarities, nodes, one, other, step = max(options, key=lambda x: x[0].max(initial=0))
    if not (is_similar := similarities >= MIN_OVERLAP).any():
        return None
    indices = select_examples(np.flatnonzero(is_similar), similarities[is_similar])
    examples = ", ".join(f"{names[nodes[index]]} {similarities[index]:.0%}" for index in indices)
    return Reason(
        f"{names[other]} is linked to nodes with partners like those of {names[one]} "
        f"(overlap: {examples})",
        tuple(EvidencePath((nodes[index],), step) for index in indices),
    )
