"""The figure of what `allocate` believes of each arm."""

import io

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from scipy import stats

from gym_bandits.report.data_tables import chance
from gym_bandits.report.style import Sheet, look, new_figure, short, tidy, wrapped

_SIZE = (8, 4.5)
_TITLE_WIDTH = 6


def plot_posteriors(arms: pd.DataFrame, ax: Axes | None = None) -> Figure:
    """Draw the posterior of each arm's mean, from the table that `allocate` returned.

    Of many arms, the twelve likeliest to be best are drawn. Return the figure.
    """
    if not isinstance(arms, pd.DataFrame) or "posteriors" not in arms.attrs:
        raise ValueError("plot_posteriors needs the table that allocate returned")
    if ax is None:
        ax = _axes(new_figure(), arms)
    chances = dict(zip(arms["name"], arms["p_best"], strict=True))
    lines, labels = [], []
    for i, (name, described) in enumerate(arms.attrs["posteriors"].items()):
        if name not in chances:
            continue
        posterior = getattr(stats, described["family"])(*described["parameters"])
        low, high = posterior.interval(0.998)
        x = np.linspace(low, high, 400)
        # Each peaks at 1, so that a well-known arm does not flatten a barely tried one.
        density = posterior.logpdf(x)
        height = np.exp(density - density.max())
        lines += ax.plot(x, height, markevery=[int(height.argmax())], **look(i))
        ax.fill_between(x, height, color=look(i)["color"], alpha=0.15)
        labels.append(f"{short(name, 30)}: {chance(chances[name])}")
    tidy(ax, "true mean", "posterior density, scaled to its peak")
    ax.set_ylim(bottom=0)
    ax.set_title(wrapped(_title(arms), _TITLE_WIDTH), loc="left", parse_math=False)
    legend = ax.legend(
        lines,
        ["arm"] * len(lines),  # Matplotlib 3.9 would drop a name that starts with _
        title="chance of being best",
        loc="upper left",
        bbox_to_anchor=(1, 1),
        frameon=False,
    )
    for text, label in zip(legend.get_texts(), labels, strict=True):
        text.set_text(label)
        text.set_parse_math(False)
    figure = ax.figure.figure  # the whole figure, also from a subfigure
    assert isinstance(figure, Figure)
    return figure


def _title(arms: pd.DataFrame) -> str:
    return str(arms.attrs["verdict"]).partition(" The difference between")[0]  # two lines fit


def _axes(figure: Sheet, arms: pd.DataFrame) -> Axes:
    figure.set_size_inches(_SIZE)
    figure.set_layout_engine("constrained")
    figure.finish({wrapped(_title(arms), _TITLE_WIDTH): _title(arms)})
    return figure.add_subplot()


def render_posteriors(arms: pd.DataFrame, file_format: str) -> bytes:
    """Return the figure as a file's contents, without pyplot or a display."""
    file, ax = io.BytesIO(), _axes(Sheet(), arms)
    plot_posteriors(arms, ax).savefig(file, format=file_format, dpi=130)
    return file.getvalue()
