"""Beliefs that learn from the rewards whatever they are not told: the noise, and the prior."""

import math

import numpy as np

from bandit_agents.core.base import UNIT_INTERVAL, Seed
from bandit_agents.core.index import IndexAgent
from bandit_agents.core.logs import count_in_bulk
from bandit_agents.core.marks import shortcut_for
from bandit_agents.core.parameters import Parameter
from bandit_agents.numerics.selection import Floats, Ints
from bandit_agents.stationary.student import with_residual
from bandit_common.arrays import groups

REWARDS = ("gaussian", "bernoulli", "bounded")  # bounded: anywhere in [0, 1]
_TINY = 1e-300  # the least variance, so that a ratio of two is always defined


class EmpiricalBayes(IndexAgent):
    """Believes that all means come from one prior, of mean `centre` and variance `diversity`.

    Unless `prior_std` is given, both are fitted to the arms tried so far. An arm's own evidence is
    `weights[arm]` rewards that average `averages[arm]`.
    """

    rewards = Parameter(str, among=REWARDS, shapes_start=True)
    noise_std = Parameter(at_least=0, optional=True, shapes_start=True)
    pooled_noise = Parameter(bool, shapes_start=True)
    prior_mean = Parameter(shapes_start=True)
    prior_std = Parameter(at_least=0, optional=True, shapes_start=True)

    def __init__(
        self,
        k: int,
        rewards: str,
        noise_std: float | None,
        pooled_noise: bool,
        prior_mean: float,
        prior_std: float | None,
        seed: Seed,
    ) -> None:
        super().__init__(k, seed)
        self.rewards, self.noise_std, self.pooled_noise = rewards, noise_std, pooled_noise
        self.prior_mean, self.prior_std = prior_mean, prior_std
        self.reward_range = self.reward_range if self.rewards == "gaussian" else UNIT_INTERVAL
        self.is_bernoulli = self.rewards == "bernoulli"
        is_rough = self.pooled_noise or self.rewards == "bounded"
        self.learns_noise = not self.is_bernoulli and (is_rough or self.noise_std is None)
        most = math.inf if self.rewards == "gaussian" else 0.25
        told = most if self.noise_std is None else self.noise_std**2
        self.told_noise = min(told, most)  # while the noise is learned, only a ceiling
        self.common_noise = 0.0 if self.learns_noise else self.told_noise
        self.learns_prior = self.prior_std is None or self.is_bernoulli
        self.centre = self.prior_mean
        self.diversity = max((self.prior_std or 0.0) ** 2, _TINY)
        if self.is_bernoulli:
            self.centre, self.diversity = 0.5, 0.125
        self.weights = np.zeros(self.k)
        self.averages = np.zeros(self.k)
        self.squares = np.zeros(self.k)  # of each arm's residuals
        self.all_squares = self.large_square = 0.0
        self.tried = 0
        self.next_fit = 0

    def noise(self, arm: int) -> float:
        """Return the variance of one of the arm's rewards, with room for a rare large one."""
        variance = self.common_noise
        if self.learns_noise:
            n = int(self.counts[arm]) + 2
            variance = float(self.squares[arm]) / n + min(self.large_square / n, 1.5 * variance)
        return max(variance, 1e-18 * self.diversity, _TINY)

    def posterior(self, arm: int, noise: float, doubt: float = 0.0) -> tuple[float, float]:
        """Return the arm's posterior mean, and how many rewards that belief is worth.

        The prior's variance is widened by `doubt` times the noise.
        """
        weight = float(self.weights[arm])
        worth = weight + min(noise / (self.diversity + doubt * noise), 1e18)
        return self.centre + (float(self.averages[arm]) - self.centre) * (weight / worth), worth

    def estimates(self) -> Floats:
        means = np.full(self.k, -np.inf)
        for arm in range(self.k):
            if self.counts[arm] > 0:
                means[arm] = self.posterior(arm, self.noise(arm))[0]
        return means

    def update(self, action: int, reward: float) -> None:
        weight, surprise = float(self.weights[action]), reward - float(self.averages[action])
        residual = surprise * math.sqrt(weight / (weight + 1))
        square = residual * residual
        self.squares[action] += square
        self.all_squares, self.large_square = with_residual(
            self.all_squares, self.large_square, square
        )
        self.averages[action] += surprise / (weight + 1)
        self.weights[action] = weight + 1
        if self.counts[action] == 1:
            self.tried += 1
        # A fit takes many passes over the arms, and one more reward seldom moves it.
        if self.t >= self.next_fit:
            self.next_fit = self.t + 1 + min(self.t // 16, 8 * self.k)
            self.refit()

    @shortcut_for("update", "observe")
    def _learn_in_bulk(self, actions: Ints, rewards: Floats) -> bool:
        count_in_bulk(self, actions, rewards)
        for arm, rows in groups(actions):
            paid = rewards[rows]
            weights = self.weights[arm] + np.arange(len(paid))
            # From this origin, an arm that always pays the same has residuals of exactly 0.
            origin = self.averages[arm] if weights[0] > 0 else paid[0]
            averages = np.append(0.0, np.cumsum(paid - origin) / (weights + 1))
            surprises = paid - origin - averages[:-1]
            squares = (surprises * np.sqrt(weights / (weights + 1))) ** 2
            if (total := float(squares.sum())) > 0:
                self.squares[arm] += total
                self.all_squares += total
                shares = squares / self.all_squares
                self.large_square += float((squares - self.large_square) @ shares)
            self.averages[arm], self.weights[arm] = origin + averages[-1], weights[-1] + 1
        self.tried = int(np.count_nonzero(self.counts))
        self.refit()
        return True

    def refit(self) -> None:
        if self.learns_noise:
            self._fit_common_noise()
        if self.learns_prior:
            self._guess_prior()
            for _ in range(8):
                self._improve_prior()

    def _fit_common_noise(self) -> None:
        """Average over arms and not over rewards, most of which are the leader's."""
        squares = freedom = 0.0
        for arm in range(self.k):
            n = int(self.counts[arm])
            if n > 1:
                squares += float(self.squares[arm]) / n
                freedom += 1 - 1 / n
        self.common_noise = squares / freedom if freedom > 0 else 0.0

    def _guess_prior(self) -> None:
        """Start too wide, from the raw averages: a prior that is too narrow recovers slowly."""
        centre = squares = 0.0
        for arm in range(self.k):
            if self.counts[arm] > 0:
                centre += float(self.averages[arm]) / self.tried
        for arm in range(self.k):
            if self.counts[arm] > 0:
                offset = float(self.averages[arm]) - centre
                squares += offset * offset + self.noise(arm) / int(self.counts[arm])
        self._set_prior(centre, squares / max(self.tried - 1, 1))

    def _improve_prior(self) -> None:
        """Take a step towards the prior under which the rewards are likeliest."""
        trust = shift = squares = unknown = 0.0
        for arm in range(self.k):
            if self.counts[arm] > 0:
                noise = self.noise(arm)
                mean, worth = self.posterior(arm, noise)
                trust += float(self.weights[arm]) / worth
                shift += mean - self.centre
                squares += (mean - self.centre) * (mean - self.centre)
                unknown += noise / worth
        if trust > 1e-9:
            squares += widening(self.tried) * unknown
            diversity = squares / trust * self.tried / max(self.tried - 1, 1)
            self._set_prior(self.centre + shift / trust, diversity)

    def _set_prior(self, centre: float, diversity: float) -> None:
        if self.is_bernoulli:
            # Never quite 0 or 1, by a margin that is small beside the rarest rate one could see.
            centre = (centre * self.t + 0.25) / (self.t + 0.5)
            # The variance of all rewards lies partly between the arms, and the rest within them.
            total = centre * (1 - centre)
            diversity = min(diversity, total / 2)
            self.common_noise = total - diversity
        self.centre, self.diversity = centre, max(diversity, _TINY)


def widening(tried: int) -> float:
    """Return the share of the posterior variances that is added to the prior's.

    It leans to the wide side, most with few arms: arms wrongly thought alike go unexplored.
    """
    return 0.1 + 5 / tried
