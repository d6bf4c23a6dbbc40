"""Noticing a table whose cells are all fine, but which does not mean what it was read as."""

import numpy as np
import pandas as pd

from bandit_agents.numerics.selection import Floats
from gym_bandits.data.reading import vocabulary as usual
from gym_bandits.data.reading.columns import FILE
from gym_bandits.data.reading.numbers import any_number
from gym_bandits.data.reading.options import NOBODY, Reading, TableError, flags
from gym_bandits.data.reading.vocabulary import gist, key
from gym_bandits.data.table import Column, Table, listed

_CROWD = 20  # a typical cell this large counts visitors, and not what one visitor did


def check(table: Table, reading: Reading) -> None:
    if table.sizes is None:
        _counts_as_events(table, reading)
    elif table.binary and table.people is None:
        _events_as_counts(table, table.sizes, reading)
    _summaries_as_arms(table)
    if stand_ins := [name for name in table.names if key(name) in usual.PLACEHOLDERS]:
        table.doubt(
            f"{listed(stand_ins)} was read as an arm, but exports write that where the arm is "
            "unknown. Delete its rows or rename it."
        )
    if reading.wide:
        _margins_as_rewards(table)
    for column in table.others:
        if _names_tests(table, column):
            table.doubt(
                f"the rows belong to {len(column.labels):,} values of {column.name!r}, which were "
                f"read as one test. Pick one, as in {where_flag(column, 0)}."
            )
        if reading.person is None and _names_people(table, column):
            table.doubt(
                f"the values of {column.name!r} repeat, and each keeps to one arm, as people do. "
                f"If they are people, pass {flags({'person': column.name})}, and otherwise "
                f"{flags({'person': NOBODY})}."
            )
        if column.name == FILE and len(table.names) == 1:
            raise TableError(f"all the files hold the one arm {table.names[0]!r}", {"arm": FILE})
    if len(table.names) == 1 and not reading.weighted:
        table.warn("the table has only one arm.")


def where_flag(column: Column, label: int) -> str:
    return flags({"where": f"{column.name}={column.labels[label]}"})


def _names_tests(table: Table, column: Column) -> bool:
    """A column called test may also just repeat the arm, or in a log be a flag or an outcome."""
    name = gist(column.name)
    if name not in usual.TESTS or len(column.labels) < 2:
        return False
    flag = name == "goal" or set(map(key, column.labels)) <= {"0", "1", "true", "false"}
    return _pairs(table, column) > len(column.labels) and not (flag and table.sizes is None)


def _names_people(table: Table, column: Column) -> bool:
    """A segment, or a number that repeats by chance, would soon turn up in another arm."""
    rows, values = len(table.arms), len(column.labels)
    if table.sizes is not None or "person" in table.columns or column.is_time or values <= _CROWD:
        return False
    crossings = (1 - ((table.trials / rows) ** 2).sum()) * min(values, rows - values)
    repeats = np.count_nonzero(np.bincount(column.codes) > 1)
    return bool(repeats > _CROWD and _pairs(table, column) - values < crossings / 5)


def _pairs(table: Table, column: Column) -> int:
    """Count the different pairs of an arm and a label."""
    return len(pd.unique(column.codes.astype(np.int64) * len(table.names) + table.arms))


def _counts_as_events(table: Table, reading: Reading) -> None:
    by_person = key(table.columns.get("person", "id")) != "id"  # a bare id may number any rows
    # A visitor's row may well count that visitor's sessions or page views.
    suspects = [c for c in table.others if not by_person or key(c.name) == "trials"]
    if sizes := next((column for column in suspects if _holds_trials(table, column)), None):
        _ignored_trials(table, sizes, reading)
    elif _rewards_are_totals(table, by_person):
        table.doubt(
            f"the values of {table.outcome!r} look like counts or averages, not events, but each "
            f"row was read as one trial. {reading.advice_on_totals}"
        )


def _numbers(column: Column) -> Floats:
    """Return the sample's numbers, which is enough to judge their size."""
    return np.array([any_number(text) for text in column.sample if text.strip()])


def _holds_trials(table: Table, column: Column) -> bool:
    """Does the column say how many trials each row stands for?"""
    name, rows, k = gist(column.name), len(table.arms), len(table.names)
    two_rows_each = rows <= 2 * k and table.binary and table.trials.min() == 2
    if column.is_time or not (name in usual.TRIALS or two_rows_each):
        return False
    sizes = _numbers(column)
    if not ((sizes > 1).any() and (sizes % 1 == 0).all()) or _numbers_rows(column, rows / k):
        return False
    if name == "trials" or (name == "n" and rows <= 2 * k):
        return True
    if name in ("count", "frequency", "freq") and (rows <= 2 * k or not table.binary):
        return True
    return float(np.median(sizes)) >= _CROWD and not (name == "total" and rows > 100)


