"""Agents as users write them."""

import math
import random
from pathlib import Path

import numpy as np
import pytest
from support import BERNOULLI, assert_same_numbers

import bandit_agents
from bandit_agents import Agent, Greedy, IndexAgent, check_agent
from gym_bandits import ContextualArms, compare
from gym_bandits.cli import main
from gym_bandits.engines.workers import scheduling

pytestmark = pytest.mark.usefixtures("always_compiling")

FAVOURITE = 0


def run(agent, **options):
    options = {"runs": 4, "steps": 800, "workers": 1} | options
    return compare(BERNOULLI, {"own": agent}, **options)["own"]


class NumPyStyle(Agent):
    def __init__(self, k, seed=None):
        super().__init__(k, seed)
        self.wins, self.losses = np.ones(k), np.ones(k)
        self.chances = np.full(k, 1 / k)

    def choose(self):
        if self.t % 4 == 0:
            return self.rng.integers(self.k)
        if self.t % 4 == 1:
            return np.argmax(
                self.rng.beta(self.wins, self.losses) + self.rng.normal(self.values, 0.1)
            )
        if self.t % 4 == 2:
            return self.rng.choice(self.k, p=self.chances)
        return self.rng.choice(np.flatnonzero(self.values == self.values.max()))

    def update(self, action, reward):
        self.wins[action] += reward
        self.losses[action] += 1 - reward
        self.chances = self.wins / self.wins.sum()


class IntThatBecomesFloatLate(Agent):
    def __init__(self, k, seed=None):
        super().__init__(k, seed)
        self.total = 0

    def choose(self):
        return int(self.total) % self.k

    def update(self, action, reward):
        if self.t > 600:
            self.total += reward / 2


def bonus(n, scale=1.0):
    return scale / math.sqrt(n + 1)


class StartsAtRandom(IndexAgent):
    scale = 0.5

    def __init__(self, k, horizon, seed=None):
        super().__init__(k, seed)
        self.taste = self.rng.integers(0, 9, 2 * k + 1, dtype=np.int32) / horizon

    def index(self, arm):
        return self.values[arm] + bonus(self.counts[arm], scale=self.scale) + self.taste[arm]


class ReadsAGlobal(Agent):
    def choose(self):
        return FAVOURITE if self.t else bandit_agents.argmax(self.values, self.rng)


class Middle(Greedy):
    @property
    def period(self):
        return 3 + self.t // 100

    def choose(self):
        return super().choose() if self.t % self.period else 1

    def update(self, action, reward):
        self.values[action] -= 0.01 * reward


class CallsParents(Middle):
    def choose(self):
        x = [self.t for _ in range(2)]
        return super(Middle, self).choose() if x[0] % 2 else Middle.choose(self)

    def update(self, action, reward):
        super().update(action, reward=reward * 0.5)


@pytest.mark.parametrize(
    "agent",
    [CallsParents, NumPyStyle, IntThatBecomesFloatLate, StartsAtRandom, ReadsAGlobal],
)
def test_they_compile_and_agree_with_python(agent):
    assert_same_numbers(
        run(agent, engine="compiled", runs=17), run(agent, engine="python", runs=17)
    )


class KeepsAList(Greedy):
    def __init__(self, k, seed=None):
        super().__init__(k, seed=seed)
        self.history = []

    def update(self, action, reward):
        self.history.append(reward)


class OverridesAct(Agent):
    def act(self, obs=None):
        return 0


class UsesGlobalRandomness(Agent):
    def choose(self):
        return random.randrange(self.k)


class SharesMemory(Agent):
    def __init__(self, k, seed=None):
        super().__init__(k, seed)
        self.both = np.zeros((2, k))
        self.wins = self.both[0]

    def choose(self):
        return np.argmax(self.both[0] + self.rng.random(self.k))

    def update(self, action, reward):
        self.wins[action] += reward - 0.5


class Duck:
    def act(self, obs):
        return 0

    def observe(self, action, reward):
        pass

    def reset(self, seed):
        random.Random(seed)


@pytest.mark.parametrize(
    ("agent", "reason"),
    [
        (KeepsAList, "self.history is a list"),
        (OverridesAct, "overrides act"),
        (UsesGlobalRandomness, "another generator"),
        (SharesMemory, "shares memory with self"),
        (Duck(), "not a subclass of Agent"),
    ],
)
def test_others_run_in_python_and_say_why_in_one_line(agent, reason, caplog):
    r = run(agent, steps=50)
    assert r.engine == "python" and caplog.messages == [r.note] and "\n" not in r.note
    with pytest.raises(ValueError, match=reason):
        run(agent, steps=50, engine="compiled")


