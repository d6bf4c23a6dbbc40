"""The interface and the bookkeeping that all agents share."""

import os
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from bandit_agents.core import chances, growing, inputs, logs, saving, slates, unchecked
from bandit_agents.core.building import Seed as Seed
from bandit_agents.core.shortcuts import drop_shortcuts
from bandit_agents.core.steps import Steps
from bandit_agents.core.turns import take_turns
from bandit_agents.numerics.selection import Floats, Ints, argmax_without_drawing
from bandit_common import checks
from bandit_common.compiling import compiled_as

UNIT_INTERVAL = (0.0, 1.0)


class Agent(Steps):
    """Base class: override `choose`, and `update` if the rule needs more state.

    Each parameter is an attribute that can be read and set. A class with `wants_facts = True`
    is told what the built-in agents are told of the problem; see `make_agent`.
    Threads may share an agent: their calls take turns.

    Attributes:
        k: The number of arms.
        t: The number of steps whose rewards were observed.
        counts: The number of rewards observed from each arm.
        values: Each arm's estimate. It starts at `initial`, and is the sample average or,
            with a `step_size` α, follows Q ← Q + α·(reward − Q).
        available: While `choose` runs, whether each arm may be pulled.
        rng: The only source of randomness that an agent may use.
    """

    reward_range = (-checks.LARGEST_REWARD, checks.LARGEST_REWARD)
    picks = inputs.ONE_ARM

    def __init__(
        self, k: int, seed: Seed = None, *, initial: float = 0.0, step_size: float | None = None
    ) -> None:
        super().__init__(k, seed, checks.number("initial", initial))
        if step_size is not None:
            self._step = checks.number("step_size", step_size, checks.SMALLEST, 1)

    def __init_subclass__(cls, **kwargs: Any) -> None:
        super().__init_subclass__(**kwargs)
        drop_shortcuts(cls)
        take_turns(cls)
        readers = ("act", "decide", "action_probabilities", "rank", "_read_context")
        cls._ignores_obs = all(getattr(cls, name) is getattr(Agent, name) for name in readers)

    # What a subclass writes.

    def choose(self) -> Any:
        """Return the arm to pull."""
        raise NotImplementedError(f"{type(self).__name__} must define choose(self)")

    def update(self, action: Any, reward: float) -> None:
        """Learn from one reward. `t`, `counts` and `values` already include it."""

    def estimates(self) -> Floats:
        """Return a score for each arm, highest for the one that now seems best."""
        return np.where(self.counts > 0, self.values, -np.inf)

    # What its users call.

    @compiled_as(unchecked.act)
    def act(self, obs: object = None, available: ArrayLike | None = None) -> int:
        """Return the arm to pull. `available` has a 1 for each arm that may be, and else a 0."""
        with self._lock_for_calls:
            was_playing, self._playing, self._has_acted = self._playing, True, True
            try:
                if available is not None or not self._is_plain:
                    return self._act_on_offer(obs, available)
                if obs is not None:
                    self._read_context(obs)
                action: int = self.choose()
            finally:
                self._playing = was_playing
            if type(action) is not int or not 0 <= action < self.k:
                action = self._legal_action(action, self.k, "the action of {}")
            return action

    @compiled_as(unchecked.observe)
    def observe(
        self, action: int, reward: float, obs: object = None, probability: float | None = None
    ) -> None:
        """Report what an arm paid, at any time and in any order, with its chance from `decide`."""
        with self._lock_for_calls:
            low, high = self.reward_range
            if type(reward) is not float or not low <= reward <= high:
                reward = inputs.reward(self, reward)
            was_playing, self._playing = self._playing, True
            try:
                is_arm = type(action) is int and 0 <= action < self.k
                if is_arm and probability is None and self._is_plain:
                    self.t += 1
                    self._count_reward(action, reward)
                    self.update(action, reward)
                else:
                    self._observe_in_full(action, reward, obs, probability)
            finally:
                self._playing = was_playing

    def decide(self, obs: object = None, available: ArrayLike | None = None) -> tuple[int, float]:
        """Act, and return the action with the chance that it had, for a log and for `observe`."""
        return chances.decide(self, obs, available)

    def action_probabilities(
        self, obs: object = None, available: ArrayLike | None = None
    ) -> Floats:
        """Return each action's chance of being the next. Neither state nor `rng` changes.

        It is exact where the rule has a formula, and otherwise the share of 10,000 samples.
        """
        return chances.action_probabilities(self, obs, available)

    @compiled_as(unchecked.rank)
    def rank(
        self, obs: object = None, n: int | None = None, available: ArrayLike | None = None
    ) -> list[int]:
        """Return n different arms, or else one, best first, exploring as `act` does."""
        return slates.rank(self, obs, n, available)

    @compiled_as(unchecked.observe_slate)
    def observe_slate(
        self,
        slate: ArrayLike,
        outcomes: ArrayLike,
        obs: object = None,
        probabilities: ArrayLike | None = None,
        seen: ArrayLike | None = None,
    ) -> None:
        """Report what the arms of a slate paid, as one step. `seen` is 0 for one that was not."""
        slates.observe(self, slate, outcomes, obs, probabilities, seen)

    def fit(
        self,
        actions: ArrayLike,
        rewards: ArrayLike,
        contexts: ArrayLike | None = None,
        probabilities: ArrayLike | None = None,
    ) -> Self:
        """Observe each row of a log, or none if one is bad. The rows use up no horizon."""
        logs.fit(self, actions, rewards, contexts, probabilities)
        return self

    def add_arm(self) -> int:
        """Add an untried arm, keep all that was learned, and return the new arm's number."""
        growing.add_arm(self)
        return self.k - 1

    @compiled_as(unchecked.recommend)
    def recommend(self, *, available: ArrayLike | None = None) -> int:
        """Return the available arm that seems best. Ties break at random, at no draw."""
        standing = inputs.on_offer(self._scores_to_recommend(), inputs.mask(self, None, available))
        return argmax_without_drawing(standing, self.rng)

    def _scores_to_recommend(self) -> Floats:
        return self.estimates()

    def predict(
        self,
        observation: ArrayLike,
        state: Any = None,
        episode_start: Any = None,
        deterministic: bool = False,
        action_masks: ArrayLike | None = None,
    ) -> tuple[Ints, Any]:
        """Act as a stable-baselines3 model does, with one action for each row of a batch.

        With `deterministic`, return the arm that seems best, without exploring. `action_masks`
        is one mask, or one for each row.
        """
        inputs.refuse_mask(state, self.k, "action_masks")
        shape = inputs.batch_shape(observation)
        if shape == ():  # a batch may well be 0s and 1s
            inputs.refuse_mask(observation, 0, "action_masks")
        offers = inputs.offers(action_masks, shape)
        if deterministic:
            scores = self.estimates()
            masks = (inputs.mask(self, None, offer.get("available")) for offer in offers)
            actions = [int(inputs.on_offer(scores, mask).argmax()) for mask in masks]
        else:
            actions = [self.act(**offer) for offer in offers]
        return np.reshape(actions, shape).astype(np.int64), state

    def save(self, path: str | os.PathLike[str], *, overwrite: bool = False) -> None:
        """Write the agent's parameters and state, random stream included, to one file."""
        saving.save(self, path, overwrite)

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Self:
        """Read a saved agent. For a class of your own, call `load` on that class.

        One that was given a seed continues exactly, and any other has fresh luck.
        """
        return saving.load(cls, path)


take_turns(Agent)
