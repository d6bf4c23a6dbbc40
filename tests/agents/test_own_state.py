"""`save` keeps a user's state if `check_agent` passes it, and `add_arm` grows it or refuses."""

import dataclasses
import enum
import logging
import random
import typing
from collections import Counter, defaultdict, deque
from pathlib import Path

import numpy as np
import pytest
from every_kind import play

from bandit_agents import Agent, check_agent
from bandit_agents.core.comparing import same
from gym_bandits.engines.user_code import loading

pytestmark = pytest.mark.usefixtures("short_checks")


@dataclasses.dataclass
class Tally:
    total: float = 0.0
    recent: deque = dataclasses.field(default_factory=lambda: deque(maxlen=2))

    def add(self, reward):
        self.total += reward
        self.recent.append(reward)


class Pull(typing.NamedTuple):
    arm: int
    reward: float


class Helper:
    def __init__(self, rng=None):
        self.rng, self.total = rng, 0.0

    def add(self, reward):
        self.total += reward + (self.rng.random() if self.rng else 0)


class Mood(enum.Enum):
    CALM, BOLD = 1, 2


def holding(start, learn):
    """`learn` changes the state in place, or returns a new one."""

    class Holds(Agent):
        def __init__(self, k, seed=None):
            super().__init__(k, seed)
            self.state = start(self)

        def choose(self):
            return int(self.rng.integers(self.k))

        def update(self, action, reward):
            learned = learn(self.state, action, reward)
            self.state = self.state if learned is None else learned

    return Holds


KEPT = {
    "deque": (lambda _: deque(maxlen=3), lambda s, a, r: s.append(r)),
    "deques": (lambda me: [deque(maxlen=2) for _ in range(me.k)], lambda s, a, r: s[a].append(r)),
    "defaultdict": (lambda _: defaultdict(list), lambda s, a, r: s[a].append(r)),
    "defaultdict of dataclasses": (lambda _: defaultdict(Tally), lambda s, a, r: s[a].add(r)),
    "defaultdict of a lambda": (lambda _: defaultdict(lambda: [9]), lambda s, a, r: s[a].append(r)),
    "Counter": (lambda _: Counter(), lambda s, a, r: s.update([a])),
    "set": (lambda _: set(), lambda s, a, r: s.add((a, r))),
    "dataclass": (lambda _: Tally(), lambda s, a, r: s.add(r)),
    "growing list of dataclasses": (lambda _: [], lambda s, a, r: s.append(Tally(r))),
    "named tuple": (lambda _: None, lambda s, a, r: Pull(a, r)),
    "Random": (lambda _: random.Random(0), lambda s, a, r: s.shuffle([1, 2, 3])),
    "helpers": (lambda me: [Helper() for _ in range(me.k)], lambda s, a, r: s[a].add(r)),
    "growing list of helpers": (lambda _: [], lambda s, a, r: s.append(Helper())),
    "helper on the agent's stream": (lambda me: Helper(me.rng), lambda s, a, r: s.add(r)),
    "another name for an array": (lambda me: me.counts, lambda *_: None),
    "float32": (lambda _: np.float32(0), lambda s, a, r: s + np.float32(0.1)),
    "enum": (lambda _: Mood.CALM, lambda *_: Mood.BOLD),
    "logger": (lambda _: logging.getLogger("agent"), lambda *_: None),
    "range": (lambda me: range(me.k), lambda *_: None),
}


@pytest.mark.parametrize("kind", KEPT)
def test_what_the_check_passes_is_kept(kind):
    agent = holding(*KEPT[kind])(3, seed=0)
    check_agent(agent)
    play(agent, 9)
    agent.save("agent.npz")
    loaded = type(agent).load("agent.npz")
    assert play(loaded, 9) == play(agent, 9) and same(loaded.state, agent.state)
    assert (Mood.CALM.name, Mood.CALM.value) == ("CALM", 1)


