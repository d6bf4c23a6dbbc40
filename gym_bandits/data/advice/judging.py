"""Reading a test so that its verdict can be trusted: one reading, and the planned split."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from scipy import stats

from bandit_agents.numerics.selection import Floats
from bandit_common import checks
from bandit_common.errors import BadArgumentError
from gym_bandits.data.advice.beliefs import Beliefs
from gym_bandits.data.advice.verdict import Verdict, verdict, withheld
from gym_bandits.data.checks import read_trials
from gym_bandits.data.reading.options import Data, Reading, TableError
from gym_bandits.data.table import Table, listed, ratio

_MISMATCH = 0.001  # the chance that a split that went as planned is taken for another


class Judged(NamedTuple):
    beliefs: Beliefs
    verdict: Verdict
    plan: Floats  # each arm's planned share
    fits: bool  # whether the split is the planned one, or need not be
    notes: list[str]


def judge(
    data: Data, reading: Reading, split: Mapping[Any, float] | None, control: object = None
) -> Judged:
    table = read_settled(data, reading)
    base = None if control is None else table.number_of(control, "control")
    beliefs, plan = Beliefs(table, base), _plan(table, split)
    found, notes = verdict(beliefs, base), table.notes + beliefs.notes()
    mismatch = _mismatch(table, plan) if table.period is None or split is not None else None
    if table.doubts:
        found = withheld(beliefs, "settle the warnings below before acting on this table")
    elif mismatch:
        found = withheld(beliefs, f"the split is not the planned one, as {mismatch}")
        notes.append(
            "If the split changed over time, a verdict needs a row for each date and arm"
            + (
                ", and no --split. "
                if split
                else ". If it was planned so, give its shares with --split. "
            )
            + "Otherwise some trials were lost or counted twice, which can fake a winner."
        )
    elif found.thin:
        notes.append("Warning: the data are too thin to tell the arms apart.")
    return Judged(beliefs, found, plan, not mismatch, notes)


def read_settled(data: Data, reading: Reading) -> Table:
    """Read the table, and doubt or refuse it if another fair reading has another winner."""
    table = read_trials(data, reading)
    for rival in () if table.doubts else table.rivals:
        try:
            other = read_trials(data, replace(reading, **rival.changes))
        except TableError:  # so it is no fair reading
            continue
        if verdict(Beliefs(other)).winner == verdict(Beliefs(table)).winner:
            continue
        if rival.remedy:
            raise TableError(f"{table.source}: {rival.question}", rival.remedy)
        table.doubt(rival.question)
    return table


def _plan(table: Table, split: Mapping[Any, float] | None) -> Floats:
    k = len(table.names)
    if split is None:
        return np.full(k, 1 / k)
    if not hasattr(split, "items"):
        raise BadArgumentError(
            f"split must be a dict such as {{'old': 0.9, 'new': 0.1}}, not {split!r:.80}", "split"
        )
    shares = np.zeros(k)
    for arm, share in split.items():
        shares[table.number_of(arm, "split")] = checks.number(f"the share of {arm!r}", share, 1e-9)
    if not shares.all():
        left = listed(table.names[i] for i in np.flatnonzero(shares == 0))
        raise BadArgumentError(f"the split gives no share to {left}", "split")
    total = shares.sum()
    if (shares % 1).any() and min(abs(total - 1), abs(total / 100 - 1)) > 0.011:
        raise BadArgumentError(f"the shares of the split add up to {total:g}, not to 1", "split")
    return ratio(shares, total)


def _mismatch(table: Table, plan: Floats) -> str | None:
    """The χ² test for a sample ratio mismatch."""
    total = table.trials.sum()
    excess = (table.trials - total * plan) ** 2 / np.maximum(total * plan, 1e-300)
    if len(plan) == 1 or stats.chi2.sf(excess.sum(), len(plan) - 1) >= _MISMATCH:
        return None
    arm = int(excess.argmax())
    share, digits = (
        table.trials[arm] / total,
        1 + (abs(table.trials[arm] / total - plan[arm]) < 0.002),
    )
    return (
        f"{table.names[arm]!r} has {share:.{digits}%} of the trials and not {plan[arm]:.{digits}%}"
    )
