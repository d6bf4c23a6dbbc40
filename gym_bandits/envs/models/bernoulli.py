"""Arms that pay all or nothing."""

from typing import Any

import numpy as np

from gym_bandits.envs.arms import Arms


class PaysZeroOrOne(Arms):
    """The reward is 1 with the arm's mean as its probability, and otherwise 0."""

    reward_range = (0.0, 1.0)

    def pull(self, arm: int, noise: np.random.Generator) -> float:
        return 1.0 if noise.random() < self.means.item(arm) else 0.0

    def facts(self, horizon: int) -> dict[str, Any]:
        # No reward in [0, 1] is noisier than a fair coin.
        return super().facts(horizon) | {"rewards": "bernoulli", "noise_std": 0.5}


class BernoulliArms(PaysZeroOrOne):
    """Means ~ U(0, 1); the reward is 1 with that probability, and otherwise 0."""

    def draw_mean(self, arm: int) -> float:
        return self.rng.random()
