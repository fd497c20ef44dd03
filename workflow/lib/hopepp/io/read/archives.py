"""Extraction of a single data file from a zip or tar archive."""

import io
import re
import tarfile
import zipfile
from pathlib import PurePosixPath
from typing import IO

from hopepp.errors import HopeppError

# Workbooks and .npz files are also zip archives, but are not extracted.
WORKBOOK_MEMBERS = {"[Content_Types].xml", "mimetype"}
# Metadata files distributed with a network. KONECT's have the prefixes meta, ent and rel.
METADATA_FILE_PATTERN = re.compile(
    r"\..*|.*\.(html?|md|pdf|bib|cff|png|jpg)|citation(\.txt)?"
    r"|(?!.*\.([ct]sv|parquet|xlsx)$)(readme|(licen[cs]e|changelog)(?![a-z])|(meta|ent|rel)\.).*",
    re.IGNORECASE,
)
MAX_LISTED_MEMBERS = 10


def open_member(data: bytes, key: str | None) -> tuple[str, IO[bytes] | None] | None:
    """Return the name and stream of the member `key`, or of the only data file.

    Return None if `data` is not an archive.
    """
    if data.startswith(b"PK\x03\x04"):
        zip_file = zipfile.ZipFile(io.BytesIO(data))
        names = [member.filename for member in zip_file.infolist() if not member.is_dir()]
        if WORKBOOK_MEMBERS & set(names) or all(name.endswith(".npy") for name in names):
            return None
        name = _select_member(names, key)
        return name, zip_file.open(name)
    if data[257:263] in (b"ustar\0", b"ustar "):
        tar_file = tarfile.open(fileobj=io.BytesIO(data))  # noqa: SIM115 - in-memory buffer.
        name = _select_member([member.name for member in tar_file if member.isfile()], key)
        return name, tar_file.extractfile(name)
    return None


def _select_member(names: list[str], key: str | None) -> str:
    data_files = [
        name for name in names if not METADATA_FILE_PATTERN.fullmatch(PurePosixPath(name).name)
    ]
    matches = (
        [name for name in names if key in (name, PurePosixPath(name).name)] if key else data_files
    )
    if len(matches) == 1:
        return matches[0]
    if not data_files:
        raise HopeppError("the archive contains no data file")
    problem = (
        f"--key {key!r} does not match exactly one file"
        if key
        else f"the archive has {len(data_files)} data files"
    )
    raise HopeppError(f"{problem}; choose --key from: {', '.join(data_files[:MAX_LISTED_MEMBERS])}")
