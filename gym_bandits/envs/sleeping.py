"""Arms that are each awake with some chance at each step."""

import math

import numpy as np
from numpy.typing import NDArray

from bandit_common import checks
from bandit_common.arrays import Floats
from bandit_common.compiling import compiled_as

Mask = NDArray[np.bool_]

_RAREST = 1e-4  # share of the draws that have enough arms awake


def checked(awake: object, k: int, fewest: int) -> float:
    chance = checks.number("awake", awake, checks.SMALLEST, 1)
    too_few = 0.0 if chance == 1 else sum(_binomial(n, k, chance) for n in range(fewest))
    if 1 - too_few < _RAREST:
        raise ValueError(
            f"with awake={chance:g}, {fewest} of the {k} arms are hardly ever awake; raise awake"
        )
    return chance


def _binomial(n: int, k: int, p: float) -> float:
    ways = math.lgamma(k + 1) - math.lgamma(n + 1) - math.lgamma(k - n + 1)
    return math.exp(ways + n * math.log(p) + (k - n) * math.log1p(-p))


def _draw_by_loop(available: Mask, awake: float, fewest: int, rng: np.random.Generator) -> Mask:
    count = 0
    while count < fewest:
        count = 0
        for arm in range(len(available)):
            is_awake = rng.random() < awake
            available[arm], count = is_awake, count + is_awake
    return available


@compiled_as(_draw_by_loop)
def draw(available: Mask, awake: float, fewest: int, rng: np.random.Generator) -> Mask:
    """Fill `available`, again and again until it has at least the `fewest` arms."""
    while np.count_nonzero(np.less(rng.random(len(available)), awake, out=available)) < fewest:
        pass
    return available


def _highest_by_loop(means: Floats, available: Mask) -> float:
    best = -math.inf
    for arm in range(len(means)):
        mean = means[arm]
        best = max(best, mean if available[arm] else -math.inf)
    return best


@compiled_as(_highest_by_loop)
def highest_available(means: Floats, available: Mask) -> float:
    return float(max(means[available].tolist()))
