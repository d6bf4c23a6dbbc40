"""Time and peak memory of whole commands."""

import os
import subprocess
import sys
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks.timing import table


def whole_processes(folder: str) -> None:
    row = table("whole process", "seconds", "peak MB", "× river's speed")
    # A child inherits its parent's peak memory, so a small process starts the measured one.
    meter = (
        "import resource, subprocess, sys, time; started = time.perf_counter();"
        "subprocess.run(sys.argv[1:], check=True, capture_output=True);"
        "print(time.perf_counter() - started, resource.getrusage(-1).ru_maxrss / 1024)"
    )

    def measure(
        *command: str, cache: str = "warm", cwd: str | Path = folder
    ) -> tuple[float, float]:
        env = os.environ | {"NUMBA_CACHE_DIR": os.path.join(folder, cache)}
        line = [sys.executable, "-c", meter, sys.executable, *command]
        seconds, megabytes = subprocess.check_output(line, cwd=cwd, env=env).split()
        return float(seconds), float(megabytes)

    river, river_memory = measure("-m", "benchmarks.river_loops", cwd=Path(__file__).parents[1])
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
        *[
            (f"`{line}`, empty cache", compare(*line.split(), cache=line.replace(" ", "")), False)
            for env in ("", " --env Bandit10Linear-v0 --agent auto")
            for line in (f"--runs 4 --steps 300{env} --engine {e}" for e in ("auto", "python"))
        ],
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
