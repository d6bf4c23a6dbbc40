"""Lending the global random generators to code that insists on using them."""

import random
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

_ONE_BORROWER = threading.RLock()


def global_states() -> tuple[Any, Any]:
    return random.getstate(), np.random.get_state(legacy=False)  # noqa: NPY002


@contextmanager
def globals_kept() -> Iterator[None]:
    """Put Python's and NumPy's global generators back afterwards."""
    python, numpy = global_states()
    try:
        yield
    finally:
        random.setstate(python)
        np.random.set_state(numpy)  # noqa: NPY002


@contextmanager
def seeded_globals(seed: int) -> Iterator[None]:
    """Seed them meanwhile. Other threads wait their turn, and a thread may nest its uses."""
    with _ONE_BORROWER, globals_kept():
        random.seed(seed)
        np.random.seed(seed % 2**32)  # noqa: NPY002
        yield
