"""Reading a text file, a workbook, a Parquet file or a DataFrame in chunks of rows.

A chunk is a DataFrame whose columns are numbered from 0, and whose index numbers the rows as a
spreadsheet would show them.
"""

import os
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

import pandas as pd

from bandit_common.errors import BadArgumentError
from gym_bandits.data.reading import text, workbooks
from gym_bandits.data.reading.columns import HIDDEN, Header, find_header
from gym_bandits.data.reading.options import Data, Reading, Source, TableError

MAX_FILE_BYTES = 2_000_000_000

_HEAD_ROWS = 200
_CELLS_PER_CHUNK = 1_000_000

Chunks = Iterator[tuple[Header, pd.DataFrame]]


def named_sources(data: Data) -> dict[str, Source]:
    """Name each source as its arm would be named."""
    given = list(data.values()) if isinstance(data, Mapping) else data
    sources: list[Any] = list(given) if isinstance(given, list | tuple) else [given]
    if not sources or not all(isinstance(s, str | os.PathLike | pd.DataFrame) for s in sources):
        raise BadArgumentError(
            f"data must be a path or a DataFrame, or a list or dict of them, not {data!r:.80}",
            "data",
        )
    paths = [Path(s) for s in sources if not isinstance(s, pd.DataFrame)]
    if len({path.resolve() for path in paths}) < len(paths):
        raise BadArgumentError("a file is given twice", "data")
    if isinstance(data, Mapping):
        return dict(zip(map(str, data), sources, strict=True))
    short = len({path.stem for path in paths}) == len(paths)
    named: dict[str, Source] = {}
    for i, source in enumerate(sources, 1):
        if isinstance(source, pd.DataFrame):
            named[f"DataFrame {i}" if len(sources) > 1 else "DataFrame"] = source
        else:
            named[Path(source).stem if short else os.fspath(source)] = source
    return named


def chunks(source: Source, reading: Reading, several: bool) -> Chunks:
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
            return _sheet_chunks(path, reading, several)
        if path.suffix.lower() in (".parquet", ".pq"):
            return _frame_chunks(_parquet_frames(path), reading, several)
    except ImportError as error:
        raise ModuleNotFoundError(
            f"reading {path.suffix} files needs: pip install 'gymnasium-bandits[files]'"
        ) from error
    return text.chunks(path, reading, several)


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


def _sheet_chunks(path: Path, reading: Reading, several: bool) -> Chunks:
    book = workbooks.visible_sheets(path, reading.decimal or ".")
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
        raise TableError(
            f"the sheets {name!r} and {others[0][0]!r} both hold a table. Hide or delete all but "
            "one, or put their rows on one sheet if they belong together"
        )
    sheet = book[name]
    outcomes = [i for part, i in header.parts.items() if part != "arm"]
    for column, row in sheet.merged.items():
        if column in outcomes or reading.wide:
            raise TableError(
                f"row {row}: one {header.names[column]} cell is merged over several rows; "
                "give each row its own number"
            )
    rows = sheet.cells.iloc[header.row :]
    hidden = rows.index.isin(sheet.hidden_rows)
    if hidden.any():
        rows = rows.copy()
        rows[len(header.names)] = [HIDDEN if each else "" for each in hidden]
        header = header._replace(names=[*header.names, HIDDEN])
    return iter([(header._replace(faults=sheet.faults), rows)])
