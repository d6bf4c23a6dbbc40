"""Building a chooser's agent, and keeping it as wide as its features."""

import copy
from typing import Any

import numpy as np

from bandit_agents import names
from bandit_agents.auto.contexts.adaptive import AdaptiveLinUCB
from bandit_agents.contextual.kernel import KernelUCB
from bandit_agents.contextual.ridge import RidgeAgent
from bandit_agents.core import building
from bandit_agents.core.base import Agent, Seed
from bandit_agents.core.contextual import ContextualAgent
from bandit_agents.core.inputs import ONE_ARM
from bandit_common.errors import BadArgumentError


def built(given: Any, k: int, seed: Seed, d: int | None = 1) -> Agent:
    """Return an agent of the chooser's own, from a spec, a class or an agent."""
    if isinstance(given, str):
        agent = names.make_agent(given, k, seed, d=d, noise_std=None)
    elif callable(given):
        agent = names.build(given, k, {}, {"d": d, "noise_std": None})
    else:
        agent = copy.deepcopy(given)
    if not isinstance(agent, Agent) or agent.picks != ONE_ARM:
        raise BadArgumentError(
            f"agent must be the spec, class or instance of an Agent that picks {ONE_ARM}, "
            f"not {given!r:.100}",
            "agent",
        )
    if agent.k != k:
        raise BadArgumentError(f"{agent!r} has {agent.k:,} arms, and {k:,} are named", "agent")
    if agent._needs_context and (agent.t > 0 or "d" not in building.argument_names(type(agent))):
        raise BadArgumentError(
            f"a Chooser sets the features of {type(agent).__name__}, which must take their number "
            "as d, and must not have learned from others",
            "agent",
        )
    if callable(given):
        agent.reset(seed)
    elif seed is not None and not isinstance(given, str):
        building.reseed(agent, seed)
    return agent


def for_contexts(agent: Agent, auto: str | None, fields: list[str], has_features: bool) -> Agent:
    """Return the agent for a chooser's first contexts. `auto`, which is its spec, picks again."""
    if agent.t > 0 and (auto or agent._needs_context):
        raise BadArgumentError(
            f"unknown field {fields[0]!r}: this chooser has learned without contexts. Name all "
            "fields in the first context, if only with None"
        )
    if auto and not agent._needs_context:
        agent = _carrying_on(built(auto, agent.k, copy.deepcopy(agent.rng)), agent)
    check_use(agent, True, has_features)
    return agent


def _carrying_on(new: Agent, old: Agent) -> Agent:
    """Let an agent that was built on another's stream have fresh luck if that one had."""
    if old.rng is old._unseeded:
        new.unseed()
    return new


def can_widen(agent: Agent) -> bool:
    """Nothing says where another class keeps its features' weights, or its intercept."""
    return building.is_built_in(type(agent)) and getattr(agent, "_keeps_models", False)


def learns_units(agent: Agent) -> bool:
    return isinstance(agent, AdaptiveLinUCB | KernelUCB)


def check_use(agent: Agent, has_contexts: bool, has_features: bool) -> None:
    """Refuse what the agent's choice would ignore."""
    name = type(agent).__name__
    if not agent._needs_context:
        what = "contexts" if has_contexts else "features of arms"
        raise BadArgumentError(
            f"{name} uses no {what}, and would ignore these. Leave them out, or take agent='auto'"
        )
    is_line = type(agent) is AdaptiveLinUCB or (isinstance(agent, RidgeAgent) and can_widen(agent))
    if is_line and has_contexts and has_features:
        raise BadArgumentError(
            f"{name} has one line for all arms that have features, so a context would lift them "
            "alike and change no choice. Leave out one of the two, or take agent='auto'"
        )


def resized(agent: Agent, old: list[int], new: list[int]) -> Agent:
    """Return an agent for features in blocks of the `new` widths. The given one stays as it is."""
    if not isinstance(agent, ContextualAgent) or agent.d == sum(new):
        return agent
    if agent.t > 0:
        wider = copy.copy(agent)
        wider._widen(np.repeat(np.cumsum(old), np.subtract(new, old)))
        return wider
    edits, rng = agent._edits | {"d": sum(new)}, copy.deepcopy(agent.rng)
    blank = building.new_like(agent, edits, agent._arguments, rng)
    blank._context_dimensions = agent._context_dimensions
    return _carrying_on(blank, agent)
