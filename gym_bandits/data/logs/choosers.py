"""A `Chooser` on a log: its arms and fields are the log's by name."""

import copy
import unicodedata
from collections.abc import Iterable, Sequence
from typing import Any

import pandas as pd

from bandit_agents import Chooser
from bandit_agents.core.building import reseed
from bandit_agents.serving.arms import Name
from bandit_agents.serving.backlog import Backlog
from bandit_common.errors import BadArgumentError
from gym_bandits.data.reading.numbers import any_number
from gym_bandits.data.reading.options import column_list
from gym_bandits.data.reading.vocabulary import key
from gym_bandits.data.table import Table, listed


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
        with chooser._lock:
            self.chooser = chooser = copy.deepcopy(chooser)
        self.arms = _by_spelling(chooser._arms.names, table)
        self.contexts = pd.DataFrame(index=range(len(table.arms)))
        agent, fields = chooser.agent, list(chooser._layout.context.fields)
        if table.fields is not None and fields:
            self.contexts = table.fields[fields]
        elif table.fields is not None and agent.t == 0 and (chooser._auto or agent._needs_context):
            self.contexts = table.fields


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
    """A chooser as an agent of the loop, whose observations are rows of the log's fields."""

    _needs_python = True

    def __init__(self, chooser: Chooser, table: Table) -> None:
        on_log = OnLog(chooser, table)
        self.chooser, self.fields = on_log.chooser, list(on_log.contexts)
        self.actions = {on_log.arms[n]: a for a, n in enumerate(table.names) if n in on_log.arms}
        if unseen := [str(name) for name in self.chooser.arms if name not in self.actions]:
            raise ValueError(
                f"{table.source}: the log never shows the chooser's {listed(unseen)}; it has "
                f"{listed(table.names, 10)}"
            )
        self.decision: tuple[Name, float] = "", 1.0

    def __repr__(self) -> str:
        return repr(self.chooser)

    def reset(self, seed: int) -> None:
        reseed(self.chooser.agent, seed)

    def act(self, obs: Any) -> int:
        self.chooser._backlog = Backlog()  # an event that does not match is no decision
        self.decision = self.chooser.decide({name: obs[name] for name in self.fields})
        return self.actions[self.decision[0]]

    def observe(self, action: int, reward: float, obs: Any) -> None:
        arm, chance = self.decision
        self.chooser.observe(arm, reward, {name: obs[name] for name in self.fields}, chance)
