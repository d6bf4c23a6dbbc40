"""Adding an arm to an agent that has learned.

New agents with k and with k + 1 arms show which attributes depend on the number of arms. Those
keep what they hold, and gain what a new agent has for its last arm.
"""

from typing import Any

import numpy as np

from bandit_agents.core.comparing import differences, rooms_of, same
from bandit_agents.core.parameters import argument_names


def add_arm(agent: Any) -> None:
    # A class of the user's may call its first argument otherwise.
    names = {"k", *(n for n in argument_names(type(agent))[:1] if agent.parameters[n] == agent.k)}
    edits = dict.fromkeys(names, agent.k + 1)
    old, new = agent._blank({}), agent._blank(edits)
    grown = {
        name: _grown(agent, name, vars(old).get(name), value)
        for name, value in differences(new, old).items()
    }
    vars(agent).update(grown | rooms_of(new), _edits=agent._edits | edits)
    agent._welcome(agent.k - 1)


def _grown(agent: Any, name: str, old: Any, new: Any) -> Any:
    learned = vars(agent).get(name)
    if isinstance(new, np.ndarray) and isinstance(learned, np.ndarray) and new.ndim == learned.ndim:
        common = tuple(map(slice, np.minimum(new.shape, learned.shape)))
        grown = new.astype(learned.dtype)
        grown[common] = learned[common]
        return grown
    if same(learned, old):
        return new
    if isinstance(new, dict):
        new.update(learned)
        return new
    if isinstance(new, list | tuple) and len(learned) == len(old):
        rows = zip(learned, old, new, strict=False)
        if all(len(a) == len(b) for _, a, b in rows if isinstance(a, list)):  # not k × k
            return learned + new[len(old) :]
    if isinstance(new, int):
        return learned + new - old
    if isinstance(new, float):
        return learned
    raise ValueError(
        f"cannot add an arm to {type(agent).__name__}: its {name}, a {type(learned).__name__}, "
        "depends on the number of arms; keep it in an array, or write add_arm"
    )
