"""What an experiment knows of its environment, and how it starts a run on it."""

import copy
import inspect
import itertools
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium.envs.registration import EnvSpec

from bandit_common import checks
from bandit_common.errors import CannotCompileError, UnknownKeywordError
from bandit_common.global_state import seeded_globals
from gym_bandits.engines.gym_problem import Env, GymProblem, WatchedProblem, kind_of
from gym_bandits.engines.streams import CONTEXT, NOISE, PROBLEM, Seeds, generator
from gym_bandits.engines.user_code import loading
from gym_bandits.engines.user_code.independence import layers, reseeded
from gym_bandits.engines.user_code.records import as_json, code_digest, digest
from gym_bandits.envs.arms import Arms
from gym_bandits.envs.env import BanditEnv, problem_generator
from gym_bandits.envs.from_table import with_drawn_truths
from gym_bandits.envs.table import ENTRY_POINT, ENVIRONMENTS

EnvSource = str | Env | Callable[..., Any]

_TRANSPARENT = (gym.wrappers.TimeLimit, gym.wrappers.OrderEnforcing, gym.wrappers.PassiveEnvChecker)
_NOT_STATE = ("env", "spec", "_cached_spec", "_np_random", "_np_random_seed")


class Environment:
    """Made from an id, a file of the user's, an object, or a function or class that makes one.

    Attributes:
        template: The environment, which nothing ever steps.
        bandit: The `BanditEnv` inside it, or None for one of another make.
        wrappers: The names of the layers around it that may change what it does.
        plain: Whether a reward model is all there is to it.
    """

    def __init__(
        self, source: EnvSource, env_kwargs: Mapping[str, Any] | None = None, drawn: bool = False
    ) -> None:
        make = _maker(source, dict(env_kwargs or {}))
        try:
            self.template: Env = source if make is None else make()  # type: ignore[assignment]
        except UnknownKeywordError as error:  # to which Gymnasium has added all the arguments
            raise (error.__cause__ or error) from None
        self.kind = kind_of(self.template)
        self.k = self.kind.k
        if drawn:  # a table's means are only estimates
            self.template = with_drawn_truths(self.template)
        *wrappers, inner = layers(self.template)
        self.bandit = inner if isinstance(inner, BanditEnv) else None
        self.wrappers = [type(each).__name__ for each in wrappers if type(each) not in _TRANSPARENT]
        self.plain = type(inner) is BanditEnv and not self.wrappers
        self.env_kwargs = dict(inner.spec.kwargs if inner.spec else env_kwargs or {})
        self.name = inner.spec.id if inner.spec else _name_of(inner)
        # A function is called again for each run, since what it makes may refuse to be copied.
        self._make = make if callable(source) and not self.bandit else None
        code = code_digest(self)
        self.has_users_code = code is not None
        self.fingerprint = self._fingerprint(code)

    def __getstate__(self) -> dict[str, Any]:
        """Workers make their own, since the template may refuse to be pickled."""
        return vars(self) | ({"template": None} if self._make else {})

    def _fingerprint(self, code: str | None) -> str | None:
        """Cover what the id and its arguments do not tell."""
        if self._make:
            return code
        parts: list[tuple[type, Any]] = [
            (type(layer), _state(layer)) for layer in layers(self.template)
        ]
        parts = [(cls, state) for cls, state in parts if cls not in _TRANSPARENT]
        if bandit := self.bandit:  # as it was built, wherever the user's object has got to
            arms = bandit.fresh_arms()
            parts[-1:] = (type(bandit), {"seed": bandit.problem_seed}), (type(arms), vars(arms))
        if self.plain and self.template.spec and code is None:
            return None
        return digest([code, parts])

    @property
    def fixed(self) -> bool:
        """Whether all runs are known to meet one problem, and to differ only in their noise."""
        if self.bandit is None or self.bandit.resample:
            return False
        chosen = self.env_kwargs.keys() & {"problem_seed", "resample"}
        return self.bandit.arms.given or bool(chosen) or self.bandit.spec is None

    def model(self) -> Arms:
        """Return the reward model, if it is all there is to the environment."""
        if self.bandit is None or not self.plain:
            culprit = [*self.wrappers, type(self.template.unwrapped).__name__][0]
            raise CannotCompileError(f"{culprit} is Gymnasium code, and only Arms models compile")
        return self.bandit.fresh_arms()

    def new(self) -> Env:
        if self._make:
            return self._make()  # type: ignore[no-any-return]
        try:
            return copy.deepcopy(self.template)
        except TypeError as error:
            raise ValueError(
                f"each run needs its own {self.name}, which cannot be copied ({error}); "
                "pass a function that makes it"
            ) from error

    @contextmanager
    def started(self, seeds: Seeds, reused: Env | None = None) -> Iterator[GymProblem]:
        """Start one run. Only a plain environment can be `reused`: others may keep state."""
        with seeded_globals(int(seeds[NOISE, 1])), ExitStack() as ending:
            env, numbers = reused or self.new(), itertools.count(1)
            problem = self._start(seeds, ending, env)
            problem.another = lambda: self._another(seeds, ending, env, next(numbers))
            problem.anew = partial(self.started, seeds)
            yield problem

    def _start(
        self, seeds: Seeds, ending: ExitStack, env: Env, beside: Env | None = None
    ) -> GymProblem:
        if self._make:
            ending.callback(env.close)
        if not self.plain:
            ending.enter_context(reseeded(env, seeds[NOISE]))
        if isinstance(bandit := env.unwrapped, BanditEnv):
            bandit.pin(*(generator(seeds[each]) for each in (PROBLEM, NOISE, CONTEXT)))
            if beside:
                bandit.join(beside.unwrapped)  # type: ignore[arg-type]
        seed = int(seeds[NOISE, 0] >> np.uint64(33))
        return (WatchedProblem if self.wrappers else GymProblem)(env, seed)

    def _another(self, seeds: Seeds, ending: ExitStack, first: Env, number: int) -> GymProblem:
        """It starts as the first did, so as to draw the same problem, and then has its own luck."""
        with seeded_globals(int(seeds[NOISE, 1])):
            env = self.new()
            if env.unwrapped is first.unwrapped:
                raise ValueError(f"the function that makes {self.name} must return a new one")
            problem = self._start(seeds, ending, env, first)
        if not self.plain:
            ending.enter_context(reseeded(env, np.append(seeds[NOISE], np.uint64(number))))
        return problem

    def record(self) -> dict[str, Any]:
        """Describe it as JSON, for saved results and checkpoints."""
        spec, bandit = self.template.spec, self.bandit
        wrappers = [[w.name, as_json(w.kwargs)] for w in spec.additional_wrappers] if spec else []
        steady = (
            bandit is not None and self.fixed and self.kind.has_one_best_arm and not self.changes
        )
        return {
            "env": self.name,
            "env_kwargs": as_json(self.env_kwargs),
            "env_code": self.fingerprint,
            "wrappers": wrappers or [[name, None] for name in self.wrappers],
            "kind": self.kind.name if bandit else "foreign",
            "k": self.k,
            "arm_names": list(bandit.arm_names) if bandit and bandit.arm_names else None,
            "fixed_problem": self.fixed,
            "changing": self.changes and self.kind.has_one_best_arm,
            "means": self.first_means().tolist() if steady else None,
            "data": self.template.unwrapped.metadata.get("data"),
        }

    @property
    def changes(self) -> bool:
        return self.bandit is not None and bool(self.bandit.arms.changes)

    def first_means(self) -> Any:
        """Return the means of the fixed problem, wherever the user's object has got to."""
        assert self.bandit is not None
        arms = self.bandit.fresh_arms()
        arms.rng = problem_generator(self.bandit.problem_seed)
        arms.start()
        return arms.means

    def notes(self) -> list[str]:
        from_data = self.template.unwrapped.metadata.get("data", {}).get("notes", [])
        return [*from_data, *(self.bandit.arms.notes() if self.bandit else [])]


