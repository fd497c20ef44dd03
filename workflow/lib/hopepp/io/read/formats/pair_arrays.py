"""Reader for arrays of node pairs, as published by machine-learning benchmarks."""

import io

import numpy as np

from hopepp.errors import HopeppError
from hopepp.io.read.content import FilePath, load_content
from hopepp.io.read.edges import Edges
from hopepp.io.read.formats.matlab import read_mat_pairs, read_mat_shapes
from hopepp.io.read.formats.npz import NpzReader

ARRAY_SUFFIXES = (".npy", ".npz", ".mat")


def read_pair_array(path: FilePath, keys: list[str]) -> np.ndarray | None:
    """Return the array of an .npy file, or the first of `keys` in an .npz or .mat file."""
    content = load_content(path)
    if content.suffix == ".npy":
        return np.load(io.BytesIO(content.data), allow_pickle=False)
    if content.is_mat:
        return next(
            (read_mat_pairs(content, key) for key in keys if key in read_mat_shapes(content)), None
        )
    arrays = NpzReader(content)
    return next((arrays[key] for key in keys if key in arrays.keys), None)


def convert_array_to_edges(pairs: np.ndarray) -> Edges:
    """Convert names of shape (m, 2), (m, 3) with 0/1 labels, or (2, m) as in PyTorch Geometric."""
    if pairs.ndim == 2 and len(pairs) == 2 and pairs.shape[1] > 3:
        pairs = pairs.T
    if pairs.ndim != 2 or pairs.shape[1] not in (2, 3) or not len(pairs):
        raise HopeppError(f"expected m×2 node names, or m×3 with labels; got shape {pairs.shape}")
    if pairs.dtype.kind == "f":  # The default dtype of `np.loadtxt`.
        if not (np.isfinite(pairs) & (pairs == pairs.round())).all():
            raise HopeppError("the array contains fractions or NaN; use integers or names")
        pairs = pairs.astype(np.int64)
    pairs = pairs.astype(str) if pairs.dtype.kind in "OS" else pairs
    is_edge = None
    if pairs.shape[1] == 3:
        labels = pairs[:, 2].astype(str)
        if not np.isin(labels, ("0", "1")).all():
            raise HopeppError("the third column must be 1 for an edge and 0 for a negative")
        is_edge = labels == "1"
    names, indices = np.unique(pairs[:, :2], return_inverse=True)
    sources, targets = indices.reshape(-1, 2).T
    return Edges(sources, targets, names.astype(object), is_edge=is_edge, columns=(0, 1))
