"""The provenance record of a study: config, seeds, data checksums and software versions."""

import platform
import shutil
import subprocess
from collections.abc import Mapping
from importlib.metadata import version
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from hopepp import __version__
from hopepp.runtime.checksums import compute_checksum
from hopepp.runtime.seeds import derive_seed
from hopepp.study.paths import ROOT

FORMAT_VERSION = 1
PACKAGES = ("numpy", "scipy", "numba", "scikit-learn", "pandas", "pyarrow", "matplotlib", "seaborn")


def build_provenance_record(
    config: Mapping[str, Any], config_file: str | None, data_paths: list[str]
) -> dict[str, Any]:
    """Return the content of provenance.json.

    Args:
        config: The result of `Study.dump_resolved_config`.
        config_file: The path of the user's config file, or None for a shipped study.
        data_paths: The data files whose checksums are recorded.
    """
    repeats = range(1, max(dataset["repeats"] for dataset in config["datasets"]) + 1)
    return {
        "format_version": FORMAT_VERSION,
        "config_file": config_file,
        "config": config,
        "seeds": {
            purpose: [derive_seed(config["seed"], purpose, repeat) for repeat in repeats]
            for purpose in ("split", "repeat")
        },
        "data_sha256": {path: compute_checksum(path) for path in data_paths},
        "versions": {
            "hopepp": __version__,
            "python": platform.python_version(),
            **{package: version(package) for package in PACKAGES},
            "xgboost": _get_xgboost_version(),
        },
        "platform": platform.platform(),
        "commit": _get_commit(),
    }


def _get_xgboost_version() -> str:
    """Read the VERSION file, since both `xgboost` and `xgboost-cpu` may have package metadata."""
    spec = find_spec("xgboost")
    assert spec and spec.origin
    return Path(spec.origin).with_name("VERSION").read_text(encoding="utf-8").strip()


def _get_commit() -> str | None:
    """Return the commit hash, with "-dirty" if the checkout is modified, or None if installed."""
    if not (ROOT / ".git").exists() or not shutil.which("git"):
        return None
    command = ["git", "-C", str(ROOT), "describe", "--always", "--dirty", "--abbrev=40"]
    return subprocess.run(command, capture_output=True, text=True).stdout.strip() or None
