"""The time that a chooser's calls take."""

import time

import numpy as np
import pandas as pd

from bandit_agents import Chooser
from benchmarks.timing import table

STEPS = 2_000


def chooser() -> None:
    rng = np.random.default_rng(0)
    visitors = pd.DataFrame(rng.normal(size=(STEPS, 5)), columns=list("abcde"))
    for name in "pqrst":
        visitors[name] = rng.integers(10, size=STEPS).astype(str)
    songs = {n: {"genre": f"g{n % 10}", "tempo": rng.normal(100, 20)} for n in range(1_000)}
    row = table("`auto`", "`decide`, ms", "`observe`, ms", "slowest call, ms")
    for name, arms, has_contexts, batch in [
        ("100 arms, no context, late rewards", range(100), False, 500),
        ("3 arms", range(3), True, 1),
        ("100 arms", range(100), True, 1),
        ("100 arms, late rewards", range(100), True, 500),
        ("100 arms with features", dict(list(songs.items())[:100]), True, 1),
        ("1,000 arms with features", songs, True, 1),
    ]:
        served, waiting, decisions, rewards = Chooser(arms, seed=0), [], [], []
        for visitor in visitors.to_dict("records") if has_contexts else [None] * STEPS:
            start = time.perf_counter()
            arm, _ = served.decide(visitor)
            decisions.append(time.perf_counter() - start)
            curve = abs(visitor["a"]) > 1 if visitor else True  # so that both models run
            waiting.append((arm, rng.random() < 0.1 + 0.2 * (arm % 3) * curve, visitor))
            while len(decisions) % batch == 0 and waiting:
                start = time.perf_counter()
                served.observe(*waiting.pop())
                rewards.append(time.perf_counter() - start)
        times = np.median(decisions), np.median(rewards), max(decisions + rewards)
        row(name, *(f"{1e3 * seconds:.1f}" for seconds in times))
