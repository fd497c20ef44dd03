"""Reader for node vectors written by hopepp or other embedding tools."""

import re
from collections import Counter
from collections.abc import Callable

import numpy as np

from hopepp.errors import HopeppError
from hopepp.graph.graph import Graph
from hopepp.io.read.content import (
    Content,
    FilePath,
    describe_path,
    load_content,
    translate_read_errors,
)
from hopepp.io.read.formats.npz import NpzReader
from hopepp.io.read.tables import values
from hopepp.io.read.tables.dispatch import read_table
from hopepp.io.read.tables.header import NodeNames
from hopepp.runtime.limits import check_memory
from hopepp.runtime.messages import log

END_OF_SENTENCE = "</s>"  # word2vec writes a vector for this token.

# Names, vectors, and a function from row index to location in the file.
NamedVectors = tuple[list[str], np.ndarray, Callable[[int], str]]


def read_vectors(path: FilePath, graph: Graph) -> np.ndarray:
    """Return vectors of shape (n_nodes, dim) in the node order of `graph`; zeros if missing.

    Raises:
        HopeppError: If a name is unknown or duplicated, or a value is not finite.
    """
    with translate_read_errors(describe_path(path)):
        # word2vec replaces whitespace with "_". Invert that where the token is unambiguous.
        tokens = {
            name: re.sub(r"\s", "_", name) for name in graph.index_by_id if re.search(r"\s", name)
        }
        token_counts = Counter(tokens.values())
        name_by_token = {token: name for name, token in tokens.items() if token_counts[token] == 1}
        name_by_token |= {name: name for name in graph.index_by_id}
        names, vectors, locate_row = _read_named_vectors(load_content(path), name_by_token)
        if not vectors.size:
            raise HopeppError(
                "the file has no vectors; expected a name followed by numbers on each line"
            )
        if not (is_finite := np.isfinite(vectors).all(axis=1)).all():
            raise HopeppError(
                f"{locate_row(int(is_finite.argmin()))} contains NaN or infinity; correct it"
            )
        node_rows = [
            i for i, name in enumerate(names) if name != END_OF_SENTENCE or name in name_by_token
        ]
        node_indices = graph.get_node_indices(
            (name_by_token.get(names[i], names[i]) for i in node_rows),
            lambda i: locate_row(node_rows[i]),
        )
        for i in np.delete(node_rows, np.unique(node_indices, return_index=True)[1])[:1]:
            raise HopeppError(f"{locate_row(int(i))}: {names[i]!r} is a duplicate; keep one row")
        check_memory(8 * graph.n_nodes * vectors.shape[1], "the vectors", "use fewer dimensions")
    if n_missing := graph.n_nodes - len(node_indices):
        log.info("%s: %d of %d nodes have no vector and get zeros", path, n_missing, graph.n_nodes)
    aligned_vectors = np.zeros((graph.n_nodes, vectors.shape[1]))
    aligned_vectors[node_indices] = vectors[node_rows]
    return aligned_vectors


def _read_named_vectors(content: Content, nodes: NodeNames) -> NamedVectors:
    if content.is_npz:
        return _read_npz(NpzReader(content))
    if not content.is_zip and not content.is_parquet:
        content = Content(content.normalise_text(), content.suffix)
        if sizes := re.match(rb"\s*(\d+) +([1-9]\d*) *\n", content.data):
            return _read_word2vec(content.data, int(sizes[1]), int(sizes[2]))
    table = read_table(content, nodes)
    columns = [values.parse_numbers(table, column) for column in range(1, table.width)]
    return table.get_text(0).to_pylist(), np.array(columns).T, table.locate_row


def _read_npz(arrays: NpzReader) -> NamedVectors:
    names, vectors = arrays["names"], arrays["embedding"]
    if vectors.ndim != 2 or names.shape != vectors.shape[:1] or vectors.dtype.kind not in "iuf":
        raise HopeppError("key 'embedding' must have one row of numbers for each of 'names'")
    return names.astype(str).tolist(), vectors, lambda row: f"row {row + 1}"


def _read_word2vec(data: bytes, n_vectors: int, n_dimensions: int) -> NamedVectors:
    """Parse word2vec text. It has no quoting or comments, so the table reader is not used."""
    lines = [(i, line) for i, line in enumerate(data.split(b"\n"), start=1) if line.strip()][1:]
    if len(lines) != n_vectors:
        raise HopeppError(
            f"line 1 declares {n_vectors:,} vectors, but the file has {len(lines):,}; save it again"
        )
    names, vectors = [], []
    for line_number, line in lines:
        name, *cells = line.strip().rsplit(maxsplit=n_dimensions)
        try:
            vectors.append(np.array(cells, float).reshape(n_dimensions))
        except ValueError:
            raise HopeppError(
                f"line {line_number} is not a name and {n_dimensions} numbers; correct it"
            ) from None
        names.append(name.decode())
    return names, np.array(vectors), lambda row: f"line {lines[row][0]}"
