"""The base class of all settings, and the formatting of validation errors."""

import difflib
from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from typing import Annotated, Any, Self
from unicodedata import normalize

from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator

from hopepp.errors import HopeppError

Fraction = Annotated[float, Field(gt=0, lt=1)]


class Settings(BaseModel):
    """Immutable, validated settings. An unknown key is an error."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)

    @classmethod
    def validate_values(cls, values: Any) -> Self:
        """Validate `values`, or raise one `HopeppError` that names each invalid key."""
        try:
            return cls.model_validate(values)
        except ValidationError as error:
            # pydantic also reports a list as too short if its items are invalid.
            errors = [x for x in error.errors() if x["type"] != "too_short"] or error.errors()
            raise HopeppError("; ".join(map(_format_validation_error, errors))) from None

    @model_validator(mode="before")
    @classmethod
    def _check_keys(cls, values: Any) -> Any:
        check_keys(values if isinstance(values, Mapping) else (), cls.model_fields)
        return values


def check_keys(keys: Iterable[str], valid_names: Collection[str]) -> None:
    """Raise `HopeppError` for the first of `keys` that is not in `valid_names`."""
    for key in keys:
        if key not in valid_names:
            raise HopeppError(format_unknown_name_error("key", key, valid_names))


def format_unknown_name_error(kind: str, name: object, valid_names: Iterable[str]) -> str:
    """Return the message for an unknown `name` of this `kind`, with the closest valid name."""
    valid_names = list(valid_names)
    close_matches = difflib.get_close_matches(str(name).casefold(), valid_names, n=1, cutoff=0.7)
    choices = f"choose from {', '.join(valid_names)}" if valid_names else "none is accepted here"
    return f"unknown {kind} {name!r}; " + (
        f"did you mean {close_matches[0]!r}?" if close_matches else choices
    )


def check_unique_names(kind: str, names: Iterable[str]) -> None:
    """Raise `HopeppError` if two `names` are equal, ignoring case.

    Names become file names, and some file systems are case-insensitive.
    """
    for name, count in Counter(map(str.casefold, names)).most_common(1):
        if count > 1:
            raise HopeppError(f"two {kind} are named {name!r}; rename one of them")


def _format_validation_error(error: Any) -> str:
    location = ".".join(map(str, error["loc"]))
    if error["type"] == "value_error":
        problem = str(error["ctx"]["error"])
    elif error["type"] == "missing":
        problem = "this key is required"
    else:
        problem = f"{error['msg'][0].lower()}{error['msg'][1:]}, not {error['input']!r}"
    return f"{location}: {problem}" if location else problem


def check_spellings(kind: str, names: Iterable[str]) -> None:
    """Raise `HopeppError` if two `names` differ only in case, Unicode form or a final period."""
    by_folded: dict[str, str] = {}
    for name in names:
        folded = normalize("NFKC", name).casefold().rstrip(".")
        if (other := by_folded.setdefault(folded, name)) != name:
            raise HopeppError(
                f"the {kind} {other!r} and {name!r} differ only in letter case, Unicode form or a "
                "period; spell them alike, or rename one"
            )
