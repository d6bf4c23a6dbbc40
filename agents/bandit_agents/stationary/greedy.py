"""Greedy and ε-greedy: Sutton & Barto, Reinforcement Learning, 2nd ed., sections 2.2 to 2.6."""

import math
from typing import Any

import numpy as np

from bandit_agents.core.base import Agent, Seed
from bandit_agents.core.marks import shortcut_for
from bandit_agents.core.parameters import Parameter
from bandit_agents.numerics.selection import (
    Floats,
    any_available,
    argmax_probabilities,
    random_below,
)
from bandit_common import checks
from bandit_common.arrays import copy_into, highest

_DECAYS = ("inverse", "exponential", "linear")


class Averaging(Agent):
    """Scores an arm by Q, the sample average or Q ← Q + step_size·(reward − Q), from `initial`.

    An arm that was added later ties with the leader until it has paid. At `initial` it might
    never be tried.
    """

    initial = Parameter(shapes_start=True)
    step_size = Parameter(at_least=checks.SMALLEST, at_most=1, optional=True)
    _leader_lasts = True

    def __init__(self, k: int, initial: float, step_size: float | None, seed: Seed) -> None:
        super().__init__(k, seed)
        self.initial, self.step_size = initial, step_size
        self.values = np.full(self.k, self.initial)

    @property
    def _step(self) -> float:  # type: ignore[override]
        if self.step_size is None:
            return 0.0
        if not 0 < self.step_size <= 1:
            raise ValueError("step_size must be in (0, 1]; if yours is something else, rename it")
        return float(self.step_size)

    def _arm_scores(self, x: Any) -> Floats:
        return self._with_newcomers() if self._added_arms else self.values

    def _with_newcomers(self) -> Floats:
        scores, best = self._room_for_scores, highest(self.values)
        copy_into(self.values, scores)
        for arm in range(self.k - self._added_arms, self.k):
            if self.counts[arm] == 0:
                scores[arm] = best
        return scores


class Dithering(Agent):
    """Pulls any available arm with probability ε, and otherwise the highest score."""

    epsilon = Parameter(at_least=0, at_most=1)

    def exploration(self) -> float:
        """Return the probability that the next pull is random."""
        return self.epsilon

    def choose(self, x: Any = None) -> int:
        if self.rng.random() >= self.exploration():
            return self._best_on_offer(self._arm_scores(x))
        if self._masked:
            return any_available(self.available, self.rng)
        return random_below(self.k, self.rng)

    @shortcut_for("choose", "act")
    def _exact_chances(self, x: Any) -> Floats | None:
        epsilon = min(max(self.exploration(), 0.0), 1.0)
        anyone: Floats = self.available / self.available.sum()
        greedy = argmax_probabilities(self._on_offer(self._arm_scores(x)))
        return epsilon * anyone + (1 - epsilon) * greedy


class Greedy(Averaging):
    """Pull the arm with the highest estimate.

    Q starts at `initial`, and is the sample average, or follows Q ← Q + step_size·(reward − Q).
    A high `initial` makes it explore at first.

    >>> agent = Greedy(k=2, initial=5, step_size=0.1)
    >>> agent.observe(0, 1.0)
    >>> agent.values.tolist(), agent.act()
    ([4.6, 5.0], 1)
    """

    def __init__(
        self, k: int, initial: float = 0.0, step_size: float | None = None, seed: Seed = None
    ) -> None:
        super().__init__(k, initial, step_size, seed)


class EpsilonGreedy(Dithering, Averaging):
    """Pull a random arm with probability ε, and otherwise the highest estimate.

    With τ = `decay_steps` (100 unless given), the probability after t rewards is
    ε·τ/(τ + t) for `decay="inverse"`, ε·exp(−t/τ) for "exponential", and
    ε·max(0, 1 − t/τ) for "linear".

    >>> agent = EpsilonGreedy(k=2, epsilon=0.5, decay="linear", decay_steps=2)
    >>> agent.observe(0, 1.0)
    >>> agent.exploration()
    0.25
    """

    decay = Parameter(str, among=_DECAYS, optional=True)
    decay_steps = Parameter(at_least=1)

    def __init__(
        self,
        k: int,
        epsilon: float = 0.1,
        initial: float = 0.0,
        step_size: float | None = None,
        decay: str | None = None,
        decay_steps: float | None = None,
        seed: Seed = None,
    ) -> None:
        super().__init__(k, initial, step_size, seed)
        if decay is None and decay_steps is not None:
            raise ValueError(f"decay_steps={decay_steps!r} needs a decay: {', '.join(_DECAYS)}")
        self.epsilon, self.decay = epsilon, decay
        self.decay_steps = 100 if decay_steps is None else decay_steps

    def exploration(self) -> float:
        """Return the probability that the next pull is random."""
        if self.decay is None:
            return self.epsilon
        elapsed = self.t / self.decay_steps
        if self.decay == "inverse":
            return self.epsilon / (1 + elapsed)
        if self.decay == "exponential":
            return self.epsilon * math.exp(-elapsed)
        return self.epsilon * max(0.0, 1 - elapsed) if self.decay == "linear" else self.epsilon
