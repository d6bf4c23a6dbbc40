"""Handing blocks of runs to executors, and collecting them in order."""

import os
import re
import signal
import sys
import threading
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import (
    BrokenExecutor,
    CancelledError,
    Executor,
    Future,
    ThreadPoolExecutor,
    wait,
)
from contextlib import contextmanager
from functools import lru_cache
from typing import Any, NamedTuple

import cloudpickle
import loky
from tqdm import tqdm

from gym_bandits.engines.loop import PULLS, STOP, Progress, new_progress
from gym_bandits.engines.workers.cluster import Cluster

MAX_WORKERS = 1_024
_DIED = "the worker process that ran it died"
_REMOTE_WINDOW = 512  # blocks under way at once, since an executor does not tell its size


class Task(NamedTuple):
    work: Callable[[range, Progress], Any]  # the same for all the tasks of a job
    runs: range
    pulls: int
    deliver: Callable[[Any], None]


class Unsent(NamedTuple):
    """The outcome of work that could not reach another process."""

    cause: str


class WorkerDiedError(Exception):
    """A process ended without a word, and any of the tasks under way may be the cause."""


def all_cores() -> int:
    return int(loky.cpu_count())


def progress_bar(total: int, done: int, shown: bool, unit: str = "pulls") -> "tqdm[Any]":
    """A bar is for a person, at a terminal or in a notebook, and would litter a pipe."""
    shown = shown and (sys.stderr.isatty() or "ipykernel" in sys.modules)
    # With few and long units, most updates add nothing, and a smoothed rate would be far off.
    style: dict[str, Any] = {"unit_scale": True} if total >= 1_000 else {"smoothing": 0}
    return tqdm(total=total, initial=done, unit=f" {unit}", disable=not shown, miniters=0, **style)


def in_this_thread(tasks: Iterable[Task], bar: "tqdm[Any]") -> None:
    """For Python work. Ctrl-C reaches it here, even in an agent's own endless loop."""
    progress, before, ended = new_progress(), bar.n, threading.Event()

    def keep_bar_moving() -> None:
        while not bar.disable and not ended.wait(0.1):
            bar.update(before + int(progress[PULLS]) - bar.n)

    ticker = threading.Thread(target=keep_bar_moving, daemon=True)
    ticker.start()
    try:
        for task in tasks:
            due = progress[PULLS] + task.pulls
            task.deliver(task.work(task.runs, progress))
            progress[PULLS] = due  # a run may have stopped early
    finally:
        ended.set()
        ticker.join()
    bar.update(before + int(progress[PULLS]) - bar.n)


def in_threads(tasks: Iterable[Task], workers: int, bar: "tqdm[Any]") -> None:
    """For compiled work, which releases the GIL."""
    with ThreadPoolExecutor(workers) as pool:
        _collect(tasks, pool, 4 * workers, bar)


def in_processes(tasks: Iterable[Task], workers: int, bar: "tqdm[Any]") -> None:
    with _process_pool(workers) as pool:
        # The pool is killed instead, and loky prints a traceback if it then meets cancelled work.
        _collect(tasks, pool, 4 * workers, bar, cancel=False)


def on_executor(tasks: Iterable[Task], executor: Executor, bar: "tqdm[Any]") -> None:
    _collect(tasks, executor, _REMOTE_WINDOW, bar)


def _submit(executor: Executor, task: Task, progress: Progress) -> Future[Any]:
    if isinstance(executor, ThreadPoolExecutor):
        return executor.submit(task.work, task.runs, progress)
    try:  # unlike pickle, cloudpickle can send a class from a script or a notebook
        work = cloudpickle.dumps(task.work)
    except Exception as error:
        refused: Future[Any] = Future()
        refused.set_result(Unsent(f"it cannot be sent to a worker ({error})"))
        return refused
    return executor.submit(_run_pickled, work, task.runs)


def _run_pickled(pickled: bytes, runs: range) -> Any:
    try:
        work = _loaded(pickled)
    except Exception as error:
        return Unsent(f"a worker cannot load it ({error})")
    return work(runs, new_progress())


@lru_cache(maxsize=1)
def _loaded(pickled: bytes) -> Any:
    """A worker keeps its job from one block to the next, with what it has compiled and checked."""
    return cloudpickle.loads(pickled)


def _start_worker(parent: int, prints_to_stderr: bool) -> None:
    """Leave Ctrl-C to the parent, and do not work on for a parent that was killed."""

    def exit_when_orphaned() -> None:
        while os.getppid() == parent:
            time.sleep(1)
        os._exit(1)

    if prints_to_stderr:  # as under --json
        sys.stdout = sys.stderr
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    tqdm.set_lock(threading.RLock())  # its own is a semaphore, which a killed worker would leak
    if os.name == "posix":  # elsewhere an orphan keeps its parent's id, and ends by timeout
        threading.Thread(target=exit_when_orphaned, daemon=True).start()


@contextmanager
def _process_pool(workers: int) -> Iterator[Executor]:
    """Use loky, whose workers do not import the user's script again.

    Each pool is new, so that no worker holds an old version of an edited agent.
    """
    pool = loky.ProcessPoolExecutor(
        workers,
        timeout=10,
        initializer=_start_worker,
        initargs=(os.getpid(), sys.stdout is sys.stderr),
    )
    try:
        yield pool
    finally:
        pool.shutdown(kill_workers=True)


def _collect(
    tasks: Iterable[Task], executor: Executor, window: int, bar: "tqdm[Any]", cancel: bool = True
) -> None:
    pending: deque[tuple[Task, Progress, Future[Any]]] = deque()
    delivered = bar.n

    def deliver_oldest() -> None:
        nonlocal delivered
        task, _, future = pending[0]
        while True:
            done = wait([future], timeout=0.1).done  # short, so that Ctrl-C gets through
            if not bar.disable:
                under_way = sum(t.pulls if f.done() else int(c[PULLS]) for t, c, f in pending)
                bar.update(delivered + under_way - bar.n)
            if done:
                break
            if isinstance(executor, Cluster):
                executor.check()
        task.deliver(_result(future, executor))
        delivered += task.pulls
        pending.popleft()

    try:
        for task in tasks:
            progress = new_progress()
            pending.append((task, progress, _submit(executor, task, progress)))
            if len(pending) >= window:
                deliver_oldest()
        while pending:
            deliver_oldest()
    except BrokenExecutor as error:
        how = re.search(r"\{(.+)\}", str(error))  # as in {SIGSEGV(-11)}
        raise WorkerDiedError(f"{_DIED}, by {how[1]}" if how else _DIED) from error
    finally:
        for _, progress, future in pending:
            progress[STOP] = 1
            if cancel:
                future.cancel()


def _result(future: Future[Any], executor: Executor) -> Any:
    try:
        return future.result()
    except CancelledError as error:
        if isinstance(executor, Cluster):
            raise executor.lost() from error
        raise
    except Exception as error:
        if type(error).__name__ == "KilledWorker":  # Dask's, which may not be installed
            raise WorkerDiedError(_DIED) from error
        raise
