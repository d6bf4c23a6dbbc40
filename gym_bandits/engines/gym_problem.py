"""Any Gymnasium environment as a problem for the loop, so that its wrappers count."""

import copy
import math
from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import Any

import gymnasium as gym
import numpy as np

from bandit_common import checks
from gym_bandits.envs import audit
from gym_bandits.envs.env import BanditEnv
from gym_bandits.envs.kinds.pulls import Pulls
from gym_bandits.envs.models.labelled import LabelledArms

Env = gym.Env[Any, Any]

_ROUNDING = 1e-6  # of means that are kept in float32


def arms_of(env: Env) -> int:
    """Return the number of arms, or raise an error if the actions are no arms."""
    space = getattr(env, "action_space", None)
    bandit = getattr(env, "unwrapped", None)
    if isinstance(bandit, BanditEnv) and bandit.action_space.shape and bandit.action_space == space:
        return bandit.k
    if not isinstance(space, gym.spaces.Discrete):
        raise ValueError(f"env must be an environment with Discrete actions, not {space or env!r}")
    if not isinstance(env, gym.Env):
        raise ValueError(f"env must be one Gymnasium environment, not a {type(env).__name__}")
    return int(space.n)


def kind_of(env: Env, observations_vary: bool = False, masks: bool = False) -> Pulls:
    """Return the kind of problem that an agent meets outside all wrappers."""
    k = arms_of(env)
    space, bandit = env.observation_space, env.unwrapped
    if isinstance(bandit, BanditEnv):
        kind = copy.copy(bandit.kind)
        kind.k, kind.masks = k, kind.masks or masks
    else:
        kind = Pulls(k, has_contexts=observations_vary, masks=masks)
    said = env.metadata.get("arm_features", kind.has_arm_features or None)
    has_rows = isinstance(space, gym.spaces.Box) and len(space.shape) == 2 and space.shape[0] == k
    has_rows &= said is None or checks.flag('metadata["arm_features"]', said)
    length = context_length(space)
    kind.shape = space.shape if has_rows else None if length is None else (length,)
    kind.rows_in_doubt = has_rows and said is None
    names = env.metadata.get("columns")
    kind.columns = names if isinstance(bandit, BanditEnv) and len(names or ()) == length else None
    return kind


def context_length(space: gym.Space[Any]) -> int | None:
    """Return the length of a flattened observation, or None if it has none."""
    try:
        return gym.spaces.flatdim(space)
    except (ValueError, NotImplementedError):
        return None


def check_rewards(env: Env, total: Any) -> None:
    """Refuse a user's model whose rewards, by this audit of them, contradict its means."""
    if isinstance(bandit := env.unwrapped, BanditEnv) and bandit.reach:
        audit.check(total, bandit.reach, bandit.arms.__class__.__name__)


def first_action(env: Env) -> int:
    return int(env.action_space.start) if isinstance(env.action_space, gym.spaces.Discrete) else 0


def steps_of_a_run(env: Env, asked: int | None) -> int:
    """Return the steps that were asked for, or the environment's time limit, or else 1,000."""
    limit = (env.spec and env.spec.max_episode_steps) or 1_000
    steps = checks.integer("steps", limit if asked is None else asked, 1, checks.MAX_STEPS)
    if isinstance(arms := getattr(env.unwrapped, "arms", None), LabelledArms):
        arms.require_rows_for(steps)
    return steps


