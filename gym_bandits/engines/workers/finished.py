"""The runs that a job has finished."""

from typing import Any

import numpy as np

from bandit_agents.numerics.selection import Floats
from gym_bandits.engines.trackers.base import Block, Moments
from gym_bandits.engines.workers.jobs import Job
from gym_bandits.envs import audit


class FinishedRuns:
    """What a job's blocks add up to. `failure` is the cause, if it had to be given up."""

    def __init__(self, job: Job, runs: int) -> None:
        self.job, self.runs = job, runs
        self.columns = job.testbed.new_tracker(range(0), job.testbed.steps).columns
        self.per_run = np.zeros((runs, len(self.columns)))
        self.whole_runs: dict[int, Any] = {}
        self.moments: Moments | None = None
        self.audit = job.testbed.blank_audit()
        self.rewards_changed = False
        self.failure: str | None = None

    @property
    def done(self) -> int:
        return self.moments.runs if self.moments else 0

    def remaining_blocks(self) -> list[range]:
        size = self.job.block_size(self.runs)
        return [range(n, min(n + size, self.runs)) for n in range(self.done, self.runs, size)]

    def add(self, block: Block) -> None:
        # `moments` changes last and at once, so that Ctrl-C never leaves half a block.
        self.per_run[self.done : self.done + block.moments.runs] = block.per_run
        self.whole_runs.update(enumerate(block.whole_runs, self.done))
        audit.add(self.audit, block.audit)
        self.rewards_changed |= block.rewards_changed
        self.moments = self.moments.merged(block.moments) if self.moments else block.moments

    def unless_failed(self) -> "FinishedRuns":
        if self.failure:
            raise ValueError(self.failure)
        return self

    def trace(self) -> tuple[Floats, Floats]:
        """Return the mean and the standard deviation over runs of the tracker's trace."""
        assert self.moments is not None
        runs, mean, squares = self.moments
        return mean, np.sqrt(squares / max(1, runs - 1))

    def totals(self) -> dict[str, Any]:
        """Return each of the tracker's columns, by name."""
        return dict(zip(self.columns, self.per_run.T, strict=True))
