"""The interface of a protocol's evaluator."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from hopepp.errors import HopeppError
from hopepp.evaluation.histogram import Curves
from hopepp.evaluation.protocols import Protocol
from hopepp.graph.embedding import Embedding
from hopepp.runtime.limits import check_memory
from hopepp.runtime.seeds import create_rng
from hopepp.sampling.split import Split
from hopepp.scoring.scorers import Scorer

BYTES_PER_NEGATIVE = 100


@dataclass(frozen=True)
class EvaluationResult:
    """One method's results under one protocol, and the test pairs that it scored."""

    metrics: dict[str, float]
    curves: Curves
    pairs: np.ndarray
    is_edge: np.ndarray
    scores: np.ndarray


@dataclass
class Evaluator(ABC):
    """One protocol on one split. Any pairs that it samples are shared by all methods."""

    split: Split
    protocol: Protocol

    @abstractmethod
    def evaluate_scorer(self, scorer: Scorer, embedding: Embedding | None) -> EvaluationResult:
        """Measure a scorer of `split.train`. `embedding` holds its vectors, if it has any."""

    @cached_property
    def negatives(self) -> np.ndarray:
        """The split's own negatives or, for another `negative_ratio`, a new uniform sample."""
        split, ratio = self.split, self.protocol.negative_ratio
        assert split.negatives is not None
        if ratio == 1:
            return split.negatives
        if self.protocol.is_cold_start or not split.has_sampled_negatives:
            raise HopeppError("negative_ratio does not apply to new nodes or to given negatives")
        if (count := ratio * len(split.test)) > len(split.non_edges):
            raise HopeppError(
                f"negative_ratio={ratio} needs {count:,} non-edges, and there are "
                f"{len(split.non_edges):,}; lower it"
            )
        check_memory(count * BYTES_PER_NEGATIVE, f"{count:,} negatives", "lower negative_ratio")
        return split.non_edges.sample_uniform_pairs(count, create_rng(split.seed, "more negatives"))


def label_pairs(edges: np.ndarray, non_edges: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the pairs in one array, and whether each is an edge."""
    pairs = np.concatenate([edges, non_edges.reshape(-1, 2)])
    return pairs, np.arange(len(pairs)) < len(edges)
