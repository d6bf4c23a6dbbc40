"""Other people's random generators: looking at any, and lending out the global ones.

Those are Python's, NumPy's and, where somebody else has imported it, torch's.
"""

import pickle
import random
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

import numpy as np

T = TypeVar("T")
States = tuple[Any, Any, Any]

_ONE_BORROWER = threading.RLock()


def _torch_generator() -> Any:
    return getattr(sys.modules.get("torch"), "default_generator", None)


def global_states() -> States:
    torch = _torch_generator()
    numpy = np.random.get_state(legacy=False)  # noqa: NPY002
    return random.getstate(), numpy, torch and torch.get_state().numpy()


def set_global_states(states: States) -> None:
    python, numpy, torch = states
    random.setstate(python)
    np.random.set_state(numpy)  # noqa: NPY002
    if torch is not None:
        _torch_generator().set_state(sys.modules["torch"].from_numpy(torch))


@contextmanager
def globals_kept() -> Iterator[None]:
    """Put them back afterwards. Other threads wait their turn, and a thread may nest its uses."""
    with _ONE_BORROWER:
        before = global_states()
        try:
            yield
        finally:
            set_global_states(before)


@contextmanager
def seeded_globals(seed: int) -> Iterator[None]:
    with globals_kept():
        random.seed(seed)
        np.random.seed(seed % 2**32)  # noqa: NPY002
        if torch := _torch_generator():
            torch.manual_seed(seed)
        yield


def again_if_torch_arrives(work: Callable[[], T]) -> T:
    """Do `work` once more if it was the first to import torch, which nothing could seed before."""
    was_there = _torch_generator()
    outcome = work()
    return work() if _torch_generator() is not was_there else outcome


def is_generator(value: object) -> bool:
    if (type(value).__module__, type(value).__name__) == ("torch._C", "Generator"):
        return True
    kinds = (np.random.Generator, np.random.RandomState, random.Random)
    return isinstance(value, kinds) and not isinstance(value, random.SystemRandom)


def state_of(rng: Any) -> Any:
    if isinstance(rng, np.random.Generator):
        return rng.bit_generator.state
    return rng.getstate() if isinstance(rng, random.Random) else rng.get_state()


def state_bytes(rng: Any) -> bytes:
    """These bytes are only compared, and never loaded."""
    state = state_of(rng)
    return pickle.dumps(state.numpy() if hasattr(state, "numpy") else state)
