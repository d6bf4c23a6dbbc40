"""Reading a text file, a workbook, a Parquet file or a DataFrame in chunks of rows.

A chunk is a DataFrame whose columns are numbered from 0, and whose index numbers the rows as a
spreadsheet would show them.
"""

import csv
import itertools
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from gym_bandits.data.reading import workbooks
from gym_bandits.data.reading.columns import Header, Rows, find_header
from gym_bandits.data.reading.numbers import any_number
from gym_bandits.data.reading.options import Reading, Source, TableError

MAX_FILE_BYTES = 2_000_000_000
SEPARATORS = ",;\t|"

_HEAD_CHARACTERS = 100_000  # the header is looked for in these
_HEAD_ROWS = 200
_CELLS_PER_CHUNK = 1_000_000

Chunks = Iterator[tuple[Header, pd.DataFrame]]


def chunks(source: Source, reading: Reading, several: bool, notes: list[str]) -> Chunks:
    if isinstance(source, pd.DataFrame):
        labelled = [name for name in source.index.names if name and name not in source.columns]
        frame = source.reset_index(labelled) if labelled else source
        size = max(1, _CELLS_PER_CHUNK // max(1, frame.shape[1]))
        parts = (frame.iloc[first : first + size] for first in range(0, len(frame) or 1, size))
        return _frame_chunks(parts, reading, several)
    path = Path(source)
    if path.stat().st_size > MAX_FILE_BYTES:
        raise TableError(f"the file is larger than the limit of {MAX_FILE_BYTES:,} bytes")
    try:
        if path.suffix.lower() in (".xlsx", ".xlsm"):
            return _sheet_chunks(path, reading, several, notes)
        if path.suffix.lower() in (".parquet", ".pq"):
            return _frame_chunks(_parquet_frames(path), reading, several)
    except ImportError as error:
        raise ModuleNotFoundError(
            f"reading {path.suffix} files needs: pip install 'gymnasium-bandits[files]'"
        ) from error
    return _text_chunks(path, reading, several)


def _as_rows(frame: pd.DataFrame) -> list[list[str]]:
    head = frame.head(_HEAD_ROWS).astype(object)
    return [list(map(str, row)) for row in head.where(head.notna(), "").to_numpy()]


def _frame_chunks(frames: Iterable[pd.DataFrame], reading: Reading, several: bool) -> Chunks:
    header, done = None, 0
    for frame in frames:
        if header is None:
            names = list(map(str, frame.columns))
            try:
                header = find_header({None: [names]}, reading, several)._replace(row=0)
            except TableError:  # the cells are needed only to suggest columns
                find_header({None: [names, *_as_rows(frame)]}, reading, several)
                raise
        chunk = frame.set_axis(range(frame.shape[1]), axis="columns")
        chunk.index = pd.RangeIndex(done + 1, done + 1 + len(frame))
        done += len(frame)
        yield header, chunk


def _parquet_frames(path: Path) -> Iterator[pd.DataFrame]:
    from pyarrow import parquet

    file = parquet.ParquetFile(path)  # pandas would hold all of it at once
    batches = file.iter_batches(max(1, _CELLS_PER_CHUNK // max(1, len(file.schema))))
    frames = (batch.to_pandas(ignore_metadata=True) for batch in batches)
    return (frame.drop(columns="__index_level_0__", errors="ignore") for frame in frames)


def _sheet_chunks(path: Path, reading: Reading, several: bool, notes: list[str]) -> Chunks:
    book = workbooks.sheets(path, reading.decimal or ".")
    found, faults = {}, []
    for name, sheet in book.items():
        try:
            found[name] = find_header({None: _as_rows(sheet.cells)}, reading, several)
        except TableError as fault:
            faults.append(fault)
    if not found:
        raise faults[0]
    (name, header), *others = found.items()
    if others:
        notes.append(
            f"Warning: only the sheet {name!r} was read, though {others[0][0]!r} fits too."
        )
    sheet = book[name]
    if sheet.hidden_rows:
        notes.append(f"Warning: hidden rows were read too: {sheet.hidden_rows:,}.")
    outcomes = [i for part, i in header.parts.items() if part != "arm"]
    for column, row in sheet.merged.items():
        if column in outcomes or reading.wide:
            raise TableError(
                f"row {row}: one {header.names[column]} cell is merged over several rows; "
                "give each row its own number"
            )
    return iter([(header, sheet.cells.iloc[header.row :])])


def _text_chunks(path: Path, reading: Reading, several: bool) -> Chunks:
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
            list(itertools.islice(reader, header.row - 1))
            file.seek(0)
            for _ in range(reader.line_num):
                file.readline()
            width = len(header.names)
            with pd.read_csv(
                file,
                sep=header.separator,
                names=list(range(width + 1)),  # a spare one catches rows that are too long
                dtype=object,
                na_filter=False,
                skip_blank_lines=False,
                skipinitialspace=True,
                chunksize=max(2, _CELLS_PER_CHUNK // width),
            ) as tables:
                for table in tables:
                    table.index += header.row
                    yield header, _checked(table.drop(index=header.row, errors="ignore"), header)
    except UnicodeError:
        raise TableError(
            f"this is not {reading.encoding or 'UTF-8'} text; save the table as CSV UTF-8, or name "
            "its encoding, as in --encoding utf-16 or --encoding cp1252"
        ) from None
    except pd.errors.ParserError as error:
        raise TableError(_explain(str(error), header)) from None


def _split(lines: list[str], separator: str | None) -> Any:
    return csv.reader(lines, delimiter=separator or ",", skipinitialspace=True)


def _explain(complaint: str, header: Header) -> str:
    number = "".join(filter(str.isdigit, complaint.rpartition("line")[2].partition(",")[0]))
    if "Expected" in complaint:
        return _too_long(int(number) + header.row - 1, header)
    if "EOF inside string" in complaint:
        return f"row {int(number) + header.row}: a quotation mark is never closed"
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
