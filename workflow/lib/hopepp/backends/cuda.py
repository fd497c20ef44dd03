"""The solver's backend on an NVIDIA GPU, through CuPy."""

from collections.abc import Iterator
from contextlib import contextmanager

import cupy
import numpy as np
from cupyx.scipy import sparse as cupy_sparse

from hopepp.backends.array_module import ArrayModuleBackend
from hopepp.backends.base import DeviceArray
from hopepp.errors import HopeppError


class CudaBackend(ArrayModuleBackend):
    def __init__(self) -> None:
        super().__init__(cupy, cupy_sparse)
        cupy.zeros(1)  # Fails now if the driver or the GPU is missing.

    def to_host(self, array: DeviceArray) -> np.ndarray:
        return cupy.asnumpy(array)

    def check_memory(self, byte_count: int, task: str, remedy: str) -> None:
        available = cupy.cuda.Device().mem_info[0] + cupy.get_default_memory_pool().free_bytes()
        if byte_count > available:
            raise HopeppError(
                f"{task} needs about {byte_count / 1e9:,.1f} GB of GPU memory and "
                f"{available / 1e9:,.1f} GB is free; {remedy} or device cpu"
            )
        super().check_memory(byte_count, task, remedy)  # The result is copied to the host.

    @contextmanager
    def manage_memory(self) -> Iterator[None]:
        try:
            yield
        except cupy.cuda.memory.OutOfMemoryError:
            raise HopeppError("out of GPU memory; use a smaller dimension or device cpu") from None
        finally:
            cupy.get_default_memory_pool().free_all_blocks()  # Other jobs may share the GPU.
