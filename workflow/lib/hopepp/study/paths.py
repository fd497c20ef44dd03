"""Paths of the files that ship with the workflow."""

from pathlib import Path

CONFIG = Path("config/config.yaml")
PACKAGE = Path(__file__).resolve().parents[1]

# The workflow's root directory: inside the package in a wheel, and above it in a checkout.
ROOT = PACKAGE / "packaged" if (PACKAGE / "packaged").is_dir() else PACKAGE.parents[2]
SNAKEFILE = str(ROOT / "workflow" / "Snakefile")
