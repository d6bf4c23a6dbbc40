"""The fixed policies that `evaluate` scores."""

from collections.abc import Callable, Mapping, Sequence
from itertools import compress
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from bandit_agents import Agent, Chooser
from bandit_agents.core.columns import in_order
from bandit_agents.numerics.selection import Floats
from bandit_common import checks
from bandit_common.arrays import groups
from bandit_common.errors import BadArgumentError
from gym_bandits.data.logs.choosers import OnLog
from gym_bandits.data.table import Table, listed

UNIFORM = "uniform"


class Policy(NamedTuple):
    """`chances(rows)` gives each arm's chance in those events, or one row that holds for all."""

    description: str
    names: list[str]  # the log's arms, and then any that only the policy has
    chances: Callable[[slice], Floats] | None  # None if only the logged arm's chance is known


def policy_of(given: Any, table: Table, arms: Sequence[Any] | None) -> Policy:
    on_log = OnLog(given, table) if isinstance(given, Chooser) else None
    if on_log and arms is None and table.available is not None:
        arms = list(on_log.arms)
    order = None if arms is None else _arm_order(arms, table)
    if table.available is not None:
        order = _names_by_action(table, table.available.shape[1], order, "--available")
        _check_available(table, order)
    if on_log:
        return _chooser(on_log, table, order or [])
    if hasattr(given, "action_probabilities"):
        return _trained(given, table, order)
    policy = _untrained(given, table, order)
    return policy if order is None or table.available is None else _restricted(policy, table, order)


def _untrained(given: Any, table: Table, order: list[str] | None) -> Policy:
    if isinstance(given, str) and given in (UNIFORM, *table.names) and table.policy is not None:
        raise BadArgumentError(
            f"the policy {given!r} could also be the column of that name; rename the column",
            "policy",
        )
    if table.policy is not None:
        return Policy(f"the policy in {table.columns['policy']!r}", table.names, None)
    if isinstance(given, str) and given == UNIFORM:
        names = order or table.names
        return _fixed(
            f"an even split of {len(names):,} arms", dict.fromkeys(names, 1 / len(names)), table
        )
    if isinstance(checks.plain(given), str | int):
        name = table.names[table.number_of(given, "policy")]
        return _fixed(f"always {name!r}", {name: 1.0}, table)
    if isinstance(given, list | tuple | np.ndarray):
        shares = checks.array("the policy's shares", given, 0, 1)
        given = dict(zip(_names_by_action(table, len(shares), order), shares, strict=True))
    if not isinstance(given, Mapping | pd.Series):
        raise BadArgumentError(
            "policy must be 'uniform', an arm, a dict of shares, a column of probabilities or a "
            f"trained agent, not {given!r:.80}",
            "policy",
        )
    named = {str(arm): checks.number(f"the share of {arm!r}", s, 0, 1) for arm, s in given.items()}
    total = sum(named.values())
    if abs(total - 1) > 0.011:  # three shares of 0.33 will do
        raise BadArgumentError(f"the policy's shares add up to {total:g}, not to 1", "policy")
    return _fixed("the given shares", {arm: share / total for arm, share in named.items()}, table)


def _with_unseen(table: Table, names: Sequence[str]) -> list[str]:
    return list(dict.fromkeys([*table.names, *names]))


def _fixed(description: str, shares: Mapping[str, float], table: Table) -> Policy:
    names = _with_unseen(table, list(shares))
    row = np.array([[shares.get(name, 0.0) for name in names]])
    return Policy(description, names, lambda rows: row)


def _arm_order(arms: Sequence[Any], table: Table) -> list[str]:
    order = list(map(str, [arms] if isinstance(arms, str) else arms))
    if len(set(order)) < len(order):
        raise BadArgumentError("arms names an arm twice", "arms")
    if unlisted := sorted(set(table.names) - set(order)):
        raise BadArgumentError(f"the log shows {listed(unlisted)}, which arms leaves out", "arms")
    return order


def _names_by_action(
    table: Table, k: int, order: list[str] | None, whose: str = "the policy"
) -> list[str]:
    """Say which arm each action means: the one that is listed, or the one with that number."""
    numbers = table.numbers()
    if order is None and numbers is not None and numbers.max() < k:
        by_number = dict(zip(numbers.tolist(), table.names, strict=True))
        return [by_number.get(action, str(action)) for action in range(k)]
    if order is None or len(order) != k:
        raise BadArgumentError(
            f"{whose} has {k:,} arms, numbered from 0, but the arms are "
            f"{listed(order or sorted(table.names), 10)}. List them in its order with --arms (in "
            "Python, arms=[...])",
            "arms",
        )
    return order


