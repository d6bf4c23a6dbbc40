"""Measure speed and memory beside river and pymab, and print Markdown. Needs the bench extra.

Rivals take turns, and each keeps its best time, so that a busy machine hurts all alike.
"""

import itertools
import math
import os
import random
import subprocess
import sys
import tempfile
import time
import tracemalloc
from collections.abc import Callable
from functools import partial
from pathlib import Path

from river import bandit, proba

LOW_RATES = [0.1, 0.05, 0.05, 0.05, 0.02, 0.02, 0.02, 0.01, 0.01, 0.01]
RIVER = {
    "epsilon-greedy": lambda epsilon=0.1: bandit.EpsilonGreedy(epsilon, seed=0),
    "ucb1": lambda: bandit.UCB(delta=1, seed=0),
    "thompson": lambda: bandit.ThompsonSampling(proba.Beta(), seed=0),
}


def river_runs(new_policy: Callable, runs: int, steps: int, gaussian: bool) -> None:
    """River's fastest route: a bare loop, with no environment and no statistics."""
    rng, arms = random.Random(0), list(range(10))
    for _ in range(runs):
        policy, means = new_policy(), [rng.gauss(0, 1) for _ in arms]
        for _ in range(steps):
            arm = policy.pull(arms)
            policy.update(
                arm, rng.gauss(means[arm], 1) if gaussian else rng.random() < LOW_RATES[arm]
            )


if sys.argv[1:] == ["--river-textbook"]:  # in a process of its own, which loads only river
    for epsilon in (0.0, 0.01, 0.1):
        river_runs(partial(RIVER["epsilon-greedy"], epsilon), 2_000, 1_000, gaussian=True)
    sys.exit()

import gymnasium as gym  # noqa: E402
import numpy as np  # noqa: E402
import numpy_loops  # noqa: E402
import pymab  # noqa: E402

import gym_bandits  # noqa: E402
from bandit_agents import Agent, argmax, make_agent  # noqa: E402
from gym_bandits.experiments.experiment_file import PRESETS, read_experiment  # noqa: E402

PYMAB = {
    "epsilon-greedy": pymab.policies.EpsilonGreedyPolicy,
    "ucb1": pymab.policies.UCBPolicy,
    "thompson": pymab.policies.BernoulliThompsonSamplingPolicy,
    "kl-ucb": pymab.policies.KLUCBPolicy,
}


def best_times(*works: Callable, repeats: int = 5, clock=time.perf_counter) -> list[float]:
    """Return each one's best time, after a round that compiles and warms up."""
    times = np.zeros((repeats + 1, len(works)))
    for repeat, i in np.ndindex(times.shape):
        started = clock()
        works[i]()
        times[repeat, i] = clock() - started
    return list(times[1:].min(axis=0))


def rounded(value: float) -> str:
    """Two digits are all that a shared machine can bear."""
    return f"{float(f'{value:.2g}'):,.0f}"


def table(*header: str) -> Callable:
    print("\n|", " | ".join(header), "|\n|---|" + "--:|" * (len(header) - 1))
    return lambda *cells: print("|", " | ".join(cells), "|", flush=True)


def ours(agent: str, runs: int, steps: int, gaussian: bool = True, workers: int = 1, k: int = 10):
    env, arms = (
        ("Bandit10-v0", {"k": k}) if gaussian else ("Bandit10Bernoulli-v0", {"means": LOW_RATES})
    )
    gym_bandits.compare(env, [agent], runs=runs, steps=steps, env_kwargs=arms, workers=workers)


def pymab_runs(agent: str, runs: int, steps: int, gaussian: bool) -> None:
    means = np.random.default_rng(0).normal(size=10) if gaussian else np.array(LOW_RATES)
    rewards = pymab.GaussianReward() if gaussian else pymab.BernoulliReward()
    pymab.Experiment(
        environment=pymab.BanditEnvironment(means=means, reward_model=rewards),
        policies={agent: PYMAB[agent](n_arms=10)},
        config=pymab.ExperimentConfig(horizon=steps, n_replicates=runs, seed=0, backend="rust"),
    ).run()


