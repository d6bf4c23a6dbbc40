"""The class of our own figures, which can go into a paper as they are."""

from typing import Any

from matplotlib import rc_context
from matplotlib.figure import Figure

from gym_bandits.report.refitting import Refitter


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
