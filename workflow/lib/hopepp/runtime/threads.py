"""The thread pool for compiled kernels.

It holds Python threads for the duration of one `use_threads` block, and kernels release the GIL.
Numba's `prange` is not used, because none of its always-available threading layers is both
fork-safe and thread-safe.
"""

import os
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from functools import cache
from typing import Any

import numba
import numpy as np
import scipy.linalg  # noqa: F401 - loads SciPy's own BLAS, so that the controller finds it.
from threadpoolctl import ThreadpoolController

from hopepp.errors import HopeppError

# Waking a thread takes about as long as this many multiply-adds on a row of a vector block.
MIN_WORK_PER_THREAD = 60_000

# The thread count, including the caller, and the executor of the worker threads.
_thread_pool: ContextVar[tuple[int, ThreadPoolExecutor | None]] = ContextVar(
    "thread_pool", default=(1, None)
)


@contextmanager
def use_threads(n_jobs: int | None) -> Iterator[None]:
    """Run the kernels on `n_jobs` threads, and BLAS on one.

    None uses OMP_NUM_THREADS, which Snakemake sets for each job, or else all cores. Negative values
    count back from all cores, as in scikit-learn. BLAS stays serial because its idle threads
    busy-wait, competing with the kernels, and because its sums depend on its thread count.

    Raises:
        HopeppError: `n_jobs` is 0.
    """
    core_count = numba.config.NUMBA_NUM_THREADS
    if n_jobs is None:
        n_jobs = int(os.environ.get("OMP_NUM_THREADS", "").split(",")[0] or core_count)
    if n_jobs == 0:
        raise HopeppError("n_jobs (--threads) must be nonzero, got 0; use -1 for all cores")
    thread_count = min(n_jobs, core_count) if n_jobs > 0 else max(1, core_count + 1 + n_jobs)
    with ThreadPoolExecutor(max(1, thread_count - 1)) as executor, _serial_blas.limit_threads():
        token = _thread_pool.set((thread_count, executor))
        try:
            yield
        finally:
            _thread_pool.reset(token)


def get_thread_count() -> int:
    """Return the thread count of the innermost `use_threads` block, or 1 outside of any."""
    return _thread_pool.get()[0]


def run_parallel(kernel: Callable[..., None], work: float, *arguments: Any) -> None:
    """Call `kernel(task_counter, *arguments)` on as many threads as `work` multiply-adds justify.

    The kernel loops over `claim_tasks(task_counter, task_count)`. Scheduling is therefore dynamic:
    a thread that starts late, or shares its core, runs fewer tasks.
    """
    task_counter, (thread_count, executor) = np.zeros(1, np.int64), _thread_pool.get()
    if executor is None or work < 2 * MIN_WORK_PER_THREAD:
        return kernel(task_counter, *arguments)
    worker_count = int(min(thread_count, work // MIN_WORK_PER_THREAD)) - 1
    futures = [executor.submit(kernel, task_counter, *arguments) for _ in range(worker_count)]
    kernel(task_counter, *arguments)
    for future in futures:
        if not future.cancel():
            future.result()


def map_parallel[Item, Result](
    function: Callable[[Item], Result], items: Iterable[Item]
) -> list[Result]:
    """Map `function`, which must release the GIL, over `items`. Nested kernels run serially."""
    items = list(items)
    return list((map if len(items) == 1 else iter_parallel)(function, items))


def iter_parallel[Item, Result](
    function: Callable[[Item], Result], items: Iterable[Item]
) -> Iterator[Result]:
    """Yield the results of `map_parallel`. The caller's thread draws `items` as needed."""
    if (thread_count := get_thread_count()) == 1:
        yield from map(function, items)
        return
    with ThreadPoolExecutor(thread_count) as pool:
        yield from pool.map(function, items, buffersize=2 * thread_count)


class _SerialBlas:
    """A reference-counted limit of BLAS to one thread, shared by concurrent callers."""

    def __init__(self) -> None:
        self.reset_state()

    def reset_state(self) -> None:
        self._lock, self._caller_count, self._exit_stack = threading.Lock(), 0, ExitStack()

    @contextmanager
    def limit_threads(self) -> Iterator[None]:
        with self._lock:
            if not self._caller_count:
                self._limit_process_threads()
            self._caller_count += 1
        try:
            with _get_blas_controller().limit(limits=1):  # MKL's limit is thread-local.
                yield
        finally:
            with self._lock:
                self._caller_count -= 1
                if not self._caller_count:
                    self._exit_stack.close()

    def _limit_process_threads(self) -> None:
        # threadpoolctl lets only the thread that limited OpenBLAS restore it, and the last caller
        # may differ from the first. A dedicated thread therefore does both.
        owner_thread = self._exit_stack.enter_context(ThreadPoolExecutor(1))
        limit = owner_thread.submit(_get_blas_controller().limit, limits=1).result()
        self._exit_stack.callback(
            lambda: owner_thread.submit(limit.restore_original_limits).result()
        )


_serial_blas = _SerialBlas()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_serial_blas.reset_state)  # A child inherits no callers.


@cache
def _get_blas_controller() -> ThreadpoolController:
    """Return a controller of the BLAS libraries loaded at the first call. Discovery is slow."""
    return ThreadpoolController().select(user_api="blas")
