"""Suggesting options for a table whose columns have no usual names."""

import math
from collections.abc import Sequence

from gym_bandits.data.reading import vocabulary as usual
from gym_bandits.data.reading.numbers import any_number
from gym_bandits.data.reading.vocabulary import gist

UNKNOWN = "COLUMN"


def options_for(
    names: Sequence[str], body: Sequence[Sequence[str]], known: dict[str, int]
) -> dict[str, object]:
    """Go by the first rows, and by the columns whose parts are `known`.

    A part is left as COLUMN unless a column plainly suits it.
    """
    texts: dict[int, set[str]] = {}
    numbers: dict[int, list[float]] = {}
    for i, cells in enumerate(zip(*body, strict=True)):
        values = [any_number(cell) for cell in cells if cell.strip()]
        if values and (i in known.values() or not _labels_rows(names[i])):
            if any(map(math.isnan, values)):
                texts[i] = {cell.strip() for cell in cells}
            else:
                numbers[i] = values
    if (
        "arm" not in known
        and not texts
        and len(numbers) > 1
        and max(map(max, numbers.values())) <= 1
    ):
        return {"wide": True}
    events = [i for i in texts if gist(names[i]) in usual.EVENT_KINDS and i != known.get("arm")]
    labels = sorted(texts.keys() - events, key=lambda i: (len(texts[i]) < 2, len(texts[i])))
    numbered = [i for i in numbers if not usual.words(names[i]) & usual.MEASURES]
    arm = known.get("arm", next(iter([*labels, *numbered]), None))
    if arm is None:
        return {"arm": UNKNOWN, "reward": UNKNOWN}
    options: dict[str, object] = {"arm": names[arm].strip()}
    if events and "trials" not in known:
        goals = sorted(kind for kind in texts[events[0]] if usual.words(kind) & usual.RESULTS)
        return options | {"reward": f"{names[events[0]].strip()}={(goals or ['VALUE'])[-1]}"}
    numbers.pop(arm, None)
    if "trials" not in known and any(usual.names_failures(names[i]) for i in numbers):
        numbers.clear()  # a cross table has no column of trials
    for i in [i for i in numbers if usual.names_a_rate(names[i])]:
        if not any("%" in row[i] for row in body):  # it would be refused
            del numbers[i]
    few_rows = len(body) <= 2 * len({row[arm] for row in body})
    parts = _outcomes(names, numbers, known, few_rows)
    return options | {part: UNKNOWN if i is None else names[i].strip() for part, i in parts.items()}


def _labels_rows(name: str) -> bool:
    return gist(name) in usual.ROW_LABELS or usual.names_a_time(name) or usual.says_id(name)


def _outcomes(
    names: Sequence[str], numbers: dict[int, list[float]], known: dict[str, int], few_rows: bool
) -> dict[str, int | None]:
    counts = [
        i
        for i, values in numbers.items()
        if all(value % 1 == 0 <= value for value in values) and usual.may_count(names[i])
    ]
    largest = max(counts, key=lambda i: max(numbers[i]), default=None)
    totals = few_rows or "successes" in known
    trials = known.get("trials", largest if totals and len(counts) > 1 else None)
    if trials in numbers and max(numbers[trials]) > 1:
        fewer = [
            i for i in counts if i != trials and all(map(float.__le__, numbers[i], numbers[trials]))
        ]
        rates = [i for i in numbers if usual.names_a_rate(names[i]) and max(numbers[i]) <= 1]
        return {"trials": trials, "successes": known.get("successes", _only(fewer or rates))}
    flags = [i for i in counts if max(numbers[i]) <= 1]
    return {"reward": known.get("reward", _only(flags or list(numbers)))}


def _only(columns: list[int]) -> int | None:
    return columns[0] if len(columns) == 1 else None
