"""The posterior of a mean, from a few sums of the rewards."""

import math
from typing import Any, NamedTuple

import numpy as np
from scipy import special, stats

from bandit_agents.numerics.selection import Floats

SKEWED = 1.0  # rewards less skewed than this are left to Student's t

# A sample of skewed rewards usually lacks its share of the largest ones. These many imagined
# large rewards join its variance and its sum; they were set by simulating coverage.
_UNSEEN_IN_VARIANCE, _UNSEEN_IN_SUM = 1.5, 0.6
# The same goes for the weight of the rewards beyond the largest, and for the caution with which
# their tail is fitted to a few.
_BEYOND_THE_LARGEST, _FEW_IN_THE_TAIL = 2.0, 2.0
_MOST_UNSEEN = 30  # times the largest reward
_TINY = np.finfo(float).tiny


class Posterior(NamedTuple):
    """A SciPy family, with a column of parameters for each mean."""

    family: Any
    parameters: Floats

    def interval(self, level: float = 0.95) -> tuple[Floats, Floats]:
        low, high = self.family.interval(level, *self.parameters)
        return low, high

    def draw(self, which: Any, draws: int, rng: np.random.Generator) -> Floats:
        parameters = self.parameters[:, which]
        size = (draws, parameters.shape[1])
        return np.asarray(self.family.rvs(*parameters, size=size, random_state=rng))


def of_rates(successes: Any, failures: Any) -> Posterior:
    return Posterior(stats.beta, np.array([1 + successes, 1 + failures]))


def of_means(n: Any, means: Any, squares: Any, large: Any) -> Posterior:
    """Student's t or, if rewards are skewed, a shifted gamma with the mean's own skewness.

    `squares` is the sum of squared deviations. `large` is the size of the deviations that make
    the skew, Σd³/Σd², or 0 for none.
    """
    if not np.any(large):
        return Posterior(stats.t, np.array([n, means, np.maximum(np.sqrt(squares) / n, _TINY)]))
    spread = np.maximum(np.sqrt(squares + _UNSEEN_IN_VARIANCE * large**2), _TINY)
    error = spread / n * stats.t.ppf(0.975, n) / stats.norm.ppf(0.975)
    centres = means + _UNSEEN_IN_SUM * large / n
    return Posterior(stats.pearson3, np.array([2 * large / spread, centres, error]))


def large_deviation(deviations: Floats) -> float:
    """Return Σd³/Σd², or 0 unless the deviations are plainly skewed."""
    scale = max(deviations.max(), -deviations.min())
    if scale == 0:
        return 0.0
    scaled, n = deviations / scale, len(deviations)  # so that the cubes stay finite
    squares, cubes = scaled @ scaled, np.einsum("i,i,i", scaled, scaled, scaled)
    return float(scale * cubes / squares) if abs(cubes) > SKEWED * squares**1.5 / n**0.5 else 0.0


def unseen_reward(rewards: Floats, large: float, arms: float = 1) -> float:
    """Return the size of the large reward that a sample with a heavy tail probably lacks, or 0.

    With lognormal orders of σ = 2, half of the revenue comes from one order in 44. Most samples of
    30 have no such order, so their mean, variance and skew are all too low together. This fits a
    lognormal tail to the largest rewards, and adds up what it holds beyond one arm's largest.
    """
    side = np.sign(large)
    paid = side * rewards[side * rewards > 0]
    if len(paid) < 2:
        return 0.0
    count = min(len(paid), int(3 * math.sqrt(len(paid))))
    logs = np.log(np.sort(np.partition(paid, -count)[-count:]))
    if len(np.unique(logs)) <= count / 2:  # a list of prices has no tail
        return 0.0
    scores = special.ndtri((np.arange(len(paid) - count, len(paid)) + 0.6) / (len(paid) + 0.2))
    sigma = min(10, np.polyfit(scores, logs, 1)[0] * (1 + _FEW_IN_THE_TAIL / count))
    n = max(2, len(paid) / arms)
    last = special.ndtri(1 - 1 / n)
    beyond = n * math.exp(sigma**2 / 2) * special.ndtr(sigma - last) - math.exp(sigma * last)
    size = _BEYOND_THE_LARGEST * beyond * math.exp(logs.mean() - sigma * scores.mean())
    return float(side * min(size, _MOST_UNSEEN * paid.max()))


def interval_of_means(n: Any, means: Any, squares: Any, large: Any, unseen: Any) -> tuple[Any, Any]:
    """Return the 95% interval of `of_means`, stretched on the side of an unseen reward."""
    low, high = of_means(n, means, squares, large).interval()
    if not np.any(unseen):
        return low, high
    below, above = of_means(n, means, squares, unseen).interval()
    return np.where(unseen < 0, np.fmin(low, below), low), np.where(
        unseen > 0, np.fmax(high, above), high
    )
