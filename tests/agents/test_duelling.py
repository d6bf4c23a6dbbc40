import itertools
import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from bandit_agents import RMED, RUCB, Agent, DoubleThompson, RandomDueller, check_agent, make_agent
from bandit_agents.core.duelling import DuellingAgent
from bandit_agents.duelling import AGENTS
from bandit_agents.duelling.rucb import surely_beats, upper_bound

every_dueller = pytest.mark.parametrize("name", AGENTS)


def told(agent, wins):
    for (i, j), n in np.ndenumerate(wins):
        for _ in range(n):
            agent.observe((i, j), 1.0)
    return agent


def assert_pairs(agent, expected, n=2_000):
    shares, expected = np.zeros((agent.k, agent.k)), np.array(expected)
    for _ in range(n):
        shares[agent.act()] += 1 / n
    assert np.all(abs(shares - expected) <= 4 * np.sqrt(expected * (1 - expected) / n) + 1e-9)


class Neighbours(DuellingAgent):
    def choose(self):
        first = self.rng.integers(self.k)
        return np.array([first, (first + 1) % self.k])

    def update(self, action, reward):
        self.last = action, reward, self.t


def test_wins_counts_and_values_follow_the_duels():
    agent = Neighbours(3)
    for pair, won in [
        ((0, 1), True),
        ([1, 0], 0),
        (np.array([2, 0]), np.float32(0.5)),
        ((1, 1), 1),
    ]:
        agent.observe(pair, won)
    assert agent.wins.tolist() == [[0, 2, 0.5], [0, 1, 0], [0.5, 0, 0]]
    assert agent.counts.tolist() == [3, 4, 1] and agent.last == ((1, 1), 1.0, 4)
    assert agent.values == pytest.approx([2.5 / 3, 0.25, 0.5])
    assert [type(arm) for arm in agent.act()] == [int, int]


@pytest.mark.parametrize(
    ("action", "reward"),
    [
        *((pair, 1) for pair in [0, "01", (0,), (0, 1, 2), (0, 3), (-1, 0), (0, 1.0), (True, 0)]),
        (np.zeros((2, 1), dtype=int), 1),
        *(((0, 1), won) for won in [-1, 2.0, math.nan, None, "1"]),
    ],
)
def test_a_bad_duel_changes_nothing(action, reward):
    agent = RUCB(3)
    with pytest.raises(ValueError, match=r"action|reward"):
        agent.observe(action, reward)
    assert agent.t == 0 and not agent.wins.any() and not agent.counts.any()


@pytest.mark.parametrize("chosen", [1, (0, 2), (0, 0.5)])
def test_a_bad_choice_names_the_agent(chosen):
    class Wrong(DuellingAgent):
        def choose(self):
            return chosen

    with pytest.raises(ValueError, match="the action of Wrong must be"):
        Wrong(2).act()


@every_dueller
def test_too_many_arms_are_refused(name):
    with pytest.raises(ValueError, match="1,000, not 1000000"):
        make_agent(name, 1_000_000)


@every_dueller
def test_duellers_load(name):
    agent = told(make_agent(name, 3, 0), [[0, 9, 4], [1, 0, 3], [2, 3, 0]])
    agent.save("agent.npz")
    loaded = Agent.load("agent.npz")
    assert [loaded.act() for _ in range(30)] == [agent.act() for _ in range(30)]


def test_an_own_dueller_keeps_the_contract(short_checks):
    check_agent(Neighbours)


@pytest.mark.parametrize(
    ("wins", "expected"),
    [
        ([[0, 90, 4], [0, 0, 4], [5, 5, 0]], 2),  # the Condorcet winner, though 0 wins more often
        ([[0, 9, 0], [0, 0, 3], [5, 0, 0]], 2),  # in a cycle, the arm least surely beaten
    ],
)
def test_the_recommendation_leads_the_most_rivals(wins, expected):
    agent = told(RandomDueller(3), wins)
    assert agent.recommend() == agent.estimates().argmax() == expected
    assert agent.predict(np.ones((2, 1)), deterministic=True)[0].tolist() == [[expected] * 2] * 2
    assert agent.predict(np.ones(1))[0].shape == (2,)


def test_action_probabilities_are_a_matrix_and_disturb_nothing():
    agent, twin = Neighbours(2, seed=0), Neighbours(2, seed=0)
    assert agent.action_probabilities() == pytest.approx(np.array([[0, 0.5], [0.5, 0]]), abs=0.07)
    assert [agent.act() for _ in range(20)] == [twin.act() for _ in range(20)]
    assert RMED(3).action_probabilities()[0, 1] == 1


@given(st.integers(0, 200), st.integers(0, 200), st.floats(0.01, 10))
def test_a_sure_defeat_is_an_upper_bound_below_a_half(won, lost, level):
    wins, n = np.array([[7.0, won], [lost, 0]]), won + lost
    bound = won / n + math.sqrt(level / n) if n else math.inf
    assert upper_bound(wins, 0, 1, level) == pytest.approx(bound)
    assert surely_beats(wins, 1, 0, level) == (bound < 0.5) or bound == pytest.approx(0.5)


def test_rucb_meets_its_most_hopeful_rival_and_favours_a_former_champion():
    agent = told(RUCB(3, seed=0), [[0, 30, 30], [0, 0, 20], [0, 10, 0]])
    assert agent.act() == (0, 0)
    agent.alpha = 100  # now any arm may be best
    assert_pairs(agent, [[0, 1 / 4, 1 / 4], [1 / 4, 0, 0], [1 / 4, 0, 0]])


def test_rucb_drops_a_beaten_favourite():
    agent = told(RUCB(2, seed=0), [[0, 30], [0, 0]])
    assert agent.act() == (0, 0)
    assert_pairs(told(agent, [[0, 0], [200, 0]]), [[0, 0], [0, 1]], 20)


def test_double_thompson_draws_twice():
    p = stats.beta(4, 2).sf(0.5)
    agent = told(DoubleThompson(2, seed=0), [[0, 3], [1, 0]])
    assert_pairs(agent, np.outer([p, 1 - p], [p, 1 - p]))


def test_double_thompson_skips_a_rival_that_is_sure_to_win():
    cycle = told(DoubleThompson(3, seed=0), [[0, 50, 0], [0, 0, 50], [50, 0, 0]])
    assert_pairs(cycle, np.eye(3) / 3)


@pytest.mark.parametrize("k", [2, 5, 6])
def test_rmed_opens_with_each_pair_once(k):
    agent, pairs = RMED(k), list(itertools.combinations(range(k), 2))
    assert sorted(tuple(sorted(agent.act())) for _ in pairs) == pairs


def test_rmed_follows_the_evidence():
    # 0 is the least doubted. 1 trails it, 2 leads it but trails 1, and 3 is far behind.
    wins = [[0, 4, 2, 40], [0, 0, 4, 1], [3, 0, 0, 1], [0, 0, 0, 0]]
    agent = told(RMED(4, seed=0), wins)
    assert agent.doubt(3) == pytest.approx(42 * math.log(2))
    assert {agent.act() for _ in range(4)} == {(0, 2), (1, 0), (2, 1), (3, 0)}
    assert {agent.act() for _ in range(30)} == {(0, 2), (1, 0), (2, 1)}
    agent.c = 7  # ln 56 + 7·4^1.01 is over 42·ln 2
    assert (3, 0) in {agent.act() for _ in range(30)}
