"""A chooser in a shop, with simulated visitors. docs/service.md explains each part."""

import tempfile
from collections import defaultdict
from pathlib import Path

import numpy as np
import pandas as pd

import gym_bandits
from bandit_agents import Chooser

BANNERS = ["red", "green", "blue", "gold"]
rng = np.random.default_rng(0)
due, log = defaultdict(list), []  # your queue and your database, which outlive a restart


def new_visitor():
    age = int(rng.integers(18, 80)) if rng.random() < 0.8 else None
    return {"country": rng.choice(["SE", "DE", "ES"]), "age": age}


def clicks(visitor, banner):
    """The truth, which the chooser never sees."""
    liked = {"SE": "blue", "DE": "gold", "ES": "green"}[visitor["country"]]
    return rng.random() < (0.5 if banner == liked else 0.1)


def serve(chooser, times):
    for now in times:
        visitor = new_visitor()
        in_stock = [name for name in chooser.arms if name != "green" or rng.random() < 0.8]
        banner, chance = chooser.decide(visitor, available=in_stock)
        event = {"shown": banner, "chance": chance} | visitor
        event |= {f"has_{name}": name in in_stock for name in BANNERS}
        if rng.random() < 0.95:  # the other rewards are lost
            due[now + rng.integers(50)].append((event, visitor))

        for event, visitor in due.pop(now, []):
            clicked = clicks(visitor, event["shown"])
            chooser.observe(event["shown"], clicked, visitor, probability=event["chance"])
            log.append(event | {"clicked": clicked})


last_month = pd.DataFrame([new_visitor() for _ in range(300)])
last_month["shown"] = rng.choice(BANNERS[:3], size=300)
last_month["clicked"] = [clicks(row, row["shown"]) for _, row in last_month.iterrows()]

chooser = Chooser(["red", "green", "blue"], explore=0.2, seed=0)
chooser.fit(last_month["shown"], last_month["clicked"], last_month[["country", "age"]])
serve(chooser, range(500))

chooser.add_arm("gold")
chooser.retire("red")
with tempfile.TemporaryDirectory() as folder:
    chooser.save(Path(folder, "chooser.npz"))
    chooser = Chooser.load(Path(folder, "chooser.npz"))
serve(chooser, range(500, 1_500))

visitors = pd.DataFrame({"country": ["SE", "DE", "ES"], "age": [30, None, 61]})
print("Best banners:", *chooser.recommend(visitors))

events = pd.DataFrame(log)
print(f"The chooser earned {events['clicked'].mean():.2f} for each visitor.")

columns = {"arm": "shown", "reward": "clicked", "propensity": "chance"}
stock = {"arms": BANNERS, "available": [f"has_{name}" for name in BANNERS]}
frozen = Chooser(["red", "green", "blue"], explore=0)
frozen.fit(last_month["shown"], last_month["clicked"], last_month[["country", "age"]])
for name, policy in {"An even split": "uniform", "Last month's rule": frozen}.items():
    estimate, low, high = gym_bandits.evaluate(events, policy, **columns, **stock).loc["dr"]
    print(f"{name} would have earned {estimate:.2f} ({low:.2f} to {high:.2f}).")
