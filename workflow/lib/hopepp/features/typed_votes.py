"""Collaborative filtering by typed neighbourhoods: do nodes like one end link to the other?"""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from hopepp.backends.cpu.neighbourhoods import VOTE_COLUMNS, compute_votes, run_neighbourhood_kernel
from hopepp.backends.cpu.path_counts import MAX_FANOUT
from hopepp.features.base import (
    Columns,
    EvidencePath,
    Explainer,
    FeatureGroup,
    GraphContext,
    Reason,
)
from hopepp.features.examples import MIN_OVERLAP, select_examples
from hopepp.graph.neighbours import get_neighbours

USED_COLUMNS = (*VOTE_COLUMNS[:6], "best_similarity")


@dataclass(eq=False)
class TypedVoteFeatures(FeatureGroup):
    """The votes of a bipartite graph that joins each node to its tokens: (step, neighbour)."""

    hub_degree: int = 1000
    max_fanout: int = MAX_FANOUT

    @classmethod
    def is_applicable(cls, context: GraphContext) -> bool:
        return context.graph.target is not None

    def __post_init__(self) -> None:
        arcs, target = self.context.arcs, self.context.target
        size, n_nodes = target.evidence.n_nodes, len(target.nodes)
        arrays = arcs.steps + 1, arcs.targets, arcs.indptr
        entries = sparse.csr_array(arrays, (size, size))[target.nodes].tocoo()
        # A pair's column reads the token of its missing edge, which may belong to no node.
        steps = 2 * target.code, arcs.inverses[2 * target.code]
        own_keys = np.add.outer(np.multiply(steps, size), target.nodes)
        keys = np.r_[own_keys.ravel(), (entries.data - 1).astype(np.int64) * size + entries.col]
        tokens = n_nodes + np.unique(keys, return_inverse=True)[1]
        self._tokens = tokens[: own_keys.size].reshape(2, -1)
        cells = entries.row.astype(np.int32), tokens[own_keys.size :].astype(np.int32)
        matrix = sparse.csr_array((np.ones(entries.nnz), cells), (tokens.max() + 1,) * 2)
        self._adjacency = matrix + matrix.T

    def compute_columns(self, pairs: np.ndarray) -> Columns:
        limits = float(self.hub_degree), self.max_fanout
        arguments = self._adjacency, self._list_token_pairs(pairs), limits
        outputs = run_neighbourhood_kernel(compute_votes, VOTE_COLUMNS, *arguments)
        columns: Columns = {}
        for name in USED_COLUMNS:
            forward, backward = np.split(outputs[name], 2)
            columns |= {f"{name}_from_source": forward, f"{name}_from_target": backward}
            columns[name] = forward + backward
        return columns

    def get_explainer(self, column: str) -> Explainer:
        return self._explain_votes

    def list_sources(self, column: str) -> list[str]:
        return ["similar nodes"]

    def _list_token_pairs(self, pairs: np.ndarray) -> np.ndarray:
        sources, targets = pairs.T
        tokens = np.r_[self._tokens[0, targets], self._tokens[1, sources]]
        return np.column_stack([np.r_[sources, targets], tokens])

    def _explain_votes(self, context: GraphContext, source: int, target: int) -> Reason | None:
        matrix, options = self._adjacency, []
        pair = context.order_pairs(np.array([[source, target]]))
        for (node, token), other in zip(self._list_token_pairs(pair), pair[0, ::-1], strict=True):
            voters = get_neighbours(matrix, token)
            own, theirs = matrix[[node]], matrix[voters]
            shared = (theirs @ own.T).toarray().ravel()
            similarities = shared / (own.nnz + np.diff(theirs.indptr) - shared)
            options.append((similarities, voters, node, other))
        similarities, voters, node, other = max(options, key=lambda x: x[0].max(initial=0))
        if not (is_similar := similarities >= MIN_OVERLAP).any():
            return None
        names, step = context.graph.captions, int(node != source)
        indices = select_examples(np.flatnonzero(is_similar), similarities[is_similar])
        examples = ", ".join(f"{names[voters[i]]} {similarities[i]:.0%}" for i in indices)
        return Reason(
            f"{names[other]} has a {context.target.name} edge with nodes whose edges are like "
            f"those of {names[node]} (overlap: {examples})",
            tuple(EvidencePath((voters[index],), step) for index in indices),
        )
