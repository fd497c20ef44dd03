"""Reader for NumPy's .npz files."""

import io
import re
from typing import Any

import numpy as np
from scipy import sparse

from hopepp.errors import HopeppError
from hopepp.io.read.content import Content
from hopepp.io.read.edges import Edges
from hopepp.io.read.formats.matrices import (
    check_shape,
    convert_matrix_to_edges,
    name_nodes_by_index,
    select_matrix_key,
)
from hopepp.io.read.options import ReadOptions


class NpzReader:
    """Arrays of an .npz file. Pickles are rejected, because unpickling executes code."""

    def __init__(self, content: Content) -> None:
        self.keys = [name.removesuffix(".npy") for name in content.list_zip_members()]
        self._data = content.data
        self._arrays = np.load(io.BytesIO(content.data), allow_pickle=False)

    def __getitem__(self, key: str) -> np.ndarray:
        if key not in self.keys:
            raise HopeppError(
                f"key {key!r} is missing from {self.keys}; save the file with that key"
            )
        try:
            return self._arrays[key]
        except ValueError as error:
            if "pickle" not in str(error):
                raise
            raise HopeppError(
                f"key {key!r} is a pickle, which is unsafe to load; save plain arrays of numbers "
                "or text, and a matrix with scipy.sparse.save_npz"
            ) from None

    def read_shapes(self) -> dict[str, tuple[int, ...]]:
        """Return the shapes of the sparse matrices by key or, if there are none, of the arrays."""
        sparse_shapes = {
            key: _validate_sparse_arrays(self, prefix) for key, prefix in self._prefixes.items()
        }
        return sparse_shapes or {key: self[key].shape for key in self.keys}

    def read_matrix(self, key: str) -> Any:
        if key not in self._prefixes:
            return self[key]
        if not (prefix := self._prefixes[key]):
            return sparse.load_npz(io.BytesIO(self._data))
        parts = tuple(self[prefix + part] for part in ("data", "indices", "indptr"))
        return sparse.csr_array(parts, shape=_validate_sparse_arrays(self, prefix))

    @property
    def _prefixes(self) -> dict[str, str]:
        """Array prefix of each sparse matrix: "adj_" for adj_data, adj_indices, adj_indptr etc."""
        if "format" in self.keys:  # From `scipy.sparse.save_npz`.
            return {"matrix": ""}
        return {key[:-7]: key[:-6] for key in self.keys if re.search("[_.]indptr$", key)}


def read_npz(content: Content, options: ReadOptions) -> Edges:
    arrays = NpzReader(content)
    shapes = arrays.read_shapes()
    if options.key is None and "format" in arrays.keys:
        return name_nodes_by_index(0, convert_matrix_to_edges(arrays.read_matrix(*shapes), options))
    key, note = select_matrix_key(shapes, options)
    return name_nodes_by_index(0, convert_matrix_to_edges(arrays.read_matrix(key), options), note)


def _validate_sparse_arrays(arrays: NpzReader, prefix: str) -> tuple[int, ...]:
    """Check that the arrays under `prefix` are safe to pass to SciPy, and return the shape."""
    shape = tuple(map(int, arrays[prefix + "shape"]))
    check_shape(shape, 0)
    for key in (prefix + part for part in ("indices", "indptr", "row", "col", "coords")):
        if key in arrays.keys and arrays[key].dtype.kind not in "iu":
            raise HopeppError(
                f"key {key!r} must hold integers, got {arrays[key].dtype}; save the matrix again"
            )
    return shape
