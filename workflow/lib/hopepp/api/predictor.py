"""The Python API's link predictor."""

from collections.abc import Iterable, Iterator
from dataclasses import KW_ONLY, dataclass
from typing import Any, Self

import numpy as np
from sklearn.utils.validation import check_is_fitted
lazy import pandas as pd

from hopepp.api.estimators import Estimator
from hopepp.errors import CalibrationError, HopeppError, check_has_effect
from hopepp.evaluation.leakage import check_feature_leakage
from hopepp.graph.additions import merge_graphs
from hopepp.graph.cold_start import add_cold_start_nodes
from hopepp.graph.graph import Graph
from hopepp.graph.targets import RelationNames, list_task_graphs, log_copies, restore_relations
from hopepp.graph.typed_additions import extend_view
from hopepp.io.read.content import translate_read_errors
from hopepp.io.read.graphs import read_graph
from hopepp.io.read.input_files import list_input_files
from hopepp.io.read.nodes.additions import read_additions, update_features
from hopepp.io.read.nodes.names import add_display_names
from hopepp.io.write.link_files import is_delimited, write_link_parts, write_links
from hopepp.methods.evidence import fit_model
from hopepp.methods.parameters import MISSING, SharedParameters
from hopepp.methods.registry import (
    MethodSpec,
    NamedMethod,
    check_method_serialisable,
    choose_methods,
    get_method_title,
    make_method,
    warn_of_unused_features,
)
from hopepp.prediction.bound_model import BoundModel
from hopepp.prediction.calibration import Hits
from hopepp.prediction.explanation import compute_source_shares
from hopepp.prediction.link_lists import LinkLists
from hopepp.prediction.model_files import read_model, write_model
from hopepp.prediction.requests import resolve_exclusions, resolve_request
from hopepp.prediction.search_plan import SearchPlan
from hopepp.runtime.messages import capture_logs
from hopepp.runtime.paths import FilePath, check_outputs
from hopepp.runtime.progress import show_elapsed_time
from hopepp.runtime.threads import use_threads
from hopepp.scoring.scorers import Scorer
lazy from hopepp.report.page import check_page, write_page


