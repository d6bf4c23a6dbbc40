"""The default for problems with contexts."""

from typing import Any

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
    """Return the agent for these facts, which `auto` has checked.

    It learns the noise. Untold, it sees from the first context whether the arms have features.
    """
    facts: dict[str, Any] = {"drift_std": drift_std, "switch_rate": switch_rate, "delay": delay}
    told = {name: value for name, value in facts.items() if value > 0}  # for a short `repr`
    if rewards != "gaussian":
        told["rewards"] = rewards
    if changes is not False and drift_std == switch_rate == 0:
        told["changes"] = changes
    if arm_features:
        told["arm_features"] = True
    if feedback_every > 1:
        told["feedback_every"] = feedback_every
    return AdaptiveLinUCB(k, d, horizon, seed=seed, **told)