@pytest.mark.parametrize(
    ("start", "learn", "cause"),
    [
        (lambda _: {}, lambda s, a, r: s.update({Pull(a, r): 1}), "holds a Pull"),
        (lambda me: Helper(me), lambda s, a, r: setattr(s, "total", r + 1), "refers back"),
        (lambda _: min, lambda *_: max, "could not make"),
    ],
)
def test_what_cannot_be_kept_is_refused_by_both(start, learn, cause):
    agent = holding(start, learn)(3, seed=0)
    with pytest.raises(AssertionError, match=f"cannot save state of Holds: .*{cause}"):
        check_agent(agent)
    play(agent, 9)
    with pytest.raises(ValueError, match=cause):
        agent.save("agent.npz")
    assert not list(Path().iterdir())


SOURCE = """
import dataclasses
from bandit_agents import Agent

def make():
    @dataclasses.dataclass(frozen=True)
    class Local:
        arm: int

    class Inner(Outer):
        def update(self, action, reward):
            self.past += [Local(action), Row(reward)]

    return Inner

@dataclasses.dataclass
class Row:
    reward: float

class Outer(Agent):
    def __init__(self, k, first=Row(0.5), seed=None):
        super().__init__(k, seed)
        self.past = [first]

    def choose(self):
        return len(self.past) % self.k

    def update(self, action, reward):
        self.past.append(Row(reward))
"""


@pytest.mark.parametrize("is_local", [False, True])
def test_classes_from_a_file_that_is_run_anew_or_from_a_function(is_local):
    def cls():
        found = loading.load_agent("mine.py:make" if is_local else "mine.py")[0]
        return found() if is_local else found

    Path("mine.py").write_text(SOURCE)
    check_agent(agent := cls()(3))
    play(agent, 5)
    agent.save("agent.npz")
    assert repr(cls().load("agent.npz").past) == repr(agent.past)


class Given(Agent):
    def __init__(self, k, tool, seed=None):
        super().__init__(k, seed)
        self.tool = tool

    def choose(self):
        return 0


def test_arguments_are_kept_unless_they_are_code():
    Given(3, {"tally": Tally(2.0), "arms": {1, 2}}).save("agent.npz")
    assert Given.load("agent.npz").clone().tool == {"tally": Tally(2.0), "arms": {1, 2}}
    with pytest.raises(AssertionError, match=r"the arguments of Given: .* a file holds no code"):
        check_agent(Given(3, lambda: 0))


def halve_first(state, action, reward):
    state[0] /= 2


@pytest.mark.parametrize(
    ("start", "learn", "expected"),
    [
        (lambda me: np.full(me.k, 8.0), halve_first, np.array([4.0, 8, 8])),
        (lambda me: [8.0] * me.k, halve_first, [4.0, 8.0, 8.0]),
        (lambda me: dict.fromkeys(range(me.k), 1), lambda s, a, r: {1: 5}, {1: 5, 2: 1}),
        (lambda me: np.full(me.k, 6 / me.k), lambda *_: None, np.full(3, 2.0)),
        (lambda me: np.full(me.k, 1 / me.k), halve_first, None),
        (lambda me: np.arange(me.k)[::-1], lambda s, a, r: np.sort(s), None),
        (lambda me: set(range(me.k)), lambda s, a, r: s.discard(0), None),
    ],
)
def test_a_new_arm_extends_own_state_or_is_refused(start, learn, expected):
    agent = holding(start, learn)(2).fit([0], [1])
    if expected is None:
        with pytest.raises(ValueError, match=r"its state, .* should grow"):
            agent.add_arm()
        assert agent.k == len(agent.counts) == 2
    else:
        assert agent.add_arm() == 2 and same(agent.state, expected)


def test_an_own_add_arm_does_what_the_parent_cannot():
    class Grows(holding(lambda me: set(range(me.k)), lambda s, a, r: s.discard(0))):
        def add_arm(self):
            self.state.add(arm := super().add_arm())
            return arm

    agent = Grows(2).fit([0], [1])
    assert (agent.add_arm(), agent.state, agent.counts.tolist()) == (2, {1, 2}, [1, 0, 0])


def test_a_constructor_that_is_not_given_k_cannot_grow():
    class Priced(Agent):
        def __init__(self, prices):
            super().__init__(len(prices))

    with pytest.raises(ValueError, match="not given the number of arms"):
        Priced(np.ones(3)).add_arm()
