"""Refusing a log that `replay` or `evaluate` would misread."""

import math

import numpy as np
from scipy import special, stats

from bandit_agents.numerics.selection import Floats
from gym_bandits.data.advice.judging import read_settled
from gym_bandits.data.reading.options import Data, Reading
from gym_bandits.data.table import Table

_FALSE_ALARM = 1e-4  # the chance of refusing a good log, for each test
_NEGLIGIBLE = 0.05  # Cohen's w: a split of 52.5 to 47.5
# Real uniform logs repeat an arm in adjacent rows, as when a page is reloaded, so their counts
# vary more than those of independent draws: 1.3 times as much in the Open Bandit Dataset.
_CLUMPING = 1.5


def read_log(data: Data, reading: Reading) -> Table:
    table = read_settled(data, reading)
    table.refuse_if_in_doubt()
    if table.propensities is not None:
        _check_propensities(table)
    return table


def _check_propensities(table: Table) -> None:
    """Σ 1/propensity over an arm's rows cannot be much more than the number of events."""
    assert table.propensities is not None
    inverses, events = 1 / table.propensities, len(table.arms)
    sums = np.bincount(table.arms, inverses)
    errors = np.sqrt(np.bincount(table.arms, inverses**2))
    # Too little may mean that the arm was often out of reach; too much has no such excuse.
    excess = (sums - 1.1 * events) / errors
    if excess.max() > stats.norm.isf(_FALSE_ALARM / len(sums)) * _CLUMPING**0.5:
        arm = excess.argmax()
        raise ValueError(
            f"{table.source}: {table.names[arm]!r} was shown {sums[arm] / events:.2g} times as "
            "often as its propensities say. They must be the chance of the arm that was shown"
        )


def check_thinned(table: Table, kept: Floats) -> None:
    """Thinning gives each arm the same share, unless some were not always on offer."""
    counts = np.bincount(table.arms, kept)
    usual, arm = float(np.median(counts)), counts.argmin()
    if (
        0.9 * usual - counts[arm]
        > stats.norm.isf(_FALSE_ALARM / len(counts)) * (_CLUMPING * usual) ** 0.5
    ):
        raise ValueError(
            f"{table.source}: {table.names[arm]!r} was shown far less than its propensities say, "
            "as if it were not always available. Replay needs every arm at every event; keep "
            "such events with --where, or score a fixed policy with evaluate --available"
        )


def check_uniform(table: Table) -> None:
    """Test the arms' shares in the whole log, and then in up to 20 stretches of it."""
    events, k = len(table.arms), len(table.names)
    for parts in sorted({1, min(20, max(1, events // (5 * k)))}) if k > 1 else ():
        counts = np.array([np.bincount(a, minlength=k) for a in np.array_split(table.arms, parts)])
        shares = counts / counts.sum(axis=1, keepdims=True)
        statistic, freedom = stats.chisquare(counts, axis=1).statistic.sum(), parts * (k - 1)
        plain = statistic - freedom > _NEGLIGIBLE**2 * events
        if plain and stats.chi2.sf(statistic / _CLUMPING, freedom) < _FALSE_ALARM:
            part, arm = np.unravel_index(np.abs(shares - 1 / k).argmax(), shares.shape)
            where = f"part {part + 1} of {parts} of the log" if parts > 1 else "the events"
            raise ValueError(
                f"{table.source}: the arms were not chosen uniformly at random. "
                f"{table.names[arm]!r} has {shares[part, arm]:.1%} of {where}, not {1 / k:.1%}. "
                "Replay needs a log in the order of time that is uniform, or whose --propensity "
                "is known; compare --data does not"
            )


def check_unsorted(table: Table) -> None:
    """Refuse rewards in rising or falling order, unless they could be so by chance."""
    earlier, later = table.rewards[:-1], table.rewards[1:]
    if (earlier <= later).all() or (earlier >= later).all():
        ties = np.unique(table.rewards, return_counts=True)[1]
        log_orders = special.gammaln(ties.sum() + 1) - special.gammaln(ties + 1).sum()
        if 2 * math.exp(-log_orders) < _FALSE_ALARM:
            raise ValueError(
                f"{table.source}: the rows are sorted by reward. "
                "Replay needs them in the order of time; compare --data does not"
            )
