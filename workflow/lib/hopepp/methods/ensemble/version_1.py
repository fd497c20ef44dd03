"""Open ensembles of model format 1, which stores neither column names nor constants.

`version_1.json` fixes both. A model has those of its columns that its graph gives, in that order.
"""

import json
from collections.abc import Iterator
from importlib.resources import files
from typing import Any

import numpy as np

from hopepp.features.attributes import AttributeFeatures
from hopepp.features.base import GraphContext
from hopepp.features.registry import FeatureSet
from hopepp.methods.ensemble.cold_start import compute_cold_start_columns


def read_version_1_schema() -> dict[str, Any]:
    return json.loads(files(__package__).joinpath("version_1.json").read_bytes())


def list_version_1_columns(context: GraphContext, schema: dict[str, Any]) -> dict[str, list[str]]:
    """Return the column names of each set of trees in `context.cache`, the file's arrays."""
    features, pair = FeatureSet(context, schema["constants"]), np.array([[0, 1]])
    columns = {"trees": features.compute_columns(pair), "newcomer_trees": {}}
    if isinstance(attributes := features.groups.get("attributes"), AttributeFeatures):
        columns["newcomer_trees"] = compute_cold_start_columns(
            attributes, pair, context.degrees < 0
        )
    return {
        key: [
            name
            for name in _expand_templates(schema["columns"][key], len(context.encodings))
            if name in available and key in context.cache
        ]
        for key, available in columns.items()
    }


def _expand_templates(entries: list[Any], source_count: int) -> Iterator[str]:
    """Yield each name. A nested list is repeated for each source of node features."""
    for entry in entries:
        if isinstance(entry, str):
            yield entry
        else:
            yield from (name.format(index) for index in range(source_count) for name in entry)
