"""GP-UCB with contexts: Krause and Ong (2011). Valko and others (2013) call it KernelUCB."""

import math

import numpy as np

from bandit_agents.contextual.ridge import check_size
from bandit_agents.core.base import Seed
from bandit_agents.core.contextual import ContextualAgent
from bandit_agents.core.parameters import Parameter
from bandit_agents.numerics import scaling
from bandit_agents.numerics.process import Processes
from bandit_agents.numerics.scaling import FIRST, MEAN
from bandit_agents.numerics.selection import Floats, Ints, rounded
from bandit_common import checks
from bandit_common.arrays import with_zeros


class KernelUCB(ContextualAgent):
    """Pull the arm with the highest mean plus α deviations, under a Gaussian process.

    This is CGP-UCB, from Krause and Ong (2011), "Contextual Gaussian process bandit optimization".
    The kernel is 0.3 + 2·u·v + 2·(u·v)² + exp(−2|u − v|), on contexts that are scaled to a mean
    square distance of 1. The scales and the noise are learned. An arm that is full averages its
    nearest rows, so time and memory are bounded. `discount` multiplies all weights at each reward.

    >>> agent = KernelUCB(k=1, d=1).fit([0] * 90, [1, 0, 1] * 30, [[-5], [0], [5]] * 30)
    >>> [round(agent.estimates([x]).item(), 1) for x in (-5, 0, 5)]
    [1.0, 0.0, 1.0]
    """

    alpha = Parameter(at_least=0)
    discount = Parameter(at_least=checks.SMALLEST, at_most=1)
    _keeps_models = _needs_python = True

    def __init__(
        self, k: int, d: int, alpha: float = 1.0, discount: float = 1.0, seed: Seed = None
    ) -> None:
        super().__init__(k, d, seed)
        self.alpha, self.discount = alpha, discount
        self._start_models(shared=True)
        self._tally, self._units = np.zeros(4), np.zeros((2, self.d))
        self._sample, self._sampled = np.zeros((scaling.SAMPLE, self.d)), 0

    def _start_models(self, shared: bool) -> None:
        check_size(models := 1 if shared else self.k, self.d)
        self._shared, self._processes = shared, Processes(models, self.d)

    def _welcome(self, arm: int) -> None:
        if not self._shared:
            self._processes.add_arm()

    def _widen(self, places: Ints) -> None:
        super()._widen(places)
        self._processes = self._processes.widened(places)
        self._sample, self._units = (with_zeros(a, places, 1) for a in (self._sample, self._units))

    def _arm_scores(self, x: Floats) -> Floats:
        means, variances = self._processes.predict(x.reshape(-1, self.d), self._tally[MEAN])
        std = math.sqrt(scaling.variance_of(self._tally))
        return rounded(means / std + self.alpha * np.sqrt(variances))

    def estimates(self, obs: object = None) -> Floats:
        """Return each arm's predicted reward in the context `obs`."""
        rows = self._read_context(obs).reshape(-1, self.d)
        return np.asarray(self._tally[FIRST] + self._processes.predict(rows, self._tally[MEAN])[0])

    def update(self, x: Floats, action: int, reward: float) -> None:  # type: ignore[override]
        model, row = (0, x[action]) if self._shared else (action, x)
        self._processes.add(model, row, scaling.add_to_tally(self._tally, reward), 0.0)
        self._sampled = scaling.add_to_sample(self._sample, self._sampled, x.reshape(-1, self.d))
        sample, fade = self._sample[: self._sampled], -math.log(self.discount)
        if (due := self._processes.due(self._tally, fade)) is not None:
            scaling.measure(sample, self._units)
            self._processes.refit(due, self._tally, sample, self._units, fade)
