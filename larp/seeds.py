"""Independent random streams, each named for its purpose."""

import hashlib

import numpy as np


def derive_seed(*purpose: object) -> int:
    """Hash a purpose into a seed, so that adding a step never shifts another step's draws."""
    return int.from_bytes(hashlib.sha256(repr(purpose).encode()).digest()[:4]) >> 1


def generator(*purpose: object) -> np.random.Generator:
    return np.random.default_rng(derive_seed(*purpose))
