"""`replay`: scoring agents that learn, on a log."""

import dataclasses
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from bandit_agents import Agent
from bandit_agents.numerics.selection import Floats
from bandit_common import checks
from gym_bandits.data.checks import groups as pooling
from gym_bandits.data.logs import checks as log_checks
from gym_bandits.data.logs.logged import LogTestbed
from gym_bandits.data.logs.scores import Scorer
from gym_bandits.data.reading.options import Data, Reading, column_list
from gym_bandits.data.reading.reader import read_table
from gym_bandits.data.table import Table
from gym_bandits.engines.contenders import Agents, contender, labelled
from gym_bandits.engines.jobs import ENGINES, FinishedRuns, Job
from gym_bandits.engines.scheduling import Scheduler

_SLIGHTED = 0.01  # the share of a uniform log that thinning may fall short of
_FEW_PULLS = 10  # for each arm


def replay(
    data: Data,
    agents: Agents,
    *,
    runs: int | None = None,
    seed: int = 0,
    features: str | Sequence[str] | None = None,
    propensity: str | None = None,
    lower_is_better: bool = False,
    arm: str | None = None,
    reward: str | None = None,
    where: Mapping[str, Any] | None = None,
    missing: str | None = None,
    wide: bool = False,
    decimal: str | None = None,
    encoding: str | None = None,
    engine: str = "auto",
    progress: bool = False,
) -> pd.DataFrame:
    """Estimate each agent's reward per pull from a log of events, taken in the order given.

    An agent uses about 1/k of a uniform log's events. Return its `mean_reward`, a 95% interval
    (`low`, `high`) and `events_used`, averaged over `runs` passes: 20 by default, and fewer for
    logs of over a million events. More passes, over the shuffled log, serve the interval.

    Args:
        features: The columns of each event's context, for contextual agents.
        propensity: For a log that was not uniform, the column with the probability with which
            each row's arm was chosen.

    See `env_from_data` for the other arguments.
    """
    entries = labelled(agents)
    seed = checks.integer("seed", seed, 0, checks.MAX_SEED)
    checks.one_of("engine", engine, ENGINES)
    if runs is not None:
        runs = checks.integer("runs", runs, 1, checks.MAX_RUNS)
    reading = Reading(
        arm=arm,
        reward=reward,
        decimal=decimal,
        encoding=encoding,
        missing=missing,
        where=where,
        wide=wide,
        lower_is_better=lower_is_better,
        propensity=propensity,
        features=column_list(features),
        events_for="replay",
    )
    table = _checked_log(read_table(data, reading))
    events, k = len(table.arms), len(table.names)
    runs = runs or max(1, min(20, 20_000_000 // events))
    shuffles = max(10, min(100, 30_000_000 // events))
    scorer, testbed = Scorer(table), LogTestbed(table, _kept(table), seed)
    if (pulls := testbed.facts["horizon"]) < _FEW_PULLS * k:
        table.warn(f"an agent gets too few pulls to learn {k:,} arms: about {pulls:,}.")
    players = [contender(*item, testbed) for item in entries.items()]
    passes = []
    for player in players:
        contexts = _looks_at_contexts(player.template)
        job = Job(testbed.variant(contexts, shuffled=False), player, engine)
        # Python has had its say, if the first job fell back to it.
        again = Job(
            testbed.variant(contexts, shuffled=True),
            player,
            engine if job.engine == "compiled" else "python",
        )
        passes.append((FinishedRuns(job, runs), FinishedRuns(again, shuffles)))
    Scheduler(progress=progress).finish([each for pair in passes for each in pair])
    rows = [
        {"label": first.job.player.label, "engine": first.job.engine}
        | scorer.score(first.totals(), second.totals())
        for first, second in passes
    ]
    frame = pd.DataFrame(rows).sort_values(
        "mean_reward", ascending=lower_is_better, kind="stable", ignore_index=True
    )
    notes = table.notes + [f"{p.label} picked {p.description}." for p in players if p.picked]
    if len(rows) > 1 and frame["low"].max() <= frame["high"].min():
        notes.append(
            "Warning: all the intervals overlap; the log is too thin to rank these agents."
        )
    frame.attrs = {
        "events": events,
        "k": k,
        "runs": runs,
        "arms": table.names,
        "log_mean": float(table.rewards.mean()),
        "lower_is_better": table.lower_is_better,
        "columns": table.columns,
        "notes": notes,
    }
    return frame


def _checked_log(table: Table) -> Table:
    log_checks.check_unsorted(table)
    log_checks.check_time(table)
    if table.propensities is None:
        log_checks.check_uniform(table)
    else:
        log_checks.check_propensities(table)
    if table.propensities is None and table.features is None:
        pooling.check(table, replayed=True)
        return table
    numbers = table.numbers()
    if numbers is None:
        return table
    # An agent that was written for arms 0, 1, ... must meet them under those numbers.
    order = np.argsort(numbers)
    ranks = np.argsort(order).astype(np.int32)
    return dataclasses.replace(table, names=[table.names[i] for i in order], arms=ranks[table.arms])


def _looks_at_contexts(agent: Any) -> bool:
    return not isinstance(agent, Agent) or type(agent).act is not Agent.act


def _kept(table: Table) -> Floats:
    """Return each event's chance to count, c/propensity, which leaves every arm the chance c.

    The least propensity would be the exact c, but one freak event would then waste the log.
    """
    if table.propensities is None:
        return np.zeros(0)
    rising = np.sort(table.propensities)
    inverses = (1 / rising).cumsum()
    shortfall = inverses - np.arange(1, len(rising) + 1) / rising
    floor = rising[np.searchsorted(shortfall, _SLIGHTED * inverses[-1], side="right") - 1]
    kept: Floats = np.minimum(1, floor / table.propensities)
    table.notes.append(
        f"Thinned by its propensities, the log is worth {kept.sum():,.0f} uniform events. "
        "`evaluate` uses all of it, for a fixed policy."
    )
    return kept
