"""Run a method that knows no relations on a plain graph, to score the view of a relation."""

from dataclasses import dataclass, replace

import numpy as np

from hopepp.graph.graph import Graph
from hopepp.graph.targets import merge_relations
from hopepp.methods.base import Arrays, FittedModel, Method
from hopepp.scoring.scorers import Scorer
from hopepp.scoring.views import ViewScorer


def select_evidence(method: Method, graph: Graph) -> tuple[Graph, np.ndarray | None]:
    """Return the graph that `method` reads and, unless that is `graph`, the view's nodes in it."""
    if not graph.target or method.get_evidence() == "typed":
        return graph, None
    if method.get_evidence() == "none":
        return graph.replace_fields(target=None), np.arange(graph.n_nodes)
    return merge_relations(graph), graph.target.nodes


def fit_model(
    method: Method, graph: Graph, dim: int | None, seed: int, arrays: Arrays | None = None
) -> FittedModel:
    """Return `method.fit` or, given `arrays`, `method.load_model`, for any kind of graph."""
    plain, nodes = select_evidence(method, graph)
    model = (
        method.fit(plain, dim, seed)
        if arrays is None
        else method.load_model(plain, dim, seed, arrays)
    )
    return model if nodes is None else ViewModel(method, dim, seed, model, graph, plain, nodes)


@dataclass(frozen=True, eq=False)
class ViewModel(FittedModel):
    """`inner` was fitted on `plain`, which `select_evidence` gives for `view`, with `nodes`."""

    inner: FittedModel
    view: Graph
    plain: Graph
    nodes: np.ndarray

    def bind(self, graph: Graph) -> Scorer:
        is_fitted = graph is self.view
        plain, nodes = (
            (self.plain, self.nodes) if is_fitted else select_evidence(self.method, graph)
        )
        assert nodes is not None
        return ViewScorer(graph, self.inner.bind(plain), nodes)

    def hold_out(self, edges: np.ndarray, cutoff: float = np.inf) -> FittedModel:
        return replace(self, inner=self.inner.hold_out(self.nodes[edges], cutoff))

    def to_arrays(self, scorer: Scorer) -> Arrays:
        assert isinstance(scorer, ViewScorer)
        return self.inner.to_arrays(scorer.inner)
