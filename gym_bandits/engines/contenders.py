"""Turning what a user lists as agents into labelled, checked players."""

import inspect
import math
import os
from collections.abc import Iterable, Mapping
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from bandit_agents import Agent, SB3Agent, auto, names
from bandit_agents.best_arm.elimination import Elimination
from bandit_agents.core.contextual import ContextualAgent
from bandit_agents.names import parse_spec
from bandit_common import checks
from bandit_common.errors import BadArgumentError
from bandit_common.global_state import again_if_torch_arrives, seeded_globals
from gym_bandits.engines.gym_problem import GymProblem
from gym_bandits.engines.learners.learner import Learner
from gym_bandits.engines.learners.run import Run
from gym_bandits.engines.learners.sb3 import PRESETS, SB3Learner
from gym_bandits.engines.players import AgentPlayer, LearnerPlayer, Player, TrainedPlayer, describe
from gym_bandits.engines.testbed import EnvTestbed, Testbed
from gym_bandits.engines.user_code import loading, reachable
from gym_bandits.envs.kinds.pulls import Pulls

MAX_AGENTS = 1_000

Agents = Mapping[str, Any] | Iterable[Any]


class Varied(NamedTuple):
    """A spec or class with some parameters set apart from it, as in a sweep."""

    entry: Any
    parameters: Mapping[str, Any]


def labelled(agents: Agents) -> dict[str, Any]:
    if isinstance(agents, Mapping):
        pairs = [(str(label), entry) for label, entry in agents.items()]
    else:
        several = isinstance(agents, Iterable) and not isinstance(agents, str)
        listed = [each for entry in (agents if several else [agents]) for each in _unfolded(entry)]
        pairs = [(label_of(entry), entry) for entry in listed]
    checks.integer("the number of agents", len(pairs), 1, MAX_AGENTS)
    entries: dict[str, Any] = {}
    for label, entry in pairs:
        if label in entries:
            raise ValueError(f"two agents are labelled {label!r}; give a dict of distinct labels")
        entries[label] = entry
    return entries


def _unfolded(entry: Any) -> list[Any]:
    """A folder stands for its Python files, unless it is named like an agent."""
    if not isinstance(entry, str | Path) or entry in (*names.NAMES, *PRESETS):
        return [entry]
    if "=" in str(entry) or not os.path.isdir(entry):
        return [str(entry)]
    files = sorted(str(file) for file in Path(entry).glob("[!_.]*.py"))
    if not files:
        raise ValueError(f"the folder {entry} holds no Python file")
    return files


def label_of(entry: Any) -> str:
    return entry if isinstance(entry, str) else getattr(entry, "__name__", None) or describe(entry)


def contender(label: str, entry: Any, testbed: Testbed) -> Player:
    """Build one player, and check that it fits the testbed."""
    spec = entry.entry if isinstance(entry, Varied) else entry
    by_name = isinstance(spec, str) and spec.partition(":")[0].strip() in (*names.NAMES, *PRESETS)
    try:
        built, picked = _build(entry, testbed)
        if isinstance(built, Learner):
            return _learner(label, built, by_name, testbed)
        _check_fit(built, testbed)
        if isinstance(built, SB3Agent):
            _check_problem_is_known(testbed)
            return TrainedPlayer(label, built)
        return AgentPlayer(label, built, by_name, picked)
    except ValueError as error:
        subject = entry if isinstance(entry, str) else label
        cause = " ".join([str(error), *getattr(error, "__notes__", ())])
        raise BadArgumentError(f"agent {label!r}: {cause}", subject) from error


def _learner(label: str, learner: Learner, by_name: bool, testbed: Testbed) -> Player:
    env = testbed.env_for_learners()
    learner.check(lambda steps: Run(GymProblem(env, 0), steps, 0, lambda *pull: None))
    player = LearnerPlayer(label, learner, by_name)
    player.shielded = isinstance(testbed, EnvTestbed) and testbed.survey.draws_from_globals
    return player


def _check_problem_is_known(testbed: Testbed) -> None:
    if not isinstance(testbed, EnvTestbed) or (bandit := testbed.environment.bandit) is None:
        return
    if not (testbed.environment.fixed or bandit.resample):
        raise ValueError(
            "a trained model learns no more, and each run would draw a new problem. Set the "
            f"environment's problem_seed={bandit.problem_seed} to score it on the problem that "
            "it was trained on, or resample=True to score it on new ones"
        )


