import random
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import cloudpickle
import gymnasium as gym
import numpy as np
import pytest
import torch
from gymnasium import spaces
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx
from sb3_contrib import QRDQN, TRPO, RecurrentPPO
from stable_baselines3 import A2C, PPO, SAC
from stable_baselines3.common.callbacks import EvalCallback
from stable_baselines3.common.env_util import make_vec_env
from stable_baselines3.common.evaluation import evaluate_policy
from stable_baselines3.common.utils import LinearSchedule
from stable_baselines3.common.vec_env import SubprocVecEnv, VecNormalize
from support import AGENT_NAMES, BERNOULLI, DRIFTING, GAUSSIAN, assert_same_numbers, new_agent

from bandit_agents import SB3Agent, check_agent, duelling
from bandit_common.global_state import seeded_globals
from gym_bandits import SB3Learner, compare, play, sb3_preset
from gym_bandits.engines.gym_problem import GymProblem
from gym_bandits.engines.learners.run import Run

SEGMENTS, LINEAR = "Bandit10Segments-v0", "Bandit10Linear-v0"
SMALL_LSTM = {"policy_kwargs": {"lstm_hidden_size": 4, "net_arch": []}}


def actions_of(learner, steps=30, seed=0):
    actions, problem = [], GymProblem(gym.make(GAUSSIAN), seed)
    learner.run(Run(problem, steps, seed, lambda arm, *_: actions.append(arm)), steps)
    return actions


@pytest.mark.parametrize("env_id", [GAUSSIAN, BERNOULLI, DRIFTING])
@pytest.mark.filterwarnings("error::UserWarning")
def test_sb3s_tools_see_one_problem(env_id):
    def envs():
        return VecNormalize(make_vec_env(env_id, 2, env_kwargs={"max_episode_steps": 20}))

    training, evaluation = envs(), envs()
    assert np.array_equal(*training.get_attr("means"))
    callback = EvalCallback(evaluation, eval_freq=16, n_eval_episodes=2, verbose=0)
    PPO("MlpPolicy", training, seed=0, **sb3_preset("ppo")).learn(64, callback)
    assert np.isfinite(callback.best_mean_reward)


def test_subprocess_workers():
    envs = make_vec_env("gym_bandits:Bandit10-v0", 2, vec_env_cls=SubprocVecEnv)
    envs.reset()
    infos = envs.step(np.array([3, 3]))[3]
    envs.close()
    assert infos[0]["regret"] == infos[1]["regret"]


@pytest.mark.parametrize("name", [name for name in AGENT_NAMES if name not in duelling.AGENTS])
def test_evaluate_policy_accepts_our_agents(name):
    kwargs = {"means": [0, 1], "max_episode_steps": 10}
    agent = new_agent(name, k=2)
    play(gym.make(BERNOULLI, **kwargs), agent, steps=100, seed=0)
    assert evaluate_policy(agent, make_vec_env(BERNOULLI, 2, env_kwargs=kwargs))[0] == 10


def test_a_trained_model_is_an_agent():
    env = gym.make(BERNOULLI, means=[0, 1, 0])
    model = PPO("MlpPolicy", env, seed=0, **sb3_preset("ppo")).learn(100)
    assert play(env, SB3Agent(model), steps=20).regret[-1] == 0
    check_agent(SB3Agent(model, deterministic=False))


def test_sb3_makes_the_same_pulls_on_the_same_problems_and_noise():
    agents = ["random", "ppo", "a2c", "dqn", "ppo:preset=sb3"]
    options = {"runs": 2, "steps": 101, "env_kwargs": {"max_episode_steps": 30}, "workers": 1}
    torch_state = torch.get_rng_state()
    baseline, *learners = compare(DRIFTING, agents, engine="python", **options).values()
    assert torch.equal(torch_state, torch.get_rng_state())
    for r in learners:
        assert r.pulls.sum() == 101
        assert r.total_reward + r.final_regret == approx(
            baseline.total_reward + baseline.final_regret
        )


def test_presets_learn():
    result = compare(GAUSSIAN, ["ppo", "a2c", "dqn"], runs=3, steps=400, seed=7, workers=1)
    for r in result.values():
        assert np.median(r.final_regret) < 240  # a random agent has 616


def test_fewer_runs_by_default_and_it_says_so():
    result = compare(GAUSSIAN, ["a2c", "greedy"], steps=3, workers=1, engine="python")
    assert len(result["greedy"].final_regret) == 20 and "a learner" in result.notes[0]


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ("ppo:n_step=4", "Did you mean 'n_steps'"),
        ("a2c:learning_rate=-1", "SB3 refuses"),
        ("dqn:preset=x", "bandit, sb3"),
    ],
)
def test_bad_arguments(spec, message):
    with pytest.raises(ValueError, match=message):
        compare(GAUSSIAN, [spec])


