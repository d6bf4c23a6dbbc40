"""Wrappers that show a policy its own past, so that it can learn to explore."""

from typing import Any, SupportsFloat

import gymnasium as gym
import numpy as np
from gymnasium.vector.utils import batch_space, iterate

from gym_bandits.envs import batches
from gym_bandits.envs.batches import NEXT_STEP, SAME_STEP, Infos
from gym_bandits.envs.env import Observation

_LARGEST = float(np.finfo(np.float32).max)


class _Histories:
    """A row for each of `n` copies of an environment."""

    def __init__(self, n: int, mode: str, actions: Any, observations: Any, metadata: Any) -> None:
        if mode not in ("summary", "last"):
            raise ValueError(f"mode must be 'summary' or 'last', not {mode!r}")
        if not isinstance(actions, gym.spaces.Discrete) or actions.start != 0:
            raise ValueError(f"the action space must be Discrete(k), not {actions}")
        self._summary, self._k = mode == "summary", int(actions.n)
        self.rows = np.zeros((n, 2 * self._k if self._summary else self._k + 1))
        self.keeps_contexts = not _is_constant(observations, metadata)
        more = gym.spaces.flatdim(observations) if self.keeps_contexts else 0
        self.space = gym.spaces.Box(-_LARGEST, _LARGEST, (self.rows.shape[1] + more,))

    def record(self, copies: Any, arms: Any, rewards: Any) -> None:
        """The three are numbers, or arrays of one length."""
        counts, means = self.rows[:, : self._k], self.rows[:, self._k :]
        if self._summary:
            counts[copies, arms] += 1
            means[copies, arms] += (rewards - means[copies, arms]) / counts[copies, arms]
        else:
            counts[copies] = 0
            counts[copies, arms], means[copies, 0] = 1, rewards

    def seen(self, copies: Any, flat_contexts: Any) -> Observation:
        rows = self.rows[copies]
        whole = np.concatenate([rows, flat_contexts], axis=-1) if self.keeps_contexts else rows
        return np.array(whole.clip(-_LARGEST, _LARGEST), np.float32)


def _is_constant(space: Any, metadata: Any) -> bool:
    """Whether the observation is our `[1.0]`, or has only one value to take."""
    if isinstance(space, gym.spaces.Box):
        is_ours = metadata.get("has_contexts") is False and space.shape == (1,)
        return is_ours or bool((space.low == space.high).all())
    return isinstance(space, gym.spaces.Discrete) and bool(space.n == 1)


class HistoryObservation(gym.Wrapper[Observation, Any, Any, Any], gym.utils.RecordConstructorArgs):
    """Show the history of the episode, followed by the context if there is one, flattened.

    With `mode="summary"` it is each arm's count of pulls, and then each arm's mean reward
    (0 until it is pulled). With `mode="last"`, for recurrent policies, it is the last action,
    one-hot, and then the last reward. Around a vector environment, each copy has its own.

    >>> env = HistoryObservation(gym.make("Bandit10Bernoulli-v0", means=[0, 1]))
    >>> _ = env.reset(seed=0)
    >>> env.step(1)[0].tolist()
    [0.0, 1.0, 0.0, 1.0]
    """

    def __new__(cls, env: Any = None, *args: Any, **kwargs: Any) -> Any:
        if cls is HistoryObservation and isinstance(env, gym.vector.VectorEnv):
            return VectorHistoryObservation(env, *args, **kwargs)
        return super().__new__(cls)

    def __init__(self, env: Any, mode: str = "summary") -> None:
        gym.utils.RecordConstructorArgs.__init__(self, mode=mode)
        gym.Wrapper.__init__(self, env)
        self._histories = _Histories(1, mode, env.action_space, env.observation_space, env.metadata)
        self.observation_space = self._histories.space

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, dict[str, Any]]:
        context, info = self.env.reset(seed=seed, options=options)
        self._histories.rows[:] = 0
        return self._seen(context), info

    def step(self, action: Any) -> tuple[Observation, SupportsFloat, bool, bool, dict[str, Any]]:
        context, reward, terminated, truncated, info = self.env.step(action)
        self._histories.record(0, action, float(reward))
        return self._seen(context), reward, terminated, truncated, info

    def _seen(self, context: Any) -> Observation:
        histories, space = self._histories, self.env.observation_space
        flat = gym.spaces.flatten(space, context) if histories.keeps_contexts else None
        return histories.seen(0, flat)


class VectorHistoryObservation(gym.vector.VectorWrapper):
    """What `HistoryObservation` makes of any vector environment."""

    def __init__(self, env: Any, mode: str = "summary") -> None:
        super().__init__(env)
        spaces, n = (env.single_action_space, env.single_observation_space), env.num_envs
        self._histories = _Histories(n, mode, *spaces, env.metadata)
        self.single_observation_space = self._histories.space
        self.observation_space = batch_space(self._histories.space, n)
        self._mode = batches.mode_named(env.metadata.get("autoreset_mode", NEXT_STEP))
        self._ended = np.zeros(n, np.bool_)  # the copies whose next step is a reset

    def reset(
        self, *, seed: Any = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, Infos]:
        chosen = (options or {}).get("reset_mask", slice(None))  # before SyncVectorEnv removes it
        contexts, infos = self.env.reset(seed=seed, options=options)
        self._histories.rows[chosen], self._ended[chosen] = 0, False
        return self._seen(contexts), infos

    def step(self, actions: Any) -> tuple[Observation, Any, Any, Any, Infos]:
        contexts, rewards, terminated, truncated, infos = self.env.step(actions)
        histories, pulling, done = self._histories, ~self._ended, terminated | truncated
        arms = np.asarray(actions)[pulling].astype(np.int64)
        histories.record(np.flatnonzero(pulling), arms, rewards[pulling])
        if self._mode == SAME_STEP and done.any():
            flat = self._flat(infos["final_obs"][done]) if histories.keeps_contexts else None
            infos = infos | {"final_obs": batches.as_objects(histories.seen(done, flat), done)}
        histories.rows[done if self._mode == SAME_STEP else self._ended] = 0
        self._ended = done & (self._mode == NEXT_STEP)
        return self._seen(contexts), rewards, terminated, truncated, infos

    def _seen(self, contexts: Any) -> Observation:
        if isinstance(self.env.single_observation_space, gym.spaces.Box):
            flat = np.reshape(contexts, (self.num_envs, -1))
        else:
            flat = self._flat(iterate(self.env.observation_space, contexts))
        return self._histories.seen(slice(None), flat)

    def _flat(self, contexts: Any) -> Any:
        return np.array(
            [gym.spaces.flatten(self.env.single_observation_space, x) for x in contexts]
        )
