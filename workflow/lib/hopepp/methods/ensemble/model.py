"""The ensemble method, and its fitted model."""

import json
from dataclasses import dataclass, replace
from functools import cached_property
from typing import ClassVar

import numpy as np
from pydantic import Field

from hopepp.backends.cpu.communities import compute_communities
from hopepp.backends.devices import use_device
from hopepp.features.attribute_encoding import AttributeEncoder
from hopepp.features.base import GraphContext
from hopepp.features.registry import Constants, FeatureSet
from hopepp.graph.graph import Graph
from hopepp.methods.base import Arrays, DeviceMethod, Evidence, FittedModel
from hopepp.methods.ensemble.boosting import BoostedTrees, stack_columns
from hopepp.methods.ensemble.cold_start import mark_covered_nodes, train_cold_start_trees
from hopepp.methods.ensemble.constants import (
    ScoringConstants,
    check_constants,
    get_default_constants,
)
from hopepp.methods.ensemble.feature_selection import select_feature_sources
from hopepp.methods.ensemble.metapath_selection import select_metapaths
from hopepp.methods.ensemble.scoring import EnsembleScorer
from hopepp.methods.ensemble.training import (
    TrainingSet,
    build_training_set,
    choose_negative_ratio,
    make_training_windows,
)
from hopepp.methods.ensemble.version_1 import list_version_1_columns, read_version_1_schema
from hopepp.runtime.messages import log
from hopepp.runtime.seeds import create_rng
from hopepp.scoring.permuted import PermutedScorer, unwrap_scorer
from hopepp.scoring.scorers import Scorer

# Trees memorise the nodes of a small graph, and so recognise one that has lost a held-out edge. Its
# feature rows are therefore computed again without those edges, on fewer folds.
MAX_REFITTED_EDGES, REFITTED_FOLDS = 1500, 6
PROBE = np.array([[0, 1]])
TREE_KEYS = ("trees", "newcomer_trees")  # In a model file; the second are the cold-start trees.


class Ensemble(DeviceMethod):
    """Gradient boosting on paths, walks, low-rank scores, and any features, dates or relations."""

    title: ClassVar[str] = "Ensemble"
    features: bool = True
    time: bool = True
    evidence: Evidence = Field("typed", repr=False, exclude_if=lambda value: value == "typed")

    def get_evidence(self) -> Evidence:
        return self.evidence

    @property
    def uses_features(self) -> bool:
        return self.features

    def fit(self, graph: Graph, dim: int | None, seed: int) -> FittedModel:
        constants = get_default_constants()
        prepared, order = _prepare_graph(graph, self.time, constants)
        rng = create_rng(seed, "screening")
        encodings = select_feature_sources(prepared, rng) if self.features else {}
        windows = make_training_windows(prepared)
        if prepared.edge_table and not windows:
            log.warning("the dates are too few or too coarse to learn from, and are not used")
            prepared = prepared.replace_fields(edge_table=None)
        context = GraphContext(prepared, list(encodings.values()))
        if graph.target:
            constants["metapaths"] |= select_metapaths(context, create_rng(seed, "metapaths"))
            constants["scoring"]["negatives_per_edge"] = choose_negative_ratio(prepared)
        with use_device(self.device):
            examples = build_training_set(context, constants, seed)
        trees = examples.train_trees(seed, graph.n_edges) if examples else None
        state = constants, list(encodings), bool(windows), trees
        model = EnsembleModel(self, dim, seed, *state, graph, context, order)
        vars(model)["training_set"] = examples
        return model

    def load_model(self, graph: Graph, dim: int | None, seed: int, arrays: Arrays) -> FittedModel:
        is_version_1 = arrays["format_version"] == 1
        schema = read_version_1_schema() if is_version_1 else json.loads(str(arrays["schema"]))
        check_constants(constants := schema["constants"])
        sources, uses_dates = arrays["sources"].tolist(), bool(arrays["uses_dates"])
        context, order = _build_context(graph, constants, sources, uses_dates)
        context = replace(context, cache=arrays)
        names = list_version_1_columns(context, schema) if is_version_1 else schema["columns"]
        trees, cold_start_trees = (
            BoostedTrees.from_array(arrays[key], names[key]) if names[key] else None
            for key in TREE_KEYS
        )
        state = constants, sources, uses_dates, trees
        model = EnsembleModel(self, dim, seed, *state, graph, context, order)
        vars(model)["cold_start_trees"] = cold_start_trees
        return model