class GymProblem:
    """Plays on through the ends of episodes. Arms count from 0, whatever the first action is.

    The gap is NaN where the environment reports no `regret`.

    Attributes:
        another: In an experiment, makes one more copy, to be played beside this one.
        anew: In an experiment, starts the same run again.
    """

    another: Callable[[], "GymProblem"]
    anew: Callable[[], AbstractContextManager["GymProblem"]]

    def __init__(self, env: Env, seed: int | None) -> None:
        self.env, self.first_action = env, first_action(env)
        self.on_new_episode: Callable[[], object] = lambda: None
        self.seen_as: Callable[[Any], Any] | None = None
        self.observation, self.info = env.reset(seed=seed)
        self.terminated = self.truncated = self.rewards_changed = False
        self._k, self._action_masks = arms_of(env), _mask_method(env)

    def new_episode(self) -> None:
        self.observation, self.info = self.env.reset()
        self.terminated = self.truncated = False
        self.on_new_episode()

    def next_round(self) -> tuple[Any, Any]:
        # Not at once after the last step: a reset may draw a new problem.
        if self.terminated or self.truncated:
            self.new_episode()
        obs = self.seen_as(self.observation) if self.seen_as else self.observation
        is_shown = isinstance(self.observation, dict) and "action_mask" in self.observation
        has_mask = is_shown or self._action_masks or "action_mask" in self.info
        return obs, self._available(is_shown) if has_mask else None

    def _available(self, is_shown: bool) -> Any:
        """Where the environment tells its mask in several ways, an arm must be in all."""
        available = np.ones(self._k, dtype=np.bool_)
        if is_shown:
            available &= checks.mask('obs["action_mask"]', self.observation["action_mask"], self._k)
        if "action_mask" in self.info:
            available &= checks.mask('info["action_mask"]', self.info["action_mask"], self._k)
        if self._action_masks:
            available &= checks.mask("action_masks()", self._action_masks(), self._k)
        return available

    def step(self, action: Any) -> tuple[float, float]:
        if self.first_action:
            action += self.first_action
        self.observation, paid, self.terminated, self.truncated, self.info = self.env.step(action)
        reward = float(paid)
        if not math.isfinite(reward):
            raise ValueError(f"{self.env} paid {reward} for action {action}")
        if (gap := float(self.info.get("regret", math.nan))) < 0:
            if gap < -_ROUNDING * max(1.0, abs(reward)):
                raise ValueError(
                    f"{self.env} reports a regret of {gap:g} for action {action}. It must be the "
                    "best mean minus the pulled arm's, which is never negative; or leave it out"
                )
            gap = 0.0
        return reward, gap

    @property
    def means(self) -> Any:
        return self.env.unwrapped.arms.means  # type: ignore[attr-defined]

    @property
    def outcomes(self) -> Any:
        return np.where(self.info["seen"], self.info["outcomes"], math.nan)

    def simple_regret(self, arm: int) -> Any:
        return self.env.unwrapped.arms.simple_regret(arm)  # type: ignore[attr-defined]

    def best_fixed_total(self) -> float:
        bandit = self.env.unwrapped
        is_known = isinstance(bandit, BanditEnv) and bandit._dealer is None
        return bandit._arms.best_fixed_total() if is_known else math.nan  # type: ignore[attr-defined]

    def audit_of_run(self) -> Any:
        bandit = self.env.unwrapped
        return bandit._arms.audit_of_run() if isinstance(bandit, BanditEnv) else audit.blank(0)


def _mask_method(env: Env) -> Callable[[], Any] | None:
    """Return the outermost `action_masks`, but not ours, which repeats what `info` says."""
    while not hasattr(env, "action_masks") and isinstance(env, gym.Wrapper):
        env = env.env
    method: Any = getattr(env, "action_masks", None)
    return None if getattr(method, "__func__", None) is BanditEnv.action_masks else method


class WatchedProblem(GymProblem):
    """Notices when a wrapper changes a reward. It alters `env`, which must be a private copy."""

    def __init__(self, env: Env, seed: int | None) -> None:
        inner_step, self.inner_reward = env.unwrapped.step, math.nan

        def watched_step(action: Any) -> Any:
            outcome = inner_step(action)
            self.inner_reward = float(outcome[1])
            return outcome

        env.unwrapped.step = watched_step  # type: ignore[method-assign]
        super().__init__(env, seed)

    def step(self, action: Any) -> tuple[float, float]:
        reward, gap = super().step(action)
        if not math.isclose(reward, self.inner_reward, rel_tol=1e-6):  # a cast to float32 is none
            self.rewards_changed = True
        return reward, gap
