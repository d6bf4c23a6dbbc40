"""Refusing an `update` that repeats what `Agent` has already done with a reward."""

from collections.abc import Iterator
from contextlib import contextmanager

from bandit_agents.core.base import Agent
from bandit_agents.core.building import is_built_in
from bandit_agents.core.inputs import ONE_ARM, OWN_NAMES
from bandit_agents.numerics.selection import moved_average

_ENOUGH = 8  # rewards in a row that `update` has averaged in again


class Recounts:
    """Watches an agent's first rewards, while `is_possible`."""

    def __init__(self, agent: Agent) -> None:
        self.agent, self.seen = agent, 0
        self.is_possible = isinstance(agent, Agent) and agent.picks == ONE_ARM
        if self.is_possible:
            author = next(cls for cls in type(agent).__mro__ if "update" in vars(cls))
            self.is_possible = not is_built_in(author)

    @contextmanager
    def watching(self, arm: int, reward: float) -> Iterator[None]:
        """Enclose one call of `observe`."""
        agent = self.agent
        t, n, value = agent.t, agent.counts[arm], agent.values[arm]
        yield
        kept, found = moved_average(value, reward, n + 1, agent._step), agent.values[arm]
        if not kept == found == reward:
            # To overwrite the estimate, or to let it fade, soon moves it some other way.
            self.is_possible = min(kept, reward) < found < max(kept, reward)
            self.seen += self.is_possible
        again = {"t": agent.t - t == 2, "counts": agent.counts[arm] - n == 2}
        for name, is_twice in (again | {"values": self.seen == _ENOUGH}).items():
            if is_twice:
                raise ValueError(
                    f"the update of {type(agent).__name__} adds each reward to self.{name} a "
                    f"second time. {OWN_NAMES}"
                )
