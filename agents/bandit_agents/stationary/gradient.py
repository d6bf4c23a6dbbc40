"""The gradient bandit: Sutton & Barto, Reinforcement Learning, 2nd ed., section 2.8."""

import numpy as np

from bandit_agents.core.base import Seed
from bandit_agents.core.parameters import Parameter
from bandit_agents.core.weighting import WeightingAgent
from bandit_agents.numerics.selection import Floats, softmax
from bandit_common import checks


class GradientBandit(WeightingAgent):
    """Learn a preference for each arm by gradient ascent on the reward.

    Sample from π = softmax(H), and climb: H[a] += step_size·(R − R̄)·(1{a = A} − π[a]),
    with the π of the time of the pull. The baseline R̄ is the mean of all rewards, the current
    one included, or 0 without it. A reward for a pull that another policy made, with chance p,
    takes today's π and the weight π[A]/p.

    >>> agent = GradientBandit(k=2, step_size=0.1, baseline=False)
    >>> agent.observe(0, 2.0, probability=0.5)
    >>> agent.preferences.tolist()
    [0.1, -0.1]
    """

    step_size = Parameter(at_least=checks.SMALLEST)
    baseline = Parameter(bool)
    _keeps_all_chances = True

    def __init__(
        self, k: int, step_size: float = 0.1, baseline: bool = True, seed: Seed = None
    ) -> None:
        super().__init__(k, seed)
        self.step_size, self.baseline = step_size, baseline
        self.mean_reward = 0.0
        self.preferences = np.zeros(self.k)

    def arm_chances(self) -> Floats:
        return softmax(self._on_offer(self.preferences), 1.0, self._room_for_chances)

    def update(self, action: int, reward: float) -> None:
        if self.baseline:
            self.mean_reward += (reward - self.mean_reward) / (self.t + self._extra_rewards)
        step = self.step_size * (reward - self.mean_reward)
        if self._pull >= 0:
            then = self._pull_chances[self._pull]
        else:
            then = softmax(self.preferences, 1.0, self._room_for_scores)
            step *= then[action] / self.chance_of_pull()
        total = 0.0  # more than 1 for a slate
        for arm in range(self.k):
            total += then[arm]
        for arm in range(self.k):
            self.preferences[arm] += step * ((1.0 if arm == action else 0.0) - then[arm] / total)

    def estimates(self) -> Floats:
        return self.preferences.copy()

    def _welcome(self, arm: int) -> None:
        super()._welcome(arm)
        self.preferences[arm] = self.preferences[:arm].max()