def _maker(source: EnvSource, arguments: dict[str, Any]) -> Callable[[], Any] | None:
    if isinstance(source, str) and (own := loading.load_environment(source)):
        source, arguments = own[0], own[1] | arguments
    if isinstance(source, str):
        env_id = source.removeprefix("gym_bandits:")
        if env_id not in gym.registry and ":" not in env_id:
            checks.one_of("environment", env_id, ENVIRONMENTS)
        return _gym_maker(env_id, arguments)
    if inspect.isclass(source) and issubclass(source, Arms):
        spec = EnvSpec(source.__name__, ENTRY_POINT, kwargs={"model": source})
        return _gym_maker(spec, arguments)
    if callable(source) and not isinstance(source, gym.Env):
        return partial(source, **arguments)
    if arguments:
        raise ValueError(
            f"a built environment cannot be given {next(iter(arguments))}; with env_kwargs or a "
            "scan, pass its id, its Arms class, or a function that makes it"
        )
    return None


def _gym_maker(env: str | EnvSpec, arguments: dict[str, Any]) -> Callable[[], Any]:
    time_limit = arguments.get("max_episode_steps")
    if time_limit not in (None, -1):  # -1 lifts it. Older Gymnasium has only an assertion here.
        checks.integer("max_episode_steps", time_limit, 1, sys.maxsize)
    return partial(gym.make, env, **arguments)


def _name_of(env: Env) -> str:
    if isinstance(env, BanditEnv) and "gym_bandits." not in env.arms.__module__:
        return env.arms.__class__.__name__
    return type(env).__name__


def _state(layer: Env) -> dict[str, Any]:
    return {name: value for name, value in vars(layer).items() if name not in _NOT_STATE}