def _build(entry: Any, testbed: Testbed) -> tuple[Any, bool]:
    entry, varied = entry if isinstance(entry, Varied) else (entry, {})
    facts, contextual = testbed.facts, testbed.kind.has_contexts
    given: dict[str, Any] = {}
    if isinstance(entry, str) and (own := loading.load_agent(entry)):
        entry, given = own
    elif isinstance(entry, str):
        name, given = parse_spec(entry)
        if checks.one_of("agent", name, [*names.NAMES, *PRESETS]) in PRESETS:
            return SB3Learner.from_spec(name, given | dict(varied), contextual), False
        name = testbed.kind.stand_ins.get(name, name)
        entry = names.find_for(name, given | dict(varied), facts)
    if isinstance(entry, Learner):
        return entry.varied(**given | dict(varied)), False
    if inspect.isclass(entry) and hasattr(entry, "learn") and not hasattr(entry, "act"):
        raise ValueError(
            f"name an SB3 algorithm by its spec: {', '.join(PRESETS)}, "
            f"or as SB3Learner({entry.__name__})"
        )
    if inspect.isclass(entry):
        _check_picks(entry, testbed.kind)
    if inspect.isclass(entry) or (callable(entry) and not hasattr(entry, "act")):
        if entry is auto and not contextual:
            facts = facts | {"d": None}
        build = partial(_call, entry, testbed.k, given | dict(varied), facts)
        return again_if_torch_arrives(build), entry is auto
    if varied:
        raise ValueError("only a spec or a class has parameters to vary, not a built agent")
    return entry, False


def _call(factory: Any, k: int, given: Mapping[str, Any], facts: Mapping[str, Any]) -> Any:
    try:
        with seeded_globals(0):  # an agent's `reset` may keep what its `__init__` drew
            return names.build(factory, k, given, facts)
    except Exception as error:
        if inspect.isfunction(factory) and not reachable.is_ours(factory):
            name = factory.__name__
            error.add_note(f"({name} was to build an agent; a training loop is Learner({name}))")
        raise


def _check_picks(cls: type, kind: Pulls) -> None:
    if issubclass(cls, Agent) and cls.picks != kind.picks:
        fitting = [
            name
            for name, f in names.AGENTS.items()
            if getattr(f, "picks", kind.picks) == kind.picks
        ]
        raise ValueError(
            f"{cls.__name__} picks {cls.picks}, but this environment takes {kind.picks}. "
            f"These fit: {', '.join(fitting)}"
        )


def check_kind(agent: object, kind: Pulls) -> None:
    """Refuse an agent whose actions or sizes are not the problem's."""
    _check_picks(type(agent), kind)
    if reason := kind.why_unfit(agent):
        raise ValueError(f"{describe(agent)} cannot play {kind.name}: {reason}")
    if (k := getattr(agent, "k", kind.k)) != kind.k:
        raise ValueError(f"{agent!r} has {k} arms, but the environment has {kind.k}")
    d = kind.facts()["d"]
    if not isinstance(agent, ContextualAgent):
        return
    if kind.columns and agent._column_order not in (None, kind.columns):
        raise ValueError(
            f"{type(agent).__name__} knows the columns {agent._column_order!r:.200}, and these are "
            f"{kind.columns!r:.200}; list them in its order"
        )
    if agent.d not in (d, math.prod(kind.shape or [0])):
        raise ValueError(f"{agent!r} takes {agent.d} features, but the observations have {d}")
    if agent.d == d and kind.rows_in_doubt:
        raise ValueError(
            f"are the rows of an observation of shape {kind.shape} the {kind.k} arms' features, or "
            "one context, such as stacked frames? Let the environment say so: env.metadata = "
            '{**env.metadata, "arm_features": True}, or False'
        )


def _check_fit(agent: object, testbed: Testbed) -> None:
    if not all(hasattr(agent, method) for method in ("act", "observe", "reset")):
        raise ValueError(
            f"{agent!r} is no spec, Agent class, or object with act, observe and reset "
            "(wrap a trained SB3 model in SB3Agent)"
        )
    if isinstance(agent, Agent) and not hasattr(agent, "counts"):
        raise ValueError(f"{type(agent).__name__}.__init__ must call super().__init__(k, seed)")
    check_kind(agent, testbed.kind)
    if testbed.facts.get("goal") in ("confidence", "budget") and isinstance(agent, ContextualAgent):
        raise ValueError(f"{type(agent).__name__} needs a context, and so has no one best arm")
    if testbed.facts.get("goal") == "confidence" and isinstance(agent, Elimination):
        raise ValueError(f"{type(agent).__name__} drops arms for good, so it needs a budget")
    if (paid := testbed.reward_range) is None:
        return
    low, high = getattr(agent, "reward_range", paid)
    if paid[0] < low or paid[1] > high:
        span = (
            "are unbounded" if paid[1] >= checks.LARGEST else f"run from {paid[0]:g} to {paid[1]:g}"
        )
        raise ValueError(
            f"{type(agent).__name__} needs rewards from {low:g} to {high:g}, but these {span}"
        )
