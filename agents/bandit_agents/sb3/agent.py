"""A trained stable-baselines3 model behind the `act`/`observe` interface."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from bandit_agents.core import inputs
from bandit_agents.core.base import Agent, Seed
from bandit_agents.core.marks import shortcut_for
from bandit_agents.core.parameters import Parameter
from bandit_agents.numerics.selection import Floats, sample
from bandit_agents.sb3.policy import Memory, TrainedPolicy


class SB3Agent(Agent):
    """Act by a trained model's policy. `observe` keeps count, but the model learns no more.

    With `deterministic=False`, a policy such as PPO's or A2C's is sampled, from this agent's own
    `rng`. A DQN policy is always greedy. A recurrent policy remembers from one `act` to the next,
    until `start_episode` or `reset`. Any policy keeps to a mask, whether it was trained so or not.
    """

    deterministic = Parameter(bool)

    def __init__(self, model: Any, deterministic: bool = True, seed: Seed = None) -> None:
        self._trained = model if isinstance(model, TrainedPolicy) else TrainedPolicy(model)
        super().__init__(self.policy.action_space.n, seed)
        self.deterministic = deterministic
        self._arguments = ((self._trained, deterministic), {})  # a model may refuse to be copied
        self._memory: Memory = None

    @property
    def policy(self) -> Any:
        return self._trained.policy

    @policy.setter
    def policy(self, policy: Any) -> None:
        self._trained = TrainedPolicy(policy)
        self._arguments = ((self._trained, self.deterministic), {})

    def start_episode(self) -> None:
        """Clear a recurrent policy's memory."""
        self._memory = None

    def _read_context(self, obs: Any) -> None:
        self._room_for_observation = obs

    def choose(self) -> int:
        chances, self._memory = self._decided()
        if self.deterministic or not self._trained.can_sample:
            return int(chances.argmax())
        return sample(chances, self.rng)

    @shortcut_for("choose", "act")
    def _exact_chances(self, x: None) -> Floats:
        return self._decided()[0]

    def _decided(self) -> tuple[Floats, Memory]:
        mask = self.available if self._masked else None
        return self._trained.decide(
            self._room_for_observation, self._memory, self.deterministic, mask
        )

    def add_arm(self) -> int:
        raise ValueError("a trained model has a fixed number of actions")

    def recommend(self, obs: object = None, *, available: ArrayLike | None = None) -> int:
        """Return the policy's likeliest available action. Its memory does not change."""
        mask = inputs.mask(available, self.k, self.k)
        return int(self._trained.decide(obs, self._memory, True, mask)[0].argmax())

    def predict(
        self,
        observation: Any,
        state: Any = None,
        episode_start: Any = None,
        deterministic: bool = False,
        action_masks: ArrayLike | None = None,
    ) -> Any:
        """The model's own `predict`: the caller keeps the state, and scales the observations."""
        inputs.refuse_mask(state, self.k, "action_masks")
        if action_masks is None:
            return self._trained.predict(observation, state, episode_start, deterministic)
        scores, state = self._trained.scores(observation, state, episode_start)
        shape, actions = scores.shape[:-1], []
        for row, offer in zip(
            np.atleast_2d(scores), inputs.offers(action_masks, shape), strict=True
        ):
            mask = inputs.mask(offer["available"], self.k, self.k)
            chances = self._trained.chances(row, deterministic, mask)
            actions.append(int(chances.argmax()) if deterministic else sample(chances, self.rng))
        return np.reshape(actions, shape), state

    def __repr__(self) -> str:
        return f"SB3Agent({type(self.policy).__name__}, deterministic={self.deterministic})"
