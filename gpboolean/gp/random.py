"""Random numbers for the kernels. Each run owns its state, so threads cannot change a result."""

import numpy as np
from numpy.typing import NDArray

from gpboolean.gp.jit import helper

State = NDArray[np.uint64]


def seeded(seed: int) -> State:
    """A new state."""
    return np.random.SeedSequence(seed).generate_state(1, np.uint64).astype(np.uint64)


@helper
def _next(state: State) -> np.uint64:
    """SplitMix64 (Steele, Lea and Flood, 2014)."""
    state[0] += np.uint64(0x9E3779B97F4A7C15)
    mixed = (state[0] ^ (state[0] >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    mixed = (mixed ^ (mixed >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return mixed ^ (mixed >> np.uint64(31))


@helper
def below(state: State, bound: int) -> int:
    """A whole number from 0 up to `bound`, which is under 2**32."""
    return np.int64((_next(state) >> np.uint64(32)) * np.uint64(bound) >> np.uint64(32))  # type: ignore[return-value]


@helper
def uniform(state: State) -> float:
    """A number from 0 up to 1."""
    return np.int64(_next(state) >> np.uint64(11)) * 2.0**-53
