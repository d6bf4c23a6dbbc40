import math
import pickle

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from hypothesis import given
from hypothesis import strategies as st
from stable_baselines3.common.env_checker import check_env as sb3_check_env
from support import BERNOULLI, DRIFTING, ENV_IDS, GAUSSIAN, SWITCHING, assert_mean

from gym_bandits import HistoryObservation
from gym_bandits.envs.assembly import model_arguments

K_ARMED = [name for name in ENV_IDS if gym.make(name).unwrapped.kind.has_one_best_arm]
every_env = pytest.mark.parametrize("env_id", ENV_IDS)
every_k_armed = pytest.mark.parametrize("env_id", K_ARMED)
MODES = [{}, {"k": 1, "means": None}, {"means": [0.2, 0.7]}, {"resample": True, "means": None}]
CHECKED = [(env_id, mode) for env_id in K_ARMED for mode in MODES] + [
    (env_id, mode) for env_id in ENV_IDS if env_id not in K_ARMED for mode in MODES[::3]
]


def started(env_id, seed=0, **kwargs):
    env = gym.make(env_id, **kwargs)
    env.reset(seed=seed)
    return env


def action(env, arm):
    return (arm, 0, 2)[: env.action_space.shape[0]] if env.action_space.shape else arm


def pull(env, arm):
    return env.unwrapped.step(action(env, arm))


def rewards(env, arm, n):
    return np.array([pull(env, arm)[1] for _ in range(n)])


@pytest.mark.parametrize(("env_id", "mode"), CHECKED)
@pytest.mark.filterwarnings("error", "ignore:.*unconventional shape")  # SB3, of any k × d
def test_both_checkers_pass_without_a_warning(env_id, mode):
    check_env(gym.make(env_id, **mode).unwrapped)
    sb3_check_env(gym.make(env_id, **mode))


@pytest.mark.parametrize("mode", ["sync", "async"])
@pytest.mark.parametrize("env_id", [GAUSSIAN, BERNOULLI, DRIFTING, SWITCHING])
def test_vector_environments_keep_fractional_regret(env_id, mode):
    envs = gym.make_vec(
        env_id, 2, mode, wrappers=[gym.wrappers.RecordEpisodeStatistics], means=[0.75, 0.5]
    )
    envs.reset(seed=0)
    info = envs.step(np.array([0, 1]))[4]
    envs.close()
    assert info["regret"].tolist() == [0, 0.25] and info["optimal"].tolist() == [True, False]


@every_env
def test_pickling_in_mid_episode(env_id):
    env = started(env_id)
    rewards(env, 0, 20)
    twin = pickle.loads(pickle.dumps(env))
    assert np.array_equal(rewards(env, 1, 50), rewards(twin, 1, 50))
    assert np.array_equal(env.unwrapped.means, twin.unwrapped.means)


@every_env
def test_nothing_returned_leaks_or_changes_later(env_id):
    env = started(env_id).unwrapped
    obs, *_, info = pull(env, 0)
    means, kept = env.means, repr(info)
    obs[:], means[:] = 7, 7
    assert (env.reset()[0] != 7).all() and (env.means != 7).all()
    assert (pull(env, 1)[0].tolist() == [1.0]) == (not env.unwrapped.kind.has_contexts)
    assert repr(info) == kept and (type(info["regret"]), type(info["optimal"])) == (float, bool)


@every_env
def test_the_luck_does_not_depend_on_the_actions(env_id):
    first, second = started(env_id), started(env_id)
    rewards(first, 0, 30), rewards(second, 1, 30)
    assert np.array_equal(rewards(first, 1, 30), rewards(second, 1, 30))
    assert np.array_equal(pull(first, 0)[0], pull(second, 1)[0])


@pytest.mark.parametrize("env_id", [i for i in ENV_IDS if gym.make(i).action_space.shape == ()])
def test_arms_pay_their_means(env_id):
    env, surprises = started(env_id).unwrapped, []
    for _ in range(4_000):
        mean = env.means[1] * env.action_masks()[1]
        surprises.append(env.step(1)[1] - mean)
    assert_mean(surprises, 0)


