"""`hopepp predict`."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import click
lazy import pandas as pd

import hopepp
from hopepp.cli.flags import (
    FILE,
    PREDICTOR_OPTIONS,
    GraphFile,
    define_graph_command,
    list_method_files,
    print_contributions,
    write_stdout,
)
lazy from hopepp.io.write.link_files import check_link_file, format_link_parts, get_link_writer
lazy from hopepp.prediction.calibrator import check_calibration_limits
lazy from hopepp.prediction.model_files import is_model_file
lazy from hopepp.prediction.requests import read_request, resolve_request
lazy from hopepp.prediction.retrieval import count_listed_pairs
lazy from hopepp.report.page import check_page

POSITIVE_INT = click.IntRange(1)
OPTIONAL_COLUMNS = ("evidence", "probability", "reasons")
# The read options that apply to an --add file. Directedness comes from the saved model.
ADD_READ_OPTIONS = {
    "source",
    "target",
    "weight",
    "time",
    "relation",
    "date_format",
    "header",
    "layout",
    "format",
    "key",
    "encoding",
    "drop_incomplete",
}


@define_graph_command("predict", *PREDICTOR_OPTIONS)
@click.option("--node", multiple=True, help="Rank this node's candidate links. Repeatable.")
@click.option("--nodes", type=FILE, help="Like --node, for each node in this file.")
@click.option("--all-nodes", is_flag=True, help="List every node's own top links.")
@click.option("--pairs", type=FILE, help="Rank the candidate pairs in this file.")
@click.option("--exclude", type=FILE, help="Exclude the pairs in this file.")
@click.option(
    "--top", type=POSITIVE_INT, help="Links in total, or per node.  [default: 20, or all pairs]"
)
@click.option("--per-node", type=POSITIVE_INT, help="Maximum number of listed pairs per node.")
@click.option("--add", type=FILE, help="Edges to add to a saved model's graph, without training.")
@click.option("--probability", is_flag=True, help="Add each pair's calibrated link probability.")
@click.option("--reasons", is_flag=True, help="Add a text explanation of each prediction.")
@click.option("--evidence", is_flag=True, help="Add degrees, common neighbours and short paths.")
@click.option("-o", "--output", type=FILE, help="Write .tsv, .csv, .xlsx, .parquet or .graphml.")
@click.option("--report", type=FILE, help="Also write an HTML report.")
def predict_links(
    graph_file: GraphFile,
    node: tuple[str, ...],
    output: Path | None = None,
    report: Path | None = None,
    add: Path | None = None,
    **flags: Any,
) -> None:
    """Print the top-ranked missing links as TSV. GRAPH may be a model from `hopepp fit`.

    Without --node, --nodes, --all-nodes or --pairs, the whole graph is searched. Existing edges are
    excluded, and so are pairs for which the method has no evidence, such as those of an isolated
    node with no features.

    \b
    Examples:
      hopepp predict edges.csv --node TP53 --top 20 --reasons
      hopepp predict edges.csv --top 50 --per-node 3 --exclude tested.csv --report links.html
      hopepp predict edges.csv --all-nodes --top 10 -o lists.tsv
      hopepp predict edges.csv --pairs candidates.tsv --method katz
      hopepp predict triples.tsv --target-relation treats --node asthma --reasons
      hopepp predict targets.csv --features drugs.tsv --node "new drug" --probability
      hopepp predict model.hopepp --add new_edges.csv --nodes genes.txt -o links.xlsx
    """
    request_files = {key: flags.pop(key, None) for key in ("nodes", "pairs", "exclude")}
    columns = {key: flags.pop(key, False) for key in OPTIONAL_COLUMNS}
    limits = {"k": flags.pop("top", None), "per_node": flags.pop("per_node", None)}
    limits["all_nodes"] = flags.pop("all_nodes", False)
    if limits["all_nodes"] and (
        node or request_files["nodes"] or request_files["pairs"] or limits["per_node"]
    ):
        raise click.UsageError(
            "--all-nodes cannot be combined with --node, --nodes, --pairs or --per-node"
        )
    graph_file.check_outputs(
        [output, report], add, *request_files.values(), list_method_files(flags, "n_components")
    )
    if output:
        get_link_writer(output)
    if report:
        check_page(report, 0)
    if "missing" in flags and not (columns["probability"] or report):
        raise click.UsageError("--missing has no effect without --probability or --report")

    # Validate the request before fitting, which may take minutes.
    if is_saved_model := is_model_file(graph_file.path):
        model = _load_model(graph_file, add, flags)
    elif add:
        raise click.UsageError(
            f"--add requires a model from `hopepp fit`, but {graph_file.path} is not one; "
            f"append the edges of {add} to GRAPH"
        )
    else:
        model = hopepp.LinkPredictor(**flags)
    graph = model.graph_ if is_saved_model else model.prepare_graph(graph_file.read_graph())
    request = read_request(graph, node, **request_files)
    _check_output_limits(graph, request | limits, output, report)
    if not is_saved_model:
        if columns["probability"]:
            check_calibration_limits(graph)
        model.fit(graph)

    if limits["all_nodes"] and not report:
        parts = model.iter_node_lists(limits["k"], **request, **columns)
        links = _print_expected_hits_after(model, parts) if columns["probability"] else parts
    else:
        links = model.top_k(**request, **limits, **columns)
        if columns["probability"] or (report and model.has_probabilities()):
            click.echo(model.expected_hits(links), err=True)
    if columns["reasons"]:
        print_contributions(model)
    if output:
        model.write_links(links, output)
    else:
        for text in format_link_parts([links] if isinstance(links, pd.DataFrame) else links):
            write_stdout(text)
    if report:
        model.write_report(links, report, title=graph_file.name)
    for path in filter(None, (output, report)):
        click.echo(f"wrote {path}", err=True)


def _print_expected_hits_after(model: Any, parts: Iterator[pd.DataFrame]) -> Iterator[pd.DataFrame]:
    scored = []
    for part in parts:
        scored.append(part.filter(["relation", "source", "target", "score"]))
        yield part
    click.echo(f"{model.expected_hits(pd.concat(scored))}. A repeated pair counts once", err=True)


def _check_output_limits(
    graph: hopepp.Graph, request: dict[str, Any], output: Path | None, report: Path | None
) -> None:
    """Raise `HopeppError` if `output` or `report` cannot hold the pairs that `request` lists."""
    if output or report:
        keys = request.keys() & {"k", "node", "pairs", "all_nodes"}
        resolved = resolve_request(graph, **{key: request[key] for key in keys})
        pair_count = count_listed_pairs(graph, *resolved, request["per_node"])
        if output:
            check_link_file(output, graph, pair_count)
        if report:
            check_page(report, pair_count)


def _load_model(graph_file: GraphFile, add: Path | None, parameters: dict[str, Any]) -> Any:
    """Load the model in `graph_file`, and extend it with the edges in `add` and any --features.

    Raises:
        click.UsageError: An option applies only to fitting, or to a file that was not provided.
    """
    options = dict(graph_file.options)
    extras = {key: options.pop(key, None) for key in ("features", "display_names")}
    unused = (parameters.keys() - {"missing", "n_jobs"}) | (
        options.keys() - (ADD_READ_OPTIONS if add else set())
    )
    for name in sorted(unused):
        flag = {"n_components": "dim", "random_state": "seed"}.get(name, name.replace("_", "-"))
        raise click.UsageError(f"--{flag} has no effect on a saved model; pass it to `hopepp fit`")
    model = hopepp.LinkPredictor.load(graph_file.path, parameters.get("n_jobs")).set_params(
        **parameters
    )
    return model.add(add, **extras, **options) if add or any(extras.values()) else model
