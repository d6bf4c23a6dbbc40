"""The native vector environment, against `SyncVectorEnv` as the oracle."""

import copy
import pickle
import subprocess
import sys

import gymnasium as gym
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from support import BERNOULLI, DRIFTING, DUELLING, ENV_IDS, GAUSSIAN
from vectors import MODES, N, assert_same, every_mode, holds_objects, pair, play_both

from gym_bandits import BanditVectorEnv, env_from_data, env_from_distributions, env_from_labels
from gym_bandits.engines.compiled import seeding
from gym_bandits.engines.vector import TableVectorEnv

LINEAR, SLEEPING, CASCADE = "Bandit10Linear-v0", "Bandit10Sleeping-v0", "Bandit10Cascade-v0"
both_engines = pytest.mark.parametrize("engine", ["python", "compiled"])
VARIANTS = [
    (GAUSSIAN, {"means": [0, 1, 2], "noise_std": [0, 1, 5]}),
    ("Bandit10Switching-v0", {"switch_rate": 0.3, "problem_seed": 2**64 - 1}),
    (LINEAR, {"k": 3, "d": 2, "drift_std": 0.1, "awake": 0.6, "resample": True}),
    (CASCADE, {"k": 5, "size": 2, "awake": 0.6}),
]


@both_engines
@pytest.mark.parametrize(("env_id", "kwargs"), [(each, {}) for each in ENV_IDS] + VARIANTS)
def test_every_id_gives_the_numbers_of_sync(env_id, kwargs, engine):
    ours, sync = pair(env_id, engine=engine, max_episode_steps=4, **kwargs)
    assert type(ours) is BanditVectorEnv and ours.engine == engine
    for name in ("action_space", "observation_space"):
        assert getattr(ours, name) == getattr(sync, name)
        assert getattr(ours, f"single_{name}") == getattr(sync, f"single_{name}")
    play_both(ours, sync, 12, seed=3)
    if not ours.envs[0].arms.given:
        play_both(*pair(env_id, engine=engine, **kwargs | {"resample": True}), 3, seed=4)


@pytest.mark.parametrize("env_id", [GAUSSIAN, LINEAR])
def test_many_copies_are_seeded_as_a_few_are(env_id):
    ours, sync = pair(env_id, 20, resample=True, max_episode_steps=30)
    assert ours.engine == "compiled"
    play_both(ours, sync, 70, seed=2**63 - 10)
    play_both(ours, sync, 2, seed=2**64 - 10)


@given(st.lists(st.integers(0, 2**64 - 1), min_size=16, max_size=20), st.integers(0, 9))
def test_seeding_is_numpys(seeds, stream):
    for seed, words in zip(seeds, seeding.sfc64_states(seeds, (stream,)), strict=True):
        bits = np.random.SFC64(np.random.SeedSequence(seed, spawn_key=(stream,)))
        assert words.tolist() == bits.state["state"]["state"].tolist()
    for seed, (a, b, c, d) in zip(seeds, seeding.pcg64_states(seeds).tolist(), strict=True):
        assert np.random.PCG64(seed).state["state"] == {"state": b << 64 | a, "inc": d << 64 | c}


def for_each_copy(strategy):
    return st.lists(strategy, min_size=N, max_size=N)


SEEDS = st.none() | st.integers(0, 99) | for_each_copy(st.none() | st.integers(0, 99))
RESETS = st.tuples(SEEDS, st.none() | for_each_copy(st.booleans()).filter(any))


@every_mode
@given(
    case=st.sampled_from([*VARIANTS, (DRIFTING, {}), ("BanditTenArmedGaussian-v0", {})]),
    engine=st.sampled_from(["python", "compiled"]),
    limit=st.integers(1, 4),
    calls=st.lists(st.integers(1, 4) | RESETS, min_size=3, max_size=8),
)
def test_any_calls_in_any_order(mode, case, engine, limit, calls):
    ours, sync = pair(case[0], engine=engine, mode=mode, max_episode_steps=limit, **case[1])
    play_both(ours, sync, 1, seed=0)
    for call in calls:
        if isinstance(call, int):
            play_both(ours, sync, call)
            continue
        seed, mask = call
        options = {} if mask is None or len(MODES) == 1 else {"reset_mask": np.array(mask)}
        assert_same(*(envs.reset(seed=seed, options=dict(options)) for envs in (ours, sync)))


@both_engines
def test_an_unseeded_run_is_new_and_can_be_repeated(engine):
    first, second = (gym.make_vec(LINEAR, N, engine=engine, resample=True) for _ in range(2))
    runs = [(envs.reset(), envs.step([0] * N)) for envs in (first, second)]
    assert len({reward for _, step in runs for reward in step[1]}) == 2 * N
    assert_same(runs[0], (second.reset(seed=first.np_random_seed), second.step([0] * N)))


@pytest.mark.parametrize(("limit", "last"), [(None, 1_000), (7, 7), (-1, None)])
def test_time_limits(limit, last):
    envs = gym.make_vec(GAUSSIAN, 1, max_episode_steps=limit, disable_env_checker=True)
    envs.reset(seed=0)
    assert next((t for t in range(1, 1_010) if envs.step([0])[3][0]), None) == last