@every_k_armed
@pytest.mark.parametrize("action", [-1, 10, 1.5, True, "0", None, [0, 1]])
def test_a_bad_action_is_named_and_changes_nothing(env_id, action):
    env, twin = started(env_id), started(env_id)
    with pytest.raises(ValueError, match="action must be an integer from 0 to") as error:
        env.unwrapped.step(action)
    assert repr(action) in str(error.value)
    assert env.step(np.int64(1))[1] == twin.step(np.array(1))[1]


def test_an_id_is_one_problem_unless_resampled():
    def means(seed, **kwargs):
        return started(GAUSSIAN, seed, **kwargs).unwrapped.means.tolist()

    assert means(0) == means(1) != means(0, problem_seed=1)
    assert means(0, resample=True) == means(0, resample=True) != means(1, resample=True)


def test_the_distribution_of_problems():
    means = started(GAUSSIAN, k=20_000, prior_mean=4, prior_std=2).unwrapped.means
    assert_mean(means, 4)
    assert_mean((means - 4) ** 2, 4)
    assert_mean(started(BERNOULLI, k=20_000).unwrapped.means ** 2, 1 / 3)
    assert_mean(started("BanditTenArmedRandomRandom-v0", k=20_000).unwrapped.means, 1 / 4)
    assert_mean(rewards(started(GAUSSIAN, means=[0], noise_std=3), 0, 5_000) ** 2, 9)


def test_drift_is_rewound_only_by_a_seed():
    env = started(DRIFTING, k=5_000)
    rewards(env, 0, 25)
    env.reset()
    assert_mean(env.unwrapped.means**2, 25 * 0.01**2)
    env.reset(seed=1)
    assert not env.unwrapped.means.any()


def test_regret_follows_a_schedule():
    env = started(SWITCHING, schedule=[(0, [1, 0]), (1, [0, 1])])
    assert [env.step(0)[4]["regret"] for _ in range(2)] == [0, 1]


def test_a_schedule_is_rewound_by_a_seed_and_in_fresh_arms():
    env = started(SWITCHING, schedule=[(0, [1, 0]), (2, [0, 1]), (3, [1, 0])])
    for _ in range(3):
        assert rewards(env, 0, 5).tolist() == [1, 1, 0, 1, 1]
        arms = env.unwrapped.fresh_arms()
        arms.start()
        assert [arms.step(0)[0] for _ in range(5)] == [1, 1, 0, 1, 1]
        env.reset(seed=0)


@pytest.mark.parametrize(("horizon", "jumps"), [(10, 0), (11, 1), (100, 2), (1_000, 3)])
def test_a_schedule_tells_the_rate_of_its_jumps_within_the_horizon(horizon, jumps):
    env = started(SWITCHING, schedule=[(step, [0.5]) for step in (0, 10, 50, 500)])
    assert env.unwrapped.arms.facts(horizon)["switch_rate"] == jumps / horizon


@pytest.mark.parametrize(
    ("env_id", "kwargs"),
    [
        (GAUSSIAN, {}),
        (DRIFTING, {"drift_std": 0.3}),
        (SWITCHING, {"switch_rate": 0.1}),
        (SWITCHING, {"schedule": [(0, [1, 0]), (20, [0.2, 0.9]), (45, [0.5, 0])]}),
        ("Bandit10Linear-v0", {}),
    ],
)
def test_the_best_fixed_arm_in_hindsight(env_id, kwargs):
    env = gym.make(env_id, **kwargs).unwrapped
    for seed in range(2):
        env.reset(seed=seed)
        means = []
        for _ in range(60):
            means.append(env.means)
            env.step(0)
            expected = np.sum(means, axis=0).max() - np.max(means, axis=1).sum()
            assert env.arms.best_fixed_total() == pytest.approx(expected, abs=1e-9)


