"""Bayes-UCB: Kaufmann, Cappé & Garivier, AISTATS 2012, with their recommended c = 0."""

from bandit_agents.core.lazy_index import LazyIndexAgent
from bandit_agents.core.posteriors import BetaPosterior
from bandit_agents.core.shortcuts import shortcut_for
from bandit_agents.numerics.beta_tail import beta_tail, beta_upper_quantile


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
