"""Encode a table of node features as vectors whose dot product is a similarity."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse
lazy from sklearn.utils.extmath import randomized_svd

from hopepp.graph.algebra import compute_inverse_power, normalise_rows, scale_matrix

type Matrix = np.ndarray | sparse.csr_array


@dataclass(frozen=True)
class TableEncoder:
    """Up to `max_raw_columns` numeric or categorical columns also become features one by one."""

    max_raw_columns: int = 12
    knot_count: int = 8

    def encode_table(
        self, values: sparse.csr_array, categories: np.ndarray, is_fitted: np.ndarray
    ) -> tuple[Matrix, np.ndarray]:
        """Return unit rows, and the cells of the raw columns.

        The rows are dense for many numeric columns, or else sparse and weighted by TF-IDF. All
        statistics come from the rows that `is_fitted` marks.
        """
        is_category, is_numeric = self._classify_columns(values[is_fitted], categories)
        masks = np.ones_like(is_category), is_category | is_numeric, is_category
        raw_masks = (mask for mask in masks if mask.sum() <= self.max_raw_columns)
        cells = values[:, next(raw_masks, np.zeros_like(is_category))].toarray()
        parts = [_encode_one_hot(column) for column in values[:, is_category].toarray().T]
        parts.append(values[:, ~is_category & ~is_numeric])
        numeric = values[:, is_numeric].toarray()
        if numeric.shape[1] <= self.max_raw_columns:
            parts += [self._encode_on_knots(column, is_fitted) for column in numeric.T]
            return apply_tf_idf(sparse.hstack(parts, "csr"), is_fitted), cells
        masked = np.ma.masked_invalid(numeric)
        means, deviations = masked[is_fitted].mean(axis=0), masked[is_fitted].std(axis=0)
        standardised = ((masked - means) / deviations).filled(0).clip(-4, 4)
        counts = apply_tf_idf(sparse.hstack(parts, "csr"), is_fitted)
        reduced = (
            [compute_randomized_svd(counts, is_fitted, numeric.shape[1])] if counts.nnz else []
        )
        return normalise_rows(np.hstack([normalise_rows(standardised), *reduced])), cells

    def _classify_columns(
        self, values: sparse.csr_array, categories: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Mark the categorical and the numeric columns. The others are counts or indicators."""
        (row_count, column_count), data = values.shape, values.data
        is_category = np.isin(np.arange(column_count), categories)
        non_binary, blank, negative = (
            np.bincount(values.indices, mask, column_count)
            for mask in ((data > 0) & (data != 1), np.isnan(data), data < 0)
        )
        is_numeric = (non_binary > (row_count - blank) / 2) | (negative > 0)
        return is_category, (is_numeric | (column_count <= self.max_raw_columns)) & ~is_category

    def _encode_on_knots(self, numbers: np.ndarray, is_fitted: np.ndarray) -> sparse.csr_array:
        """Interpolate each number between its two nearest quantiles, so that close ones overlap."""
        rows, levels = np.flatnonzero(~np.isnan(numbers)), np.linspace(0, 1, self.knot_count)
        fitted = numbers[rows[is_fitted[rows]]]
        knots = np.unique(np.quantile(fitted, levels)) if len(fitted) else [0]
        positions = np.interp(numbers[rows], knots, np.arange(len(knots)))
        weights = np.zeros((len(numbers), len(knots)))
        weights[rows] = np.maximum(1 - abs(positions[:, None] - np.arange(len(knots))), 0)
        return sparse.csr_array(weights)


def apply_tf_idf(counts: sparse.csr_array, is_fitted: np.ndarray) -> sparse.csr_array:
    """Return unit rows, in which a column has more weight if few fitted rows use it."""
    counts = sparse.csr_array(counts, dtype=np.float32, copy=True)
    counts.data = np.sqrt(np.nan_to_num(counts.data))
    counts.eliminate_zeros()
    frequencies = np.bincount(counts[is_fitted].indices, minlength=counts.shape[1])
    if not is_fitted.all() and frequencies.any():
        counts, frequencies = counts[:, frequencies > 0], frequencies[frequencies > 0]
    weighted = scale_matrix(counts, columns=np.log((1 + is_fitted.sum()) / (0.5 + frequencies)))
    inverse_norms = compute_inverse_power(weighted.power(2).sum(axis=1), 0.5)
    return scale_matrix(weighted, inverse_norms).astype(np.float32)


def compute_randomized_svd(
    matrix: Matrix, is_fitted: np.ndarray, rank: int, power: float = 1.0
) -> np.ndarray:
    """Return UΣ^power of an approximate truncated SVD of the fitted rows. Project the others."""
    fitted = matrix[is_fitted]
    if sparse.issparse(fitted) and fitted.size > np.prod(fitted.shape) / 10:
        fitted = sparse.csr_array(fitted).toarray()
    rank = min(rank, *fitted.shape)
    left, values, right = randomized_svd(fitted.astype(np.float32), rank, n_iter=2, random_state=0)
    vectors = np.empty((len(is_fitted), rank), np.float32)
    vectors[is_fitted] = left * values**power
    scales = compute_inverse_power(values * (values > 1e-5 * values[0]), 1 - power)
    vectors[~is_fitted] = matrix[~is_fitted] @ right.T * scales
    return vectors


def _encode_one_hot(codes: np.ndarray) -> sparse.csr_array:
    rows = np.flatnonzero(codes > 0)
    _, columns = np.unique(codes[rows], return_inverse=True)
    shape = len(codes), columns.max(initial=0) + 1
    return sparse.csr_array((np.ones(len(rows)), (rows, columns)), shape=shape)
