"""A check that the samplers which we inline still draw what NumPy's do."""

from functools import cache
from types import FunctionType
from typing import Any

import numba
import numpy as np

from bandit_common.errors import CannotCompileError
from gym_bandits.engines.compiled import sfc64
from gym_bandits.engines.compiled.calls import Callee
from gym_bandits.engines.compiled.following import Code
from gym_bandits.engines.compiled.kernel import entry_point
from gym_bandits.engines.compiled.values import Value

_DRAWS = 2_000  # enough to visit every layer of the ziggurat


def _generator(seeds: Value) -> Value:
    return Value(sfc64.RNG, lambda site: sfc64.stream(site, seeds, 0))


generator: Any = Callee(_generator)


def draw(seeds: Any, a: Any, b: Any, drawn: Any) -> None:
    rng = generator(seeds)
    for i in range(len(a)):
        drawn[i] = rng.beta(a[i], b[i])  # which draws uniform, normal and gamma numbers


@cache
def _samplers_agree() -> bool:
    rng = np.random.Generator(np.random.SFC64(0))
    a, b = np.resize([0.5, 1, 1.5, 4, 300], _DRAWS), np.resize([1, 2.5, 30], _DRAWS)
    arguments = sfc64.words_of(rng), a, b, np.empty(_DRAWS)
    body = FunctionType(draw.__code__, draw.__globals__)
    entry_point(body, Code(), arguments, "samplers")(*arguments)
    return np.array_equal(arguments[-1], rng.beta(a, b))


def check_samplers() -> None:
    if not _samplers_agree():
        versions = f"Numba {numba.__version__} and NumPy {np.__version__}"
        raise CannotCompileError(f"with {versions}, compiled code draws other random numbers")
