"""Features and rewards in their own units. A sample of contexts gives the features'."""

import math

import numpy as np

from bandit_agents.numerics.selection import Floats
from bandit_common import checks
from bandit_common.arrays import all_of, copy_into, total
from bandit_common.compiling import compiled_as

LATEST = 128  # contexts in the sample, and so the most steps that may pass between two looks at it
_OF_ALL = 64  # more, from the whole past, or contexts that come in order would seem to vary little
SAMPLE = _OF_ALL + LATEST
REACH = 128.0  # scales from the centre, beyond which a value is taken for a code such as −999
FAR = 1e6  # the same, in a column whose wild values have proved to predict rewards
_MOST_VOTES, _ENOUGH_VOTES = 4.0, 10.0  # from one row, and to be trusted; in rewards' variances
_TINY = 1e-50  # a smaller difference is none, so that no square overflows


# A tally of rewards. They are measured from the first, so that a large offset costs no digits.
COUNT, FIRST, MEAN, SQUARES = range(4)


def add_to_tally(tally: Floats, reward: float) -> float:
    """Count the reward by Welford's method, and return how far it lies above the first."""
    if tally[COUNT] == 0:
        tally[FIRST] = reward
    above = reward - tally[FIRST]
    deviation = above - tally[MEAN]
    tally[COUNT] += 1
    tally[MEAN] += deviation / tally[COUNT]
    tally[SQUARES] += deviation * (above - tally[MEAN])
    return float(above)


def variance_of(tally: Floats) -> float:
    return max(float(tally[SQUARES] / max(tally[COUNT], 1.0)), checks.SMALLEST * checks.SMALLEST)


def add_to_sample(sample: Floats, sampled: int, rows: Floats) -> int:
    """Keep rows that were on offer, as the chosen ones may be all alike. Return the new count.

    A full sample takes one row in a step, or the many rows of a few users would fill it.
    """
    taken = max(1, min(len(rows), SAMPLE - sampled))
    for place in range(sampled, sampled + taken):
        row = rows[place % len(rows)]
        # Reservoir sampling, with Knuth's hash in the place of luck.
        slot = place if place < _OF_ALL else place * 2654435761 % 2**32 % (place + 1)
        if slot < _OF_ALL:
            copy_into(row, sample[slot])
        if place >= _OF_ALL:
            copy_into(row, sample[_OF_ALL + (place - _OF_ALL) % LATEST])
    return sampled + taken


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


def centre_and_scale(values: Floats) -> tuple[float, float, float]:
    """Return the mean and the typical deviation of values, and the share that deviates.

    Wild values are left out. One is wild if its distance from the median is over 20 times the
    lower quartile of such distances, and over twice what seven eighths of them reach. Values at
    the median are no deviations, so a flag has a scale near 1 however rare. This sorts `values`.
    """
    n, distances, ties = len(values), np.zeros(len(values)), 0
    _sort(values)
    median = float(values[(n - 1) // 2] + values[n // 2]) / 2
    for i in all_of(n):
        distances[i] = abs(values[i] - median)
        ties += total(distances[i] <= _TINY)
    if ties == n:
        return median, 0.0, 0.0
    _sort(distances)
    limit = max(20 * distances[ties + (n - ties) // 4], 2 * distances[(n - 1) * 7 // 8])
    tame, gaps, squares = 0, 0.0, 0.0
    for i in all_of(n):
        is_tame = abs(values[i] - median) <= limit
        gap = (values[i] - median) * is_tame
        tame, gaps, squares = tame + total(is_tame), gaps + total(gap), squares + total(gap * gap)
    return median + gaps / tame, math.sqrt(squares / (tame - ties)), 1 - ties / tame


def measure(sample: Floats, units: Floats) -> Floats:
    """Fill `units` with a row of centres, and one of gains of 1/scale. Return the mean squares.

    A column that is constant in the sample keeps its gain, which is 0 until it first varies.
    """
    values, sizes = np.zeros(len(sample)), np.zeros(sample.shape[1])
    for j in range(len(sizes)):
        copy_into(sample[:, j], values)
        units[0, j], scale, sizes[j] = centre_and_scale(values)
        if scale > 0:
            units[1, j] = 1 / scale
    return sizes


def _standard_by_loop(rows: Floats, units: Floats, reaches: Floats) -> Floats:
    d = rows.shape[1]
    z = np.zeros((len(rows) * len(units), d + 1))
    for i in range(len(z)):
        row, model = min(i, len(rows) - 1), min(i, len(units) - 1)
        for j in range(d):
            value = (rows[row, j] - units[model, 0, j]) * units[model, 1, j]
            z[i, j] = value if abs(value) <= reaches[j] else 0.0
        z[i, d] = 1.0
    return z


@compiled_as(_standard_by_loop)
def standard(rows: Floats, units: Floats, reaches: Floats) -> Floats:
    """Return the rows (z, 1), with z = (x − centre)·gain, or 0 where that is beyond reach.

    There are many rows and a stack of one set of units, or one row and many sets.
    """
    z = (rows - units[:, 0]) * units[:, 1]
    ones = np.ones((*z.shape[:-1], 1))
    return np.concatenate((np.where(np.abs(z) <= reaches, z, 0.0), ones), axis=-1)


def judge_wild(
    x: Floats, units: Floats, slopes: Floats, error: float, std: float, wild: Floats
) -> None:
    """Credit each wild value with the squared error that its slope saves, or would have saved.

    `wild` has each column's reach and its votes. `std` is that of all rewards.
    """
    for j in all_of(len(x)):
        z = np.minimum(np.maximum((x[j] - units[0, j]) * units[1, j], -2 * FAR), 2 * FAR)
        term = slopes[j] / std * z * (abs(z) > REACH) * (abs(z) <= FAR)
        without = error / std + term * (abs(z) <= wild[0, j])
        wild[1, j] += np.minimum(np.maximum(term * (2 * without - term), -_MOST_VOTES), _MOST_VOTES)
        wild[0, j] = REACH + (FAR - REACH) * (wild[1, j] > _ENOUGH_VOTES)
