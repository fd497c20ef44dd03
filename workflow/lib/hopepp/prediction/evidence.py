"""The degrees and short paths of a predicted pair."""

import numpy as np
lazy import pandas as pd

from hopepp.graph.algebra import get_undirected_adjacency
from hopepp.graph.graph import Graph
from hopepp.graph.neighbours import find_shared_neighbours, find_three_step_paths, get_neighbours

MAX_VIA_NODES = 5
COLUMNS = ["source_degree", "target_degree", "shared_neighbours", "three_step_paths", "via"]


def build_evidence_table(graph: Graph, pairs: np.ndarray) -> pd.DataFrame:
    """Return one row per pair of unlinked nodes.

    Degrees and shared neighbours ignore direction. Paths follow it, and visit no node twice.
    `via` names the shared neighbours of lowest degree or, if there is none, first steps of paths.
    """
    undirected, transposed = get_undirected_adjacency(graph), graph.adjacency.T.tocsr()
    degrees, rows = np.diff(undirected.indptr), []
    for source, target in pairs:
        shared = find_shared_neighbours(undirected, source, target)
        paths = find_three_step_paths(graph.adjacency, transposed, source, target)
        via = shared if len(shared) else np.unique(paths[:, 0])
        via = via[np.argsort(degrees[via], kind="stable")[:MAX_VIA_NODES]]
        names = "; ".join(map(str, graph.names[via]))
        rows.append((degrees[source], degrees[target], len(shared), len(paths), names))
    table = pd.DataFrame(rows, columns=COLUMNS)
    if graph.directed:
        table["reverse_arc"] = [v in get_neighbours(transposed, u) for u, v in pairs]
    return table
