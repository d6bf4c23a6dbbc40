"""The probes with a future: sound learners pass them, and each classic fault is found and named."""

import numpy as np
import pytest
from planted_futures import FAULTS, PROBES, dqn, misjudged, ppo

from gym_bandits import Learner, diagnose
from gym_bandits.experiments.diagnosis import chains, probes

SHORT = {"steps": 1_500, "runs": 1, "seed": 3}


@pytest.mark.parametrize(("sound", "lacks"), [(dqn, ["credit"]), (ppo, [])])
def test_sound_learners_pass(sound, lacks):
    report = diagnose(Learner(sound), probes=PROBES, workers=1, **SHORT)
    assert list(report.index[~report["passed"]]) == lacks


@pytest.mark.parametrize(
    ("faulty", "its_twin_lacks"),
    [(Learner(dqn, detached=False), ["credit"]), (Learner(ppo, entropy=-0.01), [])],
    ids=["no detach", "entropy's sign"],
)
def test_two_faults_show_on_no_probe_with_a_future(faulty, its_twin_lacks):
    report = diagnose(faulty, probes=PROBES, workers=1, **SHORT)
    assert list(report.index[~report["passed"]]) == its_twin_lacks


@pytest.mark.parametrize("name", FAULTS)
def test_a_fault_fails_and_is_named(name):
    assert misjudged(name, **SHORT) == []


@pytest.mark.parametrize("gamma", [0.6, 0.9, 0.99])
@pytest.mark.parametrize("name", ["DELAY", "TERMINATION", "LURE", "TRUNCATION", "CREDIT", "MYOPIA"])
def test_the_best_first_move_is_that_of_value_iteration(name, gamma):
    states = getattr(chains, name)
    q = np.zeros((len(states), 2))
    for _ in range(2_000):
        later = dict(enumerate(q.max(axis=1))) | {chains.TERMINATES: 0, chains.TRUNCATES: max(q[0])}
        q = np.array([[m.reward + gamma * later[m.then] for m in s.moves] for s in states])
    assert [move.is_best for move in states[0].moves] == (q[0] == q[0].max()).tolist()


def test_a_learner_that_never_resets_after_a_truncation_is_told():
    def waits_for_the_end(env, steps, seed):
        while True:
            env.reset()
            while not env.step(env.action_space.sample())[2]:
                pass

    report = diagnose(Learner(waits_for_the_end), probes="truncation", **SHORT)
    assert "steps on after a truncation, without a reset" in report.loc["truncation", "hint"]


def test_in_the_last_problem_of_observations_no_steady_policy_earns_more():
    at = probes.Setting(k=5, d=None, steps=100)
    case = probes.PROBES["observations"].cases(at)[-1]
    env, rewards = case.env(at), []
    for is_best in (False, False, True, True, True, False, False):
        best = case.arguments["table"][env.reset()[0].argmax()].argmax()
        rewards.append(env.step(best if is_best else 0)[1])
    assert rewards == pytest.approx([-0.2, -0.2, 0.6, -0.2, -0.2, -1, -0.2])
