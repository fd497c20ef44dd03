"""Choose the splitter of an evaluation from the user's options and files."""

import os
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import zip_longest
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import Field, field_validator

from hopepp.errors import HopeppError, check_has_effect
from hopepp.graph.graph import Graph
from hopepp.graph.targets import ALL_RELATIONS, list_relation_names, list_task_graphs, log_copies
from hopepp.io.read.graphs import read_graph, read_graph_and_rows
from hopepp.io.read.nodes.pairs import read_splits
from hopepp.runtime.messages import format_truncated_list, log
from hopepp.runtime.validation import Settings
from hopepp.sampling.cross_validation import MatrixFoldSplitter, RowFoldSplitter
from hopepp.sampling.published import read_published_fold
from hopepp.sampling.published_fold import PublishedFold
from hopepp.sampling.registry import SPLITTERS
from hopepp.sampling.repeats import make_splits
from hopepp.sampling.split import FixedSplitter, Split, Splitter
from hopepp.sampling.temporal import TemporalSplitter, make_cutoff_window, make_windows
lazy from hopepp.evaluation.leakage import check_feature_leakage

MIN_POOLED_EDGES = 20

Unit = Literal["rows", "cells", "sources", "targets"]


class SplitConfig(Settings):
    """How the test edges are chosen, apart from any files."""

    test_key: str | None = None
    cutoff: Any = None
    cross_validate: Unit | None = None
    target_relation: tuple[Annotated[str, Field(coerce_numbers_to_str=True)], ...] = ()
    merge_relations: bool = False

    @field_validator("target_relation", mode="before")
    @classmethod
    def _list_relations(cls, value: Any) -> Any:
        return list_relation_names(value) if isinstance(value, str | int | None) else value

    @property
    def has_several_targets(self) -> bool:
        return len(self.target_relation) > 1 or ALL_RELATIONS in self.target_relation

    @property
    def relation_choice(self) -> tuple[tuple[str, ...], bool]:
        return self.target_relation, self.merge_relations

    def check_exclusive_options(
        self, split_count: int, test_count: int, settings: Collection[str]
    ) -> None:
        """Reject two split strategies at once, and the `settings` that the strategy overrides."""
        options = {"splits": split_count, "test": test_count, "cutoff": self.cutoff is not None}
        names = [key for key, x in (options | {"cross_validate": self.cross_validate}).items() if x]
        if len(names) > 1:
            raise HopeppError(f"{names[0]} and {names[1]} both select the test edges; give one")
        check_has_effect(test_count or not self.test_key, "test_key", "without a test file")
        if names and "test_fraction" in settings:
            raise HopeppError(f"{names[0]} fixes the test fraction; leave that out")
        if names and "isolated_nodes" in settings:
            raise HopeppError(f"{names[0]} fixes the tested nodes; leave out isolated_nodes")
        if "repeats" in settings and (split_count or test_count > 1):
            raise HopeppError("the split files fix the repeats; leave those out")

    def get_implied_repeats(self, split_count: int, test_count: int) -> int | None:
        """Return the repeats that the files or the cut-off imply, if they do."""
        return split_count or test_count or (1 if self.cutoff is not None else None)


