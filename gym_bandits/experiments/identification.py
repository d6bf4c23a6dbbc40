"""`identify`: how long it takes to find the best arm, and how often the answer is wrong."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from bandit_agents.best_arm.stopping import characteristic_time
from bandit_agents.numerics.divergence import kl
from bandit_common import archive, checks
from bandit_common.errors import BadArgumentError
from gym_bandits.engines.contenders import Agents, labelled
from gym_bandits.engines.environment import Environment, EnvSource
from gym_bandits.engines.feedback import Timing
from gym_bandits.engines.gym_problem import Env
from gym_bandits.engines.testbed import EnvTestbed
from gym_bandits.engines.trackers.identification import (
    BudgetTracker,
    ConfidenceTracker,
    StoppingRule,
)
from gym_bandits.engines.workers.scheduling import FinishedRuns, Scheduler
from gym_bandits.envs.models.gaussian import GaussianArms
from gym_bandits.envs.models.recorded import RecordedArms
from gym_bandits.experiments.running import DefaultRuns, identity, libraries, play_all
from gym_bandits.results.identification import AgentAnswers, Identification
from gym_bandits.results.statistics import half_width

DEFAULT_RUNS = 1_000
DEFAULT_DELTA = 0.05
THRESHOLDS = ("proven", "heuristic")

_FEWEST_MAX_STEPS, _MOST_MAX_STEPS = 100_000, 10_000_000
_DRAWS = 25  # of a table's posterior, to tell how hard it is
_USUAL_THRESHOLD = 20  # a good sampler stops after about this many characteristic times


class IdentificationTestbed(EnvTestbed):
    """`delta` is None on a budget, which is then `steps`."""

    def __init__(
        self,
        environment: Environment,
        steps: int | None,
        seed: int,
        delta: float | None,
        epsilon: float,
        threshold: str,
    ) -> None:
        if (
            environment.bandit is None
            or not environment.kind.has_one_best_arm
            or environment.changes
        ):
            raise ValueError(
                f"{environment.name} has no one best arm to find: identify needs one of this "
                "package's environments with fixed means, single pulls, and no contexts or masks"
            )
        self.delta, self.epsilon, self.threshold = delta, epsilon, threshold
        self.rule, self.time = None, None
        times = np.zeros(0)  # the characteristic times of the problems that runs may meet
        if delta is not None:
            rewards, noise_std, reaches = _noise(environment)
            noise_std = np.broadcast_to(noise_std, environment.k)
            variances = np.square(noise_std)
            proven, bounded = threshold == "proven", rewards != "gaussian"
            self.rule = StoppingRule(delta, proven, bounded, variances, reaches)
            problems = _known_problems(environment)
            times = np.array(
                [characteristic_time(m, rewards, noise_std, epsilon) for m in problems]
            )
            times = times[np.isfinite(times)]
            self.time = float(times[0]) if environment.fixed and len(times) else None
        if steps is None:  # far more than an even split needs, rounded to one digit
            ample = 5 * _USUAL_THRESHOLD * environment.k * (np.median(times) if len(times) else 0)
            steps = int(float(f"{np.clip(ample, _FEWEST_MAX_STEPS, _MOST_MAX_STEPS):.1g}"))
        super().__init__(environment, steps, seed, Timing())
        usual = np.minimum(_USUAL_THRESHOLD * times, steps).mean() if times.any() else steps
        self.usual_steps = math.ceil(usual)
        if self.kind.masks:
            raise ValueError(f"the arms of {environment.name} come and go, so none is the best")
        if self.survey.rewards_changed:
            raise ValueError(
                f"a wrapper ({', '.join(environment.wrappers)}) changes the rewards, "
                "so the best arm is unknown"
            )
        goal = "budget" if delta is None else "confidence"
        self.facts |= {"goal": goal, "confidence_delta": delta, "tolerance": epsilon}

    def new_tracker(self, runs: range, steps: int) -> BudgetTracker:
        if self.rule is None:
            return BudgetTracker(len(runs), steps, self.k)
        return ConfidenceTracker(len(runs), steps, self.k, self.epsilon, self.rule)

    def env_for_learners(self) -> Env:
        raise ValueError("a learner drives its own loop, and names no best arm")

    def record(self) -> dict[str, Any]:
        bound = None
        if self.time is not None and self.delta is not None and self.delta < 0.5:
            bound = self.time * kl(self.delta, 1 - self.delta)
        return super().record() | {
            "delta": self.delta,
            "epsilon": self.epsilon,
            "threshold": None if self.delta is None else self.threshold,
            "characteristic_time": self.time,
            "lower_bound": bound,
        }


def _known_problems(environment: Environment) -> Any:
    """Return the means of a fixed problem, or some draws of a table's, in a row each."""
    assert environment.bandit is not None
    if environment.fixed:
        return [environment.first_means()]
    arms = environment.bandit.arms
    return arms.truths[:_DRAWS] if isinstance(arms, RecordedArms) else []


