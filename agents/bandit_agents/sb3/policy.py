"""What a trained stable-baselines3 policy would do with one observation."""

import copy
import threading
from typing import Any, Self

import numpy as np

from bandit_agents.numerics.selection import Floats, Mask

Memory = tuple[Any, ...] | None  # of a recurrent policy; None at the start of an episode

# A policy keeps its latest distribution in an attribute, and copies of an agent share one policy.
_ONE_AT_A_TIME = threading.Lock()


class TrainedPolicy:
    """A model's policy, with the scaling of observations that `VecNormalize` gave it in training.

    The rest of the model is left behind: its logger and environment cannot always be copied.
    """

    def __init__(self, model: Any) -> None:
        self.policy = getattr(model, "policy", model)
        actions = getattr(self.policy, "action_space", None)
        if not hasattr(self.policy, "predict") or not hasattr(actions, "n") or actions.shape:  # type: ignore[union-attr]
            raise ValueError(f"model must be an SB3 model with discrete actions, not {model!r}")
        scaler = model.get_vec_normalize_env() if hasattr(model, "get_vec_normalize_env") else None
        self._scaling = None
        if scaler is not None and scaler.norm_obs:
            self._scaling = (copy.deepcopy(scaler.obs_rms), scaler.epsilon, scaler.clip_obs)

    def decide(
        self, obs: Any, memory: Memory, deterministic: bool, mask: Mask | None = None
    ) -> tuple[Floats, Memory]:
        """Return the chance of each action, and the memory that follows. Nothing changes."""
        obs = self._scaled(self._checked(obs))
        if mask is None and (deterministic or not self.can_sample):
            action, memory = self.predict(obs, memory, None, deterministic=True)
            return _certain(action.item(), self.policy.action_space.n), memory
        scores, memory = self.scores(obs, memory)
        return self.chances(scores.ravel(), deterministic, mask), memory

    def chances(self, scores: Floats, deterministic: bool, mask: Mask | None) -> Floats:
        scores = scores if mask is None else np.where(mask, scores, -np.inf)
        if deterministic or not self.can_sample:
            return _certain(int(scores.argmax()), len(scores))
        weights = np.exp(scores - scores.max())
        return np.asarray(weights / weights.sum())

    @property
    def can_sample(self) -> bool:
        return hasattr(self.policy, "get_distribution")

    def predict(self, obs: Any, memory: Memory, starts: Any, deterministic: bool) -> Any:
        with _ONE_AT_A_TIME:
            return self.policy.predict(obs, memory, starts, deterministic)

    def scores(self, obs: Any, memory: Memory, starts: Any = None) -> tuple[Floats, Memory]:
        """Return the logarithms of the chances, or a Q-network's values: a row for each `obs`."""
        import torch

        self.policy.set_training_mode(False)  # dropout would draw from torch's global generator
        tensor, is_batch = self.policy.obs_to_tensor(obs)
        with _ONE_AT_A_TIME, torch.no_grad():
            if shape := getattr(self.policy, "lstm_hidden_state_shape", None):
                rows = len(next(iter(tensor.values())) if isinstance(tensor, dict) else tensor)
                memory = memory or tuple(np.zeros((2, shape[0], rows, shape[2])))
                hidden, cell, starts = (
                    torch.tensor(part, dtype=torch.float32, device=self.policy.device)
                    for part in (*memory, np.zeros(rows) if starts is None else starts)
                )
                actions, states = self.policy.get_distribution(tensor, (hidden, cell), starts)
                memory = tuple(state.cpu().numpy() for state in states)
                scores = actions.distribution.logits
            elif self.can_sample:
                scores = self.policy.get_distribution(tensor).distribution.logits
            elif hasattr(self.policy, "q_net"):
                scores = self.policy.q_net(tensor)
            elif hasattr(self.policy, "quantile_net"):
                scores = self.policy.quantile_net(tensor).mean(dim=1)
            else:
                raise ValueError(f"a {type(self.policy).__name__} cannot keep to a mask")
        return (scores if is_batch else scores[0]).cpu().numpy().astype(np.float64), memory

    def _checked(self, obs: Any) -> Any:
        space = self.policy.observation_space
        if obs is not None:
            return _member(space, obs)
        if space.shape == () and getattr(space, "n", 0) == 1:
            return 0
        if space.shape == (1,) and np.all(getattr(space, "high", np.inf) <= 1):
            return np.ones(1, dtype=np.float32)  # what a bandit without contexts shows
        raise ValueError("this model reads its observation; pass it, as in act(obs)")

    def _scaled(self, obs: Any) -> Any:
        if self._scaling is None:
            return obs
        moments, epsilon, clip = self._scaling

        def scale(part: Any, seen: Any) -> Any:
            standard = (part - seen.mean) / np.sqrt(seen.var + epsilon)
            return np.clip(standard, -clip, clip).astype(np.float32)

        if isinstance(moments, dict):
            return obs | {key: scale(obs[key], seen) for key, seen in moments.items()}
        return scale(obs, moments)

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        """Share the policy, which never learns, and which torch may refuse to copy."""
        return self


def _certain(action: int, actions: int) -> Floats:
    chances = np.zeros(actions)
    chances[action] = 1.0
    return chances


def _member(space: Any, obs: Any) -> Any:
    """Return `obs` as one observation of `space`. Given NaN, a Q-network would pick arm 0."""
    if space.shape is None:
        if not isinstance(obs, dict) or obs.keys() != space.keys():
            raise ValueError(f"the observation must be a dict of {list(space)}, not {obs!r:.200}")
        return {key: _member(space[key], part) for key, part in obs.items()}
    values = np.asarray(obs)
    fits = values.dtype.kind in "biuf" and values.size == np.prod(space.shape)
    if fits and space.shape == () and hasattr(space, "n"):
        fits = values.item() in range(space.n)
    if not (fits and np.isfinite(values).all()):
        raise ValueError(f"the observation must be one finite member of {space}, not {obs!r:.200}")
    return values
