"""The versions of the agent format. A change needs a migration only if stored state changes."""

import contextlib
from typing import Any

from bandit_agents.core.comparing import same
from bandit_agents.core.parameters import is_built_in, is_parameter
from bandit_common.archive import Arrays, Format, Header

# What each built-in class, and so its subclasses, once stored and no longer has.
_GONE = {
    "IndexAgent": ("_scores",),
    "LazyIndexAgent": ("_leader",),
    "KLIndexAgent": ("_tangents",),
    "UCB1": ("_means", "_optimism", "_widths"),
    "Averaging": ("_leader", "_decay"),
    "IMED": ("best_mean",),
    "ExploreThenCommit": ("unexplored",),
    "Kalman": ("drift_variance",),
    "AdaptiveUCB": ("too_late",),
    "Weighting": ("_last_rewarded", "_rewards_come"),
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


def bring_up_to_date(agent: Any, state: dict[str, Any], knows_edits: bool) -> None:
    """Finish the migrations, on the stored state and a new agent of its class."""
    cls = type(agent)
    family = {base.__name__ for base in cls.__mro__ if is_built_in(base)}
    gone = {name for base in family for name in _GONE.get(base, ())} - vars(agent).keys()
    derived = {name for name in state if isinstance(getattr(cls, name, None), property)}
    for name in gone | derived:
        state.pop(name, None)
    if "BetaThompson" in family:
        state |= {f"_seen_{n}": state.get(f"_seen_{n}", state[n].copy()) for n in ("alpha", "beta")}
    if "Weighting" in family and "_pulls_made" not in state:
        state["_knows_its_pulls"] = False
    if "RidgeAgent" in family:  # each arm had a model of its own
        agent._start_models(shared=False)
    if not knows_edits and is_built_in(cls):  # which never changes its own parameters
        for name, value in state.items():
            built_with = vars(agent).get(name) if is_parameter(cls, name) else None
            if built_with is not None and not same(value, built_with):
                with contextlib.suppress(ValueError):  # a value that was never checked
                    setattr(agent, name, value)


FORMAT = Format("agent", (_from_1, _from_2))
