"""Manifests of job outputs, so that cleanup removes outdated outputs and no other files."""

import hashlib
import json
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path

from hopepp.runtime.atomic import write_json
from hopepp.runtime.checksums import compute_checksum
from hopepp.runtime.messages import log
from hopepp.runtime.paths import FilePath, identify_file

FORMAT_VERSION = 1
MANIFEST_DIRECTORY = ".receipts"


def write_manifest(output_directory: Path, outputs: Iterable[str | Path]) -> None:
    """Record the checksums of each output's files, except in work/, which is a persistent cache."""
    for output in map(Path, outputs):
        name = output.relative_to(output_directory)
        if name.parts[0] == "work":
            continue
        files = sorted(output.iterdir()) if output.is_dir() else [output]
        checksums = {
            str(file.relative_to(output_directory)): compute_checksum(file) for file in files
        }
        manifest = {"format_version": FORMAT_VERSION, "output": str(name), "sha256": checksums}
        key = hashlib.sha256(bytes(name)).hexdigest()[:16]
        write_json(output_directory / MANIFEST_DIRECTORY / f"{key}.json", manifest)


def is_recorded_output(output_directory: Path, file: Path) -> bool:
    """Return whether a manifest in `output_directory` lists `file`. Both must be resolved."""
    manifests = (
        json.loads(path.read_bytes())
        for path in (output_directory / MANIFEST_DIRECTORY).glob("[!.]*.json")
    )
    return any(
        output_directory / name == file for manifest in manifests for name in manifest["sha256"]
    )


def remove_outdated_outputs(
    output_directory: Path, is_outdated: Callable[[str], bool], inputs: Iterable[FilePath] = ()
) -> None:
    """Remove the outputs whose path satisfies `is_outdated`, except `inputs` and modified files."""
    protected = set(map(identify_file, inputs))
    for path in sorted((output_directory / MANIFEST_DIRECTORY).glob("[!.]*.json")):
        try:
            manifest = json.loads(path.read_bytes())
        except FileNotFoundError:  # A concurrent job removed it.
            continue
        output = output_directory / manifest["output"]
        if manifest["format_version"] > FORMAT_VERSION or not is_outdated(str(output)):
            continue
        for name, sha256 in manifest["sha256"].items():
            file = output_directory / name
            if (
                file.is_file()
                and identify_file(file) not in protected
                and compute_checksum(file) == sha256
            ):
                file.unlink(missing_ok=True)
                log.info("removed %s, which is out of date", file)
        with suppress(OSError):  # It is not a directory, or it contains user files.
            (output / ".snakemake_timestamp").unlink(missing_ok=True)
            output.rmdir()
        path.unlink(missing_ok=True)