EXPLORER = """import math, numpy as np
from bandit_agents import Agent, argmax
class Explores(Agent):
    def choose(self):
        if self.rng.random() < self.rate(): return self.rng.integers(self.k)
        return argmax(self.values, self.rng)
    def rate(self): return {}
"""


@pytest.mark.parametrize(
    "rate",
    [
        "2 ** -(self.t // 500)",
        "1e18 / (1e18 + self.t**6)",
        "1 / 2 ** (self.t // 20)",
        "0.1 * np.argsort(self.counts > self.t - 900)[0]",
    ],
)
def test_late_differences_of_machine_arithmetic_never_show(rate):
    Path("mine.py").write_text(EXPLORER.format(rate))
    found = run("mine.py", steps=3_000)
    assert_same_numbers(found, run("mine.py", steps=3_000, engine="python"))
    assert found.engine == "compiled" or "(mine.py, line 7)" in found.note


OBSTRUCTED = """import numpy as np
from bandit_agents import Agent, argmax
class Obstructed(Agent):
    def __init__(self, k, seed=None):
        super().__init__(k, seed)
        self.seen = {}
    def bonus(self, x):
        return np.median(self.values) * x
    def choose(self):
        x = np.round(self.values[0], 1)
        y = round(x, 2) + len(self.seen)
        label = f"{y:.2f}"
        try:
            y /= sum(value for value in self.values + 9)
        except TypeError:
            pass
        return argmax(self.values + self.bonus(y), self.rng)
    def update(self, action, reward):
        self.seen[action] = np.full(2, max(0, reward))
"""


def test_all_obstacles_are_named_at_once_each_at_its_line():
    Path("mine.py").write_text(OBSTRUCTED)
    assert run("mine.py", steps=5).note.removeprefix("own runs in Python: ").split("; ") == [
        "np.median does not compile (mine.py, line 8)",
        "np.round does not compile (mine.py, line 10)",
        "round does not compile with 2 arguments (mine.py, line 11)",
        "self.seen is a dict, which does not compile (mine.py, lines 11, 19)",
        "an f-string does not compile (mine.py, line 12)",
        "a generator does not compile, but a list comprehension does (mine.py, line 14)",
        "try and with do not compile (mine.py, line 15)",
        "an array's dtype depends on whether a number is an int, so use float() (mine.py, line 19)",
    ]


class MixedContext(ContextualArms):
    d = 2

    def draw_context(self, rng):
        return [1, rng.random()]

    def mean(self, arm, x):
        return arm * x[1]

    def pull(self, arm, noise):
        return np.float32(self.means[arm] + noise.normal())


class PaysFloat32(MixedContext):
    def draw_context(self, rng):
        return rng.random(2)


def test_what_our_code_cannot_use_is_blamed_on_the_method_that_returns_it():
    note = compare(MixedContext, ["greedy"], runs=1, steps=5)["greedy"].note
    line = MixedContext.draw_context.__code__.co_firstlineno
    assert "for what draw_context returns" in note
    assert note.endswith(f"(test_own_agents.py, line {line})")


class PaysABool(PaysFloat32):
    def pull(self, arm, noise):
        return noise.random() < self.means[arm]

    def mean(self, arm, x):
        return x[arm % 2]


@pytest.mark.parametrize("model", [PaysFloat32, PaysABool])
def test_a_reward_of_another_type_compiles(model):
    results = (
        compare(model, ["greedy"], runs=3, steps=50, engine=e) for e in ("python", "compiled")
    )
    assert_same_numbers(*(result["greedy"] for result in results))


class PredictsNothing:
    def partial_fit(self, X, y):
        pass

    def predict(self, X):
        return [0.0]


def test_a_built_in_agent_that_cannot_compile_gives_a_plain_reason():
    agent = bandit_agents.SquareCB(10, 10, PredictsNothing())
    note = compare("Bandit10Linear-v0", {"cb": agent}, runs=1, steps=5)["cb"].note
    assert note.startswith("cb runs in Python: self.models is a dict, which does not compile")


