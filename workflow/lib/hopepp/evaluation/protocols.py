"""Evaluation protocols and their presets."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal, Self

from pydantic import Field, NonNegativeInt, PositiveInt, model_validator

from hopepp.errors import HopeppError, check_has_effect
from hopepp.runtime.validation import Settings, format_unknown_name_error
from hopepp.sampling.registry import SPLITTERS

PRESETS: dict[str, dict[str, Any]] = {
    **{name: {"hides": name} for name in SPLITTERS if name not in ("edges", "nodes")},
    "standard": {},
    "paper": {"features": "dot", "classifier": "test", "isolated_nodes": "include"},
    "degree": {"negatives": "degree"},
    "ranking": {"negatives": "all"},
    "all_pairs": {"negatives": "all_pairs"},
    "pool": {"negatives": "pool"},
    "new_nodes": {"hides": "nodes"},
    "bionev": {
        "features": "concatenate",
        "unit_rows": True,
        "classifier": "train",
        "isolated_nodes": "include",
    },
}

# The options that only some kinds of negatives use, with their defaults.
OPTIONS: dict[str, dict[str, Any]] = {
    "all": {"ranked_nodes": 500, "top_k": (10, 100)},
    "all_pairs": {"max_pairs": 50_000_000, "top_k": (10, 100, 500, 1000)},
    "pool": {"top_k": (1, 10, 20, 50, 100)},
}


class Protocol(Settings):
    """A preset's name, or a mapping that changes a preset or the standard protocol.

    Attributes:
        hides: A key of `SPLITTERS`: random `edges`, or all edges of random `nodes`. Every test pair
            then has such a node.
        isolated_nodes: Whether a random split tests the nodes that it leaves without an edge.
            To `include` them lets a method score above chance on a sparse random graph.
        negatives: As many `uniform` or `degree`-matched non-edges as held-out edges, or `all` of
            a node's non-neighbours, against which each of its held-out edges is ranked. With
            `all_pairs` the edges are ranked among every non-edge, and with `pool` each is ranked
            among the negatives that were given or drawn.
        features: A pair's representation: the method's `own` score, or the `dot` product,
            `hadamard` product or `concatenate`d vectors of an embedding.
        unit_rows: Scale each vector to length 1 first.
        classifier: Fit a logistic regression on 80% of the `test` pairs and test on the rest, or on
            the `train`ing edges, or use `none`.
        ranked_nodes: Rank for a random sample of at most this many nodes.
        top_k: The cut-offs of Hits@k, recall@k and precision@k.
        max_pairs: With more non-edges than this, a sample stands for all but the best of them.
        negative_ratio: The `uniform` or `pool` negatives that are drawn per held-out edge.
    """

    name: str
    hides: str = "edges"
    isolated_nodes: Literal["exclude", "include"] = "exclude"
    negatives: Literal["uniform", "degree", "all", "all_pairs", "pool"] = "uniform"
    features: Literal["own", "dot", "hadamard", "concatenate"] = "own"
    unit_rows: bool = False
    classifier: Literal["none", "test", "train"] = "none"
    ranked_nodes: NonNegativeInt = 0
    top_k: tuple[PositiveInt, ...] = ()
    max_pairs: NonNegativeInt = 0
    negative_ratio: PositiveInt = Field(1, exclude_if=lambda ratio: ratio == 1)

    @property
    def is_cold_start(self) -> bool:
        return self.hides == "nodes"

    @property
    def uses_given_negatives(self) -> bool:
        return self.negatives in ("uniform", "pool")

    @model_validator(mode="before")
    @classmethod
    def _expand_preset(cls, value: Any) -> Any:
        if isinstance(value, str):
            if (name := value.casefold().replace("-", "_")) not in PRESETS:
                raise HopeppError(format_unknown_name_error("protocol", value, PRESETS))
            value = {"name": name}
        if isinstance(value, Mapping):
            value = PRESETS.get(str(value.get("name")), {}) | dict(value)
            if isinstance(value.get("top_k"), int):
                value["top_k"] = [value["top_k"]]
            return OPTIONS.get(str(value.get("negatives")), {}) | value
        return value

    @model_validator(mode="after")
    def _check_combination(self) -> Self:
        if self.hides not in SPLITTERS:
            raise HopeppError(format_unknown_name_error("value of hides", self.hides, SPLITTERS))
        if self.features in ("hadamard", "concatenate") and self.classifier == "none":
            raise HopeppError(f"{self.features} features need a classifier: test or train")
        if self.is_cold_start and self.negatives in ("degree", "all_pairs"):
            raise HopeppError("new nodes are tested against uniform, pool or all negatives")
        is_used = self.negative_ratio == 1 or self.uses_given_negatives
        check_has_effect(is_used, "negative_ratio", f"on {self.negatives} negatives")
        used = OPTIONS.get(self.negatives, {})
        if used and self.classifier != "none":
            raise HopeppError(f"ranking against {self.negatives} negatives takes no classifier")
        for option in ("ranked_nodes", "top_k", "max_pairs"):
            if option in used and not getattr(self, option):
                raise HopeppError(f"{option} cannot be empty or 0")
            if getattr(self, option):
                _check_option_effect(option in used, option, f"the protocol {self.name!r}")
        return self


def override_protocols(
    protocols: Sequence[Protocol],
    top_k: Any,
    isolated_nodes: str | None,
    negative_ratio: int | None,
) -> list[Protocol]:
    """Return `protocols` with the options that are not None, where a protocol takes them."""
    names = ", ".join(protocol.name for protocol in protocols)
    if top_k is not None:
        _check_option_effect(any(protocol.top_k for protocol in protocols), "top_k", names)
    is_used = negative_ratio is None or any(x.uses_given_negatives for x in protocols)
    check_has_effect(is_used, "negative_ratio", f"on {names}")
    overridden = []
    for protocol in protocols:
        values = {
            "isolated_nodes": isolated_nodes,
            "top_k": top_k if protocol.top_k else None,
            "negative_ratio": negative_ratio if protocol.uses_given_negatives else None,
        }
        values = {key: value for key, value in values.items() if value is not None}
        overridden.append(Protocol.validate_values(dict(protocol) | values))
    return overridden


def _check_option_effect(has_effect: bool, option: str, target: str) -> None:
    names = [
        name for name, x in PRESETS.items() if option in OPTIONS.get(x.get("negatives", ""), ())
    ]
    check_has_effect(has_effect, option, f"on {target}", f"it is for {', '.join(names)}")