def _numbers_rows(column: Column, rows_per_arm: float) -> bool:
    numbers = _numbers(column)
    if not column.labels and (np.diff(numbers) > 0).all():
        return True
    return (
        len(numbers) > 5 and numbers[0] <= 1 and 2 * len(column.labels or numbers) >= rows_per_arm
    )


def _rewards_are_totals(table: Table, by_person: bool) -> bool:
    rewards, most_rows = table.rewards, table.trials.max()
    if table.binary or len(rewards) > 1_000 * len(table.names):
        return False
    if most_rows == 1 or usual.names_a_rate(table.outcome):
        return True
    # A pivot table has one row for each arm and kind of outcome, and a report for each arm and day.
    grids = [
        column
        for column in table.others
        if len(column.labels) == most_rows and _pairs(table, column) == len(rewards) > most_rows
    ]
    daily = any(column.is_time for column in grids) and not by_person
    name = gist(table.outcome)
    if daily and name in usual.COUNTS | usual.MONEY:
        return True
    if (rewards % 1).any() or rewards.min() < 0 or np.median(rewards) < _CROWD:
        return False
    pivot = bool(grids) and most_rows <= 3
    return daily or pivot or (name in usual.TRIALS | usual.COUNTS and not by_person)


def _ignored_trials(table: Table, column: Column, reading: Reading) -> None:
    reward = table.columns["reward"]
    counts = usual.may_count(reward) and not (table.binary or (table.rewards % 1).any())
    cause = f"each row would count as one trial, though {column.name!r} says that it holds more"
    if reading.reward:
        table.doubt(f"{cause}: these look like counts, not events. {reading.advice_on_totals}")
    elif counts and not reading.events_for:
        raise TableError(cause, {"trials": column.name, "successes": reward})
    else:
        advice = f"{reading.advice_on_totals} If each row is one visitor, name its --reward"
        raise TableError(f"{cause}. {advice}")


def _events_as_counts(table: Table, sizes: Floats, reading: Reading) -> None:
    name, counted = table.outcome, table.rewards
    if counted.max() > 1 or sizes.max() <= 1 or not counted.any():
        return
    if len(counted) == 2 * len(table.names) and (table.sums == 1).all() and not (counted % 1).any():
        raise TableError(
            f"each arm has a row where {name!r} is 0 and one where it is 1, so the rows seem to "
            "count each outcome. Give each arm one row, with all its trials and its successes"
        )
    if counted.max() < 1 and sizes.max() >= _CROWD:
        table.doubt(f"{name!r} was read as counts, but all are below 1. Write a rate as 3.2%.")
    elif gist(name) in usual.EVENTS and not (reading.successes or reading.trials):
        raise TableError(
            f"{name!r} is 0 or 1 in every row, so it may not count successes among "
            f"{table.columns['trials']!r}. If it does, name both with --trials and --successes. "
            "If each row is one visitor, name the reward",
            {"reward": name},
        )


def _summaries_as_arms(table: Table) -> None:
    """Find summary rows under names that could also be an arm's, such as "All ads"."""
    trials, sums, names = table.trials, table.sums, np.array(table.names, dtype=object)
    if len(names) < 3:
        return
    hinted = np.array([usual.hints_at_a_sum(name) for name in names])
    if table.sizes is None:
        suspects = hinted & (trials == 1) & (np.median(trials) > 1)
    else:
        # A summary holds all the other arms again, and perhaps more that the export left out.
        rest = np.where(hinted, ~hinted @ trials, trials.sum() - trials)
        rest_sums = np.where(hinted, ~hinted @ sums, sums.sum() - sums)
        exact = (trials == rest) & np.isclose(sums, rest_sums, rtol=1e-9) & (trials > 0)
        large = hinted & (trials >= rest) & ((~hinted).sum() > 1)
        certain = large & (exact | [usual.says_total(name) for name in names])
        if certain.any():
            raise TableError(
                f"{names[certain][0]!r} is the sum of the other arms, or more; delete the summary "
                f"rows ({listed(names[large])}), or rename any that is an arm"
            )
        # Only a warning, since a control with half of the traffic can match the rest by chance.
        for name in names[exact & (sums > 0)]:
            table.warn(
                f"{name!r} equals the sum of the other arms. If it is their total, delete it."
            )
        suspects = large | [key(name) in usual.AVERAGES for name in names]
    if suspects.any():
        table.doubt(
            f"{listed(names[suspects])} was read as an arm, but looks like a summary. "
            "Delete it or rename it."
        )


def _margins_as_rewards(table: Table) -> None:
    """In a wide table, find a first column that counts the rows, or a last row that sums them."""
    first = table.rewards[table.arms == 0]
    if len(first) > 4 and (np.diff(first) == 1).all():
        raise TableError(f"the column {table.names[0]!r} counts the rows; name it id, or delete it")
    k = len(table.names)
    last, totals = table.rewards[-k:], table.sums[table.arms[-k:]]
    if len(first) > 4 and last.max() > table.rewards[:-k].max() and np.allclose(2 * last, totals):
        raise TableError("the last row is the sum of the others; delete it")
