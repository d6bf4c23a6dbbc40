"""Keeping a model's means from outside edits, which its regret would not follow."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, TypeVar

from bandit_common.arrays import Floats

T = TypeVar("T")


class Means:
    """The attribute `means`, which cannot be replaced while it is sealed."""

    if TYPE_CHECKING:  # without a __get__, a read is that of a plain attribute

        def __get__(self, arms: object, owner: type) -> Floats: ...

    def __set__(self, arms: object, value: Any) -> None:
        if "_own_means" in vars(arms):
            raise ValueError(
                "means are read-only outside the model's own methods: make the environment with "
                "means=..., or change them in the advance of an Arms subclass"
            )
        vars(arms)["means"] = value


def seal(arms: Any) -> None:
    """Put the model's means aside, and show a read-only copy in their place."""
    shown = arms.means.copy()
    shown.setflags(write=False)
    vars(arms).update(_own_means=arms.means, means=shown)


def unseal(arms: Any) -> None:
    vars(arms)["means"] = vars(arms).pop("_own_means")


def unsealed(arms: Any, method: Callable[..., T], *arguments: Any) -> T:
    """Call one of the model's methods, which may change its means."""
    unseal(arms)
    try:
        return method(*arguments)
    finally:
        seal(arms)
