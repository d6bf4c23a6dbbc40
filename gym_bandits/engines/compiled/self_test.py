"""A check that the samplers which we rewrite draw what this build of NumPy's do."""

from types import FunctionType
from typing import Any

import numba
import numpy as np

from bandit_common.errors import CannotCompileError
from gym_bandits.engines.compiled import sfc64
from gym_bandits.engines.compiled.calls import Callee
from gym_bandits.engines.compiled.following import Code
from gym_bandits.engines.compiled.kernel import entry_point
from gym_bandits.engines.compiled.operations import draws
from gym_bandits.engines.compiled.values import Value

_DRAWS = 4_000  # enough to visit every layer of the ziggurat
SAMPLERS = ("random", "standard_normal", "normal", "uniform", "standard_gamma", "beta")

_VERDICT: list[set[str]] = []  # those that disagree even so, once that is known


def _generator(seeds: Value) -> Value:
    return Value(sfc64.RNG, lambda site: sfc64.stream(site, seeds, 0))


generator: Any = Callee(_generator)


def draw(seeds: Any, a: Any, b: Any, drawn: Any) -> None:
    """Fill a row for each of the `SAMPLERS`, each from the start of the stream."""
    for row in range(len(drawn)):
        rng = generator(seeds)
        for i in range(len(a)):
            if row == 0:
                drawn[row, i] = rng.random()
            elif row == 1:
                drawn[row, i] = rng.standard_normal()
            elif row == 2:
                drawn[row, i] = rng.normal(a[i], b[i])
            elif row == 3:
                drawn[row, i] = rng.uniform(-a[i], b[i])
            elif row == 4:
                drawn[row, i] = rng.standard_gamma(a[i])
            else:
                drawn[row, i] = rng.beta(a[i], b[i])


def _disagreeing(may_compile: bool) -> set[str]:
    def new() -> np.random.Generator:
        return np.random.Generator(np.random.SFC64(0))

    a, b = np.resize([0.5, 1, 1.5, 4.1, 300], _DRAWS), np.resize([1, 2.7, 0.3, 30], _DRAWS)
    arguments = sfc64.words_of(new()), a, b, np.empty((len(SAMPLERS), _DRAWS))
    body = FunctionType(draw.__code__, draw.__globals__)
    entry_point(body, Code(), arguments, "samplers", may_compile)(*arguments)
    given = {"normal": (a, b), "uniform": (-a, b), "standard_gamma": (a,), "beta": (a, b)}
    return {
        name
        for name, drawn in zip(SAMPLERS, arguments[-1], strict=True)
        if not np.array_equal(drawn, getattr(new(), name)(*given.get(name, ()), size=_DRAWS))
    }


def check_samplers(may_compile: bool = True) -> None:
    """Leave to NumPy each sampler that disagrees, and raise an error if that is not enough."""
    if not _VERDICT:
        wrong = _disagreeing(may_compile)
        for name, base in draws.BUILT_ON.items():
            wrong |= {name} if base in wrong else set()
        draws.LEFT_TO_NUMPY |= wrong - {"random"}  # without which nothing can be trusted
        _VERDICT.append(wrong and _disagreeing(may_compile))
    if _VERDICT[0]:
        versions = f"Numba {numba.__version__} and NumPy {np.__version__}"
        raise CannotCompileError(f"with {versions}, compiled code draws other random numbers")
