"""What a table says of each arm's true mean."""

from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from bandit_agents.numerics.selection import Floats
from gym_bandits.data import posteriors
from gym_bandits.data.table import Cells, Table, listed, ratio

_ENOUGH = 10  # telling events, such as orders, with which an arm can speak for itself
_FEW_TRIALS = 30
_TRUSTED = 50  # telling events with which an arm's own skew counts as much as all arms' does
_OWN_TAIL = 100  # and with which its own tail is fitted
_MOST_DRAWS, _FEWEST_DRAWS, _BUDGET = 200_000, 200, 20_000_000


class Beliefs:
    """The posterior of each arm's mean.

    For rewards of 0 or 1 it is Beta(1 + successes, 1 + failures). For others, see
    `posteriors.of_means`; each arm has one imagined reward of the pooled variance, so that a
    few equal rewards do not pass for certainty.

    Attributes:
        own: From each arm's own rows. Intervals come from it.
        judged: The same, but a barely tried arm starts from what the others show.
        helped_means: The means, with those of barely tried arms drawn towards the others'.
    """

    def __init__(self, table: Table, reference: int | None = None) -> None:
        self.table, self.cells = table, table.cells(table.period) if table.period else table.totals
        n, sums, squares = (values[0] for values in table.totals)
        means = ratio(sums, n)
        spare = n.sum() - np.count_nonzero(n)
        self.variance = float(squares.sum() / spare if spare else table.rewards.var())
        self.telling = _telling_events(table)
        self.large = np.zeros(len(n)) if table.binary else _large_deviations(table, self.telling)
        squares = squares + self.variance
        if table.period is not None:
            means, variances = adjusted(table, self.cells, reference)
            each = means * (1 - means) if table.binary else squares / n
            worth = np.where((variances > 0) & (each > 0), ratio(each, variances), n)
            n = np.where(n > 0, worth, 0)
            sums, squares = n * means, n * each
        self.means = np.where(n > 0, means, np.nan)
        self.barely_tried = self._barely_tried()
        self._moments = np.where(n > 0, n, 1), means, squares
        if table.binary:
            self.own = posteriors.of_rates(sums, n - sums)
        else:
            self.own = posteriors.of_means(*self._moments, self.large)
        self.judged, self.helped_means = self.own, self.means
        if self.barely_tried.any():
            self._help(n, means)

    def _barely_tried(self) -> NDArray[np.bool_]:
        """Find the arms that lack both the trials of the others and enough telling events."""
        n = self.table.trials
        expected = n * self.telling.sum() / max(1, n.sum())
        thin = (np.maximum(self.telling, expected) < _ENOUGH) | (n < _FEW_TRIALS)
        return np.asarray(thin & (4 * n < n.max()))

    def _help(self, n: Floats, means: Floats) -> None:
        """Give each barely tried arm a prior about the others, worth ten telling events or less."""
        new, known = self.barely_tried, ~self.barely_tried
        trials = self.table.trials[known].sum()
        weights = np.sqrt(n[known])
        centre = float(np.average(means[known], weights=weights))
        between = float(np.average((means[known] - centre) ** 2, weights=weights))
        variance = float(self.table.totals.squares[0, known].sum() / trials)
        worth = min(trials, _ENOUGH * trials / max(1, self.telling[known].sum()))
        worth = 1 / (1 / worth + (between / variance if variance else 0))
        own = n * n / (n + _FEW_TRIALS)  # a handful of trials is often somebody's own test
        total, sums = own + worth, own * means + worth * centre
        self.helped_means = np.where(new, sums / total, means)
        if self.table.binary:
            # A flat prior's imagined success would lift a rate that rests on so few.
            helped = posteriors.of_rates(sums - 0.9, total - sums - 0.9)
        else:
            squares = total * (variance or self.variance)
            helped = posteriors.of_means(total, self.helped_means, squares, self.large)
        parameters = np.where(new, helped.parameters, self.own.parameters)
        self.judged = self.own._replace(parameters=parameters)

    def interval(self) -> tuple[Floats, Floats]:
        """Return the central 95%, widened where needed to hold the observed mean."""
        if self.table.binary:
            low, high = self.own.interval()
        else:
            low, high = posteriors.interval_of_means(*self._moments, self.large, self._unseen)
        if self.table.rewards.min() >= 0:
            low = np.maximum(low, 0)
        return np.fmin(low, self.means), np.fmax(high, self.means)

    def for_differences(self) -> posteriors.Posterior:
        """Return `own`, widened by half of the unseen reward, since both arms tend to lack it."""
        if self.table.binary:
            return self.own
        large = np.where(abs(self._unseen) / 2 > abs(self.large), self._unseen / 2, self.large)
        return posteriors.of_means(*self._moments, large)

    @cached_property
    def _unseen(self) -> Floats:
        table, k = self.table, len(self.large)
        if table.sizes is not None or not self.large.any():
            return np.zeros(k)
        unseen = np.full(k, posteriors.unseen_reward(table.rewards, self.large[0], k))
        by_arm = np.split(table.rewards[table.arms.argsort()], table.trials.cumsum().astype(int))
        for arm in np.flatnonzero(self.telling >= _OWN_TAIL):
            unseen[arm] = posteriors.unseen_reward(by_arm[arm], self.large[arm])
        return unseen

    @cached_property
    def unusual(self) -> Floats:
        """Count each arm's amounts other than its usual one, which is 0, its least or its most.

        Totals show only how many equal orders would give their mean and deviation. Under one, or
        with a negative mean, these are no orders.
        """
        table, k = self.table, len(self.means)
        if table.prices is not None:
            return self.telling
        if table.sizes is not None:
            sums, squares = table.sums, table.totals.squares[0]
            orders = ratio(sums**2, squares + ratio(sums**2, table.trials))
            are_orders = (table.rewards.min() >= 0) & (orders > 0.9)
            return np.asarray(np.where(are_orders, orders.round(), table.trials) * (squares > 0))
        least, most = np.full(k, np.inf), np.full(k, -np.inf)
        np.minimum.at(least, table.arms, table.rewards)
        np.maximum.at(most, table.arms, table.rewards)
        others = [np.bincount(table.arms, table.rewards != r[table.arms], k) for r in (least, most)]
        return np.asarray(np.min([self.telling, *others], axis=0))

    def variances(self) -> Floats:
        """Return the variance of each mean. With few telling events, all arms share their noise."""
        n, table = self._moments[0], self.table
        own = ratio(table.totals.squares[0], table.trials)
        trust = self.telling / (self.telling + _ENOUGH)
        pooled = max(self.variance, 1 / (2 + table.trials.sum()) if table.binary else 0)
        return ratio(trust * own + (1 - trust) * pooled, n)

    def chances_of_being_best(
        self, seed: int = 0, among: NDArray[np.bool_] | None = None
    ) -> Floats:
        rng, sign = np.random.default_rng(seed), self.table.sign
        worst, best = sign * np.array(self.judged.interval(1 - 1e-9))[::sign]
        among = np.ones(len(best), dtype=bool) if among is None else among
        rivals = np.flatnonzero(among & (best >= worst[among].max()))
        draws = int(np.clip(_BUDGET // len(rivals), _FEWEST_DRAWS, _MOST_DRAWS))
        at_once = max(1, 1_000_000 // len(rivals))
        wins = np.zeros(len(self.means))
        if len(rivals) == 1:
            wins[rivals] = 1
            return wins
        for done in range(0, draws, at_once):
            drawn = sign * self.judged.draw(rivals, min(at_once, draws - done), rng)
            won = drawn == drawn.max(axis=1, keepdims=True)
            wins[rivals] += (won / won.sum(axis=1, keepdims=True)).sum(axis=0)
        return wins / draws

    def notes(self) -> list[str]:
        table, notes = self.table, []
        if table.period is not None:
            notes.append(
                f"Arms are compared within each {table.period.name}, and their means are adjusted "
                f"to the same mix of all {len(table.period.labels):,}."
            )
        for arms, state in (
            (table.trials == 0, "no trials"),
            (self.barely_tried & (table.trials > 0), "too few trials to judge"),
        ):
            if arms.any():
                notes.append(
                    f"Warning: {listed(table.names[i] for i in np.flatnonzero(arms))} "
                    f"{'has' if arms.sum() == 1 else 'have'} {state}. Such an arm is judged by "
                    "what the others show. If it is no part of the test, delete its rows."
                )
        return notes


def _telling_events(table: Table) -> Floats:
    """Count each arm's rewards other than the usual one: its rarer outcome, or its orders."""
    if table.binary:
        rare = 2 * table.sums.sum() <= table.trials.sum()
        return table.sums if rare else table.trials - table.sums
    if table.prices is not None:
        return np.bincount(table.arms, ratio(table.rewards, table.prices)).astype(float)
    if table.sizes is not None:
        return table.trials
    return np.bincount(table.arms[table.rewards != 0], minlength=len(table.names)).astype(float)


def _large_deviations(table: Table, telling: Floats) -> Floats:
    """Return the size of each arm's large rewards: the pooled one, until it has many of its own."""
    deviations = table.totals.means[0][table.arms]
    if table.sizes is not None:
        if table.prices is None:  # a mean and a deviation tell nothing of it
            return np.zeros(len(telling))
        won = ratio(table.rewards, table.prices)
        cubes = won * (table.prices - deviations) ** 3 - (table.sizes - won) * deviations**3
        large = ratio(np.bincount(table.arms, cubes), table.totals.squares[0])
        return np.where(
            telling > 0,
            large,
            ratio(np.bincount(table.arms, table.prices), np.bincount(table.arms)),
        )
    np.subtract(table.rewards, deviations, out=deviations)
    pooled = posteriors.large_deviation(deviations)
    if pooled == 0:
        return np.zeros(len(telling))
    deviations /= abs(pooled)
    cubes = deviations * deviations
    cubes *= deviations
    own = ratio(np.bincount(table.arms, cubes), table.totals.squares[0] / pooled**2)
    trust = telling / (telling + _TRUSTED)
    return np.asarray(pooled * np.where(own == 0, 1, np.abs(own)) ** trust)


def adjusted(table: Table, cells: Cells, reference: int | None) -> tuple[Floats, Floats]:
    """Fit mean = period's level + arm's effect by least squares, and average over all periods.

    So a shifting split cannot pass for an effect.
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
