"""The schema of a study's config. config/README.md describes each key."""

from functools import cached_property
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import Field, PositiveInt, ValidationInfo, field_validator, model_validator

from hopepp.errors import HopeppError, check_has_effect
from hopepp.evaluation.config import LINK_METHODS, EvaluationConfig
from hopepp.methods.parameters import DEFAULT_LENGTH, MISSING, SharedParameters
from hopepp.methods.registry import (
    NamedMethod,
    check_method_serialisable,
    check_methods,
    make_method,
)
from hopepp.runtime.checksums import compute_checksum
from hopepp.runtime.limits import MAX_PAGE_PAIRS
from hopepp.runtime.validation import Fraction, Settings, check_unique_names
from hopepp.study.dataset_config import OVERRIDABLE_KEYS, Dataset, Name, resolve_paths
from hopepp.study.sources import Source

DIVERGENT_STUDY = "claims-katz"
SHARED_PARAMETERS = set(vars(SharedParameters()))
# The keys that only one task reads.
TASK_KEYS = {
    "links": ["protocols", "test_fraction", "keep_embeddings", "scores"],
    "nodes": ["label_fractions"],
    "predictions": ["predictions"],
    "seeds": ["ranking"],
}


class Predictions(Settings):
    """The settings of the `predictions` task."""

    method: Any = "ensemble"
    top: int = Field(100, ge=1, le=MAX_PAGE_PAIRS)
    per_node: PositiveInt | None = None
    missing: Fraction = MISSING
    all_nodes: bool = False
    shards: PositiveInt = 1

    @property
    def top_per_node(self) -> int:
        return self.top if "top" in self.model_fields_set else DEFAULT_LENGTH

    @model_validator(mode="after")
    def _check_all_nodes(self) -> Self:
        if self.all_nodes and self.per_node:
            raise HopeppError("all_nodes and per_node are mutually exclusive")
        check_has_effect(self.all_nodes or self.shards == 1, "shards", "without all_nodes: true")
        return self


class Ranking(Settings):
    """The settings of the `seeds` task."""

    method: str = Field("combined", pattern=r"^(combined|(rwr|hopepp|katz)(:.+)?)$")
    top: PositiveInt = 100
    p_values: bool = False


