"""Readers for the parts of a published split, stored as network files, tables or arrays."""

from dataclasses import replace
from pathlib import Path
from typing import Any, ClassVar

import numpy as np

from hopepp.errors import HopeppError
from hopepp.graph.graph import Graph
from hopepp.io.read.assembly import assemble_graph
from hopepp.io.read.content import is_path, translate_read_errors
from hopepp.io.read.edges import Edges
from hopepp.io.read.formats.pair_arrays import (
    ARRAY_SUFFIXES,
    convert_array_to_edges,
    read_pair_array,
)
from hopepp.io.read.options import ReadOptions
from hopepp.io.read.structure import describe_source, read_edges, read_structure


class PartOptions(ReadOptions):
    detect_labels: ClassVar[bool] = True


def read_training_part(source: Any, options: ReadOptions) -> tuple[Graph, tuple[str, ...]]:
    """Return the training graph, and the names of its source and target columns."""
    if isinstance(source, Graph):
        return read_structure(source, **options.model_dump(exclude_unset=True)), ()
    with translate_read_errors(origin := describe_source(source)):
        keys = [options.key] if options.key else ["train_pos", "train"]
        pairs = _load_pair_array(source, keys)
        if pairs is None or pairs.ndim != 2 or min(pairs.shape) > 3:
            edges, options = read_edges(source, options)
        else:
            edges = convert_array_to_edges(pairs)
        return assemble_graph(edges, options, origin), edges.column_names


def align_columns(columns: tuple[str, ...], part: Edges) -> Edges:
    """Swap the sources and targets of `part` if its column names are `columns` reversed."""
    if len(set(columns)) == 2 and part.column_names == columns[::-1]:
        return replace(part, sources=part.targets, targets=part.sources)
    return part


def read_part(source: Any, options: ReadOptions, key: str | None = None) -> Edges:
    """Read the test part of a split.

    Args:
        source: A path, a `Graph`, a DataFrame or an array of pairs.
        key: Prefix of the arrays KEY_pos and KEY_neg in an .npz or .mat file; "test" by default.
    """
    if isinstance(source, Graph):
        negatives = [] if source.known_non_edges is None else [source.known_non_edges]
        sources, targets = np.concatenate([source.edges, *negatives]).T
        is_edge = np.arange(len(sources)) < len(source.edges)
        return Edges(sources, targets, source.names, is_edge=is_edge)
    pairs = _load_pair_array(source, [f"{key or 'test'}_pos", key or "test"])
    if pairs is None:
        if key:
            raise HopeppError(
                f"the array {key}_pos is missing; correct the test key {key!r}, or omit it"
            )
        return read_edges(source, options)[0]
    if (non_edges := _load_pair_array(source, [f"{key or 'test'}_neg"], require_key=True)) is None:
        return convert_array_to_edges(pairs)
    edges = convert_array_to_edges(np.concatenate([pairs, non_edges]))
    return replace(edges, is_edge=np.arange(len(edges.sources)) < len(pairs))


def read_negatives(source: Any, options: ReadOptions, test: Edges) -> Edges:
    """Read the negatives for the test part `test`.

    Args:
        source: A table or an (m, 2) array of shared negatives; or k negatives per test edge, as
            pairs of shape (n_edges, k, 2) or targets of shape (n_edges, k).

    Raises:
        HopeppError: If `test` already has negatives, `source` has rows labelled 1, or the number of
            blocks differs from the number of test edges.
    """
    if test.is_edge is not None and not test.is_edge.all():
        raise HopeppError(
            "the test part has negatives of its own; provide negatives in one input only"
        )
    pairs, n_edges = _load_pair_array(source, ["test_neg"]), len(test.sources)
    if pairs is not None and (
        pairs.ndim == 3 or (pairs.ndim == 2 and len(pairs) > 2 and pairs.shape[1] > 3)
    ):
        if len(pairs) != n_edges:
            raise HopeppError(
                f"there are negatives for {len(pairs):,} edges, but the test part has "
                f"{n_edges:,}; provide one block of pairs per test edge, in the same order"
            )
        if pairs.ndim == 2:  # OGB's `target_node_neg`: the negative targets of each edge.
            sources = np.broadcast_to(test.names[test.sources][:, None], pairs.shape)
            pairs = np.stack([sources.astype(str), pairs.astype(str)], axis=-1)
        return replace(
            convert_array_to_edges(pairs.reshape(-1, pairs.shape[2])), block_count=n_edges
        )
    negatives = read_edges(source, options)[0] if pairs is None else convert_array_to_edges(pairs)
    if negatives.is_edge is not None and negatives.is_edge.any():
        raise HopeppError(
            "the negatives include rows labelled 1; pass this input as the test part, or remove "
            "those rows"
        )
    return negatives


def _load_pair_array(source: Any, keys: list[str], require_key: bool = False) -> np.ndarray | None:
    """Return the array that `source` is or stores, or None.

    If `require_key`, accept only an array stored under one of `keys`.
    """
    if is_path(source):
        is_array_file = Path(source).suffix.lower() in ARRAY_SUFFIXES[require_key:]
        return read_pair_array(source, keys) if is_array_file else None
    return (
        np.asarray(source)
        if isinstance(source, np.ndarray | list | tuple) and not require_key
        else None
    )
