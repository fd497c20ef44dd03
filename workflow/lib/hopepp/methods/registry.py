"""Every method by name, and the one function that makes a method from a user's specification."""

from ast import literal_eval
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import takewhile
from os import PathLike
from typing import Any

from hopepp.errors import HopeppError, check_has_effect
from hopepp.graph.graph import Graph
from hopepp.methods import heuristics, walk_scores
from hopepp.methods.base import Embedder, Method
from hopepp.methods.custom import Custom, get_scorer_label, is_scorer
from hopepp.methods.embeddings import external, proximities, spectral
from hopepp.methods.ensemble.model import Ensemble
from hopepp.methods.parameters import SharedParameters
from hopepp.runtime.messages import log
from hopepp.runtime.validation import check_unique_names, format_unknown_name_error

METHODS: dict[str, type[Method]] = {
    "ensemble": Ensemble,
    "hopepp": proximities.HopePlusPlus,
    "rwr": proximities.Rwr,
    "katz": proximities.Katz,
    "cn": proximities.Cn,
    "aa": proximities.Aa,
    "adjacency": proximities.Adjacency,
    "eigenmaps": spectral.LaplacianEigenmaps,
    "prone": spectral.Prone,
    "external": external.External,
    "common_neighbours": heuristics.CommonNeighbours,
    "adamic_adar": heuristics.AdamicAdar,
    "resource_allocation": heuristics.ResourceAllocation,
    "jaccard": heuristics.Jaccard,
    "l3": heuristics.L3,
    "preferential_attachment": heuristics.PreferentialAttachment,
    "katz_score": walk_scores.KatzScore,
    "rwr_score": walk_scores.RwrScore,
    "custom": Custom,
}

MethodSpec = Any  # A name, a mapping, a function or an estimator.


@dataclass(frozen=True)
class NamedMethod:
    """`name` labels the method's results, and `kind` is its key in `METHODS`."""

    name: str
    kind: str
    method: Method

    @property
    def spec(self) -> dict[str, Any]:
        """Plain values from which `make_method` makes this again."""
        return {"name": self.name, "method": self.kind, **self.method.model_dump()}

    @property
    def has_vectors(self) -> bool:
        return isinstance(self.method, Embedder)

    @property
    def embedder(self) -> Embedder:
        if not isinstance(self.method, Embedder):
            choices = ", ".join(list_method_names(Embedder))
            raise HopeppError(f"{self.kind} gives no vectors; choose from {choices}")
        return self.method


def list_method_names(family: type) -> list[str]:
    """Return the names of the methods that derive from `family`."""
    return [name for name, method in METHODS.items() if issubclass(method, family)]


def get_method_title(name: str) -> str:
    """Return the method's name in figures and prose."""
    return METHODS[name].title if name in METHODS else name


def make_method(spec: MethodSpec, shared: Mapping[str, Any] | None = None) -> NamedMethod:
    """Make a method from a name, `"rwr:alpha=0.5"` or `{"name": …, "method": "rwr", "alpha": 0.5}`.

    A function, an estimator, `"module:function"` or `"file.py:function"` may stand for the name.
    `shared` supplies those parameters that the method takes and `spec` does not set.
    """
    values = _convert_to_mapping(spec)
    kind = values.pop("method", None) or str(values["name"])
    if not isinstance(kind, str) or _is_code_reference(kind):
        name = values.pop("name", get_scorer_label(kind))
        kind, values = "custom", {"name": name, "scorer": kind, "parameters": values}
    kind = _normalise_name(kind)
    name = str(values.pop("name", kind))
    if kind not in METHODS:
        raise HopeppError(format_unknown_name_error("method", kind, METHODS))
    applicable = {key: x for key, x in (shared or {}).items() if key in METHODS[kind].model_fields}
    try:
        return NamedMethod(name, kind, METHODS[kind].validate_values(applicable | values))
    except HopeppError as error:
        raise HopeppError(f"method {name!r}: {error}") from None


