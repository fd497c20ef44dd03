"""Published splits, folds and cut-offs."""

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import KFold

from hopepp import HopeppError, evaluate, read_graph

EDGES = pd.DataFrame(nx.les_miserables_graph().edges, columns=["source", "target"])
TEST, TRAIN = EDGES[::5], EDGES.drop(EDGES.index[::5])
NEGATIVES = pd.DataFrame(
    sorted(map(sorted, nx.non_edges(nx.les_miserables_graph())))[::50], columns=EDGES.columns
)
LABELLED = pd.concat([TEST.assign(label=1), NEGATIVES.assign(label=0)], ignore_index=True)


def evaluate_adamic_adar(train=TRAIN, **options):
    return evaluate(train, ["adamic_adar"], scores=True, **options)


def to_unordered_pairs(pairs):
    return {frozenset(map(str, pair)) for pair in np.asarray(pairs)[:, :2].tolist()}


def get_test_pairs(results, label=1, repeat=1):
    return to_unordered_pairs(
        results.scores.query("label == @label and repeat == @repeat")[["source", "target"]]
    )


def test_published_split_scores_use_only_training_graph():
    network = nx.from_pandas_edgelist(TRAIN)
    assert set(TEST["source"]) - set(network)
    network.add_nodes_from(nx.les_miserables_graph())
    results = evaluate_adamic_adar(test=LABELLED)
    assert get_test_pairs(results) == to_unordered_pairs(TEST)
    assert get_test_pairs(results, 0) == to_unordered_pairs(NEGATIVES)
    expected = nx.adamic_adar_index(network, results.scores[["source", "target"]].to_numpy())
    np.testing.assert_allclose(results.scores["score"], [score for *_, score in expected])


def test_split_input_formats_give_equal_metrics(tmp_path):
    def write_csv(name, frame, **options):
        frame.to_csv(tmp_path / name, **{"index": False} | options)
        return tmp_path / name

    arrays = {"train": TRAIN, "test_pos": TEST, "test_neg": NEGATIVES}
    np.savez(tmp_path / "all.npz", **{key: x.to_numpy(str) for key, x in arrays.items()})
    swapped_columns = LABELLED.rename(columns={"source": "target", "target": "source"})
    variants = [
        {"train": write_csv("train.csv", TRAIN), "test": write_csv("a.csv", LABELLED, index=True)},
        {"test": write_csv("b.txt", LABELLED, sep=" ", header=False)},
        {"test": write_csv("c.csv", LABELLED.rename(columns={"label": "Y"}))},
        {"test": write_csv("d.csv", TEST), "negatives": write_csv("e.csv", NEGATIVES)},
        {"test": pd.concat([LABELLED, swapped_columns]).sample(frac=1, random_state=0)},
        {"train": TRAIN.to_numpy(), "test": LABELLED.to_numpy()},
        {
            "train": read_graph(TRAIN),
            "test": TEST.to_numpy().T,
            "negatives": NEGATIVES.to_numpy().tolist(),
        },
        {"train": tmp_path / "all.npz", "test": tmp_path / "all.npz"},
        {"test": read_graph(LABELLED)},
    ]
    expected = evaluate_adamic_adar(test=LABELLED).metrics
    for variant in variants:
        pd.testing.assert_frame_equal(evaluate_adamic_adar(**variant).metrics, expected)


def test_train_test_overlap_is_reported_and_excluded(caplog):
    overlapping = pd.concat([LABELLED, TRAIN[:30].assign(label=1), TRAIN[30:33].assign(label=0)])
    expected_metrics, actual_metrics = (
        evaluate_adamic_adar(test=LABELLED).metrics,
        evaluate_adamic_adar(test=overlapping).metrics,
    )
    assert actual_metrics.equals(expected_metrics.assign(overlap=pd.array([33], "Int64")))
    assert "left out 33 test pairs" in caplog.text


def test_added_node_order_does_not_leak_labels():
    test = [(f"n{i}", "Myriel", i % 2) for i in sorted(range(10, 60), key=lambda i: i % 2)]
    index_scorer = {"row": lambda graph, pairs: pairs.max(axis=1)}
    assert evaluate(TRAIN, index_scorer, test=test)["auc"][0] == pytest.approx(0.5, abs=0.03)


def test_folds_use_separate_training_graphs():
    other = {"train": EDGES.drop(EDGES.index[1::5]), "test": EDGES[1::5]}
    results = evaluate_adamic_adar([TRAIN, other["train"]], test=[TEST, other["test"]])
    assert get_test_pairs(results, repeat=2) == to_unordered_pairs(other["test"])
    assert results.metrics["overlap"].tolist() == [0, 0]


