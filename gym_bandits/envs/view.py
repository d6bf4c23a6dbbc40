"""A reward model as users see it: live, and read-only.

A problem is set by its arguments. An edit would be lost at the next start, and regret would not
follow it.
"""

from types import MethodType
from typing import Any

import numpy as np

from gym_bandits.envs.arms import Arms


class ReadOnly:
    __slots__ = ("_model",)

    def __init__(self, model: Arms) -> None:
        object.__setattr__(self, "_model", model)

    def __getattribute__(self, name: str) -> Any:
        model = object.__getattribute__(self, "_model")
        value = getattr(model, name)
        if isinstance(value, MethodType) and value.__self__ is model and name[:2] != "__":
            return MethodType(value.__func__, self)  # so that no method edits it either
        if isinstance(value, np.ndarray) and value.flags.writeable:
            value = value.view()
            value.flags.writeable = False
        return value

    def __setattr__(self, name: str, value: object) -> None:
        raise ValueError(
            f"env.arms is read-only: make the environment with {name}=..., or change {name} in "
            "the advance of an Arms subclass"
        )
