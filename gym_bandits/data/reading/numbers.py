"""Reading cells as numbers: with either decimal mark, and with currency and percent signs."""

import contextlib
import math
import re
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from bandit_agents.numerics.selection import Floats
from bandit_common import checks
from gym_bandits.data.reading.options import TableError

MAX_TRIALS = 10**12
NOTHING = ("", *"NA N/A n/a #N/A NaN nan null NULL None - -- – —".split())  # noqa: SIM905
UNKNOWN = (*NOTHING, "?")  # of a feature

_HEAD = 1_000
_NARROW = {0xFEE0 + code: code for code in range(0x21, 0x7F)} | {0x2212: ord("-")}
_OTHER = {".": ",", ",": "."}
_WORDS = {"true": 1.0, "yes": 1.0, "y": 1.0, "t": 1.0, "false": 0.0, "no": 0.0, "n": 0.0, "f": 0.0}
_GROUPING = {mark: f"[{other} \u00a0\u202f'\u2019]" for mark, other in _OTHER.items()}
_GROUPED = {
    mark: re.compile(rf"[+-]?[1-9]\d{{0,2}}(?:{gap}\d{{3}})+(?:[{mark}]\d*)?")
    for mark, gap in _GROUPING.items()
}
_SIGN = r"[A-Z]{0,2}[$£¥\u20a0-\u20c0]|USD|EUR|GBP|JPY|CHF|CAD|AUD|INR|SEK|PLN|BRL|kr|zł"
_WITH_POINTS = ("$", "£", "¥", "₹")  # currencies that are written with a decimal point
_SIGNED = re.compile(rf"([+-]?)(?:({_SIGN})\s*(.+)|(.*\S)\s*({_SIGN}|%))")

Signs = dict[int, dict[str, str]]  # for each column, a cell with each currency or percent sign


class Kind(NamedTuple):
    """What a column's numbers must be."""

    wording: str
    low: float
    high: float
    whole: bool = False
    may_be_missing: bool = True


_REAL = Kind(f"TRUE, FALSE or a number within ±{checks.LARGEST:g}", -checks.LARGEST, checks.LARGEST)
KINDS = {
    "reward": _REAL,
    "trials": Kind(f"a whole number from 0 to {MAX_TRIALS:,}", 0, MAX_TRIALS, whole=True),
    "successes": Kind(f"a number from 0 to {MAX_TRIALS:,}", 0, MAX_TRIALS),
    "mean": _REAL,
    "std": Kind(f"a number from 0 to {checks.LARGEST:g}", 0, checks.LARGEST),
    "value": _REAL._replace(may_be_missing=False),
    "propensity": Kind("above 0 and at most 1", checks.SMALLEST, 1, may_be_missing=False),
    "policy": Kind("a probability from 0 to 1", 0, 1, may_be_missing=False),
    "available": Kind("0 or 1", 0, 1, whole=True, may_be_missing=False),
    "feature": Kind("a number within ±1e+30", -1e30, 1e30),
}


def distinct(column: "pd.Series[Any]") -> tuple[NDArray[np.intp], NDArray[np.object_]]:
    """Return each cell's code, and the text of each code. An empty cell's is ""."""
    codes, values = pd.factorize(column)
    if values.inferred_type != "string":
        values = values.astype(str).str.removesuffix(" 00:00:00")
    texts = values.to_numpy(object)
    if (codes < 0).any():
        return np.where(codes < 0, len(texts), codes), np.append(texts, "")
    return codes, texts


def zeroed(cells: "pd.Series[Any]", gaps: "pd.Series[bool]") -> Any:
    return cells.fillna(0) if cells.dtype == float else cells.astype(object).mask(gaps, "0")


def _unsigned(text: str) -> tuple[str, str]:
    """Part a cell into its number and its currency or percent sign."""
    text = text.translate(_NARROW).strip()
    if text[:1] == "(" and text[-1] == ")":  # an accountant's minus
        text = f"-{text[1:-1].strip()}"
    if found := _SIGNED.fullmatch(text[:400]):
        return found[1] + (found[3] or found[4]), found[2] or found[5]
    return text, ""


