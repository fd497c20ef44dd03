"""Gradient-boosted trees on named columns, from XGBoost."""

import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cache, partial
from typing import Any, Self
lazy from unittest.mock import patch

import numpy as np

from hopepp.errors import HopeppError
from hopepp.features.base import Columns
from hopepp.runtime.threads import get_thread_count, map_parallel

ROUNDS = 100
ROWS_PER_TASK = 2**12
SKETCHED_ROWS = 6000
ROWS_PER_THREAD = 15_000
# From this many rows, the first quarter of the trees reads every fourth row, and the others read
# a fraction with few of the easy negatives. That halves the time, at the same validation loss.
MIN_SAMPLED_ROWS, FIRST_STRIDE, SAMPLED_FRACTION = 60_000, 4, 0.4

PARAMETERS = {
    "objective": "binary:logistic",
    "learning_rate": 0.1,
    "max_depth": 5,
    "min_child_weight": 3,
    "reg_lambda": 10,
    "colsample_bytree": 0.3,
    "colsample_bynode": 0.7,
    "max_bin": 64,
}

# The folds of a small graph hold out the same edges repeatedly, which deep trees memorise.
SMALL_GRAPH_EDGES = 3000
SMALL_GRAPH_PARAMETERS = {"max_depth": 3, "min_child_weight": 10, "learning_rate": 0.07}


@cache
def load_xgboost() -> Any:
    """Import XGBoost so that its idle OpenMP threads sleep: spinning stalls a busy machine."""
    with patch.dict(os.environ, OMP_WAIT_POLICY=os.environ.get("OMP_WAIT_POLICY", "passive")):
        import xgboost
    return xgboost


