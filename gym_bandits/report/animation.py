"""A film as a Matplotlib animation, as a GIF, and as one HTML page with a slider."""

import base64
import html
import io
import json
from collections.abc import Iterator
from pathlib import Path
from string import Template
from typing import Any

import numpy as np
from matplotlib.animation import FuncAnimation
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from PIL import Image

from bandit_common import archive, checks
from bandit_common.files import new_file
from gym_bandits.report.scene import Scene
from gym_bandits.results.film import Film

FORMATS = (".gif", ".html")
FPS, DPI = 10, 90
_LAST_FRAME_MS = 2_000

# Matplotlib's own page loads its icons from the web.
_PAGE = Template("""<!DOCTYPE html>
<html lang="en"><meta charset="utf-8"><title>$title</title>
<div style="font: 15px sans-serif; max-width: ${width}px; margin: auto">
<img alt="$title" style="width: 100%" src="$first">
<div style="display: flex; gap: 1em"><button type="button" style="width: 5em">Play</button>
<input type="range" min="0" max="$last" value="0" aria-label="step" style="flex: 1"></div>
$notes<script>(() => {
const frames = $frames;
const [image, button, slider] = ["img", "button", "input"].map(tag => document.querySelector(tag));
let timer = null;
const show = index => { slider.value = index; image.src = frames[index]; };
const pause = () => { clearInterval(timer); timer = null; button.textContent = "Play"; };
slider.oninput = () => { pause(); show(+slider.value); };
button.onclick = () => {
  if (timer !== null) return pause();
  if (+slider.value === $last) show(0);
  button.textContent = "Pause";
  timer = setInterval(() => +slider.value < $last ? show(+slider.value + 1) : pause(), $interval);
};
})();</script></div></html>
""")


class Animation(FuncAnimation):
    """`save` writes a small GIF or a self-contained page. A notebook shows the page."""

    def __init__(self, film: Film) -> None:
        from matplotlib import pyplot

        self.film, self.figure = film, pyplot.figure()
        scene = Scene(self.figure, film)
        super().__init__(self.figure, scene.show, len(scene.steps), interval=1_000 / FPS)

    def save(  # type: ignore[override]
        self,
        filename: archive.PathLike,
        writer: Any = None,
        fps: int | None = None,
        dpi: float | None = None,
        **more: Any,
    ) -> None:
        """Any other format, writer or option is Matplotlib's business."""
        if writer is None and not more and Path(filename).suffix.lower() in FORMATS:
            write(self.film, Path(filename), overwrite=True, fps=fps or FPS, dpi=dpi or DPI)
        else:
            super().save(Path(filename), writer, fps, dpi, **more)

    def _repr_html_(self) -> str:
        from matplotlib import pyplot

        pyplot.close(self.figure)  # or the notebook would show a still frame too
        # In a frame of its own, the page's script runs alike in every kind of notebook.
        width, height = self.figure.get_size_inches() * DPI
        size = f"width: {width + 20:.0f}px; height: {height + 60 + 40 * len(self.film.notes):.0f}px"
        page = html.escape(_page(self.film, FPS, DPI))
        return f'<iframe style="{size}; max-width: 100%; border: 0" srcdoc="{page}"></iframe>'

    def __del__(self) -> None:
        """Matplotlib would warn that nothing was rendered, since `write` has its own figure."""


def check_target(path: Path, fps: float, dpi: float = DPI) -> None:
    checks.one_of("kind of file", path.suffix.lower(), FORMATS)
    checks.number("fps", fps, 0.1, 50)
    checks.number("dpi", dpi, 20, 200)


def write(film: Film, path: Path, overwrite: bool, fps: float = FPS, dpi: float = DPI) -> None:
    check_target(path, fps, dpi)
    with new_file(path, overwrite) as file:
        if path.suffix.lower() == ".gif":
            first, *rest = _pictures(film, dpi)
            durations = [1_000 / fps] * len(rest) + [_LAST_FRAME_MS]
            first.save(file, "GIF", save_all=True, append_images=rest, duration=durations, loop=0)
        else:
            file.write(_page(film, fps, dpi).encode())


def _pictures(film: Film, dpi: float) -> Iterator[Image.Image]:
    """Yield the frames with one palette, which keeps files small and colours from flickering."""
    figure = Figure(dpi=dpi)
    canvas: Any = FigureCanvasAgg(figure)
    scene = Scene(figure, film)
    for artist in scene.show(0):
        artist.set_visible(False)
    canvas.draw()
    still_parts = canvas.copy_from_bbox(figure.bbox)

    def picture(index: int) -> Image.Image:
        canvas.restore_region(still_parts)
        for artist in scene.show(index):
            artist.set_visible(True)
            figure.draw_artist(artist)
        return Image.fromarray(np.asarray(canvas.buffer_rgba())).convert("RGB")

    palette = picture(-1).quantize(64, Image.Quantize.MAXCOVERAGE)
    # Pillow matches colours coarsely, and might paint the background in a near-white.
    palette.putpalette([255 if level > 240 else level for level in palette.getpalette() or ()])
    for index in range(len(scene.steps)):
        yield picture(index).quantize(palette=palette, dither=Image.Dither.NONE)


def _page(film: Film, fps: float, dpi: float) -> str:
    frames = []
    for picture in _pictures(film, dpi):
        picture.save(png := io.BytesIO(), "PNG")
        frames.append(f"data:image/png;base64,{base64.b64encode(png.getvalue()).decode()}")
    return _PAGE.substitute(
        title=html.escape(", ".join(film.frames)),
        width=picture.width,
        first=frames[0],
        frames=json.dumps(frames),
        last=len(frames) - 1,
        interval=round(1_000 / fps),
        notes="".join(f"<p>{html.escape(note)}</p>\n" for note in film.notes),
    )
