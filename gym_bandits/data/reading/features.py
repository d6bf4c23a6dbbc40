"""Columns of contexts: read as numbers or as text, and then encoded as a chooser's are."""

import math
import re
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from bandit_agents.serving import rows
from bandit_agents.serving.encoding import Encoding
from gym_bandits.data.reading.labels import slip_among
from gym_bandits.data.reading.numbers import UNKNOWN, any_number, distinct
from gym_bandits.data.reading.options import TableError
from gym_bandits.data.table import listed

MAX_CELLS = 500_000_000

_CODE = re.compile(r"0\d{2,}")  # such as a postcode, but no hour or month
_JUDGED = 1_000  # different values
_FEW = 20  # values; among more, a rare word is a slip in a column of numbers


def is_text(cells: "pd.Series[Any]") -> bool:
    if cells.dtype == "category" or cells.dtype.kind in "biuf":
        return bool(cells.dtype == "category")
    texts = {text.strip() for text in distinct(cells)[1][:_JUDGED]} - set(UNKNOWN)
    words = sum(math.isnan(any_number(text)) or bool(_CODE.fullmatch(text)) for text in texts)
    letters = {text.casefold() for text in texts if text.isalpha()}
    are_told_apart = len(set(map(any_number, letters))) == len(letters)  # "f" and "n" are both 0
    return words > len(texts) / _FEW or (words == 0 and not are_told_apart)


def as_text(cells: "pd.Series[Any]") -> "pd.Series[Any]":
    codes, texts = distinct(cells)
    merged, labels = pd.factorize(np.array([text.strip() for text in texts], dtype=object))
    return pd.Series(pd.Categorical.from_codes(merged[codes], pd.Index(labels, dtype=object)))


def joined(chunks: list[Any]) -> Any:
    """Join a column's chunks: of numbers, or from `as_text`."""
    if isinstance(chunks[0], np.ndarray):
        return np.concatenate(chunks)
    return pd.api.types.union_categoricals(chunks)


class Encoded(NamedTuple):
    features: NDArray[np.float32]
    names: list[str]
    notes: list[str]
    warnings: list[str]


def encoded(fields: pd.DataFrame) -> Encoded:
    table = rows.read(fields, {})
    encoding = Encoding().after(table)
    if encoding.width * table.size > MAX_CELLS:
        raise TableError(f"more rows × features than the limit of {MAX_CELLS:,}")
    flags = {n: sorted(f.places) for n, f in encoding.fields.items() if f.sort != rows.NUMBER}
    unused = [name for name, values in flags.items() if not values]
    if not encoding.width:
        raise TableError(f"no value of {listed(unused)} recurs, so there are no features")
    notes = [f"{n} became a feature for each of {listed(v)}." for n, v in flags.items() if v]
    warnings = [f"{name} was left out, as its values are many and rare." for name in unused]
    for name, values in flags.items():
        if slip := slip_among(values):
            warnings.append(f"{slip[0]!r} and {slip[1]!r} in {name} were read as two values.")
    return Encoded(encoding.encode(table, np.float32), encoding.names, notes, warnings)
