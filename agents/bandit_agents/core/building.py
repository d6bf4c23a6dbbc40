"""Building an agent anew from its arguments and the edits since: `reset`, `clone` and an edit."""

import copy
import inspect
from collections.abc import Collection, Mapping
from typing import Any, Self

import numpy as np

from bandit_agents.core.comparing import differences, digest, rooms_of, same, state_of
from bandit_agents.core.parameters import Parameter, argument_names, declare, detached, is_built_in
from bandit_agents.core.turns import Turn, in_turn
from bandit_common import checks
from bandit_common.errors import BadArgumentError

Seed = int | np.random.Generator | None

# An environment given the same integer seed must not draw the same numbers: an agent
# that samples from its prior would sample the true means.
_AGENT_STREAM = (1,)


class Configured:
    """Remembers the arguments that it was built with, so that it can be built again."""

    t: int
    _arguments: tuple[tuple[Any, ...], dict[str, Any]]
    _edits: dict[str, Any]  # replaced and never changed, so copies may share it
    _digests: Mapping[str, bytes] = {}  # likewise
    _unkept: Collection[str] = ()  # the arguments that __init__ uses, but does not store
    _first_stream: Any
    _handed_stream: np.random.Generator | None = None
    _unseeded: np.random.Generator | None = None  # `rng`, if no seed went into it
    _lock_for_calls = Turn()  # for one that was made without `__new__`
    _building = _playing = _has_acted = False

    def __new__(cls, *args: Any, **kwargs: Any) -> Self:
        if "_declared" not in vars(cls):
            declare(cls)
        agent = super().__new__(cls)
        agent._arguments = tuple(map(detached, args)), {n: detached(v) for n, v in kwargs.items()}
        agent._edits, agent._lock_for_calls = {}, Turn()
        return agent

    def __init__(self, seed: Seed) -> None:
        self.rng = self._handed_stream or _generator(seed)
        self._first_stream = self.rng.bit_generator.state
        self._unseeded = self.rng if seed is None else None

    @property
    def parameters(self) -> dict[str, Any]:
        """The parameters that were given or have since been set, by name, without the seed."""
        args, kwargs = self._arguments
        given = dict(zip(argument_names(type(self)), args, strict=False)) | kwargs | self._edits
        return {name: checks.plain(value) for name, value in given.items() if name != "seed"}

    @in_turn
    def reset(self, seed: Seed = None) -> None:
        """Become as new, by running `__init__` again with the parameters as you last set them.

        Without a seed, the random stream carries on.
        """
        if not self._building:
            is_unseeded = seed is None and self.rng is self._unseeded
            self._build(self.rng if seed is None else _generator(seed), self._edits, is_unseeded)
        elif seed is not None:  # a subclass's __init__ calls reset
            Configured.__init__(self, seed)

    @in_turn
    def clone(self, seed: Seed = None) -> Self:
        """Return a new agent with these parameters. Without a seed, it starts as this one did."""
        return self._new(*copy.deepcopy((self._edits, self._arguments)), seed)

    @in_turn
    def unseed(self) -> None:
        """Keep all that was learned, and have fresh luck: now, and each time that it is loaded."""
        self.rng.bit_generator.state = type(self.rng.bit_generator)().state
        self._unseeded = self.rng
        self._drop_draws()

    def _drop_draws(self) -> None:
        """Forget random numbers that were drawn ahead."""

    def _blank(self, edits: dict[str, Any]) -> Self:
        """Return a new agent whose arrays have the form that this one's would with these edits."""
        return self._new(self._edits | edits, self._arguments)

    def _new(self, edits: dict[str, Any], arguments: Any, seed: Seed = None) -> Self:
        agent = object.__new__(type(self))
        agent._arguments, agent._lock_for_calls = arguments, Turn()
        rng = stream_at(self._first_stream) if seed is None else _generator(seed)
        agent._build(rng, edits, seed is None and self.rng is self._unseeded)
        return agent

    def _build(self, rng: np.random.Generator, edits: dict[str, Any], is_unseeded: bool) -> None:
        names, (args, kwargs) = argument_names(type(self)), self._arguments
        values = [edits.get(name, value) for name, value in zip(names, args, strict=False)]
        values += args[len(names) :]
        kwargs = kwargs | {name: edits[name] for name in names[len(args) :] if name in edits}
        before = vars(self)
        kept = {"_arguments": self._arguments, "_lock_for_calls": self._lock_for_calls}
        self.__dict__ = kept | {"_edits": edits, "_handed_stream": rng}
        try:
            type(self).__init__(
                self, *map(detached, values), **{n: detached(v) for n, v in kwargs.items()}
            )
        except BaseException:
            self.__dict__ = before
            raise
        del self._handed_stream
        self.rng = rng  # even if a subclass made its own from the original seed
        self._unseeded = rng if is_unseeded else None
        self._playing = before.get("_playing", False)

    def _note_start(self) -> None:
        cls, (args, kwargs) = type(self), self._arguments
        if unkept := [n for n in argument_names(cls) if isinstance(getattr(self, n, 0), Parameter)]:
            call = inspect.signature(cls.__init__).bind(self, *args, **kwargs)
            call.apply_defaults()
            given = call.arguments | self._edits
            vars(self).update({name: detached(given[name]) for name in unkept}, _unkept=unkept)
        # A user's constructor may never give the same twice, and then no clone can show an edit.
        if not is_built_in(cls):
            self._digests = {name: digest(value, self) for name, value in state_of(self).items()}

    def _is_as_it_started(self, name: str) -> bool:
        return name in self._digests and self._digests[name] == digest(vars(self).get(name), self)

    def _edit(self, parameter: Parameter[Any], value: Any) -> None:
        name, edits = parameter.name, self._edits | {parameter.name: detached(value)}
        if name == "k" and value != vars(self)[name]:
            raise BadArgumentError("k cannot be changed; call add_arm, or build a new agent", name)
        is_fixed = parameter.shapes_start or name in self._unkept
        if self.t == 0:  # all that the constructor derives from it follows
            self._follow(name, self._blank(edits))
        elif is_fixed and not same(value, vars(self)[name]):
            raise BadArgumentError(
                f"{name} cannot be changed once {type(self).__name__} has learned; reset it first",
                name,
            )
        vars(self).update({name: value, "_edits": edits})

    def _follow(self, edited: str, new: Self) -> None:
        following = differences(new, self._blank({}))
        for name in following.keys() & self._digests.keys() - {edited}:
            if not (self._has_acted or self._is_as_it_started(name)):
                raise BadArgumentError(
                    f"setting {edited} would undo your change to {name}; set it first", edited
                )
        vars(self).update(following | rooms_of(new))
        if self._digests:
            self._digests = {**self._digests, **{n: digest(v, self) for n, v in following.items()}}

    def __repr__(self) -> str:
        arguments = ", ".join(f"{name}={value!r}" for name, value in self.parameters.items())
        return f"{type(self).__name__}({arguments})"


def stream_at(state: dict[str, Any]) -> np.random.Generator:
    names = ("PCG64", "PCG64DXSM", "SFC64", "Philox", "MT19937")
    bits = getattr(np.random, checks.one_of("generator", state["bit_generator"], names))(0)
    bits.state = state
    return np.random.Generator(bits)


def _generator(seed: Seed) -> np.random.Generator:
    if isinstance(seed, np.random.Generator):
        return seed
    entropy = None if seed is None else checks.integer("seed", seed, 0, 2**128)
    return np.random.default_rng(np.random.SeedSequence(entropy, spawn_key=_AGENT_STREAM))
