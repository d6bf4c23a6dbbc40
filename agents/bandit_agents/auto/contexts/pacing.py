"""How fast a regression should forget, from what is told of change and from its own errors."""

import math

import numpy as np

from bandit_agents.auto.contexts.hierarchy import Hierarchy
from bandit_agents.core.base import Seed
from bandit_agents.core.horizon import horizon_parameter, planned_steps
from bandit_agents.core.parameters import Parameter
from bandit_agents.numerics.selection import Floats

_JUMPS = {False: 0.0, None: 0.3, True: 4.0}  # to expect in a run, by `changes`
_MOST_PATIENCE = 3.0


class Pacing(Hierarchy):
    """Fades rows as a Kalman filter would: by √(a weight's variance per step × its information).

    That is the fastest rate. It is divided by exp(patience), which grows while the errors point
    against the way that the weights have been moving, since they then follow only noise.
    """

    horizon = horizon_parameter()
    drift_std = Parameter(at_least=0)
    switch_rate = Parameter(at_least=0, at_most=1)
    changes = Parameter(bool, optional=True, shapes_start=True)

    def __init__(self, k: int, d: int, is_logistic: bool, changes: bool | None, seed: Seed) -> None:
        super().__init__(k, d, is_logistic, seed)
        self.drift_std, self.switch_rate, self.changes = 0.0, 0.0, changes
        self._untold_jumps = _JUMPS[self.changes]
        self._patience, self._evidence, self._trailed = 0.0, 0.0, 0

    def _start_models(self, shared: bool) -> None:
        super()._start_models(shared)
        self._trail = np.zeros(self._scales.shape)  # a running average of θ̂

    def _set_fade(self, sums: Floats, sizes: Floats) -> None:
        d, models, jumps = self.d, len(sums), self.switch_rate
        if jumps == 0 and self.drift_std == 0:
            jumps = self._untold_jumps / (
                self._logged + planned_steps(self.horizon, self.t, self._logged) + 100
            )
        length = 0.0  # the mean of |x|², in the features' own units
        for j in range(d):
            length += self._centre[j] * self._centre[j]
            length += sizes[j] / self._gain[j] / self._gain[j] if self._gain[j] > 0 else 0.0
        walk = min(0.8 * self.drift_std * math.sqrt(length) / self._unit, 1e3)
        moved = walk * walk + 0.5 * jumps * (self._signal + self._spreads[d])
        steps = -math.expm1(-self._seen / self._memory()) * self._memory()
        gained = 0.0
        for model in range(models):
            gained += sums[model, d, d] / self._noises[model] / steps / models
        rate = 0.5 * jumps + math.sqrt(moved * gained / (d + 1))
        self._fade = min(rate / math.exp(self._patience), 0.5)
        share = -math.expm1((self._fade / 2 + 2 / self._seen) * (self._trailed - self._seen))
        self._trailed = self._seen
        for j in range(d + 1):
            for model in range(models):
                self._trail[j, model] += share * (
                    self._fit[j, d + 1, model] - self._trail[j, model]
                )

    def _note_error(
        self, model: int, features: Floats, variance: float, weight: float, error: float
    ) -> None:
        if self._fade == 0:
            return
        lead, total = 0.0, 1 + weight * variance
        for j in range(self.d + 1):
            lead += (self._fit[j, self.d + 1, model] - self._trail[j, model]) * features[j]
        lead, error = lead * math.sqrt(weight / total), error / math.sqrt(weight * total + 1e-12)
        self._evidence *= 1 - self._fade / 2
        self._evidence += lead * lead * max(error * error / 9, 1.0)
        patience = self._patience - 0.7 * error * lead / (self._evidence + 3)
        self._patience = min(max(patience, 0.0), _MOST_PATIENCE)
