"""When rewards arrive."""

import gymnasium as gym
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import GAUSSIAN, assert_mean

from bandit_agents import Agent, ContextualAgent
from gym_bandits import compare, play
from gym_bandits.engines.feedback import Late, Timing
from gym_bandits.envs.kinds.pulls import Pulls


def arrivals(timing, steps):
    """Return (step of arrival, step of the pull) for each reward, in the order handed over."""
    seen, feedback = [], Late(timing, steps)
    feedback.rng = np.random.default_rng(0)

    class Listener:
        def observe(self, action, reward, context, chance):
            assert (reward, context, chance) == (action / 2, f"context {action}", action / 4)
            seen.append((now, action))

    for now in range(steps):
        feedback.hand_over(Pulls(1), Listener(), now, now / 2, f"context {now}", now / 4)
    return seen


@given(batch=st.integers(1, 9), lag=st.integers(0, 12), steps=st.integers(1, 60))
def test_a_reward_arrives_at_the_first_end_of_a_batch_after_its_lag(batch, lag, steps):
    ends = range(batch - 1, steps, batch)
    expected = [
        (min(end for end in ends if end >= pull + lag), pull)
        for pull in range(steps)
        if ends and ends[-1] >= pull + lag
    ]
    assert arrivals(Timing.of(batch, lag), steps) == expected


def test_a_random_lag_is_geometric_and_loses_nothing():
    seen = np.array(arrivals(Timing.of(1, "random:4"), 20_000))
    seen = seen[seen[:, 1] < 19_000]
    lags = seen[:, 0] - seen[:, 1]
    assert sorted(seen[:, 1]) == list(range(19_000))
    assert_mean(lags, 4)
    assert_mean(lags == 0, 1 / 5)


class PullsWhatItHasSeen(Agent):
    def choose(self):
        return min(self.t, self.k - 1)


@pytest.mark.parametrize("engine", ["python", "compiled"])
def test_compare_delays_each_reward(engine):
    r = compare(
        GAUSSIAN, [PullsWhatItHasSeen], runs=1, steps=8, delay=3, keep_runs=1, engine=engine
    )
    assert r["PullsWhatItHasSeen"].runs[0].actions.tolist() == [0, 0, 0, 0, 1, 2, 3, 4]
    assert "rewards 3 steps late" in r.describe()


class ChecksItsContext(ContextualAgent):
    def choose(self, x):
        return int(x[0] > 0)

    def update(self, x, action, reward):
        if action != int(x[0] > 0):
            raise ValueError("this reward came with another pull's context")


@pytest.mark.parametrize("engine", ["python", "compiled"])
def test_each_late_reward_keeps_its_own_context(engine):
    options = {"runs": 2, "steps": 300, "delay": "random:9", "feedback_every": 4, "engine": engine}
    (r,) = compare("Bandit10Linear-v0", [ChecksItsContext], **options).values()
    assert r.pulls[:2].min() > 100


def test_a_released_observe_is_called_as_it_is_written():
    class Old(Agent):
        def choose(self):
            return 0

        def observe(self, action, reward):
            assert (type(action), type(reward)) == (int, float)
            super().observe(action, reward)

    agent = Old(10)
    play(gym.make("Bandit10Linear-v0"), agent, steps=20, delay=5)
    assert agent.t == 15
