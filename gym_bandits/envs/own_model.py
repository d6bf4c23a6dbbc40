"""Building a user's reward model, and checking its form.

The base class's `__init__` runs first, so that the user's finds `self.k` set and need not call it.
"""

import contextlib
import copy
import inspect
import itertools
import math
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from bandit_common import checks
from bandit_common.global_state import globals_kept
from gym_bandits.envs import audit
from gym_bandits.envs.arms import Arms
from gym_bandits.envs.contextual import LARGEST_FEATURE, ContextualArms, FeatureArms
from gym_bandits.envs.slates import SlateArms

STEPS = 200

_HOOKS = {"draw_problem", "draw_mean", "draw_available", "pull", "advance", "facts", "notes"}
_ENGINE_METHODS = {name for name, value in vars(Arms).items() if inspect.isfunction(value)} - _HOOKS
_ENGINE_STATE = {"rng", "noise", "context_rng", "given", "first_means"}
_ADVICE = {
    "start": " To set up each problem, write draw_problem.",
    "step": " To change the arms after each pull, write advance.",
    "rng": " self.rng is there already, in every method but __init__.",
}


class _RareEvents(np.random.Generator):
    """Its `random` is near 0 or 1, down to one in a billion, and so finds a hidden jackpot."""

    def random(self, *arguments: Any, **keywords: Any) -> Any:
        near_zero = 1e-9 ** super().random(*arguments, **keywords)
        return near_zero if super().random() < 0.5 else 1 - near_zero


