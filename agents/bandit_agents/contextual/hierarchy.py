"""A Bayesian regression that learns its own prior and noise, by refitting now and then."""

import math

import numpy as np

from bandit_agents.contextual import moments
from bandit_agents.contextual.logistic import laplace_step, sigmoid
from bandit_agents.contextual.scaling import Scaling, standard
from bandit_agents.core.base import Seed
from bandit_agents.numerics import fading
from bandit_agents.numerics.selection import Floats
from bandit_common import checks
from bandit_common.arrays import copy_into

C = dict(keep=512, nu_slope=3, nu_level=2, nu_ard=8, s_slope=0.5, s_level=0.3, l_slope=2, l_level=1,
         nu_noise=10, nu_pool=5, noise_opt=0.2, cap=4, grow=8, a=1.0, a_rows=0.6, a_logit=1.0, starve=1.0, lefta=1.0, leftb=0.5,
         late=1.0, drift=1.0, jump=1.0, untold=3.0, force=0.0, opt_pow=0.0, free=1.0, late_less=0.0, fade_left=0.5, logit=1.0)
_KEPT, _LONGEST_GAP = 1024, 256
_RING = _KEPT + _LONGEST_GAP


class Hierarchy(Scaling):
    """DOC"""

    def __init__(self, k: int, d: int, is_logistic: bool, seed: Seed) -> None:
        super().__init__(k, d, seed)
        for name, value in C.items():
            setattr(self, "_c_" + name, float(value))
        self._is_logistic = is_logistic and self._c_logit > 0
        self._seen, self._refit_at, self._rescale_at, self._summed = 0, 1, 1, 0
        # The latest rows as they came, in a ring.
        self._contexts, self._rewards = np.zeros((_RING, self.d)), np.zeros(_RING)
        self._models = np.zeros(_RING, dtype=np.int64)
        self._mean_reward = self._squares = 0.0
        self._origin, self._unit = 0.0, 1.0 if self._is_logistic else checks.SMALLEST
        self._common, self._spreads = np.zeros(self.d + 1), np.ones(self.d + 1)
        self._common_spread, self._fade = 1.0, 0.0

    def _start_models(self, shared: bool) -> None:
        super()._start_models(shared)
        n, models = self._scales.shape
        self._older, self._noises = np.zeros((models, n + 1, n + 1)), np.ones(models)

    def update(self, x: Floats, action: int, reward: float) -> None:  # type: ignore[override]
        self._seen += 1
        rows = x.reshape(-1, self.d)
        self._note_context(rows, self._seen)
        self._learn(0 if self._shared else action, rows[action if self._shared else 0], reward)

    def _learn(self, model: int, x: Floats, reward: float) -> None:
        deviation = reward - self._mean_reward
        self._mean_reward += deviation / self._seen
        self._squares += deviation * (reward - self._mean_reward)
        place = (self._seen - 1) % _RING
        copy_into(x, self._contexts[place])
        self._models[place], self._rewards[place] = model, reward
        is_unit_stale = not self._is_logistic and self._reward_std() > 2 * self._unit
        y = (reward - self._origin) / (self._reward_std() if is_unit_stale else self._unit)
        if self._seen > 10:
            self._judge_reaches(model, x, y)
        if is_unit_stale or self._seen >= self._refit_at:
            self._refit(is_unit_stale or self._seen >= self._rescale_at)
            return
        mean, variance, z = self._predict(model, self._features(self._standard(x)))
        if self._is_logistic:
            weight, error = laplace_step(mean, variance, y)
        else:
            weight, error = 1 / self._noises[model], (y - mean) / self._noises[model]
        self._include(model, z, weight, error)

    def _reward_std(self) -> float:
        return max(math.sqrt(self._squares / self._seen), checks.SMALLEST)

    def _loss(self, model: int, mean: float, variance: float, reward: float) -> float:
        if self._is_logistic:
            chance = sigmoid(mean / math.sqrt(1 + math.pi * variance / 8))
            return -math.log(0.001 + reward * chance + (1 - reward) * (1 - chance))
        variance += self._noises[model]  # Student's t with four degrees of freedom
        error = reward - mean
        return 0.5 * math.log(variance) + 2.5 * math.log(1 + error * error / (4 * variance))

    def _refit(self, relearn: bool) -> None:
        gap = min(1 + self._seen // int(self._c_grow), _LONGEST_GAP)
        centre, gain = self._centre.copy(), self._gain.copy()
        if relearn:
            self._change_units(centre, gain)
            self._rescale_at = self._seen + gap
        sums, sizes = self._sum_rows(centre, gain)
        guess = self._guess(sizes)
        for j in range(self.d if self._seen < 8 else 0):
            self._spreads[j] = guess
        for rounds_left in range(int(relearn), -1, -1):
            self._solve(sums)
            if rounds_left > 0:
                if not self._is_logistic:
                    self._learn_noise(sums)
                self._learn_prior(guess)
                self._fade = self._forgetting(sizes, sums)
        self._refit_at = self._seen + min(gap, 4 + int(0.125 / max(self._fade, 1e-9)))

    def _change_units(self, centre: Floats, gain: Floats) -> None:
        self._rescale()
        for j in range(self.d if self._summed > 0 else 0):
            factor = self._gain[j] / gain[j] if gain[j] > 0 else 0.0
            moments.change_unit(self._older, j, factor, (centre[j] - self._centre[j]) * self._gain[j])
        if not self._is_logistic:
            unit = self._reward_std()
            shift = (self._origin - self._mean_reward) / unit
            moments.change_unit(self._older, self.d + 1, self._unit / unit, shift)
            self._origin, self._unit = self._mean_reward, unit

    def _sum_rows(self, centre: Floats, gain: Floats) -> tuple[Floats, Floats]:
        d, first = self.d, self._summed
        kept = min(int(self._c_keep), 1 + int(3 / max(self._fade, 1e-9)))
        self._summed = max(first, self._seen - kept)
        newer, row, sizes = np.zeros(self._older.shape), np.ones(d + 2), np.zeros(d + 1)
        fading_of_older = math.exp(-self._fade * (self._summed - first))
        for m in range(self._older.size):
            self._older.flat[m] *= fading_of_older
        for step in range(first, self._seen):
            x, model = self._contexts[step % _RING], self._models[step % _RING]
            weight, row[d + 1] = 1.0, (self._rewards[step % _RING] - self._origin) / self._unit
            if self._is_logistic:
                z, logit = standard(x, centre, gain, self._reach), self._fit[d, d + 1, model]
                for j in range(d):
                    logit += self._fit[j, d + 1, model] * z[j]
                chance = sigmoid(logit)
                surprise = row[d + 1] - chance
                weight = max(chance * (1 - chance), abs(surprise) / self._c_cap) + 1e-12
                row[d + 1] = logit + surprise / weight
            z = self._standard(x)
            for j in range(d):
                row[j] = z[j]
                sizes[j] += z[j] * z[j] / (self._seen - first)
            sums, last = (self._older, self._summed) if step < self._summed else (newer, self._seen)
            moments.add_outer(sums, model, row, weight * math.exp(-self._fade * (last - 1 - step)))
        fading_of_older, sizes[d] = math.exp(-self._fade * (self._seen - self._summed)), 1.0
        for m in range(newer.size):
            newer.flat[m] += self._older.flat[m] * fading_of_older
        return newer, sizes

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
        fading.refit(system, 1e-12, self._fit, self._scales, np.zeros((n, n + 1, models)))

    def _guess(self, sizes: Floats) -> float:
        signal, total = self._c_l_slope if self._is_logistic else self._c_s_slope, 0.0
        for j in range(self.d):
            total += sizes[j]
        return signal / max(total, 0.5 * max(self.d / self._seen, 1.0))

    def _known(self, model: int, j: int) -> float:
        return max(1 - moments.variance_of(self._fit, self._scales, model, j) / self._spreads[j], 0.0)

    def _learn_prior(self, guess: float) -> None:
        d, spreads = self.d, self._spreads
        n, models = self._scales.shape
        width = guess * (self._common_spread if models > 1 else 1e-9)
        system, fit, scales = np.zeros((n, n + 1, 1)), np.zeros((n, n + 1, 1)), np.zeros((n, 1))
        covariance = moments.summed_covariance(self._fit, self._scales)
        for i in range(n):
            for j in range(i, n):
                system[i, j, 0] = -covariance[0, i, j] / spreads[i] / spreads[j]
            precision, fit[i, i, 0] = 1 / width if i < d else 0.1, 1.0
            system[i, i, 0] += models / spreads[i] + precision
            system[i, n, 0] = -self._common[i] * precision
            for model in range(models):
                system[i, n, 0] += (self._fit[i, n, model] - self._common[i]) / spreads[i]
        fading.refit(system, 1e-12, fit, scales, np.zeros((n, n + 1, 1)))
        squares, counts = np.zeros(n), np.zeros(n)
        all_squares, all_counts = self._c_nu_slope * guess, self._c_nu_slope
        common_squares, common_counts = 0.2 * guess, 1.0
        for j in range(n):
            step, doubt = fit[j, n, 0], moments.variance_of(fit, scales, 0, j)
            for model in range(models):
                known = self._known(model, j)
                gap = self._fit[j, n, model] - self._common[j] - known * step
                squares[j] += gap * gap
                counts[j] += known * max(1 - known * doubt / spreads[j], 0.0)
            self._common[j] += step
            if j < d:
                all_squares, all_counts = all_squares + squares[j], all_counts + counts[j]
                common_squares += self._common[j] * self._common[j]
                common_counts += max(1 - doubt / width, 0.0)
        self._common_spread = common_squares / common_counts / guess
        for j in range(d):
            spreads[j] = (self._c_nu_ard * all_squares / all_counts + squares[j]) / (self._c_nu_ard + counts[j])
        level = self._c_l_level if self._is_logistic else self._c_s_level
        spreads[d] = (self._c_nu_level * level + squares[d]) / (self._c_nu_level + counts[d])

    def _learn_noise(self, sums: Floats) -> None:
        n, models = self._scales.shape
        squares, counts = np.zeros(models), np.zeros(models)
        all_squares, all_counts = self._c_nu_pool * 0.7, self._c_nu_pool
        for model in range(models):
            count = sums[model, n - 1, n - 1]
            for j in range(n):
                count -= self._known(model, j)
            squares[model], counts[model] = moments.squared_error(sums, self._fit, model), max(count, 0.0)
            all_squares, all_counts = all_squares + squares[model], all_counts + counts[model]
        pooled = all_squares / all_counts
        usual = pooled + self._c_noise_opt * max(1 - pooled, 0.0)
        for model in range(models):
            self._noises[model] = (self._c_nu_noise * usual + squares[model]) / (self._c_nu_noise + counts[model])

    def _forgetting(self, sizes: Floats, sums: Floats) -> float:
        return 0.0
