"""Choose and format the example nodes of a reason."""

import numpy as np

from hopepp.features.base import GraphContext
from hopepp.graph.neighbours import get_neighbours

EXAMPLE_COUNT = 3
MIN_OVERLAP = 0.02  # Two nodes with a lower Jaccard index are not called alike.


def select_examples(items: np.ndarray, keys: np.ndarray, count: int = EXAMPLE_COUNT) -> np.ndarray:
    """Return the `count` items with the highest keys."""
    return items[np.argsort(-keys, kind="stable")[:count]]


def format_examples(context: GraphContext, nodes: np.ndarray, total: int) -> str:
    return ", ".join(map(str, context.graph.captions[nodes])) + ", …" * (total > len(nodes))


def compute_jaccard(context: GraphContext, node: int, others: np.ndarray) -> np.ndarray:
    """Return the Jaccard index between the neighbours of `node` and those of each of `others`."""
    adjacency, indicator = context.simple_graph.adjacency, np.zeros(context.graph.n_nodes)
    indicator[get_neighbours(adjacency, node)] = 1
    shared = adjacency[others] @ indicator
    return shared / (context.degrees[node] + context.degrees[others] - shared)
