"""The compiled engine gives the numbers of the real Gymnasium loop."""

import os
import subprocess
import sys
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from multiprocessing import get_context

import gymnasium as gym
import numpy as np
import pandas as pd
import pytest
from support import (
    AGENT_NAMES,
    BERNOULLI,
    DUELLING,
    ENV_IDS,
    GAUSSIAN,
    SWITCHING,
    assert_same_numbers,
    new_agent,
)

from bandit_agents import ContextualAgent, DuellingAgent
from gym_bandits import compare, env_from_data
from gym_bandits.engines import compiled
from gym_bandits.engines.compiled import self_test
from gym_bandits.engines.compiled.operations import draws
from gym_bandits.engines.workers import scheduling

NOT_COMPILED = ("auto", "kernel-ucb", "blended-ucb")  # auto is one of the others
# These do nothing else when rewards are late, so they share the kernels of the reference values.
AT_ONCE = {
    GAUSSIAN: "random greedy epsilon-greedy softmax ucb1 gaussian-thompson gaussian-gittins "
    "student-thompson horizon-ucb",
    BERNOULLI: "beta-gittins moss ucb-tuned kl-ucb horizon-kl-ucb explore-then-commit",
    SWITCHING: "sliding-window-kl-ucb glr-kl-ucb",
    DUELLING: "random-duel rucb rmed",
    "Bandit10Logistic-v0": "adaptive-linucb",  # which is late in `test_every_environment`
}


def assert_engines_agree(env, agents, **options):
    options = {"runs": 3, "steps": 150, "workers": 1} | options
    plain, fast = (compare(env, agents, engine=e, **options) for e in ("python", "compiled"))
    for label in plain:
        assert (plain[label].engine, fast[label].engine) == ("python", "compiled")
        assert_same_numbers(plain[label], fast[label])


def home_of(name):
    """Return the environment that tries most of this agent, with its arguments."""
    agent = new_agent(name)
    if isinstance(agent, DuellingAgent):
        return DUELLING, {"k": 4}
    if isinstance(agent, ContextualAgent):
        return "Bandit10Logistic-v0", {"k": 3, "d": 3}
    return SWITCHING, {"k": 3, "switch_rate": 0.005}


# Agents and models compile apart and meet only in the loop, so each is tried once. There are many
# runs in each block, so that state which leaks from one run into the next shows.


@pytest.mark.parametrize("name", [name for name in AGENT_NAMES if name not in NOT_COMPILED])
def test_every_agent(name):
    env, arguments = home_of(name)
    options = {"env_kwargs": arguments, "feedback_every": 7, "delay": "random:2"}
    if elsewhere := [where for where, names in AT_ONCE.items() if name in names.split()]:
        env, options = elsewhere[0], {"env_kwargs": arguments if env in elsewhere else {"k": 3}}
    assert_engines_agree(env, [name], runs=48, steps=60, **options)
    assert_engines_agree(env, [name], runs=2, steps=1_200, **options)


@pytest.mark.parametrize("env_id", ENV_IDS)
def test_every_environment(env_id):
    # Every problem compiles anew for each agent, which is slow for auto's.
    agents = ["random" if env_id == DUELLING else "epsilon-greedy"]
    assert_engines_agree(env_id, agents, runs=33, steps=40, keep_runs=5, score_from=7)
    if env_id in ("Bandit10Features-v0", "Bandit10Cascade-v0"):
        assert_engines_agree(env_id, ["auto"], runs=17, steps=40, delay=3 * ("Features" in env_id))
    assert compare(env_id, ["auto"], runs=2, steps=40, engine="python")["auto"].regret[-1] >= 0


@pytest.mark.parametrize("name", [name for name in AGENT_NAMES if home_of(name)[0] == SWITCHING])
def test_one_arm_one_step_one_run(name):
    r = compare(BERNOULLI, [name], runs=1, steps=1, env_kwargs={"means": [1]}, engine="python")
    assert (r[name].reward.tolist(), r[name].regret.tolist(), r[name].regret_ci) == ([1], [0], None)


