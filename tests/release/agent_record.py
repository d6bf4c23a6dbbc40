"""Agents in mid-run and seeded experiments, as a release leaves them.

With a release on the path, `python agent_record.py FILE.zip` makes its record: the saved agents,
untouched, and `record.json` with what each does next. `--totals` adds the experiments. It uses
public names only.
"""

import collections
import dataclasses
import json
import random
import sys
import tempfile
import zipfile
from pathlib import Path

import numpy as np
from record import OWN

import bandit_agents as agents
import gym_bandits
from bandit_agents import Agent, make_agent

ANY_REWARDS = [
    "random",
    "greedy",
    "epsilon-greedy:decay=inverse,step_size=0.2",
    "softmax",
    "gradient",
    "ucb1",
    "gaussian-thompson",
    "student-thompson",
    "explore-then-commit",
    "successive-elimination",
    "moss",
    "gaussian-gittins",
    "horizon-ucb",
    "sliding-window-ucb:window=20",
    "discounted-ucb",
    "kalman",
]
UNIT_REWARDS = [
    "beta-thompson",
    "ucb-tuned",
    "kl-ucb",
    "bayes-ucb",
    "imed",
    "beta-gittins",
    "horizon-kl-ucb",
    "exp3",
    "tsallis-inf",
    "sliding-window-kl-ucb:window=20",
    "discounted-thompson",
    "glr-kl-ucb",
]
BEST_ARM = ["round-robin", "track-and-stop", "top-two", "successive-rejects", "sequential-halving"]
LINEAR = ["linucb", "linear-thompson", "linear-epsilon-greedy"]
LOGISTIC = ["logistic-ucb", "logistic-thompson"]
DUELS = ["random-duel", "rucb", "rmed", "double-thompson"]
# Their files must open, but `auto` is free to play better.
MAY_IMPROVE = ["adaptive-ucb", "tracking-ucb", "adaptive-linucb"]
KERNELS = ["kernel-ucb", "blended-ucb"]
SPECS = [*ANY_REWARDS, *UNIT_REWARDS, *BEST_ARM, *LINEAR, *LOGISTIC, *DUELS, *MAY_IMPROVE]
EDITS = {
    "ucb1": {"c": 0.3},
    "epsilon-greedy": {"epsilon": 0.6, "step_size": 0.5, "decay": "exponential"},
    "gaussian-thompson": {"noise_std": 0.2},
    "kalman": {"drift_std": 0.3},
    "explore-then-commit": {"pulls": 12},
    "horizon-kl-ucb": {"horizon": 9_000},
    "exp3": {"gamma": 0.5},
    "linucb": {"alpha": 0.1},
}
LATE = ["exp3", "tsallis-inf", "gradient", "beta-thompson", "linucb", "track-and-stop", "rmed"]


class Decays(agents.EpsilonGreedy):
    def __init__(self, k, decay=0.97, seed=None):
        super().__init__(k, epsilon=1.0, seed=seed)
        self.decay = decay

    def update(self, action, reward):
        self.epsilon *= self.decay


class Retires(agents.IndexAgent):
    def __init__(self, k, seed=None):
        super().__init__(k, seed)
        self.available = list(range(k))

    def index(self, arm):
        return self.rng.random() + (arm in self.available)

    def update(self, action, reward):
        if self.t % 25 == 0:
            self.available.pop(0)


class HalvingExp3(agents.Exp3):
    def update(self, action, reward):
        super().update(action, reward / 2)


class Counts(agents.LinUCB):
    def update(self, x, action, reward):
        super().update(x, action, reward)
        self.alpha = 5 / self.t


class Slope:
    """A regressor for SquareCB."""

    def partial_fit(self, X, y):
        self.weights = getattr(self, "weights", np.zeros(X.shape[1]))
        self.weights += 0.3 * (y[0] - X[0] @ self.weights) * X[0]

    def predict(self, X):
        return X @ self.weights


@dataclasses.dataclass
class Pull:
    arm: int
    reward: float


class Remembers(Agent):
    def __init__(self, k, seed=None):
        super().__init__(k, seed)
        self.latest, self.seen = collections.deque(maxlen=3), collections.defaultdict(set)
        self.luck = random.Random(int(self.rng.integers(99)))

    def choose(self):
        past = sum(pull.arm for pull in self.latest) + len(self.seen[0])
        return (past + (self.luck.random() < 0.5)) % self.k

    def update(self, action, reward):
        self.latest.append(Pull(action, reward))
        self.seen[action].add(reward)


CLASSES = {cls.__name__: cls for cls in (*OWN, Decays, Retires, HalvingExp3, Counts)}


def built(spec):
    return make_agent(spec, 4, seed=1, horizon=200, d=2)


def context(agent, step):
    if not hasattr(agent, "d"):
        return ()
    x = [np.cos(step), np.sin(3 * step)]
    has_one_model = len(getattr(agent, "theta", ())) == 1
    return (np.cos(np.outer(range(1, 5), x)) if has_one_model else x,)


def pay(agent, action, step):
    luck = (37 * step) % 100 / 100
    agent.observe(action, (luck + np.ravel(action)[0] / 3) / 2, *context(agent, step))


