"""Bernoulli arms whose means jump."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from bandit_common import checks
from gym_bandits.envs.models.bernoulli import BernoulliArms

Schedule = Sequence[tuple[int, ArrayLike]]


class SwitchingArms(BernoulliArms):
    """After each pull, all means are drawn anew with probability `switch_rate` (0.001).

    With `schedule=[(first_step, means), ...]`, which starts at step 0, they follow it instead.
    """

    def __init__(
        self,
        k: int | None,
        means: ArrayLike | None,
        switch_rate: float | None = None,
        schedule: Schedule | None = None,
    ) -> None:
        self.first_steps = np.zeros(0, dtype=np.int64)
        self.segments = np.zeros((0, 0))
        if schedule is not None:
            if means is not None or switch_rate is not None:
                raise ValueError(
                    "a schedule sets the means and their jumps; drop means and switch_rate"
                )
            self.first_steps, self.segments = _parse(schedule)
            means, switch_rate = self.segments[0], 0.0
        self.first_steps.flags.writeable = self.segments.flags.writeable = False
        super().__init__(k, means)
        self.switch_rate = checks.number(
            "switch_rate", 0.001 if switch_rate is None else switch_rate, 0, 1
        )
        self.t, self.next_segment = 0, 1

    def advance(self) -> None:
        self.t += 1
        segment = self.next_segment
        if segment < len(self.first_steps) and self.first_steps[segment] == self.t:
            for arm in range(self.k):
                self.means[arm] = self.segments[segment, arm]
            self.next_segment += 1
        elif self.rng.random() < self.switch_rate:
            for arm in range(self.k):
                self.means[arm] = self.draw_mean(arm)

    def facts(self, horizon: int) -> dict[str, Any]:
        scheduled = int(np.sum(self.first_steps[1:] < horizon)) / horizon
        return super().facts(horizon) | {"switch_rate": self.switch_rate + scheduled}


def _parse(schedule: Schedule) -> tuple[NDArray[np.int64], NDArray[np.float64]]:
    try:
        steps, rows = zip(*[(step, row) for step, row in schedule], strict=True)
    except (TypeError, ValueError):
        raise ValueError(
            f"schedule must be a list of (first_step, means) pairs, not {schedule!r:.200}"
        ) from None
    first_steps = [checks.integer("a schedule's first_step", step, 0, 2**62) for step in steps]
    if first_steps[0] != 0 or first_steps != sorted(set(first_steps)):
        raise ValueError(f"a schedule's steps must start at 0 and increase, not {first_steps}")
    segments = [checks.array("a schedule's means", row, 0, 1) for row in rows]
    if len(sizes := {len(segment) for segment in segments}) > 1:
        raise ValueError(f"a schedule's means must all have one length, not {sorted(sizes)}")
    return np.array(first_steps, dtype=np.int64), np.array(segments)
