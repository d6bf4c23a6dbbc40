"""`env_from_labels`: classification data as a bandit."""

import os
import warnings
from typing import Any

import gymnasium as gym
import numpy as np
import pandas as pd
from numpy.typing import NDArray

from bandit_common import checks
from gym_bandits.data.reading import cells, features
from gym_bandits.data.reading.columns import HIDDEN
from gym_bandits.data.reading.labels import slip_among
from gym_bandits.data.reading.numbers import Numbers, any_number
from gym_bandits.data.reading.options import Reading, TableError, errors_in
from gym_bandits.data.reading.rows import Sieve, refuse_faults
from gym_bandits.envs.builders import spec_of
from gym_bandits.envs.sharing import Shared

MAX_NUMERIC_LABELS = 100

_MIXED = ("mixed", "mixed-integer")
_NUMBERS = ("integer", "floating", "mixed-integer-float", "decimal")


def env_from_labels(
    X: Any,
    y: Any,
    *,
    passes: int = 1,
    decimal: str | None = None,
    encoding: str | None = None,
    render_mode: str | None = None,
) -> gym.Env[Any, Any]:
    """Build a contextual bandit from classification data: guess the label, and earn 1 if right.

    The arms are the labels, sorted if they can be, and `env.unwrapped.arm_names` names them.
    Each pass shows the rows in a new order, drawn from the seed.

    Args:
        X: A DataFrame, an array or the path of a table, with a row for each example. Text and
            gaps become flags, and `env.metadata["columns"]` names the features.
        y: Each row's label, of any type, or the name of the column of `X` that holds it.
        passes: The time limit, in passes, which no experiment exceeds. From the second pass on, an
            agent can earn by recalling labels.
        decimal, encoding: As in `env_from_data`.

    >>> env_from_labels([[0.1], [0.9], [0.8]], ["low", "high", "high"]).unwrapped.arm_names
    ('high', 'low')
    """
    has_names = isinstance(X, str | os.PathLike | pd.DataFrame)
    reading = Reading(wide=True, decimal=decimal, encoding=encoding)
    if isinstance(X, str | os.PathLike):
        with errors_in(os.fspath(X)):
            X, y = _read(X, y, reading)
    else:
        if isinstance(X, pd.DataFrame) and pd.api.types.is_scalar(y):
            place = [*map(str, X)].index(checks.one_of("column", str(y), map(str, X)))
            X, y = X.drop(columns=X.columns[place]), X.iloc[:, place]
        elif isinstance(X, pd.DataFrame) and any(
            c.name == getattr(y, "name", None) and c.equals(y) for _, c in X.items()
        ):
            raise ValueError(f"X still holds the labels, which gives them away. Pass y={y.name!r}")
        X = _as_frame(X, reading)
    (arms, names), table = _labels(y), features.encoded(X)
    if len(arms) != len(X):
        raise ValueError(f"X has {len(X):,} rows, but y has {len(arms):,} labels")
    for warning in table.warnings:
        warnings.warn(warning, stacklevel=2)
    passes = checks.integer("passes", passes, 1, checks.MAX_STEPS)
    data = Shared((table.features, arms))
    kwargs = {"model": "labelled", "k": len(names), "data": data, "arm_names": names}
    kwargs |= {"passes": passes} if passes > 1 else {}
    spec = spec_of("BanditFromLabels-v0", passes * len(arms), kwargs)
    env = gym.make(spec, render_mode=render_mode)
    if has_names:
        env.unwrapped.metadata |= {"columns": tuple(table.names)}
    return env


def _read(path: Any, label: Any, reading: Reading) -> tuple[pd.DataFrame, Any]:
    if not isinstance(label, str):
        raise TableError(f"y must name the column of labels, and not be {label!r:.60}")
    sieve, chunks = Sieve(reading), []
    for header, chunk in cells.chunks(path, reading, several=False):
        refuse_faults(chunk, header, range(len(header.names)))
        chunks.append(sieve.data_rows(chunk, header))
    if not sieve.read:
        raise TableError("there are no rows below the header")
    table, place = pd.concat(chunks), header.position(label)
    labels = features.as_text(table[place]).astype(object)
    if len(lacking := table.index[(labels == "").to_numpy()]):
        raise TableError(f"row {lacking[0]}: the {label} cell is empty. Fill or drop such rows.")
    if (labels == header.names[place].strip()).any():
        raise TableError(f"{label!r} is itself a label. The file needs one row of column names")
    if not np.isnan([any_number(text) for text in labels.unique()]).any():
        _refuse_amounts(labels.nunique())
        numbers = pd.to_numeric(labels, errors="coerce")  # so that 10 comes after 9
        labels = (
            numbers if numbers.nunique() == labels.nunique() and numbers.notna().all() else labels
        )
    # A column without a name holds the row numbers that pandas or R wrote.
    named = {i: n.strip() for i, n in enumerate(header.names) if n.strip() not in ("", HIDDEN)}
    del named[place]
    table = table[list(named)].rename(columns=named)
    return _typed(table, header.separator, reading), labels


