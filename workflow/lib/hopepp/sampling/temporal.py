"""Hold out successive time windows, each to be predicted from everything before it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Any, Literal

import numpy as np

from hopepp.errors import HopeppError
from hopepp.graph.graph import Graph
from hopepp.graph.non_edges import NonEdges
from hopepp.graph.temporal import Timeline, Window, get_snapshot
from hopepp.io.read.sides import infer_sides_from_events
from hopepp.io.read.tables.values import parse_timestamp
from hopepp.sampling.split import Generators, Split, Splitter

# The columns that describe a window in the table of measurements.
WINDOW_COLUMNS = ["cutoff", "train_edges", "test_edges", "new_node_edges"]

# On fewer edges a metric takes only a few values, and windows would agree by chance.
MIN_WINDOW_EDGES = 20


@dataclass(frozen=True)
class TemporalSplitter(Splitter):
    """Yields one split per window, whatever the number of generators.

    Attributes:
        new_nodes: The treatment of nodes without an edge up to the cut-off. `include` tests their
            edges, and `exclude` does not. `remove` also drops them from the training graph: a
            method that saw them isolated could tell that they are about to get edges.
    """

    windows: Sequence[Window]
    new_nodes: Literal["remove", "exclude", "include"] = "remove"

    def split(self, graph: Graph, rngs: Generators = ()) -> Iterator[Split]:
        timeline = Timeline(graph)
        for window in self.windows:
            train, metadata = get_snapshot(graph, window.cutoff), dict[str, str | int]()
            test = timeline.select_edges(window, self.new_nodes == "include")
            if self.new_nodes == "remove":
                eligible_count, (train, test) = len(test), _remove_new_nodes(train, test)
                metadata = {
                    "cutoff": _format_time(graph, window.cutoff),
                    "train_edges": train.n_edges,
                    "test_edges": len(test),
                    "new_node_edges": len(timeline.select_edges(window, True)) - eligible_count,
                    "excluded_edges": eligible_count - len(test),
                }
            yield Split(train, test, window=window, metadata=metadata)


def make_windows(graph: Graph, count: int, fraction: float) -> list[Window]:
    """Divide the newest `fraction` of the dated edges into up to `count` windows of similar size.

    A timestamp is never divided, and a window with too few test edges joins its neighbour.
    """
    timeline = Timeline(graph)
    times = timeline.times[np.isfinite(timeline.times)]
    if not len(times):
        raise HopeppError("no edge has a date to split by; check the time column")
    ranks = np.ceil((np.linspace(1 - fraction, 1, count + 1) * len(times)).round(6)).astype(int)
    first_cutoff, *ends = times[np.maximum(ranks, 1) - 1].tolist()
    if first_cutoff == ends[-1]:
        raise HopeppError(
            f"too few edges to split by date: over {fraction:g} of them have the newest date, "
            "which is never divided; use finer dates, a larger test fraction, or no time column"
        )
    bounds = [first_cutoff]
    for end in ends:
        if len(timeline.select_edges(Window(bounds[-1], end))) >= MIN_WINDOW_EDGES:
            bounds.append(end)
    return list(map(Window, bounds, [*bounds[1:-1], ends[-1]], strict=False))


def make_cutoff_window(graph: Graph, cutoff: Any, date_format: str | None) -> Window:
    """Return the window of all edges after `cutoff`: a date, or a number if the times are."""
    if not graph.edge_table:
        raise HopeppError("a cut-off needs dates; name their column with --time")
    timestamp = parse_timestamp(cutoff, graph.times_are_dates, date_format)
    times = Timeline(graph).times
    if not times[0] <= timestamp < times[-1]:
        first, last = (_format_time(graph, time) for time in times[np.isfinite(times)][[0, -1]])
        raise HopeppError(
            f"the cut-off {cutoff} has no edge on one side; give one from {first} to before {last}"
        )
    return Window(timestamp, times[-1])


def _remove_new_nodes(snapshot: Graph, test: np.ndarray) -> tuple[Graph, np.ndarray]:
    """Derive the node order and the sides from the snapshot's own rows, and renumber `test`.

    A test edge that contradicts those sides is dropped, since no negative resembles it.
    """
    assert snapshot.edge_table
    nodes, first_positions = np.unique(snapshot.edge_table.pairs, return_index=True)
    order = np.argsort(first_positions)
    train = infer_sides_from_events(snapshot.select_nodes(nodes[order]))
    test = np.argsort(order)[nodes.searchsorted(test)]
    test = np.unique(test if train.directed else np.sort(test), axis=0)
    return train, test[NonEdges(train).contains(test)]


def _format_time(graph: Graph, time: float) -> str:
    if not graph.times_are_dates:
        return f"{time:.15g}"
    timestamp = datetime.fromtimestamp(0, UTC) + timedelta(seconds=time)
    return timestamp.replace(tzinfo=None).isoformat(" ").removesuffix(" 00:00:00")
