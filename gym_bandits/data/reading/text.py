"""Reading delimited text in chunks of rows."""

import csv
import io
import itertools
from collections.abc import Iterator
from pathlib import Path
from typing import Any, TextIO

import numpy as np
import pandas as pd

from gym_bandits.data.reading.columns import Header, Rows, find_header
from gym_bandits.data.reading.numbers import any_number
from gym_bandits.data.reading.options import Reading, TableError

SEPARATORS = ",;\t|"

_HEAD_CHARACTERS = 100_000  # the header is looked for in these
_CHARACTERS_PER_CHUNK = 4_000_000


def chunks(path: Path, reading: Reading, several: bool) -> Iterator[tuple[Header, pd.DataFrame]]:
    try:
        file = path.open(encoding=reading.encoding or "utf-8-sig")
    except LookupError:
        raise TableError(f"unknown encoding {reading.encoding!r}") from None
    try:
        with file:
            lines = file.read(_HEAD_CHARACTERS).split("\n")
            splits: dict[str | None, Rows] = {s: list(_split(lines, s)) for s in SEPARATORS}
            header = find_header(splits, reading, several)
            reader = _split(lines, header.separator)
            list(itertools.islice(reader, header.row))
            file.seek(0)
            for _ in range(reader.line_num):
                file.readline()
            row = header.row
            while len(table := _next_rows(file, header, row)):
                row += len(table)
                yield header, _checked(table, header)
    except UnicodeError:
        raise TableError(
            f"this is not {reading.encoding or 'UTF-8'} text; save the table as CSV UTF-8, or name "
            "its encoding, as in --encoding utf-16 or --encoding cp1252"
        ) from None


def _split(lines: list[str], separator: str | None) -> Any:
    return csv.reader(lines, delimiter=separator or ",", skipinitialspace=True)


def _next_rows(file: TextIO, header: Header, done: int) -> pd.DataFrame:
    """Read some whole rows, with a spare column that catches a row with one cell too many.

    pandas does not check the length of a chunk's first row, so an empty one goes before it.
    """
    assert header.separator
    width, size = len(header.names), _CHARACTERS_PER_CHUNK
    text = header.separator * width + "\n" + file.read(size) + file.readline()
    while True:
        try:
            table = pd.read_csv(
                io.BytesIO(text.encode()),
                sep=header.separator,
                names=list(range(width + 1)),
                dtype=object,
                na_filter=False,
                skip_blank_lines=False,
                skipinitialspace=True,
                low_memory=False,
            )
            return table.set_axis(table.index + done).iloc[1:]
        except pd.errors.ParserError as error:
            complaint = str(error)
        in_quotes = "EOF inside string" in complaint
        if not (in_quotes and (more := file.read(size) + file.readline())):
            raise TableError(_explain(complaint, header, done))
        text, size = text + more, 2 * size


def _explain(complaint: str, header: Header, done: int) -> str:
    number = "".join(filter(str.isdigit, complaint.rpartition("line")[2].partition(",")[0]))
    if "Expected" in complaint:
        return _too_long(int(number) + done - 1, header)
    if "EOF inside string" in complaint:
        return f"row {int(number) + done}: a quotation mark is never closed"
    return complaint


def _too_long(row: int, header: Header) -> str:
    return (
        f"row {row}: more cells than the header's {len(header.names)}; "
        f"a cell that holds {header.separator!r} needs quotation marks"
    )


def _checked(table: pd.DataFrame, header: Header) -> pd.DataFrame:
    for position in table:
        if "\n" in "".join(table[position].to_numpy()):
            for row, cell in table[position].items():
                if "\n" in cell and _holds_rows(cell, header):
                    raise TableError(
                        f"row {row}: a stray quotation mark makes one cell of "
                        f"{cell.count(chr(10)) + 1} rows: {cell!r:.80}; remove it or close it"
                    )
    table, spare = table.iloc[:, :-1], table.iloc[:, -1]
    if "".join(spare.to_numpy()).strip():
        raise TableError(_too_long(spare.index[spare.str.strip() != ""][0], header))
    return table


def _holds_rows(cell: str, header: Header) -> bool:
    """Tell swallowed rows, which have their separators and numbers, from lines of prose."""
    pieces = cell.split(header.separator)
    enough = len(pieces) > max(1, cell.count("\n") - 1) * (len(header.names) - 1)
    words = (word.strip().casefold() for piece in pieces for word in piece.split("\n"))
    return enough and any(not np.isnan(any_number(word)) for word in words)
