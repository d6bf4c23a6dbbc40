"""The vector environment: the shell around copies that are compiled wherever they can be."""

import logging
import secrets
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numpy as np
from gymnasium.vector import VectorEnv

from bandit_common import checks
from bandit_common.errors import CannotCompileError
from gym_bandits.engines import compiled
from gym_bandits.envs import from_table
from gym_bandits.envs.arms import Arms
from gym_bandits.envs.batches import NEXT_STEP
from gym_bandits.envs.copies import Copies, PlainCopies, twin_of
from gym_bandits.envs.env import BanditEnv, Observation
from gym_bandits.envs.vector import VectorShell

MAX_COPIES = 1_000_000

_FEWEST_TO_COMPILE = 8  # below this, Python is about as fast, and starts at once
_PROBE_STEPS = 100

_log = logging.getLogger("gym_bandits")


# skrl knows a Gymnasium environment by its direct bases alone.
class BanditVectorEnv(VectorShell, VectorEnv[Observation, Any, Any]):
    """Many copies of a bandit, with the numbers of `SyncVectorEnv` at the speed of NumPy.

    `gymnasium.make_vec` builds one for each of our ids. Build one yourself for a subclass of
    `Arms`, or give this class to `gymnasium.register` as the `vector_entry_point`.

    >>> envs = BanditVectorEnv("bernoulli", num_envs=3, means=[0, 1])
    >>> _ = envs.reset(seed=0)
    >>> _, rewards, _, _, infos = envs.step([1, 0, 1])
    >>> rewards.tolist(), infos["regret"].tolist()
    ([1.0, 0.0, 1.0], [0.0, 1.0, 0.0])

    Args:
        model: As for `BanditEnv`, whose other arguments follow as keywords.
        max_episode_steps: The time limit. By default it is the id's, if there is an id.
        autoreset_mode: One of Gymnasium's: "NextStep", "SameStep" or "Disabled".
        engine: "auto" compiles the model for 8 copies or more, if it can. "compiled" raises an
            error if it cannot, and "python" loops over the copies. All give the same numbers.
        disable_env_checker: Has no effect, since there is no checker to disable.
    """

    _make_single: Callable[..., BanditEnv] = BanditEnv

    def __init__(
        self,
        model: str | type[Arms] = "gaussian",
        num_envs: int = 1,
        *,
        max_episode_steps: int | None = None,
        autoreset_mode: Any = NEXT_STEP,
        engine: str = "auto",
        disable_env_checker: bool | None = None,
        **arguments: Any,
    ) -> None:
        n = checks.integer("num_envs", num_envs, 1, MAX_COPIES)
        checks.one_of("engine", engine, ("auto", "compiled", "python"))
        single = type(self)._make_single(model, **arguments)
        super().__init__(single, _copies(single, n, engine), max_episode_steps, autoreset_mode)

    @property
    def engine(self) -> str:
        """The engine that runs the copies now: "compiled" or "python"."""
        return "python" if isinstance(self._copies, PlainCopies) else "compiled"


class TableVectorEnv(BanditVectorEnv, VectorEnv[Observation, Any, Any]):
    """For the spec of an environment that was made from a table."""

    _make_single = from_table.make


def _copies(single: BanditEnv, n: int, engine: str) -> Copies:
    seeds = [secrets.randbits(63) for _ in range(n)]
    if engine == "compiled" or (engine == "auto" and n >= _FEWEST_TO_COMPILE):
        try:
            copies = compiled.copies_of(single, n)
            if not copies.trusted:
                _probe(single)
            return _seeded(copies, seeds)
        except CannotCompileError as reason:
            name = single.arms.__class__.__name__
            if engine == "compiled":
                raise CannotCompileError(f"{name} cannot be compiled: {reason}") from reason
            _log.warning(f"{name} runs in Python: {reason}")
    return _seeded(PlainCopies([twin_of(single) for _ in range(n)]), seeds)


def _seeded(copies: Copies, seeds: list[int]) -> Copies:
    copies.reset(np.arange(len(seeds), dtype=np.int64), seeds)
    return copies


def _probe(single: BanditEnv) -> None:
    """As a second line of defence, hold a user's compiled code to Python for a moment."""
    shape, first = (_PROBE_STEPS, 1, *(single.action_space.shape or ())), np.zeros(1, np.int64)
    pair, outcomes = (PlainCopies([twin_of(single)]), compiled.copies_of(single, 1)), []
    # A real run meets any error again, unless it came from going on longer than episodes do.
    with suppress(Exception):
        for copies in pair:
            _seeded(copies, [0])
        for actions in np.random.default_rng(0).integers(single.k, size=shape):
            outcomes.append([copies.step(first, actions) for copies in pair])
    if not all(compiled.agree(*both) for both in outcomes):
        raise CannotCompileError("compiled, it acts differently on a short probe")
