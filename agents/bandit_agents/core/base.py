"""`Agent`: the interface that all agents share, and what a step does.

`x` is a round's checked context, or None. Both engines run the methods that make a step.
"""

import copy
import math
import os
from collections.abc import Callable, Collection, Mapping
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from bandit_agents.core import building, chances, growing, inputs, logs, saving, slates
from bandit_agents.core.building import Seed as Seed
from bandit_agents.core.marks import (
    Turn,
    at_play,
    drop_shortcuts,
    in_turn,
    no_shortcut,
    shortcut_for,
    take_turns,
)
from bandit_agents.core.parameters import Parameter, declare
from bandit_agents.numerics.selection import (
    Floats,
    Ints,
    Mask,
    argmax,
    argmax_afresh,
    argmax_probabilities,
    argmax_without_drawing,
    moved_average,
    restricted,
    top_arms,
)
from bandit_common import checks
from bandit_common.arrays import copy_into
from bandit_common.compiling import python_only

UNIT_INTERVAL = (0.0, 1.0)


class Agent:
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

    k = Parameter(int, at_least=1, at_most=checks.MAX_ARMS, shapes_start=True)
    rng: np.random.Generator
    available: Any = inputs.AllArms()
    reward_range = (-checks.LARGEST_REWARD, checks.LARGEST_REWARD)
    picks = inputs.ONE_ARM

    def __init__(
        self, k: int, seed: Seed = None, *, initial: float = 0.0, step_size: float | None = None
    ) -> None:
        building.start_stream(self, seed)
        self.k = k
        self.t = 0
        self.counts = np.zeros(self.k, dtype=np.int64)
        self.values = np.full(self.k, checks.number("initial", initial))
        if step_size is not None:
            self._step = checks.number("step_size", step_size, checks.SMALLEST, 1)
        self._logged = 0  # the steps that `fit` gave
        self._added_arms = 0
        self._extra_rewards = 0  # beyond one for each step, from slates
        self._make_rooms()

    # What a subclass writes.

    def choose(self) -> Any:
        """Return the arm to pull."""
        return self._best_on_offer(self._arm_scores(None))

    def update(self, action: Any, reward: float) -> None:
        """Learn from one reward. `t`, `counts` and `values` already include it."""

    @in_turn
    def estimates(self) -> Floats:
        """Return a score for each arm, highest for the one that now seems best."""
        return np.where(self.counts > 0, self.values, -np.inf)

    # A step.

    @at_play
    def act(self, obs: object = None, available: ArrayLike | None = None) -> int:
        """Return the arm to pull. `available` has a 1 for each arm that may be, and else a 0."""
        self._has_acted = True
        x = self._read_context(obs)
        arms = inputs.arms(x, self.k)
        mask = inputs.mask(available, arms, self.k)
        self._offer(mask)
        action: int = self._legal_action(self._choose_for(x), arms, self._class_name)
        if self._masked and mask is not None and not mask[action]:
            raise inputs.not_offered(action, self._class_name)
        self._await_reward(x, action)
        return action

    @at_play
    def observe(
        self, action: int, reward: float, obs: object = None, probability: float | None = None
    ) -> None:
        """Report what an arm paid, at any time and in any order, with its chance from `decide`."""
        paid = inputs.reward(reward, self.reward_range, self._class_name)
        x = self._rewarded_context(obs)
        pulled = self._legal_action(action, inputs.arms(x, self.k), None)
        self._match_pull(pulled, inputs.chance(probability))
        self.t += 1
        self._learn_from(x, pulled, paid)

    @at_play
    def rank(
        self, obs: object = None, n: int | None = None, available: ArrayLike | None = None
    ) -> list[int]:
        """Return n different arms, or else one, best first, exploring as `act` does."""
        slates.check_request(self, obs, n)
        x = self._read_context(obs)
        arms = inputs.arms(x, self.k)
        mask = inputs.mask(available, arms, self.k)
        slate = slates.blank(self._room_for_slate, n, mask, arms)
        self._has_acted = True
        self._start_masking(arms)
        self.available.fill(True)
        self._offer(mask)
        self._fill_slate(x, slate)
        for place in range(len(slate)):
            self._await_reward(x, int(slate[place]))
        return slates.listed(slate)

    @at_play
    def observe_slate(
        self,
        slate: ArrayLike,
        outcomes: ArrayLike,
        obs: object = None,
        probabilities: ArrayLike | None = None,
        seen: ArrayLike | None = None,
    ) -> None:
        """Report what the arms of a slate paid, as one step. `seen` is 0 for one that was not."""
        x = slates.context(self, obs, slate, seen)
        arms = slates.arms(slate, inputs.arms(x, self.k))
        paid = slates.outcomes(outcomes, seen, len(arms), self.reward_range, self._class_name)
        known = slates.chances(probabilities, len(arms))
        for place in range(len(arms)):  # so that a refusal changes nothing
            self._check_pull(arms[place], known[place])
        is_first = True
        for place in range(len(arms)):
            self._match_pull(arms[place], known[place])
            if not math.isnan(paid[place]):  # or it was not seen
                self.t += int(is_first)
                self._extra_rewards += int(not is_first)
                is_first = False
                reward = inputs.reward(paid[place], self.reward_range, self._class_name)
                self._learn_from(x, int(arms[place]), reward)

    # The rest of the interface.

    @in_turn
    def decide(self, obs: object = None, available: ArrayLike | None = None) -> tuple[int, float]:
        """Act, and return the action with the chance that it had, for a log and for `observe`."""
        return chances.decide(self, obs, available)

    @in_turn
    def action_probabilities(
        self, obs: object = None, available: ArrayLike | None = None
    ) -> Floats:
        """Return each action's chance of being the next. Neither state nor `rng` changes.

        It is exact where the rule has a formula, and otherwise the share of 10,000 samples.
        """
        return chances.action_probabilities(self, obs, available)

    @in_turn
    def recommend(self, *, available: ArrayLike | None = None) -> int:
        """Return the available arm that seems best. Ties break at random, at no draw."""
        mask = inputs.mask(available, self.k, self.k)
        return argmax_without_drawing(inputs.on_offer(self.estimates(), mask), self.rng)

    @in_turn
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
            masks = (inputs.mask(offer.get("available"), self.k, self.k) for offer in offers)
            actions = [int(inputs.on_offer(scores, mask).argmax()) for mask in masks]
        else:
            actions = [self.act(**offer) for offer in offers]
        return np.reshape(actions, shape).astype(np.int64), state

    @at_play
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

    @in_turn
    def add_arm(self) -> int:
        """Add an untried arm, keep all that was learned, and return the new arm's number."""
        growing.add_arm(self)
        return self.k - 1

    @in_turn
    def reset(self, seed: Seed = None) -> None:
        """Become as new, by running `__init__` again with the parameters as you last set them.

        Without a seed, the random stream carries on.
        """
        building.reset(self, seed)

    @in_turn
    def clone(self, seed: Seed = None) -> Self:
        """Return a new agent with these parameters. Without a seed, it starts as this one did."""
        return building.new_like(self, *copy.deepcopy((self._edits, self._arguments)), seed)

    @in_turn
    def unseed(self) -> None:
        """Keep all that was learned, and have fresh luck: now, and each time that it is loaded."""
        building.reseed(self, None)

    @in_turn
    def save(self, path: str | os.PathLike[str], *, overwrite: bool = False) -> None:
        """Write the agent's parameters and state, random stream included, to one file."""
        saving.save(self, path, overwrite)

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Self:
        """Read a saved agent. For a class of your own, call `load` on that class.

        One that was given a seed continues exactly, and any other has fresh luck.
        """
        return saving.load(cls, path)

    @property
    def parameters(self) -> dict[str, Any]:
        """The parameters that were given or have since been set, by name, without the seed."""
        given = building.named_arguments(type(self), self._arguments) | self._edits
        return {name: checks.plain(value) for name, value in given.items() if name != "seed"}

    def __repr__(self) -> str:
        arguments = ", ".join(f"{name}={value!r}" for name, value in self.parameters.items())
        return f"{type(self).__name__}({arguments})"

    # Hooks for another kind of round, as with contexts or duels.

    @python_only()
    def _read_context(self, obs: Any) -> Any:
        if obs is not None and self._ignores_obs:
            inputs.refuse_mask(obs, self.k, "available")
        return None

    def _rewarded_context(self, obs: Any) -> Any:
        return None

    def _choose_for(self, x: Any) -> Any:
        return self.choose()

    _legal_action: Callable[[Any, int, str | None], Any] = staticmethod(inputs.arm)

    def _learn_from(self, x: Any, action: Any, reward: float) -> None:
        self._count_reward(action, reward)
        self.update(action, reward)

    # Hooks for a rule that must know which pull a late reward is for.

    def _await_reward(self, x: Any, action: Any) -> None:
        """Note a pull whose reward is yet to come."""

    def _latest_chance(self, action: Any) -> float:
        """Return the chance with which it was just pulled, if learning needs that, or else NaN."""
        return math.nan

    def _check_pull(self, action: Any, chance: float) -> None:
        """Refuse a reward whose chance is needed and unknown."""

    def _match_pull(self, action: Any, chance: float) -> None:
        """Find the pull that a reward is for."""

    # Hooks for a rule that scores the arms in place of writing `choose`, or knows a shortcut.

    def _arm_scores(self, x: Any) -> Floats:
        raise NotImplementedError(f"{type(self).__name__} must define choose(self)")

    @shortcut_for("choose", otherwise=slates.fill_by_choosing)
    def _fill_slate(self, x: Any, slate: Ints) -> None:
        top_arms(self._on_offer(self._arm_scores(x)), slate, self.rng)

    @shortcut_for("choose", "act", otherwise=no_shortcut)
    def _exact_chances(self, x: Any) -> Floats | None:
        """Return each action's chance, if a formula gives it. Only rooms may change."""
        return argmax_probabilities(self._on_offer(self._arm_scores(x)))

    @shortcut_for("update", "observe", otherwise=no_shortcut)
    def _learn_in_bulk(self, actions: Ints, rewards: Floats) -> bool:
        """Learn from checked rows faster than one by one, and say whether that was possible."""
        logs.count_in_bulk(self, actions, rewards)
        return True

    # Hooks for state that is more than `__init__` makes.

    def _make_rooms(self) -> None:
        """Make working space, so that compiled code need not allocate any."""
        self._room_for_scores, self._room_for_offer = np.zeros(self.k), np.zeros(self.k)

    def _welcome(self, arm: int) -> None:
        """Give an arm that was just added a fair start among those that have a past."""

    def _drop_draws(self, for_good: bool) -> None:
        """Forget random numbers that were drawn ahead."""

    def _blank(self, edits: dict[str, Any]) -> Self:
        """Return a new agent whose arrays have the form that this one's would with these edits."""
        return building.new_like(self, self._edits | edits, self._arguments)

    def _prepare(self, obs: Floats, masked: bool, size: int) -> None:
        """Settle, for compiled code, what Python finds out from each round."""
        if masked:
            self._start_masking(self.k)
        if masked or "available" not in vars(self):
            self.available = np.ones(self.k, dtype=np.bool_)
        self._room_for_slate = np.zeros(size, dtype=np.int64)

    # Counts and masks.

    def _count_reward(self, action: Any, reward: float) -> None:
        n = self.counts.item(action) + 1
        self.counts[action] = n
        self.values[action] = moved_average(self.values.item(action), reward, n, self._step)

    def _offer(self, mask: Mask | None) -> None:
        """Show `choose` a copy of the mask, until `at_play` takes it back."""
        if mask is not None:
            self._start_masking(len(mask))
            copy_into(mask, self.available)

    @python_only()
    def _start_masking(self, arms: int) -> None:
        if "available" in vars(self) and not self._masked:
            raise ValueError(
                f"{self._class_name} has an attribute of its own named available, and masks and "
                "ranks need that name; rename it"
            )
        self.available, self._masked = np.empty(arms, dtype=np.bool_), True

    def _best_on_offer(self, scores: Floats) -> int:
        if self._masked:
            return argmax_afresh(self._on_offer(scores), self.rng)
        return argmax(scores, self.rng) if self._leader_lasts else argmax_afresh(scores, self.rng)

    def _on_offer(self, scores: Floats) -> Floats:
        """Return the scores, with those of unavailable arms below all others."""
        return restricted(scores, self.available, self._room_for_offer) if self._masked else scores

    # How it was built, and what it is doing now: see `building`, `parameters` and `marks`.

    _arguments: building.Arguments
    _edits: dict[str, Any]  # replaced and never changed, so copies may share it
    _digests: Mapping[str, bytes] = {}  # likewise
    _unkept: Collection[str] = ()  # the arguments that __init__ uses, but does not store
    _first_stream: Any
    _handed_stream: np.random.Generator | None = None
    _unseeded: np.random.Generator | None = None  # `rng`, if no seed went into it
    _lock_for_calls = Turn()  # for one that was made without `__new__`
    _building = _playing = _masked = _has_acted = False
    _room_for_slate: Any = None
    _step = 0.0
    _leader_lasts = False  # so long that `argmax` gains by checking the last one first
    _class_name = "Agent"
    _needs_context = _needs_python = False
    _ignores_obs = True  # so that whatever else lands in its place would be lost

    def __new__(cls, *args: Any, **kwargs: Any) -> Self:
        declare(cls)
        agent = super().__new__(cls)
        agent._arguments = building.detached_arguments(args, kwargs)
        agent._edits, agent._lock_for_calls = {}, Turn()
        return agent

    def __init_subclass__(cls, **kwargs: Any) -> None:
        super().__init_subclass__(**kwargs)
        drop_shortcuts(cls)
        take_turns(cls)
        readers = ("act", "decide", "action_probabilities", "rank", "_read_context")
        cls._ignores_obs = all(getattr(cls, name) is getattr(Agent, name) for name in readers)
        cls._class_name = cls.__name__
