"""Gymnasium's conventions for what goes into a vector environment, and what comes out."""

from collections.abc import Sequence
from typing import Any

import gymnasium as gym
import numpy as np
from numpy.typing import NDArray

from bandit_common import checks
from gym_bandits.envs.kinds.pulls import Pulls

Flags = NDArray[np.bool_]
Infos = dict[str, Any]

NEXT_STEP, SAME_STEP, DISABLED = MODES = "NextStep", "SameStep", "Disabled"


def mode_named(mode: Any) -> str:
    """Return the name of an `AutoresetMode`, which may be given by that name."""
    return checks.one_of("autoreset_mode", getattr(mode, "value", mode), MODES)


def seeds(seed: Any, n: int) -> list[int | None]:
    """Return a seed or None for each of `n` copies."""
    if seed is None:
        return [None] * n
    if not isinstance(seed, Sequence) and np.ndim(seed) == 0:
        first = checks.integer("seed", seed, 0, 2**128 - n)
        return list(range(first, first + n))
    if len(seed) != n:
        raise ValueError(f"{len(seed)} seeds do not match the {n} copies")
    return [None if each is None else checks.integer("seed", each, 0, 2**128) for each in seed]


def to_reset(options: dict[str, Any] | None, n: int) -> Flags:
    others = dict(options or {})
    mask = others.pop("reset_mask", np.ones(n, np.bool_))
    if others:
        raise ValueError(
            f"reset takes no option but reset_mask, and got {others!r:.100}. "
            "Give means and other arguments when you make the environment."
        )
    if not isinstance(mask, np.ndarray) or mask.dtype != np.bool_:
        raise TypeError(f"reset_mask must be a NumPy array of bools, not {mask!r:.100}")
    if mask.shape != (n,) or not mask.any():
        raise ValueError(f"reset_mask must have {n} entries, with a True, not {mask!r:.100}")
    return mask


def actions(given: Any, kind: Pulls, space: gym.Space[Any], which: Any) -> NDArray[np.int64]:
    """Return a new array of the actions. Only the copies in `which` need a valid one."""
    if isinstance(given, np.ndarray) and given.dtype.kind in "iu" and given.shape == space.shape:
        checked = np.array(given, np.int64, order="C")
        if checked.view(np.uint64).max() < kind.k:  # where a negative number is huge
            return checked
    checked = np.zeros(space.shape or (), np.int64)
    listed = given.tolist() if hasattr(given, "tolist") else given
    if not isinstance(listed, Sequence) or len(listed) != len(checked):
        raise ValueError(
            f"there must be an action for each of the {len(checked):,} copies, not {given!r:.100}"
        )
    for i in which.tolist():
        try:
            checked[i] = kind.checked(listed[i])
        except ValueError as error:
            error.add_note(f"(copy {i}; no copy has made a step)")
            raise
    return checked


def infos(new_arrays: Infos, given: Flags) -> Infos:
    """Add the mask `_name` for each array, and clear its rows for the copies that gave none."""
    count = np.count_nonzero(given) if new_arrays else 0
    batch = {}
    for name, values in new_arrays.items() if count else ():
        if count < len(given):
            values[~given] = 0
        batch[name], batch[f"_{name}"] = values, given.copy()
    return batch


def as_objects(rows: NDArray[Any], given: Flags) -> NDArray[np.object_]:
    """Return the form of `final_obs`: the rows of the `given` copies, and None for the others."""
    objects = np.full(len(given), None, object)
    objects[given] = np.fromiter(rows, object)
    return objects