def choose_methods(specs: Any, **parameters: Any) -> list[NamedMethod]:
    """Make each of these methods, and refuse a changed parameter that none of them takes."""
    known = {key for method in METHODS.values() for key in method.model_fields}
    for key in parameters.keys() - known:
        raise HopeppError(f"there is no parameter {key!r}; help() lists those of this function")
    defaults = vars(SharedParameters())
    changed = {key: x for key, x in parameters.items() if x not in (None, defaults.get(key))}
    methods = [make_method(spec, changed) for spec in normalise_method_specs(specs)]
    check_methods(methods)
    for key in changed:
        is_used = any(key in METHODS[named.kind].model_fields for named in methods)
        check_has_effect(is_used, key, f"on {', '.join(named.name for named in methods)}")
    for named in methods:
        named.method.check_prerequisites()
    return methods


def normalise_method_specs(methods: Any) -> list[MethodSpec]:
    """Return a list of methods from a list, one method, or a mapping of names to methods."""
    if isinstance(methods, Mapping) and not {"name", "method"} & set(methods):
        return [_convert_to_mapping(spec) | {"name": name} for name, spec in methods.items()]
    return [methods] if isinstance(methods, str | Mapping) or is_scorer(methods) else list(methods)


def warn_of_unused_features(methods: Sequence[NamedMethod], graph: Graph) -> None:
    if graph.features and not any(named.method.uses_features for named in methods):
        names = ", ".join(named.name for named in methods)
        log.warning("node features have no effect on %s; ensemble uses them", names)


USER_CODE_KINDS = ("custom", "external")


def check_method_serialisable(kind: str) -> None:
    if kind in USER_CODE_KINDS:
        raise HopeppError(f"a model file runs no code, so it cannot hold a method of kind {kind}")


def check_methods(methods: Sequence[NamedMethod], may_diverge: bool = False) -> None:
    if not methods:
        raise HopeppError("no method is given; name at least one")
    check_unique_names("methods", (named.name for named in methods))
    if not may_diverge and any(named.spec.get("allow_divergence") for named in methods):
        raise HopeppError("allow_divergence is for the claims study alone; lower beta")


def _convert_to_mapping(spec: MethodSpec) -> dict[str, Any]:
    if isinstance(spec, Mapping) and {"name", "method"} & set(spec):
        return dict(spec)
    if isinstance(spec, Mapping) and len(spec) == 1:
        return normalise_method_specs(spec)[0]
    if isinstance(spec, PathLike):
        spec = str(spec)
    if isinstance(spec, str):
        tokens = spec.strip().split(":")
        kind = ":".join(takewhile(lambda token: "=" not in token, tokens))
        settings = tokens[kind.count(":") + 1 :]
        values = {key: value for key, _, value in (setting.partition("=") for setting in settings)}
        if _is_code_reference(
            kind
        ):  # A built-in method converts text itself; a user's function does not.
            values = {key: _parse_literal(value) for key, value in values.items()}
        name = (
            spec.strip()
            if _is_code_reference(kind)
            else ":".join([_normalise_name(kind), *settings])
        )
        return {"method": kind, "name": name, **values}
    if is_scorer(spec) or hasattr(spec, "fit"):
        return {"method": spec, "name": get_scorer_label(spec)}
    raise HopeppError(f"{spec!r} is no method; give a name, or a mapping with a 'method' key")


def _is_code_reference(kind: str) -> bool:
    return kind.endswith(".py") or (
        ":" in kind and _normalise_name(kind.split(":")[0]) not in METHODS
    )


def _parse_literal(text: str) -> Any:
    with suppress(ValueError, SyntaxError):
        return literal_eval(text)
    return text


def _normalise_name(kind: str) -> str:
    return kind.casefold().replace("-", "_").replace("++", "pp").replace("neighbors", "neighbours")
