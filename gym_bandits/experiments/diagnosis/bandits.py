"""The problems of one step."""

from typing import Any, SupportsFloat

import gymnasium as gym
import numpy as np
from numpy.typing import ArrayLike

from bandit_common.arrays import Floats
from gym_bandits.envs.arms import Arms
from gym_bandits.envs.contextual import ContextualArms


class Steady(Arms):
    """Each arm pays its mean."""

    changes = False

    def __init__(self, k: int | None, means: ArrayLike, bounds: tuple[float, float]) -> None:
        self.reward_range = bounds
        super().__init__(k, means)

    def pull(self, arm: int, noise: np.random.Generator) -> float:
        return float(self.means[arm])


class Changing(Steady):
    """The means are `later` once there have been `after` pulls."""

    changes = True

    def __init__(
        self,
        k: int | None,
        means: ArrayLike,
        bounds: tuple[float, float],
        later: Floats,
        after: int,
    ) -> None:
        super().__init__(k, means, bounds)
        self.later, self.pulls_left = later, after

    def advance(self) -> None:
        self.pulls_left -= 1
        if self.pulls_left == 0:
            self.means[:] = self.later

    def facts(self, horizon: int) -> dict[str, Any]:
        return super().facts(horizon) | {"changes": True}


class Observed(ContextualArms):
    """A row of `observations` is drawn for each pull, and the arms pay that row of `table`."""

    context_range = (-1.0, 1.0)

    def __init__(
        self,
        k: int | None,
        means: None,
        bounds: tuple[float, float],
        observations: Floats,
        table: Floats,
    ) -> None:
        self.reward_range = bounds
        super().__init__(k, means, observations.shape[1])
        self.observations, self.table, self.row = observations, table, 0

    def draw_context(self, rng: np.random.Generator) -> Floats:
        self.row = int(rng.random() * len(self.table))
        drawn: Floats = self.observations[self.row]
        return drawn

    def mean(self, arm: int, x: Floats) -> float:
        return float(self.table[self.row, arm])

    def pull(self, arm: int, noise: np.random.Generator) -> float:
        return float(self.means[arm])


class Relative(gym.RewardWrapper[Any, Any]):
    """Pays for doing better than on the pull before, so every steady policy earns the same.

    Only an action's own reward then shows its worth. Otherwise a learner that stores each reward
    a step off still finds the best policy, by chance, and stays because its average rises.
    """

    def __init__(self, env: gym.Env[Any, Any], bounds: tuple[float, float]) -> None:
        super().__init__(env)
        self.bounds, self.before = bounds, bounds[0]

    def reward(self, reward: SupportsFloat) -> float:
        (low, high), before, self.before = self.bounds, self.before, float(reward)
        return 0.6 * low + 0.4 * high + 0.4 * (self.before - before)  # of ±1: −1, −0.2 or 0.6
