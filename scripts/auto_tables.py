"""Print `auto`'s regret beside that of Thompson sampling and the best possible, as Markdown."""

import argparse
import math
from typing import Any, NamedTuple

import gym_bandits

GAUSSIAN, BERNOULLI = "Bandit10-v0", "Bandit10Bernoulli-v0"
DRIFTING = "Bandit10Drifting-v0"


class Setting(NamedTuple):
    k: int
    steps: int
    runs: int


def shortened(setting: Setting) -> Setting:
    return setting._replace(steps=args.steps or setting.steps, runs=args.runs or setting.runs)


def played(env: Any, arms: dict[str, Any], setting: Setting, agents: list[str]) -> Any:
    options = setting._asdict() | {"seed": args.seed, "workers": args.workers}
    arms = arms | {"k": options.pop("k")}
    return gym_bandits.compare(env, agents, env_kwargs=arms, engine=args.engine, **options)


def regrets(env: Any, arms: dict[str, Any], setting: Setting) -> list[Any]:
    """Return each run's regret, for `auto` and then for Thompson sampling."""
    result = played(env, arms, setting, ["auto", "thompson"])
    return [each.final_regret for each in result.values()]


def half_width(values: Any) -> float:
    return float(1.96 * values.std(ddof=1) / math.sqrt(len(values)))


def interval(values: Any) -> str:
    return f"{values.mean():,.2f} ± {half_width(values):,.2f}"


def print_row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def print_head(*titles: str) -> None:
    print()
    print_row(*titles)
    print_row(*["---"] * len(titles))


def print_against_thompson() -> None:
    sizes = [(10, 1_000, 20_000), (2, 1_000, 20_000), (50, 1_000, 2_000)]
    sizes += [(10, 100, 20_000), (10, 10_000, 2_000)]
    cases = [(env, {}, Setting(*size)) for env in (GAUSSIAN, BERNOULLI) for size in sizes]
    cases.append((DRIFTING, {}, Setting(10, 10_000, 2_000)))
    for means in ([0.01, 0.012], [0.001, 0.0012, 0.0015]):
        cases.append((BERNOULLI, {"means": means}, Setting(len(means), 1_000_000, 200)))
    print_head("environment", "arms", "steps", "runs", "`auto`", "`thompson`")
    for env, arms, full in cases:
        setting = shortened(full)
        found = map(interval, regrets(env, arms, setting))
        sizes_text = f"{setting.steps:,}", f"{setting.runs:,}"
        print_row(f"`{env}`", arms.get("means", setting.k), *sizes_text, *found)


def print_against_the_best() -> None:
    print_head("steps", "`auto`", "`thompson`", "best possible")
    for steps in [args.steps] if args.steps else [10, 100, 300]:
        # The larger of two uniform means is 2/3 on average.
        least = 2 / 3 * steps - gym_bandits.bayes_optimal_reward(steps)
        found = regrets(BERNOULLI, {}, shortened(Setting(2, steps, 100_000)))
        print_row(steps, *map(interval, found), f"{least:.2f}")


def print_without_a_horizon() -> None:
    print_head(
        "environment", "steps", "runs", "`auto`", "`thompson`", "highest ratio from step 100"
    )
    agents = ["auto:horizon=none", "thompson"]
    for env in (GAUSSIAN, BERNOULLI):
        for setting in map(shortened, [Setting(10, 1_000, 20_000), Setting(10, 100_000, 2_000)]):
            result = played(env, {}, setting, agents)
            ours, theirs = (result[agent].regret for agent in agents)
            highest = (ours / theirs)[result["thompson"].steps >= min(100, setting.steps)].max()
            found = [interval(result[agent].final_regret) for agent in agents]
            print_row(
                f"`{env}`", f"{setting.steps:,}", f"{setting.runs:,}", *found, f"{highest:.2f}"
            )


TABLES = {
    "open": print_without_a_horizon,
    "thompson": print_against_thompson,
    "best": print_against_the_best,
}

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--table", choices=TABLES, help="print only this one")
parser.add_argument("--runs", type=int, help="in every row, for a quick look")
parser.add_argument("--steps", type=int, help="in every row, for a quick look")
parser.add_argument("--seed", type=int, default=0)
parser.add_argument("--workers", type=int)
parser.add_argument("--engine", default="auto")
args = parser.parse_args()
for table in [args.table] if args.table else TABLES:
    TABLES[table]()
