"""Evaluation config shared by the CLI, the API and the workflow."""

from collections.abc import Iterable
from typing import Any

from pydantic import Field, NonNegativeInt, PositiveInt, field_validator

from hopepp.errors import HopeppError, check_has_effect
from hopepp.evaluation.protocols import Protocol
from hopepp.methods.heuristics import Baseline
from hopepp.methods.parameters import DIM
from hopepp.methods.registry import NamedMethod, list_method_names
from hopepp.runtime.limits import MAX_NODES
from hopepp.runtime.validation import Fraction, Settings, check_unique_names

LINK_METHODS = ("hopepp", "rwr", "katz", *list_method_names(Baseline), "ensemble")
REPEATS, TEST_FRACTION, LABEL_FRACTIONS = 10, 0.2, (0.1, 0.3, 0.5, 0.7, 0.9)


class EvaluationConfig(Settings):
    dims: tuple[PositiveInt, ...] = Field((16, DIM), min_length=1)
    protocols: tuple[Protocol, ...] = Field((Protocol(name="standard"),), min_length=1)
    repeats: int = Field(REPEATS, ge=1, le=1000)
    test_fraction: Fraction = TEST_FRACTION
    label_fractions: tuple[Fraction, ...] = Field(LABEL_FRACTIONS, min_length=1)
    seed: NonNegativeInt = 0

    @field_validator("dims", "label_fractions")
    @classmethod
    def _sort_unique_values(cls, values: tuple[Any, ...]) -> tuple[Any, ...]:
        return tuple(sorted(set(values)))

    @field_validator("protocols")
    @classmethod
    def _check_names(cls, protocols: tuple[Protocol, ...]) -> tuple[Protocol, ...]:
        check_unique_names("protocols", (protocol.name for protocol in protocols))
        for other in (protocol for protocol in protocols if protocol.hides != protocols[0].hides):
            raise HopeppError(
                f"{other.name} needs splits of its own, unlike those of {protocols[0].name}; run "
                "it separately"
            )
        return protocols

    @property
    def split_settings(self) -> dict[str, Any]:
        values = self.model_dump(include={"repeats", "test_fraction", "seed"})
        return values | {"hides": self.protocols[0].hides}

    def check_negatives_are_used(self) -> None:
        is_used = any(protocol.uses_given_negatives for protocol in self.protocols)
        names = ", ".join(protocol.name for protocol in self.protocols)
        check_has_effect(is_used, "a list of negatives", f"on {names}")

    def check_dims(self, methods: Iterable[NamedMethod], n_nodes: int = MAX_NODES) -> None:
        """Reject an invalid dimension before any work is done."""
        for named in methods:
            for dim in self.dims if named.has_vectors else ():
                named.embedder.check_dim(dim, n_nodes)
