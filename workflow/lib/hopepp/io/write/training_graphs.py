"""A training graph as an edge list, for other tools to embed."""

lazy import pandas as pd

from hopepp.graph.graph import Graph
from hopepp.runtime.atomic import write_text
from hopepp.runtime.paths import FilePath
lazy from hopepp.io.write.tsv import format_table


def write_edges(path: FilePath, graph: Graph, is_plain: bool = False) -> None:
    """Write a table with a header or, if `is_plain`, only the rows, separated by spaces."""
    edges = graph.edges
    table = pd.DataFrame(graph.names[edges], columns=["source", "target"])
    if graph.weighted:
        table["weight"] = graph.adjacency[*edges.T]
    write_text(
        path, table.to_csv(sep=" ", header=False, index=False) if is_plain else format_table(table)
    )