def test_auto_compiles_only_where_a_problem_says_that_it_is_linear():
    options = {"runs": 2, "steps": 5, "workers": 1}
    with pytest.raises(ValueError, match="auto runs only in Python"):
        compare("BanditWheel-v0", ["auto"], engine="compiled", **options)
    assert "BlendedUCB" in str(compare("BanditWheel-v0", ["auto"], **options))
    for env in ("Linear", "Logistic", "Segments", "Features"):
        result = compare(f"Bandit10{env}-v0", ["auto"], **options)
        assert "AdaptiveLinUCB" in str(result)


def test_decay_schedules_and_steps():
    specs = [
        f"epsilon-greedy:decay={d},step_size=0.2" for d in ("inverse", "exponential", "linear")
    ]
    assert_engines_agree(GAUSSIAN, specs)


def test_past_the_time_limit_with_thinned_curves():
    assert_engines_agree(GAUSSIAN, ["epsilon-greedy"], runs=2, steps=20_011)
    schedule = [(0, [0.9, 0.1]), (70, [0.1, 0.9])]
    assert_engines_agree(
        SWITCHING, ["ucb1"], runs=48, env_kwargs={"schedule": schedule, "max_episode_steps": 50}
    )


def test_recorded_rewards():
    env = env_from_data(pd.DataFrame({"arm": ["a", "b"] * 20, "reward": [0.5, 7, 1.5, 9] * 10}))
    assert_engines_agree(env, ["auto"])


def test_numbers_depend_on_nothing_but_the_seed(monkeypatch):
    monkeypatch.setattr(scheduling, "_WORTH_A_PROCESS", 0)

    def ucb(agents=("ucb1",), runs=40, **options):
        options = {"engine": "compiled"} | options
        return compare(GAUSSIAN, agents, runs=runs, steps=300, **options)["ucb1"]

    expected = ucb(workers=1)
    assert_same_numbers(expected, ucb(["greedy", "ucb1"], workers=3))
    assert_same_numbers(expected, ucb(["greedy", "ucb1"], workers=2, engine="python"))
    with ThreadPoolExecutor(2) as threads, ProcessPoolExecutor(1, get_context("spawn")) as process:
        assert_same_numbers(expected, ucb(executor=threads))
        assert_same_numbers(expected, ucb(executor=process))
    assert np.array_equal(ucb(runs=7).final_regret, expected.final_regret[:7])
    assert not np.array_equal(ucb(seed=1).final_regret, expected.final_regret)


@pytest.mark.usefixtures("always_compiling")
def test_a_wrapped_environment_runs_in_python():
    doubled = gym.wrappers.TransformReward(gym.make(BERNOULLI, means=[1]), lambda r: 2 * r)
    r = compare(doubled, ["greedy"], runs=2, steps=5)["greedy"]
    assert (
        r.engine == "python" and "TransformReward" in r.note and r.total_reward.tolist() == [10, 10]
    )


def test_it_runs_with_nowhere_to_cache(tmp_path):
    (tmp_path / "file").touch()
    nowhere = {
        "NUMBA_CACHE_DIR": str(tmp_path / "file" / "cache"),
        "NUMBA_CACHE_LOCATOR_CLASSES": "UserProvidedCacheLocator",
    }
    code = "from gym_bandits import *; print(compare('Bandit10-v0', ['random'])['random'].engine)"
    output = subprocess.check_output(
        [sys.executable, "-c", code], env=os.environ | nowhere, text=True
    )
    assert output.strip() == "compiled"


