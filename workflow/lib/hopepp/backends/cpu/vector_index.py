"""Approximate search for the largest dot products, with Faiss."""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from hopepp.runtime.progress import split_into_chunks
from hopepp.runtime.threads import map_parallel

CELL_SIZE, TRAINING_ROWS_PER_CELL, MAX_CELLS = 256, 40, 4096
LONGEST_COUNT = 1024
QUERIES_PER_TASK = 1024


class VectorIndex:
    """An inverted file over the directions of `vectors`, and a flat list of the longest ones.

    A long vector can have the largest product with a query that is far from its cell.
    """

    def __init__(self, vectors: np.ndarray, ids: np.ndarray) -> None:
        import faiss

        norms = np.linalg.norm(vectors, axis=1)
        order = np.argsort(-norms, kind="stable")[: np.count_nonzero(norms)]
        self._ids, self._scale = np.r_[ids[order], -1], norms.max(initial=0) or 1
        vectors = (vectors[order] / self._scale).astype(np.float32)
        longest, others = np.split(vectors, [LONGEST_COUNT])
        self._longest, self._cells = faiss.IndexFlatIP(vectors.shape[1]), None
        self._longest.add(longest)
        if len(others) and vectors.shape[1] > 1:
            cell_count = min(MAX_CELLS, 1 + len(others) // CELL_SIZE)
            quantiser = faiss.IndexFlatIP(dim := vectors.shape[1])
            cells = faiss.IndexIVFFlat(quantiser, dim, cell_count, faiss.METRIC_INNER_PRODUCT)
            self._cells = cells
            cells.cp.min_points_per_centroid, cells.cp.niter = 1, 5
            sample = others[:: 1 + len(others) // (TRAINING_ROWS_PER_CELL * cell_count)].copy()
            with _limit_openmp():
                faiss.normalize_L2(sample)
                cells.train(sample)
                cells.add_with_ids(others, np.arange(len(longest), len(vectors)))

    def search(self, queries: np.ndarray, count: int, budget: int) -> tuple[np.ndarray, np.ndarray]:
        """Return ids and products, descending, shape (len(queries), count). An id of −1 pads.

        A query reads up to `budget` vectors of its nearest cells.
        """
        import faiss

        options = faiss.SearchParametersIVF()
        options.nprobe, options.max_codes = 1 + 2 * budget // CELL_SIZE, budget

        def search_chunk(chunk: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
            with _limit_openmp():
                results = [self._longest.search(chunk, count)]
                results += [self._cells.search(chunk, count, params=options)] if self._cells else []
            products, rows = map(np.hstack, zip(*results, strict=True))
            best = np.argsort(-products, axis=1, kind="stable")[:, :count]
            rows, products = (np.take_along_axis(x, best, axis=1) for x in (rows, products))
            return self._ids[rows], np.where(rows < 0, 0, products) * self._scale

        chunks = split_into_chunks(np.ascontiguousarray(queries, np.float32), QUERIES_PER_TASK)
        ids, products = map(np.vstack, zip(*map_parallel(search_chunk, chunks), strict=True))
        return ids, products


@contextmanager
def _limit_openmp() -> Iterator[None]:
    """Keep Faiss on the calling thread: OpenMP's pool does not survive a fork."""
    import faiss

    thread_count = faiss.omp_get_max_threads()
    faiss.omp_set_num_threads(1)
    try:
        yield
    finally:
        faiss.omp_set_num_threads(thread_count)
