"""Logging, error handling and output recording shared by all scripts."""

import gc
import logging
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from hopepp.errors import HopeppError
from hopepp.runtime.limits import get_peak_memory
from hopepp.runtime.manifest import write_manifest
from hopepp.runtime.messages import log, set_log_handlers


def get_study_directory(snakemake: Any) -> Path:
    """Return results/<study>, including the `prefix` of a parent workflow's module."""
    return Path(re.split(rf"(?<=results/{snakemake.wildcards.study})/logs/", snakemake.log[0])[0])


@contextmanager
def run_job(snakemake: Any) -> Iterator[None]:
    """Log to the rule's log file, and record the job's outputs in the study's manifest.

    A `HopeppError` exits with status 1 and a one-line message, which also goes to stderr.
    """
    logging.raiseExceptions = False  # On a full disk, a logging error would mask the job's error.
    stderr_handler = logging.StreamHandler()
    stderr_handler.setLevel(logging.ERROR)
    set_log_handlers(logging.FileHandler(snakemake.log[0], "w", "utf-8"), stderr_handler)
    log.propagate = False
    try:
        yield
        if snakemake.wildcards.get("study"):
            write_manifest(get_study_directory(snakemake), snakemake.output)
    except HopeppError as error:
        wildcard_values = ", ".join(snakemake.wildcards)
        log.error(
            "Error in %s%s: %s",
            snakemake.rule,
            f" ({wildcard_values})" if wildcard_values else "",
            error,
        )
        sys.exit(1)
    except KeyboardInterrupt:
        sys.exit(130)
    gc.freeze()  # Skip the garbage collection at interpreter exit, which is slow.
    log.info("peak memory: %d MB", get_peak_memory() / 1e6)
