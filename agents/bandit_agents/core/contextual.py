"""The base class of agents that see a context before each choice."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from bandit_agents.core import inputs
from bandit_agents.core.base import Agent, Seed
from bandit_agents.core.building import is_built_in
from bandit_agents.core.columns import Names, in_order, names_of
from bandit_agents.core.parameters import Parameter
from bandit_agents.numerics.selection import Floats, Ints
from bandit_common.compiling import python_only
from bandit_common.errors import BadArgumentError

MAX_FEATURES = 1_000_000
_MOST_LISTED, _MOST_LISTED_NUMBERS = 1_000, 100_000


class ContextualAgent(Agent):
    """Base class for a rule that looks at a context: override `choose(x)` and `update(x, ...)`.

    `x` is an array of `d` floats that is theirs to keep or change. Where the arms have features,
    it has a row of `d` for each arm. `t`, `counts` and `values` are kept as for any agent.
    Columns that have names come in the order of the first such context that it played.

    >>> class Largest(ContextualAgent):
    ...     def choose(self, x):
    ...         return x.argmax()
    >>> agent = Largest(k=2, d=2)
    >>> agent.act([0.1, 0.7])
    1
    >>> agent.observe(1, 0.5)
    """

    d = Parameter(int, at_least=1, at_most=MAX_FEATURES, shapes_start=True)
    _column_order: Names | None = None
    _needs_context = True
    _only_reads_contexts = False

    def __init__(self, k: int, d: int, seed: Seed = None) -> None:
        super().__init__(k, seed)
        self.d = d
        # How many choices await a reward in each context. So that memory stays bounded when
        # rewards never come, the oldest leave the list, and only the sum of their hashes is kept.
        self._waiting: dict[tuple[Any, ...], int] = {}
        self._unlisted = 0
        self._context_dimensions = 1  # 2 while its contexts have a row for each arm

    def choose(self, x: Any = None) -> int:
        """Return the arm to pull in context `x`."""
        return self._best_on_offer(self._arm_scores(x))

    def update(self, x: Floats, action: int, reward: float) -> None:  # type: ignore[override]
        """Learn from one reward, which `action` paid in context `x`."""

    def estimates(self, obs: object = None) -> Floats:
        """Return a score for each arm, highest for the one that seems best in the context `obs`.

        Built-in agents return their predicted rewards. The default is each arm's chance.
        """
        return self.action_probabilities(obs)

    def recommend(self, obs: object = None, *, available: ArrayLike | None = None) -> int:
        """Return the available arm that seems best in the context `obs`."""
        x = self._read_context(obs)
        mask = inputs.mask(available, inputs.arms(x, self.k), self.k)
        return int(inputs.on_offer(self.estimates(x), mask).argmax())

    def predict(
        self,
        observation: ArrayLike,
        state: Any = None,
        episode_start: Any = None,
        deterministic: bool = False,
        action_masks: ArrayLike | None = None,
    ) -> tuple[Ints, Any]:
        """Act as a stable-baselines3 model does, with one action for each context of a batch.

        With `deterministic`, return the arm that seems best. No choice is left waiting.
        """
        inputs.refuse_mask(state, self.k, "action_masks")
        batch = np.asarray(self._by_name(observation))
        shape = batch.shape[: -self._context_dimensions]
        contexts = [self._read_context(batch[row]) for row in np.ndindex(shape)]
        rounds = zip(contexts, inputs.offers(action_masks, shape), strict=True)
        pick = self.recommend if deterministic else self.act
        waiting = dict(self._waiting), self._unlisted
        try:
            actions = [pick(x, **offer) for x, offer in rounds]
        finally:
            self._waiting, self._unlisted = waiting
        return np.reshape(actions, shape).astype(np.int64), state

    def _names_for(self, contexts: Any) -> Names | None:
        """Return the order of the columns, which is open until the agent has acted or learned."""
        known, given = self._column_order, names_of(contexts)
        return (known or given) if self.t > 0 or self._waiting else (given or known)

    def _by_name(self, contexts: Any) -> Any:
        """Return a batch of contexts, with its columns in the agent's order."""
        names = self._names_for(contexts)
        contexts = in_order(contexts, names)
        if names is not None and len(names) == self.d:
            self._column_order = names
        return contexts

    def _rows_of_log(self, contexts: Any) -> Any:
        """Where any context has several arms' rows, a single row is the only arm on offer."""
        rows = shapes = contexts
        if not isinstance(contexts, list | tuple):
            rows = np.asarray(self._by_name(contexts))
            shapes = rows if rows.ndim < 2 else rows[:1]  # the rest have the shape of the first
        if self.t == 0 and any(np.asarray(x, object).ndim == 2 and len(x) > 1 for x in shapes):
            self._context_dimensions = 2
        return rows

    @python_only(passes="obs")
    def _read_context(self, obs: Any) -> Floats:
        """A single row is one context, unless the agent has been meeting a row for each arm."""
        names = self._names_for(obs)
        x = inputs.context(in_order(obs, names), self.d, self._class_name)
        if names is not self._column_order:
            self._column_order = names
        x = x[0] if x.ndim == 2 and len(x) == 1 and self._context_dimensions == 1 else x
        if self._keeps_models and (x.ndim == 2) != self._shared:
            if self.t > 0:
                had = "a row of features for each arm" if self._shared else "one for all arms"
                raise BadArgumentError(
                    f"{type(self).__name__} has learned from contexts that were {had}, "
                    f"and cannot use one of shape {x.shape}",
                    "obs",
                )
            self._start_models(shared=x.ndim == 2)
        return x

    @python_only(passes="obs")
    def _rewarded_context(self, obs: Any) -> Floats:
        if obs is not None:
            return self._read_context(obs)
        waiting = sum(self._waiting.values())
        if waiting == 1 and not self._unlisted:
            return self._read_context(next(iter(self._waiting)))
        cause = "several choices await" if waiting or self._unlisted else "no choice awaits"
        raise BadArgumentError(
            f"{cause} a reward, so say which context this one is for: observe(action, reward, obs)",
            "obs",
        )

    def _choose_for(self, x: Floats) -> Any:
        return self.choose(self._own(x))

    def _own(self, x: Floats) -> Floats:
        """Return a context that `choose` or `update` may keep or change."""
        return x if self._only_reads_contexts else x.copy()

    @python_only()
    def _await_reward(self, x: Floats, action: int) -> None:
        key, self._context_dimensions = _key(x), x.ndim
        self._waiting[key] = self._waiting.get(key, 0) + 1
        if len(self._waiting) > min(_MOST_LISTED, 1 + _MOST_LISTED_NUMBERS // x.size):
            oldest = next(iter(self._waiting))
            self._unlisted += hash(oldest) * self._waiting.pop(oldest)

    @python_only()
    def _stop_waiting(self, x: Floats, action: int) -> None:
        key, self._context_dimensions = _key(x), x.ndim
        if key in self._waiting:
            self._waiting[key] -= 1
            if self._waiting[key] == 0:
                del self._waiting[key]
        elif self._unlisted:
            self._unlisted -= hash(key)

    def _learn_from(self, x: Floats, action: int, reward: float) -> None:
        if action < self.k:  # a context may have more rows than that
            self._count_reward(action, reward)
        self._stop_waiting(x, action)
        self.update(self._own(x), action, reward)

    def _prepare(self, obs: Floats, masked: bool, size: int) -> None:
        super()._prepare(obs, masked, size)
        self._context_dimensions = obs.ndim
        self._read_context(obs)
        self._only_reads_contexts = is_built_in(type(self))

    # Hooks for a rule that scores the arms with a model for each, or with one that is `_shared`
    # where each arm has a row. The first context says which.

    _keeps_models = False
    _shared: bool

    def _start_models(self, shared: bool) -> None:
        """Set `_shared`, and make the models."""

    def _widen(self, places: Ints) -> None:
        """Insert features that have been 0 so far, as `np.insert` does. Nothing learned is lost.

        Arrays are replaced and never changed, so a shallow copy may do this.
        """
        self._edits, self._waiting = self._edits | {"d": self.d + len(places)}, {}
        vars(self)["d"] = self._edits["d"]

    def _arm_scores(self, x: Floats) -> Floats:
        raise NotImplementedError(f"{type(self).__name__} must define choose(self, x)")

    # This class's `choose` is by scores too, so the shortcuts that overriding it drops hold again.
    _fill_slate = Agent._fill_slate
    _exact_chances = Agent._exact_chances

    def _blank(self, edits: dict[str, Any]) -> Self:
        blank = super()._blank(edits)
        if self._keeps_models:
            blank._start_models(self._shared)
        return blank


def _key(x: Floats) -> tuple[Any, ...]:
    return tuple(x.tolist() if x.ndim == 1 else map(tuple, x.tolist()))
