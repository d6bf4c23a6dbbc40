"""Noticing rows that should not have been added up, and naming the column that shows it."""

import numpy as np
import pandas as pd
from scipy import stats

from bandit_agents.numerics.selection import Floats
from gym_bandits.data.checks.misreadings import where_flag
from gym_bandits.data.reading import vocabulary as usual
from gym_bandits.data.reading.numbers import any_number
from gym_bandits.data.reading.options import flags
from gym_bandits.data.reading.vocabulary import gist, key
from gym_bandits.data.table import Cells, Column, Table, listed, ratio

_FALSE_ALARM = 1e-4  # of a shifting split, or a shifting level
_REVERSAL = 0.025  # a bound reached only if the arms are equal in all groups but one
_PLAIN_SHIFT = 0.2  # Cohen's w: a split that goes from 60:40 to 40:60
_MOST_CELLS = 2_000_000
_MOST_RIVALS = 50
_UNLIKELY_TWICE = 100  # trials, from which two rows are seldom equal by chance


def check(table: Table, replayed: bool = False) -> None:
    """Add notes to the table. A log that is `replayed` keeps its order, and has no periods."""
    rows, k = len(table.arms), len(table.names)
    if rows == k:
        return
    if table.sizes is not None and table.period is None:
        table.notes.append(f"The {rows:,} rows were added up into {k:,} arms.")
    columns = [column for column in table.others if _parts_rows(column, table)]
    if _repeated_rows(table, columns):
        return
    for column in columns:
        if len(column.labels) * k > _MOST_CELLS:
            continue
        cells = table.cells(column)
        if _repeats_the_rest(table, column, cells) or k == 1:
            continue
        _shifting_split(table, column, cells, replayed)
        if not (replayed and column.is_time):
            _reversal(table, column, cells, len(columns), replayed)
    if table.period is not None and k > 1 and len(table.period.labels) * k <= _MOST_CELLS:
        _reversal(table, table.period, table.cells(table.period), len(columns) + 1, False)


def segments(table: Table) -> list[Column]:
    """Return the columns of text, such as the device, by which totals are split."""
    texts = [] if table.sizes is None else [c for c in table.others if not _numeric(c)]
    return [column for column in texts if _parts_rows(column, table) and not column.is_time]


def _numeric(column: Column) -> bool:
    return not any(np.isnan(any_number(label)) for label in column.labels[:50] if label)


def _parts_rows(column: Column, table: Table) -> bool:
    """Tell a column that sorts rows into groups from one that measures what happened."""
    name, groups = gist(column.name), len(column.labels)
    if groups < 2 or usual.names_a_measure(column.name):
        return False
    if column.is_time:
        return table.sizes is not None or not usual.follows_the_trial(column.name)
    numeric = _numeric(column)
    if table.sizes is not None and not numeric:
        return groups < len(table.arms)
    if 2 * groups > len(table.arms) or set(name.split()) & usual.RESULTS:
        return False
    if _is_an_outcome(table, column):
        return False
    return not numeric or groups <= 12 or bool((np.diff(column.codes.astype(int)) >= 0).all())


def _is_an_outcome(table: Table, column: Column) -> bool:
    """A column such as the plan bought tells exactly which events paid."""
    paying = ratio(np.bincount(column.codes, table.rewards != 0), np.bincount(column.codes))
    return table.sizes is None and set(paying) == {0, 1}


def _repeated_rows(table: Table, columns: list[Column]) -> bool:
    """Look for dated totals that are there twice, as when two exports overlap."""
    columns = [*filter(None, [table.period]), *columns]
    if table.sizes is None or not any(column.is_time for column in columns):
        return False
    known = [column.codes for column in [*columns, *table.others] if column.labels]
    rows = pd.DataFrame(dict(enumerate([table.arms, table.sizes, table.rewards, *known])))
    repeats = int((rows.duplicated() & (table.sizes >= _UNLIKELY_TWICE)).sum())
    if repeats > 1:
        names = listed(column.name for column in columns)
        table.doubt(
            f"{repeats:,} rows repeat earlier ones in their arm, their totals and {names}, "
            "and were counted again. Delete them, or give one row of totals for each arm."
        )
    return repeats > 1


def _repeats_the_rest(table: Table, column: Column, cells: Cells) -> bool:
    """Find a group such as "All devices", which holds the other groups' trials again."""
    i = int(cells.trials.sum(axis=1).argmax())
    if table.sizes is None or (
        len(column.labels) < 3 and not usual.hints_at_a_sum(column.labels[i])
    ):
        return False
    halves = (2 * cells.trials[i] == table.trials) & np.isclose(2 * cells.sums[i], table.sums)
    if halves.all() or key(column.labels[i]).split()[:1] == ["all"]:
        table.doubt(
            f"{column.labels[i]!r} in {column.name!r} seems to sum up the other rows, so trials "
            f"were counted twice. Pick it alone with {where_flag(column, i)}."
        )
        return True
    return False


