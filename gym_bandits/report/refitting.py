"""Laying a finished figure out again for a smaller page. Lengths are in points, or in ems."""

import math
import textwrap
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib import rcParams
from matplotlib.axes import Axes
from matplotlib.cbook import is_math_text
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine
from matplotlib.legend import Legend
from matplotlib.lines import Line2D
from matplotlib.text import Text
from matplotlib.textpath import text_to_path
from matplotlib.ticker import FixedLocator, Locator

_SMALLEST_TYPE = 6.0
_USABLE = 0.92  # of a width, since text on a screen can be wider than its outlines
_PANEL = (26, 19)  # the width and height that a panel and its labels should have, in ems
_HANDLE, _TEXT_PAD, _COLUMN_GAP = 1.5, 0.4, 1.0  # of the legend, in ems


class Refitter:
    """Works from what the figure shows now, so that the user's own words and removals stay."""

    def __init__(self, figure: Figure, unwrapped: dict[str, str]) -> None:
        self.figure, self.unwrapped = figure, unwrapped
        self.usual = self.size = float(rcParams["font.size"])

    def refit(self) -> None:
        figure, first = self.figure, self.figure.axes[0]
        width, height = 72 * figure.get_size_inches()
        title = _centred_title(figure, first)
        legend = figure.legends[0] if figure.legends else first.get_legend()
        panels = len({spec.num1 for axes in figure.axes if (spec := axes.get_subplotspec())}) or 1
        before = self.size
        columns, across = self._choose_size(title, legend.get_texts() if legend else [], panels)
        _arrange(figure, panels, across)
        if legend:
            for label in _move_below(figure, legend, self.size, columns, self.size / before):
                self._wrap(label, width - _HANDLE * self.size, split_words=True)
        for axes in figure.axes:
            _restyle(axes, self.size, self.size / before)
        figure.set_layout_engine(engine := ConstrainedLayoutEngine(h_pad=0.03, w_pad=0.04))
        # Labels take room from the axes whose length they must keep to, so start from a guess.
        guess = width / across - 4 * self.size, height / math.ceil(panels / across) / 2
        for axes in figure.axes:
            self._wrap_labels(axes, *guess)
        for _ in range(2):
            engine.execute(figure)
            for axes in figure.axes:
                self._wrap_labels(axes, *(72 / figure.dpi * side for side in axes.bbox.size))

    def _choose_size(self, title: Text, labels: Sequence[Text], panels: int) -> tuple[int, int]:
        """Take the largest type that leaves room. Return the columns of legend and of panels."""
        width, height = 72 * self.figure.get_size_inches()
        for label in labels:
            self._wrap(label, math.inf)
        entries = list(map(_ems, labels))
        for size in (*np.arange(self.usual, _SMALLEST_TYPE, -1), min(self.usual, _SMALLEST_TYPE)):
            self.size = float(size)
            self._wrap(title, width, split_words=True)
            columns = _legend_columns(entries, width / size)
            lines = title.get_text().count("\n") + 1 + math.ceil(len(entries) / max(1, columns))
            room, across = _grid(panels, width / size, height / size - 1.3 * lines)
            if columns and room >= 1:
                break
        return max(1, columns), across

    def _wrap_labels(self, axes: Axes, width: float, height: float) -> None:
        self._wrap(axes.xaxis.label, width + self.size)
        self._wrap(axes.yaxis.label, height + 2 * self.size)
        for inset in axes.child_axes:  # the matrices of duels, whose titles have one line's room
            room = width / math.ceil(math.sqrt(max(1, len(axes.child_axes) - 1)))
            ems = max(1, _ems(inset.title))
            inset.title.set_fontsize(min(self.size, 0.85 * room / ems))
        if not axes.axison:
            for caption in axes.texts:
                caption.set_verticalalignment("top")
                self._wrap(caption, width + self.size)

    def _wrap(self, text: Text, room: float, split_words: bool = False) -> None:
        text.set_fontsize(self.size)
        whole = self.unwrapped.get(text.get_text(), text.get_text())
        if _is_math(text):
            return
        text.set_text(whole)
        letters = len(whole)
        most = max(1, _USABLE * room / self.size)
        while letters > 1 and (excess := _ems(text) / most) > 1:
            longest = min(letters, max(map(len, text.get_text().split("\n"))))
            letters = max(1, int(longest / excess))
            wrapper = textwrap.TextWrapper(letters, break_long_words=split_words)
            text.set_text("\n".join(map(wrapper.fill, whole.split("\n"))))
        self.unwrapped[text.get_text()] = whole


def _is_math(text: Text) -> bool:
    return text.get_parse_math() and is_math_text(text.get_text())


def _ems(text: Text) -> float:
    font = text.get_fontproperties()
    measure, lines = text_to_path.get_text_width_height_descent, text.get_text().split("\n")
    return max(measure(line, font, _is_math(text))[0] for line in lines) / font.get_size()


