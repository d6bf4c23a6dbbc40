"""The probes. Each is hard in one way and easy in the others, so a failure has few causes.

- Only `noise` has random rewards, and only `offset` and `scale` have means outside [−1, 1].
- Wherever it can, a bad arm pays less than 0, which moves on even a learner that never explores.
- Only `learns` puts the best arm first or last, where an index that is off by one would miss it.
- The same seeds meet the best arm in two places, so that a lucky first pull is right only once.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import gymnasium as gym
import numpy as np
from gymnasium.envs.registration import EnvSpec

from bandit_common.arrays import Floats
from gym_bandits.envs.arms import Arms
from gym_bandits.envs.table import ENTRY_POINT
from gym_bandits.experiments.diagnosis import chains
from gym_bandits.experiments.diagnosis.bandits import Changing, Observed, Relative, Steady

RELATIVE = "rewards that are relative to the pull before"


class Setting(NamedTuple):
    """What the probes must fit.

    Attributes:
        d: The length of every observation, if the agent is built for one.
        bounds: The rewards that stand for −1 and 1.
        numbered: Whether observations are `Discrete`, and not one-hot.
    """

    k: int
    d: int | None
    steps: int
    bounds: tuple[float, float] = (-1.0, 1.0)
    numbered: bool = False

    @property
    def places(self) -> tuple[int, int]:
        return 1, 2 % self.k

    def means(self, arm: int, best: float = 1, others: float = -1) -> Floats:
        return np.where(np.arange(self.k) == arm, float(best), float(others))

    def within_bounds(self, means: Floats) -> Floats:
        return np.interp(means, (-1, 1), self.bounds)


class Case(NamedTuple):
    """One problem. A probe's score is the lowest over its `condition`s of the mean over cases."""

    condition: str
    model: Any  # a reward model, or the states of a chain
    arguments: dict[str, Any]

    def env(self, at: Setting) -> gym.Env[Any, Any]:
        is_chain = isinstance(self.model, tuple)
        env = chains.Chain(self.model, **self.arguments) if is_chain else self._bandit(at)
        if at.numbered:
            space = gym.spaces.Discrete(gym.spaces.flatdim(env.observation_space))
            env = gym.wrappers.TransformObservation(env, lambda obs: int(obs.argmax()), space)
        return env

    def _bandit(self, at: Setting) -> gym.Env[Any, Any]:
        # Each pull is an episode, so that no discount and no bootstrapping blur what is tested.
        spec = EnvSpec(
            "Probe-v0", ENTRY_POINT, max_episode_steps=at.steps, disable_env_checker=True
        )
        env = gym.make(spec, model=self.model, single_pull=True, **self.arguments)
        if self.condition == RELATIVE:
            env = Relative(env, at.bounds)
        if at.d and env.observation_space.shape != (at.d,):
            first = np.eye(1, at.d, dtype=np.float32)[0]
            space = gym.spaces.Box(0, 1, first.shape)
            env = gym.wrappers.TransformObservation(env, lambda _: first.copy(), space)
        return env


class Probe(NamedTuple):
    cases: Callable[[Setting], list[Case]]
    required: bool = False
    has_future: bool = False
    repeats: int = 1  # times the usual number of runs
    thorough: bool = False  # whether it goes on after a condition has failed, for the hint's sake


def _bounded(at: Setting, condition: str, model: type[Arms], means: Floats, **more: Any) -> Case:
    return Case(condition, model, {"means": at.within_bounds(means), "bounds": at.bounds} | more)


def _paying(at: Setting, *levels: tuple[float, float]) -> list[Case]:
    return [
        Case(
            f"rewards of {others:g} and {best:g}",
            Steady,
            {"means": at.means(arm, best, others), "bounds": (others, best)},
        )
        for others, best in levels
        for arm in at.places
    ]


def _learns(at: Setting) -> list[Case]:
    return [_bounded(at, f"action {arm} as the best", Steady, at.means(arm)) for arm in range(at.k)]


def _noise(at: Setting) -> list[Case]:
    model = "gaussian" if at.bounds[0] < 0 else "bernoulli"
    means = (at.within_bounds(at.means(arm) / 3) for arm in at.places)
    return [Case("noise", model, {"means": each}) for each in means]


def _offset(at: Setting) -> list[Case]:
    # Estimates that start at 0 must climb to the offset by exploration alone, so above 0 the gap
    # is wider. Below 0 they fall together, and a narrow gap shows whether there is a baseline.
    return _paying(at, (20, 60), (-21, -20))


def _scale(at: Setting) -> list[Case]:
    return _paying(at, (-0.001, 0.001), (-1000, 1000))


def _observations(at: Setting) -> list[Case]:
    d = at.d or 3
    observations = np.eye(min(3, at.k, d), d) if d > 1 else np.array([[1.0], [-1.0]])
    table = at.within_bounds(np.array([at.means((1 + i) % at.k) for i in range(len(observations))]))
    shared = {"k": at.k, "bounds": at.bounds, "observations": observations}
    return [
        Case(condition, Observed, shared | {"table": each})
        for condition in ("steady rewards", RELATIVE)
        for each in (table, table[::-1])
    ]


def _exploration(at: Setting) -> list[Case]:
    return [_bounded(at, "exploration", Steady, at.means(arm, 1, 0.25)) for arm in at.places]


def _change(at: Setting) -> list[Case]:
    cases = []
    for old, new in (at.places, at.places[::-1]):
        # The old best arm still beats what the new one used to pay, but not an arm barely tried.
        later = at.means(new)
        later[old] = -0.5
        change = {"later": at.within_bounds(later), "after": at.steps // 2}
        cases.append(_bounded(at, "change", Changing, at.means(old), **change))
    return cases


def _chains(**problems: tuple[chains.State, ...]) -> Callable[[Setting], list[Case]]:
    cases = [
        Case(f"the {name} problem", states, {"first": action})
        for name, states in problems.items()
        for action in range(2)
    ]
    return lambda at: cases


PROBES = {
    "learns": Probe(_learns, required=True, thorough=True),
    "observations": Probe(_observations, required=True),
    "delay": Probe(_chains(only=chains.DELAY), required=True, has_future=True),
    "termination": Probe(
        _chains(first=chains.TERMINATION, second=chains.LURE), required=True, has_future=True
    ),
    "truncation": Probe(_chains(only=chains.TRUNCATION), has_future=True),
    "credit": Probe(_chains(only=chains.CREDIT), has_future=True),
    "noise": Probe(_noise, repeats=3),
    "offset": Probe(_offset, repeats=2),
    "scale": Probe(_scale),
    "exploration": Probe(_exploration),
    "change": Probe(_change),
}
MYOPIA = Probe(_chains(only=chains.MYOPIA))  # only to choose between hints
