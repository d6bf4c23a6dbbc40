"""Outcomes for other programs: as JSON, and as CSV files."""

import csv
import io
import json
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from gym_bandits.results.grids import Scan, Sweep
from gym_bandits.results.outcome import Outcome, Ranking
from gym_bandits.results.result import Result, curve_columns

_FROM_THE_SETUP = (
    *("env", "k", "runs", "steps", "seed", "feedback_every", "delay", "score_from"),
    *("fixed_problem", "ranked_by", "published"),
    *("delta", "epsilon", "threshold", "characteristic_time", "lower_bound"),
)

FILES = ("summary.csv", "search.csv", "curves.csv", "pulls.csv", "duels.csv")


def as_json(outcome: dict[str, Any]) -> str:
    return json.dumps(outcome, indent=1, allow_nan=False)


def as_object(outcome: Outcome) -> dict[str, Any]:
    if isinstance(outcome, Sweep):
        confirmed = {"best": outcome.best, "confirmed": outcome.confirmed.rows()}
        return as_object(outcome.search) | confirmed
    if isinstance(outcome, Scan):
        failures = {k: v for result in outcome.results for k, v in result.failures.items()}
        rows = {"points": outcome.points, "agents": outcome.rows()}
        return rows | {"notes": outcome.all_notes(), "failures": failures}
    main = outcome.main
    by_label = {row["label"]: row for row in main.rows()}
    return {key: main.setup[key] for key in _FROM_THE_SETUP if key in main.setup} | {
        "agents": [by_label[label] for label in main],
        "notes": main.notes + [agent.note for agent in main.values() if agent.note],
        "failures": main.failures,
    }


def csv_files(outcome: Outcome) -> dict[str, str]:
    shown = outcome.confirmed if isinstance(outcome, Sweep) else outcome
    files = {"summary.csv": summary_csv(shown)}
    if isinstance(shown, Result):
        files["curves.csv"] = curves_csv(shown)
    if isinstance(shown, Ranking):
        files["pulls.csv"] = pulls_csv(shown)
    if isinstance(shown, Result) and shown.setup["kind"] == "duels":
        files["duels.csv"] = duels_csv(shown)
    if isinstance(outcome, Sweep):
        files["search.csv"] = summary_csv(outcome.search)
    return files


def _inert(cell: Any) -> Any:
    """Put an apostrophe before text that a spreadsheet would run as a formula."""
    risky = isinstance(cell, str) and (
        cell[:1] in ("\t", "\r") or cell.lstrip()[:1] in tuple("=+-@")
    )
    return f"'{cell}" if risky else cell


def _csv(columns: Sequence[str], rows: Iterable[Iterable[Any]]) -> str:
    text = io.StringIO()
    csv.writer(text).writerows([columns, *rows])
    return text.getvalue()


def summary_csv(outcome: Outcome) -> str:
    rows = outcome.rows()
    names = list(dict.fromkeys(name for row in rows for name in row))
    return _csv(list(map(_inert, names)), ([_inert(row.get(n)) for n in names] for row in rows))


def curves_csv(result: Result) -> str:
    rows: list[Iterable[Any]] = []
    for agent in result.values():
        columns = curve_columns(agent) | {"label": _inert(agent.label)}
        full = (np.broadcast_to(np.array(c), agent.steps.shape).tolist() for c in columns.values())
        rows += zip(*full, strict=True)
    return _csv(list(columns), rows)


def pulls_csv(result: Ranking[Any]) -> str:
    names = list(map(_inert, result.setup["arm_names"] or range(result.setup["k"])))
    rows = (
        (_inert(agent.label), name, pulls, None if agent.pulls_ci is None else agent.pulls_ci[arm])
        for agent in result.values()
        for arm, (name, pulls) in enumerate(zip(names, agent.pulls.tolist(), strict=True))
    )
    return _csv(["label", "arm", "pulls", "pulls_ci"], rows)


def duels_csv(result: Result) -> str:
    names = list(map(_inert, result.setup["arm_names"] or range(result.setup["k"])))
    rows = (
        (_inert(agent.label), names[first], names[second], duels)
        for agent in result.values()
        for (first, second), duels in np.ndenumerate(agent.duels)
    )
    return _csv(["label", "first", "second", "duels"], rows)
