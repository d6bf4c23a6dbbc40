"""One player's share of an experiment: its engine, and how it runs a block."""

import logging
import math
import time
import traceback
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from bandit_common import checks
from bandit_common.errors import CannotCompileError
from bandit_common.global_state import again_if_torch_arrives, globals_kept, seeded_globals
from gym_bandits.engines import compiled
from gym_bandits.engines.loop import Progress, new_progress
from gym_bandits.engines.players import LearnerPlayer, Player
from gym_bandits.engines.streams import AGENT, DELAY, NOISE, Seeds, generator
from gym_bandits.engines.testbed import EnvTestbed, Testbed
from gym_bandits.engines.trackers.base import Block, Tracker
from gym_bandits.engines.user_code import reachable, repeating
from gym_bandits.engines.user_code.outside import Outside, Variable

ENGINES = ("auto", "compiled", "python")

_PROBE_STEPS, _PROBE_RUNS = 200, range(2)
_TIMED_STEPS = 50
_WORTH_COMPILING = 500_000  # pulls, for any agent
_SECONDS_TO_START = 5e-4  # a run in Python
_REPEATED_RUNS = 4

_log = logging.getLogger("gym_bandits")


class _First(NamedTuple):
    """The first runs that this process played, and the user's variables before them."""

    runs: range
    steps: int
    per_run: Any
    outside: Outside


