"""What `diagnose` found, as text, as JSON and as a figure."""

import io
from typing import Any

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from gym_bandits.report.style import Sheet, look, new_figure, short, tidy
from gym_bandits.report.text import Section, as_text

_RESULTS = {
    (True, True): "pass",
    (True, False): "FAIL",
    (False, True): "has",
    (False, False): "lacks",
}
_COLOURS = {"pass": look(0)["color"], "FAIL": look(1)["color"], "has": "0.5", "lacks": "0.75"}


def has_no_fault(report: pd.DataFrame) -> bool:
    return bool(report["passed"][report["required"]].all())


def scorecard_text(report: pd.DataFrame) -> str:
    required, traits = report[report["required"]], report[~report["required"]]
    sections = [_section(_verdict(report), required)]
    if len(traits):
        sections.append(_section("Traits, which a sound learner may lack", traits))
    sections[0].notes.extend(report.attrs["notes"])
    if not report.attrs["negative_rewards"]:
        note = "It refuses negative rewards, so it was paid from 0 to 1 wherever possible."
        sections[0].notes.append(note)
    return as_text(sections)


def _section(heading: str, part: pd.DataFrame) -> Section:
    rows = [
        {"probe": str(probe), "score": _score(score), "pulls": f"{pulls:,}", "result": result}
        for probe, score, pulls, result in zip(
            part.index, part["score"], part["pulls"], _results(part), strict=True
        )
    ]
    sharing = part[~part["passed"]].reset_index().groupby("hint", sort=False)["probe"]
    return Section(heading, rows, [f"{', '.join(probes)}: {hint!s}" for hint, probes in sharing])


def scorecard_object(report: pd.DataFrame) -> dict[str, Any]:
    probes = report.reset_index().to_dict("records")
    return {str(key): value for key, value in report.attrs.items()} | {
        "passed": has_no_fault(report),
        "probes": probes,
    }


def plot_scorecard(report: pd.DataFrame, ax: Axes | None = None) -> Figure:
    """Draw a bar for each probe, from the table that `diagnose` returned. Return the figure."""
    if not isinstance(report, pd.DataFrame) or "pass_mark" not in report.attrs:
        raise ValueError("plot_scorecard needs the table that diagnose returned")
    if ax is None:
        ax = _axes(new_figure(), report)
    colours = [_COLOURS[result] for result in _results(report)]
    ax.barh(list(report.index), report["score"], height=0.6, color=colours)
    ax.axvline(report.attrs["pass_mark"], color="0.3", linestyle="--", linewidth=1)
    for place, (score, result) in enumerate(zip(report["score"], _results(report), strict=True)):
        ax.text(1.02, place, f"{_score(score)}  {result}", va="center")
    tidy(ax, "score: 0 is chance, 1 is perfect, and the dashed line is the pass mark", "")
    ax.set(xlim=(0, 1), ylim=(len(report) - 0.5, -0.5))
    ax.set_title(_verdict(report, width=32), loc="left", parse_math=False)
    return ax.figure.figure  # the whole, if the axes are in a subfigure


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
    passed = report["passed"][report["required"]]
    return f"{name} passes {passed.sum()} of {len(passed)} required probes"


def _score(score: float) -> str:
    return f"{int(100 * score + 1e-9) / 100:.2f}"  # rounded down, so that no failure reads 0.60


def _results(report: pd.DataFrame) -> list[str]:
    return [_RESULTS[each] for each in zip(report["required"], report["passed"], strict=True)]
