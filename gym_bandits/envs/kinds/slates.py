"""Slates and cascades: the agent ranks several arms, and is told what each that was seen paid."""

from typing import Any

import gymnasium as gym
import numpy as np

from bandit_common import checks
from bandit_common.arrays import Floats
from bandit_common.compiling import compiled_as
from gym_bandits.envs.kinds.pulls import Actor, Pulls


def _in_place(self: "Slates") -> Floats:
    return self._chances


class Slates(Pulls):
    name = "slates"
    ranks = True

    def __init__(self, k: int, size: int, **offer: Any) -> None:
        super().__init__(k, size, **offer)
        self._chances = np.zeros(size)

    def facts(self) -> dict[str, Any]:
        return super().facts() | {"slate_size": self.size}

    def usual_agents(self) -> tuple[str, ...]:
        return super().usual_agents() if self.has_contexts else ("auto", "thompson", "ucb1")

    def why_unfit(self, agent: object) -> str | None:
        """`act` and `observe` are for one arm, so a class that writes its own must write both."""
        for single, several in (("act", "rank"), ("observe", "observe_slate")):
            owners = [c for c in type(agent).__mro__ if vars(c).keys() & {single, several}]
            if not owners or several not in vars(owners[0]):
                return f"it defines {single} but not {several}, which slates need"
        return None

    def action_space(self) -> gym.Space[Any]:
        return gym.spaces.MultiDiscrete([self.k] * self.size)

    def checked(self, action: Any) -> list[int]:
        slate = checks.slate(action, self.k)
        if len(slate) != self.size:
            raise ValueError(f"a slate must hold size={self.size} arms, not {len(slate)}")
        return slate

    def info(self, model: Any) -> dict[str, Any]:
        seen = ~np.isnan(model.outcomes)
        return {"outcomes": np.where(seen, model.outcomes, 0.0), "seen": seen}

    def ask(self, agent: Actor, obs: Any, available: Any) -> tuple[Any, Any]:
        slate, chances = agent.rank(obs, self.size, available), self._new_chances()
        for place in range(self.size):
            chances[place] = agent._latest_chance(slate[place])
        return slate, chances

    @compiled_as(_in_place)
    def _new_chances(self) -> Floats:
        return np.zeros(self.size)

    def outcome(self, problem: Any, reward: float) -> Any:
        return problem.outcomes

    def tell(self, agent: Actor, action: Any, outcome: Any, obs: Any, chance: Any) -> None:
        agent.observe_slate(action, outcome, obs, chance)

    def tally(self, action: Any, counts: Floats, first: int) -> None:
        for place in range(self.size):
            counts[first + action[place]] += 1

    def write(self, action: Any, row: Floats) -> None:
        row[0] = action[0]
        for place in range(1, self.size):
            row[2 + place] = action[place]

    def example(self) -> tuple[Any, Any]:
        return np.zeros(self.size, np.int64), np.zeros(self.size)

    def row_length(self) -> int:
        return 2 + self.size

    def read(self, rows: Floats) -> Any:
        return np.delete(rows, (1, 2), axis=1).astype(np.int64)
