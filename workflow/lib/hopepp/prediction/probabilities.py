"""The probabilities and expected hits of a list of links."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from hopepp.errors import HopeppError
from hopepp.graph.algebra import count_neighbours, to_undirected_unweighted
from hopepp.graph.non_edges import NonEdges
from hopepp.methods.ensemble.scoring import EnsembleScorer
from hopepp.prediction.calibration import Calibration, Hits, summarise_hits
from hopepp.prediction.calibrator import Calibrator
from hopepp.sampling.hard_negatives import sample_hard_negatives
from hopepp.scoring.permuted import unwrap_scorer
from hopepp.scoring.scorers import Scorer

MATCHED_PAIRS = 5000


class ListPart(NamedTuple):
    """The rows of a list that one calibration covers, with their scores on its scale."""

    calibration: Calibration
    rows: np.ndarray
    scores: np.ndarray
    node_count: int = 1


# Which of a pair's endpoints a request asks about.
QUERIED_ENDPOINTS = {"pairs": (True, True), "nodes": (True, False), None: (False, False)}


def split_list(
    calibrator: Calibrator, pairs: np.ndarray, scores: np.ndarray, is_queried: ArrayLike
) -> list[ListPart]:
    """Assign each pair to a calibration: that on held-out nodes, if a new node was asked about.

    Args:
        is_queried: A mask of the endpoints that were asked about, shape (m, 2) or (2,).
    """
    scorer, indices = unwrap_scorer(calibrator.scorer)
    pairs, parts, is_cold = indices[pairs], [], np.zeros(len(pairs), bool)
    if isinstance(scorer, EnsembleScorer):
        is_new = scorer.is_cold[pairs] & np.asarray(is_queried)
        if is_new.any() and (calibration := calibrator.cold_start_calibration):
            is_cold, nodes = is_new.any(axis=1), np.unique(pairs[is_new])
            log_odds = scores[is_cold] - scorer.cold_start_offset
            log_odds += calibration.new_pair_shift * scorer.is_cold[pairs[is_cold]].all(axis=1)
            if exponent := calibration.degree_exponent:
                degrees = calibrator.get_log_degrees(nodes)[pairs[is_cold]]
                log_odds -= exponent * degrees.mean(axis=1, where=is_new[is_cold])
            parts.append(ListPart(calibration, is_cold, log_odds, len(nodes)))
    if not (parts and is_cold.all()):
        parts.append(ListPart(calibrator.calibration, ~is_cold, scores[~is_cold]))
    return parts


def split_table(calibrator: Calibrator, links: pd.DataFrame, missing: float) -> list[ListPart]:
    """Return `split_list` for a table from `top_k`, which records its request in `attrs`.

    A concatenation loses those, but a row's probability then shows which request it came from.
    """
    if "score" not in links:
        raise HopeppError("links needs the column `score`; pass a table from top_k")
    arguments = calibrator, calibrator.graph.get_pair_indices(links), links["score"].to_numpy()
    is_queried = np.tile(QUERIED_ENDPOINTS[links.attrs.get("request")], (len(links), 1))
    if "probability" in links and "request" not in links.attrs:
        for mask in QUERIED_ENDPOINTS.values():
            probabilities = predict_probabilities(split_list(*arguments, mask), missing)
            is_queried[np.isclose(probabilities, links["probability"], 1e-3, 0)] = mask
    return split_list(*arguments, is_queried)


def transfer_calibration(calibration: Calibration, old: Scorer, new: Scorer) -> Calibration:
    """Return `calibration` of `old` for `new`, whose graph has the same nodes first, and more.

    Scores depend on a graph's size, so the two scales are matched by rank on the same pairs.
    """
    graph, rng = old.graph, np.random.default_rng(0)
    adjacency, nodes = to_undirected_unweighted(graph).adjacency, np.flatnonzero(old.is_known)
    pairs = sample_hard_negatives(NonEdges(graph), adjacency, nodes, MATCHED_PAIRS, rng)
    pairs = pairs[(count_neighbours(graph)[pairs] > 0).all(axis=1)]
    if not len(pairs := pairs[NonEdges(new.graph).contains(pairs)]):
        return calibration
    old_scores, new_scores = np.sort([old.score(pairs), new.score(pairs)])
    shifts = np.interp(calibration.scores, old_scores, new_scores - old_scores)
    return replace(calibration, scores=np.maximum.accumulate(calibration.scores + shifts))


def predict_probabilities(parts: list[ListPart], missing: float) -> np.ndarray:
    probabilities = np.empty(len(parts[0].rows))
    for calibration, rows, scores, _ in parts:
        probabilities[rows] = calibration.predict_probabilities(scores, missing)
    return probabilities


def estimate_hits(parts: list[ListPart], missing: float) -> Hits:
    draws = [x.calibration.draw_hit_counts(x.scores, missing, x.node_count) for x in parts]
    assumption = ", and ".join(
        dict.fromkeys(x.calibration.describe_assumption(missing) for x in parts)
    )
    has_skill = all(part.calibration.has_skill for part in parts)
    return summarise_hits(
        predict_probabilities(parts, missing), np.sum(draws, 0), assumption, has_skill
    )
