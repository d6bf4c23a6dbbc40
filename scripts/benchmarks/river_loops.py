"""River's agents in bare loops. This loads nothing but river, so it can be timed as a process."""

import random
from collections.abc import Callable
from functools import partial

from river import bandit, proba

from benchmarks import LOW_RATES

RIVER = {
    "epsilon-greedy": lambda epsilon=0.1: bandit.EpsilonGreedy(epsilon, seed=0),
    "ucb1": lambda: bandit.UCB(delta=1, seed=0),
    "thompson": lambda: bandit.ThompsonSampling(proba.Beta(), seed=0),
}


def river_runs(new_policy: Callable, runs: int, steps: int, gaussian: bool) -> None:
    """River's fastest route: a bare loop, with no environment and no statistics."""
    rng, arms = random.Random(0), list(range(10))
    for _ in range(runs):
        policy, means = new_policy(), [rng.gauss(0, 1) for _ in arms]
        for _ in range(steps):
            arm = policy.pull(arms)
            policy.update(
                arm, rng.gauss(means[arm], 1) if gaussian else rng.random() < LOW_RATES[arm]
            )


if __name__ == "__main__":  # the textbook's three agents
    for epsilon in (0.0, 0.01, 0.1):
        river_runs(partial(RIVER["epsilon-greedy"], epsilon), 2_000, 1_000, gaussian=True)
