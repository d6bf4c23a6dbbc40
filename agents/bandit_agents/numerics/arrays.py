"""Small jobs on arrays, for which Python is fastest with one call and compiled code with a loop."""

import numpy as np
from numpy.typing import NDArray

from bandit_agents.numerics.selection import Floats
from bandit_common.compiling import compiled_as

_INVERSE_ROOTS = np.append(np.inf, 1 / np.sqrt(np.arange(1, 2**16)))


def _equal_loop(first: Floats, second: Floats) -> bool:
    differences = 0  # counted, since a loop with one way out can be vectorised
    for i in range(len(first)):
        differences += first[i] != second[i]
    return differences == 0


@compiled_as(_equal_loop)
def equal(first: Floats, second: Floats) -> bool:
    return first.tobytes() == second.tobytes()


def _copy_loop(source: Floats, target: Floats) -> None:
    for i in range(len(target)):
        target[i] = source[i]


@compiled_as(_copy_loop)
def copy_into(source: Floats, target: Floats) -> None:
    target[:] = source


def _slice(numbers: NDArray[np.int64], n: int) -> NDArray[np.int64]:
    return numbers[:n]


@compiled_as(_slice)
def first_few(numbers: NDArray[np.int64], n: int) -> list[int]:
    few: list[int] = numbers[:n].tolist()
    return few


def inverse_roots(counts: NDArray[np.int64]) -> Floats:
    """Return 1/√n for each count, which is infinite for 0."""
    try:
        return _INVERSE_ROOTS.take(counts)
    except (IndexError, TypeError):
        with np.errstate(divide="ignore"):
            return 1 / np.sqrt(counts)
