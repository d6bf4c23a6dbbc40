"""Parameters: attributes whose values are checked, and whose edits outlast `reset`.

What an agent sets while it is built or plays is learning, which `reset` undoes. A parameter that
is set at any other time is edited.
"""

import functools
import inspect
from collections.abc import Callable, Collection
from typing import TYPE_CHECKING, Any, Generic, TypeVar, overload

from bandit_agents.core.building import argument_names, detached, is_built_in
from bandit_agents.core.comparing import differences, digest, rooms_of, same, state_of
from bandit_agents.core.inputs import OWN_NAMES
from bandit_agents.core.marks import at_play
from bandit_common import checks
from bandit_common.errors import BadArgumentError

if TYPE_CHECKING:
    from bandit_agents.core.base import Agent

T = TypeVar("T")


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

    def __set__(self, agent: "Agent", value: object) -> None:
        with agent._lock_for_calls:  # or another thread's play would pass this edit off as learning
            self._set(agent, value)

    def _set(self, agent: "Agent", value: object) -> None:
        state, name = vars(agent), self.name
        if agent._building and name in agent._edits:
            state[name] = detached(agent._edits[name])
        elif name not in state:
            state[name] = self.checked(value)
        elif agent._building or agent._playing:
            state[name] = value
        elif self.kind is str and not isinstance(state[name], str | None):
            _edit(agent, self, value)  # a subclass keeps a number under this name, such as `decay`
        else:
            _edit(agent, self, self.checked(value))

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
    if "_declared" in vars(cls):
        return
    _refuse_unused_index(cls)
    own = [base for base in cls.__mro__ if not base.__module__.startswith("bandit_agents.core.")]
    names = {name for base in own for name in argument_names(base)} - {"seed", "rng"}
    names |= {n for base in cls.__mro__ for n, v in vars(base).items() if isinstance(v, Parameter)}
    for name in sorted(names):
        if not inspect.isdatadescriptor(member := inspect.getattr_static(cls, name, None)):
            setattr(cls, name, new := _Hiding(member) if hasattr(cls, name) else Parameter(object))
            new.__set_name__(cls, name)
    for name in ("__init__", "reset", "act", "observe", "rank", "observe_slate"):
        method = inspect.getattr_static(cls, name)
        is_ours = name != "__init__" and is_built_in(method)  # which marks itself
        if inspect.isfunction(method) and not is_ours and not hasattr(method, "is_marked"):
            marked = _building(method) if name == "__init__" else at_play(method)
            marked = _starting(marked) if name in ("__init__", "reset") else marked
            vars(marked)["is_marked"] = True
            setattr(cls, name, marked)
    cls._declared = True


def _refuse_unused_index(cls: type[Any]) -> None:
    if not inspect.isfunction(getattr(cls, "index", None)):
        return
    is_asked = any(is_built_in(base) and "index" in vars(base) for base in cls.__mro__)
    callers = (getattr(cls, name, cls.choose) for name in ("act", "choose", "arm_chances"))
    if not is_asked and all(map(is_built_in, callers)):
        raise ValueError(
            f"{cls.__name__} defines index, which its parent never asks for; "
            "override choose, or subclass IndexAgent"
        )


def _building(init: Callable[..., None]) -> Callable[..., None]:
    @functools.wraps(init)
    def building(agent: "Agent", /, *args: Any, **kwargs: Any) -> None:
        was_building, agent._building = agent._building, True
        try:
            init(agent, *args, **kwargs)
        finally:
            agent._building = was_building

    return building


def _starting(method: Callable[..., Any]) -> Callable[..., Any]:
    @functools.wraps(method)
    def starting(agent: "Agent", /, *args: Any, **kwargs: Any) -> Any:
        with agent._lock_for_calls:
            result = method(agent, *args, **kwargs)
            if not agent._building:
                _note_start(agent)
        return result

    return starting


def _note_start(agent: "Agent") -> None:
    cls, (args, kwargs) = type(agent), agent._arguments
    for name in ("counts", "values"):
        if isinstance(vars(agent).get(name), list | dict):
            raise ValueError(f"{cls.__name__} replaces self.{name}. {OWN_NAMES}")
    if unkept := [n for n in argument_names(cls) if isinstance(getattr(agent, n, 0), Parameter)]:
        call = inspect.signature(cls.__init__).bind(agent, *args, **kwargs)
        call.apply_defaults()
        given = call.arguments | agent._edits
        vars(agent).update({name: detached(given[name]) for name in unkept}, _unkept=unkept)
    # A user's constructor may never give the same twice, and then no clone can show an edit.
    if not is_built_in(cls):
        agent._digests = {name: digest(value, agent) for name, value in state_of(agent).items()}


def is_as_it_started(agent: "Agent", name: str) -> bool:
    return name in agent._digests and agent._digests[name] == digest(vars(agent).get(name), agent)


def _edit(agent: "Agent", parameter: Parameter[Any], value: Any) -> None:
    name, edits = parameter.name, agent._edits | {parameter.name: detached(value)}
    if name == "k" and value != vars(agent)[name]:
        raise BadArgumentError("k cannot be changed; call add_arm, or build a new agent", name)
    is_fixed = parameter.shapes_start or name in agent._unkept
    if agent.t == 0:
        _follow(agent, name, agent._blank(edits))
    elif is_fixed and not same(value, vars(agent)[name]):
        raise BadArgumentError(
            f"{name} cannot be changed once {type(agent).__name__} has learned; reset it first",
            name,
        )
    vars(agent).update({name: value, "_edits": edits})


def _follow(agent: "Agent", edited: str, new: "Agent") -> None:
    """Take over all that the constructor derives from the edited parameter."""
    following = differences(new, agent._blank({}))
    for name in following.keys() & agent._digests.keys() - {edited}:
        if not (agent._has_acted or is_as_it_started(agent, name)):
            raise BadArgumentError(
                f"setting {edited} would undo your change to {name}; set it first", edited
            )
    vars(agent).update(following | rooms_of(new))
    if agent._digests:
        agent._digests = {**agent._digests, **{n: digest(v, agent) for n, v in following.items()}}


def is_parameter(cls: type, name: str) -> bool:
    return isinstance(inspect.getattr_static(cls, name, None), Parameter)
