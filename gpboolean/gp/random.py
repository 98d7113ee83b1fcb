"""A random number generator for the kernels. Each run owns its state, so threads cannot change a result."""

import numpy as np
from numpy.typing import NDArray

from gpboolean.gp.jit import subroutine

#: The generator's state: one 64-bit word.
Rng = NDArray[np.uint64]


def make_rng(seed: int) -> Rng:
    """Return a new generator."""
    return np.random.SeedSequence(seed).generate_state(1, np.uint64).astype(np.uint64)


@subroutine
def _splitmix64(rng: Rng) -> np.uint64:
    """Draw 64 bits by SplitMix64 (Steele, Lea and Flood, 2014)."""
    rng[0] += np.uint64(0x9E3779B97F4A7C15)
    bits = rng[0]
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return bits ^ (bits >> np.uint64(31))


@subroutine
def randint(rng: Rng, stop: int) -> int:
    """Draw an integer from ``range(stop)``, where `stop` is under 2**32."""
    bits = _splitmix64(rng) >> np.uint64(32)
    return np.int64(bits * np.uint64(stop) >> np.uint64(32))  # type: ignore[return-value]


@subroutine
def uniform(rng: Rng) -> float:
    """Draw a number from [0, 1)."""
    return np.int64(_splitmix64(rng) >> np.uint64(11)) * 2.0**-53
