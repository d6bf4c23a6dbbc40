"""`evaluate`: scoring a fixed policy on a log that another policy collected."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from bandit_agents.numerics.selection import Floats
from gym_bandits.data import posteriors
from gym_bandits.data.logs import checks as log_checks
from gym_bandits.data.logs.policies import UNIFORM, Policy, policy_of
from gym_bandits.data.logs.predictions import RewardModel
from gym_bandits.data.reading.options import Data, Reading, column_list
from gym_bandits.data.reading.reader import read_table
from gym_bandits.data.reading.rows import listed
from gym_bandits.data.table import Table

_BLOCK_CELLS = 500_000
_NEGLIGIBLE_SHARE = 0.01  # of the policy's choices, on arms that the log never showed
_FEW_EVENTS = 100
_HEAVIEST = 0.01  # this share of the events, up to ten, must not hold a tenth of the weight


def evaluate(
    data: Data,
    policy: Any = UNIFORM,
    *,
    propensity: str | None = None,
    features: str | Sequence[str] | None = None,
    arms: Sequence[Any] | None = None,
    lower_is_better: bool = False,
    arm: str | None = None,
    reward: str | None = None,
    where: Mapping[str, Any] | None = None,
    missing: str | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
) -> pd.DataFrame:
    """Estimate the mean reward that a fixed policy would have earned on a log of events.

    Return the rows `ips`, `snips` and `dr`, with an `estimate` and a 95% interval (`low`, `high`)
    in each. `attrs` holds `effective_events`, (Σw)²/Σw², and the warnings, in `notes`.

    Args:
        policy: "uniform", one arm, a dict of shares, a trained agent, or the name of a column
            with the policy's probability of each row's arm.
        propensity: The column with the probability with which each row's arm was chosen.
        features: The columns of the context, for the agent and for the doubly robust model.
        arms: The arms that an agent's actions 0, 1, ... mean. By default they are the arms with
            those numbers, or else the arms in the order in which the log first shows them.

    See `env_from_data` for the other arguments.

    >>> log = pd.DataFrame({"arm": list("aaab"), "reward": [0, 1, 0, 1]})
    >>> evaluate(log.assign(propensity=[0.75, 0.75, 0.75, 0.25]), "b")["estimate"]["ips"].item()
    1.0
    """
    reading = Reading(
        arm=arm,
        reward=reward,
        decimal=decimal,
        encoding=encoding,
        missing=missing,
        where=where,
        lower_is_better=lower_is_better,
        propensity=propensity,
        features=column_list(features),
        policy=policy if isinstance(policy, str) else None,
        events_for="evaluate",
    )
    table = read_table(data, reading)
    log_checks.check_propensities(table)
    target = policy_of(policy, table, arms)
    weights, errors, predicted = _weighted(table, target)
    if not weights.any():
        raise ValueError(f"{table.source}: the policy would have chosen none of the logged arms")
    rewards, total = table.rewards, weights.sum()
    snips = float(weights @ rewards / total)
    scores = {
        "ips": _score(table, weights, rewards - snips, weights * rewards),
        "snips": _score(
            table, weights, rewards - snips, snips + weights * (rewards - snips) / weights.mean()
        ),
        "dr": _score(table, weights, errors, predicted + weights * errors),
    }
    frame = pd.DataFrame.from_dict(scores, orient="index", columns=["estimate", "low", "high"])
    effective = float(total**2 / (weights @ weights))
    frame.attrs = {
        "policy": target.description,
        "events": len(weights),
        "effective_events": effective,
        "log_mean": float(rewards.mean()),
        "lower_is_better": table.lower_is_better,
        "columns": table.columns,
        "notes": table.notes + _weight_warnings(weights, effective),
    }
    return frame


def _weighted(table: Table, policy: Policy) -> tuple[Floats, Floats, Floats]:
    """Return each event's weight, the model's error on it, and the policy's predicted reward."""
    assert table.propensities is not None
    events, k = len(table.arms), len(table.names)
    width = 1 if table.features is None else len(policy.names) + table.features.shape[1]
    size = max(1, _BLOCK_CELLS // width)
    blocks = [slice(first, min(first + size, events)) for first in range(0, events, size)]
    model = RewardModel(table, blocks, by_arm=policy.chances is not None)
    weights, errors, predicted = np.empty(events), np.empty(events), np.empty(events)
    unseen = np.zeros(len(policy.names) - k)
    for rows in blocks:
        if policy.chances is None:
            assert table.policy is not None
            chances, own = None, table.policy[rows]
        else:
            chances, lost = np.split(policy.chances(rows), [k], axis=1)
            arms = table.arms[rows]
            own = chances[np.arange(len(arms)) % len(chances), arms]
            unseen += lost.mean(axis=0) * len(arms) / events
        weights[rows] = own / table.propensities[rows]
        logged, predicted[rows] = model.predict(rows, chances)
        errors[rows] = table.rewards[rows] - logged
    if unseen.any():
        cause = (
            f"the log never shows {listed(policy.names[k + i] for i in np.flatnonzero(unseen))}, "
            f"where the policy puts {100 * unseen.sum():.3g}% of its choices"
        )
        if unseen.sum() > _NEGLIGIBLE_SHARE:
            raise ValueError(f"{table.source}: {cause}; nothing can be said of what they pay")
        table.warn(f"{cause}.")
    return weights, errors, predicted


def _score(
    table: Table, weights: Floats, noise: Floats, terms: Floats
) -> tuple[float, float, float]:
    """Return the mean of the terms, and its interval. `noise` is what the weights multiply.

    When the heaviest events happened to pay the usual, the terms' own spread is far too small.
    It is therefore at least what the weights would make of the policy's typical noise.
    """
    events, estimate = len(terms), float(terms.mean())
    terms -= estimate
    heavy = float(weights @ weights / weights.sum())
    typical = np.einsum("i,i,i", weights, noise, noise) / weights.sum()
    squares = max(terms @ terms, typical * (weights @ weights)) + heavy**2 * table.rewards.var()
    seen = posteriors.large_deviation(terms)
    large = max(
        seen, heavy * posteriors.large_deviation(table.rewards - table.rewards.mean()), key=abs
    )
    low, high = map(float, posteriors.of_means(events, estimate, squares, large).interval())
    low = max(low, 0) if table.rewards.min() >= 0 else low
    high = min(high, 1) if table.binary else high
    return estimate, min(low, estimate), max(high, estimate)


def _weight_warnings(weights: Floats, effective: float) -> list[str]:
    notes, events, used = [], len(weights), np.count_nonzero(weights)
    few = max(1, min(10, int(_HEAVIEST * used)))
    heaviest = np.partition(weights, -few)[-few:].sum() / weights.sum()
    if used > 20 and (effective < used / 10 or heaviest > 0.1):
        notes.append(
            f"Warning: a few weights dominate. The heaviest {few} of {events:,} events hold "
            f"{heaviest:.1%} of the weight, and all count as {effective:,.0f} effective events. "
            "The intervals may be too narrow."
        )
    elif effective < _FEW_EVENTS:
        notes.append(f"Warning: the estimates rest on only {effective:,.0f} effective events.")
    if abs(weights.mean() - 1) > max(0.05, 4 * weights.std() / math.sqrt(events)):
        notes.append(
            f"Warning: the weights average {weights.mean():.3g}, not 1. Either the propensities "
            "are wrong, or the policy makes choices that the log hardly ever made."
        )
    return notes
