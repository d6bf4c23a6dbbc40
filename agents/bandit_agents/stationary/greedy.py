"""Greedy and ε-greedy: Sutton & Barto, Reinforcement Learning, 2nd ed., sections 2.2 to 2.6."""

import math

from bandit_agents.core.base import Seed
from bandit_agents.core.dithering import Dithering
from bandit_agents.core.parameters import Parameter
from bandit_agents.stationary.averaging import Averaging

_DECAYS = ("inverse", "exponential", "linear")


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
