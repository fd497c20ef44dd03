"""Options of the graph readers. The CLI flags and config keys are generated from them."""

from typing import Any, ClassVar, Literal, Self

from pydantic import Field, field_validator, model_validator

from hopepp.errors import HopeppError, check_has_effect
from hopepp.runtime.validation import Settings

Column = str | int | None


class ReadOptions(Settings):
    """Reader options. A column is specified by case-insensitive name or 1-based number."""

    # Whether a 0/1 column of any name may be the labels, as in the parts of a published split.
    detect_labels: ClassVar[bool] = False

    source: Column = Field(default=None, description="Column of the source nodes.")
    target: Column = Field(default=None, description="Column of the target nodes.")
    weight: Column = Field(
        default=None, description="Column or attribute of edge weights; 'value' for a matrix."
    )
    time: Column = Field(default=None, description="Column or attribute of edge dates or times.")
    relation: Column = Field(default=None, description="Column or attribute of edge relations.")
    directed: bool = Field(default=False, description="Edges point from source to target.")
    undirected_relations: tuple[str, ...] = Field(
        default=(), description="A relation that --directed does not apply to. Repeatable."
    )
    bipartite: bool | None = Field(
        default=None, description="Whether the graph is bipartite, if that cannot be inferred."
    )
    layout: Literal["edges", "matrix", "adjacency"] | None = Field(
        default=None,
        description="Table layout, if it is ambiguous: edges, matrix or adjacency.",
    )
    format: str | None = Field(
        default=None,
        description="File format, if neither the suffix nor the content identifies it.",
    )
    header: bool | None = Field(
        default=None, description="Whether the first row is a header, if that is ambiguous."
    )
    key: str | None = Field(
        default=None,
        description="Matrix, sheet, graph or archive member to read, if there are several.",
    )
    date_format: str | None = Field(
        default=None, description="Date format, such as %d/%m/%Y, if it is ambiguous."
    )
    encoding: str | None = Field(
        default=None, description="Text encoding, such as cp1251, if it is not detected."
    )
    drop_incomplete: bool = Field(
        default=False, description="Skip rows with a blank endpoint or weight."
    )

    @field_validator("undirected_relations", mode="before")
    @classmethod
    def _wrap_relation_name(cls, value: Any) -> Any:
        return [value] if isinstance(value, str) else value

    @model_validator(mode="after")
    def _check_date_format(self) -> Self:
        is_used = self.date_format is None or self.time is not None
        check_has_effect(is_used, "--date-format", "without --time", "specify the time column")
        return self

    def reject_options(self, input_kind: str, *names: str) -> None:
        """Raise `HopeppError` if an option in `names` is set, rather than ignore it silently."""
        for name in names:
            if getattr(self, name) is not None:
                raise HopeppError(f"--{name} does not apply to {input_kind}; omit it")
