"""What `diagnose` found, as text, as JSON and as a figure."""

import io
from typing import Any

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from gym_bandits.report.style import Sheet, look, new_figure, short, tidy
from gym_bandits.report.text import Section, as_text


def scorecard_text(report: pd.DataFrame) -> str:
    about, failed = report.attrs, report[~report["passed"]]
    rows = [
        {"probe": str(probe), "score": _score(row["score"]), "result": _result(row["passed"])}
        for probe, row in report.iterrows()
    ]
    notes = [f"{probe}: {hint}" for probe, hint in failed["hint"].items()]
    if not about["negative_rewards"]:
        notes.append("It refuses negative rewards, so it was paid from 0 to 1 wherever possible.")
    heading = f"{_verdict(report)}, with {about['steps']:,} pulls in a run"
    return as_text([Section(heading, rows, notes)])


def scorecard_object(report: pd.DataFrame) -> dict[str, Any]:
    probes = report.reset_index().to_dict("records")
    return {str(key): value for key, value in report.attrs.items()} | {
        "passed": bool(report["passed"].all()),
        "probes": probes,
    }


def plot_scorecard(report: pd.DataFrame, ax: Axes | None = None) -> Figure:
    """Draw a bar for each probe, from the table that `diagnose` returned. Return the figure."""
    if not isinstance(report, pd.DataFrame) or "pass_mark" not in report.attrs:
        raise ValueError("plot_scorecard needs the table that diagnose returned")
    if ax is None:
        ax = _axes(new_figure(), report)
    colours = [look(0 if passed else 1)["color"] for passed in report["passed"]]
    ax.barh(list(report.index), report["score"], height=0.6, color=colours)
    ax.axvline(report.attrs["pass_mark"], color="0.3", linestyle="--", linewidth=1)
    for place, (score, passed) in enumerate(zip(report["score"], report["passed"], strict=True)):
        ax.text(1.02, place, f"{_score(score)}  {_result(passed)}", va="center")
    tidy(ax, "score: 0 is chance, 1 is perfect, and the dashed line is the pass mark", "")
    ax.set(xlim=(0, 1), ylim=(len(report) - 0.5, -0.5))
    ax.set_title(_verdict(report, width=40), loc="left", parse_math=False)
    figure = ax.get_figure()
    return figure if isinstance(figure, Figure) else figure.figure  # type: ignore[union-attr]


def render_scorecard(report: pd.DataFrame, file_format: str) -> bytes:
    """Return the figure as a file's contents, without pyplot or a display."""
    file = io.BytesIO()
    plot_scorecard(report, _axes(Sheet(), report)).savefig(file, format=file_format, dpi=130)
    return file.getvalue()


def _axes(figure: Sheet, report: pd.DataFrame) -> Axes:
    figure.set_size_inches(7.5, 1.2 + 0.35 * len(report))
    figure.set_layout_engine("constrained")
    figure.finish()
    return figure.add_subplot()


def _verdict(report: pd.DataFrame, width: int = 200) -> str:
    name = short(report.attrs["learner"], width)
    return f"{name} passes {report['passed'].sum()} of {len(report)} probes"


def _score(score: float) -> str:
    return f"{int(100 * score + 1e-9) / 100:.2f}"  # rounded down, so that no failure reads 0.60


def _result(passed: bool) -> str:
    return "pass" if passed else "FAIL"
