"""`replay`: scoring agents that learn, on a log."""

import dataclasses
import math
from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats

from bandit_agents import Chooser
from bandit_agents.numerics.selection import Floats
from bandit_common import checks
from gym_bandits.data import posteriors
from gym_bandits.data.logs import checks as log_checks
from gym_bandits.data.logs.choosers import Replayer, to_read
from gym_bandits.data.logs.engine import ENGINES, Agents, LogTestbed, is_built_in, labelled, play
from gym_bandits.data.reading.options import Data, Reading
from gym_bandits.data.table import Table
from gym_bandits.engines.players import Player

_SLIGHTED = 0.01  # the share of a uniform log that thinning may fall short of
_FEW_PULLS = 10  # for each arm
_SHUFFLES_FOR_LUCK = 30
_COST_OF_PYTHON = 500  # an event counts as so many, for an agent that is never compiled

Passes = dict[str, Any]  # each column of `ReplayTracker`, with a value for each pass


def replay(
    data: Data,
    agents: Agents,
    *,
    runs: int | None = None,
    seed: int = 0,
    features: str | Sequence[str] | None = None,
    propensity: str | None = None,
    lower_is_better: bool | None = None,
    arm: str | None = None,
    reward: str | None = None,
    value: str | None = None,
    person: str | None = None,
    where: Mapping[str, Any] | None = None,
    missing: str | None = None,
    wide: bool = False,
    decimal: str | None = None,
    encoding: str | None = None,
    engine: str = "auto",
    progress: bool = False,
) -> pd.DataFrame:
    """Estimate each agent's reward per pull from a log of events, in the order of its time column.

    An agent uses about 1/k of a uniform log's events. Return its `mean_reward`, a 95% interval
    (`low`, `high`) and `events_used`, averaged over `runs` passes: 20 by default, and fewer for
    logs of over 100,000 events, or 200 for an agent that needs Python. More passes, over the
    shuffled log, serve the interval. A `Chooser` starts each pass as it now is, and never changes.

    Args:
        features: The columns of each event's context, for contextual agents. A chooser's fields
            need not be named.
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
        value=value,
        person=person,
        decimal=decimal,
        encoding=encoding,
        missing=missing,
        where=where,
        wide=wide,
        lower_is_better=lower_is_better,
        propensity=propensity,
        **to_read(entries.values(), features),
        events_for="replay",
    )
    table = log_checks.read_log(data, reading)
    kept = _kept(table)
    log_checks.check_unsorted(table)
    if len(kept):
        log_checks.check_thinned(table, kept)
    else:
        log_checks.check_uniform(table)
    # The order of the arms is all the same to a built-in agent, but for the numbers of a seed.
    if len(kept) or table.features is not None or not all(map(is_built_in, entries.values())):
        table = _by_their_numbers(table)
    events, k = len(table.arms), len(table.names)
    for label, entry in entries.items():
        if isinstance(entry, Chooser):
            entries[label] = Replayer(entry, table)
            if learned := entry.agent.t:
                table.notes.append(
                    f"{label} starts from {learned:,} rewards, which must not be this log's."
                )

    def passes(player: Player, least_shuffles: int = 5) -> tuple[int, int]:
        work = events * (1 if player.compilable else _COST_OF_PYTHON)
        shuffles = max(least_shuffles, min(100, 5_000_000 // work))
        return runs or max(1, min(20, 2_000_000 // work)), shuffles

    scorer, testbed = Scorer(table), LogTestbed(table, kept, seed)
    if (pulls := testbed.facts["horizon"]) < _FEW_PULLS * k:
        table.warn(f"an agent gets too few pulls to learn {k:,} arms: about {pulls:,}.")
    played = play(testbed, entries, passes, engine, progress)
    # One pass tells little of an agent whose first few rewards decide the rest.
    few = [each for each in played if len(each.shuffled["events_used"]) < _SHUFFLES_FOR_LUCK]
    early = {each.label: entries[each.label] for each in few if stops_early(each.shuffled)}
    if early:
        more = partial(passes, least_shuffles=_SHUFFLES_FOR_LUCK)
        again = play(testbed, early, more, engine, progress)
        played = [*{each.label: each for each in (*played, *again)}.values()]
    rows = [
        {"label": each.label, "engine": each.engine} | scorer.score(each.in_order, each.shuffled)
        for each in played
    ]
    frame = pd.DataFrame(rows).sort_values(
        "mean_reward", ascending=table.lower_is_better, kind="stable", ignore_index=True
    )
    notes = table.notes + [f"{each.label} picked {each.picked}." for each in played if each.picked]
    if len(rows) > 1 and frame["low"].max() <= frame["high"].min():
        notes.append(
            "Warning: all the intervals overlap; the log is too thin to rank these agents."
        )
    frame.attrs = {
        "events": events,
        "k": k,
        "runs": max(len(each.in_order["events_used"]) for each in played),
        "arms": table.names,
        "log_mean": float(table.rewards.mean()),
        "outcome": table.outcome,
        "lower_is_better": table.lower_is_better,
        "columns": table.columns,
        "notes": notes,
    }
    return frame


def _by_their_numbers(table: Table) -> Table:
    """An agent that was written for arms 0, 1, ... must meet them under those numbers."""
    numbers = table.numbers()
    if numbers is None:
        return table
    order = np.argsort(numbers)
    ranks = np.argsort(order).astype(np.int32)
    return dataclasses.replace(table, names=[table.names[i] for i in order], arms=ranks[table.arms])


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


def stops_early(passes: Passes) -> bool:
    """Say whether, in every pass, the agent keeps to one arm after the first tenth."""
    return bool((passes["last_switch"] < passes["events_used"] / 10).all())


class Scorer:
    """Scores are in the table's own units, even where lower is better."""

    def __init__(self, table: Table) -> None:
        self.table = table
        self.variance = float(table.rewards.var())
        self.least = 0.0 if table.rewards.min() >= 0 else -math.inf
        self.large = self.unseen = 0.0
        if not table.binary:
            self.large = posteriors.large_deviation(
                table.rewards - table.totals.means[0][table.arms]
            )
            self.unseen = posteriors.unseen_reward(table.rewards, self.large, len(table.names))

    def score(self, in_order: Passes, shuffled: Passes) -> dict[str, float]:
        """All passes in order share the log's luck, which can decide a greedy agent's whole run.

        Passes over the shuffled log average that luck out. The interval holds the one about the
        mean of each kind.
        """
        mean, low, high = self._one_pass(in_order)
        centre, below, above = self._one_pass(shuffled)
        means = shuffled["mean_reward"]
        doubt = stats.t.ppf(0.975, len(means) - 1) * means.std(ddof=1) / math.sqrt(len(means))
        # An agent that stops exploring may settle on a poor arm more rarely than the passes show.
        settles = np.mean(
            (shuffled["last_switch"] > 0) & (shuffled["last_switch"] < shuffled["events_used"] / 2)
        )
        arms = self.table.totals.means[0]
        worst = (arms.max() if self.table.lower_is_better else arms.min()) - centre
        unseen = 3 / len(means) * worst if settles > 0.9 else 0.0
        below = centre - math.hypot(centre - below, doubt, min(unseen, 0))
        above = centre + math.hypot(above - centre, doubt, max(unseen, 0))
        return {
            "mean_reward": mean,
            "low": max(min(low, below), self.least),
            "high": min(max(high, above), 1 if self.table.binary else math.inf),
            "events_used": float(in_order["events_used"].mean()),
        }

    def _one_pass(self, passes: Passes) -> tuple[float, float, float]:
        """Return the passes' mean, and the interval that the rewards of one pass give it."""
        used = passes["events_used"]
        if not used.any():
            raise ValueError(f"{self.table.source}: no event of the log matched an agent's choice")
        n = float(used.mean())
        mean = float(self.table.as_rewards(used @ passes["mean_reward"] / used.sum()))
        if self.table.binary:  # Wilson's interval, which holds with few successes or none
            z = float(stats.norm.ppf(0.975))
            centre = (n * mean + z * z / 2) / (n + z * z)
            reach = z * math.sqrt(max(0.0, n * mean * (1 - mean)) + z * z / 4) / (n + z * z)
            low, high = centre - reach, centre + reach
        else:
            squares = passes["squared_deviations"].mean() + self.variance
            ends = posteriors.interval_of_means(max(n, 1), mean, squares, self.large, self.unseen)
            low, high = map(float, ends)
        return mean, min(low, mean), max(high, mean)
