"""Compare methods at link prediction on one graph."""

from collections.abc import Mapping, Sequence
from itertools import product
from typing import Any

from hopepp.evaluation.checkpoints import ResumingEvaluator
from hopepp.evaluation.config import LINK_METHODS, REPEATS, TEST_FRACTION, EvaluationConfig
from hopepp.evaluation.measurements import (
    build_curve_table,
    build_metric_table,
    build_score_table,
    describe_isolated_edges,
)
from hopepp.evaluation.protocols import override_protocols
from hopepp.evaluation.results import Results
from hopepp.evaluation.runner import Row
from hopepp.evaluation.split_source import SplitConfig, SplitSource, list_folds
from hopepp.evaluation.statistics import compute_mean_curves
from hopepp.graph.graph import Graph
from hopepp.graph.targets import RelationNames, resolve_targets
from hopepp.io.read.graphs import NODE_OPTIONS
from hopepp.io.read.input_files import list_input_files
from hopepp.io.read.options import ReadOptions
from hopepp.methods.base import get_default_dim
from hopepp.methods.registry import choose_methods, warn_of_unused_features
from hopepp.runtime.messages import log
from hopepp.runtime.paths import FilePath
from hopepp.runtime.progress import show_elapsed_time, show_progress
from hopepp.runtime.threads import use_threads

ProtocolSpec = str | Mapping[str, Any]

# The splits of a large graph differ little, and the default methods take long on each.
LARGE_GRAPH_EDGES, FEW_REPEATS = 100_000, 3
WITHOUT_FEATURES = "ensemble:features=false"


