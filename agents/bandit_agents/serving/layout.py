"""What a chooser's agent is shown: a context, or each arm's features and name beside it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from bandit_agents.core.base import Agent
from bandit_agents.numerics.selection import Floats
from bandit_agents.serving.agents import can_widen, learns_units
from bandit_agents.serving.encoding import TABLE_VALUES, Encoding
from bandit_agents.serving.rows import NUMBER, TEXT, Column, Rows

_FEW, _FEWEST_FLAGS, _MOST_FLAGS = 10, 16, 200  # values of a field
_WIDEST, _WEIGHTS = 1_000, 10_000_000  # the d and the k·d² up to which flags leave a step quick
_SPARE, _LEAST_SPARE, _MOST_SPARE = 128, 4, 32  # flags, in all and in a field, if d is fixed
_SETTLES = 30  # values, for an agent that does not learn units itself


@dataclass(frozen=True)
class Layout:
    """An arm's name is a feature too, or arms that look alike could never differ."""

    features: Encoding = field(default_factory=Encoding)
    names: Encoding = field(default_factory=Encoding)
    context: Encoding = field(default_factory=lambda: Encoding(reserved=1))
    arm_rows: Floats = field(default_factory=lambda: np.zeros((0, 0)))

    @property
    def by_row(self) -> bool:
        return len(self.arm_rows) > 0

    @property
    def widths(self) -> list[int]:
        return [self.features.width, self.names.width, self.context.width]

    @classmethod
    def of_arms(cls, arms: Rows, agent: Agent) -> Self:
        few = min(max(arms.size - 1, _FEW), TABLE_VALUES)  # titles would only repeat the names
        features = _sized(replace(Encoding(few, settles=1).after(arms), few=TABLE_VALUES), agent)
        names = Encoding(_FEW, _MOST_FLAGS).knowing(_names([]))
        if not can_widen(agent):
            names = names.reserving(min(arms.size + _MOST_SPARE, _MOST_FLAGS))
        return cls(features, names, arm_rows=features.encode(arms))

    def with_fields(self, rows: Rows, agent: Agent) -> Self:
        """Learn from the first contexts. Their texts share the flags that the agent can afford."""
        texts = sum(column.sort != NUMBER for column in rows.columns.values())
        flags = min(math.isqrt(_WEIGHTS // (1 if self.by_row else agent.k)), _WIDEST)
        most = min(max(flags // max(texts, 1), _FEWEST_FLAGS), _MOST_FLAGS)
        context = Encoding(_FEW, most, 1 if learns_units(agent) else _SETTLES, reserved=1)
        return replace(self, context=_sized(context.after(rows), agent))

    def with_arm(self, arm: int, row: Rows) -> Self:
        features = self.features.after(row)
        more = (0, arm == len(self.arm_rows)), (0, features.width - self.features.width)
        arm_rows = np.pad(self.arm_rows, np.array(more, dtype=int))
        arm_rows[arm] = features.encode(row)[0]
        return replace(self, features=features, arm_rows=arm_rows)

    def after_pulls(self, arms: Sequence[int]) -> Self:
        return replace(self, names=self.names.after(_names(arms))) if self.by_row else self

    def shown(self, context: Floats, arms: Sequence[int]) -> Floats:
        """Return the agent's `obs`, for an encoded context and the arms on offer."""
        if not self.by_row:
            return context
        contexts = np.broadcast_to(context, (len(arms), len(context)))
        return np.hstack((self.arm_rows[list(arms)], self.names.encode(_names(arms)), contexts))

    def rewarded(self, context: Floats, arm: int, step: int) -> tuple[int, Floats]:
        """Return the agent's action and `obs`. Each other arm in turn shows how rows can differ."""
        if not self.by_row:
            return arm, context
        return 0, self.shown(context, [arm, step % len(self.arm_rows)])


def _names(arms: Sequence[int]) -> Rows:
    return Rows(len(arms), {"name": Column(TEXT, list(map(str, arms)))})


def _sized(encoding: Encoding, agent: Agent) -> Encoding:
    texts = sum(sort != NUMBER for sort in encoding.sorts.values())
    spare = min(max(_SPARE // max(texts, 1), _LEAST_SPARE), _MOST_SPARE)
    return encoding if can_widen(agent) else encoding.reserving(spare)
