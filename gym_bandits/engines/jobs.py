"""One player's share of an experiment: its engine, and how it runs a block."""

import logging
import traceback
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from typing import Any

import numpy as np

from bandit_common import checks
from bandit_common.errors import CannotCompileError
from bandit_common.global_state import again_if_torch_arrives, globals_kept, seeded_globals
from gym_bandits.engines import compiled, reachable
from gym_bandits.engines.footprint import Footprint
from gym_bandits.engines.players import LearnerPlayer, Player
from gym_bandits.engines.progress import Progress, new_progress
from gym_bandits.engines.shared_state import require_repeat
from gym_bandits.engines.streams import AGENT, DELAY, NOISE, generator
from gym_bandits.engines.testbed import EnvTestbed, Testbed
from gym_bandits.engines.trackers.base import Block, Tracker

ENGINES = ("auto", "compiled", "python")

_PROBE_STEPS, _PROBE_RUNS = 200, range(2)
_REPEATED_RUNS = 4

_log = logging.getLogger("gym_bandits")


class Job:
    """Runs blocks, compiled for as long as that is known to mean the same as Python.

    Attributes:
        engine: "compiled" or "python". `note` says why it is not compiled.
        all_ours: Whether the user had no hand in the player or the environment's code.
    """

    def __init__(self, testbed: Testbed, player: Player, engine: str) -> None:
        self.testbed, self.player = testbed, player
        self._insists = checks.one_of("engine", engine, ENGINES) == "compiled"
        self.engine = "compiled" if engine != "python" and player.compilable else "python"
        self.note: str | None = None
        self._simulation: Any = None
        self._environment = where = testbed.environment if isinstance(testbed, EnvTestbed) else None
        self.all_ours = player.by_name and not (where and where.has_users_code)
        self._harmless: set[str] = set()  # variables that change, to no effect on a repeated run
        if self._insists and not player.compilable:
            raise ValueError(f"{player.label} is a learner or a model, and cannot be compiled")
        if self.engine == "compiled":
            try:
                self._probe()
            except CannotCompileError as reason:
                self.fall_back(reason)

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_simulation": None}  # another process compiles its own

    def block_size(self, runs: int) -> int:
        return self.testbed.block_size(runs) if self.player.cost == 1 else 1

    def run_block(self, runs: range, progress: Progress, last: bool = False) -> Block:
        if last:  # a slow effect has had its time
            self._harmless = set()
        run = self._compiled if self.engine == "compiled" else self._in_python
        return run(runs, self.testbed.steps, progress)

    def run_in_any_engine(self, runs: range) -> Block:
        try:
            return self.run_block(runs, new_progress())
        except CannotCompileError as reason:
            self.fall_back(reason, runs)
            return self.run_block(runs, new_progress())

    def fall_back(self, reason: CannotCompileError, runs: range = range(0)) -> None:
        """Go on in Python, which then decides whether `runs` give a result or an error."""
        if self._insists:
            steps = self.testbed.steps if runs else self._probe_steps()
            self._in_python(runs or _PROBE_RUNS, steps, new_progress())
            raise CannotCompileError(
                f"{self.player.label} cannot be compiled: {reason}"
            ) from reason
        self.engine, self.note = "python", f"{self.player.label} runs in Python: {reason}"
        _log.warning(self.note)

    def _probe(self) -> None:
        """Compile, and as a second line of defence hold a user's code to Python for a moment."""
        if self._compile().trusted:
            return
        steps = self._probe_steps()
        plain = self._in_python(_PROBE_RUNS, steps, new_progress())
        fast = self._compiled(_PROBE_RUNS, steps, new_progress())
        pairs = (plain.moments.mean, fast.moments.mean), (plain.per_run, fast.per_run)
        if not all(compiled.agree(*pair) for pair in pairs):
            raise CannotCompileError("compiled, it acts differently on a short probe")

    def _probe_steps(self) -> int:
        return min(self.testbed.steps, _PROBE_STEPS, 1 + 200_000 // self.testbed.k)

    def _compile(self) -> Any:
        if self._simulation is None:
            testbed = self.testbed
            self._simulation = compiled.simulation(
                self.player.starts,  # type: ignore[attr-defined]
                testbed.model(),
                testbed.kind,
                testbed.new_feedback(compiled=True),
                self._tracker(range(1), 1),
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

    def _in_python(self, runs: range, steps: int, progress: Progress) -> Block:
        """Repeat a few of the first runs, and of any that change something new outside them."""

        def repeats() -> bool:
            again = self._play(runs[:_REPEATED_RUNS], steps, new_progress()).per_run
            return np.array_equal(again, block.per_run[: len(again)], equal_nan=True)

        # Other threads wait meanwhile, as they share the user's variables too.
        with _attributed(self.player), globals_kept():
            if self.all_ours:
                return self._play(runs, steps, progress)
            before = self._footprint()
            block = again_if_torch_arrives(lambda: self._play(runs, steps, progress))
            changes = before.changes(self._footprint())
            changed = {now.title for _, now in changes}
            if runs.start == 0 or changed - self._harmless:
                require_repeat(repeats, changes)
                self._harmless |= changed
            return block

    def _footprint(self) -> Footprint:
        template = self.player.template
        shared = vars(template) if isinstance(self.player, LearnerPlayer) else None
        return Footprint(template, self._environment, shared=shared)

    def _play(self, runs: range, steps: int, progress: Progress) -> Block:
        testbed, seeds = self.testbed, self.testbed.seeds(runs)
        tracker, rewards_changed = self._tracker(runs, steps), False
        for streams, started in zip(seeds, testbed.problems(seeds), strict=True):
            feedback = testbed.new_feedback(compiled=False)
            feedback.rng = generator(streams[DELAY])
            # An environment seeds the global generators itself.
            seeded = nullcontext() if self._environment else seeded_globals(int(streams[NOISE, 1]))
            with seeded, started as problem:
                rng = generator(streams[AGENT])
                self.player.play(problem, testbed.kind, feedback, tracker, rng, progress)
            rewards_changed |= getattr(problem, "rewards_changed", False)
        return tracker.block()._replace(rewards_changed=rewards_changed)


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
