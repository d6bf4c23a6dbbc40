"""Matching the columns of contexts by name."""

from typing import Any

import numpy as np

from bandit_common.errors import BadArgumentError

Names = tuple[str, ...]


def names_of(table: Any) -> Names | None:
    """Return the names of a table's columns, or of a row's cells, or None if it has none."""
    if isinstance(table, np.ndarray):
        return None
    for attribute in ("column_names", "columns", "_fields"):  # Arrow, DataFrames, named tuples
        if (labels := getattr(table, attribute, None)) is not None:
            return tuple(map(str, labels))
    if isinstance(table, list | tuple):  # of rows
        return names_of(table[0]) if table else None
    labels = getattr(table, "axes", [None])[-1]  # of a Series
    if labels is None or getattr(labels, "step", 0) == 1 or labels.dtype.kind == "M":
        return None  # plain positions, or a stretch of time
    return tuple(map(str, labels))


def in_order(table: Any, known: Names | None) -> Any:
    """Return the table with its columns in the `known` order. One without names stays as it is."""
    if known is None or (names := names_of(table)) is None:
        return table
    if type(table) in (list, tuple):
        return [in_order(row, known) for row in table]
    if names == known:
        return table
    places = {name: place for place, name in enumerate(names)}
    if len(places) < len(names) or sorted(names) != sorted(known):
        missing, new = [n for n in known if n not in places], sorted(places.keys() - set(known))
        faults = [f"lacks {missing!r:.200}"] * bool(missing) + [f"adds {new!r:.200}"] * bool(new)
        raise BadArgumentError(
            f"the agent's contexts have the columns {list(known)!r:.200}, and this one "
            f"{' and '.join(faults) or 'repeats a name'}",
            "obs",
        )
    return np.asarray(table)[..., [places[name] for name in known]]
