"""Validate a command's output paths against its inputs and each other, before computing."""

import os
from collections.abc import Iterable
from pathlib import Path

from hopepp.errors import HopeppError

type FilePath = str | os.PathLike[str]


def identify_file(path: FilePath) -> object:
    """Return a key that is equal for all paths to one file, whether or not it exists yet."""
    resolved = Path(path).resolve()  # As in `open_atomic_path`: `missing/../a` is `a`.
    if resolved.is_file():
        status = resolved.stat()
        return status.st_dev, status.st_ino  # Equal for hard links and case-insensitive names.
    return resolved


def is_stream(path: FilePath) -> bool:
    """Return whether `path` is a device or pipe, such as /dev/stdout, which is never replaced."""
    return Path(path).is_char_device() or Path(path).is_fifo()


def check_inputs_not_overwritten(outputs: Iterable[FilePath], inputs: Iterable[FilePath]) -> None:
    """Raise `HopeppError` if an output is an input, or a directory that contains one."""
    paths = {identify_file(path): path for path in outputs if not is_stream(path)}
    for file in inputs:
        for key in (identify_file(file), *Path(file).resolve().parents):
            if key in paths:
                raise HopeppError(
                    f"{file} is an input, and would be overwritten by the output {paths[key]}; "
                    "move it, or write elsewhere"
                )


def check_outputs(outputs: Iterable[FilePath], inputs: Iterable[FilePath] = ()) -> None:
    """Raise `HopeppError` if an output is an input or another output, or cannot be written."""
    files = [path for path in outputs if not is_stream(path)]
    check_inputs_not_overwritten(files, inputs)
    keys = list(map(identify_file, files))
    for output, key in zip(files, keys, strict=True):
        resolved = Path(output).resolve()
        if keys.count(key) > 1 or set(keys) & set(resolved.parents):
            raise HopeppError(f"{output} is, or lies inside, another output; change one path")
        directory = next(parent for parent in resolved.parents if parent.exists())
        if resolved.is_dir():
            raise HopeppError(f"cannot write {output}: it is a directory")
        if not directory.is_dir() or not os.access(directory, os.W_OK):
            raise HopeppError(f"cannot write {output}: {directory} is not a writable directory")
