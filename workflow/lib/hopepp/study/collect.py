"""Aggregate the outputs of a study's jobs into tables."""

import json
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

lazy import pandas as pd

from hopepp.study.stage_files import load_graph


def read_rows(paths: Iterable[str]) -> list[dict[str, Any]]:
    """Return the concatenated rows of the JSON files in `paths`."""
    return [row for path in paths for row in json.loads(Path(path).read_bytes())]


def build_dataset_table(
    graph_paths: Iterable[str],
    titles: Mapping[str, str],
    published_sizes: Iterable[tuple[int, int] | None],
) -> pd.DataFrame:
    """Return each graph's node, edge and component counts, with its published size if it has one.

    Args:
        graph_paths: One saved graph per dataset.
        titles: Title by dataset name, in the order of `graph_paths`.
        published_sizes: Each dataset's `printed` value: (nodes, edges), or None.
    """
    measured = pd.DataFrame([load_graph(path).describe() for path in graph_paths])
    published = pd.DataFrame(
        {"printed_nodes": size[0], "printed_edges": size[1]} if size else {}
        for size in published_sizes
    )
    table = measured.assign(dataset=list(titles.values())).join(published)
    return table[["dataset", "nodes", "edges", "components", *published]].convert_dtypes()
