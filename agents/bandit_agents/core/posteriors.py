"""Conjugate beliefs about each arm's mean, for the Bayesian agents."""

import math
from typing import Any

import numpy as np

from bandit_agents.core.base import UNIT_INTERVAL, Seed
from bandit_agents.core.index import IndexAgent
from bandit_agents.core.logs import count_in_bulk
from bandit_agents.core.marks import shortcut_for
from bandit_agents.core.parameters import Parameter
from bandit_agents.numerics.selection import Floats, Ints


def beta_posterior(successes: Any, trials: Any) -> tuple[Any, Any]:
    """Return the α and β that follow from a uniform prior, for one arm or for arrays."""
    return 1 + successes, 1 + (trials - successes)


class BetaPosterior(IndexAgent):
    """Believes that an arm's mean is Beta(alpha[arm], beta[arm]).

    A reward r counts as r of a success and 1 − r of a failure.
    """

    reward_range = UNIT_INTERVAL
    prior_alpha = Parameter(at_least=0.01, at_most=1e9, shapes_start=True)
    prior_beta = Parameter(at_least=0.01, at_most=1e9, shapes_start=True)

    def __init__(
        self, k: int, prior_alpha: float = 1.0, prior_beta: float = 1.0, seed: Seed = None
    ) -> None:
        super().__init__(k, seed)
        self.prior_alpha, self.prior_beta = prior_alpha, prior_beta
        self.alpha = np.full(self.k, self.prior_alpha)
        self.beta = np.full(self.k, self.prior_beta)

    def update(self, action: int, reward: float) -> None:
        self.alpha[action] = self.alpha.item(action) + reward
        self.beta[action] = self.beta.item(action) + (1 - reward)

    @shortcut_for("update", "observe")
    def _learn_in_bulk(self, actions: Ints, rewards: Floats) -> bool:
        count_in_bulk(self, actions, rewards)
        np.add.at(self.alpha, actions, rewards)
        np.add.at(self.beta, actions, 1 - rewards)
        return True

    def estimates(self) -> Floats:
        return np.asarray(self.alpha / (self.alpha + self.beta))


def conditioned(mean: float, variance: float, noise: float, reward: float) -> tuple[float, float]:
    """Apply Bayes' rule to the belief N(mean, variance), for a reward with this noise variance."""
    gain = 1.0 if variance == math.inf or noise == 0 else variance / (variance + noise)
    return (1 - gain) * mean + gain * reward, gain * noise


class GaussianPosterior(IndexAgent):
    """Believes that an arm's mean is N(means[arm], variances[arm]), with known noise.

    `prior_std=None` is the flat prior, which assumes nothing of where the means lie.
    """

    prior_mean = Parameter(shapes_start=True)
    prior_std = Parameter(at_least=0, optional=True, shapes_start=True)
    noise_std = Parameter(at_least=0)

    def __init__(
        self,
        k: int,
        prior_mean: float = 0.0,
        prior_std: float | None = 1.0,
        noise_std: float = 1.0,
        seed: Seed = None,
    ) -> None:
        super().__init__(k, seed)
        self.prior_mean, self.prior_std, self.noise_std = prior_mean, prior_std, noise_std
        self.means = np.full(self.k, self.prior_mean)
        self.variances = np.full(self.k, math.inf if self.prior_std is None else self.prior_std**2)

    @property
    def noise_variance(self) -> float:
        return self.noise_std * self.noise_std

    def update(self, action: int, reward: float) -> None:
        self.means[action], self.variances[action] = conditioned(
            float(self.means[action]), float(self.variances[action]), self.noise_variance, reward
        )

    @shortcut_for("update", "observe")
    def _learn_in_bulk(self, actions: Ints, rewards: Floats) -> bool:
        count_in_bulk(self, actions, rewards)
        means, variances, noise = self.means.tolist(), self.variances.tolist(), self.noise_variance
        for arm, reward in zip(actions.tolist(), rewards.tolist(), strict=True):
            means[arm], variances[arm] = conditioned(means[arm], variances[arm], noise, reward)
        self.means[:], self.variances[:] = means, variances
        return True

    def estimates(self) -> Floats:
        return np.where(self.variances < math.inf, self.means, -math.inf)