def test_a_missing_sb3_is_explained(monkeypatch):
    monkeypatch.setitem(sys.modules, "stable_baselines3", None)
    with pytest.raises(ModuleNotFoundError, match="sb3 extra"):
        compare(GAUSSIAN, ["ppo"])


def test_a_trained_model_on_new_problems_must_be_asked_for():
    agent = SB3Agent(PPO("MlpPolicy", gym.make(GAUSSIAN), device="cpu"))
    with pytest.raises(ValueError, match="problem_seed=0 to score it on the problem"):
        compare(GAUSSIAN, [agent], runs=2, steps=2)
    for asked in ({"problem_seed": 0}, {"resample": True}):
        assert compare(GAUSSIAN, [agent], runs=2, steps=2, env_kwargs=asked).notes == []


def test_sb3_objects_in_the_wrong_place():
    env = gym.make(GAUSSIAN)
    model = PPO("MlpPolicy", env, device="cpu")
    with pytest.raises(ValueError, match=r"SB3Agent\(model\)"):
        play(env, model)
    with pytest.raises(ValueError, match="not a DummyVecEnv"):
        play(model.env, SB3Agent(model))
    with pytest.raises(ValueError, match="by its spec: ppo"):
        compare(GAUSSIAN, [PPO])


def test_released_specs_keep_their_numbers_and_their_text():
    # Recorded with version 0.1.0.
    expected = {
        "ppo": [133.84330638483388, 56.3661272827016],
        "a2c": [165.14023698496817, 64.6620550405403],
        "dqn": [92.68384244279319, 123.20631816267306],
        "ppo:preset=sb3": [288.72766447360465, 246.35060965704133],
    }
    options = {"runs": 2, "steps": 150, "env_kwargs": {"max_episode_steps": 60}, "workers": 1}
    for label, r in compare(GAUSSIAN, list(expected), seed=0, **options).items():
        assert r.final_regret == approx(expected[label])
    changed = {"net_arch": [4, 4], "policy_kwargs": {"ortho_init": False}}
    assert repr(SB3Learner.from_spec("ppo", {"preset": "sb3"}, False)) == "PPO()"
    assert repr(SB3Learner.from_spec("a2c", changed, False)) == (
        "A2C(gamma=0.0, net_arch=[4,  4], learning_rate=0.03, policy_kwargs={'ortho_init': False})"
    )


@pytest.mark.parametrize("env_id", [DRIFTING, LINEAR])
def test_sb3_contrib_meets_the_same_problems_and_noise(env_id):
    agents = {
        "random": "random",
        "trpo": SB3Learner(TRPO, n_steps=16, batch_size=16, net_arch=[]),
        "qr": SB3Learner(QRDQN, "MlpPolicy", learning_rate=0.03, learning_starts=9, net_arch=[]),
        "lstm": SB3Learner(RecurrentPPO, "MlpLstmPolicy", n_steps=16, batch_size=16, **SMALL_LSTM),
    }
    options = {"runs": 2, "steps": 37, "env_kwargs": {"max_episode_steps": 10}, "workers": 1}
    options["engine"] = "python"  # nothing to compile
    baseline, *learners = compare(env_id, agents, **options).values()
    for r in learners:
        assert r.pulls.sum() == approx(37)
        # Reward plus regret is the best means plus the noise, whichever arms were pulled.
        assert r.total_reward + r.final_regret == approx(
            baseline.total_reward + baseline.final_regret
        )


