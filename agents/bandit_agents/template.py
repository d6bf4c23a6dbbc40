"""Starting each run of an experiment from an agent that the user has built, and perhaps edited."""

import copy
import inspect
from functools import partial
from typing import Any

import numpy as np

from bandit_agents.core.base import Agent
from bandit_agents.core.building import is_built_in, new_like
from bandit_agents.core.comparing import differences
from bandit_agents.core.parameters import is_as_it_started
from bandit_common.errors import BadArgumentError


class Template:
    """Makes new agents like the given one, which never changes.

    Attributes:
        changes: The attributes, other than parameters, that were changed since it was built.
    """

    def __init__(self, agent: object) -> None:
        self.agent: Any = agent
        self.changes = _changes(agent) if isinstance(agent, Agent) else {}

    def new(self, rng: np.random.Generator) -> Any:
        agent = self.agent
        if is_built_in(type(agent)):
            agent = new_like(agent, agent._edits, agent._arguments, rng)
        else:  # its arguments may hold state, and it may have a reset of its own
            agent = copy.deepcopy(agent)
            agent.reset(seed=rng if isinstance(agent, Agent) else int(rng.integers(2**31)))
        if self.changes:
            shared = {id(self.agent): agent, id(self.agent.rng): agent.rng}
            vars(agent).update(copy.deepcopy(self.changes, shared))
        return agent


def _changes(agent: Agent) -> dict[str, Any]:
    if has_played(agent):
        raise BadArgumentError(
            "it has already played, and each run must start afresh. Pass agent.clone(), which has "
            "its parameters and nothing that it has learned"
        )
    built = Agent.clone(agent)
    changed = {n: v for n, v in differences(agent, built).items() if not is_as_it_started(agent, n)}
    for name, value in changed.items():
        if inspect.isroutine(value) or isinstance(value, partial):
            raise BadArgumentError(
                f"its {name} was set to a function, which may refer to this very agent; "
                "make it a method of a subclass, or a parameter",
                name,
            )
    return changed


def has_played(agent: Agent) -> bool:
    """Learning from a log is no play, and neither is a look at what it then does."""
    return agent.t > agent._logged or (agent._has_acted and not agent._logged)
