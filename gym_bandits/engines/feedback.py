"""When rewards reach the agent: at once, in batches, or each after a lag."""

import math
from typing import Any, NamedTuple

import numpy as np

from bandit_common import checks
from bandit_common.compiling import compiled_as
from bandit_common.errors import BadArgumentError
from gym_bandits.envs.kinds.pulls import Actor, Pulls

MAX_WAIT = 10_000_000  # for a batch, and for a lag
MAX_WAITING_NUMBERS = 100_000_000

_LONGEST_IN_MEANS = 25  # a random lag is cut here, which about one in 10¹¹ reaches
_NONE = -1


class Timing(NamedTuple):
    """A reward is ready `lag` steps after its pull, and is handed over as a batch ends."""

    batch: int = 1
    lag: float = 0
    random: bool = False  # then `lag` is the mean of a geometric distribution

    @classmethod
    def of(cls, feedback_every: int, delay: int | str) -> "Timing":
        """Check the user's arguments.

        >>> Timing.of(1, "random:2.5")
        Timing(batch=1, lag=2.5, random=True)
        """
        batch = checks.integer("feedback_every", feedback_every, 1, MAX_WAIT)
        if not isinstance(delay, str):
            return cls(batch, checks.integer("delay", delay, 0, MAX_WAIT))
        kind, _, mean = delay.partition(":")
        try:
            lag = checks.number("delay", float(mean), 0, MAX_WAIT // _LONGEST_IN_MEANS)
        except ValueError:
            kind = ""
        if kind.strip().lower() != "random":
            raise BadArgumentError(
                "delay must be a whole number of steps, or random:MEAN with a mean from 0 to "
                f"{MAX_WAIT // _LONGEST_IN_MEANS:,}, not {delay!r}",
                "delay",
            )
        return cls(batch, lag, lag > 0)

    @property
    def delay(self) -> int | str:
        return f"random:{self.lag:.12g}" if self.random else int(self.lag)

    @property
    def immediate(self) -> bool:
        return self.batch == 1 and self.lag == 0

    @property
    def longest_lag(self) -> int:
        return math.ceil(_LONGEST_IN_MEANS * (self.lag + 1) if self.random else self.lag)

    def most_waiting(self, steps: int) -> int:
        return min(steps, self.longest_lag + self.batch)


def _keep_by_loop(ring: Any, slot: int, value: Any) -> None:
    """Numba takes seconds to compile the assignment of a row."""
    if ring.ndim == 1:
        ring[slot] = value
    elif ring.ndim == 2:
        for i in range(ring.shape[1]):
            ring[slot, i] = value[i]
    else:
        for i in range(ring.shape[1]):
            for j in range(ring.shape[2]):
                ring[slot, i, j] = value[i, j]


@compiled_as(_keep_by_loop)
def _keep(ring: Any, slot: int, value: Any) -> None:
    ring[slot] = value


class Feedback:
    """Hands each outcome over at once."""

    rng: np.random.Generator  # for random lags

    def hand_over(
        self, kind: Pulls, agent: Actor, action: Any, outcome: Any, obs: Any, chance: Any
    ) -> None:
        kind.tell(agent, action, outcome, obs, chance)


class Late(Feedback):
    """Keeps each waiting pull with its context and chance, in a list for the step when it is due.

    Pulls and lists both sit in rings that are as long as the longest wait. Compiled code needs the
    `kind`, for their shapes; without it any objects will do.
    """

    def __init__(self, timing: Timing, steps: int, kind: Pulls | None = None) -> None:
        self.batch, self.longest_lag, self.random = timing.batch, timing.longest_lag, timing.random
        self.log_staying = math.log(timing.lag / (timing.lag + 1)) if timing.random else 0.0
        self.steps, self.step = steps, 0
        self.slots = slots = timing.most_waiting(steps)
        if kind is None:
            rings = [np.empty(slots, object) for _ in range(4)]
        else:
            action, outcome = map(np.asarray, kind.example())
            examples = action.astype(np.int64), outcome, np.zeros(kind.shape or ()), outcome
            rings = [np.zeros((slots, *each.shape), each.dtype) for each in examples]
        self.actions, self.outcomes, self.contexts, self.chances = rings
        self.first, self.last, self.following = (np.full(slots, _NONE, np.int32) for _ in range(3))

    def lag(self) -> int:
        if not self.random:
            return self.longest_lag
        return min(int(math.log1p(-self.rng.random()) / self.log_staying), self.longest_lag)

    def hand_over(
        self, kind: Pulls, agent: Actor, action: Any, outcome: Any, obs: Any, chance: Any
    ) -> None:
        now = self.step % self.slots
        ready = self.step + self.lag()
        due = ready + self.batch - 1 - ready % self.batch
        if due < self.steps:
            _keep(self.actions, now, action)
            _keep(self.outcomes, now, outcome)
            _keep(self.contexts, now, obs)
            _keep(self.chances, now, chance)
            self.append(now, due % self.slots)
        self.step += 1
        slot, self.first[now] = self.first[now], _NONE
        while slot != _NONE:
            outcome_then, chance_then = self.outcomes[slot], self.chances[slot]
            kind.tell(agent, self.actions[slot], outcome_then, self.contexts[slot], chance_then)
            slot = self.following[slot]

    def append(self, slot: int, due: int) -> None:
        if self.first[due] == _NONE:
            self.first[due] = slot
        else:
            self.following[self.last[due]] = slot
        self.last[due], self.following[slot] = slot, _NONE