def test_a_subclass_and_a_lambda_cross_to_workers():
    class Hasty(A2C):
        def __init__(self, *args, haste=1, **kwargs):
            super().__init__(*args, n_steps=6 // haste, **kwargs)

    agents = [SB3Learner(Hasty, haste=2, learning_rate=lambda left: 0.1 * left, net_arch=[])]
    [together], [alone] = (
        compare(GAUSSIAN, agents, runs=3, steps=30, workers=workers).values() for workers in (2, 1)
    )
    assert_same_numbers(together, alone)


class Endless:
    """Takes no seed and no callback, uses every global generator, and swallows errors."""

    def __init__(self, policy, env):
        self.env = env

    def learn(self, total_timesteps):
        self.env.reset()
        for _ in range(10 * total_timesteps):
            draws = random.randrange(10), np.random.randint(10), int(torch.randint(10, ()))  # noqa: NPY002
            try:
                self.env.step((sum(draws) + self.env.action_space.sample()) % 10)
            except Exception:
                raise AssertionError("it could have carried on") from None


def global_states():
    return random.getstate(), np.random.get_state()[1].tolist(), torch.get_rng_state().tolist()  # noqa: NPY002


@settings(max_examples=10)
@given(st.integers(1, 40), st.integers(0, 2**31 - 1), st.integers(2, 9))
def test_exactly_so_many_pulls_from_the_seed_alone(steps, seed, rollout):
    for learner in (SB3Learner(Endless), SB3Learner(A2C, n_steps=rollout, net_arch=[])):
        before, threads = global_states(), torch.get_num_threads()
        first = actions_of(learner, steps, seed)
        assert (global_states(), torch.get_num_threads()) == (before, threads)
        random.random(), np.random.random(), torch.rand(1)  # noqa: NPY002
        assert len(first) == steps and actions_of(learner, steps, seed) == first


def test_seeds_differ_and_threads_take_turns():
    run = partial(actions_of, SB3Learner(Endless), 300)
    with ThreadPoolExecutor(3) as pool:
        found = list(pool.map(run, range(3)))
    assert found == [run(seed) for seed in range(3)] and found[0] != found[1]


def test_seeded_globals_nest_and_survive_an_error():
    before = global_states()
    with pytest.raises(KeyError), seeded_globals(1):
        with seeded_globals(2**40):
            random.random()
        assert random.random() == random.Random(1).random()
        assert np.random.random() == np.random.RandomState(1).random()  # noqa: NPY002
        raise KeyError
    assert global_states() == before


def test_a_learner_that_stops_early_is_an_error():
    class Lazy(A2C):
        def learn(self, total_timesteps, **kwargs):
            return super().learn(5, **kwargs)

    with pytest.raises(ValueError, match=r"Lazy\(.*\) stopped after 5 of 30 pulls"):
        compare(GAUSSIAN, [SB3Learner(Lazy)], runs=2, steps=30, workers=1)


def test_arguments_are_neither_changed_nor_shared():
    seen = []

    class Greedy(A2C):
        def __init__(self, policy, env, hoard, **kwargs):
            super().__init__(policy, env, **kwargs)
            seen.append(list(hoard))
            hoard.append("taken")

    hoard, policy_kwargs = [], {"net_arch": []}
    learner = SB3Learner(Greedy, hoard=hoard, policy_kwargs=policy_kwargs)
    text = repr(learner)
    hoard.append("later")
    actions_of(learner, 2), actions_of(learner, 2)
    assert seen == [[], []] and hoard == ["later"] and repr(learner) == text
    assert policy_kwargs == {"net_arch": []}  # A2C writes its optimiser into this


def linear(start):
    return lambda left: start * left


def test_the_text_tells_settings_apart_and_is_the_same_in_another_process(tmp_path):
    rates = [0.1, 0.2, linear(0.1), linear(0.2), lambda left: left, lambda left: left / 2]
    rates += [LinearSchedule(1, 0, 1), LinearSchedule(1, 0, 0.5), partial(min, 1), partial(min, 2)]
    learners = [SB3Learner(PPO, learning_rate=rate) for rate in rates]
    learners += [SB3Learner(PPO), SB3Learner(A2C), SB3Learner(PPO, "CnnPolicy")]
    for activation in (torch.nn.ReLU, torch.nn.Tanh):
        learners.append(SB3Learner(PPO, policy_kwargs={"activation_fn": activation}))
    texts = [repr(learner) for learner in learners]
    assert len(set(texts)) == len(texts) and "0x" not in "".join(texts)
    assert texts[0] == "PPO('MlpPolicy', learning_rate=0.1)"
    assert repr(SB3Learner(PPO, gamma=0, n_steps=8)) == repr(SB3Learner(PPO, n_steps=8, gamma=0))
    (tmp_path / "learners").write_bytes(cloudpickle.dumps(learners))
    code = "import pickle; print(*pickle.load(open('learners', 'rb')), sep='\\n')"
    path = f"import sys; sys.path[:0] = {sys.path!r}; "
    other = subprocess.run([sys.executable, "-c", path + code], capture_output=True, text=True)
    assert other.stdout.splitlines() == texts, other.stderr


def test_a_checkpoint_notices_other_settings_and_edited_code():
    def learner(bonus, rate=0.1):
        class Mine(A2C):
            def train(self):
                self.rollout_buffer.advantages += bonus
                super().train()

        return {"mine": SB3Learner(Mine, learning_rate=rate, net_arch=[])}

    run = partial(compare, GAUSSIAN, runs=2, steps=6, workers=1, checkpoint="kept")
    assert_same_numbers(run(learner(0))["mine"], run(learner(0))["mine"])
    for changed in (learner(1), learner(0, rate=0.2)):
        with pytest.raises(ValueError, match="different set-up"):
            run(changed)


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: SB3Learner("ppo"), "a class with a learn method"),
        (lambda: SB3Learner(PPO("MlpPolicy", GAUSSIAN)), "SB3Agent"),
        (lambda: SB3Learner(RecurrentPPO), "Did you mean 'MlpLstmPolicy'"),
        (lambda: SB3Learner(QRDQN, learning_rat=0.1), "Did you mean 'learning_rate'"),
        (lambda: SB3Learner(PPO, seed=1), "cannot be given seed"),
        (lambda: SB3Learner(TRPO, n_steps=1), "SB3 refuses TRPO.*n_steps"),
        (lambda: SB3Learner(SAC), "SB3 refuses SAC.*Discrete"),
    ],
)
def test_bad_learners(build, message):
    with pytest.raises(ValueError, match=message):
        compare(GAUSSIAN, [build()], runs=2, steps=5, workers=1)


