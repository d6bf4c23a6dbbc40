"""The kernel of our Gaussian process, its variances, and how its rows are merged."""

import math

import numpy as np

from bandit_agents.numerics.selection import Floats

_LEVEL, _SLOPES, _PAIRS = 0.3, 2.0, 2.0  # chosen on labelled tables, and on users beside items
_LENGTH = 0.5  # with a longer one, an arm is written off too far from where it has failed
_CLIP = 4.0  # scales from the centre, so that one wild value does not decide a distance
SMOOTHING = 1e-6  # keeps rounding from growing in a square root, or from making K singular
NOISE = 0.1  # the guess at a reward's variance, in units of the kernel
_GUESSED_ROWS = 30.0  # what the guesses count as
_LEAST_NOISE = 0.05  # without which the first few labels would be taken for certain


def kernel(products: Floats, squared_distances: Floats | float) -> Floats:
    """Return 0.3 + 2·u·v + 2·(u·v)² + exp(−2|u − v|): a level, a line, pairs, and the rest."""
    nearness = np.exp(-np.sqrt(squared_distances + SMOOTHING) / _LENGTH)
    return np.asarray(_LEVEL + products * (_SLOPES + _PAIRS * products) + nearness)


def clipped(contexts: Floats, units: Floats) -> Floats:
    """Return (x − centre)·gain within bounds, for each context and for one or more units."""
    z = (contexts - units[..., :1, :]) * units[..., 1:, :]
    return np.minimum(np.maximum(z, -_CLIP), _CLIP)


def shrink(sample: Floats, units: Floats) -> float:
    """Return the factor that brings the mean square distance between contexts to 1, or less."""
    return 1 / math.sqrt(max(2 * float((clipped(sample, units) ** 2).sum()) / len(sample), 0.5))


def evidence(whitener: Floats, residuals: Floats, noise: float, counts: Floats) -> Floats:
    """Return the squares that signal and noise explain, and the number of rows that each takes.

    `residuals` are W(y − prior).
    """
    errors = (residuals @ whitener) ** 2 @ (noise / counts)
    spare = (whitener * whitener).sum(axis=0) @ (noise / counts)
    return np.array([residuals @ residuals - errors, errors * noise, len(counts) - spare, spare])


def likelier_variances(evidence: Floats, variance: float) -> tuple[float, float]:
    """Take MacKay's (1992) step. Return the signal in rewards' variances, and noise in signals."""
    squares = evidence[:2] / variance + _GUESSED_ROWS * np.array([1.0, NOISE])
    signal, noise = (squares / (evidence[2:] + _GUESSED_ROWS)).tolist()
    return signal, max(noise / signal, _LEAST_NOISE)


def merged(points: Floats, rows: Floats, counts: Floats, wanted: int) -> tuple[Floats, Floats]:
    """Average rows into their nearest, by Ward's (1963) measure. Return them, and their counts.

    No reward is dropped, so noise goes on averaging out. At least half the rows can go.
    """
    rows, counts, squares = rows.copy(), counts.copy(), (points * points).sum(axis=1)
    distances = squares[:, None] + squares - 2 * points @ points.T
    costs = (np.round(distances, 6) + SMOOTHING) / (1 / counts[:, None] + 1 / counts)
    np.fill_diagonal(costs, np.inf)
    nearest, is_kept, left = costs.argmin(axis=1), np.ones(len(rows), np.bool_), len(rows)
    for row in np.argsort(costs.min(axis=1), kind="stable").tolist():
        other = nearest[row]
        while not is_kept[other]:
            other = nearest[other]
        if left > wanted and other != row:
            counts[other] += counts[row]
            rows[other] += (rows[row] - rows[other]) * (counts[row] / counts[other])
            is_kept[row], left = False, left - 1
    return rows[is_kept], counts[is_kept]
