"""The schema of one entry of a study's `datasets`."""

from collections.abc import Mapping, Sequence
from itertools import chain
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import Field, NonNegativeInt, PositiveInt, field_validator, model_validator

from hopepp.errors import HopeppError
from hopepp.evaluation.protocols import Protocol
from hopepp.evaluation.split_source import SplitConfig
from hopepp.io.read.nodes.selectors import list_selector_files, split_selectors
from hopepp.io.read.options import ReadOptions
from hopepp.runtime.validation import Fraction, Settings, check_keys, format_unknown_name_error
from hopepp.study.sources import Source, load_registry

Name = Annotated[str, Field(min_length=1, coerce_numbers_to_str=True)]

OVERRIDABLE_KEYS = ("protocols", "repeats", "test_fraction", "seed")
LARGE_FILE_BYTES = 5 * 10**6  # The size from which `separate_repeats` defaults to true.


class FoldFiles(Settings):
    train: Source
    test: Source
    negatives: Source | None = None
    validation: Source | None = None


class NodeSource(Source):
    """A file about nodes. `key` holds its selectors, and a string may be `FILE:KEY`."""

    key: str | None = None

    @model_validator(mode="before")
    @classmethod
    def _parse_shorthand(cls, value: Any) -> Any:
        if not isinstance(value, str):
            return value
        location, key = split_selectors(value)
        return {"url" if "://" in location else "path": location, "key": key}


class Reference(Settings):
    """A published `value` of `metric`, reported `by` a method. Without `value`, it adds a row."""

    metric: str
    value: float | None = Field(None, ge=0, le=1)
    by: str = ""
    protocol: str | None = None


