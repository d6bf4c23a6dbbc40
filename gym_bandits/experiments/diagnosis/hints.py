"""The likeliest causes of each failure, at most three, from the pattern of all the probes."""

from collections.abc import Callable, Mapping

from gym_bandits.engines.learners.env import IDLE_RESETS, NO_RESET
from gym_bandits.experiments.diagnosis.probes import MYOPIA, PROBES, RELATIVE, Probe
from gym_bandits.experiments.diagnosis.trials import Finding

_ONE_STEP = {
    "observations": "It seems to ignore its observations, to store an action with the next "
    "observation, or to store a reward one step off.",
    "noise": "It seems to keep too little of the past, and to chase the last few rewards. Lower "
    "the step size, or use larger batches or a longer buffer.",
    "offset": "Look for clipped rewards, a missing baseline, or values that start at 0 and move "
    "slowly.",
    "scale": "It depends on the units of the rewards, through a fixed temperature, bonus or step "
    "size, or by rounding. Normalise the rewards or the advantages.",
    "exploration": "It stays with the first action that paid. Explore more or for longer: raise "
    "ε, the temperature or the entropy bonus.",
    "change": "It has stopped learning by the time the best action changes. Look for a step size "
    "or exploration that decays to 0, averages over all the past, or a saturated policy.",
}
_WRONG_SIGN = (
    "It avoids the best action, so a sign is probably wrong, in the reward or the loss; or else "
    "a reward is stored one step off."
)
_UNDECIDED = (
    "It stays near chance. Check that updates reach the policy, that no reward is stored one step "
    "off, and that returns are not normalised within an episode, which here has one pull. A very "
    "slow learner needs more steps."
)
_STUCK = (
    "It settles on an action that pays less. Check that updates reach the policy, that the critic "
    "does not diverge by a wrong sign, and that no reward is stored one step off."
)
_WRONG_STEP = (
    "An action does not get its own reward. Look for a reward that is stored one step off, for an "
    "action stored with the next observation, or for returns that run past a missing done mask."
)
_NO_FUTURE = (
    "It sees no future. Look for a discount γ of 0, a frozen critic or target network, or an "
    "inverted done mask."
)
_UPSIDE_DOWN = (
    "It flees a good future. Look for an inverted done mask, or a wrong sign in the critic or the "
    "bootstrapped value."
)
_PAST_THE_END = (
    "It misjudges the end of an episode. Look for a missing done mask, so that it bootstraps "
    "through a termination; or else for a frozen target network, or a discount γ of 0.5 or less."
)
_WRONG_FUTURE = (
    "It misjudges the state that it would reach. Look for min in place of max in the target, an "
    "observation or a reward that is one step off, or too little exploration."
)
_CUT_SHORT = (
    "It gives a truncation no more future than a termination. Either it does not bootstrap at a "
    "truncation, or it also bootstraps through a termination (no done mask), or its critic is "
    "frozen."
)
_NO_TRACES = (
    "A reward reaches earlier actions only through its values. That is normal for Q-learning; with "
    "GAE or returns, check that they run backwards, and not forwards."
)


def hint(name: str, findings: Mapping[str, Finding], examine: Callable[[Probe], Finding]) -> str:
    """Explain a probe that failed. `examine` plays any other that is needed to tell why."""
    found = findings[name]
    where = f"It fails with {', and with '.join(found.failed)}. " * bool(found.failed)
    if found.error:
        return f"{where}It ends in an error: {found.error.rstrip('.')}."
    if NO_RESET in found.remarks:
        return f"It {NO_RESET}"
    for first in ("learns", "observations") if PROBES[name].has_future else ("learns",):
        if first != name and first in findings and not findings[first].passed:
            return f"Mend {first} first, which may be the cause."
    if PROBES[name].has_future:
        return _why_the_future_fails(name, lambda n: findings.get(n) or examine(PROBES[n]), examine)
    if name == "learns":
        return where + _why_it_does_not_learn(found)
    if name == "observations" and IDLE_RESETS in found.remarks:
        return f"It {IDLE_RESETS} If not, it ignores them, or stores a reward one step off."
    if name == "observations":
        return _WRONG_STEP if RELATIVE in found.failed else _ONE_STEP[name]
    if name == "offset" and "exploration" in findings and not findings["exploration"].passed:
        where += "Above 0 every arm pays, so its lack of exploration may be the cause. "
    return where + _ONE_STEP[name]


def _why_it_does_not_learn(found: Finding) -> str:
    if found.avoids_the_best:
        return _WRONG_SIGN
    if found.untaken:
        return (
            f"It never takes action {' or '.join(map(str, sorted(found.untaken)))}. Check the size "
            "of its output and the range of its random actions."
        )
    return _STUCK if found.score < -0.1 else _UNDECIDED  # -0.25 is the worst, with five actions


def _why_the_future_fails(
    name: str, finding: Callable[[str], Finding], examine: Callable[[Probe], Finding]
) -> str:
    waits, goes_on = finding("delay").passed, finding("termination").passed
    if name == "credit" and waits:
        return _NO_TRACES
    if waits != goes_on:
        return _PAST_THE_END if waits else _WRONG_FUTURE
    if examine(MYOPIA).avoids_the_best:
        return _UPSIDE_DOWN
    return _CUT_SHORT if waits else _NO_FUTURE
