"""Our own index for changing means, which `auto` uses. It comes with no proof."""

import math

import numpy as np

from bandit_agents.auto.adaptive_ucb import AdaptiveUCB
from bandit_agents.core.base import Seed
from bandit_agents.core.horizon import planned_steps
from bandit_agents.core.parameters import Parameter

_SPANS = (4.0, 16.0, 64.0, 256.0, 1024.0)  # in rewards, over which a jump may show
_LEAST_SURPRISE = 3.0  # in nats, that a jump must show however frequent they are
_CALM = 0.5  # of the mean time between jumps, for which what is learned now is taken to serve


class TrackingUCB(AdaptiveUCB):
    """`AdaptiveUCB` whose evidence fades as the means drift or switch, and which notices jumps.

    At each reward, an arm's weight n becomes (1 − switch_rate) / (1/n + drift_std² / variance).
    When an arm's latest residuals add up to more than chance allows, it starts afresh, and every
    other arm may have moved as far. Told neither pace, it expects one switch in the horizon.

    >>> agent = TrackingUCB(k=1, horizon=1000, rewards="bernoulli")
    >>> for reward in [0.0] * 100 + [1.0] * 20:
    ...     agent.observe(0, reward)
    >>> agent.jumps, agent.averages.tolist()
    (1, [1.0])
    """

    drift_std = Parameter(at_least=0)
    switch_rate = Parameter(at_least=0, at_most=1)
    start_std = Parameter(at_least=0, optional=True, shapes_start=True)

    def __init__(
        self,
        k: int,
        horizon: int | None = None,
        rewards: str = "gaussian",
        noise_std: float | None = None,
        pooled_noise: bool = False,
        feedback_every: int = 1,
        delay: float = 0,
        drift_std: float = 0.0,
        switch_rate: float = 0.0,
        prior_mean: float = 0.0,
        start_std: float | None = None,
        seed: Seed = None,
    ) -> None:
        self.drift_std, self.switch_rate, self.start_std = drift_std, switch_rate, start_std
        timing = feedback_every, delay
        super().__init__(
            k, horizon, rewards, noise_std, pooled_noise, *timing, prior_mean, self.start_std, seed
        )
        self.jumps = 0
        # By arm and span: the fading sum of residuals, and what its square is by chance.
        self.excess = np.zeros((self.k, len(_SPANS)))
        self.chance = np.zeros((self.k, len(_SPANS)))

    @property
    def drift_variance(self) -> float:
        return self.drift_std * self.drift_std

    @property
    def hazard(self) -> float:
        is_told = self.switch_rate > 0 or self.drift_std > 0
        return (
            self.switch_rate if is_told else 1 / planned_steps(self.horizon, self.t, self._logged)
        )

    def steps_to_profit(self) -> float:
        steps = super().steps_to_profit()
        return min(steps, _CALM / self.hazard) if self.hazard > 0 else steps

    def outlook(self, worth: float, noise: float, pending: int) -> tuple[float, float]:
        if self.drift_variance == 0:
            return worth + pending, self.steps_to_profit()
        serves = lifetime(worth, noise, self.drift_variance)
        n = max(blurred(worth, noise, self.lag * self.drift_variance), 1e-18) + pending
        return n, min(self.steps_to_profit(), serves * min(1.0, worth / n))

    def update(self, action: int, reward: float) -> None:
        if self.hazard > 0 and self.counts[action] > 1:
            jump = self.jump_shown_by(action, reward)
            if jump != 0:
                self.jumps += 1
                self.forget(jump * jump, 1.0)
                self.weights[action] = 0.0
                self.excess.fill(0.0)
                self.chance.fill(0.0)
        super().update(action, reward)
        self.forget(self.drift_variance, 1 - self.hazard)
        if not self.learns_prior:
            self.diversity += self.drift_variance

    def forget(self, variance: float, kept: float) -> None:
        """Allow that each mean has moved by this variance, and is replaced unless it is `kept`."""
        for arm in range(self.k):
            weight = float(self.weights[arm])
            if variance > 0:
                weight = blurred(weight, self.noise(arm), variance)
            self.weights[arm] = kept * weight

    def jump_shown_by(self, arm: int, reward: float) -> float:
        """Add a residual to the arm's sums. Return the size of a jump that they show, or 0.

        A sum is measured against both the expected and the observed squares, so that neither one
        outlier nor a long wait for a rare reward passes for a jump.
        """
        weight, average = float(self.weights[arm]), float(self.averages[arm])
        residual = (reward - average) * math.sqrt(weight / (weight + 1))
        expected = self.noise(arm)
        if self.is_bernoulli:
            rate = (weight * average + 0.5) / (weight + 1)
            expected = rate * (1 - rate)
        threshold = max(_LEAST_SURPRISE, -math.log(self.hazard) - 1)
        for i in range(len(_SPANS)):
            fade = 1 - 1 / _SPANS[i]
            excess = fade * float(self.excess[arm, i]) + residual
            chance = fade * fade * float(self.chance[arm, i]) + residual * residual + expected
            self.excess[arm, i], self.chance[arm, i] = excess, chance
            if excess * excess > threshold * chance:
                return excess / min(weight + 1, _SPANS[i] / 2)
        return 0.0


def lifetime(worth: float, noise: float, drift_variance: float) -> float:
    """Return the steps for which a belief that is worth so many rewards is taken to serve.

    Drift outgrows it in noise / (worth·drift²) steps. Where that is long, a look can as well wait
    until the arms may have changed places, so the time counts less than in full. The power and
    the factor were chosen by simulation.
    """
    return 2.8 * worth * math.pow(noise / worth / worth / drift_variance, 0.7)


def blurred(weight: float, noise: float, variance: float) -> float:
    """Return what `weight` rewards are worth once their mean has moved by this variance.

    >>> blurred(4.0, 1.0, 0.25)
    2.0
    """
    return weight * (noise / (noise + weight * variance))
