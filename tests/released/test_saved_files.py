"""Files that released versions wrote still open. The directories beside this file hold them."""

import json
import re
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from processes import run_snakemake

from hopepp import HOPE, LinkPredictor, read_graph
from hopepp.io.read.nodes.vectors import read_vectors
from hopepp.io.write.tsv import read_table
from hopepp.runtime.manifest import remove_outdated_outputs

RELEASES = Path(__file__).parent
MODELS = ["plain", "directed_weighted", "bipartite_features", "dated", "embedding", "heuristic"]


@pytest.mark.parametrize("suffix", ["tsv", "csv", "emb", "npz", "parquet"])
def test_vector_files_match_new_embedding(suffix):
    graph = read_graph(RELEASES / "0.1.0/edges.csv")
    vectors = read_vectors(RELEASES / f"0.1.0/vectors.{suffix}", graph)
    np.testing.assert_allclose(vectors, HOPE(4).fit_transform(graph), atol=1e-7)


def has_faulty_reason(row):
    """Release 0.2.0 could cite an endpoint, "7 of the 7" partners, or a count at chance level."""
    endpoints = f"({row.source}|{row.target}) 100%"
    return bool(
        re.search(rf"{endpoints}|(\b\d+) of the \2 |share (\d+) [^;]* gives \3\.0", row.reasons)
    )


@pytest.mark.parametrize("name", MODELS)
def test_model_reproduces_stored_scores_probabilities_and_reasons(name):
    path = RELEASES / "0.2.0/models" / name
    model = LinkPredictor.load(path.with_suffix(".hopepp"))
    expected = json.loads(path.with_suffix(".json").read_text())
    names, columns = model.graph_.names, {"probability": True, "reasons": True}
    tables = {
        "ranking": model.top_k(k=10_000, probability=True)[::20],
        "links": model.top_k(k=15, **columns),
        "node_links": model.top_k([names[0], names[-1]], k=5, **columns),
    }
    np.testing.assert_allclose(model.score_pairs(expected["pairs"]), expected["scores"], 1e-6, 1e-9)
    for key, table in tables.items():
        actual, stored = pd.DataFrame(table.to_dict("list")), pd.DataFrame(expected[key])
        if "reasons" in stored:
            stored["reasons"] = stored["reasons"].mask(
                list(map(has_faulty_reason, stored.itertuples())), actual["reasons"]
            )
        pd.testing.assert_frame_equal(actual, stored, rtol=1e-6)


@pytest.mark.parametrize("version", ["0.1.0", pytest.param("0.2.0", marks=pytest.mark.studies)])
def test_stage_files_reproduce_stored_metrics(version, tmp_path):
    directory = shutil.copytree(RELEASES / version, tmp_path / "study")
    table = "results/released/metrics.tsv"
    (directory / table).unlink()
    run_snakemake(directory, table, "--allowed-rules", "evaluate", "collect_metrics")
    expected = read_table(RELEASES / version / table)
    pd.testing.assert_frame_equal(read_table(directory / table)[expected.columns], expected)


def test_manifest_identifies_stored_outputs(tmp_path):
    directory = shutil.copytree(RELEASES / "0.2.0/results/released", tmp_path / "released")
    (directory / "timings.tsv").write_text("edited")
    remove_outdated_outputs(directory, lambda output: True)
    assert [path.name for path in directory.glob("*.*") if path.is_file()] == ["timings.tsv"]
