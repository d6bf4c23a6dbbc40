"""Any Gymnasium environment as a problem for the loop, so that its wrappers count."""

import math
from collections.abc import Callable
from typing import Any

import gymnasium as gym

from gym_bandits.envs.env import BanditEnv

Env = gym.Env[Any, Any]


def arms_of(env: Env) -> int:
    """Return the number of arms, or raise an error if the actions are no arms."""
    space = getattr(env, "action_space", None)
    bandit = getattr(env, "unwrapped", None)
    if isinstance(bandit, BanditEnv) and bandit.arms.kind == "duels":
        return bandit.k
    if not isinstance(space, gym.spaces.Discrete):
        raise ValueError(f"env must be an environment with Discrete actions, not {space or env!r}")
    if not isinstance(env, gym.Env):
        raise ValueError(f"env must be one Gymnasium environment, not a {type(env).__name__}")
    return int(space.n)


def first_action(env: Env) -> int:
    return int(env.action_space.start) if isinstance(env.action_space, gym.spaces.Discrete) else 0


def default_steps(env: Env) -> int:
    """Return the environment's time limit, or 1,000 if it has none."""
    return (env.spec and env.spec.max_episode_steps) or 1_000


class GymProblem:
    """Plays on through the ends of episodes. Arms count from 0, whatever the first action is.

    The gap is NaN where the environment reports no `regret`.
    """

    def __init__(self, env: Env, seed: int | None) -> None:
        self.env, self.first_action = env, first_action(env)
        self.on_new_episode: Callable[[], object] = lambda: None
        self.seen_as: Callable[[Any], Any] | None = None
        self.observation, self.info = env.reset(seed=seed)
        self.terminated = self.truncated = self.rewards_changed = False

    def new_episode(self) -> None:
        self.observation, self.info = self.env.reset()
        self.terminated = self.truncated = False
        self.on_new_episode()

    def context(self) -> Any:
        # Not at once after the last step: a reset may draw a new problem.
        if self.terminated or self.truncated:
            self.new_episode()
        return self.seen_as(self.observation) if self.seen_as else self.observation

    def step(self, action: Any) -> tuple[float, float]:
        if self.first_action:
            action += self.first_action
        self.observation, paid, self.terminated, self.truncated, self.info = self.env.step(action)
        reward = float(paid)
        if not math.isfinite(reward):
            raise ValueError(f"{self.env} paid {reward} for action {action}")
        return reward, float(self.info.get("regret", math.nan))

    @property
    def means(self) -> Any:
        return self.env.unwrapped.arms.means  # type: ignore[attr-defined]

    @property
    def best(self) -> Any:
        return self.env.unwrapped.arms.best  # type: ignore[attr-defined]

    def best_fixed_total(self) -> float:
        bandit = self.env.unwrapped
        return bandit.arms.best_fixed_total() if isinstance(bandit, BanditEnv) else math.nan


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
