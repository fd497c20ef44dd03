"""Rank the nodes of a graph from sets of seeds."""

from typing import Any

import numpy as np
from scipy.stats import binom
lazy import pandas as pd

from hopepp.errors import HopeppError, check_has_effect
from hopepp.io.read.graphs import read_graph
from hopepp.io.read.nodes.seeds import SeedSet, read_seeds
from hopepp.methods.base import Method
from hopepp.methods.registry import choose_methods
from hopepp.prediction.link_table import build_name_columns
from hopepp.propagation.seed_ranking import RECALL_NAMES, SeedRanker
from hopepp.runtime.messages import log
from hopepp.runtime.progress import show_progress
from hopepp.runtime.seeds import create_rng
from hopepp.runtime.threads import use_threads
from hopepp.scoring.links import select_top_k

PROXIMITIES, PERMUTATIONS = ("rwr", "hopepp", "katz"), 1000
SIGNIFICANCE_LEVEL = 0.01


def rank_nodes(
    graph: Any,
    seeds: Any,
    k: int | None = 100,
    *,
    method: str = "combined",
    p_values: bool = False,
    permutations: int = PERMUTATIONS,
    random_state: int = 0,
    n_jobs: int | None = None,
    **parameters: Any,
) -> pd.DataFrame:
    """Return the `k` nodes, or all, that most likely belong with the seeds, best first.

    Args:
        seeds: A file, a list of names, a mapping of names to weights, or a mapping of such sets.
        method: `combined`, or plain propagation by `rwr`, `hopepp` or `katz`.
        p_values: Add `p_value` and `fdr`, against `permutations` degree-matched random seed sets.
        parameters: Those of the propagation, such as `alpha`.

    Returns:
        The columns `node`, `score` and `seeds`, which are those that contribute most; and `set`, if
        the sets have names. `attrs["sets"]` has each set's cross-validated `recall`, those of
        degree and of chance, and its unknown seeds.

    >>> import networkx as nx
    >>> rank_nodes(nx.karate_club_graph(), [5, 6], k=1)["node"].tolist()
    [0]
    """
    for name, value in {"k": 1 if k is None else k, "permutations": permutations}.items():
        if value < 1:
            raise HopeppError(f"{name} must be >= 1, got {value}")
    check_has_effect(p_values or permutations == PERMUTATIONS, "permutations", "without p_values")
    propagation, graph = choose_propagation(method, **parameters), read_graph(graph)
    if graph.features:
        log.warning("node features have no effect on a ranking from seeds")
    sets, tables, summaries = read_seeds(seeds, graph), [], []
    with use_threads(n_jobs):
        ranker = SeedRanker(graph, propagation)
        for seed_set in show_progress(sets, label="ranking"):
            summary = {"set": seed_set.name, "seeds": len(seed_set.nodes), "top": ranker.cutoff}
            if len(seed_set.nodes):
                table, recalls = _rank_set(
                    ranker, seed_set, k, p_values * permutations, random_state
                )
                tables.append(table)
                summary |= recalls
            else:
                log.warning(f"the set {seed_set.name!r} has no seed in the graph, and no list")
            summaries.append(summary | {"unknown_seeds": "; ".join(seed_set.unknown_names)})
    table = pd.concat(tables, ignore_index=True).infer_objects()
    table.attrs["sets"] = summaries
    _log_recall(pd.DataFrame(summaries))
    return table


def choose_propagation(method: str, **parameters: Any) -> Method | None:
    """Return None for the combination."""
    if method.casefold() == "combined":
        for name in parameters:
            check_has_effect(False, name, "on combined", "choose rwr, hopepp or katz")
        return None
    if method.casefold().replace("++", "pp").partition(":")[0] not in PROXIMITIES:
        raise HopeppError(f"method must be combined, {', '.join(PROXIMITIES)}; got {method!r}")
    return choose_methods([method], **parameters)[0].method


def _rank_set(
    ranker: SeedRanker, seed_set: SeedSet, k: int | None, permutations: int, seed: int
) -> tuple[pd.DataFrame, dict[str, float]]:
    graph, (name, seeds, weights, _), rng = ranker.graph, seed_set, create_rng(seed, "seed folds")
    scores, coefficients, recalls = ranker.score_nodes(seeds, weights, rng)
    # Where no seed's signal arrives, only the degree or the input's order would decide.
    nodes = ranker.list_candidates(seeds)
    nodes = nodes[np.isin(graph.components[nodes], graph.components[seeds]) & (scores[nodes] != 0)]
    if not len(nodes):
        log.warning(f"no path leads from {name or 'the seeds'} to another node of their type")
    nodes, top_scores = select_top_k(nodes, scores[nodes], k or len(nodes))
    columns = ({} if name is None else {"set": name}) | build_name_columns(graph, "node", nodes)
    columns["score"] = top_scores
    if permutations:
        results = ranker.compute_p_values(seeds, weights, (scores, coefficients), permutations, rng)
        columns |= {"p_value": results[0][nodes], "fdr": results[1][nodes]}
    top_seeds = ranker.list_top_seeds(seeds, weights, nodes)
    columns["seeds"] = ["; ".join(map(str, graph.captions[row])) for row in top_seeds]
    return pd.DataFrame(columns), recalls


def _log_recall(sets: pd.DataFrame) -> None:
    if "recall" not in sets:
        log.info("one seed is too few to measure the recall")
        return
    sets = sets.dropna(subset="recall")
    count = sets["seeds"].sum()
    recall, *baselines = (sets[name] @ sets["seeds"] / count for name in RECALL_NAMES)
    text = (
        f"the top {sets['top'].iloc[0]} holds {recall * count:,.0f} of {count:,} held-out seeds "
        f"({recall:.1%}); ranking by degree gives {baselines[0]:.1%}, and chance {baselines[1]:.1%}"
    )
    if binom.sf(round(recall * count) - 1, count, max(baselines)) < SIGNIFICANCE_LEVEL:
        log.info(text)
    else:
        log.warning(f"{text}. That is no clear gain: the seeds are few, or the network says little")
