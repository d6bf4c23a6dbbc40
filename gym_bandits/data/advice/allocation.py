"""`allocate`: is there a winner, and how to split the next batch of traffic."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from bandit_agents.numerics.selection import Floats
from bandit_common import checks
from gym_bandits.data.advice.beliefs import Beliefs
from gym_bandits.data.advice.judging import Judged, judge
from gym_bandits.data.reading.options import Data, Reading

_LIFT_DRAWS, _LIFT_BUDGET = 40_000, 20_000_000
_MOST_CURVES = 12


def allocate(
    data: Data,
    *,
    batch: int = 1_000,
    seed: int = 0,
    control: str | int | None = None,
    min_share: float | None = None,
    split: Mapping[Any, float] | None = None,
    period: str | None = None,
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
) -> pd.DataFrame:
    """Return each arm's `trials`, observed `mean`, 95% interval (`low`, `high`) and `p_best`.

    `next_batch` splits `batch` trials, and `attrs["advice"]` says how. Also in `attrs` are
    `winner`, a name or None, from a test that holds however often you look; `verdict`, which says
    so in words; and `notes`. If the rows may not mean what they were read as, `in_doubt` is true
    and there is no winner. Nor is there one if a table without dates does not fit its `split`.

    At most 5% of tests name a false winner, if trials are independent and, for amounts, no arm
    depends on large orders that it has yet to show.

    Args:
        control: An arm's name. It adds each arm's `lift` over that arm, as a fraction, and its
            `difference`, each with a 95% interval (`lift_low`, `lift_high` and so on), and
            lists the arms that beat it in `attrs["beat_control"]`.
        min_share: Split by Thompson sampling alone, with at least this share for each arm. By
            default the split keeps near the planned one until there is a winner.

    See `env_from_data` for the other arguments.

    >>> test = pd.DataFrame({"arm": ["old", "new"], "trials": 500, "successes": [10, 50]})
    >>> arms = allocate(test, min_share=0.05)
    >>> arms.attrs["winner"], arms["next_batch"].tolist()
    ('new', [50, 950])
    """
    batch = checks.integer("batch", batch, 1, 10**12)
    seed = checks.integer("seed", seed, 0, checks.MAX_SEED)
    least = 0.0 if min_share is None else checks.number("min_share", min_share, 0, 1)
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
    judged = judge(data, reading, split, control)
    beliefs, table, found = judged.beliefs, judged.beliefs.table, judged.verdict
    k = len(table.names)
    if least * k > 1 + 1e-9:
        raise ValueError(f"min_share can be at most 1/{k} with {k} arms, not {least:g}")
    base = None if control is None else table.number_of(control, "control")
    chances, (low, high) = beliefs.chances_of_being_best(seed), beliefs.interval()
    shares, advice = _advice(judged, _thompson(beliefs, chances, seed), min_share is not None)
    frame = pd.DataFrame(
        {
            "name": table.names,
            "trials": table.trials.astype(np.int64),
            "mean": beliefs.means,
            "low": low,
            "high": high,
            "p_best": chances,
            "next_batch": _whole(shares, batch, least),
        }
        | ({} if base is None else _lifts(beliefs, base, seed))
    )
    frame.attrs = {
        "winner": found.winner,
        "verdict": found.sentence,
        "advice": f"The next {batch:,} trials are split {advice}",
        "outcome": table.outcome,
        "beat_control": list(found.beat_control),
        "largest_difference": found.largest_difference,
        "in_doubt": bool(table.doubts),
        "control": None if base is None else table.names[base],
        "lower_is_better": table.lower_is_better,
        "columns": table.columns,
        "notes": judged.notes,
        "posteriors": _posteriors(beliefs, chances),
    }
    return frame


def _advice(judged: Judged, thompson: Floats, asked_for: bool) -> tuple[Floats, str]:
    """Return the shares that lead to a verdict, and how they came about."""
    table = judged.beliefs.table
    if table.doubts:
        return judged.plan, "as planned while the table is in doubt."
    if judged.verdict.winner is not None:
        return thompson, "by Thompson sampling."
    undated = table.period is None
    if asked_for:
        caveat = " From then on, a verdict needs a row for each date and arm."
        return thompson, f"by Thompson sampling.{caveat * undated}"
    if undated and judged.fits:
        # Totals cannot show that a split went one way and came back, while the rates moved.
        return judged.plan, (
            "as planned, since totals without dates give a verdict only then. "
            "With a row for each date and arm, the leader can get more."
        )
    return (judged.plan + thompson) / 2, "half as planned and half by Thompson sampling."


def _thompson(beliefs: Beliefs, chances: Floats, seed: int) -> Floats:
    """Hold each barely tried arm between half an even share and an even share."""
    new, k = beliefs.barely_tried, len(chances)
    if not new.any():
        return chances
    held = np.where(new, chances.clip(1 / (2 * k), 1 / k), 0)
    held *= min(1, 0.5 / held.sum())
    return np.asarray(held + (1 - held.sum()) * beliefs.chances_of_being_best(seed, among=~new))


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
    posterior = beliefs.for_differences()
    base = posterior.draw([control], draws, rng)
    lifts, differences = np.zeros((2, 2, k))
    for arms in np.array_split(np.arange(k), 1 + k * draws // 1_000_000):
        drawn = posterior.draw(arms, draws, rng)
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
