"""Normal draws into an array, for which Python is fastest with one call and Numba with a loop."""

import numpy as np

from bandit_common.arrays import Floats
from bandit_common.compiling import compiled_as


def _walk_by_loop(values: Floats, std: float, rng: np.random.Generator) -> None:
    flat = values.ravel()
    for i in range(len(flat)):
        flat[i] += std * rng.standard_normal()


@compiled_as(_walk_by_loop)
def walk(values: Floats, std: float, rng: np.random.Generator) -> None:
    values += std * rng.standard_normal(values.shape)


def fill_normal(values: Floats, std: float, rng: np.random.Generator) -> None:
    values.fill(0.0)
    walk(values, std, rng)
