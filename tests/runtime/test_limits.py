import networkx as nx
import pytest
from processes import HOPEPP, build_mounted_command, run_process

from hopepp.runtime import limits


@pytest.mark.parametrize(
    ("cgroups", "files"),
    [
        ("0::/slurm/job_7/step_0", {"slurm/job_7/memory.max": 10**9, "slurm/memory.max": "max"}),
        ("0::/", {"memory.max": 10**9}),
        (
            "5:cpu:/other\n4:memory:/slurm/job_7\n0::/",
            {
                "memory/slurm/job_7/memory.limit_in_bytes": 10**9,
                "memory/other/memory.limit_in_bytes": 1,
                "memory/memory.limit_in_bytes": 2**63 - 4096,
            },
        ),
        ("4:memory:/docker/3f2a", {"memory/memory.limit_in_bytes": 10**9}),
    ],
    ids=["SLURM, v2", "Docker, v2", "SLURM, v1", "Docker, v1"],
)
def test_memory_limit_equals_lowest_cgroup_limit(tmp_path, monkeypatch, cgroups, files):
    for name, value in {"cgroups": cgroups, **files}.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(f"{value}\n")
    monkeypatch.setattr(limits, "PROCESS_CGROUPS_PATH", tmp_path / "cgroups")
    monkeypatch.setattr(limits, "CGROUP_ROOT", tmp_path)
    monkeypatch.setattr(limits, "_read_cgroup_limits", limits._read_cgroup_limits.__wrapped__)
    assert limits.get_memory_limit() == 10**9


def test_embed_rejects_dimension_exceeding_cgroup_limit(tmp_path):
    nx.write_edgelist(nx.barabasi_albert_graph(30_000, 2, seed=0), tmp_path / "g.txt", data=False)
    mock_cgroup = (
        "mount -t tmpfs none /sys/fs/cgroup && cd /sys/fs/cgroup && mkdir memory && "
        "echo 400000000 | tee memory.max > memory/memory.limit_in_bytes"
    )
    arguments = (
        "embed",
        tmp_path / "g.txt",
        "-o",
        tmp_path / "v.npz",
        "--method",
        "katz",
        "--dim",
        800,
    )
    result = run_process(
        *build_mounted_command(mock_cgroup, *HOPEPP, *arguments), expected_status=1
    )
    assert "GB of memory and there is 0.4 GB; use a smaller dimension" in result.stderr