class Job:
    """Runs blocks, compiled if that is sooner done and is known to mean the same as Python.

    Attributes:
        engine: "compiled" or "python". `note` says why it could not be compiled.
        all_ours: Whether the user had no hand in the player or the environment's code.
    """

    def __init__(self, testbed: Testbed, player: Player, engine: str, runs: int) -> None:
        self.testbed, self.player = testbed, player
        self._insists = checks.one_of("engine", engine, ENGINES) == "compiled"
        self.engine = "python"
        self.note: str | None = None
        self._simulation: Any = None
        self._environment = where = testbed.environment if isinstance(testbed, EnvTestbed) else None
        self.all_ours = player.by_name and not (where and where.has_users_code)
        self._first: _First | None = None
        self._quickest_run = math.inf  # in Python, in seconds
        if self._insists and not player.compilable:
            raise ValueError(f"{player.label} runs only in Python, and cannot be compiled")
        if engine != "python" and player.compilable:
            try:
                self._choose_engine(math.inf if self._insists else self._seconds_in_python(runs))
            except CannotCompileError as reason:
                self.fall_back(reason)

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_simulation": None, "_first": None}  # another process has its own

    def block_size(self, runs: int) -> int:
        return self.testbed.block_size(runs) if self.player.cost == 1 else 1

    def run_block(self, runs: range, progress: Progress, last: bool = False) -> Block:
        if self.engine == "compiled":
            return self._compiled(runs, self.testbed.steps, progress)
        return self._in_python(runs, self.testbed.steps, progress, last)

    def run_in_any_engine(self, runs: range) -> Block:
        try:
            return self.run_block(runs, new_progress())
        except CannotCompileError as reason:
            self.fall_back(reason, runs)
            return self.run_block(runs, new_progress())

    def fall_back(self, reason: CannotCompileError, runs: range = range(0)) -> None:
        """Go on in Python, which then decides whether `runs` give a result or an error."""
        if self._insists:
            steps = self.testbed.steps if runs else self._at_most(_PROBE_STEPS)
            self._in_python(runs or _PROBE_RUNS, steps, new_progress())
            raise CannotCompileError(
                f"{self.player.label} cannot be compiled: {reason}"
            ) from reason
        self.engine, self.note = "python", f"{self.player.label} runs in Python: {reason}"
        _log.warning(self.note)

    def _seconds_in_python(self, runs: int) -> float:
        """Time a few steps, unless the job is plainly too small or too large for that to matter."""
        pulls, steps = runs * self.testbed.usual_steps, self._at_most(_TIMED_STEPS)
        if not len(_PROBE_RUNS) * steps < pulls < _WORTH_COMPILING:
            return math.inf if pulls >= _WORTH_COMPILING else 0.0
        self._in_python(_PROBE_RUNS, steps, new_progress())
        return runs * _SECONDS_TO_START + self._quickest_run * pulls / steps

    def _choose_engine(self, seconds_in_python: float) -> None:
        """As a second line of defence, hold a user's compiled code to Python for a moment."""
        if self._compile(seconds_in_python) is None:
            return
        self.engine = "compiled"
        if self._simulation.trusted:
            return
        steps = self._at_most(_PROBE_STEPS)
        plain = self._in_python(_PROBE_RUNS, steps, new_progress())
        fast = self._compiled(_PROBE_RUNS, steps, new_progress())
        pairs = (plain.moments.mean, fast.moments.mean), (plain.per_run, fast.per_run)
        if not all(compiled.agree(*pair) for pair in pairs):
            raise CannotCompileError("compiled, it acts differently on a short probe")

    def _at_most(self, steps: int) -> int:
        return min(self.testbed.steps, steps, 1 + 200_000 // self.testbed.k)

    def _compile(self, seconds_in_python: float = math.inf) -> Any:
        work = type(self.player.template), type(self.testbed)
        if self._simulation is None and (patience := compiled.patience(work, seconds_in_python)):
            testbed = self.testbed
            self._simulation = compiled.simulation(
                self.player.starts,  # type: ignore[attr-defined]
                testbed.model(),
                testbed.kind,
                testbed.new_feedback(compiled=True),
                self._tracker(range(1), 1),
                patience,
            )
        return self._simulation

    def _tracker(self, runs: range, steps: int) -> Tracker:
        tracker = self.testbed.new_tracker(runs, steps)
        tracker.audit = self.testbed.blank_audit()
        return tracker

    def _compiled(self, runs: range, steps: int, progress: Progress) -> Block:
        tracker = self._tracker(runs, steps)
        with _attributed(self.player):
            self._compile().run(self.testbed.seeds(runs), tracker, progress)
        return tracker.block()

    def _in_python(self, runs: range, steps: int, progress: Progress, last: bool = False) -> Block:
        """A few of the user's first runs are repeated: at once, and again after the last."""

        def play(runs: range, progress: Progress) -> Block:
            return self._play(self.testbed.seeds(runs), self._tracker(runs, steps), progress)

        # Other threads wait meanwhile, as they share the user's variables too.
        with _attributed(self.player), globals_kept():
            if self.all_ours:
                return play(runs, progress)
            if not self.player.repeated:
                return again_if_torch_arrives(lambda: play(runs, progress))
            first = self._first if self._first and self._first.steps == steps else None
            outside = first.outside if first else self._outside()
            block = again_if_torch_arrives(lambda: play(runs, progress))
            self._first = first = first or _First(
                runs[:_REPEATED_RUNS], steps, block.per_run, outside
            )
            if runs.start == 0 or last:
                again = play(first.runs, new_progress()).per_run
                if not np.array_equal(again, first.per_run[: len(again)], equal_nan=True):
                    raise repeating.mismatch(outside)
            if runs.start == 0 and not self.player.by_name:
                repeating.refuse_settled_tables(outside, partial(self._pulls, steps))
            return block

    def _outside(self) -> Outside:
        template = self.player.template
        shared = [Variable("parameters", "the learner's {}", lambda: template)]
        is_copied = not isinstance(self.player, LearnerPlayer)
        outside = Outside(template, self._environment, also=[] if is_copied else shared)
        repeating.refuse_again(outside)
        return outside

    def _pulls(self, steps: int, other_noise: bool) -> list[Any]:
        """Return the actions of the first run."""
        seeds, tracker, actions = self.testbed.seeds(range(1)), self._tracker(range(1), steps), []
        seeds[0, NOISE, 0] ^= np.uint64(other_noise << 63)
        record = tracker.record

        def noting(kind: Any, action: Any, reward: float, gap: float) -> None:
            actions.append(np.asarray(action).tolist())
            record(kind, action, reward, gap)

        vars(tracker)["record"] = noting
        self._play(seeds, tracker, new_progress())
        return actions

    def _play(self, seeds: Seeds, tracker: Tracker, progress: Progress) -> Block:
        testbed, rewards_changed, remarks = self.testbed, False, frozenset[str]()
        for streams, started in zip(seeds, testbed.problems(seeds), strict=True):
            feedback = testbed.new_feedback(compiled=False)
            feedback.rng = generator(streams[DELAY])
            # An environment seeds the global generators itself.
            seeded = nullcontext() if self._environment else seeded_globals(int(streams[NOISE, 1]))
            with seeded, started as problem:
                rng, start = generator(streams[AGENT]), time.perf_counter()
                self.player.play(problem, testbed.kind, feedback, tracker, rng, progress)
                self._quickest_run = min(self._quickest_run, time.perf_counter() - start)
            rewards_changed |= getattr(problem, "rewards_changed", False)
            remarks |= getattr(problem, "remarks", set())
        return tracker.block()._replace(rewards_changed=rewards_changed, remarks=remarks)


@contextmanager
def _attributed(player: Player) -> Iterator[None]:
    """Add to an error which agent was playing, and the last line of the user's that ran."""
    try:
        yield
    except Exception as error:
        places = [
            f", in {frame.f_code.co_qualname}, line {line}"
            for raised in (error, error.__cause__ or error)
            for frame, line in traceback.walk_tb(raised.__traceback__)
            if reachable.is_users_file(frame.f_code.co_filename)
        ]
        error.add_note(f"(agent {player.label!r}{''.join(places[-1:])})")
        raise