class Trial:
    """Plays copies of a model as its `__init__` left it, for what its code does not declare.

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


def is_built_in(cls: type) -> bool:
    return cls.__module__.startswith("gym_bandits.")


def sizes_of(cls: type[Arms]) -> list[str]:
    """Name the arguments that the base classes take besides `k` and `means`."""
    bases = {"d": ContextualArms, "size": SlateArms}
    return [name for name, base in bases.items() if issubclass(cls, base)]


def build(
    cls: type[Arms], k: int | None, means: ArrayLike | None, arguments: Mapping[str, Any]
) -> Arms:
    defined = {n for c in cls.__mro__[:-1] if not is_built_in(c) for n in vars(c) if n[:2] != "__"}
    _refuse_names(cls, defined & (_ENGINE_METHODS | _ENGINE_STATE))
    arms, parameters = object.__new__(cls), inspect.signature(cls).parameters
    sizes = {name: arguments.get(name) for name in sizes_of(cls)}
    asked: dict[str, Any] = {"k": k, "means": means} | sizes
    if means is None and hasattr(cls, "means") and k in (None, np.size(cls.means)):
        means = cls.means
    arms._asked = (getattr(cls, "k", None) if k is None and means is None else k, means)
    vars(arms).update({name: value for name, value in sizes.items() if value is not None})
    base: Any = ContextualArms if isinstance(arms, ContextualArms) else Arms
    base.__init__(arms, None, asked["means"])
    passed = {name: value for name, value in arguments.items() if name not in asked}
    for name in asked.keys() & parameters.keys():
        required = parameters[name].default is inspect.Parameter.empty
        if required or asked[name] is not None or (name == "k" and means is not None):
            passed[name] = means if name == "means" else getattr(arms, name)
    try:
        cls.__init__(arms, **passed)
    except AttributeError as error:
        if error.name == "rng" and error.obj is arms:
            error.add_note("Draw in draw_problem or draw_mean, which run for each new problem.")
        raise
    del arms._asked
    _refuse_names(
        cls, vars(arms).keys() & {*_ENGINE_METHODS, *_HOOKS, "rng", "noise", "context_rng"}
    )
    _adopt_own_sizes(arms)
    for name, value in asked.items():
        its_own_business = name == "means" and name in passed
        if not (value is None or its_own_business or np.array_equal(getattr(arms, name), value)):
            raise ValueError(f"{cls.__name__} sets its own {name}, so drop that argument")
    _check_complete(arms)
    arms._guarded, arms._audit = True, audit.blank(arms.k)
    arms._watched = arms._watched or arms.changes is not False
    return arms


def try_out(arms: Arms) -> Trial:
    """Refuse what a short trial shows to be wrong, and note whether the means move."""
    trial, name = Trial(arms), type(arms).__name__
    _refuse_names(type(arms), trial.assigned & {*_ENGINE_METHODS, *_ENGINE_STATE, *_HOOKS, "k"})
    if trial.rewards_vary and not trial.reach.is_noisy:
        raise ValueError(
            f"the rewards of {name} vary, but its pull never draws from noise, so runs would "
            "repeat one another or ignore the seed; draw from the argument noise"
        )
    arms.changes = arms.changes or arms._advances or trial.means_moved
    arms._watched = arms._watched or arms.changes
    return trial


def _refuse_names(cls: type[Arms], clashes: set[str]) -> None:
    for name in sorted(clashes):
        raise ValueError(
            f"{cls.__name__} sets {name!r}, a name that Arms needs for itself; choose another."
            + _ADVICE.get(name, "")
        )


def _adopt_own_sizes(arms: Arms) -> None:
    """Follow an __init__ that has assigned to `k`, `d`, `size`, `means` or a range."""
    arms.reward_range = _valid_range("reward_range", arms.reward_range, checks.LARGEST)
    if isinstance(arms, ContextualArms):
        arms.context_range = _valid_range("context_range", arms.context_range, LARGEST_FEATURE)
        ContextualArms.__init__(arms, arms.k)
    else:
        k, means = None if arms.k == len(arms.first_means) else arms.k, arms.means
        if np.array_equal(means, arms.first_means):
            Arms.__init__(arms, arms.k, arms.first_means if arms.given else None)
            means = means if k is None else arms.means
        else:
            drawn = _overrides(arms, "draw_mean", "draw_problem") and not arms.given
            Arms.__init__(arms, len(means) if drawn else k, None if drawn else means)
        # The same array if possible, since another attribute may be it too.
        arms.means = np.require(means, np.float64, ["C", "W"])
    if isinstance(arms, SlateArms):
        arms._fit_to_size()


def _valid_range(name: str, ends: Any, largest: float) -> tuple[float, float]:
    if np.shape(ends) != (2,) or np.asarray(ends).dtype.kind not in "iuf" or not ends[0] < ends[1]:
        raise ValueError(f"{name} must be (lowest, highest), not {ends!r}")
    return max(float(ends[0]), -largest), min(float(ends[1]), largest)


def _overrides(arms: Arms, *methods: str) -> bool:
    bases = ContextualArms, FeatureArms
    return any(all(getattr(type(arms), n) is not getattr(b, n) for b in bases) for n in methods)


def _check_complete(arms: Arms) -> None:
    name = type(arms).__name__
    if type(arms).pull is Arms.pull:
        raise ValueError(f"{name} needs a method pull(self, arm, noise)")
    if isinstance(arms, ContextualArms):
        if not _overrides(arms, "mean", "set_means"):
            raise ValueError(f"{name} needs a method mean(self, arm, x)")
    elif not (arms.given or _overrides(arms, "draw_mean", "draw_problem", "advance")):
        raise ValueError(f"{name} needs means, or a method draw_mean(self, arm)")
    if not isinstance(arms.changes, bool | None):
        raise ValueError(f"{name} sets 'changes', which must be True or False; choose another name")
    facts = arms.facts(1)
    if not (isinstance(facts, dict) and facts.keys() >= {"rewards", "noise_std"}):
        raise ValueError(f"{name}.facts must return super().facts(horizon) | {{...}}, not {facts}")
    arrays = {
        n: v for n, v in vars(arms).items() if isinstance(v, np.ndarray) and v.flags.writeable
    }
    for (first, a), (second, b) in itertools.combinations(arrays.items(), 2):
        if a is not b and np.shares_memory(a, b):  # each start copies them, and would part them
            raise ValueError(f"{name}.{second} shares memory with {first}; make it a copy")
