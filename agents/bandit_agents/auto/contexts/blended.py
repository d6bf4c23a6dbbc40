"""A regression and a Gaussian process that both learn, and are trusted as far as they predict."""

import math

import numpy as np

from bandit_agents.auto.contexts import pacing
from bandit_agents.auto.contexts.adaptive import AdaptiveLinUCB
from bandit_agents.contextual.logistic import sigmoids
from bandit_agents.core.marks import in_turn
from bandit_agents.numerics import scaling
from bandit_agents.numerics.process import Processes
from bandit_agents.numerics.scaling import FIRST, MEAN
from bandit_agents.numerics.selection import Floats, Ints, Mask, rounded

_FORCED = 1e6  # a bonus above any score
_MEMORY = 2_000  # steps over which the two are compared
_DOUBT = 6.0  # variances of a reward, by which the predictions must part to outweigh the guess
_LEAST_GAIN, _FULL_GAIN = 0.1, 0.6  # the best weights at which trust starts, and would be full
_MOST_TRUST = 0.9  # in a score, so that the line still breaks the ties of bounds that are cut off
_BOLDNESS = 0.8  # the process's α, in the line's
_BOOST = 2.0  # more than the line's, as an arm may be good again where it has not been tried
_CURIOSITY = 0.5  # the least weight of the process's bonus, with users beside items


def trust(gain: float, gaps: float, variance: float, guess: float) -> float:
    """Return the process's weight, from Σ gap·(reward − line) and Σ gap², for gaps from the line.

    Their ratio is the weight that would have predicted best (stacking: Wolpert, 1992). A small
    one is mostly luck, and each model explores best alone, so it is stretched towards 0 and 1.
    """
    best = (gain + guess * _DOUBT * variance) / (gaps + _DOUBT * variance)
    return min(max((best - _LEAST_GAIN) / (_FULL_GAIN - _LEAST_GAIN), 0.0), 1.0)


def tolerated_variance(k: int, d: int, steps: float, signal: float) -> float:
    """Return the variance, in noises, above which an arm is pulled whatever its score.

    A model may miss a rich corner. Looking is cheap with few arms and features, if these explain
    little: `signal` is their variance, in noises. The constants were chosen on the wheel bandit.
    """
    cost = (k + 5) * (d + 4) / 36
    return cost * cost * (1 + 4 * signal) / math.sqrt(steps + 1)


class BlendedUCB(AdaptiveLinUCB):
    """`AdaptiveLinUCB` beside the Gaussian process of `KernelUCB`, for any shape of truth.

    Both predict each reward before they learn from it. The score is (1 − w) times the line's
    upper bound plus w times the process's, where w is `nonlinearity`. `theta` is the line's.
    """

    _needs_python = True

    def _start_models(self, shared: bool) -> None:
        super()._start_models(shared)
        self._processes = Processes(len(self._fits), self.d)
        self._gain = self._gaps = 0.0
        self._best_reward = -math.inf
        self._tells_arms_apart = np.zeros(self.d, dtype=np.bool_)

    def _welcome(self, arm: int) -> None:
        super()._welcome(arm)
        if not self._shared:
            self._processes.add_arm()

    def _widen(self, places: Ints) -> None:
        super()._widen(places)
        self._processes = self._processes.widened(places)
        self._tells_arms_apart = np.insert(self._tells_arms_apart, places, False)

    @property
    @in_turn
    def nonlinearity(self) -> float:
        """How far the rewards have shown the truth not to be linear, from 0 to 1."""
        guess = float(self._has_users_beside_items())
        return trust(self._gain, self._gaps, scaling.variance_of(self._tally), guess)

    def _expected(self, rows: Floats) -> Floats:
        w, expected = self.nonlinearity, super()._expected(rows)
        if w > 0:
            means = self._processes.predict(rows, self._tally[MEAN])[0].reshape(-1, len(rows)).T
            expected = (1 - w) * expected + w * (self._tally[FIRST] + means)
        return np.asarray(np.clip(expected, *self.reward_range))

    def _bounds(self, x: Floats) -> tuple[Floats, Floats]:
        (line, jitters), w = super()._bounds(x), min(self.nonlinearity, _MOST_TRUST)
        if not (self._shared or self._is_logistic):  # a chance has no rich corner
            line += _FORCED * self._are_unexplored(x)
        curiosity = max(w, _CURIOSITY * self._has_users_beside_items())
        if curiosity == 0:
            return line, jitters
        std = math.sqrt(scaling.variance_of(self._tally))
        if self._is_logistic:
            chances = sigmoids(line)
            line, jitters = chances / std, jitters * chances * (1 - chances) / std
        means, variances = self._processes.predict(x.reshape(-1, self.d), self._tally[MEAN])
        left = self._left()
        bonuses = pacing.bonuses(variances, _BOLDNESS * self.alpha * math.sqrt(left), _BOOST, left)
        # No arm is taken to beat the best reward so far, or sure winners would be passed over.
        room = (self._best_reward - self._tally[FIRST] - means) / std
        curve = means / std + np.minimum(room, 0.0)
        scores = (1 - w) * line + w * curve + curiosity * np.minimum(bonuses, np.maximum(room, 0.0))
        return rounded(scores), jitters

    def _are_unexplored(self, x: Floats) -> Mask:
        _, variances, z = self._forecasts(x)
        steps = min(self.t, 1 / max(self._fade, 1e-15)) * self._left()
        most = tolerated_variance(self.k, self.d, steps, signal=self.d / self._ridges[0])
        return variances > most * self._noise * pacing.wildness(float(z[0] @ z[0]), self.d + 1)

    def _has_users_beside_items(self) -> bool:
        """Say whether a feature varies between rounds, but has never told their arms apart.

        A line can make no use of it. It would settle on one item, where it seems to be right.
        """
        return self._shared and bool(((self._units[1] > 0) & ~self._tells_arms_apart).any())

    def update(self, x: Floats, action: int, reward: float) -> None:  # type: ignore[override]
        model, row = (0, x[action]) if self._shared else (action, x)
        tally, prior = self._tally, self._tally[MEAN]
        line = self._learn_line(x, action, reward)
        curve = tally[FIRST] + self._processes.add(model, row, reward - tally[FIRST], prior)
        gap, kept = float(curve - line), 1 - max(self._fade, 1 / _MEMORY)
        tamed = gap / (1 + gap * gap / scaling.variance_of(tally))  # or one wild row would decide
        self._gain = kept * self._gain + tamed * (reward - line)
        self._gaps = kept * self._gaps + tamed * gap
        self._best_reward = max(self._best_reward, reward)
        if self._shared:
            self._tells_arms_apart |= (x != row).any(axis=0)
        if (due := self._processes.due(tally, self._fade)) is not None:
            sample = self._sample[: self._sampled]
            self._processes.refit(due, tally, sample, self._units, self._fade)
