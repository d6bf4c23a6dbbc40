"""What a user may say about how to read a table."""

import os
import shlex
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import pandas as pd

from bandit_common import checks
from bandit_common.errors import BadArgumentError

Source = str | os.PathLike[str] | pd.DataFrame
Data = Source | Sequence[Source] | Mapping[str, Source]

EVENTS, TOTALS = ("arm", "reward"), ("arm", "trials", "successes")
MEANS = ("arm", "trials", "mean", "std")
LAYOUTS = (EVENTS, TOTALS, MEANS)
NOBODY = "none"  # as the column of people, it makes each row a trial


@dataclass(frozen=True, kw_only=True)
class Reading:
    """The arguments of that name in `allocate`, `replay` and `evaluate`."""

    arm: str | None = None
    reward: str | None = None
    trials: str | None = None
    successes: str | None = None
    mean: str | None = None
    std: str | None = None
    value: str | None = None
    person: str | None = None
    totals: str | None = None
    decimal: str | None = None
    encoding: str | None = None
    missing: str | None = None
    where: Mapping[str, Any] | None = None
    wide: bool = False
    lower_is_better: bool | None = None
    period: str | None = None
    propensity: str | None = None
    features: Sequence[str] = ()
    sorts: Mapping[str, str | None] | None = None  # of the features that a `Chooser` is shown
    available: Sequence[str] = ()
    policy: str | None = None  # read as probabilities, if it names a column
    events_for: str | None = None  # the command, if it cannot take totals
    # Only a rival reading sets these.
    rough_value: bool = False  # `value` may be an average or a total
    averaged: bool | None = None  # a person's amounts are averaged, and not added up

    def __post_init__(self) -> None:
        if self.decimal is not None:
            checks.one_of("decimal mark", self.decimal, ".,")
        if self.missing is not None:
            checks.one_of("choice for missing", self.missing, ("zero", "drop"))
        if self.totals is not None:
            checks.one_of("kind of totals", self.totals, ("running", "separate"))
        if self.lower_is_better is not None:
            checks.flag("lower_is_better", self.lower_is_better)
        if self.where is not None and not isinstance(self.where, Mapping):
            raise BadArgumentError(
                f"where must be a dict such as {{'test': 'banner'}}, not {self.where!r}", "where"
            )
        if self.named() and not any(self.named().keys() <= set(each) for each in LAYOUTS):
            raise ValueError(
                "name a reward column, or trials and successes, or trials, mean and std, "
                "but not parts of several"
            )
        if self.value and (self.wide or self.mean or self.std):
            raise ValueError("value says what a success is worth, so it needs successes or events")
        if checks.flag("wide", self.wide) and self.named():
            raise ValueError(
                f"with --wide each column is an arm, so --{next(iter(self.named()))} does not apply"
            )

    @property
    def weighted(self) -> bool:
        """Are propensities needed, if only under a usual name?"""
        return self.events_for == "evaluate"

    @property
    def advice_on_totals(self) -> str:
        if self.events_for:
            return f"{self.events_for} needs a row for each event; allocate takes totals."
        return (
            "Give each arm's --trials and --successes, or its count, mean and std, "
            "or a row for each event."
        )

    def named(self) -> dict[str, str]:
        parts = ("arm", "reward", "trials", "successes", "mean", "std")
        return {part: vars(self)[part] for part in parts if vars(self)[part] is not None}


def column_list(features: str | Sequence[str] | None) -> list[str]:
    return [] if features is None else [features] if isinstance(features, str) else list(features)


class TableError(ValueError):
    """A table that cannot be read as asked. `remedy` holds the options to try instead."""

    def __init__(self, cause: str, remedy: Mapping[str, Any] | None = None) -> None:
        self.cause, self.remedy = cause, dict(remedy or {})
        keywords = ", ".join(f"{name}={value!r}" for name, value in self.remedy.items())
        advice = f". Try {keywords}, or in the command: {flags(self.remedy)}" if remedy else ""
        super().__init__(cause + advice)


@contextmanager
def errors_in(source: str) -> Iterator[None]:
    try:
        yield
    except TableError as error:
        raise TableError(f"{source}: {error.cause}", error.remedy) from None
    except ValueError as error:  # a library's complaint
        raise ValueError(f"{source}: {error}") from error


def flags(options: Mapping[str, Any]) -> str:
    """Spell keywords as a shell would take them.

    >>> flags({"arm": "Ad name", "wide": True, "where": ["a=1", "b=2"]})
    "--arm 'Ad name' --wide --where a=1 --where b=2"
    """
    words = []
    for name, given in options.items():
        if name == "lower_is_better" and given is False:
            name, given = "higher_is_better", True
        for value in given if isinstance(given, list) else [given]:
            words += [f"--{name.replace('_', '-')}", *([] if value is True else [str(value)])]
    return shlex.join(words)
