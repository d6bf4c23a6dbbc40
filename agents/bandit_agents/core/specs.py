"""The text form of an agent: `name` or `name:key=value,key=value`."""

import ast
import json
import re
from collections.abc import Iterable, Mapping
from typing import Any

from bandit_common import checks

_WORDS = {"true": True, "false": False, "none": None}


def parse_value(text: str) -> Any:
    """Read a number, true, false, none, or a list as JSON or Python writes it, or else keep text.

    >>> [parse_value(text) for text in ("2", ".5", "True", "[1, .2]", "linear")]
    [2, 0.5, True, [1, 0.2], 'linear']
    """
    text = text.strip()
    if text.lower() in _WORDS:
        return _WORDS[text.lower()]
    for read in (json.loads, int, float, _list):
        try:
            return read(text)
        except (ValueError, SyntaxError, TypeError, RecursionError):
            continue
    return text


def _list(text: str) -> list[Any]:
    if not text.startswith(("[", "(")):
        raise ValueError(text)
    return list(ast.literal_eval(text))  # which reads literals only, and runs nothing


def parse_pairs(pairs: Iterable[str]) -> dict[str, Any]:
    values: dict[str, Any] = {}
    for pair in pairs:
        key, equals, text = (part.strip() for part in pair.partition("="))
        if not (key and equals and text):
            raise ValueError(f"expected key=value, not {pair!r}")
        if key in values:
            raise ValueError(f"{key} is given twice")
        values[key] = parse_value(text)
    return values


def parse_parameters(text: str) -> dict[str, Any]:
    # Only a comma before `key=` separates, so that lists keep theirs.
    return parse_pairs(re.split(r",(?=\s*\w+\s*=)", text)) if text.strip() else {}


def parse_spec(spec: str) -> tuple[str, dict[str, Any]]:
    """Return the name and the parameters.

    >>> parse_spec("epsilon-greedy:epsilon=0.01,step_size=0.1")
    ('epsilon-greedy', {'epsilon': 0.01, 'step_size': 0.1})
    """
    name, _, parameters = spec.partition(":")
    return name.strip(), parse_parameters(parameters)


def format_parameters(parameters: Mapping[str, Any]) -> str:
    return ",".join(f"{key}={checks.plain(value)}" for key, value in parameters.items())