@both_engines
@pytest.mark.parametrize(
    ("env_id", "bad"),
    [
        *((SLEEPING, [0, 1, arm]) for arm in (10, -1, 1.5, True, None, "1")),
        *((SLEEPING, np.array([0, 1, arm])) for arm in (10, -1, 2.0)),
        *((SLEEPING, bad) for bad in (0, [0, 1], np.zeros((N, 1), int), np.ones(N, bool))),
        (SLEEPING, np.array([0, 1, 2**64 - 1], np.uint64)),
        *((CASCADE, bad) for bad in (np.zeros((N, 2), int), np.eye(N, dtype=int) * 10, [0, 1, 2])),
        (DUELLING, [[0, 1], [0, 1], [0, -1]]),
    ],
)
def test_a_bad_action_changes_nothing(env_id, bad, engine):
    ours, sync = pair(env_id, engine=engine, max_episode_steps=3)
    play_both(ours, sync, 1, seed=0)
    with pytest.raises(ValueError, match=r"action|slate|duel"):
        ours.step(bad)
    play_both(ours, sync, 4)


@both_engines
def test_actions_of_any_form_and_ignored_ones(engine):
    ours, sync = pair(GAUSSIAN, engine=engine, max_episode_steps=4)
    play_both(ours, sync, 0, seed=0)
    forms = [(1, 2, 3), np.array([3, 2, 1], np.uint8), np.arange(9)[::-3], pd.Series([4, 5, 6])]
    for actions in [*forms, [-1, 99, 0]]:
        assert_same(ours.step(actions), sync.step(actions))


@both_engines
def test_bad_calls_are_refused_and_change_nothing(engine):
    envs = gym.make_vec(GAUSSIAN, 2, engine=engine, max_episode_steps=2, autoreset_mode="Disabled")
    with pytest.raises(gym.error.ResetNeeded):
        envs.step([0, 0])
    with pytest.raises(gym.error.ResetNeeded):
        envs.reset(options={"reset_mask": np.array([True, False])})
    envs.reset(seed=0)
    envs.step([0, 0])
    twin = copy.deepcopy(envs)
    masks = np.zeros(2, bool), np.ones(3, bool), np.ones(2), [True, True]
    options = [{"means": [1]}, *({"reset_mask": mask} for mask in masks)]
    for bad in [{"seed": s} for s in (-1, 0.5, [1], [1, -1])] + [{"options": o} for o in options]:
        with pytest.raises((ValueError, TypeError), match=r"seed|reset_mask"):
            envs.reset(**bad)
    assert_same(envs.step([0, 0]), twin.step([0, 0]))
    envs.reset(options={"reset_mask": np.array([True, False])})
    with pytest.raises(gym.error.ResetNeeded, match="copy 1 has ended"):
        envs.step([0, 0])


@pytest.mark.parametrize(
    "bad", [{"num_envs": 0}, {"max_episode_steps": 0}, {"engine": "c"}, {"autoreset_mode": "next"}]
)
def test_bad_arguments(bad):
    with pytest.raises(ValueError, match=next(iter(bad))):
        BanditVectorEnv(**bad)


def arrays_in(value):
    if isinstance(value, dict | tuple) or holds_objects(value):
        for item in value.values() if isinstance(value, dict) else value:
            yield from arrays_in(item)
    elif isinstance(value, np.ndarray):
        yield value


@every_mode
@pytest.mark.parametrize(("env_id", "kwargs"), VARIANTS)
def test_arrays_are_the_callers_to_keep_and_to_change(env_id, kwargs, mode):
    ours, sync = pair(env_id, engine="compiled", mode=mode, max_episode_steps=2, **kwargs)
    results = play_both(ours, sync, 5, seed=0)
    kept = list(arrays_in((*results, ours.means, ours.action_masks())))
    assert not any(np.shares_memory(a, b) for i, a in enumerate(kept) for b in kept[:i])
    for array in kept:
        array[...] = 1
    play_both(ours, sync, 5)


@both_engines
@pytest.mark.parametrize("clone", [copy.deepcopy, lambda envs: pickle.loads(pickle.dumps(envs))])
@pytest.mark.parametrize(("env_id", "kwargs"), VARIANTS[2:])
def test_a_copy_goes_on_alike_and_apart(env_id, kwargs, clone, engine):
    ours, sync = pair(env_id, engine=engine, max_episode_steps=3, **kwargs)
    play_both(ours, sync, 3, seed=0)
    twin = clone(ours)
    play_both(ours, copy.deepcopy(sync), 5)
    play_both(twin, sync, 5)
    assert twin.engine == engine


