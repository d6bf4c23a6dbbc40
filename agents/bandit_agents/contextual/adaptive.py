"""LinUCB that takes its scales from the data, and so works in any units."""

import math
from typing import Any

import numpy as np

from bandit_agents.contextual.hierarchy import Hierarchy
from bandit_agents.contextual.logistic import sigmoid
from bandit_agents.core.base import UNIT_INTERVAL, Seed
from bandit_agents.core.horizon import Planning
from bandit_agents.core.parameters import Parameter
from bandit_agents.core.shortcuts import shortcut_for
from bandit_agents.numerics.highest import among, chance_of_highest
from bandit_agents.numerics.selection import Floats
from bandit_agents.stationary.empirical_bayes import REWARDS
from bandit_common import checks


class AdaptiveLinUCB(Hierarchy, Planning):
    """DOC"""

    alpha = Parameter(at_least=0)
    rewards = Parameter(str, among=REWARDS, shapes_start=True)
    drift_std = Parameter(at_least=0)
    switch_rate = Parameter(at_least=0, at_most=1)
    changes = Parameter(bool, optional=True, shapes_start=True)
    feedback_every = Parameter(int, at_least=1, at_most=checks.MAX_STEPS)
    delay = Parameter(at_least=0, at_most=checks.MAX_STEPS)

    def __init__(
        self,
        k: int,
        d: int,
        horizon: int | None = None,
        alpha: float = 1.55,
        seed: Seed = None,
        *,
        rewards: str = "gaussian",
        drift_std: float = 0.0,
        switch_rate: float = 0.0,
        changes: bool | None = False,
        feedback_every: int = 1,
        delay: float = 0.0,
    ) -> None:
        super().__init__(k, d, rewards != "gaussian", seed)
        self.horizon, self.alpha, self.rewards = horizon, alpha, rewards
        self.drift_std, self.switch_rate, self.changes = drift_std, switch_rate, changes
        self.feedback_every, self.delay = feedback_every, delay
        self._untold_jumps = 0.3 if self.changes is None else self._c_untold * self.changes
        if self.rewards != "gaussian":
            self.reward_range = UNIT_INTERVAL

    @property
    def theta(self) -> Floats:
        """θ̂ in the original units."""
        theta = super().theta * self._unit
        theta[:, :-1] *= self._gain
        theta[:, -1] += self._origin - theta[:, :-1] @ self._centre
        return theta

    def beliefs(self, x: Floats) -> tuple[Floats, Floats]:
        """Return θ̂·x and its variance for every arm."""
        means, variances = self._beliefs(self._standard(self._read_context(x)))
        return self._origin + self._unit * means, self._unit * self._unit * variances

    def estimates(self, obs: object = None) -> Floats:
        means = self.beliefs(self._read_context(obs))[0]
        if self._is_logistic:
            for arm in range(len(means)):
                means[arm] = sigmoid(means[arm])
        return means

    def _arm_scores(self, x: Floats) -> Floats:
        scores, jitters = self._bounds(x)
        if self.feedback_every > 1 or self.delay > 0:
            for arm in range(len(scores)):
                scores[arm] += jitters[arm] * self.rng.standard_normal()
        return scores

    @shortcut_for("choose", "act")
    def _arm_chances(self, x: Any) -> Floats:
        return among(self.available, chance_of_highest, *self._bounds(x))

    def _bounds(self, x: Floats) -> tuple[Floats, Floats]:
        means, variances = self._beliefs(self._standard(x))
        lag = self.delay + (self.feedback_every - 1) / 2
        ahead = min(max(self.steps_left() - lag, 0.0), 1 / max(self._fade, 1e-18))
        past = min(float(self.t), self._c_fade_left / max(self._fade, 1e-18))
        left = ahead / (ahead + past + 1)
        alpha = self.alpha * self._c_a * (self._c_a_rows if self._shared else 1.0)
        alpha *= (self._c_a_logit if self._is_logistic else 1.0) * math.pow(left, self._c_lefta)
        weight, least = self._c_starve * math.pow(left, self._c_leftb), math.inf
        for arm in range(len(means)):
            least = min(least, variances[arm])
        for arm in range(len(means)):
            variance = variances[arm]
            starved = max(math.log(variance / least) - self._c_free, 0.0)
            noise = 4.0 if self._is_logistic else self._noises[0 if self._shared else arm]
            coming = self._c_late * lag * variance / noise / (self.d + 1)
            share = coming / (coming + 1)
            means[arm] += math.sqrt(variance * (alpha * alpha + weight * starved) * (1 - self._c_late_less * share))
            if self._c_force > 0 and not self._shared and variance / noise * math.sqrt(self.t * left) > self._c_force * (self.d + 1) * (self.d + 1) * self.k:
                means[arm] += 1e6
            variances[arm] = math.sqrt(variance * share * left)
        return means, variances

    def _forgetting(self, sizes: Floats, sums: Floats) -> float:
        d, jumps = self.d, self.switch_rate
        if jumps == 0 and self.drift_std == 0:
            jumps = self._untold_jumps / (self.planned_steps() + self._logged + 100)
            if jumps == 0:
                return 0.0
        walk, signal, gained = 0.0, self._spreads[d], 0.0
        for j in range(d):
            signal += self._spreads[j] * sizes[j]
            walk += self._centre[j] * self._centre[j]
            walk += sizes[j] / self._gain[j] / self._gain[j] if self._gain[j] > 0 else 0.0
        step = min(self._c_drift * self.drift_std * math.sqrt(walk) / self._unit, 1e3)
        moved = step * step + self._c_jump * 2 * jumps * signal
        memory = float(self._seen) if self._fade == 0 else -math.expm1(-self._fade * self._seen) / self._fade
        for model in range(len(sums)):
            gained += sums[model, d, d] / self._noises[model] / memory / len(sums)
        return min(jumps + math.sqrt(moved * gained / (d + 1)), 0.5)

    def _welcome(self, arm: int) -> None:
        if self._seen > 0:
            self._refit(False)
