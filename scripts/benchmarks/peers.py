"""Whole experiments and single steps, beside river and pymab."""

from functools import partial

import gymnasium as gym
import numpy as np
import pymab

import gym_bandits
from bandit_agents import make_agent
from benchmarks import LOW_RATES
from benchmarks.river_loops import RIVER, river_runs
from benchmarks.timing import best_times, ours, rounded, table

PYMAB = {
    "epsilon-greedy": pymab.policies.EpsilonGreedyPolicy,
    "ucb1": pymab.policies.UCBPolicy,
    "thompson": pymab.policies.BernoulliThompsonSamplingPolicy,
    "kl-ucb": pymab.policies.KLUCBPolicy,
}
FIGURE_2_6 = {  # as in the preset of that name
    "epsilon-greedy": {"epsilon": [2**n for n in range(-7, -1)]},
    "gradient": {"step_size": [2**n for n in range(-5, 3)]},
    "ucb1": {"c": [2**n for n in range(-4, 3)]},
    "greedy:step_size=0.1": {"initial": [2**n for n in range(-2, 3)]},
}


def pymab_runs(agent: str, runs: int, steps: int, gaussian: bool) -> None:
    means = np.random.default_rng(0).normal(size=10) if gaussian else np.array(LOW_RATES)
    rewards = pymab.GaussianReward() if gaussian else pymab.BernoulliReward()
    pymab.Experiment(
        environment=pymab.BanditEnvironment(means=means, reward_model=rewards),
        policies={agent: PYMAB[agent](n_arms=10)},
        config=pymab.ExperimentConfig(horizon=steps, n_replicates=runs, seed=0, backend="rust"),
    ).run()


def throughput() -> None:
    row = table("steps a second, one thread", "ours", "river", "pymab", "× the faster")
    cases = {"epsilon-greedy": 2_000, "ucb1": 200, "thompson": 100, "kl-ucb": 100}
    for agent, runs in cases.items():
        gaussian = agent == "epsilon-greedy"
        steps, few = (1_000, 20) if gaussian else (10_000, 2)
        works = [
            partial(ours, agent, runs, steps, gaussian),
            partial(pymab_runs, agent, few, steps, gaussian),
        ]
        if agent in RIVER:
            works.append(partial(river_runs, RIVER[agent], few, steps, gaussian))
        own, *peers = best_times(*works, repeats=30)
        rate, rates = runs * steps / own, [few * steps / seconds for seconds in peers]
        river = rounded(rates[1]) if agent in RIVER else ""
        row(
            f"`{agent}`",
            rounded(rate),
            river,
            rounded(rates[0]),
            rounded(rate / max(rates)),
        )
    options = {"runs": 2_000, "steps": 1_000, "engine": "compiled", "progress": False}
    study = partial(gym_bandits.sweep, "Bandit10-v0", FIGURE_2_6, **options)
    found, river = study(), partial(river_runs, RIVER["epsilon-greedy"], 100, 1_000, True)
    own, peer = best_times(study, river, repeats=15)
    rate = (len(found.search) + len(found.confirmed)) * 2_000 * 1_000 / own
    row(
        "figure 2.6, all cores",
        rounded(rate),
        rounded(1e5 / peer),
        "",
        rounded(rate * peer / 1e5),
    )


def single_steps(n: int = 10_000) -> None:
    row = table("µs a call", "ours", "river", "pymab", "× the faster")
    luck = np.random.default_rng(0).random(n).tolist()

    def own_loop(name: str) -> None:
        agent = make_agent(name, 10, seed=0, rewards="bernoulli")
        for u in luck:
            arm = agent.act()
            agent.observe(arm, float(u < LOW_RATES[arm]))

    def pymab_loop(name: str) -> None:
        policy, rng = PYMAB[name](n_arms=10), np.random.default_rng(0)
        for u in luck:
            arm = policy.select_action(rng=rng)
            policy.update(action=arm, reward=float(u < LOW_RATES[arm]))

    for name, new_policy in RIVER.items():
        works = (
            partial(own_loop, name),
            partial(river_runs, new_policy, 1, n, False),
            partial(pymab_loop, name),
        )
        own, *peers = (1e6 * seconds / n for seconds in best_times(*works, repeats=10))
        row(
            f"`{name}`, act + observe",
            *(f"{t:.1f}" for t in (own, *peers)),
            f"{min(peers) / own:.2f}",
        )

    def env_loop(env: gym.Env) -> None:
        env.reset(seed=0)
        for _ in range(n):
            env.step(3)

    envs = [
        gym.make(name, max_episode_steps=n)
        for name in ("Bandit10-v0", "river_bandits/KArmedTestbed-v0")
    ]
    own, peer = (
        1e6 * t / n for t in best_times(*(partial(env_loop, env) for env in envs), repeats=20)
    )
    row("`step` through `gym.make`", f"{own:.2f}", f"{peer:.2f}", "", f"{peer / own:.2f}")
