"""One frame of an animation: a column for each agent, with its estimates above its pulls."""

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator
from numpy.typing import ArrayLike

from bandit_common.axes import name_ticks
from gym_bandits.report.style import look, short
from gym_bandits.results.film import Film, Floats, Frame

_MOST_LABELLED_ARMS = 12


class _Column:
    def __init__(self, top: Axes, bottom: Axes, label: str, colour: str, film: Film) -> None:
        self.arms = arms = np.arange(len(film.arm_names))
        self.limits = top.get_ylim()
        size = min(1.0, 14 / len(arms))
        self.intervals = top.vlines(arms, 0, 0, colour, linewidth=7 * size, alpha=0.35)
        self.means = top.hlines(0 * arms, arms - 0.4, arms + 0.4, "black", linewidth=1.6)
        (self.estimates,) = top.plot([], [], "o", color=colour, markersize=1 + 5 * size, zorder=3)
        self.estimates.set_clip_on(False)
        self.pulls = bottom.bar(arms, 0, color=colour)
        self.regret = top.text(0.5, 1.02, "regret", ha="center", transform=top.transAxes)
        name = top.set_title(short(label, 34), y=1, pad=18, color=colour, weight="bold")
        name.set(parse_math=False, fontsize=10)
        if len(arms) <= _MOST_LABELLED_ARMS:
            name_ticks(bottom, [short(name, 14) for name in film.arm_names])
        bottom.set(xlabel="arm", xlim=(-0.6, len(arms) - 0.4))
        for axes in (top, bottom):
            axes.spines[["top", "right"]].set_visible(False)

    def show(self, frame: Frame) -> list[Artist]:
        def segments(*corners: ArrayLike) -> list[Floats]:
            return list(np.stack(corners, axis=1).reshape(-1, 2, 2))

        arms, (lows, highs) = self.arms, np.clip([frame.lows, frame.highs], *self.limits)
        self.intervals.set_segments(segments(arms, lows, arms, highs))
        self.means.set_segments(segments(arms - 0.4, frame.means, arms + 0.4, frame.means))
        self.estimates.set_data(arms, frame.estimates.clip(*self.limits))
        for arm, bar in enumerate(self.pulls):
            bar.set(height=frame.pulls[arm], alpha=1 if arm == frame.last_arm else 0.45)
        regret = f"{frame.regret:,.1f}" if 1 <= frame.regret < 1e6 else f"{frame.regret:.2g}"
        self.regret.set_text(f"regret {regret}")
        return [self.intervals, self.means, self.estimates, *self.pulls, self.regret]


class Scene:
    """Lays a film out on a figure. `show` then moves only what changes between frames."""

    def __init__(self, figure: Figure, film: Film) -> None:
        self.runs = list(film.frames.values())
        self.steps = [frame.step for frame in self.runs[0]]
        figure.set_size_inches(max(6.0, 0.6 + 3.2 * len(self.runs)), 4.4)
        figure.set_layout_engine("constrained")
        tops, bottoms = figure.subplots(
            2, len(self.runs), sharex="col", sharey="row", height_ratios=(5, 2), squeeze=False
        )
        tops[0].set(ylabel="reward", ylim=_reward_limits(film))
        bottoms[0].set(ylabel="pulls", ylim=(0, 1.05 * max(r[-1].pulls.max() for r in self.runs)))
        bottoms[0].yaxis.set_major_locator(MaxNLocator(3, integer=True))
        self.columns = [
            _Column(tops[i], bottoms[i], label, look(i)["color"], film)
            for i, label in enumerate(film.frames)
        ]
        self.title = figure.suptitle("step")
        keys = [
            Line2D([], [], color="black", linewidth=1.6, label="true mean"),
            Line2D([], [], color="0.4", marker="o", linestyle="", label="estimate"),
            Line2D([], [], color="0.4", linewidth=7, alpha=0.35, label="95% interval"),
        ]
        figure.legend(handles=keys, loc="outside lower center", ncols=3, frameon=False)
        self.show(len(self.steps) - 1)
        figure.draw_without_rendering()
        figure.set_layout_engine("none")  # or the axes would twitch from frame to frame

    def show(self, index: int) -> list[Artist]:
        self.title.set_text(f"step {self.steps[index]:,} of {self.steps[-1]:,}")
        parts = zip(self.columns, self.runs, strict=True)
        return [
            self.title,
            *(artist for column, run in parts for artist in column.show(run[index])),
        ]


def _reward_limits(film: Film) -> tuple[float, float]:
    """Hold all means and most estimates, so that one wild early reward does not set the scale."""
    frames = [frame for run in film.frames.values() for frame in run]
    guesses = np.array([(frame.estimates, frame.lows, frame.highs) for frame in frames])
    last = [run[-1].estimates for run in film.frames.values()]
    shown = np.concatenate([*(frame.means for frame in frames), *last])
    if np.isfinite(guesses).any():
        shown = np.append(shown, np.quantile(guesses[np.isfinite(guesses)], [0.03, 0.97]))
    low, high = float(np.nanmin(shown)), float(np.nanmax(shown))
    if film.bounded:
        low, high = min(low, 0.0), max(high, 1.0) if high > 0.5 else high
    margin = 0.05 * (high - low) or max(0.5, 0.05 * abs(high))
    return low - margin, high + margin