@every_env
def test_a_pinned_environment_is_its_model_on_those_streams_whatever_the_resets(env_id):
    def streams():
        return [np.random.default_rng(seed) for seed in range(3)]

    env = gym.make(env_id, resample=True, means=None).unwrapped
    env.pin(*streams())
    arms = env.fresh_arms()
    arms.rng, arms.noise, arms.context_rng = streams()
    arms.start()
    for seed in (5, None, 7, None):
        env.reset(seed=seed)
        assert env.reset()[0].tolist() == arms.next_round()[0].tolist()
        _, reward, _, _, info = pull(env, 1)
        assert (reward, info["regret"]) == arms.step(action(env, 1))


@pytest.mark.parametrize("env_id", [GAUSSIAN, DRIFTING])
def test_each_arm_may_have_its_own_noise(env_id):
    def made(noise_std):
        return started(env_id, means=[0, 0], noise_std=noise_std)

    for arm, std in enumerate([0.1, 3]):
        assert np.array_equal(rewards(made([0.1, 3]), arm, 20), rewards(made(std), arm, 20))
    assert [made(s).unwrapped.arms.facts(9)["noise_std"] for s in ([1, 2], [2, 2])] == [None, 2]
    assert gym.make(env_id, noise_std=[1, 2, 3]).unwrapped.k == 3


def test_options_are_refused_and_change_nothing():
    env, twin = started(GAUSSIAN), started(GAUSSIAN)
    with pytest.raises(ValueError, match=r"reset takes no options.*'means'"):
        env.reset(seed=1, options={"means": [1, 2]})
    assert env.step(0)[1] == twin.step(0)[1]


@pytest.mark.parametrize("env_id", [i for i in ENV_IDS if "Armed" in i])
def test_the_older_packages_attributes_describe_the_rewards(env_id):
    env = started(env_id, **{"bandits": 3} if "Ten" in env_id else {}).unwrapped
    assert len(env.p_dist) == len(env.r_dist) == env.k == (3 if "Ten" in env_id else 2)
    paid, payout = rewards(env, 1, 2_000), env.r_dist[1]
    assert_mean(paid != 0, env.p_dist[1])
    if "Gaussian" in env_id:
        assert payout == [env.means[1], 1]
    else:
        assert set(paid) <= {0, payout}


def test_the_rate_of_random_switches():
    env, seen = started(SWITCHING, switch_rate=0.1).unwrapped, []
    for _ in range(5_000):
        env.step(0)
        seen.append(env.means[0])
    assert_mean(np.diff(seen) != 0, 0.1)


@pytest.mark.parametrize(("env_id", "limit"), [(GAUSSIAN, 1_000), (DRIFTING, 10_000)])
def test_episodes_are_truncated_and_never_terminate(env_id, limit):
    env = started(env_id)
    assert [env.step(0)[2:4] for _ in range(limit)] == [(False, False)] * (limit - 1) + [
        (False, True)
    ]


@pytest.mark.parametrize(
    ("name", "means"),
    [
        ("Deterministic", [1, 0]),
        ("HighLow", [0.8, 0.2]),
        ("HighHigh", [0.8, 0.9]),
        ("LowLow", [0.1, 0.2]),
    ],
)
def test_ids_of_the_older_package(name, means):
    env = started(f"BanditTwoArmed{name}Fixed-v0")
    assert env.step(0)[2]
    env.reset()
    assert env.unwrapped.means.tolist() == means


