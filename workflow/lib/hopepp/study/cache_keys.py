"""Hashes that rules take as parameters, so that a changed module or data file reruns them.

Snakemake does not track library code, and tracks data files only by modification time.
"""

import hashlib
import re
from collections.abc import Iterable
from functools import cache
from pathlib import Path

import grimp

from hopepp.runtime.checksums import compute_checksum
from hopepp.study.paths import PACKAGE, ROOT

_compute_cached_checksum = cache(compute_checksum)
_build_import_graph = cache(lambda: grimp.build_graph("hopepp", cache_dir=None))


def compute_code_hash(script: str) -> str:
    """Return a hash of the modules and HTML templates that scripts/`script`.py depends on."""
    modules = sorted(find_imported_modules(script))
    stems = (PACKAGE.parent.joinpath(*module.split(".")) for module in modules)
    checksums = compute_checksums(
        f"{stem}{suffix}" for stem in stems for suffix in (".py", ".html")
    )
    return hashlib.sha256(str(checksums).encode()).hexdigest()[:16]


def find_imported_modules(script: str) -> set[str]:
    """Return the library modules that scripts/`script`.py imports, directly or transitively."""
    text = (ROOT / "scripts" / f"{script}.py").read_text(encoding="utf-8")
    modules = set(re.findall(r"^from (hopepp\S*) import", text, re.MULTILINE))
    return modules.union(*map(_build_import_graph().find_upstream_modules, modules))


def compute_checksums(paths: Iterable[str]) -> list[str | None]:
    """Return the SHA-256 of each file in `paths`, or None for one that does not exist yet."""
    return [_compute_cached_checksum(path) if Path(path).is_file() else None for path in paths]
