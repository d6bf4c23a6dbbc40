"""A person is one trial, and one who saw several arms is none."""

import re
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from gym_bandits.data.reading import vocabulary as usual
from gym_bandits.data.reading.options import NOBODY, Reading, TableError
from gym_bandits.data.reading.outcomes import event_kind
from gym_bandits.data.reading.people import PERSON
from gym_bandits.data.reading.times import label_orders
from gym_bandits.data.table import Rival, Table

_SEVERAL = re.compile(
    r"(multiple|multi|mixed|several|both)( (variant|variation|exposure|arm|group)s?)?"
)


def one_trial_each(table: Table, reading: Reading) -> Table:
    """Roll up each person's rows. A log in which arms were chosen row by row keeps its rows."""
    column = table.columns.get("reward", "")
    stream = bool(event_kind(column, reading))
    if table.people is None:
        if stream and usual.gist(column) in usual.EVENT_KINDS and reading.person != NOBODY:
            raise TableError(
                "a stream of events needs a column that says whose they are. If each row is one "
                f"visitor, add --person {NOBODY}",
                PERSON,
            )
        return table
    name, rows = table.columns["person"], len(table.arms)
    person, first = _people(table)
    if len(first) == rows and table.sizes is None:
        return replace(table, people=None)
    mixed = np.bincount(person, table.arms != table.arms[first][person]) > 0
    decisions = table.propensities is not None or table.features is not None
    by_row = mixed.any() if decisions else mixed[person].mean() > 0.5
    if reading.events_for and by_row and not stream:
        table.notes.append(
            f"{mixed.sum():,} values of {name!r} saw several arms, so arms were chosen for each "
            "row, and each row counts."
        )
        return table
    if mixed.mean() > 0.5:
        raise TableError(
            f"{mixed.sum():,} of the {len(first):,} values of {name!r} saw several arms, so a "
            "person cannot be one trial. If the arm was chosen anew for each row, make each row "
            "a trial",
            {"person": NOBODY},
        )
    rewards, how = _outcomes(table, reading, person, first)
    table.notes.append(
        f"Each {name!r} is one trial: {rows:,} rows were rolled up into {len(first):,}, {how}."
    )
    if mixed.any():
        table.notes.append(f"People left out because they saw several arms: {mixed.sum():,}.")
    kept = np.sort(first[~mixed])
    rolled = replace(
        table, rewards=rewards[person], sizes=None, squares=None, prices=None, people=None
    )
    return rolled.take(kept)


def _people(table: Table) -> tuple[Any, Any]:
    """Number each row's person, and find each one's earliest row. A row with no id is alone."""
    assert table.people is not None
    rows = np.arange(len(table.arms))
    person, ids = pd.factorize(np.where(table.people == 0, rows.astype(np.uint64), table.people))
    if table.period is not None and len(ids) < len(rows):
        rows = np.argsort(label_orders(table.period)[0][table.period.codes], kind="stable")
    return person, rows[np.unique(person[rows], return_index=True)[1]]


def _outcomes(table: Table, reading: Reading, person: Any, first: Any) -> tuple[Any, str]:
    """Money and counts add up, while times and scores are averaged."""
    sums = np.bincount(person, table.rewards)
    if table.binary:
        return (sums > 0).astype(float), "and any success counts"
    words = usual.words(table.outcome)
    # A person's total may have been written into each of that person's rows.
    repeated = table.sizes is None and bool((table.rewards == table.rewards[first][person]).all())
    additive = "value" in table.columns or (
        words & (usual.RESULTS | usual.TAKINGS | usual.PRICES) and not words & usual.READINGS
    )
    averaged = reading.averaged
    if averaged is None:
        averaged = repeated or (bool(words & usual.READINGS) and not additive)
        if repeated or not additive:
            question = (
                f"the verdict depends on whether each person's {table.outcome!r} is added up or "
                "averaged. Give one row for each person."
            )
            table.rivals.append(Rival({"averaged": not averaged}, question))
    if averaged:
        return sums / np.bincount(person, table.sizes).clip(1), "by their average"
    return sums, "by their sum"


def without_mixed_buckets(table: Table) -> Table:
    """Leave out a bucket such as $multiple or "a,b", which holds those who saw several arms."""
    names, buckets = set(table.names), []
    for i, name in enumerate(table.names if len(names) > 2 else ()):
        parts = {part.strip(" '\"") for part in re.split("[,;|]", name.strip("[]{}"))}
        named_so = _SEVERAL.fullmatch(usual.phrase(name))
        # A bare "multiple" or "both" may be an arm, but would then be as large as the others.
        bare = name.isalpha()
        small = named_so and 2 * table.trials[i] < np.delete(table.trials, i).max()
        if (len(parts) > 1 and parts <= names) or (named_so and (small or not bare)):
            buckets.append(i)
            table.notes.append(
                f"{name!r} is no arm: its {table.trials[i]:,.0f} trials saw several, and were "
                "left out."
            )
    return table.take(~np.isin(table.arms, buckets)) if buckets else table
