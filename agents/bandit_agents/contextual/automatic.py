"""The default for problems with contexts."""

from bandit_agents.contextual.adaptive import AdaptiveLinUCB
from bandit_agents.core.base import Agent, Seed


def pick(
    k: int,
    d: int,
    horizon: int | None,
    *,
    rewards: str,
    noise_std: float | None,
    drift_std: float,
    switch_rate: float,
    changes: bool | None,
    arm_features: bool,
    feedback_every: int,
    delay: float,
    seed: Seed,
) -> Agent:
    """Return the agent for these facts, which `auto` has checked."""
    return AdaptiveLinUCB(k, d, horizon, seed=seed)
