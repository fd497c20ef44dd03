"""The `hopepp` command. Subcommands import the library lazily, so `--help` starts fast."""

import atexit
import gc
import logging
import os
import signal
import sys
from typing import Any

import click

from hopepp import __version__
from hopepp.cli import classify, embed, evaluate, fit, info, init, methods, predict, rank, run
from hopepp.errors import HopeppError
from hopepp.runtime.atomic import remove_temporary_files
from hopepp.runtime.messages import set_log_handlers

ERASE_PROGRESS_BARS = "\r\x1b[J"  # ANSI: erase from the start of the line to the screen's end.


class _ErrorHandlingGroup(click.Group):
    """Command group that reports `HopeppError` and `MemoryError` in one line, with no traceback."""

    def invoke(self, context: click.Context) -> Any:
        try:
            return super().invoke(context)
        except HopeppError as error:
            raise click.ClickException(str(error)) from None
        except MemoryError:
            raise click.ClickException(
                "out of memory; use a smaller dimension or a machine with more RAM"
            ) from None


@click.group(
    cls=_ErrorHandlingGroup,
    context_settings={"help_option_names": ["-h", "--help"]},
    commands=[
        classify.classify_nodes,
        embed.embed_graph,
        evaluate.evaluate_methods,
        fit.fit_predictor,
        info.describe_graph,
        init.create_study,
        methods.list_methods,
        predict.predict_links,
        rank.rank_from_seeds,
        run.run_workflow,
    ],
)
@click.version_option(__version__, prog_name="hopepp")
def main() -> None:
    """Embed a network, compare methods on it, and rank its missing links.

    \b
    Examples:
      hopepp info edges.csv
      hopepp evaluate edges.csv -o comparison
      hopepp predict edges.csv --node TP53 --top 20
      hopepp predict edges.csv --top 50 --report links.html
      hopepp embed edges.csv -o vectors.tsv --plot vectors.png
    """
    handler = logging.StreamHandler()
    if sys.stderr.isatty():  # Erase the progress bars before each record; they redraw below it.
        handler.setFormatter(logging.Formatter(ERASE_PROGRESS_BARS + "%(message)s"))
    set_log_handlers(handler)


def run_cli() -> None:
    """Install the process-wide SIGINT and exit handlers, then run `main`."""
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, _handle_sigint)
    atexit.register(gc.freeze)  # Skip the final garbage collection, which delays the exit.
    main(prog_name="hopepp")


def _handle_sigint(*_: object) -> None:
    """Remove temporary files and exit with status 130.

    Raising `KeyboardInterrupt` is unreliable: in a Numba callback, Python prints and ignores it.
    """
    remove_temporary_files()
    if sys.stderr.isatty():
        os.write(2, ERASE_PROGRESS_BARS.encode())
    os._exit(130)
