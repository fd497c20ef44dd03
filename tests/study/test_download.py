"""Downloads from a real server on loopback."""

import gzip
import hashlib
import threading
import time
from collections import Counter
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from hopepp import HopeppError
from hopepp.study import download
from hopepp.study.download import fetch_file

BODY = b"a b\nb c\n" * 100
SHA256 = hashlib.sha256(BODY).hexdigest()
COMPRESSED = gzip.compress(BODY, mtime=0)

BODIES = {
    "wrong-checksum": BODY[::-1],
    "html": b"<!DOCTYPE html><title>Sign in</title>",
    "empty": b"",
    "gzip-empty": gzip.compress(b""),
    "gzip-html": gzip.compress(b"<html>Sign in</html>"),
    "meta-refresh-html": b'<meta http-equiv="refresh" content="0">',
    "gzip": COMPRESSED,
    "gzip-twice": gzip.compress(COMPRESSED),
    "gzip-oversized": gzip.compress(BODY * 1000),
}
HEADERS = {
    "mislabelled": {"Content-Type": "text/html"},
    "retry-after": {"Retry-After": "7"},
    "long-retry-after": {"Retry-After": "86400"},
    "invalid-retry-after": {"Retry-After": "soon"},
    **{
        scenario: {"Content-Encoding": "gzip"}
        for scenario in ("gzip", "gzip-twice", "gzip-oversized")
    },
}


class Handler(BaseHTTPRequestHandler):
    """The first path segment lists one scenario per request; the last scenario repeats."""

    def do_GET(self):
        scenarios = self.path.split("/")[1].split(",")
        scenario = scenarios[min(self.server.request_counts[self.path], len(scenarios) - 1)]
        self.server.request_counts[self.path] += 1
        body, headers = BODIES.get(scenario, BODY), HEADERS.get(scenario, {})
        self.send_response(
            int(scenario) if scenario.isdecimal() else 503 if "Retry-After" in headers else 200
        )
        self.send_header("Location", "/ok/edges.txt")
        for name, value in headers.items():
            self.send_header(name, value)
        if scenario != "unbounded":
            self.send_header("Content-Length", len(body))
        self.end_headers()
        with suppress(ConnectionError):
            self.wfile.write(body[:99] if scenario in ("truncated", "timeout") else body)
            for _ in range(100_000 if scenario == "unbounded" else 0):
                self.wfile.write(BODY)
        if scenario == "timeout":
            self.server.shutdown_event.wait(10)

    def log_message(self, *_):
        pass


@pytest.fixture
def server(monkeypatch):
    monkeypatch.delenv(download.MIRROR_VARIABLE, raising=False)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr(time, "sleep", lambda seconds: None)
    monkeypatch.setattr(download, "TIMEOUT", 0.5)
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.request_counts, server.shutdown_event = Counter(), threading.Event()
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown_event.set()
        server.shutdown()


@pytest.mark.parametrize(
    "scenarios",
    [
        "ok",
        "302",
        "429,500,ok",
        "202,ok",
        "truncated,ok",
        "timeout,ok",
        "invalid-retry-after,ok",
        "mislabelled",
        "gzip",
    ],
)
def test_download_retries_transient_errors(server, tmp_path, scenarios):
    fetch_file(f"{server.url}/{scenarios}/edges.txt", SHA256, "edges.txt", tmp_path / "cached")
    assert (tmp_path / "cached").read_bytes() == BODY


@pytest.mark.parametrize(
    ("scenario", "reason", "expected_requests"),
    [
        ("404", "the server returned HTTP 404", 1),
        ("202", "the server returned HTTP 202", 4),
        ("429", "the server returned HTTP 429", 4),
        ("500", "the server returned HTTP 500", 4),
        ("truncated", "IncompleteRead", 4),
        ("timeout", "timed out", 4),
        ("wrong-checksum", "its SHA-256 is", 1),
        ("html", "an HTML page", 1),
        ("empty", "it is empty", 1),
        ("long-retry-after", "above the limit of 300 s", 1),
        ("gzip-oversized", "larger than the limit", 1),
        ("unbounded", "larger than the limit", 1),
    ],
)
def test_download_reports_permanent_errors_and_leaves_no_file(
    server, tmp_path, scenario, reason, expected_requests
):
    with pytest.raises(HopeppError, match=reason) as error:
        fetch_file(
            f"{server.url}/{scenario}/edges.txt",
            SHA256,
            "edges.txt",
            tmp_path / "cached",
            max_bytes=10**5,
        )
    assert all(
        fragment in str(error.value)
        for fragment in ("edges.txt", str(tmp_path / "cached"), "`demo`")
    )
    assert server.request_counts.total() == expected_requests and not list(tmp_path.iterdir())


@pytest.mark.parametrize("scenario", ["gzip", "gzip-twice"])
@pytest.mark.parametrize("sha256", [hashlib.sha256(COMPRESSED).hexdigest(), None])
def test_download_preserves_published_gzip_file(server, tmp_path, scenario, sha256):
    fetch_file(f"{server.url}/{scenario}/edges.gz", sha256, "edges.gz", tmp_path / "edges.gz")
    assert (tmp_path / "edges.gz").read_bytes() == COMPRESSED


@pytest.mark.parametrize(
    "scenario", ["empty", "html", "gzip-empty", "gzip-html", "meta-refresh-html"]
)
def test_download_rejects_empty_or_html_content_without_checksum(server, tmp_path, scenario):
    with pytest.raises(HopeppError, match="is empty" if "empty" in scenario else "an HTML page"):
        fetch_file(f"{server.url}/{scenario}/edges.txt", None, "edges.txt", tmp_path / "cached")
    assert not list(tmp_path.iterdir())
    (tmp_path / "cached").write_bytes(BODIES[scenario])
    fetch_file(f"{server.url}/mislabelled/edges.txt", None, "edges.txt", tmp_path / "cached")
    assert (tmp_path / "cached").read_bytes() == BODY


def test_download_honours_retry_after_header(server, tmp_path, monkeypatch):
    delays = []
    monkeypatch.setattr(time, "sleep", delays.append)
    fetch_file(f"{server.url}/retry-after,ok/edges.txt", SHA256, "edges.txt", tmp_path / "cached")
    assert delays == [7]


def test_download_reuses_valid_cache_and_replaces_corrupt_cache(server, tmp_path):
    for content, expected_requests in ((BODY, 0), (BODY[:-1], 1)):
        (tmp_path / "cached").write_bytes(content)
        fetch_file(f"{server.url}/ok/edges.txt", SHA256, "edges.txt", tmp_path / "cached")
        assert (
            tmp_path / "cached"
        ).read_bytes() == BODY and server.request_counts.total() == expected_requests


def test_mirror_replaces_url_host(server, tmp_path, monkeypatch):
    (tmp_path / "edges.txt").write_bytes(BODY)
    for index, mirror in enumerate([f"{server.url}/ok/", str(tmp_path)]):
        monkeypatch.setenv(download.MIRROR_VARIABLE, mirror)
        fetch_file(f"{server.url}/404/edges.txt", SHA256, "edges.txt", tmp_path / f"cached{index}")
        assert (tmp_path / f"cached{index}").read_bytes() == BODY
    assert list(server.request_counts) == ["/ok/edges.txt"]
    with pytest.raises(HopeppError, match=r"cannot get other\.txt .* No such file"):
        fetch_file(f"{server.url}/ok/other.txt", SHA256, "other.txt", tmp_path / "other")
