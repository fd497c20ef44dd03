"""Measure methods on one split, for the workflow, the CLI and the API."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import product
from time import perf_counter
from typing import Any

from hopepp.evaluation.all_pairs import AllPairsEvaluator
from hopepp.evaluation.evaluator import EvaluationResult, Evaluator
from hopepp.evaluation.pairs import DegreeMatchedEvaluator, PairEvaluator
from hopepp.evaluation.pools import PoolEvaluator
from hopepp.evaluation.protocols import Protocol
from hopepp.evaluation.ranking import RankingEvaluator
from hopepp.graph.algebra import normalise_rows
from hopepp.graph.embedding import Embedding
from hopepp.methods.base import Embedder
from hopepp.methods.evidence import select_evidence
from hopepp.methods.registry import NamedMethod
from hopepp.sampling.isolated_nodes import exclude_isolated_nodes, mark_isolated_edges
from hopepp.sampling.split import Split
from hopepp.scoring.scorers import VectorScorer
from hopepp.scoring.views import ViewScorer

type Row = dict[str, Any]

KEYS = ["dataset", "method", "dim", "repeat"]
NO_DIM = 0
# By a protocol's `negatives` key.
EVALUATORS: dict[str, type[Evaluator]] = {
    "uniform": PairEvaluator,
    "degree": DegreeMatchedEvaluator,
    "all": RankingEvaluator,
    "all_pairs": AllPairsEvaluator,
    "pool": PoolEvaluator,
}


class SplitEvaluator:
    """One split, with an evaluator for each protocol."""

    def __init__(
        self, dataset: str, split: Split, protocols: Sequence[Protocol], keeps_scores: bool = False
    ) -> None:
        self.dataset, self.split, self.keeps_scores = dataset, split, keeps_scores
        self._is_cold_start = protocols[0].is_cold_start
        self._isolated_edge_count = int(mark_isolated_edges(split, self._is_cold_start).sum())
        self._evaluators = [
            EVALUATORS[protocol.negatives](self._select_split(protocol), protocol)
            for protocol in protocols
        ]

    def evaluate_method(
        self, named: NamedMethod, dims: Sequence[int], stored: dict[int, Embedding] | None = None
    ) -> Iterator[Row]:
        """Yield one row for each dimension and protocol. `seconds` is the time to fit and score.

        A row also holds its `curves` and, if they are kept, the `scores` of its test pairs.

        Args:
            stored: Embeddings of the training graph from an earlier job, by dimension.
        """
        split, start_time = self.split, perf_counter()
        method = named.method.resolve_for_split(self.dataset, split.repeat)
        graph, nodes = select_evidence(method, split.train)
        if isinstance(method, Embedder):
            embeddings = stored or method.embed_for_scoring(graph, dims, split.seed)
        else:
            scorer, dims = method.build_scorer(graph, None, split.seed), [NO_DIM]
        seconds = stored[max(dims)].parameters["seconds"] if stored else perf_counter() - start_time

        for dim, evaluator in product(dims, self._evaluators):
            start_time, embedding, protocol = perf_counter(), None, evaluator.protocol
            if isinstance(method, Embedder):
                embedding = embeddings.get(dim) or embeddings[max(dims)].truncate_dimensions(dim)
                if protocol.unit_rows:
                    embedding = replace(embedding, vectors=normalise_rows(embedding.vectors))
                scorer = (
                    method.build_vector_scorer(graph, embedding)
                    if protocol.features == "own"
                    else VectorScorer(graph, embedding.vectors, embedding.vectors)
                )
            if nodes is None:
                result = evaluator.evaluate_scorer(scorer, embedding)
            else:
                embedding = embedding and replace(embedding, vectors=embedding.vectors[nodes])
                result = evaluator.evaluate_scorer(
                    ViewScorer(split.train, scorer, nodes), embedding
                )
            row = dict(zip(KEYS, (self.dataset, named.name, dim, split.repeat), strict=True))
            row |= {**result.metrics, "protocol": protocol.name, **split.metadata}
            if target := split.train.target:
                row |= {"relation": target.name, "weight": len(evaluator.split.test)}
            if not split.window:
                row["isolated_edges"] = self._isolated_edge_count
                row["excluded_edges"] = len(split.test) - len(evaluator.split.test)
            row |= {"seconds": seconds + perf_counter() - start_time, "curves": result.curves}
            yield row | {"scores": self._tabulate_scores(result)} if self.keeps_scores else row

    def _select_split(self, protocol: Protocol) -> Split:
        is_restricted = self.split.is_random and protocol.isolated_nodes == "exclude"
        return self._restricted_split if is_restricted else self.split

    @cached_property
    def _restricted_split(self) -> Split:
        return exclude_isolated_nodes(self.split, self._is_cold_start)

    def _tabulate_scores(self, result: EvaluationResult) -> dict[str, list[Any]]:
        sources, targets = self.split.train.names[result.pairs.T]
        columns = {"source": sources, "target": targets, "label": result.is_edge.astype(int)}
        return {name: x.tolist() for name, x in (columns | {"score": result.scores}).items()}
