"""Playing the probes as `compare` would, with more pulls for a learner that needs them."""

import math
import time
from collections.abc import Mapping, Sequence
from functools import partial
from statistics import fmean
from typing import Any, NamedTuple

import numpy as np

from gym_bandits.engines.contenders import contender, label_of
from gym_bandits.engines.learners.script import quiet
from gym_bandits.engines.loop import Progress, new_progress
from gym_bandits.engines.players import LearnerPlayer
from gym_bandits.engines.trackers.regret import RegretTracker
from gym_bandits.engines.user_code.repeating import SharedStateError
from gym_bandits.engines.workers import dispatch
from gym_bandits.engines.workers.jobs import Job
from gym_bandits.experiments.comparison import RegretTestbed
from gym_bandits.experiments.diagnosis.probes import PROBES, Case, Probe, Setting

PASS_MARK = 0.6

_WORTH_PROCESSES = 1.0  # seconds for the first case and its repeat; it changes no number
_MOST_STEPS_PER_PULL = 2.1  # to start a run with: an autoreset, and a batch that ends short


class Finding(NamedTuple):
    """How a learner did in a probe, or in one of its conditions."""

    score: float  # negative if it prefers worse actions
    pulls: int  # in a run
    avoids_the_best: bool = False
    untaken: frozenset[int] = frozenset()  # actions
    remarks: frozenset[str] = frozenset()
    error: str | None = None
    failed: tuple[str, ...] = ()  # conditions, unless it failed most

    @property
    def passed(self) -> bool:
        return self.score >= PASS_MARK


class Bench:
    """A learner, and a `setting` in which it runs at all. Any other error is raised at once.

    Only that first run is held to repeating, which doubles its time.

    Attributes:
        built: The agent or `Learner` that the entry stands for.
    """

    def __init__(self, learner: Any, setting: Setting, runs: int, seed: int) -> None:
        self.learner, self.runs, self.seed = learner, runs, seed
        errors = []
        # Many bandit algorithms need rewards from 0 to 1, and tables need numbered states.
        bounded, numbered = setting._replace(bounds=(0.0, 1.0)), setting._replace(numbered=True)
        for tried in (setting, bounded, numbered):
            self.setting = tried
            started = time.perf_counter()
            try:
                with quiet():
                    job = self._job(PROBES["learns"].cases(self.setting)[0], self.setting)
                    job.run_block(range(1), new_progress())
            except SharedStateError:
                raise
            except Exception as error:
                errors.append(error)
            else:
                self._slow = time.perf_counter() - started > _WORTH_PROCESSES
                self.built = job.player.template
                return
        raise errors[0]

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"built": None}  # workers build their own

    def examine_all(
        self, lengths: Mapping[str, Sequence[int]], workers: int, bar: Any
    ) -> dict[str, Finding]:
        """Examine each named probe. One pool serves them all, as it starts slowly."""
        names, findings = list(lengths), dict[str, Any]()

        def work(which: range, _: Progress) -> Finding:
            name = names[which.start]
            return self.examine(PROBES[name], lengths[name])

        def tasks() -> list[dispatch.Task]:
            return [
                dispatch.Task(work, range(i, i + 1), 1, partial(findings.__setitem__, name))
                for i, name in enumerate(names)
                if not isinstance(findings.get(name), Finding)
            ]

        if self._slow and workers > 1 and len(names) > 1:
            try:
                dispatch.in_processes(tasks(), min(workers, len(names)), bar)
            except dispatch.WorkerDiedError as death:
                raise ValueError(f"agent {label_of(self.learner)!r}: {death}") from death
        dispatch.in_this_thread(tasks(), bar)  # also what could not be sent to a worker
        return findings

    def examine(self, probe: Probe, lengths: Sequence[int]) -> Finding:
        """Take the conditions in turn, and go on to the next length whenever one fails."""
        conditions = list(dict.fromkeys(case.condition for case in probe.cases(self.setting)))
        findings, rung, steps_per_pull = dict[str, Finding](), 0, 1.0
        while len(findings) < len(conditions):
            condition, pulls = conditions[len(findings)], lengths[rung]
            # Longer runs are fewer, and have other seeds, in case the first were unlucky.
            most = self.runs * probe.repeats
            runs = range(rung * most, rung * most + math.ceil(most * self.setting.steps / pulls))
            try:
                with quiet():
                    found, steps_per_pull = self._play(
                        probe, condition, pulls, runs, steps_per_pull
                    )
            except Exception as error:  # huge rewards, say, may be all that overflows
                text = " ".join([str(error) or repr(error), *getattr(error, "__notes__", ())])
                found = Finding(0.0, pulls, error=" ".join(text.split()))
            if not (found.passed or found.error) and rung + 1 < len(lengths):
                rung += 1
                continue
            findings[condition] = found
            if not (found.passed or probe.thorough):
                break
        return _overall(findings, len(conditions))

    def _play(
        self, probe: Probe, condition: str, pulls: int, runs: range, steps_per_pull: float
    ) -> tuple[Finding, float]:
        """Also return the steps that the learner took for a pull, to spare the next run a retry."""
        setting = self.setting._replace(steps=pulls)
        cases = [case for case in probe.cases(setting) if case.condition == condition]
        scores, taken, remarks = list[float](), np.zeros(1), frozenset[str]()
        for case in cases:
            job = self._job(case, setting)
            player, k = job.player, job.testbed.k
            player.repeated = False
            if isinstance(player, LearnerPlayer):
                player.steps_per_pull = steps_per_pull
            block = job.run_block(runs, new_progress())
            if isinstance(player, LearnerPlayer):
                steps_per_pull = min(player.latest_steps_per_pull, _MOST_STEPS_PER_PULL)
            share = block.per_run[:, RegretTracker.columns.index("optimal_share")].mean()
            scores.append((share - 1 / k) / (1 - 1 / k))
            taken, remarks = taken + block.moments.mean[-k:], remarks | block.remarks
            if fmean(scores + [1.0] * (len(cases) - len(scores))) < PASS_MARK:
                break  # the other cases cannot make up for it
        untaken = frozenset(np.flatnonzero(taken == 0).tolist())
        score, worst_possible = fmean(scores), -1 / (k - 1)
        return Finding(score, pulls, score < worst_possible / 2, untaken, remarks), steps_per_pull

    def _job(self, case: Case, setting: Setting) -> Job:
        steps = setting.steps
        testbed = RegretTestbed(
            case.env(setting), None, steps, self.seed, score_from=3 * steps // 4
        )
        player = contender(label_of(self.learner), self.learner, testbed)
        return Job(testbed, player, "python", 1)  # compiling would take longer than the runs


def _overall(by_condition: Mapping[str, Finding], conditions: int) -> Finding:
    found = by_condition.values()
    failed = tuple(condition for condition, each in by_condition.items() if not each.passed)
    return Finding(
        score=min(each.score for each in found),
        pulls=max(each.pulls for each in found),
        avoids_the_best=all(each.avoids_the_best for each in found),
        untaken=frozenset.intersection(*(each.untaken for each in found)),
        remarks=frozenset.union(*(each.remarks for each in found)),
        error=next((each.error for each in found if each.error), None),
        failed=failed if len(failed) <= conditions / 2 else (),
    )
