"""Duels: the agent names two arms, and is told whether the first won."""

from typing import Any, ClassVar

import gymnasium as gym
import numpy as np

from bandit_common import checks
from bandit_common.arrays import Floats
from gym_bandits.envs.kinds.pulls import Pulls


class Duels(Pulls):
    name = "duels"
    picks = "pairs of arms"
    stand_ins: ClassVar[dict[str, str]] = {"random": "random-duel"}
    learner_note = (
        "maximises reward, it learns to pit the best arm against the worst: a duel's reward is "
        "not the objective that regret measures."
    )

    def facts(self) -> dict[str, Any]:
        return super().facts() | {"goal": "duel"}

    def usual_agents(self) -> tuple[str, ...]:
        return ("double-thompson", "rmed", "rucb", "random")

    def action_space(self) -> gym.Space[Any]:
        return gym.spaces.MultiDiscrete([self.k] * 2)

    def checked(self, action: Any) -> tuple[int, int]:
        arms = action.tolist() if isinstance(action, np.ndarray) else action
        if not isinstance(arms, list | tuple) or len(arms) != 2:
            raise ValueError(f"the action in a duel must be a pair of arms, not {action!r}")
        first, second = (checks.integer("each arm of a duel", arm, 0, self.k - 1) for arm in arms)
        return first, second

    def tally(self, action: Any, counts: Floats, first: int) -> None:
        counts[first + action[0] * self.k + action[1]] += 1

    def write(self, action: Any, row: Floats) -> None:
        row[0] = action[0] * self.k + action[1]

    def example(self) -> tuple[Any, Any]:
        return (0, 0), 0.0

    def tallies(self) -> int:
        return self.k * self.k

    def read(self, rows: Floats) -> Any:
        return np.stack(np.divmod(super().read(rows), self.k), axis=1)

    def pulls(self, tallies: Floats, intervals: Floats | None) -> dict[str, Any]:
        duels = tallies.reshape(self.k, self.k)
        return {"duels": duels, "pulls": duels.sum(axis=0) + duels.sum(axis=1), "pulls_ci": None}
