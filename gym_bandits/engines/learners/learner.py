"""Any training loop as an entry of an experiment."""

import inspect
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from typing import Any

from bandit_common import checks
from bandit_common.global_state import seeded_globals
from gym_bandits.engines.learners.env import BudgetSpent, LearnerEnv
from gym_bandits.engines.user_code.records import code_digest, digest


class Learner:
    """A training loop as an entry of `compare`, `sweep`, `scan` or `diagnose`.

    Each run calls `train(env, steps, seed, **parameters)` with a Gymnasium environment, and scores
    the first `steps` pulls. The next call of `env.step` ends the function; to return sooner is an
    error. Python's, NumPy's and torch's global generators are seeded with `seed`.

    >>> from gym_bandits import compare
    >>> def train(env, steps, seed):
    ...     env.reset(seed=seed)
    ...     while True:
    ...         env.step(0)
    >>> result = compare("Bandit10-v0", [Learner(train)], runs=2, steps=5)
    >>> float(result["train"].pulls[0])
    5.0
    """

    def __init__(self, train: Callable[..., object], /, **parameters: Any) -> None:
        if not callable(train) or inspect.isclass(train):
            raise ValueError(
                f"Learner takes a function train(env, steps, seed), not {train!r:.200}"
            )
        self.train, self.parameters = train, parameters

    def varied(self, **parameters: Any) -> "Learner":
        """Return a learner with some parameters changed."""
        return Learner(self.train, **self.parameters | parameters)

    def check(self, spare: Callable[[int], LearnerEnv]) -> None:
        """Fail early, if possible. `spare(steps)` makes an environment that is not scored."""

    def run(self, env: LearnerEnv, seed: int) -> None:
        """Train until `env` has no pulls left."""
        steps = env.pulls_left
        try:
            with seeded_globals(seed), _one_torch_thread(), suppress(BudgetSpent):
                self.train(env, steps, seed, **self.parameters)
        except (Exception, SystemExit) as error:
            form = "" if env.pulls_left < steps else " (it is called as train(env, steps, seed))"
            raise ValueError(
                f"{self} raised {type(error).__name__} after {steps - env.pulls_left:,} of "
                f"{steps:,} pulls: {error}{form if isinstance(error, TypeError) else ''}"
            ) from error
        if env.pulls_left:
            raise ValueError(
                f"{self} stopped after {steps - env.pulls_left:,} of {steps:,} pulls. It must go "
                "on stepping the environment that it is given, and is stopped when it has enough"
            )

    def __repr__(self) -> str:
        train, given = self.train, self.parameters
        if isinstance(train, partial) and not train.args:
            given = train.keywords | given
            train = train.func
        name = getattr(train, "__name__", type(train).__name__)
        named = ", ".join(f"{key}={as_text(value)}" for key, value in sorted(given.items()))
        return f"{name}({named})" if named else name


@contextmanager
def _one_torch_thread() -> Iterator[None]:
    """That is faster for tiny networks, and gives the same sums on every machine."""
    if (torch := sys.modules.get("torch")) is None:
        yield
        return
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(threads)


def as_text(value: Any) -> str:
    """Describe a setting alike in every process: never by its address."""
    value = checks.plain(value)
    if value is None or isinstance(value, int | float | str):
        return repr(value)
    if isinstance(value, dict):
        return f"{{{', '.join(sorted(f'{as_text(k)}: {as_text(v)}' for k, v in value.items()))}}}"
    if isinstance(value, list | tuple):
        items = ", ".join(map(as_text, value))
        return f"({items})" if isinstance(value, tuple) else f"[{items}]"
    if inspect.isclass(value):
        return value.__name__
    arguments = [value.args, value.keywords] if isinstance(value, partial) else value
    contents = digest([code_digest(value), arguments, getattr(value, "__dict__", None)])
    return f"{getattr(value, '__name__', type(value).__name__)}#{contents[:8]}"
