"""Reader for Matrix Market."""

import io
import re
from typing import Any

lazy from scipy.io import mminfo, mmread

from hopepp.errors import HopeppError
from hopepp.io.read.content import Content
from hopepp.io.read.edges import Edges
from hopepp.io.read.formats.matrices import (
    check_shape,
    convert_matrix_to_edges,
    name_nodes_by_index,
)
from hopepp.io.read.options import ReadOptions


def read_matrix_market(content: Content, options: ReadOptions) -> Edges:
    return name_nodes_by_index(
        1, convert_matrix_to_edges(parse_matrix_market(content), options, sum_duplicates=False)
    )


def parse_matrix_market(content: Content) -> Any:
    # Network Repository's banner starts with % instead of %%.
    data = (
        re.sub(rb"\A\s*%+ ?MatrixMarket", b"%%MatrixMarket", content.normalise_text()).rstrip()
        + b"\n"
    )
    n_rows, n_columns, n_entries, *_ = mminfo(io.BytesIO(data))
    check_shape((n_rows, n_columns), n_entries)
    if n_entries > len(data):
        raise HopeppError(
            f"the header declares {n_entries:,} entries, but the file is truncated; download it "
            "again"
        )
    start = next(re.finditer(rb"(?m)^ *[^%\s]", data)).start()
    if (comma_offset := data.find(b",", start)) >= 0:  # SciPy would read 1,5 as 1.
        line = data.count(b"\n", 0, comma_offset) + 1
        raise HopeppError(
            f"line {line} has a comma; Matrix Market requires spaces and decimal points"
        )
    # Fortran writes 1.5D+02, which SciPy would read as 1.5.
    data = data[:start] + data[start:].translate(bytes.maketrans(b"Dd", b"ee"))
    return mmread(io.BytesIO(data), spmatrix=False)
