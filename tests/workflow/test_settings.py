"""Config overrides either take effect or are rejected."""

from collections import defaultdict

import pytest
import yaml
from processes import get_planned_job_counts, run_snakemake, write_study

from hopepp import evaluate
from hopepp.evaluation.split_source import SplitConfig
from hopepp.io.write.tsv import read_table
from hopepp.study.catalog import Catalog
from hopepp.study.datasets import load_dataset

pytestmark = pytest.mark.studies


def test_config_flag_overrides_demo_settings(tmp_path):
    run_snakemake(tmp_path, "results/demo/metrics.tsv", "--config", "alpha=0.5", "methods=[rwr]")
    actual = read_table(tmp_path / "results/demo/metrics.tsv").query("dataset == 'synthetic'")
    graph = load_dataset(defaultdict(list), "planted_partition", {}, SplitConfig())
    expected = evaluate(graph, ["rwr"], [4, 8, 16, 32], protocol="paper", alpha=0.5)
    assert actual["auc"].tolist() == pytest.approx(expected["auc"].tolist(), abs=1e-6)


def test_configfile_with_datasets_uses_documented_defaults(tmp_path):
    file = write_study(tmp_path, "user.yaml", methods=None, dims=None, datasets=["synthetic"])
    assert get_planned_job_counts(tmp_path, "--configfile", file)["evaluate"] == 10
    config = Catalog(yaml.safe_load(file.read_text()), [file]).main
    assert [protocol.name for protocol in config.protocols] == ["standard"]
    assert config.dims == (16, 128)


def test_configfile_without_datasets_overrides_paper_study(tmp_path):
    (tmp_path / "fewer.yaml").write_text("methods: [hopepp]")
    assert get_planned_job_counts(tmp_path, "--configfile", tmp_path / "fewer.yaml")["embed"] == 3


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("claims --config alpha=0.5", "alpha has no effect on claims"),
        ("claims --config repeats=1", "repeats must be >= 2 for the claims' verdicts, got 1"),
        ("demo --config study=other", "study has no effect on demo"),
        ("demo --configfile user.yaml", "has no effect on demo"),
        ("demo --config label_fractions=[0.5]", "the tasks do not include nodes"),
        ("demo --config tasks=[nodes]", "needs a dataset with labels"),
        ("demo --config methods=[katz] alpha=0.5", "alpha has no effect"),
        ("--configfile unused.yaml --config seed=1", "sigma has no effect"),
        ("--replace-workflow-config --configfile user.yaml", "has no effect on this workflow"),
    ],
)
def test_workflow_rejects_invalid_or_ineffective_override(tmp_path, arguments, message):
    write_study(tmp_path, "user.yaml")
    write_study(tmp_path, "unused.yaml", sigma=0.1)
    process = run_snakemake(
        tmp_path, *arguments.split(), "--dry-run", cwd=tmp_path, expected_status=1
    )
    assert (
        message in process.stdout + process.stderr
        and "Traceback" not in process.stdout + process.stderr
    )


@pytest.mark.parametrize("name", ["table1.tsv", "work/g/edges.csv", "training_graphs/g/edges.csv"])
def test_workflow_rejects_data_file_at_output_path(name, tmp_path, edge_file):
    path = tmp_path / "results/mine" / name
    path.parent.mkdir(parents=True)
    edge_file.copy(path)
    write_study(tmp_path, datasets=[{"name": "g", "path": f"results/mine/{name}"}])
    assert (
        "is an input, and would be overwritten" in run_snakemake(tmp_path, expected_status=1).stderr
    )
    assert path.read_bytes() == edge_file.read_bytes()
