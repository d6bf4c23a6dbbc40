"""The outcome of a search for the best arm."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bandit_agents.numerics.selection import Floats
from gym_bandits.results import formats
from gym_bandits.results.outcome import Ranking, counted
from gym_bandits.results.statistics import (
    columns,
    estimate,
    quantiles,
    ranked_rows,
    share_interval,
)

PANELS = ("samples", "errors", "pulls")


@dataclass(frozen=True, eq=False, repr=False)
class AgentAnswers:
    """One agent's answers. All but `pulls` have one value for each run.

    Attributes:
        samples: The pulls made.
        stopped: False for a run that reached `max_steps` unsure. It names no winner, and its
            `answer` is only the arm that was leading.
        answer: The arm named.
        correct: Whether its mean is within ε of the best.
        simple_regret: The best mean minus its mean.
        pulls: The mean number of pulls of each arm, with 95% half-widths in `pulls_ci`.
    """

    label: str
    agent: str
    engine: str
    note: str | None
    samples: NDArray[np.int64]
    stopped: NDArray[np.bool_]
    answer: NDArray[np.int64]
    correct: NDArray[np.bool_]
    simple_regret: Floats
    pulls: Floats
    pulls_ci: Floats | None

    @property
    def wrong(self) -> NDArray[np.bool_]:
        """Whether the run named a winner that is none."""
        return self.stopped & ~self.correct

    def __repr__(self) -> str:
        scores = f"{self.samples.mean():,.0f} samples, {self.wrong.mean():.1%} wrong"
        return f"<AgentAnswers {self.label!r}: {scores}, {self.engine}>"


class Identification(Ranking[AgentAnswers]):
    """Maps each label to its answers: `samples`, `correct` and `stopped`, for each run."""

    stored_as = formats.IDENTIFICATION
    agent_type = AgentAnswers

    @property
    def on_budget(self) -> bool:
        return self.setup["delta"] is None

    def describe(self) -> str:
        setup, (environment, problems) = self.setup, self._problems()
        goal = f"with a budget of {setup['steps']:,} pulls"
        if not self.on_budget:
            goal = f"until sure at δ = {setup['delta']:g} (at most {setup['steps']:,} pulls)"
        if setup["epsilon"]:
            goal += f", ε = {setup['epsilon']:g}"
        return f"{environment}: {counted(setup['runs'], 'run')} {goal}, {problems}"

    def rows(self) -> list[dict[str, Any]]:
        """Return `summary()` as plain dicts: by fewest samples or, on a budget, fewest errors."""
        losses = {label: r.wrong if self.on_budget else r.samples for label, r in self.items()}
        rows = ranked_rows({label: loss.astype(float) for label, loss in losses.items()})
        for row in rows:
            r = self[row["label"]]
            samples = r.samples.astype(float)
            row |= {"engine": r.engine} | columns("samples", estimate(samples))
            row |= quantiles("samples", samples) | {"error_rate": float(r.wrong.mean())}
            row["error_low"], row["error_high"] = share_interval(r.wrong)
            row["never_stopped"] = int((~r.stopped).sum())
            row |= columns("simple_regret", estimate(r.simple_regret))
            row |= {"lower_bound": self.setup["lower_bound"], "agent": r.agent}
        return rows
