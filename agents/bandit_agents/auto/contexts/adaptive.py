"""LinUCB that takes its scales, its prior and its memory from the data."""

import math
from typing import Any

from bandit_agents.auto.contexts.pacing import Pacing
from bandit_agents.auto.empirical_bayes import REWARDS
from bandit_agents.contextual.logistic import sigmoid
from bandit_agents.core.base import UNIT_INTERVAL, Seed
from bandit_agents.core.horizon import has_past, is_open_ended, steps_left
from bandit_agents.core.marks import in_turn, shortcut_for
from bandit_agents.core.parameters import Parameter
from bandit_agents.numerics.highest import among, chance_of_highest
from bandit_agents.numerics.selection import Floats
from bandit_common import checks

_STARVED = 4.0  # times the variance of the best known arm
_FORCED = 1e6  # a bonus above any score


class AdaptiveLinUCB(Pacing):
    """LinUCB that learns its scales, prior and noise, and explores less as time runs out.

    The model is linear, or logistic for rewards in [0, 1]. The score is the prediction plus z
    standard deviations, where z² is the sum of:

    - (α·left)², with left the share of the run that is still to come;
    - a term in ln(the arm's variance / the least variance), which grows without bound for an arm
      that is passed over, so that a few unlucky rewards do not rule it out.

    While rewards are late, scores also get a share of a posterior draw, which spreads the pulls,
    and an arm that joins late sits out half of the choices until its first reward.

    Args:
        drift_std: How far each weight moves in a step, in the features' own units.
        switch_rate: The chance in each step that the weights jump.
        changes: True if the weights move at an untold pace, and None if they may.
        delay: The mean number of steps by which a reward is late.
        arm_features: Whether even a first context of one row is an arm's features.
    """

    alpha = Parameter(at_least=0)
    rewards = Parameter(str, among=REWARDS, shapes_start=True)
    feedback_every = Parameter(int, at_least=1, at_most=checks.MAX_STEPS)
    delay = Parameter(at_least=0, at_most=checks.MAX_STEPS)
    arm_features = Parameter(bool, shapes_start=True)

    def __init__(
        self,
        k: int,
        d: int,
        horizon: int | None = None,
        alpha: float = 1.8,
        seed: Seed = None,
        *,
        rewards: str = "gaussian",
        drift_std: float = 0.0,
        switch_rate: float = 0.0,
        changes: bool | None = False,
        feedback_every: int = 1,
        delay: float = 0.0,
        arm_features: bool = False,
    ) -> None:
        super().__init__(k, d, rewards != "gaussian", changes, seed)
        self.horizon, self.alpha, self.rewards = horizon, alpha, rewards
        self.drift_std, self.switch_rate = drift_std, switch_rate
        self.feedback_every, self.delay = feedback_every, delay
        self.arm_features = arm_features
        self._context_dimensions = 2 if self.arm_features else 1
        if self._is_logistic:
            self.reward_range = UNIT_INTERVAL

    @property
    @in_turn
    def theta(self) -> Floats:
        """θ̂ in the original units. For rewards in [0, 1], θ̂·x is a logit."""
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
        if self._awaits_latecomer() and self.rng.random() < 0.5:
            for arm in range(self.k):
                if self.counts[arm] == 0:
                    scores[arm] = -math.inf
        return scores

    @shortcut_for("choose", "act")
    def _exact_chances(self, x: Any) -> Floats:
        bounds = self._bounds(x)
        chances = among(self.available, chance_of_highest, *bounds)
        if self._awaits_latecomer() and (others := self.available & (self.counts > 0)).any():
            return (chances + among(others, chance_of_highest, *bounds)) / 2
        return chances

    def _awaits_latecomer(self) -> bool:
        is_late = self.feedback_every > 1 or self.delay > 0
        if is_late and not self._shared and has_past(self.t, self._logged, self._added_arms):
            for arm in range(self.k):
                if self.counts[arm] == 0:
                    return True
        return False

    def _bounds(self, x: Floats) -> tuple[Floats, Floats]:
        """Return each arm's upper bound, and the standard deviation of what is added to it."""
        z = self._standard(x)
        means, variances = self._beliefs(z)
        arms, lag = len(means), self.delay + (self.feedback_every - 1) / 2
        too_late = (
            0.0 if is_open_ended(self.horizon, self.t, self._logged) else lag
        )  # with no end, every reward comes in time
        ahead = min(
            max(steps_left(self.horizon, self.t, self._logged) - too_late, 0.0), self._memory()
        )
        left = ahead / (ahead + min(float(self.t - self._logged), 6 * self._memory()) + 1)
        alpha, boost = self.alpha * left * math.pow(arms / 10, 1 / 6), 1.6 * math.sqrt(left)
        if self._is_logistic:
            alpha *= 0.75
        if self._shared:  # any pull teaches about all arms
            alpha, boost = 0.4 * alpha, 0.3 * boost
        least, wildness = math.inf, self._wildness(z)
        doubt = self._doubt_of_line(left) / wildness
        for arm in range(arms):
            least = min(least, _STARVED * variances[arm])
        for arm in range(arms):
            variance = variances[arm]
            starved = math.log(variance / least) if variance > least else 0.0
            means[arm] += math.sqrt(variance * (alpha * alpha + boost * starved) / wildness)
            noise = self._noises[0 if self._shared else arm] * (4 if self._is_logistic else 1)
            if variance * doubt > noise + 6 * self._signal:
                means[arm] += _FORCED
            coming = 0.3 * lag * variance / noise / (self.d + 1)  # what late rewards will tell
            variances[arm] = math.sqrt(variance * left * coming / (coming + 1))
        return means, variances

    def _wildness(self, z: Floats) -> float:
        """Far from the centre, a wrong pull costs more than it teaches about usual contexts."""
        length = 1.0
        for j in range(0 if self._shared else self.d):
            length += z.flat[j] * z.flat[j]
        return max(length / (2 * self.d + 2), 1.0)

    def _doubt_of_line(self, left: float) -> float:
        """An arm is pulled whatever its score if its variance times this outweighs the rewards'.

        A line may miss a rich corner. Looking there is cheap with few arms and features, if these
        explain little.
        """
        if self._is_logistic or self._shared:
            return 0.0
        cost = (self.k + 5) * (self.d + 4) / 36
        return math.sqrt(min(float(self._seen), self._memory()) * left) / (cost * cost)
