"""Reading cells as points in time."""

import re
from typing import Any

import numpy as np
import pandas as pd

from bandit_agents.numerics.selection import Floats
from gym_bandits.data.reading import vocabulary as usual
from gym_bandits.data.reading.numbers import distinct
from gym_bandits.data.reading.options import TableError
from gym_bandits.data.table import Column

_YEAR_LAST = r"^\s*(\d\d?)[-/.](\d\d?)[-/.](\d{4}|\d\d)\b,?(.*)"
_FEW_STEPS_BACK = 0.05  # of the rows, as when the hour or the day of the month starts again


def as_times(cells: "pd.Series[Any]") -> Floats:
    """Return two rows of times, as 01/02/2026 has two readings. A cell that is no time is NaN.

    >>> np.diff(as_times(pd.Series(["01/02/2026", "02/02/2026"]))).ravel() / 86_400
    array([31.,  1.])
    """
    if cells.dtype.kind in "iufM":
        return np.tile(_seconds(cells) if cells.dtype.kind == "M" else cells.astype(float), (2, 1))
    codes, distinct_texts = distinct(cells)
    texts, first = pd.Series(distinct_texts, dtype=object), next(filter(None, distinct_texts), "")
    if re.fullmatch(r"[\d ]+(\.\d*)?", first):
        ways = [pd.to_numeric(texts, errors="coerce").to_numpy(np.float64)] * 2
    elif re.match(_YEAR_LAST, first):
        parts = texts.str.extract(_YEAR_LAST)
        days, years = (parts[0].str.zfill(2), parts[1].str.zfill(2)), ("20" + parts[2]).str[-4:]
        ways = [
            _seconds((years + "-" + month + "-" + day + parts[3]).where(month <= "12"))
            for month, day in (days, days[::-1])
        ]
    else:
        ways = [_seconds(texts)] * 2
    return np.array(ways)[:, codes]


def _seconds(cells: "pd.Series[Any]") -> Floats:
    times = pd.to_datetime(cells, format="mixed", errors="coerce", utc=True)
    since = times.dt.tz_localize(None).to_numpy("datetime64[us]") - np.datetime64(0, "us")
    return np.asarray(since / np.timedelta64(1, "s"))


def label_orders(column: Column) -> list[Floats]:
    """Return each fair order in time of a column's labels; failing that, as listed or reversed."""
    ways = [way for way in as_times(pd.Series(column.labels)) if not np.isnan(way).any()]
    steps = np.arange(len(column.labels), dtype=float)
    return sorted(ways, key=np.ptp) or [steps, -steps]


def order_in_time(times: dict[str, tuple[Column, Floats]]) -> tuple[str, Any] | None:
    """Return the column that orders a log and its rows in that order, unless they are so already.

    `times` holds each column of times, with what `as_times` made of it.
    """
    columns = [c for c, ways in times.values() if (np.diff(ways[0]) != 0).any()]
    dates = sorted((c for c in columns if c.dated), key=lambda c: _precedence(c, times[c.name][1]))
    counters = sorted((c for c in columns if not c.dated), key=lambda c: usual.time_rank(c.name))
    if dates:  # only an hour or a clock tells more than a date
        counters = [c for c in counters if usual.gist(c.name) == "hour" or ":" in c.sample[0]]
    keys = dates[:1] + [c for c in counters if not np.isnan(times[c.name][1]).all()]
    if not keys:
        return None
    name, ways, ranks = keys[0].name, times[keys[0].name][1], []
    unread = np.isnan(ways).sum(axis=1)
    for way in np.flatnonzero(unread == unread.min()):
        known = ~np.isnan(ways[way])
        rank = _ranks([times[column.name][1][way, known] for column in keys])
        back, forward = np.mean(np.diff(rank) < 0), np.mean(np.diff(rank) > 0)
        if back == 0 or (not dates and back < min(_FEW_STEPS_BACK, forward)):
            return None
        if forward == 0:
            return name, np.arange(len(known))[::-1]
        ranks.append(rank)
    if unread.min():
        raise TableError(
            f"the rows are not in the order of {name!r}, and {unread.min():,} of its cells hold "
            "no time to sort them by; fill them in, or delete their rows"
        )
    if not np.array_equal(ranks[0], ranks[-1]):
        raise TableError(
            f"the rows are not in the order of {name!r}, whose dates may have the day or the "
            "month first; write them as 2026-01-31"
        )
    # The file's order is not that of time, so it must not settle ties either.
    return name, np.lexsort([np.random.default_rng(0).random(len(ranks[0])), ranks[0]])


def _precedence(column: Column, ways: Floats) -> tuple[bool, int]:
    """A plain name such as date comes before signup date, and then the finer column."""
    return not usual.plainly_a_time(column.name), -len(np.unique(ways[:, :10_000]))


def _ranks(keys: list[Floats]) -> Any:
    ranks = np.zeros(len(keys[0]), np.int64)
    for key in keys:
        values, own = np.unique(key, return_inverse=True)
        ranks = np.unique(ranks * len(values) + own, return_inverse=True)[1] if ranks.any() else own
    return ranks
