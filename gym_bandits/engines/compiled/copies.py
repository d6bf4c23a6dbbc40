"""The copies in a vector environment, compiled. They draw what a `BanditEnv` each would."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np

from bandit_common.arrays import Floats
from bandit_common.errors import CannotCompileError
from gym_bandits.engines.compiled import pcg64, seeding, sfc64
from gym_bandits.engines.compiled.stack import DRAW_SEED, NEW_ROUND, PULL, START, STREAMS, Stack
from gym_bandits.engines.user_code.outside import Outside
from gym_bandits.envs.copies import Indices, twin_of
from gym_bandits.envs.env import _CONTEXT_STREAM, _PROBLEM_STREAM, BanditEnv

_CALLS_BETWEEN_SAVES = 50


class CompiledCopies:
    """`Copies` of a new `BanditEnv`. All need a seeded reset before anything else.

    A user's code may give up in the middle of a step. So its state is saved now and then, and the
    calls since are made again to get back to the start of that step.
    """

    def __init__(self, single: BanditEnv, n: int) -> None:
        self._single, self._rounds_differ = single, single.kind.has_contexts or single.kind.masks
        self._stack = Stack(fresh := single.fresh_arms(), n, single.action_space.shape or ())
        self._seeds = np.full(n, None, object)
        self._shown_by_reset = np.zeros(n, np.bool_)
        self._outside = Outside(fresh)
        self._saved: list[Any] = []
        self._calls: list[Callable[[], Any]] = []

    @property
    def trusted(self) -> bool:
        return self._stack.trusted

    def reset(self, which: Indices, seeds: Sequence[int | None] | None) -> None:
        self._guarded(partial(self._reset, which, seeds))

    def step(self, which: Indices, actions: Indices) -> tuple[Floats, Floats]:
        return self._guarded(partial(self._step, which, actions))  # type: ignore[no-any-return]

    def _reset(self, which: Indices, seeds: Sequence[int | None] | None) -> None:
        stack, single = self._stack, self._single
        seeded = which[[seed is not None for seed in seeds]] if seeds else which[:0]
        if given := [seed for seed in seeds or () if seed is not None]:
            self._seeds[seeded] = given
            self._seed("noise", seeded, seeding.pcg64_states(given))
            self._seed("context_rng", seeded, seeding.sfc64_states(given, _CONTEXT_STREAM))
        if single.resample:
            stack.serve(DRAW_SEED, which)
            self._start(which, stack.seeds[which].tolist())
        else:
            if given:
                self._start(seeded, [single.problem_seed])
            if self._rounds_differ:
                self._shown_by_reset[seeded] = False
                stack.serve(NEW_ROUND, which[self._shown_by_reset[which]])
        self._shown_by_reset[which] = True

    def _step(self, which: Indices, actions: Indices) -> Any:
        if self._rounds_differ:
            self._shown_by_reset[which] = False
        return self._stack.serve(PULL, which, actions)

    def _seed(self, stream: str, which: Indices, states: Any) -> None:
        words = self._stack.words[STREAMS[stream]]
        words[which, :4], words[which, 4:] = states, 0

    def _start(self, which: Indices, problem_seeds: list[int]) -> None:
        self._stack.rewind(which)
        self._seed("rng", which, seeding.sfc64_states(problem_seeds, _PROBLEM_STREAM))
        self._stack.serve(START, which)

    def _guarded(self, call: Callable[[], Any]) -> Any:
        if self.trusted or self._seeds[0] is None:
            return call()
        for variable in self._outside.changed():  # whose value was compiled in
            raise CannotCompileError(f"{variable.title} has changed")
        if not 0 < len(self._calls) < _CALLS_BETWEEN_SAVES:
            self._saved, self._calls = [array.copy() for array in self._arrays()], []
        try:
            result = call()
        except CannotCompileError:
            self._restore(self._saved)
            for earlier in self._calls:
                earlier()
            raise
        self._calls.append(call)
        return result

    def _arrays(self) -> list[Any]:
        stack = self._stack
        return [
            self._seeds,
            self._shown_by_reset,
            stack.pulls,
            *stack.words,
            *stack.columns.values(),
        ]

    def _restore(self, arrays: list[Any]) -> None:
        for array, saved in zip(self._arrays(), arrays, strict=True):
            array[:] = saved

    def __reduce__(self) -> tuple[Any, ...]:
        """Compiled code is made anew."""
        return CompiledCopies, (self._single, len(self._seeds)), self._arrays()

    __setstate__ = _restore

    def stacked(self, name: str) -> Any:
        if name in self._stack.columns:
            return self._stack.columns[name]
        value = getattr(self._single._arms, name)
        return np.broadcast_to(value, (len(self._seeds), *value.shape))

    def seeds(self) -> list[int]:
        return list(self._seeds)

    def envs(self) -> list[BanditEnv]:
        return [self._env(i) for i in range(len(self._seeds))]

    def _env(self, i: int) -> BanditEnv:
        env, stack = twin_of(self._single), self._stack
        for name, column in stack.columns.items():
            is_array = isinstance(getattr(env._fresh, name), np.ndarray)
            setattr(env._arms, name, column[i].copy() if is_array else column[i].tolist())
        for name in ("rng", "context_rng"):
            sfc64.set_words(getattr(env._arms, name), stack.words[STREAMS[name]][i])
        env.np_random = pcg64.generator(stack.words[STREAMS["noise"]][i])
        env._np_random_seed = self._seeds[i]
        env._observation = env._arms._context.astype(np.float32)
        env._available = env._arms._available if env.kind.masks else None
        env._pulls = stack.pulls[i].tolist()
        env._shown_by_reset = bool(self._shown_by_reset[i])
        return env
