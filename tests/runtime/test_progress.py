"""Long operations display a timer on a terminal, and write nothing to other streams."""

import io
import sys
import time

import pytest
from processes import run_process

from hopepp.runtime.progress import show_elapsed_time


@pytest.mark.parametrize("is_terminal", [True, False])
def test_show_elapsed_time_writes_timer_only_to_terminal(is_terminal, monkeypatch):
    stderr = io.StringIO()
    stderr.isatty = lambda: is_terminal
    monkeypatch.setattr(sys, "stderr", stderr)
    with show_elapsed_time("brief"):
        pass
    with show_elapsed_time("long"):
        deadline = time.monotonic() + (60 if is_terminal else 1.5)
        while "long 00:" not in stderr.getvalue() and time.monotonic() < deadline:
            time.sleep(0.05)
    assert "brief" not in stderr.getvalue()
    assert ("long 00:" in stderr.getvalue()) == is_terminal
    assert stderr.getvalue().endswith(" \r") == is_terminal  # The line is cleared.


def test_progress_bar_leaves_multiprocessing_start_method_unset():
    program = (
        "import multiprocessing; from hopepp.runtime.progress import show_progress\n"
        "list(show_progress(range(3), label='steps'))\n"
        "print(multiprocessing.get_start_method(allow_none=True))"
    )
    assert run_process(sys.executable, "-c", program).stdout == "None\n"
