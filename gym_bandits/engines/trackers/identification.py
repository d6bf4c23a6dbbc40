"""How many pulls it takes to name the best arm, and whether the answer is right."""

import math
from typing import Any, NamedTuple

import numpy as np

from bandit_agents.best_arm.stopping import leader_of, winner
from bandit_agents.numerics.selection import Floats
from gym_bandits.engines.trackers.base import Tracker
from gym_bandits.envs.kinds.pulls import Actor, Pulls


class StoppingRule(NamedTuple):
    delta: float
    proven: bool
    bernoulli: bool
    variances: Floats
    reaches: Floats  # of rewards that are not Gaussian: the furthest from each arm's mean


class BudgetTracker(Tracker):
    """The agent recommends an arm after the last step. The trace is each arm's pulls."""

    columns = ("samples", "stopped", "answer", "simple_regret")

    def __init__(self, runs: int, steps: int, k: int) -> None:
        super().__init__(runs, steps, k, k)
        self.samples = 0

    def record(self, kind: Pulls, action: Any, reward: float, gap: float) -> None:
        self.samples += 1
        self.trace[action] += 1

    def end_run(self, agent: Actor, problem: Any) -> None:
        self.conclude(agent.recommend(), True, problem)

    def conclude(self, answer: int, stopped: bool, problem: Any) -> None:
        if not 0 <= answer < self.k:
            raise ValueError("the agent recommended something that is not an arm")
        totals = self.per_run[self.finished[0]]
        totals[0] = self.samples
        totals[1] = 1.0 if stopped else 0.0
        totals[2] = answer
        totals[3] = problem.simple_regret(answer)
        self.samples = 0
        self.absorb()


class ConfidenceTracker(BudgetTracker):
    """Ends the run when the likelihood-ratio test is sure. The agent only chooses the pulls."""

    def __init__(self, runs: int, steps: int, k: int, epsilon: float, rule: StoppingRule) -> None:
        super().__init__(runs, steps, k)
        self.epsilon = epsilon
        self.delta, self.proven, self.bernoulli, self.noises, self.reaches = rule
        self.variances, self.tails = self.noises.copy(), bool(self.reaches.any())
        self.counts, self.means = np.zeros(k, dtype=np.int64), np.zeros(k)
        self.sure = False

    def record(self, kind: Pulls, action: Any, reward: float, gap: float) -> None:
        BudgetTracker.record(self, kind, action, reward, gap)
        self.counts[action] += 1
        self.means[action] += (reward - self.means[action]) / self.counts[action]

    def allow_for_tails(self) -> None:
        """Bernstein's inequality: a mean strays by x as if its variance were σ² + reach·x/3.

        One large order then no longer passes for a lead.
        """
        leader = leader_of(self.counts, self.means)
        nearest = math.inf
        for arm in range(self.k):
            if arm != leader:
                gap = self.means[leader] - self.means[arm] + self.epsilon
                self.variances[arm] = self.noises[arm] + self.reaches[arm] * abs(gap) / 3
                nearest = min(nearest, abs(gap))
        self.variances[leader] = self.noises[leader] + self.reaches[leader] * nearest / 3

    def done(self) -> bool:
        if self.tails and self.k > 1:
            self.allow_for_tails()
        test = (self.bernoulli, self.variances, self.epsilon, self.delta, self.proven)
        self.sure = winner(self.counts, self.means, *test) >= 0
        return self.sure

    def end_run(self, agent: Actor, problem: Any) -> None:
        self.conclude(leader_of(self.counts, self.means), self.sure, problem)
        for arm in range(self.k):
            self.counts[arm], self.means[arm] = 0, 0.0
