"""Arms that pay from SciPy's distributions."""

import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from bandit_common import checks
from bandit_common.arrays import Floats
from gym_bandits.envs.arms import Arms
from gym_bandits.envs.guards import valid_reward
from gym_bandits.envs.sharing import Shared

_BLOCK = 256  # steps; a call into SciPy costs as much as a thousand draws


class DistributionArms(Arms):
    """Each arm pays a draw from its own distribution."""

    def __init__(self, k: int | None, means: ArrayLike | None, distributions: Shared) -> None:
        if means is not None:
            raise ValueError("the distributions set the means, so drop means")
        super().__init__(k, [_mean(arm, each) for arm, each in enumerate(distributions)])
        self.distributions = distributions
        ends = np.clip([each.support() for each in distributions], -checks.LARGEST, checks.LARGEST)
        self.reward_range = (float(ends.min()), float(ends.max()))
        self.t = self.block_seed = 0
        self.blocks: dict[int, Floats] = {}

    def pull(self, arm: int, noise: np.random.Generator) -> float:
        # Each arm has its own stream for each block of steps, so no reward depends on an action.
        if self.t % _BLOCK == 0:
            self.block_seed, self.blocks = int(noise.integers(2**63)), {}
        if arm not in self.blocks:
            rng = np.random.default_rng([self.block_seed, arm])
            self.blocks[arm] = _sample(self.distributions[arm], rng)
        reward = float(self.blocks[arm][self.t % _BLOCK])
        self.t += 1
        return valid_reward(reward, arm, (-checks.LARGEST, checks.LARGEST))


def _sample(distribution: Any, rng: np.random.Generator) -> Floats:
    if hasattr(distribution, "rvs"):
        return np.asarray(distribution.rvs(size=_BLOCK, random_state=rng), float)
    return np.asarray(distribution.sample(_BLOCK, rng=rng), float)


def _mean(arm: int, distribution: Any) -> float:
    try:
        distribution.support()
        mean = float(np.reshape(distribution.mean(), ()))
    except (AttributeError, TypeError, ValueError):
        raise ValueError(
            f"arm {arm} must be a SciPy distribution of one number, with its parameters given, "
            f"such as stats.poisson(2), not {distribution!r:.100}"
        ) from None
    if not math.isfinite(mean):
        raise ValueError(
            f"the distribution of arm {arm} has no finite mean ({mean}), so regret is undefined"
        )
    return mean
