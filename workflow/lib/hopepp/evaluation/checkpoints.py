"""The measurements of an interrupted evaluation, each under a hash of all that determines it."""

import hashlib
import json
from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path

import numpy as np

from hopepp import __version__
from hopepp.evaluation.protocols import Protocol
from hopepp.evaluation.runner import Row, SplitEvaluator
from hopepp.graph.serialisation import serialise_graph
from hopepp.methods.registry import USER_CODE_KINDS, NamedMethod
from hopepp.runtime.atomic import write_text
from hopepp.runtime.messages import log
from hopepp.runtime.paths import FilePath
from hopepp.sampling.split import Split

FORMAT_VERSION = 1
SUFFIX = ".checkpoint.json"


class ResumingEvaluator(SplitEvaluator):
    """Stores each method's rows in `directory`, if any, and returns those that are there already.

    A method that runs the user's code or reads their vectors always runs again: those may change.
    """

    def __init__(
        self,
        directory: FilePath | None,
        dataset: str,
        split: Split,
        protocols: Sequence[Protocol],
        keeps_scores: bool,
    ) -> None:
        super().__init__(dataset, split, protocols, keeps_scores)
        self._directory, self._protocols = directory, protocols

    def resume_method(self, named: NamedMethod, dims: Sequence[int]) -> Iterable[Row]:
        if self._directory is None or named.kind in USER_CODE_KINDS:
            return self.evaluate_method(named, dims)
        key = hashlib.sha256(repr((self._split_hash, named.spec, list(dims))).encode()).hexdigest()
        if (path := Path(self._directory, f"{key[:32]}{SUFFIX}")).exists():
            log.info("repeat %d of %s is from an interrupted run", self.split.repeat, named.name)
            return json.loads(path.read_bytes())["rows"]
        rows = list(self.evaluate_method(named, dims))
        content = {"format_version": FORMAT_VERSION, "rows": rows}
        write_text(path, json.dumps(content, default=np.generic.item))
        return rows

    @cached_property
    def _split_hash(self) -> str:
        versions, split = (FORMAT_VERSION, __version__), self.split
        digest = hashlib.sha256(
            repr((versions, self.dataset, self._protocols, self.keeps_scores)).encode()
        )
        fields = {key: getattr(split, key) for key in split.__dataclass_fields__ if key != "train"}
        for key, value in (serialise_graph(split.train) | fields).items():
            is_array = isinstance(value, np.ndarray)
            digest.update(repr((key, (value.shape, value.dtype) if is_array else value)).encode())
            digest.update(value.tobytes() if is_array else b"")
        return digest.hexdigest()


def remove_checkpoints(directory: FilePath) -> None:
    """Delete the checkpoints in `directory`, and then `directory` if it is empty."""
    for path in Path(directory).glob(f"*{SUFFIX}"):
        path.unlink()
    with suppress(OSError):
        Path(directory).rmdir()
