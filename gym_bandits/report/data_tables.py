"""What the commands that read a table print."""

import math
from typing import Any

import pandas as pd

from gym_bandits.report.text import Section, as_text, number

_ESTIMATORS = {"ips": "IPS", "snips": "self-normalised IPS", "dr": "doubly robust"}


def frame_object(name: str, frame: pd.DataFrame) -> dict[str, Any]:
    def finite(value: Any) -> Any:
        return None if isinstance(value, float) and not math.isfinite(value) else value

    rows = [{key: finite(value) for key, value in row.items()} for row in frame.to_dict("records")]
    return {name: rows} | {
        str(key): finite(v) for key, v in frame.attrs.items() if key != "posteriors"
    }


def _estimate(mean: float, row: Any, size: float) -> dict[str, str]:
    # Enough digits to tell the interval's ends apart.
    width = row["high"] - row["low"]
    size = min(size, 500 * width) if width > 1e-9 * size else size
    interval = f"{number(row['low'], size)} to {number(row['high'], size)}"
    return {"mean": "-" if math.isnan(mean) else number(mean, size), "95% interval": interval}


def _size(frame: pd.DataFrame, column: str) -> float:
    return float(frame[column].abs().max()) or 1.0 if frame[column].notna().any() else 1.0


def _direction(frame: pd.DataFrame) -> str:
    better = "lower" if frame.attrs["lower_is_better"] else "higher"
    return f" The outcome is {frame.attrs['outcome']} ({better} is better)."


def replay_text(scores: pd.DataFrame) -> str:
    size, log = _size(scores, "mean_reward"), scores.attrs
    rows = [
        {"agent": row["label"]}
        | _estimate(row["mean_reward"], row, size)
        | {"events used": f"{row['events_used']:,.0f}", "engine": row["engine"]}
        for row in scores.to_dict("records")
    ]
    heading = (
        f"Reward per pull, replayed on {log['events']:,} events of {log['k']:,} arms "
        f"(passes: {log['runs']:,}). The log's own mean is {number(log['log_mean'])}."
    )
    return as_text([Section(heading + _direction(scores), rows, log["notes"])])


def evaluation_text(scores: pd.DataFrame) -> str:
    size, log = _size(scores, "estimate"), scores.attrs
    rows = [
        {"name": _ESTIMATORS[str(name)]} | _estimate(row["estimate"], row, size)
        for name, row in scores.iterrows()
    ]
    heading = (
        f"Reward per event of {log['policy']}, from {log['events']:,} events that count as "
        f"{log['effective_events']:,.0f} effective ones. "
        f"The log's own mean is {number(log['log_mean'])}."
    )
    return as_text([Section(heading + _direction(scores), rows, log["notes"])])


def _lift(row: Any, control: str, size: float) -> dict[str, str]:
    if row["name"] == control:
        return {"lift (95% interval)": "control"}
    if math.isnan(row["difference"]):
        return {"lift (95% interval)": "-"}
    if math.isfinite(row["lift"]) and math.isfinite(row["lift_high"]):
        point, low, high = (f"{row[f'lift{end}']:+.1%}" for end in ("", "_low", "_high"))
    else:  # a share of nothing means nothing
        point, low, high = (number(row[f"difference{end}"], size) for end in ("", "_low", "_high"))
        point = f"a difference of {point}"
    return {"lift (95% interval)": f"{point} ({low} to {high})"}


def chance(p: float) -> str:
    """Draws cannot show certainty."""
    return ">99.9%" if p > 0.999 else "<0.1%" if p < 0.001 else f"{p:.1%}"


def allocation_text(arms: pd.DataFrame) -> str:
    size, control = _size(arms, "mean"), arms.attrs["control"]
    rows = [
        {"arm": row["name"], "trials": f"{row['trials']:,}"}
        | _estimate(row["mean"], row, size)
        | ({} if control is None else _lift(row, control, size))
        | {"chance of being best": chance(row["p_best"]), "next batch": f"{row['next_batch']:,}"}
        for row in arms.sort_values(["next_batch", "p_best"], ascending=False).to_dict("records")
    ]
    key = (
        arms.attrs["advice"]
        + " Stop on the verdict alone: chances and intervals hold for one look."
    )
    return as_text([Section(arms.attrs["verdict"], rows, [key, *arms.attrs["notes"]])])
