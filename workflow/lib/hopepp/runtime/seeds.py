"""Independent random streams, so that no result depends on which others are requested."""

import zlib

import numpy as np


def derive_seed(seed: int, purpose: str, repeat: int = 0) -> int:
    """Return the 32-bit seed of the stream labelled `purpose`, for this `seed` and `repeat`."""
    entropy = [seed, zlib.crc32(purpose.encode()), repeat]
    return int(np.random.SeedSequence(entropy).generate_state(1)[0])


def create_rng(seed: int, purpose: str, repeat: int = 0) -> np.random.Generator:
    return np.random.default_rng(derive_seed(seed, purpose, repeat))
