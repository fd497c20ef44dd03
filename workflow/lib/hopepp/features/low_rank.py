"""Low-rank scores of a pair, at several ranks and degree normalisations."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from hopepp.features.base import Columns, Explainer, FeatureGroup
from hopepp.features.votes import explain_similar_nodes
from hopepp.graph.algebra import compute_inverse_power, scale_matrix
from hopepp.runtime.progress import split_into_chunks
from hopepp.scoring.scorers import Scorer, VectorScorer
from hopepp.solver.operators import Sparse
from hopepp.solver.problems import Gram, Symmetric
from hopepp.solver.svd import compute_truncated_svd

CHUNK_ROWS = 4096


class LowRankFactors:
    """The matrices left·diag(w)·rightᵀ, one for each named w in `weights`."""

    def __init__(self, left: np.ndarray, right: np.ndarray, weights: dict[str, np.ndarray]) -> None:
        self.left, self.right = left.astype(np.float32), right.astype(np.float32)
        self.names = list(weights)
        self.weights = np.column_stack(list(weights.values())).astype(np.float32)
        self.norms = [np.sqrt(x**2 @ self.weights) + 1e-15 for x in (self.left, self.right)]

    def compute_entries(self, pairs: np.ndarray) -> np.ndarray:
        """Return one row per pair, and one column per matrix."""
        chunks = split_into_chunks(pairs, CHUNK_ROWS)
        products = (self.left[chunk[:, 0]] * self.right[chunk[:, 1]] for chunk in chunks)
        return np.vstack([product @ self.weights for product in products])


@dataclass(eq=False)
class LowRankFeatures(FeatureGroup):
    """Entries of truncated SVDs of the adjacency matrix and of its diffusion.

    Attributes:
        rank_budget: Nodes × rank, which the solver's time and memory follow.
        tolerance: So loose that the solver stops early. As features, approximate vectors are as
            good as exact ones.
    """

    min_rank: int = 16
    max_rank: int = 128
    rank_budget: int = 5_000_000
    tolerance: float = 3.0

    def __post_init__(self) -> None:
        n_nodes = self.context.graph.n_nodes
        rank = int(np.clip(self.rank_budget // n_nodes, self.min_rank, self.max_rank))
        rank = max(2, min(rank, n_nodes // 8))
        self._factors = {
            "normalised": self._load_factors("normalised") or self._factor_adjacency(0.5, rank),
            "plain": self._load_factors("plain") or self._factor_adjacency(0.0, rank // 2),
            "smooth": self._load_factors("smooth") or self._factor_diffusion(rank // 2),
        }

    def compute_columns(self, pairs: np.ndarray) -> Columns:
        columns, mean_degree = {}, np.sqrt(self.context.divisors[pairs].prod(axis=1))
        for kind, factors in self._factors.items():
            entries, is_diffusion = factors.compute_entries(pairs), kind == "smooth"
            cosines = entries / factors.norms[0][pairs[:, 0]] / factors.norms[1][pairs[:, 1]]
            for index, name in enumerate(factors.names):
                columns[f"{kind}_{name}"] = entries[:, index] / (mean_degree if is_diffusion else 1)
                if is_diffusion or index % 2:
                    columns[f"{kind}_{name}_cosine"] = cosines[:, index]
        return columns

    def get_explainer(self, column: str) -> Explainer:
        return explain_similar_nodes

    def build_candidate_generators(self) -> list[Scorer]:
        return [
            self._build_scorer(self._factors["normalised"], "rank_over_1"),
            self._build_scorer(self._factors["normalised"], "rank_over_8"),
            self._build_scorer(self._factors["smooth"], "walk_of_4_steps"),
        ]

    def export_cache(self) -> dict[str, np.ndarray]:
        arrays: dict[str, np.ndarray] = {}
        for kind, factors in self._factors.items():
            parts = {"left": factors.left, "weights": factors.weights.T, "names": factors.names}
            if not np.array_equal(factors.left, factors.right):
                parts["right"] = factors.right
            arrays |= {f"spectrum.{kind}.{key}": np.asarray(x) for key, x in parts.items()}
        return arrays

    def _load_factors(self, kind: str) -> LowRankFactors | None:
        cache, prefix = self.context.cache, f"spectrum.{kind}."
        if (left := cache.get(f"{prefix}left")) is None:
            return None
        weights = zip(cache[f"{prefix}names"].tolist(), cache[f"{prefix}weights"], strict=True)
        return LowRankFactors(left, cache.get(f"{prefix}right", left), dict(weights))

    def _build_scorer(self, factors: LowRankFactors, name: str) -> Scorer:
        weights = factors.weights[:, factors.names.index(name)]
        left, right = ((x[:, weights != 0]) for x in (factors.left * weights, factors.right))
        return VectorScorer(self.context.graph, left, right)

    def _factor_adjacency(self, exponent: float, rank: int) -> LowRankFactors:
        """Approximate the normalised adjacency matrix, at ranks from `rank`/32 to `rank`."""
        graph = self.context.rank_weighted_graph
        shift = graph.adjacency.sum() / graph.n_nodes

        def build_eigenproblem(block: sparse.csr_array) -> Symmetric:
            matrix = _normalise_with_shift(block, exponent, shift)
            return Gram(Sparse(matrix.T)) if graph.directed else Symmetric(Sparse(matrix))

        svd = compute_truncated_svd(
            graph.adjacency, graph.components, build_eigenproblem, rank, tolerance=self.tolerance
        )
        weights = _build_truncations(svd.values / (svd.values[0] or 1), [32, 16, 8, 4, 2, 1])
        return LowRankFactors(svd.left, svd.right, weights)

    def _factor_diffusion(self, rank: int) -> LowRankFactors:
        """Approximate walks of 2 to 32 steps by their smoothest eigenvectors."""
        graph = self.context.simple_graph
        shift = 0.1 * graph.adjacency.nnz / graph.n_nodes

        def build_eigenproblem(block: sparse.csr_array) -> Symmetric:
            # Adding 2 selects the most positive eigenvalues, and not the most negative too.
            matrix = Sparse(_normalise_with_shift(block, 0.5, shift))
            return Symmetric(matrix, lambda x: np.maximum(x + 2, 0))

        svd = compute_truncated_svd(
            graph.adjacency, graph.components, build_eigenproblem, rank, tolerance=self.tolerance
        )
        walks = {f"walk_of_{n}_steps": np.maximum(svd.values - 2, 0) ** n for n in (2, 4, 8, 32)}
        weights = walks | _build_truncations(np.ones(rank), [16, 8, 4, 1])
        return LowRankFactors(svd.left, svd.left, weights)


def _normalise_with_shift(
    block: sparse.csr_array, exponent: float, shift: float
) -> sparse.csr_array:
    """Return (D + shift)^−e·A·(D + shift)^−e. Without the shift, tiny components would dominate."""
    return scale_matrix(
        block, *(compute_inverse_power(block.sum(axis=axis) + shift, exponent) for axis in (1, 0))
    )


def _build_truncations(values: np.ndarray, divisors: list[int]) -> dict[str, np.ndarray]:
    """Return, for each divisor, `values` with all but the first 1/divisor set to zero."""
    indices = np.arange(len(values))
    return {f"rank_over_{d}": values * (indices < np.ceil(len(values) / d)) for d in divisors}
