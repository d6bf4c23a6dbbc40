"""Starting each run of an experiment from an agent that the user has built, and perhaps edited."""

import copy
import inspect
from functools import partial
from typing import Any

import numpy as np

from bandit_agents import practice
from bandit_agents.core.base import Agent
from bandit_agents.core.comparing import differences
from bandit_agents.core.parameters import is_built_in, is_parameter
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
        agent = self.agent
        if is_built_in(type(agent)):
            agent = agent._new(agent._edits, agent._arguments, rng)
        else:  # its arguments may hold state, and it may have a reset of its own
            agent = copy.deepcopy(agent)
            agent.reset(seed=rng if isinstance(agent, Agent) else int(rng.integers(2**31)))
        if self.changes:
            shared = {id(self.agent): agent, id(self.agent.rng): agent.rng}
            vars(agent).update(copy.deepcopy(self.changes, shared))
        return agent


def _changes(agent: Agent) -> dict[str, Any]:
    built = Agent.clone(agent)
    changed = {n: v for n, v in differences(agent, built).items() if not agent._is_as_it_started(n)}
    for name, value in changed.items():
        if inspect.isroutine(value) or isinstance(value, partial):
            raise BadArgumentError(
                f"its {name} was set to a function, which may refer to this very agent; "
                "make it a method of a subclass, or a parameter",
                name,
            )
    if agent.t > agent._logged or (agent._has_acted and not agent._logged):
        _require_only_learning(agent, built, changed)
        return {}
    return changed


def _require_only_learning(agent: Agent, built: Agent, changed: dict[str, Any]) -> None:
    """Each run undoes what playing has changed, and nothing else may be undone."""
    cls = type(agent)
    unexplained = {name for name in changed if not is_parameter(cls, name)} - _PLAYED
    if is_built_in(cls):
        unexplained -= vars(built).keys()
    elif unexplained:
        practised = Agent.clone(agent)
        practice.play(practised, by_row=getattr(agent, "_context_dimensions", 1) == 2)
        unexplained -= differences(practised, built).keys()
    for name in sorted(unexplained):
        raise BadArgumentError(
            f"it has played, and its {name} differs from a new agent's, which may be your edit or "
            "its learning; reset it, and then make any edit",
            name,
        )


# A short game with prompt rewards leaves these as they were.
_PLAYED = {"_waiting", "_unlisted", "_pull_waits", "_pulls_waiting", "_knows_its_pulls"}
_PLAYED |= {"_logged", "_extra_rewards", "_added_arms", "_column_order"}