def printed_with_an_empty_cache(code):
    empty = os.environ | {"NUMBA_CACHE_DIR": "empty"}
    command = [sys.executable, "-c", code]
    return subprocess.check_output(command, env=empty, text=True, stderr=subprocess.STDOUT)


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        ("del numba.core.codegen.JITCodeLibrary", "cannot start: AttributeError"),
        ("del numba.core.cgutils.raw_memcpy", "raw_memcpy"),
    ],
)
def test_another_numba_neither_crashes_nor_drifts(change, reason):
    expected = compare(GAUSSIAN, ["ucb1"], runs=3, steps=50, engine="python")["ucb1"].regret[-1]
    output = printed_with_an_empty_cache(f"""import numba, gym_bandits
from gym_bandits.engines.workers import jobs
jobs._WORTH_COMPILING = 0
{change}
r = gym_bandits.compare("Bandit10-v0", ["ucb1"], runs=3, steps=50, workers=1)["ucb1"]
print(r.engine, r.regret[-1])""")
    assert output.endswith(f"\npython {expected}\n") and reason in output


# NumPy's wheel for Apple Silicon rounds a·b + c once and we twice. This is the same gap, reversed.
FUSED = """import llvmlite.ir as ir
plain_add = ir.IRBuilder.fadd
def fadd(self, a, b, *rest, **more):
    in_a_sampler = sys._getframe(1).f_code.co_filename.endswith("draws.py")
    if in_a_sampler and getattr(b, "opname", None) == "fmul":
        return self.fma(*b.operands, a)
    return plain_add(self, a, b, *rest, **more)
ir.IRBuilder.fadd = fadd"""


@pytest.mark.parametrize(
    ("change", "left"),
    [
        (FUSED, "beta normal standard_gamma"),
        (
            "import numba.np.random._constants as c; c.wi_double[7] *= 2",
            "beta normal standard_gamma standard_normal",
        ),
    ],
    ids=["fused", "another table"],
)
def test_a_sampler_that_disagrees_is_left_to_numpy_and_the_rest_stays_compiled(change, left):
    output = printed_with_an_empty_cache(f"""import sys, gym_bandits
from bandit_agents import IndexAgent
{change}
class Draws(IndexAgent):
    def index(self, arm):
        rng, n = self.rng, 1.0 + self.counts[arm]
        drawn = rng.normal(self.values[arm], 0.3) + rng.uniform(-0.1, 0.7) + rng.standard_normal()
        return (drawn + rng.standard_gamma(n) + rng.beta(n, 2.5)) * 1e15 % 7  # the last digits
ends = [
    gym_bandits.compare("Bandit10-v0", [Draws], runs=3, steps=99, engine=e)["Draws"].total_reward
    for e in ("python", "compiled")
]
from gym_bandits.engines.compiled.operations.draws import LEFT_TO_NUMPY
print((ends[0] == ends[1]).all(), *sorted(LEFT_TO_NUMPY))""")
    assert output == f"True {left}\n"


def test_the_self_test_covers_every_sampler_that_we_rewrite():
    assert draws.INLINED.keys() <= set(self_test.SAMPLERS)


def test_a_small_job_waits_for_no_compiler_and_says_nothing():
    """The clock is stopped at one step in 10 µs, so that no machine's speed decides."""
    output = printed_with_an_empty_cache("""import sys, time, itertools, gym_bandits
from gym_bandits.engines.workers import jobs
ticks = itertools.count(step=1e-5 * jobs._TIMED_STEPS)
jobs.time = type("Clock", (), {"perf_counter": lambda: next(ticks)})
def engine(env, runs):
    [r] = gym_bandits.compare(env, ["auto"], runs=runs, steps=300).values()
    print(r.engine, r.note, "numba" in sys.modules)
engine("Bandit10-v0", 4)
engine("Bandit10Linear-v0", 4)""")
    assert output == "python None False\n" * 2


def test_a_loop_of_short_jobs_earns_its_compilation():
    waits = [compiled.patience((test_recorded_rewards,), 0.3) for _ in range(20)]
    assert waits[-1] == pytest.approx(6) and compiled.patience((int,), 0.001) == 0
