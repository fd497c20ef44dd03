"""Splits, leaks and metrics of a target relation."""

import numpy as np
import pandas as pd
import pytest
from processes import run_snakemake, write_study
from scipy.stats import rankdata

from hopepp import evaluate, read_graph
from hopepp.evaluation.split_source import SplitConfig, SplitSource
from hopepp.graph.serialisation import serialise_graph
from hopepp.io.write.tsv import read_table
from hopepp.study.stage_files import load_splits, save_graph, save_splits

pytestmark = pytest.mark.filterwarnings("ignore::hopepp.DroppedRowsWarning")


def generate_triples(n_nodes, count, relation_count):
    rng = np.random.default_rng(0)
    sources, targets = rng.integers(n_nodes, size=(2, count))
    relations = [f"r{code}" for code in rng.integers(relation_count, size=count)]
    frame = pd.DataFrame({"source": sources, "relation": relations, "target": targets})
    return frame[sources != targets].drop_duplicates().assign(date=lambda x: rng.random(len(x)))


def score_by_names(graph, pairs):
    return (graph.names.astype(int)[pairs] @ [3, 5]) % 7


def test_filtered_mrr_equals_enumeration():
    frame = generate_triples(20, 300, 3)
    train, validation, test = frame[:220], frame[220:250], frame[250:]
    known, ranks = set(frame.iloc[:, :3].itertuples(index=False, name=None)), []
    for head, relation, tail, _ in test.itertuples(index=False):
        for rivals in ([(head, x) for x in range(20)], [(x, tail) for x in range(20)]):
            rivals = [(u, v) for u, v in rivals if u != v and (u, relation, v) not in known]
            ranks.append(rankdata(-(np.array([(head, tail), *rivals]) @ [3, 5] % 7))[0])
    options = {"target_relation": "all", "directed": True, "protocol": "ranking"}
    table = evaluate(train, score_by_names, test=test, validation=validation, **options)
    assert table["mrr"].item() == pytest.approx(np.mean(1 / np.array(ranks)))
    assert table["hits_at_10"].item() == pytest.approx(np.mean(np.array(ranks) <= 10))


def test_random_relations_give_chance_despite_inverse_copy(caplog):
    frame = generate_triples(300, 6000, 4)
    copy = frame[frame["relation"] == "r0"].sample(frac=0.9, random_state=0)
    copy = copy.rename(columns={"source": "target", "target": "source"}).assign(relation="inverse")
    graph = read_graph(pd.concat([frame, copy]), directed=True)
    table = evaluate(graph, ["ensemble", "katz"], [16], 2, target_relation="r0")
    assert table.groupby("method")["auc"].mean().between(0.45, 0.55).all()
    assert "'r0' is duplicated or inverted by 'inverse'" in caplog.text


@pytest.mark.parametrize("kind", ["superset", "fragments"])
def test_partial_copies_lose_test_pairs(kind):
    frame = generate_triples(200, 1200, 4)
    copy = frame[frame["relation"].isin(["r0"])]
    if kind == "superset":
        copy = pd.concat([copy, frame[frame["relation"] == "r1"][:150]]).assign(relation="wider")
    else:
        copy = copy.assign(relation=[f"part{row // 4}" for row in range(len(copy))])
    table = evaluate(pd.concat([frame, copy]), "katz_score", repeats=3, target_relation="r0")
    assert 0.4 < table["auc"].mean() < 0.6


def test_direction_between_two_types_changes_no_baseline(example_paths):
    options = {"methods": "l3", "repeats": 2, "target_relation": "treats"}
    assert evaluate(example_paths[0], directed=True, **options).equals(
        evaluate(example_paths[0], **options)
    )


def test_negatives_have_target_types_and_ratio(typed_graph):
    methods = ["ensemble", "ensemble:evidence=none"]
    options = {"target_relation": "treats", "negative_ratio": 10, "scores": True}
    results = evaluate(typed_graph, methods, repeats=2, **options)
    scores, auc = results.scores, results.metrics.groupby("method")["auc"].mean()
    assert (scores["source"].str[0] + scores["target"].str[0] == "DI").all()
    assert scores["label"].mean() == pytest.approx(1 / 11)
    assert auc[methods[0]] > max(0.9, auc[methods[1]])


def test_temporal_split_hides_later_evidence():
    frame, cutoffs = generate_triples(60, 900, 3), []

    def score_pairs(graph, pairs):
        cutoffs.append(graph.events[:, 2].max())
        return score_by_names(graph, pairs) + score_by_names(graph, pairs[:, ::-1])

    evaluate(frame, score_pairs, time="date", cutoff=0.7, target_relation="r1")
    assert cutoffs and 0.69 < max(cutoffs) <= 0.7


@pytest.mark.parametrize("kind", ["random", "temporal", "published"])
def test_stage_files_keep_typed_splits(tmp_path, kind):
    frame = generate_triples(60, 900, 3)
    options = {"directed": True} | ({"time": "date"} if kind == "temporal" else {})
    tests, config = [frame[800:]] * (kind == "published"), SplitConfig(target_relation=["r0", "r2"])
    source = SplitSource([frame[:800]], options, tests=tests, config=config)
    graph, paths = source.load_graph(), (tmp_path / "graph.npz", tmp_path / "splits.npz")
    splits = list(source.iter_splits(graph, repeats=2, test_fraction=0.3, seed=0, hides="edges"))
    save_graph(paths[0], graph)
    save_splits(paths[1], graph, splits)
    for split, loaded in zip(splits, load_splits(*paths), strict=True):
        np.testing.assert_equal(serialise_graph(loaded.train), serialise_graph(split.train))
        assert loaded.repeat == split.repeat and np.array_equal(loaded.test, split.test)


@pytest.mark.studies
def test_study_equals_api(tmp_path, example_paths, typed_graph, predictor):
    triples, nodes = map(str, example_paths)
    dataset = {"name": "t", "path": triples, "node_types": nodes, "target_relation": "treats"}
    write_study(tmp_path, datasets=[dataset], tasks=["links", "predictions"])
    targets = "results/mine/metrics.tsv", "results/mine/predictions/t.tsv"
    run_snakemake(tmp_path, *targets)
    metrics, links = (read_table(tmp_path / path) for path in targets)
    expected = evaluate(typed_graph, "katz", [4], 2, target_relation="treats")
    assert np.allclose(metrics["auc"], expected["auc"])
    assert np.allclose(links["score"], predictor.top_k(k=100)["score"], rtol=1e-5)


def test_temporal_split_removes_undated_copies():
    frame = generate_triples(200, 1500, 3)
    copy = frame[frame["relation"] == "r0"].assign(relation="copy", date=np.nan)
    options = {"time": "date", "cutoff": 0.7, "target_relation": "r0"}
    assert 0.4 < evaluate(pd.concat([frame, copy]), "katz_score", **options)["auc"].item() < 0.6
