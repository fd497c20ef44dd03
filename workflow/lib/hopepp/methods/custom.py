"""A user's own function or estimator as a method."""

import contextlib
import importlib
import traceback
from collections.abc import Callable, Iterator, Sequence
from copy import deepcopy
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar, Self

import numpy as np
from pydantic import Field
lazy from sklearn.base import clone

from hopepp.errors import HopeppError
from hopepp.graph.embedding import Embedding
from hopepp.graph.graph import Graph, convert_names_to_text
from hopepp.graph.non_edges import NonEdges
from hopepp.methods.base import Method
from hopepp.methods.user_code import list_source_files, load_object
from hopepp.scoring.links import select_top_k_indices
from hopepp.scoring.permuted import PermutedScorer
from hopepp.scoring.scorers import PairwiseScorer, Scorer, VectorScorer

PROBES = 8
MAX_SCORE = 1e300  # Infinite scores become this, since the metrics subtract scores from each other.
# The files that precede, in a traceback, the user's own.
CALLERS = (str(Path(__file__).parents[1]), "<frozen", contextlib.__file__, importlib.__file__)


class Custom(Method):
    """Your own function or estimator. Write `module:function` or `file.py:function` for short."""

    title: ClassVar[str] = "Custom"
    scorer: Any = Field(repr=False)
    parameters: dict[str, Any] = Field(default={}, repr=False)
    # An edge list's nodes are numbered as they first appear, so close numbers hint at a test edge.
    sorts_nodes: bool = Field(default=False, repr=False)

    @property
    def uses_features(self) -> bool:
        return True

    def check_prerequisites(self) -> None:
        _ = self._object

    def list_files(self, dims: Sequence[int]) -> list[Path]:
        return list_source_files(self.scorer) if isinstance(self.scorer, str) else []

    def resolve_for_split(self, dataset: str, repeat: int) -> Self:
        return self.model_copy(update={"sorts_nodes": True})

    def build_scorer(self, graph: Graph, dim: int | None, seed: int) -> Scorer:
        if not self.sorts_nodes:
            return self._build_user_scorer(graph)
        # The rows of a bare matrix follow the graph's, so their order is the same hint.
        features = tuple(source.reorder(_argsort_names(source.names)) for source in graph.features)
        order = _argsort_names(graph.names)
        reordered = graph.replace_fields(features=features).select_nodes(order)
        return PermutedScorer(graph, self._build_user_scorer(reordered), order)

    def _build_user_scorer(self, graph: Graph) -> Scorer:
        scorer = self._object
        if not _is_estimator(scorer):
            return _CheckedScorer(
                graph, lambda rows: scorer(_copy_graph(graph), rows, **self.parameters), self
            )
        with self.translate_errors():
            if isinstance(scorer, type):
                model = scorer(**self.parameters)
            else:
                model = clone(scorer, safe=False)
                if self.parameters:
                    model.set_params(**self.parameters)
            if hasattr(model, "score_pairs"):
                model.fit(_copy_graph(graph))
                return _CheckedScorer(
                    graph, lambda rows: model.score_pairs(graph.names[rows]), self
                )
            vectors = _align_vectors(model.fit_transform(_copy_graph(graph)), graph)
        has_halves = hasattr(model, "source_")
        return VectorScorer.from_embedding(
            graph, Embedding(vectors, np.empty(0) if has_halves else None)
        )

    @contextlib.contextmanager
    def translate_errors(self) -> Iterator[None]:
        """Turn a failure in the user's code into one line that says where it happened."""
        try:
            yield
        except HopeppError as error:
            raise HopeppError(f"scorer {get_scorer_label(self.scorer)}: {error}") from error
        except (Exception, SystemExit) as error:
            frames = traceback.extract_tb(error.__traceback__)
            positions = [
                f" at {Path(frame.filename).name}, line {frame.lineno}"
                for frame in frames
                if not frame.filename.startswith(CALLERS)
            ]
            raise HopeppError(
                f"scorer {get_scorer_label(self.scorer)} failed{''.join(positions[:1])}: "
                f"{type(error).__name__}: {error}"
            ) from error

    @cached_property
    def _object(self) -> Any:
        with self.translate_errors():
            value = load_object(self.scorer) if isinstance(self.scorer, str) else self.scorer
            if not is_scorer(value):
                raise HopeppError(
                    "it must be a function of a graph and pairs, or an estimator that has `fit` "
                    "and `score_pairs`, or `fit_transform`"
                )
        return value


