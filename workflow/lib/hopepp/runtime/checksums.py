"""Content checksums of files, independent of modification times."""

import hashlib
from pathlib import Path

from hopepp.runtime.paths import FilePath


def compute_checksum(path: FilePath) -> str:
    """Return the hexadecimal SHA-256 digest of the file at `path`."""
    with Path(path).open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