@pytest.mark.parametrize(
    ("env_id", "kwargs", "message"),
    [
        (GAUSSIAN, {"k": 0}, "k must be"),
        (GAUSSIAN, {"k": 10**12}, "1,000,000"),
        (GAUSSIAN, {"k": 3, "means": [1, 2]}, "does not match"),
        (GAUSSIAN, {"means": [1, 2], "resample": True}, "cannot go with"),
        (GAUSSIAN, {"means": [1e308]}, "1e\\+100"),
        (GAUSSIAN, {"noise": 1}, "Did you mean 'noise_std'"),
        (GAUSSIAN, {"k": 3, "noise_std": [1, 2]}, "noise_std has 2 values, but there are 3"),
        (GAUSSIAN, {"noise_std": [1, -2]}, "each of noise_std"),
        (GAUSSIAN, {"model": "gausian"}, "Did you mean 'gaussian'"),
        ("BanditTenArmedGaussian-v0", {"k": 2, "bandits": 3}, "only one"),
        ("Bandit10Linear-v0", {"k": 1_001, "d": 1_000}, "k·d.*1,000,000"),
        ("Bandit10Linear-v0", {"means": [1, 2]}, "depend on the context"),
        ("Bandit10Segments-v0", {"means": [[1, 0]], "segments": 2}, "does not match"),
        ("Bandit10Segments-v0", {"means": [1, 0]}, "lists of"),
        ("Bandit10Duelling-v0", {"preferences": "p.csv"}, "not the text 'p.csv'"),
        ("BanditWheel-v0", {"k": 4}, "5 arms"),
        (BERNOULLI, {"means": [0.5, 1.5]}, "not 1.5"),
        (SWITCHING, {"schedule": [(5, [0.5])]}, "start at 0"),
        (SWITCHING, {"schedule": [(0, [0.5]), (3, [0, 1])]}, "one length"),
    ],
)
def test_bad_arguments(env_id, kwargs, message):
    with pytest.raises(ValueError, match=message):
        gym.make(env_id, **kwargs)


@every_env
@given(data=st.data())
def test_extreme_arguments_give_finite_numbers_or_a_clear_error(env_id, data):
    numbers = st.sampled_from([0, 1, 1e-300, 1e100, -1e100, 1e308, math.nan]) | st.floats()
    own = dict.fromkeys(model_arguments(gym.spec(env_id).kwargs["model"]), numbers)
    means = st.lists(numbers, min_size=1, max_size=3)
    kwargs = data.draw(st.fixed_dictionaries({}, optional=own | {"means": means}))
    try:
        env = started(env_id, **kwargs).unwrapped
    except ValueError as error:
        assert any(name in str(error) for name in [*kwargs, "size"])
        return
    for _ in range(5):
        _, reward, _, _, info = pull(env, 0)
        assert math.isfinite(reward) and 0 <= info["regret"] < math.inf


def test_rendering_shows_means_and_pulls():
    env = started(GAUSSIAN, means=[0.25, -3], arm_names=["$x_", "b"], render_mode="ansi")
    rewards(env, 1, 7)
    assert env.render().split() == ["arm", "mean", "pulls", "$x_", "0.25", "0", "b", "-3", "7"]
    env = started(GAUSSIAN, k=2, arm_names=["$x_$", "b"], render_mode="rgb_array")
    before = env.render()
    env.step(1)
    assert before.shape[2] == 3 and (env.render() != before).any()


@pytest.mark.parametrize(
    ("mode", "expected"), [("summary", [1, 2, 0.5, -2]), ("last", [1, 0, 0.5])]
)
def test_history(mode, expected):
    env = HistoryObservation(gym.make(GAUSSIAN, means=[0.5, -2], noise_std=0), mode)
    sb3_check_env(env)
    env.reset(seed=0)
    assert [env.step(arm)[0] for arm in (1, 1, 0)][-1].tolist() == expected
    assert not env.reset()[0].any()


@pytest.mark.parametrize("env_id", [GAUSSIAN, "Bandit10Linear-v0", "Bandit10Sleeping-v0"])
def test_an_unseeded_episode_can_be_repeated_from_its_seed(env_id):
    def episode(seed):
        obs, info = env.reset(seed=seed)
        return repr([obs, info, *(env.step(0) for _ in range(5))])

    env = gym.make(env_id)
    assert episode(None) == episode(env.unwrapped.np_random_seed)
