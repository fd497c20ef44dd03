"""Embeddings made by another tool."""

import shlex
import subprocess
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import ClassVar, Self

import numpy as np
from pydantic import model_validator

from hopepp.errors import HopeppError
from hopepp.graph.embedding import Embedding
from hopepp.graph.graph import Graph
from hopepp.io.read.nodes.vectors import read_vectors
from hopepp.io.write.training_graphs import write_edges
from hopepp.methods.base import Embedder


class External(Embedder):
    """Another tool's vectors, from its `command` or from `vectors` files. Scored by dot product."""

    title: ClassVar[str] = "External"
    command: str | None = None
    vectors: str | None = None

    @model_validator(mode="after")
    def _check_source(self) -> Self:
        if (self.command is None) == (self.vectors is None):
            raise HopeppError("give either a command or vectors")
        if self.command and not ("{graph}" in self.command and "{vectors}" in self.command):
            raise HopeppError("the command must read {graph} and write {vectors}")
        return self

    def resolve_for_split(self, dataset: str, repeat: int) -> Self:
        if self.vectors is None:
            return self
        if "{repeat}" not in self.vectors:
            raise HopeppError(
                f"{self.vectors}: the path needs {{repeat}}, since vectors made from the whole "
                "graph have seen the test edges; make them from each exported training graph"
            )
        path = _fill_template(self.vectors, dataset=dataset, repeat=repeat)
        return self.model_copy(update={"vectors": path})

    def list_files(self, dims: Sequence[int]) -> list[Path]:
        return [Path(_fill_template(self.vectors, dim=dim)) for dim in dims] if self.vectors else []

    def _compute_embedding(self, graph: Graph, dim: int, seed: int | None) -> Embedding:
        if self.vectors is not None:
            vectors = read_vectors(self.list_files([dim])[0], graph)
        else:
            # Every tool can read integer names.
            numbered = graph.replace_fields(names=np.arange(graph.n_nodes))
            with tempfile.TemporaryDirectory() as directory:
                edges, path = Path(directory, "graph.edgelist"), Path(directory, "vectors.txt")
                write_edges(edges, numbered, is_plain=True)
                self._run_command(graph=edges, vectors=path, dim=dim, seed=seed or 0)
                vectors = read_vectors(path, numbered)
        if vectors.shape[1] != dim:
            raise HopeppError(
                f"{self.vectors or self.command}: the vectors have {vectors.shape[1]} dimensions, "
                f"not {dim}; ask for that dimension"
            )
        return Embedding(vectors)

    def _run_command(self, **fields: object) -> None:
        # No shell sees the command, so each substituted value stays one argument.
        try:
            arguments = [
                _fill_template(argument, **fields) for argument in shlex.split(self.command or "")
            ]
            process = subprocess.run(arguments, capture_output=True, text=True, errors="replace")
        except (OSError, ValueError) as error:
            raise HopeppError(f"cannot run {self.command!r}: {error}") from None
        if process.returncode:
            message = process.stderr[-500:].strip()
            raise HopeppError(f"{self.command!r} ended with status {process.returncode}: {message}")


def _fill_template(template: str, **fields: object) -> str:
    for name, value in fields.items():
        template = template.replace(f"{{{name}}}", str(value))
    return template
