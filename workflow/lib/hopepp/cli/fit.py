"""`hopepp fit`."""

from pathlib import Path
from typing import Any

import click

import hopepp
from hopepp.cli.flags import (
    FILE,
    PREDICTOR_OPTIONS,
    GraphFile,
    define_graph_command,
    list_method_files,
    print_contributions,
)


@define_graph_command("fit", *PREDICTOR_OPTIONS)
@click.option("-o", "--output", type=FILE, required=True, help="Output file for the model.")
def fit_predictor(graph_file: GraphFile, output: Path, **flags: Any) -> None:
    """Fit a link predictor, and save it for `hopepp predict`.

    The model file stores the graph, its features, the fitted method and its calibration.

    \b
    Example:
      hopepp fit edges.csv -o model.hopepp && hopepp predict model.hopepp --node TP53
    """
    graph_file.check_outputs([output], list_method_files(flags, "n_components"))
    predictor = hopepp.LinkPredictor(**flags).fit(graph_file.read_graph())
    predictor.save(output)
    print_contributions(predictor)
    click.echo(f"wrote {output}", err=True)
