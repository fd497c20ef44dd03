"""Node attributes."""

from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
from scipy import sparse


@dataclass(frozen=True, eq=False)
class NodeFeatures:
    """One source of features. Rows are keyed by name, and may cover nodes outside a graph.

    Attributes:
        kind: `table`, `similarity` or `network`.
        names: The name of each row.
        values: A table's cells, with NaN for a blank. In the other kinds the first columns stand
            for the same nodes as the rows. A network may have more, for nodes of another type.
        categories: The columns of a table that hold categories, as positive codes.
        title: Its name in messages and reports.
        header: The names of a table's columns, in one line.
        schema: For a parsed table, JSON with the name, type and terms of each column, which
            further rows are parsed with.
    """

    kind: str
    names: np.ndarray
    values: sparse.csr_array
    categories: np.ndarray = field(default_factory=lambda: np.empty(0, int))
    title: str = "features"
    header: str = ""
    schema: str = ""

    def rows_for(self, graph: Any) -> np.ndarray:
        """Return the row of each of a graph's nodes, or −1 if it has none."""
        nodes = np.array([graph.index_by_name.get(str(name), -1) for name in self.names], int)
        rows = np.full(graph.n_nodes, -1)
        rows[nodes[nodes >= 0]] = np.flatnonzero(nodes >= 0)
        return rows

    def reorder(self, order: np.ndarray) -> Self:
        """Return this source with its rows, and the columns that stand for them, in `order`."""
        values = self.values[order]
        if self.kind != "table":
            values = values[:, np.r_[order, len(order) : values.shape[1]]]
            values.sort_indices()
        return replace(self, names=self.names[order], values=values)

    def count_links(self, graph: Any, pairs: np.ndarray) -> int:
        """Return how many of `pairs`, node indices of `graph`, are edges of a network source."""
        if self.kind != "network":
            return 0
        rows = self.rows_for(graph)[pairs]
        rows = rows[(rows >= 0).all(axis=1)]
        return int(np.count_nonzero(self.values[*rows.T])) if len(rows) else 0
