"""The doubly robust estimate must predict each event by a model that never saw its reward."""

import numpy as np
import pandas as pd
from pytest import approx

from gym_bandits import evaluate

FOLDS, RIDGE = 5, 10


def test_a_lone_reward_is_not_predicted():
    """Only the first of 20 events pays, and only it has a weight, of 20.

    The other folds hold no reward, so its prediction is 0 and its correction 20·(1 − 0). The 16
    events outside its fold are each predicted at 1/16, and the rest at 0. So the estimate is
    (20 + 1)/20. One fit to all events would predict 1/20 throughout, and estimate exactly 1.
    """
    first = np.eye(20)[0]
    log = pd.DataFrame({"arm": ["a"] + ["b"] * 19, "reward": first, "target": first})
    log["propensity"] = np.where(first, 0.05, 0.95)
    assert evaluate(log, "target")["estimate"]["dr"] == approx(21 / 20)


def ridge(x, y, penalties):
    """Least squares, with a made-up row for each penalty."""
    rows = np.vstack([x, np.diag(np.sqrt(penalties))])
    return np.linalg.lstsq(rows, np.append(y, np.zeros(len(penalties))), rcond=None)[0]


def test_the_estimate_is_that_of_a_fresh_fit_for_each_event():
    rng, events, policy = np.random.default_rng(0), 63, np.array([0.6, 0.3, 0.1])
    features, arms = rng.normal(size=(events, 4)), rng.integers(3, size=events)
    rewards = arms * features[:, 0] + rng.normal(size=events)
    x = np.c_[np.ones(events), (features - features.mean(axis=0)) / features.std(axis=0)]
    terms = []
    for i, arm in enumerate(arms):
        others = np.arange(events) % FOLDS != i % FOLDS
        shared = ridge(x[others], rewards[others], [0] + [RIDGE] * 4)
        left, by_arm = rewards - x @ shared, [others & (arms == a) for a in range(3)]
        predicted = [x[i] @ (shared + ridge(x[own], left[own], [RIDGE] * 5)) for own in by_arm]
        terms.append(policy @ predicted + 3 * policy[arm] * (rewards[i] - predicted[arm]))
    log = pd.DataFrame(features, columns=list("pqrs"))
    log = log.assign(arm=arms, reward=rewards, propensity=1 / 3)
    scores = evaluate(log, dict(enumerate(policy)), features=list("pqrs"))
    assert scores["estimate"]["dr"] == approx(np.mean(terms), abs=1e-6)
