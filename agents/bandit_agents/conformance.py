"""A check that an agent keeps the contract on which experiments rely."""

import copy
import inspect
import math
import sys
import tempfile
from collections import deque
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from bandit_agents import names
from bandit_agents.auto.picking import auto
from bandit_agents.core.base import Agent
from bandit_agents.core.building import is_built_in
from bandit_agents.core.contextual import ContextualAgent
from bandit_agents.recounting import Recounts
from bandit_agents.template import Template, has_played
from bandit_common import checks

STEPS = 200


def check_agent(
    agent: Agent | Callable[..., Agent],
    *,
    masks: bool = False,
    slates: bool = False,
    arm_features: bool | None = None,
) -> None:
    """Raise `AssertionError`, naming the broken rule, unless the agent keeps the contract.

    Pass an agent of any kind, which is left untouched, or a class or function of `k`, which is
    tried with 1, 2 and 7 arms. Rewards are 0 or 1, which suits every kind of agent.

    Args:
        masks: Also check that it pulls only available arms.
        slates: Also check that it ranks arms, and learns from a slate.
        arm_features: Whether its contexts have a row for each arm. By default either will do.

    >>> check_agent(names.AGENTS["ucb1"], masks=True, slates=True)
    """
    if hasattr(agent, "act") and not isinstance(agent, type):
        agents: list[Any] = [
            agent.clone() if isinstance(agent, Agent) and has_played(agent) else agent
        ]
    else:
        facts = {"horizon": STEPS} | ({} if agent is auto else {"d": 3})
        agents = [names.build(agent, k, {}, facts) for k in (1, 2, 7)]
    rules = [*_Trial.RULES, *[_Trial.masks] * masks, *[_Trial.ranks] * slates]
    forms = (False, True) if arm_features is None else (arm_features,)
    faults = []
    for by_row in forms if _context(agents[0], np.random.default_rng(0)) else forms[:1]:
        try:
            for each in agents:
                _Trial(Template(each), by_row).apply(rules)
        except _CannotPlayError as fault:
            faults.append(fault)
        else:
            return
    raise AssertionError(str(faults[0])) from faults[0].__cause__


class _CannotPlayError(Exception):
    """Plain play failed, perhaps because the contexts have the wrong form."""


def _require(condition: object, message: str) -> None:
    if not condition:
        raise AssertionError(message)


def _context(agent: Agent, luck: np.random.Generator, by_row: bool = False) -> tuple[Any, ...]:
    """Return the last arguments of `act` and `observe`, which only a contextual agent needs."""
    if not isinstance(agent, ContextualAgent):
        return ()
    agent._context_dimensions = 2 if by_row else 1  # which one arm's row would not show
    return (luck.uniform(-1, 1, (agent.k, agent.d) if by_row else agent.d),)


