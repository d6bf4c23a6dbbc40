"""One run's rounds, dealt among copies that each hold a context or a mask of their own."""

import copy

import cloudpickle
import numpy as np

from gym_bandits.envs.arms import Arms
from gym_bandits.envs.sharing import copy_state

_TRIAL_PULLS = 100


class Dealer:
    """The copies meet, between them, the very rounds that one agent would, with the same drift."""

    def __init__(self, first: Arms) -> None:
        if first._guarded and _remembers_pulls(first):
            raise ValueError(
                f"{type(first).__name__} has contexts or masks, and its pull changes it, so "
                "several copies cannot play it at once. Use one environment"
            )
        self._latest = first  # the model that drew the latest round

    def catch_up(self, arms: Arms) -> None:
        """Bring `arms` to where the next round of the run is drawn."""
        latest, self._latest = self._latest, arms
        if latest is not arms:
            copy_state(latest, arms, {id(each): each for each in (latest.noise, latest._audit)})
            arms._move_on()  # past the latest round, whose pull is yet to come


def _remembers_pulls(arms: Arms) -> bool:
    """`catch_up` would drop what a pull has left in a copy."""
    twin, noise = copy.deepcopy(arms), np.random.default_rng(0)
    before = cloudpickle.dumps(vars(twin))  # only to be compared
    for trial in range(_TRIAL_PULLS):
        twin.pull(trial % twin.k, noise)
    return bool(cloudpickle.dumps(vars(twin)) != before)
