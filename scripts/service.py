"""An agent in a service, with simulated visitors. docs/service.md explains each part."""

import tempfile
from collections import defaultdict
from pathlib import Path

import numpy as np
import pandas as pd

import gym_bandits
from bandit_agents import Agent, EpsilonGreedy

RATES = np.array([0.04, 0.06, 0.05, 0.12])  # of clicks, which the agent never sees
MASK_COLUMNS = ["has_0", "has_1", "has_2", "has_3"]
rng = np.random.default_rng(0)
due, log = defaultdict(list), []  # your queue and your database, which outlive a restart


def serve(agent, times, on_sale):
    for now in times:
        mask = np.array(on_sale)
        mask[1] = rng.random() < 0.8  # arm 1 is sometimes out of stock
        action, probability = agent.decide(available=mask)
        event = {"action": action, "probability": probability}
        event |= zip(MASK_COLUMNS, mask, strict=False)
        if rng.random() < 0.95:  # the other rewards are lost
            due[now + rng.integers(200)].append(event)

        for event in due.pop(now, []):
            reward = float(rng.random() < RATES[event["action"]])
            agent.observe(event["action"], reward, probability=event["probability"])
            log.append(event | {"reward": reward})


shown = rng.integers(3, size=3_000)
last_month = pd.DataFrame({"action": shown, "reward": rng.random(3_000) < RATES[shown]})

agent = EpsilonGreedy(k=3, epsilon=0.2, seed=0)
agent.fit(last_month["action"], last_month["reward"])
serve(agent, range(5_000), on_sale=[1, 1, 1])
print("Best of three arms:", agent.recommend())

agent.add_arm()
with tempfile.TemporaryDirectory() as folder:
    agent.save(Path(folder, "agent.npz"))
    agent = Agent.load(Path(folder, "agent.npz"))
serve(agent, range(5_000, 10_000), on_sale=[0, 1, 1, 1])  # arm 0 is retired
print("Best of four arms:", agent.recommend())

events = pd.DataFrame(log)
even_split = gym_bandits.evaluate(events, "uniform", available=MASK_COLUMNS)
estimate, low, high = even_split.loc["dr"]
print(f"The agent earned {events['reward'].mean():.3f} for each visitor.")
print(f"An even split would have earned {estimate:.3f} ({low:.3f} to {high:.3f}).")