def throughput() -> None:
    row = table("steps a second, one thread", "ours", "river", "pymab", "× the faster")
    cases = {"epsilon-greedy": 2_000, "ucb1": 200, "thompson": 100, "kl-ucb": 100}
    for agent, runs in cases.items():
        gaussian = agent == "epsilon-greedy"
        steps, few = (1_000, 20) if gaussian else (10_000, 2)
        works = [
            partial(ours, agent, runs, steps, gaussian),
            partial(pymab_runs, agent, few, steps, gaussian),
        ]
        if agent in RIVER:
            works.append(partial(river_runs, RIVER[agent], few, steps, gaussian))
        own, *peers = best_times(*works, repeats=30)
        rate, rates = runs * steps / own, [few * steps / seconds for seconds in peers]
        river = rounded(rates[1]) if agent in RIVER else ""
        row(
            f"`{agent}`",
            rounded(rate),
            river,
            rounded(rates[0]),
            rounded(rate / max(rates)),
        )
    study = partial(read_experiment(PRESETS["figure-2.6"]).run, progress=False)
    found, river = study(), partial(river_runs, RIVER["epsilon-greedy"], 100, 1_000, True)
    own, peer = best_times(study, river, repeats=15)
    rate = (len(found.search) + len(found.confirmed)) * 2_000 * 1_000 / own
    row(
        "figure 2.6, all cores",
        rounded(rate),
        rounded(1e5 / peer),
        "",
        rounded(rate * peer / 1e5),
    )


def single_steps(n: int = 10_000) -> None:
    row = table("µs a call", "ours", "river", "pymab", "× the faster")
    luck = np.random.default_rng(0).random(n).tolist()

    def own_loop(name: str) -> None:
        agent = make_agent(name, 10, seed=0, rewards="bernoulli")
        for u in luck:
            arm = agent.act()
            agent.observe(arm, float(u < LOW_RATES[arm]))

    def pymab_loop(name: str) -> None:
        policy, rng = PYMAB[name](n_arms=10), np.random.default_rng(0)
        for u in luck:
            arm = policy.select_action(rng=rng)
            policy.update(action=arm, reward=float(u < LOW_RATES[arm]))

    for name, new_policy in RIVER.items():
        works = (
            partial(own_loop, name),
            partial(river_runs, new_policy, 1, n, False),
            partial(pymab_loop, name),
        )
        own, *peers = (1e6 * seconds / n for seconds in best_times(*works, repeats=10))
        row(
            f"`{name}`, act + observe",
            *(f"{t:.1f}" for t in (own, *peers)),
            f"{min(peers) / own:.2f}",
        )

    def env_loop(env: gym.Env) -> None:
        env.reset(seed=0)
        for _ in range(n):
            env.step(3)

    envs = [
        gym.make(name, max_episode_steps=n)
        for name in ("Bandit10-v0", "river_bandits/KArmedTestbed-v0")
    ]
    own, peer = (
        1e6 * t / n for t in best_times(*(partial(env_loop, env) for env in envs), repeats=20)
    )
    row("`step` through `gym.make`", f"{own:.2f}", f"{peer:.2f}", "", f"{peer / own:.2f}")


def scaling() -> None:
    row = table("change from 2,000 runs of 1,000 steps on 10 arms", "× the time")
    base = partial(ours, "epsilon-greedy", runs=2_000, steps=1_000)
    changes = {"10× runs": {"runs": 20_000}, "10× steps": {"steps": 10_000}, "10× arms": {"k": 100}}
    works = [partial(base, **change) for change in changes.values()]
    first, *others, two = best_times(base, *works, partial(base, runs=20_000, workers=2))
    for name, seconds in zip(changes, others, strict=True):
        row(name, f"{seconds / first:.1f}")
    print(f"\nOn 20,000 runs, two workers are {others[0] / two:.2f}× as fast as one.")


def our_linucb(runs: int, steps: int = 2_000, k: int = 10, d: int = 10) -> None:
    size = {"k": k, "d": d}
    gym_bandits.compare(
        "Bandit10Linear-v0", ["linucb"], runs=runs, steps=steps, env_kwargs=size, workers=1
    )


def pymab_linucb(runs: int, steps: int = 2_000) -> None:
    pymab.Experiment(
        environment=pymab.LinearContextualEnvironment(
            theta=np.random.default_rng(0).normal(size=(10, 10)),
            context_provider=pymab.GaussianContextProvider(10, 10, std=10**-0.5),
        ),
        policies={"linucb": pymab.policies.LinUCBPolicy(n_arms=10, n_features=10)},
        config=pymab.ExperimentConfig(horizon=steps, n_replicates=runs, seed=0, backend="rust"),
    ).run()


