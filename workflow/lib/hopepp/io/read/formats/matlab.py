"""Reader for MATLAB files up to version 7."""

import faulthandler
import io
import math
import os
import warnings
from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import sparse
lazy from scipy.io import loadmat, whosmat

from hopepp.errors import HopeppError
from hopepp.io.read.content import Content
from hopepp.io.read.edges import Edges
from hopepp.io.read.formats.matrices import (
    check_indices,
    convert_matrix_to_edges,
    name_nodes_by_index,
    select_matrix_key,
)
from hopepp.io.read.options import ReadOptions
from hopepp.runtime.limits import check_memory, check_size

SPLIT_KEYS = ("train_pos", "test_pos", "train_neg", "test_neg")


def read_mat(content: Content, options: ReadOptions) -> Edges:
    shapes = read_mat_shapes(content)
    if options.key is None and {"train_pos", "test_pos"} <= shapes.keys():
        options.reject_options("a split", "source", "target", "weight", "time")
        parts = {key: read_mat_pairs(content, key) - 1 for key in SPLIT_KEYS if key in shapes}
        n_nodes = max(int(pairs.max(initial=0)) for pairs in parts.values()) + 1
        check_size(n_nodes, 0)
        sources, targets = np.concatenate([parts["train_pos"], parts["test_pos"]]).T
        edges = Edges(sources, targets, np.arange(n_nodes))
        return name_nodes_by_index(1, edges, "keys: train_pos and test_pos")
    is_suitesparse = shapes.get("Problem") == (1, 1)
    if is_suitesparse and options.key in (None, "Problem"):
        return name_nodes_by_index(
            0, convert_matrix_to_edges(read_mat_array(content, "Problem")["A"][0, 0], options)
        )
    key, note = select_matrix_key(shapes, options)
    return name_nodes_by_index(
        0, convert_matrix_to_edges(read_mat_array(content, key), options), note
    )


def read_mat_shapes(content: Content) -> dict[str, tuple[int, ...]]:
    if content.data.startswith(b"MATLAB 7.3"):
        raise HopeppError("MATLAB 7.3 files are unsupported; save it again with save(..., '-v7')")
    shapes = {}
    for key, shape, matlab_class in _call_parser(whosmat, content):
        if matlab_class not in ("sparse", "logical"):  # A logical matrix may be sparse too.
            check_memory(8 * math.prod(shape), f"key {key!r}", "use a sparse matrix")
        check_size(max(shape, default=0), 0)
        shapes[key] = shape
    return shapes


def read_mat_array(content: Content, key: str) -> Any:
    array = _call_parser(loadmat, content, variable_names=[key], spmatrix=False)[key]
    if sparse.issparse(array) and array.format == "csc":
        check_indices(array)
    return array


def read_mat_pairs(content: Content, key: str) -> np.ndarray:
    """Return the array `key` as 1-based node numbers of shape (m, 2)."""
    pairs = read_mat_array(content, key)
    if not pairs.size:
        return np.empty((0, 2), np.int64)
    if pairs.shape[1:] != (2,) or not ((pairs >= 1) & (pairs < 2**53) & (pairs % 1 == 0)).all():
        raise HopeppError(
            f"key {key!r} (shape {pairs.shape}) must be two columns of 1-based node numbers"
        )
    return pairs.astype(np.int64)


def _call_parser(parser: Callable[..., Any], content: Content, **arguments: Any) -> Any:
    """Call `parser`, first in a forked process.

    SciPy reads out of bounds on some corrupt files, and then segfaults or raises at random.
    """
    # The child only parses bytes, so it needs no lock that another thread may hold.
    with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
        process_id = os.fork()
    if not process_id:
        try:
            faulthandler.disable()
            warnings.simplefilter("ignore")
            parser(io.BytesIO(content.data), **arguments)
            os._exit(0)
        finally:
            os._exit(1)
    if os.waitpid(process_id, 0)[1]:
        raise HopeppError("the MATLAB file is corrupt or truncated; download or save it again")
    return parser(io.BytesIO(content.data), **arguments)
