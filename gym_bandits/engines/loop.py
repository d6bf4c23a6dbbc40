"""The one loop. It is plain Python, and the compiled engine compiles this very function.

Its five parts vary apart from each other:

- the *agent* acts and observes;
- the *problem* is a reward model, an adapter around a Gymnasium environment, or a log;
- the *kind* knows what an action is, and what the agent is told of it;
- the *feedback* hands that to the agent, at once or late;
- the *tracker* keeps the score, and may end the run early.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from gym_bandits.engines.feedback import Feedback
from gym_bandits.engines.trackers.base import Tracker
from gym_bandits.envs.kinds.pulls import Actor, Pulls

# How a running block and the thread that waits for it talk, also from compiled code.
Progress = NDArray[np.int64]
STOP, PULLS = 0, 1


class StoppedError(Exception):
    """The experiment was interrupted."""


def new_progress() -> Progress:
    return np.zeros(32, dtype=np.int64)  # padded, so that two threads never share a cache line


def count_pull(progress: Progress) -> None:
    if progress[STOP]:
        raise StoppedError
    progress[PULLS] += 1


def run(
    agent: Actor,
    problem: Any,
    kind: Pulls,
    feedback: Feedback,
    tracker: Tracker,
    progress: Progress,
) -> None:
    for _ in range(tracker.steps):
        count_pull(progress)
        obs, available = problem.next_round()
        action, chance = kind.ask(agent, obs, available)
        reward, gap = problem.step(action)
        tracker.record(kind, action, reward, gap)
        feedback.hand_over(kind, agent, action, kind.outcome(problem, reward), obs, chance)
        if tracker.done():
            break
    tracker.finish(agent, problem)
