"""Environments from a user's distributions, or from labelled data."""

from collections.abc import Iterable, Sequence
from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium.envs.registration import EnvSpec
from numpy.typing import NDArray

from bandit_common import checks
from gym_bandits.envs.contextual import LARGEST_FEATURE
from gym_bandits.envs.sharing import Shared
from gym_bandits.envs.table import ENTRY_POINT, VECTOR_ENTRY_POINT

_NUMBERS = ("boolean", "integer", "floating", "mixed-integer-float", "decimal", "empty")


def env_from_distributions(
    distributions: Iterable[Any],
    *,
    arm_names: Sequence[str] | None = None,
    render_mode: str | None = None,
) -> gym.Env[Any, Any]:
    """Build an environment with one SciPy distribution for each arm, and a time limit of 1,000.

    >>> from scipy import stats
    >>> env_from_distributions([stats.t(3, loc=1), stats.poisson(2)]).unwrapped.means.tolist()
    [1.0, 2.0]
    """
    if not isinstance(distributions, Iterable) or not (listed := Shared(distributions)):
        raise ValueError(f"distributions must be a list, one for each arm, not {distributions!r}")
    kwargs = {"model": "distribution", "distributions": listed, "arm_names": arm_names}
    return gym.make(_spec("BanditFromDistributions-v0", 1000, kwargs), render_mode=render_mode)


def env_from_labels(
    X: Any, y: Any, *, passes: int = 1, render_mode: str | None = None
) -> gym.Env[Any, Any]:
    """Build a contextual bandit from classification data: guess the label, and earn 1 if right.

    The arms are the labels, sorted if they can be, and `env.unwrapped.arm_names` names them.
    Each pass shows the rows in a new order, drawn from the seed.

    Args:
        X: An array or DataFrame of numbers, with a row for each example.
        y: Each row's label, of any type, or the name of the column of `X` that holds it.
        passes: The time limit, in passes, which no experiment exceeds. From the second pass on, an
            agent can earn by recalling labels.

    >>> env_from_labels([[0.1], [0.9], [0.8]], ["low", "high", "high"]).unwrapped.arm_names
    ('high', 'low')
    """
    import pandas as pd

    if isinstance(y, str) and isinstance(X, pd.DataFrame):
        label = checks.one_of("column", y, map(str, X.columns))
        X, y = X.drop(columns=label), X[label]
    features, (arms, names) = _features(X), _labels(y)
    if len(arms) != len(features):
        raise ValueError(f"X has {len(features):,} rows, but y has {len(arms):,} labels")
    data, passes = Shared((features, arms)), checks.integer("passes", passes, 1, checks.MAX_STEPS)
    kwargs = {"model": "labelled", "k": len(names), "data": data, "arm_names": names}
    kwargs |= {"passes": passes} if passes > 1 else {}
    spec = _spec("BanditFromLabels-v0", passes * len(arms), kwargs)
    env = gym.make(spec, render_mode=render_mode)
    if isinstance(X, pd.DataFrame):
        env.unwrapped.metadata |= {"columns": tuple(map(str, X.columns))}
    return env


def _spec(name: str, steps: int, kwargs: dict[str, Any]) -> EnvSpec:
    vector = VECTOR_ENTRY_POINT
    return EnvSpec(
        name, ENTRY_POINT, max_episode_steps=steps, kwargs=kwargs, vector_entry_point=vector
    )


def _features(X: Any) -> NDArray[np.float32]:
    import pandas as pd

    if hasattr(X, "toarray"):
        raise ValueError("X is a sparse matrix; pass X.toarray()")
    if not isinstance(X, pd.DataFrame):
        # As objects, so that one text cell does not turn every number into text.
        X = np.asarray(X, dtype=None if hasattr(X, "__array__") else object)
    if X.ndim != 2 or X.size == 0:
        raise ValueError(
            f"X must have a row of equally many features for each example, not the shape {X.shape}"
        )
    table = pd.DataFrame(X, copy=False)
    for name, column in table.items():
        kind = pd.api.types.infer_dtype(column)
        if kind not in _NUMBERS:
            raise ValueError(
                f"column {name!r} of X holds {kind} values, such as {column.iloc[0]!r:.50}, and "
                "features must be numbers. Drop it, or encode it with pandas.get_dummies."
            )
    with np.errstate(over="ignore"):
        features = np.array(table.to_numpy(np.float32, na_value=np.nan), order="C")
    if not (finite := np.isfinite(features)).all():
        row, place = divmod(int(finite.argmin()), features.shape[1])
        raise ValueError(
            f"column {table.columns[place]!r} of X is {table.iloc[row, place]} in row {row} "
            f"(from 0), and a feature must be a number within ±{LARGEST_FEATURE:.1e}. "
            "Fill or drop such rows."
        )
    return features


def _labels(y: Any) -> tuple[NDArray[np.int64], list[str]]:
    """Return each row's arm, and the arms' names."""
    import pandas as pd

    if getattr(y, "shape", ())[1:] == (1,):
        y = np.asarray(y)[:, 0]
    message = f"y must hold one label for each row, not {y!r:.100}"
    if getattr(y, "ndim", 1) != 1 or not pd.api.types.is_list_like(y):
        raise ValueError(message)
    try:
        arms, labels = pd.factorize(pd.Series(y))
    except TypeError:  # such as a list for each row
        raise ValueError(message) from None
    if arms.min(initial=0) < 0:
        raise ValueError(f"y has no label in row {arms.argmin()} (from 0). Fill or drop such rows.")
    if len(labels) < 2:
        raise ValueError(f"y must hold at least two different labels, not {len(labels)}")
    try:
        order = labels.argsort()
    except TypeError:  # labels that cannot be compared stay in the order of their first rows
        order = np.arange(len(labels))
    return order.argsort()[arms].astype(np.int64), [str(label) for label in labels[order]]
