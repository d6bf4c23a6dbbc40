"""Asking an agent about the arms on offer."""

from collections.abc import Callable

import numpy as np
import scipy.special  # noqa: F401 (or the first late reward would stall a request)

from bandit_agents.auto.contexts.adaptive import AdaptiveLinUCB
from bandit_agents.core import chances
from bandit_agents.core.base import Agent
from bandit_agents.core.building import is_built_in
from bandit_agents.numerics.selection import Floats
from bandit_agents.serving.layout import Layout

Question = Callable[["Offer", Floats], Floats]

_ROWS = 2_000  # pairs of an arm and a context that are estimated together


class Offer:
    """Answers have a number for each of `arms`. Contexts come encoded.

    Arms with features are offered as rows, and others through a mask.
    """

    def __init__(self, layout: Layout, agent: Agent, arms: list[int]) -> None:
        self.layout, self.agent, self.arms = layout, agent, arms
        self._actions = np.arange(len(arms)) if layout.by_row else np.array(arms)
        self._mask = None
        if not layout.by_row and len(arms) < agent.k:
            self._mask = np.bincount(arms, minlength=agent.k) > 0
        self._keywords = {} if self._mask is None else {"available": self._mask}

    def _obs(self, x: Floats) -> Floats | None:
        return self.layout.shown(x, self.arms) if self.agent._needs_context else None

    def estimates(self, contexts: Floats) -> Floats:
        agent = self.agent
        if not (isinstance(agent, AdaptiveLinUCB) and is_built_in(type(agent))):
            asked = [agent.estimates(*[self._obs(x)] * agent._needs_context) for x in contexts]
        elif agent.t == 0:  # it has yet to make its models
            return np.zeros((len(contexts), len(self.arms)))
        else:  # which takes many rows at once
            size = 1 + _ROWS // (len(self.arms) if self.layout.by_row else agent.k)
            asked = []
            for block in np.split(contexts, range(size, len(contexts), size)):
                rows = np.vstack([self.layout.shown(x, self.arms) for x in block])
                asked += list(agent._expected(rows).reshape(len(block), -1))
        return np.array(asked, dtype=np.float64)[:, self._actions]

    def chances(self, contexts: Floats) -> Floats:
        asked = [self.agent.action_probabilities(self._obs(x), **self._keywords) for x in contexts]
        return np.array(asked, dtype=np.float64)[:, self._actions]

    def chances_to_draw_from(self, x: Floats) -> Floats:
        """Return the formula's chances, or else a 1 for what the agent does: sampling is slow."""
        if (exact := chances.by_formula(self.agent, self._obs(x), self._mask)) is not None:
            return exact[self._actions]
        action = self.agent.act(self._obs(x), **self._keywords)
        if action not in self._actions:
            raise ValueError(f"{type(self.agent).__name__} chose {action!r}, which is not on offer")
        return np.where(self._actions == action, 1.0, 0.0)

    def rank(self, x: Floats, n: int) -> list[int]:
        slate = self.agent.rank(self._obs(x), n, self._mask)
        return [self.arms[place] for place in np.searchsorted(self._actions, slate)]
