"""Finding the header, and the part that each column plays."""

import difflib
import math
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from gym_bandits.data.reading import hints
from gym_bandits.data.reading import vocabulary as usual
from gym_bandits.data.reading.numbers import any_number
from gym_bandits.data.reading.options import EVENTS, LAYOUTS, MEANS, NOBODY, Reading, TableError
from gym_bandits.data.reading.outcome_names import is_one_of, names_a_loss, names_an_outcome
from gym_bandits.data.reading.outcomes import worth_of
from gym_bandits.data.reading.vocabulary import gist, key

FILE = "file"  # a column that is added when several files are read
HIDDEN = "hidden row"  # and one that is added to a sheet with such rows

Rows = Sequence[Sequence[str]]
Choices = dict[str, list[int]]  # for each part, the columns that could play it

_SUCCESSES = usual.COUNTS | usual.EVENTS
# For each part, tests of a column's name. The first test that some column passes decides.
_USUAL: dict[str, list[Callable[[str], bool]]] = {
    "arm": [lambda name: gist(name) in usual.ARMS, lambda name: gist(name) in usual.PAGES],
    "reward": [lambda name: is_one_of(name, usual.AMOUNTS | _SUCCESSES), names_a_loss],
    "trials": [lambda name: gist(name) in usual.TRIALS],
    "successes": [
        lambda name: is_one_of(name, _SUCCESSES),
        lambda name: names_a_loss(name) and usual.may_count(name),
    ],
    "mean": [
        lambda name: usual.names_a_mean(name) and names_an_outcome(name),
        lambda name: worth_of(name) == "trial" and names_an_outcome(name),
    ],
    "std": [lambda name: usual.spread_in(name) == "std", lambda name: bool(usual.spread_in(name))],
}
_TITLE_ROWS = 100


class Header(NamedTuple):
    names: list[str]
    parts: dict[str, int]  # empty for a wide table
    row: int = 0
    separator: str | None = None
    faults: Mapping[tuple[int, int], str] = {}  # by row and column, why a cell has no value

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


def other_parts(header: Header, reading: Reading) -> dict[str, int]:
    """Return the positions of the columns that are neither the arm nor the outcome."""
    names = {part: vars(reading)[part] for part in ("value", "propensity", "period", "person")}
    if reading.weighted and not reading.propensity:
        names["propensity"] = _propensities(header)
    if reading.value and "mean" in header.parts:
        raise TableError("--value says what a success is worth, but this table holds means")
    parts = {
        part: header.position(name) for part, name in names.items() if name not in (None, NOBODY)
    }
    listed = map(header.position, (*reading.features, *reading.available))
    positions = [*header.parts.values(), *parts.values(), *listed]
    priced_arms = parts.get("value", -1) == header.parts["arm"]  # as in a test of prices
    if len(set(positions)) + priced_arms < len(positions):
        raise TableError("one column cannot play two parts")
    if reading.policy and key(reading.policy) in map(key, header.names):
        parts["policy"] = header.position(reading.policy)
    return parts


def _propensities(header: Header) -> str:
    for names in (usual.PROPENSITIES, usual.PROBABILITIES):
        if likely := [name for name in header.names if gist(name) in names]:
            break
    if len(likely) != 1:
        raise TableError(
            "name the column that holds the chance with which each row's arm was chosen (for "
            "an even split of k arms, add one that is always 1/k); "
            f"the header has {', '.join(header.names):.300}",
            {"propensity": next(iter(likely), hints.UNKNOWN)},
        )
    return likely[0]


def _layouts(
    cells: Sequence[str], reading: Reading, guessing: bool, several: bool
) -> list[Choices]:
    named, keys = reading.named(), [key(cell) for cell in cells]
    gists = [gist(cell) for cell in cells] if guessing else []
    could: Choices = {}
    for part in _USUAL:
        could[part] = [i for i, cell in enumerate(keys) if cell == key(named.get(part, part))]
    if "reward" in named and not could["reward"]:  # as in event=purchase
        column = key(named["reward"].partition("=")[0])
        could["reward"] = [i for i, cell in enumerate(keys) if cell == column]
    free = set(range(len(cells))) - {i for part in named for i in could[part]}
    free -= {i for i, cell in enumerate(keys) if reading.value and cell == key(reading.value)}
    for part in _USUAL.keys() - named.keys() if guessing else ():
        found = ([i for i in sorted(free) if fits(cells[i])] for fits in _USUAL[part])
        could[part] = [i for i in could[part] if i in free] or next(filter(None, found), [])
    if guessing and "arm" not in named:
        arms = could["arm"]
        if len({gists[i] for i in arms}) == 1:  # "Ad name" and "Ad ID" are one reading
            could["arm"] = [i for i in arms if not keys[i].endswith("id")] or arms
        indexed = could["trials"] and (len(cells) == 3 or (could["mean"] and could["std"]))
        if not arms and indexed and gists[0] == "unnamed":
            could["arm"] = [0]  # the index of a table that pandas or R wrote
    if guessing and several and not could["arm"] and key(named.get("arm", FILE)) == FILE:
        could["arm"] = [len(cells)]
    layouts = [layout for layout in LAYOUTS if named.keys() <= set(layout)]
    if "reward" not in named and could["trials"]:
        if could["successes"]:  # means beside them are a rival reading
            layouts = [each for each in layouts if each != MEANS] or layouts
        if guessing and (could["successes"] or (could["mean"] and could["std"])):
            layouts = [each for each in layouts if each != EVENTS]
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
            f"row {row}: there is a reward column and there are also totals; say which to use",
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
    needs = "A table needs arm and reward; arm, trials and successes; or arm, trials, mean and std"
    if usual.TRIALS & (down := {gist(row[0]) for row in body if row}) and usual.RESULTS & down:
        return TableError(f"{cause}. The table seems to be on its side: give each arm a row")
    known = {part: found[0] for each in layouts for part, found in each.items() if found}
    whole_rows = [row for row in body if len(row) == len(cells)]
    remedy = {} if "mean" in choices else hints.options_for([*cells, FILE], whole_rows, known)
    if reading.events_for:
        needs = f"{reading.events_for} needs a row for each event, with its arm and reward"
        remedy = {} if "trials" in remedy or (reading.weighted and "wide" in remedy) else remedy
    return TableError(f"{cause}{' ' if cause.endswith('?') else '. '}{needs}", remedy)
