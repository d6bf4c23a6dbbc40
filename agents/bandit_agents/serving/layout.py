"""What a chooser's agent is shown: a context, or each arm's features beside it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np

from bandit_agents.core.base import Agent
from bandit_agents.numerics.selection import Floats, Ints
from bandit_agents.serving.agents import can_widen, learns_units
from bandit_agents.serving.encoding import TABLE_VALUES, Encoding
from bandit_agents.serving.rows import NUMBER, Rows

_FEW, _FEWEST_FLAGS, _MOST_FLAGS = 10, 16, 200  # values of a field
_WIDEST, _WEIGHTS = 1_000, 10_000_000  # the d and the k·d² up to which flags leave a step quick
_SPARE, _LEAST_SPARE, _MOST_SPARE = 128, 4, 32  # flags, in all and in a field, if d is fixed
_SETTLES = 30  # values, for an agent that does not learn units itself
_SHARED_REWARDS = 30  # of each arm; chosen on drawn catalogues


@dataclass(frozen=True)
class Layout:
    """It never changes, so a call that is refused leaves no trace.

    An arm's first rewards are put down to its features, for the sake of the arms that are like it.
    It then gets a flag of its own, or arms that look alike could never differ.

    Attributes:
        arm_rows: Each arm's encoded features. It is empty if they have none.
        rewards: The number that each arm has had.
        flagged: The arms that have a flag, in its order.
        fixed_flags: The number of flags, for an agent whose width is fixed.
    """

    features: Encoding = field(default_factory=Encoding)
    context: Encoding = field(default_factory=lambda: Encoding(reserved=1))
    arm_rows: Floats = field(default_factory=lambda: np.zeros((0, 0)))
    rewards: Ints = field(default_factory=lambda: np.zeros(0, np.int64))
    flagged: Ints = field(default_factory=lambda: np.zeros(0, np.int64))
    fixed_flags: int = 0

    @property
    def by_row(self) -> bool:
        return len(self.arm_rows) > 0

    @property
    def widths(self) -> list[int]:
        return [self.features.width, self.fixed_flags or len(self.flagged), self.context.width]

    @classmethod
    def of_arms(cls, arms: Rows, agent: Agent) -> Self:
        few = min(max(arms.size - 1, _FEW), TABLE_VALUES)  # titles tell nothing of other arms
        features = _sized(replace(Encoding(few, settles=1).after(arms), few=TABLE_VALUES), agent)
        return cls(
            features,
            arm_rows=features.encode(arms),
            rewards=np.zeros(arms.size, np.int64),
            fixed_flags=0 if can_widen(agent) else min(arms.size + _MOST_SPARE, _MOST_FLAGS),
        )

    def with_fields(self, rows: Rows, agent: Agent) -> Self:
        """Learn from the first contexts. Their texts share the flags that the agent can afford."""
        texts = sum(column.sort != NUMBER for column in rows.columns.values())
        flags = min(math.isqrt(_WEIGHTS // (1 if self.by_row else agent.k)), _WIDEST)
        most = min(max(flags // max(texts, 1), _FEWEST_FLAGS), _MOST_FLAGS)
        context = Encoding(_FEW, most, 1 if learns_units(agent) else _SETTLES, reserved=1)
        return replace(self, context=_sized(context.after(rows), agent))

    def with_arm(self, arm: int, row: Rows) -> Self:
        features, more = self.features.after(row), int(arm == len(self.arm_rows))
        arm_rows = np.pad(self.arm_rows, ((0, more), (0, features.width - self.features.width)))
        arm_rows[arm], rewards = features.encode(row)[0], np.pad(self.rewards, (0, more))
        return replace(self, features=features, arm_rows=arm_rows, rewards=rewards)

    def after_pulls(self, arms: Sequence[int]) -> Self:
        if not (self.by_row and arms):
            return self
        rewards = self.rewards + np.bincount(arms, minlength=len(self.rewards))
        (due,) = ((rewards > _SHARED_REWARDS) & (self.rewards <= _SHARED_REWARDS)).nonzero()
        flagged = np.append(self.flagged, due[np.argsort(-rewards[due], kind="stable")])
        return replace(self, rewards=rewards, flagged=flagged[: self.fixed_flags or _MOST_FLAGS])

    def shown(self, context: Floats, arms: Sequence[int]) -> Floats:
        """Return the agent's `obs`, for an encoded context and the arms on offer."""
        if not self.by_row:
            return context
        flags = np.zeros((len(arms), self.widths[1]))
        flags[:, : len(self.flagged)] = np.equal.outer(arms, self.flagged)
        contexts = np.broadcast_to(context, (len(arms), len(context)))
        return np.hstack((self.arm_rows[list(arms)], flags, contexts))

    def rewarded(self, contexts: Floats, arms: list[int], steps: int) -> tuple[list[int], Any]:
        """Return the agent's actions and `obs` for its next steps, which `after_pulls` has counted.

        Where arms have rows, the pulled one comes first. Each in turn shows how rows can differ.
        """
        if not self.by_row:
            return arms, contexts
        counts, shown = self.rewards - np.bincount(arms, minlength=len(self.rewards)), []
        start, size, _ = self.widths
        for step, (context, arm) in enumerate(zip(contexts, arms, strict=True), steps):
            counts[arm] += 1
            shown.append(self.shown(context, pair := [arm, step % len(counts)]))
            shown[-1][counts[pair] <= _SHARED_REWARDS, start : start + size] = 0.0
        return [0] * len(arms), shown


def _sized(encoding: Encoding, agent: Agent) -> Encoding:
    texts = sum(sort != NUMBER for sort in encoding.sorts.values())
    spare = min(max(_SPARE // max(texts, 1), _LEAST_SPARE), _MOST_SPARE)
    return encoding if can_widen(agent) else encoding.reserving(spare)
