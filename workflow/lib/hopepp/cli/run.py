"""`hopepp run`."""

import os
import sys
from pathlib import Path

import click

from hopepp.study.paths import ROOT, SNAKEFILE


@click.command("run", context_settings={"ignore_unknown_options": True})
@click.argument("arguments", nargs=-1, type=click.UNPROCESSED)
def run_workflow(arguments: tuple[str, ...]) -> None:
    """Run the workflow in the current directory. ARGUMENTS are passed to Snakemake.

    The targets are all (the study in config/config.yaml, or else the paper's), demo, claims,
    verify, verify_claims, leaderboard, benchmark, corpus, classification and export. `--profile
    slurm` and `--profile cluster-generic` select the bundled profiles.

    \b
    Examples:
      hopepp run --cores 2 demo
      hopepp run --cores 8 --configfile other.yaml
    """
    argv = list(arguments)
    for index, argument in enumerate(argv[1:], 1):
        bundled_profile = ROOT / "workflow" / "profiles" / argument
        if (
            argv[index - 1] == "--profile"
            and bundled_profile.is_dir()
            and not Path(argument).exists()
        ):
            argv[index] = str(bundled_profile)
    os.execv(sys.executable, [sys.executable, "-m", "snakemake", "--snakefile", SNAKEFILE, *argv])
