"""`compare`: many runs of several agents, on the same problems and the same noise."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from bandit_agents.numerics.selection import Floats
from bandit_common import archive, checks
from gym_bandits.engines.contenders import Agents, labelled
from gym_bandits.engines.environment import Environment, EnvSource
from gym_bandits.engines.feedback import Timing
from gym_bandits.engines.gym_problem import Env, first_action, steps_of_a_run
from gym_bandits.engines.streams import PROBLEM, generator
from gym_bandits.engines.testbed import EnvTestbed
from gym_bandits.engines.trackers.regret import RegretTracker, point_ends
from gym_bandits.engines.workers.scheduling import FinishedRuns, Scheduler
from gym_bandits.envs.kinds.pulls import Pulls
from gym_bandits.experiments.running import DefaultRuns, identity, libraries, play_all
from gym_bandits.results.result import AgentResult, Result, Trajectory
from gym_bandits.results.statistics import half_width

DEFAULT_RUNS = 2_000
MAX_KEPT_STEPS = 100_000_000

_OF_REGRET = (
    *("regret", "regret_ci", "optimal", "optimal_ci"),
    *("final_regret", "optimal_share", "late_optimal_share", "fixed_arm_regret"),
)


class RegretTestbed(EnvTestbed):
    def __init__(
        self,
        env: EnvSource,
        env_kwargs: Mapping[str, Any] | None = None,
        steps: int | None = None,
        seed: int = 0,
        feedback_every: int = 1,
        delay: int | str = 0,
        score_from: int = 0,
        keep_runs: int = 0,
        drawn: bool = False,
    ) -> None:
        timing, environment = Timing.of(feedback_every, delay), Environment(env, env_kwargs, drawn)
        super().__init__(environment, steps_of_a_run(environment.template, steps), seed, timing)
        self.score_from = checks.integer("score_from", score_from, 0, self.steps - 1)
        self.keep_runs = checks.integer("keep_runs", keep_runs, 0, checks.MAX_RUNS)

    def new_tracker(self, runs: range, steps: int) -> RegretTracker:
        kept = len(range(runs.start, min(runs.stop, self.keep_runs)))
        return RegretTracker(len(runs), steps, self.kind, self.score_from, kept)

    def even_split_regrets(self, runs: int) -> Floats:
        """Return what an even split would lose on each run's problem, whose means stay fixed."""
        assert self.environment.bandit is not None
        arms, gaps = self.environment.bandit.fresh_arms(), []
        for streams in self.seeds(range(runs)):
            arms.rng = generator(streams[PROBLEM])
            arms.start()
            gaps.append(arms.means.max() - arms.means.mean())
        return np.asarray((self.steps - self.score_from) * np.array(gaps))

    def record(self) -> dict[str, Any]:
        return super().record() | {"score_from": self.score_from, "keep_runs": self.keep_runs}


