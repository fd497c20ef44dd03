"""`hopepp classify`."""

from pathlib import Path
from typing import Any

import click

import hopepp
from hopepp.cli.flags import (
    DIRECTORY,
    DISPLAY_NAMES_OPTION,
    FILE,
    METHOD_OPTIONS,
    CommaList,
    GraphFile,
    define_graph_command,
    save_and_print_results,
)
lazy from hopepp.io.write.link_files import check_table_file, write_node_table
lazy from hopepp.report.results import CLASSIFICATION_STEM, list_result_files


@define_graph_command("classify", DISPLAY_NAMES_OPTION, *METHOD_OPTIONS)
@click.option("--labels", type=FILE, required=True, help="One line per node, with its labels.")
@click.option("-o", "--output", type=DIRECTORY, help="Output directory of the comparison.")
@click.option("--predict", type=FILE, help="Write the other nodes' label probabilities to a table.")
@click.option("--top", type=click.IntRange(1), help="Labels per node in that.  [default: all]")
@click.option(
    "--methods", type=CommaList(), help="[default: hopepp,rwr,katz,prone,label_propagation]"
)
@click.option("--dim", type=int, help="Embedding dimension.  [default: 128]")
@click.option("--fractions", type=CommaList(click.FLOAT), help="[default: 0.1,0.3,0.5,0.7,0.9]")
@click.option("--repeats", type=int, help="Number of random training sets.  [default: 10]")
def classify_nodes(
    graph_file: GraphFile, output: Path | None = None, predict: Path | None = None, **flags: Any
) -> None:
    """Compare methods on node classification, or predict the missing labels.

    \b
    Examples:
      hopepp classify edges.csv --labels functions.tsv -o classes
      hopepp classify edges.csv --labels functions.tsv --predict labels.tsv
    """
    shared = {key: flags[key] for key in flags.keys() & {"labels", "dim", "random_state", "n_jobs"}}
    top = flags.pop("top", None)
    if not (output or predict):
        raise click.UsageError("pass -o DIRECTORY to compare methods, or --predict FILE")
    if top and not predict:
        raise click.UsageError("--top has no effect without --predict")
    for name in sorted(flags.keys() - shared.keys()) if not output else ():
        raise click.UsageError(f"--{name} has no effect without -o, which compares methods")
    results = list_result_files(output, [CLASSIFICATION_STEM], False, False) if output else []
    graph_file.check_outputs([*results, predict], flags["labels"])
    if predict:
        check_table_file(predict)
    graph = graph_file.read_graph()
    if predict:
        write_node_table(predict, hopepp.predict_labels(graph, k=top, **shared), graph)
        click.echo(f"wrote {predict}", err=True)
    if output:
        save_and_print_results(hopepp.classify(graph, name=graph_file.name, **flags), output)
