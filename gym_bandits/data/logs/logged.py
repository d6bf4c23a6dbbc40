"""A log as a problem for the loop: replay by rejection (Li, Chu, Langford & Wang, WSDM 2011)."""

import math
from typing import Any

import numpy as np

from bandit_agents.numerics.selection import Floats
from gym_bandits.data.table import Table
from gym_bandits.envs import audit

_ENDED = math.inf  # in place of a gap, which a log does not know


def _shared(values: Any) -> Any:
    view = values.view()
    view.flags.writeable = False
    return view


class Log:
    """A step moves on to the next event of the arm, and pays NaN when there is none left.

    In a uniform log that gives the same histories as asking the agent at every event, for 1/k
    of the work. Another log becomes uniform when each event counts only with its chance in `kept`.
    """

    rng: np.random.Generator

    def __init__(self, table: Table, rewards: Floats, kept: Floats) -> None:
        self.arms, self.rewards, self.kept = map(_shared, (table.arms, rewards, kept))
        self.no_context, self.no_audit = np.ones(1), audit.blank(0)
        self.shuffled = False
        self.event, self.stride, self.left = -1, 1, 0

    def start(self) -> None:
        """To shuffle, walk round the log in strides that reach each event once."""
        events = self.left = len(self.arms)
        self.event, self.stride = -1, 1
        if self.shuffled:
            self.event = int(self.rng.random() * events)
            self.stride = 1 + int(self.rng.random() * (events - 1))
            while math.gcd(self.stride, events) > 1:
                self.stride -= 1

    def advance(self) -> bool:
        """Move to the next event that counts, if there is one."""
        while self.left > 0:
            self.left -= 1
            self.event += self.stride
            if self.event >= len(self.arms):
                self.event -= len(self.arms)
            if len(self.kept) == 0 or self.rng.random() < self.kept[self.event]:
                return True
        return False

    def next_round(self) -> tuple[Any, None]:
        return self.no_context, None

    def audit_of_run(self) -> Floats:
        return self.no_audit

    def step(self, action: int) -> tuple[float, float]:
        while self.advance():
            if self.arms[self.event] == action:
                return float(self.rewards[self.event]), 0.0
        return math.nan, _ENDED


class LogWithContexts(Log):
    """Each event is a step, which pays NaN unless the agent picks the logged arm."""

    def __init__(self, table: Table, rewards: Floats, kept: Floats) -> None:
        super().__init__(table, rewards, kept)
        self.features, self.ended = _shared(table.features), False

    def next_round(self) -> tuple[Any, None]:
        self.ended = not self.advance()
        return self.features[self.event].astype(np.float64), None

    def step(self, action: int) -> tuple[float, float]:
        if self.ended:
            return math.nan, _ENDED
        return float(self.rewards[self.event]) if self.arms[self.event] == action else math.nan, 0.0
