"""What whole runs came to: their spread, each arm's pulls, and a search's samples and errors."""

import math
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LogNorm
from matplotlib.lines import Line2D
from matplotlib.ticker import PercentFormatter

from bandit_common.axes import name_ticks
from gym_bandits.report.style import log_x, look, short, tidy
from gym_bandits.results.identification import Identification
from gym_bandits.results.outcome import Ranking
from gym_bandits.results.result import Result
from gym_bandits.results.statistics import share_interval

_MOST_NAMED_ARMS = 20
_MOST_MATRICES = 9
_MOST_IN_A_VIOLIN = 20_000


def spread(axes: Axes, result: Result) -> list[Line2D]:
    """Boxes hold half of the runs, whiskers 90%, and the marker is the mean."""
    lines = []
    for i, agent in enumerate(result.values()):
        totals = agent.final_regret if result.by_regret else agent.total_reward
        p5, p25, median, p75, p95 = np.percentile(totals, [5, 25, 50, 75, 95])
        colour = look(i)["color"]
        axes.vlines(i, p5, p95, color=colour)
        axes.bar(i, p75 - p25, 0.6, p25, color=colour, alpha=0.3)
        axes.hlines(median, i - 0.3, i + 0.3, color=colour)
        lines += axes.plot(i, totals.mean(), label=agent.label, **look(i))
    score = "Final regret" if result.by_regret else "Total reward"
    tidy(axes, "Quartiles, 5% to 95% of runs, and mean", score)
    axes.set_xticks([])
    return lines


def pulls(axes: Axes, result: Ranking[Any]) -> list[Line2D]:
    lines, arms = [], np.arange(result.setup["k"])
    for i, agent in enumerate(result.values()):
        x = arms + 0.6 * ((i + 0.5) / len(result) - 0.5)
        lines += axes.plot(x, agent.pulls, linestyle="", label=agent.label, **look(i))
        if agent.pulls_ci is not None and len(arms) <= _MOST_NAMED_ARMS:
            axes.vlines(
                x, agent.pulls - agent.pulls_ci, agent.pulls + agent.pulls_ci, look(i)["color"]
            )
    axes.update_datalim([(0, 0)])  # counts are compared by their ratios
    tidy(axes, "Arm", "Mean pulls")
    _name_arms(axes, result)
    return lines


def violins(axes: Axes, result: Result) -> list[Line2D]:
    """The rewards that each arm paid, in the runs that were kept whole."""
    runs = [run for agent in result.values() for run in agent.runs]
    arms, rewards = (np.concatenate([run[part] for run in runs]) for part in (0, 1))
    means = result.setup["means"]
    for arm in np.unique(arms):
        paid = rewards[arms == arm][:_MOST_IN_A_VIOLIN]
        if np.ptp(paid) > 0:
            body: Any = axes.violinplot([paid], [arm], widths=0.8, showextrema=False)["bodies"]
            body[0].set(facecolor=look(0)["color"], alpha=0.4)
    tidy(axes, "Arm", "Reward")
    _name_arms(axes, result)
    return axes.plot(means, "_", color="black", markersize=20, label="true mean")


def duels(axes: Axes, result: Result) -> list[Line2D]:
    """Who duelled whom: a matrix for each agent, on one logarithmic scale."""
    axes.set_axis_off()
    agents = list(result.values())[:_MOST_MATRICES]
    columns = math.ceil(math.sqrt(len(agents)))
    rows = math.ceil(len(agents) / columns)
    scale = LogNorm(1, max(2, *(agent.duels.max() for agent in agents)), clip=True)
    for i, agent in enumerate(agents):
        row, column = divmod(i, columns)
        place = (0.88 * column / columns, 1 - (row + 1) / rows, 0.72 / columns, 0.8 / rows)
        own = axes.inset_axes(place)
        image = own.imshow(np.maximum(agent.duels, 1), norm=scale, cmap="Blues")
        own.set_title(short(agent.label, 40 // columns), fontsize="small", pad=3, parse_math=False)
        outer = {"labelbottom": i + columns >= len(agents), "labelleft": column == 0}
        own.tick_params("both", labelsize="xx-small", length=0, **outer)
        if names := _name_arms(own, result, "xx-small"):
            own.set_yticks(range(len(names)), names, parse_math=False)
            own.tick_params("y", labelsize=min(5.8, 120 / rows / len(names)))
    bar = axes.figure.colorbar(image, axes.inset_axes((0.88, 0, 0.025, 1)))
    bar.ax.tick_params(labelsize="x-small")
    below = -0.24 if result.setup["arm_names"] else -0.14
    axes.text(0.44, below, "Mean duels: first arm down, second across", ha="center")
    return []


def _name_arms(axes: Axes, result: Ranking[Any], size: str | None = None) -> list[str]:
    if (k := result.setup["k"]) > _MOST_NAMED_ARMS:
        return []
    names = [short(str(name), max(12, 48 // k)) for name in result.setup["arm_names"] or range(k)]
    name_ticks(axes, names, size)
    return names


def samples(axes: Axes, found: Identification, bound: bool) -> list[Line2D]:
    """The share of runs that have stopped by each number of samples."""
    lines = []
    last = max(int(r.samples.max()) for r in found.values())
    first = min(int(np.quantile(r.samples, 0.01)) for r in found.values())
    x = np.geomspace(max(1, first / 2), last, 300)
    for i, r in enumerate(found.values()):
        share = np.searchsorted(np.sort(r.samples[r.stopped]), x, side="right") / len(r.samples)
        marks = slice(50 * (2 * i + 1) // (2 * len(found)), None, 50)
        lines += axes.plot(x, share, label=r.label, markevery=marks, **look(i))
    if bound and found.setup["lower_bound"]:
        label = "lower bound on the mean"
        lines.append(axes.axvline(found.setup["lower_bound"], ls="--", color="0.4", label=label))
    tidy(axes, "Samples", "Runs that have stopped")
    axes.set_ylim(-0.02, 1.02)
    log_x(axes)
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    return lines


def errors(axes: Axes, found: Identification) -> list[Line2D]:
    lines = []
    for i, r in enumerate(found.values()):
        axes.vlines(i, *share_interval(r.wrong), color=look(i)["color"])
        lines += axes.plot(i, r.wrong.mean(), label=r.label, clip_on=False, **look(i))
    if not found.on_budget:
        axes.axhline(found.setup["delta"], ls=":", color="0.4")
        place = (-0.5, found.setup["delta"])
        axes.annotate("δ", place, (4, -4), textcoords="offset points", va="top", color="0.3")
    tidy(axes, "Share of runs, with its 95% interval", "Wrong answers")
    axes.set(xticks=[], xlim=(-0.5, len(found) - 0.5), ylim=(0, None))
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    return lines
