"""Whole figures: panels side by side, under a title and over one legend."""

import io
import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from bandit_common import checks
from gym_bandits.report.panels import curves, studies, totals
from gym_bandits.report.style import Sheet, log_x, new_figure, short, wrapped
from gym_bandits.results import identification
from gym_bandits.results.grids import Scan, Sweep
from gym_bandits.results.identification import Identification
from gym_bandits.results.outcome import Outcome
from gym_bandits.results.result import CURVES, Result

_MOST_IN_LEGEND = 60
_WITH_A_NUMERIC_X = (*CURVES, "samples")


class _Choices(NamedTuple):
    logx: bool | None = None
    logy: bool = False
    bound: bool = True
    math: bool = False


def plot(
    result: Outcome,
    ax: Axes | Sequence[Axes] | None = None,
    *,
    panels: str | Sequence[str] | None = None,
    logx: bool | None = None,
    logy: bool = False,
    bound: bool = True,
    math: bool = False,
) -> Figure:
    """Draw a comparison, a sweep, a scan or an identification. Return the figure.

    Args:
        ax: Axes to draw on, one for each panel. A single one gets the regret by default.
        panels: Any of "reward", "optimal" and "regret". A `Result` also has "spread" (over runs),
            "pulls", "violins" (of kept runs) and "duels". An `Identification` has "samples",
            "errors" and "pulls".
        logx, logy: Logarithmic axes. By default, x is so where its values span a wide range.
        bound: Draw the lower bound, where there is one.
        math: Typeset `$...$` in the agents' labels. Otherwise they stay as written.
    """
    if not isinstance(result, Outcome):
        raise ValueError(f"plot needs a Result, Sweep, Scan or Identification, not {result!r:.200}")
    choices = _Choices(logx, logy, bound, math)
    if ax is None:
        names = checked_panels(result, panels)
        return _fill(new_figure(), result, names, choices)
    given: list[Axes] = list(np.ravel(np.array(ax, dtype=object)))
    names = checked_panels(result, panels or _panels_for(len(given), result))
    if len(names) != len(given):
        raise ValueError(
            f"{len(given)} Axes were given for {len(names)} panels: {', '.join(names)}"
        )
    _legend(given[-1], _draw(given, result, names, choices), math, fontsize="small")
    return given[0].figure.figure  # the whole, if the axes are in a subfigure


def _panels_for(count: int, outcome: Outcome) -> Sequence[str]:
    by_regret = outcome.main.setup.get("ranked_by") == "regret"
    return CURVES[-count:] if by_regret else usual_panels(outcome)[:count]


def render(outcome: Outcome, panels: Sequence[str] | None, file_format: str) -> bytes:
    """Return the figure as a file's contents, without pyplot or a display."""
    file = io.BytesIO()
    figure = _fill(Sheet(), outcome, checked_panels(outcome, panels), _Choices())
    figure.savefig(file, format=file_format, dpi=130)
    return file.getvalue()


def _panel(axes: Axes, outcome: Outcome, name: str, choices: _Choices) -> list[Line2D]:
    if isinstance(outcome, Sweep):
        return studies.parameter_study(axes, outcome, name)
    if isinstance(outcome, Scan):
        return studies.problem_study(axes, outcome, name)
    if name == "pulls":
        return totals.pulls(axes, outcome.main)
    if isinstance(outcome, Identification):
        if name == "errors":
            return totals.errors(axes, outcome)
        return totals.samples(axes, outcome, choices.bound)
    assert isinstance(outcome, Result)
    if name in CURVES:
        return curves.curves(axes, outcome, name, bool(choices.logx), choices.bound)
    draw = {"spread": totals.spread, "violins": totals.violins, "duels": totals.duels}[name]
    return draw(axes, outcome)


def _draw(
    all_axes: Sequence[Axes], outcome: Outcome, names: Sequence[str], choices: _Choices
) -> list[Line2D]:
    drawn = []
    for axes, name in zip(all_axes, names, strict=True):
        drawn.append(_panel(axes, outcome, name, choices))
        if name in _WITH_A_NUMERIC_X and choices.logx and axes.get_xscale() == "linear":
            log_x(axes)
        elif name in _WITH_A_NUMERIC_X and choices.logx is False and axes.get_xscale() != "linear":
            axes.set_xscale("linear")
        if choices.logy and name in ("regret", "reward", "spread", "pulls"):
            axes.set_yscale("log")
    return max(drawn, key=len)[:_MOST_IN_LEGEND]


def _legend(owner: Axes | Figure, lines: Sequence[Line2D], math: bool, **options: Any) -> None:
    labels = [str(line.get_label()) for line in lines]
    legend = owner.legend(
        lines, labels if math else list(map(short, labels)), frameon=False, **options
    )
    for text in legend.get_texts():
        text.set_parse_math(math)


def _fill(figure: Sheet, outcome: Outcome, names: Sequence[str], choices: _Choices) -> Figure:
    """Lay out in inches: an automatic layout would take longer than the whole experiment."""
    all_axes = list(figure.subplots(1, len(names), squeeze=False)[0])
    lines = _draw(all_axes, outcome, names, choices)
    entry = 0.8 + 0.08 * max((len(short(str(line.get_label()))) for line in lines), default=0)
    width = max(7.0, 4.4 * len(names), min(2 * entry, 9.0))  # for two columns of legend
    headings = [line for line in (outcome.main.setup.get("title"), outcome.describe()) if line]
    title = "\n".join(wrapped(line, width) for line in headings)
    rows = math.ceil(len(lines) / max(1, int(width / entry)))
    above, below = 0.5 + 0.2 * title.count("\n"), 0.75 + 0.22 * rows
    height = above + 3.1 + below
    figure.set_size_inches(width, height)
    figure.subplots_adjust(0.9 / width, below / height, 1 - 0.25 / width, 1 - above / height, 0.26)
    figure.suptitle(title, y=1 - 0.1 / height, fontsize="medium", parse_math=False)
    if lines:
        columns = math.ceil(len(lines) / rows)
        _legend(figure, lines, choices.math, loc="lower center", ncols=columns)
    figure.finish({title: "\n".join(headings)})
    return figure


def usual_panels(outcome: Outcome) -> list[str]:
    main = outcome.main
    if main.setup.get("panels"):
        return list(main.setup["panels"])
    if isinstance(main, Identification):
        names = ["errors"] if main.on_budget else ["samples", "errors"]
        return [*names, "pulls"] if main.setup["fixed_problem"] else names
    duels = main.setup["kind"] == "duels"
    if main.setup["ranked_by"] == "reward":
        return ["reward", "spread"] if isinstance(outcome, Result) else ["reward"]
    if isinstance(outcome, Result):
        return ["optimal", "regret", "duels"] if duels else list(CURVES)
    return ["regret"] if duels or isinstance(outcome, Scan) else ["reward", "regret"]


def checked_panels(outcome: Outcome, panels: str | Sequence[str] | None) -> list[str]:
    names = [panels] if isinstance(panels, str) else panels or usual_panels(outcome)
    return [checks.one_of("panel for this result", name, _possible(outcome)) for name in names]


def _possible(outcome: Outcome) -> list[str]:
    main = outcome.main
    if not isinstance(main, Result):
        return list(identification.PANELS)
    agents = list(main.values())
    curves = [name for name in CURVES if getattr(agents[0], name) is not None]
    if outcome is not main:
        return curves
    extras = {
        "duels": main.setup["kind"] == "duels",
        "violins": main.setup["means"] is not None and any(agent.runs for agent in agents),
    }
    return [*curves, "spread", "pulls", *(name for name, there in extras.items() if there)]
