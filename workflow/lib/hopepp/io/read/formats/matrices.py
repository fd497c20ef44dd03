"""Shared conversion and validation of adjacency matrices, from files or from Python."""

from dataclasses import replace
from typing import Any

import numpy as np
from scipy import sparse

from hopepp.errors import HopeppError
from hopepp.io.read.edges import Edges
from hopepp.io.read.options import ReadOptions
from hopepp.runtime.limits import check_size
from hopepp.runtime.messages import format_truncated_list

SYMMETRY_TOLERANCE = 1e-5
DEFAULT_ADJACENCY_KEYS = {"network", "net", "a", "adj", "adjacency"}


def convert_matrix_to_edges(
    matrix: Any,
    options: ReadOptions,
    is_biadjacency: bool | None = None,
    sum_duplicates: bool = True,
) -> Edges:
    """Return the nonzero entries of `matrix` as edges between nodes named by index.

    `is_biadjacency` says whether the rows and columns are different nodes; None infers it. If they
    are, the column nodes are indexed after the row nodes. Unless `sum_duplicates`, the repeated
    entries of a COO matrix are repeated edges.
    """
    options.reject_options("a matrix", "source", "target", "time")
    if matrix.ndim != 2 or matrix.dtype.kind not in "biuf":
        raise HopeppError(
            f"expected a 2-D matrix of real numbers, got shape {matrix.shape} and dtype "
            f"{matrix.dtype}"
        )
    n_rows, n_columns = matrix.shape
    check_shape(matrix.shape, matrix.nnz if sparse.issparse(matrix) else 0)
    is_narrow = n_rows != n_columns and min(matrix.shape) <= 3 and isinstance(matrix, np.ndarray)
    if is_narrow and not options.bipartite and not np.isin(matrix, (0, 1)).all():
        raise HopeppError(
            f"the {n_rows}×{n_columns} array resembles an edge list; pass edges as a DataFrame or "
            "a text file, or pass --bipartite if its rows and columns are two node types"
        )
    original, matrix = matrix, convert_to_canonical_csr(matrix)
    if not np.isfinite(matrix.data).all():
        raise HopeppError("the matrix contains NaN or infinity; write 0 where there is no edge")

    is_symmetric = n_rows == n_columns and _is_symmetric(matrix, original.dtype)
    if is_biadjacency is None:
        is_adjacency = is_symmetric and not matrix.diagonal().any()
        is_biadjacency = n_rows != n_columns or bool(options.bipartite and not is_adjacency)
    use_upper_triangle = is_symmetric and not is_biadjacency and not options.directed
    if use_upper_triangle and original.dtype.kind == "f" and (matrix != matrix.T).nnz:
        matrix += matrix.T - matrix.T.multiply(matrix != 0)  # Restore thresholded entries.
    entries = sparse.triu(matrix) if use_upper_triangle else matrix.tocoo()
    if (
        not sum_duplicates
        and sparse.issparse(original)
        and np.count_nonzero(original.data) > matrix.nnz
    ):
        is_nonzero = original.data != 0
        entries = sparse.coo_array(
            (original.data[is_nonzero].astype(float), np.array(original.coords)[:, is_nonzero])
        )
    is_weighted = options.weight is not None
    has_unused_values = not is_weighted and (entries.data != 1).any()
    return Edges(
        entries.row,
        entries.col + n_rows * is_biadjacency,
        np.arange(n_rows + n_columns * is_biadjacency),
        weights=entries.data if is_weighted else None,
        sides=np.repeat([False, True], matrix.shape) if is_biadjacency else None,
        declared_directed=None if is_symmetric or is_biadjacency else True,
        notes=["the matrix values are unused; --weight value reads them"]
        if has_unused_values
        else [],
    )


def convert_to_canonical_csr(matrix: Any) -> sparse.csr_array:
    """Return a float copy of `matrix` with no duplicate entries and no explicit zeros."""
    if getattr(matrix, "format", None) in ("csr", "csc", "bsr"):
        check_indices(matrix)
    matrix = sparse.csr_array(matrix.astype(float))
    matrix.sum_duplicates()
    matrix.eliminate_zeros()
    return matrix


def format_shapes(shapes: dict[str, tuple[int, ...]]) -> str:
    return ", ".join(f"{key} ({'×'.join(map(str, shape))})" for key, shape in shapes.items())


def _is_symmetric(matrix: sparse.csr_array, input_dtype: np.dtype) -> bool:
    """Return whether `matrix` is symmetric up to round-off, like the result of `np.corrcoef`.

    The relative tolerance also covers values that were rounded to float32 or to decimal text.
    If there is such round-off, a threshold may have removed one of the two smallest entries.
    """
    differences = abs(matrix - matrix.T)
    if not differences.nnz or input_dtype.kind != "f":
        return not differences.nnz
    magnitudes = abs(matrix).maximum(abs(matrix.T))
    round_off = 4 * np.finfo(input_dtype).eps * magnitudes.max()
    is_asymmetric = differences - SYMMETRY_TOLERANCE * magnitudes > round_off
    largest_asymmetric = magnitudes.multiply(is_asymmetric).max()
    is_at_threshold = largest_asymmetric <= magnitudes.data.min() * (1 + SYMMETRY_TOLERANCE)
    return is_at_threshold and 2 * is_asymmetric.nnz <= differences.nnz


def name_nodes_by_index(start: int, edges: Edges, *notes: str) -> Edges:
    names = (edges.names + start).astype(np.dtypes.StringDType())
    return replace(edges, names=names, notes=[*notes, *edges.notes])


def select_matrix_key(shapes: dict[str, tuple[int, ...]], options: ReadOptions) -> tuple[str, str]:
    """Return the key of the adjacency matrix, and a log note on the selection."""
    matrix_keys = [key for key, shape in shapes.items() if len(shape) == 2 and min(shape) > 1]
    square_keys = [key for key in matrix_keys if shapes[key][0] == shapes[key][1]]
    default_keys = [key for key in matrix_keys if key.lower() in DEFAULT_ADJACENCY_KEYS]
    requested = [key for key in shapes if key == options.key]
    for candidates in [requested] if options.key else [default_keys, matrix_keys, square_keys]:
        if len(candidates) == 1:
            unused = format_truncated_list([key for key in shapes if key != candidates[0]])
            return candidates[0], f"key: {candidates[0]}; unused: {unused or 'none'}"
    problem = f"unknown key {options.key!r}" if options.key else "no unique adjacency matrix"
    raise HopeppError(f"{problem}; choose --key from: {format_shapes(shapes)}")


def check_shape(shape: tuple[int, ...], n_entries: int) -> None:
    check_size(shape[0] if len(set(shape)) == 1 else sum(shape), n_entries)


def check_indices(matrix: Any) -> None:
    """Validate the index arrays of `matrix`; SciPy reads out of bounds if they are malformed."""
    n_minor = matrix.shape[0 if matrix.format == "csc" else 1]
    if matrix.format == "bsr":
        n_minor //= matrix.blocksize[1]
    in_range = (
        not matrix.indices.size or 0 <= matrix.indices.min() <= matrix.indices.max() < n_minor
    )
    if not in_range or (np.diff(matrix.indptr) < 0).any():
        raise HopeppError("the sparse matrix's index arrays are malformed; save it again")
