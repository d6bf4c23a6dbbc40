"""A score against a varied value: an agent's parameter in a sweep, or the problem's in a scan."""

from collections import defaultdict
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.ticker import FuncFormatter

from bandit_common.axes import name_ticks
from gym_bandits.report.style import CURVE_TITLES, band_alpha, log_x, look, short, tidy
from gym_bandits.results.grids import Scan, Sweep
from gym_bandits.results.result import Result
from gym_bandits.results.statistics import Estimate, estimate

Series = dict[str, dict[Any, Estimate]]  # by line and value; None for an agent with no value


def _score(result: Result, label: str, name: str) -> Estimate:
    agent = result[label]
    per_run = {
        "reward": agent.total_reward / result.scored_steps,
        "optimal": agent.optimal_share,
        "regret": agent.final_regret,
    }
    return estimate(per_run[name])


def parameter_study(axes: Axes, sweep: Sweep, name: str) -> list[Line2D]:
    """Plot each agent's first varied parameter, with a line for each setting of the others."""
    series: Series = defaultdict(dict)
    parameters, winners = {}, []
    for label, setting in sweep.settings.items():
        (first, x), *others = setting["parameters"].items() or [("", None)]
        title = _title(setting["agent"], others) + (f" ({first})" if first else "")
        series[title][x] = _score(sweep.search, label, name)
        parameters[first] = True
        if label in sweep.confirmed and first:
            winners.append((title, x, _score(sweep.confirmed, label, name).mean))
    lines, places = _draw(axes, series, {})
    star: dict[str, Any] = {"markersize": 13, "markerfacecolor": "none", "zorder": 3}
    star["label"] = "best setting, on fresh seeds"
    stars = [
        axes.plot(places[x], y, "*", color=look(list(series).index(title))["color"], **star)[0]
        for title, x, y in winners
    ]
    search = sweep.search
    over = f"over {'the last ' if search.setup['score_from'] else ''}{search.scored_steps:,} steps"
    tidy(axes, ", ".join(filter(None, parameters)), f"{CURVE_TITLES[name]} {over}")
    return lines + stars[:1]


def problem_study(axes: Axes, scan: Scan, name: str) -> list[Line2D]:
    """Plot the first scanned value, with a line for each agent and setting of the others."""
    series: Series = defaultdict(dict)
    agents: dict[str, int] = {}
    colours = {}
    for point, result in zip(scan.points, scan.results, strict=True):
        (first, x), *others = point.items()
        for label in result:
            series[title := _title(label, others)][x] = _score(result, label, name)
            colours[title] = agents.setdefault(label, len(agents))
    lines, _ = _draw(axes, series, colours if len(agents) > 1 else {})
    tidy(axes, first, CURVE_TITLES[name])
    return lines


def _title(agent: str, settings: list[tuple[str, Any]]) -> str:
    return ", ".join([agent, *(f"{key}={value}" for key, value in settings)])


def _draw(
    axes: Axes, series: Series, colours: dict[str, int]
) -> tuple[list[Line2D], dict[Any, float]]:
    """Return the lines, and where each value stands. Lines may share a colour, but no marker."""
    xs = [x for scores in series.values() for x in scores if x is not None]
    numeric = all(type(x) in (int, float) for x in xs)
    places = {x: x if numeric else i for i, x in enumerate(dict.fromkeys(xs))}
    lines, alpha = [], band_alpha(len(series))
    for i, (title, scores) in enumerate(series.items()):
        colour = look(colours.get(title, i))["color"]
        if None in scores:
            lines.append(axes.axhline(scores[None].mean, color=colour, ls=":", label=title))
            continue
        x, y, ci = np.array(sorted((places[at], m, ci or 0) for at, (m, ci) in scores.items())).T
        axes.fill_between(x, y - ci, y + ci, color=colour, alpha=alpha, linewidth=0)
        lines += axes.plot(x, y, label=title, markersize=5, **look(i) | {"color": colour})
    if not numeric:
        name_ticks(axes, [short(str(x), 20) for x in places])
    elif any(xs) and min(xs) >= 0:
        _spread_out(axes, xs)
    return lines, places


def _spread_out(axes: Axes, xs: list[float]) -> None:
    """Use a log scale if the values span a wide range, with a linear stretch for any zero."""
    least = min(filter(None, xs))
    if max(xs) < 16 * least:
        return
    halves = all(np.log2(x).is_integer() for x in xs if x)
    if 0 in xs:
        axes.set_xscale("symlog", base=2 if halves else 10, linthresh=least, linscale=0.5)
    elif halves:
        axes.set_xscale("log", base=2)
    else:
        log_x(axes)
    axes.xaxis.set_major_formatter(
        FuncFormatter(lambda x, _: f"1/{1 / x:g}" if halves and 0 < x < 1 else f"{x:g}")
    )