@dataclass(eq=False, repr=False)
class LinkPredictor(Estimator):
    """Scores and ranks the links that a graph lacks.

    Args:
        method: Any that `hopepp methods` lists, `"rwr:alpha=0.5"`, or a mapping as in the config.
        n_components: An embedding's dimension; by default 128, or less on a small graph.
        missing: For probabilities, the share of all true links that the graph lacks. On a dated
            graph it sets the horizon: 0.1 is until a tenth of all edges are new ones.
        trust_features: Skip the test that refuses node features which reconstruct the edges.
        target_relation: In a typed graph, the relation to predict from all the others; or a list,
            or "all". Each gets its own model, and with several a table has the column `relation`.
        merge_relations: Treat all edges of a typed graph alike.
        alpha, sigma, beta, random_state, n_jobs, device: As for `HOPE`. Changing a parameter that
            the method does not take is an error.

    >>> import networkx as nx
    >>> LinkPredictor("common_neighbours").fit(nx.karate_club_graph()).top_k(0, k=1)
       source  target  score
    0       0      33    4.0
    """

    method: MethodSpec = "ensemble"
    _: KW_ONLY
    n_components: int | None = None
    missing: float = MISSING
    trust_features: bool = False
    target_relation: RelationNames = None
    merge_relations: bool = False

    def fit(self, graph: Any, y: Any = None) -> Self:
        """Learn from a `Graph`, or from anything that `read_graph` takes.

        If the method uses features, the nodes that only those name are added to `graph_`.
        """
        named, graphs, models = self._choose_method(), self._list_graphs(graph), []
        warn_of_unused_features([named], graphs[0])
        with use_threads(self.n_jobs), show_elapsed_time("fitting"):
            for prepared in graphs:
                if named.method.uses_features and not self.trust_features:
                    check_feature_leakage(prepared)
                log_copies(prepared, "training holds out their copies of an edge with it")
                model = fit_model(named.method, prepared, self.n_components, self._draw_seed())
                models.append(BoundModel(model, prepared, {}))
        # Assigned last, so that a failed fit leaves an earlier one intact.
        self._named, self._input_files = named, list_input_files(graph)
        return self._set_models(models)

    def prepare_graph(self, graph: Any) -> Graph:
        """Return the `graph_` that `fit` would set, so that a request can be checked before it."""
        return _join_graphs(self._list_graphs(graph))

    @property
    def scorer_(self) -> Scorer:
        """The scorer of node indices in `graph_`, unless there are several target relations."""
        (model,) = self._models
        return model.scorer

    def score_pairs(self, pairs: Any) -> np.ndarray:
        """Return one score for each of m×2 node names. A higher score is a likelier link.

        Every pair gets one, including a known edge and a pair that `top_k` omits as unsupported.
        With several target relations, `pairs` is a DataFrame that has the column `relation`.
        """
        lists, pairs = self._get_lists(), pairs if hasattr(pairs, "shape") else list(pairs)
        scores = np.empty(len(pairs))
        with use_threads(self.n_jobs), show_elapsed_time("predicting"):
            for model, rows in lists.group_rows(pairs):
                if len(
                    indices := model.graph.get_pair_indices(pairs if rows.all() else pairs[rows])
                ):
                    scores[rows] = model.scorer.score(indices)
        return scores

    def top_k(
        self,
        node: Any = None,
        k: int | None = None,
        *,
        pairs: Any = None,
        all_nodes: bool = False,
        exclude: Any = None,
        per_node: int | None = None,
        evidence: bool = False,
        probability: bool = False,
        reasons: bool = False,
    ) -> pd.DataFrame:
        """Return the best new links of `node` (or of a list), among `pairs`, or of the whole graph.

        Pairs whose score has no support in the data are omitted, so there may be fewer than `k`.

        Args:
            k: 20 by default, or all of `pairs`. It applies to each target relation.
            all_nodes: Return every node's own list, as `iter_node_lists` does in parts.
            exclude: Pairs of names that are never listed, such as those tested already. Those
                with an unknown name are counted.
            per_node: The most pairs that a node may be in, apart from one that was asked for.
            evidence, probability, reasons: Add columns to `source`, `target` and `score`: degrees
                and short paths; the probability of a link, given `missing`; an explanation.

        Raises:
            HopeppError: If a name is unknown, or the graph is too small to calibrate.
        """
        lists, flags = self._get_lists(), (evidence, probability, reasons)
        request = resolve_request(self.graph_, k, node, pairs, all_nodes, per_node)
        if probability:
            self._require_calibration()
        excluded = resolve_exclusions(self.graph_, exclude)
        with use_threads(self.n_jobs), show_elapsed_time("predicting"):
            if not all_nodes:
                return lists.find_top_links(request, excluded, per_node, flags)
            parts = lists.iter_node_lists(request[0], excluded, None, (0, 1), flags)
            return pd.concat(parts, ignore_index=True).infer_objects()

    def plan_node_lists(self, k: int | None = None, *, exclude: Any = None) -> SearchPlan:
        """Choose the candidates of `iter_node_lists`, and measure their `recall`."""
        lists, (k, _, _) = self._get_lists(), resolve_request(self.graph_, k)
        with use_threads(self.n_jobs):
            return lists.plan_search(k, resolve_exclusions(self.graph_, exclude))

    def iter_node_lists(
        self,
        k: int | None = None,
        *,
        exclude: Any = None,
        plan: SearchPlan | None = None,
        shard: tuple[int, int] = (0, 1),
        evidence: bool = False,
        probability: bool = False,
        reasons: bool = False,
    ) -> Iterator[pd.DataFrame]:
        """Yield every node's top `k`, in tables of some nodes each. `source` is that node.

        Args:
            plan: From `plan_node_lists`, so that each shard need not make it again.
            shard: (index, count). The shards' tables, in order, are those of the whole search.
            k, exclude, evidence, probability, reasons: As for `top_k`.
        """
        lists, (k, _, _) = self._get_lists(), resolve_request(self.graph_, k)
        if probability:
            self._require_calibration()
        excluded, flags = resolve_exclusions(self.graph_, exclude), (evidence, probability, reasons)
        tables = lists.iter_node_lists(k, excluded, plan, shard, flags)
        while True:  # The caller's code runs at each yield, and must not inherit the thread limits.
            with use_threads(self.n_jobs):
                if (table := next(tables, None)) is None:
                    return
            yield table

    def expected_hits(self, links: pd.DataFrame) -> Hits:
        """Estimate the real links in a table from `top_k`: `expected`, `low` and `high`."""
        self._require_calibration()
        with use_threads(self.n_jobs):
            return self._get_lists().estimate_hits(links)

    def check(self) -> pd.DataFrame:
        """Hold out a tenth of the edges, and compare the hits `expected` and `found` at the top."""
        lists = self._get_lists()
        with use_threads(self.n_jobs):
            return lists.join_tables([model.check_calibration() for model in lists.models])

    def has_probabilities(self) -> bool:
        """Calibrate unless that is done, and return whether it succeeded."""
        return self._try_calibration() is None

    def list_contributions(self) -> pd.DataFrame:
        """Return the `share` of the ensemble's gain that each relation or feature source has."""
        lists = self._get_lists()
        shares = (compute_source_shares(model.scorer).items() for model in lists.models)
        return lists.join_tables([pd.DataFrame(x, columns=["evidence", "share"]) for x in shares])

    def write_links(self, links: pd.DataFrame | Iterable[pd.DataFrame], path: FilePath) -> None:
        """Save a table from `top_k`: .tsv, .csv, .xlsx, .parquet or, with the graph, .graphml.

        The tables of `iter_node_lists` are written to .tsv or .csv as they are produced.
        """
        check_is_fitted(self)
        check_outputs([path], self._input_files)
        if not isinstance(links, pd.DataFrame):
            if is_delimited(path):
                return write_link_parts(path, links)
            links = pd.concat(links, ignore_index=True)
        note = str(self.expected_hits(links)) if "probability" in links else ""
        return write_links(path, links, self.graph_, note)

    def write_report(
        self, links: pd.DataFrame, path: FilePath, title: str = "Your network"
    ) -> None:
        """Save a table from `top_k` as an HTML page, with reasons.

        It also has probabilities and the check, unless the graph is too small.
        """
        lists = self._get_lists()
        check_page(path, len(links))
        check_outputs([path], self._input_files)
        with use_threads(self.n_jobs):
            write_page(path, lists, links, title, get_method_title(self._named.name))

    def add(
        self, edges: Any = None, *, features: Any = None, display_names: Any = None, **options: Any
    ) -> Self:
        """Add edges and nodes without training. The model and its hold-outs stay the same.

        If an edge contradicts sides that were only inferred, the model is fitted again instead.

        Args:
            edges, options: As for `read_graph`. Edges without a relation are of the target's.
            features: Tables of new or changed rows, or any other source again in full.
            display_names: As for `read_graph`.
        """
        check_is_fitted(self)
        self._input_files += list_input_files(edges, features, display_names)
        additions = None if edges is None else read_additions(edges, self.graph_, **options)
        if additions and not additions.relations and len(self._models) > 1:
            raise HopeppError("with several target relations, the added edges need --relation")
        models = []
        for model in self._models:
            graph = model.graph
            if additions:
                graph = (extend_view if graph.target else merge_graphs)(graph, additions)
            if features is not None:
                graph = update_features(graph, features)
            graph = add_cold_start_nodes(graph) if self._named.method.uses_features else graph
            graph = add_display_names(graph, display_names)
            with use_threads(self.n_jobs), show_elapsed_time("adding"):
                models.append(model.rebind(graph))
        return self._set_models(models)

    def save(self, path: FilePath) -> None:
        """Write one file that holds the graph too, and no code."""
        check_is_fitted(self)
        check_method_serialisable(self._named.kind)
        check_outputs([path], self._input_files)
        self._check_missing_fraction()
        # Without the device, the file opens on any machine.
        spec = {key: value for key, value in self._named.spec.items() if key != "device"}
        settings = {
            "method": spec,
            "random_state": self._models[0].model.seed,
            "n_components": self.n_components and int(self.n_components),
            "missing": self.missing,
        }
        if relations := [model.relation for model in self._models if model.graph.target]:
            settings["target_relation"] = relations if len(relations) > 1 else relations[0]
        with use_threads(self.n_jobs):
            models = [model.to_saved_model() for model in self._models]
        with show_elapsed_time("saving"):
            write_model(path, settings, models)

    @classmethod
    def load(cls, path: FilePath, n_jobs: int | None = None) -> Self:
        """Open a file from `save`. `n_jobs` applies to loading too, which may fit again."""
        settings, saved_models = read_model(path)
        with translate_read_errors(str(path)), use_threads(n_jobs), show_elapsed_time("loading"):
            predictor, models = cls(**settings, n_jobs=n_jobs), []
            predictor._input_files = []  # The model's own file may be saved again.
            predictor._named = named = make_method(predictor.method)
            check_method_serialisable(named.kind)
            for saved in saved_models:
                arguments = saved.graph, predictor.n_components, predictor._draw_seed()
                model = fit_model(named.method, *arguments, saved.arrays)
                models.append(BoundModel(model, saved.graph, saved.results))
        return predictor._set_models(models)

    def _list_graphs(self, graph: Any) -> list[Graph]:
        uses_features = self._choose_method().method.uses_features
        graphs = list_task_graphs(read_graph(graph), self.target_relation, self.merge_relations)
        return list(map(add_cold_start_nodes, graphs)) if uses_features else graphs

    def _set_models(self, models: list[BoundModel]) -> Self:
        self._models, self.graph_ = models, _join_graphs([model.graph for model in models])
        return self

    def _get_lists(self) -> LinkLists:
        check_is_fitted(self)
        self._check_missing_fraction()
        return LinkLists(self.graph_, self._models, self.missing)

    def _choose_method(self) -> NamedMethod:
        shared = {key: getattr(self, key) for key in vars(SharedParameters())}
        (named,) = choose_methods([self.method], **shared)
        is_used = self.n_components is None or named.has_vectors
        check_has_effect(is_used, "a dimension", f"on {named.name}")
        self._check_missing_fraction()
        return named

    def _require_calibration(self) -> None:
        with capture_logs():  # The error says the same as the warning.
            error = self._try_calibration()
        if error:
            raise CalibrationError(f"{error}; leave out the probabilities")

    def _try_calibration(self) -> CalibrationError | None:
        lists = self._get_lists()
        with use_threads(self.n_jobs):
            return lists.try_calibration()

    def _check_missing_fraction(self) -> None:
        if not 0 < self.missing < 1:
            raise HopeppError(
                f"missing is a fraction between 0 and 1, such as 0.1, not {self.missing}"
            )


def _join_graphs(graphs: list[Graph]) -> Graph:
    return restore_relations(graphs[0]) if len(graphs) > 1 else graphs[0]
