"""`hopepp evaluate`."""

from pathlib import Path
from typing import Any

import click

import hopepp
from hopepp.cli.flags import (
    DIRECTORY,
    FILE,
    METHOD_OPTIONS,
    RELATION_OPTIONS,
    TRUST_FEATURES_OPTION,
    CommaList,
    GraphFile,
    define_graph_command,
    save_and_print_results,
)
lazy from hopepp.evaluation.checkpoints import remove_checkpoints
lazy from hopepp.evaluation.config import LINK_METHODS
lazy from hopepp.evaluation.protocols import Protocol
lazy from hopepp.report.results import list_result_files


@define_graph_command("evaluate", *RELATION_OPTIONS, TRUST_FEATURES_OPTION, *METHOD_OPTIONS)
@click.argument("folds", nargs=-1, metavar="[TRAIN]...")
@click.option("-o", "--output", type=DIRECTORY, required=True, help="Output directory.")
@click.option(
    "--methods", type=CommaList(), help="[default: hopepp, rwr, katz, six baselines and ensemble]"
)
@click.option("--dims", type=CommaList(click.INT), help="Embedding dimensions.  [default: 16,128]")
@click.option("--repeats", type=int, help="Number of splits.  [default: 10, or 3 on a large graph]")
@click.option("--protocol", type=CommaList(), help="One or more protocols.  [default: standard]")
@click.option("--top-k", type=CommaList(click.INT), help="The k of precision@k and Hits@k.")
@click.option("--negative-ratio", type=int, help="Negatives per held-out edge.  [default: 1]")
@click.option("--test-fraction", type=float, help="Fraction of edges held out.  [default: 0.2]")
@click.option(
    "--isolated-nodes",
    type=click.Choice(["exclude", "include"]),
    help="Whether to test nodes that a random split isolates.  [default: by protocol]",
)
@click.option("--test", type=FILE, multiple=True, help="Test pairs, if GRAPH is a training set.")
@click.option("--negatives", type=FILE, multiple=True, help="Negative pairs of a --test.")
@click.option("--validation", type=FILE, multiple=True, help="Other true pairs of a --test.")
@click.option("--test-key", help="Test on KEY_pos and KEY_neg of an .npz or .mat.  [default: test]")
@click.option("--split", "splits", type=FILE, multiple=True, help="Held-out pairs of one repeat.")
@click.option("--cutoff", metavar="DATE", help="Hold out the edges after this --time.")
@click.option("--cross-validate", help="Use folds as repeats: rows, cells, sources or targets.")
@click.option("--scores", is_flag=True, help="Also write each test pair's score.")
@click.option("--command", help="External command that embeds {graph} into {vectors} at {dim}.")
def evaluate_methods(
    graph_file: GraphFile,
    folds: tuple[str, ...],
    output: Path,
    command: str | None = None,
    **flags: Any,
) -> None:
    """Compare link prediction methods on held-out edges, with 95% intervals and curves.

    The protocols are standard (each method's native score), all_pairs (precision@k among all
    non-edges), pool (OGB's MRR and Hits@k), ranking (against a node's non-neighbours), degree
    (degree-matched negatives), new_nodes (cold start: whole nodes are held out), paper (as in the
    workflow) and bionev. With --time, the newest edges are held out, and each repeat tests the next
    time window.

    Specify a custom method as module:function or file.py:function. For several published folds,
    pass each fold's training set, and one --test per fold in the same order.

    \b
    Examples:
      hopepp evaluate edges.csv -o comparison
      hopepp evaluate edges.csv -o top --methods ensemble,l3,mine.py:score --protocol all_pairs
      hopepp evaluate train.csv --test test.csv -o published
      hopepp evaluate triples.tsv --target-relation treats --protocol ranking -o treats
      hopepp evaluate edges.csv --time date --cutoff 2020-12-31 -o future
      hopepp evaluate edges.csv -o alphas --methods rwr:alpha=0.5,rwr:alpha=0.95
    """
    protocols = {
        Protocol.validate_values(name).name for name in flags.get("protocol", ["standard"])
    }
    outputs = list_result_files(output, sorted(protocols), True, flags.get("scores", False))
    graph_file.check_outputs(
        outputs, folds, *map(flags.get, ("splits", "test", "negatives", "validation"))
    )
    if command:
        methods = flags.get("methods", LINK_METHODS)
        flags["methods"] = [*methods, {"method": "external", "command": command}]
    flags["checkpoints"] = output / ".checkpoints"
    results = hopepp.evaluate(
        [graph_file.path, *folds], name=graph_file.name, curves=True, **graph_file.options, **flags
    )
    save_and_print_results(results, output)
    remove_checkpoints(flags["checkpoints"])
