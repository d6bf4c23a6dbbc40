"""Each rule's index or chances after one history, as its formula in the docs gives them.

The numbers were worked out with SciPy's root finders, quantiles and integrals. The history gives
the three arms n = 4, 2, 1 and Q = 0.625, 0.375, 0.25, at t = 7.
"""

import copy
import math

import numpy as np
import pytest
from pytest import approx

from bandit_agents import RMED, RUCB, make_agent

ARMS, REWARDS = [0, 1, 2, 0, 1, 0, 0], [1, 0, 0.25, 0, 0.75, 1, 0.5]
CONTEXTS, X = np.cos(np.arange(7.0))[:, None], np.array([0.5])
PRIOR, MODEL = "prior_mean=0.2,prior_std=0.5,noise_std=2", "alpha=0.7,ridge=2"


def taught(spec):
    agent = make_agent(spec, 3, seed=0, d=1)
    for arm, reward, x in zip(ARMS, REWARDS, CONTEXTS, strict=True):
        agent.observe(arm, reward, x, probability=0.4)
    return agent


def near(values):
    return approx(values, abs=3e-7)


def each(table):
    return pytest.mark.parametrize(("spec", "expected"), table.items(), ids=list(table))


INDICES = {
    "ucb1": [1.6113849, 1.7699588, 2.2227697],
    "ucb-tuned": [0.9737397, 0.8681924, 0.9474794],
    "moss:horizon=10,noise_std=0.7": [0.625, 1.0825374, 1.7861597],
    "moss:horizon=5": [1.0176203, 1.6767664, 2.7322933],  # past its horizon, so T = 2t
    "kl-ucb": [0.9489029, 0.9232592, 0.9642857],
    "kl-ucb:plus=true": [0.8432477, 0.8606353, 0.9642857],
    "bayes-ucb:prior_alpha=2,prior_beta=3": [0.6896316, 0.6056319, 0.6030752],
    "imed": [-1.3862944, -0.94856, -0.2907877],
    "beta-gittins:horizon=9": [0.6294894, 0.5007766, 0.4923033],
    "beta-gittins:horizon=12": [0.6490219, 0.5204308, 0.5114132],
    "beta-gittins:horizon=37": [0.6771256, 0.5553497, 0.5538252],
    "beta-gittins:horizon=87": [0.6947443, 0.6090284, 0.6590048],
    "gaussian-gittins:horizon=1000": [1.7688958, 1.992713, 2.5377917],
    f"gaussian-gittins:horizon=1000,{PRIOR}": [1.142339, 1.1455172, 1.1681492],
    f"horizon-ucb:horizon=1000,{PRIOR}": [1.010435, 1.0044856, 1.0220339],
    "horizon-kl-ucb:horizon=1000": [0.9145607, 0.9109364, 0.9503995],
    "sliding-window-ucb:window=5": [0.8662237, 1.3843181, 0.8843181],
    "sliding-window-ucb": [0.9737397, 0.8681924, 0.9474794],
    "sliding-window-kl-ucb:window=5": [0.9055875, 0.9998312, 0.943661],
    "discounted-ucb:discount=0.8": [0.7895135, 0.7939379, 0.7078945],
    "glr-kl-ucb:horizon=100,exploration=0": [0.9489029, 0.9232592, 0.9642857],
    "kalman:drift_std=0.3,noise_std=0.5,start_std=2": [1.5282946, 1.8244019, 1.8922632],
}


@each(INDICES)
def test_indices(spec, expected):
    agent = taught(spec)
    assert [agent.index(arm) for arm in range(3)] == near(expected)
    assert (
        agent.act() == np.argmax(expected)
        and agent.rank(n=3) == np.argsort(expected)[::-1].tolist()
    )


def test_the_branches_that_the_history_does_not_reach():
    steady = make_agent("ucb-tuned", 1).fit([0] * 400, [0.4, 0.6] * 200)
    assert steady.index(0) == near(0.5523672)
    assert make_agent("horizon-ucb:horizon=1000,prior_std=3", 1).index(0) == near(8.1043308)
    # ψ(s) = √(s/2) for s = 1/(13·ln 2), and Beta(6, 6) has the variance 1/52.
    gittins = make_agent("beta-gittins:horizon=2,prior_alpha=6,prior_beta=6", 1)
    assert gittins.index(0) == near(0.5326661)


CHANCES = {
    "random": [1 / 3] * 3,
    "round-robin": [1 / 3] * 3,
    "random-duel": np.full((3, 3), 1 / 9),
    "greedy": [1, 0, 0],
    "epsilon-greedy:epsilon=0.6": [0.6, 0.2, 0.2],
    "epsilon-greedy:epsilon=0.6,decay=inverse,decay_steps=10": [0.7647059, 0.1176471, 0.1176471],
    "epsilon-greedy:epsilon=0.6,decay=exponential,decay_steps=10": [0.8013659, *[0.0993171] * 2],
    "epsilon-greedy:epsilon=0.6,decay=linear,decay_steps=10": [0.88, 0.06, 0.06],
    "softmax": [0.6945121, 0.198981, 0.1065069],
    "gradient:step_size=0.5": [0.3660918, 0.3163693, 0.3175389],
    "exp3:gamma=0.3": [0.4159656, 0.3040027, 0.2800317],
    "tsallis-inf": [0.227809, 0.2846945, 0.4874966],
    "beta-thompson": [0.5296027, 0.2366096, 0.2337877],
    "discounted-thompson:discount=0.8": [0.4063447, 0.318358, 0.2752973],
    f"gaussian-thompson:{PRIOR}": [0.3732586, 0.3181882, 0.3085533],
    "linear-epsilon-greedy:epsilon=0.3": [0.8, 0.1, 0.1],
    f"linear-thompson:{MODEL}": [0.6282554, 0.1750867, 0.1966579],
    f"logistic-thompson:{MODEL}": [0.6137143, 0.1565426, 0.2297431],
}


