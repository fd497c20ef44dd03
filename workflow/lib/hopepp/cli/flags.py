"""Options, parameter types and output functions that several commands share."""

import functools
from collections.abc import Callable, Iterable
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any, get_args

import click
from pydantic.fields import FieldInfo

import hopepp
from hopepp.errors import HopeppError
from hopepp.io.read.options import ReadOptions
from hopepp.methods.parameters import DIM, MISSING, Device, SharedParameters
from hopepp.runtime.paths import check_outputs
lazy from hopepp.io.read.input_files import list_input_files
lazy from hopepp.methods.registry import make_method

Callback = Callable[..., None]

FILE = click.Path(dir_okay=False, path_type=Path)
DIRECTORY = click.Path(file_okay=False, path_type=Path)


class CommaList(click.ParamType):
    """Comma-separated values, each converted by `item_type`."""

    name = "list"

    def __init__(self, item_type: click.ParamType = click.STRING) -> None:
        self.item_type = item_type

    def convert(self, value: str, param: Any, ctx: Any) -> list[Any]:
        return [self.item_type.convert(part.strip(), param, ctx) for part in value.split(",")]


@dataclass(frozen=True)
class GraphFile:
    """The GRAPH argument, and the keyword arguments of `read_graph` that the user provided."""

    path: str
    options: dict[str, Any]

    @property
    def name(self) -> str:
        return "stdin" if self.path == "-" else Path(self.path.removesuffix(".gz")).stem

    def read_graph(self) -> hopepp.Graph:
        return hopepp.read_graph(self.path, **self.options)

    def check_outputs(self, outputs: Iterable[Path | None], *other_inputs: Any) -> None:
        """Raise `HopeppError` if an output is unwritable, an input or another output.

        The inputs are GRAPH, the files about its nodes, and `other_inputs`. None is ignored.
        """
        node_files = [
            self.options.get(str(x.name)) for x in (*NODE_FILE_OPTIONS, DISPLAY_NAMES_OPTION)
        ]
        check_outputs(
            filter(None, outputs), list_input_files(self.path, *node_files, *other_inputs)
        )


def _build_read_option(name: str, field: FieldInfo) -> click.Option:
    """Return the option for a field of `ReadOptions`. An optional bool gets a --no- form too."""
    flag = f"--{name.replace('_', '-')}"
    flag += f"/--no-{name}" if field.annotation == bool | None else ""
    is_flag = field.annotation in (bool, bool | None)
    is_list = field.default == ()
    return click.Option(
        [flag], is_flag=is_flag, multiple=is_list, default=None, help=field.description
    )


NODE_FILE_OPTIONS = (
    click.Option(
        ["--features"],
        metavar="FILE[:COLUMN]",
        multiple=True,
        help="Node features for ensemble: a table, matrix or network. Repeatable.",
    ),
    click.Option(["--names"], type=FILE, help="Table that maps old node names to new ones."),
    click.Option(
        ["--node-types"],
        metavar="FILE[:COLUMN]",
        help="Table with every node's type, or the name of a node attribute.",
    ),
    click.Option(["--row-names"], type=FILE, help="Names of a bare matrix's rows, one per line."),
    click.Option(["--column-names"], type=FILE, help="Names of its columns, if they differ."),
)
READ_OPTIONS = (
    *(_build_read_option(name, field) for name, field in ReadOptions.model_fields.items()),
    *NODE_FILE_OPTIONS,
)
DISPLAY_NAMES_OPTION = click.Option(
    ["--display-names"],
    metavar="FILE[:COLUMN]",
    multiple=True,
    help="Table of readable names to show beside the ids. Repeatable.",
)
METHOD_OPTIONS = (
    *(
        click.Option(
            [f"--{field.name}"],
            type=click.Choice(get_args(Device), False) if field.type is Device else float,
            help=field.metadata["help"] + f"  [default: {field.default}]" * bool(field.default),
        )
        for field in fields(SharedParameters)
    ),
    click.Option(
        ["--seed", "random_state"],
        type=click.IntRange(0, 2**32 - 1),
        metavar="INTEGER",
        help="Random seed.  [default: 0]",
    ),
    click.Option(["--threads", "n_jobs"], type=int, help="Thread count.  [default: all cores]"),
)
TRUST_FEATURES_OPTION = click.Option(
    ["--trust-features"],
    is_flag=True,
    default=None,
    help="Skip the leakage test, for features such as coordinates that reconstruct the edges.",
)
RELATION_OPTIONS = (
    click.Option(
        ["--target-relation"],
        metavar="NAME",
        multiple=True,
        help="The relation to predict from all the others, or `all`. Repeatable.",
    ),
    click.Option(
        ["--merge-relations"], is_flag=True, default=None, help="Treat all relations as one."
    ),
)
PREDICTOR_OPTIONS = (
    *RELATION_OPTIONS,
    click.Option(["--method"], help="See `hopepp methods`.  [default: ensemble]"),
    click.Option(["--dim", "n_components"], type=int, help="Embedding dimension.  [default: 128]"),
    click.Option(
        ["--missing"],
        type=float,
        help=f"Fraction of true links absent from GRAPH, for probabilities.  [default: {MISSING}]",
    ),
    TRUST_FEATURES_OPTION,
    DISPLAY_NAMES_OPTION,
    *METHOD_OPTIONS,
)