def _as_frame(X: Any, reading: Reading) -> pd.DataFrame:
    if hasattr(X, "toarray"):
        raise ValueError("X is a sparse matrix; pass X.toarray()")
    if not isinstance(X, pd.DataFrame):
        # As objects, so that one text cell does not turn every number into text.
        X = np.asarray(X, dtype=None if hasattr(X, "__array__") else object)
    if X.ndim != 2:
        raise ValueError(
            f"X must have a row of equally many features for each example, not the shape {X.shape}"
        )
    return _typed(pd.DataFrame(X, copy=False), None, reading)


def _typed(table: pd.DataFrame, separator: str | None, reading: Reading) -> pd.DataFrame:
    """Read the cells that are text as a log's are: as numbers, if that is what they hold."""
    if table.size == 0:
        raise ValueError(f"X must have rows and features, and has the shape {table.shape}")
    table, numeric = table.copy(deep=False), []
    for i, (_, column) in enumerate(table.items()):
        kind = pd.api.types.infer_dtype(column)
        if kind == "string" or (kind in _MIXED and all(map(pd.api.types.is_scalar, column))):
            if features.is_text(column):
                table.isetitem(i, features.as_text(column).array)
            else:
                numeric.append(i)
    if numeric:
        named = [("feature", str(table.columns[i])) for i in numeric]
        values = Numbers(named, separator, reading.decimal, {}).read(table.iloc[:, numeric], None)
        for i, column in zip(numeric, values, strict=True):
            table.isetitem(i, column)
    return table


def _refuse_amounts(values: int) -> None:
    if values > MAX_NUMERIC_LABELS:
        raise ValueError(
            f"y has {values:,} different numbers, so it looks like an amount and not a label. "
            "Group it, as with pandas.qcut, or if each is a class, give it the dtype 'category'"
        )


def _trimmed(labels: "pd.Series[Any]") -> "pd.Series[Any]":
    if pd.api.types.infer_dtype(labels) != "string":
        return labels
    return labels.str.strip().mask(lambda texts: texts == "")


def _labels(y: Any) -> tuple[NDArray[np.int64], list[str]]:
    """Return each row's arm, and the arms' names."""
    if getattr(y, "shape", ())[1:] == (1,):
        y = np.asarray(y)[:, 0]
    message = f"y must hold one label for each row, not {y!r:.100}"
    if getattr(y, "ndim", 1) != 1 or not pd.api.types.is_list_like(y):
        raise ValueError(message)
    try:
        arms, labels = pd.factorize(_trimmed(pd.Series(y)))
    except TypeError:  # such as a list for each row
        raise ValueError(message) from None
    if arms.min(initial=0) < 0:
        raise ValueError(f"y has no label in row {arms.argmin()} (from 0). Fill or drop such rows.")
    if len(labels) < 2:
        raise ValueError(f"y must hold at least two different labels, not {len(labels)}")
    if pd.api.types.infer_dtype(labels) in _NUMBERS:
        _refuse_amounts(len(labels))
    if len(labels) > max(MAX_NUMERIC_LABELS, 0.9 * len(arms)) and labels.dtype != "category":
        raise ValueError(
            f"y has {len(labels):,} labels for {len(arms):,} rows, so it looks like an id"
        )
    if pd.api.types.infer_dtype(labels) == "string" and (slip := slip_among(labels)):
        raise ValueError(
            f"y has the labels {slip[0]!r} and {slip[1]!r}. Spell them alike, or if they are two "
            "classes, give it the dtype 'category'"
        )
    try:
        order = labels.argsort()
    except TypeError:  # labels that cannot be compared stay in the order of their first rows
        order = np.arange(len(labels))
    return order.argsort()[arms].astype(np.int64), [str(label) for label in labels[order]]
