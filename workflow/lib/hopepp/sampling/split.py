"""The interface of every hold-out, in evaluation, training and calibration."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import cycle, islice
from typing import ClassVar

import numpy as np

from hopepp.graph.graph import Graph
from hopepp.graph.non_edges import NonEdges
from hopepp.graph.temporal import Window

type Generators = Sequence[np.random.Generator]


@dataclass(frozen=True)
class Split:
    """A training graph and its test edges. Methods receive `train` and `seed` only.

    Attributes:
        train: The graph without the test edges.
        test: Node indices of `train`, shape (m, 2).
        negatives: Shape (k, 2), or (m, k, 2) with one block per test edge. An evaluation samples
            them if the splitter gives None.
        is_random: Whether the test edges were sampled, and not fixed by a file or by dates. Only
            then can a protocol exclude the nodes that the split isolates.
        groups_opposite_arcs: Whether the arcs (u, v) and (v, u) were held out together.
        test_nodes: In a split by node, the indices of the nodes whose edges are all held out.
        candidate_mask: If not None, the only nodes that a negative may contain.
        validation_edges: Edges of a published split that are neither trained on nor negatives.
        window: In a split by date, the interval of the test edges.
        metadata: Columns for the table of measurements.
        repeat, seed, has_sampled_negatives: Set by an evaluation. Repeats are numbered from 1.
    """

    train: Graph
    test: np.ndarray
    negatives: np.ndarray | None = None
    is_random: bool = False
    groups_opposite_arcs: bool = False
    test_nodes: np.ndarray | None = None
    candidate_mask: np.ndarray | None = None
    window: Window | None = None
    metadata: Mapping[str, str | int] = field(default_factory=dict)
    repeat: int = 1
    seed: int = 0
    has_sampled_negatives: bool = False
    validation_edges: np.ndarray | None = None

    @cached_property
    def non_edges(self) -> NonEdges:
        """The pairs that test edges are compared with."""
        return NonEdges(self.train, self.excluded_pairs, self.candidate_mask, self.test)

    @property
    def excluded_pairs(self) -> np.ndarray | None:
        """The non-edges that are not tested.

        If opposite arcs are grouped, no test arc is the reverse of a training arc. No negative may
        be one either, or the training graph would reveal its label.
        """
        return self.train.edges[:, ::-1] if self.groups_opposite_arcs else self.validation_edges

    def build_full_graph(self) -> Graph:
        """Return `train` with the test edges added, undated and with weight 1."""
        adjacency = self.train.adjacency + self.train.build_pair_mask(self.test)
        return self.train.replace_fields(adjacency=adjacency)


class Splitter(ABC):
    """A hold-out strategy. `stream_label` names its random stream in an evaluation."""

    stream_label: ClassVar[str] = "split"

    @abstractmethod
    def split(self, graph: Graph, rngs: Generators) -> Iterator[Split]:
        """Yield at most one split per generator in `rngs`, using no other randomness."""


@dataclass(frozen=True)
class FixedSplitter(Splitter):
    """Repeats `splits`, which were read from files or fixed by a cut-off."""

    splits: Sequence[Split]

    def split(self, graph: Graph, rngs: Generators) -> Iterator[Split]:
        return islice(cycle(self.splits), len(rngs))
