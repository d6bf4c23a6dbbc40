"""Each arm's mean and pulls, as text or as an image."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

_MOST_LABELLED_ARMS = 20


def text(names: Sequence[str] | None, means: NDArray[np.float64], pulls: Sequence[int]) -> str:
    names = names or [str(arm) for arm in range(len(means))]
    width = max(3, *map(len, names))
    rows = [
        f"{name:>{width}}  {mean:>10.4g}  {count:>8}"
        for name, mean, count in zip(names, means, pulls, strict=True)
    ]
    return "\n".join([f"{'arm':>{width}}  {'mean':>10}  {'pulls':>8}", *rows, ""])


def image(
    names: Sequence[str] | None, means: NDArray[np.float64], pulls: Sequence[int]
) -> NDArray[np.uint8]:
    from matplotlib.backends.backend_agg import FigureCanvasAgg
    from matplotlib.figure import Figure

    from bandit_common.axes import name_ticks

    figure = Figure(figsize=(6.4, 4), dpi=100, layout="constrained")
    canvas = FigureCanvasAgg(figure)
    top, bottom = figure.subplots(2, sharex=True)
    arms = np.arange(len(means))
    for axes, heights, label, colour in (
        (top, means, "mean", "#0072B2"),
        (bottom, np.array(pulls), "pulls", "#E69F00"),
    ):
        if len(arms) <= _MOST_LABELLED_ARMS:
            axes.bar(arms, heights, color=colour)
        else:
            axes.plot(arms, heights, ".", color=colour)
        axes.set_ylabel(label)
    if len(arms) <= _MOST_LABELLED_ARMS:
        name_ticks(bottom, [name[:20] for name in names or map(str, arms)])
    bottom.set(xlabel="arm", ylim=(0, 1.05 * max(1, *pulls)))
    canvas.draw()  # type: ignore[no-untyped-call]
    return np.array(canvas.buffer_rgba())[..., :3].copy()  # type: ignore[no-untyped-call]
