"""Learning a regression's prior and noise from all arms together, by MacKay's empirical Bayes.

Variances are in units of the variance of all rewards, or for a logistic model in squared logits.
Each estimate starts from a guess, which counts as a few observations.
"""

import math

import numpy as np

from bandit_agents.auto.contexts import moments
from bandit_agents.auto.contexts.refitting import Refitting
from bandit_agents.core.base import Seed
from bandit_agents.numerics import fading
from bandit_agents.numerics.selection import Floats

# The guesses, for a linear model and for a logistic one.
_SIGNAL = (0.8, 3.5)  # the variance that all features explain
_LEVELS = (0.03, 0.3)  # of the intercepts of ten arms; fewer can afford to assume more
_GUESS_COUNTS = 3.0
_FEATURE_COUNTS = 8.0  # what the spread of all slopes counts as, in that of one feature's
_NOISE_COUNTS = 16.0  # what the noise of all arms counts as, in that of one
_MARGIN = 1.1  # a prior that is too narrow costs more than one that is too wide


class Hierarchy(Refitting):
    """Learns what the arms' weights have in common, how far they spread, and each arm's noise."""

    def __init__(self, k: int, d: int, is_logistic: bool, seed: Seed) -> None:
        super().__init__(k, d, is_logistic, seed)
        self._common_spread = 1.0  # of the common slopes, over the guess for a slope
        self._signal = 0.0  # the variance that the features explain

    def _relearn(self, sums: Floats, sizes: Floats) -> None:
        if self._is_logistic:  # rewards between 0 and 1 vary less than clicks, for which this is 1
            of_clicks = self._seen * self._mean_reward * (1 - self._mean_reward)
            for model in range(len(sums)):
                self._noises[model] = (self._squares + 1) / (of_clicks + 1)
        else:
            self._learn_noises(sums)
        total = 0.0
        for j in range(self.d):
            total += min(sizes[j], 1.0)
        least = 0.5 * max(self.d / self._seen, 1.0)  # few rows understate the sizes
        self._learn_prior(_SIGNAL[int(self._is_logistic)] / max(total, least))
        self._signal = 0.0
        for j in range(self.d):
            self._signal += self._spreads[j] * sizes[j]

    def _known(self, model: int, j: int) -> float:
        """Return the share of a weight's prior variance that the rows have removed."""
        variance = moments.variance_of(self._fit, self._scales, model, j)
        return max(1 - variance / self._spreads[j], 0.0)

    def _learn_noises(self, sums: Floats) -> None:
        n, models = self._scales.shape
        squares, counts = np.zeros(models), np.zeros(models)
        all_squares, all_counts = 2.8, 4.0
        for model in range(models):
            count = sums[model, n - 1, n - 1]
            for j in range(n):
                count -= self._known(model, j)
            squares[model] = moments.squared_error(sums, self._fit, model)
            counts[model] = max(count, 0.0)
            all_squares, all_counts = all_squares + squares[model], all_counts + counts[model]
        usual = all_squares / all_counts
        usual += 0.1 * max(1 - usual, 0.0)  # the line may fit less well where an arm is unknown
        for model in range(models):
            total = _NOISE_COUNTS * usual + squares[model]
            self._noises[model] = total / (_NOISE_COUNTS + counts[model])

    def _common_posterior(self, width: float) -> tuple[Floats, Floats]:
        """Return, as a fit, the step to the common weights. Slopes have the prior N(0, width)."""
        (n, models), spreads = self._scales.shape, self._spreads
        system, fit, scales = np.zeros((n, n + 1, 1)), np.zeros((n, n + 1, 1)), np.zeros((n, 1))
        covariance = moments.summed_covariance(self._fit, self._scales)
        for i in range(n):
            for j in range(i, n):
                system[i, j, 0] = -covariance[0, i, j] / spreads[i] / spreads[j]
            precision, fit[i, i, 0] = 1 / width if i < self.d else 0.1, 1.0
            system[i, i, 0] += models / spreads[i] + precision
            system[i, n, 0] = -self._common[i] * precision
            for model in range(models):
                system[i, n, 0] += (self._fit[i, n, model] - self._common[i]) / spreads[i]
        fading.refit(system, self.ridge, fit, scales, np.zeros(system.shape))
        return fit, scales

    def _learn_prior(self, guess: float) -> None:
        d, (n, models), spreads = self.d, self._scales.shape, self._spreads
        width = guess * (self._common_spread if models > 1 else 1e-9)
        fit, scales = self._common_posterior(width)
        squares, counts = np.zeros(n), np.zeros(n)
        all_squares, all_counts = _GUESS_COUNTS * guess, _GUESS_COUNTS
        common_squares, common_counts = 0.05 * guess, 1.0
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
        slopes = all_squares / all_counts
        for j in range(d):
            total = _FEATURE_COUNTS * slopes + squares[j]
            own = _MARGIN * total / (_FEATURE_COUNTS + counts[j])
            spreads[j] = own if self._seen >= 8 else guess
        levels = _LEVELS[int(self._is_logistic)] * math.pow(10 / self.k, 0.7) + 0.3 * slopes
        spreads[d] = _MARGIN * (_GUESS_COUNTS * levels + squares[d]) / (_GUESS_COUNTS + counts[d])
