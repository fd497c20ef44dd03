"""Inference of the kind of a feature matrix, and of the nodes that its rows describe."""

from typing import Any

import numpy as np
from scipy import sparse

from hopepp.errors import HopeppError
from hopepp.graph.graph import convert_names_to_text
from hopepp.graph.node_features import NodeFeatures
from hopepp.io.read.formats.matrices import convert_to_canonical_csr
from hopepp.io.read.nodes.names import read_name_list
from hopepp.io.read.nodes.node_file import NodeFile
from hopepp.runtime.messages import log

FEATURE_KINDS = ("table", "similarity", "distance", "network")
MIN_SENTINEL = 9e18  # Just below 2⁶³, which is what a NaN becomes as an integer.


def convert_matrix_to_features(
    matrix: Any,
    names: np.ndarray,
    kind: str | None,
    is_pairwise: bool = False,
    allows_zeros: bool = False,
) -> NodeFeatures:
    """Convert `matrix` to features of `kind`, which is inferred if None.

    `is_pairwise` means that the columns are known to be the same nodes as the rows.
    """
    matrix = matrix[:, None] if matrix.ndim == 1 else matrix
    if matrix.ndim != 2 or matrix.dtype.kind not in "biuf" or len(names) != matrix.shape[0]:
        raise HopeppError(
            f"expected one row of numbers per node, got shape {matrix.shape} and dtype "
            f"{matrix.dtype}"
        )
    matrix = convert_to_canonical_csr(matrix)
    if np.isinf(matrix.data).any() or not (allows_zeros or np.nan_to_num(matrix.data).any()):
        raise HopeppError(
            "the matrix contains infinity or only zeros; use finite numbers, with NaN for "
            "missing values"
        )
    magnitudes = abs(matrix.data)
    if (is_sentinel := magnitudes >= MIN_SENTINEL).any() and (magnitudes < 1e9).any():
        log.warning(
            f"{is_sentinel.sum():,} feature values such as {matrix.data[is_sentinel][0]:g} are "
            "taken for placeholders, and read as missing"
        )
        matrix.data[is_sentinel] = np.nan
    kind = kind or _infer_feature_kind(matrix, is_pairwise)
    if kind == "table":
        return NodeFeatures("table", names, matrix)
    if matrix.shape[0] != matrix.shape[1]:
        raise HopeppError(
            f"a {kind} matrix must be square, got {matrix.shape[0]:,} × {matrix.shape[1]:,}"
        )
    if kind == "distance":
        distances = matrix.toarray()
        matrix = sparse.csr_array(np.exp(-distances / np.nanmean(distances)))
    matrix.data = np.nan_to_num(matrix.data)
    if kind == "network":
        return NodeFeatures("network", names, abs(matrix).maximum(abs(matrix.T)).tocsr())
    return NodeFeatures(
        "similarity",
        names,
        ((matrix + matrix.T) / 2).tocsr()
        if _is_dense(matrix)
        else matrix.maximum(matrix.T).tocsr(),
    )


def _is_dense(matrix: sparse.csr_array) -> bool:
    """Return False for a triangular or nearest-neighbour matrix, whose zeros mean "missing"."""
    return matrix.nnz > 0.6 * np.prod(matrix.shape)


def _infer_feature_kind(matrix: sparse.csr_array, is_pairwise: bool) -> str:
    if matrix.shape[0] != matrix.shape[1]:
        return "table"
    filled = sparse.csr_array(
        (np.nan_to_num(matrix.data), matrix.indices, matrix.indptr), matrix.shape
    )
    diagonal = filled.diagonal()
    has_maximal_diagonal = (diagonal >= filled.max(axis=1).toarray()).all()
    if not (
        is_pairwise
        or has_maximal_diagonal
        or abs(filled - filled.T).max() <= 1e-6 * abs(filled).max()
    ):
        return "table"
    if diagonal.any():
        return "similarity"
    if len(np.unique(filled.data)) > 1 and _is_dense(filled + filled.T):
        raise HopeppError(
            "the diagonal is zero, so the matrix may hold distances; specify FILE:distance or "
            "FILE:similarity, or include the diagonal of the similarities"
        )
    return "network" if (filled.data >= 0).all() else "similarity"


def name_matrix_rows(file: NodeFile, n_rows: int) -> np.ndarray:
    """Return the node names for the `n_rows` rows of an unlabelled matrix.

    They are those of `FILE:rows=NAMES`. Or else, if the graph's original ids are row numbers, those
    determine the rows. Otherwise the rows follow the node order of the graph, or of its only side
    with `n_rows` nodes.
    """
    if path := file.selectors.axes.get("rows"):
        if not len(set(listed := read_name_list(path))) == len(listed) == n_rows:
            raise HopeppError(f"{path} must list {n_rows:,} distinct names, one per line")
        return file.matcher.match_cells(listed, file.side).names
    graph, names = file.graph, convert_names_to_text(file.graph.names)
    id_by_name = {new: old for old, new in (graph.original_ids or {}).items()}
    texts = np.strings.rpartition([id_by_name.get(name, name) for name in names.tolist()], ":")[2]
    is_numbered = np.strings.isdecimal(texts).all() and np.strings.str_len(texts).max() < 18
    numbers = texts.astype(np.int64) if is_numbered else np.arange(graph.n_nodes)
    if graph.sides is not None:
        matching_sides = [side for side in (graph.sides, ~graph.sides) if side.sum() == n_rows]
        if len(matching_sides) == 1:
            return names[matching_sides[0]][np.argsort(numbers[matching_sides[0]])]
    if is_numbered and numbers.max() <= n_rows and len(np.unique(numbers)) == graph.n_nodes:
        index_bases = [
            base for base in (0, 1) if base <= numbers.min() and numbers.max() < n_rows + base
        ]
        if len(index_bases) == 1:
            row_names = (
                np.arange(index_bases[0], n_rows + index_bases[0]).astype(str).astype(object)
            )
            row_names[numbers - index_bases[0]] = names
            return row_names
    if n_rows != graph.n_nodes:
        raise HopeppError(
            f"cannot align {n_rows:,} rows without names to the {graph.n_nodes:,} nodes; pass a "
            "table with node names in the first column, or FILE:rows=NAMES_FILE"
        )
    return names
