"""How late a chooser's rewards are."""

import math
from dataclasses import dataclass

from bandit_agents.core.base import Agent
from bandit_agents.names import parse_spec

_MEMORY = 10_000  # rewards


@dataclass
class Backlog:
    """Measures lateness by runs of decisions without a reward, which lost rewards hardly lengthen.

    Attributes:
        run: The decisions since the last reward.
        delay: The longest run that a reward has ended, less its own decision. It fades.
        bare: The rewards that may come without a context, as their decisions had none.
    """

    run: int = 0
    delay: float = 0.0
    bare: int = 0

    def add(self, bare: int) -> None:
        self.run, self.bare = self.run + 1, self.bare + bare

    def settle(self, rewards: int, is_bare: bool) -> None:
        self.run, self.delay = 0, max(self.run - 1, self.delay * math.exp(-rewards / _MEMORY))
        self.bare = max(self.bare - rewards * is_bare, 0)

    def tell(self, agent: Agent, auto: str) -> None:
        """Untold by its spec, `auto` would give a whole batch of decisions to one arm."""
        if "delay" in vars(agent) and not {"delay", "feedback_every"} & parse_spec(auto)[1].keys():
            vars(agent)["delay"] = float(int(self.delay + 0.9))  # so that it can fade to 0
