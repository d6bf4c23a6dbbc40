"""The tables that show each kind of outcome."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from gym_bandits.report.text import Section, as_html, as_text, number, with_interval
from gym_bandits.results.grids import Scan, Sweep
from gym_bandits.results.identification import Identification
from gym_bandits.results.outcome import Outcome, Ranking
from gym_bandits.results.result import Result

Row = Mapping[str, Any]
Cells = dict[str, str]


def printed(outcome: Outcome) -> str:
    return as_text(sections(outcome))


def in_a_notebook(outcome: Outcome) -> str:
    """Without those classes, a notebook would typeset any $...$ in a label."""
    return f'<div class="tex2jax_ignore mathjax_ignore">{as_html(sections(outcome), "p")}</div>'


def sections(outcome: Outcome) -> list[Section]:
    if isinstance(outcome, Sweep):
        confirmed = outcome.confirmed
        heading = f"Each agent's best setting, on fresh seeds (seed {confirmed.setup['seed']})"
        best = [f"Best in the search: {outcome.best}. Report its score on the fresh seeds."]
        return [*sections(outcome.search), Section(heading, ranking(confirmed), best)]
    if isinstance(outcome, Scan):
        notes = [_key(outcome.main), *outcome.all_notes()]
        return [Section(outcome.describe(), ranking(outcome), notes)]
    main = outcome.main
    found = [Section(main.describe(), ranking(main), [_key(main), *_remarks(main), *main.notes])]
    if published := main.setup.get("published"):
        found.append(Section("Beside the published values", list(map(_claim, published)), []))
    if main.failures:
        rows = [{"agent": label, "cause": cause} for label, cause in main.failures.items()]
        found.append(Section("Failed, and left out", rows, []))
    return found


def ranking(outcome: Outcome) -> list[Cells]:
    """Return the cells of the outcome's `rows()`, in their order."""
    if isinstance(outcome, Sweep):
        return ranking(outcome.confirmed)
    if isinstance(outcome, Scan):
        rows = [
            {name: str(value) for name, value in point.items()} | cells
            for point, result in zip(outcome.points, outcome.results, strict=True)
            for cells in ranking(result)
        ]
        names = dict.fromkeys(name for cells in rows for name in cells)
        return [{name: cells.get(name, "") for name in names} for cells in rows]
    rows, several_runs = outcome.rows(), outcome.main.setup["runs"] > 1
    if isinstance(outcome, Identification):
        scores = [_answer_cells(outcome, row) for row in rows]
    else:
        assert isinstance(outcome, Result)
        scores = (_regret_cells if outcome.by_regret else _reward_cells)(outcome, rows)
    return [
        {"rank": _rank(row) if several_runs else "-", "agent": row["label"]}
        | cells
        | {"engine": row["engine"]}
        for row, cells in zip(rows, scores, strict=True)
    ]


def _rank(row: Row) -> str:
    return f"{row['rank']}=" if row["tied"] else str(row["rank"])


def _estimate(row: Row, name: str, reference: float) -> str:
    return with_interval(row[name], row[f"{name}_ci"], reference)


def _behind(row: Row, rows: list[Any], reference: float) -> Cells:
    return {"behind best": "" if row is rows[0] else _estimate(row, "behind_best", reference)}


def _gain(row: Row, reference: float) -> str:
    name = "gain_over_even_split"
    if f"{name}_low" not in row:
        return _estimate(row, name, reference)
    mean, low, high = (number(row[name + end], 10 * reference) for end in ("", "_low", "_high"))
    return f"{mean} ({low} to {high})"


