"""The Python API's estimators, which follow scikit-learn's conventions."""

from dataclasses import KW_ONLY, dataclass
from typing import Any, Self

import numpy as np
from sklearn import get_config
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_is_fitted, check_random_state
lazy import pandas as pd

from hopepp.api.embedding import embed
from hopepp.errors import HopeppError
from hopepp.graph.graph import is_list_of_names
from hopepp.io.read.graphs import read_graph
from hopepp.methods.embeddings.proximities import Proximity
from hopepp.methods.parameters import SharedParameters
from hopepp.methods.registry import (
    list_method_names,
    make_method,
)
from hopepp.runtime.validation import format_unknown_name_error


@dataclass(kw_only=True, eq=False, repr=False)
class Estimator(SharedParameters, BaseEstimator):
    random_state: int | np.random.RandomState | None = 0
    n_jobs: int | None = None

    def _draw_seed(self) -> int:
        if isinstance(self.random_state, int | np.integer):
            return int(self.random_state)
        return int(check_random_state(self.random_state).randint(2**31))


@dataclass(eq=False, repr=False)
class HOPE(TransformerMixin, Estimator, auto_wrap_output_keys=None):  # type: ignore[call-arg]
    """High-order proximity embedding: H = [U√Σ, V√Σ], where S ≈ UΣVᵀ at rank n_components/2.

    See Ou et al. (2016), and Coşkun (2022), doi:10.28948/ngumuh.957488.

    Args:
        n_components: The length of a node's vector, an even number.
        proximity: S is `hopepp` (1−α)((1+σ)I − αP)⁻¹, `rwr` (1−α)(I − αP)⁻¹,
            `katz` (I − βA)⁻¹βA, `cn` A², `aa` AD⁻¹A or `adjacency` A.
        alpha, sigma, beta: Each is ignored by the proximities that lack it. β is 0.5/ρ(A) if None.
        random_state: Seeds the solver's start, which matters only among tied singular values.
        n_jobs: The number of threads. None follows OMP_NUM_THREADS, or takes every core.
        device: Where the solver runs: "cpu", or "cuda" for an NVIDIA GPU.

    Attributes:
        embedding_: n × n_components, in the order of `names_`.
        source_, target_: Its halves. source_[u]·target_[v] approximates S[u, v].
        singular_values_: In descending order.

    >>> import networkx as nx
    >>> HOPE(4, proximity="cn").fit(nx.karate_club_graph()).singular_values_.round(2)
    array([45.24, 24.77])
    """

    n_components: int = 128
    _: KW_ONLY
    proximity: str = "hopepp"

    def fit(self, graph: Any, y: Any = None) -> Self:
        """Embed a `Graph`, or anything that `read_graph` takes."""
        if self.proximity not in list_method_names(Proximity):
            raise HopeppError(
                format_unknown_name_error("proximity", self.proximity, list_method_names(Proximity))
            )
        spec = make_method(self.proximity, self.get_params()).spec
        self.graph_ = read_graph(graph)
        self._embedding = embed(
            self.graph_, spec, self.n_components, self._draw_seed(), self.n_jobs
        )
        self.names_, self.embedding_ = self.graph_.names, self._embedding.vectors
        self.source_, self.target_ = self._embedding.source, self._embedding.target
        self.singular_values_ = self._embedding.singular_values
        return self

    def transform(self, graph: Any) -> np.ndarray | pd.DataFrame:
        """Return the vectors of the fitted graph, or of a list of its nodes' names."""
        check_is_fitted(self)
        if is_list_of_names(graph) or isinstance(graph, tuple):
            rows = self.graph_.get_node_indices(graph)
        else:
            graph = read_graph(graph)
            rows = self.graph_.get_node_indices(graph.names)
            fitted = self.graph_.adjacency[rows][:, rows]
            if len(rows) != len(self.names_) or (fitted != graph.adjacency).nnz:
                raise HopeppError("the vectors belong to the graph that was fitted; fit this one")
        return self._format_output(rows)

    def fit_transform(self, graph: Any, y: Any = None) -> np.ndarray | pd.DataFrame:
        return self.fit(graph)._format_output(slice(None))

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        check_is_fitted(self)
        return np.array(self._embedding.column_names, object)

    def set_output(self, *, transform: str | None = None) -> Self:
        """Choose the output type: "pandas" gives a DataFrame that is indexed by node name."""
        # scikit-learn's own wrapper would take the index of the input, which is a list of edges.
        if transform not in (None, "default", "pandas"):
            raise HopeppError(format_unknown_name_error("output", transform, ["default", "pandas"]))
        if transform:
            self._sklearn_output_config = {"transform": transform}  # `clone` copies this attribute.
        return self

    def _format_output(self, rows: np.ndarray | slice) -> np.ndarray | pd.DataFrame:
        config = getattr(self, "_sklearn_output_config", {})
        if config.get("transform", get_config()["transform_output"]) != "pandas":
            return self.embedding_[rows]
        index = pd.Index(list(self.names_[rows]), name="node", tupleize_cols=False)
        return pd.DataFrame(self.embedding_[rows], index, self._embedding.column_names)
