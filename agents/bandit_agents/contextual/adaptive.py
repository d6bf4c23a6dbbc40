"""LinUCB that takes its scales from the data, and so works in any units.

It is written in loops, which run over twice as fast as array expressions once compiled.
"""

import math

import numpy as np

from bandit_agents.contextual.ridge import RidgeAgent
from bandit_agents.core.base import Seed
from bandit_agents.core.horizon import Planning
from bandit_agents.core.parameters import Parameter
from bandit_agents.numerics.selection import Floats
from bandit_common import checks
from bandit_common.arrays import copy_into

_FLAT = 1e-8  # the intercept's ridge
_RIDGE = 0.13  # a feature's ridge, over √d·range²
_NOISE_PRIOR = 20.0  # how many rewards the variance of all rewards counts as, in an arm's σ²
_LEAST_SPREAD = 0.01  # of the arms' levels, as a share of the variance of all rewards


class AdaptiveLinUCB(RidgeAgent, Planning):
    """LinUCB that learns its scales and each arm's noise, and explores less as time runs out.

    The score is prediction + α·(1 − t/T)·uncertainty, where:

    - a feature's ridge follows the square of its range so far, and the intercept has none;
    - the uncertainty is in units of the arm's own noise, estimated from its residuals;
    - the arms' levels, their predictions for the average context, are drawn towards each other as
      far as the data allow, so that a few unlucky rewards do not rule an arm out.

    An arm is pulled whatever its score where it is hardly known: xᵀA⁻¹x·√(t·(1 − t/T)) > (d + 1)².
    That happens in extreme contexts, which is where a line is most likely to be wrong.
    """

    alpha = Parameter(at_least=0)

    def __init__(
        self, k: int, d: int, horizon: int | None, alpha: float = 1.55, seed: Seed = None
    ) -> None:
        super().__init__(k, d, _FLAT, True, 1.0, seed)
        self.horizon, self.alpha = horizon, alpha
        self._start_models(shared=False)
        self._scales[:-1] = 0.0  # a feature has no slope until it has varied
        self._ridges = np.zeros(self.d)
        # All is measured from the first context and the first reward.
        self._first_x, self._first_reward = np.zeros(self.d), 0.0
        self._lowest, self._highest, self._centre = (np.zeros(self.d) for _ in range(3))
        self._mean_reward = self._squares = 0.0
        self._residuals = np.zeros(self.k)

    @property
    def theta(self) -> Floats:
        """θ̂ in the original units, before the arms' levels are drawn together."""
        theta = super().theta
        theta[:, -1] += self._first_reward - theta[:, :-1] @ self._first_x
        return theta

    def _arm_scores(self, x: Floats) -> Floats:
        left = 1 - self.steps_played() / self.planned_steps()
        scores, stds, leverages = self._pooled_beliefs(self._shifted(x))
        for arm in range(self.k):
            hardly_known = leverages[arm] * math.sqrt(self.t * left) > (self.d + 1) * (self.d + 1)
            if hardly_known or self.counts[arm] == 0:
                scores[arm] = math.inf
            else:
                scores[arm] += self.alpha * left * stds[arm]
        return scores

    def estimates(self, obs: object = None) -> Floats:
        return self._pooled_beliefs(self._shifted(self._read_context(obs)))[0] + self._first_reward

    def update(self, x: Floats, action: int, reward: float) -> None:  # type: ignore[override]
        if self.t == 1:
            copy_into(x, self._first_x)
            self._first_reward = reward
        x, reward = self._shifted(x), reward - self._first_reward
        deviation = reward - self._mean_reward
        self._mean_reward += deviation / self.t
        self._squares += deviation * (reward - self._mean_reward)
        for feature in range(self.d):
            self._centre[feature] += (x[feature] - self._centre[feature]) / self.t
            if not self._lowest[feature] <= x[feature] <= self._highest[feature]:
                self._widen(feature, x[feature])
        mean, variance, z = self._predict(action, self._features(x))
        self._residuals[action] += (reward - mean) / (1 + variance) * (reward - mean)
        self._include(action, z, 1.0, reward - mean)

    def _shifted(self, x: Floats) -> Floats:
        shifted = np.zeros(self.d)
        for feature in range(self.d):
            shifted[feature] = x[feature] - self._first_x[feature]
        return shifted

    def _widen(self, feature: int, value: float) -> None:
        """Extend a feature's range. Its ridge follows in jumps, since each costs k updates."""
        self._lowest[feature] = min(self._lowest[feature], value)
        self._highest[feature] = max(self._highest[feature], value)
        width = self._highest[feature] - self._lowest[feature]
        old = self._ridges[feature]
        new = max(_RIDGE * math.sqrt(self.d) * width * width, checks.SMALLEST)
        if new <= 2 * old:
            return
        self._ridges[feature] = new
        if old == 0:
            for arm in range(self.k):
                self._scales[feature, arm] = 1 / new
            return
        axis = np.zeros(self.d + 1)
        axis[feature] = 1.0
        while old < new:
            step = min(new, 1e6 * old)  # a longer one would leave the slope as rounding error
            for arm in range(self.k):  # more ridge is an observation that the slope is 0
                slope, _, z = self._predict(arm, axis)
                self._include(arm, z, step - old, -(step - old) * slope)
            old = step

    def _pooled_beliefs(self, x: Floats) -> tuple[Floats, Floats, Floats]:
        """Return each arm's prediction, its standard deviation, and xᵀA⁻¹x."""
        midpoint = np.zeros(self.d)
        for feature in range(self.d):
            midpoint[feature] = (x[feature] + self._centre[feature]) / 2
        means, leverages = self.beliefs(x)
        levels, at_centre = self.beliefs(self._centre)
        _, at_midpoint = self._beliefs(midpoint)
        # From here on, variances are in units of the variance of all rewards.
        unit = math.sqrt(self._squares / self.t) if self._squares > 0 else 1.0
        noises, level_variances, stds = np.zeros(self.k), np.zeros(self.k), np.zeros(self.k)
        for arm in range(self.k):
            squares = _NOISE_PRIOR + self._residuals[arm] / unit / unit
            noises[arm] = squares / (_NOISE_PRIOR - 1 + self.counts[arm])
            levels[arm] /= unit
            level_variances[arm] = noises[arm] * at_centre[arm]
        common, spread = _population(levels, level_variances)
        for arm in range(self.k):
            between = 2 * at_midpoint[arm] - (leverages[arm] + at_centre[arm]) / 2  # xᵀA⁻¹·centre
            gain = noises[arm] * between / (level_variances[arm] + spread)
            means[arm] += gain * (common - levels[arm]) * unit
            stds[arm] = unit * math.sqrt(noises[arm] * max(leverages[arm] - gain * between, 0.0))
        return means, stds, leverages


def _population(levels: Floats, variances: Floats) -> tuple[float, float]:
    """Estimate the mean and the variance of the true levels, from noisy ones, by moments."""
    total = weights = 0.0
    for arm in range(len(levels)):
        weight = _LEAST_SPREAD / (_LEAST_SPREAD + variances[arm])
        total, weights = total + weight * levels[arm], weights + weight
    common = total / weights
    total, weights = _LEAST_SPREAD, 1.0
    for arm in range(len(levels)):
        weight = _LEAST_SPREAD / (_LEAST_SPREAD + variances[arm])
        excess = (levels[arm] - common) * (levels[arm] - common) - variances[arm]
        total, weights = total + weight * weight * excess, weights + weight * weight
    return common, max(total / weights, _LEAST_SPREAD)
