"""An agent's parameters, and building it anew from them.

What an agent's own code sets is learning, which `reset` undoes. A parameter that other code sets
is an edit, which stays.
"""

import copy
import functools
import inspect
from collections.abc import Callable, Collection
from typing import TYPE_CHECKING, Any, Generic, Self, TypeVar, overload

import numpy as np

from bandit_agents.core.comparing import differences, rooms_of, same
from bandit_common import checks
from bandit_common.errors import BadArgumentError

Seed = int | np.random.Generator | None
T = TypeVar("T")

# An environment given the same integer seed must not draw the same numbers: an agent
# that samples from its prior would sample the true means.
_AGENT_STREAM = (1,)


class Parameter(Generic[T]):
    """Declare an attribute of an agent whose value is checked, and whose edits outlast `reset`.

    Args:
        kind: `float`, `int`, `bool`, `str` (with `among`), or `object` for anything.
        optional: Whether it may be None.
        shapes_start: Whether it only decides how the agent starts, and so cannot change later.
    """

    @overload
    def __init__(self: "Parameter[float]", **rules: Any) -> None: ...
    @overload
    def __init__(self, kind: type[T], **rules: Any) -> None: ...
    def __init__(  # type: ignore[misc]
        self,
        kind: type = float,
        *,
        at_least: Any = -checks.LARGEST,
        at_most: Any = checks.LARGEST,
        among: Collection[str] = (),
        optional: bool = False,
        shapes_start: bool = False,
    ) -> None:
        self.kind, self.limits, self.among = kind, (at_least, at_most), among
        self.optional, self.shapes_start = optional, shapes_start

    def __set_name__(self, owner: type, name: str) -> None:
        self.name = name

    if TYPE_CHECKING:  # without a __get__, a read is that of a plain attribute

        def __get__(self, agent: object, owner: type) -> T: ...

    def __set__(self, agent: "Configured", value: object) -> None:
        state, name = vars(agent), self.name
        if agent._building and name in agent._edits:
            state[name] = _detached(agent._edits[name])
        elif name not in state:
            state[name] = self.checked(value)
        elif agent._building or agent._playing:
            state[name] = value
        else:
            agent._edit(self, self.checked(value))

    def checked(self, value: object) -> Any:
        if self.kind is object or (value is None and self.optional):
            return value
        if self.kind is bool:
            return checks.flag(self.name, value)
        if self.kind is str:
            return checks.one_of(self.name, value, self.among)
        return (checks.integer if self.kind is int else checks.number)(
            self.name, value, *self.limits
        )


class Configured:
    """Remembers the arguments that it was built with, so that it can be built again."""

    t: int
    _arguments: tuple[tuple[Any, ...], dict[str, Any]]
    _edits: dict[str, Any]  # replaced and never changed, so copies may share it
    _first_stream: Any
    _handed_stream: np.random.Generator | None = None
    _building = _playing = False

    def __init_subclass__(cls, **kwargs: Any) -> None:
        super().__init_subclass__(**kwargs)
        if "__init__" in vars(cls):
            cls.__init__ = marking("_building", cls.__init__)  # type: ignore[method-assign]
        for name in argument_names(cls):
            if name != "seed" and not hasattr(cls, name):
                setattr(cls, name, parameter := Parameter(object))
                parameter.__set_name__(cls, name)

    def __new__(cls, *args: Any, **kwargs: Any) -> Self:
        agent = super().__new__(cls)
        agent._arguments = tuple(map(_detached, args)), {n: _detached(v) for n, v in kwargs.items()}
        agent._edits = {}
        return agent

    def __init__(self, seed: Seed) -> None:
        self.rng = self._handed_stream or _generator(seed)
        self._first_stream = self.rng.bit_generator.state

    @property
    def parameters(self) -> dict[str, Any]:
        """The parameters that were given or have since been set, by name, without the seed."""
        args, kwargs = self._arguments
        given = dict(zip(argument_names(type(self)), args, strict=False)) | kwargs | self._edits
        return {name: checks.plain(value) for name, value in given.items() if name != "seed"}

    def reset(self, seed: Seed = None) -> None:
        """Become as new, by running `__init__` again with the parameters as you last set them.

        Without a seed, the random stream carries on.
        """
        if not self._building:
            self._build(self.rng if seed is None else _generator(seed), self._edits)
        elif seed is not None:  # a subclass's __init__ calls reset
            Configured.__init__(self, seed)

    def clone(self, seed: Seed = None) -> Self:
        """Return a new agent with these parameters. Without a seed, it starts as this one did."""
        return self._new(self._edits, seed)

    def _new(self, edits: dict[str, Any], seed: Seed = None) -> Self:
        agent = object.__new__(type(self))
        agent._arguments = self._arguments
        agent._build(stream_at(self._first_stream) if seed is None else _generator(seed), edits)
        return agent

    def _build(self, rng: np.random.Generator, edits: dict[str, Any]) -> None:
        names, (args, kwargs) = argument_names(type(self)), self._arguments
        values = [edits.get(name, value) for name, value in zip(names, args, strict=False)]
        values += args[len(names) :]
        kwargs = kwargs | {name: edits[name] for name in names[len(args) :] if name in edits}
        before = vars(self)
        self.__dict__ = {"_arguments": self._arguments, "_edits": edits, "_handed_stream": rng}
        try:
            type(self).__init__(
                self, *map(_detached, values), **{n: _detached(v) for n, v in kwargs.items()}
            )
        except BaseException:
            self.__dict__ = before
            raise
        del self._handed_stream
        self.rng = rng  # even if a subclass made its own from the original seed
        self._playing = before.get("_playing", False)

    def _edit(self, parameter: Parameter[Any], value: Any) -> None:
        name, edits = parameter.name, self._edits | {parameter.name: _detached(value)}
        if self.t == 0:  # all that the constructor derives from it follows
            new = self._new(edits)
            vars(self).update(differences(new, self.clone()) | rooms_of(new))
        elif parameter.shapes_start and not same(value, vars(self)[name]):
            raise BadArgumentError(
                f"{name} cannot be changed once {type(self).__name__} has learned; reset it first",
                name,
            )
        vars(self).update({name: value, "_edits": edits})

    def __repr__(self) -> str:
        arguments = ", ".join(f"{name}={value!r}" for name, value in self.parameters.items())
        return f"{type(self).__name__}({arguments})"


def marking(flag: str, method: Callable[..., Any]) -> Callable[..., Any]:
    """Return the method, with the agent's `flag` raised while it runs."""

    @functools.wraps(method)
    def marked(agent: Configured, /, *args: Any, **kwargs: Any) -> Any:
        before = getattr(agent, flag)
        setattr(agent, flag, True)
        try:
            return method(agent, *args, **kwargs)
        finally:
            setattr(agent, flag, before)

    return marked


def argument_names(cls: type[Any]) -> list[str]:
    return _names_in(cls.__init__)


@functools.lru_cache(maxsize=1_000)
def _names_in(init: Callable[..., None]) -> list[str]:
    parameters = list(inspect.signature(init).parameters.values())[1:]
    return [p.name for p in parameters if p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD)]


def is_built_in(cls: type) -> bool:
    return cls.__module__.startswith("bandit_agents.")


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


def _detached(value: Any) -> Any:
    """Copy a container, which an agent might change as it learns."""
    return copy.copy(value) if isinstance(value, np.ndarray | list | dict) else value
