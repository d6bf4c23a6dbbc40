"""Small jobs on arrays, for which Python is fastest with one call and compiled code with a loop."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bandit_common.compiling import compiled_as

Floats = NDArray[np.float64]

_INVERSE_ROOTS = np.append(np.inf, 1 / np.sqrt(np.arange(1, 2**16)))


def _equal_loop(first: Floats, second: Floats) -> bool:
    differences = 0  # counted, since a loop with one way out can be vectorised
    for i in range(len(first)):
        differences += first[i] != second[i]
    return differences == 0


@compiled_as(_equal_loop)
def equal(first: Floats, second: Floats) -> bool:
    return first.tobytes() == second.tobytes()


def _copy_loop(source: NDArray[Any], target: NDArray[Any]) -> None:
    for i in range(len(target)):
        target[i] = source[i]


@compiled_as(_copy_loop)
def copy_into(source: NDArray[Any], target: NDArray[Any]) -> None:
    target[:] = source


def _highest_by_loop(values: Floats) -> float:
    best = -math.inf
    for i in range(len(values)):
        best = max(best, values[i])
    return best


@compiled_as(_highest_by_loop)
def highest(values: Floats) -> float:
    return float(values[values.argmax()])


def _slice(numbers: NDArray[np.int64], n: int) -> NDArray[np.int64]:
    return numbers[:n]


@compiled_as(_slice)
def first_few(numbers: NDArray[np.int64], n: int) -> list[int]:
    few: list[int] = numbers[:n].tolist()
    return few


def _over_root(numerator: float, n: float) -> float:
    return numerator * (1 / math.sqrt(n)) if n > 0 else math.inf


@compiled_as(_over_root)
def over_root(numerator: float, n: Any) -> Any:
    """Return numerator/√n, which is infinite for n = 0. `n` is a number, or an array of counts."""
    if type(n) is not np.ndarray:
        return _over_root(numerator, n)
    if numerator == 0:
        return np.where(n > 0, 0.0, math.inf)
    try:
        return numerator * _INVERSE_ROOTS.take(n)
    except (IndexError, TypeError):
        with np.errstate(divide="ignore"):
            return numerator * (1 / np.sqrt(n))


def _products_by_loop(rows: Floats, weights: Floats, out: Floats) -> None:
    for row in range(len(out)):
        total = rows[row, 0] * weights[0]
        for i in range(1, len(weights)):
            total += rows[row, i] * weights[i]
        out[row] = total


@compiled_as(_products_by_loop)
def products(rows: Floats, weights: Floats, out: Floats) -> None:
    """Fill `out` with `rows @ weights`, added in the loop's order."""
    out[:] = (rows * weights).cumsum(axis=1)[:, -1]
