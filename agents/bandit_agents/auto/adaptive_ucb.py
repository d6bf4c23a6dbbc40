"""Our own index for fixed means, which `auto` uses. It comes with no proof."""

import math
from typing import Any

import numpy as np

from bandit_agents.auto.empirical_bayes import EmpiricalBayes
from bandit_agents.core.base import Seed
from bandit_agents.core.horizon import (
    has_past,
    horizon_parameter,
    is_open_ended,
    steps_at_stake,
    steps_left,
)
from bandit_agents.core.marks import shortcut_for
from bandit_agents.core.parameters import Parameter
from bandit_agents.numerics.highest import chance_of_highest_pick
from bandit_agents.numerics.selection import Floats, Ints, random_below, top_arms
from bandit_agents.stationary.student import is_owed_a_pull
from bandit_common import checks

# These were chosen on the problems of `scripts/auto_search.py`.
_DOUBT, _STEPS_TO_DOUBT = 0.03, 100  # the most doubt, and the steps for each arm that give half
_CHEAP_TRIALS = 8  # with more steps left for each arm, all are tried
_RECORD, _OUTLIER = 0.55, 0.1  # the worth of an untried arm's chance to be either
_UNSEEN_LEAD = 0.4  # in standard deviations, by which a record may pass the leaders' own spread
_FIRST_PLACES = 4  # times √t, the rewards that each arm of a cascade is given a chance to earn


