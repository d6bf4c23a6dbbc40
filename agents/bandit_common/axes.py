"""Names along a plot's x axis that never overlap."""

from collections.abc import Sequence
from typing import Any

from matplotlib import rcParams
from matplotlib.font_manager import FontProperties
from matplotlib.textpath import text_to_path
from matplotlib.ticker import FixedFormatter


class _Fitting(FixedFormatter):
    """Turns the names upright, and then shrinks them, by the room that there is when drawn."""

    def __init__(self, names: Sequence[str], size: float) -> None:
        super().__init__(names)
        font = FontProperties(size=size)
        widths = (text_to_path.get_text_width_height_descent(n, font, False)[0] for n in names)
        self.size, self.widest = size, max(widths)

    def format_ticks(self, values: Any) -> list[str]:
        axes: Any = self.axis.axes  # type: ignore[union-attr]
        low, high = axes.get_xlim()
        room = axes.bbox.width / axes.figure.dpi * 72 / abs(high - low)  # in points, for one name
        asked = FontProperties(size=axes.xaxis.get_tick_params().get("labelsize", self.size))
        size = min(self.size, asked.get_size_in_points())
        fits = (self.widest / self.size + 0.4) * size <= room
        size = size if fits else min(size, room / 1.35)
        for tick in axes.xaxis.get_major_ticks(len(values)):
            tick.label1.set(rotation=0 if fits else 90, fontsize=size, parse_math=False)
        return super().format_ticks(values)


def name_ticks(axes: Any, names: Sequence[str], size: str | float | None = None) -> None:
    """Put the names at 0, 1, 2 and so on, as plain text."""
    axes.set_xticks(range(len(names)))
    points = FontProperties(size=size or rcParams["xtick.labelsize"]).get_size_in_points()
    axes.xaxis.set_major_formatter(_Fitting(list(names), points))