@dataclass(frozen=True, eq=False)
class EnsembleModel(FittedModel):
    """The trees, and everything else that their scores depend on.

    Attributes:
        source_indices: The selected sources, by index in `graph.features`.
        graph, context, order: The graph that the model was fitted on or saved with, and its output
            of `_build_context`. They spare `bind` that work, and train the cold-start trees.
    """

    method: Ensemble
    constants: Constants
    source_indices: list[int]
    uses_dates: bool
    trees: BoostedTrees | None
    graph: Graph
    context: GraphContext
    order: np.ndarray | None

    @cached_property
    def cold_start_trees(self) -> BoostedTrees | None:
        """Trained on first use: only cold-start nodes and model files need them."""
        return train_cold_start_trees(self.context, self.seed) if self.source_indices else None

    @cached_property
    def training_set(self) -> TrainingSet | None:
        """Kept from the fit for `hold_out`; a loaded model computes it again."""
        with use_device(self.method.device):
            return build_training_set(replace(self.context, cache={}), self.constants, self.seed)

    def hold_out(self, edges: np.ndarray, cutoff: float = np.inf) -> FittedModel:
        if not self.uses_dates and self.graph.n_edges < MAX_REFITTED_EDGES and self.order is None:
            context = GraphContext(self.graph.remove_edges(edges), self.context.encodings)
            with use_device(self.method.device):
                examples = build_training_set(context, self.constants, self.seed, REFITTED_FOLDS)
        elif examples := self.training_set:
            pairs = examples.pairs if self.order is None else self.order[examples.pairs]
            is_held_out = self.graph.build_pair_mask(edges)[*pairs.T]
            examples = examples.hold_out(is_held_out, cutoff)
        if not examples:
            return self
        model = replace(self, trees=examples.train_trees(self.seed, self.graph.n_edges))
        vars(model).update(cold_start_trees=self.cold_start_trees, training_set=examples)
        return model

    def refit_cold_start(self, graph: Graph) -> FittedModel:
        """Return the model with encodings and cold-start trees that are fitted on `graph`.

        `graph` keeps its node order, which should be that of `context`.
        """
        scoring = {**self.constants["scoring"], "max_unordered_nodes": graph.n_nodes}
        constants = {**self.constants, "scoring": scoring}
        context, _ = _build_context(graph, constants, self.source_indices, self.uses_dates)
        return replace(self, constants=constants, graph=graph, context=context, order=None)

    def bind(self, graph: Graph) -> Scorer:
        context, order = self.context, self.order
        if (
            graph.names is not self.graph.names
            or graph.features is not self.graph.features
            or (order is not None and graph is not self.graph)
        ):
            context, order = _build_context(
                graph, self.constants, self.source_indices, self.uses_dates
            )
        elif graph is not self.graph:  # A fold of the same nodes, which can keep their encodings.
            context = GraphContext(
                _prepare_graph(graph, self.uses_dates, self.constants)[0], context.encodings
            )
        has_cold_nodes = (mark_covered_nodes(context) & ~context.is_linked).any()
        with use_device(self.method.device):
            scorer = EnsembleScorer(
                FeatureSet(context, self.constants),
                self.trees,
                self.cold_start_trees if has_cold_nodes else None,
                ScoringConstants(**self.constants["scoring"]),
            )
        if self.trees:  # Raise now if a column is missing, and not at the first request.
            stack_columns(scorer.features.compute_columns(PROBE), self.trees.column_names)
        return scorer if order is None else PermutedScorer(graph, scorer, order)

    def to_arrays(self, scorer: Scorer) -> Arrays:
        scorer, _ = unwrap_scorer(scorer)
        assert isinstance(scorer, EnsembleScorer)
        trees = dict(zip(TREE_KEYS, (self.trees, self.cold_start_trees), strict=True))
        columns = {key: part.column_names if part else [] for key, part in trees.items()}
        arrays = {
            "schema": np.array(json.dumps({"constants": self.constants, "columns": columns})),
            "sources": np.array(self.source_indices, int),
            "uses_dates": np.array(self.uses_dates),
        }
        for group in scorer.features.groups.values():
            arrays |= group.export_cache()
        return arrays | {key: part.to_array() for key, part in trees.items() if part}


def _prepare_graph(
    graph: Graph, uses_dates: bool, constants: Constants
) -> tuple[Graph, np.ndarray | None]:
    """Return the graph that features are computed on, and its node order if that differs."""
    graph = graph if uses_dates else graph.replace_fields(edge_table=None)
    if graph.n_nodes <= constants["scoring"]["max_unordered_nodes"]:
        return graph, None
    # With neighbours at nearby indices, most edges of an expansion hit the CPU cache.
    order = np.argsort(compute_communities(graph.adjacency), kind="stable")
    return graph.select_nodes(order), order


def _build_context(
    graph: Graph, constants: Constants, source_indices: list[int], uses_dates: bool
) -> tuple[GraphContext, np.ndarray | None]:
    graph, order = _prepare_graph(graph, uses_dates, constants)
    encoder = AttributeEncoder(**constants["encoding"])
    encodings = [encoder.encode_source(graph.features[index], graph) for index in source_indices]
    return GraphContext(graph, encodings), order
