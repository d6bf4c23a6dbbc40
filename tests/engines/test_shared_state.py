"""State that one run leaves for the next is refused, and what is harmless runs."""

import runpy
import subprocess
import sys
from pathlib import Path

import gymnasium as gym
import numpy as np
import pandas as pd
import pytest
import torch
from support import GAUSSIAN, assert_same_numbers

from bandit_agents import Agent, argmax
from gym_bandits import Learner, compare, play, replay
from gym_bandits.engines.workers import scheduling

FIXED = {"env_kwargs": {"means": [0.0, 0.5, 1.0]}, "runs": 6, "steps": 60}

AGENT = """
import functools, itertools, math, threading, types
import numpy as np
import helpers
from bandit_agents import Agent, argmax

def outer():
    enclosed = np.zeros((2, 3))
    return lambda: enclosed

def defaulted(table=np.zeros((2, 3))): return table
def keyword(*, table=np.zeros((2, 3))): return table
def attribute(): return attribute.table
attribute.table = np.zeros((2, 3))

@functools.cache
def cached(): return np.zeros((2, 3))

class Box:
    def __init__(self): self.table = np.zeros((2, 3))

TABLE, NESTED, BOX, closure = np.zeros((2, 3)), {"a": [np.zeros((2, 3))]}, Box(), outer()
GUARDED = {"lock": threading.Lock(), "table": np.zeros((2, 3))}

class Parent(Agent):
    inherited = np.zeros((2, 3))

class Mine(Parent):
    table = np.zeros((2, 3))
    def choose(self):
        q, n = WHERE[0], WHERE[1]
        return argmax(q + 2 / np.sqrt(n + 1e-9), self.rng)
    def update(self, action, reward):
        WHERE[1, action] += 1
        WHERE[0, action] += (reward - WHERE[0, action]) / WHERE[1, action]
"""


@pytest.fixture
def own(monkeypatch):
    def load(source, name="Mine"):
        Path("helpers.py").write_text("import numpy as np\nTABLE = np.zeros((2, 3))\n")
        Path("mine.py").write_text(source)
        return runpy.run_path("mine.py", run_name="__mine__")[name]

    monkeypatch.syspath_prepend(Path.cwd())
    yield load
    sys.modules.pop("helpers", None)


@pytest.mark.parametrize(
    ("where", "named"),
    [
        ("self.table", "the class attribute Mine.table"),
        ("self.inherited", "the class attribute Parent.inherited"),
        ("TABLE", "the global TABLE"),
        ("NESTED['a'][0]", "the global NESTED"),
        ("BOX.table", "the global BOX"),
        ("GUARDED['table']", "the global GUARDED"),
        ("helpers.TABLE", "the global helpers.TABLE"),
        ("closure()", "the enclosing variable enclosed"),
        ("defaulted()", "a default argument of defaulted"),
        ("keyword()", "a default argument of keyword"),
        ("attribute()", "the attribute table of attribute"),
        ("cached()", "state is shared between runs"),
    ],
)
def test_an_agents_shared_table_is_named(where, named, own):
    with pytest.raises(ValueError, match=named):
        compare(GAUSSIAN, [own(AGENT.replace("WHERE", where))], engine="python", **FIXED)


@pytest.mark.parametrize(
    "options", [{"engine": "auto"}, {"engine": "compiled"}, {"engine": "python", "workers": 2}]
)
@pytest.mark.usefixtures("always_compiling")
def test_in_any_engine_and_on_workers(options, own, monkeypatch):
    monkeypatch.setattr(scheduling, "_WORTH_A_PROCESS", 0)
    agent = own(AGENT.replace("WHERE", "self.table"))
    with pytest.raises(ValueError, match=r"shared between runs.*Mine\.table"):
        compare(GAUSSIAN, [agent], **FIXED | {"workers": 1} | options)


@pytest.mark.parametrize("kind", [np.array, list, torch.tensor, lambda xs: dict(enumerate(xs))])
def test_also_when_it_has_nothing_left_to_learn(kind):
    class Trained(Agent):
        q, n = kind([0, 0.5, 1]), kind([1e6] * 3)

        def choose(self):
            return argmax(np.array([self.q[a] + 2 / (self.n[a] + 1) for a in range(3)]), self.rng)

        def update(self, action, reward):
            self.n[action] += 1
            self.q[action] += (reward - self.q[action]) / self.n[action]

    with pytest.raises(ValueError, match=r"shared between runs.* class attribute Trained\.q"):
        compare(GAUSSIAN, [Trained], engine="python", **FIXED)


