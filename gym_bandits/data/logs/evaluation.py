"""`evaluate`: scoring a fixed policy on a log that another policy collected."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from bandit_agents.numerics.selection import Floats
from gym_bandits.data import posteriors
from gym_bandits.data.logs.checks import read_log
from gym_bandits.data.logs.choosers import to_read
from gym_bandits.data.logs.policies import UNIFORM, Policy, policy_of
from gym_bandits.data.logs.predictions import RewardModel
from gym_bandits.data.reading.options import Data, Reading, column_list
from gym_bandits.data.table import Table, listed

_BLOCK_CELLS = 500_000
_NEGLIGIBLE_SHARE = 0.01  # of the policy's choices, on arms that the log never showed
_MOST_MISS = 0.05  # by which the weights may plainly fail to average 1
_FEW_EVENTS = 100
_HEAVIEST = 0.01  # this share of the events, up to ten, must not hold a tenth of the weight


def evaluate(
    data: Data,
    policy: Any = UNIFORM,
    *,
    propensity: str | None = None,
    features: str | Sequence[str] | None = None,
    arms: Sequence[Any] | None = None,
    available: Sequence[str] | None = None,
    lower_is_better: bool | None = None,
    arm: str | None = None,
    reward: str | None = None,
    value: str | None = None,
    person: str | None = None,
    where: Mapping[str, Any] | None = None,
    missing: str | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
) -> pd.DataFrame:
    """Estimate the mean reward that a fixed policy would have earned on a log of events.

    Return the rows `ips`, `snips` and `dr`, with an `estimate` and a 95% interval (`low`, `high`)
    in each. `attrs` holds `effective_events`, (Σw)²/Σw², and the warnings, in `notes`.

    Args:
        policy: "uniform", one arm, a dict of shares, a trained agent or `Chooser`, or the name
            of a column with the policy's probability of each row's arm.
        propensity: The column with the probability with which each row's arm was chosen.
        features: The columns of the context, for the agent and for the doubly robust model.
            A chooser's fields need not be named.
        arms: The arms that an agent's actions 0, 1, ... mean, unless the log numbers them so.
        available: For each arm in order, a column that is 1 where it was available and else 0 or
            empty. The policy then chooses among the available arms.

    See `env_from_data` for the other arguments.

    >>> log = pd.DataFrame({"arm": list("aaab"), "reward": [0, 1, 0, 1]})
    >>> evaluate(log.assign(propensity=[0.75, 0.75, 0.75, 0.25]), "b")["estimate"]["ips"].item()
    1.0
    """
    reading = Reading(
        arm=arm,
        reward=reward,
        value=value,
        person=person,
        decimal=decimal,
        encoding=encoding,
        missing=missing,
        where=where,
        lower_is_better=lower_is_better,
        propensity=propensity,
        **to_read([policy], features),
        available=column_list(available),
        policy=policy if isinstance(policy, str) else None,
        events_for="evaluate",
    )
    table = read_log(data, reading)
    target = policy_of(policy, table, arms)
    weights, errors, predicted, shares = _weighted(table, target)
    unseen = _unseen_share(table, target, shares)
    if not weights.any():
        raise ValueError(f"{table.source}: the policy would have chosen none of the logged arms")
    rows = _covered(table, weights, shares)
    weights, errors, predicted, rewards = (
        each[rows] for each in (weights, errors, predicted, table.rewards)
    )
    # Choices that the log does not cover may pay as much as any arm, or as little.
    slack = max(unseen, _miss(weights)) * float(np.abs(table.totals.means).max())
    total = weights.sum()
    snips = float(weights @ rewards / total)
    terms = {
        "ips": (rewards - snips, weights * rewards),
        "snips": (rewards - snips, snips + weights * (rewards - snips) / weights.mean()),
        "dr": (errors, predicted + weights * errors),
    }
    scores = {name: _score(table, rows, weights, *each, slack) for name, each in terms.items()}
    frame = pd.DataFrame.from_dict(scores, orient="index", columns=["estimate", "low", "high"])
    effective = float(total**2 / (weights @ weights))
    frame.attrs = {
        "policy": target.description,
        "events": len(weights),
        "effective_events": effective,
        "log_mean": float(rewards.mean()),
        "outcome": table.outcome,
        "lower_is_better": table.lower_is_better,
        "columns": table.columns,
        "notes": table.notes + _weight_warnings(weights, effective),
    }
    return frame


def _weighted(table: Table, policy: Policy) -> tuple[Floats, Floats, Floats, Floats]:
    """Return each event's weight, the model's error on it and the policy's predicted reward; and
    the policy's share of each arm, if it is known."""
    assert table.propensities is not None
    events, k = len(table.arms), len(table.names)
    varying = [each.shape[1] for each in (table.features, table.available) if each is not None]
    width = len(policy.names) + sum(varying) if varying else 1
    size = max(1, _BLOCK_CELLS // width)
    blocks = [slice(first, min(first + size, events)) for first in range(0, events, size)]
    model = RewardModel(table, blocks, by_arm=policy.chances is not None)
    weights, errors, predicted = np.empty(events), np.empty(events), np.empty(events)
    shares = np.zeros(len(policy.names))
    for rows in blocks:
        if policy.chances is None:
            assert table.policy is not None
            chances, own = None, table.policy[rows]
        else:
            chances, arms = policy.chances(rows), table.arms[rows]
            shares += chances.mean(axis=0) * len(arms) / events
            chances = chances[:, :k]
            own = chances[np.arange(len(arms)) % len(chances), arms]
        weights[rows] = own / table.propensities[rows]
        logged, predicted[rows] = model.predict(rows, chances)
        errors[rows] = table.rewards[rows] - logged
    return weights, errors, predicted, shares


def _unseen_share(table: Table, policy: Policy, shares: Floats) -> float:
    k = len(table.names)
    unseen = shares[k:]
    if unseen.any():
        cause = (
            f"the log never shows {listed(policy.names[k + i] for i in np.flatnonzero(unseen))}, "
            f"where the policy puts {100 * unseen.sum():.3g}% of its choices"
        )
        if unseen.sum() > _NEGLIGIBLE_SHARE:
            raise ValueError(f"{table.source}: {cause}; nothing can be said of what they pay")
        table.notes.append(f"The intervals allow for this: {cause}.")
    return float(unseen.sum())


def _miss(weights: Floats) -> float:
    """Return how far the weights are from averaging 1, if that is beyond chance."""
    miss = abs(float(weights.mean()) - 1)
    return (
        miss if miss > max(1e-9, 4 * math.sqrt(np.mean((weights - 1) ** 2) / len(weights))) else 0
    )


def _covered(table: Table, weights: Floats, shares: Floats) -> slice:
    """Return the events whose weights average 1: all, or those when the policy's arms all ran."""
    events, miss = len(weights), _miss(weights)
    if miss and weights.mean() < 1:
        used = shares[: len(table.names)] > 0 if shares.any() else slice(None)
        start = np.unique(table.arms, return_index=True)[1][used].max()
        stop = events - np.unique(table.arms[::-1], return_index=True)[1][used].max()
        for rows in (slice(start, events), slice(0, stop), slice(start, stop)):
            part = weights[rows]
            if len(part) >= _FEW_EVENTS and _miss(part) <= min(miss / 2, _MOST_MISS):
                table.notes.append(
                    f"Some of the policy's arms were added or dropped on the way, so only events "
                    f"{rows.start + 1:,} to {rows.stop:,} count. --available can use them all."
                )
                return rows
    if miss > _MOST_MISS:
        masks = ". If some arms were not always on offer, name the columns that say so with "
        raise ValueError(
            f"{table.source}: the weights average {weights.mean():.3g} and not 1. Either the "
            "propensities are wrong, or the policy makes choices that the log hardly ever made, as "
            "when its agent did not choose at random"
            + (f"{masks}--available" if table.available is None else "")
        )
    return slice(0, events)


def _score(
    table: Table, rows: slice, weights: Floats, noise: Floats, terms: Floats, slack: float
) -> tuple[float, float, float]:
    """Return the mean of the terms, and its interval. `noise` is what the weights multiply.

    When the heaviest events happened to pay the usual, the terms' own spread is far too small.
    It is therefore at least what the weights would make of the policy's typical noise.
    """
    events, estimate = len(terms), float(terms.mean())
    terms -= estimate
    heavy = float(weights @ weights / weights.sum())
    typical = np.einsum("i,i,i", weights, noise, noise) / weights.sum()
    squares = max(terms @ terms, typical * (weights @ weights))
    if table.people is not None:  # one person's events are not independent
        people = table.people[rows]
        by_person = pd.Series(terms[people != 0]).groupby(people[people != 0]).sum().to_numpy()
        squares = max(squares, by_person @ by_person + np.sum(terms[people == 0] ** 2))
    squares += heavy**2 * table.rewards.var()
    paid = posteriors.large_deviation(table.rewards - table.rewards.mean())
    large = max(posteriors.large_deviation(terms), heavy * paid, key=abs)
    unseen = heavy * posteriors.unseen_reward(table.rewards, paid, heavy)
    low, high = map(float, posteriors.interval_of_means(events, estimate, squares, large, unseen))
    low, high = low - slack, high + slack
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
            f"{heaviest:.1%} of the weight, and all count as {effective:,.0f} effective events."
        )
    elif effective < _FEW_EVENTS:
        notes.append(f"Warning: the estimates rest on only {effective:,.0f} effective events.")
    return notes
