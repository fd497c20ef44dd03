"""The rules as a module of a parent workflow, as documented in docs/clusters.md."""

import re
import sys

import pytest
from processes import ROOT, run_process

from hopepp import evaluate
from hopepp.io.write.tsv import read_table

pytestmark = pytest.mark.studies

SNAKEMAKE = sys.executable, "-m", "snakemake", "--cores", 2


def write_parent_workflow(directory):
    """Write the documented Snakefile and config to `directory`, and return the config's text."""
    page = (ROOT / "docs/clusters.md").read_text()
    snakefile, config = re.findall(r"^```(?:python|yaml)\n(.*?)^```", page, re.M | re.S)
    parent_rule = 'rule all:\n    input: "network/results/mine/metrics.tsv"\n'
    (directory / "Snakefile").write_text(parent_rule + snakefile)
    (directory / "config").mkdir()
    (directory / "config/config.yaml").write_text(config)
    return config


@pytest.mark.parametrize("subdirectory", ["work", "logs"])
def test_module_rejects_data_file_in_prefixed_output_directory(subdirectory, tmp_path, edge_file):
    path = f"network/results/mine/{subdirectory}/edges.csv"
    (tmp_path / path).parent.mkdir(parents=True)
    edge_file.copy(tmp_path / path)
    config = write_parent_workflow(tmp_path)
    (tmp_path / "config/config.yaml").write_text(config.replace("edges.csv", path))
    process = run_process(*SNAKEMAKE, "--dry-run", cwd=tmp_path, expected_status=1)
    assert "is an input, and would be overwritten" in process.stderr


@pytest.mark.extended
def test_parent_workflow_runs_module_demo_and_study(tmp_path, edge_file):
    config = write_parent_workflow(tmp_path)
    run_process(*SNAKEMAKE, cwd=tmp_path)
    run_process(*SNAKEMAKE, "hopepp_demo", cwd=tmp_path)

    results = tmp_path / "network/results"
    assert "# Summary of demo" in (results / "demo/summary.md").read_text()
    expected = evaluate(edge_file, ["katz"], [8])["auc"].tolist()
    assert read_table(results / "mine/metrics.tsv")["auc"].tolist() == pytest.approx(expected, 1e-5)
    assert not (tmp_path / "results").exists() and not (results / "mine/summary.md").exists()
    assert len(list(results.glob("demo/figures/*.png"))) == 2

    (tmp_path / "config/config.yaml").write_text(config + "  sigma: 0.9\n")
    assert "sigma has no effect" in run_process(*SNAKEMAKE, cwd=tmp_path, expected_status=1).stderr
