"""Building an agent anew, by running `__init__` again with its arguments and the edits since."""

import copy
import functools
import inspect
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np

from bandit_agents.core.marks import Turn
from bandit_common import checks

if TYPE_CHECKING:
    from bandit_agents.core.base import Agent

A = TypeVar("A", bound="Agent")
Seed = int | np.random.Generator | None
Arguments = tuple[tuple[Any, ...], dict[str, Any]]

# An environment given the same integer seed must not draw the same numbers: an agent
# that samples from its prior would sample the true means.
_AGENT_STREAM = (1,)


def start_stream(agent: "Agent", seed: Seed) -> None:
    agent.rng = agent._handed_stream or _generator(seed)
    agent._first_stream = agent.rng.bit_generator.state
    agent._unseeded = agent.rng if seed is None else None


def reseed(agent: "Agent", seed: Seed) -> None:
    """Keep all that was learned, and start another stream."""
    entropy = None if seed is None else _generator(seed).integers(2**63)
    agent.rng.bit_generator.state = type(agent.rng.bit_generator)(entropy).state
    agent._unseeded = agent.rng if seed is None else None
    agent._drop_draws(for_good=False)


def reset(agent: "Agent", seed: Seed) -> None:
    if not agent._building:
        is_unseeded = seed is None and agent.rng is agent._unseeded
        rebuild(agent, agent.rng if seed is None else _generator(seed), agent._edits, is_unseeded)
    elif seed is not None:  # a subclass's __init__ calls reset
        start_stream(agent, seed)


def new_like(agent: A, edits: dict[str, Any], arguments: Arguments, seed: Seed = None) -> A:
    new = object.__new__(type(agent))
    new._arguments, new._lock_for_calls = arguments, Turn()
    rng = stream_at(agent._first_stream) if seed is None else _generator(seed)
    rebuild(new, rng, edits, seed is None and agent.rng is agent._unseeded)
    return new


def rebuild(
    agent: "Agent", rng: np.random.Generator, edits: dict[str, Any], is_unseeded: bool
) -> None:
    names, (args, kwargs) = argument_names(type(agent)), agent._arguments
    values = [edits.get(name, value) for name, value in zip(names, args, strict=False)]
    kwargs = kwargs | {name: edits[name] for name in names[len(args) :] if name in edits}
    args, kwargs = detached_arguments((*values, *args[len(names) :]), kwargs)
    before = vars(agent)
    kept = {"_arguments": agent._arguments, "_lock_for_calls": agent._lock_for_calls}
    agent.__dict__ = kept | {"_edits": edits, "_handed_stream": rng}
    try:
        type(agent).__init__(agent, *args, **kwargs)
    except BaseException:
        agent.__dict__ = before
        raise
    del agent._handed_stream
    agent.rng = rng  # even if a subclass made its own from the original seed
    agent._unseeded = rng if is_unseeded else None
    agent._playing = before.get("_playing", False)


def named_arguments(cls: type, arguments: Arguments) -> dict[str, Any]:
    return dict(zip(argument_names(cls), arguments[0], strict=False)) | arguments[1]


def detached_arguments(args: tuple[Any, ...], kwargs: dict[str, Any]) -> Arguments:
    return tuple(map(detached, args)), {name: detached(value) for name, value in kwargs.items()}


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
