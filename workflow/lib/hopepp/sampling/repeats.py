"""Turn a splitter's output into the repeats of an evaluation, each with negatives and a seed."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from hopepp.errors import HopeppError
from hopepp.graph.graph import Graph
from hopepp.graph.non_edges import NonEdges, build_all_pairs
from hopepp.runtime.messages import log
from hopepp.runtime.seeds import create_rng, derive_seed
from hopepp.sampling.split import Split, Splitter

MIN_TEST_EDGES = 2

WINDOW_MESSAGE = (
    "window {repeat}: trains on {train_edges:,} edges up to {cutoff} and tests the next "
    "{test_edges:,}; left out {new_node_edges:,} that have a new node"
)
SIDES_MESSAGE = (
    "window {repeat}: the graph is bipartite up to the cut-off, so {excluded_edges:,} later edges "
    "that do not fit its sides are left out; --no-bipartite tests them too"
)


def make_splits(graph: Graph, splitter: Splitter, repeats: int, seed: int) -> Iterator[Split]:
    """Yield up to `repeats` splits. Each has its own random stream.

    Raises:
        HopeppError: If a split has too few test edges, training edges or non-edges.
    """
    rngs = [create_rng(seed, splitter.stream_label, repeat + 1) for repeat in range(repeats)]
    for repeat, (split, rng) in enumerate(zip(splitter.split(graph, rngs), rngs, strict=False), 1):
        train, test, negatives = split.train, split.test, split.negatives
        # A published test set may have one edge of a relation, which is pooled with the others.
        min_count = 1 if train.target and not split.is_random else MIN_TEST_EDGES
        if len(test) < min_count or not train.n_edges:
            raise HopeppError(
                f"too few edges to split: {len(test)} of {len(test) + train.n_edges:,} would be "
                f"held out, and a test needs {MIN_TEST_EDGES} with some left to train on; "
                + ("change the test fraction" if split.is_random else "test more edges")
            )
        if negatives is None and split.test_nodes is not None:
            negatives = sample_incident_negatives(split, split.test_nodes, None, rng)
            if not len(negatives):
                raise HopeppError(
                    "the test nodes are linked to all others, so there are no negatives"
                )
        if train.sides_are_inferred and not _has_cross_side_negatives(split, negatives):
            split = replace(split, train=train.drop_inferred_sides())
        if split.window:
            log.info(WINDOW_MESSAGE.format(repeat=repeat, **split.metadata))
            if split.metadata["excluded_edges"]:
                log.warning(SIDES_MESSAGE.format(repeat=repeat, **split.metadata))
        non_edges = split.non_edges
        negatives = (
            non_edges.sample_uniform_pairs(len(test), rng) if negatives is None else negatives
        )
        yield replace(
            split,
            test=non_edges.orient_pairs(test),
            negatives=non_edges.orient_pairs(negatives.reshape(-1, 2)).reshape(negatives.shape),
            has_sampled_negatives=split.negatives is None,
            repeat=repeat,
            seed=derive_seed(seed, "repeat", repeat),
        )


def sample_incident_negatives(
    split: Split, nodes: np.ndarray, others: np.ndarray | None, rng: np.random.Generator
) -> np.ndarray:
    """Sample up to one distinct non-edge per test edge, uniformly between `nodes` and `others`.

    `others` None stands for all nodes.
    """
    graph, non_edges = split.train, NonEdges(split.train, test_edges=split.test)
    others = np.arange(graph.n_nodes) if others is None else others
    # Ten times the expected number of draws, or else every such pair.
    draw_count = 10 * len(split.test) * (1 + graph.n_nodes**2 // max(1, 2 * len(non_edges)))
    if draw_count < len(nodes) * len(others):
        pairs = np.column_stack([rng.choice(group, draw_count) for group in (nodes, others)])
    else:
        pairs = rng.permutation(build_all_pairs(nodes, others))
    pairs = rng.permuted(pairs, axis=1)
    # A pair within `nodes` is drawn from both endpoints, so half of its draws are rejected.
    is_accepted = ~np.isin(pairs, nodes).all(axis=1) | (rng.random(len(pairs)) < 0.5)
    pairs = pairs[is_accepted & non_edges.contains(pairs)]
    return pairs[graph.mark_first_occurrences(pairs)][: len(split.test)]


def _has_cross_side_negatives(split: Split, negatives: np.ndarray | None) -> bool:
    """Return whether all `negatives` join the two sides or, if None, enough non-edges do."""
    train, test = split.train, split.test
    if negatives is None:
        reverse_arcs = np.concatenate([train.edges, test])[:, ::-1] if train.directed else None
        return len(NonEdges(train, reverse_arcs, test_edges=test)) >= len(test)
    return train.sides is not None and bool(np.not_equal(*train.sides[negatives.T]).all())
