"""Built-in and own agents beside a C program, and what compiling them costs."""

import itertools
import subprocess
import sys
from functools import partial
from pathlib import Path

from benchmarks.timing import best_times, ours, table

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
compare("Bandit10-v0", [sys.argv[1]], runs=int(sys.argv[2]), engine="compiled", workers=1)
print(time.perf_counter() - started)
"""


def beside_c(folder: str, runs: int = 100_000) -> None:
    """An edit changes ε in its tenth digit, so that nothing of the agent can be reused."""
    program, own, edits = Path(folder, "yardstick"), Path(folder, "own.py"), itertools.count()
    source = Path(__file__).parents[1] / "yardstick.c"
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