def compare(
    env: EnvSource,
    agents: Agents,
    *,
    runs: int | None = None,
    steps: int | None = None,
    seed: int = 0,
    env_kwargs: Mapping[str, Any] | None = None,
    engine: str = "auto",
    workers: int | None = None,
    executor: Any = None,
    checkpoint: archive.PathLike | None = None,
    feedback_every: int = 1,
    delay: int | str = 0,
    score_from: int = 0,
    keep_runs: int = 0,
    keep_going: bool = False,
    progress: bool = False,
) -> Result:
    """Run each agent many times, and return its mean curves and the totals of each run.

    An agent's numbers depend on `seed`, and never on the engine, the workers or the other agents.

    Args:
        env: Any Gymnasium environment with `Discrete` actions, its id, a function that makes it,
            an `Arms` class, or a Python file that holds one. On ours each run is a new problem,
            unless `means`, `schedule`, `problem_seed` or `resample=False` fixes it.
        agents: Specs, `Agent` classes, agents or `Learner`s, in a list or as `{label: agent}`.
            An agent serves as a template: each run starts from a reset copy.
        runs: 2,000 by default; fewer with a learner or with more than 100,000 steps.
        steps: By default the environment's time limit.
        engine: "compiled", "python", or "auto" for the compiled one wherever it can run.
        workers: The number of threads or processes; all cores by default.
        executor: A `concurrent.futures` executor or a Dask `Client`, to run on instead.
        checkpoint: A folder in which to keep finished runs, and from which to resume.
        feedback_every: Rewards reach the agent in batches of this many.
        delay: Each reward arrives this many steps late; with "random:100", 100 on average.
        score_from: Totals and ranks leave out this many steps. The curves show all.
        keep_runs: Keep this many of each agent's runs whole, in its `runs`.
        keep_going: Leave out an agent that raises an error, and name it in `failures`.
        progress: Show a progress bar, at a terminal or in a notebook.

    >>> result = compare("Bandit10-v0", ["greedy", "ucb1"], runs=200)
    >>> result.difference("ucb1", "greedy").mean < 0
    True
    """
    entries, scheduler = labelled(agents), Scheduler(workers, executor, progress, keep_going)
    testbed = RegretTestbed(
        env, env_kwargs, steps, seed, feedback_every, delay, score_from, keep_runs, drawn=True
    )
    kept_steps = len(entries) * testbed.keep_runs * testbed.steps
    checks.integer("agents × keep_runs × steps", kept_steps, 0, MAX_KEPT_STEPS)
    how_many = DefaultRuns(DEFAULT_RUNS) if runs is None else runs
    finished, setup, notes, failures = play_all(
        testbed, entries, how_many, engine, scheduler, checkpoint
    )
    has_regret = all(np.isfinite(each.totals()["final_regret"]).all() for each in finished.values())
    changed = any(each.rewards_changed for each in finished.values())
    if not has_regret:
        notes.append("The environment's info has no regret, so agents are ranked by reward.")
    elif changed:
        notes.append(
            f"A wrapper ({', '.join(testbed.environment.wrappers)}) changes the rewards, which "
            "regret does not measure, so agents are ranked by the reward that they received."
        )
    setup["ranked_by"] = "regret" if has_regret and not changed else "reward"
    results = {
        label: _result(each, testbed, has_regret, setup["changing"])
        for label, each in finished.items()
    }
    if setup["data"] and not setup["fixed_problem"]:
        even = testbed.even_split_regrets(setup["runs"])
        results = {label: replace(r, gain=even - r.final_regret) for label, r in results.items()}
        notes.append(
            "Each run draws its true means from the table's posterior, and the interval of a gain "
            "holds 95% of the runs."
        )
    return Result(results, setup, libraries(), notes, failures)


def _result(
    finished: FinishedRuns, testbed: RegretTestbed, has_regret: bool, changing: bool
) -> AgentResult:
    ends, (mean, deviation) = point_ends(testbed.steps), finished.trace()
    widths = np.diff(ends, prepend=0)
    fields: dict[str, Any] = finished.totals()
    for suffix, trace in (("", mean), ("_ci", half_width(deviation, finished.runs))):
        names = [name + suffix for name in ("reward", "optimal", "regret", "pulls")]
        fields |= dict.fromkeys(names)
        if trace is not None:
            reward, optimal, regret, pulls = np.split(trace, len(ends) * np.arange(1, 4))
            fields |= zip(names, (reward / widths, optimal / widths, regret, pulls), strict=True)
    fields |= testbed.kind.pulls(fields["pulls"], fields["pulls_ci"])
    # The best arm in hindsight is known only for the whole run.
    partly_scored = testbed.score_from and (changing or testbed.kind.has_contexts)
    if partly_scored or np.isnan(fields["fixed_arm_regret"]).any():
        fields["fixed_arm_regret"] = None
    if finished.whole_runs:
        env = testbed.environment.template
        kept = (trajectory(run, env, testbed.kind) for run in finished.whole_runs.values())
        actions, rewards, regrets = zip(*kept, strict=True)
        fields |= {"_kept_actions": np.array(actions), "_kept_rewards": np.array(rewards)}
        fields["_kept_regret"] = np.array(regrets) if has_regret else ()
    if not has_regret:
        fields |= dict.fromkeys(_OF_REGRET)
    return AgentResult(**identity(finished), steps=ends, **fields)


def trajectory(whole_run: Floats, env: Env, kind: Pulls) -> Trajectory:
    """Turn a tracker's record of a run into the environment's own actions."""
    actions, rewards, regret = kind.read(whole_run) + first_action(env), *whole_run.T[1:3]
    return Trajectory(actions, rewards, None if np.isnan(regret[-1]) else regret)
