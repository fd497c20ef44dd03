"""The resources that the shipped profiles request from a scheduler."""

import re
from importlib.util import find_spec
from pathlib import Path

import pandas as pd
import pytest
import yaml
from processes import (
    ROOT,
    SNAKEMAKE,
    get_planned_job_counts,
    run_process,
    run_snakemake,
    write_study,
)

from hopepp import evaluate
from hopepp.io.write.tsv import read_table

pytestmark = pytest.mark.studies

PROFILES = ROOT / "workflow" / "profiles"

# A mock scheduler that logs each request, and runs all jobs except the `present` group.
SCHEDULER = """
echo "$1 $2 $3 $4" >> requests.txt
case $1 in present*) exit 1 ;; esac
sh "$5" > /dev/null 2>&1
"""


@pytest.mark.skipif(
    not find_spec("snakemake_executor_plugin_cluster_generic"), reason="needs the `cluster` extra"
)
@pytest.mark.extended
def test_group_job_requests_resources_of_one_step(tmp_path):
    datasets = [{"name": name, "example": "les_miserables"} for name in "abcd"]
    protocols = ["standard", "paper", "degree", "ranking"]
    write_study(
        tmp_path, datasets=datasets, protocols=protocols, methods=["adamic_adar"], threads=2
    )
    (tmp_path / "submit.sh").write_text(SCHEDULER)
    submit = "sh submit.sh {name} {threads} {resources.mem_mb} {resources.runtime}"
    arguments = "--profile", PROFILES / "cluster-generic", "--cluster-generic-submit-cmd", submit
    arguments += "--seconds-between-status-checks", 1, "--retries", 0, "--keep-going"
    run_process(*SNAKEMAKE, *arguments, cwd=tmp_path, expected_status=1)

    columns = ["name", "threads", "mem_mb", "minutes"]
    requests = pd.read_csv(tmp_path / "requests.txt", sep=" ", names=columns)
    groups = requests.groupby(requests["name"].str.extract("^([a-z]+)")[0])
    assert groups["threads"].max().to_dict() == {"prepare": 1, "fit": 2, "present": 1}
    assert requests["mem_mb"].between(900, 1100).all()
    assert groups["minutes"].max()["present"] >= 5 * 16  # The sum of the figures' runtimes.


def test_large_graph_schedules_one_job_per_repeat(tmp_path, edge_file):
    (tmp_path / "large.txt").write_text("a b\n" * 2_000_000)
    datasets = [{"name": "large", "path": "large.txt"}, {"name": "small", "path": "edges.csv"}]
    write_study(tmp_path, datasets=datasets, repeats=5)
    jobs = get_planned_job_counts(tmp_path)
    assert jobs["embed"] == jobs["evaluate"] == 5 + 1


def test_separate_repeats_match_api_results(tmp_path, edge_file):
    datasets = [{"name": "g", "path": "edges.csv", "separate_repeats": True}]
    write_study(tmp_path, datasets=datasets)
    run_snakemake(tmp_path, "results/mine/metrics.tsv")
    assert len(list(tmp_path.glob("results/mine/work/g/links/*"))) == 2
    actual, expected = (
        read_table(tmp_path / "results/mine/metrics.tsv"),
        evaluate(edge_file, "katz", [4], 2),
    )
    assert actual["auc"].tolist() == pytest.approx(expected["auc"].tolist(), abs=1e-6)


def test_profiles_define_identical_groups():
    slurm, generic = (
        yaml.safe_load((PROFILES / name / "config.yaml").read_text())
        for name in ("slurm", "cluster-generic")
    )
    for key in ("groups", "group-components", "resources", "set-resource-scopes"):
        assert slurm[key] == generic[key]


def test_only_solver_jobs_request_gpu(tmp_path):
    write_study(tmp_path, methods=["katz", "ensemble", "l3"], tasks=["links", "predictions"])
    process = run_snakemake(tmp_path, "--dry-run", "--config", "device=cuda")
    jobs = re.findall(r"rule (\w+):.*?output: (\S+).*?resources: ([^\n]*)", process.stdout, re.S)
    assert {(rule, Path(path).stem) for rule, path, resources in jobs if "gpu=1" in resources} == {
        ("embed", "katz"),
        ("evaluate", "ensemble"),
        ("fit_model", "les_miserables"),
    }
