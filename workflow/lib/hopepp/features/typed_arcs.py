"""The weighted arcs of every relation behind the view of a target relation."""

from functools import lru_cache

import numpy as np
lazy from scipy.stats import rankdata

from hopepp.backends.cpu.metapaths import Arcs
from hopepp.graph.build import build_edge_table
from hopepp.graph.edge_table import EdgeTable, concatenate_tables
from hopepp.graph.graph import Graph
from hopepp.graph.relations import Relations

# An arc is divided by this power of both ends' degrees in its relation (Himmelstein et al. 2017).
DEGREE_EXPONENT = 0.4


def build_arcs(view: Graph) -> Arcs:
    """Return the arcs by evidence node. Step 2r follows relation r, and 2r + 1 goes against it.

    An undirected relation has step 2r in both directions.
    """
    target, own = view.target, build_edge_table(view)
    assert target
    pairs, relations, size = own.pairs, target.relations, target.evidence.n_nodes
    if view.sides is not None:
        pairs = np.where(view.sides[pairs[:, :1]], pairs[:, ::-1], pairs)
    own = EdgeTable(target.nodes[pairs], own.times, own.weights, np.full(len(pairs), target.code))
    arcs = concatenate_tables([_weight_evidence(relations), _weight_arcs(own, relations)])
    order = np.argsort(arcs.pairs[:, 0], kind="stable")
    assert arcs.relations is not None
    return Arcs(
        np.r_[0, np.bincount(arcs.pairs[:, 0], minlength=size).cumsum()],
        arcs.pairs[order, 1].astype(np.int32),
        arcs.relations[order].astype(np.int32),
        arcs.weights[order],
        _list_inverse_steps(relations),
    )


@lru_cache(maxsize=1)  # The folds of a fit share their evidence.
def _weight_evidence(relations: Relations) -> EdgeTable:
    arcs = _weight_arcs(relations.distinct_edges, relations)
    return arcs.select_rows(np.argsort(arcs.pairs[:, 0], kind="stable"))


def _weight_arcs(edges: EdgeTable, relations: Relations) -> EdgeTable:
    """Return both arcs of each edge, with their steps as `relations`."""
    assert edges.relations is not None
    weights = np.ones(len(edges.weights))
    for code in np.unique(edges.relations[edges.weights != 1]):  # Each has a scale of its own.
        rows = edges.relations == code
        weights[rows] = 0.25 + rankdata(edges.weights[rows]) / rows.sum()
    pairs, steps = np.r_[edges.pairs, edges.pairs[:, ::-1]], 2 * edges.relations
    steps = np.r_[steps, _list_inverse_steps(relations)[steps]]
    keys = pairs[:, 0].astype(np.int64) * 2 * len(relations.names) + steps
    _, indices, counts = np.unique(keys, return_inverse=True, return_counts=True)
    weights *= counts[indices].reshape(2, -1).prod(axis=0) ** -DEGREE_EXPONENT
    return EdgeTable(pairs, np.tile(edges.times, 2), np.tile(weights, 2), steps)


def _list_inverse_steps(relations: Relations) -> np.ndarray:
    return np.arange(2 * len(relations.names)) ^ np.repeat(relations.is_directed, 2)