def test_no_temporary_folder_is_left(tmp_path, monkeypatch, capsys):
    actions_of(SB3Learner(A2C), 1)  # torch makes a folder for its own cache, once
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    compare(GAUSSIAN, ["ppo", "a2c", "dqn"], runs=2, steps=10, workers=1)
    assert capsys.readouterr().out == ""
    actions_of(SB3Learner(PPO, n_steps=8, batch_size=8, verbose=1))
    assert "total_timesteps" in capsys.readouterr().out
    assert list(tmp_path.iterdir()) == []


class Foreign(gym.Env):
    action_space = spaces.Discrete(2, start=5)

    def __init__(self, observation_space):
        self.observation_space = observation_space

    def reset(self, *, seed=None, options=None):
        return self.observation_space.sample(), {}

    def step(self, action):
        assert action in (5, 6)
        return self.observation_space.sample(), float(action == 6), False, False, {}


@pytest.mark.parametrize(
    ("space", "policy"),
    [
        (spaces.Discrete(3), "MlpPolicy"),
        (spaces.Discrete(3, start=-1), "MlpPolicy"),
        (spaces.MultiDiscrete([2, 3], start=[4, 4]), "MlpPolicy"),
        (spaces.Box(0, 1, ()), "MlpPolicy"),
        (spaces.Tuple([spaces.Discrete(2), spaces.Box(0, 1)]), "MlpPolicy"),
        (spaces.Dict(a=spaces.Discrete(2), b=spaces.Box(0, 1)), "MlpPolicy"),
        (spaces.Dict(a=spaces.Discrete(2), b=spaces.Box(0, 1)), "MultiInputPolicy"),
    ],
    ids=str,
)
def test_spaces_that_sb3_alone_would_refuse_or_misread(space, policy):
    learner = SB3Learner(A2C, policy, net_arch=[])
    [r] = compare(Foreign(space), [learner], runs=1, steps=20, workers=1).values()
    assert 0 < r.pulls[1] == r.total_reward[0] < 20


def test_a_learner_can_duel():
    result = compare("Bandit10Duelling-v0", ["a2c"], runs=1, steps=6, workers=1)
    assert result["a2c"].final_regret > 0 and "maximises reward" in result.notes[0]


def test_the_preset_follows_the_problem_unless_one_is_named():
    def text(env_id, spec):
        return compare(env_id, [spec], runs=2, steps=1, workers=1)[spec].agent

    assert text(SEGMENTS, "a2c") == text(GAUSSIAN, "a2c:preset=contexts") != text(GAUSSIAN, "a2c")
    assert text(SEGMENTS, "a2c:preset=bandit") == text(GAUSSIAN, "a2c")
    assert sb3_preset("dqn", "sb3") == {}
    sb3_preset("ppo", "contexts")["policy_kwargs"]["net_arch"].append(64)
    assert sb3_preset("ppo", "contexts")["policy_kwargs"] == {"net_arch": []}


def test_context_presets_beat_the_best_that_a_blind_agent_could_do():
    means = np.random.default_rng(0).random((4, 10))
    steps = 2_000
    blind = steps * (means.max(axis=1).mean() - means.mean(axis=0).max())
    options = {"runs": 1, "steps": steps, "env_kwargs": {"means": means}, "workers": 1}
    for r in compare(SEGMENTS, ["ppo", "a2c", "dqn"], **options).values():
        assert r.final_regret[0] < blind


def test_context_presets_learn_a_linear_problem():
    result = compare(LINEAR, ["random", "ppo", "a2c", "dqn"], runs=1, workers=1, engine="python")
    baseline, *learners = result.values()
    for r in learners:
        assert np.all(r.final_regret < 0.6 * baseline.final_regret)
