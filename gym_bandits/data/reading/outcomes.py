"""From the numbers in a row to its trials, the sum of its rewards and their spread."""

from typing import Any

import numpy as np
import pandas as pd

from bandit_agents.numerics.selection import Floats
from gym_bandits.data.reading import vocabulary as usual
from gym_bandits.data.reading.options import Reading, TableError
from gym_bandits.data.table import ratio


def successes(
    rows: "pd.Index[Any]", values: Floats, signs: list[str], columns: dict[str, str]
) -> Floats:
    """Return a chunk's successes. Percentages are shares of the trials."""
    (trials, counted), name = values[:2], columns["successes"]
    if signs[0] or signs[1] not in ("", "%"):
        raise TableError(
            f"{columns['trials'] if signs[0] else name} is in {signs[0] or signs[1]}, so it is no "
            "count. Totals do not show how much amounts vary: those need a row for each visitor"
        )
    if usual.spread_in(name) or usual.words(name) & {"revenue", "price"}:
        raise TableError(
            f"{name} is no count of successes. Amounts need a row for each visitor, a count of "
            "successes with their --value, or a --mean and a --std"
        )
    if usual.names_failures(columns["trials"]):
        raise TableError(f"{columns['trials']!r} counts only failures; add a column of all trials")
    counted = counted * trials if signs[1] else counted
    may_be_a_rate = usual.names_a_mean(name) or usual.gist(name) == "conversion"
    if not signs[1] and (usual.names_a_rate(name) or (may_be_a_rate and (counted % 1).any())):
        raise TableError(f"{name} looks like a rate; give counts, or write it as 3.2%")
    if (counted > trials).any():
        i = (counted > trials).argmax()
        raise TableError(
            f"row {rows[i]}: more successes ({counted[i]:,.12g}) than trials ({trials[i]:,.0f})"
        )
    return np.asarray(counted)


def worth_of(name: str) -> str:
    """Say what a column of money in a table of totals is given for.

    >>> [worth_of(name) for name in ("Unit price", "AOV", "revenue per visitor", "Conv. value")]
    ['success', 'average success', 'trial', 'row']
    """
    words, per = usual.words(name), usual.phrase(name).partition(" per ")[2]
    if words & {"arpu", "rpv"} or f"{per}s" in usual.TRIALS:
        return "trial"
    if "aov" in words or usual.names_a_mean(name):
        return "average success"
    return "row" if words & (usual.TAKINGS | {"conv"}) and not per else "success"


def fields(numbers: dict[str, Floats], columns: dict[str, str], reading: Reading) -> dict[str, Any]:
    """Return the fields of a `Table` that hold its outcomes. `numbers` has each part's column."""
    n, value = numbers.get("trials"), numbers.get("value")
    if n is None:
        return {"rewards": numbers["reward"] if value is None else numbers["reward"] * value}
    if "mean" in numbers:
        spread, kind = numbers["std"], usual.spread_in(columns["std"])
        variance = spread if kind == "variance" else spread**2 * (n if kind == "se" else 1)
        return {"sizes": n, "rewards": n * numbers["mean"], "squares": (n - 1).clip(0) * variance}
    won = numbers["successes"]
    if value is None:
        return {"sizes": n, "rewards": won}
    worth = worth_of(columns["value"])
    if worth != "success" and not reading.rough_value:
        raise TableError(
            f"--value takes the fixed price of one success, but {columns['value']!r} is a total or "
            "an average, which hides how much orders vary. Name a column of prices, or give a row "
            "for each visitor, or each arm's count, mean and std"
        )
    prices = {"row": ratio(value, won), "trial": ratio(value * n, won)}.get(worth, value)
    squares = prices**2 * won * (1 - ratio(won, n))
    return {"sizes": n, "rewards": won * prices, "squares": squares, "prices": prices}


def description(columns: dict[str, str], reading: Reading) -> str:
    """Name the outcome in the table's own words."""
    name = columns.get("successes") or columns.get("mean") or columns["reward"]
    if kind := event_kind(name, reading):
        name = f"{name}={kind}"
    return f"{name} × {columns['value']}" if "value" in columns else name


def event_kind(column: str, reading: Reading) -> str | None:
    """Return the "purchase" of --reward event=purchase, unless all of that is the column's name."""
    if reading.reward is None or usual.key(column) == usual.key(reading.reward):
        return None
    return reading.reward.partition("=")[2].strip()
