"""Masks, logged chances, learning from a log, ranking and new arms."""

import copy
import math

import numpy as np
import pandas as pd
import pytest
from every_kind import build, context, play
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

from bandit_agents import (
    MOSS,
    UCB1,
    Agent,
    BetaThompson,
    DuellingAgent,
    EpsilonGreedy,
    Exp3,
    GaussianThompson,
    GradientBandit,
    IndexAgent,
    LinUCB,
    Softmax,
    TsallisINF,
    UCBTuned,
    argmax,
    core,
)
from bandit_agents.core import chances as sampling
from bandit_agents.core.comparing import differences
from bandit_agents.core.horizon import steps_left
from bandit_agents.names import AGENTS, make_agent, parameters_of
from gym_bandits import compare

ONE_ARM = [name for name in AGENTS if not isinstance(build(name), DuellingAgent)]
picks_one_arm = pytest.mark.parametrize("name", ONE_ARM)
WEIGHTING = [Exp3, TsallisINF, GradientBandit]


def taught(agent, means=(0.1, 0.4, 0.7, 0.9), pulls=5):
    arms = np.repeat(np.arange(len(means)), pulls)
    return agent.fit(arms, np.take(means, arms), probabilities=np.full(len(arms), 0.25))


def assert_shares(actions, chances):
    shares = np.bincount(actions, minlength=len(chances)) / len(actions)
    error = np.sqrt(chances * (1 - chances) * (1 / len(actions) + 1 / core.chances.SAMPLES))
    assert (np.abs(shares - chances) <= 4 * error + 1e-12).all(), (shares, chances)


@picks_one_arm
def test_only_available_arms_are_pulled(name):
    agent, luck = build(name), np.random.default_rng(0)
    for step in range(150):
        mask, x = luck.random(4) < 0.4, context(agent)
        mask[step % 3], mask[3] = True, mask[3] and step > 100  # one arm comes late
        action = agent.act(*x, available=mask.astype(np.int8))
        assert mask[action]
        agent.observe(action, float(luck.random() < 0.2 + 0.2 * action), *x)


@picks_one_arm
def test_a_full_mask_changes_nothing(name):
    agent, twin = build(name), build(name)
    for expected in play(twin, 40):
        x = context(agent)
        assert agent.act(*x, available=[1, 1, 1, 1]) == expected
        agent.observe(expected, float((7 * agent.t) % 10 < 2 + 2 * expected), *x)


@picks_one_arm
def test_masked_chances_are_those_of_act(name, few_samples):
    agent, mask = build(name), np.array([1, 0, 1, 1])
    play(agent, 9)
    x, twin = context(agent), copy.deepcopy(agent)
    chances = agent.action_probabilities(*x, available=mask)
    assert chances[1] == 0 and chances.sum() == approx(1) and not differences(agent, twin)
    actions = []
    for seed in range(100):
        actions.append(sampling._copy(agent, np.random.default_rng(seed)).act(*x, available=mask))
    assert_shares(actions, chances)


def test_each_rule_keeps_to_a_mask_by_its_own_logic():
    mask = [1, 1, 1, 0]
    assert taught(UCB1(4)).act(available=mask) == 2
    chances = taught(EpsilonGreedy(4, epsilon=0.3)).action_probabilities(available=mask)
    assert chances == approx([0.1, 0.1, 0.8, 0])
    assert taught(Softmax(4, temperature=1e-12)).act(available=mask) == 2
    for cls in (Softmax, *WEIGHTING):
        free = (agent := taught(cls(4))).action_probabilities()
        assert agent.action_probabilities(available=mask) == approx(free * mask / free[:3].sum())


def test_a_reward_is_weighted_by_the_renormalised_chance():
    agent = Exp3(4, seed=0)
    arm = agent.act(available=[0, 1, 0, 1])
    agent.observe(arm, 1.0)
    assert agent.gains[arm] == approx(2)


@pytest.mark.parametrize("mask", [[0, 0, 0, 0], [1, 1], [[1, 1, 1, 1]], [0, 1, 2, 3], "1111", 1])
@pytest.mark.parametrize("name", ["thompson", "exp3", "linucb"])
def test_a_bad_mask_changes_nothing(name, mask):
    agent, twin = (build(name.replace("thompson", "beta-thompson")) for _ in range(2))
    assert play(agent, 3) == play(twin, 3)
    for method in (agent.act, agent.decide, agent.rank, agent.action_probabilities):
        with pytest.raises(ValueError, match="mask"):
            method(*context(agent), available=mask)
    assert not differences(agent, twin) and play(agent, 9) == play(twin, 9)


