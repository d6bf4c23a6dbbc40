"""Tables of text, and numbers as people read them."""

import math
import unicodedata
from collections.abc import Iterable
from html import escape
from typing import NamedTuple

_WORDS = (
    "agent",
    "arm",
    "engine",
    "measure",
    "built as",
    "setting",
    "value",
    "name",
    "about",
    "cause",
)


class Section(NamedTuple):
    heading: str
    rows: list[dict[str, str]]
    notes: list[str]


def number(value: float, reference: float | None = None) -> str:
    """Show about four significant digits, of `reference` if there is one."""
    size = abs(value if reference is None else reference)
    if not math.isfinite(size):
        return "-" if math.isnan(value) else str(value)
    if size == 0 or not 1e-6 <= size < 1e12:
        return f"{value:.4g}"
    return f"{value:,.{max(0, 3 - math.floor(math.log10(size)))}f}"


def with_interval(mean: float, ci: float | None, reference: float) -> str:
    """An interval too narrow for the mean's digits gets one of its own, and never reads as 0."""
    if ci is None:
        return number(mean, reference)
    width = number(ci, reference)
    hidden = ci > 1e-9 * abs(reference) and float(width.replace(",", "")) == 0
    return f"{number(mean, reference)} ± {number(ci, 1000 * ci) if hidden else width}"


def aligns_left(column: str) -> bool:
    return column in _WORDS


def _printable(text: str) -> str:
    """Spell out control characters, so that a name cannot steer the terminal."""
    return "".join(repr(c)[1:-1] if unicodedata.category(c) == "Cc" else c for c in text)


def _width(text: str) -> int:
    wide = sum(unicodedata.east_asian_width(c) in "WF" for c in text)
    return len(text) + wide - sum(unicodedata.category(c) == "Mn" for c in text)


def as_text(parts: Iterable[Section]) -> str:
    blocks = []
    for heading, rows, notes in parts:
        columns = []
        for name in rows[0]:
            cells = [name, *(_printable(row[name]) for row in rows)]
            width = max(map(_width, cells))
            gaps = [(cell, " " * (width - _width(cell))) for cell in cells]
            columns.append([c + gap if aligns_left(name) else gap + c for c, gap in gaps])
        lines = ["  ".join(cells).rstrip() for cells in zip(*columns, strict=True)]
        footer = ["", *map(_printable, notes)] if notes else []
        blocks.append("\n".join([_printable(heading), "", *lines, *footer]))
    return "\n\n".join(blocks)


def as_html(parts: Iterable[Section], heading: str = "h2") -> str:
    def row(tag: str, cells: dict[str, str]) -> str:
        sides = {name: "left" if aligns_left(name) else "right" for name in cells}
        inner = (
            f'<{tag} style="text-align: {sides[n]}">{escape(c)}</{tag}>' for n, c in cells.items()
        )
        return f"<tr>{''.join(inner)}</tr>\n"

    blocks = []
    for title, rows, notes in parts:
        table = row("th", {name: name for name in rows[0]}) + "".join(row("td", r) for r in rows)
        blocks.append(f"<{heading}>{escape(title)}</{heading}>\n")
        blocks.append(f'<div style="overflow-x: auto"><table>\n{table}</table></div>\n')
        blocks += [f"<p>{escape(note)}</p>\n" for note in notes]
    return "".join(blocks)
