"""Atomic file writes: a failure leaves the previous file intact."""

import json
import os
import secrets
import shutil
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from hopepp.errors import HopeppError
from hopepp.runtime.paths import FilePath, is_stream

_temporary_paths: set[Path] = set()


@contextmanager
def open_atomic_path(path: FilePath) -> Iterator[Path]:
    """Yield a temporary path with `path`'s directory and suffix; rename it to `path` on success.

    A device or a pipe is yielded itself.

    Raises:
        HopeppError: An `OSError` occurred, here or in the `with` block.
    """
    final_path = Path(path)
    if is_stream(final_path):
        yield final_path
        return
    final_path = final_path.resolve()
    temporary_path = final_path.with_name(f".draft-{secrets.token_hex(4)}-{final_path.name}")
    try:
        final_path.parent.mkdir(parents=True, exist_ok=True)
        _temporary_paths.add(temporary_path)
        try:
            if final_path.exists():
                temporary_path.touch(0o600)  # Do not expose the contents of a private file.
            yield temporary_path
            if final_path.exists():
                _copy_permissions(final_path, temporary_path)
            temporary_path.replace(final_path)
        finally:
            temporary_path.unlink(missing_ok=True)
            _temporary_paths.discard(temporary_path)
    except OSError as error:
        reason = os.strerror(error.errno) if error.errno else error
        raise HopeppError(f"cannot write {path}: {reason}; free space or write elsewhere") from None


def _copy_permissions(source: Path, target: Path) -> None:
    """Copy the group, the mode and any ACL, and as root the owner."""
    status, mode_mask = source.stat(), 0o7777
    if os.name == "posix":
        try:
            os.chown(target, status.st_uid if os.geteuid() == 0 else -1, status.st_gid)
        except OSError:
            mode_mask &= ~stat.S_IRWXG  # Another group must not inherit the old group's access.
    with suppress(PermissionError):  # Some network file systems have no modes.
        shutil.copystat(source, target)
        os.utime(target)
        target.chmod(status.st_mode & mode_mask)


def remove_temporary_files() -> None:
    """Delete the temporary files of a process that is about to exit without unwinding."""
    for temporary_path in _temporary_paths:
        temporary_path.unlink(missing_ok=True)


def write_text(path: FilePath, text: str) -> None:
    with open_atomic_path(path) as temporary_path:
        temporary_path.write_text(text, encoding="utf-8")


def write_json(path: FilePath, value: object) -> None:
    write_text(path, json.dumps(value, indent=1, ensure_ascii=False) + "\n")
