"""`hopepp rank`."""

from pathlib import Path
from typing import Any

import click
lazy import pandas as pd

import hopepp
from hopepp.cli.flags import (
    DISPLAY_NAMES_OPTION,
    FILE,
    METHOD_OPTIONS,
    GraphFile,
    define_graph_command,
    write_stdout,
)
lazy from hopepp.io.write.link_files import check_table_file, write_node_table
lazy from hopepp.io.write.tsv import format_table

OPTIONS = [option for option in METHOD_OPTIONS if option.name != "device"]


@define_graph_command("rank", DISPLAY_NAMES_OPTION, *OPTIONS)
@click.option("--seeds", type=FILE, required=True, help="Known nodes, perhaps weighted; or a GMT.")
@click.option("--top", "k", type=click.IntRange(1), help="Nodes per seed set.  [default: 100]")
@click.option("--method", help="combined, rwr, hopepp or katz.  [default: combined]")
@click.option("--p-values", is_flag=True, help="Add p-values against degree-matched seed sets.")
@click.option("--permutations", type=int, help="Number of those random sets.  [default: 1000]")
@click.option("-o", "--output", type=FILE, help="Write .tsv, .csv, .xlsx or .parquet.")
@click.option("--summary", type=FILE, help="Write each set's recall and unknown seeds, likewise.")
def rank_from_seeds(
    graph_file: GraphFile, output: Path | None = None, summary: Path | None = None, **flags: Any
) -> None:
    """Print the nodes that most likely belong with a set of known nodes, as TSV.

    \b
    Examples:
      hopepp rank edges.csv --seeds genes.txt --p-values
      hopepp rank edges.csv --seeds diseases.gmt -o candidates.xlsx --summary recall.tsv
    """
    graph_file.check_outputs([output, summary], flags["seeds"])
    for path in filter(None, (output, summary)):
        check_table_file(path)
    table = hopepp.rank_nodes(graph := graph_file.read_graph(), **flags)
    if summary:
        write_node_table(summary, pd.DataFrame(table.attrs["sets"]), graph)
    if output:
        write_node_table(output, table, graph)
    else:
        write_stdout(format_table(table))
    for path in filter(None, (output, summary)):
        click.echo(f"wrote {path}", err=True)
