"""Sleeping arms, slates, cascades, arms with features and drifting contexts, in experiments.

The regrets are those of an independent simulator, with their standard errors.
"""

import itertools
import math

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx
from support import assert_mean, assert_same_numbers

import gym_bandits
from bandit_agents import (
    UCB1,
    Agent,
    ContextualAgent,
    Exp3,
    IndexAgent,
    SB3Agent,
    argmax,
    check_agent,
)
from gym_bandits import BanditEnv, CascadeArms, FeatureArms, SlateArms, compare, play, scan

SLEEPING, FEATURES, LINEAR = "Bandit10Sleeping-v0", "Bandit10Features-v0", "Bandit10Linear-v0"
SLATE, CASCADE = "Bandit10Slate-v0", "Bandit10Cascade-v0"
UCB = f"ucb1:c={math.sqrt(1.5)}"
SMALL = {"runs": 2, "steps": 60, "workers": 1, "keep_runs": 2}
FIVE = {"means": [0.7, 0.6, 0.5, 0.4, 0.3], "size": 2}
SIXTEEN = {"means": [0.2] * 2 + [0.05] * 14, "size": 2}


@pytest.mark.parametrize(
    ("env", "arguments", "runs", "agent", "regret", "error"),
    [
        (SLEEPING, {}, 1_000, "random", 318.1, 1.3),
        (SLEEPING, {}, 1_000, "ucb1", 65.0, 0.2),
        (SLEEPING, {}, 1_000, "epsilon-greedy", 50.3, 0.3),
        (SLEEPING, {}, 1_000, "thompson", 27.9, 0.2),
        (SLATE, FIVE, 300, UCB, 158.4, 1.7),
        (SLATE, FIVE, 300, "kl-ucb", 61.9, 1.4),
        (SLATE, FIVE, 300, "thompson", 43.6, 1.4),
        (CASCADE, SIXTEEN, 100, UCB, 719.7, 4.5),
        (CASCADE, SIXTEEN, 100, "kl-ucb", 155.7, 2.2),
        (CASCADE, SIXTEEN, 100, "thompson", 116.4, 1.4),
        (FEATURES, {}, 200, "linucb:intercept=false", 46.8, 0.6),
        (FEATURES, {}, 200, "linear-thompson:intercept=false", 84.7, 0.8),
    ],
)
def test_reference_regrets(env, arguments, runs, agent, regret, error):
    result = compare(env, [agent], env_kwargs=arguments, runs=runs, engine="compiled")
    assert_mean(result[agent].final_regret, regret, error)


@pytest.mark.parametrize(
    ("env", "arguments", "agent", "timing"),
    [
        (SLEEPING, {}, "epsilon-greedy", {}),
        (SLEEPING, {}, "exp3", {"delay": "random:4"}),
        (SLATE, {"awake": 0.6}, "kl-ucb", {}),
        (CASCADE, {"size": 4}, "gradient", {"feedback_every": 5}),
        (FEATURES, {"k": 4, "d": 3, "awake": 0.6}, "linear-thompson:discount=0.9", {"delay": 2}),
        (LINEAR, {"k": 3, "d": 2, "drift_std": 0.1}, "linucb:discount=0.9", {}),
    ],
)
def test_both_engines_agree(env, arguments, agent, timing):
    plain, fast = (
        compare(env, [agent], env_kwargs=arguments, engine=engine, **SMALL, **timing)[agent]
        for engine in ("python", "compiled")
    )
    assert_same_numbers(plain, fast)


@given(seed=st.integers(0, 2**32), size=st.integers(1, 4), cascade=st.booleans())
def test_regret_is_against_the_best_slate_on_offer(seed, size, cascade):
    def worth(arms):
        return 1 - np.prod(1 - means[list(arms)]) if cascade else means[list(arms)].sum()

    env = gym.make(CASCADE if cascade else SLATE, k=6, size=size, awake=0.8, resample=True)
    luck, (_, info) = np.random.default_rng(seed), env.reset(seed=seed)
    means = env.unwrapped.means
    for _ in range(10):
        awake, slate = np.flatnonzero(info["action_mask"]), luck.integers(6, size=size)
        _, reward, _, _, info = env.step(slate)
        best = max(map(worth, itertools.combinations(awake, size)))
        assert info["regret"] == approx(best - worth(set(slate) & set(awake)), abs=1e-12)
        assert reward == info["outcomes"].sum() and not info["outcomes"][~info["seen"]].any()


def test_a_cascade_ends_at_its_first_click():
    env = gym.make(CASCADE, means=[0, 1, 1, 0.5])
    env.reset(seed=0)
    _, reward, _, _, info = env.step([0, 2, 1])
    assert (reward, info["seen"].tolist(), info["optimal"]) == (1, [True, True, False], True)
    play(env, agent := UCB1(4, seed=0), steps=50)
    assert agent.t == 50 and agent.counts.sum() < 3 * 50 and agent.values[[0, 1, 2]].sum() == 2