def play(agent, steps):
    actions = []
    for step in range(agent.t, agent.t + steps):
        actions.append(np.array(agent.act(*context(agent, step))).tolist())
        pay(agent, actions[-1], step)
    return actions


def in_mid_run():
    """Yield a name, an agent, and the actions that await their rewards."""

    def after(agent, **edits):
        play(agent, 30)
        for name, value in edits.items():
            setattr(agent, name, value)
        return agent

    for spec in SPECS:
        yield spec.partition(":")[0], after(built(spec)), []
    for name, edits in EDITS.items():
        yield f"{name}.edited", after(built(name), **edits), []
    for name in LATE:
        agent = after(built(name))
        waiting = [np.array(agent.act(*context(agent, 30 + i))).tolist() for i in range(5)]
        yield f"{name}.waiting", agent, waiting
    for name in ("linucb", "greedy"):
        yield f"{name}.new", built(name), []
    for name, cls in CLASSES.items():
        yield name, after(cls(4, 2, seed=1) if cls is Counts else cls(4, seed=1)), []
    yield "Decays.edited", after(Decays(4, seed=1), decay=0.99, epsilon=0.9), []
    yield "Cautious.edited", after(CLASSES["Cautious"](4, seed=1), margin=-2.0), []
    yield "SquareCB", after(agents.SquareCB(4, 2, Slope(), seed=1)), []
    if not hasattr(Agent, "fit"):  # the rest came with version 3 of the format
        return
    if hasattr(agents, "KernelUCB"):  # which came with version 5
        yield from ((name, after(built(name)), []) for name in KERNELS)
    yield "Remembers", after(Remembers(4, seed=1)), []
    yield "linucb.fading", after(built("linucb:discount=0.9")), []
    yield "moss.fitted", after(built("moss").fit([0, 1, 1], [0.5, 0.2, 0.9])), []
    for name in ("greedy", "exp3", "linucb"):
        (agent := after(built(name))).add_arm()
        yield f"{name}.grown", agent, []
    (agent := built("sliding-window-ucb:window=20")).observe_slate([0, 2], [0.1, 0.7])
    yield "sliding-window-ucb.slate", after(agent), []
    agent = built("linear-thompson").fit([0, 3], [0.2, 0.9], [np.eye(4, 2), -np.ones((4, 2))])
    yield "linear-thompson.features", after(agent), []


def load(path):
    name = path.name.partition(".")[0]
    if name == "SquareCB":
        return agents.SquareCB.load(path, Slope())
    return (Remembers if name == "Remembers" else CLASSES.get(name, Agent)).load(path)


def what_follows(agent, waiting):
    """Return its next actions, what it has then learned, and its actions after a reset."""
    for action in waiting:
        pay(agent, action, agent.t)
    found = {"waiting": waiting, "next": play(agent, 40)}
    found["estimates"] = agent.estimates(*context(agent, 0)).tolist()
    agent.reset(seed=2)
    return found | {"anew": play(agent, 15), "counts": agent.counts.tolist()}


EXPERIMENTS = {
    "gaussian": ("Bandit10-v0", ANY_REWARDS, {}),
    "bernoulli": ("Bandit10Bernoulli-v0", [*UNIT_REWARDS, Decays], {}),
    "delayed": ("Bandit10Bernoulli-v0", ["exp3", "tsallis-inf", "kl-ucb"], {"delay": 3}),
    "batched": ("Bandit10Drifting-v0", ["gradient", "kalman"], {"feedback_every": 7}),
    "linear": ("Bandit10Linear-v0", LINEAR, {}),
    "logistic": ("Bandit10Logistic-v0", LOGISTIC, {"delay": "random:3"}),
    "segments": ("Bandit10Segments-v0", ["linucb", "thompson"], {}),
    "wheel": ("BanditWheel-v0", ["linear-thompson"], {}),
    "duels": ("Bandit10Duelling-v0", DUELS, {}),
    "budget": ("Bandit10-v0", BEST_ARM, {"budget": 80}),
    "confidence": ("Bandit10-v0", BEST_ARM[:3], {"delta": 0.2, "epsilon": 1.5}),
}


def totals(name):
    env, entries, options = EXPERIMENTS[name]
    options = {"runs": 2, "seed": 5, "engine": "python", "workers": 1} | options
    if name in ("budget", "confidence"):
        found = gym_bandits.identify(env, entries, **options)
        return {label: [*r.samples.tolist(), *r.answer.tolist()] for label, r in found.items()}
    found = gym_bandits.compare(env, entries, **{"steps": 80} | options)
    return {label: [*r.final_regret, *r.total_reward] for label, r in found.items()}


def write(file, experiments):
    record = {"agents": {}, "totals": {name: totals(name) for name in experiments}}
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as bundle:
        with tempfile.TemporaryDirectory() as folder:
            for name, agent, waiting in in_mid_run():
                agent.save(path := Path(folder) / f"{name}.npz")
                bundle.write(path, path.name)
                record["agents"][name] = what_follows(agent, waiting)
        bundle.writestr("record.json", json.dumps(record))


if __name__ == "__main__":
    write(sys.argv[1], EXPERIMENTS if "--totals" in sys.argv else ())
