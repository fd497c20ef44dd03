"""Compile kernels with Numba, and cache the machine code on disk."""

import hashlib
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numba
import numpy as np
import psutil
from numba.extending import intrinsic
from scipy import sparse

Array = np.ndarray
Csr = tuple[Array, Array, Array]  # A sparse matrix's indptr, indices and data.

# Numba invalidates its cache only when a kernel's file changes, but also inlines imports from this
# directory. The key includes the user name, since users of a shared cache cannot open or replace
# each other's files.
_SOURCES = b"".join(map(Path.read_bytes, sorted(Path(__file__).parent.glob("*.py"))))
_CACHE_KEY = hashlib.sha256(psutil.Process().username().encode() + _SOURCES).hexdigest()[:12]


def compile_kernel(function: Callable[..., Any]) -> Any:
    """Return `function` as a kernel that compiles lazily, releases the GIL and is disk-cached."""
    function.__qualname__ += f"_{_CACHE_KEY}"  # Numba names its cache files after this.
    try:
        compiled = numba.njit(function, nogil=True, cache=True)
    except RuntimeError:  # Neither the install directory nor the user's cache is writable.
        return numba.njit(function, nogil=True)
    load_or_compile = compiled.compile

    def compile_with_lock(signature: Any) -> Any:
        """Compile under a file lock, so that concurrent jobs load the first one's result."""
        from filelock import FileLock

        with FileLock(Path(compiled.stats.cache_path, f"{function.__qualname__}.lock")):
            return load_or_compile(signature)

    compiled.compile = compile_with_lock
    return compiled


def get_csr_arrays(matrix: sparse.csr_array) -> Csr:
    """Return indptr, indices and data. Unsigned indices skip Numba's negative-index check."""
    indptr, indices = (a.astype(np.int32, copy=False) for a in (matrix.indptr, matrix.indices))
    return indptr.view(np.uint32), indices.view(np.uint32), matrix.data


@numba.njit
def claim_tasks(task_counter: Array, task_count: int) -> Iterator[int]:
    """Yield the task indices that this thread claims from the shared `task_counter`."""
    task = _increment_counter(task_counter)
    while task < task_count:
        yield task
        task = _increment_counter(task_counter)


@intrinsic
def _increment_counter(typing_context: Any, task_counter: Any) -> Any:
    """Increment task_counter[0] atomically, and return its previous value."""

    def generate_code(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        counter = context.make_array(task_counter)(context, builder, values[0]).data
        return builder.atomic_rmw("add", counter, context.get_constant(numba.int64, 1), "monotonic")

    return numba.int64(task_counter), generate_code
