"""Rules that give each arm a chance, and draw one."""

from typing import Any

import numpy as np

from bandit_agents.core.base import Agent
from bandit_agents.core.marks import in_turn, shortcut_for
from bandit_agents.numerics.selection import Floats, renormalise, sample
from bandit_common.compiling import python_only

_ROUNDING = 1e-6  # of chances that were kept in float32


class SamplingAgent(Agent):
    """Base class for a rule that draws an arm by a formula: override `arm_chances`.

    `decide` and `action_probabilities` are then exact. Under a mask, the available arms share the
    chances of the others in proportion.

    >>> class Proportional(SamplingAgent):
    ...     def arm_chances(self):
    ...         return (1 + self.counts) / (self.k + self.t)
    >>> agent = Proportional(k=3)
    >>> agent.observe(0, 1.0)
    >>> agent.action_probabilities().tolist()
    [0.5, 0.25, 0.25]
    """

    def _make_rooms(self) -> None:
        super()._make_rooms()
        self._room_for_chances = np.zeros(self.k)

    def arm_chances(self) -> Floats:
        """Return the k arms' chances, which add up to 1. A later call may overwrite the array."""
        raise NotImplementedError(f"{type(self).__name__} must define arm_chances(self)")

    @property
    @in_turn
    def probabilities(self) -> Floats:
        """Each arm's chance by the formula."""
        return self._chances_on_offer(None).copy()

    def choose(self, x: Any = None) -> int:
        return sample(self._chances_on_offer(x), self.rng)

    def _chances_on_offer(self, x: Any) -> Floats:
        given = self.arm_chances(x) if self._needs_context else self.arm_chances()  # type: ignore[call-arg]
        _check_into(_listed(given), self._room_for_chances, self._class_name)
        if self._masked:
            renormalise(self._room_for_chances, self.available)
        return self._room_for_chances

    @shortcut_for("choose", "act")
    def _exact_chances(self, x: Any) -> Floats | None:
        return self._chances_on_offer(x)

    def _chances_just_used(self, x: Any) -> Floats:
        return self._chances_on_offer(x)


@python_only(passes="given")
def _listed(given: Any) -> Any:
    return np.asarray(given, dtype=np.float64) if np.ndim(given) == 1 else ()


def _check_into(given: Floats, chances: Floats, owner: str) -> None:
    if len(given) != len(chances):
        raise ValueError(
            f"{owner}.arm_chances must return {len(chances)} numbers, one for each arm"
        )
    total = 0.0
    for arm in range(len(chances)):
        chances[arm] = given[arm]
        total += chances[arm]
        if not chances[arm] >= 0:
            raise ValueError(f"{owner}.arm_chances gave arm {arm} the chance {given[arm]}")
    if not abs(total - 1) <= _ROUNDING:
        raise ValueError(f"the chances from {owner}.arm_chances add up to {total}, not to 1")
