"""The one loop. It is plain Python, and the compiled engine compiles this very function.

Its five parts vary apart from each other:

- the *agent* acts and observes;
- the *problem* is a reward model, an adapter around a Gymnasium environment, or a log;
- the *kind* knows what an action is, and what the agent is told of it;
- the *feedback* hands that to the agent, at once or late;
- the *tracker* keeps the score, and may end the run early.
"""

from typing import Any

from gym_bandits.engines.progress import Progress, count_pull


def run(
    agent: Any, problem: Any, kind: Any, feedback: Any, tracker: Any, progress: Progress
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