class Fewest(IndexAgent):
    def index(self, arm):
        return -math.inf if arm else -self.counts[arm]


class Reads(Agent):
    def choose(self):
        return argmax(np.where(self.available, self.values, -np.inf), self.rng)


class Ignores(Agent):
    def choose(self):
        return 0


def test_agents_of_ones_own_and_masks():
    assert Fewest(3).act(available=[0, 0, 1]) == 2
    agent = taught(Reads(4))
    assert (agent.act(available=[1, 1, 0, 0]), agent.act(), agent.rank(n=3)) == (1, 3, [3, 2, 1])
    with pytest.raises(ValueError, match="Ignores chose arm 0, which is not available"):
        Ignores(2).act(available=[0, 1])
    with pytest.raises(ValueError, match="takes no mask"):
        build("rucb").act(available=[1, 1, 1, 1])


@picks_one_arm
def test_decide_is_act_with_its_chance(name, few_samples):
    agent, mask = build(name), [1, 1, 0, 1]
    play(agent, 9)
    twin, x = copy.deepcopy(agent), context(agent)
    action, chance = agent.decide(*x, available=mask)
    assert chance == approx(twin.action_probabilities(*x, available=mask)[action]) and chance > 0
    assert action == twin.act(*x, available=mask)


def test_beta_thompsons_chances_are_exact():
    agent = BetaThompson(3).fit([0, 0, 1], [1, 1, 0])  # Beta(3, 1), Beta(1, 2) and uniform
    # ∫ 3y²·(2y − y²)·y = 7/10, and ∫ (2 − 2y)·y³·y = 1/15
    assert agent.action_probabilities() == approx([7 / 10, 1 / 15, 7 / 30], abs=2e-4)


@pytest.mark.parametrize("cls", [Exp3, TsallisINF])
@given(seed=st.integers(0, 2**32))
def test_late_shuffled_and_lost_rewards_are_exact(cls, seed):
    agent, luck, waiting, sums = cls(3, seed=seed), np.random.default_rng(seed), [], np.zeros(3)
    for _ in range(40):
        waiting.append(agent.decide())
        if luck.random() < 0.6:
            arm, chance = waiting.pop(luck.integers(len(waiting)))
            agent.observe(arm, 0.25, probability=chance)
            sums[arm] += (0.25 if cls is Exp3 else 0.75) / chance
    assert (agent.gains if cls is Exp3 else agent.losses) == approx(sums)


def test_a_late_gradient_is_that_of_its_own_pull():
    agent, luck = GradientBandit(3, step_size=0.5, baseline=False, seed=0), np.random.default_rng(0)
    waiting, preferences = [], np.zeros(3)
    for _ in range(200):
        waiting.append((agent.action_probabilities(), *agent.decide()))
        if luck.random() < 0.6:
            then, arm, chance = waiting.pop(luck.integers(len(waiting)))
            agent.observe(arm, 0.1, probability=chance)
            preferences += 0.05 * (np.eye(3)[arm] - then)
    assert agent.preferences == approx(preferences)


def test_a_bare_reward_takes_its_arms_oldest_waiting_pull():
    agent = Exp3(2, seed=0)
    agent.act(available=[1, 0])  # chance 1
    while agent.act() != 0:  # chance ½
        pass
    for total in (1, 3):
        agent.observe(0, 1.0)
        assert agent.gains[0] == approx(total)


@pytest.mark.parametrize("cls", WEIGHTING)
def test_a_pull_that_was_never_made_needs_its_chance(cls):
    agent, luck = cls(3, seed=0), np.random.default_rng(0)
    with pytest.raises(ValueError, match="probability="):
        agent.observe(0, 1.0)
    assert agent.t == 0
    shares = np.array([0.8, 0.1, 0.1])
    arms = luck.choice(3, size=5_000, p=shares)
    rewards = luck.random(5_000) < np.take([0.3, 0.4, 0.6], arms)
    assert agent.fit(arms, rewards, probabilities=shares[arms]).recommend() == 2


@pytest.mark.parametrize("chance", [0, -0.1, 1.5, math.nan, "½"])
def test_a_bad_chance_is_refused(chance):
    with pytest.raises(ValueError, match="probability"):
        Exp3(2).observe(0, 1.0, probability=chance)


