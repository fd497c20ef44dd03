"""Input paths of a call, which its outputs must not overwrite."""

from os import PathLike
from pathlib import Path
from typing import Any

from hopepp.graph.graph import Graph
from hopepp.io.read.nodes.selectors import list_selector_files, split_selectors


def list_input_files(*arguments: Any) -> list[str]:
    """Return the absolute paths that `arguments` (paths, graphs or lists of them) refer to."""
    paths = []
    for argument in arguments:
        if isinstance(argument, str | PathLike):
            path, selectors = split_selectors("/dev/stdin" if argument == "-" else str(argument))
            paths += [str(Path(x).absolute()) for x in (path, *list_selector_files(selectors))]
        elif isinstance(argument, Graph):
            paths += argument.input_files
        elif isinstance(argument, list | tuple):  # Nested lists are pairs of names, not paths.
            paths += list_input_files(*(x for x in argument if not isinstance(x, list | tuple)))
    return paths