def _regret_cells(result: Result, rows: list[Any]) -> list[Cells]:
    setup = result.setup
    regret = float(np.median([row["regret"] for row in rows]))
    reward = max(abs(row["mean_reward"]) for row in rows)
    shown = []
    for row in rows:
        cells = {"regret": _estimate(row, "regret", regret)} | _behind(row, rows, regret)
        if setup["data"]:
            cells["gain over even split"] = _gain(row, regret)
            cells["settles on best"] = f"{row['settled']:.0%}"
        elif setup["runs"] > 1:
            low, high = (number(row[name], 10 * regret) for name in ("regret_p5", "regret_p95"))
            cells["90% of runs"] = f"{low} to {high}"
        if all("fixed_arm_regret" in each for each in rows):
            cells["fixed-arm regret"] = _estimate(row, "fixed_arm_regret", regret)
        if setup["kind"] != "duels":  # whose reward is not the objective
            cells["reward"] = number(row["mean_reward"], reward)
        shown.append(cells | {"optimal": f"{row['optimal']:.1%}"})
    return shown


def _reward_cells(result: Result, rows: list[Any]) -> list[Cells]:
    total = max(abs(row["total_reward"]) for row in rows)
    return [
        {"total reward": _estimate(row, "total_reward", total)}
        | _behind(row, rows, total)
        | {"reward": number(row["mean_reward"], total / result.scored_steps)}
        for row in rows
    ]


def _answer_cells(found: Identification, row: Row) -> Cells:
    wrong = f"{row['error_rate']:.1%} ({row['error_low']:.1%} to {row['error_high']:.1%})"
    if found.on_budget:
        size = max(float(r.simple_regret.mean()) for r in found.values())
        return {"wrong": wrong, "simple regret": _estimate(row, "simple_regret", size)}
    samples = _estimate(row, "samples", max(row["samples"], 1_000))
    return {
        "samples": f"≥ {samples}" if row["never_stopped"] else samples,
        "median": f"{row['samples_median']:,.0f}",
        "90% of runs": f"{row['samples_p5']:,.0f} to {row['samples_p95']:,.0f}",
        "wrong": wrong,
        "never stopped": f"{row['never_stopped']:,}",
    }


def _key(main: Ranking[Any]) -> str:
    if main.setup["runs"] == 1:
        return "One run gives no interval and no ranking."
    if isinstance(main, Identification):
        return "± and brackets are 95% intervals; = marks a tie."
    return "± is a 95% interval; 'behind best' is paired by run; = marks a tie."


def _remarks(main: Ranking[Any]) -> list[str]:
    setup, remarks = main.setup, []
    if not isinstance(main, Identification):
        return []
    if any(not r.stopped.all() for r in main.values()):
        remarks.append(f"A run that never stopped counts as {setup['steps']:,} samples.")
    if setup["lower_bound"] is not None:
        remarks.append(
            f"Lower bound{' (asymptotic)' if setup['epsilon'] else ''}: a rule that keeps its "
            f"promise needs {setup['lower_bound']:,.0f} samples on average "
            f"(characteristic time {number(setup['characteristic_time'])})."
        )
    if setup["data"] and not main.on_budget:
        even = [r for r in main.values() if r.agent.startswith(("RoundRobin", "RandomAgent"))]
        adaptive = [r for r in main.values() if r not in even]
        needs = [
            f"{'about' if r.stopped.all() else 'more than'} {r.samples.mean():,.0f} visitors "
            f"with an {split} split"
            for split, group in (("even", even), ("adaptive", adaptive))
            for r in sorted(group, key=lambda r: r.samples.mean())[:1]
        ]
        truth = "If the observed means are true"
        truth = truth if setup["fixed_problem"] else "Over the means that the table leaves open"
        remarks.append(f"{truth}, this test needs {', and '.join(needs)}.")
        remarks.append(
            "Those are averages; see the range of the runs above. allocate's verdict uses another "
            "test, which often names the winner sooner."
        )
    return remarks


def _claim(claim: Row) -> Cells:
    return {
        "agent": claim["agent"],
        "measure": claim["measure"].replace("_", " "),
        "published": str(claim["value"]),
        "ours": f"{claim['ours']:.4g}",
    }
