"""The CPU backend and all Numba kernels."""
