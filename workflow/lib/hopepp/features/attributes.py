"""Feature similarity between the endpoints, and between one and the other's neighbours."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from hopepp.backends.cpu.dot_products import compute_row_products
from hopepp.backends.cpu.similar_nodes import sum_weighted_neighbour_edges
from hopepp.features.attribute_encoding import EncodedAttributes
from hopepp.features.base import (
    Columns,
    EvidencePath,
    Explainer,
    FeatureGroup,
    GraphContext,
    Reason,
)
from hopepp.features.examples import EXAMPLE_COUNT, format_examples
from hopepp.graph.algebra import normalise_adjacency, normalise_rows
from hopepp.graph.graph import Graph
from hopepp.graph.neighbours import get_neighbours
from hopepp.scoring.scorers import Scorer, SparseScorer, VectorScorer


@dataclass(eq=False)
class AttributeFeatures(FeatureGroup):
    """The columns of every encoded source, ignoring weights and directions.

    Attributes:
        ridge: The penalty of the ridge regressions.
        joint_rank: The dimensions of each source that enter the bilinear regression.
    """

    ridge: float = 2.0
    joint_rank: int = 128

    @classmethod
    def is_applicable(cls, context: GraphContext) -> bool:
        return bool(context.encodings)

    def __post_init__(self) -> None:
        graph, encodings = self.context.simple_graph, self.context.encodings
        adjacency = graph.adjacency.astype(np.float32)
        self._sources = [_SourceFeatures(x, adjacency, graph.sides, self.ridge) for x in encodings]
        # A bilinear ridge regression of the adjacency matrix on both endpoints' features.
        self._left = np.hstack([encoding.vectors[:, : self.joint_rank] for encoding in encodings])
        whitened = self._left @ _invert_gram(self._left[self.context.degrees > 0], self.ridge)
        self._right = self._left @ (whitened.T @ (adjacency @ whitened))

    def compute_columns(self, pairs: np.ndarray, is_cold_start: bool = False) -> Columns:
        """Return the columns. If `is_cold_start`, each pair has its cold-start node first."""
        columns = {"affinity": compute_row_products(self._left, self._right, pairs)}
        is_ordered_by_side = not is_cold_start and not self.context.graph.directed
        for index, source in enumerate(self._sources):
            part = source.compute_columns(pairs, is_cold_start, is_ordered_by_side)
            columns |= {f"{index}_{name}": values for name, values in part.items()}
        return columns

    def get_explainer(self, column: str) -> Explainer:
        return explain_attributes

    def list_sources(self, column: str) -> list[str]:
        titles, index = [x.title for x in self.context.encodings], column.partition("_")[0]
        return [titles[int(index)]] if index.isdecimal() else titles

    def build_candidate_generators(self) -> list[Scorer]:
        graph, coverage = self.context.graph, [x.is_covered for x in self.context.encodings]
        generators: list[Scorer] = [VectorScorer(graph, self._left, self._right)]
        generators += [_NearestNeighbourScorer(graph, source) for source in self._sources]
        for generator in generators:
            generator.is_known = np.any([self.context.degrees > 0, *coverage], axis=0)
        return generators


class _SourceFeatures:
    """The columns of one source."""

    def __init__(
        self,
        encoding: EncodedAttributes,
        adjacency: sparse.csr_array,
        sides: np.ndarray | None,
        ridge: float,
    ) -> None:
        self.encoding, self.adjacency, vectors = encoding, adjacency, encoding.vectors
        self.degrees = np.diff(adjacency.indptr).astype(np.float32)
        self.covered_sides = None if sides is None else set(sides[encoding.is_covered].tolist())
        with_loops = adjacency + sparse.eye_array(len(vectors), format="csr")
        step = normalise_adjacency(with_loops).astype(np.float32)
        neighbour_sums, smoothed = adjacency @ vectors, {0: vectors}
        for hops in range(1, 5):
            smoothed[hops] = step @ smoothed[hops - 1]
        self.vectors = {"self": vectors, "neighbours": normalise_rows(neighbour_sums)}
        self.vectors |= {f"within_{hops}": normalise_rows(smoothed[hops]) for hops in (1, 2, 4)}
        # Ridge regression from a node's vector to its row of the adjacency matrix.
        self.vectors["regression"] = neighbour_sums @ _invert_gram(vectors[self.degrees > 0], ridge)

        # Isolated nearest neighbours have no vote.
        similarities = encoding.nearest_similarities * (self.degrees[encoding.nearest] > 0)
        relative = similarities / (similarities.max(axis=1, keepdims=True) + 1e-30)
        ranks = np.maximum(np.cumsum(similarities > 0, axis=1, dtype=np.float32), 1)
        fourth = np.square(np.square(relative))
        weightings = [relative, fourth, np.square(np.square(fourth)), (similarities > 0) / ranks]
        weights = np.stack(weightings, -1)
        self.weights = weights / (weights.sum(axis=1, keepdims=True) + 1e-30)
        self.node_columns = {
            "max_similarity": similarities.max(axis=1),
            "kth_similarity": encoding.nearest_similarities[:, -1],
            "nearest_degree": (self.weights[..., 1] * self.degrees[encoding.nearest]).sum(axis=1),
            "coherence": np.linalg.norm(neighbour_sums, axis=1) / np.maximum(self.degrees, 1),
        }

    def compute_columns(
        self, pairs: np.ndarray, is_cold_start: bool, is_ordered_by_side: bool
    ) -> Columns:
        """Return the columns, without those that are zero because one side is not covered."""
        vectors, sides = self.vectors, self.covered_sides
        covers_both = sides is None or len(sides) == 2
        names = ["within_1", "within_2", "within_4", *["self", "neighbours"] * covers_both]
        columns = {
            f"cosine_{x}": compute_row_products(vectors[x], vectors[x], pairs) for x in names
        }
        if covers_both:
            columns["similarity"] = self.encoding.compute_similarities(pairs)
        roles = {"source": pairs, "target": pairs[:, ::-1]}
        if sides is None and is_cold_start:
            del roles["target"]  # The cold-start node has no neighbours to be compared with.
        elif sides and is_ordered_by_side and not covers_both:
            del roles["source" if True in sides else "target"]
        for role, arcs in roles.items():
            part = self._compare_with_neighbours(arcs, columns.get("similarity"))
            columns |= {f"{role}_{name}": values for name, values in part.items()}
        for index, (first, second) in enumerate(self.encoding.cells[pairs].transpose(2, 1, 0)):
            columns |= {f"source_column_{index}": first, f"target_column_{index}": second}
            columns[f"column_{index}_gap"] = abs(first - second)
        return columns

    def _compare_with_neighbours(self, arcs: np.ndarray, similarity: np.ndarray | None) -> Columns:
        """Compare the features of each arc's first node with its second node's neighbours."""
        columns = {name: values[arcs[:, 0]] for name, values in self.node_columns.items()} | {
            f"dot_{name}": compute_row_products(self.vectors["self"], self.vectors[name], arcs)
            for name in ("neighbours", "within_2", "regression")
        }
        if similarity is not None:
            columns["relative_similarity"] = similarity / (columns["kth_similarity"] + 0.01)
        nearest = self.encoding.nearest
        votes = sum_weighted_neighbour_edges(self.adjacency, nearest, self.weights, arcs)
        columns |= {f"vote_{index}": values for index, values in enumerate(votes.T)}
        return columns | {"vote_per_degree": votes[:, 1] / np.sqrt(1 + self.degrees[arcs[:, 1]])}


class _NearestNeighbourScorer(SparseScorer):
    """Scores a node's nearest neighbours, their neighbours, and its entries in a given matrix."""

    def __init__(self, graph: Graph, source: _SourceFeatures) -> None:
        self.graph, self._adjacency, encoding = graph, source.adjacency, source.encoding
        row_starts = np.arange(graph.n_nodes + 1) * encoding.nearest.shape[1]
        arrays = source.weights[..., 1].ravel(), encoding.nearest.ravel(), row_starts
        self._forward = sparse.csr_array(arrays, shape=source.adjacency.shape, copy=True)
        self._backward = self._forward.T.tocsr()
        self._direct = self._forward + self._backward
        if encoding.matrix is not None:
            self._direct += encoding.matrix / (abs(encoding.matrix).max() or 1)

    def score_sparse_rows(self, nodes: np.ndarray) -> sparse.csr_array:
        return (
            self._direct[nodes]
            + self._forward[nodes] @ self._adjacency
            + self._adjacency[nodes] @ self._backward
        )


