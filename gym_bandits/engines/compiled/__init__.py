"""The compiled engine: all that knows of Numba is in this folder.

Agents and reward models are ordinary classes. To run the loop on them at native speed:

1. `translate` takes each object apart into the attributes and methods that the loop can reach by
   `following` calls, and `state` gives Numba a type for `self`: a struct on the stack.
2. `functions` compiles each method with Numba's parser and type inference, after `rewriting`.
   An object with any code of the user's in it is *checked*: every operator and call becomes one
   of `operations`, which mean what Python does or give up. `kinds` tells them what Python types
   a number may have, and collects the obstacles. `lowering` generates their code.
3. `running` joins it all into one `kernel`, which LLVM improves as `optimising` says, and calls
   that for a block of runs. The kernels of built-in agents are kept on disk.

For a vector environment, `stack` makes another kernel from the same parts, and `copies` calls it.
"""

import math
import sys
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

import numpy as np

from bandit_common.errors import CannotCompileError, NotCachedError

if TYPE_CHECKING:
    from gym_bandits.engines.compiled.copies import CompiledCopies
    from gym_bandits.engines.compiled.running import Simulation

# Before 2.3, NumPy takes ways of its own to some squares and long sums, which round otherwise.
TOLERANCE = 1e-9 if np.lib.NumpyVersion(np.__version__) < "2.3.0" else 0.0

_SECONDS_TO_SET_UP = 0.05  # a job whose kernel is ready
_SECONDS_TO_LOAD = 1.0  # Numba, and a kernel from the disk
_SECONDS_ASKED: dict[tuple[type, ...], float] = defaultdict(float)


def agree(plain: Any, compiled: Any) -> bool:
    """Return whether the two engines' numbers are as close as they must be."""
    return np.allclose(compiled, plain, TOLERANCE, TOLERANCE, equal_nan=True)


def patience(work: tuple[type, ...], seconds_in_python: float) -> float:
    """Return how long a wait for the compiler would repay, or 0 if no wait would.

    Earlier `work` of the same kind counts too, so that a loop of short jobs is soon compiled.
    """
    if seconds_in_python < _SECONDS_TO_SET_UP:
        return 0.0
    if seconds_in_python < math.inf:
        _SECONDS_ASKED[work] += seconds_in_python
    seconds = max(seconds_in_python, _SECONDS_ASKED[work])
    return seconds if seconds > _SECONDS_TO_LOAD or f"{__name__}.running" in sys.modules else 0.0


def simulation(
    starts: Any, problem: Any, kind: Any, feedback: Any, tracker: Any, patience: float
) -> "Simulation | None":
    """Compile the loop for these five, or raise `CannotCompileError`.

    Return None if it is not in a cache, and compiling it would outlast `patience` seconds.
    """
    with _starting():
        from gym_bandits.engines.compiled.running import Simulation
    try:
        return Simulation(starts, problem, kind, feedback, tracker, patience)
    except NotCachedError:
        return None


def copies_of(single: Any, n: int) -> "CompiledCopies":
    """Compile `n` copies of a `BanditEnv`, or raise `CannotCompileError`."""
    with _starting():
        from gym_bandits.engines.compiled.copies import CompiledCopies
    return CompiledCopies(single, n)


@contextmanager
def _starting() -> Iterator[None]:
    try:
        yield
    except Exception as error:  # we use Numba's internals, which a new release may move
        cause = f"{type(error).__name__}: {error}".splitlines()[0]
        raise CannotCompileError(f"the compiled engine cannot start: {cause}") from error