def _noise(environment: Environment) -> tuple[str, Any, Any]:
    """Return the kind of rewards, and the noise and reach that the stopping rule takes as known."""
    assert environment.bandit is not None
    arms = environment.bandit.arms
    facts, no_tails = arms.facts(1), np.zeros(arms.k)
    if facts["rewards"] != "gaussian":
        return facts["rewards"], 0.5, no_tails
    if isinstance(arms, RecordedArms):
        return "gaussian", *arms.noise_by_arm()
    noise_std = arms.noise_stds if isinstance(arms, GaussianArms) else facts["noise_std"]
    if noise_std is None:
        raise ValueError(
            "stopping at a delta needs rewards from 0 to 1, or Gaussian ones of known noise, "
            f"and {environment.name} has neither; use a budget"
        )
    return "gaussian", noise_std, no_tails


def identify(
    env: EnvSource,
    agents: Agents,
    *,
    delta: float | None = None,
    budget: int | None = None,
    epsilon: float = 0.0,
    threshold: str = "proven",
    max_steps: int | None = None,
    runs: int | None = None,
    seed: int = 0,
    env_kwargs: Mapping[str, Any] | None = None,
    engine: str = "auto",
    workers: int | None = None,
    executor: Any = None,
    checkpoint: archive.PathLike | None = None,
    keep_going: bool = False,
    progress: bool = False,
) -> Identification:
    """Let each agent look for the best arm, many times. Other arguments are as for `compare`.

    Args:
        delta: Stop when a likelihood-ratio test is wrong with at most this probability; 0.05
            unless there is a budget. The test names the arm, so any agent can choose the pulls.
        budget: Make this many pulls instead, and let the agent recommend an arm.
        epsilon: Any arm whose mean is within this of the best is a right answer.
        threshold: "proven", or "heuristic" for the papers' ln((ln t + 1)/δ), with no guarantee.
        max_steps: End a run that is still unsure. By default from 100,000 to 10,000,000, by how
            hard the problem is.
        runs: 1,000 by default, and fewer on very hard problems.

    >>> arms = {"means": [0.2, 0.8]}
    >>> found = identify("Bandit10Bernoulli-v0", ["round-robin"], runs=20, env_kwargs=arms)
    >>> bool(found["round-robin"].correct.all())
    True
    """
    entries, scheduler = labelled(agents), Scheduler(workers, executor, progress, keep_going)
    epsilon = checks.number("epsilon", epsilon, 0)
    checks.one_of("threshold", threshold, THRESHOLDS)
    steps = None
    if budget is not None:
        if delta is not None or max_steps is not None or threshold != "proven":
            raise BadArgumentError("a budget goes with no delta, threshold or max_steps", "budget")
        steps = checks.integer("budget", budget, 1, checks.MAX_STEPS)
    else:
        delta = checks.number("delta", DEFAULT_DELTA if delta is None else delta, 1e-100, 0.999)
        if max_steps is not None:
            steps = checks.integer("max_steps", max_steps, 1, checks.MAX_STEPS)
    environment = Environment(env, env_kwargs, drawn=True)
    testbed = IdentificationTestbed(environment, steps, seed, delta, epsilon, threshold)
    how_many = DefaultRuns(DEFAULT_RUNS) if runs is None else runs
    finished, setup, notes, failures = play_all(
        testbed, entries, how_many, engine, scheduler, checkpoint
    )
    if setup["changing"]:
        raise ValueError(f"the means of {environment.name} change, so it has no one best arm")
    if setup["data"] and not setup["fixed_problem"]:
        notes.append(
            "Each run draws its true means from the table's posterior. Where they come out nearly "
            "equal, a search is long; epsilon says how small a difference does not matter."
        )
    if setup["threshold"] == "heuristic":
        notes.append(
            "Warning: the heuristic threshold has no guarantee. "
            "Between equal arms it names a winner more often than δ."
        )
    answers = {label: _answers(each, testbed) for label, each in finished.items()}
    return Identification(answers, setup, libraries(), notes, failures)


def _answers(finished: FinishedRuns, testbed: IdentificationTestbed) -> AgentAnswers:
    totals, (pulls, deviation) = finished.totals(), finished.trace()
    return AgentAnswers(
        **identity(finished),
        samples=totals["samples"].astype(np.int64),
        stopped=totals["stopped"].astype(np.bool_),
        answer=totals["answer"].astype(np.int64),
        correct=totals["simple_regret"] <= testbed.epsilon * (1 + 1e-9),  # 0.4 − 0.3 exceeds 0.1
        simple_regret=totals["simple_regret"],
        pulls=pulls,
        pulls_ci=half_width(deviation, finished.runs),
    )