class Study(EvaluationConfig, SharedParameters):
    study: Name
    data: str = ""
    datasets: tuple[Dataset, ...] = Field(min_length=1)
    methods: tuple[Any, ...] = LINK_METHODS
    tasks: tuple[Literal["links", "nodes", "predictions", "seeds", "labels"], ...] = Field(
        ("links",), min_length=1
    )
    keep_embeddings: bool = True
    scores: bool = False
    predictions: Predictions = Predictions()
    ranking: Ranking = Ranking()
    threads: PositiveInt = 1

    @field_validator("datasets")
    @classmethod
    def _resolve_dataset_paths(
        cls, datasets: tuple[Dataset, ...], info: ValidationInfo
    ) -> tuple[Dataset, ...]:
        return resolve_paths(datasets, info.data.get("data", ""))

    @property
    def predictor_settings(self) -> dict[str, Any]:
        """The keyword arguments of `LinkPredictor`. An embedding uses `max(dims)`."""
        named = make_method(self.predictions.method, self.model_dump(include=SHARED_PARAMETERS))
        return {
            "method": named.spec,
            "n_components": max(self.dims) if named.has_vectors else None,
            "random_state": self.seed,
            "missing": self.predictions.missing,
        }

    def get_evaluation_config(self, dataset: Dataset) -> EvaluationConfig:
        """Return the link prediction config of `dataset`, with its overrides applied."""
        shared = {key: getattr(self, key) for key in EvaluationConfig.model_fields}
        return EvaluationConfig.validate_values(shared | dataset.evaluation_overrides)

    @property
    def references(self) -> list[dict[str, Any]]:
        """All datasets' references. `protocol` defaults to the dataset's first protocol."""
        return [
            {"dataset": dataset.name, **dict(reference)}
            | {
                "protocol": reference.protocol
                or self.get_evaluation_config(dataset).protocols[0].name
            }
            for dataset in self.datasets
            for reference in dataset.references
        ]

    @cached_property
    def named_methods(self) -> list[NamedMethod]:
        shared = self.model_dump(include=SHARED_PARAMETERS)
        return [make_method(spec, shared) for spec in self.methods]

    @model_validator(mode="after")
    def _check_consistency(self) -> Self:
        check_methods(self.named_methods, may_diverge=self.study == DIVERGENT_STUDY)
        self.check_dims(self.named_methods)
        check_unique_names("datasets", (dataset.name for dataset in self.datasets))
        for dataset in self.datasets:
            evaluation = self.get_evaluation_config(dataset)
            if dataset.split_sources["negatives"]:
                evaluation.check_negatives_are_used()
            if self.predictions.all_nodes and dataset.request_sources.keys() & {"nodes", "pairs"}:
                raise HopeppError(
                    f"{dataset.name}: nodes and pairs cannot be combined with all_nodes; remove one"
                )
            if self.predictions.all_nodes and dataset.has_several_targets:
                raise HopeppError(f"{dataset.name}: all_nodes needs one target_relation; name one")
        check_method_serialisable(self.predictor_settings["method"]["method"])
        if "nodes" in self.tasks and not (self.labelled_datasets and self.node_embedding_methods):
            raise HopeppError(
                "the nodes task needs a dataset with labels and a method with vectors"
            )
        for task in {"seeds", "labels"} & set(self.tasks):
            if not any(getattr(dataset, task) for dataset in self.datasets):
                raise HopeppError(f"the {task} task needs a dataset with {task}")
        return self

    def check_inputs(self) -> Self:
        """Raise `HopeppError` if a local file is missing or does not match its `sha256`."""
        for dataset in self.datasets:
            for source in (source for source in dataset.sources if source.path):
                if not Path(source.local_file).is_file():
                    hint = (
                        "set `data` to the directory that contains it"
                        if self.data
                        else "paths are relative to the working directory"
                    )
                    raise HopeppError(f"{dataset.name}: there is no file {source.path}; {hint}")
                if source.sha256 and compute_checksum(source.local_file) != source.sha256.lower():
                    raise HopeppError(f"{source.path} does not have the SHA-256 {source.sha256}")
        for named in self.named_methods:
            if named.kind == "custom":
                named.method.list_files(self.dims)
        return self

    def skips_leak_test(self, dataset: Dataset) -> bool:
        """Return whether the features of `dataset` are trusted, absent or unused.

        It is constant for a dataset without features, so a new method does not rerun the split.
        """
        uses_features = any(named.method.uses_features for named in self.named_methods)
        return dataset.trust_features or not (dataset.features and uses_features)

    @cached_property
    def unused_keys(self) -> dict[str, str]:
        """The keys that have no effect on this study, each mapped to the reason."""
        unused = {}
        specs = [*self.methods, *[self.predictions.method] * ("predictions" in self.tasks)]
        for key in SHARED_PARAMETERS:
            probe = {key: "cuda" if key == "device" else 0.123}  # Valid, and not the default.
            if all(make_method(spec, probe) == make_method(spec) for spec in specs):
                unused[key] = "every method lacks this parameter or overrides it"
        if not any(make_method(spec).has_vectors for spec in specs):
            unused |= dict.fromkeys(["dims", "keep_embeddings"], "no method has vectors")
        for key in set(OVERRIDABLE_KEYS) - (
            {"repeats", "seed"} if "nodes" in self.tasks else set()
        ):
            if all(dataset.determines_key(key) for dataset in self.datasets):
                unused[key] = "every dataset overrides it or has files that determine it"
        for task in TASK_KEYS.keys() - self.tasks:
            unused |= dict.fromkeys(TASK_KEYS[task], f"the tasks do not include {task}")
        return unused

    @property
    def sources(self) -> list[Source]:
        return [source for dataset in self.datasets for source in dataset.sources]

    @property
    def labelled_datasets(self) -> list[Dataset]:
        return [dataset for dataset in self.datasets if dataset.labels]

    @property
    def node_embedding_methods(self) -> list[NamedMethod]:
        """The methods that can embed the full graph. Precomputed `vectors` are per split."""
        return [m for m in self.named_methods if m.has_vectors and not m.spec.get("vectors")]

    @property
    def titles(self) -> dict[str, str]:
        return {dataset.name: dataset.title or dataset.name for dataset in self.datasets}

    @property
    def row_order(self) -> list[str]:
        """Dataset and method names, as a rule parameter: Snakemake ignores reordered inputs."""
        return [item.name for item in self.datasets] + [item.name for item in self.named_methods]

    def dump_resolved_config(self) -> dict[str, Any]:
        """Return the config as JSON values, including all defaults."""
        values = self.model_dump(mode="json") | {"methods": [m.spec for m in self.named_methods]}
        for dataset, entry in zip(self.datasets, values["datasets"], strict=True):
            entry["repeats"] = self.get_evaluation_config(dataset).repeats
        return values