def explain_attributes(context: GraphContext, source: int, target: int) -> Reason:
    names, options, fallback = context.graph.captions, [], None
    for encoding in context.encodings:
        for step, (one, other) in enumerate([(source, target), (target, source)]):
            nearest = encoding.nearest[one][encoding.nearest[one] != one]
            is_voter = np.isin(nearest, get_neighbours(context.simple_graph.adjacency, other))
            strength = (1 / (1 + np.flatnonzero(is_voter))).sum()
            options.append((strength, step, one, other, len(nearest), nearest[is_voter]))
            if other in nearest and fallback is None:
                fallback = (
                    f"by its features, {names[other]} is among the {len(nearest)} nodes most "
                    f"like {names[one]}"
                )
    strength, step, one, other, nearest_count, voters = max(options, key=lambda x: x[0])
    if not strength:
        return Reason(fallback or "their features are of kinds that are often linked")
    return Reason(
        f"{names[other]} is linked to {len(voters)} of the {nearest_count} nodes whose features "
        f"are most like those of {names[one]} "
        f"({format_examples(context, voters[:EXAMPLE_COUNT], len(voters))})",
        tuple(EvidencePath((node,), step) for node in voters[:EXAMPLE_COUNT]),
    )


def _invert_gram(vectors: np.ndarray, ridge: float) -> np.ndarray:
    gram = vectors.T @ vectors
    return np.linalg.inv(gram + ridge * np.eye(len(gram), dtype=np.float32))
