"""`env_from_data`: a Gymnasium environment whose arms behave as those of a table did."""

import warnings
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium.envs.registration import EnvSpec
from scipy import special

from bandit_agents.numerics.selection import Floats
from bandit_common import checks
from gym_bandits.data.advice.beliefs import Beliefs
from gym_bandits.data.advice.judging import judge
from gym_bandits.data.reading.options import Data, Reading
from gym_bandits.data.table import Table, ratio
from gym_bandits.envs import from_table

_MOST_DRAWS, _FEWEST_DRAWS, _BUDGET = 10_000, 10, 1_000_000
_SPREADS = 60


def env_from_data(
    data: Data,
    *,
    period: str | None = None,
    split: Mapping[Any, float] | None = None,
    posterior: bool = True,
    lower_is_better: bool | None = None,
    arm: str | None = None,
    reward: str | None = None,
    trials: str | None = None,
    successes: str | None = None,
    mean: str | None = None,
    std: str | None = None,
    value: str | None = None,
    person: str | None = None,
    totals: str | None = None,
    where: Mapping[str, Any] | None = None,
    missing: str | None = None,
    wide: bool = False,
    decimal: str | None = None,
    encoding: str | None = None,
    render_mode: str | None = None,
) -> gym.Env[Any, Any]:
    """Build an environment from a table, for `compare` or any other use.

    The table has a row for each arm (`arm`, `trials`, `successes`; or `arm`, `trials`, `mean`,
    `std`) or for each event (`arm`, `reward`). A pull pays one of the arm's recorded outcomes,
    drawn with replacement, and the time limit is the number of trials. A table that is in doubt
    is refused, and thin data bring a `UserWarning`.

    Args:
        data: A path or a DataFrame, or a list or dict of them. Those without a column of arms
            are one arm each.
        period: A column within whose values the arms are compared; by default the table's dates.
        split: Each arm's planned share of the trials; even by default.
        posterior: `compare` and `identify` draw each run's true means from the table's posterior.
            If false, they take the observed means for the truth, as the plain environment does.
        lower_is_better: A pull then pays 1 − outcome, or −outcome if any lies outside 0 to 1.
            It must be given unless the outcome has a plainly good name, such as revenue.
        arm, reward, trials, successes, mean, std: The columns' names, if they are not usual ones.
            The reward "event=purchase" is 1 in the rows with that value.
        value: The column that says what each success is worth.
        person: The column of people's ids, or "none" to make each row a trial.
        totals: "running" if each row of totals includes the earlier ones, or else "separate".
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
        mean=mean,
        std=std,
        value=value,
        person=person,
        totals=totals,
        decimal=decimal,
        encoding=encoding,
        missing=missing,
        where=where,
        wide=wide,
        lower_is_better=lower_is_better,
        period=period,
    )
    posterior = checks.flag("posterior", posterior)
    beliefs, found, _, fits, notes = judge(data, reading, split)
    table = beliefs.table
    table.refuse_if_in_doubt()
    if not table.trials.all():
        empty = table.names[table.trials.argmin()]
        raise ValueError(f"{table.source}: arm {empty!r} has no trials to draw from")
    notes.insert(0, f"The outcome is {table.goal}." if fits else found.sentence)
    if table.lower_is_better:
        turned = f"1 − {table.outcome}" if table.mirror else f"minus {table.outcome}"
        notes.append(f"Lower is better, so a reward is {turned}, and the best arm pays the most.")
    for note in notes:
        if note.startswith("Warning: "):
            warnings.warn(note.removeprefix("Warning: "), stacklevel=2)
    outcomes, sizes = outcomes_by_arm(table)
    as_recorded = (
        not table.binary
        and table.sizes is None
        and (beliefs.helped_means == table.totals.means).all()
    )
    drawn = table.as_rewards(plausible_means(beliefs))
    kwargs = {
        "model": "bernoulli" if table.binary else "recorded",
        "means": None if as_recorded else table.as_rewards(beliefs.helped_means).tolist(),
        "rewards": from_table.packed(table.as_rewards(outcomes)),
        "sizes": sizes,
        "truths": from_table.packed(drawn) if posterior else None,
        "arm_names": table.names,
        "origin": {
            "name": ", ".join(Path(each).name for each in table.source.split(", ")),
            "notes": notes,
        },
    }
    steps = min(int(table.trials.sum()), checks.MAX_STEPS)
    del table, beliefs, outcomes  # the model is about to copy the rewards
    spec = EnvSpec(from_table.ID, from_table.ENTRY_POINT, max_episode_steps=steps, kwargs=kwargs)
    spec.vector_entry_point = from_table.VECTOR_ENTRY_POINT
    return gym.make(spec, render_mode=render_mode)


def plausible_means(beliefs: Beliefs) -> Floats:
    """Return draws of all arms' means from their joint posterior, one in each row.

    Drawn apart, equal arms would differ by their luck twice over, and a bandit would gain from
    that. So the arms share a normal prior, whose centre and spread are unknown too. The spread is
    log-uniform, from a tenth of a standard error to three times the range of the means.
    """
    means, variances = beliefs.helped_means, beliefs.variances()
    scale = float(np.sqrt(variances.min()))
    if scale == 0:
        return means[None]
    rng, k = np.random.default_rng(0), len(means)
    seen, noise = (means - means.mean()) / scale, variances / scale**2
    spreads = np.geomspace(0.1, 3 * max(1, np.ptp(seen)), _SPREADS) ** 2
    centres, precisions, fits = np.array([_fit(seen, noise + spread) for spread in spreads]).T
    draws = int(np.clip(_BUDGET // k, _FEWEST_DRAWS, _MOST_DRAWS))
    which = rng.choice(_SPREADS, (draws, 1), p=special.softmax(fits))
    centre = rng.normal(centres[which], precisions[which] ** -0.5)
    trust = spreads[which] / (spreads[which] + noise)
    drawn = rng.normal(centre + trust * (seen - centre), np.sqrt(trust * noise))
    return np.asarray(means.mean() + scale * drawn)


def _fit(seen: Floats, variances: Floats) -> tuple[float, float, float]:
    """Return the likeliest centre, its precision, and the log likelihood of these variances."""
    precision = (1 / variances).sum()
    centre = (seen / variances).sum() / precision
    misfit = ((seen - centre) ** 2 / variances + np.log(variances)).sum() + np.log(precision)
    return centre, precision, -misfit / 2


def outcomes_by_arm(table: Table) -> tuple[Floats, list[int]]:
    """Return one arm's outcomes after another's, and how many each has.

    Totals of amounts are turned into evenly spaced quantiles: of their prices, or of a normal.
    """
    k = len(table.names)
    if table.binary:
        return np.tile([0.0, 1.0], k), [2] * k
    if table.sizes is None:
        return table.rewards[np.argsort(table.arms, kind="stable")], table.trials.astype(
            int
        ).tolist()
    size = int(np.clip(_BUDGET // k, _FEWEST_DRAWS, _MOST_DRAWS))
    if table.prices is None:
        scores = special.ndtri((np.arange(size) + 0.5) / size)
        deviations = np.sqrt(ratio(table.totals.squares, table.trials - 1)).T
        return (table.totals.means.T + deviations * scores / scores.std()).ravel(), [size] * k
    won, outcomes = ratio(table.rewards, table.prices), np.zeros((k, size))
    for arm, rows in enumerate(
        np.split(table.arms.argsort(), np.bincount(table.arms).cumsum())[:k]
    ):
        ranks = np.arange(size) * table.trials[arm] / size
        outcomes[arm] = np.append(table.prices[rows], 0)[
            won[rows].cumsum().searchsorted(ranks, "right")
        ]
    return outcomes.ravel(), [size] * k
