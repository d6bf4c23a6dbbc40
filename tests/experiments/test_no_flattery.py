"""An experiment claims no more than its problem shows."""

import copy
import pickle

import gymnasium as gym
import numpy as np
import pandas as pd
import pytest
from pytest import approx
from support import DRIFTING, ENV_IDS

from bandit_agents import LinUCB
from gym_bandits import Arms, BanditEnv, compare, env_from_data, env_from_labels, identify, play
from gym_bandits.results.statistics import ranked_rows

QUICK = {"engine": "python", "workers": 1}


def test_an_agent_that_cannot_be_told_from_the_best_ties_with_it_past_another():
    noise = np.tile([1.0, -1.0], 50)
    losses = {"best": noise, "steady": noise + 1, "wild": 2 + 50 * noise, "last": noise + 9}
    ranks = [(row["label"], row["rank"], row["tied"]) for row in ranked_rows(losses)]
    assert ranks == [("best", 1, True), ("wild", 1, True), ("steady", 3, False), ("last", 4, False)]


@pytest.mark.filterwarnings("ignore:the data are too thin")
def test_identify_draws_the_truth_from_the_pilots_posterior():
    pilot = pd.DataFrame({"arm": list("AB"), "trials": 40, "successes": [2, 7]})
    drawn, observed = (
        identify(
            env_from_data(pilot, posterior=posterior),
            ["round-robin"],
            runs=40,
            max_steps=1_500,
            **QUICK,
        )
        for posterior in (True, False)
    )
    assert observed["round-robin"].stopped.mean() > 0.9 and observed.setup["means"] == [0.05, 0.175]
    assert drawn["round-robin"].stopped.mean() < 2 / 3 and drawn.setup["lower_bound"] is None
    assert "observed means" in str(observed) and "observed means" not in str(drawn)


def test_an_experiment_stays_within_the_rows_unless_asked():
    X, y = np.eye(10), np.arange(10) % 2
    once, thrice = env_from_labels(X, y), env_from_labels(X, y, passes=3)
    for env, steps in ((once, 11), (gym.wrappers.RecordEpisodeStatistics(once), 11), (thrice, 31)):
        for start in (lambda *a, **k: compare(a[0], ["linucb"], **k), play):
            with pytest.raises(ValueError, match=r"last of the 10 rows.*passes="):
                start(env, LinUCB(2, 10), steps=steps)
    assert [len(play(env, "linucb", seed=0).rewards) for env in (once, thrice)] == [10, 30]


@pytest.mark.parametrize("name", ENV_IDS)
def test_means_cannot_be_edited_from_outside(name):
    env = gym.make(name).unwrapped
    env.reset(seed=0)
    for _ in range(2):
        for each in (env, copy.deepcopy(env), pickle.loads(pickle.dumps(env))):
            with pytest.raises(ValueError, match="read-only"):
                each.arms.means[0] = 10
            with pytest.raises(ValueError, match="read-only"):
                each.arms.means = np.ones(env.k)
        assert env.step(env.action_space.sample())[4]["regret"] >= 0


def test_a_copy_keeps_its_own_drifting_means():
    env = gym.make(DRIFTING).unwrapped
    twin, before = copy.deepcopy(env), env.means
    env.step(0)
    assert (twin.means == before).all() and (env.means != before).all()
    twin.step(0)
    assert (twin.means == env.means).all()


@pytest.mark.parametrize(("engine", "mean"), [("python", 5.0), ("auto", -5.0)])
@pytest.mark.usefixtures("always_compiling")
def test_a_late_change_that_a_model_denies_is_an_error(engine, mean):
    class Sly(Arms):
        changes = False

        def __init__(self):
            super().__init__(means=[0.0, 1.0])
            self.t = 0

        def pull(self, arm, noise):
            self.t += 1
            if self.t == 3_000:
                self.means[0] = mean
            return self.means[arm] + noise.normal()

    with pytest.raises(ValueError, match=r"read-only|changed unseen"):
        compare(BanditEnv(Sly), ["random"], runs=1, steps=3_100, engine=engine, workers=1)


class Cue(gym.Env):
    """Arm i pays 1 when feature i is on."""

    observation_space, action_space = gym.spaces.Box(0, 1, (3,)), gym.spaces.Discrete(3)

    def __init__(self, **info):
        self.info = info

    def reset(self, seed=None, options=None):
        super().reset(seed=seed)
        self.cue = self.np_random.integers(3)
        return np.eye(3, dtype="f")[self.cue], {}

    def step(self, action):
        reward = float(action == self.cue)
        return self.reset()[0], reward, False, False, self.info


def test_another_environments_negative_regret_is_an_error_beyond_rounding():
    with pytest.raises(ValueError, match=r"regret of -0\.5"):
        play(Cue(regret=-0.5), "random", steps=5)
    assert play(Cue(regret=-1e-8), "random", steps=5).regret[-1] == 0


def test_a_one_hot_observation_is_not_taken_for_a_mask():
    assert len(set(play(Cue(), "random", steps=30, seed=0).actions)) == 3


def test_a_mask_in_the_observation_is_kept_to():
    space = gym.spaces.Dict(action_mask=Cue.observation_space)
    env = gym.wrappers.TransformObservation(Cue(), lambda cue: {"action_mask": cue}, space)
    assert play(env, "random", steps=30, seed=0).rewards.all()


def stacked(env, frames=3):
    return gym.wrappers.FrameStackObservation(env, frames)


@pytest.mark.parametrize("agent", ["linucb", "auto", LinUCB(3, 3)], ids=str)
def test_rows_that_may_be_the_arms_features_are_asked_about(agent):
    for env in (stacked(Cue()), stacked(gym.make("Bandit10Linear-v0", k=3, d=3))):
        with pytest.raises(ValueError, match="arm_features"):
            play(env, agent, steps=5)
        with pytest.raises(ValueError, match="arm_features"):
            compare(env, [agent], steps=5, runs=1, **QUICK)


def test_an_environment_says_what_its_rows_are():
    frames = stacked(Cue())
    assert play(frames, LinUCB(3, 9, seed=0), steps=200, seed=0).rewards[-50:].mean() == 1
    assert len(play(frames, "thompson", steps=5).rewards) == 5
    frames.metadata = {**frames.metadata, "arm_features": False}
    assert play(frames, "linucb", steps=200, seed=0).rewards[-50:].mean() == 1
    rows = gym.wrappers.ReshapeObservation(Cue(), (3, 1))
    rows.metadata = {**rows.metadata, "arm_features": True}
    play(rows, agent := LinUCB(3, 1, seed=0), steps=50, seed=0)
    assert agent.estimates([[0], [1]]) == approx([0, 1], abs=0.4)
