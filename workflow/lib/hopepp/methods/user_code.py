"""Find the Python object that `module:name` or `file.py:name` stands for, and its source files."""

import ast
import sys
from collections.abc import Iterator
from importlib import import_module
from importlib.util import find_spec
from operator import attrgetter
from pathlib import Path
from types import ModuleType
from typing import Any

from hopepp.errors import HopeppError

DEFAULT_NAME = "score"


def load_object(reference: str) -> Any:
    """Import the object, searching the working directory first, as `python -m` does."""
    module_name, name = _parse_reference(reference)
    file, root = _locate_module(module_name)
    if str(root) not in sys.path:
        sys.path.insert(0, str(root))
    module = _run_file(file) if module_name.endswith(".py") else import_module(module_name)
    try:
        return attrgetter(name)(module)
    except AttributeError:
        raise HopeppError(
            f"{module_name} defines no {name!r}; name its scorer as {module_name}:NAME"
        ) from None


def list_source_files(reference: str) -> list[Path]:
    """Return the scorer's file and the user's other files that it imports, without running any.

    Of an installed package, only its own modules count, and not its neighbours in site-packages.
    """
    module_name, _ = _parse_reference(reference)
    file, root = _locate_module(module_name)
    is_local = module_name.endswith(".py") or root == Path.cwd()
    scope = root if is_local else root / module_name.partition(".")[0]
    files = [file]
    for importer in files:  # The list grows as it is read.
        imported = (
            path for path in _iter_imported_files(importer, root) if path.is_relative_to(scope)
        )
        files += [path for path in dict.fromkeys(imported) if path not in files]
    return files


def _parse_reference(reference: str) -> tuple[str, str]:
    if reference.endswith(".py"):
        return reference, DEFAULT_NAME
    module_name, _, name = reference.rpartition(":")
    if not module_name:
        raise HopeppError(f"{reference!r} names no scorer; write module:function or file.py")
    return module_name, name


def _locate_module(module_name: str) -> tuple[Path, Path]:
    """Return the file, and the root directory of its imports."""
    if module_name.endswith(".py"):
        file = Path(module_name).expanduser().absolute()
        if not file.is_file():
            raise HopeppError(
                f"there is no file {module_name}; paths start from the working directory"
            )
        return file, file.parent
    parts, roots = module_name.split("."), [Path.cwd()]
    if parts[0].isidentifier() and (spec := find_spec(parts[0])):
        locations = spec.submodule_search_locations or [str(spec.origin)]
        roots += [Path(location).parent for location in locations]
    for root in roots:
        for file in _list_module_files(root.joinpath(*parts)):
            return file, root
    raise HopeppError(f"no Python module {module_name!r} is installed or in the working directory")


def _list_module_files(stem: Path) -> list[Path]:
    return [file for file in (stem / "__init__.py", Path(f"{stem}.py")) if file.is_file()]


def _iter_imported_files(file: Path, root: Path) -> Iterator[Path]:
    try:
        tree = ast.parse(file.read_bytes(), file)
    except SyntaxError as error:
        raise HopeppError(f"{file.name}, line {error.lineno}: {error.msg}") from None
    for node in ast.walk(tree):
        if isinstance(node, ast.Import | ast.ImportFrom):
            level, module = getattr(node, "level", 0), getattr(node, "module", None) or ""
            start = file.parents[level - 1] if level else root
            for alias in node.names:
                parts = f"{module}.{alias.name}".split(".")
                for length in range(1, len(parts) + 1):
                    yield from _list_module_files(start.joinpath(*parts[:length]))


def _run_file(file: Path) -> ModuleType:
    """Run the source itself. Cached bytecode can miss an edit that keeps a file's size and date."""
    module = ModuleType(f"hopepp_scorer_{file.stem}")
    module.__file__ = str(file)
    sys.modules[module.__name__] = module  # Dataclasses look their module up there.
    exec(compile(file.read_bytes(), file, "exec"), vars(module))
    return module
