"""A logistic regression, with a Laplace posterior N(θ̂, A⁻¹) that is updated online.

After each reward, θ̂ moves to the posterior's mode, and A gains σ′(θ̂·x)·xxᵀ.
"""

import math

import numpy as np

from bandit_agents.contextual.linear import LinearThompson, LinUCB
from bandit_agents.core.base import UNIT_INTERVAL
from bandit_agents.numerics.selection import Floats


def sigmoid(logit: float) -> float:
    small = math.exp(-abs(logit))
    return (1.0 if logit >= 0 else small) / (1 + small)


def laplace_step(mean: float, variance: float, reward: float) -> tuple[float, float]:
    """Return the weight and the error with which one reward enters the regression.

    The logit has the prior N(mean, variance), so its posterior's mode u solves
    u = mean + variance·(reward − σ(u)). Newton's method starts at σ's point of inflection,
    from where it never overshoots: a step back is rounding.
    """
    logit = 0.0
    while True:
        high, low = sigmoid(logit), sigmoid(-logit)
        weight, surprise = high * low, reward * low - (1 - reward) * high
        step = (mean - logit + variance * surprise) / (1 + variance * weight)
        if step * logit < 0 or not abs(step) > 1e-9 * (1 + abs(logit)):
            return weight, surprise + weight * (logit - mean)
        logit += step


def working_row(logit: float, reward: float, least_weight: float) -> tuple[float, float]:
    """Return a row's target and weight in a step of iteratively reweighted least squares."""
    chance = sigmoid(logit)
    weight = max(chance * (1 - chance), least_weight + 1e-12)
    return logit + (reward - chance) / weight, weight


def sigmoids(logits: Floats) -> Floats:
    return np.array([sigmoid(logit) for logit in logits.tolist()])


class LogisticUCB(LinUCB):
    """Pull the arm with the highest logit plus α times its uncertainty, for rewards in [0, 1].

    The score is θ̂·x + α·√(xᵀA⁻¹x), under the Laplace posterior of a logistic regression.
    """

    reward_range = UNIT_INTERVAL
    _weight_and_error = staticmethod(laplace_step)

    def estimates(self, obs: object = None) -> Floats:
        """Return each arm's predicted chance of paying in the context `obs`."""
        return sigmoids(super().estimates(obs))


class LogisticThompson(LinearThompson):
    """Draw a logistic model for each arm and pull the best of them, for rewards in [0, 1].

    The draw is θ ~ N(θ̂, α²A⁻¹), the Laplace posterior of a logistic regression when α = 1.
    """

    reward_range = UNIT_INTERVAL
    _weight_and_error = staticmethod(laplace_step)

    def estimates(self, obs: object = None) -> Floats:
        """Return each arm's predicted chance of paying in the context `obs`."""
        return sigmoids(super().estimates(obs))
