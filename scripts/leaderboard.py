"""Print the regret of every agent on each main environment, as Markdown. Needs the sb3 extra."""

import argparse

import gymnasium as gym

import gym_bandits
from bandit_agents import BlendedUCB, KernelUCB, best_arm, contextual, duelling, make_agent
from bandit_agents.names import NAMES

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--table", choices=["arms", "contexts"], help="print only this one")
parser.add_argument("--runs", type=int, default=1_000, help="for the classic agents")
parser.add_argument("--kernel-runs", type=int, default=20, help="for agents that never compile")
parser.add_argument("--sb3-runs", type=int, default=60, help="a third on long problems; 0 omits")
parser.add_argument("--steps", type=int, help="shorten every problem of the leaderboard")
parser.add_argument("--workers", type=int)
parser.add_argument("--engine", default="auto")
parser.add_argument("--checkpoint", default="results/leaderboard", help="to resume from")
args = parser.parse_args()

ARMS = ["Bandit10-v0", "Bandit10Bernoulli-v0", "Bandit10Drifting-v0", "Bandit10Switching-v0"]
WITH_CONTEXTS = [*contextual.AGENTS, "adaptive-linucb", "blended-ucb"]
OTHER_GOALS = {*WITH_CONTEXTS, *best_arm.AGENTS, *duelling.AGENTS}
CLASSIC = [
    name
    for name in NAMES
    if not name.startswith(("beta-", "gaussian-")) and name not in OTHER_GOALS
]
CONTEXTS = ["Bandit10Linear-v0", "Bandit10Logistic-v0", "Bandit10Segments-v0", "BanditWheel-v0"]
CONTEXTUAL = ["auto", *WITH_CONTEXTS, "epsilon-greedy", "thompson", "random"]
SB3 = ["ppo", "a2c", "dqn"] if args.sb3_runs else []
TABLES = {"arms": (ARMS, CLASSIC, SB3), "contexts": (CONTEXTS, CONTEXTUAL, [])}


def column(env: str, agents: list[str], sb3: list[str]) -> dict[str, str]:
    made = gym.make(env)
    lowest = made.unwrapped.arms.reward_range[0]
    facts = made.unwrapped.arms.facts(1) | {"horizon": 1}
    built = {name: make_agent(name, 2, **facts) for name in agents}
    fit = [name for name in agents if built[name].reward_range[0] <= lowest]
    slow = [name for name in fit if isinstance(built[name], KernelUCB | BlendedUCB)]
    short = made.spec.max_episode_steps == 1_000
    sb3_runs = args.sb3_runs if short else max(2, args.sb3_runs // 3)
    rows = []
    parts = [("classic", [name for name in fit if name not in slow], args.runs)]
    parts += [("kernel", slow, min(args.runs, args.kernel_runs)), ("sb3", sb3, sb3_runs)]
    for part, names, runs in parts:
        if names:
            options = {"runs": runs, "steps": args.steps, "engine": args.engine, "progress": True}
            options["workers"] = args.workers
            folder = f"{args.checkpoint}/{env}-{part}"
            rows += gym_bandits.compare(env, names, checkpoint=folder, **options).rows()
    best = min(row["regret"] for row in rows)
    cells = {row["label"]: f"{row['regret']:,.1f} ± {row['regret_ci']:,.1f}" for row in rows}
    return cells | {r["label"]: f"**{cells[r['label']]}**" for r in rows if r["regret"] == best}


for envs, agents, sb3 in [TABLES[args.table]] if args.table else TABLES.values():
    columns = [column(env, agents, sb3) for env in envs]
    print("\n| agent |", " | ".join(f"`{env}`" for env in envs), "|")
    print("|---|" + "--:|" * len(envs))
    for name in agents + sb3:
        print(f"| `{name}` |", " | ".join(cells.get(name, "") for cells in columns), "|")
