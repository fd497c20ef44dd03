"""Node vectors from any method that has them."""

from dataclasses import replace
from typing import Any

from hopepp.graph.embedding import Embedding
from hopepp.io.read.graphs import read_graph
from hopepp.methods.registry import MethodSpec, choose_methods, warn_of_unused_features
from hopepp.runtime.progress import show_elapsed_time
from hopepp.runtime.threads import use_threads


def embed(
    graph: Any,
    method: MethodSpec = "hopepp",
    dim: int | None = None,
    random_state: int = 0,
    n_jobs: int | None = None,
    **parameters: Any,
) -> Embedding:
    """Return the embedding of a graph, with `vectors` of shape (n_nodes, dim).

    Args:
        graph: A `Graph`, or anything that `read_graph` takes.
        dim: 128 by default, or less on a small graph.
        parameters: Those of the method, such as `alpha`.

    Raises:
        HopeppError: If the method has no vectors, or `dim` or a parameter is invalid for it.

    >>> import networkx as nx
    >>> embed(nx.karate_club_graph(), "prone", 4).vectors.shape
    (34, 4)
    """
    (named,), graph = choose_methods([method], **parameters), read_graph(graph)
    warn_of_unused_features([named], graph)
    with use_threads(n_jobs), show_elapsed_time("embedding"):
        embedding = named.embedder.embed(graph, dim, random_state)
    used = {"dim": embedding.dim, "seed": random_state}
    used |= {"directed": graph.directed, "weighted": graph.weighted, **embedding.parameters}
    return replace(embedding, method=named.kind, parameters=named.method.model_dump() | used)
