"""The base classes of reward models in which an action is several arms."""

import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from bandit_common import checks
from bandit_common.arrays import Floats
from bandit_common.compiling import compiled_as
from gym_bandits.envs.arms import Arms
from gym_bandits.envs.guards import UNSEEN_CHANGE
from gym_bandits.envs.kinds.slates import Slates
from gym_bandits.envs.sleeping import Mask

MAX_SIZE = 1_000
_ROUNDING = 1e-13  # the best slate in another order may fall this share short


def _top_by_loop(means: Floats, available: Mask, top: Floats) -> None:
    top.fill(-math.inf)
    for arm in range(len(means)):
        if available[arm] and means[arm] > top[len(top) - 1]:
            place = len(top) - 1
            while place > 0 and top[place - 1] < means[arm]:
                top[place] = top[place - 1]
                place -= 1
            top[place] = means[arm]


@compiled_as(_top_by_loop)
def _fill_with_highest(means: Floats, available: Mask, top: Floats) -> None:
    top[:] = np.sort(means[available])[::-1][: len(top)]


class SlateArms(Arms):
    """A reward model for slates. Write `draw_mean` and `pull` for one arm, as for `Arms`.

    An action is `size` arms, and the reward is the sum of what they pay. An arm that is repeated
    or unavailable is not seen, and earns nothing. Regret is against the best slate.

    >>> from gym_bandits import BanditEnv
    >>> class Sure(SlateArms):
    ...     def pull(self, arm, noise):
    ...         return self.means[arm]
    >>> env = BanditEnv(Sure, means=[1, 2, 4], size=2)
    >>> _, reward, _, _, info = env.step([0, 2])
    >>> reward, info["regret"], info["outcomes"].tolist()
    (5.0, 1.0, [1.0, 4.0])
    """

    size = 3

    def __init__(
        self, k: int | None = None, means: ArrayLike | None = None, size: int | None = None
    ) -> None:
        super().__init__(k, means)
        self.size = self.size if size is None else size
        self._fit_to_size()

    def _fit_to_size(self) -> None:
        self.size = checks.integer("size", self.size, 1, MAX_SIZE)
        self.outcomes, self._shown_means = np.zeros(self.size), np.zeros(self.size)
        self._is_shown = np.zeros(self.k, dtype=np.bool_)

    def problem_kind(self) -> Slates:
        if self.size > self.k:
            raise ValueError(f"a slate of size={self.size} is larger than the k={self.k} arms")
        return Slates(self.k, self.size, **self._offers())

    def _fewest_awake(self) -> int:
        return self.size

    def _worth(self, means: Floats) -> float:
        """Return the expected reward of a slate with these means."""
        total = 0.0
        for place in range(self.size):
            total += means[place]
        return float(total)

    def _reward(self) -> float:
        total = 0.0
        for place in range(self.size):
            total += 0.0 if math.isnan(self.outcomes[place]) else self.outcomes[place]
        return float(total)

    def _best_on_offer(self) -> float:
        _fill_with_highest(self.means, self._available, self._shown_means)
        return self._worth(self._shown_means)

    def step(self, action: Any) -> tuple[float, float]:
        """Fill `outcomes`, with NaN for an arm that is not seen. Each place draws its noise."""
        for place in range(self.size):
            arm = action[place]
            counts = self._available[arm] and not self._is_shown[arm]
            self._is_shown[arm] = True
            self._shown_means[place] = self.means[arm] if counts else self._worth_of_nothing()
            paid = self._checked_pull(arm) if self._guarded else self.pull(arm, self.noise)
            self.outcomes[place] = paid if counts else math.nan
        for place in range(self.size):
            self._is_shown[action[place]] = False
        gap = self._best_mean - self._worth(self._shown_means)
        if gap < -1e-6 * (1 + abs(self._best_mean)):  # far beyond rounding
            raise ValueError(UNSEEN_CHANGE)
        reward, gap = self._reward(), gap if gap > _ROUNDING * abs(self._best_mean) else 0.0
        if self._watched:
            self._move_on()
        return reward, gap

    def best_fixed_total(self) -> float:
        return math.nan


class CascadeArms(SlateArms):
    """A reward model for cascades. Write `draw_mean` and a `pull` that pays 0 or 1.

    The arms of a slate are tried in turn until one pays, and the later ones are not seen. The
    reward is 1 if any pays.
    """

    reward_range = (0.0, 1.0)

    def _worth(self, means: Floats) -> float:
        chance = 0.0
        for place in range(self.size):
            chance += (1 - chance) * means[place]
        return float(chance)

    def _reward(self) -> float:
        reward = 0.0
        for place in range(self.size):
            if reward > 0:
                self.outcomes[place] = math.nan
            elif self.outcomes[place] > 0:
                reward = float(self.outcomes[place])
        if 0 < reward < 1:
            raise ValueError("in a cascade, pull must return 0 or 1")
        return reward
