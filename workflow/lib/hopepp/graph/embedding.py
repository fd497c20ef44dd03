"""Node vectors."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np


@dataclass(frozen=True)
class Embedding:
    """One row of `vectors` per node.

    With singular values, the rows are [U√Σ, V√Σ]: a source half and a target half. Without them,
    a node has one vector for both roles. `parameters` are those that `method` used, including any
    that it derived from the graph.
    """

    vectors: np.ndarray
    singular_values: np.ndarray | None = None
    parameters: Mapping[str, Any] = field(default_factory=dict)
    method: str = ""

    @property
    def dim(self) -> int:
        return self.vectors.shape[1]

    @property
    def source(self) -> np.ndarray:
        return self.vectors if self.singular_values is None else self.vectors[:, : self.dim // 2]

    @property
    def target(self) -> np.ndarray:
        return self.vectors if self.singular_values is None else self.vectors[:, self.dim // 2 :]

    @property
    def column_names(self) -> list[str]:
        halves = ["x"] if self.singular_values is None else ["source", "target"]
        return [f"{half}_{index}" for half in halves for index in range(self.dim // len(halves))]

    def truncate_dimensions(self, dim: int) -> "Embedding":
        """Return the embedding at a lower `dim`: a truncated SVD is a prefix of a longer one."""
        assert self.singular_values is not None
        halves = [self.source[:, : dim // 2], self.target[:, : dim // 2]]
        return Embedding(np.hstack(halves), self.singular_values[: dim // 2])

    def to_arrays(self) -> dict[str, Any]:
        """Return the arrays of an .npz vector file or stage file."""
        values = np.empty(0) if self.singular_values is None else self.singular_values
        origin = {"method": self.method, "parameters": json.dumps(self.parameters)}
        return {"embedding": self.vectors, "singular_values": values, **origin}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Any]) -> "Embedding":
        values, parameters = arrays["singular_values"], json.loads(str(arrays["parameters"]))
        values = values if len(values) else None
        return cls(arrays["embedding"], values, parameters, str(arrays["method"]))
