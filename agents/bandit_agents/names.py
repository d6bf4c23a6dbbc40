"""The agents by name, and building one from a spec: `name` or `name:key=value,key=value`."""

import ast
import inspect
import json
import pkgutil
import re
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from bandit_agents.auto.picking import REWARDS
from bandit_agents.core.base import Agent, Seed
from bandit_agents.core.contextual import ContextualAgent
from bandit_common import checks

Factory = Callable[..., Agent]

# Each folder's `AGENTS` maps a spec's name to "file:Class".
TOPICS = ("auto", "stationary", "adversarial", "changing", "contextual", "best_arm", "duelling")
AGENTS: dict[str, Factory] = {
    name: pkgutil.resolve_name(f"bandit_agents.{topic}.{home}")
    for topic in TOPICS
    for name, home in pkgutil.resolve_name(f"bandit_agents.{topic}:AGENTS").items()
}
# Each stands for its gaussian- or its beta- form, by the rewards.
FAMILIES = ("thompson", "gittins")
NAMES = (*AGENTS, *FAMILIES)
FACTS = (
    "horizon",
    "rewards",
    "noise_std",
    "drift_std",
    "switch_rate",
    "feedback_every",
    "prior_mean",
    "prior_std",
    "start_std",
    "changes",
    "pooled_noise",
    "delay",
    "d",
    "arm_features",
    "linear",
    "slate_size",
    "goal",
    "confidence_delta",
    "tolerance",
)

_WORDS = {"true": True, "false": False, "none": None}


def parameters_of(factory: Factory) -> dict[str, Any]:
    """Return the parameters that a spec may set, with their defaults."""
    return {
        name: parameter.default
        for name, parameter in list(_signature(factory).items())[1:]  # the first takes k
        if name not in ("k", "seed")
        and parameter.kind in (parameter.POSITIONAL_OR_KEYWORD, parameter.KEYWORD_ONLY)
    }


def _signature(factory: Factory) -> dict[str, inspect.Parameter]:
    if inspect.isclass(factory):  # its own signature would be that of Agent.__new__
        return dict(list(inspect.signature(factory.__init__).parameters.items())[1:])
    return dict(inspect.signature(factory).parameters)


def find(name: str, rewards: str, knows_noise: bool = True) -> Factory:
    if checks.one_of("agent", name, NAMES) in FAMILIES:
        gaussian = checks.one_of("rewards", rewards, REWARDS) == "gaussian"
        name = f"{'gaussian' if gaussian else 'beta'}-{name}"
        if name == "gaussian-thompson" and not knows_noise:
            name = "student-thompson"
    return AGENTS[name]


def find_for(name: str, given: Mapping[str, Any], facts: Mapping[str, Any]) -> Factory:
    """Return what a spec's name stands for on a problem with these facts."""
    knows_noise = facts.get("noise_std", 1.0) is not None or bool(given)
    return find(name, facts.get("rewards", "gaussian"), knows_noise)


def build(factory: Factory, k: int, given: Mapping[str, Any], facts: Mapping[str, Any]) -> Agent:
    """Call `factory` with the `given` parameters, and with those `facts` that it asks for."""
    allowed = parameters_of(factory)
    what = getattr(factory, "__name__", "the agent")
    if not any(p.kind is p.VAR_KEYWORD for p in _signature(factory).values()):
        for name in given:
            checks.one_of(f"parameter of {what}", name, allowed)
    arguments = {n: v for n, v in facts.items() if n in allowed and _is_told(factory, n, v)}
    arguments |= given
    for name, default in allowed.items():
        if default is inspect.Parameter.empty and name not in arguments:
            raise ValueError(f"{what} needs a value for {name}")
    return factory(k, **arguments)


def _is_told(factory: Factory, fact: str, value: Any) -> bool:
    parameter = _signature(factory)[fact]
    is_required = parameter.default is parameter.empty
    if value is None and parameter.default is not None and "None" not in str(parameter.annotation):
        return False
    if factory in AGENTS.values() or getattr(factory, "wants_facts", False):
        return True
    # A user's `noise_std` may mean anything.
    sees_contexts = inspect.isclass(factory) and issubclass(factory, ContextualAgent)
    return fact == "horizon" or (fact == "d" and (is_required or sees_contexts))


def make_agent(spec: str, k: int, seed: Seed = None, **facts: Any) -> Agent:
    """Build an agent from a spec such as "ucb1:c=2".

    `facts` describe the problem, and reach the agents that have a parameter of that name,
    unless the spec sets it: `horizon`, `rewards` ("gaussian", "bernoulli" or "bounded"),
    `noise_std`, `drift_std`, `switch_rate`, `feedback_every`, `prior_mean`, `prior_std`,
    `start_std`, `changes`, `pooled_noise`, `delay`, `d`, `arm_features`, `linear`, `slate_size`,
    `goal`, `confidence_delta` and `tolerance`.
    None means unknown; a parameter that cannot be None then keeps its default.

    >>> make_agent("thompson", k=3, rewards="bernoulli")
    BetaThompson(k=3)
    """
    for fact in facts:
        checks.one_of("fact", fact, FACTS)
    name, given = parse_spec(spec)
    agent = build(find_for(name, given, facts), k, given, facts)
    agent.reset(seed)
    return agent


def parse_value(text: str) -> Any:
    """Read a number, true, false, none, or a list as JSON or Python writes it, or else keep text.

    >>> [parse_value(text) for text in ("2", ".5", "True", "[1, .2]", "linear")]
    [2, 0.5, True, [1, 0.2], 'linear']
    """
    text = text.strip()
    if text.lower() in _WORDS:
        return _WORDS[text.lower()]
    for read in (json.loads, int, float, _list):
        try:
            return read(text)
        except (ValueError, SyntaxError, TypeError, RecursionError):
            continue
    return text


def _list(text: str) -> list[Any]:
    if not text.startswith(("[", "(")):
        raise ValueError(text)
    return list(ast.literal_eval(text))  # which reads literals only, and runs nothing


def parse_pairs(pairs: Iterable[str]) -> dict[str, Any]:
    values: dict[str, Any] = {}
    for pair in pairs:
        key, equals, text = (part.strip() for part in pair.partition("="))
        if not (key and equals and text):
            raise ValueError(f"expected key=value, not {pair!r}")
        if key in values:
            raise ValueError(f"{key} is given twice")
        values[key] = parse_value(text)
    return values


def parse_parameters(text: str) -> dict[str, Any]:
    # Only a comma before `key=` separates, so that lists keep theirs.
    return parse_pairs(re.split(r",(?=\s*\w+\s*=)", text)) if text.strip() else {}


def parse_spec(spec: str) -> tuple[str, dict[str, Any]]:
    """Return the name and the parameters.

    >>> parse_spec("epsilon-greedy:epsilon=0.01,step_size=0.1")
    ('epsilon-greedy', {'epsilon': 0.01, 'step_size': 0.1})
    """
    name, _, parameters = spec.partition(":")
    return name.strip(), parse_parameters(parameters)


def format_parameters(parameters: Mapping[str, Any]) -> str:
    return ",".join(f"{key}={checks.plain(value)}" for key, value in parameters.items())