def evaluate(
    graph: Any,
    methods: Any = None,
    dims: Sequence[int] | None = None,
    repeats: int | None = None,
    *,
    protocol: ProtocolSpec | Sequence[ProtocolSpec] = "standard",
    top_k: int | Sequence[int] | None = None,
    isolated_nodes: str | None = None,
    negative_ratio: int | None = None,
    test_fraction: float = TEST_FRACTION,
    splits: Sequence[FilePath] = (),
    test: Any = None,
    negatives: Any = None,
    validation: Any = None,
    test_key: str | None = None,
    cutoff: Any = None,
    cross_validate: str | None = None,
    target_relation: RelationNames = None,
    merge_relations: bool = False,
    trust_features: bool = False,
    random_state: int = 0,
    n_jobs: int | None = None,
    name: str = "graph",
    timed: bool = False,
    curves: bool = False,
    scores: bool = False,
    checkpoints: FilePath | None = None,
    **parameters: Any,
) -> Any:
    """Hold out edges, fit each method on the rest, and measure how well it finds them.

    Args:
        graph: A `Graph`, SciPy matrix, networkx graph, DataFrame of edges or path. One that was
            read with a `time` column is split by date: its newest edges make one window per repeat.
        methods: A list, or a mapping from labels. Each is a name, `"rwr:alpha=0.5"`, a mapping as
            in the config, an estimator, or a function `score(training_graph, pairs)` that gives one
            score for each of m×2 node indices.
        dims: Embedding dimensions; by default 16 and 128, or less on a small graph.
        repeats: 10 by default, or 3 for the default methods on over 100,000 edges. One `test` or
            a `cutoff` is measured once; more repeats use other seeds on the same test edges.
        protocol: `standard`, `paper`, `degree`, `ranking`, `all_pairs`, `pool`, `new_nodes`,
            `bionev` or a mapping; or a list.
        top_k: The cut-offs of precision@k, Hits@k and recall@k.
        isolated_nodes: Whether a random split tests the nodes that it leaves without an edge:
            "exclude" or "include". By default only `paper` and `bionev` include them.
        negative_ratio: The uniform negatives per held-out edge; 1 by default.
        splits: Files of held-out pairs of `graph`, one per repeat, in place of random splits.
        test: The test part of a published split, whose training part is `graph`: a path, DataFrame
            or array of pairs, perhaps with labels. For several folds, give both as lists.
        negatives: The test part's negatives, if separate: pairs, or one block per test edge.
        validation: The split's other edges, which are neither trained on nor negatives.
        test_key: The arrays of an .npz or .mat to test on, if not `test_pos` and `test_neg`.
        cutoff: Train on the edges up to this date, and test all later ones.
        cross_validate: Make the repeats folds over the input's `rows` or, in a bipartite graph,
            over its `cells`, `sources` or `targets`.
        target_relation: In a typed graph, the relation whose edges are held out; or a list, or
            "all". Several are split and fitted one by one, and pooled by their test edges.
        merge_relations: Treat all edges of a typed graph alike.
        trust_features: Skip the test that refuses node features which reconstruct the edges.
        name: What the `dataset` column says.
        timed: Add a `seconds` column.
        curves, scores: Return `Results`, with the curves and perhaps each test pair's score.
        checkpoints: A directory that keeps each finished repeat, so that a later call resumes.
        parameters: Such as `alpha`, for every method that takes it; and options of `read_graph`.

    Returns:
        A DataFrame with one row per measurement. A method without vectors has `dim` 0.

    Raises:
        HopeppError: If an input or option is invalid, an option has no effect, the graph is too
            small to split, or the features fail the leak test.

    >>> import networkx as nx
    >>> evaluate(nx.karate_club_graph(), ["katz"], dims=[4], repeats=3)["repeat"].tolist()
    [1, 2, 3]
    """
    read_keys = parameters.keys() & {*ReadOptions.model_fields, *NODE_OPTIONS}
    # The ensemble's switches have the names of two reader options, which are never booleans.
    read_keys -= {key for key in ("features", "time") if isinstance(parameters.get(key), bool)}
    options = {key: parameters.pop(key) for key in read_keys}
    has_features = options.get("features") is not None or (
        isinstance(graph, Graph) and graph.features
    )
    defaults = [
        *LINK_METHODS,
        *[WITHOUT_FEATURES] * bool(has_features and parameters.get("features", True)),
    ]
    selected = choose_methods(defaults if methods is None else methods, **parameters)
    split_config = SplitConfig.validate_values(
        {"test_key": test_key, "cutoff": cutoff, "cross_validate": cross_validate}
        | {"target_relation": target_relation, "merge_relations": merge_relations}
    )
    tests, negatives = list_folds(test), list_folds(negatives)
    trust_features |= not any(named.method.uses_features for named in selected)
    source = SplitSource(
        list_folds(graph),
        options,
        splits,
        tests,
        negatives,
        split_config,
        trust_features,
        list_folds(validation),
    )
    implied_repeats = split_config.get_implied_repeats(len(splits), len(tests))
    is_changed = {
        "repeats": repeats not in (None, implied_repeats),
        "test_fraction": test_fraction != TEST_FRACTION,
        "isolated_nodes": isolated_nodes is not None,
    }
    changed_keys = [key for key in is_changed if is_changed[key]]
    split_config.check_exclusive_options(len(splits), len(tests), changed_keys)

    protocols = [protocol] if isinstance(protocol, str | Mapping) else protocol
    settings = {"protocols": protocols, "test_fraction": test_fraction, "seed": random_state}
    settings |= {"repeats": (implied_repeats or REPEATS) if repeats is None else repeats}
    config = EvaluationConfig.validate_values(settings | ({} if dims is None else {"dims": dims}))
    overridden = override_protocols(config.protocols, top_k, isolated_nodes, negative_ratio)
    config = config.model_copy(update={"protocols": overridden})
    if negatives:
        config.check_negatives_are_used()
    graph = source.load_graph()
    is_default = methods is None and repeats is None and not implied_repeats and not cross_validate
    if is_default and graph.n_edges > LARGE_GRAPH_EDGES:
        log.info("the graph is large, so there are %d repeats unless you ask for more", FEW_REPEATS)
        config = config.model_copy(update={"repeats": FEW_REPEATS})

    rows: list[Row] = []
    target_count = len(resolve_targets(graph, *split_config.relation_choice)) or 1
    with (
        use_threads(n_jobs),
        show_elapsed_time("evaluating"),
        show_progress(label="trials", total=config.repeats * len(selected) * target_count) as bar,
    ):
        for split in source.iter_splits(graph, **config.split_settings):
            whole = split.train.target.evidence if split.train.target else split.train
            if dims is None and not rows:  # The first window has the fewest nodes.
                dim = get_default_dim(whole)
                config = config.model_copy(update={"dims": sorted({min(16, dim), dim})})
            config.check_dims(selected, whole.n_nodes)
            if not rows:
                warn_of_unused_features(selected, split.train)
            evaluator = ResumingEvaluator(checkpoints, name, split, config.protocols, scores)
            for method in selected:
                rows += evaluator.resume_method(method, config.dims)
                bar.update()
    table = build_metric_table(rows).drop(columns=[] if timed else "seconds")
    method_files = {
        path
        for named, repeat in product(selected, range(1, config.repeats + 1))
        for path in named.method.resolve_for_split(name, repeat).list_files(config.dims)
    }
    inputs = source.sources, splits, tests, negatives, source.validations, list(method_files)
    table.attrs["input_files"] = list_input_files(*inputs, *map(options.get, NODE_OPTIONS))
    for sentence in describe_isolated_edges(table):
        log.info(sentence)
    if not curves and not scores:
        return table
    return Results(
        table,
        compute_mean_curves(build_curve_table(rows)),
        build_score_table(rows) if scores else None,
    )
