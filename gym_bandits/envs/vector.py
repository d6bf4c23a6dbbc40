"""The Gymnasium shell around many copies of a bandit: time limits, autoresets and infos."""

import logging
from collections.abc import Sequence
from types import SimpleNamespace
from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium.vector.utils import batch_space
from numpy.typing import NDArray

from bandit_common import checks
from bandit_common.arrays import Floats
from bandit_common.errors import CannotCompileError
from gym_bandits.envs import batches
from gym_bandits.envs.arms import Arms
from gym_bandits.envs.batches import DISABLED, SAME_STEP, Flags, Infos
from gym_bandits.envs.copies import Copies, PlainCopies
from gym_bandits.envs.env import BanditEnv, Observation

_NEVER = 2**62
_TIME_LIMIT = "_max_episode_steps"  # as `TimeLimit` calls it
_SETTABLE = (_TIME_LIMIT, "arm_names", "np_random", "problem_seed", "resample")

_log = logging.getLogger("gym_bandits")


class VectorShell(gym.vector.VectorEnv[Observation, Any, Any]):
    """Does to `copies` of `single` what `SyncVectorEnv` and `TimeLimit` would."""

    def __init__(
        self, single: BanditEnv, copies: Copies, max_episode_steps: int | None, autoreset_mode: Any
    ) -> None:
        if max_episode_steps not in (None, -1):
            max_episode_steps = checks.integer("max_episode_steps", max_episode_steps, 1, _NEVER)
        self._mode = batches.mode_named(autoreset_mode)
        self.autoreset_mode = getattr(gym.vector, "AutoresetMode", str)(self._mode)  # from 1.1
        self.metadata = single.metadata | {"autoreset_mode": self.autoreset_mode}
        self.render_mode, self.k = single.render_mode, single.k
        self._single, self._copies, self._max_episode_steps = single, copies, max_episode_steps
        self.num_envs = n = len(copies.seeds())
        self.single_action_space = single.action_space
        self.single_observation_space = single.observation_space
        self.action_space = batch_space(single.action_space, n)
        self.observation_space = batch_space(single.observation_space, n)
        self._all, self._everyone = np.arange(n, dtype=np.int64), np.ones(n, np.bool_)
        self._no_contexts = np.ones((n, 1), np.float32)
        # Each episode is cut short when the count of all steps reaches its deadline.
        self._clock, self._first_deadline, self._deadlines = 0, 0, np.zeros(n, np.int64)
        self._limits: NDArray[np.int64] | None = None  # one for each copy, if any were set
        self._ended: Flags | None = None  # the copies that await a reset, if any do
        self._has_reset = False

    def reset(
        self,
        *,
        seed: int | Sequence[int | None] | None = None,
        options: dict[str, Any] | None = None,
    ) -> tuple[Observation, Infos]:
        seeds, chosen = batches.seeds(seed, self.num_envs), batches.to_reset(options, self.num_envs)
        if not self._has_reset:
            if not chosen.all():
                raise gym.error.ResetNeeded("reset all copies once before you use a reset_mask")
            # So that reset(seed=np_random_seed) repeats an unseeded run. A set np_random has -1.
            own = [None if each < 0 else each for each in self.np_random_seed]
            seeds = [own[i] if each is None else each for i, each in enumerate(seeds)]
        self._reset(chosen, [seeds[i] for i in self._all[chosen]])
        self._has_reset = True
        if self._ended is not None:
            self._await_reset(self._ended & ~chosen)
        return self._observations(), batches.infos(self._offers(), chosen)

    def step(self, actions: Any) -> tuple[Observation, Floats, Flags, Flags, Infos]:
        if not self._has_reset:
            raise gym.error.ResetNeeded("call reset before step")
        ended, single = self._ended, self._single
        if ended is not None and self._mode == DISABLED:
            raise gym.error.ResetNeeded(
                f"the episode of copy {ended.argmax()} has ended, and autoreset is disabled; "
                'call reset(options={"reset_mask": terminated | truncated})'
            )
        pulling = self._everyone if ended is None else ~ended
        which = self._all if ended is None else self._all[pulling]
        checked = batches.actions(actions, single.kind, self.action_space, which)
        rewards, regrets = self._served("step", which, checked)
        infos = batches.infos(self._details(regrets), pulling)
        self._clock, self._ended = self._clock + 1, None
        if ended is not None:
            self._reset(ended)
        terminated, truncated = np.zeros(self.num_envs, np.bool_), np.zeros(self.num_envs, np.bool_)
        if single.single_pull or self._clock >= self._first_deadline:
            terminated, truncated = pulling & single.single_pull, self._deadlines <= self._clock
            infos = self._end_episodes(terminated | truncated, infos)
        if single.kind.masks:
            infos |= batches.infos(self._offers(), self._everyone)
        return self._observations(), rewards, terminated, truncated, infos

    def _end_episodes(self, done: Flags, infos: Infos) -> Infos:
        if self._mode != SAME_STEP:
            self._await_reset(done)
        elif done.any():
            infos = self._with_finals(infos, done)
            self._reset(done)
        return infos

    def _await_reset(self, ended: Flags) -> None:
        self._ended = ended if ended.any() else None

    def _reset(self, chosen: Flags, seeds: Sequence[int | None] | None = None) -> None:
        self._served("reset", self._all[chosen], seeds)
        self._deadlines[chosen] = self._clock + self._time_limits()[chosen]
        self._first_deadline = int(self._deadlines.min())

    def _time_limits(self) -> NDArray[np.int64]:
        if self._limits is not None:
            return self._limits
        # As in gym.make, None leaves the id's limit, and -1 lifts it.
        limit: Any = self._max_episode_steps or (self.spec and self.spec.max_episode_steps)
        return np.full(self.num_envs, _NEVER if limit in (None, -1) else limit, np.int64)

    def _served(self, method: str, *arguments: Any) -> Any:
        try:
            return getattr(self._copies, method)(*arguments)
        except CannotCompileError as reason:
            self._leave_to_python(str(reason))
        return getattr(self._copies, method)(*arguments)

    def _leave_to_python(self, reason: str) -> None:
        if not isinstance(self._copies, PlainCopies):
            _log.warning(f"{self} goes on in Python: {reason}")
            self._copies = PlainCopies(self._copies.envs())

    def _observations(self) -> Observation:
        if self._single.kind.has_contexts:
            return self._copies.stacked("_context").astype(np.float32)
        return self._no_contexts.copy()

    def _details(self, regrets: Floats) -> Infos:
        kind = self._single.kind
        models = SimpleNamespace(outcomes=self._copies.stacked("outcomes")) if kind.ranks else None
        return {"regret": regrets, "optimal": regrets == 0.0} | kind.info(models)

    def _offers(self) -> Infos:
        if self._single.kind.masks:
            return {"action_mask": self._copies.stacked("_available").astype(np.int8)}
        return {}

    def _with_finals(self, infos: Infos, done: Flags) -> Infos:
        """Move what belongs to the last step of an episode to where Gymnasium keeps it."""
        details = {name: values for name, values in infos.items() if name[0] != "_"}
        final = {name: values.copy() for name, values in details.items()} | self._offers()
        return batches.infos(details, ~done) | {
            "final_obs": batches.as_objects(self._observations()[done], done),
            "_final_obs": done.copy(),
            "final_info": batches.infos(final, done),
            "_final_info": done.copy(),
        }

    @property
    def means(self) -> Floats:
        """A copy of the current means, with a row for each copy."""
        return self._copies.stacked("means").copy()

    def action_masks(self) -> NDArray[np.bool_]:
        """Return which actions are available, with a row for each copy."""
        masks: Flags = self._single.kind.action_mask(self._copies.stacked("_available"))
        return masks

    @property  # type: ignore[misc]
    def np_random(self) -> tuple[np.random.Generator, ...]:  # type: ignore[override]
        """Each copy's generator of noise. For a compiled copy it is a snapshot."""
        return self.call("np_random")

    @property
    def np_random_seed(self) -> tuple[int, ...]:  # type: ignore[override]
        """The seeds of those generators."""
        return tuple(self._copies.seeds())

    @property
    def envs(self) -> Sequence[BanditEnv]:
        """The copies themselves. Since you may change them, they run in Python from now on."""
        self._leave_to_python("its copies were handed out, and may be changed")
        return self._copies.envs()

    def call(self, name: str, *args: Any, **kwargs: Any) -> tuple[Any, ...]:
        """Return an attribute of each copy, or what a method returns.

        If that may change the copies, they run in Python from now on.
        """
        if name == _TIME_LIMIT:
            return tuple(None if each == _NEVER else each for each in self._time_limits().tolist())
        if name in ("means", "action_masks", "np_random_seed"):
            whole = getattr(self, name)
            return tuple(whole(*args, **kwargs) if callable(whole) else whole)
        found = getattr(self._single, name, None)
        may_change = isinstance(found, Arms | BanditEnv) or (callable(found) and name != "render")
        is_setting = name in vars(self._single) and name[0] != "_" and not may_change
        if is_setting and not isinstance(self._copies, PlainCopies):
            return (found,) * self.num_envs
        values = [getattr(env, name) for env in (self.envs if may_change else self._copies.envs())]
        return tuple(each(*args, **kwargs) if callable(each) else each for each in values)

    def get_attr(self, name: str) -> tuple[Any, ...]:
        """Return an attribute of each copy."""
        return self.call(name)

    def set_attr(self, name: str, values: Any) -> None:
        """Set `_max_episode_steps`, `problem_seed`, `resample`, `np_random` or `arm_names`.

        Give one value, or a list with one for each copy. All but the first move them to Python.
        """
        if name not in _SETTABLE:
            raise ValueError(
                f"set_attr sets only {', '.join(_SETTABLE)}, and not {name!r}. Give all else "
                "when you make the environment"
            )
        values = values if isinstance(values, list | tuple) else [values] * self.num_envs
        if len(values) != self.num_envs:
            raise ValueError(f"{len(values)} values do not match the {self.num_envs} copies")
        if name == _TIME_LIMIT:
            limits = np.array([checks.integer(name, each, 1, _NEVER) for each in values], np.int64)
            self._deadlines += limits - self._time_limits()  # also of the episodes under way
            self._limits, self._first_deadline = limits, int(self._deadlines.min())
            return
        for env, value in zip(self.envs, values, strict=True):
            setattr(env, name, value)

    def render(self) -> tuple[Any, ...]:
        """Return a frame for each copy."""
        return self.call("render")
