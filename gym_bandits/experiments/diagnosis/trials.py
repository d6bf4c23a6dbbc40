"""Playing the probes' cases through `compare`."""

import time
from collections.abc import Sequence
from functools import partial
from typing import Any, NamedTuple

import gymnasium as gym
import numpy as np
from gymnasium.envs.registration import EnvSpec

from gym_bandits.engines.contenders import Vouched, label_of
from gym_bandits.engines.loop import Progress
from gym_bandits.engines.user_code.repeating import SharedStateError
from gym_bandits.engines.workers import dispatch
from gym_bandits.envs.table import ENTRY_POINT
from gym_bandits.experiments.comparison import compare
from gym_bandits.experiments.diagnosis.probes import PROBES, Case, Setting

_WORTH_PROCESSES = 1.0  # seconds for the first case and its repeat; it changes no number


class Outcome(NamedTuple):
    score: float
    untaken: frozenset[int] = frozenset()  # actions
    error: str | None = None


class Bench:
    """A learner, and a `setting` in which it runs at all. Any other error is raised at once."""

    def __init__(self, learner: Any, setting: Setting, seed: int) -> None:
        self.learner, self.seed = learner, seed
        errors = []
        # Many bandit algorithms need rewards from 0 to 1.
        for bounds in (setting.bounds, (0.0, 1.0)):
            self.setting, started = setting._replace(bounds=bounds), time.perf_counter()
            try:
                self._play(learner, PROBES["learns"].cases(self.setting)[0], runs=1)
            except SharedStateError:
                raise
            except Exception as error:
                errors.append(error)
            else:
                self._slow = time.perf_counter() - started > _WORTH_PROCESSES
                return
        raise errors[0]

    def play_all(
        self, cases: Sequence[tuple[Case, int]], workers: int, progress: bool
    ) -> list[Outcome]:
        """Play each case for its number of runs. One pool serves them all, as it starts slowly."""
        work, outcomes = partial(self._try, cases), dict[int, Any]()

        def tasks() -> list[dispatch.Task]:
            return [
                dispatch.Task(
                    work,
                    range(i, i + 1),
                    runs * self.setting.steps,
                    partial(outcomes.__setitem__, i),
                )
                for i, (_, runs) in enumerate(cases)
                if not isinstance(outcomes.get(i), Outcome)
            ]

        with dispatch.progress_bar(sum(task.pulls for task in tasks()), 0, progress) as bar:
            if self._slow and workers > 1:
                try:
                    dispatch.in_processes(tasks(), min(workers, len(cases)), bar)
                except dispatch.WorkerDiedError as death:
                    raise ValueError(f"agent {label_of(self.learner)!r}: {death}") from death
            dispatch.in_this_thread(tasks(), bar)  # also what could not be sent to a worker
        return [outcomes[i] for i in range(len(cases))]

    def _try(self, cases: Sequence[tuple[Case, int]], which: range, _: Progress) -> Outcome:
        """An error is an outcome, since huge rewards, say, may be all that overflows."""
        try:
            return self._play(Vouched(self.learner), *cases[which.start])
        except Exception as error:
            return Outcome(0.0, error=" ".join(str(error).split()) or repr(error))

    def _play(self, entry: Any, case: Case, runs: int) -> Outcome:
        k, d, steps, _ = self.setting
        # Each pull is an episode, so that no discount and no bootstrapping blur what is tested.
        spec = EnvSpec("Probe-v0", ENTRY_POINT, max_episode_steps=steps, disable_env_checker=True)
        env = gym.make(spec, model=case.model, single_pull=True, **case.arguments)
        if d and env.observation_space.shape != (d,):
            first = np.eye(1, d, dtype=np.float32)[0]
            space = gym.spaces.Box(0, 1, first.shape)
            env = gym.wrappers.TransformObservation(env, lambda _: first.copy(), space)
        [result] = compare(
            env,
            {label_of(self.learner): entry},
            runs=runs,
            seed=self.seed,
            score_from=3 * steps // 4,
            engine="python",  # compiling would take longer than the runs
            workers=1,
        ).values()
        assert result.optimal_share is not None
        score = (float(result.optimal_share.mean()) - 1 / k) / (1 - 1 / k)
        return Outcome(score, frozenset(np.flatnonzero(result.pulls == 0).tolist()))