@pytest.mark.parametrize(
    ("body", "named"),
    [
        # Written once, by the last step of a run.
        ("if self.t == 59 and BEST is None: BEST = 2\n    return BEST or 0", "the global BEST"),
        ("if self.t == 59: Mine.found = 2\n    return getattr(self, 'found', 0)", "Mine.found"),
        # Of no effect until the last run.
        ("BEST = (BEST or 0) + 1\n    return int(BEST > 320)", "the global BEST"),
        ("return int(RNG.integers(3))", "the global RNG"),
        ("return int(np.random.default_rng().integers(3))", "unseeded generator"),
    ],
)
def test_other_ways_to_differ_are_refused_every_time(body, named, own):
    agent = own(
        "import numpy as np\nfrom bandit_agents import Agent\n"
        "BEST, RNG = None, np.random.default_rng(0)\n"
        f"class Mine(Agent):\n  def choose(self):\n    global BEST\n    {body}\n"
    )
    for _ in range(2):
        with pytest.raises(ValueError, match=named):
            compare(GAUSSIAN, [agent], engine="python", **FIXED)


def test_memos_logs_counters_and_scratch_space_are_harmless():
    memo, table, seen, counts = {}, np.full(99, np.nan), [], {"bonus": 2.0, "calls": 0}
    scratch = np.zeros((2, 3))
    row = scratch[0]

    class Plain(Agent):
        def choose(self):
            return argmax(self.values + 2 * np.log(self.t + 1) / (1 + self.counts), self.rng)

    class Remembering(Agent):
        def choose(self):
            if self.t not in memo:
                memo[self.t] = np.log(self.t + 1)
            if np.isnan(table[self.t]):
                table[self.t] = memo[self.t]
            seen.append(self.t)
            counts["calls"] += 1
            return argmax(
                self.values + counts["bonus"] * table[self.t] / (1 + self.counts), self.rng
            )

    class Scribbling(Agent):
        def choose(self):
            row[:] = self.values + 2 * np.log(self.t + 1) / (1 + self.counts)
            return argmax(scratch[0], self.rng)

    agents = [Plain, Remembering, Scribbling]
    plain, *others = compare(GAUSSIAN, agents, engine="python", **FIXED).values()
    for other in others:
        assert_same_numbers(other, plain)
    assert seen == [*range(60)] * (counts["calls"] // 60)  # nothing was put back or zeroed


def test_a_tally_of_rewards_is_harmless_to_an_agent_that_still_learns():
    earned = np.zeros(3)

    class Tallying(Agent):
        def choose(self):
            return argmax(self.values + 2 / (1 + self.counts), self.rng)

        def update(self, action, reward):
            earned[action] += reward

    class Counting(gym.RewardWrapper):
        def reward(self, reward):
            earned[0] += reward
            return reward

    assert compare(GAUSSIAN, [Tallying], engine="python", **FIXED)["Tallying"].pulls.argmax() == 2
    assert compare(Counting(gym.make(GAUSSIAN)), ["random"], runs=3, steps=20)["random"].pulls.any()


def test_a_refusal_is_forgotten_once_the_code_is_mended():
    log = []

    class Unseeded(Agent):
        def choose(self):
            log.append(self.t)
            return np.random.default_rng().integers(3)

    class Mended(Agent):
        def choose(self):
            log.append(self.t)
            return self.rng.integers(3)

    with pytest.raises(ValueError, match="unseeded generator"):
        compare(GAUSSIAN, [Unseeded], engine="python", **FIXED)
    assert compare(GAUSSIAN, [Mended], engine="python", **FIXED)["Mended"].pulls.all()


def test_a_reset_that_forgets_something_still_starts_afresh():
    class Forgetful:
        def __init__(self):
            self.pulls = 0

        def act(self, obs):
            self.pulls += 1
            return 2 if self.pulls > 60 else 0

        observe = reset = lambda *_, **__: None

    [r] = compare(GAUSSIAN, [Forgetful()], engine="python", **FIXED | {"runs": 64}).values()
    assert r.final_regret.tolist() == [60] * 64


def test_a_learners_shared_state_is_named():
    network = torch.nn.Linear(1, 3)

    def train(env, steps, seed, q=None):
        q = network.bias.data if q is None else q
        for t in range(steps):
            arm = t if t < 3 and not q[t] else int(q.argmax())
            q[arm] += 0.5 * (env.step(arm)[1] - q[arm])

    torch.nn.init.zeros_(network.bias)
    for learner, named in (
        (Learner(train), "the enclosing variable network"),
        (Learner(train, q=np.zeros(3)), "the learner's parameters"),
    ):
        with pytest.raises(ValueError, match=named):
            compare(GAUSSIAN, [learner], workers=1, **FIXED)


MODEL = """
from gym_bandits import Arms
class Mine(Arms):
    stock = [{}]
    def draw_mean(self, arm): return 1.0
    def advance(self):
        self.stock[0] -= 1
        self.means[0] = self.stock[0] % 7 if self.stock[0] < 10**6 else 1.0
    def pull(self, arm, noise): return self.means[arm] + noise.normal()
"""


@pytest.mark.parametrize("engine", ["auto", "python"])
def test_a_models_shared_state_is_named(engine, own):
    with pytest.raises(ValueError, match=r"Mine: .* the class attribute Mine\.stock"):
        compare(own(MODEL.format(0)), ["ucb1"], runs=4, steps=60, engine=engine)


@pytest.mark.parametrize("threshold", [100, 1_500])
def test_a_wrappers_shared_state_is_named(threshold):
    class Tiring(gym.RewardWrapper):
        pulls = 0

        def reward(self, reward):
            Tiring.pulls += 1
            return reward * (Tiring.pulls < threshold)

    with pytest.raises(ValueError, match=r"the class attribute Tiring\.pulls"):
        compare(Tiring(gym.make(GAUSSIAN)), ["ucb1"], runs=30, steps=60, engine="python")


class DrawsFromTorch(Agent):
    def __init__(self, k, seed=None):
        super().__init__(k, seed)
        self.taste = torch.rand(k).numpy().astype(float)

    def choose(self):
        return int((torch.tensor(self.taste) + torch.rand(self.k)).argmax())


class DrawsOnlyAtFirst(DrawsFromTorch):
    def choose(self):
        return self.taste.argmax()


class KeepsItsDraw:
    def __init__(self, k):
        self.arm = int(torch.randint(k, ()))

    def act(self, obs):
        return self.arm

    observe = reset = lambda *_, **__: None


@pytest.mark.parametrize("agent", [DrawsFromTorch, DrawsOnlyAtFirst, KeepsItsDraw])
def test_one_seed_gives_one_result_with_torch(agent):
    rng = np.random.default_rng(0)
    log = pd.DataFrame({"arm": rng.integers(9, size=900), "reward": rng.random(900)})
    found = []
    for ambient in (1, 2):
        torch.manual_seed(ambient)
        [r] = compare(GAUSSIAN, [agent], runs=8, steps=20).values()
        played = play(GAUSSIAN, agent, steps=20, seed=0).actions.tolist()
        replayed = replay(log, [agent], runs=2, engine="python")["mean_reward"].item()
        found.append((r.final_regret.tolist(), played, replayed))
    assert found[0] == found[1]
    assert (np.count_nonzero(r.pulls) > 1) == (agent is not KeepsItsDraw)


def test_torch_is_seeded_even_if_a_run_imports_it_and_nothing_else_does():
    code = """
import sys, gym_bandits as gb
def plain(env, steps, seed):
    while True: env.step(0)
def late(env, steps, seed):
    import torch
    while True: env.step(int(torch.randint(10, ())))
def run(train):
    [r] = gb.compare("Bandit10-v0", [gb.Learner(train)], runs=2, steps=9, workers=1).values()
    return r.final_regret.tolist()
run(plain)
assert "torch" not in sys.modules
assert run(late) == run(late)
"""
    subprocess.run([sys.executable, "-c", code], check=True)
