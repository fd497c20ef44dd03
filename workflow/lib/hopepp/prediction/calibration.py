"""Link probabilities and expected hits, from held-out edges that were counted in bins of scores.

Missing links resemble held-out edges, so a bin holds c times as many of them, where c is the ratio
of their totals. A pair's probability is that number divided by the bin's candidates.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.optimize import isotonic_regression

FIRST_BIN_SIZE, BIN_GROWTH = 15, 1.3  # In held-out edges, from the highest scores down.
MIN_CAP, MAX_PROBABILITY, CAP_SHAPE = 0.75, 0.99, 1.5
POSTERIOR_DRAWS = 1000
# Extrapolation, and edges that share a node, make counts this much more variable than Poisson's.
DISPERSION = 2.0
COLD_START_FIT_SPREAD = 0.1  # The part of the spread that more query nodes do not average out.
SKILL_FRACTIONS, MIN_SKILL_Z_SCORE = (0.001, 0.01, 0.1, 0.3), 4.0


class Hits(NamedTuple):
    """The expected number of real links in a list, with a 95% interval.

    `warning` is empty unless the hold-outs show no skill.
    """

    expected: float
    low: int
    high: int
    length: int
    assumption: str
    warning: str = ""

    def __str__(self) -> str:
        return (
            f"{self.warning}{'. ' * bool(self.warning)}{self.expected:,.1f} of the {self.length:,} "
            f"pairs are expected to be real (95% interval {self.low:,} to {self.high:,}), "
            f"{self.assumption}"
        )


@dataclass(frozen=True)
class Calibration:
    """Bins of scores, in ascending order.

    Attributes:
        scores, hits, misses: Each bin's centre, its held-out edges, and its other pairs.
        test_fraction: The held-out edges as a fraction of the graph's.
        is_dated: Whether they were the newest edges, and not random ones.
        is_cold_start: Whether they were all edges of held-out nodes.
        spread: The standard deviation of the log hit rate between fits or, if `is_cold_start`,
            between nodes.
        is_bounded: Whether probabilities are limited by what the counts allow. It is false in
            model format 1, which also counts periods relative to the graph's size.
        degree_exponent: If `is_cold_start`, odds are divided by this power of the degree that the
            node's scores predict, since a node that resembles no other has links too.
        new_pair_shift: If `is_cold_start`, what a pair of two new nodes adds to its score.
    """

    scores: np.ndarray
    hits: np.ndarray
    misses: np.ndarray
    test_fraction: float
    is_dated: bool = False
    is_cold_start: bool = False
    spread: float = 0.0
    is_bounded: bool = True
    degree_exponent: float = 0.0
    new_pair_shift: float = 0.0

    def predict_probabilities(
        self, scores: np.ndarray, missing: float, hits: np.ndarray | None = None
    ) -> np.ndarray:
        """Return link probabilities, if the graph lacks the fraction `missing` of all true links.

        `hits` replaces the bins' own, for a posterior draw.
        """
        odds = self._fit_odds(self.hits if hits is None else hits)
        odds = np.exp(np.interp(scores, self.scores, np.log(odds)))
        ratio = self._compute_ratio(self.limit_missing(missing) if self.is_bounded else missing)
        if self.is_cold_start:
            probabilities = odds / (1 + odds)
        elif self.is_dated:  # No later link is among the misses, so the rate holds per period.
            periods = ratio * (1 if self.is_bounded else 1 - self.test_fraction)
            probabilities = 1 - (1 + odds) ** -periods
        else:
            probabilities = ratio * odds
        return np.minimum(probabilities, self._compute_cap(missing) if hits is None else 1)

    def draw_hit_counts(
        self, scores: np.ndarray, missing: float, node_count: int = 1
    ) -> np.ndarray:
        """Simulate the real links among pairs with these scores, from `node_count` query nodes.

        The draws cover chance, the bins' error and `spread`, but not the assumption.
        """
        rng, bins = np.random.default_rng(0), np.arange(len(self.scores))
        levels, counts = np.unique(
            np.interp(scores, self.scores, bins).round(1), return_counts=True
        )
        levels, spread = np.interp(levels, bins, self.scores), self.spread / np.sqrt(node_count)
        spread = np.hypot(spread, COLD_START_FIT_SPREAD * self.is_cold_start)
        draws = rng.gamma(self.hits / DISPERSION, DISPERSION, (POSTERIOR_DRAWS, len(bins))) + 1e-9
        draws *= rng.lognormal(-(spread**2) / 2, spread, (POSTERIOR_DRAWS, 1))
        probabilities = [self.predict_probabilities(levels, missing, draw) for draw in draws]
        cap = self._compute_cap(missing)  # It is uncertain too, and this is its mean.
        caps = rng.beta(CAP_SHAPE * cap / (1 - cap), CAP_SHAPE, (POSTERIOR_DRAWS, 1))
        return rng.binomial(counts, np.minimum(probabilities, caps)).sum(axis=1)

    def limit_missing(self, missing: float) -> float:
        """Return `missing` or, if the graph rules that out, the largest fraction that it allows.

        No top of the ranking can hold more missing links than it has candidates.
        """
        hits, candidates = self.hits[::-1].cumsum(), self.misses[::-1].cumsum()
        # A lower bound on the held-out edges per candidate, with a margin for the model's error.
        hit_errors, candidate_errors = 3 * np.sqrt(DISPERSION * np.array([hits, candidates]))
        bounds = (hits - hit_errors) / (1.2 * candidates + candidate_errors + 10)
        if self.is_dated or self.is_cold_start or self._compute_ratio(missing) * bounds.max() <= 1:
            return missing
        odds = self.test_fraction * (candidates / hits)[bounds.argmax()]
        return odds / (1 + odds)

    def describe_assumption(self, missing: float) -> str:
        if self.is_cold_start:
            return "if each new node has links, as the known nodes do"
        if self.is_dated:
            growth = 100 * missing / (1 - missing)
            return (
                f"by the time the graph has {growth:.3g}% more edges, if it grows as it has lately"
            )
        text = "of all true links are missing and they resemble the known ones"
        if (limit := self.limit_missing(missing)) == missing:
            return f"if {100 * missing:.3g}% {text}"
        if not self.is_bounded:
            return f"if {100 * missing:.3g}% {text} (this graph looks more complete than that)"
        return (
            f"if {100 * limit:.2g}% {text} (the most that this graph allows: it is more complete "
            f"than {100 * missing:.3g}% missing)"
        )

    @property
    def has_skill(self) -> bool:
        """Whether some top of the ranking holds clearly more held-out edges than chance gives."""
        hits, pairs = (np.r_[0, x[::-1].cumsum()] for x in (self.hits, self.misses))
        expected = np.array(SKILL_FRACTIONS) * hits[-1]
        excess = np.interp(np.array(SKILL_FRACTIONS) * pairs[-1], pairs, hits) - expected
        return bool((excess > MIN_SKILL_Z_SCORE * np.sqrt(DISPERSION * (expected + 1))).any())

    def _fit_odds(self, hits: np.ndarray) -> np.ndarray:
        rates = isotonic_regression(hits / (hits + self.misses), weights=hits + self.misses).x
        return rates / (1 - rates)

    def _compute_cap(self, missing: float) -> float:
        """Return the highest probability that the counts support.

        No missing link is observed: a probability is a ratio of counts, which can reach 1 by
        chance. The cap is about the mean of an estimate of 1 whose error is truncated there.
        """
        if not self.is_bounded or self.is_dated or self.is_cold_start:
            return MAX_PROBABILITY
        ratio = self._compute_ratio(self.limit_missing(missing))
        hit_count = self.hits[ratio * self._fit_odds(self.hits) > MIN_CAP].sum()
        return np.clip(1 - 0.7 * np.sqrt(DISPERSION / (hit_count + 1)), MIN_CAP, MAX_PROBABILITY)

    def _compute_ratio(self, missing: float) -> float:
        return missing / (1 - missing) / self.test_fraction


def summarise_hits(
    probabilities: np.ndarray, draws: np.ndarray, assumption: str, has_skill: bool = True
) -> Hits:
    low, high = np.quantile(draws, [0.025, 0.975], method="nearest").tolist()
    warning = (
        ""
        if has_skill
        else "The hold-outs show no skill among the candidate pairs, so do not rely on this list"
    )
    return Hits(probabilities.sum().item(), low, high, len(probabilities), assumption, warning)


def choose_bin_bounds(edge_scores: np.ndarray) -> np.ndarray:
    """Return ascending bounds, between which ever more of these scores lie towards the bottom."""
    scores, sizes = np.sort(edge_scores), FIRST_BIN_SIZE * BIN_GROWTH ** np.arange(100)
    starts = len(scores) - sizes.cumsum()
    bounds = np.unique(scores[starts[starts > sizes / 2].astype(int)])
    return bounds[bounds > scores[0]]


def count_in_bins(
    bounds: np.ndarray, edges: np.ndarray, non_edges: np.ndarray, weights: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the centres, hits and misses for the scores of `edges` and weighted `non_edges`."""
    hit_bins, miss_bins = (bounds.searchsorted(scores, "right") for scores in (edges, non_edges))
    hits, misses = np.bincount(hit_bins), np.bincount(miss_bins, weights, len(bounds) + 1)
    # Where the odds rise exponentially, a bin's odds hold halfway between its hits and misses.
    hit_means = np.bincount(hit_bins, edges) / hits
    miss_means = (np.bincount(miss_bins, weights * non_edges, len(hits)) + hit_means) / (misses + 1)
    return (hit_means + miss_means) / 2, hits.astype(float), np.maximum(misses, 0.5)