def define_graph_command(
    name: str, *shared_options: click.Option
) -> Callable[[Callback], click.Command]:
    """Return a decorator that creates command `name`, with GRAPH and `shared_options`.

    The callback receives GRAPH and the `READ_OPTIONS` as one `GraphFile`. Options whose value is
    None are omitted from its keyword arguments, so that the API's defaults apply.
    """

    def create_command(callback: Callback) -> click.Command:
        @functools.wraps(callback)
        def invoke_callback(graph: str, **flags: Any) -> None:
            provided = {key: value for key, value in flags.items() if value is not None}
            for key in ("undirected_relations", "target_relation"):
                if provided.get(key) == ():
                    del provided[key]
            for key in provided.keys() & {"features", "display_names"}:
                provided[key] = list(provided[key]) or None
            read_keys = provided.keys() & {x.name for x in (*READ_OPTIONS, DISPLAY_NAMES_OPTION)}
            callback(GraphFile(graph, {key: provided.pop(key) for key in read_keys}), **provided)

        command = click.command(name, params=[click.Argument(["graph"])])(invoke_callback)
        command.params += [*shared_options, *READ_OPTIONS]
        return command

    return create_command


def list_method_files(flags: dict[str, Any], dim_key: str) -> list[Path]:
    """Return the source or vector files that --method reads at dimension `flags[dim_key]`."""
    if "method" not in flags:
        return []
    return make_method(flags["method"]).method.list_files([flags.get(dim_key, DIM)])


def save_and_print_results(results: Any, directory: Path) -> None:
    """Write `results` to `directory`, and print the ranked tables."""
    write_stdout(hopepp.write_results(results, directory))
    click.echo(f"wrote metrics.tsv, summary.tsv and figures to {directory}", err=True)


def print_contributions(predictor: Any) -> None:
    """Print the main relations and feature sources of each model that has several."""
    table = predictor.list_contributions()
    for relation, rows in table.groupby(table.get("relation", [""] * len(table)), sort=False):
        if len(rows) > 1:
            shares = ", ".join(f"{x.evidence} {x.share:.0%}" for x in rows[:8].itertuples())
            click.echo(
                f"the model{f' of {relation}' * bool(relation)} relies on {shares}", err=True
            )


def write_stdout(text: str) -> None:
    """Write `text` to standard output as UTF-8, or raise `HopeppError`."""
    try:
        click.echo(text.encode(), nl=False)
    except BrokenPipeError:
        raise  # Click exits silently on a broken pipe.
    except OSError as error:
        raise HopeppError(f"cannot write to standard output: {error.strerror}") from None
