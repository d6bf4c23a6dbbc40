"""Softmax action selection: Sutton & Barto, Reinforcement Learning, 1st ed., section 2.3."""

from bandit_agents.core.base import Seed
from bandit_agents.core.parameters import Parameter
from bandit_agents.core.sampling import SamplingAgent
from bandit_agents.numerics.selection import Floats, softmax
from bandit_agents.stationary.greedy import Averaging
from bandit_common import checks


class Softmax(SamplingAgent, Averaging):
    """Pull an arm the more often, the higher its estimate.

    Its probability is proportional to exp(estimate / temperature).

    >>> agent = Softmax(k=2, temperature=1, initial=1000)
    >>> agent.observe(1, 1002.0)
    >>> agent.probabilities.round(4).tolist()
    [0.1192, 0.8808]
    """

    temperature = Parameter(at_least=checks.SMALLEST)

    def __init__(
        self,
        k: int,
        temperature: float = 0.2,
        initial: float = 0.0,
        step_size: float | None = None,
        seed: Seed = None,
    ) -> None:
        super().__init__(k, initial, step_size, seed)
        self.temperature = temperature

    def arm_chances(self) -> Floats:
        scores = self._on_offer(self._arm_scores(None))
        return softmax(scores, self.temperature, self._room_for_chances)
