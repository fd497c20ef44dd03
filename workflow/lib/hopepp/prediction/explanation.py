"""The reasons for a prediction, and what each relation and feature source contributes."""

from collections import defaultdict
from collections.abc import Mapping
from itertools import islice
from typing import Any, NamedTuple

import numpy as np

from hopepp.features.attributes import explain_attributes
from hopepp.features.base import EvidencePath, Explainer, GraphContext, Reason
from hopepp.features.metapaths import explain_strongest_path
from hopepp.features.nodes import explain_degrees
from hopepp.features.paths import explain_shared_neighbours, explain_three_step_paths
from hopepp.features.registry import FeatureSet
from hopepp.features.votes import explain_similar_nodes
from hopepp.features.walks import explain_walks
from hopepp.methods.ensemble.scoring import EnsembleScorer
from hopepp.scoring.permuted import unwrap_scorer
from hopepp.scoring.scorers import Scorer

MAX_REASONS, MAX_LISTED_SOURCES = 3, 5
# For a method that cannot decompose its scores, and for a pair whose reasons name no node.
FALLBACK_EXPLAINERS = (explain_shared_neighbours, explain_three_step_paths, explain_degrees)


class Explanation(NamedTuple):
    """One pair's reasons, strongest first, and its score's terms by relation or feature source.

    In the view of a relation, the nodes of the reasons' paths are indices in its evidence.
    """

    reasons: list[Reason]
    contributions: dict[str, float]

    def format_contributions(self) -> str:
        largest = sorted(self.contributions.items(), key=lambda item: -abs(item[1]))
        return ", ".join(f"{name} {x:+.2f}" for name, x in largest[:MAX_LISTED_SOURCES] if x)


def explain_links(scorer: Scorer, pairs: np.ndarray) -> list[Explanation]:
    """Return an explanation of each of `pairs`, shape (m, 2)."""
    scorer, indices = unwrap_scorer(scorer)
    pairs, context, explanations = indices[pairs], GraphContext(scorer.graph), []
    nodes = scorer.graph.target.nodes if scorer.graph.target else np.argsort(indices)
    totals, sources = defaultdict[Explainer, np.ndarray](lambda: np.zeros(len(pairs))), {}
    if isinstance(scorer, EnsembleScorer) and len(pairs):
        context, terms = scorer.context, scorer.decompose_scores(pairs)
        for name, values in terms.items():
            totals[scorer.features.get_explainer(name)] += values
        totals[explain_attributes] += scorer.is_cold[pairs].any(axis=1)
        sources = _sum_by_source(scorer.features, terms)
    for row, pair in enumerate(pairs.tolist()):
        positive = {explain: values[row] for explain, values in totals.items() if values[row] > 0}
        explainers = sorted(positive, key=positive.__getitem__, reverse=True)
        reasons = _list_reasons(context, pair, explainers)
        explanations.append(
            Explanation(
                [_renumber_paths(reason, nodes) for reason in reasons],
                {name: values[row].item() for name, values in sources.items()},
            )
        )
    return explanations


def compute_source_shares(scorer: Scorer) -> dict[str, float]:
    """Return each relation's and feature source's share of the trees' gain, largest first."""
    scorer, _ = unwrap_scorer(scorer)
    if not isinstance(scorer, EnsembleScorer):
        return {}
    gains = _sum_by_source(scorer.features, scorer.get_column_gains())
    return {
        name: gains[name] / sum(gains.values())
        for name in sorted(gains, key=gains.__getitem__)[::-1]
    }


def _list_reasons(context: GraphContext, pair: list[int], ranked: list[Explainer]) -> list[Reason]:
    """Word the first reasons that apply, and in a typed graph at least one typed path."""
    remaining = (reason for explain in ranked if (reason := _word_reason(explain, context, pair)))
    reasons = list(islice(remaining, MAX_REASONS))
    if context.graph.target and not any(map(_has_typed_path, reasons)):
        typed = next(filter(_has_typed_path, remaining), None)
        if typed := typed or explain_strongest_path(context, *pair):
            reasons[MAX_REASONS - 1 :] = [typed]
    if not any(reason.paths for reason in reasons):
        fallbacks = (_word_reason(x, context, pair) for x in FALLBACK_EXPLAINERS if x not in ranked)
        reasons += filter(None, fallbacks)
    return reasons[:MAX_REASONS]


def _word_reason(explain: Explainer, context: GraphContext, pair: list[int]) -> Reason | None:
    reason, target = explain(context, *pair), context.graph.target
    if (
        reason
        and target
        and explain in (*FALLBACK_EXPLAINERS, explain_similar_nodes, explain_walks)
    ):
        return reason._replace(text=f"among {target.name} edges, {reason.text}")
    return reason


def _has_typed_path(reason: Reason) -> bool:
    return any(path.relations for path in reason.paths)


def _sum_by_source(features: FeatureSet, columns: Mapping[str, Any]) -> dict[str, Any]:
    totals: dict[str, Any] = {}
    for column, values in columns.items():
        for source in (sources := features.list_sources(column)):
            totals[source] = totals.get(source, 0) + values / len(sources)
    return totals


def _renumber_paths(reason: Reason, nodes: np.ndarray) -> Reason:
    paths = (
        path
        if path.relations
        else EvidencePath(tuple(nodes[list(path.inner)]), path.similarity_step)
        for path in reason.paths
    )
    return Reason(reason.text, tuple(paths))
