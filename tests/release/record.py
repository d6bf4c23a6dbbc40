"""What a release promises, in a form that any later release can be held to.

With a release on the path, `write(samples_folder)` makes its record. It uses public names only,
but for the hook that interrupts a run.
"""

import contextlib
import inspect
import io
import json
import re

import gymnasium as gym
import numpy as np
import pandas as pd

import bandit_agents
import gym_bandits
from bandit_agents import KLUCB, UCB1, Agent, BetaThompson, argmax, make_agent
from gym_bandits.cli import main

ANY_REWARDS = """random greedy epsilon-greedy epsilon-greedy:decay=inverse,step_size=0.2 softmax
gradient ucb1 gaussian-thompson explore-then-commit successive-elimination moss gaussian-gittins
horizon-ucb sliding-window-ucb:window=50 discounted-ucb kalman thompson gittins"""
UNIT_REWARDS = """beta-thompson ucb-tuned kl-ucb kl-ucb:plus=true bayes-ucb imed beta-gittins
horizon-kl-ucb exp3 tsallis-inf sliding-window-kl-ucb:window=50 discounted-thompson glr-kl-ucb"""
SPECS = [*ANY_REWARDS.split(), *UNIT_REWARDS.split()]
COMMANDS = ["compare", "list", "sweep", "run", "reproduce", "report", "replay", "allocate"]
SMALL = {"runs": 32, "steps": 20, "env_kwargs": {"k": 3}, "engine": "python", "workers": 1}


class Cautious(Agent):
    def __init__(self, k, margin=0.5, seed=None):
        super().__init__(k, seed)
        self.margin, self.losses, self.seen = margin, np.zeros(k), {"rewards": []}

    def choose(self):
        return argmax(self.values - self.margin * self.losses / (1 + self.counts), self.rng)

    def update(self, action, reward):
        self.losses[action] += reward <= 0
        self.seen["rewards"].append(reward)


class CountingUCB(UCB1):
    def __init__(self, k, seed=None):
        super().__init__(k, c=1.0, seed=seed)
        self.wins = 0

    def update(self, action, reward):
        UCB1.update(self, action, reward)
        self.wins += int(reward > 0)


class HalvingThompson(BetaThompson):
    def update(self, action, reward):
        BetaThompson.update(self, action, reward / 2)


class ShiftedKLUCB(KLUCB):
    def index(self, arm):
        return KLUCB.index(self, arm) - 0.01 * arm


OWN = [Cautious, CountingUCB, HalvingThompson, ShiftedKLUCB]


def drive(agent, steps):
    actions = []
    for _ in range(steps):
        actions.append(agent.act())
        agent.observe(actions[-1], float((7 * agent.t) % 10 < 2 + 2 * actions[-1]))
    return "".join(map(str, actions))


def alone(spec):
    return drive(make_agent(spec, 4, seed=3, horizon=300), 300)


def compared(spec, feedback_every):
    problems = {"Bandit10Bernoulli-v0": {}, "Bandit10Switching-v0": {"switch_rate": 0.02}}
    if spec in ANY_REWARDS.split():
        problems |= {"Bandit10-v0": {}, "Bandit10Drifting-v0": {"drift_std": 0.1}}
    options = {"runs": 2, "steps": 150, "seed": 5, "engine": "python", "workers": 1}
    totals = []
    for env, arguments in problems.items():
        r = gym_bandits.compare(
            env, [spec], env_kwargs=arguments, feedback_every=feedback_every, **options
        )[spec]
        totals += [*r.final_regret, *r.total_reward]
    return totals


def stepped(env_id, **arguments):
    env, seen = gym.make(env_id, **arguments), []
    for seed in (4, None):
        env.reset(seed=seed)
        for t in range(3):
            _, reward, terminated, _, info = env.step(t % 2)
            seen += [reward, info["regret"]]
            if terminated:
                env.reset()
    return seen


