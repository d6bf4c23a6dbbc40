"""Comparing arms within each period, so that a shifting split cannot pass for an effect."""

import numpy as np

from bandit_agents.numerics.selection import Floats
from gym_bandits.data.table import Cells, Table, ratio


def adjusted(table: Table, cells: Cells, reference: int | None) -> tuple[Floats, Floats]:
    """Fit mean = period's level + arm's effect by least squares, and average over all periods.

    Return those means and their variances. The variances add up to that of each arm's
    difference from `reference`, or from the leader, so the means can be taken as independent.
    """
    n, tried = cells.trials, table.trials > 0
    shares = ratio(n, n.sum(axis=1, keepdims=True))
    links = n.T @ shares
    periods = cells.pooled(axis=1)
    solver = np.linalg.pinv(np.diag(table.trials) - links, rcond=1e-13, hermitian=True)
    effects = solver @ (cells.sums - n * periods.means[:, None]).sum(axis=0)
    means = effects + (table.sums.sum() - table.trials @ effects) / table.trials.sum()

    # The variance of each cell's sum, with one imagined reward of its period's variance.
    noise = (cells.squares + ratio(periods.squares, periods.trials)[:, None]) * (n > 0)
    mixed = noise.T @ shares
    scatter = np.diag(noise.sum(axis=0)) - mixed - mixed.T + (shares.T * noise.sum(axis=1)) @ shares
    covariance = solver @ scatter @ solver
    if reference is None:
        reference = int(np.where(tried, table.sign * means, -np.inf).argmax())
    gaps = covariance.diagonal() + covariance[reference, reference] - 2 * covariance[reference]
    alone = ratio(noise.sum(axis=0), table.trials**2)
    rivals = tried & (np.arange(len(means)) != reference)
    own = alone[reference] * min(ratio(gaps, alone + alone[reference])[rivals], default=1)
    variances = np.where(rivals, np.maximum(gaps - own, 0), own)
    return (means.clip(0, 1) if table.binary else means), variances