def _centred_title(figure: Figure, axes: Axes) -> Text:
    """A title that starts at the axes' edge would have too little of the page."""
    if title := figure.get_suptitle():
        return figure.suptitle(title)  # which leaves its place to the layout engine
    title = axes.get_title("left")
    axes.set_title("", loc="left")
    return figure.suptitle(title, parse_math=False)


def _legend_columns(labels: Sequence[float], width: float) -> int:
    """Return the most columns that fit, or 0 if not even one does. Widths are in ems."""
    entries = [label + _HANDLE + _TEXT_PAD + _COLUMN_GAP for label in labels] or [0]
    for columns in range(len(entries), 0, -1):
        if sum(map(max, np.array_split(entries, columns))) <= _USABLE * width:
            return math.ceil(len(entries) / math.ceil(len(entries) / columns))  # even columns
    return 0


def _grid(panels: int, width: float, height: float) -> tuple[float, int]:
    """Return the largest share of `_PANEL` that each panel can get, and with how many across."""
    return max(
        (min(width / n / _PANEL[0], height / math.ceil(panels / n) / _PANEL[1]), n)
        for n in range(1, panels + 1)
        if panels > 3 or panels % n == 0  # a gap beside the last of three looks like a fault
    )


def _arrange(figure: Figure, panels: int, across: int) -> None:
    grid = figure.add_gridspec(math.ceil(panels / across), across)
    for axes in figure.axes:
        if panels > 1 and (spec := axes.get_subplotspec()):
            axes.set_subplotspec(grid[spec.num1])


def _move_below(figure: Figure, old: Legend, size: float, columns: int, scale: float) -> list[Text]:
    """A legend cannot change its columns, so make another. Return its labels."""
    handles: Any = old.legend_handles
    old.remove()
    _scale_lines(handles, scale)
    new = figure.legend(
        handles,
        ["entry"] * len(handles),  # Matplotlib 3.9 would drop a label that starts with _
        title=old.get_title().get_text(),
        loc="outside lower center",
        ncols=columns,
        fontsize=size,
        title_fontsize=size,
        frameon=False,
        handlelength=_HANDLE,
        handletextpad=_TEXT_PAD,
        columnspacing=_COLUMN_GAP,
        labelspacing=0.2,
        borderpad=0,
    )
    new.set_visible(old.get_visible())
    for text, was in zip(new.get_texts(), old.get_texts(), strict=True):
        text.set(text=was.get_text(), parse_math=was.get_parse_math())
    return new.get_texts()


def _scale_lines(artists: Sequence[Any], scale: float) -> None:
    for line in artists:
        if isinstance(line, Line2D):
            line.set_linewidth(scale * line.get_linewidth())
            line.set_markersize(scale * line.get_markersize())


def _restyle(axes: Axes, size: float, scale: float) -> None:
    axes.tick_params(labelsize=size, length=0.35 * size, pad=0.3 * size)
    axes.xaxis.labelpad = axes.yaxis.labelpad = 0.3 * size
    for text in (axes.title, *axes.texts, axes.xaxis.offsetText, axes.yaxis.offsetText):
        text.set_fontsize(size)
    _scale_lines(axes.lines, scale)
    if not isinstance(locator := axes.xaxis.get_major_locator(), FixedLocator):
        axes.xaxis.set_major_locator(_Thinned(locator))


class _Thinned(Locator):
    """Keeps every nth tick of an x axis, so that the labels stay apart."""

    def __init__(self, locator: Locator) -> None:
        self.locator: Locator = locator.locator if isinstance(locator, _Thinned) else locator
        # The least that the axes have had: the ticks move the layout, and must not follow it back.
        self.width = math.inf

    def __call__(self) -> Any:
        axis: Any = self.axis
        low, high = sorted(axis.get_view_interval())
        ticks = np.array([tick for tick in self.locator() if low <= tick <= high])
        self.width = min(self.width, 72 / axis.figure.dpi * axis.axes.bbox.width)
        ends, scaled = map(axis.get_transform().transform, (np.array([low, high]), ticks))
        places = self.width * scaled / np.ptp(ends)
        size = axis.get_major_ticks(1)[0].label1.get_fontsize()
        labels = axis.get_major_formatter().format_ticks(ticks)
        widths = np.array([size * (_ems(Text(text=label)) + 0.6) for label in labels])
        for n in range(1, len(ticks)):
            gaps = abs(np.diff(places[::n]))
            if all(gaps >= (widths[::n][1:] + widths[::n][:-1]) / 2):
                return ticks[::n]
        return ticks[:1]

    def nonsingular(self, v0: float, v1: float) -> tuple[float, float]:
        return self.locator.nonsingular(v0, v1)
