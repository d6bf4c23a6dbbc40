"""Where each pull's chance waits for its reward."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bandit_agents.core.base import Seed
from bandit_agents.core.marks import shortcut_for
from bandit_agents.core.sampling import SamplingAgent
from bandit_agents.numerics.selection import Floats, Ints, top_arms
from bandit_common.arrays import copy_into
from bandit_common.compiling import compiled_as, python_only
from bandit_common.errors import BadArgumentError

# Powers of two, for a ring that needs no division.
MAX_PULLS = 2**15
MAX_PULLS_FOR_ALL_ARMS, _MOST_NUMBERS = 2**12, 2**22


def _search_back(ring: "WeightingAgent", arm: int, chance: float) -> int:
    for age in range(1, min(ring._pulls_made, len(ring._pull_arms)) + 1):
        if ring._is_pull(ring._slot_of(ring._pulls_made - age), arm, chance):
            return int(ring._slot_of(ring._pulls_made - age))
    return -1


class WeightingAgent(SamplingAgent):
    """Base class for a rule that weights a reward by the chance that its pull had.

    Override `arm_chances`, and divide by `chance_of_pull()` in `update`. A reward brings that
    chance, or else takes it from its arm's oldest waiting pull, which a ring remembers.
    """

    _keeps_all_chances = False  # of a pull, and not only that of its arm
    _knows_its_pulls = True  # but for one from a file of version 1, which noted none

    def __init__(self, k: int, seed: Seed = None) -> None:
        super().__init__(k, seed)
        fitting = min(MAX_PULLS_FOR_ALL_ARMS, _MOST_NUMBERS >> (self.k - 1).bit_length())
        slots, width = (fitting, self.k) if self._keeps_all_chances else (MAX_PULLS, 1)
        self._pull_arms = np.zeros(slots, dtype=np.int32)
        self._pull_waits = np.zeros(slots, dtype=np.bool_)
        self._pull_chances = np.zeros((slots, width))
        self._pulls_made = 0
        self._pulls_waiting = np.zeros(self.k, dtype=np.int64)  # in the ring, by arm
        self._last_rewarded_by_arm = np.full(self.k, -1, dtype=np.int64)
        self._pull, self._chance = -1, 1.0  # of the reward in hand: its slot or −1, and its chance

    def chance_of_pull(self) -> float:
        """In `update`, return the chance that the rewarded pull had, masks and slates included."""
        return self._chance

    @shortcut_for("choose")
    def _chances_just_used(self, x: Any) -> Floats:
        return self._room_for_chances

    @python_only()
    def _rewarded_context(self, obs: Any) -> None:
        if isinstance(obs, float) and self._ignores_obs:
            raise BadArgumentError(f"{obs} stands in the place of obs; pass probability={obs}")

    @shortcut_for("choose")
    def _fill_slate(self, x: Any, slate: Ints) -> None:
        """Each arm's clock rings at the rate of its chance, and the first to ring are shown.

        Given when the first that is left out rings, an arm's chance to be shown has a formula.
        Rewards weighted by that are unbiased, as in priority sampling.
        """
        chances, speeds = self._chances_on_offer(x), self._room_for_scores
        for arm in range(self.k):
            speeds[arm] = chances[arm] / (self.rng.standard_exponential() + 1e-300)
        top_arms(self._on_offer(speeds), slate, self.rng)
        for place in range(len(slate)):
            speeds[slate[place]] = 0.0
        bar = 0.0
        for arm in range(self.k):
            bar = max(bar, speeds[arm])
        for arm in range(self.k if len(slate) > 1 else 0):
            if self.available[arm]:
                chances[arm] = -math.expm1(-chances[arm] / bar) if bar > 0 else 1.0

    def _welcome(self, arm: int) -> None:
        if self._keeps_all_chances and arm >= 1024 and arm & (arm - 1) == 0:  # the ring has shrunk
            self._pull_waits[:], self._pulls_waiting[:] = False, 0

    def _await_reward(self, x: Any, action: int) -> None:
        slot, chances = self._slot_of(self._pulls_made), self._chances_just_used(x)
        if self._pull_waits[slot]:
            self._pulls_waiting[self._pull_arms[slot]] -= 1
        self._pull_arms[slot], self._pull_waits[slot] = action, True
        self._pulls_waiting[action] += 1
        self._pulls_made += 1
        if self._keeps_all_chances:
            copy_into(chances, self._pull_chances[slot])
        else:
            self._pull_chances[slot, 0] = chances[action]

    def _latest_chance(self, action: int) -> float:
        return max(float(self._room_for_chances[action]), 1e-100)

    def _check_pull(self, action: int, chance: float) -> None:
        if math.isnan(chance) and self._pulls_waiting[action] == 0 and self._knows_its_pulls:
            raise BadArgumentError(
                f"{type(self).__name__} weights a reward by the chance of its pull, and no pull "
                f"of arm {action} awaits one; pass that chance, as in observe(..., probability=)",
                "probability",
            )

    def _match_pull(self, action: int, chance: float) -> None:
        self._check_pull(action, chance)
        if self._pulls_waiting[action] == 0:
            slot = -1
            if not self._knows_its_pulls and math.isnan(chance):
                chance = float(self._chances_on_offer(None)[action])
        elif math.isnan(chance):
            slot = self._oldest_waiting(action)
        elif self._is_pull(self._slot_of(self._pulls_made - 1), action, chance):
            slot = self._slot_of(self._pulls_made - 1)
        else:
            slot = self._waiting_with(action, chance)
        self._pull, self._chance = slot, chance
        if slot >= 0:
            self._pull_waits[slot] = False
            self._pulls_waiting[action] -= 1
            self._chance = self._chance_in(slot, action) if math.isnan(chance) else chance

    def _oldest_waiting(self, arm: int) -> int:
        pull = max(
            int(self._last_rewarded_by_arm[arm]) + 1, self._pulls_made - len(self._pull_arms)
        )
        if self._pulls_waiting[arm] == 1 and self._waits(self._slot_of(self._pulls_made - 1), arm):
            pull = self._pulls_made - 1
        while not self._waits(self._slot_of(pull), arm):
            pull += 1
        self._last_rewarded_by_arm[arm] = pull
        return self._slot_of(pull)

    @compiled_as(_search_back)
    def _waiting_with(self, arm: int, chance: float) -> int:
        """Return the slot of the latest waiting pull of this arm with this chance, or −1."""
        noted = self._pull_chances[:, arm if self._keeps_all_chances else 0]
        fits: NDArray[np.bool_] = self._pull_waits & (self._pull_arms == arm)
        slots = np.flatnonzero(fits)
        slots = slots[np.abs(noted[slots] - chance) <= 1e-9 * chance]
        ages = (self._pulls_made - 1 - slots) % len(self._pull_arms)
        return int(slots[ages.argmin()]) if len(slots) else -1

    def _is_pull(self, slot: int, arm: int, chance: float) -> bool:
        return self._waits(slot, arm) and abs(self._chance_in(slot, arm) - chance) <= 1e-9 * chance

    def _waits(self, slot: int, arm: int) -> bool:
        return bool(self._pull_waits[slot] and self._pull_arms[slot] == arm)

    def _chance_in(self, slot: int, arm: int) -> float:
        return float(self._pull_chances[slot, arm if self._keeps_all_chances else 0])

    def _slot_of(self, pull: int) -> int:
        return pull & (len(self._pull_arms) - 1)
