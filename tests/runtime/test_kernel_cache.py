"""The kernel cache is invalidated by source changes, and is separate for each user."""

import os
import shutil
import sys
import tempfile
from pathlib import Path

import pytest
from processes import ROOT, run_process

COUNT_PATHS_PROGRAM = """
import networkx as nx
from hopepp import LinkPredictor
print(*LinkPredictor("common_neighbours").fit(nx.cycle_graph(4)).score_pairs([(0, 2)]))
"""


def test_kernel_cache_recompiles_after_dependency_edit(tmp_path):
    shutil.copytree(ROOT / "workflow/lib/hopepp", tmp_path / "hopepp")
    env = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache")}
    assert (
        run_process(sys.executable, "-c", COUNT_PATHS_PROGRAM, cwd=tmp_path, env=env).stdout
        == "2.0\n"
    )
    (lanes_path,) = (tmp_path / "hopepp").rglob("lanes.py")
    without_accumulator = "[scales, values[2], ir.Constant(vector, [0.0] * LANES)]"
    lanes_path.write_text(
        lanes_path.read_text().replace("[scales, values[2], values[0]]", without_accumulator)
    )
    assert (
        run_process(sys.executable, "-c", COUNT_PATHS_PROGRAM, cwd=tmp_path, env=env).stdout
        == "1.0\n"
    )


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can act as a second user")
def test_kernel_cache_supports_multiple_users():
    # The second user keeps read access to all files, since Python may be in root's home.
    second_user = ["setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"]
    second_user += ["--inh-caps=+dac_read_search", "--ambient-caps=+dac_read_search"]
    if (
        not shutil.which("setpriv")
        or run_process(*second_user, "true", expected_status=None).returncode
    ):
        pytest.skip("this system does not let a process change its user")
    with tempfile.TemporaryDirectory() as cache:
        env = os.environ | {"NUMBA_CACHE_DIR": cache}
        run_process(sys.executable, "-c", COUNT_PATHS_PROGRAM, env=env)
        for directory in (Path(cache), *Path(cache).iterdir()):
            directory.chmod(0o1777)
        assert (
            run_process(*second_user, sys.executable, "-c", COUNT_PATHS_PROGRAM, env=env).stdout
            == "2.0\n"
        )
        assert {file.stat().st_uid for file in Path(cache).rglob("*.nbc")} == {0, 65534}
