"""Finishing a set of jobs: compiled ones in threads, the others in processes, or all elsewhere."""

import logging
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Executor
from functools import partial
from typing import Any

import numpy as np

from bandit_agents.numerics.selection import Floats
from bandit_common import checks
from bandit_common.errors import CannotCompileError
from gym_bandits.engines.loop import Progress, StoppedError
from gym_bandits.engines.trackers.base import Block, Moments
from gym_bandits.engines.workers import dispatch
from gym_bandits.engines.workers.cluster import Cluster
from gym_bandits.engines.workers.dispatch import Task, Unsent, WorkerDiedError
from gym_bandits.engines.workers.jobs import Job
from gym_bandits.envs import audit

_WORTH_A_PROCESS = 200_000  # pulls in Python

_log = logging.getLogger("gym_bandits")


class FinishedRuns:
    """What a job's blocks add up to. `failure` is the cause, if it had to be given up."""

    def __init__(self, job: Job, runs: int) -> None:
        self.job, self.runs = job, runs
        self.columns = job.testbed.new_tracker(range(0), job.testbed.steps).columns
        self.per_run = np.zeros((runs, len(self.columns)))
        self.whole_runs: dict[int, Any] = {}
        self.moments: Moments | None = None
        self.audit = job.testbed.blank_audit()
        self.rewards_changed, self.remarks = False, set[str]()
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
        self.remarks |= block.remarks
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


class Scheduler:
    """With `keep_going`, a job that raises an error is given up, and the others go on."""

    def __init__(
        self,
        workers: int | None = None,
        executor: Any = None,
        progress: bool = False,
        keep_going: bool = False,
    ) -> None:
        workers = dispatch.all_cores() if workers is None else workers
        self.workers = checks.integer("workers", workers, 1, dispatch.MAX_WORKERS)
        if hasattr(executor, "get_executor"):  # a Dask Client, whose own futures are another kind
            executor = Cluster(executor)
        if executor is not None and not hasattr(executor, "submit"):
            raise ValueError(
                f"executor must be a concurrent.futures executor or a Dask Client, not {executor!r}"
            )
        self.executor: Executor | None = executor
        self.progress, self.keep_going = progress, checks.flag("keep_going", keep_going)

    def finish(
        self, everyone: Sequence[FinishedRuns], after_block: Callable[[], None] = lambda: None
    ) -> None:
        staying: set[FinishedRuns] = set()  # in this process, since they cannot be sent

        def deliver(finished: FinishedRuns, runs: range, outcome: Any) -> None:
            if finished.failure or finished in staying or runs.start != finished.done:
                return  # an earlier block went wrong
            if isinstance(outcome, Block):
                finished.add(outcome)
                after_block()
            elif isinstance(outcome, Unsent) and self.executor is None:
                _log.warning(f"{finished.job.player.label} runs in one process: {outcome.cause}")
                staying.add(finished)
            elif isinstance(outcome, Unsent):
                self._give_up(finished, outcome.cause)
            elif isinstance(outcome, str):
                finished.failure = outcome
            else:
                finished.failure = self.attempt(partial(finished.job.fall_back, outcome, runs))

        def tasks(engine: str, group: Iterable[FinishedRuns] = everyone) -> Iterator[Task]:
            for each in group:
                work = partial(_run_block, each.job, each.runs, self.keep_going)
                for runs in each.remaining_blocks():
                    if each.job.engine == engine and not each.failure and each not in staying:
                        pulls = len(runs) * each.job.testbed.steps
                        yield Task(work, runs, pulls, partial(deliver, each, runs))

        def pulls_done() -> int:
            return sum(each.done * each.job.testbed.steps for each in everyone)

        def send(engine: str, group: Iterable[FinishedRuns]) -> None:
            bar.n = pulls_done()  # less than before, if some runs were in vain
            if self.executor is None:
                dispatch.in_processes(tasks(engine, group), self._processes(everyone), bar)
            else:
                dispatch.on_executor(tasks(engine, group), self.executor, bar)

        total = sum(each.runs * each.job.testbed.steps for each in everyone)
        with dispatch.progress_bar(total, pulls_done(), self.progress) as bar:
            if self.executor is not None:
                self._despite_deaths(send, "compiled", everyone)
            dispatch.in_threads(tasks("compiled"), self.workers, bar)
            if self.executor is not None or self._needs_processes(everyone):
                self._despite_deaths(send, "python", everyone)
            staying.clear()
            bar.n = pulls_done()
            dispatch.in_this_thread(tasks("python"), bar)

    def _despite_deaths(
        self,
        send: Callable[[str, Iterable[FinishedRuns]], None],
        engine: str,
        everyone: Sequence[FinishedRuns],
    ) -> None:
        """When a worker dies, several jobs are under way. Only one that kills alone is to blame."""
        left, alone = [each for each in everyone if each.job.engine == engine], False
        while left := [each for each in left if each.done < each.runs and not each.failure]:
            group = left[:1] if alone else left
            try:
                send(engine, group)
            except WorkerDiedError as death:
                if not isinstance(self.executor, Cluster):
                    self.executor = None  # a pool is broken for good, so take one of our own
                if not alone:
                    _log.warning("A worker process died, and its runs are made again.")
                    alone = True
                    continue
                self._give_up(left[0], str(death))
            left, alone = left[len(group) :], False

    def _give_up(self, finished: FinishedRuns, cause: str) -> None:
        finished.failure = f"agent {finished.job.player.label!r}: {cause}"
        if not self.keep_going:
            raise ValueError(finished.failure)

    def attempt(self, work: Callable[[], object]) -> str | None:
        """Return the cause if `work` fails and the experiment may go on without it."""
        try:
            work()
        except (Exception, SystemExit) as error:
            if not self.keep_going:
                raise
            return _cause(error)
        return None

    def _needs_processes(self, everyone: Sequence[FinishedRuns]) -> bool:
        left = [(each.job, each.runs - each.done) for each in everyone if not each.failure]
        if self.keep_going and any(runs and not job.all_ours for job, runs in left):
            return True  # the user's code might take this process down
        work = sum(job.player.cost * runs * job.testbed.steps for job, runs in left)
        return work > _WORTH_A_PROCESS and self._processes(everyone) > 1

    def _processes(self, everyone: Sequence[FinishedRuns]) -> int:
        return min(self.workers, sum(each.runs - each.done for each in everyone))


def _run_block(
    job: Job, all_runs: int, keep_going: bool, runs: range, progress: Progress
) -> Block | CannotCompileError | str:
    try:
        return job.run_block(runs, progress, last=runs.stop == all_runs)
    except CannotCompileError as reason:
        return reason
    except (Exception, SystemExit) as error:
        if not keep_going or isinstance(error, StoppedError):
            raise
        return _cause(error)


def _cause(error: BaseException) -> str:
    kind = "" if isinstance(error, ValueError | OSError) else f"{type(error).__name__}: "
    return " ".join([f"{kind}{error}", *getattr(error, "__notes__", ())])
