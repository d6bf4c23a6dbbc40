"""What all figures share."""

import textwrap
from typing import Any

from matplotlib.axes import Axes
from matplotlib.ticker import LogLocator, NullFormatter

# Okabe and Ito's colours without the yellow, then three of Paul Tol's. Markers tell the lines
# apart in print too; their number is coprime with that of the colours.
_COLOURS = (
    *("#0072B2", "#D55E00", "#009E73", "#E69F00", "#CC79A7", "#56B4E9", "#000000"),
    *("#882255", "#999933", "#332288"),
)
_MARKERS = "os^Dv<>PXph"

CURVE_TITLES = {"reward": "Mean reward", "optimal": "Optimal pulls", "regret": "Cumulative regret"}


def look(i: int) -> dict[str, Any]:
    return {"color": _COLOURS[i % len(_COLOURS)], "marker": _MARKERS[i % len(_MARKERS)]}


def band_alpha(bands: int) -> float:
    return min(0.2, 0.6 / bands)  # many overlapping bands would hide the lines


def short(label: str, width: int = 56) -> str:
    return label if len(label) <= width else f"{label[: width // 2]}…{label[1 - width // 2 :]}"


def wrapped(text: str, inches: float) -> str:
    return textwrap.fill(text, int(12 * inches), max_lines=2)


def log_x(axes: Axes) -> None:
    """Matplotlib's own labels run into each other where the values span about one power of ten."""
    axes.set_xscale("log")
    low, high = axes.get_xlim()
    if high < 100 * low:
        axes.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
        axes.xaxis.set_major_formatter("{x:g}")
    axes.xaxis.set_minor_formatter(NullFormatter())


def tidy(axes: Axes, x: str, y: str) -> None:
    axes.set_xlabel(x, parse_math=False)
    axes.set_ylabel(y)
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(color="0.92")
    axes.set_axisbelow(True)
