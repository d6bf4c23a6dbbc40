"""Refusing an `update` that repeats what `Agent` has already done with a reward."""

import copy
from typing import Any

from bandit_agents.core.contextual import ContextualAgent
from bandit_agents.core.inputs import ONE_ARM, OWN_NAMES
from bandit_agents.core.parameters import is_built_in


def require_single_count(agent: Any) -> None:
    author = next(cls for cls in type(agent).__mro__ if "update" in vars(cls))
    if is_built_in(author) or agent.picks != ONE_ARM or isinstance(agent, ContextualAgent):
        return
    try:
        name = _counted_again(agent)
    except Exception:  # it may need a choice first; a run will show any real fault
        return
    if name:
        raise ValueError(f"its update adds each reward to self.{name} a second time. {OWN_NAMES}")


def _counted_again(agent: Any) -> str | None:
    twin = copy.deepcopy(agent)
    t, pulls = twin.t, twin.counts[0]
    for reward in (0.0, 1.0):
        twin.observe(0, reward)
    if twin.t == t + 4 or twin.counts[0] == pulls + 4:
        return "t" if twin.t == t + 4 else "counts"

    def moved(value: float, reward: float) -> float:
        probe = copy.deepcopy(twin)
        probe.values[0], probe._playing = value, True
        probe.update(0, reward)
        return float(probe.values[0])

    # To overwrite the estimate, or to let it fade, is no second count.
    is_averaged = 0 < moved(0.5, 0.0) < 0.5 < moved(0.5, 1.0) < moved(0.75, 1.0)
    return "values" if is_averaged else None
