import copy
import math
import pickle

import gymnasium as gym
import numpy as np
import pandas as pd
import pytest
from gymnasium.utils.env_checker import check_env
from hypothesis import given
from hypothesis import strategies as st
from stable_baselines3.common.env_checker import check_env as sb3_check_env
from stable_baselines3.common.vec_env import DummyVecEnv, VecNormalize
from support import assert_mean

from gym_bandits import env_from_labels

LINEAR, LOGISTIC, SEGMENTS = "Bandit10Linear-v0", "Bandit10Logistic-v0", "Bandit10Segments-v0"
WHEEL, DUELS = "BanditWheel-v0", "Bandit10Duelling-v0"
CONTEXTUAL = [LINEAR, LOGISTIC, SEGMENTS, WHEEL]


def numbered_rows(rows=12):
    return env_from_labels(np.arange(rows)[:, None], np.arange(rows) % 3)


def seen(env, steps, seed=0):
    """Return the contexts, and the means for each."""
    env = env.unwrapped
    obs, pairs = env.reset(seed=seed)[0], []
    for _ in range(steps):
        pairs.append((obs.astype(float), env.means))
        obs = env.step(0)[0]
    return map(np.array, zip(*pairs, strict=True))


@pytest.mark.parametrize(
    ("env_id", "link"), [(LINEAR, lambda z: z), (LOGISTIC, lambda z: (1 + np.tanh(z)) / 2)]
)
def test_means_follow_from_the_observation(env_id, link):
    env = gym.make(env_id, k=300, d=4)
    x, means = seen(env, 500)
    weights = env.unwrapped.arms.weights
    assert np.allclose(means, link(x @ weights.T), rtol=0, atol=1e-13)
    assert_mean(x.ravel() ** 2, 1 / 4)
    assert_mean(weights.ravel() ** 2, 1)
    assert env.unwrapped.arms.facts(9)["d"] == 4


@pytest.mark.parametrize(("env_id", "regret"), [(LINEAR, 3_000), (LOGISTIC, 836.5)])
def test_random_play_has_the_regret_of_an_independent_simulator(env_id, regret):
    env = gym.make(env_id, resample=True)
    problems = [list(seen(env, 20, seed))[1] for seed in range(200)]
    assert_mean([2_000 * (m.max(axis=1) - m.mean(axis=1)).mean() for m in problems], regret)


def test_each_segment_has_its_row_of_means():
    table = np.array([[0.1, 0.9], [0.8, 0.3], [0.5, 0.5]])
    x, means = seen(gym.make(SEGMENTS, means=table), 900)
    assert (np.sort(x) == [0, 0, 1]).all() and np.array_equal(means, x @ table)
    for column in x.T:
        assert_mean(column, 1 / 3)
    assert_mean(gym.make(SEGMENTS, segments=300).unwrapped.arms.table.ravel() ** 2, 1 / 3)


def test_the_wheel():
    x, means = seen(gym.make(WHEEL, delta=0.7), 2_000)
    radius, quadrant = np.hypot(*x.T), np.arctan2(x[:, 1], x[:, 0]) % math.tau // (math.pi / 2)
    expected = np.tile([1.2, 1, 1, 1, 1], (len(x), 1))
    expected[radius > 0.7, 1 + quadrant[radius > 0.7].astype(int)] = 50
    assert np.array_equal(means, expected) and radius.max() <= 1
    assert_mean(radius > 0.7, 1 - 0.7**2)
    assert_mean(quadrant, 1.5)


@pytest.mark.parametrize("env_id", CONTEXTUAL)
def test_a_reset_after_a_step_keeps_the_context_that_awaits_a_pull(env_id):
    env = gym.make(env_id, **{"segments": 999} if env_id == SEGMENTS else {})
    first = env.reset(seed=0)[0]
    pending, means = env.step(0)[0], env.unwrapped.means
    assert np.array_equal(env.reset()[0], pending)
    assert env.step(1)[4]["regret"] == means.max() - means[1]
    assert not np.array_equal(env.reset()[0], env.reset()[0])
    assert np.array_equal(env.reset(seed=0)[0], first)
    assert not np.array_equal(env.reset(seed=1)[0], first)


