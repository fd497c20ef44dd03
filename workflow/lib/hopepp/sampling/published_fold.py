"""Turn the parts of a published fold into splits."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from hopepp.errors import HopeppError
from hopepp.graph.edge_table import EdgeTable
from hopepp.graph.graph import Graph
from hopepp.graph.non_edges import NonEdges
from hopepp.graph.targets import (
    RelationNames,
    log_copies,
    merge_relations,
    resolve_targets,
    select_target,
)
from hopepp.graph.typed_additions import add_typed_edges
from hopepp.io.read.content import translate_read_errors
from hopepp.runtime.messages import log
from hopepp.sampling.split import Split


class Part(NamedTuple):
    """Node index pairs and, if the file has a column of them, each pair's relation."""

    pairs: np.ndarray
    relations: np.ndarray | None = None

    def select_rows(self, rows: np.ndarray) -> Part:
        return Part(self.pairs[rows], None if self.relations is None else self.relations[rows])

    def select_relation(self, name: str) -> np.ndarray:
        return self.pairs if self.relations is None else self.pairs[self.relations == name]


@dataclass(frozen=True)
class PublishedFold:
    """`train` has the nodes of every part. Messages call the test part `origin`."""

    train: Graph
    test: Part
    negatives: Part
    validation: Part
    origin: str

    def build_splits(self, requested: RelationNames, is_merged: bool) -> list[Split]:
        """Return a split for each target relation that has test edges, or else a plain one.

        A split's `overlap` metadata counts the test pairs that training lists too.
        """
        parts = self.test, self.negatives, self.validation
        with translate_read_errors(self.origin):
            if not (names := resolve_targets(self.train, requested, is_merged)):
                graph = merge_relations(self.train)
                return [_build_split(graph, *(part.pairs for part in parts), origin=self.origin)]
            if len(names) > 1 and any(x.relations is None and x.pairs.size for x in parts):
                raise HopeppError("with several target relations, every part needs their column")
            graph, splits = self._typed_graph, []
            for name in names:
                own = [part.select_relation(name) for part in parts]
                if len(own[0]):
                    view = select_target(
                        graph, name, np.concatenate([x.reshape(-1, 2) for x in own])
                    )
                    assert view.target
                    log_copies(view, "the test is easy wherever those stay in training, as given")
                    own = list(map(view.target.nodes.searchsorted, own))
                    splits.append(_build_split(view, *own, origin=f"{self.origin}, {name}"))
            if not splits:
                raise HopeppError(f"it has no test edge of {', '.join(names)}; list some")
            return splits

    def build_full_graph(self, requested: RelationNames, is_merged: bool) -> Graph:
        """Return `train` with the test edges added, undated and with weight 1."""
        if not (names := resolve_targets(self.train, requested, is_merged)):
            return self.build_splits(requested, is_merged)[0].build_full_graph()
        graph, (pairs, labels) = self._typed_graph, self.test
        assert graph.relations
        known = np.array(graph.relations.names)
        labels = np.full(len(pairs), names[0]) if labels is None else labels
        codes = (labels[:, None] == known).argmax(axis=1)
        table = EdgeTable(pairs, np.full(len(pairs), np.nan), np.ones(len(pairs)), codes)
        return add_typed_edges(graph, table.select_rows(np.isin(labels, known)))

    @property
    def _typed_graph(self) -> Graph:
        """Published results rank against every node, so only given types restrict that."""
        relations = self.train.relations
        assert relations
        tested = set(() if self.test.relations is None else self.test.relations)
        for name in sorted(tested - set(relations.names)):
            log.warning(
                f"{self.origin}: the training part lacks {str(name)!r}, so it is not tested"
            )
        if relations.types_are_inferred:
            types = np.zeros(self.train.n_nodes, int)
            relations = replace(relations, node_types=types, type_names=("node",))
        return self.train.replace_fields(relations=relations)


def _build_split(train: Graph, *parts: np.ndarray, origin: str) -> Split:
    """Drop loops, duplicates and the pairs that `train` lists. Blocks of negatives stay whole."""
    edges, negatives, validation = parts
    unseen = NonEdges(train.replace_fields(sides=None), train.known_non_edges)
    has_blocks = negatives.ndim == 3
    kept, loop_count, overlap = [], 0, 0
    for pairs in (edges,) if has_blocks else (edges, negatives):
        is_loop, is_new = np.equal(*pairs.T), unseen.contains(pairs)
        loop_count += int(is_loop.sum())
        overlap += int((~is_new & ~is_loop).sum())
        kept.append(np.flatnonzero(is_new & (has_blocks | train.mark_first_occurrences(pairs))))
    if not len(edges):
        raise HopeppError("it has no test edge; list some, with the label 1")
    if not len(kept[0]):
        raise HopeppError(
            "every test edge is in the training part too; give the training part alone or, with "
            "the whole graph, give this file as --split"
        )
    if len(negatives) and not len(kept[-1]):
        raise HopeppError("every negative is in the training part too; give others, or none")
    if overlap or loop_count:
        log.warning(
            f"{origin}: left out {overlap:,} test pairs that the training part lists too, and "
            f"{loop_count:,} loops"
        )
    edges, negatives = edges[kept[0]], negatives[kept[-1]]
    log.info(f"{origin}: {len(edges):,} test edges and {negatives.size // 2:,} negatives")
    is_edge = train.adjacency + train.build_pair_mask(edges)
    if len(negatives) and (count := np.count_nonzero(is_edge[*negatives.reshape(-1, 2).T])):
        log.warning(f"{origin}: {count:,} negatives are also edges; they stay negatives, as given")
    split = Split(
        train, edges, negatives if len(negatives) else None, metadata={"overlap": overlap}
    )
    return replace(split, validation_edges=validation) if len(validation) else split