@both_engines
@pytest.mark.parametrize(("env_id", "kwargs"), VARIANTS)
def test_looking_at_the_copies_keeps_the_engine(env_id, kwargs, engine):
    ours, sync = pair(env_id, engine=engine, render_mode="ansi", **kwargs)
    play_both(ours, sync, 5, seed=0)
    for name in ("means", "action_masks", "k", "arm_names", "np_random_seed", "render"):
        assert_same(ours.call(name), sync.call(name))
    assert ours.render() == sync.render() and ours.engine == engine
    assert_same(ours.means, np.array(sync.get_attr("means")))
    assert_same(*([rng.bit_generator.state for rng in e.np_random] for e in (ours, sync)))
    with pytest.raises(AttributeError, match="nothing"):
        ours.get_attr("nothing")


@pytest.mark.parametrize(("env_id", "kwargs"), VARIANTS)
def test_copies_that_are_handed_out_can_be_changed(env_id, kwargs, caplog):
    ours, sync = pair(env_id, engine="compiled", max_episode_steps=4, **kwargs)
    play_both(ours, sync, 5, seed=0)
    ours.set_attr("problem_seed", [1, 2, 3])
    for seed, env in enumerate(sync.envs, 1):
        env.unwrapped.problem_seed = seed
    assert ours.engine == "python" and "goes on in Python" in caplog.text
    assert_same(ours.reset(), sync.reset())
    play_both(ours, sync, 6)
    play_both(ours, sync, 2, seed=1)


@pytest.mark.parametrize("engine", ["compiled", "python"])
def test_a_new_time_limit_takes_effect_at_once(engine):
    ours, sync = pair(GAUSSIAN, engine=engine, max_episode_steps=9)
    play_both(ours, sync, 3, seed=0)
    for limits in ([2, 5, 20], 4):
        for envs in (ours, sync):
            envs.set_attr("_max_episode_steps", limits)
        assert ours.get_attr("_max_episode_steps") == sync.get_attr("_max_episode_steps")
        play_both(ours, sync, 12)
    assert ours.engine == engine


@pytest.mark.parametrize(
    ("name", "value"),
    [("noise_std", 0), ("single_pull", True), ("means", 0), ("_max_episode_steps", [1, 0, 1])],
)
def test_a_setting_that_would_be_ignored_is_refused(name, value):
    ours, sync = pair(GAUSSIAN, engine="compiled")
    with pytest.raises(ValueError, match=name):
        ours.set_attr(name, value)
    play_both(ours, sync, 3, seed=0)
    assert ours.engine == "compiled"


def test_what_other_libraries_go_by():
    # TorchRL drops a keyword on these words, and skrl reads the names of the direct bases.
    for make in (gym.make, gym.make_vec):
        with pytest.raises(TypeError, match="unexpected keyword argument 'frameskip'") as raised:
            make(GAUSSIAN, frameskip=1)
        assert isinstance(raised.value, ValueError)
    for cls in (BanditVectorEnv, TableVectorEnv):
        assert gym.vector.VectorEnv in cls.__bases__


def test_an_edit_of_a_model_is_refused():
    for envs in pair(GAUSSIAN, engine="compiled"):
        with pytest.raises(ValueError, match="make the environment with noise_std="):
            envs.get_attr("arms")[1].noise_std = 0.0


WRAPPERS = gym.wrappers.vector


@pytest.mark.parametrize(
    "wrap",
    [
        WRAPPERS.RecordEpisodeStatistics,
        WRAPPERS.NormalizeObservation,
        WRAPPERS.NormalizeReward,
        WRAPPERS.FlattenObservation,
        WRAPPERS.DictInfoToList,
        lambda envs: WRAPPERS.ClipReward(envs, -1, 1),
    ],
)
def test_gymnasiums_vector_wrappers(wrap):
    ours, sync = map(wrap, pair("Bandit10Features-v0", 8, max_episode_steps=3))
    play_both(ours, sync, 9, seed=0, ignore={"t"})
    ours.close()
    assert ours.closed


@pytest.mark.parametrize(
    ("make", "engine"),
    [
        (lambda: env_from_labels(np.arange(14).reshape(7, 2), np.arange(7) % 3), "compiled"),
        (lambda: env_from_data(table(np.arange(400) % 3 == 0)), "compiled"),
        (lambda: env_from_data(table(np.arange(400) % 7 / 2)), "compiled"),
        (lambda: env_from_distributions([stats.poisson(2), stats.norm()]), "python"),
    ],
)
@pytest.mark.filterwarnings("ignore:the data are too thin")
def test_the_specs_of_built_environments(make, engine):
    ours, sync = pair(make().spec, 8)
    assert isinstance(ours, BanditVectorEnv) and ours.engine == engine
    assert ours.metadata == sync.metadata | {"autoreset_mode": ours.autoreset_mode}
    play_both(ours, sync, 18, seed=0)


def table(rewards):
    return pd.DataFrame({"arm": ["a", "b"] * 200, "reward": rewards * 1})


def test_its_spec_makes_it_again():
    ours, sync = pair(BERNOULLI, k=3, max_episode_steps=2)
    play_both(gym.make_vec(ours.spec), sync, 5, seed=0)


def test_a_few_copies_need_no_compiler():
    code = (
        "import sys, gymnasium; gymnasium.make_vec('gym_bandits:Bandit10-v0', 4).reset();"
        "assert 'numba' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", code], check=True)
