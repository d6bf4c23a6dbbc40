"""Finding a table's periods, and noticing totals that run on from one to the next."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse import csgraph

from gym_bandits.data.reading import vocabulary as usual
from gym_bandits.data.reading.options import Reading, TableError
from gym_bandits.data.reading.times import label_orders
from gym_bandits.data.table import Column, Rival, Table, listed

MAX_ARMS, MAX_CELLS = 1_000, 5_000_000

_STEADY = 0.9  # the share of steps that must grow, since a long export may hold a correction


def with_periods(table: Table) -> Table:
    """Compare the arms within the table's dates, and within any other period that was named."""
    named = table.period
    found = [] if named and named.is_time else _time_columns(table)
    period = named or next(iter(found), None)
    if period is None:
        return table
    for column in found:
        period = _crossed(period, column)
    k = len(table.names)
    if k > MAX_ARMS or k * len(period.labels) > MAX_CELLS:
        if named:
            raise TableError(
                f"--period takes up to {MAX_ARMS:,} arms, and {MAX_CELLS:,} arms × periods"
            )
        return table
    if not named and table.sizes is None and 2 * len(period.labels) > len(table.arms):
        return table  # the events are too few to meet in a period
    others = [column for column in table.others if all(column is not each for each in found)]
    return replace(
        table, period=period, others=others, columns=table.columns | {"period": period.name}
    )


def _time_columns(table: Table) -> list[Column]:
    """Return one column of dates, and the columns such as hour or week that count periods."""
    events, one_row_each = table.sizes is None, len(table.arms) == len(table.names)
    times = [
        column
        for column in table.others
        if column.is_time
        and len(column.labels) > 1
        and "" not in column.labels
        and not ((events or one_row_each) and usual.follows_the_trial(column.name))
    ]
    dates = sorted((c for c in times if c.dated), key=lambda c: not usual.plainly_a_time(c.name))
    # Among events, an hour or a time comes round again each day, or is a duration.
    shortest = usual.time_rank("batch" if events else "time")
    counters = [c for c in times if not c.dated and usual.time_rank(c.name) <= shortest]
    return dates[:1] + sorted(counters, key=lambda c: usual.time_rank(c.name))


def _crossed(first: Column, second: Column) -> Column:
    size = len(second.labels)
    codes, pairs = pd.factorize(first.codes.astype(np.int64) * size + second.codes)
    if len(pairs) in (len(first.labels), size):  # one of them tells the other
        return first if len(pairs) == len(first.labels) else second
    labels = [f"{first.labels[pair // size]} {second.labels[pair % size]}" for pair in pairs]
    return Column(f"{first.name} and {second.name}", labels, codes, [], is_time=True)


def side_by_side(table: Table) -> Table:
    """Keep the period if there are several, and if they link every arm to the others."""
    if table.period is None:
        return table
    ran = table.cells(table.period).trials > 0
    groups = csgraph.connected_components(ran.T @ ran.astype(float), directed=False)[1]
    largest = int(table.trials.argmax())
    apart = np.flatnonzero((table.trials > 0) & (groups != groups[largest]))
    if len(apart):
        table.doubt(
            f"{listed(table.names[i] for i in apart)} never ran in the same {table.period.name} as "
            f"{table.names[largest]!r}, so their times differ as well as the arms. Run them side "
            "by side, or delete that column if it does not say when the trials were made."
        )
    return _undated(table) if len(apart) or len(table.period.labels) == 1 else table


def _undated(table: Table) -> Table:
    columns = {part: name for part, name in table.columns.items() if part != "period"}
    return replace(table, period=None, columns=columns)


def without_running_totals(table: Table, reading: Reading, segments: list[Column]) -> Table:
    """Totals that only grow have two fair readings: the likelier one, and its rival."""
    if table.sizes is None or reading.totals == "separate" or len(table.arms) == len(table.names):
        return table
    along = f" along {table.period.name!r}" if table.period else ""
    keys = [table.arms, *(column.codes for column in segments)]
    for order in _orders(table):
        rows = pd.DataFrame({"n": table.sizes, "sum": table.rewards}).iloc[order]
        series = rows.groupby([key[order] for key in keys])
        if _grows(table, steps := series.diff().dropna()):
            break
    else:
        if reading.totals == "running":
            raise TableError(
                f"the totals do not keep growing{along}, so they are no running totals"
            )
        return table
    running = True
    if reading.totals is None:
        # Two or three periods often grow by chance, but seldom by large and even steps.
        even = series["n"].first().max() / 2 <= steps["n"].min() >= steps["n"].max() / 2
        running = bool(series.size().max() > (2 if even else 3))
        question = (
            f"each arm's totals only grow{along}, and the verdict depends on why. Add --totals "
            "running if each row includes the earlier ones, or --totals separate if it does not."
        )
        table.rivals.append(Rival({"totals": "separate" if running else "running"}, question))
    if not running:
        table.notes.append(f"The totals grow{along}, but were added up; see --totals.")
        return table
    table.notes.append(f"The totals grow{along}, so only the last ones count; see --totals.")
    return _undated(table).take(np.sort(series.tail(1).index))


def _orders(table: Table) -> list[Any]:
    """Return each way to put the rows in the order of time. A period's may run either way."""
    rows = np.arange(len(table.arms))
    if table.period is None:  # segments that are listed by size also grow, from the bottom up
        measures = all(usual.names_a_measure(column.name) for column in table.others)
        return [rows, rows[::-1]] if measures else [rows]
    times = [order[table.period.codes] for order in label_orders(table.period)]
    return [np.lexsort([way * rows, each]) for each in times for way in (1, -1)]


def _grows(table: Table, steps: pd.DataFrame) -> bool:
    trials, sums = steps["n"], steps["sum"]
    fitting = trials >= 0
    if table.binary:  # late successes may still come when the trials have ended
        fitting &= (sums >= 0) & ((sums <= trials) | (trials == 0))
    elif table.rewards.min() >= 0:
        fitting &= sums >= 0
    return bool(len(steps) and fitting.mean() >= _STEADY and (trials > 0).mean() > 0.5)
