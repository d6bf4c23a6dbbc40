"""A Bayesian regression, solved anew now and then so that its units and prior may change."""

import math

import numpy as np

from bandit_agents.auto.contexts import moments
from bandit_agents.auto.contexts.scaling import Scaling, standard
from bandit_agents.contextual.logistic import laplace_step, sigmoid
from bandit_agents.core.base import Seed
from bandit_agents.numerics import fading
from bandit_agents.numerics.selection import Floats
from bandit_common import checks
from bandit_common.arrays import copy_into

_KEPT = 512  # rows that each refit reads again
_LONGEST_GAP = 256  # between refits
_RING = _KEPT + _LONGEST_GAP
_LONGEST_STEP = 4.0  # by which one row may pull a logit in a refit


class Refitting(Scaling):
    """Linear or logistic regressions on standard features, with weights ~ N(common, spreads).

    Each reward updates one model, and all are solved anew whenever the rows have grown by an
    eighth. The latest rows are kept as they came, since at first nothing tells which values are
    wild, or where to linearise the link. Older rows remain as sums of products of (z, 1, y), where
    y is the reward in standard units, or the logit that it points to. A row's weight is
    exp(−fade·age).
    """

    def __init__(self, k: int, d: int, is_logistic: bool, seed: Seed) -> None:
        super().__init__(k, d, seed)
        self._is_logistic, self._fade = is_logistic, 0.0
        self._seen = self._summed = self._refit_at = self._relearn_at = 0
        self._contexts, self._rewards = np.zeros((_RING, self.d)), np.zeros(_RING)
        self._models = np.zeros(_RING, dtype=np.int64)
        self._mean_reward = self._squares = self._origin = 0.0
        self._unit = 1.0 if is_logistic else checks.SMALLEST
        self._common, self._spreads = np.zeros(self.d + 1), np.ones(self.d + 1)

    def _start_models(self, shared: bool) -> None:
        super()._start_models(shared)
        n, models = self._scales.shape
        self._older, self._noises = np.zeros((models, n + 1, n + 1)), np.ones(models)

    def _welcome(self, arm: int) -> None:
        if not self._shared:
            self._fit[:, -1, arm], self._scales[:, arm] = self._common, self._spreads

    def update(self, x: Floats, action: int, reward: float) -> None:  # type: ignore[override]
        rows, place = x.reshape(-1, self.d), self._seen % _RING
        model, row = (0, action) if self._shared else (action, 0)
        self._seen += 1
        self._note_context(rows, self._seen)
        copy_into(rows[row], self._contexts[place])
        self._models[place], self._rewards[place] = model, reward
        deviation = reward - self._mean_reward
        self._mean_reward += deviation / self._seen
        self._squares += deviation * (reward - self._mean_reward)
        is_stale = not self._is_logistic and self._reward_std() > 2 * self._unit
        y = (reward - self._origin) / (self._reward_std() if is_stale else self._unit)
        if self._seen > 10:
            self._judge_reaches(model, rows[row], y)
        if is_stale or self._seen >= self._refit_at:
            self._refit(is_stale or self._seen >= self._relearn_at)
            return
        features = self._features(self._standard(rows[row]))
        mean, variance, z = self._predict(model, features)
        noise, weight, error = self._noises[model], 1.0, y - mean
        if self._is_logistic:
            weight, error = laplace_step(mean, variance / noise, y)
        weight, error = weight / noise, error / noise
        self._note_error(model, features, variance, weight, error)
        self._include(model, z, weight, error)

    def _reward_std(self) -> float:
        return max(math.sqrt(self._squares / self._seen), checks.SMALLEST)

    def _loss(self, model: int, mean: float, variance: float, reward: float) -> float:
        if self._is_logistic:
            chance = sigmoid(mean / math.sqrt(1 + math.pi * variance / 8))
            return -math.log(0.001 + reward * chance + (1 - reward) * (1 - chance))
        variance += self._noises[model]
        error = reward - mean  # as Student's t, so that no single reward decides
        return 0.5 * math.log(variance) + 2.5 * math.log(1 + error * error / (4 * variance))

    def _memory(self) -> float:
        """Return the age at which a row's weight has fallen to 1/e."""
        return 1 / max(self._fade, 1e-15)

    def _refit(self, relearn: bool) -> None:
        gap = min(1 + self._seen // 8, _LONGEST_GAP)
        centre, gain = self._centre.copy(), self._gain.copy()
        if relearn:
            self._change_units(centre, gain)
            self._relearn_at = self._seen + gap
        sums = self._sum_rows(centre, gain)
        sizes = moments.mean_squares(sums)
        for rounds_left in range(int(relearn), -1, -1):
            self._solve(sums)
            if rounds_left > 0:
                self._relearn(sums, sizes)
        self._set_fade(sums, sizes)
        self._refit_at = self._seen + min(gap, 4 + int(self._memory() / 8))

    def _change_units(self, centre: Floats, gain: Floats) -> None:
        self._rescale()
        for j in range(self.d if self._summed > 0 else 0):
            factor = self._gain[j] / gain[j] if gain[j] > 0 else 0.0
            shift = (centre[j] - self._centre[j]) * self._gain[j]
            moments.change_unit(self._older, j, factor, shift)
        if not self._is_logistic:
            unit = self._reward_std()
            shift = (self._origin - self._mean_reward) / unit
            moments.change_unit(self._older, self.d + 1, self._unit / unit, shift)
            self._origin, self._unit = self._mean_reward, unit

    def _sum_rows(self, centre: Floats, gain: Floats) -> Floats:
        """Return the sums of all rows. The present fit is in units of `centre` and `gain`."""
        d, first = self.d, self._summed
        self._summed = max(first, self._seen - min(_KEPT, 1 + int(3 * self._memory())))
        newer, row = np.zeros(self._older.shape), np.ones(d + 2)
        faded = math.exp(-self._fade * (self._summed - first))
        for m in range(newer.size):
            self._older.flat[m] *= faded
        for step in range(first, self._seen):
            x, model = self._contexts[step % _RING], int(self._models[step % _RING])
            weight, y = 1.0, (self._rewards[step % _RING] - self._origin) / self._unit
            if self._is_logistic:
                weight, y = self._linearised(model, standard(x, centre, gain, self._reach), y)
            copy_into(self._standard(x), row[:d])
            row[d + 1] = y
            sums, now = (self._older, self._summed) if step < self._summed else (newer, self._seen)
            moments.add_outer(sums, model, row, weight * math.exp(-self._fade * (now - 1 - step)))
        faded = math.exp(-self._fade * (self._seen - self._summed))
        for m in range(newer.size):
            newer.flat[m] += self._older.flat[m] * faded
        return newer

    def _linearised(self, model: int, z: Floats, reward: float) -> tuple[float, float]:
        """Return a row's weight and target in a step of Newton's method."""
        logit = self._fit[self.d, self.d + 1, model]
        for j in range(self.d):
            logit += self._fit[j, self.d + 1, model] * z[j]
        chance = sigmoid(logit)
        # Without a floor, an arm that is sure to fail would stay uncertain, and so be explored.
        floor = self._mean_reward * (1 - self._mean_reward) / 4 + 1e-12
        weight = max(max(chance * (1 - chance), floor), abs(reward - chance) / _LONGEST_STEP)
        return weight, logit + (reward - chance) / weight

    def _solve(self, sums: Floats) -> None:
        n, models = self._scales.shape
        system = np.zeros((n, n + 1, models))
        for model in range(models):
            for i in range(n):
                for j in range(i, n + 1):
                    system[i, j, model] = sums[model, i, j] / self._noises[model]
                    self._lost[i, j, model] = 0.0
                system[i, i, model] += 1 / self._spreads[i]
                system[i, n, model] += self._common[i] / self._spreads[i]
        fading.refit(system, self.ridge, self._fit, self._scales, np.zeros(system.shape))

    def _relearn(self, sums: Floats, sizes: Floats) -> None:
        """Set the prior and the noises. `sizes` has the mean square of each feature."""

    def _set_fade(self, sums: Floats, sizes: Floats) -> None:
        """Set how fast rows fade, after a refit."""

    def _note_error(
        self, model: int, features: Floats, variance: float, weight: float, error: float
    ) -> None:
        """See a row before it enters the regression."""
