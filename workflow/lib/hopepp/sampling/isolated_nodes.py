"""Keep the nodes that a split isolates out of its test.

An edge list has such a node only because it has a test edge. Its pairs are therefore edges more
often than others, and a method could score above chance on a random graph by favouring them.
"""

from dataclasses import replace

import numpy as np

from hopepp.errors import HopeppError
from hopepp.graph.algebra import count_neighbours, mark_linked_nodes
from hopepp.runtime.seeds import create_rng
from hopepp.sampling.repeats import MIN_TEST_EDGES, sample_incident_negatives
from hopepp.sampling.split import Split


def mark_isolated_edges(split: Split, is_cold_start: bool) -> np.ndarray:
    """Mark the test edges with an isolated endpoint, or in a cold-start test with two."""
    is_isolated = ~_mark_linked_nodes(split, is_cold_start)[split.test]
    return is_isolated.all(axis=1) if is_cold_start else is_isolated.any(axis=1)


def exclude_isolated_nodes(split: Split, is_cold_start: bool) -> Split:
    """Return a split with the same training graph, and no such pair among its test pairs."""
    is_linked = _mark_linked_nodes(split, is_cold_start)
    if is_linked.all():
        return split
    test = split.test[~mark_isolated_edges(split, is_cold_start)]
    restricted = replace(split, test=test, candidate_mask=is_linked)
    rng, non_edges = create_rng(split.seed, "restricted negatives"), restricted.non_edges
    if is_cold_start:
        groups = np.unique(test[~is_linked[test]]), np.flatnonzero(is_linked)
        negatives = split.non_edges.orient_pairs(
            sample_incident_negatives(restricted, *groups, rng)
        )
    else:
        negatives = non_edges.sample_uniform_pairs(min(len(test), len(non_edges)), rng)
    if len(negatives) < MIN_TEST_EDGES:
        raise HopeppError(
            f"too few pairs to test: {len(test)} of the {len(split.test):,} held-out edges "
            f"and {len(negatives)} negatives are among nodes that keep a training edge; the graph "
            "is too small or too sparse to evaluate, except with --isolated-nodes include"
        )
    return replace(restricted, negatives=negatives)


def _mark_linked_nodes(split: Split, is_cold_start: bool) -> np.ndarray:
    """A node is new to the target relation even if it has edges of other relations."""
    return count_neighbours(split.train) > 0 if is_cold_start else mark_linked_nodes(split.train)
