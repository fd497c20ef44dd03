"""Select the backend that new operators use."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache

from hopepp.backends.base import Backend
from hopepp.backends.cpu.backend import CpuBackend
from hopepp.errors import HopeppError

_current_device = ContextVar("device", default="cpu")


@cache
def load_backend(device: str) -> Backend:
    """Return the backend of "cpu" or "cuda". Raise `HopeppError` if the device is unavailable."""
    if device == "cpu":
        return CpuBackend()
    try:
        from hopepp.backends.cuda import CudaBackend

        return CudaBackend()
    except ModuleNotFoundError:
        cause = "CuPy is not installed; install hopepp with its extra `cuda`"
    except (ImportError, RuntimeError) as error:
        cause = f"{' '.join(str(error).split())}; check the GPU and its driver with nvidia-smi"
    raise HopeppError(f"device cuda is unavailable: {cause}, or use device cpu")


def get_backend() -> Backend:
    """Return the backend of the innermost `use_device` block, or the CPU's outside of any."""
    return load_backend(_current_device.get())


@contextmanager
def use_device(device: str) -> Iterator[None]:
    """Create operators on `device` within this block."""
    with load_backend(device).manage_memory():
        token = _current_device.set(device)
        try:
            yield
        finally:
            _current_device.reset(token)
