"""Features in their own units, with wild values taken as missing unless they prove useful."""

import math

import numpy as np

from bandit_agents.contextual.ridge import RidgeAgent
from bandit_agents.core.base import Seed
from bandit_agents.numerics.selection import Floats
from bandit_common.arrays import copy_into
from bandit_common.compiling import compiled_as

_SAMPLE, _LONGEST_STRIDE = 128, 8  # the sample has this many contexts, of up to every eighth step
REACHES = (8.0, 32.0, 128.0, 512.0, 2048.0)
_DOUBTS = (6.0, 3.0, 0.0, 3.0, 6.0)  # the loss that each of them starts with
_TINY = 1e-50  # a smaller difference is none, so that no square overflows


def _standard_by_loop(x: Floats, centre: Floats, gain: Floats, reach: float) -> Floats:
    z, d = np.zeros(x.shape), len(centre)
    for start in range(0, z.size, d):
        for j in range(d):
            value = (x.flat[start + j] - centre[j]) * gain[j]
            z.flat[start + j] = value if abs(value) <= reach else 0.0
    return z


@compiled_as(_standard_by_loop)
def standard(x: Floats, centre: Floats, gain: Floats, reach: float) -> Floats:
    """Return (x − centre)·gain, with 0 for what is beyond `reach`. `x` may have rows."""
    z = (x - centre) * gain
    return np.where(np.abs(z) <= reach, z, 0.0)


def _sort_by_loop(values: Floats) -> None:
    for gap in (23, 10, 4, 1):  # Shell's method
        for i in range(gap, len(values)):
            value, place = values[i], i
            while place >= gap and values[place - gap] > value:
                values[place] = values[place - gap]
                place -= gap
            values[place] = value


@compiled_as(_sort_by_loop)
def _sort(values: Floats) -> None:
    values.sort()


def centre_and_scale(values: Floats) -> tuple[float, float]:
    """Return the mean and the typical deviation of values, without the wild ones.

    Values at the median do not count as deviations, so a flag has a scale near 1 however rare.
    """
    n, gaps, ties = len(values), np.zeros(len(values)), 0
    _sort(values)
    median = float(values[n // 2])
    for i in range(n):
        gaps[i] = abs(values[i] - median)
        if gaps[i] <= _TINY:
            ties += 1
    if ties == n:
        return median, 0.0
    _sort(gaps)
    limit = max(20 * gaps[ties + (n - ties) // 4], 2 * gaps[(n - 1) * 7 // 8])
    total, squares, tame = 0.0, 0.0, 0
    for i in range(n):
        gap = values[i] - median
        if abs(gap) <= limit:
            total, squares, tame = total + gap, squares + gap * gap, tame + 1
    return median + total / tame, math.sqrt(squares / (tame - ties))


class Scaling(RidgeAgent):
    """Measures each feature from its centre and in its scale, both from a sample of contexts.

    A value that is more than `_reach` scales away counts as missing, and is put at the centre.
    The reach is the one of `REACHES` that has predicted the rewards best.
    """

    def __init__(self, k: int, d: int, seed: Seed) -> None:
        super().__init__(k, d, 1e-8, True, 1.0, seed)
        self._centre, self._gain = np.zeros(self.d), np.zeros(self.d)  # a gain is 1/scale, or 0
        self._sample, self._sampled = np.zeros((_SAMPLE, self.d)), 0
        self._losses, self._reach = np.array(_DOUBTS), REACHES[2]

    def _standard(self, x: Floats) -> Floats:
        return standard(x, self._centre, self._gain, self._reach)

    def _note_context(self, rows: Floats, step: int) -> None:
        """Sample the rows on offer, since those that were chosen may be all alike."""
        if self._sampled < _SAMPLE:
            for row in range(min(len(rows), _SAMPLE)):
                self._keep(rows[row])
        elif step % min(1 + step // _SAMPLE, _LONGEST_STRIDE) == 0:
            self._keep(rows[self._sampled % len(rows)])
        for j in range(self.d):
            if self._gain[j] == 0 and step > 1:  # the sample may miss a rare feature
                for row in range(len(rows)):
                    if abs(rows[row, j] - self._centre[j]) > _TINY:
                        self._gain[j] = 1 / abs(rows[row, j] - self._centre[j])

    def _keep(self, x: Floats) -> None:
        copy_into(x, self._sample[self._sampled % _SAMPLE])
        self._sampled += 1

    def _rescale(self) -> None:
        values = np.zeros(min(self._sampled, _SAMPLE))
        for j in range(self.d):
            for i in range(len(values)):
                values[i] = self._sample[i, j]
            centre, scale = centre_and_scale(values)
            self._centre[j] = centre
            if scale > 0:
                self._gain[j] = 1 / scale

    def _judge_reaches(self, model: int, x: Floats, reward: float) -> None:
        """Charge each reach for what it would have predicted, if they may differ."""
        farthest, best = 0.0, 0
        for j in range(self.d):
            farthest = max(farthest, abs((x[j] - self._centre[j]) * self._gain[j]))
        if farthest <= REACHES[0]:
            return
        for i in range(len(REACHES)):
            z = standard(x, self._centre, self._gain, REACHES[i])
            mean, variance, _ = self._predict(model, self._features(z))
            self._losses[i] += self._loss(model, mean, variance, reward)
            best = i if self._losses[i] < self._losses[best] else best
        self._reach = REACHES[best]

    def _loss(self, model: int, mean: float, variance: float, reward: float) -> float:
        """Return −ln of the reward's chance, given the prediction."""
        raise NotImplementedError
