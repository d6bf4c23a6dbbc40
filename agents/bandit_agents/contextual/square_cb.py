"""SquareCB: Foster and Rakhlin (2020), arXiv:2002.04926."""

import copy
import math
import os
from typing import Any, Self

import numpy as np

from bandit_agents.core import packing, saving
from bandit_agents.core.base import Seed
from bandit_agents.core.contextual import ContextualAgent
from bandit_agents.core.parameters import Parameter
from bandit_agents.core.sampling import SamplingAgent
from bandit_agents.numerics.selection import Floats
from bandit_common import checks
from bandit_common.errors import BadArgumentError, StoredFileError

_DIVERGED = 100  # times the largest reward


class SquareCB(SamplingAgent, ContextualAgent):
    """Predict rewards with any regressor, and pull an arm less often the further it lags.

    An arm whose prediction is `gap` below the best has the chance 1/(k + γ·gap), with
    γ = gamma·√t, and the best has the rest. An untried arm counts as tied with the best.

    Each arm gets its own copy of `regressor`, which needs `partial_fit(X, y)` and `predict(X)`.
    Wherever a copy's `random_state` is None, it is drawn from the agent's stream. It is an error
    if one predicts over 100 times the largest reward so far, and over 100.
    """

    regressor: Any = Parameter(object, shapes_start=True)
    gamma = Parameter(at_least=0)

    def __init__(
        self, k: int, d: int, regressor: Any, gamma: float = 10.0, seed: Seed = None
    ) -> None:
        super().__init__(k, d, seed)
        methods = (getattr(regressor, name, None) for name in ("partial_fit", "predict"))
        if isinstance(regressor, type) or not all(map(callable, methods)):
            raise BadArgumentError(
                "regressor must be an object with partial_fit and predict, such as "
                f"scikit-learn's SGDRegressor(), not {regressor!r:.100}",
                "regressor",
            )
        self.regressor = copy.deepcopy(regressor)
        self.gamma = gamma
        self.models: dict[int, Any] = {}  # of the arms that have paid
        self._largest_reward = 0.0

    def arm_chances(self, x: Floats) -> Floats:  # type: ignore[override]
        chances, predictions = self._room_for_chances, self.estimates(x)
        tried = np.isfinite(predictions)
        gaps = np.zeros(self.k)
        gaps[tried] = predictions.max() - predictions[tried]
        chances[:] = 1 / (self.k + self.gamma * math.sqrt(self.t) * gaps)
        best = gaps == 0
        chances[best] = (1 - chances[~best].sum()) / best.sum()
        return chances

    def update(self, x: Floats, action: int, reward: float) -> None:  # type: ignore[override]
        model = self.models[action] if action in self.models else self._new_model(self.rng)
        model.partial_fit(x[None], np.array([reward]))
        self.models[action] = model
        self._largest_reward = max(self._largest_reward, abs(reward))

    def estimates(self, obs: object = None) -> Floats:
        """Return each arm's predicted reward in the context `obs`, or −∞ if it is untried."""
        x, predictions = self._read_context(obs), np.full(self.k, -np.inf)
        largest = max(self._largest_reward, np.abs(self.values).max())  # an old file has only these
        for arm, model in self.models.items():
            what = f"what {type(model).__name__} predicts for arm {arm}"
            predictions[arm] = checks.number(what, _prediction(model, x), -1e150, 1e150)
            if abs(predictions[arm]) > _DIVERGED * max(largest, 1.0):
                raise ValueError(
                    f"{what} is {predictions[arm]:.3g}, where no reward was beyond ±{largest:.3g}: "
                    f"it has diverged. Scale the features to about 1 (here they reach "
                    f"{np.abs(x).max():.3g}), or lower its learning rate"
                )
        return predictions

    def _read_context(self, obs: Any) -> Floats:
        x = super()._read_context(obs)
        if x.ndim != 1:
            raise BadArgumentError(
                "SquareCB takes one context, and no features for each arm", "obs"
            )
        return x

    def _new_model(self, rng: np.random.Generator) -> Any:
        parts: dict[int, Any] = {}  # all that was copied, nested models included
        model = copy.deepcopy(self.regressor, parts)
        for part in parts.values():
            if getattr(part, "random_state", 0) is None:
                part.random_state = int(rng.integers(2**32))
        return model

    def save(self, path: str | os.PathLike[str], *, overwrite: bool = False) -> None:
        """Write the agent and its models' attributes, or refuse a model that is more than those."""
        stored, blank = copy.copy(self), self._blank_model()
        try:
            packed = {arm: packing.pack(model) for arm, model in self.models.items()}
            for arm, model in self.models.items():
                restored = packing.unpack(copy.deepcopy(packed[arm]), blank)
                if self._trial(restored) != self._trial(copy.deepcopy(model)):
                    raise ValueError("its attributes do not hold all that it has learned")
        except (ValueError, RecursionError) as error:
            name = type(self.regressor).__name__
            raise ValueError(f"cannot save SquareCB with a {name}: {error}") from error
        vars(stored)["models"] = packed
        saving.save(stored, path, overwrite, supplied="regressor")

    @classmethod
    def load(cls, path: str | os.PathLike[str], regressor: Any = None) -> Self:
        """Read a saved agent. A file holds no code, so pass a regressor like the original."""
        if regressor is None:
            raise BadArgumentError("a file holds no code: call SquareCB.load(path, regressor)")
        agent = saving.load(cls, path, regressor=regressor)
        blank = agent._blank_model()
        try:
            agent.models.update({arm: packing.unpack(p, blank) for arm, p in agent.models.items()})
        except (ValueError, TypeError, LookupError, AttributeError) as error:
            raise StoredFileError(f"{path}: {error}") from error
        return agent

    def _blank_model(self) -> Any:
        """Return a model that has all the parts which fitting makes."""
        model = self._new_model(np.random.default_rng(0))
        self._trial(model)
        return model

    def _trial(self, model: Any) -> object:
        x = np.linspace(0.25, 0.5, self.d)
        model.partial_fit(x[None].copy(), np.array([1.0]))
        return _prediction(model, x)


def _prediction(model: Any, x: Floats) -> object:
    return np.asarray(model.predict(x[None].copy())).item()
