"""Learning from the rows of a log: from all of them, or from none."""

import copy
import math
from typing import TYPE_CHECKING, Any, cast

import numpy as np
from numpy.typing import NDArray

from bandit_agents.core.building import is_built_in
from bandit_agents.core.inputs import ONE_ARM
from bandit_agents.numerics.selection import Floats, Ints, moved_average
from bandit_common import checks
from bandit_common.errors import BadArgumentError

if TYPE_CHECKING:
    from bandit_agents.core.base import Agent
    from bandit_agents.core.contextual import ContextualAgent


def fit(agent: "Agent", actions: Any, rewards: Any, contexts: Any, probabilities: Any) -> None:
    lengths = {"actions": _length("actions", actions), "rewards": _length("rewards", rewards)}
    optional = {"contexts": contexts, "probabilities": probabilities}
    lengths |= {name: _length(name, v) for name, v in optional.items() if v is not None}
    if len(set(lengths.values())) > 1:
        found = ", ".join(f"{length:,} {name}" for name, length in lengths.items())
        raise BadArgumentError(f"a log needs one of each for every row, and this has {found}")
    check_order(actions, rewards, contexts, probabilities)
    if contexts is None and agent._needs_context:
        raise BadArgumentError(f"{type(agent).__name__} needs the log's contexts", "contexts")
    if contexts is not None and not agent._needs_context and is_built_in(type(agent).observe):
        raise BadArgumentError(
            f"{type(agent).__name__} uses no contexts, and would ignore these. Leave them out, or "
            "take an agent that is given their length d, as in auto(k, d=...) or LinUCB(k, d)",
            "contexts",
        )
    actions, rewards = _arms(_column(actions)), _column(rewards)
    chances = None if probabilities is None else _column(probabilities)
    is_checked = (
        type(agent).picks == ONE_ARM
        and _all_between(actions, "iu", 0, agent.k - 1)
        and _all_between(rewards, "biuf", *agent.reward_range)
        and (chances is None or _all_between(chances, "iuf", checks.SMALLEST, 1))
    )
    if is_checked:
        actions, rewards = actions.astype(np.int64), rewards.astype(np.float64)
    if is_checked and agent._learn_in_bulk(actions, rewards):
        agent._logged += len(actions)
    else:
        is_usual = is_built_in(type(agent).observe) and not agent._needs_context
        needs_checks = not (is_checked and is_usual)
        _observe_each(agent, actions, rewards, contexts, chances, needs_checks)


def check_order(*columns: Any) -> None:
    """Rows go by position, so refuse pandas objects that hold the same rows in different orders."""
    indexes = [each.index for each in columns if hasattr(each, "iloc")]
    for index in indexes[1:]:
        if not index.equals(indexes[0]) and set(index) == set(indexes[0]):
            raise BadArgumentError(
                "the log's columns have the same index in different orders. Align them with "
                "sort_index(), or to match them by position, use reset_index(drop=True)"
            )


def count_in_bulk(agent: "Agent", actions: Ints, rewards: Floats) -> None:
    """Bring `t`, `counts` and `values` up to date, for an agent's `_learn_in_bulk`."""
    counts, values, step = agent.counts.tolist(), agent.values.tolist(), agent._step
    for arm, reward in zip(actions.tolist(), rewards.tolist(), strict=True):
        counts[arm] += 1
        values[arm] = moved_average(values[arm], reward, counts[arm], step)
    agent.counts[:], agent.values[:], agent.t = counts, values, agent.t + len(actions)


def _length(name: str, values: Any) -> int:
    if isinstance(values, str | dict | set) or not hasattr(values, "__len__"):
        raise BadArgumentError(f"{name} must have a value for each row, not {values!r:.100}", name)
    return len(values)


def _column(values: Any) -> NDArray[Any]:
    """Cells that are no numbers stay as they are, so that the right row is named."""
    column = np.asarray(values)
    return column if column.dtype.kind in "biuf" else np.asarray(values, dtype=object)


def _arms(actions: NDArray[Any]) -> NDArray[Any]:
    """A table's column of arms turns into floats as soon as one cell is missing."""
    if actions.dtype.kind != "f":
        return actions
    whole = (np.abs(actions) < 2**53) & (actions == np.floor(actions))
    if whole.all():
        return actions.astype(np.int64)
    mixed = actions.astype(object)
    mixed[whole] = actions[whole].astype(np.int64)
    return mixed


def _all_between(column: NDArray[Any], kinds: str, low: float, high: float) -> bool:
    is_numbers = column.ndim == 1 and column.size > 0 and column.dtype.kind in kinds
    return is_numbers and low <= float(column.min()) and float(column.max()) <= high


def _rows(agent: "Agent", contexts: Any) -> Any:
    if agent._needs_context:
        return cast("ContextualAgent", agent)._rows_of_log(contexts)
    return contexts if isinstance(contexts, list | tuple) else np.asarray(contexts)


def _observe_each(
    agent: "Agent", actions: Any, rewards: Any, contexts: Any, chances: Any, needs_checks: bool
) -> None:
    before = copy.deepcopy(
        vars(agent), {id(agent): agent, id(agent._lock_for_calls): agent._lock_for_calls}
    )
    rows = None if contexts is None else _rows(agent, contexts)
    known = None if chances is None else chances.tolist()
    row = 0
    try:
        for row, (action, reward) in enumerate(
            zip(actions.tolist(), rewards.tolist(), strict=True)
        ):
            agent._logged += 1
            if needs_checks:
                more = () if rows is None else (rows[row],)
                chance = {} if known is None else {"probability": known[row]}
                agent.observe(action, reward, *more, **chance)
            else:
                agent._match_pull(action, math.nan if known is None else float(known[row]))
                agent.t += 1
                agent._learn_from(None, action, reward)
    except BaseException as error:
        agent.__dict__ = before
        if isinstance(error, ValueError):
            raise BadArgumentError(f"row {row} (from 0) of the log: {error}") from error
        raise
