"""Compiling the loop for some objects, and calling it."""

import contextlib
import copy
import inspect
import math
import pickle
import warnings
from collections.abc import Callable, Iterator
from types import FunctionType
from typing import Any

import numba
import numpy as np
from numba.core.compiler_lock import global_compiler_lock

from bandit_agents import Agent
from bandit_agents.core.comparing import differences
from bandit_agents.template import Template
from bandit_common.errors import CannotCompileError
from bandit_common.global_state import global_states
from gym_bandits.engines import streams
from gym_bandits.engines.compiled import kernel, watching
from gym_bandits.engines.compiled.refusing import Refusal, explained, place_in, refusal_in
from gym_bandits.engines.compiled.self_test import check_samplers
from gym_bandits.engines.compiled.sfc64 import WORDS, words_of
from gym_bandits.engines.compiled.state import Packed, WidenedError
from gym_bandits.engines.compiled.translate import Part, overlap
from gym_bandits.engines.feedback import Feedback
from gym_bandits.engines.loop import STOP, Progress, StoppedError, new_progress
from gym_bandits.engines.streams import AGENT, Seeds
from gym_bandits.engines.trackers.base import Tracker
from gym_bandits.engines.user_code import reachable
from gym_bandits.engines.user_code.outside import Outside
from gym_bandits.envs.kinds.pulls import Pulls

_PROBLEM_STREAMS = {"rng": streams.PROBLEM, "noise": streams.NOISE, "context_rng": streams.CONTEXT}
_SECONDS_FOR_A_BYTE = 3e-4  # of bytecode, which is how the time to compile grows


class Simulation:
    """One agent on one problem, ready to run blocks from any thread.

    Attributes:
        trusted: Whether all of its code is ours.
    """

    def __init__(
        self,
        starts: Template,
        problem: Any,
        kind: Pulls,
        feedback: Feedback,
        tracker: Tracker,
        patience: float,
    ) -> None:
        if not isinstance(starts.agent, Agent):
            raise CannotCompileError("it is not a subclass of Agent")
        if kind.has_arm_features and getattr(starts.agent, "d", 0) == math.prod(kind.shape or ()):
            raise CannotCompileError("it takes the features of all arms as one context")
        self._starts, self._kind = starts, kind
        first, second, self._starts_vary = _two_starts(starts.agent, self._new_agent)
        feedback = copy.copy(feedback)
        feedback.rng = np.random.default_rng(0)
        with one_line():
            _refuse_overrides(first)
            tracked = Part(tracker, kernel.loop_code().names, {}, varies=True)
            timed = Part(feedback, ["hand_over"], {"rng": streams.DELAY})
            ruled = Part(kind, tracked.code.names | timed.code.names | kernel.loop_code().names, {})
            asked = tracked.code.names | ruled.code.names
            self._parts = {
                "agent": Part(
                    first,
                    asked,
                    {"rng": AGENT},
                    self._starts_vary,
                    _shared(first, second),
                ),
                "problem": Part(problem, asked | {"start", "next_round", "step"}, _PROBLEM_STREAMS),
                "kind": ruled,
                "feedback": timed,
                "tracker": tracked,
            }
            self.trusted = not any(part.checked for part in self._parts.values())
            may_compile = patience > self._seconds_to_compile()
            check_samplers(may_compile)
            self._kernel = self._compile(tracker, may_compile)

    def _seconds_to_compile(self) -> float:
        bodies = (body for part in self._parts.values() for body in part.code.bodies)
        return _SECONDS_FOR_A_BYTE * sum(len(body.__code__.co_code) for body in bodies)

    def _new_agent(self, rng: np.random.Generator) -> Agent:
        agent: Agent = self._starts.new(rng)
        kind = self._kind
        agent._prepare(np.zeros(kind.shape or ()), kind.masks or kind.ranks, kind.size)
        return agent

    def _compile(self, tracker: Tracker, may_compile: bool) -> Any:
        def arguments() -> tuple[Any, ...]:
            no_runs = np.zeros((0, 5, WORDS), np.uint64)
            fields = self._fields(self._parts["agent"].owner, tracker)
            return *(Packed(numba.typeof(each)) for each in fields), no_runs, new_progress()

        while True:
            try:
                return kernel.kernel_for(self._parts, arguments, may_compile)
            except WidenedError as need:
                for part in self._parts.values():
                    part.widen(need)

    def _fields(self, agent: Agent, tracker: Tracker) -> list[tuple[Any, Any]]:
        """Return each object's initial and working values. The tracker works on its own."""
        *restarted, tracked = self._parts.values()
        owners = agent, *(part.owner for part in restarted[1:])
        initial = [part.values(owner) for part, owner in zip(restarted, owners, strict=True)]
        pairs = [(v, part.working_copy(v)) for part, v in zip(restarted, initial, strict=True)]
        totals = tracked.values(tracker)
        return [*pairs, (totals, (None,) * len(totals))]

    def run(self, seeds: Seeds, tracker: Tracker, progress: Progress) -> None:
        """Play a run for each row of `seeds`, or raise `CannotCompileError` if Python must."""
        words = np.zeros((*seeds.shape[:2], WORDS), np.uint64)
        words[..., :4] = seeds
        part = self._parts["agent"]
        if not self._starts_vary:
            self._play(part.owner, words, tracker, progress)
            return
        for row in words:
            agent = self._new_agent(rng := streams.generator(row[AGENT, :4]))
            alike = all(getattr(agent, n) is None for n, v in part.constants.items() if v is None)
            if not alike or part.layout_of(agent) != part.layout:  # the kernel checks neither
                raise CannotCompileError(
                    f"its attributes differ in type from run to run{_at_init(agent)}"
                )
            row[AGENT] = words_of(rng)
            self._play(agent, row[None], tracker, progress)

    def _play(self, agent: Agent, words: Seeds, tracker: Tracker, progress: Progress) -> None:
        watching.watch(progress)
        try:
            self._kernel(*self._fields(agent, tracker), words, progress)
        except Exception as error:
            if progress[STOP]:
                raise StoppedError from None
            raise watching.given_up(error, progress) from error


