"""Parameters: attributes whose values are checked, and whose edits outlast `reset`.

What an agent sets while it is built or plays is learning, which `reset` undoes. A parameter that
is set at any other time is edited.
"""

import copy
import functools
import inspect
from collections.abc import Callable, Collection
from typing import TYPE_CHECKING, Any, Generic, TypeVar, overload

import numpy as np

from bandit_common import checks
from bandit_common.compiling import compiled_as

T = TypeVar("T")

# `choose` and `update` run within these.
_PLAYING = ("act", "observe", "rank", "observe_slate", "reset")
_MARKS = {"__init__": "_building"} | dict.fromkeys(_PLAYING, "_playing")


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

    def __set__(self, agent: Any, value: object) -> None:
        with agent._lock_for_calls:  # or another thread's play would pass this edit off as learning
            self._set(agent, value)

    def _set(self, agent: Any, value: object) -> None:
        state, name = vars(agent), self.name
        if agent._building and name in agent._edits:
            state[name] = detached(agent._edits[name])
        elif name not in state:
            state[name] = self.checked(value)
        elif agent._building or agent._playing:
            state[name] = value
        elif self.kind is str and not isinstance(state[name], str | None):
            agent._edit(self, value)  # a subclass keeps a number under this name, such as `decay`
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


class _Hiding(Parameter[Any]):
    """A parameter in place of a class attribute, such as a dataclass's default, which it shows."""

    def __init__(self, hidden: Any) -> None:
        super().__init__(object)
        self.hidden = hidden

    def __get__(self, agent: object, owner: type) -> Any:
        if agent is not None and self.name in vars(agent):
            return vars(agent)[self.name]
        is_method = hasattr(self.hidden, "__get__")
        return self.hidden.__get__(agent, owner) if is_method else self.hidden


def declare(cls: type[Any]) -> None:
    """Make a parameter of each argument of a class, and mark when its own code runs.

    This waits for the first instance, since a dataclass gets its `__init__` after its body.
    """
    own = [base for base in cls.__mro__ if not base.__module__.startswith("bandit_agents.core.")]
    names = {name for base in own for name in argument_names(base)} - {"seed", "rng"}
    names |= {n for base in cls.__mro__ for n, v in vars(base).items() if isinstance(v, Parameter)}
    for name in sorted(names):
        if not inspect.isdatadescriptor(member := inspect.getattr_static(cls, name, None)):
            setattr(cls, name, new := _Hiding(member) if hasattr(cls, name) else Parameter(object))
            new.__set_name__(cls, name)
    for name, flag in _MARKS.items():
        method = inspect.getattr_static(cls, name)
        is_ours = name != "__init__" and is_built_in(method)  # which marks itself
        if inspect.isfunction(method) and not is_ours and not hasattr(method, "is_marked"):
            setattr(cls, name, marking(flag, method, starts=name in ("__init__", "reset")))
    cls._declared = True


def marking(flag: str, method: Callable[..., Any], starts: bool = False) -> Callable[..., Any]:
    """Return the method, which then waits for its turn, and raises `flag` while it runs."""

    @compiled_as(getattr(method, "compiled_as", method))
    @functools.wraps(method)
    def marked(agent: Any, /, *args: Any, **kwargs: Any) -> Any:
        with agent._lock_for_calls:
            before = getattr(agent, flag)
            setattr(agent, flag, True)
            try:
                result = method(agent, *args, **kwargs)
            finally:
                setattr(agent, flag, before)
            if starts and not agent._building:
                agent._note_start()
        return result

    vars(marked)["is_marked"] = True
    return marked


def is_parameter(cls: type, name: str) -> bool:
    return isinstance(inspect.getattr_static(cls, name, None), Parameter)


def argument_names(cls: type[Any]) -> list[str]:
    return _names_in(cls.__init__)


@functools.lru_cache(maxsize=1_000)
def _names_in(init: Callable[..., None]) -> list[str]:
    parameters = list(inspect.signature(init).parameters.values())[1:]
    return [p.name for p in parameters if p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD)]


def is_built_in(code: type | Callable[..., Any]) -> bool:
    return str(code.__module__).startswith("bandit_agents.")


def detached(value: Any) -> Any:
    """Copy a container, which an agent might change as it learns."""
    return copy.copy(value) if isinstance(value, np.ndarray | list | dict | set) else value
