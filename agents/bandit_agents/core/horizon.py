"""What an agent that may be told a horizon expects of the time to come.

It has seen `t` steps, of which `logged` came from a log and use up no horizon. Past the horizon,
or with a horizon of None, it expects as many again as it has seen.
"""

from bandit_agents.core.parameters import Parameter
from bandit_common import checks

_FEWEST_STEPS = 100  # that an agent with no horizon expects to be left


def horizon_parameter() -> Parameter[int]:
    return Parameter(int, at_least=1, at_most=checks.MAX_STEPS, optional=True)


def is_open_ended(horizon: int | None, t: int, logged: int) -> bool:
    if horizon is None:
        return True
    return t - logged >= horizon


def steps_left(horizon: int | None, t: int, logged: int) -> int:
    """Return the steps to come, this one included."""
    if horizon is None:
        return max(t, _FEWEST_STEPS)
    return horizon - (t - logged) if t - logged < horizon else t


def planned_steps(horizon: int | None, t: int, logged: int) -> int:
    return t - logged + steps_left(horizon, t, logged)


def steps_at_stake(horizon: int | None, t: int, logged: int) -> int:
    """Return the steps that exploring is to serve.

    With no end in sight, an arm that is wrongly given up costs for long. The 8 was chosen by
    simulation.
    """
    if is_open_ended(horizon, t, logged):
        return 8 * max(t, _FEWEST_STEPS)
    return steps_left(horizon, t, logged)


def has_past(t: int, logged: int, added_arms: int) -> bool:
    """Say whether an arm without a reward is a latecomer: one that was added, or a log lacked."""
    return logged > 0 or (added_arms > 0 and t > 0)