def test_the_best_slate_is_optimal_in_any_order():
    env = gym.make(SLATE, means=[0.1, 0.2, 0.3, 0.05])
    env.reset(seed=0)
    assert all(env.step(slate)[4]["optimal"] for slate in itertools.permutations(range(3)))


@pytest.mark.parametrize("action", [[0, 1], [0, 1, 2, 3], 0, [0, 1, 10], [0, 1, 1.5], []])
def test_a_bad_slate_is_refused(action):
    env = gym.make(SLATE)
    env.reset(seed=0)
    with pytest.raises(ValueError, match="slate"):
        env.step(action)


@pytest.mark.parametrize(
    ("env", "arguments", "message"),
    [
        (SLATE, {"k": 2}, "larger than the k=2"),
        (CASCADE, {"size": 0}, "size must be"),
        (SLEEPING, {"awake": 0}, "awake must be"),
        (SLEEPING, {"awake": 1e-9}, "hardly ever awake"),
        ("Bandit10Duelling-v0", {"awake": 0.5}, "no masks on duels"),
    ],
)
def test_bad_arguments(env, arguments, message):
    with pytest.raises(ValueError, match=message):
        gym.make(env, **arguments)


def test_a_sleeping_arm_earns_nothing_and_luck_ignores_the_action():
    envs = [gym.make(SLEEPING, means=[1, 0.5, 0.25]) for _ in range(2)]
    (_, info), _ = (env.reset(seed=0) for env in envs)
    asleep = []
    for step in range(2_000):
        mask = info["action_mask"]
        assert mask.dtype == np.int8 and (envs[0].unwrapped.action_masks() == mask).all()
        (_, reward, _, _, info), other = envs[0].step(0), envs[1].step(step % 3)[4]
        assert (reward, info["regret"]) == ((1, 0) if mask[0] else (0, 0.5 if mask[1] else 0.25))
        assert (info["action_mask"] == other["action_mask"]).all()
        asleep.append(mask[0] == 0)
    assert_mean(asleep, 3 / 7)  # of the seven masks that are not empty


class Gated(gym.Env):
    """Arm 2 pays most, and may never be pulled."""

    action_space, observation_space = gym.spaces.Discrete(3), gym.spaces.Discrete(1)

    def __init__(self, in_info):
        self.info = {"action_mask": np.array([1, 1, 0], np.int8)} if in_info else {}
        if not in_info:
            self.action_masks = lambda: [True, True, False]

    def reset(self, seed=None, options=None):
        super().reset(seed=seed)
        return 0, self.info

    def step(self, action):
        assert action != 2
        return 0, float(action), False, False, self.info


class Ignores(Agent):
    def choose(self):
        return 2


@pytest.mark.parametrize("in_info", [True, False])
def test_any_environments_mask_is_honoured(in_info):
    env = gym.wrappers.TimeLimit(Gated(in_info), 7)
    assert set(play(env, "ucb1", steps=50).actions) == {0, 1}
    assert compare(lambda: Gated(in_info), ["auto"], **SMALL)["auto"].pulls[2] == 0
    with pytest.raises(ValueError, match="arm 2, which is not available"):
        compare(lambda: Gated(in_info), [Ignores], **SMALL)


@pytest.mark.parametrize("engine", ["python", "compiled"])
def test_a_forbidden_choice_is_an_error_in_both_engines(engine):
    with pytest.raises(ValueError, match="not available"):
        compare(SLEEPING, [Ignores], engine=engine, **SMALL)


def test_each_late_reward_has_the_chance_of_its_own_pull():
    class Keeps(Exp3):
        def act(self, obs=None):
            chances = self.probabilities.copy()
            pulled.append((arm := super().act(), chances[arm]))
            return arm

        def observe(self, action, reward, probability):
            rewarded.append((action, probability))
            super().observe(action, reward, probability=probability)

    pulled, rewarded = [], []
    play(gym.make("Bandit10Bernoulli-v0"), Keeps(10, 0.9, 0), steps=300, seed=0, delay="random:20")
    assert len(rewarded) > 250 and rewarded != pulled[: len(rewarded)]
    for pull in rewarded:
        pulled.remove(pull)


def test_maskable_ppo_learns_and_keeps_to_the_mask():
    from sb3_contrib import MaskablePPO

    settings, arms = gym_bandits.sb3_preset("ppo"), {"means": [0.1, 0.2, 0.5, 0.9]}
    agents = {"ppo": gym_bandits.SB3Learner(MaskablePPO, **settings), "random": "random"}
    result = compare(SLEEPING, agents, env_kwargs=arms, runs=2, steps=400, workers=1)
    assert (result["ppo"].final_regret < result["random"].final_regret / 2).all()
    env = gym.make(SLEEPING, means=[1, 1, 1])
    agent = SB3Agent(MaskablePPO("MlpPolicy", env, seed=0))
    assert play(env, agent, steps=100, seed=0).rewards.sum() == 100