@pytest.mark.parametrize("env_id", [*CONTEXTUAL, DUELS, "labels"])
@pytest.mark.filterwarnings("error")
def test_vector_environments_and_rendering(env_id):
    spec = numbered_rows().spec if env_id == "labels" else gym.spec(env_id)
    envs = gym.make_vec(spec, 2, "sync", max_episode_steps=3, render_mode="ansi")
    envs.reset(seed=0)
    for _ in range(6):
        obs, *_, info = envs.step(envs.action_space.sample())
    assert obs in envs.observation_space and info["regret"].dtype == float
    assert envs.render()[0].count("\n") == 1 + envs.get_attr("k")[0]
    normalised = VecNormalize(DummyVecEnv([lambda: gym.make(spec, max_episode_steps=3)] * 2))
    normalised.reset()
    for _ in range(6):
        obs = normalised.step(np.array([normalised.action_space.sample()] * 2))[0]
    assert np.isfinite(obs).all()


@pytest.mark.parametrize("X", [np.eye(3), np.ones((3, 1)), -1e30 * np.eye(3)])
@pytest.mark.filterwarnings("error")
def test_labelled_data_pass_both_checkers(X):
    check_env(env_from_labels(X, list("aba")).unwrapped)
    sb3_check_env(env_from_labels(X, list("aba")))


def test_each_pass_shows_every_row_once_in_an_order_from_the_seed():
    env = numbered_rows()
    x, means = seen(env, 36)
    passes = x.reshape(3, 12).astype(int).tolist()
    assert [sorted(rows) for rows in passes] == [list(range(12))] * 3 and passes[0] != passes[1]
    assert np.array_equal(means, np.eye(3)[x[:, 0].astype(int) % 3])
    assert np.array_equal(next(seen(env, 36)), x) and not np.array_equal(next(seen(env, 36, 1)), x)
    env.reset(seed=0)
    assert [env.step(0)[3] for _ in range(12)] == [False] * 11 + [True]


def test_every_order_of_rows_is_as_likely():
    env = numbered_rows(3)
    orders = [tuple(next(seen(env, 3, seed))[:, 0]) for seed in range(600)]
    assert len(set(orders)) == 6
    for order in set(orders):
        assert_mean([each == order for each in orders], 1 / 6)


@pytest.mark.parametrize(
    ("y", "names"),
    [
        ([10, 9, 10], ("9", "10")),
        (np.array([["b"], ["a"], ["b"]]), ("a", "b")),
        ([True, False, True], ("False", "True")),
        (["x", 1, "x"], ("x", "1")),
        ([(2, 1), (1, 2), (2, 1)], ("(1, 2)", "(2, 1)")),
        (
            pd.Series(pd.Categorical(["hi", "lo", "hi"], ["lo", "mid", "hi"]), [7, 3, 5]),
            ("lo", "hi"),
        ),
    ],
)
def test_labels_of_any_type(y, names):
    env = env_from_labels([[0], [1], [2]], y)
    assert env.unwrapped.arm_names == names
    labels = list(y.ravel() if isinstance(y, np.ndarray) else y)
    for x, means in zip(*seen(env, 3), strict=True):
        assert names[means.argmax()] == str(labels[int(x[0])])


def test_a_data_frame_with_its_labels_in_a_column():
    frame = pd.DataFrame({"n": pd.array([1, 2], "Int64"), "kind": ["a", "b"], "on": [True, False]})
    env = env_from_labels(frame, "kind")
    frame.loc[0, "n"] = 9
    assert sorted(next(seen(env, 2)).tolist()) == [[1, 1], [2, 0]]


@pytest.mark.parametrize(
    ("X", "y", "message"),
    [
        ([[1e39], [0]], [0, 1], "'0' holds 1e\\+39"),
        (pd.DataFrame({"day": pd.to_datetime([0, 1])}), [0, 1], "field 'day'"),
        (pd.DataFrame({"tags": [["a"], []]}), [0, 1], "field 'tags'"),
        ([1, 2], [0, 1], "shape \\(2,\\)"),
        ([[1], [2, 3]], [0, 1], "equally many"),
        ([[1], [2]], [0, 1, 1], "2 rows, but y has 3"),
        ([[1], [2]], ["a", None], "no label in row 1"),
        ([[1], [2], [3]], ["a", "b", " "], "no label in row 2"),
        ([[1], [2]], ["a", "a "], "at least two"),
        (np.eye(101), [f"u{i}" for i in range(101)], "looks like an id"),
        (pd.DataFrame({"y": list("ab")}), pd.Series(list("ab"), name="y"), "gives them away"),
        ([[1], [2]], [1, 1], "at least two"),
        ([[1], [2]], np.eye(2), "one label for each row"),
        ([[1], [2]], [[0, 1], [1, 0]], "one label for each row"),
        (np.zeros((1_001, 1_000)), pd.Categorical(range(1_001)), "k·d"),
    ],
)
def test_bad_labelled_data(X, y, message):
    with pytest.raises(ValueError, match=message):
        env_from_labels(X, y)


