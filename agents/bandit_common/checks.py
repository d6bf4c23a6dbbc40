"""Input checks whose errors name the value and what is allowed."""

import difflib
import math
import numbers
import sys
from collections.abc import Iterable
from decimal import Decimal
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bandit_common.compiling import python_only
from bandit_common.errors import BadArgumentError

MAX_ARMS = 1_000_000
MAX_DUELLING_ARMS = 1_000
MAX_STEPS = 1_000_000_000
MAX_RUNS = 1_000_000
MAX_SEED = 2**63
# With these bounds, squares, ratios and long sums all stay finite.
LARGEST = 1e100
SMALLEST = 1e-100
LARGEST_REWARD = 1e120


def plain(value: object) -> object:
    """Turn a NumPy scalar or 0-d array into the Python value that it holds."""
    if isinstance(value, np.generic | np.ndarray) and value.ndim == 0:
        return value.item()
    return value


def integer(name: str, value: object, low: int, high: int) -> int:
    value = plain(value)
    if isinstance(value, int) and not isinstance(value, bool) and low <= value <= high:
        return value
    raise no_integer(name, value, low, high)


def no_integer(name: str, value: object, low: int, high: int) -> BadArgumentError:
    return BadArgumentError(
        f"{name} must be an integer from {low:,} to {high:,}, not {plain(value)!r}", name
    )


def number(name: str, value: object, low: float = -LARGEST, high: float = LARGEST) -> float:
    value = plain(value)
    if isinstance(value, numbers.Real) and not isinstance(value, bool):
        real: float = value  # type: ignore[assignment]
        if low <= real <= high:
            return float(real)
    raise no_number(name, value, low, high)


def no_number(name: str, value: object, low: float, high: float) -> BadArgumentError:
    return BadArgumentError(
        f"{name} must be a finite number from {low:g} to {high:g}, not {plain(value)!r}", name
    )


@python_only(passes="value")
def real_or_nan(value: Any) -> float:
    """Return any kind of real number as a float, and NaN, which is in no range, for the rest."""
    if type(value) is float:
        return value
    value = float(value) if isinstance(value, Decimal) else plain(value)
    is_real = isinstance(value, float | int | numbers.Real)
    return float(value) if is_real and abs(value) <= sys.float_info.max else math.nan


def array(
    name: str, values: object, low: float = -LARGEST, high: float = LARGEST, dimensions: int = 1
) -> NDArray[np.float64]:
    """Return a read-only copy of a list of numbers, or of a list of such lists."""
    try:
        given = np.asarray(values)
    except ValueError:  # ragged
        given = np.zeros(0)
    if given.dtype.kind not in "iuf" or given.ndim != dimensions or given.size == 0:
        rows = "equally long lists of " * (dimensions - 1)
        raise BadArgumentError(
            f"{name} must be a list of {rows}one or more numbers, not {values!r:.200}", name
        )
    floats = given.astype(np.float64, order="C")
    for extreme in (floats.min(), floats.max()):
        if not low <= extreme <= high:
            raise BadArgumentError(
                f"each of {name} must be a finite number from {low:g} to {high:g}, not {extreme}",
                name,
            )
    floats.flags.writeable = False
    return floats


def mask(name: str, values: object, arms: int) -> NDArray[np.bool_]:
    """Return a copy of a mask, which has a 0 or a 1 for each arm, and at least one 1."""
    try:
        given = np.asarray(values)
    except ValueError:  # ragged
        given = np.zeros(0)
    is_numbers = given.shape == (arms,) and given.dtype.kind in "biuf"
    if not is_numbers or ((chosen := given.astype(np.bool_)) != given).any():
        raise BadArgumentError(
            f"{name} must be a mask, with a 0 or a 1 for each of the {arms:,} arms, "
            f"not {values!r:.100}",
            name,
        )
    if not chosen.any():
        raise BadArgumentError(f"{name} is an empty mask: no arm is available", name)
    return chosen


def slate(values: object, arms: int) -> list[int]:
    """Return a list of arms."""
    listed = values.tolist() if isinstance(values, np.ndarray) else values
    if not isinstance(listed, list | tuple) or not listed:
        raise BadArgumentError(f"a slate must be a list of arms, not {values!r:.100}", "action")
    return [integer("each arm of a slate", arm, 0, arms - 1) for arm in listed]


def flag(name: str, value: object) -> bool:
    value = plain(value)
    if isinstance(value, bool):
        return value
    raise BadArgumentError(f"{name} must be true or false, not {value!r}", name)


def one_of(what: str, name: object, allowed: Iterable[str]) -> str:
    """Return `name` if it is allowed, and otherwise suggest the nearest name that is."""
    names = {option.casefold(): option for option in allowed}
    if isinstance(name, str) and name in names.values():
        return name
    nearest = difflib.get_close_matches(str(name).casefold(), names, n=1)
    hint = f" Did you mean {names[nearest[0]]!r}?" if nearest else ""
    raise BadArgumentError(
        f"unknown {what} {name!r}.{hint} Allowed: {', '.join(names.values()) or 'none'}", str(name)
    )
