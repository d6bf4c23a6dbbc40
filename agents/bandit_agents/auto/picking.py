"""A default that needs no tuning: an agent picked from what a user knows of the problem."""

from typing import Any

from bandit_agents.auto.adaptive_ucb import AdaptiveUCB
from bandit_agents.auto.contexts.adaptive import AdaptiveLinUCB
from bandit_agents.auto.contexts.blended import BlendedUCB
from bandit_agents.auto.empirical_bayes import REWARDS as REWARDS
from bandit_agents.auto.horizon_ucb import HorizonKLUCB, HorizonUCB
from bandit_agents.auto.tracking_ucb import TrackingUCB
from bandit_agents.best_arm.elimination import SuccessiveRejects
from bandit_agents.best_arm.top_two import TopTwo
from bandit_agents.best_arm.track_and_stop import TrackAndStop
from bandit_agents.core.base import Agent, Seed
from bandit_agents.duelling.double_thompson import DoubleThompson
from bandit_common import checks

GOALS = ("regret", "confidence", "budget", "duel")


def auto(
    k: int,
    horizon: int | None = None,
    rewards: str = "gaussian",
    noise_std: float | None = None,
    drift_std: float = 0.0,
    switch_rate: float = 0.0,
    feedback_every: int = 1,
    prior_mean: float = 0.0,
    prior_std: float | None = None,
    start_std: float | None = None,
    seed: Seed = None,
    *,
    delay: float = 0,
    d: int | None = None,
    goal: str = "regret",
    changes: bool | None = False,
    pooled_noise: bool = False,
    tolerance: float = 0.0,
    arm_features: bool = False,
    slate_size: int = 1,
    linear: bool = False,
) -> Agent:
    """Return a strong agent that needs no tuning. Its `repr` says what was picked.

    Args:
        horizon: The number of steps to come, or None if that is unknown.
        noise_std: The noise, if it is known, equal and near Gaussian. Otherwise it is learned.
        prior_mean, prior_std: The distribution that Gaussian means are drawn from, if known.
        start_std: The spread of drifting means at the start, if known.
        delay: The mean number of steps by which a reward is late.
        d: The length of the context, on a problem that has one.
        goal: "regret"; "confidence" or "budget" to find the best arm; or "duel".
        changes: True if the means move at an untold pace, and None if they may.
        pooled_noise: Whether `noise_std` is only the spread of all arms' rewards together.
        tolerance: How far below the best an arm may be, and count as the best.
        arm_features: Whether a context has a row for each arm.
        slate_size: The number of arms that are shown at each step.
        linear: Whether the means, or for rewards in [0, 1] their logits, are linear in the context.

    >>> auto(k=10, horizon=1000, rewards="bernoulli")
    AdaptiveUCB(k=10, horizon=1000, rewards='bernoulli')
    """
    checks.one_of("rewards", rewards, REWARDS)
    k = checks.integer("k", k, 1, checks.MAX_ARMS)
    horizon = None if horizon is None else checks.integer("horizon", horizon, 1, checks.MAX_STEPS)
    noise_std = None if noise_std is None else checks.number("noise_std", noise_std, 0)
    drift_std = checks.number("drift_std", drift_std, 0)
    switch_rate = checks.number("switch_rate", switch_rate, 0, 1)
    feedback_every = checks.integer("feedback_every", feedback_every, 1, checks.MAX_STEPS)
    delay = checks.number("delay", delay, 0, checks.MAX_STEPS)
    pooled_noise = checks.flag("pooled_noise", pooled_noise)
    arm_features = checks.flag("arm_features", arm_features)
    linear = checks.flag("linear", linear)
    slate_size = checks.integer("slate_size", slate_size, 1, checks.MAX_ARMS)
    may_change = changes is None or checks.flag("changes", changes)

    if checks.one_of("goal", goal, GOALS) == "duel":
        # The one rule here that needs no Condorcet winner. The hold makes its time linear in k.
        return DoubleThompson(k, **_given(hold=(1 if k <= 10 else k // 5, 1)), seed=seed)
    if goal != "regret":
        return _for_best_arm(k, horizon, goal, rewards, noise_std, seed, tolerance)
    if d is not None:
        # It learns the noise. Untold, it sees from the first context whether arms have features.
        told = _given(drift_std=(drift_std, 0), switch_rate=(switch_rate, 0), delay=(delay, 0))
        told |= _given(rewards=(rewards, "gaussian"))
        told |= _given(changes=(changes, False)) if drift_std == switch_rate == 0 else {}
        told |= _given(arm_features=(arm_features, False), feedback_every=(feedback_every, 1))
        return (AdaptiveLinUCB if linear else BlendedUCB)(k, d, horizon, seed=seed, **told)

    told = _given(feedback_every=(feedback_every, 1), delay=(delay, 0))
    is_prompt = not told
    if rewards == "gaussian":
        told |= _given(noise_std=(noise_std, None), pooled_noise=(pooled_noise, False))
        told |= _given(prior_mean=(prior_mean, 0))
    else:
        told["rewards"] = rewards
    if may_change and drift_std == switch_rate == 0 and horizon is not None:
        # Forgetting pays only if there is time to try the arms again.
        switch_rate = (3 if changes else 1) / (horizon + 100 * k)
    if may_change or drift_std > 0 or switch_rate > 0:
        pace = _given(drift_std=(drift_std, 0), switch_rate=(switch_rate, 0))
        return TrackingUCB(
            k, horizon, **told, **pace, **_given(start_std=(start_std, None)), seed=seed
        )

    # Where there is neither a prior nor noise to learn, the plain indices are as good and faster.
    # A few pulls of a few arms are too little to learn a prior from.
    is_short = horizon is not None and k <= 5 and horizon < 20 * k
    if is_prompt and rewards == "bernoulli" and slate_size == 1 and (k == 2 or is_short):
        return HorizonKLUCB(k, horizon, seed=seed)
    is_plain_gaussian = is_prompt and rewards == "gaussian" and not pooled_noise
    if is_plain_gaussian and prior_std is not None and noise_std is not None:
        return HorizonUCB(k, horizon, prior_mean, prior_std, noise_std, seed)
    return AdaptiveUCB(k, horizon, **told, **_given(prior_std=(prior_std, None)), seed=seed)


# With fewer pulls for each arm, a flat prior keeps too many arms in play.
_SMALL_BUDGET = 6


def _for_best_arm(
    k: int,
    horizon: int | None,
    goal: str,
    rewards: str,
    noise_std: float | None,
    seed: Seed = None,
    tolerance: float = 0.0,
) -> Agent:
    """Return a sampler for the goal "confidence", or for a "budget" of `horizon` pulls.

    >>> _for_best_arm(20, 2_000, "budget", "bernoulli", None)
    TopTwo(k=20, adaptive=True, rewards='bernoulli', tolerance=0.0)
    >>> _for_best_arm(20, 60, "budget", "bernoulli", None)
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


def _given(**arguments: tuple[Any, Any]) -> dict[str, Any]:
    """Keep the values that differ from their defaults, so that the `repr` stays short."""
    return {name: value for name, (value, default) in arguments.items() if value != default}
