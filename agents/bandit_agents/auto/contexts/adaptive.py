"""LinUCB that takes its scales, its prior and its memory from the data."""

import math
from typing import Any

import numpy as np

from bandit_agents.auto.contexts import matrices, pacing, priors
from bandit_agents.auto.empirical_bayes import REWARDS
from bandit_agents.contextual.logistic import laplace_step, sigmoid, sigmoids, working_row
from bandit_agents.contextual.ridge import check_size
from bandit_agents.core.base import UNIT_INTERVAL, Seed
from bandit_agents.core.contextual import ContextualAgent
from bandit_agents.core.horizon import has_past, horizon_parameter, planned_steps, steps_left
from bandit_agents.core.marks import in_turn, shortcut_for
from bandit_agents.core.parameters import Parameter
from bandit_agents.numerics import scaling
from bandit_agents.numerics.highest import among, chance_of_highest
from bandit_agents.numerics.scaling import FIRST, MEAN, SQUARES
from bandit_agents.numerics.selection import Floats, Ints, rounded
from bandit_common import checks
from bandit_common.arrays import all_of, copy_into, equal, with_zeros

KEPT = 256  # rows
_WORK = 3_000_000  # about what one call may spend on solving, in n³, beyond one model
_LEAST_WEIGHT = 0.2  # of a logistic row, in variances of a click; or a sure loser stays in doubt


