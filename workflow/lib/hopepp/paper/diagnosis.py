"""Measurements on the walk matrices of one training graph."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from hopepp.evaluation.protocols import Protocol
from hopepp.evaluation.runner import SplitEvaluator
from hopepp.graph.graph import Graph
from hopepp.methods.embeddings.proximities import HopePlusPlus, Rwr, build_walk_matrix
from hopepp.methods.registry import make_method
from hopepp.sampling.split import Split
from hopepp.solver.operators import Sparse
from hopepp.solver.problems import Gram
from hopepp.solver.svd import compute_truncated_svd

ALPHAS = (0.5, 0.85, 0.95, 0.99)
DIM = 128
SIGMAS = {"rwr": 0.0, "hopepp": HopePlusPlus().sigma}


def diagnose_walks(dataset: str, split: Split) -> Iterator[dict[str, Any]]:
    for row in (
        _measure_identity_error(split.train),
        *_measure_condition_numbers(split.train),
        *_measure_components(split),
    ):
        yield {"dataset": dataset, "repeat": split.repeat, **row}


def _measure_identity_error(graph: Graph) -> dict[str, Any]:
    """Measure how far Eq. 9's singular values are from Eq. 4's at α/(1+σ), times (1−α)/(1+σ−α)."""
    shifted = HopePlusPlus()
    equivalent = Rwr(alpha=shifted.alpha / (1 + shifted.sigma))
    values, equivalents = (
        method.embed(graph, DIM).singular_values for method in (shifted, equivalent)
    )
    scale = (1 - shifted.alpha) / (1 + shifted.sigma - shifted.alpha)
    return {"quantity": "identity", "value": abs(np.divide(values, equivalents) / scale - 1).max()}  # type: ignore[arg-type]


def _measure_condition_numbers(graph: Graph) -> Iterator[dict[str, Any]]:
    for method, sigma in SIGMAS.items():
        for alpha in ALPHAS:
            value = compute_condition_number(graph, alpha, sigma)
            yield {"quantity": "condition", "method": method, "alpha": alpha, "value": value}


def compute_condition_number(graph: Graph, alpha: float, sigma: float) -> float:
    """Return ‖M‖·‖M⁻¹‖ in the 2-norm, for M = (1+σ)I − αP."""
    (norm,), _ = compute_truncated_svd(
        graph.adjacency,
        graph.components,
        lambda a: Gram(Sparse(build_walk_matrix(a, alpha, sigma))),
        1,
    )
    inverse = HopePlusPlus(alpha=alpha, sigma=sigma).embed(graph, 2).singular_values
    return norm * np.max(inverse) / (1 - alpha)  # type: ignore[arg-type]


def _measure_components(split: Split) -> Iterator[dict[str, Any]]:
    """Yield the AUC at the largest α, on the training graph and on its largest component."""
    is_largest = split.train.mark_largest_component()
    paper = [Protocol.validate_values("paper")]
    for method in SIGMAS:
        named = make_method(method, {"alpha": ALPHAS[-1]})
        embeddings = named.embedder.embed_for_scoring(split.train, [DIM], split.seed)
        outside = embeddings[DIM].source[~is_largest].any(axis=0).mean()
        (whole,) = SplitEvaluator("", split, paper).evaluate_method(named, [DIM], embeddings)
        (largest,) = SplitEvaluator("", _restrict_split(split, is_largest), paper).evaluate_method(
            named, [DIM]
        )
        values = {"outside": outside, "whole": whole["auc"], "largest": largest["auc"]}
        yield from ({"quantity": key, "method": method, "value": v} for key, v in values.items())


def _restrict_split(split: Split, node_mask: np.ndarray) -> Split:
    new_indices = np.cumsum(node_mask) - 1
    test, negatives = (
        new_indices[pairs[node_mask[pairs].all(axis=1)]]
        for pairs in (split.test, np.asarray(split.negatives))
    )
    return replace(
        split, train=split.train.extract_subgraph(node_mask), test=test, negatives=negatives
    )