def _check_available(table: Table, order: list[str]) -> None:
    assert table.available is not None
    actions = pd.Index(order).get_indexer(pd.Index(table.names))[table.arms]
    shown = table.available[np.arange(len(actions)), actions]
    if not shown.all():
        event = int(shown.argmin())
        raise ValueError(
            f"{table.source}: event {event + 1:,} shows {order[actions[event]]!r}, which its "
            "column in --available marks as not available. Name one column for each arm, in the "
            "arms' order"
        )


def _restricted(policy: Policy, table: Table, order: list[str]) -> Policy:
    """Spread the shares of the arms that are not available over those that are."""
    if policy.chances is None:
        return policy
    if unlisted := sorted(set(policy.names) - set(order)):
        raise BadArgumentError(f"--available has no column for {listed(unlisted)}", "available")
    shares, columns = policy.chances(slice(0)), pd.Index(order).get_indexer(pd.Index(policy.names))

    def chances(rows: slice) -> Floats:
        assert table.available is not None
        left = shares * table.available[rows][:, columns]
        totals = left.sum(axis=1, keepdims=True)
        if not totals.all():
            raise _none_available(table, rows.start + totals.argmin())
        return np.asarray(left / totals)

    return policy._replace(
        description=f"{policy.description}, among those available", chances=chances
    )


def _none_available(table: Table, event: int) -> ValueError:
    return ValueError(
        f"{table.source}: at event {event + 1:,} none of the policy's arms is available. Give it "
        "shares of other arms, or keep other events with --where"
    )


def _chooser(on_log: OnLog, table: Table, order: list[str]) -> Policy:
    names = _with_unseen(table, list(on_log.arms))
    places = {name: names.index(text) for text, name in on_log.arms.items()}

    def chances(rows: slice) -> Floats:
        """Ask once for each different mask."""
        contexts = on_log.contexts.iloc[rows]
        masks = np.ones((len(contexts), 1)) if table.available is None else table.available[rows]
        distinct, which = np.unique(masks, axis=0, return_inverse=True)
        found = np.zeros((len(contexts), len(names)))
        for mask, events in groups(which.ravel()):
            offered = [on_log.arms[n] for n in compress(order, distinct[mask]) if n in on_log.arms]
            available = None if table.available is None else offered
            if available is not None and set(available).isdisjoint(on_log.chooser.arms):
                raise _none_available(table, rows.start + events[0])
            asked = on_log.chooser.action_probabilities(contexts.iloc[events], available)
            found[events[:, None], [places[name] for name in asked]] = asked
        return found

    if table.available is None and on_log.contexts.empty:
        return _fixed("the chooser", dict(zip(names, chances(slice(1))[0], strict=True)), table)
    return Policy("the chooser", names, chances)


def _trained(agent: Agent, table: Table, order: list[str] | None) -> Policy:
    features, name = table.features, type(agent).__name__
    d, given = getattr(agent, "d", None), 0 if features is None else features.shape[1]
    if isinstance(agent, type):
        raise BadArgumentError(
            f"the policy must be a trained agent, not the class {agent.__name__}", "policy"
        )
    if d is not None and d != given:
        raise BadArgumentError(
            f"{name} needs {d} features, but {given} are given; name their columns with --features",
            "features",
        )

    if features is not None and (known := getattr(agent, "_column_order", None)):
        features = np.asarray(in_order(pd.DataFrame(features, columns=table.feature_names), known))
    masks, blind = table.available, features is None or getattr(agent, "_ignores_obs", False)

    def ask(row: int) -> Floats:
        context = None if features is None or blind else features[row].copy()
        mask = {} if masks is None else {"available": masks[row].astype(np.int8)}
        chances = np.asarray(agent.action_probabilities(context, **mask), dtype=np.float64)
        if chances.ndim != 1 or not (chances.min() >= 0 and abs(chances.sum() - 1) < 1e-4):
            raise ValueError(
                f"{name}.action_probabilities gave {chances!r:.100}, which are no chances"
            )
        if masks is not None and len(chances) == masks.shape[1] and chances[~masks[row]].any():
            raise ValueError(f"{name}.action_probabilities gave a chance to an unavailable arm")
        return chances

    actions = _names_by_action(table, getattr(agent, "k", None) or len(ask(0)), order)
    situations = [each for each in (None if blind else features, masks) if each is not None]
    if not situations:
        return _fixed(name, dict(zip(actions, ask(0), strict=True)), table)
    names = _with_unseen(table, actions)
    columns = pd.Index(actions).get_indexer(pd.Index(names))

    def chances(rows: slice) -> Floats:
        """Ask once for each different context and mask."""
        seen = np.hstack([each[rows] for each in situations])
        _, firsts, which = np.unique(seen, axis=0, return_index=True, return_inverse=True)
        return np.array([ask(rows.start + row) for row in firsts])[:, columns][which.ravel()]

    return Policy(name, names, chances)
