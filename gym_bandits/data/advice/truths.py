"""What a simulation of a table needs: each arm's outcomes, and the means that might be true."""

import numpy as np
from scipy import special

from bandit_agents.numerics.selection import Floats
from gym_bandits.data.advice.beliefs import Beliefs
from gym_bandits.data.table import Table, ratio

_MOST_DRAWS, _FEWEST_DRAWS, _BUDGET = 10_000, 10, 1_000_000
_SPREADS = 60


def plausible_means(beliefs: Beliefs) -> Floats:
    """Return draws of all arms' means from their joint posterior, one in each row.

    Drawn apart, equal arms would differ by their luck twice over, and a bandit would gain from
    that. So the arms share a normal prior, whose centre and spread are unknown too. The spread is
    log-uniform, from a tenth of a standard error to three times the range of the means.
    """
    means, variances = beliefs.helped_means, beliefs.variances()
    scale = float(np.sqrt(variances.min()))
    if scale == 0:
        return means[None]
    rng, k = np.random.default_rng(0), len(means)
    seen, noise = (means - means.mean()) / scale, variances / scale**2
    spreads = np.geomspace(0.1, 3 * max(1, np.ptp(seen)), _SPREADS) ** 2
    centres, precisions, fits = np.array([_fit(seen, noise + spread) for spread in spreads]).T
    draws = int(np.clip(_BUDGET // k, _FEWEST_DRAWS, _MOST_DRAWS))
    which = rng.choice(_SPREADS, (draws, 1), p=special.softmax(fits))
    centre = rng.normal(centres[which], precisions[which] ** -0.5)
    trust = spreads[which] / (spreads[which] + noise)
    drawn = rng.normal(centre + trust * (seen - centre), np.sqrt(trust * noise))
    return np.asarray(means.mean() + scale * drawn)


def _fit(seen: Floats, variances: Floats) -> tuple[float, float, float]:
    """Return the likeliest centre, its precision, and the log likelihood of these variances."""
    precision = (1 / variances).sum()
    centre = (seen / variances).sum() / precision
    misfit = ((seen - centre) ** 2 / variances + np.log(variances)).sum() + np.log(precision)
    return centre, precision, -misfit / 2


def outcomes_by_arm(table: Table) -> tuple[Floats, list[int]]:
    """Return one arm's outcomes after another's, and how many each has.

    Totals of amounts are turned into evenly spaced quantiles: of their prices, or of a normal.
    """
    k = len(table.names)
    if table.binary:
        return np.tile([0.0, 1.0], k), [2] * k
    if table.sizes is None:
        return table.rewards[np.argsort(table.arms, kind="stable")], table.trials.astype(
            int
        ).tolist()
    size = int(np.clip(_BUDGET // k, _FEWEST_DRAWS, _MOST_DRAWS))
    if table.prices is None:
        scores = special.ndtri((np.arange(size) + 0.5) / size)
        deviations = np.sqrt(ratio(table.totals.squares, table.trials - 1)).T
        return (table.totals.means.T + deviations * scores / scores.std()).ravel(), [size] * k
    won, outcomes = ratio(table.rewards, table.prices), np.zeros((k, size))
    for arm, rows in enumerate(
        np.split(table.arms.argsort(), np.bincount(table.arms).cumsum())[:k]
    ):
        ranks = np.arange(size) * table.trials[arm] / size
        outcomes[arm] = np.append(table.prices[rows], 0)[
            won[rows].cumsum().searchsorted(ranks, "right")
        ]
    return outcomes.ravel(), [size] * k
