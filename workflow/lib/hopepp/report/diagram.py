"""Lay out the picture of a predicted pair: a ladder, with one rung for each path of its reasons.

Horizontal positions are percentages and vertical ones pixels, so the text keeps its size at any
width. Labels are wrapped to fit a phone's screen.
"""

import textwrap
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import NamedTuple
from unicodedata import east_asian_width

import numpy as np

from hopepp.features.base import EvidencePath, Reason
from hopepp.graph.graph import Graph

LEFT, RIGHT, LINE_HEIGHT = 3.0, 97.0, 15
INNER_POSITIONS = {0: (), 1: (50.0,), 2: (27.0, 73.0)}
LABEL_WIDTHS = {1: 30, 2: 17}  # In characters, by the number of labels that share a rung.
RELATION_WIDTHS = {0: 40, 1: 22, 2: 11}


class Label(NamedTuple):
    """`y` is the baseline of the first line."""

    x: float
    y: float
    lines: list[str]
    kind: str


class Node(NamedTuple):
    x: float
    y: float
    kind: str
    is_square: bool


class Line(NamedTuple):
    """It has an arrowhead at its end if `is_arc`."""

    start: tuple[float, float]
    end: tuple[float, float]
    kind: str
    is_arc: bool = False


@dataclass
class Diagram:
    graph: Graph
    height: float = 0
    labels: list[Label] = field(default_factory=list)
    nodes: list[Node] = field(default_factory=list)
    lines: list[Line] = field(default_factory=list)

    def add_endpoints(self, pair: Sequence[int], is_directed: bool) -> None:
        names = [_wrap_label(self.graph.captions[node], LABEL_WIDTHS[2]) for node in pair]
        y = LINE_HEIGHT * max(map(len, names)) + 14
        for node, lines, x, kind in zip(pair, names, (LEFT, RIGHT), ("left", "right"), strict=True):
            top = y - LINE_HEIGHT * len(lines) + 2
            self.labels.append(Label(x + (1 if x == RIGHT else -1), top, lines, kind))
            self._add_node(node, x, y, "end")
        self.lines.append(Line((LEFT, y), (RIGHT, y), "predicted", is_directed))
        self.height = y + 12

    def add_path(self, pair: Sequence[int], path: EvidencePath) -> None:
        width = RELATION_WIDTHS[len(path.inner)]
        titles = [_wrap_label(name.replace("_", " "), width) for name in path.relations]
        y = self.height + 14 + LINE_HEIGHT * max(map(len, titles), default=0)
        positions = LEFT, *INNER_POSITIONS[len(path.inner)], RIGHT
        steps = zip(pairwise([pair[0], *path.inner, pair[1]]), pairwise(positions), strict=True)
        for index, ((first, second), (start, end)) in enumerate(steps):
            if titles:
                top = y - LINE_HEIGHT * len(titles[index]) + 9
                self.labels.append(Label((start + end) / 2, top, titles[index], "relation"))
            if index == path.similarity_step:
                self.lines.append(Line((start, y), (end, y), "alike"))
                continue
            forward, backward = self._list_directions(first, second, path.relations[index:][:1])
            ends = [(start, y), (end, y)][:: 1 if forward else -1]
            self.lines.append(Line(ends[0], ends[1], "known", forward != backward))
        self.height = y + 8
        for node, x in zip(path.inner, positions[1:-1], strict=True):
            lines = _wrap_label(self.graph.captions[node], LABEL_WIDTHS[len(path.inner)])
            self.labels.append(Label(x, y + 20, lines, "inner"))
            self._add_node(node, x, y, "inner")
            self.height = max(self.height, y + 12 + LINE_HEIGHT * len(lines))
        top = self.nodes[0].y
        self.lines = [line for line in self.lines if line.kind != "rail"]
        self.lines += [Line((x, top), (x, y), "rail") for x in (LEFT, RIGHT)]

    def _add_node(self, node: int, x: float, y: float, kind: str) -> None:
        sides = self.graph.sides
        self.nodes.append(Node(x, y, kind, sides is not None and bool(sides[node])))

    def _list_directions(self, first: int, second: int, relation: tuple[str, ...]) -> list[bool]:
        """Return whether an arc, of `relation` if it is given, leads each way."""
        graph, arcs = self.graph, [(first, second), (second, first)]
        if not (graph.directed and relation and graph.relations):
            return [bool(graph.adjacency[arc]) for arc in arcs]
        matrix = graph.relations.build_matrix(relation[0])
        return [bool(matrix[arc]) for arc in arcs]


def build_diagram(
    graph: Graph, pair: Sequence[int], reasons: Sequence[Reason], is_directed: bool
) -> Diagram:
    diagram = Diagram(graph)
    diagram.add_endpoints(pair, is_directed)
    for path in dict.fromkeys(path for reason in reasons for path in reason.paths):
        diagram.add_path(pair, path)
    return diagram


def _wrap_label(name: object, width: int) -> list[str]:
    """Return lines of `width` average characters. Capitals and East Asian ones are wider."""
    text = str(name)
    widths = [
        1.9 if east_asian_width(x) in "WF" or x in "MWmw@%" else 1.3 if x.isupper() else 1
        for x in text
    ]
    return textwrap.wrap(text, int(width / np.mean(widths or [1]))) or [""]
