"""The default for finding the best arm."""

from bandit_agents.best_arm.elimination import SuccessiveRejects
from bandit_agents.best_arm.top_two import TopTwo
from bandit_agents.best_arm.track_and_stop import TrackAndStop
from bandit_agents.core.base import Agent, Seed
from bandit_common import checks

# With fewer pulls for each arm, a flat prior keeps too many arms in play.
_SMALL_BUDGET = 6


def pick(
    k: int,
    horizon: int | None,
    goal: str,
    rewards: str,
    noise_std: float | None,
    seed: Seed = None,
    tolerance: float = 0.0,
) -> Agent:
    """Return a sampler for the goal "confidence", or for a "budget" of `horizon` pulls.

    >>> pick(20, 2_000, "budget", "bernoulli", None)
    TopTwo(k=20, adaptive=True, rewards='bernoulli', tolerance=0.0)
    >>> pick(20, 60, "budget", "bernoulli", None)
    SuccessiveRejects(k=20, horizon=60)
    """
    no_posterior = rewards == "gaussian" and noise_std is None
    if goal == "budget":
        horizon = checks.integer("for a budget, horizon", horizon, 1, checks.MAX_STEPS)
        if no_posterior or k == 2 or horizon < _SMALL_BUDGET * k:
            return SuccessiveRejects(k, horizon, seed=seed)
    if rewards != "gaussian":
        return TopTwo(k, adaptive=True, rewards=rewards, tolerance=tolerance, seed=seed)
    if noise_std is None:
        return TrackAndStop(k, tolerance=tolerance, seed=seed)
    return TopTwo(k, adaptive=True, noise_std=noise_std, tolerance=tolerance, seed=seed)
