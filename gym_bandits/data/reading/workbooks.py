"""Reading a workbook as it looks on the screen: with its merged cells and percentages."""

import zipfile
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from gym_bandits.data.reading.options import TableError

# The layout needs all cells in memory at once. A larger file is a plain export.
_LARGEST_WITH_LAYOUT = 5_000_000


class Sheet(NamedTuple):
    cells: pd.DataFrame  # its index numbers the rows from 1
    merged: dict[int, int]  # for a column with a number that spans rows, the last such row
    hidden_rows: int


def sheets(path: Path, decimal: str) -> dict[str, Sheet]:
    import openpyxl

    plain = path.stat().st_size > _LARGEST_WITH_LAYOUT
    try:
        book = openpyxl.load_workbook(path, read_only=plain, data_only=True, keep_links=False)
    except (zipfile.BadZipFile, KeyError) as error:
        raise TableError(f"this is not an Excel workbook: {error}") from None
    layouts = {s.title: ({}, 0) if plain else _as_shown(s, decimal) for s in book.worksheets}
    with pd.ExcelFile(book, engine="openpyxl") as file:
        frames = pd.read_excel(file, sheet_name=None, header=None, dtype=object, na_filter=False)
    return {
        name: Sheet(frame.set_axis(frame.index + 1), *layouts[name])
        for name, frame in frames.items()
    }


def _as_shown(sheet: Any, decimal: str) -> tuple[dict[int, int], int]:
    """Write percentages as text, and repeat a merged cell in each of its rows."""
    for cell in (cell for row in sheet.iter_rows() for cell in row):
        if type(cell.value) in (int, float) and "%" in cell.number_format:
            cell.value = f"{100 * cell.value:.15g}%".replace(".", decimal)
    merged: dict[int, int] = {}
    for span in list(sheet.merged_cells.ranges):
        sheet.unmerge_cells(span.coord)
        value = sheet.cell(span.min_row, span.min_col).value
        if span.min_row == span.max_row or span.min_col != span.max_col:
            continue
        for row in range(span.min_row + 1, span.max_row + 1):
            sheet.cell(row, span.min_col, value)
        if isinstance(value, int | float):
            merged[span.min_col - 1] = max(span.max_row, merged.get(span.min_col - 1, 0))
    return merged, sum(row.hidden for row in sheet.row_dimensions.values())