def test_labelled_data_are_never_copied():
    env = pickle.loads(pickle.dumps(numbered_rows()))
    features, twin = env.unwrapped.arms.features, copy.deepcopy(env)
    twin.reset(seed=0)
    assert twin.unwrapped.arms.features is twin.unwrapped.fresh_arms().features is features
    assert twin.spec.kwargs["data"][0] is features and not features.flags.writeable


def duels(**kwargs):
    env = gym.make(DUELS, **kwargs).unwrapped
    env.reset(seed=0)
    return env


def regrets(env):
    return np.array([[env.step((i, j))[4]["regret"] for j in range(env.k)] for i in range(env.k)])


@given(st.lists(st.sampled_from([0, 0.2, 0.5, 0.7, 1]), min_size=16, max_size=16))
def test_a_duels_regret_by_brute_force(cells):
    upper, arms = np.reshape(cells, (4, 4)), range(4)
    P = [[upper[i, j] if i < j else 1 - upper[j, i] if i > j else 0.5 for j in arms] for i in arms]
    env = duels(preferences=P)
    winners = [i for i in arms if all(P[i][j] > 0.5 for j in arms if j != i)]
    if winners:
        expected = [[(P[winners[0]][i] + P[winners[0]][j] - 1) / 2 for j in arms] for i in arms]
    else:
        score = [sum((P[i][j] > 0.5) + (P[i][j] == 0.5) / 2 for j in arms if j != i) for i in arms]
        expected = [[(2 * max(score) - score[i] - score[j]) / 6 for j in arms] for i in arms]
    assert regrets(env) == pytest.approx(np.array(expected))
    assert any("Copeland" in note for note in env.arms.notes()) == (not winners)


def test_the_first_arm_wins_with_its_chance():
    env = duels(strengths=[3, 1])
    for pair, chance in (((0, 1), 0.75), (np.array([1, 0]), 0.25), ([1, 1], 0.5)):
        assert_mean([env.step(pair)[1] for _ in range(2_000)], chance)
    assert env.means.tolist() == [0.5, 0.25] and env.step((0, 0))[4]["optimal"]


def test_drawn_strengths():
    assert_mean(np.log(duels(k=1_000).arms.strengths) ** 2, 1)
    env = duels(k=5, render_mode="ansi")
    P = env.arms.preferences
    best = P[P.min(axis=1).argmax()]
    assert regrets(env) == pytest.approx((best[:, None] + best - 1) / 2)
    assert env.render().split()[5::3] == ["10"] * 5
    assert_mean([env.step((3, 1))[1] for _ in range(2_000)], P[3, 1])


@pytest.mark.parametrize(
    ("kwargs", "message"),
    [
        ({"preferences": [[0.5, 0.7], [0.4, 0.5]]}, r"\[0\]\[1\] \+ preferences\[1\]\[0\].*0.7"),
        ({"preferences": [[0.5, 0.7], [0.3, 0]]}, r"\[1\]\[1\] \+"),
        ({"preferences": [[0.5, 0.7], [0.3]]}, r"square.*\[1\]\[1\] is missing"),
        ({"preferences": np.full((2, 3), 0.5)}, r"square.*\[0\]\[2\]"),
        ({"preferences": [[0.5, 1.5], [-0.5, 0.5]]}, r"\[0\]\[1\].*not 1.5"),
        ({"preferences": [[0.5, 0.5], [math.nan, 0.5]]}, r"\[1\]\[0\].*nan"),
        ({"preferences": [[0.5, "x"], [0.5, 0.5]]}, r"\[0\]\[1\].*'x'"),
        ({"preferences": [0.5, 0.5]}, "square matrix"),
        ({"preferences": [[0.5]], "k": 2}, "does not match"),
        ({"preferences": [[0.5]], "resample": True}, "cannot go with"),
        ({"strengths": [1, 0]}, "each of strengths"),
        ({"strengths": np.ones(10**6)}, "1,000, not"),
        ({"k": 1_001}, "1,000, not"),
        ({"means": [0.5, 0.2]}, "no means"),
    ],
)
def test_bad_duels(kwargs, message):
    with pytest.raises(ValueError, match=message):
        gym.make(DUELS, **kwargs)


@pytest.mark.parametrize("action", [0, (0,), (0, 1, 2), (0, 10), (-1, 0), (0.0, 1), "01", None])
def test_a_bad_pair_changes_nothing(action):
    env, twin = duels(render_mode="ansi"), duels(render_mode="ansi")
    with pytest.raises(ValueError, match="duel"):
        env.step(action)
    assert env.render() == twin.render() and env.np_random.random() == twin.np_random.random()
