"""Subprocess tests of signals, broken pipes, full disks and memory limits."""

import os
import resource
import signal
import subprocess
import sys
from functools import partial
from pathlib import Path

import networkx as nx
import pytest
from processes import HOPEPP, ROOT, build_mounted_command, run_process


def make_limit_setter(resource_id, limit):
    return lambda: resource.setrlimit(resource_id, (limit, limit))


def test_full_disk_preserves_previous_output(edge_file, tmp_path):
    (tmp_path / "disk").mkdir()
    mount_command = "mount -t tmpfs -o size=16k none disk && echo earlier > disk/v.tsv"
    inspect_disk = ["sh", "-c", '"$@"; echo $?; ls -A disk; cat disk/v.tsv', "sh"]
    result = run_process(
        *build_mounted_command(
            mount_command, *inspect_disk, *HOPEPP, "embed", edge_file, "-o", "disk/v.tsv"
        ),
        cwd=tmp_path,
    )
    assert result.stdout.split() == ["1", "v.tsv", "earlier"]
    assert (
        "cannot write disk/v.tsv: No space left" in result.stderr
        and "Traceback" not in result.stderr
    )


def test_evaluate_rejects_read_only_directory_before_reading(edge_file, tmp_path):
    mount_command = "mount -t tmpfs -o ro none disk"
    (tmp_path / "disk").mkdir()
    result = run_process(
        *build_mounted_command(mount_command, *HOPEPP, "evaluate", edge_file, "-o", "disk/out"),
        cwd=tmp_path,
        expected_status=1,
    )
    assert result.stderr.count("\n") == 1 and "is not a writable directory" in result.stderr


def test_concurrent_jobs_compile_kernels_once_from_read_only_install(edge_file, tmp_path):
    mount_command = f"mount --bind -o ro {ROOT}/workflow {ROOT}/workflow"
    env = os.environ | {"XDG_CACHE_HOME": str(tmp_path / "cache"), "NUMBA_DEBUG_CACHE": "1"}
    env.pop("NUMBA_CACHE_DIR", None)
    jobs = [
        subprocess.Popen(
            build_mounted_command(
                mount_command, *HOPEPP, "embed", edge_file, "-o", tmp_path / f"{i}.npz"
            ),
            env=env,
            stdout=subprocess.PIPE,
            text=True,
        )
        for i in range(3)
    ]
    log = "".join(job.communicate()[0] for job in jobs)
    assert [job.returncode for job in jobs] == [0, 0, 0]
    assert log.count("data saved") == 1 and log.count("data loaded") == 2


def test_sigint_terminates_process_without_traceback(edge_file, tmp_path):
    arguments = [*HOPEPP, "evaluate", edge_file, "-o", tmp_path / "out", "--methods", "ensemble"]
    # The test runner may ignore SIGINT, which the subprocess would inherit.
    reset_sigint = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
    with subprocess.Popen(
        arguments, stderr=subprocess.PIPE, text=True, preexec_fn=reset_sigint
    ) as process:
        while "77 nodes" not in process.stderr.readline():
            assert process.poll() is None
        process.send_signal(signal.SIGINT)
        assert process.stderr.read().strip() == "" and process.wait() == 130
    assert not (tmp_path / "out").exists()


def test_sigint_during_write_preserves_output_and_removes_temporary_file(edge_file, tmp_path):
    (tmp_path / "v.tsv").write_text("earlier")
    program = (
        "import runpy, signal, sys\n"
        "signal.signal(signal.SIGINT, signal.default_int_handler)\n"
        "is_commit = lambda event, args: event == 'os.rename' and str(args[1]).endswith('v.tsv')\n"
        "sys.addaudithook(lambda *a: is_commit(*a) and signal.raise_signal(signal.SIGINT))\n"
        "runpy.run_module('hopepp')"
    )
    run_process(
        sys.executable,
        "-c",
        program,
        "embed",
        edge_file,
        "-o",
        tmp_path / "v.tsv",
        expected_status=130,
    )
    assert sorted(path.name for path in tmp_path.iterdir()) == ["edges.csv", "v.tsv"]
    assert (tmp_path / "v.tsv").read_text() == "earlier"


def test_broken_pipe_terminates_process_without_traceback(edge_file):
    arguments = [*HOPEPP, "predict", edge_file, "--method", "katz"]
    with subprocess.Popen(
        arguments, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True
    ) as process:
        process.stdout.close()
        assert all(line.startswith(str(edge_file)) for line in process.stderr)


def test_info_reports_stdout_write_error(edge_file):
    with Path("/dev/full").open("w") as full_device:
        result = subprocess.run(
            [*HOPEPP, "info", edge_file], stdout=full_device, stderr=subprocess.PIPE, text=True
        )
    assert result.returncode == 1 and result.stderr.endswith("No space left on device\n")


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        (
            "g.mtx",
            "%%MatrixMarket matrix coordinate pattern general\n{0} {0} 1\n1 2\n",
            "past the limit",
        ),
        ("g.net", "*Vertices 90000000\n*Edges\n1 2\n", "GB of memory"),
    ],
)
def test_info_rejects_oversized_graph_header_under_memory_limit(tmp_path, name, text, message):
    (tmp_path / name).write_text(text.format(10**11))
    set_memory_limit = make_limit_setter(resource.RLIMIT_AS, 4 * 10**9)
    result = run_process(
        *HOPEPP, "info", tmp_path / name, expected_status=1, preexec_fn=set_memory_limit, timeout=60
    )
    assert message in result.stderr and result.stderr.count("\n") == 1


def test_embed_rejects_dimension_exceeding_memory_limit(tmp_path):
    nx.write_edgelist(nx.path_graph(100_000), tmp_path / "g.txt", data=False)
    arguments = "embed", tmp_path / "g.txt", "-o", tmp_path / "v.npz", "--dim", 20_000
    result = run_process(
        *HOPEPP,
        *arguments,
        expected_status=1,
        preexec_fn=make_limit_setter(resource.RLIMIT_AS, 6 * 10**9),
        timeout=60,
    )
    assert "GB of memory and there is 6.0 GB; use a smaller dimension" in result.stderr
