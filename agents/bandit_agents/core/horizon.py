"""What an agent that is told a horizon expects of the time to come."""

from bandit_agents.core.base import Agent
from bandit_agents.core.parameters import Parameter
from bandit_common import checks


class Planning(Agent):
    """Plans for `horizon` steps, not counting a log's. Past them, it expects as many again."""

    horizon = Parameter(int, at_least=1, at_most=checks.MAX_STEPS)

    def steps_played(self) -> int:
        return self.t - self._logged

    def planned_steps(self) -> int:
        played = self.steps_played()
        return self.horizon if played < self.horizon else 2 * played

    def steps_left(self) -> int:
        """Return the steps to come, this one included."""
        return self.planned_steps() - self.steps_played()
