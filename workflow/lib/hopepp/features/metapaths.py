"""In a typed graph: path counts by metapath, and the endpoints' degrees by relation."""

from dataclasses import dataclass
from functools import partial
from itertools import pairwise

import numpy as np
from scipy import sparse

from hopepp.backends.cpu.metapaths import NO_STEP, Metapath, MetapathCounter, list_paths
from hopepp.backends.cpu.path_counts import MAX_FANOUT
from hopepp.features.base import (
    Columns,
    EvidencePath,
    Explainer,
    FeatureGroup,
    GraphContext,
    Reason,
)
from hopepp.features.examples import select_examples
from hopepp.scoring.scorers import Scorer, SparseScorer

GENERATOR_COUNT = 4  # The first metapaths also propose candidates.


@dataclass(eq=False)
class MetapathFeatures(FeatureGroup):
    """`select_metapaths` chooses the attributes. `build_arcs` defines a step.

    Attributes:
        degree_steps: The steps whose number is a column, at the source and at the target.
    """

    metapaths: tuple[tuple[int, ...], ...] = ()
    degree_steps: tuple[tuple[int, ...], tuple[int, ...]] = ((), ())
    max_fanout: int = MAX_FANOUT

    @classmethod
    def is_applicable(cls, context: GraphContext) -> bool:
        return context.graph.target is not None

    def __post_init__(self) -> None:
        context, metapaths = self.context, list(map(tuple, self.metapaths))
        self._counter = MetapathCounter(context.arcs, metapaths, self.max_fanout)
        self._degrees = [context.step_degrees[:, list(x)].toarray() for x in self.degree_steps]
        self._steps = {"path_" + "_".join(map(str, steps)): steps for steps in metapaths}
        self._explainers: dict[str, Explainer] = {
            name: partial(explain_metapath, steps) for name, steps in self._steps.items()
        }
        for role, steps in zip(("source", "target"), self.degree_steps, strict=True):
            self._steps |= {f"{role}_degree_{step}": (step,) for step in steps}

    def compute_columns(self, pairs: np.ndarray) -> Columns:
        counts = self._counter.count_paths(self.context.target.nodes[pairs])
        degrees = (table[nodes].T for table, nodes in zip(self._degrees, pairs.T, strict=True))
        return dict(zip(self._steps, [*counts.T, *np.vstack([*degrees])], strict=True))

    def get_explainer(self, column: str) -> Explainer:
        return self._explainers.get(column, explain_relation_degrees)

    def list_sources(self, column: str) -> list[str]:
        return [self.context.target.relations.names[step // 2] for step in self._steps[column]]

    def build_candidate_generators(self) -> list[Scorer]:
        return [_MetapathScorer(self.context, x) for x in self.metapaths[:GENERATOR_COUNT]]


class _MetapathScorer(SparseScorer):
    def __init__(self, context: GraphContext, steps: Metapath) -> None:
        self.graph, self.is_known, arcs = context.graph, context.is_linked, context.arcs
        self._nodes, self._matrices = context.target.nodes, []
        for step in steps:
            arrays = arcs.weights * (arcs.steps == step), arcs.targets, arcs.indptr
            matrix = sparse.csr_array(arrays, (len(arcs.indptr) - 1,) * 2, copy=True)
            matrix.eliminate_zeros()
            self._matrices.append(matrix)
        self._transposes = [matrix.T.tocsr() for matrix in self._matrices[::-1]]

    def score_sparse_rows(self, nodes: np.ndarray) -> sparse.csr_array:
        scores = sparse.csr_array((len(nodes), len(self._nodes)))
        for first, *others in [self._matrices, self._transposes][: 2 - self.graph.directed]:
            product = first[self._nodes[nodes]]
            for matrix in others:
                product = product @ matrix
            scores = scores + product[:, self._nodes]
        return scores


def explain_metapath(
    metapath: Metapath, context: GraphContext, source: int, target: int
) -> Reason | None:
    first, last = context.order_pairs(np.array([[source, target]]))[0]
    ends = context.target.nodes[[first, last]].tolist()
    steps, inner, weights = list_paths(context.arcs, *ends)
    is_match = (steps == [*metapath, *[NO_STEP] * (3 - len(metapath))]).all(axis=1)
    is_match &= ~np.isin(inner, ends).any(axis=1)
    if not is_match.any():
        return None
    examples = select_examples(inner[is_match, : len(metapath) - 1], weights[is_match], 2).tolist()
    text = _describe_path(context, [ends[0], *examples[0], ends[1]], metapath)
    if is_match.sum() > 1:
        text += f" (the strongest of {is_match.sum():,} such paths)"
    names = tuple(context.target.relations.names[step // 2] for step in metapath)
    order = slice(None, None, 1 if first == source else -1)
    return Reason(text, tuple(EvidencePath(tuple(x[order]), None, names[order]) for x in examples))


def explain_strongest_path(context: GraphContext, source: int, target: int) -> Reason | None:
    """Word the shortest typed path of most weight, whether or not it raised the score."""
    ends = context.target.nodes[context.order_pairs(np.array([[source, target]]))[0]].tolist()
    steps, inner, weights = list_paths(context.arcs, *ends)
    rows = np.lexsort((-weights, (steps != NO_STEP).sum(axis=1)))
    for row in rows[~np.isin(inner[rows], ends).any(axis=1)][:1]:
        return explain_metapath(tuple(steps[row][steps[row] != NO_STEP]), context, source, target)
    return None


def explain_relation_degrees(context: GraphContext, source: int, target: int) -> Reason:
    names, parts = context.target.relations.names, []
    for node in (source, target):
        degrees = context.step_degrees[[node]].toarray().reshape(-1, 2).sum(axis=1)
        codes = select_examples(np.flatnonzero(degrees), degrees[degrees > 0])
        counts = ", ".join(f"{degrees[code]:,.0f} {names[code]}" for code in codes)
        parts.append(f"{context.graph.captions[node]} has {counts or 'none'}")
    return Reason(f"their numbers of edges by relation ({' and '.join(parts)})")


def _describe_path(context: GraphContext, nodes: list[int], metapath: Metapath) -> str:
    """Word each step as the input lists it, so that the sentence reads in the right direction."""
    names, captions, clauses = context.target.relations.names, context.captions, list[str]()
    previous = None  # The last step's relation, and whether its clause ends with the current node.
    for step, (current, following) in zip(metapath, pairwise(nodes), strict=True):
        verb, ends_with_current = names[step // 2].replace("_", " "), bool(previous and previous[1])
        is_forward = not (step % 2 or _is_listed_backwards(context, step // 2, current, following))
        if not is_forward and previous == (verb, True) and not clauses[-1].startswith("as does"):
            clauses.append(f"as does {captions[following]}")
            continue
        subject, other = (current, following) if is_forward else (following, current)
        opening = f"{'and ' * bool(clauses)}{captions[subject]}"
        clauses.append(
            f"{'which' if is_forward and ends_with_current else opening} {verb} {captions[other]}"
        )
        previous = verb, is_forward
    return ", ".join(clauses)


def _is_listed_backwards(context: GraphContext, code: int, first: int, second: int) -> bool:
    """Return whether an undirected relation lists these nodes' types in the opposite order."""
    target, types = context.target, context.target.relations.node_types
    if target.relations.is_directed[code] or types[first] == types[second]:
        return False
    if code == target.code:
        sides = context.graph.sides
        return sides is not None and bool(sides[target.nodes == first][0])
    return target.relations.first_source_types[code] == types[second]
