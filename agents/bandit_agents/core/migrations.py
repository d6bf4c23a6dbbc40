"""The versions of the agent format. A change needs a migration only if stored state changes."""

import contextlib
from typing import TYPE_CHECKING, Any, cast

import numpy as np

from bandit_agents.core.building import is_built_in
from bandit_agents.core.comparing import same
from bandit_agents.core.parameters import is_parameter
from bandit_agents.numerics.scaling import FAR, REACH, SAMPLE, add_to_sample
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
# What AdaptiveLinUCB stored up to version 4.
_OF_THE_RIDGE = """
    ridge intercept discount _forgets _shared _fit _lost _scales _sums _centre _gain _sample
    _sampled _losses _reach _fade _seen _summed _refit_at _relearn_at _contexts _rewards _models
    _mean_reward _squares _origin _unit _common _spreads _older _noises _common_spread _signal
    _patience _evidence _trailed _trail
"""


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


def _from_4(header: Header, arrays: Arrays) -> tuple[Header, Arrays]:
    """`AdaptiveLinUCB` kept other state, so `apply_new_rules` does the rest."""
    return header | {"has_older_rules": True}, arrays


def bring_up_to_date(agent: "Agent", state: dict[str, Any], knows_edits: bool) -> None:
    """Finish the migrations, on the stored state and a new agent of its class."""
    cls = type(agent)
    family = _family(agent)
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
        _sum_the_regressions(state)
    if not knows_edits and is_built_in(cls):  # which never changes its own parameters
        for name, value in state.items():
            built_with = vars(agent).get(name) if is_parameter(cls, name) else None
            if built_with is not None and not same(value, built_with):
                with contextlib.suppress(ValueError):  # a value that was never checked
                    setattr(agent, name, value)


def _family(agent: "Agent") -> set[str]:
    return {base.__name__ for base in type(agent).__mro__ if is_built_in(base)}


def _sum_the_regressions(state: dict[str, Any]) -> None:
    """Version 2 of AdaptiveLinUCB kept only its fits, from which follow the sums of version 3."""
    fit, scales, residuals = state["_fit"], state["_scales"], state.pop("_residuals")
    ridges = np.diag(np.append(state.pop("_ridges"), state["ridge"]))
    width = state.pop("_highest") - state.pop("_lowest")
    first_x, origin, t = state.pop("_first_x"), state.pop("_first_reward"), state["t"]
    older = np.zeros((state["k"], len(fit) + 1, len(fit) + 1))
    for arm, sums in enumerate(older if t > 0 else ()):
        root, theta, own = np.linalg.inv(fit[:, :-1, arm]), fit[:, -1, arm], scales[:, arm]
        a = root.T * np.divide(1, own, out=np.zeros_like(own), where=own > 0) @ root
        sums[:-1, :-1], sums[-1, -1] = a - ridges, residuals[arm] + theta @ a @ theta
        sums[-1, :-1] = sums[:-1, -1] = a @ theta
    # No context was kept, so these stand in.
    sample = first_x + state["_centre"] + np.linspace(-0.4, 0.4, SAMPLE)[:, None] * width
    state.update(_older=older, _seen=t, _summed=t, _fade=0.0, _shared=False)
    state.update(_centre=first_x, _gain=1.0 * (width > 0), _sample=sample, _sampled=SAMPLE)
    state.update(_origin=origin, _unit=1.0, _mean_reward=origin + state["_mean_reward"])


def apply_new_rules(agent: "Agent", state: dict[str, Any]) -> None:
    """Finish the migration from version 4, on the stored state and a new agent of its class."""
    if "AdaptiveLinUCB" in _family(agent):
        old = {name: state.pop(name) for name in _OF_THE_RIDGE.split() if name in state}
        vars(agent).update(state)
        _learn_again(cast("AdaptiveLinUCB", agent), old)


def _learn_again(agent: "AdaptiveLinUCB", old: dict[str, Any]) -> None:
    """Take over the sums and the rows that were kept, and solve them under the present prior."""
    agent._start_models(old["_shared"])
    if (seen := old["_seen"]) == 0:
        return
    origin, summed, fade = old["_origin"], old["_summed"], old["_fade"]
    agent._tally[:] = seen, origin, old["_mean_reward"] - origin, old["_squares"]
    for row in old["_sample"][: old["_sampled"]]:
        agent._sampled = add_to_sample(agent._sample, agent._sampled, row[None])
    agent._units[:] = agent._own_units[:] = old["_centre"], old["_gain"]
    if old.get("_reach", 0) > REACH:  # wild values had proved themselves
        agent._wild[:] = [[FAR], [20.0]]
    to_rewards = np.append(np.ones(agent.d + 1), old["_unit"])
    agent._older[:] = old["_older"] * np.outer(to_rewards, to_rewards)
    agent._older *= np.exp(-fade * (seen - summed))
    agent._seen = summed
    for step in range(summed, seen):
        at = step % len(old["_rewards"])
        model = int(old["_models"][at])
        place = agent._keep(model, old["_contexts"][at], old["_rewards"][at])
        if agent._is_logistic:
            z = agent._features(model, agent._rows[place : place + 1])[0]
            agent._linearise(place, z @ old["_fit"][:, -1, model])
        agent._rows[place, -1] *= np.exp(-fade * (seen - 1 - step))
    for _ in range(6):  # each round brings the prior closer
        agent._review()
        for model in range(len(agent._fits)):
            agent._solve(model)


FORMAT = Format("agent", (_from_1, _from_2, _from_3, _from_4))
