"""The studies that the workflow can run: the user's, and those in config/studies."""

import json
import os
import re
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import Any

import yaml

from hopepp.errors import HopeppError, check_has_effect
from hopepp.runtime.slugs import make_slug
from hopepp.study.config import SHARED_PARAMETERS, Study
from hopepp.study.paths import CONFIG, ROOT
from hopepp.study.sources import Source

PAPER = "paper"

# The only keys of a --configfile that apply to the shipped studies.
SHARED_KEYS = {"repeats", "seed", "threads"}

# Any --config key that has no effect is an error. In a file, only these keys are: a user may keep
# `dims`, for example, while the embeddings are commented out.
CHECKED_IN_FILES = {*SHARED_PARAMETERS, "label_fractions", "predictions", "ranking"}


class Catalog:
    """All studies, keyed by slug in `studies`.

    `main` is config/config.yaml with `overrides` applied. If the working directory has no such
    file, the shipped one is used, which is the paper's.

    Args:
        overrides: The config that Snakemake merged from `--configfile` and `--config`.
        config_files: The `--configfile` paths. If none sets `study`, it defaults to the stem of
            the last one, so that its results do not overwrite the base study's.
        flag_keys: The keys set with `--config`. They also apply to the shipped studies.
        is_module: Whether this workflow is a module. config/config.yaml in the working directory
            then belongs to the parent workflow, and is ignored.

    Raises:
        HopeppError: If the main study is invalid, or its name is already in use.
    """

    def __init__(
        self,
        overrides: Mapping[str, Any],
        config_files: Sequence[str | os.PathLike[str]],
        flag_keys: Collection[str] = (),
        is_module: bool = False,
    ) -> None:
        # Snakemake passes `--config beta=null` as the string "null".
        self._overrides = {
            **overrides,
            **{key: None for key in flag_keys if overrides[key] == "null"},
        }
        self._flag_keys, self._errors = set(flag_keys), dict[str, HopeppError]()
        base_file = CONFIG if CONFIG.exists() and not is_module else ROOT / CONFIG
        base, file_keys = _read_config(base_file), self._overrides.keys() - self._flag_keys
        self.file = Path(config_files[-1]) if config_files else base_file
        self._file_keys = file_keys if config_files or is_module else base.keys()

        # `verify` must detect overrides of the paper's config, so they stay part of its study. A
        # config file that sets `datasets` defines a separate study instead.
        is_paper = base_file.samefile(ROOT / CONFIG) or base.get("study") == PAPER
        if base.get("study") == PAPER and "datasets" in file_keys:
            base, is_paper = {"study": "hopepp"}, False
        default_name = {"study": self.file.stem} if config_files else {}
        origin = (
            "of the module" if is_module else f"{self.file}{' with --config' * bool(flag_keys)}"
        )
        self.main = _validate_study(
            base | default_name | self._overrides, origin, Study.check_inputs
        )
        _check_output_directory(self.main, self.file)

        shipped = sorted((ROOT / "config" / "studies").glob("*.yaml"))
        self.studies = {study.study: study for study in map(self._load_shipped_study, shipped)}
        if self.main.study in self.studies and not any(map(self.file.samefile, shipped)):
            raise HopeppError(
                f"{self.file}: {self.main.study!r} is the name of a shipped study; set `study:` "
                "to another name"
            )
        self.paper_study = (
            self.main
            if is_paper or self.main.study == PAPER
            else self._load_shipped_study(ROOT / CONFIG)
        )
        self.studies |= {make_slug(study.study): study for study in (self.paper_study, self.main)}

    @property
    def downloads(self) -> dict[str, Source]:
        """The remote files of all studies, keyed by `download_key`."""
        sources = (source for study in self.studies.values() for source in study.sources)
        return {source.download_key: source for source in sources if source.url}

    def get_config_path(self, study: Study) -> str | None:
        """Return the relative path of the user's config file for `study`, or None if shipped."""
        is_user_defined = study is self.main and self.file != ROOT / CONFIG
        return os.path.relpath(self.file) if is_user_defined else None

    def check_overrides(self, targets: Collection[str]) -> None:
        """Raise `HopeppError` if an override is invalid for `targets`, or has no effect on them.

        Args:
            targets: Rule names or result paths. If empty, the target is `all`.
        """
        names = (re.sub(r"(?:^|.*/)results/([^/]+).*", r"\1", path) for path in targets or ["all"])
        studies = [study for name in names for study in self._get_target_studies(name)]
        for study in (study for study in studies if study is not self.main):
            self._check_shipped_study(study)
        checked = self._flag_keys
        if self.main in studies and not checked & {"methods", "tasks"}:
            changed = self.main.model_dump(exclude_defaults=True).keys()
            checked = checked | (changed & self._file_keys & CHECKED_IN_FILES)
        for key in sorted(self._overrides.keys() | checked):
            affected = [
                study
                for study in studies
                if study is self.main or key in self._get_override_keys(study.study)
            ]
            cause = (
                "that target does not allow overriding it"
                if key in self._flag_keys
                else "a --configfile applies only to `all`"
            )
            check_has_effect(affected, key, f"on {', '.join(targets)}", cause)
            is_unused = key in checked and all(key in study.unused_keys for study in affected)
            context = f"here: {affected[0].unused_keys.get(key)}"
            check_has_effect(not is_unused, key, context, "remove it")

    def _get_target_studies(self, name: str) -> list[Study]:
        """Return the studies behind `name`, which is a rule or a directory in results/."""
        # The prefix leaves the name `corpus` free for a user's study.
        return [self.studies.get(name) or self.studies.get(f"benchmark-{name}", self.main)]

    def _get_override_keys(self, name: str) -> set[str]:
        """Return the keys whose overrides apply to the shipped study `name`."""
        return SHARED_KEYS | self._flag_keys - {"study"}

    def _check_shipped_study(self, study: Study) -> None:
        if study.study in self._errors:
            raise self._errors[study.study]
        study.check_inputs()

    def _load_shipped_study(self, file: Path) -> Study:
        values = _read_config(file)
        keys = self._get_override_keys(values["study"]) & self._overrides.keys()
        try:
            return _validate_study(
                values | {key: self._overrides[key] for key in keys}, f"{file} with --config"
            )
        except HopeppError as error:  # Raised later, and only if this study is a target.
            self._errors[values["study"]] = error
            return _validate_study(values, str(file))


def _read_config(file: Path) -> dict[str, Any]:
    try:
        values = yaml.safe_load(file.read_bytes())
    except yaml.YAMLError as error:
        raise HopeppError(f"{file} is not valid YAML: {' '.join(str(error).split())}") from None
    if not isinstance(values, dict):
        raise HopeppError(f"{file} must be a YAML mapping; `hopepp init` writes an example")
    return values


def _validate_study(
    values: Mapping[str, Any], origin: str, check: Any = lambda study: study
) -> Study:
    try:
        return check(Study.validate_values(values))
    except HopeppError as error:
        raise HopeppError(f"config {origin}: {error}") from None


def _check_output_directory(study: Study, file: Path) -> None:
    """Raise `HopeppError` if a config other than `file` wrote the study's directory."""
    provenance = Path("results", make_slug(study.study), "provenance.json")
    owner = json.loads(provenance.read_bytes())["config_file"] if provenance.exists() else None
    if owner and Path(owner).exists() and not file.samefile(owner):
        raise HopeppError(
            f"{provenance.parent} contains the results of {owner}; set `study:` in {file} to "
            "another name, or delete that directory"
        )