def replayed():
    events = np.arange(3_000)
    arms = np.random.default_rng(0).integers(3, size=len(events))
    log = pd.DataFrame({"arm": arms, "reward": (events * 7 % 10 < 2 + 2 * arms).astype(int)})
    scores = gym_bandits.replay(log, ["thompson", "ucb1"], runs=2, engine="python")
    return scores[["mean_reward", "events_used"]].to_numpy().ravel().tolist()


def signatures():
    """Return each public callable's parameters as [name, kind, default]."""

    def described(function):
        parameters = inspect.signature(function).parameters.values()
        return [[p.name, p.kind.name, repr(p.default)] for p in parameters]

    found = {}
    for package in (bandit_agents, gym_bandits):
        for name in package.__all__:
            value = getattr(package, name)
            if not inspect.isclass(value):
                found[name] = described(value)
                continue
            for member, method in inspect.getmembers(value, inspect.isroutine):
                ours = "bandit" in (getattr(method, "__module__", None) or "")
                if member == "__init__" or (ours and member[0] != "_" and callable(method)):
                    found[f"{name}.{member}"] = described(method)
    return found


def flags(command):
    with contextlib.redirect_stdout(io.StringIO()) as text, contextlib.suppress(SystemExit):
        main([command, "--help"])
    return sorted(set(re.findall(r"\[(--[\w-]+)|\| (--[\w-]+)", text.getvalue())), key="".join)


def stop_in_mid_run(folder, agents, **options):
    """Leave a checkpoint in which the last agent has finished 10 of its 32 runs."""
    learn, rewards = Agent._learn, []

    def interrupted(agent, *feedback):
        rewards.append(feedback)
        if len(rewards) > 20 * (32 * (len(agents) - 1) + 10):
            raise KeyboardInterrupt
        learn(agent, *feedback)

    Agent._learn = interrupted
    with contextlib.suppress(KeyboardInterrupt):
        gym_bandits.compare("Bandit10-v0", agents, checkpoint=folder, **SMALL | options)
    Agent._learn = learn


def write(samples):
    (samples / "own-agents-v1").mkdir(exist_ok=True)
    for cls in OWN:
        agent = cls(4, seed=0)
        drive(agent, 60)
        agent.save(samples / "own-agents-v1" / f"{cls.__name__}.npz", overwrite=True)
    stop_in_mid_run(samples / "checkpoint-v1-own", ["greedy", Cautious])
    stop_in_mid_run(samples / "checkpoint-v1-batched", ["ucb1", "gradient"], feedback_every=5)
    ids = [name for name in gym.registry if name.startswith("Bandit")]
    whole = gym_bandits.compare("Bandit10-v0", ["greedy", "ucb1", Cautious], **SMALL)
    record = {
        "alone": {spec: alone(spec) for spec in SPECS},
        "compared": {spec: compared(spec, 1) for spec in [*SPECS, "auto"]},
        "batched": {spec: compared(spec, 7) for spec in SPECS},
        "stepped": {name: stepped(name) for name in ids},
        "resampled": {name: stepped(name, resample=True) for name in ids if "Two" not in name},
        "replayed": replayed(),
        "signatures": signatures(),
        "flags": {command: list(map("".join, flags(command))) for command in COMMANDS},
        "agents next": {
            path.stem: drive(Agent.load(path), 100) for path in sorted(samples.glob("agents-v1/*"))
        },
        "own agents next": {
            cls.__name__: drive(cls.load(samples / "own-agents-v1" / f"{cls.__name__}.npz"), 100)
            for cls in OWN
        },
        "resumed": {label: r.final_regret.tolist() for label, r in whole.items()},
        "result rows": gym_bandits.load(samples / "result-v1.npz").rows(),
        "sweep rows": gym_bandits.load(samples / "sweep-v1.npz").confirmed.rows(),
    }
    lines = (
        f"{json.dumps(part)}: {{\n"
        + ",\n".join(f" {json.dumps(k)}: {json.dumps(v)}" for k, v in values.items())
        + "\n}"
        if isinstance(values, dict)
        else f"{json.dumps(part)}: {json.dumps(values)}"
        for part, values in record.items()
    )
    name = f"release-{gym_bandits.__version__}.json"
    (samples / name).write_text("{\n" + ",\n".join(lines) + "\n}\n")
