"""A `Chooser` on a log: its arms and fields are the log's by name."""

import unicodedata
from collections.abc import Iterable, Sequence
from typing import Any

import pandas as pd

from bandit_agents import Chooser
from bandit_agents.core.building import reseed
from bandit_agents.serving.arms import Name
from bandit_agents.serving.backlog import Backlog
from bandit_agents.serving.encoding import Field
from bandit_agents.serving.rows import CATEGORY, GAP, TEXT
from bandit_common.errors import BadArgumentError
from gym_bandits.data.reading.labels import slips
from gym_bandits.data.reading.numbers import NOTHING, any_number
from gym_bandits.data.reading.options import column_list
from gym_bandits.data.reading.vocabulary import key
from gym_bandits.data.table import Table, listed
from gym_bandits.envs.sharing import Shared


def to_read(entries: Iterable[Any], features: str | Sequence[str] | None) -> dict[str, Any]:
    """Return the keywords of a `Reading`. A chooser's fields are features, named or not."""
    choosers = [entry for entry in entries if isinstance(entry, Chooser)]
    sorts = {name: sort for each in choosers for name, sort in each._layout.context.sorts.items()}
    others = [name for name in column_list(features) if key(name) not in map(key, sorts)]
    return {"features": [*sorts, *others], "sorts": sorts if choosers else None}


class OnLog:
    """A copy of a chooser as it now is.

    Attributes:
        arms: By the log's spelling, each of its arms, retired ones included.
        contexts: The log's columns that it is shown.
    """

    def __init__(self, chooser: Chooser, table: Table) -> None:
        self.chooser = chooser = chooser._copy()
        self.arms = _by_spelling(chooser._arms.names, table)
        self.contexts = pd.DataFrame(index=range(len(table.arms)))
        agent, fields = chooser.agent, chooser._layout.context.fields
        if table.fields is not None and fields:
            self.contexts = pd.DataFrame({n: _respelled(n, f, table) for n, f in fields.items()})
        elif table.fields is not None and agent.t == 0 and (chooser._auto or agent._needs_context):
            self.contexts = table.fields


def _respelled(name: str, field: Field, table: Table) -> "pd.Series[Any]":
    """A file may have NA for a gap, and a column of digits with a gap has 7.0 for 7."""
    assert table.fields is not None
    column, known = table.fields[name].reset_index(drop=True), field.places.keys()
    if field.sort not in (TEXT, CATEGORY):
        return column
    spellings = dict.fromkeys(NOTHING, GAP) | {f"{t}.0": t for t in known if t.isdigit()}
    column = column.map(lambda t: t if t in known else spellings.get(t, t)).astype("category")
    ours, theirs = sorted(known - {GAP}), sorted(set(column.cat.categories) - {GAP})
    absent = sorted(set(ours) - set(theirs))
    for own, other in slips(absent + theirs):
        if own in absent and other not in known and len(own) > 1:
            raise ValueError(
                f"{table.source}: the chooser knows {name} {own!r}, which the log seems to spell "
                f"{other!r}. Spell it as the chooser was given it"
            )
    if ours and theirs and not field.met and known.isdisjoint(theirs):
        table.warn(f"the chooser knows {name} as {listed(ours)}, and the log has {listed(theirs)}.")
    return column


def _by_spelling(names: list[Name], table: Table) -> dict[str, Name]:
    """A number may have been written as 1 or as 1.0."""
    by_number = {any_number(text): text for text in table.names}
    spelled: dict[str, Name] = {}
    for name in names:
        text = unicodedata.normalize("NFC", str(name).strip())
        text = text if isinstance(name, str) or text in table.names else by_number.get(name, text)
        if text in spelled:
            raise BadArgumentError(
                f"a log cannot tell the arms {spelled[text]!r} and {name!r} apart"
            )
        spelled[text] = name
    return spelled


class Replayer:
    """A chooser as an agent of the loop, whose observation is the number of the event."""

    _needs_python = True

    def __init__(self, chooser: Chooser, table: Table) -> None:
        on_log = OnLog(chooser, table)
        self.chooser, self.fields = on_log.chooser, list(on_log.contexts)
        self.columns = Shared(column.to_numpy() for _, column in on_log.contexts.items())
        self.actions = {on_log.arms[n]: a for a, n in enumerate(table.names) if n in on_log.arms}
        if unseen := [str(name) for name in self.chooser.arms if name not in self.actions]:
            raise ValueError(
                f"{table.source}: the log never shows the chooser's {listed(unseen)}; it has "
                f"{listed(table.names, 10)}"
            )

    def __repr__(self) -> str:
        return repr(self.chooser)

    def reset(self, seed: int) -> None:
        reseed(self.chooser.agent, seed)

    def act(self, obs: int) -> int:
        self.chooser._backlog = Backlog()  # an event that does not match is no decision
        self.context = {n: each[obs] for n, each in zip(self.fields, self.columns, strict=True)}
        self.arm, self.chance = self.chooser.decide(self.context)
        return self.actions[self.arm]

    def observe(self, action: int, reward: float) -> None:
        self.chooser.observe(self.arm, reward, self.context, self.chance)