def _two_starts(
    template: Agent, new: Callable[[np.random.Generator], Agent]
) -> tuple[Agent, Agent, bool]:
    """Return the agent as two runs would start it, and whether runs may start differently."""
    outside, before = Outside(template), pickle.dumps(global_states())
    rng = np.random.default_rng(0)
    first, second = new(rng), new(np.random.default_rng(1))
    varies = rng.random() != np.random.default_rng(0).random()
    if not outside.functions:
        return first, second, varies
    if before != pickle.dumps(global_states()):
        raise CannotCompileError(f"__init__ uses a global generator, not self.rng{_at_init(first)}")
    if outside.changed():
        raise CannotCompileError(f"__init__ changes a global or its class{_at_init(first)}")
    return first, second, varies or bool(differences(first, second))


def _shared(first: Agent, second: Agent) -> list[str]:
    """Name the arrays and lists that are not an agent's own, such as a global that it keeps."""
    return [name for name, value in vars(first).items() if overlap(value, vars(second).get(name))]


def _at_init(agent: Agent) -> str:
    init = type(agent).__init__
    return f" ({place_in(init)})" if isinstance(init, FunctionType) else ""


def _refuse_overrides(agent: Agent) -> None:
    for name in ("act", "observe"):
        method = getattr(agent, name)
        function = inspect.unwrap(getattr(method, "__func__", method))
        if not (isinstance(function, FunctionType) and reachable.is_ours(function)):
            reason = f"it overrides {name}, and only choose and update compile"
            raise (
                refusal_in(function, None, reason)
                if isinstance(function, FunctionType)
                else Refusal(reason)
            )


@contextlib.contextmanager
def one_line() -> Iterator[None]:
    with global_compiler_lock, warnings.catch_warnings():
        warnings.simplefilter("ignore", numba.NumbaWarning)
        try:
            yield
        except CannotCompileError:
            raise
        except Exception as error:  # Numba raises many kinds, and a new one may raise others
            raise CannotCompileError(explained(error, kernel.run).sentence()) from error  # type: ignore[attr-defined,arg-type]
