"""Any training loop as an entry of an experiment."""

import inspect
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from typing import Any

from bandit_common import checks
from bandit_common.global_state import seeded_globals
from gym_bandits.engines.learners.env import SEVERAL_SLOTS, LearnerEnv
from gym_bandits.engines.learners.run import OTHER_PROCESSES, BudgetSpent, Run
from gym_bandits.engines.learners.script import Script
from gym_bandits.engines.user_code.records import code_digest, digest


class Learner:
    """A training loop or script as an entry of `compare`, `sweep`, `scan` or `diagnose`.

    Each run calls `train(env, steps, seed, **parameters)` with a Gymnasium environment, of which
    `gym.make(env.spec.id)` makes more copies. The first `steps` pulls on all of them are scored,
    and the next call of `step` ends the function. If it returns sooner, the run is made again with
    a larger `steps`. Python's, NumPy's and torch's global generators are seeded with `seed`.

    In place of a function, give a script's command, with `{env}`, `{steps}`, `{seed}` and any
    parameters in braces: `Learner("ppo.py --env-id {env} --total-timesteps {steps}")`.

    >>> from gym_bandits import compare
    >>> def train(env, steps, seed):
    ...     env.reset(seed=seed)
    ...     while True:
    ...         env.step(0)
    >>> result = compare("Bandit10-v0", [Learner(train)], runs=2, steps=5)
    >>> float(result["train"].pulls[0])
    5.0
    """

    def __init__(self, train: Callable[..., object] | str, /, **parameters: Any) -> None:
        train = Script(train) if isinstance(train, str) else train
        if not callable(train) or inspect.isclass(train):
            raise ValueError(
                "Learner takes a function train(env, steps, seed) or a script's command, "
                f"not {train!r:.200}"
            )
        self.train, self.parameters = train, parameters

    def varied(self, **parameters: Any) -> "Learner":
        """Return a learner with some parameters changed."""
        return Learner(self.train, **self.parameters | parameters)

    def check(self, spare: Callable[[int], Run]) -> None:
        """Fail early, if possible. `spare(steps)` makes a run that is not scored."""
        if isinstance(self.train, Script):
            self.train.check(self.parameters)

    def run(self, run: Run, steps: int) -> None:
        """Train for `steps`, or until `run` has its pulls."""
        env, is_script = LearnerEnv(run), isinstance(self.train, Script)
        made = [] if is_script else [env]

        def make(render_mode: str | None = None) -> LearnerEnv:
            made.append(LearnerEnv(run) if made else env)  # a script's first is the run's own
            return made[-1]

        try:
            with (
                seeded_globals(run.seed),
                _one_torch_thread(),
                run.registered(make) as env.spec,
                suppress(BudgetSpent),
            ):
                self.train(env, steps, run.seed, **self.parameters)
        except (Exception, SystemExit) as error:
            advice = ""
            if isinstance(error, EOFError | ConnectionError):  # as when its worker dies
                advice = f". {OTHER_PROCESSES}"
            elif isinstance(error, FileNotFoundError) and is_script:
                advice = ". It runs in a copy of the folder's small files; give others by full path"
            elif isinstance(error, TypeError) and not (run.touched or is_script):
                advice = " (it is called as train(env, steps, seed))"
            raise ValueError(
                f"{self} raised {type(error).__name__} after {run.pulls:,} of {run.steps:,} pulls: "
                f"{error}{advice}"
            ) from error
        if any(each.seeded_as_slots for each in made):
            raise ValueError(f"{self}: {SEVERAL_SLOTS}")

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
