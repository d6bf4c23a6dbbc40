"""A short trial of a user's model on copies, for what its code does not declare."""

import contextlib
import copy
import math
from typing import Any

import numpy as np

from bandit_common.global_state import globals_kept
from gym_bandits.envs import audit
from gym_bandits.envs.arms import Arms

STEPS = 200


class _RareEvents(np.random.Generator):
    """Its `random` is near 0 or 1, down to one in a billion, and so finds a hidden jackpot."""

    def random(self, *arguments: Any, **keywords: Any) -> Any:
        near_zero = 1e-9 ** super().random(*arguments, **keywords)
        return near_zero if super().random() < 0.5 else 1 - near_zero


class Trial:
    """Plays a model that is as its `__init__` left it.

    Attributes:
        means_moved: Whether a pull or `advance` changed them.
        assigned: The attributes that were set in play.
    """

    def __init__(self, fresh: Arms) -> None:
        noise = np.random.default_rng(0)
        unused = noise.bit_generator.state
        self.assigned: set[str] = set()
        with globals_kept():
            usual, rare = (
                self._play(fresh, noise),
                self._play(fresh, _RareEvents(np.random.PCG64(1))),
            )
        self.means_moved = audit.saw_changes(usual)
        probed = rare[:, audit.LOWEST].min(), rare[:, audit.HIGHEST].max()
        self.reach = audit.Reach(fresh.reward_range, probed, noise.bit_generator.state != unused)
        pulls, means, surprises, squares = usual[:-1, : audit.HIGHEST].T
        pulls = np.maximum(pulls, 1)
        rounding = 1e-6 * math.sqrt(squares.max()) + 1e-6 * np.abs(means / pulls) + 1e-15
        self.rewards_vary = bool((squares / pulls - (surprises / pulls) ** 2 > rounding**2).any())

    def _play(self, fresh: Arms, noise: np.random.Generator) -> Any:
        arms = copy.deepcopy(fresh)
        arms.rng, arms.context_rng = np.random.default_rng(1), np.random.default_rng(2)
        arms.noise, arms._watched = noise, True  # whatever it says of its means
        before, kind = dict(vars(arms)), arms.problem_kind()
        # A real run raises any error again, unless it came from going on longer than runs do.
        with contextlib.suppress(Exception), np.errstate(all="ignore"):
            arms.start()
            for step in range(STEPS):
                _, available = arms.next_round()
                offered = np.arange(arms.k) if available is None else np.flatnonzero(available)
                first = len(offered) * (step // 20) // (STEPS // 20)
                picked = offered.take(range(first, first + kind.size), mode="wrap")
                arms.step(picked.reshape(np.shape(kind.example()[0])).tolist())
        self.assigned |= {n for n, value in vars(arms).items() if value is not before.get(n)}
        return arms.audit_of_run()
