"""What every experiment does between its testbed and its result."""

import platform
import sys
from collections.abc import Mapping
from functools import partial
from typing import Any, NamedTuple

from bandit_common import archive, checks
from gym_bandits import __version__
from gym_bandits.engines.contenders import contender
from gym_bandits.engines.gym_problem import check_rewards
from gym_bandits.engines.players import Player
from gym_bandits.engines.testbed import EnvTestbed
from gym_bandits.engines.workers.jobs import ENGINES, Job
from gym_bandits.engines.workers.scheduling import FinishedRuns, Scheduler
from gym_bandits.envs import audit
from gym_bandits.experiments.checkpoint import Checkpoint

FEWEST_DEFAULT_RUNS = 20
MAX_CELLS = 20_000_000  # of agents × runs, and of agents × arms
MAX_PULLS = 10**13

_DEFAULT_PULLS = 200_000_000  # for each agent


class DefaultRuns(NamedTuple):
    most: int


class Played(NamedTuple):
    finished: dict[str, FinishedRuns]
    setup: dict[str, Any]
    notes: list[str]
    failures: dict[str, str]


def play_all(
    testbed: EnvTestbed,
    entries: Mapping[str, Any],
    runs: int | DefaultRuns,
    engine: str,
    scheduler: Scheduler,
    checkpoint: archive.PathLike | None,
) -> Played:
    checks.one_of("engine", engine, ENGINES)
    actions = testbed.kind.tallies()
    checks.integer("agents × arms", len(entries) * actions, 1, MAX_CELLS)
    if not isinstance(runs, DefaultRuns):
        runs = checks.integer("runs", runs, 1, checks.MAX_RUNS)
    failures: dict[str, str] = {}

    def surviving(works: Mapping[str, Any]) -> dict[str, Any]:
        done: dict[str, Any] = {}
        for label, work in works.items():
            if cause := scheduler.attempt(lambda: done.update({label: work()})):  # noqa: B023
                failures[label] = cause.removeprefix(f"agent {label!r}: ")
        if not done:
            raise ValueError(f"every agent failed: {'; '.join(map(': '.join, failures.items()))}")
        return done

    players = surviving({k: partial(contender, k, entry, testbed) for k, entry in entries.items()})
    notes = testbed.environment.notes()
    if isinstance(runs, DefaultRuns):
        runs = _default_runs(runs, testbed.usual_steps, list(players.values()), notes)
    checks.integer("agents × runs", len(entries) * runs, 1, MAX_CELLS)
    checks.integer("agents × runs × steps", len(entries) * runs * testbed.steps, 1, MAX_PULLS)
    setup = testbed.record() | {"runs": runs}
    for player in players.values():
        notes += player.notes(testbed.kind)

    jobs = surviving({k: partial(Job, testbed, each, engine, runs) for k, each in players.items()})
    everyone = [FinishedRuns(job, runs) for job in jobs.values()]
    if checkpoint is None:
        scheduler.finish(everyone)
    else:
        keeper = Checkpoint(checkpoint, setup, everyone)
        notes += keeper.notes
        try:
            scheduler.finish(everyone, keeper.save_if_due)
        finally:
            keeper.save()
    finished = surviving({each.job.player.label: each.unless_failed for each in everyone})
    total = testbed.blank_audit()
    for label, each in finished.items():
        audit.add(total, each.audit)
        notes += [f"{label} {remark}" for remark in sorted(each.remarks)]
    check_rewards(testbed.environment.template, total)
    if audit.saw_changes(total) and testbed.kind.has_one_best_arm:
        setup = setup | {"changing": True, "means": None}
    return Played(finished, setup, notes, {k: failures[k] for k in entries if k in failures})


def _default_runs(default: DefaultRuns, steps: int, players: list[Player], notes: list[str]) -> int:
    if any(player.cost > 1 for player in players):
        runs, reason = FEWEST_DEFAULT_RUNS, "a learner may take seconds for each"
    else:
        runs = min(default.most, max(FEWEST_DEFAULT_RUNS, _DEFAULT_PULLS // steps))
        reason = "each is so long"
    if runs < default.most:
        notes.append(
            f"{runs:,} runs and not {default.most:,}, because {reason}; set runs for more."
        )
    return runs


def identity(finished: FinishedRuns) -> dict[str, Any]:
    """Return the fields with which each agent's results begin."""
    job = finished.job
    player = job.player
    return {
        "label": player.label,
        "agent": player.description,
        "engine": job.engine,
        "note": job.note,
    }


def libraries() -> dict[str, str]:
    used = ("gymnasium", "numpy", "numba", "scipy", "stable_baselines3", "sb3_contrib", "torch")
    versions = {name: str(sys.modules[name].__version__) for name in used if sys.modules.get(name)}
    return {"gymnasium-bandits": __version__, "python": platform.python_version(), **versions}