def _play(agent: Agent, batch: int = 1, by_row: bool = False) -> list[int]:
    """Return the arms played. The later an arm, the more it pays or wins."""
    luck = np.random.default_rng(0)
    played = []
    for _ in range(STEPS // batch):
        contexts = [_context(agent, luck, by_row) for _ in range(batch)]
        pulls = [(agent.act(*x), x) for x in contexts]
        for action, x in reversed(pulls):
            arms = [checks.integer("an action", arm, 0, agent.k - 1) for arm in np.ravel(action)]
            chance = (arms[0] + 1) / (sum(arms) + 2 if len(arms) == 2 else agent.k + 1)
            agent.observe(action, float(luck.random() < chance), *x)
            played += arms
    return played


class _Trial:
    """Each rule is a method that takes a new agent. Its docstring states the rule."""

    def __init__(self, template: Template, by_row: bool) -> None:
        self.template, self.by_row = template, by_row

    def apply(self, rules: list[Any]) -> None:
        name = repr(self.template.agent)
        for rule in rules:
            try:
                rule(self, self.new())
            except AssertionError as error:
                raise AssertionError(f"{name} breaks a rule: {rule.__doc__} ({error})") from error
            except Exception as error:
                if rule is rules[0]:
                    raise _CannotPlayError(f"{name} raises {error!r}") from error
                fault = f"{name} raises {error!r} under this rule: {rule.__doc__}"
                raise AssertionError(fault) from error

    def new(self) -> Any:
        return self.template.new(np.random.default_rng(0))

    def play(self, agent: Agent, batch: int = 1) -> list[int]:
        return _play(agent, batch, self.by_row)

    def context(self, agent: Agent) -> tuple[Any, ...]:
        return _context(agent, np.random.default_rng(0), self.by_row)

    def owns(self, agent: Agent) -> None:
        """State is created in `__init__`, since all agents share what the class body creates."""
        shared = {
            name: value
            for cls in type(agent).__mro__
            for name, value in vars(cls).items()
            if isinstance(value, list | dict | set | deque | np.ndarray)
        }
        with np.printoptions(threshold=sys.maxsize):
            before = {name: repr(value) for name, value in shared.items()}
            self.play(agent)
            for name, value in shared.items():
                _require(repr(value) == before[name], f"the class attribute {name} changed")

    def counts(self, agent: Agent) -> None:
        """Actions are arms, and `t` and `counts` follow the rewards observed."""
        t, counts = agent.t, np.array(agent.counts)
        counts = counts + np.bincount(self.play(agent), minlength=agent.k)
        _require(agent.t == t + STEPS, f"t is {agent.t} after {STEPS} rewards")
        _require(np.array_equal(agent.counts, counts), f"counts are {agent.counts}, not {counts}")
        _require(np.isfinite(agent.values).all(), f"values are {agent.values}")

    def recounts(self, agent: Agent) -> None:
        """`update` does not average a reward into `values` again."""
        recounts, luck = Recounts(agent), np.random.default_rng(0)
        for _ in range(STEPS):
            if recounts.is_possible:
                x, reward = self.context(agent), float(luck.random() < 0.5)
                with recounts.watching(action := agent.act(*x), reward):
                    agent.observe(action, reward, *x)

    def repeats(self, agent: Agent) -> None:
        """The same seed gives the same actions, so all randomness comes from `self.rng`."""
        _require(self.play(agent) == self.play(self.new()), "two agents with one seed differ")

    def seeds(self, agent: Agent) -> None:
        """An `__init__` that takes a `seed` passes it on to `super().__init__`."""
        signature = inspect.signature(type(agent).__init__)
        if isinstance(agent, Agent) and "seed" in signature.parameters:
            call = signature.bind(agent, *agent._arguments[0], **agent._arguments[1])
            call.arguments["seed"] = 0
            first, second = (type(agent)(*call.args[1:], **call.kwargs) for _ in range(2))
            alike = first.rng.random() == second.rng.random()
            _require(alike, "two agents built with one seed differ")

    def resets(self, agent: Agent) -> None:
        """After `reset(seed)` an agent is as new."""
        agent.reset(seed=0)
        new = copy.deepcopy(agent)
        first = self.play(agent)
        agent.reset(seed=0)
        # Actions alone can hide old state: a greedy agent may pull one arm throughout.
        for name in ("t", "counts", "values"):
            is_reset = np.array_equal(getattr(agent, name), getattr(new, name))
            _require(is_reset, f"{name} is not reset")
        _require(self.play(agent) == first, "it acts differently after a reset")

    def copies(self, agent: Agent) -> None:
        """A copy made in mid-run continues as the original does."""
        self.play(agent)
        twin = copy.deepcopy(agent)
        _require(self.play(agent) == self.play(twin), "the copy differs")

    def waits(self, agent: Agent) -> None:
        """`act` may be called many times before `observe`, and rewards come in any order."""
        self.play(agent, batch=20)

    def refuses(self, agent: Agent) -> None:
        """A bad action or reward raises an error and changes nothing."""
        twin, x = self.new(), self.context(agent)
        good, _ = agent.act(*x), twin.act(*self.context(twin))
        bad: list[Any] = [(arm, 0) if np.ndim(good) else arm for arm in (-1, agent.k, 1.5, True)]
        bad += [0, (0,), (0, agent.k)] if np.ndim(good) else []
        calls: list[Any] = [(action, 1.0, *x) for action in bad]
        calls += [(good, reward, *x) for reward in (math.nan, math.inf)]
        calls += [
            (good, 1.0, w) for each in x for w in (np.ones(each.shape[-1] + 1), each * math.nan)
        ]
        for call in calls:
            try:
                agent.observe(*call)
            except (ValueError, TypeError):
                continue
            raise AssertionError(f"observe{call!r} was accepted")
        is_unchanged = agent.t == twin.t and self.play(agent) == self.play(twin)
        _require(is_unchanged, "a refused call changed the agent")

    def predicts(self, agent: Agent) -> None:
        """NumPy numbers are good input, and `predict` gives one action for each observation."""
        x = self.context(agent)
        observe: Callable[..., None] = agent.observe
        observe(np.int64(action := agent.act(*x)), np.float32(1), *x)
        observe(np.array(agent.act(*x)), np.array(0.0), *x)
        actions, _ = agent.predict(np.ones((3, *(x[0].shape if x else [1])), dtype=np.float32))
        _require(
            np.shape(actions) == (3, *np.shape(action)), f"three observations gave {actions!r}"
        )

    def saves(self, agent: Agent) -> None:
        """`save` can keep its state, so that a loaded agent continues as the original does."""
        if not isinstance(agent, Agent) or is_built_in(type(agent)):
            return
        self.play(agent)
        with tempfile.TemporaryDirectory() as folder:
            try:
                agent.save(path := Path(folder) / "agent.npz")
            except ValueError as error:
                raise AssertionError(error) from error
            if type(agent).load.__func__ is Agent.load.__func__:  # type: ignore[attr-defined]
                loaded = type(agent).load(path)
                _require(self.play(agent) == self.play(loaded), "the loaded agent differs")

    def masks(self, agent: Agent) -> None:
        """With a mask, `choose` picks an arm that `self.available` allows."""
        luck = np.random.default_rng(0)
        for step in range(STEPS):
            mask, x = luck.random(agent.k) < 0.5, _context(agent, luck, self.by_row)
            mask[step % agent.k] = True
            action = agent.act(*x, available=mask)  # type: ignore[misc]
            _require(mask[action], f"it chose arm {action}")
            agent.observe(action, float(luck.random() < 0.5), *x)

    def ranks(self, agent: Agent) -> None:
        """`rank` gives different arms, and `observe_slate` learns from those that were seen."""
        luck, size = np.random.default_rng(0), min(agent.k, 3)
        for _ in range(STEPS):
            x, before = _context(agent, luck, self.by_row), agent.counts.sum()
            slate, seen = agent.rank(*x, n=size), luck.integers(1, size + 1)  # type: ignore[misc]
            _require(len(set(slate)) == size, f"it ranked {slate}")
            shown: dict[str, Any] = {"seen": np.arange(size) < seen}
            agent.observe_slate(slate, luck.random(size) < 0.5, *x, **shown)
            _require(agent.counts.sum() == before + seen, f"counts are {agent.counts}")

    RULES = (
        owns,
        counts,
        recounts,
        repeats,
        seeds,
        resets,
        copies,
        waits,
        refuses,
        predicts,
        saves,
    )
