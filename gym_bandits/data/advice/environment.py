"""`env_from_data`: a Gymnasium environment whose arms behave as those of a table did."""

import warnings
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium.envs.registration import EnvSpec

from bandit_agents.numerics.selection import Floats
from bandit_common import checks
from gym_bandits.data.advice.beliefs import Beliefs
from gym_bandits.data.checks import groups as pooling
from gym_bandits.data.reading.options import Data, Reading
from gym_bandits.data.reading.reader import read_table
from gym_bandits.data.table import Table
from gym_bandits.engines.gym_problem import Env
from gym_bandits.envs.table import ENTRY_POINT


def env_from_data(
    data: Data,
    *,
    period: str | None = None,
    lower_is_better: bool = False,
    arm: str | None = None,
    reward: str | None = None,
    trials: str | None = None,
    successes: str | None = None,
    where: Mapping[str, Any] | None = None,
    missing: str | None = None,
    wide: bool = False,
    decimal: str | None = None,
    encoding: str | None = None,
    render_mode: str | None = None,
) -> Env:
    """Build an environment from a table, for `compare` or any other use.

    The table has a row for each arm (`arm`, `trials`, `successes`) or for each event (`arm`,
    `reward`). A pull pays one of the arm's recorded outcomes, drawn with replacement. The time
    limit is the number of trials. Doubts about the data come as a `UserWarning` each.

    Args:
        data: A path or a DataFrame, or a list or dict of them. Those without a column of arms
            are one arm each.
        period: A column, such as the week, within whose values the arms are compared.
        lower_is_better: A pull then pays 1 − outcome, or −outcome if any lies outside 0 to 1.
        arm, reward, trials, successes: The columns' names, if they are not usual ones.
        where: Keep the rows with these values, as in {"test": "banner", "week": [1, 2]}.
        missing: "zero" reads an empty cell as 0, and "drop" leaves its row out.
        wide: Each column is an arm, and holds its rewards.
        decimal: "." or ",", for a file whose numbers could be read both ways.
        encoding: That of a text file, if it is not UTF-8.
    """
    reading = Reading(
        arm=arm,
        reward=reward,
        trials=trials,
        successes=successes,
        decimal=decimal,
        encoding=encoding,
        missing=missing,
        where=where,
        wide=wide,
        lower_is_better=lower_is_better,
        period=period,
    )
    table = read_table(data, reading)
    if not table.trials.all():
        empty = table.names[table.trials.argmin()]
        raise ValueError(f"{table.source}: arm {empty!r} has no trials to draw from")
    pooling.check(table)
    beliefs = Beliefs(table)
    notes = table.notes + beliefs.warnings(
        beliefs.chances_of_being_best(among=~beliefs.barely_tried)
    )
    if beliefs.barely_tried.any():
        notes.append(
            "A barely tried arm pays as the others suggest, and not by its own few trials."
        )
    if lower_is_better:
        turned = f"1 − {table.outcome}" if mirror(table) else f"minus {table.outcome}"
        notes.append(f"Lower is better, so a reward is {turned}, and the best arm pays the most.")
    for note in notes:
        if note.startswith("Warning: "):
            warnings.warn(note.removeprefix("Warning: "), stacklevel=2)
    kwargs = reward_model(table, beliefs.helped_means) | {"arm_names": table.names}
    steps = min(int(table.trials.sum()), checks.MAX_STEPS)
    spec = EnvSpec("BanditFromData-v0", ENTRY_POINT, max_episode_steps=steps, kwargs=kwargs)
    origin = {
        "name": ", ".join(Path(each).name for each in table.source.split(", ")),
        "notes": notes,
    }
    del table, beliefs  # Gymnasium is about to copy the rewards
    env = gym.make(spec, render_mode=render_mode)
    env.unwrapped.metadata = env.unwrapped.metadata | {"data": origin}
    return env


def mirror(table: Table) -> float:
    """Where lower is better, a reward is this minus the outcome, which keeps 0 to 1 in range."""
    return float(table.binary or (table.rewards.min() >= 0 and table.rewards.max() <= 1))


def as_rewards(table: Table, outcomes: Floats) -> Floats:
    """Turn outcomes into rewards, or rewards back into outcomes."""
    return mirror(table) - outcomes if table.lower_is_better else outcomes


def reward_model(table: Table, means: Floats) -> dict[str, Any]:
    """Return the arguments of `BanditEnv` for arms that pay as recorded, but with these means."""
    if table.binary:
        return {"model": "bernoulli", "means": as_rewards(table, means)}
    sizes = table.trials.astype(np.int64)
    by_arm = table.rewards[np.argsort(table.arms, kind="stable")]
    shifts = means - table.totals.means[0]
    if shifts.any():
        by_arm += np.repeat(shifts, sizes)
    return {"model": "recorded", "rewards": as_rewards(table, by_arm), "sizes": table.trials}
