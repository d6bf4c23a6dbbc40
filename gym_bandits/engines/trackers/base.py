"""What all trackers share: a trace averaged over runs, and a few totals of each run."""

from typing import Any, ClassVar, NamedTuple

import numpy as np

from bandit_agents.numerics.selection import Floats
from bandit_common.arrays import all_of
from gym_bandits.envs import audit
from gym_bandits.envs.kinds.pulls import Actor, Pulls


class Moments(NamedTuple):
    """The mean and the summed squared deviations of `runs` traces."""

    runs: int
    mean: Floats
    squares: Floats

    def merged(self, other: "Moments") -> "Moments":
        """Combine two groups, as Chan, Golub and LeVeque do."""
        runs, shift = self.runs + other.runs, other.mean - self.mean
        between = shift * shift * (self.runs * other.runs / runs)
        mean = self.mean + shift * (other.runs / runs)
        return Moments(runs, mean, self.squares + other.squares + between)


class Block(NamedTuple):
    """What some runs in a row came to."""

    moments: Moments
    per_run: Floats  # a row for each run, with the tracker's `columns`
    whole_runs: Floats  # by run and step: the action, the reward, the regret so far, any more arms
    audit: Floats  # of the rewards of a user's model
    rewards_changed: bool = False  # by a wrapper
    remarks: frozenset[str] = frozenset()  # on a learner's conduct


class Tracker:
    """Serves a block of runs, one trace at a time, so memory does not grow with runs × steps.

    All output is in arrays that change in place, which is how compiled code returns it.
    """

    columns: ClassVar[tuple[str, ...]]

    def __init__(self, runs: int, steps: int, k: int, trace_length: int) -> None:
        self.steps, self.k = steps, k
        self.trace, self.mean, self.squares = (np.zeros(trace_length) for _ in range(3))
        self.per_run = np.zeros((runs, len(self.columns)))
        self.whole_runs = np.zeros((0, steps, 3))
        self.audit = audit.blank(0)
        self.finished = np.zeros(1, dtype=np.int64)

    def record(self, kind: Pulls, action: Any, reward: float, gap: float) -> None:
        raise NotImplementedError

    def done(self) -> bool:
        """Whether the run ends before its last step."""
        return False

    def start_over(self, problem: Any) -> None:
        """Forget the run under way, which begins again on `problem`."""
        raise NotImplementedError

    def finish(self, agent: Actor, problem: Any) -> None:
        audit.add(self.audit, problem.audit_of_run())
        self.end_run(agent, problem)

    def end_run(self, agent: Actor, problem: Any) -> None:
        """Fill `per_run[finished[0]]`, call `absorb`, and get ready for the next run."""
        raise NotImplementedError

    def absorb(self) -> None:
        """Apply Welford's update, and clear the trace."""
        self.finished[0] += 1
        trace, mean, squares, weight = self.trace, self.mean, self.squares, 1 / self.finished[0]
        for i in all_of(len(trace)):
            shift = trace[i] - mean[i]
            mean[i] += shift * weight
            squares[i] += shift * (trace[i] - mean[i])
            trace[i] = 0.0

    def block(self) -> Block:
        moments = Moments(len(self.per_run), self.mean, self.squares)
        return Block(moments, self.per_run, self.whole_runs, self.audit)
