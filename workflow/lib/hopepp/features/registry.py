"""Every feature group by name, and all their columns on one graph."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from hopepp.features import (
    arcs,
    attributes,
    low_rank,
    metapaths,
    nodes,
    paths,
    temporal,
    typed_votes,
    votes,
    walks,
)
from hopepp.features.base import Columns, Explainer, FeatureGroup, GraphContext

# Model files store these names.
FEATURE_GROUPS: dict[str, type[FeatureGroup]] = {
    "nodes": nodes.NodeStatistics,
    "paths": paths.PathFeatures,
    "votes": votes.VoteFeatures,
    "walks": walks.WalkFeatures,
    "low_rank": low_rank.LowRankFeatures,
    "arcs": arcs.ArcFeatures,
    "attributes": attributes.AttributeFeatures,
    "temporal": temporal.TemporalFeatures,
    "metapaths": metapaths.MetapathFeatures,
    "typed_votes": typed_votes.TypedVoteFeatures,
}

type Constants = Mapping[str, Mapping[str, Any]]  # Field values by group name.


class FeatureSet:
    """The applicable groups on one graph. A column's full name is `group/column`.

    Args:
        constants: The groups to use, with their stored constants; by default all, with theirs.
    """

    def __init__(self, context: GraphContext, constants: Constants | None = None) -> None:
        self.context = context
        self.groups = {
            name: group(context, **(constants or {}).get(name, {}))
            for name, group in FEATURE_GROUPS.items()
            if (constants is None or name in constants) and group.is_applicable(context)
        }

    def compute_columns(self, pairs: np.ndarray) -> Columns:
        """Return float32 columns of shape (m,) for node index pairs of shape (m, 2)."""
        pairs = self.context.order_pairs(pairs)
        return {
            f"{group_name}/{name}": values.astype(np.float32, copy=False)
            for group_name, group in self.groups.items()
            for name, values in group.compute_columns(pairs).items()
        }

    def get_explainer(self, column: str) -> Explainer:
        group_name, _, name = column.partition("/")
        return self.groups[group_name].get_explainer(name)

    def list_sources(self, column: str) -> list[str]:
        group_name, _, name = column.partition("/")
        return self.groups[group_name].list_sources(name)
