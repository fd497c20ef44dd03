"""A fitted model on its graph, with the scorer and the calibration that follow from both."""

from contextlib import suppress
from typing import Any

import numpy as np
lazy import pandas as pd

from hopepp.errors import CalibrationError
from hopepp.graph.additions import add_known_non_edges
from hopepp.graph.graph import Graph
from hopepp.methods.base import FittedModel
from hopepp.prediction.calibrator import CHECK_COLUMNS, Calibrator
from hopepp.prediction.model_files import SavedModel
from hopepp.prediction.probabilities import transfer_calibration
from hopepp.runtime.messages import capture_logs, log
from hopepp.runtime.progress import show_elapsed_time
from hopepp.scoring.permuted import unwrap_scorer

RESULT_NAMES = ("calibration", "cold_start_calibration", "check_rows")


class BoundModel:
    """`results` are those of a `Calibrator` that exist already, by attribute name."""

    def __init__(self, model: FittedModel, graph: Graph, results: dict[str, Any]) -> None:
        self.model, self.graph, self.scorer = model, graph, model.bind(graph)
        uses_dates = unwrap_scorer(self.scorer)[0].graph.edge_table is not None
        calibrated = graph if uses_dates else graph.replace_fields(edge_table=None)
        self.calibrator = Calibrator(calibrated, self.scorer, model)
        vars(self.calibrator).update(results)
        self._calibration_error: CalibrationError | None = None

    @property
    def relation(self) -> str:
        return self.graph.target.name if self.graph.target else ""

    def rebind(self, graph: Graph) -> BoundModel:
        """Return the model on a graph with more edges or nodes, refitted if it lost its sides."""
        if graph.bipartite != self.graph.bipartite:
            log.warning("an added edge joins two nodes of one inferred side; fitting again")
            return BoundModel(self.model.refit(graph), graph, {})
        bound = BoundModel(self.model, graph, results := self._list_results())
        if calibration := results.get("calibration"):
            transferred = transfer_calibration(calibration, self.scorer, bound.scorer)
            vars(bound.calibrator)["calibration"] = transferred
        return bound

    def try_calibration(self) -> CalibrationError | None:
        """Calibrate unless that is done, and return the error if it failed."""
        if not self._calibration_error:
            try:
                with show_elapsed_time("calibrating"), capture_logs():
                    _ = self.calibrator.calibration
            except CalibrationError as error:
                log.warning("the model has no probabilities: %s", error)
                self._calibration_error = error
        return self._calibration_error

    def check_calibration(self) -> pd.DataFrame:
        with show_elapsed_time("checking"), capture_logs():
            table = pd.DataFrame(self.calibrator.check_rows, columns=CHECK_COLUMNS)
        return table.astype(dict.fromkeys(set(CHECK_COLUMNS) - {"expected"}, int))

    def to_saved_model(self) -> SavedModel:
        if not self.try_calibration():  # A loaded model then needs no training for any request.
            with suppress(CalibrationError):
                self.check_calibration()
            with show_elapsed_time("calibrating"), capture_logs():
                _ = self.calibrator.cold_start_calibration
        return SavedModel(self.graph, self.model.to_arrays(self.scorer), self._list_results())

    def select_own_nodes(self, graph: Graph, indices: np.ndarray) -> np.ndarray:
        """Convert nodes or pairs of `graph`, dropping those that this relation's view lacks."""
        if not (self.graph.target and graph.relations):
            return indices
        own = np.full(graph.n_nodes, -1)
        own[self.graph.target.nodes] = np.arange(self.graph.n_nodes)
        indices = own[indices]
        return indices[(indices >= 0).all(axis=tuple(range(1, indices.ndim)))]

    def exclude_pairs(self, graph: Graph, pairs: np.ndarray | None) -> Graph:
        """Return the model's graph with these `pairs` of `graph` as known non-edges."""
        if pairs is None:
            return self.graph
        return add_known_non_edges(self.graph, self.select_own_nodes(graph, pairs))

    def _list_results(self) -> dict[str, Any]:
        return {name: x for name, x in vars(self.calibrator).items() if name in RESULT_NAMES}
