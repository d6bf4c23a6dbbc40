"""Adding an arm to an agent that has learned.

New agents with k and with k + 1 arms show which attributes depend on the number of arms. Those
keep what they hold, and gain what a new agent has for its last arm.
"""

import copy
from typing import TYPE_CHECKING, Any

import numpy as np

from bandit_agents.core.building import argument_names, is_built_in
from bandit_agents.core.comparing import differences, rooms_of, same

if TYPE_CHECKING:
    from bandit_agents.core.base import Agent


def add_arm(agent: "Agent") -> None:
    names, edits = argument_names(type(agent)), {"k": agent.k + 1}
    if names and "k" not in names:  # a class of the user's may call its first argument otherwise
        if same(agent.parameters.get(names[0]), agent.k):
            edits[names[0]] = agent.k + 1
        else:
            _refuse(agent, "its __init__ is not given the number of arms")
    old, new = agent._blank({}), agent._blank(edits)
    grown = {}
    for name, value in differences(new, old).items():
        grown[name] = _grown(vars(agent).get(name), vars(old).get(name), value)
        if grown[name] is NotImplemented:
            del grown[name]
            _refuse(agent, f"nothing says how its {name}, a {type(value).__name__}, should grow")
    vars(agent).update(grown | rooms_of(new), _edits=agent._edits | edits)
    agent._added_arms += 1
    agent._welcome(agent.k - 1)


def _refuse(agent: "Agent", cause: str) -> None:
    """A class with its own `add_arm` does the rest there."""
    if is_built_in(type(agent).add_arm):
        raise ValueError(
            f"cannot add an arm to {type(agent).__name__}: {cause}; "
            "write an add_arm that calls the parent's and does the rest"
        )


def _grown(learned: Any, old: Any, new: Any) -> Any:
    if all(isinstance(each, np.ndarray) for each in (learned, old, new)):
        if not learned.ndim == old.ndim == new.ndim:
            return NotImplemented
        common = tuple(map(slice, np.minimum(np.minimum(new.shape, old.shape), learned.shape)))
        if not same(new[common], old[common]):  # such as shares of 1/k, or an order of the arms
            return new if same(learned, old) else NotImplemented
        grown = new.astype(learned.dtype)
        grown[common] = learned[common]
        return grown if learned.shape == old.shape else NotImplemented
    if is_built_in(type(learned)):  # a part of ours, which grows in `_welcome`
        return learned
    if same(learned, old):
        return new
    if isinstance(new, dict):
        grown = copy.copy(learned)
        grown.update({key: new[key] for key in new if key not in old})
        return grown
    is_list = isinstance(new, list | tuple) and len(learned) == len(old)
    if is_list and same(new[: len(old)], old):
        return learned + new[len(old) :]
    if isinstance(new, int):
        return learned + new - old
    return learned if isinstance(new, float) else NotImplemented
