"""Seeding thousands of generators at once, with the very states that NumPy would give them.

NumPy takes longer over one than a compiled copy of a bandit takes over a thousand pulls. It
promises that `SeedSequence` and its generators will never change, and a test holds us to them.
"""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from gym_bandits.engines.streams import Seeds

PCG64_MULTIPLIER = 0x2360ED051FC65DA44385DF649FCCF645

_FEW = 16  # seeds, for which NumPy is as fast
_POOL, _WARM_UP = 4, 12


def sfc64_states(seeds: Sequence[int], stream: tuple[int]) -> Seeds:
    """Return the four words of `SFC64(SeedSequence(seed, spawn_key=stream))` for each seed."""
    a, b, c, _ = _sequences(seeds, stream)
    for counter in range(1, 1 + _WARM_UP):
        a, b, c = b ^ (b >> 11), 9 * c, (c << 24 | c >> 40) + a + b + counter
    return np.column_stack([a, b, c, np.full_like(a, 1 + _WARM_UP)])


def pcg64_states(seeds: Sequence[int]) -> Seeds:
    """Return the state and the increment of `PCG64(seed)`, in two words each, low first."""
    a, b, c, d = _sequences(seeds, ()).astype(object)
    increment = (c << 64 | d) << 1 | 1
    state = ((a << 64 | b) + increment) * PCG64_MULTIPLIER + increment
    words = np.column_stack([state, state >> 64, increment, increment >> 64])
    return np.array(words & (2**64 - 1), np.uint64)


def _sequences(seeds: Sequence[int], stream: tuple[int, ...]) -> Any:
    """Return `SeedSequence.generate_state(4, np.uint64)`, in a column for each seed."""
    if len(seeds) < _FEW or max(seeds) >= 2**64:
        sequences = (np.random.SeedSequence(seed, spawn_key=stream) for seed in seeds)
        return np.column_stack([each.generate_state(4, np.uint64) for each in sequences])
    whole = np.array(seeds, np.uint64)
    entropy = np.zeros((_POOL + len(stream), len(seeds)), np.uint32)
    entropy[0], entropy[1], entropy[_POOL:].T[:] = whole & 0xFFFFFFFF, whole >> 32, stream
    hashed = _hasher(0x43B0D7E5, 0x931E8875)
    pool = [*map(hashed, entropy[:_POOL]), *entropy[_POOL:]]
    for source, target in np.ndindex(len(pool), _POOL):
        if source != target:
            mixed = 0xCA01F9DD * pool[target] - 0x4973F715 * hashed(pool[source])
            pool[target] = mixed ^ (mixed >> 16)
    hashed = _hasher(0x8B51F9DD, 0x58F38DED)
    halves = np.array([hashed(pool[i % _POOL]) for i in range(8)], np.uint64)
    return halves[::2] | halves[1::2] << 32


def _hasher(constant: int, multiplier: int) -> Callable[[Any], Any]:
    def hashed(words: Any) -> Any:
        nonlocal constant
        before, constant = constant, constant * multiplier % 2**32
        words = (words ^ before) * constant
        return words ^ (words >> 16)

    return hashed