@dataclass(frozen=True)
class SplitSource:
    """`evaluate` describes the attributes. `sources` has the graph, or each training part."""

    sources: Sequence[Any]
    options: Mapping[str, Any]
    splits: Sequence[Any] = ()
    tests: Sequence[Any] = ()
    negatives: Sequence[Any] = ()
    config: SplitConfig = field(default_factory=SplitConfig)
    trust_features: bool = False
    validations: Sequence[Any] = ()

    def __post_init__(self) -> None:
        test_count, source_count = len(self.tests), len(self.sources)
        if source_count != max(1, test_count) or len(self.negatives) not in (0, test_count):
            raise HopeppError(
                f"got {source_count} training parts, {test_count} test parts and "
                f"{len(self.negatives)} of negatives; give one of each per fold, or no negatives"
            )
        if len(self.validations) not in (0, test_count):
            raise HopeppError(
                f"got {len(self.validations)} validation parts for {test_count} test parts; give "
                "one per test part, or none"
            )

    def load_graph(self) -> Graph:
        """Return the whole graph or, of published folds, the first training graph."""
        if self.config.cross_validate == "rows":
            return self._graph_and_rows[0]
        return self._folds[0].train if self.tests else read_graph(*self.sources, **self.options)

    def iter_splits(self, graph: Graph, **settings: Any) -> Iterator[Split]:
        """Yield the splits of `graph`, or those of each target relation in turn.

        `settings` are `EvaluationConfig.split_settings`.
        """
        if self.tests:
            by_relation = defaultdict[str | None, list[Split]](list)
            for fold in self._folds:
                for split in fold.build_splits(*self.config.relation_choice):
                    by_relation[split.train.target.name if split.train.target else None].append(
                        split
                    )
            tasks = [(splits[0].train, splits) for splits in by_relation.values()]
        else:
            graphs = list_task_graphs(graph, *self.config.relation_choice)
            if len(graphs) > 1 and self.splits:
                raise HopeppError("a split file is for one target relation; pass one")
            tasks = [(view, []) for view in _drop_small_relations(graphs)]
            for view, _ in tasks:
                log_copies(view, "their copies of the test edges are held out too")
        for view, published in tasks:
            yield from self._make_splits(view, published, **settings)

    def _make_splits(
        self,
        graph: Graph,
        published: list[Split],
        repeats: int,
        test_fraction: float,
        seed: int,
        hides: str,
    ) -> Iterator[Split]:
        """Return the splits of `graph`, after the leak test on its features."""
        splitter = FixedSplitter(published) if published else self._choose_splitter(graph, seed)
        if splitter and hides != "edges":
            name = "new_nodes" if hides == "nodes" else hides
            raise HopeppError(f"{name} draws its own test edges; leave out the given ones")
        if not splitter and hides == "edges" and graph.edge_table:
            splitter = TemporalSplitter(windows := make_windows(graph, repeats, test_fraction))
            if len(windows) < repeats:
                log.warning(
                    f"the dates and sizes allow only {len(windows)} of the {repeats} windows"
                )
        if graph.features and not self.trust_features:
            _check_features(graph, splitter, test_fraction)
        return make_splits(graph, splitter or SPLITTERS[hides](test_fraction), repeats, seed)

    def _choose_splitter(self, graph: Graph, seed: int) -> Splitter | None:
        """Return None unless files or options say which edges to test."""
        if self.config.cross_validate == "rows":
            if graph.target:
                return RowFoldSplitter(graph.edges, seed)
            return RowFoldSplitter(self._graph_and_rows[1], seed)
        if self.config.cross_validate:
            return MatrixFoldSplitter(self.config.cross_validate, seed)
        if self.config.cutoff is not None:
            window = make_cutoff_window(graph, self.config.cutoff, self.options.get("date_format"))
            return FixedSplitter(list(TemporalSplitter([window]).split(graph)))
        splits = [
            Split(graph.remove_edges(test), test, negatives)
            for test, negatives in read_splits(self.splits, graph)
        ]
        return FixedSplitter(splits) if splits else None

    @cached_property
    def _graph_and_rows(self) -> tuple[Graph, np.ndarray]:
        return read_graph_and_rows(self.sources[0], **self.options)

    @cached_property
    def _folds(self) -> list[PublishedFold]:
        folds = zip_longest(self.sources, self.tests, self.negatives, self.validations)
        return [read_published_fold(*x, self.config.test_key, **self.options) for x in folds]


def _drop_small_relations(views: list[Graph]) -> list[Graph]:
    """One relation that is too small to split must not stop the evaluation of the others."""
    small = [view for view in views if view.target and view.n_edges < MIN_POOLED_EDGES]
    large = [view for view in views if view not in small]
    if names := format_truncated_list([view.target.name for view in small if view.target]):
        outcome = "are not tested" if large else "give unreliable results"
        log.warning(f"relations with fewer than {MIN_POOLED_EDGES} edges {outcome}: {names}")
    return large or views


def _check_features(graph: Graph, splitter: Splitter | None, test_fraction: float) -> None:
    """Run the leak test on the test edges, or on a sample if all edges are tested alike."""
    splits: Iterable[Split] = ()
    if isinstance(splitter, FixedSplitter):
        splits = splitter.splits
    elif isinstance(splitter, TemporalSplitter):
        splits = TemporalSplitter(make_windows(graph, 1, test_fraction)).split(graph)
    else:
        check_feature_leakage(graph)
    for split in splits:
        check_feature_leakage(split.build_full_graph(), split.test)


def list_folds(parts: Any) -> list[Any]:
    """Return one part per fold. A list of paths or tables is several; a list of pairs is one."""
    if parts is None:
        return []
    is_several = isinstance(parts, list | tuple) and not any(map(_is_pair, parts))
    return list(parts) if is_several else [parts]


def _is_pair(item: Any) -> bool:
    if isinstance(item, list | tuple):
        return all(np.isscalar(x) or isinstance(x, os.PathLike) for x in item)
    return getattr(item, "ndim", None) == 1
