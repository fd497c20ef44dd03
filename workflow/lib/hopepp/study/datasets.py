"""Load the graph of a dataset in a study's config."""

import os
from collections import defaultdict
from collections.abc import Mapping
from itertools import zip_longest
from pathlib import Path
from typing import Any

import numpy as np
lazy import networkx as nx

from hopepp.evaluation.split_source import SplitConfig
from hopepp.graph.graph import Graph
from hopepp.graph.targets import merge_relations
from hopepp.io.read.graphs import read_graph
from hopepp.sampling.published import read_published_fold

FilesByRole = Mapping[str, list[str]]


def load_dataset(
    files: FilesByRole, example: str | None, options: Mapping[str, Any], config: SplitConfig
) -> Graph:
    """Return the full graph or, for published folds, the first fold's training and test edges.

    Args:
        files: The paths of `Dataset.graph_sources`, by role.
        example: The name of a built-in graph to use instead of `files["edges"]`.
        options: `Dataset.read_options`.
    """
    (source, *_), options = build_read_arguments(files, example, options)
    if not files["tests"]:
        graph = read_graph(source, **options)
        return merge_relations(graph) if config.merge_relations else graph
    parts = (next(iter(files[role]), None) for role in ("negatives", "validations"))
    fold = read_published_fold(
        source, files["tests"][0], next(parts), next(parts), config.test_key, **options
    )
    return fold.build_full_graph(*config.relation_choice)


def build_read_arguments(
    files: FilesByRole, example: str | None, options: Mapping[str, Any]
) -> tuple[list[Any], dict[str, Any]]:
    """Return the sources, one per published fold, and the keyword arguments of `read_graph`."""
    options = dict(options)
    options |= {role: files[role] for role in ("features", "display_names") if files[role]}
    if files["node_types"]:
        (options["node_types"],) = files["node_types"]
    for role in ("node_names", "row_names", "column_names"):
        options |= {role.removeprefix("node_"): path for path in files[role]}
    return [_build_example(example)] if example else files["edges"], options


def get_input_files(inputs: Any, selectors: Mapping[str, list[str | None]]) -> FilesByRole:
    """Return a rule's input paths by role, with their selectors. A missing role has none.

    The symlink of a download is resolved, so that a read error names the cached file.
    """
    files = defaultdict[str, list[str]](list)
    for role, paths in inputs.items():
        for path, key in zip_longest(paths, selectors.get(role, ())):
            is_link = "results/.downloads/" in path
            target = os.path.relpath(Path(path).resolve()) if is_link else path
            files[role].append(f"{target}:{key}" if key else target)
    return files


def _build_example(name: str) -> Any:
    if name == "les_miserables":
        return nx.les_miserables_graph()
    # Sampled with NumPy, because networkx's generators are not reproducible across environments.
    communities = np.arange(8 * 60) // 60
    probabilities = np.where(communities[:, None] == communities, 0.15, 0.004)
    upper_triangle = np.triu(
        np.random.default_rng(0).random(probabilities.shape) < probabilities, 1
    )
    return upper_triangle | upper_triangle.T