def read_number(text: str, decimal: str) -> float:
    """Return NaN unless `text` is a number with this decimal mark.

    >>> read_number("1.234,5 €", ","), read_number("TRUE", "."), read_number("0,5", ".")
    (1234.5, 1.0, nan)
    >>> read_number("($1,250.00)", "."), read_number("2.5%", ".")
    (-1250.0, 0.025)
    """
    text, sign = _unsigned(text)
    if _GROUPED[decimal].fullmatch(text):
        text = re.sub(_GROUPING[decimal], "", text)
    if _OTHER[decimal] in text or "_" in text:
        return math.nan
    try:
        return float(text.replace(decimal, ".")) / (100 if sign == "%" else 1)
    except ValueError:
        return math.nan if sign else _WORDS.get(text.casefold(), math.nan)


def any_number(text: str) -> float:
    value = read_number(text, ".")
    return read_number(text, ",") if math.isnan(value) else value


def holds_text(cells: "pd.Series[Any]") -> bool:
    """Tell a column of words from one of numbers, by its first cells."""
    texts = [text for text in distinct(cells.head(_HEAD))[1] if text.strip() not in NOTHING]
    return bool(texts) and all(math.isnan(any_number(text)) for text in texts)


class Numbers:
    """Reads a file's numbers with both decimal marks, until a chunk settles which it is."""

    def __init__(
        self,
        columns: list[tuple[str, str]],
        separator: str | None,
        decimal: str | None,
        signs: Signs,
    ) -> None:
        """`columns` holds each one's key in KINDS, and its name. All files share `signs`."""
        self.columns, self.separator, self.signs = columns, separator, signs
        self.counts = [part in ("trials", "successes") for part, _ in columns]
        self.marks = [decimal] if decimal else [".", ","] if separator else ["."]
        self.settled_by = ""

    def read(self, cells: pd.DataFrame, arms: "pd.Series[Any] | None") -> Floats:
        """Return a row for each column, with NaN where a feature is unknown.

        In a wide table, `arms` names each reward's column.
        """
        cells, gaps = cells.copy(deep=False), np.zeros(cells.shape[::-1], dtype=bool)
        for i, (part, _) in enumerate(self.columns):
            column = cells.iloc[:, i]
            if part == "feature" and (unknown := column.isna() | column.isin(UNKNOWN)).any():
                gaps[i] = unknown
                cells.isetitem(i, zeroed(column, unknown))
        values = self._read_all(cells, arms)
        values[gaps] = np.nan
        return values

    def _read_all(self, cells: pd.DataFrame, arms: "pd.Series[Any] | None") -> Floats:
        if len(self.marks) == 2 and len(cells) > _HEAD:  # the wrong mark is slow to read with
            self._by_mark(cells.head(_HEAD), arms)
        read = self._by_mark(cells, arms)
        if len(self.marks) == 2 and (differing := read["."] != read[","]).any():
            i, column = _first(differing)
            row, text = cells.index[i], str(cells.iat[i, column])
            self.marks = [self._likely_mark(row, text, self.counts[column])]
            self.settled_by = f"row {row} has {text!r}"
        return read[self.marks[0]]

    def _by_mark(self, cells: pd.DataFrame, arms: "pd.Series[Any] | None") -> dict[str, Floats]:
        """Read the cells with each mark that is still possible, and rule out one that fails."""
        read = {
            mark: np.array([self._read(cells.iloc[:, i], i, mark) for i in range(cells.shape[1])])
            for mark in self.marks
        }
        faults = [(_first(np.isnan(v)), mark) for mark, v in read.items() if np.isnan(v).any()]
        for (i, column), mark in sorted(faults):
            text = distinct(cells.iloc[i : i + 1, column])[1][0]
            if len(self.marks) == 1:
                name = self.columns[column][1] if arms is None or column else arms.iloc[i]
                raise TableError(f"row {cells.index[i]}: {self._fault(text, column, name, mark)}")
            self.marks, self.settled_by = [_OTHER[mark]], f"row {cells.index[i]} has {text!r}"
        return read

    def _read(self, cells: "pd.Series[Any]", column: int, mark: str) -> Floats:
        if cells.dtype in (np.float64, np.int64, np.bool_):
            values = cells.to_numpy(np.float64, copy=True)
        else:
            codes, texts = distinct(cells)
            values = self._parse(texts, column, mark)[codes]
            if mark == "," and self.separator is None:  # a workbook's true numbers have no mark
                true = cells.map(lambda cell: isinstance(cell, float)).to_numpy(bool)
                values[true] = cells[true]
        kind = KINDS[self.columns[column][0]]
        values[(values < kind.low) | (values > kind.high)] = np.nan
        if kind.whole:
            values[values != np.floor(values)] = np.nan
        return values

    def _parse(self, texts: NDArray[np.object_], column: int, mark: str) -> Floats:
        signs, joined = self.signs.setdefault(column, {}), "".join(texts)
        if "_" not in joined and (mark == "." or "." not in joined):
            with contextlib.suppress(ValueError):
                values = texts.astype(np.float64)
                if values.any():
                    signs.setdefault("", texts[values.nonzero()[0][0]])
                return values
        values = np.array([read_number(text, mark) for text in texts])
        for text in texts[np.abs(values) > 0]:
            signs.setdefault(_unsigned(text)[1], text)
        if self.counts[0] and self.separator == mark == ",":  # a point groups no digits here
            values[["." in text for text in texts]] = np.nan
        return values

    def _fault(self, text: str, column: int, name: str, mark: str) -> str:
        kind = KINDS[self.columns[column][0]]
        remedy = "; --missing zero reads it as 0, and --missing drop leaves the row out"
        remedy = remedy if kind.may_be_missing and text.strip() in NOTHING else ""
        if not text.strip():
            return f"the {name} cell is empty{remedy}"
        cell = pd.Series([text], dtype=object)
        if not math.isnan(self._read(cell, column, _OTHER[mark])[0]):
            if self.settled_by:
                return f"decimal marks are mixed: {name} is {text!r}, but {self.settled_by}"
            remedy = f"; if its decimal mark is {_OTHER[mark]!r}, add --decimal {_OTHER[mark]}"
        return f"{name} must be {kind.wording}, not {text!r:.80}{remedy}"

    def sign(self, column: int) -> str:
        """Return the column's currency or percent sign, or ""."""
        signs = self.signs.get(column, {})
        marked = [sign for sign in signs if sign]
        if len(marked) > 1 or ("%" in signs and len(signs) > 1):
            cells = " and ".join(map(repr, signs.values()))
            raise TableError(f"{self.columns[column][1]} mixes units, as in {cells}")
        return "".join(marked)

    def _likely_mark(self, row: int, text: str, count: bool) -> str:
        """Say which mark is decimal, when every cell could be read both ways, as `text` can."""
        used, sign = "," if "," in text else ".", _unsigned(text)[1]
        if count and sign != "%":  # nobody writes one trial as 1,000
            return _OTHER[used]
        if sign in _WITH_POINTS:
            return "."
        # A file's separator tells its decimal mark, but €1.250 is a thousand in half of Europe.
        if used == ("," if self.separator == ";" else ".") and (used == "," or sign in ("", "%")):
            return used
        raise TableError(
            f"row {row}: the mark in {text!r} may be decimal or may group thousands; "
            "say which mark is decimal, with --decimal . or --decimal ,"
        )


def _first(marked: NDArray[np.bool_]) -> tuple[int, int]:
    """Return the row and column of the first marked cell, in reading order."""
    return divmod(int(marked.T.argmax()), len(marked))
