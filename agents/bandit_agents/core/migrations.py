"""The versions of the agent format. A change needs a migration only if stored state changes."""

import contextlib
from typing import TYPE_CHECKING, Any, cast

import numpy as np

from bandit_agents.core.building import is_built_in
from bandit_agents.core.comparing import same
from bandit_agents.core.parameters import is_parameter
from bandit_common.archive import Arrays, Format, Header

if TYPE_CHECKING:
    from bandit_agents.auto.contexts.adaptive import AdaptiveLinUCB
    from bandit_agents.contextual.ridge import RidgeAgent
    from bandit_agents.core.base import Agent

# What each built-in class, and so its subclasses, once stored and no longer has.
_GONE = {
    "IndexAgent": ("_scores",),
    "LazyIndexAgent": ("_leader", "_tangents"),
    "UCB1": ("_means", "_optimism", "_widths"),
    "Averaging": ("_leader", "_decay"),
    "IMED": ("best_mean",),
    "ExploreThenCommit": ("unexplored",),
    "Kalman": ("drift_variance",),
    "AdaptiveUCB": ("too_late",),
    "WeightingAgent": ("_last_rewarded", "_rewards_come"),
    "GradientBandit": ("_seen_preferences", "_seen_probabilities"),
}


def _from_1(header: Header, arrays: Arrays) -> tuple[Header, Arrays]:
    """Version 1 held every attribute, and did not note edits."""
    state = dict(header["state"])
    moved = {"arguments": state.pop("_arguments"), "rng": state.pop("rng"), "state": state}
    unknown: Header = {"edits": None, "first_rng_state": None, "has_acted": True}
    return header | moved | unknown, arrays


def _from_2(header: Header, arrays: Arrays) -> tuple[Header, Arrays]:
    """What an attribute was depends on the class, so `bring_up_to_date` does the rest."""
    return header | {"is_older": True}, arrays


def _from_3(header: Header, arrays: Arrays) -> tuple[Header, Arrays]:
    """Version 3 did not say whether there was a seed, which `reset` may have given."""
    return header | {"is_seeded": True}, arrays


def bring_up_to_date(agent: "Agent", state: dict[str, Any], knows_edits: bool) -> None:
    """Finish the migrations, on the stored state and a new agent of its class."""
    cls = type(agent)
    family = {base.__name__ for base in cls.__mro__ if is_built_in(base)}
    gone = {name for base in family for name in _GONE.get(base, ())} - vars(agent).keys()
    derived = {name for name in state if isinstance(getattr(cls, name, None), property)}
    for name in gone | derived:
        state.pop(name, None)
    if "BetaThompson" in family:
        state |= {f"_seen_{n}": state.get(f"_seen_{n}", state[n].copy()) for n in ("alpha", "beta")}
    if "WeightingAgent" in family and "_pulls_made" not in state:
        state["_knows_its_pulls"] = False
    if "RidgeAgent" in family:  # each arm had a model of its own
        cast("RidgeAgent", agent)._start_models(shared=False)
    if "AdaptiveLinUCB" in family:
        _sum_the_regressions(cast("AdaptiveLinUCB", agent), state)
    if not knows_edits and is_built_in(cls):  # which never changes its own parameters
        for name, value in state.items():
            built_with = vars(agent).get(name) if is_parameter(cls, name) else None
            if built_with is not None and not same(value, built_with):
                with contextlib.suppress(ValueError):  # a value that was never checked
                    setattr(agent, name, value)


def _sum_the_regressions(agent: "AdaptiveLinUCB", state: dict[str, Any]) -> None:
    """AdaptiveLinUCB kept only its fits, from which follow the sums that it now keeps."""
    fit, scales, residuals = state.pop("_fit"), state.pop("_scales"), state.pop("_residuals")
    ridges = np.diag(np.append(state.pop("_ridges"), state["ridge"]))
    width = state.pop("_highest") - state.pop("_lowest")
    first_x, centre, origin = (
        state.pop("_first_x"),
        state.pop("_centre"),
        state.pop("_first_reward"),
    )
    del state["_lost"]
    agent._mean_reward, agent._squares = origin + state.pop("_mean_reward"), state.pop("_squares")
    if state["t"] == 0:
        return
    for arm, sums in enumerate(agent._older):
        root, theta, own = np.linalg.inv(fit[:, :-1, arm]), fit[:, -1, arm], scales[:, arm]
        a = root.T * np.divide(1, own, out=np.zeros_like(own), where=own > 0) @ root
        sums[:-1, :-1], sums[-1, -1] = a - ridges, residuals[arm] + theta @ a @ theta
        sums[-1, :-1] = sums[:-1, -1] = a @ theta
    agent._seen = agent._summed = state["t"]
    agent._centre, agent._gain, agent._origin, agent._unit = first_x, 1.0 * (width > 0), origin, 1.0
    agent._sampled = len(agent._sample)  # no context was kept, so these stand in
    agent._sample[:] = first_x + centre + np.linspace(-0.4, 0.4, agent._sampled)[:, None] * width
    for _ in range(10):  # each round brings the prior closer
        agent._refit(relearn=True)


FORMAT = Format("agent", (_from_1, _from_2, _from_3))
