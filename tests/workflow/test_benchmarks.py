"""Scorers, published folds and references in a study."""

import networkx as nx
import pandas as pd
import pytest
from processes import get_planned_job_counts, run_snakemake, write_study

from hopepp import evaluate
from hopepp.io.write.tsv import format_table

pytestmark = pytest.mark.studies


@pytest.mark.extended
def test_study_of_published_folds_matches_api_results(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "data").mkdir()
    edges = pd.DataFrame(nx.les_miserables_graph().edges, columns=["source", "target"])
    folds = [{"train": f"train{index}.csv", "test": f"test{index}.csv"} for index in range(2)]
    for index, fold in enumerate(folds):
        edges.drop(edges.index[index::5]).to_csv(f"data/{fold['train']}", index=False)
        pd.concat([edges[index::5], edges[2:5]]).to_csv(f"data/{fold['test']}", index=False)
    (tmp_path / "shift.py").write_text("SHIFT = 0\n")
    (tmp_path / "mine.py").write_text(
        "from shift import SHIFT\n"
        "def score(graph, pairs): return graph.adjacency.sum(1)[pairs].sum(1)\n"
    )
    published = {
        "name": "g",
        "folds": folds,
        "protocols": ["pool"],
        "references": [{"metric": "mrr", "value": 0.25, "by": "an earlier <method>"}],
    }
    rows = {"name": "rows", "path": "train0.csv", "cross_validate": "rows", "seed": 5}
    methods = ["mine.py:score", "l3"]
    write_study(
        tmp_path, datasets=[published, rows], methods=methods, dims=None, data="data", scores=True
    )
    run_snakemake(tmp_path)

    train, test = ([f"data/{fold[part]}" for fold in folds] for part in ("train", "test"))
    expected = [
        evaluate(train, methods, test=test, protocol="pool", name="g", scores=True),
        evaluate(
            train[0],
            methods,
            repeats=2,
            cross_validate="rows",
            random_state=5,
            name="rows",
            scores=True,
        ),
    ]
    output_directory = tmp_path / "results/mine"
    actual = pd.read_csv(output_directory / "metrics.tsv", sep="\t")
    for metric, results in zip(("mrr", "auc"), expected, strict=True):
        assert actual[metric].dropna().tolist() == pytest.approx(
            results.metrics[metric].tolist(), 1e-5
        )
    scores = format_table(pd.concat(results.scores for results in expected), None)
    assert sorted((output_directory / "scores.tsv").read_text().splitlines()) == sorted(
        scores.splitlines()
    )
    assert r"0.250 an earlier \<method\>" in (output_directory / "references.md").read_text()
    assert "up to 3 test pairs" in (output_directory / "summary.md").read_text()
    assert (output_directory / "curves/g.pool.png").exists()

    assert get_planned_job_counts(tmp_path) == {}
    (tmp_path / "shift.py").write_text("SHIFT = 1\n")
    planned = get_planned_job_counts(tmp_path)
    assert planned["evaluate"] == 2 and "split_edges" not in planned


def test_benchmark_target_requires_data_directory(tmp_path, data_directory):
    assert (
        get_planned_job_counts(tmp_path, "benchmark", "--config", f"data={data_directory}")[
            "compare_references"
        ]
        == 1
    )
    process = run_snakemake(tmp_path, "benchmark", expected_status=1)
    assert "set `data` to the directory that contains it" in process.stdout + process.stderr


@pytest.mark.extended
def test_corpus_target_counts_hits_and_expected_hits(tmp_path, data_directory):
    datasets = f"datasets=[{{name: football, path: {data_directory}/corpus/football.txt.gz}}]"
    run_snakemake(tmp_path, "corpus", "--config", datasets, "methods=[rwr_score,jaccard]")
    table = pd.read_csv(tmp_path / "results/benchmark-corpus/hits.tsv", sep="\t")
    # A tenth of the 613 games is held out, and most are within a conference.
    assert table.query("top == 1000")["found"].between(35, 61).all()
    assert (table["expected"].notna() == (table["method"] == "rwr_score")).all()
    assert "of 2" in (tmp_path / "results/benchmark-corpus/hits.md").read_text()
