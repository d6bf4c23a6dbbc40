"""What all figures share."""

import textwrap
from typing import Any

from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, NullFormatter

from gym_bandits.report.refitting import Refitter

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


class Sheet(Figure):
    """A figure that is saved with TrueType fonts, and laid out anew when it is made smaller."""

    _usual_size = (0.0, 0.0)
    _refitter: Refitter | None = None
    _refitted = False

    def finish(self, unwrapped_titles: dict[str, str] | None = None) -> None:
        """Take the present size as the usual one. The dict undoes the titles' line breaks."""
        self._usual_size = (self.get_figwidth(), self.get_figheight())
        self._refitter = Refitter(self, unwrapped_titles or {})

    def set_size_inches(self, w: Any, h: float | None = None, forward: bool = True) -> None:
        before = tuple(self.get_size_inches())
        super().set_size_inches(w, h, forward)
        if tuple(self.get_size_inches()) == before:  # as at every change of dpi, such as in saving
            return
        # A window that opens may round the size down a little.
        smaller = any(self.get_size_inches() / 0.98 < self._usual_size)
        if self._refitter and self.axes and (smaller or self._refitted):
            self._refitted = True
            self._refitter.refit()

    def tight_layout(self, **options: Any) -> None:
        if not self._refitted:  # already tight, and this would put the axes over the legend
            super().tight_layout(**options)

    def savefig(self, fname: Any, **options: Any) -> None:
        """Avoid Type 3 fonts, which publishers refuse."""
        # A `PdfPages` embeds its fonts only when it closes. Another type now would garble the text.
        if hasattr(fname, "savefig"):
            return super().savefig(fname, **options)
        with rc_context({"pdf.fonttype": 42, "ps.fonttype": 42}):
            return super().savefig(fname, **options)

    def _repr_mimebundle_(self, **_: Any) -> dict[str, Any]:
        """A notebook shows a cell's value, and then every open figure. So showing closes it."""
        from matplotlib import pyplot

        if "inline" in pyplot.get_backend():
            pyplot.close(self)
        return {}


def new_figure() -> Sheet:
    """Return a pyplot figure, so that `pyplot.show()` shows it."""
    from matplotlib import pyplot

    figure = pyplot.figure(FigureClass=Sheet)
    assert isinstance(figure, Sheet)
    return figure
