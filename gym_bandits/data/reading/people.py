"""Columns of people's ids, which are kept as hashes since they may hold millions."""

import re
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from gym_bandits.data.reading import vocabulary as usual
from gym_bandits.data.reading.numbers import NOTHING
from gym_bandits.data.reading.options import TableError
from gym_bandits.data.table import Table

Ids = NDArray[np.uint64]

PERSON = {"person": "COLUMN"}

_NO_ID = (*NOTHING, *usual.PLACEHOLDERS, "<NA>", "anonymous", "guest", "unknown")
_FEW = 20


def hashed(cells: "pd.Series[Any]") -> Ids:
    """Return a hash of each cell, or 0 if it holds no id."""
    texts = np.array(list(map(str, cells.tolist())), object)
    if re.search(r"[\s.]", "".join(texts)):  # 7 may be 7.0 where some cells are empty
        texts = np.array([text.strip().removesuffix(".0") for text in texts], object)
    ids = pd.util.hash_array(texts, categorize=False)
    ids[np.isin(ids, pd.util.hash_array(np.array(_NO_ID, object)))] = 0
    return ids


def likeliest(candidates: dict[str, Ids], arms: NDArray[np.int32], events: bool) -> str | None:
    """Return the fullest column of people's ids. One of sessions or rows is a last resort."""

    def holds_people(name: str, ids: Ids) -> bool:
        """A device, an account or a kind of user is a segment, if its values meet several arms."""
        values = len(pd.unique(ids))
        if not events:
            return values > _FEW and usual.phrase(name) != "id"
        if values == len(ids) or (values > _FEW and usual.surely_a_person(name)):
            return True
        several = pd.Series(arms[arms >= 0]).groupby(ids[arms >= 0]).nunique() > 1
        return (values > _FEW or usual.says_id(name)) and values > 2 and several.mean() <= 0.5

    def precedence(name: str) -> tuple[bool, int, int]:
        last_resort = "session" in usual.words(name) or usual.phrase(name) == "id"
        return last_resort, int((candidates[name] == 0).sum()), usual.person_rank(name)

    fitting = [name for name, ids in candidates.items() if holds_people(name, ids)]
    return min(fitting, key=precedence, default=None)


def fill_in_arms(table: Table) -> NDArray[np.bool_]:
    """Give an event with no arm that of its person's other events. Mark the rows that have one."""
    armless = table.arms < 0
    if armless.any() and table.people is not None:
        known = ~armless & (table.people != 0)
        arms = pd.Series(table.arms[known]).groupby(table.people[known]).first()
        table.arms[armless] = arms.reindex(table.people[armless], fill_value=-1)
    elif armless.any():
        raise TableError("some events have no arm, and no column says whose they are", PERSON)
    if (left := int((table.arms < 0).sum())) == len(armless):
        raise TableError("no event has an arm")
    if left:
        table.notes.append(f"Events left out because their person has no arm: {left:,}.")
    return table.arms >= 0
