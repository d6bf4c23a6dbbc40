"""Small jobs on arrays, for which Python is fastest with one call and compiled code with a loop."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from bandit_common.compiling import compiled_as

Floats = NDArray[np.float64]


def groups(keys: NDArray[Any]) -> list[tuple[int, NDArray[np.intp]]]:
    """Return each whole number among the keys, with its places in order."""
    order = np.argsort(keys, kind="stable")
    present, starts = np.unique(keys[order], return_index=True)
    return list(zip(present.tolist(), np.split(order, starts)[1:], strict=True))


def with_zeros(array: Floats, places: Any, *axes: int) -> Floats:
    """Return a copy with zeros inserted before these places, along each of the axes."""
    for axis in axes:
        array = np.insert(array, places, 0, axis)
    return array


def _one_by_one(n: int) -> Any:
    return range(n)


@compiled_as(_one_by_one)
def all_of(n: int) -> Any:
    """Loop over the places of arrays of length n: in Python at once, and compiled one by one."""
    return (slice(n),)


def _itself(term: Any) -> Any:
    return term


@compiled_as(_itself)
def total(terms: Any) -> Any:
    """Return what a round of a loop over `all_of` adds to a sum. The engines round it unalike."""
    return terms.sum()


def _equal_loop(first: Floats, second: Floats) -> bool:
    differences = 0  # counted, since a loop with one way out can be vectorised
    for i in range(len(first)):
        differences += first[i] != second[i]
    return differences == 0


@compiled_as(_equal_loop)
def equal(first: Floats, second: Floats) -> bool:
    return first.tobytes() == second.tobytes()


def copy_into(source: NDArray[Any], target: NDArray[Any]) -> None:
    for i in all_of(len(source)):
        target[i] = source[i]


def is_within(values: Floats, low: float, high: float) -> bool:
    return bool(low <= values.item(values.argmin()) and values.item(values.argmax()) <= high)


def highest(values: Floats) -> float:
    return float(values[values.argmax()])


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


def _walk_by_loop(values: Floats, std: float, rng: np.random.Generator) -> None:
    flat = values.ravel()
    for i in range(len(flat)):
        flat[i] += std * rng.standard_normal()


@compiled_as(_walk_by_loop)
def walk(values: Floats, std: float, rng: np.random.Generator) -> None:
    values += std * rng.standard_normal(values.shape)


def _fill_by_loop(values: Floats, std: float, rng: np.random.Generator) -> None:
    flat = values.ravel()
    for i in range(len(flat)):
        flat[i] = std * rng.standard_normal()


@compiled_as(_fill_by_loop)
def fill_normal(values: Floats, std: float, rng: np.random.Generator) -> None:
    values[:] = std * rng.standard_normal(values.shape)
