"""The constants that a fitted ensemble's scores depend on, as a model file stores them."""

from dataclasses import dataclass, fields
from typing import Any

from pydantic import TypeAdapter, ValidationError

from hopepp.backends.cpu.vector_blocks import CACHED_ROWS
from hopepp.errors import HopeppError
from hopepp.features.attribute_encoding import AttributeEncoder
from hopepp.features.registry import FEATURE_GROUPS, Constants
from hopepp.sampling.hard_negatives import MIXTURE_WEIGHTS


@dataclass(frozen=True)
class ScoringConstants:
    """The settings of training that scores correct for, and those of scoring itself.

    Attributes:
        fold_divisor: A fold holds out the edge count divided by this.
        same_side_score: Below the score of any pair that could be linked.
        max_unordered_nodes: A larger graph is reordered by community, for cache locality.
    """

    version: int = 1
    mixture_weights: tuple[float, float, float, float] = MIXTURE_WEIGHTS
    fold_divisor: int = 10
    negatives_per_edge: int = 3
    cold_start_negatives_per_edge: int = 5
    same_side_score: float = -30.0
    max_unordered_nodes: int = CACHED_ROWS


REQUIRED_SECTIONS = {"scoring": ScoringConstants, "encoding": AttributeEncoder}


def get_default_constants() -> dict[str, dict[str, Any]]:
    return {
        name: {field.name: field.default for field in fields(section) if field.name != "context"}
        for name, section in (REQUIRED_SECTIONS | FEATURE_GROUPS).items()
    }


def check_constants(constants: Constants) -> None:
    """Raise `HopeppError` if stored constants are incomplete, invalid or too new."""
    defaults, sections = get_default_constants(), REQUIRED_SECTIONS | FEATURE_GROUPS
    for name in dict.fromkeys([*REQUIRED_SECTIONS, *constants]):
        stored, expected = constants.get(name, {}), defaults.get(name, {"version": 0})
        if stored.get("version", 0) > expected["version"] or stored.keys() - expected.keys():
            raise HopeppError(f"its {name!r} features come from a newer hopepp; upgrade")
        if missing := sorted(expected.keys() - stored.keys()):
            raise HopeppError(f"it lacks the constants {missing} of {name!r}; fit it again")
        types: dict[str, Any] = {field.name: field.type for field in fields(sections[name])}
        for key, value in stored.items():
            try:
                TypeAdapter(types[key]).validate_python(value)
            except ValidationError:
                raise HopeppError(f"its {name}.{key} is invalid: {value!r}; fit it again") from None
