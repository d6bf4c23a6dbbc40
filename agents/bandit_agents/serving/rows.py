"""Reading dicts, Series and DataFrames as checked columns of numbers or of text."""

import math
import numbers
import unicodedata
from collections.abc import Mapping, Sequence
from decimal import Decimal
from enum import Enum
from typing import Any, NamedTuple
from uuid import UUID

import numpy as np
import pandas as pd

from bandit_agents.numerics.selection import Floats, Ints
from bandit_common.errors import BadArgumentError

# The sorts of field. Booleans are numbers, and a category is text that may look like a number.
NUMBER, TEXT, CATEGORY = "number", "text", "category"
GAP = ""
LARGEST = 3e38  # so that it fits an observation's float32

Sorts = Mapping[str, str | None]

_MANY = 100  # different values


class Column(NamedTuple):
    """Row i holds `values[codes[i]]`. A gap is NaN among numbers, and otherwise `GAP`."""

    sort: str | None  # None if all are gaps
    values: Any
    codes: Ints | slice = slice(None)

    def numbers(self) -> Floats:
        return np.asarray(self.values[self.codes], dtype=np.float64)


class Rows(NamedTuple):
    size: int
    columns: dict[str, Column]


def one_row(context: Any, sorts: Sorts) -> Rows:
    """Read a context. `sorts` has what is known of the fields."""
    rows = read(context if isinstance(context, pd.DataFrame) else [context], sorts)
    if rows.size != 1:
        raise BadArgumentError(f"a context is one row, and this has {rows.size:,}", "context")
    return rows


def read(table: Any, sorts: Sorts) -> Rows:
    """Read a DataFrame, a Series as its one column, or a list of contexts."""
    table = table.to_frame() if isinstance(table, pd.Series) else table
    if isinstance(table, pd.DataFrame):
        cells = _by_name(list(table.items()))
    elif isinstance(table, Sequence) and not isinstance(table, str):
        rows = [_as_dict(row) for row in table]
        names = dict.fromkeys(name for row in rows for name in row)
        cells = {name: [row.get(name) for row in rows] for name in names}
    else:
        raise BadArgumentError(
            f"rows must be a DataFrame or a list of dicts, not {table!r:.100}", "contexts"
        )
    return Rows(len(table), {n: _column(n, each, sorts.get(n)) for n, each in cells.items()})


def _as_dict(row: Any) -> dict[str, Any]:
    row = row._asdict() if hasattr(row, "_asdict") else row  # as from itertuples
    if row is not None and not isinstance(row, Mapping | pd.Series):
        raise BadArgumentError(
            f"a row must name its fields, as a dict or a Series does, and not be {row!r:.100}",
            "context",
        )
    return {} if row is None else _by_name(list(row.items()))


def _by_name(items: list[tuple[Any, Any]]) -> dict[str, Any]:
    named = {}
    for name, value in items:
        if str(name) in named:
            raise BadArgumentError(f"two fields are named {str(name)!r}", str(name))
        named[str(name)] = value
    return named


def _column(name: str, cells: Any, known: str | None) -> Column:
    if isinstance(cells, pd.Series):
        if cells.dtype.kind in "biuf" and known in (None, NUMBER) and cells.notna().any():
            floats = cells.to_numpy(
                np.float32 if cells.dtype == np.float32 else float, na_value=math.nan
            )
            return Column(NUMBER, _in_range(name, floats))
        known = known or (CATEGORY if cells.dtype == "category" else None)
    values, codes = _distinct(cells)
    sorts = [_sort_of(name, value) for value in values]
    sort = known or next(filter(None, sorts), None)
    for value, own in zip(values, sorts, strict=True):
        if own not in (None, sort) and sort != CATEGORY:
            raise BadArgumentError(
                f"the field {name!r} holds {'numbers' if sort == NUMBER else 'text'}, and "
                f"{value!r:.60} is {'text' if sort == NUMBER else 'a number'}. Give a gap as None"
                + ("" if known else ", and a mix of both the dtype 'category'"),
                name,
            )
    pairs = zip(values, sorts, strict=True)
    if sort == NUMBER:
        return Column(sort, _in_range(name, [v if own else math.nan for v, own in pairs]), codes)
    texts = [_text_of(value, sort) if own else GAP for value, own in pairs]
    if known is None and len(texts) > _MANY:
        _refuse_numbers_as_text(name, texts)
    return Column(sort, texts, codes)


def _distinct(cells: Any) -> tuple[list[Any], Ints | slice]:
    if not isinstance(cells, pd.Series):
        return cells, slice(None)
    try:
        codes, values = pd.factorize(cells, use_na_sentinel=False)
    except (TypeError, OverflowError):  # such as a list in a cell, which is then named
        return cells.tolist(), slice(None)
    return values.tolist(), codes


def _sort_of(name: str, value: Any) -> str | None:
    if isinstance(value, str):
        return TEXT if value.strip() else None
    if isinstance(value, float | int | numbers.Real | Decimal | np.bool_):
        return NUMBER if value == value else None
    if pd.isna(value) is True:
        return None
    if isinstance(value, pd.Interval | UUID | Enum):
        return TEXT
    raise BadArgumentError(
        f"the field {name!r} holds {value!r:.60}, which is no number, text, boolean or gap. Give "
        "what matters in it, such as a date's weekday",
        name,
    )


def _text_of(value: Any, sort: str | None) -> str:
    """A column of whole numbers turns into floats as soon as it has a gap."""
    text = unicodedata.normalize("NFC", str(value).strip())
    return text.removesuffix(".0") if sort == CATEGORY and text[:-2].lstrip("-").isdigit() else text


def _in_range(name: str, values: Any) -> Floats:
    try:
        floats = values if isinstance(values, np.ndarray) else np.array(values, dtype=np.float64)
    except OverflowError:
        floats = np.array([math.inf])
    if (beyond := floats[np.abs(floats) > LARGEST]).size:
        raise BadArgumentError(
            f"the field {name!r} holds {beyond[0]:g}, and a number must be within ±{LARGEST:g}. "
            "Give a gap as None",
            name,
        )
    return floats


def _refuse_numbers_as_text(name: str, texts: list[str]) -> None:
    """One "?" makes pandas read a column as text. Digits alone may well be ids."""
    sample = pd.Series(list(dict.fromkeys(filter(None, texts)))[:10_000], dtype=object)
    are_words = pd.to_numeric(sample, errors="coerce").isna()
    if len(sample) > _MANY and are_words.mean() < 0.05 and not sample.str.isdigit().all():
        beside = f", beside {sample[are_words].iloc[0]!r:.60}" if are_words.any() else ""
        raise BadArgumentError(
            f"the field {name!r} holds numbers as text{beside}. Convert it with "
            "pandas.to_numeric(..., errors='coerce'), or give it the dtype 'category'",
            name,
        )