@dataclass(frozen=True)
class BoostedTrees:
    """A booster, and the names of its input columns in order."""

    booster: Any
    column_names: Sequence[str]

    @classmethod
    def train(
        cls,
        matrix: np.ndarray,
        names: Sequence[str],
        labels: np.ndarray,
        seed: int,
        n_edges: int,
        rounds: int = ROUNDS,
        weights: np.ndarray | None = None,
    ) -> Self:
        """Train on a float32 matrix with the columns `names`. `n_edges` selects the parameters."""
        load_xgboost()
        thread_count = min(get_thread_count(), 1 + len(matrix) // ROWS_PER_THREAD)
        overrides = SMALL_GRAPH_PARAMETERS if n_edges < SMALL_GRAPH_EDGES else {}
        parameters = PARAMETERS | overrides | {"seed": seed, "nthread": thread_count}

        weights = np.ones(len(matrix)) if weights is None else weights
        # OpenMP's threads end with the thread that started them. If they outlived this call, a
        # forked child would wait for them forever.
        with ThreadPoolExecutor(1) as executor:
            task = executor.submit(_grow_trees, parameters, rounds, matrix, labels, weights)
            booster = task.result()
        booster.set_param({"nthread": 1})
        return cls(booster, names)

    @classmethod
    def from_array(cls, array: np.ndarray, column_names: Sequence[str]) -> Self:
        """Load XGBoost's own format, which holds no code."""
        # The constructor would load a model before it applies `nthread`.
        booster = (xgboost := load_xgboost()).Booster({"nthread": 1})
        with xgboost.config_context(nthread=1):
            booster.load_model(bytearray(array.tobytes()))
        booster.set_param({"nthread": 1})
        if booster.num_features() != len(column_names):
            raise HopeppError(
                f"its trees have {booster.num_features()} columns, and it names "
                f"{len(column_names)}; fit it again"
            )
        return cls(booster, column_names)

    def to_array(self) -> np.ndarray:
        return np.frombuffer(self.booster.save_raw("ubj"), np.uint8)

    def predict_log_odds(self, columns: Columns) -> np.ndarray:
        def predict_chunk(start: int) -> np.ndarray:
            # A small chunk stays in the CPU cache while its columns are copied into rows.
            chunk = {
                name: values[start : start + ROWS_PER_TASK] for name, values in columns.items()
            }
            rows = stack_columns(chunk, self.column_names).copy()
            return self.booster.inplace_predict(rows, predict_type="margin")

        starts = range(0, max(1, *map(len, columns.values())), ROWS_PER_TASK)
        return np.concatenate(map_parallel(predict_chunk, starts))

    def get_column_gains(self) -> dict[str, float]:
        gains = self.booster.get_score(importance_type="total_gain")
        return {self.column_names[int(key[1:])]: gain for key, gain in gains.items()}

    def compute_shap_values(self, columns: Columns) -> Columns:
        """Return each column's contribution to the log-odds."""
        data = load_xgboost().DMatrix(stack_columns(columns, self.column_names), nthread=1)
        values = self.booster.predict(data, pred_contribs=True)[:, :-1]  # The last is the bias.
        return dict(zip(self.column_names, values.T, strict=True))


def _grow_trees(
    parameters: dict[str, Any],
    rounds: int,
    matrix: np.ndarray,
    labels: np.ndarray,
    weights: np.ndarray,
) -> Any:
    """Return a booster. Of a large matrix, it reads importance samples that are reweighted."""
    xgboost, thread_count = load_xgboost(), parameters["nthread"]
    quantise = partial(xgboost.QuantileDMatrix, max_bin=PARAMETERS["max_bin"])

    def add_trees(booster: Any, count: int, rows: Any, factors: Any) -> Any:
        row_weights = weights[rows] * factors
        data = quantise(
            matrix[rows], labels[rows], weight=row_weights, ref=bins, nthread=thread_count
        )
        return xgboost.train(parameters, data, count, xgb_model=booster)

    with xgboost.config_context(nthread=thread_count):
        # Finding each column's bins on all rows would take as long as growing the trees.
        bins = quantise(matrix[:: 1 + len(matrix) // SKETCHED_ROWS], nthread=1)
        if len(matrix) < MIN_SAMPLED_ROWS:
            return add_trees(None, rounds, slice(None), 1)
        first_rounds = rounds // FIRST_STRIDE
        booster = add_trees(None, first_rounds, slice(None, None, FIRST_STRIDE), FIRST_STRIDE)
        chances = _compute_sampling_probabilities(booster.inplace_predict(matrix), labels, weights)
        rows = np.random.default_rng(parameters["seed"]).random(len(matrix)) < chances
        return add_trees(booster, rounds - first_rounds, rows, 1 / chances[rows])


def _compute_sampling_probabilities(
    predictions: np.ndarray, labels: np.ndarray, weights: np.ndarray
) -> np.ndarray:
    """Return probabilities that follow each row's gradient and curvature, with a fixed mean."""
    chances = weights * (abs(labels - predictions) + np.sqrt(predictions * (1 - predictions)) / 2)
    for _ in range(5):
        chances = np.minimum(1, chances * SAMPLED_FRACTION / chances.mean())
    return chances


def stack_columns(columns: Columns, names: Sequence[str]) -> np.ndarray:
    """Return the columns `names` as a float32 matrix, one row per pair.

    Raises:
        HopeppError: If one is missing.
    """
    if missing := [name for name in names if name not in columns]:
        raise HopeppError(
            f"the model needs {len(missing)} feature columns that this graph does not give, such "
            f"as {missing[0]!r}; fit it again"
        )
    return np.array([columns[name] for name in names], np.float32).T


def stack_folds(folds: Sequence[Columns]) -> tuple[np.ndarray, list[str]]:
    """Return the rows of all `folds` as one row-major matrix, and its column names."""
    names, start = list(folds[0]), 0
    matrix = np.empty((sum(len(fold[names[0]]) for fold in folds), len(names)), np.float32)
    for fold in folds:
        rows = stack_columns(fold, names)
        matrix[start : (start := start + len(rows))] = rows
    return matrix, names