@picks_one_arm
def test_fit_is_a_loop_of_observe(name):
    luck, agent, twin = np.random.default_rng(0), build(name), build(name)
    arms, rewards, contexts = luck.integers(4, size=60), luck.random(60), luck.random((60, 2))
    frame = pd.DataFrame(contexts) if hasattr(agent, "d") else None
    agent.fit(pd.Series(arms, index=arms), rewards, frame, [0.25] * 60)
    for row in zip(arms, rewards, contexts, strict=True):
        twin.observe(*row, probability=0.25)
    assert agent.t == 60 and (agent.values == twin.values).all()
    if "horizon" not in parameters_of(AGENTS[name]):
        assert play(agent, 40) == play(twin, 40)


@pytest.mark.parametrize("cls", [UCB1, UCBTuned, EpsilonGreedy, BetaThompson, GaussianThompson])
def test_fit_in_bulk_is_exact(cls):
    luck, agent, twin = np.random.default_rng(0), cls(4, seed=0), cls(4, seed=0)
    arms, rewards = luck.integers(4, size=500), luck.random(500)
    assert play(agent, 5) == play(twin, 5)
    agent.fit(arms.astype(float), rewards)
    for row in zip(arms, rewards, strict=True):
        twin.observe(*row)
    assert differences(agent, twin).keys() == {"_logged"}


@pytest.mark.parametrize(
    ("actions", "rewards", "more", "message"),
    [
        ([0, 1, 4], [1, 0, 1], {}, "row 2 .*action"),
        ([0, math.nan, 1], [1, 0, 1], {}, "row 1 .*action"),
        ([0, 1.5, 1], [1, 0, 1], {}, "row 1 .*action"),
        ([0, 1, 1], [1, 0, "much"], {}, "row 2 .*reward"),
        ([0, 1, 1], [1, 2, 0], {}, "row 1 .*reward"),
        ([0, 1], [1, 0], {"probabilities": [0.5, 0]}, "row 1 .*probability"),
        ([0, 1], [1], {}, "2 actions, 1 rewards"),
        (0, 1, {}, "a value for each row"),
    ],
)
def test_a_bad_row_is_named_and_nothing_is_learned(actions, rewards, more, message):
    agent, twin = build("beta-thompson"), build("beta-thompson")
    with pytest.raises(ValueError, match=message):
        agent.fit(actions, rewards, **more)
    assert not differences(agent, twin) and play(agent, 20) == play(twin, 20)


def test_a_log_of_duels_needs_pairs():
    assert build("rucb").fit([(0, 1), (2, 1)], [1, 0]).wins[[0, 1], [1, 2]].tolist() == [1, 1]
    with pytest.raises(ValueError, match=r"row 0 .*pair of arms"):
        build("rucb").fit([0, 1], [1, 0])


def test_a_refused_row_undoes_those_before_it():
    agent = Exp3(2, seed=0)
    with pytest.raises(ValueError, match=r"row 1 .*probability="):
        agent.fit([agent.act()] * 2, [1, 1])
    assert agent.t == 0 and not agent.gains.any()


@pytest.mark.parametrize("seen", [[1, 2], ["yes", "no"], [1]])
def test_a_bad_list_of_what_was_seen_is_refused(seen):
    with pytest.raises(ValueError, match="seen must"):
        UCB1(3).observe_slate([0, 1], [1, 1], seen=seen)


def test_a_contextual_log_needs_its_contexts():
    with pytest.raises(ValueError, match=r"row 1 .*feature 0"):
        LinUCB(2, 1).fit([0, 1], [1, 1], [[1], [math.inf]])
    waiting = LinUCB(2, 1)
    waiting.act([1])
    with pytest.raises(ValueError, match="contexts"):
        waiting.fit([0], [1])


def test_logged_rows_use_up_no_horizon():
    agent = MOSS(2, horizon=100).fit([0] * 999 + [1], [1.0] * 1000)
    assert steps_left(agent.horizon, agent.t, agent._logged) == 100
    assert agent.index(1) == approx(1 + 2 * math.sqrt(math.log(1100 / 2)))


@pytest.mark.parametrize("name", [n for n in ONE_ARM if "horizon" in parameters_of(AGENTS[n])])
def test_past_its_horizon_an_agent_still_explores(name):
    agent, luck = build(name, k=5, horizon=200), np.random.default_rng(0)
    rates = [0.1, 0.15, 0.2, 0.3, 0.6]
    for arm in luck.integers(4, size=300):
        agent.observe(arm, float(luck.random() < rates[arm]), *context(agent))
    agent.observe(4, 0.0, *context(agent))  # one unlucky reward
    for _ in range(1_000):
        x = context(agent)
        arm = agent.act(*x)
        agent.observe(arm, float(luck.random() < rates[arm]), *x)
    assert agent.counts[4] > 100


