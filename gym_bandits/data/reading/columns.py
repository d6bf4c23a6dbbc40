"""Finding the header, and the part that each column plays."""

import difflib
import math
from collections.abc import Sequence
from typing import NamedTuple

from gym_bandits.data.reading import vocabulary as usual
from gym_bandits.data.reading.numbers import any_number
from gym_bandits.data.reading.options import Reading, TableError
from gym_bandits.data.reading.vocabulary import gist, key

FILE = "file"  # a column that is added when several files are read

Rows = Sequence[Sequence[str]]
Choices = dict[str, list[int]]  # for each part, the columns that could play it

_EVENTS, _TOTALS = ("arm", "reward"), ("arm", "trials", "successes")
_USUAL = {
    "arm": usual.ARMS,
    "reward": usual.AMOUNTS | usual.EVENTS | usual.COUNTS,
    "trials": usual.TRIALS,
    "successes": usual.COUNTS | usual.EVENTS,
}
_TITLE_ROWS = 100


class Header(NamedTuple):
    names: list[str]
    parts: dict[str, int]  # empty for a wide table
    row: int = 0
    separator: str | None = None

    def position(self, name: str) -> int:
        found = [i for i, cell in enumerate(self.names) if key(cell) == key(name)]
        if len(found) != 1:
            cause = f"two columns are named {name!r}" if found else _absent(name, self.names)
            raise TableError(cause)
        return found[0]


def find_header(splits: dict[str | None, Rows], reading: Reading, several: bool) -> Header:
    """Search the first rows, as each separator splits them. Usual names come second to ours."""
    if reading.wide:
        return _wide_header(splits)
    for guessing in (False, True):
        for separator, rows in splits.items():
            for i, cells in enumerate(rows[: _TITLE_ROWS if guessing else None]):
                layouts = _layouts(cells, reading, guessing, several)
                if complete := [choices for choices in layouts if all(choices.values())]:
                    parts = _settle(complete, cells, i + 1, reading)
                    header = Header(list(cells), parts, i + 1, separator)
                    _refuse_data_above(rows[:i], header)
                    return header
    raise _no_header(splits, reading, several)


def _layouts(
    cells: Sequence[str], reading: Reading, guessing: bool, several: bool
) -> list[Choices]:
    named, keys = reading.named(), [key(cell) for cell in cells]
    gists = [gist(cell) for cell in cells] if guessing else []
    could: Choices = {}
    for part in _USUAL:
        could[part] = [i for i, cell in enumerate(keys) if cell == key(named.get(part, part))]
    taken = {i for part in named for i in could[part]}
    for part in _USUAL.keys() - named.keys() if guessing else ():
        free = [i for i in range(len(cells)) if i not in taken]
        exact = [i for i in could[part] if i in free]
        could[part] = exact or [i for i in free if gists[i] in _USUAL[part]]
    if guessing and "arm" not in named:
        arms = [i for i in could["arm"] if gists[i] not in usual.PAGES] or could["arm"]
        # "Ad name" and "Ad ID" are one reading.
        could["arm"] = [i for i in arms if not keys[i].endswith("id")] or arms
        if len({gists[i] for i in arms}) > 1:
            could["arm"] = arms
        if not arms and len(cells) == 3 and gists[0] == "unnamed" and could["trials"]:
            could["arm"] = [0]  # the index of a table that pandas or R wrote
    if guessing and several and not could["arm"] and key(named.get("arm", FILE)) == FILE:
        could["arm"] = [len(cells)]
    counted = "trials" in named or "successes" in named
    counted |= guessing and bool(could["trials"] and could["successes"])
    layouts = [_EVENTS] if "reward" in named else [_TOTALS] if counted else [_EVENTS, _TOTALS]
    return [{part: could[part] for part in layout} for layout in layouts]


def _settle(
    layouts: list[Choices], cells: Sequence[str], row: int, reading: Reading
) -> dict[str, int]:
    names, choices = [*cells, FILE], layouts[-1]
    if reading.events_for and "trials" in choices:
        raise TableError(
            f"these look like totals. {reading.advice_on_totals} If each row is one event, name "
            "its --reward"
        )
    remedy = {part: names[columns[0]].strip() for part, columns in choices.items()}
    if len(layouts) > 1:
        raise TableError(
            f"row {row}: there is a reward column and also trials and successes; say which to use",
            remedy,
        )
    doubts = []
    for part, columns in choices.items():
        if len({key(names[i]) for i in columns}) < len(columns):
            raise TableError(f"row {row}: two columns are named {names[columns[0]]!r}")
        if len(columns) > 1:
            doubts.append(f"the {part} could be {' or '.join(repr(names[i]) for i in columns)}")
    if doubts:
        raise TableError(f"row {row}: {', and '.join(doubts)}; say which to use", remedy)
    parts = {part: columns[0] for part, columns in choices.items()}
    if len(set(parts.values())) < len(parts):
        raise TableError(f"one column cannot play two parts: {', '.join(remedy.values())}")
    return parts


