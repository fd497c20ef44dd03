"""The paper's study, run in an empty directory."""

import os
import re
import shutil

import pandas as pd
import pytest
from processes import HOPEPP, ROOT, get_planned_job_counts, run_process, run_snakemake

from hopepp.paper.verification import verify_results

pytestmark = [pytest.mark.studies, pytest.mark.xdist_group("paper")]


@pytest.fixture(scope="module")
def env(data_directory):
    return os.environ | {"HOPEPP_DATA_MIRROR": str(data_directory / "datasets")}


@pytest.fixture(scope="module")
def working_directory(tmp_path_factory, env):
    working_directory = tmp_path_factory.mktemp("paper")
    run_snakemake(working_directory, cores=8, env=env)
    yield working_directory
    shutil.rmtree(working_directory)  # The embeddings are large.


def read_tsv(path):
    return pd.read_csv(path, sep="\t")


def test_paper_study_creates_all_outputs_within_memory_limit(working_directory):
    results = working_directory / "results" / "paper"
    assert len(read_tsv(results / "metrics.tsv")) == 540
    assert read_tsv(results / "table1.tsv")["edges"].tolist() == [242_027, 5278, 239_738]
    assert (
        sorted(path.suffix for path in (results / "figures").iterdir())
        == [".pdf"] * 3 + [".png"] * 3
    )
    peak_memories = [
        re.search(r"peak memory: (\d+)", log.read_text())[1] for log in results.rglob("*.log")
    ]
    assert max(map(int, peak_memories)) < 1000
    assert get_planned_job_counts(working_directory) == {}


def test_means_match_independent_implementation(working_directory, data_directory):
    keys = ["dataset", "method", "dim", "metric"]
    merged = read_tsv(data_directory / "reference" / "paper_protocol.tsv").merge(
        read_tsv(working_directory / "results/paper/summary.tsv"), on=keys
    )
    assert len(merged) == 216
    assert merged[
        (merged["mean_x"] - merged["mean_y"]).abs() > (2 * merged["sd_x"]).clip(0.005)
    ].empty


def test_cli_matches_workflow_metrics(working_directory, data_directory):
    arguments = (
        "--methods",
        "hopepp,rwr,katz",
        "--dims",
        "8,16,32,64,128,256",
        "--protocol",
        "paper",
    )
    run_process(
        *HOPEPP,
        "evaluate",
        data_directory / "datasets" / "cora.cites",
        "-o",
        working_directory / "cli",
        *arguments,
    )
    workflow = (
        read_tsv(working_directory / "results/paper/metrics.tsv")
        .query("dataset == 'cora'")
        .reset_index(drop=True)
    )
    assert read_tsv(working_directory / "cli" / "metrics.tsv").equals(workflow)


def test_readme_states_computed_finding(working_directory):
    finding = re.search(
        r"highest mean at \*\*(\d+ of 72)",
        (working_directory / "results/paper/summary.md").read_text(),
    )
    assert finding[1] in (ROOT / "README.md").read_text()


def test_verify_accepts_unchanged_results(working_directory):
    assert run_snakemake(working_directory, "verify").stdout.count("PASS") == 4


def test_verify_rejects_changed_metric(working_directory):
    table = read_tsv(working_directory / "results/paper/metrics.tsv")
    table.loc[300, "auc"] += 0.006
    table.to_csv(working_directory / "metrics.tsv", sep="\t", index=False)
    passed, report = verify_results(
        [working_directory / "metrics.tsv"], [ROOT / "resources/expected/metrics.tsv"]
    )
    assert not passed and "(auc, line 302)" in report


@pytest.mark.extended
def test_verify_rejects_changed_sigma(working_directory, env):
    override = "--config", "sigma=0.45"
    assert get_planned_job_counts(working_directory, *override)["embed"] == 3
    process = run_snakemake(working_directory, "verify", *override, env=env, expected_status=1)
    assert re.findall(r"^(PASS|FAIL)", process.stdout, re.M) == ["PASS", "FAIL", "FAIL", "FAIL"]
