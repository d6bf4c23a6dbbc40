"""The usual kind of problem, and the base of the others: the agent pulls one arm."""

from typing import Any, ClassVar, Protocol

import gymnasium as gym
import numpy as np

from bandit_common import checks
from bandit_common.arrays import Floats


class Actor(Protocol):
    """An agent as the loop calls it: an `Agent` in compiled code, and its `Seat` in Python."""

    def act(self, obs: Any, available: Any) -> Any: ...
    def observe(self, action: Any, reward: float, obs: Any, chance: float) -> None: ...
    def rank(self, obs: Any, n: int, available: Any) -> Any: ...
    def observe_slate(self, slate: Any, outcomes: Any, obs: Any, chances: Any) -> None: ...
    def recommend(self) -> Any: ...

    _latest_chance: Any


class Pulls:
    """An action is an arm, and the agent is told its reward.

    Attributes:
        size: The number of arms in an action.
        shape: That of an observation as a contextual agent sees it, or None if it cannot.
        has_contexts: Whether the best action depends on the observation.
        masks: Whether a round may offer only some of the arms.
        rows_in_doubt: Whether an observation has k rows, and nothing says that they are the arms'.
        columns: The names of a context's numbers, if they come from a table.
    """

    picks: ClassVar[str] = "one arm"  # as the agents that fit say of themselves
    ranks: ClassVar[bool] = False  # whether the agent is asked to rank
    stand_ins: ClassVar[dict[str, str]] = {}  # specs that mean another agent here
    learner_note: ClassVar[str | None] = None
    rows_in_doubt = False
    columns: tuple[str, ...] | None = None

    def __init__(
        self,
        k: int,
        size: int = 1,
        shape: tuple[int, ...] | None = (1,),
        has_contexts: bool = False,
        masks: bool = False,
    ) -> None:
        self.k, self.size, self.shape = k, size, shape
        self.has_contexts, self.masks = has_contexts, masks

    @property
    def name(self) -> str:
        if self.has_contexts:
            return "features" if self.has_arm_features else "contexts"
        return "arms"

    @property
    def has_arm_features(self) -> bool:
        return self.shape is not None and len(self.shape) == 2 and not self.rows_in_doubt

    @property
    def has_one_best_arm(self) -> bool:
        """Whether the means at any time say what to do, whatever the round offers."""
        return self.name == "arms" and not self.masks

    @property
    def takes_means(self) -> bool:
        """Whether a list of means describes a problem of this kind."""
        return self.picks == Pulls.picks and not self.has_contexts

    def facts(self) -> dict[str, Any]:
        d = None if self.shape is None else self.shape[-1]
        return {"d": d, "arm_features": self.has_arm_features, "goal": "regret"}

    def usual_agents(self) -> tuple[str, ...]:
        """Return the specs that the command compares when it is given none."""
        if self.has_contexts:
            return ("auto", "linucb", "epsilon-greedy")
        if self.masks:
            return ("auto", "thompson", "ucb1", "epsilon-greedy")
        return ("greedy", "epsilon-greedy:epsilon=0.01", "epsilon-greedy:epsilon=0.1")

    def why_unfit(self, agent: object) -> str | None:
        """Say what keeps an agent that `picks` rightly from playing this kind."""
        return None

    # For the Gymnasium shells.

    def action_space(self) -> gym.Space[Any]:
        return gym.spaces.Discrete(self.k)

    def checked(self, action: Any) -> Any:
        if type(action) is np.int64 and 0 <= (arm := int(action)) < self.k:
            return arm
        return checks.integer("action", action, 0, self.k - 1)

    def info(self, model: Any) -> dict[str, Any]:
        """Return what `info` says of the step that the model has just made, besides its regret."""
        return {}

    def action_mask(self, available: Any) -> Any:
        """Return the mask in the form that sb3-contrib's MaskablePPO takes."""
        return np.tile(available, self.size)

    # For the loop. The compiled engine compiles these.

    def ask(self, agent: Actor, obs: Any, available: Any) -> tuple[Any, Any]:
        """Return the agent's action, and the chance that it will want back with the outcome."""
        action = agent.act(obs, available)
        return action, agent._latest_chance(action)

    def outcome(self, problem: Any, reward: float) -> Any:
        """Return what the agent is told of the step that `problem` has just made."""
        return reward

    def tell(self, agent: Actor, action: Any, outcome: Any, obs: Any, chance: Any) -> None:
        agent.observe(action, outcome, obs, chance)

    def tally(self, action: Any, counts: Floats, first: int) -> None:
        """Count the action in `counts`, whose `tallies()` places for that begin at `first`."""
        counts[first + action] += 1

    def write(self, action: Any, row: Floats) -> None:
        """Keep the action in a row of a whole run: at place 0, and from place 3 on."""
        row[0] = action

    # For results.

    def example(self) -> tuple[Any, Any]:
        """Return an action and an outcome of the right shapes. A chance has that of an outcome."""
        return 0, 0.0

    def tallies(self) -> int:
        return self.k

    def row_length(self) -> int:
        return 3

    def read(self, rows: Floats) -> Any:
        """Return the actions that `write` has kept."""
        return rows[:, 0].astype(np.int64)

    def pulls(self, tallies: Floats, intervals: Floats | None) -> dict[str, Any]:
        """Return the fields of a result that follow from the mean tallies."""
        return {"pulls": tallies, "pulls_ci": intervals}
