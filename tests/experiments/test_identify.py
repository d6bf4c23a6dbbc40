import math

import numpy as np
import pytest
from pytest import approx
from scipy import stats
from support import BERNOULLI, DRIFTING, DUELLING, GAUSSIAN, assert_mean, assert_same_numbers

from bandit_agents import Agent
from gym_bandits import identify, load
from gym_bandits.report.tables import sections


class InTurn(Agent):
    def choose(self):
        return self.t % self.k


def test_a_run_stops_when_the_statistic_first_passes_the_threshold():
    """Arms that pay 0 and 1: the pooled mean is the share of the second, so Z = t·H(share)."""

    def sure(t):
        return t * stats.bernoulli(t // 2 / t).entropy() > math.log((math.log(t) + 1) / 0.01)

    options = {"delta": 0.01, "threshold": "heuristic", "runs": 33, "env_kwargs": {"means": [0, 1]}}
    found = identify(BERNOULLI, [InTurn], **options)
    r = found["InTurn"]
    assert set(r.samples) == {next(t for t in range(2, 99) if sure(t))} == {r.pulls.sum()}
    assert r.stopped.all() and r.correct.all() and set(r.answer) == {1}
    assert "no guarantee" in found.notes[0]


def test_on_a_budget_the_error_is_that_of_two_sample_means():
    options = {"budget": 50, "runs": 4_000, "env_kwargs": {"means": [0.3, 0]}}
    found = identify(GAUSSIAN, ["round-robin"], **options)
    r, (row,) = found["round-robin"], found.rows()
    assert_mean(~r.correct, stats.norm.cdf(-0.3 / math.sqrt(2 / 25)))
    assert r.simple_regret == approx(0.3 * ~r.correct) and set(r.samples) == {50}
    exact = stats.binomtest(int((~r.correct).sum()), 4_000).proportion_ci()
    assert (row["error_low"], row["error_high"]) == approx(tuple(exact))


def test_the_lower_bound_on_two_gaussian_arms():
    """T* = 8σ²/Δ²."""
    arms = {"means": [0, 0.5], "noise_std": 2}
    found = identify(GAUSSIAN, ["round-robin"], delta=0.1, runs=50, env_kwargs=arms)
    assert found.setup["lower_bound"] == approx(128 * 0.8 * math.log(9))
    assert found["round-robin"].samples.mean() > found.setup["lower_bound"]
    assert "225 samples" in sections(found)[0].notes[1]


def test_equal_arms_end_at_max_steps_unless_either_will_do():
    options = {"runs": 100, "max_steps": 3_000, "env_kwargs": {"means": [0.5, 0.5]}}
    found = identify(BERNOULLI, ["round-robin"], **options)
    r, (row,) = found["round-robin"], found.rows()
    assert row["never_stopped"] == (r.samples == 3_000).sum() >= 95 and row["lower_bound"] is None
    assert sections(found)[0].rows[0]["samples"].startswith("≥")
    assert identify(BERNOULLI, ["round-robin"], epsilon=0.2, **options)["round-robin"].stopped.all()


def test_an_arm_within_epsilon_is_right():
    options = {"budget": 3, "runs": 200, "env_kwargs": {"means": [0.4, 0.3, 0.1]}}
    r = identify(GAUSSIAN, ["round-robin"], epsilon=0.1, **options)["round-robin"]
    assert np.array_equal(r.correct, r.answer < 2) and set(r.answer) == {0, 1, 2}


@pytest.mark.parametrize("goal", [{"delta": 0.1, "max_steps": 300}, {"budget": 60}])
def test_engines_checkpoints_and_files_give_the_same_numbers(goal):
    def run(**options):
        return identify(
            BERNOULLI, ["auto", "thompson"], runs=33, env_kwargs={"k": 3}, **goal, **options
        )

    compiled, plain = run(engine="compiled", checkpoint="kept"), run(engine="python")
    compiled.save("found.npz")
    for other in (plain, load("found.npz"), run(checkpoint="kept")):
        for label in compiled:
            assert_same_numbers(compiled[label], other[label])
    assert len(compiled.plot().axes) == (1 if "budget" in goal else 2)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"delta": 0}, "delta must be"),
        ({"delta": 0.1, "budget": 5}, "budget goes with no delta"),
        ({"threshold": "heuristc"}, "Did you mean 'heuristic'"),
        ({"env": DRIFTING}, "no one best arm"),
        ({"env": DUELLING}, "no one best arm"),
        ({"agents": ["linucb"]}, "needs a context"),
        ({"agents": ["ppo"]}, "learner drives its own loop"),
        ({"agents": ["sequential-halving"]}, "budget"),
    ],
)
def test_bad_input(change, message):
    with pytest.raises(ValueError, match=message):
        identify(**{"env": GAUSSIAN, "agents": ["top-two"]} | change)


def test_a_run_that_never_stops_gives_no_wrong_answer():
    options = {"runs": 100, "max_steps": 4, "env_kwargs": {"means": [0.5, 0.45]}}
    found = identify(BERNOULLI, ["round-robin"], **options)
    (row,) = found.rows()
    assert not found["round-robin"].correct.all()
    assert (row["never_stopped"], row["error_rate"]) == (100, 0)
