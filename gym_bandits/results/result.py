"""The outcome of a comparison."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from bandit_agents.numerics.selection import Floats
from gym_bandits.results import formats
from gym_bandits.results.outcome import Ranking, counted
from gym_bandits.results.statistics import Estimate, columns, estimate, quantiles, ranked_rows

if TYPE_CHECKING:
    import pandas as pd

CURVES = ("reward", "optimal", "regret")
PANELS = (*CURVES, "spread", "pulls", "violins", "duels")


class Trajectory(NamedTuple):
    """What happened at each step. `regret` is cumulative, and None if the env reports none."""

    actions: NDArray[np.int64]
    rewards: Floats
    regret: Floats | None


@dataclass(frozen=True, eq=False, repr=False)
class AgentResult:
    """One agent's results. Each `_ci` is a 95% half-width, or None after a single run.

    Where the environment reports no regret, all that concerns regret or optimal pulls is None.

    Attributes:
        agent: The agent that was built, with its parameters.
        engine: "compiled" or "python". `note` says why an agent was not compiled.
        steps: The step at which each point of the curves ends, counted from 1.
        reward, optimal, regret: Mean curves. Regret is the cumulative pseudo-regret.
        pulls: The mean number of pulls of each arm.
        final_regret, total_reward, optimal_share: One value for each run.
        late_optimal_share: Each run's share of optimal pulls in its last tenth.
        fixed_arm_regret: Each run's regret against the best single arm in hindsight.
        duels: The mean number of duels of each pair, by first and second arm.
        gain: Each run's gain over an even split, where its means were drawn from a table's.
    """

    label: str
    agent: str
    engine: str
    note: str | None
    steps: NDArray[np.int64]
    reward: Floats
    optimal: Floats | Any
    regret: Floats | Any
    pulls: Floats
    reward_ci: Floats | None
    optimal_ci: Floats | None
    regret_ci: Floats | None
    pulls_ci: Floats | None
    final_regret: Floats | Any
    total_reward: Floats
    optimal_share: Floats | Any
    late_optimal_share: Floats | Any
    fixed_arm_regret: Floats | Any = None
    duels: Floats | Any = None
    _kept_actions: Any = ()
    _kept_rewards: Any = ()
    _kept_regret: Any = ()
    gain: Floats | Any = None

    @property
    def runs(self) -> list[Trajectory]:
        """The first `keep_runs` runs, whole, as `play` returns them."""
        regrets = list(self._kept_regret) or [None] * len(self._kept_actions)
        return list(map(Trajectory, self._kept_actions, self._kept_rewards, regrets))

    def __repr__(self) -> str:
        score = f"total reward {self.total_reward.mean():.6g}"
        if self.final_regret is not None:
            score = f"regret {self.final_regret.mean():.6g}"
        return f"<AgentResult {self.label!r}: {score}, {self.engine}>"


class Result(Ranking[AgentResult]):
    """Maps each label to its `AgentResult`. `setup` records how the experiment was made."""

    stored_as = formats.RESULT
    agent_type = AgentResult

    @property
    def by_regret(self) -> bool:
        """Whether agents are ranked by regret, and not by the reward that they received."""
        return bool(self.setup["ranked_by"] == "regret")

    @property
    def scored_steps(self) -> int:
        return int(self.setup["steps"] - self.setup["score_from"])

    def losses(self, label: str) -> Floats:
        """Return what ranks the agent, lowest first: each run's regret, or minus its reward."""
        return self[label].final_regret if self.by_regret else -self[label].total_reward

    def difference(self, first: str, second: str) -> Estimate:
        """Return how far the first agent is behind the second, paired run by run.

        That is its regret minus the second's or, in a ranking by reward, the reward that it lacks.
        """
        return estimate(self.losses(first) - self.losses(second))

    def describe(self) -> str:
        setup, (environment, problems) = self.setup, self._problems()
        kind, _, lag = str(setup["delay"]).rpartition(":")
        extras = {
            f"feedback every {setup['feedback_every']:,} steps": setup["feedback_every"] > 1,
            f"rewards {lag} steps late{' on average' if kind else ''}": setup["delay"] != 0,
            f"scored after step {setup['score_from']:,}": setup["score_from"] > 0,
        }
        length = counted(setup["steps"], "duel" if setup["kind"] == "duels" else "step")
        size = f"{environment}: {counted(setup['runs'], 'run')} of {length}"
        return ", ".join([size, problems, *(text for text, shown in extras.items() if shown)])

    def rows(self) -> list[dict[str, Any]]:
        """Return `summary()` as plain dicts, best agent first."""
        rows = ranked_rows({label: self.losses(label) for label in self})
        for row in rows:
            agent = self[row["label"]]
            row |= {"engine": agent.engine} | self._scores(agent, rows[0]["label"])
            row["agent"] = agent.agent
        return rows

    def _scores(self, agent: AgentResult, best: str) -> dict[str, Any]:
        regret, means = agent.final_regret, self.setup["means"]
        scores = {} if regret is None else columns("regret", self._regret(agent))
        scores |= columns("behind_best", self.difference(agent.label, best))
        scores |= columns("mean_reward", estimate(agent.total_reward / self.scored_steps))
        if not self.by_regret:
            scores |= columns("total_reward", estimate(agent.total_reward))
        if regret is None:
            return scores
        scores |= columns("optimal", estimate(agent.optimal_share))
        if means is not None:
            even_split_regret = self.scored_steps * (max(means) - float(np.mean(means)))
            gain = Estimate(even_split_regret - scores["regret"], scores["regret_ci"])
            scores |= columns("gain_over_even_split", gain)
        elif agent.gain is not None:  # more runs cannot make up for thin data, so this is no ±
            mean, (low, high) = agent.gain.mean(), np.quantile(agent.gain, [0.025, 0.975])
            gains = {"": mean, "_ci": max(mean - low, high - mean), "_low": low, "_high": high}
            scores |= {f"gain_over_even_split{end}": float(value) for end, value in gains.items()}
        if self.setup["changing"] and agent.fixed_arm_regret is not None:
            scores |= columns("fixed_arm_regret", estimate(agent.fixed_arm_regret))
        scores |= quantiles("regret", regret)
        scores["regret_sd"] = float(regret.std(ddof=1)) if len(regret) > 1 else None
        return scores | {"settled": self._settled(agent)}

    def _regret(self, agent: AgentResult) -> Estimate:
        """If no run differs, up to 3 in `runs` still may (the rule of three), each by a pull."""
        mean, ci = estimate(agent.final_regret)
        means, runs = self.setup["means"], len(agent.final_regret)
        if ci is not None and means is not None and self.setup["noise_std"] != 0:
            alike = np.ptp(agent.final_regret) <= 1e-9 * abs(mean)
            ci = 3 / runs * float(np.ptp(means)) if alike else ci
        return Estimate(mean, ci)

    def _settled(self, agent: AgentResult) -> float:
        """Return the share of runs that end nearer to always pulling a best arm than to chance."""
        means, late_steps = self.setup["means"], math.ceil(self.setup["steps"] / 10)
        chance = (1 if means is None else means.count(max(means))) / self.setup["k"]
        if chance == 1:
            return 1.0
        luck = chance + 2.5 * math.sqrt(chance * (1 - chance) / late_steps)
        return float(np.mean(agent.late_optimal_share > max((1 + chance) / 2, luck)))

    def to_frame(self) -> pd.DataFrame:
        """Return the curves as a tidy table, with a row for each agent and step."""
        import pandas as pd

        tables = [pd.DataFrame(curve_columns(agent)) for agent in self.values()]
        return pd.concat(tables, ignore_index=True)


def curve_columns(agent: AgentResult) -> dict[str, Any]:
    curves = [name for name in CURVES if getattr(agent, name) is not None]
    names = [name + suffix for name in curves for suffix in ("", "_ci")]
    return {"label": agent.label, "step": agent.steps} | {n: getattr(agent, n) for n in names}
