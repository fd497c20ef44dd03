"""Download, validate and cache data files."""

import gzip
import os
import re
import shutil
import time
import zlib
from collections.abc import Iterable
from contextlib import suppress
from functools import partial
from pathlib import Path
from urllib.parse import quote

import requests
import urllib3

from hopepp.errors import HopeppError
from hopepp.runtime.atomic import open_atomic_path
from hopepp.runtime.checksums import compute_checksum
from hopepp.runtime.messages import log
from hopepp.runtime.progress import show_progress

MIRROR_VARIABLE = "HOPEPP_DATA_MIRROR"
TIMEOUT = 30.0  # Connect and read timeout, in seconds.
MAX_RETRY_AFTER = 300  # The longest Retry-After delay that is honoured, in seconds.
MAX_BYTES = 8 * 10**9
CHUNK_SIZE = 2**16
RETRY = urllib3.Retry(total=3, backoff_factor=1, status_forcelist=[202, 408, 429, *range(500, 600)])
HTML_PATTERN = (
    rb"(\xef\xbb\xbf)?\s*(<\?xml[^>]*>\s*)?(?><!--.*?-->\s*)*"
    rb"<(!doctype html|html|head|body|meta|title|script|link|style|div|h1|p|a)[\s>]"
)
GZIP_MAGIC = b"\x1f\x8b"


def fetch_file(
    url: str, sha256: str | None, name: str, cache_path: str | Path, max_bytes: int = MAX_BYTES
) -> None:
    """Download `url` to `cache_path`, unless a valid file is already there.

    Args:
        sha256: The expected checksum. If None, only empty files and HTML pages are rejected.
        name: The file's name on the mirror, which replaces `url` if HOPEPP_DATA_MIRROR is set.
        max_bytes: The size limit of a download, which also applies after decompression.

    Raises:
        HopeppError: If the transfer fails after all retries, or the content is invalid.
    """
    if Path(cache_path).is_file():
        if (content_error := _find_content_error(Path(cache_path), sha256)) is None:
            log.info("using %s", cache_path)
            return
        log.warning("%s: %s; fetching it again", cache_path, content_error)

    mirror = os.environ.get(MIRROR_VARIABLE)
    location = url
    if mirror:
        location = (
            f"{mirror.rstrip('/')}/{quote(name)}" if "://" in mirror else str(Path(mirror, name))
        )
    with open_atomic_path(cache_path) as temporary_path:
        try:
            if "://" in location:
                _download_with_retries(location, temporary_path, sha256, max_bytes)
            else:
                shutil.copyfile(location, temporary_path)
            if content_error := _find_content_error(temporary_path, sha256):
                raise HopeppError(content_error)
        except (OSError, EOFError, zlib.error, urllib3.exceptions.HTTPError, HopeppError) as error:
            raise HopeppError(
                f"cannot get {name} from {location}: {_describe_error(error)}. Copy the file to "
                f"{cache_path}, or set {MIRROR_VARIABLE} to a directory that contains it. "
                "The `demo` target needs no network."
            ) from None
    log.info("fetched %s from %s", cache_path, location)


def create_rule_output(cache_path: str, sha256: str | None, output: str) -> None:
    """Create the download rule's `output` from the file at `cache_path`.

    With `sha256`, it is a copy, so the verified content cannot change. Without it, it is a
    symlink, so that the user can replace the cached file.
    """
    if sha256:
        with open_atomic_path(output) as temporary_path:
            shutil.copyfile(cache_path, temporary_path)
    else:
        Path(output).symlink_to(
            os.path.relpath(Path(cache_path).resolve(), Path(output).parent.resolve())
        )


def _find_content_error(file: Path, sha256: str | None) -> str | None:
    """Return why `file` is invalid, or None. Content-Type is ignored, since it is often wrong."""
    if sha256 and (actual_sha256 := compute_checksum(file)) == sha256.lower():
        return None
    with file.open("rb") as stream:
        head = stream.read(CHUNK_SIZE)
    if head.startswith(GZIP_MAGIC):
        with suppress(zlib.error):
            head = zlib.decompressobj(wbits=31).decompress(head, CHUNK_SIZE)
    if not head.strip():
        return "it is empty"
    if re.match(HTML_PATTERN, head, re.IGNORECASE | re.DOTALL):
        return "it is an HTML page, not a data file"
    return f"its SHA-256 is {actual_sha256}, not {sha256}" if sha256 else None


