"""The rows of an edge list, by column."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True, eq=False)
class EdgeTable:
    """One row per input row that gave an edge, duplicates included, in input order.

    Attributes:
        pairs: Source and target node indices, shape (m, 2).
        times: Shape (m,), with NaN for an undated row.
        weights: Shape (m,).
        relations: Relation codes, shape (m,), or None if all edges have one relation.
    """

    pairs: np.ndarray
    times: np.ndarray
    weights: np.ndarray
    relations: np.ndarray | None = None

    @classmethod
    def from_array(cls, events: np.ndarray) -> "EdgeTable":
        """Build a table from rows of source, target, time and weight, shape (m, 4)."""
        return cls(events[:, :2].astype(np.int32), events[:, 2], events[:, 3])

    def to_array(self) -> np.ndarray:
        return np.column_stack([self.pairs, self.times, self.weights])

    def select_rows(self, rows: np.ndarray) -> "EdgeTable":
        """Return the rows that a mask or an index array selects."""
        relations = None if self.relations is None else self.relations[rows]
        return EdgeTable(self.pairs[rows], self.times[rows], self.weights[rows], relations)


def concatenate_tables(tables: Sequence[EdgeTable]) -> EdgeTable:
    """Join tables that all have relation codes, or that all lack them."""
    columns = zip(*(vars(table).values() for table in tables), strict=True)
    return EdgeTable(*(np.concatenate(parts) for parts in columns if parts[0] is not None))
