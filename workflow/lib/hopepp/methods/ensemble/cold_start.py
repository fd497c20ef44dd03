"""Trees for cold-start nodes, which have features and no edge, trained on held-out nodes."""

import numpy as np

from hopepp.features.attributes import AttributeFeatures
from hopepp.features.base import Columns, GraphContext
from hopepp.graph.non_edges import NonEdges
from hopepp.methods.ensemble.boosting import BoostedTrees, stack_folds
from hopepp.methods.ensemble.constants import ScoringConstants
from hopepp.runtime.seeds import create_rng
from hopepp.sampling.random import NodeSplitter

FOLD_DIVISOR = 8  # A fold holds out the eligible node count divided by this.
MAX_FOLDS, MAX_POSITIVES, ROUNDS = 6, 6000, 70


def mark_covered_nodes(context: GraphContext) -> np.ndarray:
    return np.any([encoding.is_covered for encoding in context.encodings], axis=0)


def compute_typical_degree(context: GraphContext) -> float:
    """Return the mean degree of the nodes that have both features and edges."""
    return context.degrees[mark_covered_nodes(context) & (context.degrees > 0)].mean()


def compute_target_probabilities(degrees: np.ndarray) -> np.ndarray:
    """Return the distribution of a negative's other endpoint: half uniform, half by degree."""
    return ((degrees > 0) / np.count_nonzero(degrees) + degrees / degrees.sum()) / 2


def train_cold_start_trees(context: GraphContext, seed: int) -> BoostedTrees:
    graph, rng = context.graph, create_rng(seed, "newcomers")
    nodes = np.flatnonzero(mark_covered_nodes(context) & (context.degrees > 0))
    size, degree = max(1, len(nodes) // FOLD_DIVISOR), compute_typical_degree(context)
    fold_count = int(min(MAX_FOLDS, np.ceil(MAX_POSITIVES / (size * degree))))
    fraction = min(1, MAX_POSITIVES / (fold_count * size * degree))
    count = int(ScoringConstants.cold_start_negatives_per_edge * degree * size * fraction) + 1
    non_edges, probabilities = NonEdges(graph), compute_target_probabilities(context.degrees)

    folds, labels = [], []
    for split in NodeSplitter(size, is_disjoint=True, nodes=nodes).split(graph, [rng] * fold_count):
        assert split.test_nodes is not None
        targets = rng.choice(graph.n_nodes, count, p=probabilities)
        negatives = np.column_stack([rng.choice(split.test_nodes, count), targets])
        negatives = rng.permuted(negatives, axis=1)
        positives = split.test[rng.random(len(split.test)) < fraction]
        pairs = np.concatenate([positives, negatives[non_edges.contains(negatives)]])
        features = AttributeFeatures(GraphContext(split.train, context.encodings))
        is_cold = np.isin(np.arange(graph.n_nodes), split.test_nodes)
        folds.append(compute_cold_start_columns(features, pairs, is_cold))
        labels.append(np.arange(len(pairs)) < len(positives))
    return BoostedTrees.train(*stack_folds(folds), np.concatenate(labels), 0, graph.n_edges, ROUNDS)


def compute_cold_start_columns(
    features: AttributeFeatures, pairs: np.ndarray, is_cold: np.ndarray
) -> Columns:
    """Return the columns of pairs that have an endpoint in the node mask `is_cold`."""
    graph = features.context.graph
    pairs = pairs if graph.directed else np.sort(pairs)
    is_source = is_cold[pairs[:, 0]]
    pairs = np.where(is_source[:, None], pairs, pairs[:, ::-1])
    out_degrees, in_degrees = (graph.adjacency.count_nonzero(axis)[pairs[:, 1]] for axis in (1, 0))
    columns = features.compute_columns(pairs, is_cold_start=True)
    columns["degree"] = np.where(is_source, in_degrees, out_degrees)
    if graph.directed:
        other_degrees = np.where(is_source, out_degrees, in_degrees)
        columns |= {"is_source": is_source, "other_degree": other_degrees}
    return columns if graph.sides is None else columns | {"side": graph.sides[pairs[:, 0]]}
