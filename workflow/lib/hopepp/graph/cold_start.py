"""Add the nodes that only a graph's features name, so that links can be predicted for them."""

import numpy as np

from hopepp.graph.build import add_nodes
from hopepp.graph.graph import Graph
from hopepp.runtime.messages import log


def add_cold_start_nodes(graph: Graph) -> Graph:
    """Append those nodes, in a bipartite graph on the side that their feature source covers.

    A relation's view gets none: only the table of node types says which nodes it may link.
    """
    for source in () if graph.target else graph.features:
        names = [name for name in source.names if str(name) not in graph.index_by_name]
        if not names:
            continue
        sides = None if graph.sides is None else np.unique(graph.sides[source.rows_for(graph) >= 0])
        if sides is not None and len(sides) != 1:
            log.warning(
                f"{source.title} describes both sides, so the side of its {len(names):,} new nodes "
                "is unknown and they are left out; give one feature source per side"
            )
            continue
        log.info(f"added {len(names):,} new nodes from {source.title}, without edges")
        graph = add_nodes(graph, names, side=sides is not None and sides[0])
    return graph
