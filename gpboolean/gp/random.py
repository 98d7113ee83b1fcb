"""A random number generator for the kernels. Each run owns its state, so threads cannot change a result."""

import numpy as np
from numpy.typing import NDArray

from gpboolean.gp.jit import subroutine
from gpboolean.utils.arrays import Indices

#: The generator's state: one 64-bit word.
Rng = NDArray[np.uint64]

_STEP = np.uint64(0x9E3779B97F4A7C15)


def make_rng(seed: int) -> Rng:
    """Return a new generator."""
    return np.random.SeedSequence(seed).generate_state(1, np.uint64).astype(np.uint64)


@subroutine
def random_bits(rng: Rng) -> np.uint64:
    """Draw 64 bits by SplitMix64 (Steele, Lea and Flood, 2014)."""
    rng[0] += _STEP
    return _scrambled(rng[0])


@subroutine
def _scrambled(bits: np.uint64) -> np.uint64:
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return bits ^ (bits >> np.uint64(31))


@subroutine
def fill_randints(rng: Rng, stop: int, out: Indices) -> None:
    """Fill an array of even length as `randint` would, with two numbers from each draw."""
    state = rng[0]
    for index in range(len(out) // 2):
        state += _STEP
        bits = _scrambled(state)
        out[2 * index] = scaled(bits, np.uint32(stop))
        out[2 * index + 1] = scaled(bits << np.uint64(32), np.uint32(stop))
    rng[0] = state


@subroutine
def randint(rng: Rng, stop: int) -> int:
    """Draw an integer from ``range(stop)``, where `stop` is under 2**32."""
    return scaled(random_bits(rng), stop)


@subroutine
def scaled(bits: np.uint64, stop: int) -> int:
    """Turn the high half of some random bits into an integer from ``range(stop)``."""
    return np.int64((bits >> np.uint64(32)) * np.uint64(stop) >> np.uint64(32))  # type: ignore[return-value]


@subroutine
def uniform(rng: Rng) -> float:
    """Draw a number from [0, 1)."""
    return np.int64(random_bits(rng) >> np.uint64(11)) * 2.0**-53
