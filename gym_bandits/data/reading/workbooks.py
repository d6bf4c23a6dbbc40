"""Reading a workbook as it looks on the screen: with its merged cells and percentages."""

import re
import warnings
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from gym_bandits.data.reading.options import TableError

# The layout needs all cells in memory at once. A larger file is a plain export.
_LARGEST_WITH_LAYOUT = 5_000_000
_LITERALS = re.compile(r'"[^"]*"|[\\_*].|\[[^]]*\]')  # in a number format

Faults = dict[tuple[int, int], str]  # by row and column, why a cell has no value


class Sheet(NamedTuple):
    cells: pd.DataFrame  # its index numbers the rows from 1
    faults: Faults
    merged: dict[int, int]  # for a column with a number that spans rows, the last such row
    hidden_rows: list[int]


def visible_sheets(path: Path, decimal: str) -> dict[str, Sheet]:
    import openpyxl

    plain = path.stat().st_size > _LARGEST_WITH_LAYOUT
    try:
        with path.open("rb") as file, warnings.catch_warnings(action="ignore"):
            book = openpyxl.load_workbook(file, read_only=plain, keep_links=False)
            stored = openpyxl.load_workbook(file, read_only=True, data_only=True, keep_links=False)
            shown = [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"]
            sheets = {s.title: _as_shown(s, stored[s.title], decimal, plain) for s in shown}
    except (PermissionError, MemoryError):
        raise
    except Exception as error:  # zipfile, zlib, the XML parser and openpyxl each raise their own
        cause = f"{type(error).__name__}: {error}".splitlines()[0]
        raise TableError(f"this is not an Excel workbook, or it is damaged ({cause})") from error
    if not sheets:
        raise TableError("the workbook has no visible sheet")
    return sheets


def _as_shown(sheet: Any, stored: Any, decimal: str, plain: bool) -> Sheet:
    """`sheet` has the formulas, and `stored` the values that were saved with them."""
    for each in (sheet, stored) if plain else (stored,):
        each.reset_dimensions()  # which some programs write wrongly
    rows: list[list[Any]] = []
    formulas: dict[tuple[int, int], Any] = {}
    faults: Faults = {}
    for row, cells in enumerate(sheet.iter_rows(), 1):
        rows.append([_shown(cell, decimal) for cell in cells])
        formulas |= {(row, i): c.value for i, c in enumerate(cells) if c.data_type == "f"}
        faults |= {(row, i): _error(c) for i, c in enumerate(cells) if c.data_type == "e"}
    results = {
        (row, i): cell
        for row, cells in enumerate(stored.iter_rows() if formulas else (), 1)
        for i, cell in enumerate(cells)
        if (row, i) in formulas
    }
    # A program that cannot calculate saves no value with a formula, or else 0 with every one.
    calculated = any(cell.value or cell.data_type != "n" for cell in results.values())
    for (row, i), cell in results.items():
        if cell.data_type == "e":
            faults[row, i] = _error(cell)
        elif not calculated or (cell.value is None and cell.data_type == "n"):
            faults[row, i] = (
                f"holds the formula {getattr(formulas[row, i], 'text', formulas[row, i])}, which "
                "was never calculated; open the workbook in a spreadsheet program, and save it"
            )
            continue
        rows[row - 1][i] = _shown(cell, decimal)
    frame = pd.DataFrame(rows, index=pd.RangeIndex(1, len(rows) + 1), dtype=object)
    frame = frame.where(frame.notna(), "")
    if plain:
        return Sheet(frame, faults, {}, [])
    hidden = [row for row, size in sheet.row_dimensions.items() if size.hidden]
    return Sheet(frame, faults, _unmerge(sheet, frame), hidden)


def _error(cell: Any) -> str:
    return f"holds the error {cell.value}; mend its formula"


def _shown(cell: Any, decimal: str) -> Any:
    """Write a percentage as text. A quoted % in the format shows the number as it is."""
    if type(cell.value) not in (int, float) or "%" not in cell.number_format:
        return cell.value
    scale = 100 if "%" in _LITERALS.sub("", cell.number_format) else 1
    return f"{scale * cell.value:.15g}%".replace(".", decimal)


def _unmerge(sheet: Any, frame: pd.DataFrame) -> dict[int, int]:
    """Repeat a merged cell in each of its rows, and return where those cells are numbers."""
    merged: dict[int, int] = {}
    for span in sheet.merged_cells.ranges:
        if span.min_row < span.max_row and span.min_col == span.max_col:
            column = span.min_col - 1
            value: Any = frame.iat[span.min_row - 1, column]
            frame.iloc[span.min_row : span.max_row, column] = value
            if isinstance(value, int | float):
                merged[column] = max(span.max_row, merged.get(column, 0))
    return merged