def _refuse_data_above(above: Rows, header: Header) -> None:
    arm, *numbers = header.parts.values()
    for row, cells in enumerate(above, 1):
        fits = len(cells) == len(header.names) and [*cells, FILE][arm].strip()
        if fits and not any(math.isnan(any_number(cells[i])) for i in numbers):
            raise TableError(f"row {row} looks like data, but the header is in row {header.row}")


def _widest(splits: dict[str | None, Rows]) -> Header:
    """Return the first row that is as long as the table's rows, and all but full."""
    found = []
    for separator, rows in splits.items():
        filled = [sum(bool(cell.strip()) for cell in cells) for cells in rows[:_TITLE_ROWS]]
        lengths = [len(cells) for cells, n in zip(rows, filled, strict=False) if n]
        length = max(reversed(lengths), key=lengths.count, default=0)
        for i, n in enumerate(filled):
            if n and len(rows[i]) >= length and n >= min(max(filled), max(2, max(filled) - 1)):
                found.append(Header(list(rows[i]), {}, i + 1, separator))
                break
    if not found:
        raise TableError("the table is empty")
    return min(found, key=lambda header: (len(header.names) < 2, header.row, -len(header.names)))


def _wide_header(splits: dict[str | None, Rows]) -> Header:
    header = _widest(splits)
    for name in header.names:
        if name.strip():
            header.position(name)
    return header


def _absent(name: str, cells: Sequence[str]) -> str:
    near = difflib.get_close_matches(key(name), map(key, cells), n=1)
    hint = f". Did you mean {near[0]!r}?" if near else ""
    return f"no column is named {name!r}; the header has {', '.join(cells):.300}{hint}"


def _no_header(splits: dict[str | None, Rows], reading: Reading, several: bool) -> TableError:
    header = _widest(splits)
    cells, body = header.names, splits[header.separator][header.row :][:_TITLE_ROWS]
    layouts = _layouts(cells, reading, True, several)
    choices = max(layouts, key=lambda choices: sum(map(bool, choices.values())))
    named = reading.named()
    absent = min(
        (part for part in choices if not choices[part]), key=lambda p: p not in named, default="arm"
    )
    cause = f"row {header.row}: {_absent(named.get(absent, absent), cells)}"
    needs = "A table needs arm and reward, or arm, trials and successes"
    if usual.TRIALS & (down := {gist(row[0]) for row in body if row}) and usual.RESULTS & down:
        return TableError(f"{cause}. The table seems to be on its side: give each arm a row")
    remedy = _guess([*cells, FILE], [row for row in body if len(row) == len(cells)], choices)
    if reading.events_for:
        needs = f"{reading.events_for} needs a row for each event, with its arm and reward"
        remedy = {} if "trials" in remedy or (reading.weighted and "wide" in remedy) else remedy
    return TableError(f"{cause}{' ' if cause.endswith('?') else '. '}{needs}", remedy)


def _guess(names: Sequence[str], body: Rows, choices: Choices) -> dict[str, object]:
    """Suggest columns by what their first cells hold."""
    texts, numbers, rates = {}, {}, []
    for i, column in enumerate(zip(*body, strict=True)):
        values = [any_number(cell) for cell in column if cell.strip()]
        if not values or gist(names[i]) in usual.ROW_LABELS or usual.names_a_time(names[i]):
            continue
        if any(map(math.isnan, values)):
            texts[i] = len(set(column))
        elif usual.names_a_rate(names[i]):
            rates.append(i)
        else:
            numbers[i] = max(values)
    known = {part: columns[0] for part, columns in choices.items() if columns}
    if "arm" not in known and not texts and len(numbers) > 1 and max(numbers.values()) <= 1:
        return {"wide": True}
    by_variety = sorted(texts, key=lambda i: (texts[i] < 2, texts[i]))
    arm = known.get("arm", next(iter([*by_variety, *numbers]), None))
    rest = sorted((i for i in numbers if i != arm), key=lambda i: -numbers[i])
    if arm is None or not rest:
        return {"arm": "COLUMN", "reward": "COLUMN"}
    parts = {"arm": arm, "reward": known.get("reward", rest[-1])}
    if len(rest) == 1 and rates and gist(names[rest[0]]) in usual.TRIALS:
        parts = {"arm": arm, "trials": rest[0], "successes": rates[0]}
    elif len(rest) > 1 and numbers[rest[-1]] > 1:
        trials = known.get("trials", rest[0])
        fewer = known.get("successes", known.get("reward", next(i for i in rest if i != trials)))
        parts = {"arm": arm, "trials": trials, "successes": fewer} if fewer != trials else parts
    return {part: names[i].strip() for part, i in parts.items()}
