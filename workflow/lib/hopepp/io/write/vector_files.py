"""Writers for node vectors, selected by file suffix."""

import json
import re
from collections import Counter
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pyarrow as pa
from pyarrow import csv
lazy from pyarrow import parquet

from hopepp.errors import HopeppError
from hopepp.graph.embedding import Embedding
from hopepp.runtime.atomic import open_atomic_path
from hopepp.runtime.formulas import escape_formula
from hopepp.runtime.messages import log
from hopepp.runtime.progress import show_elapsed_time, show_progress
from hopepp.runtime.threads import map_parallel

FORMAT_VERSION = 1
ROWS_PER_BATCH = 2**15
ROWS_PER_TASK = 2**12

Writer = Callable[[Path, list[str], Embedding], None]


def get_vector_writer(path: Path) -> Writer:
    """Return the writer for the suffix of `path`, or raise `HopeppError` if there is none."""
    if path.suffix.casefold() not in WRITERS:
        raise HopeppError(
            f"{path}: unsupported suffix {path.suffix!r}; the ending names the format, so use one "
            f"of {', '.join(WRITERS)}"
        )
    return WRITERS[path.suffix.casefold()]


@show_elapsed_time("saving")
def write_vectors(path: Path, names: np.ndarray, embedding: Embedding) -> None:
    """Write `embedding` atomically, in the format that the suffix of `path` selects.

    Args:
        names: Node names, shape (n_nodes,), in the row order of `embedding`.
    """
    with open_atomic_path(path) as temporary_path:
        get_vector_writer(path)(temporary_path, [str(name) for name in names], embedding)


def _write_delimited(separator: str, path: Path, names: list[str], embedding: Embedding) -> None:
    escaped_names = list(map(escape_formula, names))
    if escaped_names != names:
        log.info(
            "names that parse as spreadsheet formulas were prefixed with '; .parquet preserves them"
        )
    # Arrow quotes either all text or none, so the names that need it are quoted here.
    needs_quotes = re.compile(f'[{separator}"\n\r]').search
    cells = [
        '"' + name.replace('"', '""') + '"' if needs_quotes(name) else name
        for name in escaped_names
    ]
    _write_lines(path, ["node", *embedding.column_names], cells, embedding, separator)


def _write_word2vec(path: Path, names: list[str], embedding: Embedding) -> None:
    words = [re.sub(r"\s", "_", name) for name in names]
    if words != names:
        ((word, count),) = Counter(words).most_common(1)
        if count > 1:
            raise HopeppError(
                f"word2vec names cannot contain spaces, and two names would both become {word!r}; "
                "write .tsv or .parquet"
            )
        log.info("word2vec names cannot contain spaces, so they became _; .tsv preserves them")
    _write_lines(path, [str(len(words)), str(embedding.dim)], words, embedding, " ")


def _write_lines(
    path: Path, header: list[str], names: list[str], embedding: Embedding, separator: str
) -> None:
    def format_lines(table: pa.RecordBatch) -> list[bytes]:
        text = pa.BufferOutputStream()
        csv.write_csv(table, text, csv.WriteOptions(include_header=False, delimiter=separator))
        return text.getvalue().to_pybytes().splitlines(keepends=True)

    prefixes = (f"{name}{separator}".encode() for name in names)
    with path.open("wb") as file:
        file.write(f"{separator.join(header)}\n".encode())
        for table in _iter_batches(embedding, np.float32):
            for lines in map_parallel(format_lines, table.to_batches(ROWS_PER_TASK)):
                file.writelines(next(prefixes) + line for line in lines)


def _write_parquet(path: Path, names: list[str], embedding: Embedding) -> None:
    fields = [("node", pa.string()), *((name, pa.float64()) for name in embedding.column_names)]
    provenance = {"method": embedding.method, "parameters": embedding.parameters}
    schema = pa.schema(
        fields, {"hopepp": json.dumps({"format_version": FORMAT_VERSION, **provenance})}
    )
    with parquet.ParquetWriter(path, schema, use_dictionary=False) as file:
        for index, table in enumerate(_iter_batches(embedding, np.float64)):
            batch_names = names[index * ROWS_PER_BATCH : (index + 1) * ROWS_PER_BATCH]
            file.write_table(pa.table([batch_names, *table.columns], schema=schema))


def _iter_batches(embedding: Embedding, dtype: type) -> Iterator[pa.Table]:
    """Yield the vectors in batches of `ROWS_PER_BATCH` rows, to avoid a full copy."""
    for start in show_progress(range(0, len(embedding.vectors), ROWS_PER_BATCH), label="writing"):
        rows = embedding.vectors[start : start + ROWS_PER_BATCH]
        columns: np.ndarray = np.array(rows.T, dtype, order="C") + 0  # Converts −0 to 0.
        yield pa.table(list(columns), names=embedding.column_names)


def _write_npz(path: Path, names: list[str], embedding: Embedding) -> None:
    with path.open("wb") as file:
        np.savez(file, format_version=FORMAT_VERSION, names=names, **embedding.to_arrays())


WRITERS: dict[str, Writer] = {
    ".tsv": partial(_write_delimited, "\t"),
    ".csv": partial(_write_delimited, ","),
    ".parquet": _write_parquet,
    ".npz": _write_npz,
    **dict.fromkeys([".txt", ".emb", ".vec", ".w2v"], _write_word2vec),
}