def _download_with_retries(
    url: str, temporary_path: Path, sha256: str | None, max_bytes: int
) -> None:
    # An HTTPAdapter retries only until the headers arrive, but reading the body can fail too.
    retry = RETRY
    while True:
        response = None
        try:
            with requests.get(
                url, headers={"Accept-Encoding": "identity"}, stream=True, timeout=TIMEOUT
            ) as response:
                if response.status_code != requests.codes.ok:  # Including 202 Accepted.
                    raise requests.HTTPError(response=response)
                return _save_response(response, temporary_path, sha256, max_bytes)
        except (requests.RequestException, urllib3.exceptions.HTTPError) as error:
            if not retry.total or not _is_retryable(error):
                raise
        retry = retry.increment()
        if (retry_after := _get_retry_after(response)) > MAX_RETRY_AFTER:
            raise HopeppError(
                f"the server's Retry-After is {retry_after:.0f} s, above the limit of "
                f"{MAX_RETRY_AFTER} s; try again later"
            )
        time.sleep(max(retry_after, retry.get_backoff_time()))


def _get_retry_after(response: requests.Response | None) -> float:
    """Return the Retry-After delay in seconds, or 0 if the header is absent or malformed."""
    with suppress(urllib3.exceptions.InvalidHeader):
        return 0 if response is None else RETRY.get_retry_after(response.raw) or 0
    return 0


def _is_retryable(error: Exception) -> bool:
    if isinstance(error, requests.HTTPError) and error.response is not None:
        return RETRY.is_retry("GET", error.response.status_code)
    return isinstance(
        error, requests.ConnectionError | requests.Timeout | urllib3.exceptions.HTTPError
    )


def _save_response(
    response: requests.Response, temporary_path: Path, sha256: str | None, max_bytes: int
) -> None:
    length = response.headers.get("Content-Length", "")
    total_bytes = int(length) if length.isdecimal() else 0
    _check_size(total_bytes, max_bytes)
    is_gzip_encoded = response.headers.get("Content-Encoding", "").lower() in ("gzip", "x-gzip")
    _write_chunks(
        response.raw.stream(CHUNK_SIZE, decode_content=not is_gzip_encoded),
        temporary_path,
        total_bytes,
        max_bytes,
    )
    if is_gzip_encoded and not _is_published_as_gzip(temporary_path, sha256):
        with (
            gzip.open(temporary_path) as compressed,
            open_atomic_path(temporary_path) as decompressed_path,
        ):
            _write_chunks(
                iter(partial(compressed.read, CHUNK_SIZE), b""), decompressed_path, 0, max_bytes
            )


def _is_published_as_gzip(file: Path, sha256: str | None) -> bool:
    """Return whether the gzip layer of `file` is part of the published file.

    Servers send `Content-Encoding: gzip` both for a .gz file and for transfer compression.
    """
    if sha256:
        return compute_checksum(file) == sha256.lower()
    with gzip.open(file) as compressed:
        return file.name.endswith((".gz", ".tgz")) and compressed.read(2) != GZIP_MAGIC


def _write_chunks(chunks: Iterable[bytes], path: Path, total_bytes: int, max_bytes: int) -> None:
    progress_bar = show_progress(label="downloading", total=total_bytes, unit="B", unit_scale=True)
    with progress_bar, path.open("wb") as file:
        for chunk in chunks:
            _check_size(file.tell() + len(chunk), max_bytes)
            progress_bar.update(file.write(chunk))


def _check_size(n_bytes: int, max_bytes: int) -> None:
    if n_bytes > max_bytes:
        raise HopeppError(f"it is larger than the limit of {max_bytes:,} bytes")


def _describe_error(error: BaseException) -> str:
    if isinstance(error, requests.HTTPError) and error.response is not None:
        return f"the server returned HTTP {error.response.status_code} {error.response.reason}"
    while cause := error.__cause__ or error.__context__:  # The root cause is the most specific.
        error = cause
    return getattr(error, "strerror", None) or str(error)
