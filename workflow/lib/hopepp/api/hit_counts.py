"""Count a method's hits at the top of a whole-graph list, beside those that it expects."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from hopepp.api.predictor import LinkPredictor
from hopepp.methods.registry import MethodSpec
from hopepp.sampling.split import Split

LIST_LENGTHS = (20, 100, 1000)


def count_hits(
    split: Split, method: MethodSpec, seed: int, n_jobs: int, is_calibrated: bool
) -> Iterator[dict[str, Any]]:
    """Yield a row for each of `LIST_LENGTHS`. The test edges stand for the missing links."""
    graph, missing = split.train, len(split.test) / (len(split.test) + split.train.n_edges)
    predictor = LinkPredictor(method, random_state=seed, missing=missing, n_jobs=n_jobs)
    links = predictor.fit(graph).top_k(k=max(LIST_LENGTHS))
    is_hit = graph.build_pair_mask(split.test)[*graph.get_pair_indices(links).T]
    for length in LIST_LENGTHS:
        row: dict[str, Any] = {"top": length, "found": int(np.sum(is_hit[:length]))}
        if is_calibrated:
            hits = predictor.expected_hits(links[:length])
            row |= {"expected": hits.expected, "low": hits.low, "high": hits.high}
        yield row
