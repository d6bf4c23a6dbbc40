"""Bayes-UCB: Kaufmann, Cappé & Garivier, AISTATS 2012, with their recommended c = 0."""

import math

from bandit_agents.core.marks import shortcut_for
from bandit_agents.core.posteriors import BetaPosterior
from bandit_agents.stationary.kl_ucb import LazyIndexAgent


class BayesUCB(BetaPosterior, LazyIndexAgent):
    """Pull the arm whose posterior reaches highest.

    At pull number s = t + 1, index = the 1 − 1/s quantile of the arm's Beta posterior.

    >>> agent = BayesUCB(k=2)
    >>> for _ in range(9):
    ...     agent.observe(0, 1.0)
    >>> round(agent.index(1), 4)  # still uniform
    0.9
    """

    def index(self, arm: int) -> float:
        if self.t == 0:
            return 0.0
        return beta_upper_quantile(float(self.alpha[arm]), float(self.beta[arm]), 1 / (self.t + 1))

    @shortcut_for("index")
    def may_reach(self, arm: int, score: float) -> bool:
        tail = beta_tail(float(self.alpha[arm]), float(self.beta[arm]), float(score) - 1e-9)
        return tail >= 0.999 / (self.t + 1)


# The Beta distribution's upper tail and its inverse, in a form that compiles (SciPy's do not).


def _log_kernel(a: float, b: float, x: float) -> float:
    """Return ln(x^a·(1 − x)^b / B(a, b))."""
    normaliser = math.lgamma(a) + math.lgamma(b) - math.lgamma(a + b)
    return a * math.log(x) + b * math.log1p(-x) - normaliser


def _lower_tail(a: float, b: float, x: float) -> float:
    """Evaluate the continued fraction of DLMF 8.17.22, which is quick below the mean."""
    numerator, denominator, fraction = 1.0, 0.0, 1.0
    for term in range(1, 100_000):
        m = term // 2
        top = -(a + m) * (a + b + m) if term % 2 else m * (b - m)
        coefficient = top * x / ((a + term - 1) * (a + term))
        numerator = 1 + coefficient / numerator
        denominator = 1 / (1 + coefficient * denominator)
        fraction *= numerator * denominator
        if abs(numerator * denominator - 1) < 1e-12:
            break
    return math.exp(_log_kernel(a, b, x)) / (a * fraction)


def beta_tail(a: float, b: float, x: float) -> float:
    """Return P(X > x) for X ~ Beta(a, b).

    >>> round(beta_tail(2, 1, 0.5), 6)
    0.75
    """
    if not 0 < 1 - x < 1:
        return 0.0 if x >= 1 else 1.0
    if x < (a + 1) / (a + b + 2):
        return 1 - _lower_tail(a, b, x)
    return _lower_tail(b, a, 1 - x)


def beta_upper_quantile(a: float, b: float, tail: float) -> float:
    """Return the x with P(X > x) = tail, by Newton's method on ln P inside a bracket.

    >>> round(beta_upper_quantile(2, 1, 0.75), 6)
    0.5
    """
    low, high = 0.0, 1.0
    mean = a / (a + b)
    spread = math.sqrt(mean * (1 - mean) / (a + b + 1))
    x = mean + 0.8 * spread * math.sqrt(-2 * math.log(tail))
    for _ in range(100):
        if not low < x < high:
            x = (low + high) / 2
        if high - low < 1e-15:
            break
        reached = beta_tail(a, b, x)
        low, high = (x, high) if reached > tail else (low, x)
        density = math.exp(_log_kernel(a, b, x)) / (x * (1 - x))
        if reached > 0 and density > 0:
            error = math.log(reached / tail)
            x += error * reached / density
            if abs(error) < 1e-5:
                break
    return x
