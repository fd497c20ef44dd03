"""Read a published split: a training file, a test file and optionally a file of negatives."""

from typing import Any

import numpy as np

from hopepp.errors import HopeppError
from hopepp.graph.build import add_nodes
from hopepp.graph.graph import Graph
from hopepp.graph.non_edges import NO_PAIRS
from hopepp.io.read.content import translate_read_errors
from hopepp.io.read.edges import Edges
from hopepp.io.read.graphs import NODE_OPTIONS, read_graph
from hopepp.io.read.split_parts import (
    PartOptions,
    align_columns,
    read_negatives,
    read_part,
    read_training_part,
)
from hopepp.io.read.structure import describe_source
from hopepp.runtime.messages import log
from hopepp.sampling.published_fold import Part, PublishedFold

# The reader options that apply to a test file as well as to its training file.
SHARED_OPTIONS = {"source", "target", "relation", "header", "directed", "bipartite", "layout"}


def read_published_fold(
    train: Any,
    test: Any,
    negatives: Any = None,
    validation: Any = None,
    test_key: str | None = None,
    **options: Any,
) -> PublishedFold:
    """Read one fold.

    Args:
        train, test, negatives, validation: Paths, DataFrames or arrays of pairs.
        test_key: Selects the arrays KEY_pos and KEY_neg of an .npz or .mat file.
        options: Those of `read_graph`.
    """
    node_options = {key: options.pop(key) for key in options.keys() & NODE_OPTIONS}
    graph, columns = read_training_part(train, PartOptions.validate_values(options))
    settings = PartOptions.validate_values(
        {key: options[key] for key in options.keys() & SHARED_OPTIONS}
    )
    with translate_read_errors(origin := describe_source(test)):
        files = {"test": read_part(test, settings, test_key)}
    if negatives is not None:
        with translate_read_errors(describe_source(negatives)):
            files["negatives"] = read_negatives(negatives, settings, files["test"])
    if validation is not None:
        with translate_read_errors(describe_source(validation)):
            files["validation"] = read_part(validation, settings)
    for note in files["test"].notes:
        log.info("%s: %s", origin, note)
    with translate_read_errors(origin):
        graph, indexed = _index_parts(graph, [align_columns(columns, x) for x in files.values()])
    parts = {"negatives": Part(NO_PAIRS), "validation": Part(NO_PAIRS)}
    for (role, edges), pairs in zip(files.items(), indexed, strict=True):
        labels = edges.relations and np.array(edges.relations.names)[edges.relations.codes]
        part = parts[role] = Part(pairs, labels)
        if edges.block_count:
            parts[role] = Part(pairs.reshape(edges.block_count, -1, 2), parts["test"].relations)
        elif edges.is_edge is not None and role != "negatives":
            parts[role] = part.select_rows(edges.is_edge)
            parts |= {"negatives": part.select_rows(~edges.is_edge)} if role == "test" else {}
    return PublishedFold(read_graph(graph, **node_options), origin=origin, **parts)


def _index_parts(graph: Graph, parts: list[Edges]) -> tuple[Graph, list[np.ndarray]]:
    """Return the graph with the nodes that only `parts` name, and each part's index pairs."""
    named = [_get_names_and_pairs(part, graph) for part in parts]
    used = {str(name): name for names, pairs in named for name in names[np.unique(pairs)]}
    # The test edges come first in many files, so the order of appearance would reveal labels.
    new = [used[name] for name in sorted(used.keys() - graph.index_by_name.keys())]
    _check_new_names(graph, new, len(used))
    graph = add_nodes(graph, new)
    index = graph.index_by_name
    indexed = [np.array([index.get(str(x), -1) for x in names])[pairs] for names, pairs in named]
    if new:
        log.info(f"{len(new):,} test nodes are not in training, and were added without edges")
    if graph.sides is not None:
        is_edge = slice(None) if parts[0].is_edge is None else parts[0].is_edge
        graph = _assign_test_sides(graph, indexed[0][is_edge], np.concatenate(indexed))
    return graph, indexed


def _get_names_and_pairs(part: Edges, graph: Graph) -> tuple[np.ndarray, np.ndarray]:
    pairs, prefixes = np.column_stack([part.sources, part.targets]), ("source:", "target:")
    has_separate_ids = all(str(name).startswith(prefixes) for name in graph.names)
    if has_separate_ids and not str(part.names[0]).startswith(prefixes):
        names = np.array([f"{prefix}{name}" for prefix in prefixes for name in part.names], object)
        return names, pairs + np.array([0, len(part.names)])
    return part.names, pairs


def _check_new_names(graph: Graph, new: list[Any], name_count: int) -> None:
    if len(new) == name_count:
        raise HopeppError(
            f"none of its nodes is in the training part; its names look like {str(new[0])!r} and "
            f"those like {str(graph.names[0])!r}"
        )
    folded = {str(name).casefold() for name in graph.names}
    respelled = [name for name in map(str, new) if name.casefold().removesuffix(".0") in folded]
    if 2 * len(respelled) > len(new):
        raise HopeppError(
            f"names such as {respelled[0]!r} are spelled in another way in the training part; "
            "spell each node alike in both"
        )


def _assign_test_sides(graph: Graph, edges: np.ndarray, pairs: np.ndarray) -> Graph:
    """Put a node without a training edge opposite its test neighbours, or on its column's side."""
    assert graph.sides is not None
    is_assigned = np.diff((graph.adjacency + graph.adjacency.T).indptr) > 0
    votes = np.zeros(graph.n_nodes)
    for end, other in ((0, 1), (1, 0)):
        np.add.at(votes, pairs[:, end], (end - 0.5) / len(pairs))
        anchored = edges[is_assigned[edges[:, other]]]
        np.add.at(votes, anchored[:, end], 1 - 2.0 * graph.sides[anchored[:, other]])
    is_undecided = ~is_assigned & (votes != 0)
    graph = graph.replace_fields(sides=np.where(is_undecided, votes > 0, graph.sides))
    assert graph.sides is not None
    within = edges[np.equal(*graph.sides[edges.T]) & np.not_equal(*edges.T)]
    if len(within) and not graph.sides_are_inferred:
        source, target = map(str, graph.names[within[0]])
        raise HopeppError(
            f"the test edge from {source!r} to {target!r} joins two nodes of one kind; list each "
            "edge with the same kind first, or leave out --bipartite"
        )
    return graph.drop_inferred_sides() if len(within) else graph