@picks_one_arm
def test_a_rank_is_different_available_arms(name):
    agent = build(name, k=5)
    for step in range(30):
        x, n = context(agent), 1 + step % 4
        slate = agent.rank(*x, n=n, available=[1, 1, 0, 1, 1])
        assert len(set(slate) - {2}) == n
        agent.observe_slate(slate, [arm % 2 for arm in slate], *x, seen=np.arange(n) < 2)
    assert (agent.t, agent.counts.sum()) == (30, 52)
    with pytest.raises(ValueError, match="from 1 to 2"):
        agent.rank(*context(agent), n=3, available=[1, 1, 0, 0, 0])


@pytest.mark.parametrize("name", ["ucb1", "kl-ucb", "bayes-ucb", "imed", "horizon-kl-ucb"])
@given(seed=st.integers(0, 2**32))
def test_an_index_ranks_its_indices(name, seed):
    agent, luck = build(name, k=6), np.random.default_rng(seed)
    agent.fit(np.arange(6), luck.random(6))
    for _ in range(10):
        mask = luck.permutation(6) < 5
        slate = agent.rank(n=3, available=mask)
        highest = sorted(map(agent.index, np.flatnonzero(mask)), reverse=True)[:3]
        assert list(map(agent.index, slate)) == highest and mask[slate].all()
        agent.observe_slate(slate, luck.random(3))


def test_thompson_sampling_ranks_one_draw():
    agent = GaussianThompson(3, seed=0).fit([0], [1.0])
    draws = agent.means + np.sqrt(agent.variances) * copy.deepcopy(agent.rng).standard_normal(3)
    assert agent.rank(n=3) == np.argsort(-draws).tolist()


@pytest.mark.parametrize("cls", [Softmax, EpsilonGreedy, *WEIGHTING])
def test_the_first_of_a_rank_is_drawn_as_act_draws(cls):
    agent = taught(cls(4, seed=0))
    assert_shares([agent.rank(n=2)[0] for _ in range(3_000)], agent.action_probabilities())


def test_rewards_of_a_slate_are_weighted_without_bias():
    agent, weights = taught(Exp3(4, gamma=0.2, seed=0)), np.zeros((4_000, 4))
    for row in weights:
        for arm in agent.rank(n=2):
            row[arm] = 1 / agent._latest_chance(arm)
    assert (np.abs(weights.mean(axis=0) - 1) < 4 * weights.std(axis=0) / math.sqrt(4_000)).all()


@pytest.mark.parametrize("name", AGENTS)
def test_a_new_arm_keeps_what_was_learned_and_survives_save(name):
    agent = build(name)
    play(agent, 60)
    counts, values = agent.counts.tolist(), agent.values.tolist()
    assert agent.add_arm() == 4 and agent.k == 5
    assert agent.counts.tolist() == [*counts, 0] and agent.values[:4].tolist() == values
    agent.save("agent.npz")
    loaded = Agent.load("agent.npz")
    assert play(loaded, 60) == play(agent, 60)
    loaded.reset()
    assert len(loaded.counts) == 5


@picks_one_arm
def test_a_new_arm_gets_a_fair_trial(name):
    agent = build(
        name, k=3, **({"horizon": 900} if "horizon" in parameters_of(AGENTS[name]) else {})
    )
    for step in range(900):
        if step == 300:
            agent.add_arm()
        x = context(agent)
        arm = agent.act(*x)
        agent.observe(arm, (0.2, 0.3, 0.4, 0.95)[arm], *x)
    assert agent.counts[3] > 100


def test_an_agent_of_ones_own_grows():
    class Lists(Agent):
        def __init__(self, n_arms):
            super().__init__(n_arms)
            self.wins, self.bonus = [0] * n_arms, np.full(n_arms, 5.0)

        def update(self, action, reward):
            self.wins[action] += reward
            self.bonus[action] /= 2

    agent = Lists(2).fit([1], [1.0])
    agent.add_arm()
    assert (agent.wins, agent.bonus.tolist()) == ([0, 1, 0], [5, 2.5, 5])
    assert repr(agent.clone()) == "Lists(n_arms=3, k=3)"


def test_a_look_at_a_fitted_agents_choice_does_not_undo_the_fit_in_compare():
    agent = make_agent("greedy", 2, seed=0).fit([0, 1], [0.1, 1.0])
    agent.act()
    arms = {"means": [0.0, 1.0], "noise_std": 0}
    result = compare("Bandit10-v0", {"a": agent}, runs=8, steps=5, env_kwargs=arms, engine="python")
    assert result["a"].final_regret.tolist() == [0] * 8
