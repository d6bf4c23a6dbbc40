"""What an agent that may be told a horizon expects of the time to come."""

from bandit_agents.core.base import Agent
from bandit_agents.core.parameters import Parameter
from bandit_common import checks

_FEWEST_STEPS = 100  # that an agent with no horizon expects to be left


class Planning(Agent):
    """Plans for `horizon` steps, not counting a log's.

    Past them, or with a horizon of None, it expects as many again as it has seen, a log's included.
    """

    horizon = Parameter(int, at_least=1, at_most=checks.MAX_STEPS, optional=True)

    def steps_played(self) -> int:
        return self.t - self._logged

    def is_latecomer(self, arm: int) -> bool:
        """Say whether the arm has no reward yet, since it was added or a log lacked it."""
        has_past = self._logged > 0 or (self._added_arms > 0 and self.t > 0)
        return has_past and bool(self.counts[arm] == 0)

    def is_open_ended(self) -> bool:
        return self.horizon is None or self.steps_played() >= self.horizon

    def planned_steps(self) -> int:
        played = self.steps_played()
        if self.horizon is None:
            return played + max(self.t, _FEWEST_STEPS)
        return self.horizon if played < self.horizon else played + self.t

    def steps_left(self) -> int:
        """Return the steps to come, this one included."""
        return self.planned_steps() - self.steps_played()

    def steps_at_stake(self) -> int:
        """Return the steps that exploring is to serve.

        With no end in sight, an arm that is wrongly given up costs for long. The 8 was chosen by
        simulation.
        """
        return 8 * max(self.t, _FEWEST_STEPS) if self.is_open_ended() else self.steps_left()
