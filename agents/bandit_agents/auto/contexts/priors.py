"""Learning a regression's prior and noise from all arms together, by MacKay's empirical Bayes.

Slopes are N(0, spread), and intercepts N(level, spread). Each variance is the squares that were
seen over the weights that the rows have made known, where a guess counts as a few more. Variances
are in units of that of all rewards, or for a logistic model in squared logits.
"""

from bandit_agents.auto.contexts.matrices import dot, sum_of
from bandit_agents.numerics.selection import Floats
from bandit_common.arrays import all_of, total

# The guesses, for a linear model and for a logistic one.
_EXPLAINED = (0.8, 3.5)  # the variance that all features explain together
_LEVELS = (0.03, 0.3)  # the variance of the intercepts
_LEVELS_BY_SLOPES = 0.3  # which is added to it: arms that differ in slope differ in level too
_GUESSED_WEIGHTS = 3.0
_NOISE, _GUESSED_REWARDS = 0.7, 4.0
_FAINT = 0.1  # the precision of the guess at the common level

# What the last solve found, in a row for each model.
SLOPE_SQUARES, KNOWN_SLOPES, INTERCEPT, KNOWN_INTERCEPT, ERRORS, SPARE_ROWS = range(6)
FINDINGS = 6


def findings_of(
    fit: Floats, ridges: Floats, level: float, loss: float, rows: float, out: Floats
) -> None:
    """Sum up a fit whose penalised squared error is `loss`.

    A weight is known by the share of its prior variance that the rows have removed.
    """
    d, known = len(ridges) - 1, 0.0
    for j in range(d):
        known += 1 - ridges[j] * fit[j, j]
    squares, gap = dot(fit[-1, :d], fit[-1, :d]), fit[-1, d] - level
    out[SLOPE_SQUARES], out[KNOWN_SLOPES] = squares, known
    out[INTERCEPT], out[KNOWN_INTERCEPT] = fit[-1, d], 1 - ridges[d] * fit[d, d]
    out[ERRORS] = max(loss - ridges[0] * squares - ridges[d] * gap * gap, 0.0)
    out[SPARE_ROWS] = max(rows - known - out[KNOWN_INTERCEPT], 0.0)


def total_size(sizes: Floats, rows: int) -> float:
    """Add up the features' mean squares. Few rows understate them, as flags have yet to show."""
    return max(sum_of(sizes), 0.5 * max(len(sizes) / rows, 1.0))


def slope_spread(findings: Floats, unit: float, size: float, is_logistic: bool) -> float:
    """Return the variance of a slope, where the features' mean squares add up to `size`."""
    guess = _EXPLAINED[int(is_logistic)] / size
    squares, known = sum_of(findings[:, SLOPE_SQUARES]), sum_of(findings[:, KNOWN_SLOPES])
    return _pooled(guess, _GUESSED_WEIGHTS, squares / unit, known)


def level_step(findings: Floats, level: float, spread: float, guess: float) -> float:
    """Return Newton's step towards the likeliest mean of the intercepts."""
    gaps = sum_of(findings[:, INTERCEPT]) - len(findings) * level
    pull = _FAINT * spread
    return (gaps + pull * (guess - level)) / (sum_of(findings[:, KNOWN_INTERCEPT]) + pull)


def level_spread(
    findings: Floats, unit: float, level: float, step: float, slopes: float, is_logistic: bool
) -> float:
    """Return the variance of the intercepts, once their mean has moved from `level` by `step`."""
    guess, squares = _LEVELS[int(is_logistic)] + _LEVELS_BY_SLOPES * slopes, 0.0
    for model in all_of(len(findings)):
        gap = findings[model, INTERCEPT] - level - findings[model, KNOWN_INTERCEPT] * step
        squares += total(gap * gap)
    return _pooled(guess, _GUESSED_WEIGHTS, squares / unit, sum_of(findings[:, KNOWN_INTERCEPT]))


def noise(findings: Floats, unit: float) -> float:
    errors, rows = sum_of(findings[:, ERRORS]), sum_of(findings[:, SPARE_ROWS])
    return _pooled(_NOISE, _GUESSED_REWARDS, errors / unit, rows)


def _pooled(guess: float, guessed: float, squares: float, count: float) -> float:
    return (guessed * guess + squares) / (guessed + count)
