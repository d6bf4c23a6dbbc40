"""Curves of reward and regret."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gym_bandits.engines.trackers.base import Tracker
from gym_bandits.envs.kinds.pulls import Actor, Pulls

MOST_POINTS = 20_000  # longer curves are thinned
THINNED_POINTS = 1_000


def point_width(steps: int) -> int:
    """Return how many steps one point of a curve covers."""
    return 1 if steps <= MOST_POINTS else math.ceil(steps / THINNED_POINTS)


def point_ends(steps: int) -> NDArray[np.int64]:
    width = point_width(steps)
    return np.minimum(np.arange(width, steps + width, width), steps)


class RegretTracker(Tracker):
    """The trace is three curves (reward, optimal pulls, regret), then the count of each action.

    Totals leave out the first `score_from` steps. The first `kept` runs are kept whole.
    """

    columns = (
        "final_regret",
        "total_reward",
        "optimal_share",
        "late_optimal_share",
        "fixed_arm_regret",
    )

    def __init__(
        self, runs: int, steps: int, kind: Pulls, score_from: int = 0, kept: int = 0
    ) -> None:
        self.width = point_width(steps)
        self.score_from = min(score_from, steps - 1)  # a probe may be shorter than the warm-up
        self.points = math.ceil(steps / self.width)
        self.late_from = steps - math.ceil(steps / 10)
        super().__init__(runs, steps, kind.k, 3 * self.points + kind.tallies())
        self.whole_runs = np.zeros((kept, steps, kind.row_length()))
        self.start_run()

    def start_run(self) -> None:
        self.step = self.point = self.optimal = self.unscored_optimal = self.early_optimal = 0
        self.point_end = self.width
        self.regret = self.reward = self.unscored_regret = self.unscored_reward = 0.0
        self.next_mark = 0

    def start_over(self, problem: Any) -> None:
        self.trace[:] = 0.0
        self.start_run()

    def record(self, kind: Pulls, action: Any, reward: float, gap: float) -> None:
        if self.step == self.next_mark:
            self.mark(kind, action, reward, gap)
        hit = int(gap == 0.0)
        self.regret += gap
        self.reward += reward
        self.optimal += hit
        self.trace[self.point] += reward
        self.trace[self.points + self.point] += hit
        self.trace[2 * self.points + self.point] = self.regret
        kind.tally(action, self.trace, 3 * self.points)
        self.step += 1
        if self.step == self.point_end:
            self.point += 1
            self.point_end += self.width

    def mark(self, kind: Pulls, action: Any, reward: float, gap: float) -> None:
        """Do what few steps need, so that the others pay for one test."""
        if self.step == self.score_from:
            self.unscored_regret, self.unscored_reward = self.regret, self.reward
            self.unscored_optimal = self.optimal
        if self.step == self.late_from:
            self.early_optimal = self.optimal
        first, last = min(self.score_from, self.late_from), max(self.score_from, self.late_from)
        self.next_mark = first if self.step < first else last
        if self.finished[0] < len(self.whole_runs):
            row = self.whole_runs[self.finished[0], self.step]
            kind.write(action, row)
            row[1], row[2] = reward, self.regret + gap
            self.next_mark = self.step + 1

    def end_run(self, agent: Actor, problem: Any) -> None:
        self.add_up(problem.best_fixed_total())  # apart, so that it compiles once for all agents

    def add_up(self, best_fixed_total: float) -> None:
        totals = self.per_run[self.finished[0]]
        totals[0] = self.regret - self.unscored_regret
        totals[1] = self.reward - self.unscored_reward
        totals[2] = (self.optimal - self.unscored_optimal) / (self.steps - self.score_from)
        totals[3] = (self.optimal - self.early_optimal) / (self.steps - self.late_from)
        totals[4] = totals[0] + best_fixed_total
        self.absorb()
        self.start_run()