def _shifting_split(table: Table, column: Column, cells: Cells, replayed: bool) -> None:
    n, total = cells.trials, table.trials.sum()
    groups = n.sum(axis=1, keepdims=True)
    expected = groups * ratio(table.trials, total)
    if table.period is not None:  # a shift from period to period is allowed for
        within = table.cells(table.period).trials
        shares = ratio(within, within.sum(axis=1, keepdims=True))[table.period.codes]
        sizes = 1 if table.sizes is None else table.sizes
        expected = np.array([np.bincount(column.codes, sizes * share) for share in shares.T]).T
    statistic = ratio((n - expected) ** 2, expected).sum()
    freedom = (len(n) - 1) * (n.shape[1] - 1)
    if stats.chi2.sf(statistic, freedom) >= _FALSE_ALARM:
        return
    # A column that all but repeats the arm, such as the page that it showed, is no alarm.
    mirrored = ratio(n.max(axis=1).sum(), total) > 0.97 and not column.is_time
    plain = statistic - freedom > 0.99 * _PLAIN_SHIFT**2 * total and not mirrored
    # An unknown column of numbers is as likely an effect of the arm as a cause.
    causal = column.is_time or not _numeric(column)
    biased = (causal or plain) and _bias(table, cells, n - expected)
    apart = plain and (n > 0).sum(axis=1).max() == 1
    if not (biased or apart):
        return
    group, arm = np.unravel_index(np.abs(n - expected).argmax(), n.shape)
    here = ratio(n[group, arm], groups[group, 0])
    elsewhere = ratio(table.trials[arm] - n[group, arm], total - groups[group, 0])
    if apart:
        advice = "No two arms ran side by side, so their times are compared as much as they are."
    elif replayed:
        advice = "Replay needs the same split everywhere, or the --propensity of each event."
    else:
        advice = f"Compare the arms within each with {flags({'period': column.name})}."
    table.doubt(
        f"the split shifts along {column.name!r}: {table.names[arm]!r} has {here:.0%} of "
        f"{column.labels[group]!r} and {elsewhere:.0%} of the rest. {advice}"
    )


def _bias(table: Table, cells: Cells, excess: Floats) -> bool:
    """Do the groups differ within arms, by enough to move an arm's mean half a standard error?"""
    n, squares = cells.trials, table.totals.squares.sum()
    variance = ratio(squares, table.trials.sum())
    residuals = (cells.sums - n * table.totals.means).sum(axis=1)
    between = ratio(squares - cells.squares.sum(), variance)
    freedom = max(1, int(np.count_nonzero(n) - np.count_nonzero(table.trials)))
    along = ratio(ratio(residuals**2, n.sum(axis=1)).sum(), variance)
    differ = (
        min(stats.chi2.sf(between, freedom), stats.chi2.sf(along, len(n) - 1)) < 10 * _FALSE_ALARM
    )
    moved = np.abs(cells.pooled(axis=1).means @ excess)
    return bool(differ and (moved > 0.5 * np.sqrt(variance * table.trials)).any())


def _reversal(table: Table, column: Column, cells: Cells, tests: int, replayed: bool) -> None:
    """Gail and Simon's test: is the leader plainly ahead in some groups and behind in others?"""
    scores = np.where(
        table.trials * 20 >= table.trials.max(), table.sign * table.totals.means[0], -np.inf
    )
    leader, *rivals = np.argsort(-scores, kind="stable")[: 1 + _MOST_RIVALS]
    first, rest = cells.of([leader]), cells.of(rivals)
    n = first.trials + rest.trials
    weights, gaps = ratio(first.trials * rest.trials, n), table.sign * (first.means - rest.means)
    variances = ratio(first.squares + rest.squares + weights * gaps**2, n)
    # The floor keeps one lucky reward in a small cell from passing for a reversal.
    floor = ratio(np.sqrt(variances) * 0.5 * table.binary, np.sqrt(weights) * variances)
    z = np.sign(gaps) * np.maximum(0, np.abs(gaps) * np.sqrt(ratio(weights, variances)) - floor)
    weaker = np.minimum((z.clip(0) ** 2).sum(axis=0), (z.clip(max=0) ** 2).sum(axis=0))
    j = int(weaker.argmax())
    shared = np.count_nonzero(weights[:, j])
    freedoms = np.arange(1, shared)
    chance = stats.binom.pmf(freedoms, shared - 1, 0.5) @ stats.chi2.sf(weaker[j], freedoms)
    if shared < 2 or chance >= _REVERSAL / (tests * len(rivals)):
        return
    ahead, behind = int(z[:, j].argmax()), int(z[:, j].argmin())
    warning = (
        f"the arms' order differs along {column.name!r}: {table.names[leader]!r} beats "
        f"{table.names[rivals[j]]!r} in {column.labels[ahead]!r}, but loses in "
        f"{column.labels[behind]!r}. Look at one alone with {where_flag(column, behind)}"
    )
    if replayed or column is table.period:
        table.warn(f"{warning}.")
    else:
        table.doubt(f"{warning}, or at their average with {flags({'period': column.name})}.")
