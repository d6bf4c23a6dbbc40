"""How late a chooser's rewards are."""

import math
from dataclasses import dataclass

_MEMORY = 10_000  # rewards, over which decisions whose own never came are forgotten


@dataclass
class Backlog:
    """Counts the decisions that await a reward.

    Attributes:
        peak: The most that a recent reward has found waiting beside its own.
        bare: The rewards that may come without a context, as their decisions had none.
    """

    waiting: float = 0.0
    peak: float = 0.0
    bare: int = 0

    def add(self, bare: int) -> None:
        self.waiting += 1
        self.bare += bare

    def settle(self, rewards: int, is_bare: bool) -> None:
        kept = math.exp(-rewards / _MEMORY)
        self.peak = max(self.waiting - 1, self.peak * kept)
        self.waiting = max(self.waiting - rewards, 0) * kept
        self.bare = max(self.bare - rewards * is_bare, 0)