def is_scorer(value: Any) -> bool:
    return _is_estimator(value) or (callable(value) and not hasattr(value, "fit"))


def _is_estimator(value: Any) -> bool:
    return hasattr(value, "fit_transform") or (
        hasattr(value, "fit") and hasattr(value, "score_pairs")
    )


def get_scorer_label(scorer: Any) -> str:
    return scorer if isinstance(scorer, str) else getattr(scorer, "__name__", type(scorer).__name__)


def _copy_graph(graph: Graph) -> Graph:
    """Return a deep copy, so that user code affects neither other methods nor its next call."""
    # Names are immutable, and copying them one by one would take longer than all the rest.
    names = [graph.names, *(source.names for source in graph.features)]
    return deepcopy(
        graph.replace_fields(input_files=(), original_ids=None, display_names=None),
        {id(array): array.copy() for array in names},
    )


def _argsort_names(names: np.ndarray) -> np.ndarray:
    names = convert_names_to_text(names)
    lengths = np.strings.str_len(names) * np.strings.isdecimal(names).all()  # So 9 is before 10.
    return np.lexsort((names, lengths))


def _align_vectors(vectors: Any, graph: Graph) -> np.ndarray:
    """Return the vectors in node order. A DataFrame indexed by name may have any order."""
    names = list(map(str, getattr(vectors, "index", ()) if hasattr(vectors, "columns") else ()))
    vectors = np.asarray(vectors, np.float32)
    if vectors.ndim != 2 or len(vectors) != graph.n_nodes or not np.isfinite(vectors).all():
        raise HopeppError("fit_transform must give one row of finite numbers per node")
    has_default_index = names == list(map(str, range(len(names))))
    return vectors if has_default_index else vectors[np.argsort(graph.get_node_indices(names))]


class _CheckedScorer(PairwiseScorer):
    """Validates the output of user code.

    Test edges and negatives may be scored in separate calls. Scores that are scaled or ranked
    within each call would then distinguish them, so every call repeats a few pairs of the first.
    """

    def __init__(self, graph: Graph, score: Callable[[np.ndarray], Any], method: Custom) -> None:
        self.graph, self._score, self._method = graph, score, method
        self._orient_pairs = NonEdges(graph).orient_pairs
        self._probes, self._probe_scores = np.empty(0, np.int64), np.empty(0)

    def score(self, pairs: np.ndarray) -> np.ndarray:
        # Test edges are listed before negatives. Sorting keeps their order from telling them apart.
        keys = np.ravel_multi_index(self._orient_pairs(pairs).T, self.graph.adjacency.shape)
        keys, positions = np.unique(np.r_[keys, self._probes], return_inverse=True)
        with self._method.translate_errors():
            scores = self._call_scorer(keys)
            is_consistent = np.allclose(
                scores[positions[len(pairs) :]], self._probe_scores, 1e-3, 0
            )
            if not is_consistent and np.array_equal(
                scores, self._call_scorer(keys)
            ):  # Or it is just random.
                raise HopeppError(
                    "a pair's score depends on the other pairs of the call; "
                    "do not rank, scale or standardise the scores"
                )
        if not len(self._probes):
            chosen = select_top_k_indices(abs(scores), PROBES)  # Round-off matters least to these.
            self._probes, self._probe_scores = keys[chosen], scores[chosen]
        return scores[positions[: len(pairs)]]

    def _call_scorer(self, keys: np.ndarray) -> np.ndarray:
        output = self._score(np.column_stack(np.unravel_index(keys, self.graph.adjacency.shape)))
        output = list(output) if isinstance(output, Iterator) else output
        scores: np.ndarray = np.squeeze(np.asarray(np.ma.asarray(output, float).filled(np.nan)))
        if scores.size != len(keys) or scores.ndim > 1 or output is None:
            value = "None" if output is None else f"an array of shape {scores.shape}"
            raise HopeppError(f"it gave {value} for {len(keys):,} pairs; give one score each")
        if n_bad := np.isnan(scores).sum():
            raise HopeppError(f"it gave NaN for {n_bad:,} pairs; give every pair a number")
        return np.clip(scores.ravel(), -MAX_SCORE, MAX_SCORE)
