"""The base class for agents that compare two arms at a time."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from bandit_agents.core import inputs
from bandit_agents.core.base import UNIT_INTERVAL, Agent, Seed
from bandit_agents.numerics.divergence import divergence
from bandit_agents.numerics.selection import Floats
from bandit_common import checks
from bandit_common.compiling import python_only
from bandit_common.errors import BadArgumentError

Pair = tuple[int, int]


@python_only(passes="action")
def _pair(action: Any, chooser: str | None) -> Any:
    pair = action.tolist() if isinstance(action, np.ndarray) else action
    if not (isinstance(pair, tuple | list) and len(pair) == 2):
        name = inputs.action_of(chooser)
        raise BadArgumentError(f"{name} must be a pair of arms, not {action!r:.200}", "action")
    return pair


class DuellingAgent(Agent):
    """Base class for duels: override `choose`, and `update` if the rule needs more state.

    An action is a pair of arms, which may be one arm twice. Its reward is 1 if the first wins,
    0 if the second does, and ½ for a draw. `action_probabilities` is a k × k matrix.

    Attributes:
        wins: `wins[i, j]` is how often i has beaten j.
        t: The number of duels observed.
        counts: The number of times that each arm took either side.
        values: The share of those that it won.

    >>> class WinnerStays(DuellingAgent):
    ...     def choose(self):
    ...         return self.recommend(), self.rng.integers(self.k)
    >>> agent = WinnerStays(k=3, seed=0)
    >>> agent.observe((0, 2), 0.0)
    >>> agent.act()[0], float(agent.wins[2, 0])
    (2, 1.0)
    """

    reward_range = UNIT_INTERVAL
    picks = "pairs of arms"

    def __init__(self, k: int, seed: Seed = None) -> None:
        super().__init__(checks.integer("k in a duel", k, 1, checks.MAX_DUELLING_ARMS), seed)
        self.wins = np.zeros((self.k, self.k))

    def choose(self) -> Any:
        """Return the two arms to compare."""
        raise NotImplementedError(f"{type(self).__name__} must define choose(self)")

    def update(self, action: Any, reward: float) -> None:
        """Learn from one duel. `wins`, `t`, `counts` and `values` already include it."""

    @staticmethod
    def _legal_action(action: Any, arms: int, chooser: str | None) -> Pair:
        first, second = _pair(action, chooser)
        return inputs.arm(first, arms, chooser), inputs.arm(second, arms, chooser)

    @python_only()
    def _start_masking(self, arms: int) -> None:
        raise BadArgumentError(f"{self._class_name} picks {self.picks}, and takes no mask")

    def _learn_from(self, x: Any, action: Any, reward: float) -> None:
        first, second = action[0], action[1]
        self._credit(first, second, reward)
        self._credit(second, first, 1 - reward)
        self.update((first, second), reward)

    def _credit(self, arm: int, rival: int, won: float) -> None:
        self.wins[arm, rival] += won
        self._count_reward(arm, won)

    def share(self, arm: int, rival: int) -> float:
        """Return the share of their duels that `arm` won, or ½ before the first."""
        won, lost = float(self.wins[arm, rival]), float(self.wins[rival, arm])
        return won / (won + lost) if won + lost > 0 else 0.5

    def doubt(self, arm: int) -> float:
        """Return the evidence that some arm beats this one: Σ n·kl(share, ½) where it trails."""
        total = 0.0
        for rival in range(self.k):
            won, lost = float(self.wins[arm, rival]), float(self.wins[rival, arm])
            if won < lost:
                total += (won + lost) * divergence(won / (won + lost), 0.5)
        return total

    def estimates(self) -> Floats:
        """Score each arm by the rivals that it leads, a tie as half, then by the least `doubt`."""
        scores = np.zeros(self.k)
        for arm in range(self.k):
            scores[arm] = 0.25 / (1 + self.doubt(arm))  # under half a point
            for rival in range(self.k):
                if rival != arm and self.wins[arm, rival] >= self.wins[rival, arm]:
                    scores[arm] += 1.0 if self.wins[arm, rival] > self.wins[rival, arm] else 0.5
        return scores

    def predict(
        self,
        observation: ArrayLike,
        state: Any = None,
        episode_start: Any = None,
        deterministic: bool = False,
        action_masks: ArrayLike | None = None,
    ) -> tuple[NDArray[np.int64], Any]:
        """Act as a stable-baselines3 model does, with one pair for each row of a batch.

        With `deterministic`, the recommended arm duels itself.
        """
        self._offer(inputs.mask(action_masks, self.k, self.k))  # which refuses any
        shape = inputs.batch_shape(observation)
        if deterministic:
            return np.full((*shape, 2), self.estimates().argmax(), dtype=np.int64), state
        pairs = [self.act() for _ in np.ndindex(shape)]
        return np.array(pairs, dtype=np.int64).reshape((*shape, 2)), state