class Dataset(ReadOptions, Source, SplitConfig):
    name: Name
    title: str | None = None
    example: Literal["les_miserables", "planted_partition"] | None = None
    node_names: NodeSource | None = None
    node_types: NodeSource | None = None
    display_names: tuple[NodeSource, ...] = ()
    row_names: Source | None = None
    column_names: Source | None = None
    features: tuple[NodeSource, ...] = ()
    trust_features: bool = False
    labels: NodeSource | None = None
    seeds: NodeSource | None = None
    splits: tuple[NodeSource, ...] = ()
    test: Source | None = None
    negatives: Source | None = None
    validation: Source | None = None
    folds: tuple[FoldFiles, ...] = ()
    references: tuple[Reference, ...] = ()
    nodes: NodeSource | None = None
    pairs: NodeSource | None = None
    exclude: NodeSource | None = None
    printed: tuple[int, int] | None = None
    separate_repeats: bool | None = None

    protocols: tuple[Protocol, ...] | None = None
    repeats: PositiveInt | None = None
    test_fraction: Fraction | None = None
    seed: NonNegativeInt | None = None

    @model_validator(mode="before")
    @classmethod
    def _parse_shorthand(cls, value: Any) -> Any:
        """Merge in the registry entry of `name`, unless the dataset has a source.

        A user's file must not inherit the entry's checksum or any other key.
        """
        value = {"name": value} if isinstance(value, str) else value
        if isinstance(value, Mapping) and "node_names" not in value:  # The flag is --names.
            value = {"node_names" if key == "names" else key: item for key, item in value.items()}
        if not isinstance(value, Mapping) or {"path", "url", "example", "folds"} & set(value):
            return value
        check_keys(value, cls.model_fields)
        name = str(value.get("name")).casefold()
        if name not in load_registry():
            raise HopeppError(
                format_unknown_name_error("dataset", name, load_registry()) + " (or set `path`)"
            )
        return load_registry()[name] | dict(value) | {"name": name}

    @field_validator("features", "display_names", mode="before")
    @classmethod
    def _wrap_in_list(cls, value: Any) -> Any:
        return [value] if isinstance(value, str | Mapping) else value

    @model_validator(mode="after")
    def _check_one_source(self) -> Self:
        if sum(map(bool, [self.path or self.url, self.example, self.folds])) != 1:
            raise HopeppError(
                f"dataset {self.name!r} needs exactly one of `path`/`url`, `example` and `folds`"
            )
        if self.example or self.folds:
            self.reject_options(
                "folds" if self.folds else "an example", "sha256", "test", "negatives", "validation"
            )
        files = self.split_sources
        if len(files["negatives"]) not in (0, len(files["tests"])):
            raise HopeppError(
                f"dataset {self.name!r}: `negatives` requires `test`, and must be set in all folds "
                "or in none"
            )
        overridden = [key for key in OVERRIDABLE_KEYS if getattr(self, key) is not None]
        self.check_exclusive_options(len(self.splits), len(files["tests"]), overridden)
        return self

    def determines_key(self, key: str) -> bool:
        """Return whether the study's value of `key` is unused for this dataset."""
        return key in self.evaluation_overrides or (
            key == "test_fraction" and self.has_fixed_test_edges
        )

    @property
    def has_separate_repeats(self) -> bool:
        """Whether each repeat is a separate job. A compressed file counts at 4 times its size."""
        if self.separate_repeats is not None or not self.path:
            return bool(self.separate_repeats)
        file = Path(self.local_file)
        factor = 4 if file.suffix in (".gz", ".bz2", ".xz", ".zip", ".tgz") else 1
        return file.exists() and file.stat().st_size * factor >= LARGE_FILE_BYTES

    @property
    def evaluation_overrides(self) -> dict[str, Any]:
        """The values that override the study's `EvaluationConfig` in link prediction."""
        repeats = self.repeats or self.get_implied_repeats(
            len(self.splits), len(self.split_sources["tests"])
        )
        values = {key: getattr(self, key) for key in OVERRIDABLE_KEYS} | {"repeats": repeats}
        return {key: value for key, value in values.items() if value is not None}

    @property
    def has_fixed_test_edges(self) -> bool:
        """Whether the dataset specifies its test edges, so that `test_fraction` is unused."""
        return any(
            [self.splits, self.split_sources["tests"], self.cross_validate, self.cutoff is not None]
        )

    @property
    def split_config(self) -> dict[str, Any]:
        return self.model_dump(mode="json", include=set(SplitConfig.model_fields))

    @property
    def relation_settings(self) -> dict[str, Any]:
        return self.model_dump(mode="json", include={"target_relation", "merge_relations"})

    @property
    def split_sources(self) -> dict[str, list[Source]]:
        """The files of the graph and of all its splits, by role."""
        roles: dict[str, Sequence[Source | None]] = {
            "edges": [fold.train for fold in self.folds] or [None if self.example else self],
            "tests": [fold.test for fold in self.folds] or [self.test],
            "negatives": [fold.negatives for fold in self.folds] or [self.negatives],
            "validations": [fold.validation for fold in self.folds] or [self.validation],
            "node_names": [self.node_names],
            "node_types": [self.node_types],
            "splits": self.splits,
            "features": self.features,
            "display_names": self.display_names,
            "row_names": [self.row_names],
            "column_names": [self.column_names],
            "selector_files": [
                Source(path=path)
                for file in self.features
                for path in list_selector_files(file.key)
            ],
        }
        return {role: list(filter(None, sources)) for role, sources in roles.items()}

    @property
    def graph_sources(self) -> dict[str, list[Source]]:
        """The files of the graph, by role. Published folds contribute only their first fold."""
        first_fold = {
            role: self.split_sources[role][:1]
            for role in ("edges", "tests", "negatives", "validations")
        }
        return self.split_sources | first_fold | {"splits": []}

    @property
    def request_sources(self) -> dict[str, list[Source]]:
        """The files that select the links of the `predictions` task, by role."""
        roles = {"nodes": self.nodes, "pairs": self.pairs, "exclude": self.exclude}
        return {role: [source] for role, source in roles.items() if source}

    @property
    def read_options(self) -> dict[str, Any]:
        return self.model_dump(include=set(ReadOptions.model_fields), exclude_defaults=True)

    def get_selectors(self, attribute: str) -> dict[str, list[str | None]]:
        """Return the `key` of each file in `attribute`, for the roles in which any has one."""
        return {
            role: [file.key for file in files]
            for role, files in getattr(self, attribute).items()
            if any(isinstance(file, NodeSource) and file.key for file in files)
        }

    @property
    def label_sources(self) -> dict[str, list[Source]]:
        return {"labels": [self.labels]} if self.labels else {}

    @property
    def seed_sources(self) -> dict[str, list[Source]]:
        return {"seeds": [self.seeds]} if self.seeds else {}

    @property
    def sources(self) -> list[Source]:
        roles = self.split_sources | self.request_sources | self.label_sources | self.seed_sources
        return list(chain(*roles.values()))


def resolve_paths(value: Any, directory: str) -> Any:
    """Return a copy of `value` with `Source.resolve_path` applied to every nested source."""
    if isinstance(value, tuple):
        return tuple(resolve_paths(item, directory) for item in value)
    if not isinstance(value, Source | FoldFiles):
        return value
    model = value.resolve_path(directory) if isinstance(value, Source) else value
    return model.model_copy(update={key: resolve_paths(item, directory) for key, item in model})
