"""The recent activity of a pair's endpoints, and of the paths between them.

An event's age is the fraction of all events that came later. That needs no time unit, and one
wrong date cannot compress the other ages.
"""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from hopepp.backends.cpu.path_counts import MAX_FANOUT, PathCounter
from hopepp.features.base import Columns, Explainer, FeatureGroup, GraphContext, Reason
from hopepp.features.paths import name_path_counts
from hopepp.graph.temporal import sort_events
from hopepp.scoring.links import select_top_k_indices
from hopepp.scoring.scorers import Scorer, VectorScorer


@dataclass(eq=False)
class TemporalFeatures(FeatureGroup):
    half_lives: tuple[float, float, float] = (0.01, 0.05, 0.25)  # Short, medium and long.
    max_fanout: int = MAX_FANOUT

    @classmethod
    def is_applicable(cls, context: GraphContext) -> bool:
        return context.graph.edge_table is not None

    def __post_init__(self) -> None:
        graph = self.context.graph
        pairs, times = sort_events(graph)
        ages = 1 - times.searchsorted(times, "right") / len(times)
        is_first, n_nodes = graph.mark_first_occurrences(pairs), graph.n_nodes

        def reduce_ages(ufunc: np.ufunc, initial: float, rows: np.ndarray | slice) -> np.ndarray:
            extremes = np.full(n_nodes, initial)
            ufunc.at(extremes, pairs[rows].ravel(), np.repeat(ages[rows], 2))
            return extremes

        self._node_columns = columns = {
            "age": reduce_ages(np.maximum, 0.0, slice(None)),
            "idle": reduce_ages(np.minimum, 1.0, slice(None)),
            "since_new_edge": reduce_ages(np.minimum, 1.0, is_first),
        }
        self._counters = {}
        for name, half_life in zip(("short", "medium", "long"), self.half_lives, strict=True):
            weights = 0.5 ** (ages / half_life)
            sent, received = (np.bincount(nodes, weights, n_nodes) for nodes in pairs.T)
            columns[f"{name}_activity"] = sent + received
            first_weights = np.repeat(weights * is_first, 2)
            columns[f"{name}_degree"] = np.bincount(pairs.ravel(), first_weights, n_nodes)
            if graph.directed:
                columns[f"{name}_sent"] = sent
            if name != "short":
                matrix = sparse.csr_array((weights, tuple(pairs.T)), shape=(n_nodes, n_nodes))
                matrix = (matrix + matrix.T).sqrt()
                node_weights = np.column_stack([np.ones(n_nodes), 1 / (1 + matrix.sum(axis=1))])
                self._counters[name] = PathCounter(matrix, node_weights, False, self.max_fanout)
        degrees = np.maximum(np.bincount(pairs[is_first].ravel(), minlength=n_nodes), 1)
        columns["recent_share"] = columns["medium_degree"] / degrees

    def compute_columns(self, pairs: np.ndarray) -> Columns:
        columns: Columns = {}
        for name, values in self._node_columns.items():
            first, second = values[pairs.T]
            columns |= {f"source_{name}": first, f"target_{name}": second}
            if name.endswith(("activity", "degree")):
                columns[f"{name}_product"] = first * second
        columns["longer_idle"] = self._node_columns["idle"][pairs].max(axis=1)
        columns["age_gap"] = abs(columns["source_age"] - columns["target_age"])
        for name, counter in self._counters.items():
            columns |= name_path_counts(counter.count_paths(pairs), ("count", "shared"), f"{name}_")
        return columns

    def get_explainer(self, column: str) -> Explainer:
        return explain_activity

    def build_candidate_generators(self) -> list[Scorer]:
        activity = self._node_columns["medium_activity"][:, None]
        return [VectorScorer(self.context.graph, activity, activity)]


def explain_activity(context: GraphContext, source: int, target: int) -> Reason:
    table, names = context.graph.edge_table, context.graph.captions
    assert table
    times = np.nan_to_num(table.times, nan=-np.inf)
    latest = table.pairs[select_top_k_indices(times, 1 + len(times) // 20)]
    first, second = (f"{names[x]} is in {(latest == x).sum():,}" for x in (source, target))
    return Reason(
        f"their recent activity ({first} and {second} of the last {len(latest):,} events)"
    )