def linucb_throughput() -> None:
    row = table("steps a second, one thread", "ours", "pymab", "× pymab")
    own, peer = best_times(partial(our_linucb, 200), partial(pymab_linucb, 4), repeats=10)
    rate, peer_rate = 200 * 2_000 / own, 4 * 2_000 / peer
    row(
        "`linucb`, k = d = 10",
        f"{rounded(rate)}",
        f"{rounded(peer_rate)}",
        rounded(rate / peer_rate),
    )


def linucb_scaling() -> None:
    row = table("`linucb`", "µs a step", "ns for each unit of k·d²")
    for k, d in [(10, 10), (10, 30), (10, 100), (100, 10), (100, 30), (1_000, 10)]:
        runs = max(1, 200_000 // (k * d * d))
        (seconds,) = best_times(partial(our_linucb, runs, k=k, d=d), repeats=3)
        step = seconds / (runs * 2_000)
        row(f"k = {k:,}, d = {d}", f"{1e6 * step:.2f}", f"{1e9 * step / (k * d * d):.2f}")
    row = table("`linucb`, one run", "peak MB allocated")
    for steps in (100_000, 1_000_000, 10_000_000):
        tracemalloc.start()
        our_linucb(1, steps)
        row(f"{steps:,} steps", f"{tracemalloc.get_traced_memory()[1] / 1e6:.1f}")
        tracemalloc.stop()


def contexts() -> None:
    linucb_throughput()
    linucb_scaling()


class ListUCB(Agent):
    """UCB1 as most people first write it."""

    def __init__(self, k: int, seed: int | None = None) -> None:
        super().__init__(k, seed)
        self.pulls, self.totals = [0] * k, [0] * k

    def choose(self) -> int:
        if 0 in self.pulls:
            return self.pulls.index(0)
        scores = [
            total / n + math.sqrt(2 * math.log(self.t) / n)
            for total, n in zip(self.totals, self.pulls)  # noqa: B905
        ]
        return argmax(scores, self.rng)

    def update(self, action: int, reward: float) -> None:
        self.pulls[action] += 1
        self.totals[action] += reward


def engines() -> None:
    """No peer for these runs on current NumPy, so the baseline is our own Python engine."""
    row = table("steps a second, one thread", "compiled", "Python", "× Python")
    gaps = np.arange(8) - np.arange(8)[:, None]
    duels = {"steps": 10_000, "env_kwargs": {"preferences": 0.5 + 0.05 * gaps}}
    arms = {"budget": 10_000, "env_kwargs": {"means": [0.5, 0.45, 0.43, 0.4]}}
    duel = partial(gym_bandits.compare, "Bandit10Duelling-v0", **duels)
    search = partial(gym_bandits.identify, "Bandit10Bernoulli-v0", **arms)
    cases = {"top-two": search, "rucb": duel, "double-thompson": duel, "rmed": duel}
    cases[ListUCB] = partial(
        gym_bandits.compare, "Bandit10Bernoulli-v0", steps=10_000, env_kwargs={"means": LOW_RATES}
    )
    for agent, experiment in cases.items():
        runs = {"compiled": 40, "python": 1}
        works = [partial(experiment, [agent], runs=n, engine=e, workers=1) for e, n in runs.items()]
        fast, plain = 10_000 * np.array(list(runs.values())) / best_times(*works)
        name = "your own UCB1, with lists" if agent is ListUCB else f"`{agent}`"
        row(name, rounded(fast), rounded(plain), rounded(fast / plain))


def on_problem(env: str, agent: str, runs: int, **arguments) -> Callable:
    options = {"runs": runs, "steps": 2_000, "env_kwargs": arguments, "workers": 1}
    return partial(gym_bandits.compare, f"Bandit10{env}-v0", [agent], engine="compiled", **options)


def kinds() -> None:
    row = table("steps a second, one thread", "ours", "NumPy loop", "× NumPy")
    slates, drift = numpy_loops.thompson_on_slates, {"drift_std": 0.01}
    for env, agent, arguments, loop in [
        ("Slate", "thompson", {}, slates),
        ("Cascade", "thompson", {}, partial(slates, cascade=True)),
        ("Features", "linucb:intercept=false", {}, numpy_loops.linucb_on_features),
        ("Linear", "linucb:intercept=false,discount=0.995", drift, numpy_loops.discounted_linucb),
    ]:
        works = on_problem(env, agent, 100, **arguments), partial(loop, 2_000)
        own, plain = np.array([100, 1]) * 2_000 / best_times(*works)
        row(f"{env}, `{agent}`", rounded(own), rounded(plain), rounded(own / plain))
    row = table("× the time of a plain Bernoulli step", "with a mask", "slate of 3", "cascade of 3")
    for agent in ("epsilon-greedy", "ucb1", "thompson"):
        envs = "Bernoulli", "Sleeping", "Slate", "Cascade"
        plain, *others = best_times(*(on_problem(env, agent, 400) for env in envs))
        row(f"`{agent}`", *(f"{seconds / plain:.1f}" for seconds in others))
    row = table("`fit` of a million rows", "seconds")
    rng = np.random.default_rng(0)
    log = rng.integers(10, size=1_000_000), rng.random(1_000_000) < 0.1
    for agent in ("epsilon-greedy", "ucb1", "thompson", "auto"):
        fit = partial(make_agent(agent, 10, rewards="bernoulli").fit, *log)
        row(f"`{agent}`", f"{best_times(fit, repeats=2)[0]:.1f}")


class Poisson(gym_bandits.Arms):
    def draw_mean(self, arm: int) -> float:
        return 5 * self.rng.random()

    def pull(self, arm: int, noise: np.random.Generator) -> float:
        return noise.poisson(self.means[arm])


def vector_loop(env: str, n: int, mode: str | None = None, **arguments) -> tuple[Callable, int]:
    """Return some work, and its number of steps."""
    envs = gym.make_vec(env, n, mode, **arguments)
    envs.reset(seed=0)
    envs.action_space.seed(0)
    batches = [envs.action_space.sample() for _ in range(10)] * (1 if mode else 20)

    def work() -> None:
        for actions in batches:
            envs.step(actions)

    return work, n * len(batches)


def vector() -> None:
    """By CPU time. `SyncVectorEnv` gains nothing from more copies, so it has 256."""
    rng = np.random.default_rng(0)
    means, actions = rng.normal(size=10), rng.integers(10, size=4_096)

    def bare() -> None:
        for _ in range(200):
            means[actions] + rng.standard_normal(len(actions))

    own = {"kwargs": {"model": Poisson}, "vector_entry_point": gym_bandits.BanditVectorEnv}
    gym.register("Poisson-v0", gym_bandits.BanditEnv, max_episode_steps=1_000, **own)
    names = "", "Bernoulli", "Drifting", "Sleeping", "Slate", "Cascade", "Duelling"
    names += "Linear", "Logistic", "Segments", "Features"
    cases = [(f"Bandit10{name}-v0", {}) for name in names]
    cases += [("Bandit10Linear-v0", {"drift_std": 0.01}), ("BanditWheel-v0", {})]
    cases += [("Bandit10-v0", {"resample": True, "max_episode_steps": 100})]
    cases += [("Poisson-v0", {}), ("CartPole-v1", {})]
    row = table("steps a second", "sync", "256 copies", "4,096 copies", "share of bare NumPy")
    for env, arguments in cases:
        sizes = (256, "sync"), (256,), (4_096,)
        works, steps = zip(*(vector_loop(env, *size, **arguments) for size in sizes), strict=True)
        seconds = best_times(*works, bare, clock=time.process_time)
        *rates, bare_rate = np.array([*steps, 200 * len(actions)]) / seconds
        name = ", ".join([f"`{env}`", *(f"`{key}={value}`" for key, value in arguments.items())])
        row(name, *map(rounded, rates), f"{rates[-1] / bare_rate:.2f}")


OWN_AGENT = """from bandit_agents import Agent, argmax

class Own(Agent):
    def choose(self):
        if self.rng.random() < {}:
            return self.rng.integers(self.k)
        return argmax(self.values, self.rng)
"""
FIRST_CALL = """import sys, time
from gym_bandits import compare
started = time.perf_counter()
compare("Bandit10-v0", [sys.argv[1]], runs=int(sys.argv[2]), workers=1)
print(time.perf_counter() - started)
"""


def beside_c(folder: str, runs: int = 100_000) -> None:
    """An edit changes ε in its tenth digit, so that nothing of the agent can be reused."""
    program, own, edits = Path(folder, "yardstick"), Path(folder, "own.py"), itertools.count()
    source = Path(__file__).with_name("yardstick.c")
    subprocess.run(["cc", "-O3", "-march=native", source, "-o", program, "-lm"], check=True)

    def edited(runs: int) -> None:
        own.write_text(OWN_AGENT.format(0.1 + 1e-10 * next(edits)))
        ours(str(own), runs, 1_000)

    def first_call(agent: str, runs: int) -> float:
        line = [sys.executable, "-c", FIRST_CALL, agent, str(runs)]
        return min(float(subprocess.check_output(line)) for _ in range(5))

    works = {
        "C": partial(subprocess.run, [program, str(runs)], capture_output=True, check=True),
        "`epsilon-greedy`": partial(ours, "epsilon-greedy", runs, 1_000),
        "your own, already compiled": partial(ours, str(own), runs, 1_000),
        "your own, after an edit": partial(edited, runs),
    }
    edited(1)
    times = dict(zip(works, best_times(*works.values()), strict=True))
    times["your own, in a new process"] = first_call(str(own), runs)
    row = table(f"{runs:,} runs, one thread", "seconds", "share of C's speed")
    for name, seconds in times.items():
        row(name, f"{seconds:.1f}", f"{times['C'] / seconds:.2f}")
    row = table("`compare` with one run", "seconds")
    row("`epsilon-greedy`, in a new process", f"{first_call('epsilon-greedy', 1):.1f}")
    row("your own, in a new process", f"{first_call(str(own), 1):.1f}")
    row("your own, after an edit", f"{best_times(partial(edited, 1))[0]:.1f}")


def whole_processes(folder: str) -> None:
    row = table("whole process", "seconds", "peak MB", "× river's speed")
    # A child inherits its parent's peak memory, so a small process starts the measured one.
    meter = (
        "import resource, subprocess, sys, time; started = time.perf_counter();"
        "subprocess.run(sys.argv[1:], check=True, capture_output=True);"
        "print(time.perf_counter() - started, resource.getrusage(-1).ru_maxrss / 1024)"
    )

    def measure(*command: str, cache: str = "warm") -> tuple[float, float]:
        env = os.environ | {"NUMBA_CACHE_DIR": os.path.join(folder, cache)}
        line = [sys.executable, "-c", meter, sys.executable, *command]
        seconds, megabytes = subprocess.check_output(line, cwd=folder, env=env).split()
        return float(seconds), float(megabytes)

    river, river_memory = measure(os.path.abspath(__file__), "--river-textbook")
    row("river: the textbook's three agents", f"{river:.1f}", f"{river_memory:.0f}", "")
    compare = partial(measure, "-m", "gym_bandits", "compare")
    cold = min(compare(cache=cache) for cache in ("warm", "second", "third"))
    for name, (seconds, memory), same_work in [
        ("`compare`, empty cache", cold, True),
        ("`compare`", min(compare() for _ in range(5)), True),
        ("`compare --runs 20000`", compare("--runs", "20000"), False),
        (
            "`compare --runs 1 --steps 10000000`",
            compare("--runs", "1", "--steps", "10000000"),
            False,
        ),
        ("`--help`", measure("-m", "gym_bandits", "--help"), False),
    ]:
        row(name, f"{seconds:.1f}", f"{memory:.0f}", f"{river / seconds:.0f}" if same_work else "")
    rng = np.random.default_rng(0)
    for events in (1_000_000, 10_000_000):
        with open(os.path.join(folder, "log.csv"), "w") as log:
            log.write("user,arm,reward\n")
            for first in range(0, events, 100_000):
                arms, rewards = rng.choice(list("ABCD"), 100_000), rng.exponential(20, 100_000)
                log.writelines(
                    f"{i},{a},{r:.4f}\n"
                    for i, (a, r) in enumerate(zip(arms, rewards, strict=True), first)
                )
        for command in ("allocate", "replay", "compare --steps 100000 --runs 100 --data"):
            for use in ("first use", "again"):  # the first also compiles the agents
                seconds, memory = measure("-m", "gym_bandits", *command.split(), "log.csv")
                row(f"`{command}`, {events:,} events, {use}", f"{seconds:.1f}", f"{memory:.0f}", "")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        parts = {"throughput": throughput, "steps": single_steps, "scaling": scaling}
        parts |= {"contexts": contexts, "engines": engines, "kinds": kinds, "vector": vector}
        parts |= {"c": partial(beside_c, scratch), "processes": partial(whole_processes, scratch)}
        for part in sys.argv[1:] or parts:
            parts[part]()
