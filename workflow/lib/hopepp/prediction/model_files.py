"""A fitted predictor as one file: an .npz of arrays and JSON, from which no code is ever run."""

import json
from collections.abc import Sequence
from dataclasses import astuple, dataclass
from pathlib import Path
from typing import Any

import numpy as np

from hopepp import __version__
from hopepp.errors import HopeppError
from hopepp.graph.graph import Graph
from hopepp.graph.serialisation import deserialise_untrusted_graph, serialise_graph
from hopepp.io.read.content import load_content, translate_read_errors
from hopepp.io.read.formats.npz import NpzReader
from hopepp.prediction.calibration import Calibration
from hopepp.runtime.atomic import open_atomic_path
from hopepp.runtime.paths import FilePath

# Version 1 has two more calibration arrays, two fewer graph flags, no list of arrays in its header
# and no ensemble schema.
FORMAT_VERSION = 2
HEADER = "hopepp_model"
ZIP_HEADER_BYTES = 30  # The name of the first array follows these.
# The keys of a `Calibration`, in the order of its fields, and the prefixes of the two kinds.
CALIBRATION_KEYS = (
    "scores",
    "hits",
    "misses",
    "hidden_share",
    "is_dated",
    "is_cold_start",
    "spread",
    "is_bounded",
    "degree_exponent",
    "new_pair_shift",
)
CALIBRATION_PREFIXES = {"calibration": "calibration_", "cold_start_calibration": "cold_start_"}


@dataclass(frozen=True)
class SavedModel:
    """The `arrays` of a `FittedModel`, and the existing `results` of its `Calibrator` by name.

    When a model is read, `arrays` also has the file's `format_version`.
    """

    graph: Graph
    arrays: dict[str, np.ndarray]
    results: dict[str, Any]


def write_model(path: FilePath, settings: dict[str, Any], models: Sequence[SavedModel]) -> None:
    """Write a predictor's parameters, and its one model or its model of each target relation."""
    arrays: dict[str, Any] = {
        _get_prefix(index) + key: array
        for index, model in enumerate(models)
        for key, array in _list_arrays(model).items()
        if array is not None
    }
    header = {"format_version": FORMAT_VERSION, "hopepp": __version__, "settings": settings}
    header["model_count"] = len(models)
    arrays = {HEADER: json.dumps(header | {"arrays": list(arrays)})} | arrays
    with open_atomic_path(path) as temporary_path, temporary_path.open("wb") as file:
        np.savez(file, allow_pickle=False, **arrays)


def read_model(path: FilePath) -> tuple[dict[str, Any], list[SavedModel]]:
    """Read a model file of any version up to `FORMAT_VERSION`, or raise `HopeppError`."""
    with translate_read_errors(str(path)):
        content = load_content(path)
        file = NpzReader(content) if content.is_npz else None
        if file is None or HEADER not in file.keys:
            raise HopeppError("it is not a model; make one with `hopepp fit`")
        header = json.loads(str(file[HEADER]))
        if header["format_version"] > FORMAT_VERSION:
            raise HopeppError(f"it was saved by a newer hopepp, {header['hopepp']}; upgrade")
        if missing := sorted(set(header.get("arrays", ())) - set(file.keys)):
            raise HopeppError(f"it lacks the arrays {missing}; copy it again, or fit it again")
        models = []
        for prefix in map(_get_prefix, range(header.get("model_count", 1))):
            keys = (key for key in file.keys if key.startswith(prefix))
            arrays = {
                x[len(prefix) :]: file[x] for x in keys if prefix or not x.startswith("model_")
            }
            state = {
                key.removeprefix("learnt_"): x
                for key, x in arrays.items()
                if key.startswith("learnt_")
            }
            state["format_version"] = np.array(header["format_version"])
            graph = deserialise_untrusted_graph(arrays, "graph_")
            models.append(SavedModel(graph, state, _read_results(arrays)))
        return header["settings"], models


def _get_prefix(index: int) -> str:
    return f"model_{index}_" if index else ""


def _list_arrays(model: SavedModel) -> dict[str, Any]:
    arrays = serialise_graph(model.graph, "graph_")
    arrays |= {f"learnt_{key}": array for key, array in model.arrays.items()}
    arrays["check"] = model.results.get("check_rows")
    for name, prefix in CALIBRATION_PREFIXES.items():
        values = astuple(model.results[name]) if model.results.get(name) else ()
        arrays |= zip((prefix + key for key in CALIBRATION_KEYS), values, strict=False)
    return arrays


def _read_results(arrays: dict[str, Any]) -> dict[str, Any]:
    if "calibration_scores" in arrays and "calibration_spread" not in arrays:  # Version 1.
        arrays["calibration_misses"] = arrays["calibration_misses"] + 0.5
        arrays |= {f"calibration_{key}": np.array(False) for key in CALIBRATION_KEYS[5:]}
    results = {"check_rows": arrays["check"]} if "check" in arrays else {}
    for name, prefix in CALIBRATION_PREFIXES.items():
        if f"{prefix}scores" in arrays:
            stored = (arrays[prefix + key] for key in CALIBRATION_KEYS)
            values: list[Any] = [x if x.ndim else x.item() for x in stored]
            results[name] = Calibration(*values)
    # A stored calibration is final, so a model that has no other does not train one.
    return {"cold_start_calibration": None} | results if "calibration" in results else results


def is_model_file(path: FilePath) -> bool:
    """Check the first bytes only, so that a truncated model is still recognised."""
    if not Path(path).is_file():
        return False
    with Path(path).open("rb") as file:
        return file.read(ZIP_HEADER_BYTES + len(HEADER)).endswith(HEADER.encode())
