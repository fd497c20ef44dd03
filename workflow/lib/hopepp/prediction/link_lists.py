"""Tables of links from one model, or from the models of several target relations."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
lazy import pandas as pd

from hopepp.errors import CalibrationError, HopeppError
from hopepp.graph.graph import Graph
from hopepp.prediction.bound_model import BoundModel
from hopepp.prediction.calibration import Hits
from hopepp.prediction.link_table import tabulate_links
from hopepp.prediction.node_search import NodeSearch
from hopepp.prediction.probabilities import ListPart, estimate_hits, split_table
from hopepp.prediction.retrieval import find_top_links
from hopepp.prediction.search_plan import SearchPlan
from hopepp.runtime.messages import capture_logs, log
from hopepp.runtime.progress import show_elapsed_time
from hopepp.runtime.validation import format_unknown_name_error

type ColumnFlags = tuple[bool, bool, bool]  # Whether to add evidence, probabilities and reasons.


@dataclass(frozen=True)
class LinkLists:
    """Node indices are those of `graph`: the one model's graph, or else the whole typed graph.

    With several models, a table has the column `relation`.
    """

    graph: Graph
    models: Sequence[BoundModel]
    missing: float

    def find_top_links(
        self,
        request: tuple[int, np.ndarray | None, np.ndarray | None],
        excluded: np.ndarray | None,
        per_node: int | None,
        flags: ColumnFlags,
    ) -> pd.DataFrame:
        """Return each model's list for `request`, which is a result of `resolve_request`."""
        (k, nodes, pairs), tables = request, []
        kind = "pairs" if pairs is not None else None if nodes is None else "nodes"
        for model in self.models:
            own = (
                x if x is None else model.select_own_nodes(self.graph, x) for x in (nodes, pairs)
            )
            graph = model.exclude_pairs(self.graph, excluded)
            links = find_top_links(model.scorer, graph, k, next(own), next(own), per_node)
            tables.append(tabulate_links(model.calibrator, links, kind, self.missing, *flags))
        return self.join_tables(tables)

    def plan_search(self, k: int, excluded: np.ndarray | None) -> SearchPlan:
        if len(self.models) > 1:
            raise HopeppError(f"a plan is for one target relation, got {len(self.models)}")
        return _plan_search(self._build_search(self.models[0], k, excluded))

    def iter_node_lists(
        self,
        k: int,
        excluded: np.ndarray | None,
        plan: SearchPlan | None,
        shard: tuple[int, int],
        flags: ColumnFlags,
    ) -> Iterator[pd.DataFrame]:
        for model in self.models:
            search = self._build_search(model, k, excluded)
            for links in search.iter_links(plan or _plan_search(search), shard):
                table = tabulate_links(model.calibrator, links, "nodes", self.missing, *flags)
                yield self._add_relation(table, model)

    def try_calibration(self) -> CalibrationError | None:
        """Calibrate each model unless that is done, and return the first error."""
        return next(filter(None, (model.try_calibration() for model in self.models)), None)

    def join_tables(self, tables: Sequence[pd.DataFrame]) -> pd.DataFrame:
        """Concatenate one table per model."""
        if len(self.models) == 1:
            return tables[0]
        labelled = map(self._add_relation, tables, self.models, strict=True)
        return pd.concat(labelled, ignore_index=True).infer_objects()

    def group_rows(self, links: pd.DataFrame) -> Iterator[tuple[BoundModel, np.ndarray]]:
        """Yield each model that has rows in `links`, and a mask of those."""
        if len(self.models) == 1:
            yield self.models[0], np.ones(len(links), bool)
            return
        names = [model.relation for model in self.models]
        if "relation" not in getattr(links, "columns", ()):
            raise HopeppError("with several target relations, pass a DataFrame with `relation`")
        for name in sorted(set(relations := links["relation"].astype(str)) - set(names)):
            raise HopeppError(format_unknown_name_error("target relation", name, names))
        for model in self.models:
            if (rows := (relations == model.relation).to_numpy()).any() or not len(links):
                yield model, rows

    def split_by_calibration(self, links: pd.DataFrame) -> list[ListPart]:
        parts = []
        with show_elapsed_time("calibrating"), capture_logs():
            for model, rows in self.group_rows(links):
                for part in split_table(model.calibrator, links[rows], self.missing):
                    mask = rows.copy()
                    mask[rows] = part.rows
                    parts.append(part._replace(rows=mask))
        return parts

    def estimate_hits(self, links: pd.DataFrame) -> Hits:
        """A repeated pair counts once."""
        is_first = np.zeros(len(links), bool)
        for model, rows in self.group_rows(links):
            pairs = model.graph.get_pair_indices(links[rows])
            is_first[rows] = model.graph.mark_first_occurrences(pairs)
        return estimate_hits(self.split_by_calibration(links[is_first]), self.missing)

    def _build_search(self, model: BoundModel, k: int, excluded: np.ndarray | None) -> NodeSearch:
        return NodeSearch(model.scorer, model.exclude_pairs(self.graph, excluded), k)

    def _add_relation(self, table: pd.DataFrame, model: BoundModel) -> pd.DataFrame:
        if len(self.models) > 1:
            table.insert(0, "relation", model.relation)
        return table


def _plan_search(search: NodeSearch) -> SearchPlan:
    with show_elapsed_time("planning"):
        plan = search.make_plan()
    if plan.widths:
        log.warning(plan.describe_recall())
    return plan
