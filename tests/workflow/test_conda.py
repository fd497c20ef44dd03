"""Jobs under `--sdm conda`. Creating the environment needs conda and the package indexes."""

import json
import sysconfig
from pathlib import Path

import pytest
from processes import ROOT, require_program, run_snakemake, write_study

from hopepp.paper.verification import verify_results

pytestmark = pytest.mark.studies

# Snakemake appends the host's sys.path to a job's, so a package that the environment lacks would
# be imported from the host without an error. This hook records the file of every loaded module.
IMPORT_RECORDER = """
import atexit, json, os, sys

@atexit.register
def write_module_files():
    files = {{name: vars(module).get("__file__") for name, module in sys.modules.items() if module}}
    if "hopepp" in files:
        with open(f"{directory}/{{os.getpid()}}.json", "w") as stream:
            json.dump(files, stream)
"""


@pytest.mark.extended
def test_conda_jobs_import_only_environment_packages_and_match_local_run(tmp_path):
    require_program("conda")
    local, conda, records = (tmp_path / name for name in ("local", "conda", "records"))
    records.mkdir()
    for directory in (local, conda):
        write_study(directory, methods=["hopepp", "ensemble"], repeats=1)
    run_snakemake(conda, "--sdm", "conda", "--conda-create-envs-only")
    (site_packages,) = conda.glob(".snakemake/conda/*/lib/python3.15/site-packages")
    (site_packages / "sitecustomize.py").write_text(IMPORT_RECORDER.format(directory=records))
    run_snakemake(conda, "--sdm", "conda")

    jobs = [json.loads(path.read_text()) for path in records.iterdir()]
    assert len(jobs) == len(list((conda / "results").rglob("*.log")))
    files = {name: Path(file) for job in jobs for name, file in job.items() if file}
    for name in ("numpy", "numba", "pandas", "sklearn", "xgboost", "matplotlib"):
        assert files[name].is_relative_to(site_packages)
    host = sysconfig.get_path("purelib")
    from_host = {name.split(".")[0] for name, file in files.items() if file.is_relative_to(host)}
    assert {name for name in from_host if not name.startswith(("snakemake", "hopepp"))} == set()

    table = "results/mine/metrics.tsv"
    run_snakemake(local, table)
    passed, report = verify_results([conda / table], [local / table])
    assert passed, report
    versions = json.loads((conda / "results/mine/provenance.json").read_text())["versions"]
    assert versions["python"].startswith((ROOT / ".python-version").read_text().strip())
