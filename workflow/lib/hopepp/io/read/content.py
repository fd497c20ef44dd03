"""Loading, decompression and decoding of an input, and translation of read errors."""

import bz2
import gzip
import io
import lzma
import os
import re
import sys
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

lazy from charset_normalizer import from_bytes

from hopepp.errors import HopeppError
from hopepp.io.read.archives import open_member
from hopepp.runtime.limits import check_memory
from hopepp.runtime.messages import log
from hopepp.runtime.paths import FilePath

DECOMPRESSORS: dict[bytes, Callable[..., Any]] = {
    rb"\x1f\x8b": gzip.open,
    rb"BZh[1-9]1AY": bz2.open,
    rb"\xfd7zXZ": lzma.open,
}
DECOMPRESSION_ERRORS = (
    EOFError,
    zlib.error,
    lzma.LZMAError,
    gzip.BadGzipFile,
    zipfile.BadZipFile,
    tarfile.ReadError,
)
BINARY_SIGNATURE = rb"PK\x03\x04|PAR1[\x00-\x19]|MATLAB \d\.\d MAT|\xd0\xcf\x11\xe0|\x93NUMPY"
XML_ENCODING = rb"""(?i)\s*<\?xml[^>]*encoding=["'](?!utf)([\w.-]+)"""
ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp1252"]
# Common UTF-8 sequences that are implausible as Windows-1252, such as "Ã©".
UTF8_SEQUENCE = rb"[\xc2-\xc5\xce-\xd1][\x80-\xbf]|[\xe2-\xe7][\x80-\xbf]{2}"
NOT_TEXT = "the content is neither text nor a known format; save it as UTF-8, or pass --encoding"
BLOCK_BYTES = 1 << 24
MEMORY_PER_BYTE = 4  # The bytes, the parsed columns and the edge arrays coexist in memory.


@dataclass(frozen=True)
class Content:
    """Decompressed bytes of an input. Text is UTF-8 with no byte-order mark.

    Attributes:
        suffix: Lower-case file suffix, excluding any compression suffix.
        member: Name of the extracted file, if the input is an archive.
    """

    data: bytes
    suffix: str
    member: str | None = None

    @property
    def is_zip(self) -> bool:
        return self.data.startswith(b"PK\x03\x04")

    @property
    def is_npz(self) -> bool:
        return self.is_zip and all(name.endswith(".npy") for name in self.list_zip_members())

    @property
    def is_parquet(self) -> bool:
        return self.data.startswith(b"PAR1") and self.data.endswith(b"PAR1")

    @property
    def is_mat(self) -> bool:
        return self.data.startswith(b"MATLAB ") or self.suffix == ".mat"

    def normalise_text(self) -> bytes:
        """Return the text with LF line endings; raise `HopeppError` if it is not data."""
        if b"\0" in (data := self.data):
            raise HopeppError(NOT_TEXT)
        if re.match(rb"\s*(<\?xml[^>]*>\s*)?<(!doctype html|html|head|body)\b", data, re.I):
            raise HopeppError("the content is a web page, not data; download the raw file again")
        if data.startswith(b"version https://git-lfs"):
            raise HopeppError(
                "the content is a Git LFS pointer, not data; fetch it with `git lfs pull`"
            )
        return data.replace(b"\r\n", b"\n").replace(b"\r", b"\n") if b"\r" in data else data

    def list_zip_members(self) -> list[str]:
        """Return the member names of a zip file (.npz, .xlsx), if its content fits in memory."""
        members = zipfile.ZipFile(io.BytesIO(self.data)).infolist()
        _check_input_size(sum(member.file_size for member in members))
        return [member.filename for member in members]


