"""Cross-validation folds that reproduce those of published comparisons."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
lazy from sklearn.model_selection import KFold

from hopepp.errors import HopeppError
from hopepp.graph.graph import Graph
from hopepp.sampling.split import Generators, Split, Splitter

MAX_CELLS = 50_000_000


@dataclass(frozen=True)
class RowFoldSplitter(Splitter):
    """scikit-learn's shuffled `KFold` over the input's `rows`, node index pairs in file order.

    A duplicate pair goes with its first row. Rows labelled 0 are their fold's negatives.
    """

    rows: np.ndarray
    seed: int

    def split(self, graph: Graph, rngs: Generators) -> Iterator[Split]:
        rows = self.rows
        _check_fold_count(len(rngs), len(rows), "rows")
        is_first = graph.mark_first_occurrences(rows) & np.not_equal(*rows.T)
        is_edge = graph.adjacency[*rows.T] != 0
        for fold in KFold(len(rngs), shuffle=True, random_state=self.seed).split(rows):
            train_rows, test_rows = (indices[is_first[indices]] for indices in fold)
            test, negatives = (rows[test_rows[is_edge[test_rows] == x]] for x in (True, False))
            train = graph.remove_edges(test)
            if graph.known_non_edges is not None and len(negatives):
                known = rows[train_rows[~is_edge[train_rows]]]
                yield Split(train.replace_fields(known_non_edges=known), test, negatives)
            else:
                yield Split(train, test)


@dataclass(frozen=True)
class MatrixFoldSplitter(Splitter):
    """Folds over a `unit` of a bipartite graph's matrix: `cells`, `sources` or `targets`.

    Item i goes to fold `default_rng(seed).permutation(n)[i] % count`. Cells are numbered column by
    column, as in R and MATLAB. All cells of a fold are tested, so its empty ones are the negatives.
    """

    unit: str
    seed: int

    def split(self, graph: Graph, rngs: Generators) -> Iterator[Split]:
        unit = self.unit
        if graph.sides is None or graph.directed:
            raise HopeppError(f"folds over {unit} need an undirected bipartite graph; use rows")
        sources, targets = np.flatnonzero(~graph.sides), np.flatnonzero(graph.sides)
        if (cell_count := len(sources) * len(targets)) > MAX_CELLS:
            raise HopeppError(
                f"folds over {unit} are limited to {MAX_CELLS:,} cells, and this graph has "
                f"{cell_count:,}; use rows"
            )
        shape = 1 if unit == "sources" else len(targets), 1 if unit == "targets" else len(sources)
        _check_fold_count(len(rngs), shape[0] * shape[1], unit)
        order = np.random.default_rng(self.seed).permutation(shape[0] * shape[1])
        folds = np.broadcast_to(order.reshape(shape) % len(rngs), (len(targets), len(sources)))
        # Known non-edges would tell a method which of the test cells are empty.
        graph = graph.replace_fields(known_non_edges=None)
        for fold in range(len(rngs)):
            columns, rows = np.nonzero(folds == fold)
            pairs = np.column_stack([sources[rows], targets[columns]])
            is_edge = graph.adjacency[*pairs.T] != 0
            yield Split(graph.remove_edges(pairs[is_edge]), pairs[is_edge], pairs[~is_edge])


def _check_fold_count(fold_count: int, item_count: int, unit: str) -> None:
    if not 2 <= fold_count <= item_count:
        raise HopeppError(
            f"folds over {item_count:,} {unit} need from 2 to that many repeats, not {fold_count}"
        )