def test_a_late_use_of_a_global_generator_is_named():
    Path("mine.py").write_text(EXPLORER.format("np.random.random() if self.t > 9000 else 0.1"))
    assert "another generator than self.rng (mine.py, line 7)" in run("mine.py").note


def test_a_late_domain_error_is_raised():
    Path("mine.py").write_text(EXPLORER.format("0.1 * math.sqrt(1 - self.t / 1000)"))
    with pytest.raises(ValueError, match=r"domain|nonnegative"):
        run("mine.py", steps=3_000)


class GoesWrongLate(Agent):
    def __init__(self, k, action=0, index=0, divisor=1, seed=None):
        super().__init__(k, seed)
        self.action, self.index, self.divisor = action, index, divisor

    def choose(self):
        if self.t < 700:
            return 0
        self.values[self.index] = 1 / self.divisor
        return self.action


@pytest.mark.parametrize("engine", ["python", "compiled"])
@pytest.mark.parametrize(
    ("fault", "error"),
    [
        ({"action": 10}, ValueError),
        ({"action": -1}, ValueError),
        ({"action": 1.5}, ValueError),
        ({"index": 10**9}, IndexError),
        ({"divisor": 0}, ZeroDivisionError),
    ],
)
def test_a_late_fault_is_an_error(engine, fault, error):
    with pytest.raises(error) as raised:
        run(GoesWrongLate(10, **fault), engine=engine)
    assert len(raised.value.args) == 1


class RunsOutOfScores(Agent):
    def choose(self):
        return bandit_agents.argmax(self.values[: self.k * (self.t < 700)], self.rng)


@pytest.mark.parametrize("engine", ["python", "compiled"])
def test_no_scores_have_no_argmax(engine):
    with pytest.raises(ValueError, match="empty sequence"):
        run(RunsOutOfScores, engine=engine)


@pytest.mark.parametrize("engine", ["auto", "python"])
def test_an_error_names_the_agent_and_its_line(engine, capsys):
    Path("mine.py").write_text(
        "import math\nfrom bandit_agents import IndexAgent\nclass A(IndexAgent):\n"
        "  def index(self, arm): return math.log(self.t)\n"
    )
    assert main(["compare", "--agent", "mine.py", "--engine", engine]) == 2
    assert "(agent 'mine.py', in A.index, line 4)" in capsys.readouterr().err


class SharesAList(Greedy):
    seen = []  # noqa: RUF012

    def update(self, action, reward):
        self.seen.append(reward)


class DropsTheSeed(Greedy):
    def __init__(self, n_arms, seed=None):
        super().__init__(n_arms)


@pytest.mark.parametrize(
    ("agent", "message"),
    [
        (SharesAList, "the class attribute seen changed"),
        (DropsTheSeed, "built with one seed differ"),
        (Agent, r"raises NotImplementedError\('Agent must define choose\(self\)'\)$"),
    ],
)
def test_check_agent_names_beginners_mistakes(agent, message):
    with pytest.raises(AssertionError, match=message):
        check_agent(agent)


def test_a_changed_global_is_never_stale(monkeypatch):
    assert run(ReadsAGlobal, engine="compiled").pulls.argmax() == 0
    monkeypatch.setitem(ReadsAGlobal.choose.__globals__, "FAVOURITE", 3)
    assert run(ReadsAGlobal, engine="compiled").pulls.argmax() == 3


def test_an_edited_file_is_never_stale(monkeypatch):
    monkeypatch.setattr(scheduling, "_WORTH_A_PROCESS", 0)
    source = "from bandit_agents import Agent\nclass A(Agent):\n  def choose(self): return {}\n"
    for arm, spec in ((1, "mine.py"), (2, "mine.py:A:initial=1")):
        Path("mine.py").write_text(source.format(arm))
        assert run(spec, engine="compiled").pulls[arm] == 800
    assert run("mine.py", engine="python", workers=2).pulls[2] == 800


def test_a_class_from_a_module():
    assert run("bandit_agents:UCB1:c=2").agent == "UCB1(k=10, c=2)"
    with pytest.raises(ValueError, match="Did you mean 'UCB1'"):
        run("bandit_agents:UCB")


def test_an_agent_is_only_a_template():
    agent = Greedy(10, seed=0)
    agent.observe(3, 1.0)
    with pytest.raises(ValueError, match=r"already played.*agent\.clone\(\)"):
        run(agent)
    assert_same_numbers(run(agent.clone()), run("greedy"))
    assert agent.t == 1
