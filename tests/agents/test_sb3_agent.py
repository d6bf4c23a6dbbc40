import copy
import threading
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import gymnasium as gym
import numpy as np
import pytest
import torch
from gymnasium import spaces
from pytest import approx
from sb3_contrib import QRDQN, MaskablePPO, RecurrentPPO
from sb3_contrib.common.maskable.evaluation import evaluate_policy
from stable_baselines3 import DQN, PPO
from stable_baselines3.common.env_util import make_vec_env
from stable_baselines3.common.vec_env import VecNormalize

from bandit_agents import UCB1, SB3Agent, check_agent
from gym_bandits import compare, play

LINEAR = "Bandit10Linear-v0"
CONTEXTS = np.random.default_rng(0).normal(size=(30, 10)).astype(np.float32)


@pytest.fixture(autouse=True)
def one_thread():
    """On busy cores, torch's threads spend many seconds waiting for each other."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    yield
    torch.set_num_threads(threads)


def opinionated(algorithm, env, policy="MlpPolicy", **policy_kwargs):
    """Large random weights give a policy that depends on all it sees, with no training."""
    policy_kwargs["net_arch"] = []
    model = algorithm(policy, env, seed=0, device="cpu", policy_kwargs=policy_kwargs)
    for weights in model.policy.parameters():
        torch.nn.init.normal_(weights)
    return model


def recurrent(env):
    model = opinionated(RecurrentPPO, env, "MlpLstmPolicy", lstm_hidden_size=8)
    model.policy.lstm_actor.bias_ih_l0.data[8:16] = 10  # the forget gates: a long memory
    return model


def showing(space):
    return gym.wrappers.TransformObservation(
        gym.make("Bandit10-v0"), lambda _: space.sample(), space
    )


def sb3s_actions(model, observations):
    state, actions = None, []
    for obs in observations:
        action, state = model.predict(obs, state, deterministic=True)
        actions.append(int(action))
    return actions


def test_a_recurrent_policy_remembers_until_an_episode_starts(short_checks):
    model = recurrent(gym.make(LINEAR))
    expected = sb3s_actions(model, CONTEXTS)
    assert expected != [sb3s_actions(model, [x])[0] for x in CONTEXTS]
    agent = SB3Agent(model)
    for restart in (agent.start_episode, agent.reset, agent.reset):
        assert [agent.act(x) for x in CONTEXTS] == expected
        restart()
    check_agent(SB3Agent(recurrent(gym.make("Bandit10-v0")), deterministic=False))


class SameEpisodes(gym.ObservationWrapper):
    """Shows the first ten CONTEXTS in each episode."""

    def __init__(self):
        super().__init__(gym.make(LINEAR, problem_seed=0, max_episode_steps=10))

    def observation(self, _):
        return CONTEXTS[self.get_wrapper_attr("_elapsed_steps")]


def test_play_and_compare_start_episodes():
    model = recurrent(SameEpisodes())
    expected = sb3s_actions(model, CONTEXTS[:10]) * 3
    assert sorted(expected) != sorted(sb3s_actions(model, [*CONTEXTS[:10]] * 3))
    assert play(SameEpisodes(), SB3Agent(model), steps=30).actions.tolist() == expected
    result = compare(SameEpisodes(), {"lstm": SB3Agent(model)}, runs=2, steps=30, workers=1)
    assert result["lstm"].pulls == approx(np.bincount(expected, minlength=10))


def test_sampling_carries_the_same_memory_as_predict():
    model = recurrent(gym.make(LINEAR))
    agent, likeliest = SB3Agent(model, deterministic=False, seed=0), []
    for x in CONTEXTS:
        likeliest.append(agent.action_probabilities(x).argmax())
        agent.act(x)
    assert likeliest == sb3s_actions(model, CONTEXTS)


def test_probabilities_are_the_softmax_and_the_agent_draws_from_them():
    model = opinionated(PPO, gym.make(LINEAR))
    layer, x = model.policy.action_net, CONTEXTS[0] / 4
    weights = np.exp(layer.weight.detach().numpy() @ x + layer.bias.detach().numpy())
    chances, draws = weights / weights.sum(), 1_000
    agent, torch_state = SB3Agent(model, deterministic=False, seed=0), torch.get_rng_state()
    assert agent.action_probabilities(x) == approx(chances, rel=1e-5)
    shares = np.bincount([agent.act(x) for _ in range(draws)], minlength=10) / draws
    assert np.all(abs(shares - chances) <= 4 * np.sqrt(chances * (1 - chances) / draws))
    assert torch.equal(torch_state, torch.get_rng_state())
    assert SB3Agent(model).action_probabilities(x).tolist() == np.eye(10)[chances.argmax()].tolist()


def test_asking_for_probabilities_changes_nothing():
    agent = SB3Agent(recurrent(gym.make(LINEAR)), deterministic=False, seed=0)
    twin = copy.deepcopy(agent)
    assert twin.policy is agent.policy
    for x in CONTEXTS:
        agent.action_probabilities(-x)
        assert agent.act(x) == twin.act(x)


def linear_scores(model, x):
    layer = model.policy.q_net.q_net[0] if isinstance(model, DQN) else model.policy.action_net
    return layer.weight.detach().numpy() @ x + layer.bias.detach().numpy()


@pytest.mark.parametrize("algorithm", [MaskablePPO, PPO, DQN])
def test_any_policy_keeps_to_a_mask(algorithm):
    model, luck = opinionated(algorithm, gym.make(LINEAR)), np.random.default_rng(0)
    greedy, sampling = SB3Agent(model), SB3Agent(model, deterministic=False, seed=0)
    for x in CONTEXTS[:10]:
        mask = luck.permutation(10) < 4
        scores = np.where(mask, linear_scores(model, x), -np.inf)
        weights = scores == scores.max() if algorithm is DQN else np.exp(scores)
        assert greedy.act(x, available=mask) == scores.argmax()
        assert greedy.rank(x, n=3, available=mask) == np.argsort(-scores)[:3].tolist()
        action, chance = sampling.decide(x, available=mask)
        assert mask[action] and chance == approx(weights[action] / weights.sum(), rel=1e-4)
        if algorithm is MaskablePPO:
            assert model.predict(x, deterministic=True, action_masks=mask)[0] == scores.argmax()


@pytest.mark.parametrize("algorithm", [MaskablePPO, DQN])
def test_a_trained_model_gets_the_mask_of_an_environment(algorithm, short_checks):
    def sleeping():
        return gym.make("Bandit10Sleeping-v0", problem_seed=0)

    agent = SB3Agent(opinionated(algorithm, sleeping()))
    check_agent(agent, masks=True, slates=True)
    found = compare(sleeping(), {"model": agent}, runs=2, steps=30, workers=1)["model"]
    assert 0.2 < found.pulls[agent.act()] / 30 < 0.8  # its favourite is awake half the time


def test_a_q_network_is_always_greedy():
    model = opinionated(QRDQN, gym.make(LINEAR), n_quantiles=3)
    agent = SB3Agent(model, deterministic=False)
    assert [agent.act(x) for x in CONTEXTS] == sb3s_actions(model, CONTEXTS)
    assert agent.action_probabilities(CONTEXTS[0]).max() == 1


@pytest.mark.parametrize("deterministic", [True, False])
@pytest.mark.parametrize(
    "space",
    [spaces.Discrete(5), spaces.MultiDiscrete([2, 3]), spaces.Dict(a=spaces.Discrete(5))],
    ids=str,
)
def test_other_observation_spaces(space, deterministic):
    policy = "MultiInputPolicy" if isinstance(space, spaces.Dict) else "MlpPolicy"
    model = opinionated(PPO, showing(space), policy)
    agent = SB3Agent(model, deterministic)
    space.seed(0)
    seen = [space.sample() for _ in range(10)]
    assert [agent.action_probabilities(obs).argmax() for obs in seen] == sb3s_actions(model, seen)
    assert len(play(showing(space), agent, steps=5).actions) == 5


def test_observations_are_scaled_as_in_training():
    envs = VecNormalize(make_vec_env(LINEAR), clip_obs=3)
    envs.obs_rms.update(CONTEXTS * np.linspace(0.1, 2, 10) + 1)
    model = opinionated(PPO, envs)
    expected = sb3s_actions(model, envs.normalize_obs(CONTEXTS))
    agent = SB3Agent(model)
    envs.obs_rms.update(CONTEXTS * 100)
    agent.reset()
    assert [agent.act(x) for x in CONTEXTS] == expected
    unscaled = [SB3Agent(model.policy).act(x) for x in CONTEXTS]
    assert unscaled == sb3s_actions(model, CONTEXTS) != expected


@pytest.mark.parametrize(
    ("space", "bad"),
    [
        (spaces.Box(-9, 9, (2,)), [None, [1], [1, np.nan], np.ones((2, 2)), "ab"]),
        (spaces.Box(-9, 9, (1,)), [None]),
        (spaces.Discrete(3), [None, 3, -1, 0.5]),
    ],
    ids=str,
)
def test_a_bad_observation_is_refused_and_changes_nothing(space, bad):
    agent = SB3Agent(recurrent(showing(space)), deterministic=False, seed=0)
    twin, good = copy.deepcopy(agent), space.sample()
    for obs in bad:
        with pytest.raises(ValueError, match="observation"):
            agent.act(obs)
    assert [agent.act(good) for _ in range(10)] == [twin.act(good) for _ in range(10)]


def test_copies_in_threads_do_not_mix_their_observations():
    agent = SB3Agent(opinionated(PPO, gym.make(LINEAR)), deterministic=False)

    def chances(x):
        twin = copy.deepcopy(agent)
        return {tuple(twin.action_probabilities(x)) for _ in range(100)}

    with ThreadPoolExecutor(4) as pool:
        assert [len(found) for found in pool.map(chances, CONTEXTS[:4])] == [1] * 4


def test_an_edit_to_deterministic_survives_a_reset():
    agent = SB3Agent(opinionated(PPO, gym.make(LINEAR)))
    agent.deterministic = False
    agent.reset(0)
    assert agent.action_probabilities(CONTEXTS[0]).max() < 1


def test_only_discrete_actions_will_do():
    with pytest.raises(ValueError, match="discrete actions"):
        SB3Agent(PPO("MlpPolicy", gym.make("Bandit10Duelling-v0"), device="cpu"))


def test_a_model_that_cannot_be_copied_can_be_compared():
    model = opinionated(PPO, gym.make(LINEAR))
    model.lock = threading.Lock()
    agent = SB3Agent(model)
    agent.deterministic = False
    result = compare(LINEAR, {"ppo": agent}, runs=2, steps=5, env_kwargs={"resample": True})
    assert result["ppo"].agent == "SB3Agent(ActorCriticPolicy, deterministic=False)"


def test_it_recommends_for_a_context():
    model = opinionated(PPO, gym.make(LINEAR))
    agent = SB3Agent(model, deterministic=False)
    assert [agent.recommend(x) for x in CONTEXTS] == sb3s_actions(model, CONTEXTS)
    with pytest.raises(ValueError, match="reads its observation"):
        agent.recommend()


@pytest.mark.parametrize("deterministic", [True, False])
@pytest.mark.parametrize("algorithm", [MaskablePPO, PPO, DQN, QRDQN, RecurrentPPO, None])
def test_the_maskable_evaluate_policy_never_sees_a_forbidden_pull(algorithm, deterministic):
    """An available arm pays 1, and another nothing."""
    problem = {"means": [1] * 4, "awake": 0.4, "max_episode_steps": 10}
    envs = make_vec_env("Bandit10Bernoulli-v0", 2, seed=0, env_kwargs=problem)
    agent = UCB1(4, seed=0)
    if algorithm is not None:
        model = recurrent(envs) if algorithm is RecurrentPPO else opinionated(algorithm, envs)
        agent = SB3Agent(model, seed=0)
    assert evaluate_policy(agent, envs, 4, deterministic) == (10, 0)


@pytest.mark.parametrize("build", [recurrent, partial(opinionated, MaskablePPO)])
def test_predict_with_masks_agrees_with_act(build):
    agent = SB3Agent(build(gym.make(LINEAR)))
    masks, state = np.random.default_rng(0).permuted([[1, 0] * 5] * 30, axis=1), None
    for x, mask in zip(CONTEXTS, masks, strict=True):
        action, state = agent.predict(x, state, deterministic=True, action_masks=mask)
        assert action == agent.recommend(x, available=mask) == agent.act(x, available=mask)
