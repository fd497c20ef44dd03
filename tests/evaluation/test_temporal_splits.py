"""Temporal splits, compared with the same cut-offs applied in pandas."""

import numpy as np
import pandas as pd
import pytest
from processes import HOPEPP, run_process

from hopepp import HopeppError, evaluate, read_graph
from hopepp.evaluation.statistics import compare_methods
from hopepp.sampling.repeats import make_splits
from hopepp.sampling.temporal import TemporalSplitter, make_windows


@pytest.fixture
def dated_edges():
    """1,000 distinct edges, ten a day, on a growing node set."""
    rng = np.random.default_rng(0)
    endpoints = np.sort(rng.integers(30 + np.arange(1500)[:, None] // 10, size=(1500, 2)))
    table = pd.DataFrame(endpoints, columns=["source", "target"]).query("source != target")
    table = "n" + table.drop_duplicates()[:1000].astype(str)
    return table.assign(
        date=pd.Timestamp("2020-01-01") + pd.to_timedelta(np.arange(1000) // 10, "D")
    )


def write_and_read_graph(table, directory):
    table.to_csv(directory / "g.csv", index=False)
    return read_graph(directory / "g.csv", time="date")


def get_named_pairs(graph, pairs):
    return set(map(frozenset, graph.names[pairs]))


def get_row_pairs(rows):
    return set(map(frozenset, rows[["source", "target"]].to_numpy()))


def test_windows_are_consecutive_and_exclude_new_nodes(dated_edges, tmp_path):
    graph = write_and_read_graph(dated_edges.sample(frac=1, random_state=0), tmp_path)
    splits = list(make_splits(graph, TemporalSplitter(make_windows(graph, 4, 0.2)), 4, 0))
    for start, split in zip(range(800, 1000, 50), splits, strict=True):
        train_rows, window = dated_edges[:start], dated_edges[start : start + 50]
        known_nodes = {*train_rows["source"], *train_rows["target"]}
        test_rows = window[window["source"].isin(known_nodes) & window["target"].isin(known_nodes)]
        assert set(split.train.names) == known_nodes
        assert get_named_pairs(split.train, split.train.edges) == get_row_pairs(train_rows)
        assert (
            get_named_pairs(split.train, split.test)
            == get_row_pairs(test_rows)
            != get_row_pairs(window)
        )
        assert not get_named_pairs(split.train, split.negatives) & get_row_pairs(
            dated_edges[: start + 50]
        )
        assert split.metadata == {
            "cutoff": str(train_rows["date"].max().date()),
            "train_edges": start,
            "test_edges": len(test_rows),
            "new_node_edges": 50 - len(test_rows),
            "excluded_edges": 0,
        }


def test_measurements_ignore_edges_after_window(dated_edges, tmp_path):
    options = {"methods": ["ensemble", "katz"], "protocol": ["standard", "ranking"]}
    full_table = evaluate(write_and_read_graph(dated_edges, tmp_path), repeats=2, **options)
    truncated_table = evaluate(
        write_and_read_graph(dated_edges[:900], tmp_path), repeats=1, test_fraction=0.112, **options
    )
    pd.testing.assert_frame_equal(
        full_table.query("repeat == 1").reset_index(drop=True), truncated_table
    )


def test_ranking_metrics_vary_across_windows(dated_edges, tmp_path):
    methods = ["preferential_attachment", "adamic_adar"]
    table = evaluate(
        write_and_read_graph(dated_edges, tmp_path), methods, repeats=5, protocol="ranking"
    )
    differences = compare_methods(table, methods[0]).query("metric == 'mrr'")
    assert (differences["high"] - differences["low"]).item() > 0.005


def test_windows_keep_timestamps_whole_and_train_on_undated_edges(dated_edges, tmp_path):
    dated_edges["date"] = np.repeat([np.nan, 2019, 2020, 2021], [100, 750, 100, 50])
    table = evaluate(write_and_read_graph(dated_edges, tmp_path), ["adamic_adar"], repeats=10)
    assert table[["cutoff", "train_edges"]].to_numpy().tolist() == [["2019", 850], ["2020", 950]]
    with pytest.raises(HopeppError, match="too few edges to split by date"):
        evaluate(write_and_read_graph(dated_edges.assign(date=2020), tmp_path))


def test_undated_duplicate_keeps_edge_timestamp(dated_edges, tmp_path):
    repeated = pd.concat([dated_edges, dated_edges[-150:].assign(date=pd.NaT)])
    tables = (
        evaluate(write_and_read_graph(rows, tmp_path), ["l3"], repeats=1)
        for rows in (dated_edges, repeated)
    )
    pd.testing.assert_frame_equal(*tables)


def test_small_windows_are_merged(dated_edges, tmp_path):
    protocols = ["paper", "degree"]
    table = evaluate(
        write_and_read_graph(dated_edges[:300], tmp_path), ["adamic_adar"], protocol=protocols
    )
    assert table["repeat"].max() < 3 and table["test_edges"].min() >= 20


def test_evaluate_command_logs_windows(dated_edges, tmp_path):
    write_and_read_graph(dated_edges, tmp_path)
    arguments = "--time", "date", "--methods", "adamic_adar", "--repeats", 1
    process = run_process(*HOPEPP, "evaluate", "g.csv", "-o", "out", *arguments, cwd=tmp_path)
    assert "window 1: trains on 800 edges up to 2020-03-20" in process.stderr
    assert "one measurement, so no interval" in process.stdout and "±" not in process.stdout