def load_content(path: FilePath, key: str | None = None, encoding: str | None = None) -> Content:
    """Read and decompress an input, and convert it to UTF-8 unless its format is binary.

    Args:
        path: A file, a pipe, or "-" for standard input.
        key: The member to extract, if the input is an archive.
        encoding: The text encoding; None detects one of `ENCODINGS`.

    Raises:
        HopeppError: If the input is empty, undecodable or exceeds the memory limit, or no unique
            archive member is selected.
    """
    if path == "-":
        data = _read_stream(sys.stdin.buffer)
    else:
        with Path(path).open("rb") as stream:
            size = os.fstat(stream.fileno()).st_size
            _check_input_size(size)
            data = stream.read() if size else _read_stream(stream)
    data, member = _decompress_data(data), None
    if extracted := open_member(data, key):
        data, member = _decompress_data(_read_stream(extracted[1])), extracted[0]
    suffix = Path(re.sub(r"\.(gz|bz2|xz)$", "", (member or str(path)).lower())).suffix
    if suffix != ".mat" and not re.match(BINARY_SIGNATURE, data):  # MATLAB 4 has no signature.
        data = _convert_to_utf8(data, encoding)
    if not data or data.isspace():
        raise HopeppError("the input is empty; check the step that wrote it")
    return Content(data, suffix, member)


def _decompress_data(data: bytes) -> bytes:
    for signature, decompressor in DECOMPRESSORS.items():
        if re.match(signature, data):
            data = _read_stream(decompressor(io.BytesIO(data)))
    return data


def is_path(source: object) -> bool:
    return isinstance(source, str | os.PathLike)


def describe_path(path: FilePath) -> str:
    return "standard input" if path == "-" else str(path)


@contextmanager
def translate_read_errors(name: str) -> Iterator[None]:
    """Convert any exception to a `HopeppError` whose message is prefixed with `name`."""
    try:
        yield
    except HopeppError as error:
        raise HopeppError(f"{name}: {error}") from None
    except MemoryError:
        raise HopeppError(f"{name}: the input does not fit in memory; use a subgraph") from None
    except Warning:  # Raised only under the "error" warnings filter.
        raise
    except Exception as error:  # Third-party parsers raise arbitrary types on malformed input.
        if isinstance(error, OSError) and error.filename:
            raise HopeppError(
                f"{name}: {error.strerror}; pass the path of a readable file"
            ) from None
        reason = " ".join(str(error).split())[:200] or type(error).__name__
        if isinstance(error, DECOMPRESSION_ERRORS):
            problem = f"the file is corrupt or truncated ({reason}); download it again"
        else:
            problem = f"parsing failed ({reason}); check the file, or save it as an edge list"
        raise HopeppError(f"{name}: {problem}") from error


def _read_stream(stream: Any) -> bytes:
    """Read a stream of unknown length, checking the memory limit after each block."""
    buffer = io.BytesIO()
    while block := stream.read(BLOCK_BYTES):
        buffer.write(block)
        _check_input_size(buffer.tell())
    return buffer.getvalue()


def _check_input_size(n_bytes: int) -> None:
    check_memory(n_bytes * MEMORY_PER_BYTE, f"reading {n_bytes:,} bytes or more", "use a subgraph")


def _convert_to_utf8(data: bytes, encoding: str | None) -> bytes:
    declaration = re.match(XML_ENCODING, data)
    if encoding := encoding or (declaration[1].decode() if declaration else None):
        try:
            return data.decode(encoding).removeprefix("\ufeff").encode()
        except (LookupError, UnicodeError) as error:
            raise HopeppError(
                f"{error}; pass the file's encoding, as in --encoding cp1251"
            ) from None
    if data.isascii():  # Already UTF-8, so a large edge list is not copied.
        return data
    # The library's statistics are tuned for prose, and misjudge lists of names. A one-byte sample
    # disables them, so the result is the first of `ENCODINGS` that decodes the whole file.
    match = from_bytes(
        data,
        steps=1,
        chunk_size=1,
        threshold=10,
        cp_isolation=ENCODINGS,
        preemptive_behaviour=False,
    ).best()
    if match is None:
        raise HopeppError(NOT_TEXT)
    if (
        match.encoding == "cp1252"
        and b"\0" not in data
        and (utf8 := re.search(UTF8_SEQUENCE, data))
    ):
        raise HopeppError(
            f"line {len(data[: utf8.end()].splitlines())} appears to be UTF-8, but the file as a "
            "whole is not; save all of it as UTF-8, or pass its encoding, as in --encoding cp1252"
        )
    if match.encoding != "utf_8":
        log.info("the text is not UTF-8; read as %s; --encoding overrides that", match.encoding)
    return str(match).encode()
