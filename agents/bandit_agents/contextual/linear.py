"""Three ways to explore with a ridge regression."""

import math
from functools import partial
from typing import Any

import numpy as np

from bandit_agents.contextual.ridge import RidgeAgent
from bandit_agents.core.base import Seed
from bandit_agents.core.marks import shortcut_for
from bandit_agents.core.parameters import Parameter
from bandit_agents.numerics import regression
from bandit_agents.numerics.highest import among, chance_of_highest, share_of_highest
from bandit_agents.numerics.selection import Floats
from bandit_agents.stationary.greedy import Dithering
from bandit_common.arrays import products


class LinUCB(RidgeAgent):
    """Pull the arm with the highest linear prediction plus α times its uncertainty.

    The score is θ̂·x + α·√(xᵀA⁻¹x), as in Li, Chu, Langford and Schapire (2010).

    >>> agent = LinUCB(k=2, d=1, intercept=False)
    >>> agent.observe(0, 3.0, [1.0])
    >>> agent.estimates([2.0]).tolist(), agent.act([2.0]), agent.act([-2.0])
    ([3.0, 0.0], 0, 1)
    """

    alpha = Parameter(at_least=0)

    def __init__(
        self,
        k: int,
        d: int,
        alpha: float = 1.0,
        ridge: float = 1.0,
        intercept: bool = True,
        seed: Seed = None,
        discount: float = 1.0,
    ) -> None:
        super().__init__(k, d, ridge, intercept, discount, seed)
        self.alpha = alpha

    def _arm_scores(self, x: Floats) -> Floats:
        scores, variances = self._beliefs(x)
        for arm in range(len(variances)):
            scores[arm] += self.alpha * math.sqrt(variances[arm])
        return scores


class LinearThompson(RidgeAgent):
    """Draw each arm's mean from the regression's posterior, and pull the highest.

    The draw is θ ~ N(θ̂, α²A⁻¹). Only θ·x matters, so that one number is drawn. Where one model
    serves all arms, so does one draw of θ.
    """

    alpha = Parameter(at_least=0)

    def __init__(
        self,
        k: int,
        d: int,
        alpha: float = 1.0,
        ridge: float = 1.0,
        intercept: bool = True,
        seed: Seed = None,
        discount: float = 1.0,
    ) -> None:
        super().__init__(k, d, ridge, intercept, discount, seed)
        self.alpha = alpha

    def _arm_scores(self, x: Floats) -> Floats:
        if x.ndim == 2:
            return self._by_one_draw(x)
        draws, variances = self._beliefs(x)
        for arm in range(len(variances)):
            draws[arm] += self.alpha * math.sqrt(variances[arm]) * self.rng.standard_normal()
        return draws

    def _by_one_draw(self, rows: Floats) -> Floats:
        theta = regression.draw(self._fit, self._scales, self.alpha, self.rng, self._room_for_one)
        draws = self._room_for_scores if len(rows) == self.k else np.zeros(len(rows))
        products(rows, theta[: self.d], draws)  # the intercept would lift all arms alike
        return draws

    @shortcut_for("choose", "act")
    def _exact_chances(self, x: Any) -> Floats:
        if x.ndim == 2:
            fitted = self._fit[:, :, 0], self.alpha * np.sqrt(self._scales[:, 0])
            return among(
                self.available, partial(share_of_highest, *fitted), self._features_by_row(x)
            )
        means, variances = self._beliefs(x)
        return among(self.available, chance_of_highest, means, self.alpha * np.sqrt(variances))


class LinearEpsilonGreedy(Dithering, RidgeAgent):
    """Pull a random arm with probability ε, and otherwise the highest linear prediction."""

    def __init__(
        self,
        k: int,
        d: int,
        epsilon: float = 0.1,
        ridge: float = 1.0,
        intercept: bool = True,
        seed: Seed = None,
        discount: float = 1.0,
    ) -> None:
        super().__init__(k, d, ridge, intercept, discount, seed)
        self.epsilon = epsilon