def test_ppo_trains_on_a_slate():
    arms = {"means": [0.9, 0.9, 0.1, 0.1, 0.1], "size": 2}
    result = compare(SLATE, ["ppo", "random"], env_kwargs=arms, runs=1, steps=600, workers=1)
    assert result["ppo"].final_regret < 0.7 * result["random"].final_regret


class Shelves(SlateArms):
    size = 2

    def draw_mean(self, arm):
        return 1 + self.rng.random()

    def draw_available(self, rng):
        return np.arange(self.k) != rng.integers(self.k)

    def pull(self, arm, noise):
        return noise.exponential(self.means[arm])


class Results(CascadeArms):
    means = (0.1, 0.4, 0.2, 0.3)

    def pull(self, arm, noise):
        return noise.random() < self.means[arm]


class Cheapest(FeatureArms):
    d = 2

    def mean(self, arm, x):
        return -x[0]

    def pull(self, arm, noise):
        return self.means[arm] + 0.1 * noise.normal()


class RootBonus(IndexAgent):
    def index(self, arm):
        return self.values[arm] + 1 / math.sqrt(self.counts[arm] + 0.5)


class DeltaRule(ContextualAgent):
    def __init__(self, k, d, seed=None):
        super().__init__(k, d, seed)
        self.weights = np.zeros(d)

    def choose(self, x):
        return argmax(x @ self.weights, self.rng)

    def update(self, x, action, reward):
        self.weights += 0.3 * (reward - x[action] @ self.weights) * x[action]


@pytest.mark.parametrize(
    ("model", "agent"), [(Shelves, RootBonus), (Results, RootBonus), (Cheapest, DeltaRule)]
)
def test_models_and_agents_of_ones_own_compile(model, agent):
    check_env(BanditEnv(model), skip_render_check=True)
    check_agent(agent, masks=agent is RootBonus, slates=agent is RootBonus)
    options = SMALL | {"steps": 300}
    plain = compare(model, {"own": agent, "random": "random"}, engine="python", **options)
    fast = compare(model, {"own": agent}, engine="compiled", **options)
    assert_same_numbers(plain["own"], fast["own"])
    assert plain.difference("own", "random").mean < 0


class Catalogue(gym.Env):
    """An environment of another make, whose observation has a row for each item."""

    action_space, observation_space = gym.spaces.Discrete(50), gym.spaces.Box(0, 1, (50, 2))
    metadata = {"arm_features": True}  # noqa: RUF012

    def reset(self, seed=None, options=None):
        super().reset(seed=seed)
        self.rows = self.np_random.random((50, 2), np.float32)
        return self.rows, {}

    def step(self, action):
        reward = float(self.rows[action, 0])
        regret = float(self.rows[:, 0].max()) - reward
        return self.reset()[0], reward, False, False, {"regret": regret}


def test_any_environment_may_show_a_row_for_each_arm():
    result = compare(Catalogue, ["linucb"], runs=2, steps=100, workers=1)
    assert result["linucb"].regret[-1] < 10  # at random it would be about 48


def test_a_discount_pays_when_the_weights_drift():
    agents, drift = ["linucb", "linucb:discount=0.995"], {"k": 3, "d": 2, "drift_std": 0.1}
    result = compare(LINEAR, agents, env_kwargs=drift, runs=50)
    assert result[agents[1]].regret[-1] < result[agents[0]].regret[-1] / 2


def test_each_weight_walks_by_drift_std():
    env = gym.make(LINEAR, k=20, d=50, drift_std=0.1)
    env.reset(seed=0)
    before = env.unwrapped.arms.weights.copy()
    for _ in range(4):
        env.step(0)
    assert_mean(np.square(env.unwrapped.arms.weights - before).ravel(), 4 * 0.1**2)


@pytest.mark.parametrize("env", [SLEEPING, SLATE, CASCADE, FEATURES])
def test_checkpoints_scans_reports_and_files(env):
    options = SMALL | {"engine": "python"}
    whole = compare(env, ["thompson"], checkpoint="kept", **options)
    assert_same_numbers(
        whole["thompson"], compare(env, ["thompson"], checkpoint="kept", **options)["thompson"]
    )
    whole.save("result.npz")
    loaded = gym_bandits.load("result.npz")
    assert loaded["thompson"].runs[0].actions.shape == (60, *gym.make(env).action_space.shape)
    assert loaded.setup["means"] is None and loaded["thompson"].pulls.sum() in (60, 180)
    gym_bandits.write_html(loaded, "report.html")
    assert len(scan(env, ["thompson"], {"k": [3, 4]}, **options).results) == 2
    with pytest.raises(ValueError, match="no one best arm"):
        gym_bandits.identify(env, ["thompson"])
