"""Intermediate representation that every format reader returns."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from hopepp.io.read.tables.relation_columns import RelationColumn
from hopepp.io.read.tables.values import Timestamps


@dataclass(frozen=True)
class Edges:
    """Node pairs in input order, as indices into `names`.

    Attributes:
        sides: Boolean bipartition of the nodes, if the input declares one.
        declared_directed: Whether the input declares itself directed; None if it is unspecified.
        notes: Log messages on which parts of the input were used or ignored.
        is_edge: Boolean mask over the pairs; False marks a known non-edge.
        columns: Indices of the source and target columns, if the input is a table.
        column_names: Header names of those columns.
        kinds: Result of `classify_column_kinds` for `column_names`.
        block_count: Number of test edges, if each has a separate block of negatives; otherwise 0.
        node_attributes: The attributes of each of `names`, if the format has any.
        relations: The relation of each pair, if the input has a column or attribute of them.
    """

    sources: np.ndarray
    targets: np.ndarray
    names: np.ndarray
    weights: np.ndarray | None = None
    times: Timestamps | None = None
    sides: np.ndarray | None = None
    declared_directed: bool | None = None
    notes: list[str] = field(default_factory=list)
    is_edge: np.ndarray | None = None
    columns: tuple[int, int] | None = None
    column_names: tuple[str, ...] = ()
    kinds: str | None = None
    block_count: int = 0
    node_attributes: list[dict[str, Any]] = field(default_factory=list)
    relations: RelationColumn | None = None

    @property
    def has_columns(self) -> bool:
        return self.columns is not None

    def mark_roles(self) -> np.ndarray:
        """Return a (2, n_nodes) mask of the nodes that occur as a source, and as a target."""
        roles = np.zeros((2, len(self.names)), bool)
        roles[0][self.sources] = roles[1][self.targets] = True
        return roles

    def separate_id_spaces(self) -> Edges:
        """Return a copy with one side per column, prefixing the names if the columns share any."""
        is_source, is_target = self.mark_roles()
        if not (is_source & is_target).any():
            return replace(self, sides=is_target)
        names = [f"source:{name}" for name in self.names[is_source]]
        names += [f"target:{name}" for name in self.names[is_target]]
        return replace(
            self,
            sources=(is_source.cumsum() - 1)[self.sources],
            targets=(is_target.cumsum() - 1 + is_source.sum())[self.targets],
            names=np.array(names, object),
            sides=np.arange(len(names)) >= is_source.sum(),
            notes=[*self.notes, "the sides have separate ID spaces: source:1, target:1, ..."],
        ).reindex_by_first_occurrence()

    def reindex_by_first_occurrence(self) -> Edges:
        first_occurrence = np.full(len(self.names), 2 * len(self.sources), np.int32)
        for offset, endpoints in enumerate((self.sources, self.targets)):
            np.minimum.at(
                first_occurrence,
                endpoints,
                np.arange(offset, 2 * len(endpoints), 2, dtype=np.int32),
            )
        order = first_occurrence.argsort()
        new_indices = np.empty(len(order), np.int32)
        new_indices[order] = np.arange(len(order))
        return replace(
            self,
            sources=new_indices[self.sources],
            targets=new_indices[self.targets],
            names=self.names[order],
            sides=None if self.sides is None else self.sides[order],
        )
