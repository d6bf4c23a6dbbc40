"""Draw problems from a seed, and print `auto`'s regret over that of the best textbook agent."""

import argparse
import json
import math
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from auto_context_problems import with_contexts
from auto_problems import Dice, plain

import gym_bandits

Row = dict[str, Any]
PULLS = 1_500_000  # steps × arms × runs, for one agent on one problem
STEPS_IN_PYTHON = 8_000  # steps × runs with contexts, where `auto` does not compile


class Problem(NamedTuple):
    kind: str
    env: Any
    arms: dict[str, Any]
    steps: int
    timing: dict[str, Any]


def has_contexts(number: int) -> bool:
    return number % 3 == 2


def problem(seed: int, number: int) -> Problem:
    dice = Dice(seed, number)
    kind, env, arms, steps = (with_contexts if has_contexts(number) else plain)(dice)
    lag, timing = round(dice.between(5, steps / 10)), {}
    if dice.chance(0.25):
        timing = dice.one_of({"feedback_every": lag}, {"delay": lag}, {"delay": f"random:{lag}"})
    return Problem(kind, env, arms, steps, timing)


def rivals(drawn: Problem) -> list[str]:
    """Return the textbook agents that apply, by what a user knows of the problem."""
    told = drawn.arms.get("told", {"rewards": "bernoulli"})
    is_rate = told.get("rewards", "gaussian") != "gaussian"
    if "d" in drawn.arms:
        agents = ["linucb", "linear-thompson"] + ["logistic-ucb", "logistic-thompson"] * is_rate
        bounds = [name for name in agents if "ucb" in name and "change" in drawn.kind]
        return agents + [f"{name}:discount=0.995" for name in bounds]
    # A textbook bound needs the scale of the noise.
    std = 0.5 if is_rate else told.get("noise_std")
    agents = ["thompson", "epsilon-greedy"]
    agents += ["ucb1" if is_rate else f"ucb1:c={math.sqrt(2) * std}"] if std else []
    if drawn.kind in ("drift", "jumps"):
        agents += ["epsilon-greedy:step_size=0.1"]
        agents += [f"sliding-window-ucb:c={std}", f"discounted-ucb:c={std / 2}"] if std else []
        agents += ["discounted-thompson"] * is_rate
    return agents


def size(drawn: Problem) -> int:
    return int(drawn.arms.get("k") or len(drawn.arms["means"]))


def usual_runs(drawn: Problem) -> int:
    if "d" in drawn.arms:
        return max(3, round(STEPS_IN_PYTHON / drawn.steps))
    return min(1_000, max(20, round(PULLS / drawn.steps / (size(drawn) + 4))))


def regrets(drawn: Problem, agents: list[str], runs: int, seed: int, **options: Any) -> list[Any]:
    options = {"steps": drawn.steps, "workers": 1} | drawn.timing | options
    result = gym_bandits.compare(
        drawn.env, agents, env_kwargs=drawn.arms, runs=runs, seed=seed, **options
    )
    return [result[agent].final_regret for agent in agents]


def measure(args: argparse.Namespace, number: int, is_repeat: bool = False) -> Row:
    """Play all agents on the same runs. A repeat has five times as many, all fresh."""
    drawn = problem(args.seed, number)
    agents, runs = rivals(drawn), (args.runs or usual_runs(drawn)) * (5 if is_repeat else 1)
    options = {"steps": args.steps or drawn.steps, "engine": args.engine}
    ours, *theirs = regrets(drawn, ["auto", *agents], runs, 2 * number + is_repeat, **options)
    best = int(np.argmin([each.mean() for each in theirs]))
    scale = max(float(theirs[best].mean()), 1e-12)
    ratio = float(ours.mean()) / scale
    error = 1.96 * float((ours - ratio * theirs[best]).std(ddof=1)) / math.sqrt(runs) / scale
    row = {"seed": args.seed, "number": number, "kind": drawn.kind, "arms": size(drawn)}
    row |= {
        "steps": drawn.steps,
        "timing": drawn.timing,
        "rival": agents[best].split(":c=")[0],
        "runs": runs,
    }
    return row | {"ratio": ratio, "error": error}


def quantile(ratios: list[float], share: float) -> str:
    """Return it with a 95% interval, from resampling the problems."""
    samples = np.random.default_rng(0).choice(ratios, (2_000, len(ratios)))
    low, high = np.quantile(np.quantile(samples, share, axis=1), [0.025, 0.975])
    return f"{np.quantile(ratios, share):.2f} ({low:.2f} to {high:.2f})"


def report(rows: list[Row]) -> None:
    rows = sorted(rows, key=lambda row: -row["ratio"])
    groups = {
        kind: [r for r in rows if r["kind"] == kind] for kind in sorted({r["kind"] for r in rows})
    }
    print("| kind | problems | median | 95th percentile | worst |\n|---|--:|--:|--:|--:|")
    for kind, own in (groups | {"all": rows}).items():
        ratios, worst = [row["ratio"] for row in own], "{ratio:.2f} ± {error:.2f}".format(**own[0])
        cells = kind, len(own), quantile(ratios, 0.5), quantile(ratios, 0.95), worst
        print("|", " | ".join(map(str, cells)), "|")
    print(f"\n{sum(row['ratio'] > 1.25 for row in rows)} are beyond 1.25. The worst are:")
    for row in rows[:10]:
        print(
            "{ratio:.2f} ± {error:.2f} times {rival} in {runs} runs of problem {number}: "
            "{kind}, {arms} arms, {steps} steps {timing}".format(**row)
        )


def search(args: argparse.Namespace) -> list[Row]:
    numbers = [
        n for n in range(args.problems) if args.only != ("plain" if has_contexts(n) else "contexts")
    ]
    rows = [measure(args, number) for number in numbers]
    # The worst of many noisy ratios is partly bad luck, so each is replaced by a fresh one.
    waiting = set(range(len(rows)))
    while worst := waiting & set(
        np.argsort([-row["ratio"] for row in rows])[: args.confirm].tolist()
    ):
        for place in worst:
            rows[place] = measure(args, numbers[place], is_repeat=True)
        waiting -= worst
    return rows


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--problems", type=int, default=300, help="every third has contexts")
    parser.add_argument("--only", choices=("plain", "contexts"), help="skip the other problems")
    parser.add_argument("--confirm", type=int, default=10, help="repeat this many of the worst")
    parser.add_argument("--save", type=Path, help="write a line of JSON for each problem")
    parser.add_argument("--pool", type=Path, nargs="+", help="only report on these saved files")
    parser.add_argument("--runs", type=int, help="of every problem, for a quick look")
    parser.add_argument("--steps", type=int, help="of every problem, for a quick look")
    parser.add_argument("--engine", default="auto")
    args = parser.parse_args()
    if args.pool:
        rows = [json.loads(line) for path in args.pool for line in path.read_text().splitlines()]
    else:
        rows = search(args)
    if args.save:
        args.save.write_text("".join(json.dumps(row) + "\n" for row in rows))
    report(rows)


if __name__ == "__main__":
    main()
