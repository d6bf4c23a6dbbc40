"""The environment ids."""

from typing import Any, NamedTuple

import gymnasium as gym

ENTRY_POINT = "gym_bandits.envs.env:BanditEnv"
VECTOR_ENTRY_POINT = "gym_bandits.engines.vector:BanditVectorEnv"


class Row(NamedTuple):
    model: str
    time_limit: int | None  # None: every pull ends the episode, as in the gym-bandits package
    summary: str
    arguments: dict[str, Any] = {}  # noqa: RUF012


def _two_armed(*means: float) -> Row:
    return Row("bernoulli", None, f"pays 1 with probabilities {means}", {"means": means})


ENVIRONMENTS = {
    "Bandit10-v0": Row("gaussian", 1_000, "the textbook testbed: Gaussian means and noise"),
    "Bandit10Bernoulli-v0": Row("bernoulli", 1_000, "pays 1 with probability p ~ U(0, 1)"),
    "Bandit10Drifting-v0": Row("drifting", 10_000, "Gaussian arms whose means walk at random"),
    "Bandit10Switching-v0": Row("switching", 10_000, "Bernoulli arms whose means jump"),
    "Bandit10Sleeping-v0": Row(
        "bernoulli", 1_000, "Bernoulli arms, of which only some are awake", {"awake": 0.5}
    ),
    "Bandit10Slate-v0": Row("bernoulli_slate", 10_000, "several arms are shown, and each may pay"),
    "Bandit10Cascade-v0": Row(
        "bernoulli_cascade", 10_000, "arms are tried in order until one pays"
    ),
    "Bandit10Linear-v0": Row("linear", 2_000, "each mean is linear in a Gaussian context"),
    "Bandit10Logistic-v0": Row("logistic", 2_000, "pays 1 with a chance logistic in the context"),
    "Bandit10Segments-v0": Row("segments", 2_000, "Bernoulli arms that differ by segment"),
    "Bandit10Features-v0": Row(
        "linear_features", 2_000, "each mean is linear in the arm's features"
    ),
    "BanditWheel-v0": Row("wheel", 2_000, "a safe arm, and large rewards at the rim of a disc"),
    "Bandit10Duelling-v0": Row("duelling", 10_000, "two arms duel, and only the winner is seen"),
    "BanditTwoArmedDeterministicFixed-v0": _two_armed(1.0, 0.0),
    "BanditTwoArmedHighLowFixed-v0": _two_armed(0.8, 0.2),
    "BanditTwoArmedHighHighFixed-v0": _two_armed(0.8, 0.9),
    "BanditTwoArmedLowLowFixed-v0": _two_armed(0.1, 0.2),
    "BanditTenArmedRandomFixed-v0": Row("bernoulli", None, "pays 1 with probability p ~ U(0, 1)"),
    "BanditTenArmedUniformDistributedReward-v0": Row(
        "payout", None, "always pays r ~ U(0, 1)", {"lowest_chance": 1.0}
    ),
    "BanditTenArmedRandomRandom-v0": Row(
        "payout", None, "pays r ~ U(0, 1) with probability p ~ U(0, 1)"
    ),
    "BanditTenArmedGaussian-v0": Row("gaussian", None, "the textbook testbed"),
}


def register() -> None:
    for env_id, row in ENVIRONMENTS.items():
        kwargs = {"model": row.model, "single_pull": row.time_limit is None, **row.arguments}
        gym.register(
            env_id,
            ENTRY_POINT,
            vector_entry_point=VECTOR_ENTRY_POINT,
            max_episode_steps=row.time_limit,
            kwargs=kwargs,
        )
