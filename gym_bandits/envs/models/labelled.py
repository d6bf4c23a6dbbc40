"""Classification data as a bandit."""

import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from bandit_common.arrays import Floats
from bandit_common.errors import BadArgumentError
from gym_bandits.envs.contextual import ContextualArms
from gym_bandits.envs.models.bernoulli import PaysZeroOrOne
from gym_bandits.envs.sharing import Shared


class LabelledArms(PaysZeroOrOne, ContextualArms):
    """The context is a row of features, and the arm of its label pays 1.

    Each pass shows every row once, in a new order. `data` is what `env_from_labels` has checked:
    the features, and each row's label as an arm. An experiment makes at most `passes` passes.
    """

    def __init__(
        self, k: int | None, means: ArrayLike | None, data: Shared, passes: int = 1
    ) -> None:
        self.features: np.ndarray[Any, np.dtype[np.float32]] = data[0]
        self.labels: np.ndarray[Any, np.dtype[np.int64]] = data[1]
        self.features.flags.writeable = self.labels.flags.writeable = False
        super().__init__(k, means, self.features.shape[1])
        self.given, self.passes = True, passes
        # With 0 and 1 inside, the ends differ even if all features are equal.
        self.context_range = (
            float(self.features.min(initial=0)),
            float(self.features.max(initial=1)),
        )
        self.order = np.arange(len(self.labels), dtype=np.int32)
        self.shown = self.row = 0

    def require_rows_for(self, steps: int) -> None:
        if steps > self.passes * (rows := len(self.labels)):
            raise BadArgumentError(
                f"{steps:,} steps would go past the last of the {rows:,} rows"
                f"{f', in {self.passes:,} passes' * (self.passes > 1)}, and an agent that has seen "
                "a row can recall its label. Take fewer steps, or allow that with "
                f"env_from_labels(..., passes={math.ceil(steps / rows)})",
                "steps",
            )

    def draw_context(self, rng: np.random.Generator) -> Any:
        # One swap of a Fisher–Yates shuffle, so that a short run shuffles no more than it sees.
        pick = self.shown + int(rng.random() * (len(self.order) - self.shown))
        self.row = int(self.order[pick])
        self.order[pick] = self.order[self.shown]
        self.order[self.shown] = self.row
        self.shown = (self.shown + 1) % len(self.order)
        return self.features[self.row]

    def mean(self, arm: int, x: Floats) -> float:
        return 1.0 if arm == self.labels[self.row] else 0.0