@each(CHANCES)
def test_chances(spec, expected):
    agent = make_agent(spec, 3) if spec == "random-duel" else taught(spec)
    error = 2e-4 if spec.startswith(("beta", "discounted")) else 3e-7  # a sum, not a formula
    assert agent.action_probabilities(X) == approx(expected, abs=error)


@each(
    {
        f"linucb:{MODEL}": [0.7939596, 0.5120344, 0.57016],
        f"logistic-ucb:{MODEL}": [0.7686332, 0.3029651, 0.4517617],
    }
)
def test_scores_in_a_context(spec, expected):
    assert taught(spec)._arm_scores(X) == near(expected)


DRAWS = {
    "beta-thompson": ("beta", [3.5, 1.75, 1.25], [2.5, 2.25, 1.75]),
    "discounted-thompson:discount=0.8": (
        "beta",
        [2.562144, 1.48, 1.1024],
        [2.012, 1.48768, 1.3072],
    ),
    f"gaussian-thompson:{PRIOR}": (
        "normal",
        [0.285, 0.2194444, 0.2029412],
        [0.4472136, 0.4714045, 0.4850713],
    ),
    f"linear-thompson:{MODEL}": (
        "normal",
        [0.4931964, 0.0962693, 0.0623922],
        [0.3007631, 0.4157651, 0.5077678],
    ),
    f"logistic-thompson:{MODEL}": (
        "normal",
        [0.3272983, -0.2024486, -0.0863457],
        [0.4413349, 0.5054137, 0.5381074],
    ),
    "top-two:noise_std=2": ("normal", [0.625, 0.375, 0.25], [1, 1.4142136, 2]),
    "top-two:rewards=bounded": ("beta", [3.5, 1.75, 1.25], [2.5, 2.25, 1.75]),
}


@each(DRAWS)
def test_a_draw_is_numpys_from_the_posterior(spec, expected):
    agent, (family, *posteriors) = taught(spec), expected
    draws = getattr(copy.deepcopy(agent.rng), family)(*posteriors)
    one = getattr(agent, "index", None) or getattr(agent, "draw", None)
    assert (list(map(one, range(3))) if one else agent._arm_scores(X)) == near(draws)


def test_explore_then_commit_plans_its_pulls():
    quotas = [make_agent("explore-then-commit", 3, horizon=t).quota() for t in (24, 25, 3_003)]
    assert quotas == [4, 5, 101]  # (T/3)^⅔ is 4, 4.11 and 100.07


def test_the_intervals_of_successive_elimination():
    agent = taught("successive-elimination:noise_std=0.3")
    assert agent.radii == near([0.6094221, 0.786145, 0.9932346])


@pytest.mark.parametrize(("margin", "is_forced"), [(1.00001, True), (0.99999, False)])
def test_glr_forces_a_pull_at_its_rate(margin, is_forced):
    agent = taught("glr-kl-ucb:horizon=100")
    agent.exploration = margin * copy.deepcopy(agent.rng).random() / 0.3716922  # √(3·ln 100 / 100)
    agent.observe(0, 0.5)
    assert (math.inf in map(agent.index, range(3))) == is_forced


@pytest.mark.parametrize(("horizon", "episodes"), [(9_709, 2), (9_710, 1)])
def test_glr_restarts_at_its_threshold(horizon, episodes):
    """After six zeros and six ones, the evidence is 12·ln 2, which is ln(12^1.5·√9,709.04)."""
    agent = make_agent("glr-kl-ucb", 1, horizon=horizon)
    for reward in [0.0] * 6 + [1.0] * 6:
        agent.observe(0, reward)
    assert agent.episodes == episodes


def test_the_costs_and_shares_of_the_best_arm_rules():
    gaussian, bounded = taught("top-two:tolerance=0.1"), taught("top-two:rewards=bounded")
    assert [gaussian.cost(0, rival) for rival in (1, 2)] == near([0.0816667, 0.09025])
    assert [bounded.cost(0, rival) for rival in (1, 2)] == near([0.1686461, 0.232106])
    tracker, shares = taught("track-and-stop"), np.array([0.4466617, 0.4290093, 0.1243289])
    assert tracker.shares() == near(shares)
    tracker.observe(2, 0.25)  # so that no arm has √t − k/2 pulls or fewer
    assert tracker._arm_scores(None) == approx(8 * shares - [4, 2, 2], abs=1e-6)


def after_duels(agent, won, lost):
    return agent.fit([(0, 1)] * (won + lost), [1] * won + [0] * lost)


@pytest.mark.parametrize(("alpha", "pairs"), [(0.66725, {(0, 0)}), (0.66726, {(0, 1), (1, 0)})])
def test_rucbs_bound(alpha, pairs):
    """In duel 11, the loser's bound 1/10 + √(α·ln 11 / 10) is ½ at α = 0.6672518."""
    agent = after_duels(RUCB(2, alpha, seed=0), 9, 1)
    assert {agent.act() for _ in range(30)} == pairs


@pytest.mark.parametrize(("c", "takes_turns"), [(2.25113, False), (2.25114, True)])
def test_rmeds_allowance(c, takes_turns):
    """In duel 11, the loser's doubt 10·ln 2 is ln 11 + c·2^1.01 at c = 2.2511304."""
    agent = after_duels(RMED(2, c, seed=0), 10, 0)
    pairs = [agent.act() for _ in range(12)]
    assert set(pairs[2:]) == ({(0, 0), (1, 0)} if takes_turns else {(0, 0)})