class AdaptiveLinUCB(ContextualAgent):
    """LinUCB that learns its scales, prior and noise, and explores less as time runs out.

    The model is linear, or logistic for rewards in [0, 1]. Each reward updates one fit. Whenever
    the rows have grown by a quarter, the units, prior, noise and memory are reviewed, and each
    model is solved anew under them. The latest rows are kept as they came, since at first nothing
    tells which values are wild, or where to linearise the link. Older ones remain as sums.

    While rewards are late, the scores are jittered, and an arm that joins late sits out half of
    the choices until its first reward.

    Args:
        drift_std: How far each weight moves in a step, in the features' own units.
        switch_rate: The chance in each step that the weights jump.
        changes: True if the weights move at an untold pace, and None if they may.
        delay: The mean number of steps by which a reward is late.
        arm_features: Whether even a first context of one row is an arm's features.
    """

    horizon = horizon_parameter()
    alpha = Parameter(at_least=0)
    rewards = Parameter(str, among=REWARDS, shapes_start=True)
    drift_std = Parameter(at_least=0)
    switch_rate = Parameter(at_least=0, at_most=1)
    changes = Parameter(bool, optional=True, shapes_start=True)
    feedback_every = Parameter(int, at_least=1, at_most=checks.MAX_STEPS)
    delay = Parameter(at_least=0, at_most=checks.MAX_STEPS)
    arm_features = Parameter(bool, shapes_start=True)
    _keeps_models = True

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
        super().__init__(k, d, seed)
        self.horizon, self.alpha, self.rewards = horizon, alpha, rewards
        self.drift_std, self.switch_rate, self.changes = drift_std, switch_rate, changes
        self.feedback_every, self.delay, self.arm_features = feedback_every, delay, arm_features
        self._context_dimensions = 2 if self.arm_features else 1
        self._untold_jumps = pacing.UNTOLD_JUMPS[self.changes]
        self._is_logistic = self.rewards != "gaussian"
        if self._is_logistic:
            self.reward_range = UNIT_INTERVAL
        self._start_models(shared=True)  # which takes the least memory until a context tells
        # What has been seen. Each kept row has a model, a context, a reward, and (y, weight).
        self._seen, self._tally = 0, np.zeros(4)
        self._sample, self._sampled = np.zeros((scaling.SAMPLE, self.d)), 0
        self._owners, self._rows = np.full(KEPT, -1), np.zeros((KEPT, self.d + 3))
        self._wild = np.array([[scaling.REACH], [0.0]]) * np.ones(self.d)  # reaches, and votes
        # What the last review found.
        self._units, self._ridges = np.zeros((2, self.d)), np.ones(self.d + 1)
        self._level, self._noise, self._fade = 0.0, 1.0, 0.0
        self._reviewed = self._review_at = self._unsolved = self._turn = 0

    def _start_models(self, shared: bool) -> None:
        models, n = 1 if shared else self.k, self.d + 1
        check_size(models, self.d)
        self._shared, self._own_units = shared, np.zeros((models, 2, self.d))
        self._older, self._fits = np.zeros((models, n + 1, n + 1)), np.zeros((models, n + 1, n))
        self._fits[:, -2, -1], self._findings = 1.0, np.zeros((models, priors.FINDINGS))

    def _welcome(self, arm: int) -> None:
        if not self._shared:
            self._solve(arm)

    def _widen(self, places: Ints) -> None:
        super()._widen(places)
        check_size(len(self._fits), self.d)
        self._older, self._fits = (with_zeros(a, places, 1, 2) for a in (self._older, self._fits))
        self._sample, self._rows, self._units, self._own_units = (
            with_zeros(a, places, -1)
            for a in (self._sample, self._rows, self._units, self._own_units)
        )
        self._wild = np.insert(self._wild, places, [[scaling.REACH], [0.0]], axis=1)
        self._ridges = np.insert(self._ridges, places, self._ridges[0])

    # What it believes.

    @property
    @in_turn
    def theta(self) -> Floats:
        """θ̂ in the original units. For rewards in [0, 1], θ̂·x is a logit."""
        slopes = self._fits[:, -1, :-1] * self._own_units[:, 1]
        shifts = self._origin() - (slopes * self._own_units[:, 0]).sum(axis=1)
        theta = np.column_stack((slopes, self._fits[:, -1, -1] + shifts))
        return theta if self.t > 0 else np.zeros((self.k, self.d + 1))

    def beliefs(self, x: Floats) -> tuple[Floats, Floats]:
        """Return θ̂·x and its variance for every arm."""
        means, variances, _ = self._forecasts(self._read_context(x))
        return self._origin() + means, self._unit() * variances

    def estimates(self, obs: object = None) -> Floats:
        return self._expected(self._read_context(obs).reshape(-1, self.d)).ravel()

    def _expected(self, rows: Floats) -> Floats:
        """Return the reward that is predicted for each row (first axis) by each model."""
        z = scaling.standard(rows[:, None], self._own_units, self._wild[0])
        means = self._origin() + (z * self._fits[:, -1]).sum(axis=2)
        return sigmoids(means.ravel()).reshape(means.shape) if self._is_logistic else means

    def _origin(self) -> float:
        return 0.0 if self._is_logistic else float(self._tally[FIRST])

    def _unit(self) -> float:
        """Return the variance in which priors and noise are measured."""
        return 1.0 if self._is_logistic else scaling.variance_of(self._tally)

    def _information(self) -> float:
        """Return the precision of one reward. Of a logit it is the variance of a click."""
        if self._is_logistic:
            return float(self._tally[SQUARES] + 1) / (self._seen + 4)
        return 1 / self._noise

    def _forecasts(self, x: Floats) -> tuple[Floats, Floats, Floats]:
        z = scaling.standard(x.reshape(-1, self.d), self._own_units, self._wild[0])
        means, variances = matrices.forecasts(self._fits, z)
        matrices.scale(variances, self._noise)
        return means, variances, z

    # How it chooses.

    def _arm_scores(self, x: Floats) -> Floats:
        scores, jitters = self._bounds(x)
        if self._lag() > 0:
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

    def _bounds(self, x: Floats) -> tuple[Floats, Floats]:
        """Return each arm's upper bound, and the deviation of its jitter, in roots of `_unit`."""
        means, variances, z = self._forecasts(x)
        n, std, left = self.d + 1, math.sqrt(self._unit()), self._left()
        wildness = pacing.wildness(matrices.dot(z[0], z[0]), n)
        boldness = math.sqrt(pacing.SHARED_OPTIMISM if self._shared else 1 / wildness)
        bounds = pacing.bonuses(variances, self.alpha * left, pacing.BOOST, left)
        for arm in all_of(len(means)):
            bounds[arm] = means[arm] / std + boldness * bounds[arm]
        return rounded(bounds), pacing.jitters(
            variances, self._information(), self._lag() * left, n
        )

    def _left(self) -> float:
        """Return the share of the run that is still to come."""
        ahead = steps_left(self.horizon, self.t, self._logged)
        return ahead / (ahead + self.t - self._logged + 1)

    def _lag(self) -> float:
        return self.delay + (self.feedback_every - 1) / 2

    def _awaits_latecomer(self) -> bool:
        may_have = not self._shared and has_past(self.t, self._logged, self._added_arms)
        return self._lag() > 0 and may_have and bool(self.counts.min() == 0)

    # How it learns.

    def update(self, x: Floats, action: int, reward: float) -> None:  # type: ignore[override]
        self._learn_line(x, action, reward)

    def _learn_line(self, x: Floats, action: int, reward: float) -> float:
        """Learn from a reward, and return what had been predicted for it."""
        offered = x.reshape(-1, self.d)
        model, row = (0, action) if self._shared else (action, 0)
        scaling.add_to_tally(self._tally, reward)
        self._sampled = scaling.add_to_sample(self._sample, self._sampled, offered)
        place = self._keep(model, offered[row], reward)
        fit, z = self._fits[model], self._features(model, self._rows[place : place + 1])[0]
        products = matrices.times(fit, z)
        mean, variance = float(products[-1]), max(matrices.dot(z, products[:-1]), 0.0)
        weight, error = 1.0, reward - self._origin() - mean
        if self._is_logistic:
            weight, error = laplace_step(mean, variance, reward)
            self._linearise(place, mean + error * variance / (1 + weight * variance))
        else:  # a chance is bounded, so there a wild value can do little good
            units, std = self._own_units[model], math.sqrt(self._unit())
            scaling.judge_wild(offered[row], units, fit[-1, :-1], error, std, self._wild)
        matrices.include(fit, products[:-1], weight, error, variance)
        if self._seen >= self._review_at:
            self._review()
        for _ in range(min(self._unsolved, 1 + _WORK // len(fit) ** 3)):
            self._turn, self._unsolved = (self._turn + 1) % len(self._fits), self._unsolved - 1
            self._solve(self._turn)
        return sigmoid(mean) if self._is_logistic else self._origin() + mean

    def _keep(self, model: int, context: Floats, reward: float) -> int:
        """Put a row in the place of the oldest, which joins the sums of its model."""
        place = self._seen % KEPT
        owner, oldest = int(self._owners[place]), self._rows[place : place + 1]
        if owner >= 0:
            if self._unsolved > 0 and not equal(self._own_units[owner, 1], self._units[1]):
                self._solve(owner)  # whose old units may lack a feature of this row
            matrices.add_rows(self._older[owner], self._features(owner, oldest), oldest[:, -2:])
        self._seen, self._owners[place], row = self._seen + 1, model, self._rows[place]
        copy_into(context, row[: self.d])
        row[-3], row[-2], row[-1] = reward, reward - self._origin(), 1.0
        return place

    def _features(self, model: int, rows: Floats) -> Floats:
        units = self._own_units[model : model + 1]
        return scaling.standard(rows[:, : self.d], units, self._wild[0])

    def _linearise(self, place: int, logit: float) -> None:
        row, rate = self._rows[place], self._tally[FIRST] + self._tally[MEAN]
        row[-2], weight = working_row(logit, row[-3], _LEAST_WEIGHT * rate * (1 - rate))
        row[-1] = weight * math.exp(-self._fade * ((self._seen - 1 - place) % KEPT))

    def _review(self) -> None:
        d, findings, unit, is_logistic = self.d, self._findings, self._unit(), self._is_logistic
        sizes = scaling.measure(self._sample[: self._sampled], self._units)
        size = priors.total_size(sizes, self._seen)
        slopes = priors.slope_spread(findings, unit, size, is_logistic)
        guess = 0.0 if is_logistic else self._tally[MEAN]
        step = priors.level_step(findings, self._level, self._noise / self._ridges[d], guess)
        levels = priors.level_spread(findings, unit, self._level, step, slopes, is_logistic)
        self._level += step
        self._noise = 1.0 if is_logistic else priors.noise(findings, unit)
        self._ridges.fill(self._noise / slopes)
        self._ridges[d] = self._noise / levels
        self._forget(sizes, slopes * size + levels)
        self._reviewed, self._unsolved = self._seen, len(findings)
        self._review_at = self._seen + pacing.steps_to_review(self._seen, self._fade)

    def _forget(self, sizes: Floats, signal: float) -> None:
        """Fade all rows for the steps since the last review, and set the rate for the next."""
        if self._fade > 0:
            kept = math.exp(-self._fade * (self._seen - self._reviewed))
            matrices.scale(self._older.ravel(), kept)
            matrices.scale(self._rows[:, -1], kept)
        jumps = self.switch_rate
        if jumps == 0 and self.drift_std == 0:
            steps = self._logged + planned_steps(self.horizon, self.t, self._logged)
            jumps = pacing.untold_rate(self._untold_jumps, steps)
        walk = pacing.walk(self.drift_std / math.sqrt(self._unit()), self._units, sizes)
        gained = self._information() / len(self._fits)
        self._fade = pacing.fade(walk * walk + jumps * signal, gained, self.d + 1)

    def _solve(self, model: int) -> None:
        """Put one model into the units and under the prior of the last review."""
        if self._older[model, -2, -2] > 0:
            matrices.change_units(self._older[model], self._own_units[model], self._units)
        copy_into(self._units.ravel(), self._own_units[model].ravel())
        places = np.flatnonzero(self._owners == model)
        rows, sums, fit = self._rows[places], self._older[model].copy(), self._fits[model]
        z = self._features(model, rows)
        matrices.add_rows(sums, z, rows[:, -2:])
        count = sums[-2, -2]
        loss = matrices.solve(sums, self._ridges, self._level, fit)
        priors.findings_of(fit, self._ridges, self._level, loss, count, self._findings[model])
        if self._is_logistic:
            logits = matrices.times(z, fit[-1])
            for i in range(len(places)):
                self._linearise(places[i], logits[i])
