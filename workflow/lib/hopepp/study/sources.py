"""The location of a study's data file: a local path or a URL."""

import hashlib
import re
from functools import cache
from pathlib import Path
from typing import Any, Self
from urllib.parse import unquote, urlsplit

import yaml
from pydantic import Field, model_validator

from hopepp.runtime.validation import Settings
from hopepp.study.paths import ROOT

MAX_REGISTERED_BYTES = 10**8  # Far above any registered file's size; bounds an endless response.


class Source(Settings):
    """A local or remote file. A string is shorthand for `path` or `url`."""

    path: str | None = None
    url: str | None = Field(None, pattern=r"^https?://")
    sha256: str | None = Field(None, pattern=r"^[0-9a-fA-F]{64}$")

    @model_validator(mode="before")
    @classmethod
    def _parse_shorthand(cls, value: Any) -> Any:
        return {"url" if "://" in value else "path": value} if isinstance(value, str) else value

    def resolve_path(self, directory: str) -> Self:
        """Return a copy with `path` joined to `directory`. `url` is used only if it is missing."""
        if self.path is None:
            return self
        path = str(Path(directory, Path(self.path).expanduser())) if directory else self.path
        if self.url and not Path(path).expanduser().is_file():
            return self.model_copy(update={"path": None})
        return self.model_copy(update={"path": path, "url": None})

    @property
    def file_name(self) -> str:
        """The last segment of `url`, which is also the file's name on a mirror."""
        name = Path(unquote(urlsplit(self.url or "").path)).name
        return name if name.strip(".") else "download"

    @property
    def download_key(self) -> str:
        """A sanitised relative path that is unique to `url` and `sha256`."""
        digest = hashlib.sha256(f"{self.url} {self.sha256}".encode()).hexdigest()[:12]
        return f"{digest}/{re.sub(r'[^A-Za-z0-9._-]', '_', self.file_name)[-100:]}"

    @property
    def local_file(self) -> str:
        """The expanded `path`, or the cache path of the download."""
        return (
            str(Path(self.path).expanduser()) if self.path else self.fetch_arguments["cache_path"]
        )

    @property
    def fetch_arguments(self) -> dict[str, Any]:
        """The keyword arguments of `fetch_file`. A registered file is cached under `file_name`."""
        arguments = {"url": self.url, "sha256": self.sha256, "name": self.file_name}
        entries = [
            entry for dataset in load_registry().values() for entry in (dataset, *dataset.values())
        ]
        registered = {
            (entry.get("url"), entry.get("sha256")) for entry in entries if isinstance(entry, dict)
        }
        if (self.url, self.sha256) in registered:
            return arguments | {
                "cache_path": f"resources/{self.file_name}",
                "max_bytes": MAX_REGISTERED_BYTES,
            }
        return arguments | {"cache_path": f"resources/downloads/{self.download_key}"}


@cache
def load_registry() -> dict[str, dict[str, Any]]:
    """Return the entries of resources/datasets.yaml, keyed by dataset name."""
    return yaml.safe_load((ROOT / "resources" / "datasets.yaml").read_bytes())
