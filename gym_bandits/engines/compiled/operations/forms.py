"""Functions of NumPy's and Python's that are easiest to give as checked code themselves.

Each does the arithmetic of the original, in the same order. Called with values, each is an
operation; where one raises, the run is left to Python.
"""

import math
from collections.abc import Callable
from types import FunctionType
from typing import Any

import numpy as np

from gym_bandits.engines.compiled.calls import Callee
from gym_bandits.engines.compiled.functions import Function
from gym_bandits.engines.compiled.values import Value
from gym_bandits.engines.user_code import reachable


def form(body: Any) -> Callable[..., Value]:
    return Function(body, True, _resolve)


def _resolve(value: Any) -> Any:
    """To a form, each function of ours is an operation."""
    is_ours = isinstance(value, FunctionType) and reachable.is_ours(value)
    return Callee(value) if is_ours or isinstance(value, Function) else value


@form
def not_negative(exponent: Any, negative: Any) -> Any:
    if np.count_nonzero(negative):
        raise ValueError("an integer has a negative power")
    return exponent


@form
def solved(result: Any, missing: Any) -> Any:
    if np.count_nonzero(missing):
        raise ValueError("a matrix is singular, or not positive definite")
    return result


@form
def flatnonzero(a: Any) -> Any:
    found, count = np.zeros(len(a), np.int64), 0
    for i in range(len(a)):
        if a[i]:
            found[count] = i
            count += 1
    return found[:count].copy()


@form
def argmax(a: Any) -> Any:
    best = 0
    for i in range(len(a)):
        if a[i] != a[i]:
            return np.int64(i)
        if a[i] > a[best]:
            best = i
    if len(a) == 0:
        raise ValueError("an empty array has no argmax")
    return np.int64(best)


@form
def argsort(a: Any, stable: Any) -> Any:
    """Sort by merging runs of doubling width. NumPy's order of ties depends on the CPU."""
    order, merged, width = np.arange(len(a)), np.arange(len(a)), 1
    while width < len(a):
        for start in range(0, len(a), 2 * width):
            left, middle, end = start, min(start + width, len(a)), min(start + 2 * width, len(a))
            right = middle
            for i in range(start, end):
                if right < end and (left == middle or a[order[right]] < a[order[left]]):
                    merged[i] = order[right]
                    right += 1
                else:
                    merged[i] = order[left]
                    left += 1
        order, merged, width = merged, order, 2 * width
    for i in range(1, len(a)):
        low, high = a[order[i - 1]], a[order[i]]
        if not (low < high or (stable and low == high)):
            raise ValueError("it sorts NaN, or ties without kind='stable'")
    return order


@form
def cumsum(totals: Any) -> Any:
    for i in range(1, len(totals)):
        totals[i] += totals[i - 1]
    return totals


@form
def searchsorted(a: Any, v: Any, right: Any) -> Any:
    position = 0
    for i in range(len(a)):
        if not a[max(i - 1, 0)] <= a[i] or v != v:
            raise ValueError("it searches an array that is not sorted, or for NaN")
        position += int(a[i] <= v if right else a[i] < v)
    return np.int64(position)


@form
def arange(start: Any, stop: Any, step: Any) -> Any:
    numbers = range(start, stop, step)
    result = np.zeros(len(numbers), np.int64)
    for i, number in enumerate(numbers):
        result[i] = number
    return result


@form
def with_diagonal_of_ones(matrix: Any) -> Any:
    for i in range(len(matrix)):
        matrix[i, i] = 1
    return matrix


@form
def largest(items: Any) -> Any:
    best = items[0]
    for item in items:
        best = max(best, item)
    return best


@form
def smallest(items: Any) -> Any:
    best = items[0]
    for item in items:
        best = min(best, item)
    return best


@form
def total(items: Any) -> Any:
    result = 0
    for item in items:
        result = result + item
    return result


@form
def _lost(a: Any, b: Any) -> Any:
    """Return what rounding takes from a + b."""
    return a - (a + b) + b if abs(a) >= abs(b) else b - (a + b) + a


@form
def compensated_total(floats: Any) -> Any:
    """Neumaier's sum, which from 3.12 is Python's for its own floats."""
    result: Any = 0.0
    lost: Any = 0.0
    for number in floats:
        lost += _lost(result, number)
        result += number
    return result + lost if lost and math.isfinite(lost) else result


@form
def adding_exactly(items: Any) -> Any:
    result: Any = 0.0
    for item in items:
        lost: Any = _lost(result, float(item))
        if abs(lost) > 0:
            raise ValueError("how sum rounds depends on the types in a list, so use np.sum")
        result += float(item)
    return items


@form
def listed(items: Any) -> Any:
    return [item for item in items]  # noqa: C416  # this is what `list` compiles to


@form
def count(items: Any, wanted: Any) -> Any:
    if wanted != wanted:  # Python would count it if it is the very same object
        raise ValueError("it looks for NaN")
    return len([item for item in items if item == wanted])


@form
def position_in(items: Any, wanted: Any) -> Any:
    """Return -1 if it is not there."""
    if wanted != wanted:
        raise ValueError("it looks for NaN")
    for i in range(len(items)):
        if items[i] == wanted:
            return i
    return -1


@form
def index(items: Any, wanted: Any) -> Any:
    position: Any = position_in(items, wanted)
    if position < 0:
        raise ValueError("it looks for something that is not in a list")
    return position


@form
def truth_or_none(number: Any) -> Any:
    return number is not None and number != 0