class AdaptiveUCB(EmpiricalBayes):
    """Be optimistic while there is time to profit, and learn the noise and the prior on the way.

    Index = the q above the posterior mean with n·(q − mean)² = 2·variance·L² / (L + 2), where the
    posterior is worth n rewards, and L = ln(1 + steps left / (n·(3 + arms tried / 8))).

    An arm's prior is the fitted one, widened by up to 3% of the arm's own noise variance.

    When rewards come late, each arm counts a random band of pulls as under way, up to the lag.
    An arm that deserves x more pulls then gets about x of a batch, and not all of it. One that
    joins late gets at most about half, until its first reward.

    >>> round(AdaptiveUCB(k=1, horizon=1000, noise_std=1, prior_std=1).index(0), 2)
    2.94
    """

    horizon = horizon_parameter()
    feedback_every = Parameter(int, at_least=1, at_most=checks.MAX_STEPS)
    delay = Parameter(at_least=0, at_most=checks.MAX_STEPS)

    def __init__(
        self,
        k: int,
        horizon: int | None = None,
        rewards: str = "gaussian",
        noise_std: float | None = None,
        pooled_noise: bool = False,
        feedback_every: int = 1,
        delay: float = 0,
        prior_mean: float = 0.0,
        prior_std: float | None = None,
        seed: Seed = None,
    ) -> None:
        super().__init__(k, rewards, noise_std, pooled_noise, prior_mean, prior_std, seed)
        self.horizon, self.feedback_every, self.delay = horizon, feedback_every, delay
        self.record_gain = 0.0
        self._room_for_leaders = np.zeros(5)

    @property
    def lag(self) -> int:
        return self.feedback_every - 1 + math.ceil(self.delay)

    def steps_to_profit(self) -> float:
        """Return the number of pulls that can still profit from this one's reward."""
        if is_open_ended(self.horizon, self.t, self._logged):
            return float(steps_at_stake(self.horizon, self.t, self._logged) + self.lag)
        # The clock is a delay ahead of t, and this pull's reward will be as late again.
        return float(
            max(
                0,
                steps_left(self.horizon, self.t, self._logged)
                - self.feedback_every
                - 2 * math.ceil(self.delay),
            )
        )

    def doubt(self) -> float:
        """Return how much wider than the fitted prior to believe, as a share of an arm's noise.

        Arms that look alike would otherwise settle the mean of a noisy one before its rewards do.
        """
        steps = self.steps_to_profit() if self.learns_prior else 0.0
        return _DOUBT * steps / (steps + _STEPS_TO_DOUBT * self.k)

    def outlook(self, worth: float, noise: float, pending: int) -> tuple[float, float]:
        """Return the rewards that a belief will be worth, and the steps for which it serves."""
        return worth + pending, self.steps_to_profit()

    def index(self, arm: int) -> float:
        pending = random_below(self.lag + 1, self.rng) if self.lag > 0 else 0
        return self.bound(arm, self.belief(arm), band_of(pending, self.lag)[0])

    @shortcut_for("index", "choose", "act")
    def _exact_chances(self, x: Any) -> Floats:
        bands, covered = [], 0
        while covered <= self.lag:
            bands.append(band_of(covered, self.lag))
            covered += bands[-1][1]
        beliefs = {arm: self.belief(arm) for arm in np.flatnonzero(self.available).tolist()}
        scores = [[self.bound(*each, pending) for pending, _ in bands] for each in beliefs.items()]
        chances = np.zeros(self.k)
        chances[self.available] = chance_of_highest_pick(
            np.array(scores), np.array(bands)[:, 1] / covered
        )
        return chances

    def belief(self, arm: int) -> tuple[float, float, float]:
        """Return the arm's posterior mean, the rewards that it is worth, and their noise."""
        noise = self.noise(arm)
        mean, worth = self.posterior(arm, noise, self.doubt())
        return mean, worth, noise

    def bound(self, arm: int, belief: tuple[float, float, float], pending: int) -> float:
        """Return the arm's index, with so many of its pulls under way."""
        pulls = int(self.counts[arm])
        if (
            pulls == 0
            and 2 * pending > self.lag
            and has_past(self.t, self._logged, self._added_arms)
        ):
            return -math.inf
        if pulls == 0 and self.learns_prior:
            return self.newcomer_index(pending)
        mean, worth, noise = belief
        n, steps = self.outlook(worth, noise, pending)
        budget = optimism(steps, n, self.tried)
        if self.is_bernoulli:
            return wilson_bound(mean, budget / n)
        if self.learns_noise and pulls > 0:
            # As in Student's t, a variance from few rewards may be far too small.
            noise += 2 * budget * float(self.squares[arm]) / (pulls + 2) / pulls
            has_no_spread, known = self.squares[arm] == 0, float(pulls + pending)
            if (self.pooled_noise and has_no_spread) or (
                budget > 0 and is_owed_a_pull(known, self.t / self.k, has_no_spread and pulls > 1)
            ):
                noise = max(noise, self.told_noise)
        return mean + math.sqrt(2 * budget * noise / n)

    def newcomer_index(self, pending: int) -> float:
        """Price an untried arm by the records so far, since a prior's tail is seldom Gaussian.

        After j arms, the next sets a record with chance 1/(j + 1), and gains `record_gain` for each
        step that is left. The index is the mean above which that no longer repays its trial.
        """
        steps = self.steps_to_profit() / (1 + pending)
        if self.tried < 2 or steps > _CHEAP_TRIALS * self.k:
            return math.inf
        signal = self.diversity / (self.diversity + self.common_noise)
        record = _RECORD * signal * self.record_gain / (self.tried + 1)
        # While the arms look alike, one of the rest may stand out.
        outlier = _OUTLIER * (1 - signal) * math.sqrt(self.common_noise) / (self.k - self.tried + 1)
        return self.centre + steps * max(record, outlier)

    @shortcut_for("choose")
    def _fill_slate(self, x: Any, slate: Ints) -> None:
        """Optimism pays only in the places that are seen, and in a cascade those are few."""
        size, extra = len(slate), self._extra_rewards
        seen = 1 + extra / (self.t - self._logged) if extra > 0 else float(size)
        safe = max(0, size - math.ceil(seen))
        if safe > 0:
            means = self._room_for_scores
            for arm in range(self.k):
                means[arm] = self.posterior(arm, self.noise(arm))[0]
            top_arms(self._on_offer(means), slate[:safe], self.rng)
        scores = self._on_offer(self._arm_scores(x))
        for place in range(safe):
            scores[slate[place]] = -math.inf
        top_arms(scores, slate[safe:], self.rng)
        if seen < size:
            self._put_a_stranger_first(slate)

    def _put_a_stranger_first(self, slate: Ints) -> None:
        """Move the least seen arm to the top, where it will be seen, until it has 4√t rewards."""
        least = 0
        for place in range(len(slate)):
            if self.counts[slate[place]] < self.counts[slate[least]]:
                least = place
        if self.counts[slate[least]] < _FIRST_PLACES * math.sqrt(self.t):
            for place in range(least, 0, -1):
                slate[place], slate[place - 1] = slate[place - 1], slate[place]

    def refit(self) -> None:
        super().refit()
        if self.learns_prior and 1 < self.tried < self.k:
            signal = self.diversity / (self.diversity + self.common_noise)
            self.record_gain = self._lead() + _UNSEEN_LEAD * math.sqrt(signal * self.common_noise)

    def _lead(self) -> float:
        """Return how far the best four posterior means lie above the fifth, on average."""
        leaders, last = self._room_for_leaders, min(self.tried, 5) - 1
        leaders.fill(-math.inf)
        for arm in range(self.k):
            if self.counts[arm] > 0:
                mean = self.posterior(arm, self.noise(arm))[0]
                for rank in range(last + 1):
                    rival = float(leaders[rank])
                    leaders[rank], mean = max(rival, mean), min(rival, mean)
        lead = 0.0
        for rank in range(last):
            lead += float(leaders[rank] - leaders[last]) / last
        return lead


def band_of(pending: int, lag: int) -> tuple[int, int]:
    """Return the middle and the size of the band of 0, ..., lag in which `pending` lies.

    The top band is half of them, and each next one three quarters of the rest. Finer bands gain
    nothing, and these are few enough to add up each arm's chance.

    >>> [band_of(pending, 99) for pending in (0, 2, 3, 49, 50)]
    [(1, 3), (1, 3), (7, 9), (31, 38), (75, 50)]
    """
    low, high = (lag + 1) // 2, lag + 1
    while pending < low:
        low, high = low // 4, low
    return (low + high) // 2, high - low


def optimism(steps: float, n: float, tried: int) -> float:
    """Return z²/2 for a belief that is worth n rewards, with so many steps left to profit.

    It grows as the logarithm, which the Lai–Robbins bound demands. Among more arms, each has less
    hope to be the best.
    """
    level = math.log(1 + steps / (max(n, 1.0) * (3 + tried / 8)))
    return level * level / (level + 2)


def wilson_bound(p: float, radius: float) -> float:
    """Return the larger q with (q − p)² = 2·radius·q·(1 − q).

    >>> wilson_bound(0.0, 0.5)
    0.5
    """
    variance = max(0.0, p * (1 - p))  # rounding can take p just outside [0, 1]
    return (p + radius + math.sqrt(radius * (radius + 2 * variance))) / (1 + 2 * radius)
