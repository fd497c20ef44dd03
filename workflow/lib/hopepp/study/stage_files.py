"""The files that one stage leaves for the next: arrays with a format version, never pickles."""

from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from hopepp.errors import HopeppError
from hopepp.graph.embedding import Embedding
from hopepp.graph.graph import Graph
from hopepp.graph.serialisation import deserialise_graph, serialise_graph
from hopepp.graph.targets import merge_relations, select_target
from hopepp.graph.temporal import Window
from hopepp.runtime.atomic import open_atomic_path
from hopepp.runtime.paths import FilePath
from hopepp.sampling.split import Split
from hopepp.sampling.temporal import TemporalSplitter

# Version 2 added keys. Version 3 added more, and dropped `times`, which `events` implies.
FORMAT_VERSION = 3


def save_graph(path: FilePath, graph: Graph) -> None:
    _save_arrays(path, serialise_graph(graph))


def load_graph(path: FilePath) -> Graph:
    with _open_arrays(path) as file:
        return deserialise_graph(file)


def read_graph_size(path: FilePath) -> tuple[int, int]:
    """Return a saved graph's node and edge counts, without loading it."""
    with _open_arrays(path) as file:
        return tuple(file["size"].tolist())


def save_splits(path: FilePath, graph: Graph, splits: Iterable[Split]) -> None:
    """Save the splits of `graph`, with a training graph only where it cannot be derived."""
    arrays: dict[str, Any] = {"seeds": [], "repeats": []}
    for number, split in enumerate(splits, 1):
        train = split.train
        arrays["seeds"].append(split.seed)
        arrays["repeats"].append(split.repeat)
        arrays |= {
            f"held_out_{number}": split.test.astype(np.int32),
            f"negatives_{number}": np.asarray(split.negatives, np.int32),
            f"has_sampled_negatives_{number}": split.has_sampled_negatives,
            f"validation_{number}": split.validation_edges,
            f"has_sides_{number}": train.bipartite,
            f"window_{number}": split.window,
            f"overlap_{number}": split.metadata.get("overlap"),
            f"relation_{number}": train.target and train.target.code,
            f"by_pairs_{number}": split.groups_opposite_arcs,
            "is_random": split.is_random,
        }
        if not split.window and not _is_derivable(split, graph):
            arrays |= serialise_graph(train, f"graph_{number}_")
    _save_arrays(path, arrays)


def load_splits(graph_path: FilePath, path: FilePath, only: int | None = None) -> Iterator[Split]:
    """Yield the splits of every repeat, or of `only` one."""
    whole = load_graph(graph_path)
    with _open_arrays(path) as file:
        seeds = file["seeds"].tolist()
        repeats = np.asarray(file.get("repeats", range(1, len(seeds) + 1))).tolist()
        for number, (repeat, seed) in enumerate(zip(repeats, seeds, strict=True), 1):
            if only not in (None, repeat):
                continue
            test, code = file[f"held_out_{number}"], file.get(f"relation_{number}")
            if f"graph_{number}_names" in file:
                graph = deserialise_graph(file, f"graph_{number}_")
            elif code is not None and whole.relations:
                graph = select_target(whole, whole.relations.names[code])
            else:
                graph = merge_relations(whole)
            if (bounds := file.get(f"window_{number}")) is not None:
                (split,) = TemporalSplitter([Window(*bounds.tolist())]).split(graph)
                train, metadata = split.train, {**split.metadata, "test_edges": len(test)}
            else:
                # A derived graph still has the test edges, and so has a stored one of version 2.
                train = graph.remove_edges(test) if graph.adjacency[*test.T].any() else graph
                overlap = file.get(f"overlap_{number}")
                metadata = {} if overlap is None else {"overlap": int(overlap)}
            yield Split(
                train if file.get(f"has_sides_{number}", True) else train.drop_inferred_sides(),
                test,
                file[f"negatives_{number}"],
                is_random=bool(file.get("is_random")),
                groups_opposite_arcs=bool(file.get(f"by_pairs_{number}", file.get("by_pairs"))),
                window=None if bounds is None else split.window,
                metadata=metadata,
                repeat=repeat,
                seed=seed,
                has_sampled_negatives=bool(file.get(f"has_sampled_negatives_{number}")),
                validation_edges=file.get(f"validation_{number}"),
            )


def _is_derivable(split: Split, graph: Graph) -> bool:
    """Return whether `split.train` is `graph`, or its view of a relation, less the test edges."""
    train = split.train
    if train.target:
        return split.is_random
    return (
        train.names is graph.names
        and train.known_non_edges is graph.known_non_edges
        and (graph.adjacency != train.adjacency).nnz == graph.build_pair_mask(split.test).nnz
    )


def save_embeddings(directory: FilePath, repeat: int, embeddings: Mapping[int, Embedding]) -> None:
    """Write a file per dimension, with the keys that `hopepp embed` writes apart from the names."""
    for dim, embedding in embeddings.items():
        suffix = "" if dim == max(embeddings) else f".dim-{dim}"
        _save_arrays(Path(directory, f"repeat-{repeat}{suffix}.npz"), embedding.to_arrays())


def load_embeddings(directory: FilePath, repeat: int) -> dict[int, Embedding]:
    embeddings = []
    for path in Path(directory).glob(f"repeat-{repeat}.*npz"):
        with _open_arrays(path) as file:
            if file["format_version"] == 1:  # It held every dimension in one file.
                timing = {"seconds": file["seconds"].item()}
                parts = ((file[f"vectors_{d}"], file.get(f"values_{d}")) for d in file["dims"])
                embeddings += [Embedding(*part, timing) for part in parts]
            else:
                embeddings.append(Embedding.from_arrays(file))
    return {embedding.dim: embedding for embedding in embeddings}


def _save_arrays(path: FilePath, arrays: Mapping[str, Any]) -> None:
    present = {name: value for name, value in arrays.items() if value is not None}
    with open_atomic_path(path) as temporary_path:
        np.savez(temporary_path, allow_pickle=False, format_version=FORMAT_VERSION, **present)


def _open_arrays(path: FilePath) -> Any:
    file = np.load(path)
    if file["format_version"] > FORMAT_VERSION:
        raise HopeppError(f"{path} was written by a newer hopepp; upgrade, or delete it")
    return file