def test_added_node_joins_correct_side():
    train = pd.DataFrame(
        [(u, i) for u in range(6) for i in range(8) if (u + i) % 3], columns=["user", "item"]
    )
    results = evaluate_adamic_adar(train, test=[(0, 0), (1, 2), (7, 1), (2, 9)], bipartite=True)
    for column in ("source", "target"):
        assert results.scores[column].str.startswith(column).all()
    swapped_columns = pd.DataFrame([(0, 0), (2, 1), (1, 7), (9, 2)], columns=["item", "user"])
    assert evaluate_adamic_adar(train, test=swapped_columns, bipartite=True).scores.equals(
        results.scores
    )


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"train": EDGES, "test": TEST}, "every test edge is in the training part"),
        ({"test": TEST.map(str.upper) + "_"}, "none of its nodes"),
        ({"test": TEST.assign(target=TEST["target"].str.lower())}, "spelled in another way"),
        ({"test": LABELLED.rename(columns={"label": "checked"})}, "may tell edges from negatives"),
        ({"test": LABELLED.replace({"label": {1: "pos", 0: "neg"}})}, "may tell edges from"),
        ({"test": LABELLED.assign(label=LABELLED["label"] + 1)}, "may tell edges from"),
        ({"test": LABELLED, "negatives": NEGATIVES}, "negatives of its own"),
        ({"test": TEST, "negatives": np.zeros((3, 5, 2), int)}, "one block of pairs per test edge"),
        ({"test": LABELLED.astype(str).replace({"label": {"0": "no"}})}, "may tell edges from"),
        ({"test": pd.concat([LABELLED, TEST[:1].assign(label="?")])}, "is not a number"),
        ({"test": [TEST, TEST]}, "one of each per fold"),
        ({"test": TEST, "test_fraction": 0.5}, "fixes the test fraction"),
        ({"test": TEST, "cross_validate": "rows"}, "give one"),
        ({"cutoff": "2020-01-01"}, "needs dates"),
        ({"cross_validate": "cells"}, "bipartite"),
    ],
)
def test_evaluate_rejects_invalid_splits(options, message):
    with pytest.raises(HopeppError, match=message):
        evaluate_adamic_adar(**options)


def test_row_folds_match_scikit_learn():
    rows = pd.concat(
        [pd.DataFrame({"source": ["Myriel"], "target": ["Myriel"]}), EDGES], ignore_index=True
    )
    results = evaluate_adamic_adar(rows, cross_validate="rows", repeats=4, random_state=7)
    for repeat, (_, test_indices) in enumerate(
        KFold(4, shuffle=True, random_state=7).split(rows), 1
    ):
        assert get_test_pairs(results, repeat=repeat) == to_unordered_pairs(
            rows.iloc[test_indices[test_indices > 0]]
        )


@pytest.mark.parametrize(
    ("unit", "shape"), [("cells", (12, 9)), ("targets", (12, 1)), ("sources", (1, 9))]
)
def test_matrix_folds_test_all_cells(unit, shape):
    matrix = np.random.default_rng(1).random((9, 12)) < 0.4
    cell_folds = np.random.default_rng(0).permutation(np.prod(shape)).reshape(shape).T % 3
    results = evaluate_adamic_adar(matrix, cross_validate=unit, repeats=3)
    for fold, label in np.ndindex(3, 2):
        cells = np.argwhere((cell_folds == fold) & (matrix == label)) + np.array([0, 9])
        assert get_test_pairs(results, label, fold + 1) == to_unordered_pairs(cells)


def test_cutoff_creates_single_split():
    days = np.random.default_rng(0).permutation(len(EDGES))
    dated = EDGES.assign(day=(pd.Timestamp("2020-01-01") + pd.to_timedelta(days, "D")).astype(str))
    results = evaluate_adamic_adar(dated, time="day", cutoff="2020-07-01")
    train_rows, later_rows = dated[dated["day"] <= "2020-07-01"], dated[dated["day"] > "2020-07-01"]
    test_rows = later_rows[
        later_rows[["source", "target"]]
        .isin({*train_rows["source"], *train_rows["target"]})
        .all(axis=1)
    ]
    assert get_test_pairs(results) == to_unordered_pairs(test_rows)
    assert results.metrics[["cutoff", "train_edges"]].values.tolist() == [
        ["2020-07-01", len(train_rows)]
    ]
    for cutoff, message in (("2020", "times are dates"), ("2031-01-01", "no edge on one side")):
        with pytest.raises(HopeppError, match=message):
            evaluate_adamic_adar(dated, time="day", cutoff=cutoff)


@pytest.mark.parametrize(
    ("method", "negatives", "expected"),
    [
        ("adamic_adar", "test_neg.txt", 0.2937),
        ("resource_allocation", "heart_test_samples.npy", 0.1084),
    ],
)
def test_citeseer_mrr_matches_reference(data_directory, method, negatives, expected):
    train, test, negatives = (
        data_directory / "benchmarks/citeseer" / x
        for x in ("train_pos.txt", "test_pos.txt", negatives)
    )
    table = evaluate(train, [method], test=test, negatives=negatives, protocol="pool")
    assert table["mrr"].round(4).tolist() == [expected]


@pytest.mark.parametrize(("key", "expected"), [("valid", 0.0947), (None, 0.1773)])
def test_ogbl_ddi_hits_match_reference(data_directory, key, expected):
    file = data_directory / "benchmarks/ogbl_ddi.npz"
    table = evaluate(file, ["common_neighbours"], test=file, test_key=key, protocol="pool")
    assert table["hits_at_20"].round(4).tolist() == [expected]
