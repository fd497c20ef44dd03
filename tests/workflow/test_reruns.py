"""Which jobs rerun after a change, a crash or a full disk."""

import os
import shutil

import pytest
from processes import (
    ROOT,
    SNAKEMAKE,
    build_mounted_command,
    get_planned_job_counts,
    run_process,
    run_snakemake,
    write_study,
)

pytestmark = pytest.mark.studies

AFTER_EVALUATE = {
    "collect_metrics",
    "summarise",
    "draw_metrics",
    "record_provenance",
    "write_report_pages",
}


@pytest.mark.extended
def test_config_or_data_change_reruns_only_dependent_jobs(tmp_path, edge_file):
    study = {
        "datasets": [{"name": "g", "path": "edges.csv"}, "synthetic"],
        "methods": ["hopepp", "katz"],
    }
    write_study(tmp_path, **study)
    run_snakemake(tmp_path)
    assert get_planned_job_counts(tmp_path) == {}

    def count_planned_jobs(**changes):
        write_study(tmp_path, **study | changes)
        return {
            rule: count
            for rule, count in get_planned_job_counts(tmp_path).items()
            if rule not in AFTER_EVALUATE
        }

    assert count_planned_jobs(sigma=0.3) == {"embed": 2, "evaluate": 2}
    assert count_planned_jobs(protocols=["paper"]) == {"evaluate": 4}
    assert count_planned_jobs(methods=["hopepp", "katz", "adamic_adar"]) == {"evaluate": 2}
    assert count_planned_jobs(seed=1) == {"split_edges": 2, "embed": 4, "evaluate": 4}
    assert count_planned_jobs(threads=2) == {}
    edge_file.write_text(edge_file.read_text() + "Myriel,Javert,1\n")
    assert count_planned_jobs() == {
        "load_graph": 1,
        "describe_datasets": 1,
        "split_edges": 1,
        "embed": 2,
        "evaluate": 2,
    }


@pytest.mark.extended
def test_module_edit_reruns_only_dependent_jobs(tmp_path):
    for name in ("workflow", "scripts", "config", "envs"):
        shutil.copytree(ROOT / name, tmp_path / name)
    for name in ("Snakefile", "resources/datasets.yaml"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        shutil.copy(ROOT / name, tmp_path / name)
    write_study(tmp_path)
    options = {"env": os.environ | {"PYTHONPATH": str(tmp_path / "workflow/lib")}}
    snakefile = "--snakefile", tmp_path / "Snakefile"
    run_snakemake(tmp_path, *snakefile, **options)

    def list_rules_after_edit(module):
        path = tmp_path / "workflow/lib/hopepp" / module
        source = path.read_text()
        path.write_text(source + "EDITED = True\n")
        jobs = set(get_planned_job_counts(tmp_path, *snakefile, **options))
        path.write_text(source)
        return jobs

    assert list_rules_after_edit("prediction/explanation.py") == set()
    assert list_rules_after_edit("report/figures.py") == {"draw_metrics"}
    assert list_rules_after_edit("evaluation/metrics.py") == {"evaluate", *AFTER_EVALUATE}
    assert list_rules_after_edit("solver/lanczos.py") == {"embed", "evaluate", *AFTER_EVALUATE}


@pytest.mark.extended
def test_killed_workflow_reproduces_results_after_restart(tmp_path, edge_file):
    study = {"datasets": [{"name": "g", "url": "https://example.org/edges.csv"}], "repeats": 20}
    env = os.environ | {"HOPEPP_DATA_MIRROR": str(tmp_path)}
    uninterrupted, interrupted = tmp_path / "uninterrupted", tmp_path / "interrupted"
    for directory in (uninterrupted, interrupted):
        write_study(directory, **study)
    run_snakemake(uninterrupted, cores=8, env=env)

    # The hook kills Snakemake and its jobs just before a stage's first atomic rename.
    (tmp_path / "hook").mkdir()
    (tmp_path / "hook/sitecustomize.py").write_text(
        "import os, sys\n"
        "def hook(event, arguments):\n"
        "    if event == 'os.rename' and str(arguments[1]).endswith(os.environ['KILL_AT']):\n"
        "        os.truncate(arguments[0], 9)\n"
        "        os.killpg(0, 9)\n"
        "sys.addaudithook(hook)\n"
    )
    python_path = os.pathsep.join([str(tmp_path / "hook"), str(ROOT / "workflow/lib")])
    for file in (
        "edges.csv",
        "splits.npz",
        "repeat-9.npz",
        "katz.json",
        "summary.md",
        "standard.pdf",
    ):
        kill_env = env | {"PYTHONPATH": python_path, "KILL_AT": file}
        run_snakemake(
            interrupted,
            "--rerun-incomplete",
            cores=1,
            env=kill_env,
            start_new_session=True,
            expected_status=-9,
        )
        shutil.rmtree(interrupted / ".snakemake/locks")  # Equivalent to --unlock.
    run_snakemake(interrupted, "--rerun-incomplete", cores=1, env=env)

    for name in (
        "metrics.tsv",
        "summary.tsv",
        "summary.md",
        "figures/g.standard.png",
        "figures/g.standard.pdf",
    ):
        assert (uninterrupted / "results/mine" / name).read_bytes() == (
            interrupted / "results/mine" / name
        ).read_bytes()


def test_workflow_reports_full_disk_and_recovers(tmp_path):
    write_study(tmp_path, datasets=["synthetic"], dims=[64])
    (tmp_path / "results").mkdir()
    fail_and_retry = (
        '! "$@" && mount -o remount,size=9m results && "$@" && cp results/mine/metrics.tsv .'
    )
    arguments = (
        "sh",
        "-c",
        fail_and_retry,
        "sh",
        *SNAKEMAKE,
        "results/mine/metrics.tsv",
        "--cores",
        1,
    )
    process = run_process(
        *build_mounted_command("mount -t tmpfs -o size=256k none results", *arguments), cwd=tmp_path
    )
    assert (
        "No space left on device; free space" in process.stderr
        and "Traceback" not in process.stderr
    )
    run_snakemake(tmp_path, "results/mine/metrics.tsv")
    assert (tmp_path / "metrics.tsv").read_text() == (
        tmp_path / "results/mine/metrics.tsv"
    ).read_text()
