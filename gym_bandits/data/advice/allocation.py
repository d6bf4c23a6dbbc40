"""`allocate`: is there a winner, and how to split the next batch of traffic."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from bandit_agents.numerics.selection import Floats
from bandit_common import checks
from gym_bandits.data.advice.beliefs import Beliefs
from gym_bandits.data.advice.verdict import verdict
from gym_bandits.data.checks import groups as pooling
from gym_bandits.data.reading.options import Data, Reading
from gym_bandits.data.reading.reader import read_table

_FEW = 10  # trials, on which no arm is cut off
_LIFT_DRAWS, _LIFT_BUDGET = 40_000, 20_000_000
_MOST_CURVES = 12


def allocate(
    data: Data,
    *,
    batch: int = 1_000,
    seed: int = 0,
    control: str | int | None = None,
    min_share: float = 0.0,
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
) -> pd.DataFrame:
    """Return each arm's `trials`, observed `mean`, 95% interval (`low`, `high`) and `p_best`.

    Thompson sampling gives each arm the share `p_best` of the traffic, which is `next_batch`
    out of `batch`. In the table's `attrs` are `winner`, a name or None, from a test that holds
    however often you look; `verdict`, which says so in a sentence; and the warnings, in `notes`.
    If one says that the rows may not mean what they were read as, `in_doubt` is true, there is
    no winner, and the batch is split evenly.

    Args:
        control: An arm's name. It adds each arm's `lift` over that arm, as a fraction, and its
            `difference`, each with a 95% interval (`lift_low`, `lift_high` and so on).
        min_share: The least share of the batch for any arm.

    See `env_from_data` for the other arguments.

    >>> test = pd.DataFrame({"arm": ["old", "new"], "trials": 500, "successes": [10, 50]})
    >>> arms = allocate(test, min_share=0.05)
    >>> arms.attrs["winner"], arms["next_batch"].tolist()
    ('new', [50, 950])
    """
    batch = checks.integer("batch", batch, 1, 10**12)
    seed = checks.integer("seed", seed, 0, checks.MAX_SEED)
    min_share = checks.number("min_share", min_share, 0, 1)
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
    k = len(table.names)
    if min_share * k > 1 + 1e-9:
        raise ValueError(f"min_share can be at most 1/{k} with {k} arms, not {min_share:g}")
    base = None if control is None else table.number_of(control, "control")
    pooling.check(table)
    beliefs = Beliefs(table, base)
    chances, (low, high) = beliefs.chances_of_being_best(seed), beliefs.interval()
    new = beliefs.barely_tried
    among_known = beliefs.chances_of_being_best(seed, among=~new) if new.any() else chances
    shares, notes = _shares(beliefs, chances, among_known)
    frame = pd.DataFrame(
        {
            "name": table.names,
            "trials": table.trials.astype(np.int64),
            "mean": beliefs.means,
            "low": low,
            "high": high,
            "p_best": chances,
            "next_batch": _whole(shares, batch, min_share),
        }
        | ({} if base is None else _lifts(beliefs, base, seed))
    )
    winner, sentence = verdict(beliefs)
    frame.attrs = {
        "winner": winner,
        "verdict": sentence,
        "in_doubt": table.in_doubt,
        "control": None if base is None else table.names[base],
        "lower_is_better": table.lower_is_better,
        "columns": table.columns,
        "notes": table.notes + beliefs.warnings(among_known) + notes,
        "posteriors": _posteriors(beliefs, chances),
    }
    return frame


def _shares(beliefs: Beliefs, chances: Floats, among_known: Floats) -> tuple[Floats, list[str]]:
    """Hold each barely tried arm between half an even share and an even share."""
    new, k = beliefs.barely_tried, len(chances)
    if beliefs.table.in_doubt:
        return np.full(k, 1 / k), []
    if beliefs.table.trials.max() < _FEW and k > 1:
        note = "Warning: no arm has even ten trials, so each keeps at least half an even share."
        return _lifted(chances, 1 / (2 * k)), [note]
    if not new.any():
        return chances, []
    held = np.where(new, chances.clip(1 / (2 * k), 1 / k), 0)
    held *= min(1, 0.5 / held.sum())
    note = (
        "A barely tried arm is judged by what the others show, and gets no more than an even "
        "share, but is not cut off. If it is no part of the test, delete its rows."
    )
    return held + (1 - held.sum()) * among_known, [note]


def _lifted(shares: Floats, floor: float) -> Floats:
    """Raise the smallest shares to the floor, and scale the others down to pay for it."""
    falling = np.sort(shares)[::-1]
    scales = (1 - floor * np.arange(len(shares))[::-1]) / falling.cumsum()
    return (float(scales.min()) * shares).clip(floor)


def _whole(shares: Floats, batch: int, min_share: float) -> Any:
    least = min(math.ceil(round(min_share * batch, 6)), batch // len(shares))
    above = np.maximum(0, _lifted(shares, least / batch) - least / batch) if least else shares
    spare = batch - least * len(shares)
    # Rounding the running total keeps the sum exact, and each share within one of its due.
    split = np.diff(np.round(spare * above.cumsum() / (above.sum() or 1)), prepend=0)
    return least + split.astype(np.int64)


def _lifts(beliefs: Beliefs, control: int, seed: int) -> dict[str, Floats]:
    rng, means = np.random.default_rng(seed), beliefs.means
    k = len(means)
    draws = int(np.clip(_LIFT_BUDGET // k, 200, _LIFT_DRAWS))
    base = beliefs.own.draw([control], draws, rng)
    lifts, differences = np.zeros((2, 2, k))
    for arms in np.array_split(np.arange(k), 1 + k * draws // 1_000_000):
        drawn = beliefs.own.draw(arms, draws, rng)
        differences[:, arms] = np.quantile(drawn - base, [0.025, 0.975], axis=0)
        # A control that may pay nothing makes any lift possible.
        relative = np.divide(drawn, base, out=np.full_like(drawn, np.inf), where=base > 0) - 1
        lifts[:, arms] = np.quantile(relative, [0.025, 0.975], axis=0, method="nearest")
    if beliefs.table.rewards.min() >= 0:
        lifts = lifts.clip(-1)
    lifts[:, control] = differences[:, control] = 0
    lift = means / means[control] - 1 if means[control] > 0 else np.full(k, np.nan)
    columns: dict[str, Floats] = {}
    for name, point, (low, high) in (
        ("lift", lift, lifts),
        ("difference", means - means[control], differences),
    ):
        bounds = {f"{name}_low": np.minimum(low, point), f"{name}_high": np.maximum(high, point)}
        columns |= {name: point} | bounds
    return columns


def _posteriors(beliefs: Beliefs, chances: Floats) -> dict[str, dict[str, Any]]:
    """Describe the likeliest arms' posteriors by SciPy's names, for `plot_posteriors`."""
    family, parameters = beliefs.judged
    return {
        beliefs.table.names[i]: {"family": family.name, "parameters": parameters[:, i].tolist()}
        for i in np.sort(np.argsort(-chances, kind="stable")[:_MOST_CURVES])
    }
