"""A chooser's file. It holds the agent's own file whole, so that each has its own version."""

import dataclasses
import tempfile
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np

from bandit_agents.core.base import Agent
from bandit_agents.core.building import is_built_in
from bandit_agents.serving.backlog import Backlog
from bandit_agents.serving.encoding import Encoding, Field
from bandit_agents.serving.layout import Layout
from bandit_common import archive

if TYPE_CHECKING:
    from bandit_agents.serving.chooser import Chooser

C = TypeVar("C", bound="Chooser")

FORMAT = archive.Format("chooser")
_ENCODINGS, _ARRAYS = ("features", "context"), ("arm_rows", "rewards", "flagged")


def save(chooser: "Chooser", path: archive.PathLike, overwrite: bool) -> None:
    agent, layout = chooser._agent, chooser._layout
    with tempfile.TemporaryDirectory() as folder:
        agent.save(inner := Path(folder, "agent.npz"))
        stored = np.fromfile(inner, dtype=np.uint8)
    arrays = {"agent": stored} | {name: getattr(layout, name) for name in _ARRAYS}
    header = {
        "arms": chooser._arms.names,
        "retired": sorted(chooser._arms.retired),
        "explore": chooser.explore,
        "auto": chooser._auto,
        "backlog": dataclasses.asdict(chooser._backlog),
        "own_class": None if is_built_in(type(agent)) else type(agent).__name__,
        "fixed_flags": layout.fixed_flags,
        "encodings": {name: dataclasses.asdict(getattr(layout, name)) for name in _ENCODINGS},
    }
    archive.write(path, FORMAT, header, arrays, overwrite)


def load(cls: type[C], path: archive.PathLike, base: type[Agent], supplied: dict[str, Any]) -> C:
    def build(header: archive.Header, arrays: archive.Arrays) -> C:
        if (own := header["own_class"]) not in (None, base.__name__):
            raise ValueError(f"a file holds no code; open it with Chooser.load(path, {own})")
        chooser = cls(header["arms"], explore=header["explore"])
        with tempfile.TemporaryDirectory() as folder:
            arrays["agent"].tofile(inner := Path(folder, "agent.npz"))
            try:
                chooser._agent = base.load(inner, **supplied)
            except ValueError as error:
                raise ValueError(
                    f"{str(error).replace(str(inner), 'its agent')}. Chooser.load takes the "
                    "agent's class after the path, and then what that class's load needs"
                ) from error
        parts: dict[str, Any] = {name: _encoding(header["encodings"][name]) for name in _ENCODINGS}
        parts |= {name: arrays[name] for name in _ARRAYS}
        chooser._layout = Layout(**parts, fixed_flags=header["fixed_flags"])
        chooser._arms.retired = set(header["retired"])
        chooser._auto, chooser._backlog = header["auto"], Backlog(**header["backlog"])
        return chooser

    return archive.read(path, {FORMAT: build})


def _encoding(stored: dict[str, Any]) -> Encoding:
    fields = {n: Field(**f | {"sample": tuple(f["sample"])}) for n, f in stored["fields"].items()}
    return dataclasses.replace(Encoding(**stored), fields=fields)
