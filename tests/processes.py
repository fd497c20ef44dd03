"""Run the CLI and the workflow as real processes."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

ROOT = Path(__file__).parents[1]
HOPEPP = [sys.executable, "-m", "hopepp"]
SNAKEMAKE = [sys.executable, "-m", "snakemake", "--snakefile", str(ROOT / "Snakefile")]


def run_process(*arguments, expected_status=0, **options):
    process = subprocess.run(
        [str(argument) for argument in arguments], capture_output=True, text=True, **options
    )
    assert expected_status is None or process.returncode == expected_status, (
        process.stdout + process.stderr
    )
    return process


def require_program(program):
    return shutil.which(program) or pytest.skip(f"{program} is not installed")


def build_mounted_command(mount_command, *arguments):
    """Return a command that runs after `mount_command`, in a private mount namespace."""
    unshare_command = ["unshare", "--map-root-user", "--mount"]
    if (
        not shutil.which("unshare")
        or run_process(*unshare_command, "true", expected_status=None).returncode
    ):
        pytest.skip("this system does not allow a private mount namespace")
    return [*unshare_command, "sh", "-c", f'{mount_command} && "$@"', "sh", *arguments]


def run_snakemake(directory, *arguments, cores=2, **options):
    return run_process(
        *SNAKEMAKE, "--directory", directory, *arguments, "--cores", cores, **options
    )


def get_planned_job_counts(directory, *arguments, **options):
    """Return the job count of each rule in a dry run."""
    output = run_snakemake(directory, *arguments, "--dry-run", "--quiet", "rules", **options).stdout
    counts = {rule: int(count) for rule, count in re.findall(r"^(\w+) +(\d+)$", output, re.M)}
    return {rule: count for rule, count in counts.items() if rule not in ("all", "total")}


def write_study(directory, relative_path="config/config.yaml", **settings):
    defaults = {
        "study": "mine",
        "datasets": ["les_miserables"],
        "methods": ["katz"],
        "dims": [4],
        "repeats": 2,
    }
    path = Path(directory, relative_path)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(
        yaml.safe_dump({k: v for k, v in (defaults | settings).items() if v is not None})
    )
    return path
