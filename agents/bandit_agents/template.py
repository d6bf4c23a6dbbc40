"""Starting each run of an experiment from an agent that the user has built, and perhaps edited."""

import copy
import inspect
from functools import partial
from typing import Any

import numpy as np

from bandit_agents import practice
from bandit_agents.core.base import Agent
from bandit_agents.core.comparing import differences
from bandit_agents.core.parameters import is_built_in
from bandit_common.errors import BadArgumentError


class Template:
    """Makes new agents like the given one, which never changes.

    Attributes:
        changes: The attributes, other than parameters, that were changed since it was built.
    """

    def __init__(self, agent: Any) -> None:
        self.agent = agent
        self.changes = _changes(agent) if isinstance(agent, Agent) else {}

    def new(self, rng: np.random.Generator) -> Any:
        if is_built_in(type(self.agent)):
            agent = self.agent.clone(rng)
        else:  # its arguments may hold state, and it may have a reset of its own
            agent = copy.deepcopy(self.agent)
            agent.reset(seed=rng if isinstance(agent, Agent) else int(rng.integers(2**31)))
        if self.changes:
            shared = {id(self.agent): agent, id(self.agent.rng): agent.rng}
            vars(agent).update(copy.deepcopy(self.changes, shared))
        return agent


def _changes(agent: Agent) -> dict[str, Any]:
    built = agent.clone()
    changed = differences(agent, built)
    if changed:  # unless the constructor itself never gives the same twice
        changed = _without(changed, differences(agent.clone(), built))
    for name, value in changed.items():
        if inspect.isroutine(value) or isinstance(value, partial):
            raise BadArgumentError(
                f"its {name} was set to a function, which may refer to this very agent; "
                "make it a method of a subclass, or a parameter",
                name,
            )
    if not agent._has_acted and agent.t == agent._logged:
        return changed
    # It has played. What playing changes is undone, and nothing else may be.
    if is_built_in(type(agent)):
        changed = _without(changed, vars(built))
    elif changed := _without(changed, _PLAYED):
        practised = agent.clone()
        practice.play(practised, by_row=getattr(agent, "_context_dimensions", 1) == 2)
        changed = _without(changed, differences(practised, built))
    for name in changed:
        raise BadArgumentError(
            f"it has played, and its {name} differs from a new agent's, which may be your edit or "
            "its learning; reset it, and then make any edit",
            name,
        )
    return {}


# A short game with prompt rewards leaves these as they were.
_PLAYED = {"_waiting", "_unlisted", "_logged", "_extra_rewards", "_pull_waits", "_pulls_waiting"}


def _without(attributes: dict[str, Any], names: Any) -> dict[str, Any]:
    return {name: value for name, value in attributes.items() if name not in names}
