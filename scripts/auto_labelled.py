"""Print each agent's mean reward in one pass over each labelled table of a folder, as Markdown.

A table is a CSV file with a column of labels. Each label is an arm, and a row's own pays 1. Agents
get the features of `env_from_labels`, unscaled, and ours are told only k and d. A `Chooser` gets
the rows as pandas reads them. To add the peers: pip install vowpalwabbit mabwiser
"""

import argparse
import importlib.util
import sys
import time
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

import gym_bandits
from bandit_agents import Chooser, make_agent


class VowpalWabbit:
    """SquareCB, with its defaults. It scales the features itself."""

    def __init__(self, k, d, seed):
        from vowpalwabbit import Workspace

        self.model = Workspace("--cb_explore_adf --squarecb -q sa --quiet")
        self.arms, self.rng = [f"|a arm{arm}" for arm in range(k)], np.random.default_rng(seed)

    def act(self, x):
        self.shared = "shared |s " + " ".join(f"x{j}:{x[j]}" for j in np.flatnonzero(x))
        chances = np.array(self.model.predict([self.shared, *self.arms]))
        self.chances = chances / chances.sum()
        return self.rng.choice(len(chances), p=self.chances)

    def observe(self, arm, reward, x):
        arms = list(self.arms)
        arms[arm] = f"0:{-reward}:{self.chances[arm]} {arms[arm]}"
        self.model.learn([self.shared, *arms])


class MABWiser:
    """LinUCB, with its defaults. It cannot scale as it learns, so it is given scaled columns."""

    needs_scaling = True

    def __init__(self, k, d, seed):
        from mabwiser.mab import MAB, LearningPolicy

        self.model = MAB(list(range(k)), LearningPolicy.LinUCB(), seed=seed)
        self.model.fit([0], [0.0], np.zeros((1, d + 1)))  # a row that teaches nothing

    def act(self, x):
        return self.model.predict(np.append(x, 1.0)[None])

    def observe(self, arm, reward, x):
        self.model.partial_fit([arm], [reward], np.append(x, 1.0)[None])


class RawRows:
    needs_rows = True

    def __init__(self, k, d, seed):
        self.chooser = Chooser(range(k), explore=0, seed=seed)
        self.observe = self.chooser.observe

    def act(self, row):
        return self.chooser.decide(row)[0]


PEERS = {"vowpalwabbit": VowpalWabbit, "mabwiser": MABWiser}


def ours(spec, k, d, seed):
    return make_agent(spec, k, seed, d=d)


def read(path, label):
    """Return the contexts, the raw rows and the labels."""
    arms = gym_bandits.env_from_labels(path, label).unwrapped.arms
    rows = pd.read_csv(path, sep=None, engine="python", na_values="?").drop(columns=label)
    print(f"{path.name}: {len(rows):,} rows, k={arms.k}, d={arms.d}", file=sys.stderr)
    return arms.features.astype(float), np.array(rows.to_dict("records")), arms.labels


def mean_reward(make, contexts, rows, labels, seed):
    order = np.random.default_rng(seed).permutation(len(labels))
    if getattr(make, "needs_scaling", False):
        spreads = contexts.std(axis=0)
        contexts = (contexts - contexts.mean(axis=0)) / np.where(spreads > 0, spreads, 1)
    agent, earned = make(int(labels.max()) + 1, contexts.shape[1], seed), 0.0
    contexts = rows if getattr(make, "needs_rows", False) else contexts
    for x, label in zip(contexts[order], labels[order], strict=True):
        arm = agent.act(x)
        agent.observe(arm, reward := float(arm == label), x)
        earned += reward
    return earned / len(labels)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--agent", action="append", help="one of ours; may be repeated")
    parser.add_argument("--label", default="label", help="the name of its column")
    parser.add_argument("--runs", type=int, default=5, help="each has its own order of the rows")
    args = parser.parse_args()
    tables = {
        path.stem: read(path, args.label) for path in sorted(args.folder.glob("*.[cC][sS][vV]"))
    }
    if not tables:
        parser.error(f"{args.folder} has no CSV file")
    specs = args.agent or ["auto", "kernel-ucb", "adaptive-linucb"]
    makers = {f"`{spec}`": partial(ours, spec) for spec in specs}
    makers["`Chooser(explore=0)`, on raw rows"] = RawRows
    makers |= {name: make for name, make in PEERS.items() if importlib.util.find_spec(name)}
    pulls = args.runs * sum(len(labels) for *_, labels in tables.values())
    print("| agent |", " | ".join(tables), "| mean | ms a step |")
    print("|---|" + "--:|" * (len(tables) + 2))
    for name, make in makers.items():
        start = time.perf_counter()
        means = [
            np.mean([mean_reward(make, *table, seed) for seed in range(args.runs)])
            for table in tables.values()
        ]
        cells = " | ".join(f"{mean:.3f}" for mean in [*means, np.mean(means)])
        print(
            f"| {name} | {cells} | {1e3 * (time.perf_counter() - start) / pulls:.2f} |", flush=True
        )


if __name__ == "__main__":
    main()
