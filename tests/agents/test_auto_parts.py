"""Each heuristic of `auto`, against values worked out by hand."""

import math
from unittest import mock

import numpy as np
import pytest
from pytest import approx
from scipy import stats

from bandit_agents import AdaptiveLinUCB, AdaptiveUCB, TrackingUCB
from bandit_agents.auto.adaptive_ucb import optimism
from bandit_agents.auto.contexts import adaptive, matrices, pacing, priors
from bandit_agents.auto.empirical_bayes import widening
from bandit_agents.auto.tracking_ucb import lifetime
from bandit_agents.contextual.logistic import working_row
from bandit_agents.numerics import scaling
from bandit_agents.numerics.selection import rounded
from bandit_agents.stationary.student import is_owed_a_pull

# Σ slopes², known slopes, intercept, known intercept, squared errors and spare rows, of two arms.
FINDINGS = np.array([[6.0, 1.5, 4, 1, 20, 10], [2, 0.5, 1, 0.5, 4, 2]])


def floats(*values):
    return np.array(values, dtype=float)


def fed(agent, *rewards_by_arm):
    for arm, rewards in enumerate(rewards_by_arm):
        for reward in rewards:
            agent.observe(arm, float(reward))
    return agent


# With contexts.


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        ([5, 5, 5], (5, 0, 0)),
        ([0] * 99 + [1], (0.01, 1, 0.01)),  # a rare flag
        ([-999, *[1, 2, 4, 5] * 4, 3, 9], (60 / 18, math.sqrt(76 / 17), 17 / 18)),
    ],
)
def test_centre_scale_and_share_that_deviates(values, expected):
    assert scaling.centre_and_scale(floats(*values)) == approx(expected)


def test_a_column_keeps_its_gain_while_it_is_constant():
    units = floats([0, 0], [7, 7])
    sizes = scaling.measure(floats([1, 3], [5, 3]), units)
    assert (units.tolist(), sizes.tolist()) == ([[3, 3], [0.5, 7]], [1, 0])


def test_the_sample_has_the_latest_contexts_and_a_share_of_all():
    sample, rows = np.zeros((192, 1)), np.arange(100.0)[:, None]
    assert [scaling.add_to_sample(sample, n, rows) for n in (0, 100, 192)] == [100, 192, 193]
    for step in range(10_000):
        scaling.add_to_sample(sample, step, floats([step]))
    assert sorted(sample[64:, 0]) == list(range(10_000 - 128, 10_000))
    assert stats.kstest(sample[:64, 0] / 10_000, "uniform").pvalue > 0.01


def test_a_value_beyond_reach_is_missing():
    z = scaling.standard(floats([5, 301, 301]), floats([[1] * 3, [0.5] * 3]), floats(128, 128, 150))
    assert z.tolist() == [[2, 0, 150, 1]]


def test_wild_values_vote():
    """The slopes would add 0.5, 4 and −4 deviations, to a prediction that is 3 too low."""
    wild, units = floats([128] * 4, [9, 9, 9, 9]), floats([0] * 4, [1] * 4)
    scaling.judge_wild(floats(200, 200, 200, 100), units, floats(0.005, 0.04, -0.04, 1), 6, 2, wild)
    assert wild == approx(floats([1e6, 1e6, 128, 128], [9 + 3**2 - 2.5**2, 13, 5, 9]))
    # Once it is trusted, the error includes it: without, that would have been 0.5 and not 0.
    scaling.judge_wild(floats(200, 0, 0, 0), units, floats(0.005, 0, 0, 0), 0, 2, wild)
    assert wild[1, 0] == approx(12)


def test_findings_of_one_row():
    """The row (2, 1) pays 7, with ridges 1 and 2 and a level of 1. Then A = [[5, 2], [2, 3]]."""
    sums, fit, ridges, out = (
        np.outer([2.0, 1, 7], [2, 1, 7]),
        np.zeros((3, 2)),
        floats(1, 2),
        np.zeros(6),
    )
    loss = matrices.solve(sums, ridges, 1.0, fit)
    assert 11 * fit == approx(floats([3, -2], [-2, 5], [24, 17]))
    priors.findings_of(fit, ridges, 1.0, loss, 1.0, out)
    assert 11 * out == approx([24**2 / 11, 8, 17, 1, 12**2 / 11, 2])


def test_the_prior_and_the_noise():
    assert priors.total_size(floats(1, 0.5), 9) == 1.5
    assert priors.total_size(np.zeros(40), 4) == 5
    assert priors.slope_spread(FINDINGS, 2, 4, False) == approx((3 * 0.2 + 4) / 5)
    assert priors.slope_spread(FINDINGS, 1, 7, True) == approx((3 * 0.5 + 8) / 5)
    assert priors.level_step(FINDINGS, 1, 5, 3) == approx((3 + 0.5 * 2) / (1.5 + 0.5))
    # The gaps are 4 − 1 − 2 and 1 − 1 − 1.
    assert priors.level_spread(FINDINGS, 2, 1, 2, 0.1, False) == approx((3 * 0.06 + 1) / 4.5)
    assert priors.level_spread(FINDINGS, 1, 1, 2, 1, True) == approx((3 * 0.6 + 2) / 4.5)
    assert priors.noise(FINDINGS, 2) == approx((2.8 + 12) / 16)


def test_a_logistic_row_keeps_some_weight():
    assert working_row(math.log(3), 1, 0.1) == approx((math.log(3) + 4 / 3, 3 / 16))
    assert working_row(-50, 1, 0.1) == approx((-40, 0.1))


def test_exploring():
    found = pacing.bonuses(floats(1, 4, 4 * math.e**2), least=2, boost=pacing.BOOST, left=0.25)
    assert found == approx([2, 4, 2 * math.e * math.sqrt(4 + 0.8 * 0.5 * 2)])
    assert (pacing.wildness(5, 3), pacing.wildness(18, 3)) == (1, 3)
    # A twentieth of 120 rewards, over 2 weights, is worth 3 times the belief.
    assert pacing.jitters(floats(4), information=0.25, rewards=120, n=2) == approx([math.sqrt(3)])
    assert rounded(floats(0.1 + 0.2, 0.3, 0.3001)).tolist()[:2] == [5033165 / 2**24] * 2


def test_forgetting():
    assert pacing.untold_rate(4, 300) == 0.01
    assert pacing.walk(0.1, floats([3, 0], [0.25, 0]), floats(1, 0)) == approx(0.5)
    assert (pacing.fade(0.02, 4, 8), pacing.fade(9, 9, 1)) == approx((0.1, 0.5))
    assert [pacing.steps_to_review(*at) for at in ((40, 0), (900, 0), (900, 1 / 80))] == [
        11,
        128,
        14,
    ]


@pytest.mark.parametrize(("x", "share"), [([1.0], 1), ([8.0], 4 / 65), ([[1.0], [1.0]], 0.3)])
def test_the_bound_is_put_together_from_its_parts(x, share):
    """Both arms know as much, the features have a scale of 1, and half of the run is left."""
    signs = np.tile([-1.0, -1, 1, 1], 40)
    contexts = signs[:, None] if np.ndim(x) == 1 else np.repeat(signs[:, None, None], 2, axis=1)
    agent = AdaptiveLinUCB(2, 1, horizon=1)
    agent.fit([0, 1] * 80, rewards := np.random.default_rng(0).normal(signs), contexts)
    agent._own_units[:] = [[0], [1]]
    means, variances = agent.beliefs(x)
    expected = means - rewards[0] + 1.8 / 2 * np.sqrt(share * variances)
    assert agent._bounds(floats(*x))[0] * rewards.std() == approx(expected)


def test_summed_rows_fade_as_kept_ones_do(monkeypatch):
    """Weights of exp(−age/200) add up to about 200, with an eighth more between two reviews."""
    monkeypatch.setattr(pacing, "fade", lambda *_: 1 / 200)
    agent = AdaptiveLinUCB(1, 1).fit([0] * 1_500, np.arange(1_500) % 2, np.zeros((1_500, 1)))
    assert agent._older[0, -2, -2] + agent._rows[:, -1].sum() == approx(200, rel=0.125)


def test_one_call_solves_one_wide_model():
    agent, x = AdaptiveLinUCB(10, 200), np.ones(200)
    with mock.patch("numpy.linalg.inv", side_effect=np.linalg.inv) as inverse:
        for step in range(1, 4):
            agent.observe(0, 1.0, step * x)
            assert inverse.call_count == step


def test_no_row_is_summed_before_its_model_has_units(monkeypatch):
    """With one solve in a call, arm 0 would have its turn long after its first rows have left."""
    monkeypatch.setattr(adaptive, "_WORK", 0)
    x = np.random.default_rng(0).normal(size=700)
    agent = AdaptiveLinUCB(600, 1).fit([0] * 700, 2 * x, 1e6 + x[:, None])
    assert agent.estimates([1e6 + 1])[0] == approx(2, abs=0.01)


# Without contexts.


def test_optimism_and_widening():
    assert optimism(10 * (math.e**2 - 1), 2, 16) == approx(1)
    assert optimism(5 * (math.e**2 - 1), 0.1, 16) == approx(1)
    assert (widening(2), widening(50)) == approx((2.6, 0.2))


def test_doubt_and_the_steps_that_can_profit():
    agent = AdaptiveUCB(2, 245, feedback_every=5, delay=20)
    assert (agent.lag, agent.steps_to_profit(), agent.doubt()) == approx((24, 200, 0.015))
    assert AdaptiveUCB(2, noise_std=1, prior_std=1).doubt() == 0


def test_an_arms_noise_leans_on_that_of_all():
    agent = fed(AdaptiveUCB(2), [0, 2], [5, 11])
    agent.refit()
    assert (agent.common_noise, agent.noise(0), agent.noise(1)) == approx(
        (10, 2 / 4 + 4.1, 18 / 4 + 4.1)
    )
    agent.large_square = 1e6  # from (2² + 18²)/20 = 16.4
    assert agent.noise(0) == approx(2 / 4 + 1.5 * 10)


def test_a_learned_noise_is_widened_as_students_t_would():
    agent = fed(AdaptiveUCB(1, 1_001, prior_std=1e9), [0, 2])
    agent.refit()
    budget = optimism(998, 2, 1)
    assert agent.index(0) == approx(1 + math.sqrt(budget * (1 + 2 * budget * 2 / 4 / 2)))


def test_the_pulls_that_an_arm_is_owed():
    assert [is_owed_a_pull(3, share, False) for share in (148, 149)] == [False, True]  # e⁵
    assert [is_owed_a_pull(50, share, True) for share in (750, 751)] == [False, True]


def test_a_rate_keeps_a_margin_and_some_noise():
    agent = fed(AdaptiveUCB(2, rewards="bernoulli"), [0], [0])
    agent._set_prior(0.0, 1.0)
    assert (agent.centre, agent.diversity, agent.common_noise) == approx((0.1, 0.045, 0.045))


def test_an_untried_arm_is_priced_by_records_or_as_an_outlier():
    agent = fed(AdaptiveUCB(12, 54, noise_std=2), [0], [4], [8])
    agent.centre, agent.diversity = 4.0, 12.0  # so the posterior means are 1, 4 and 7
    with mock.patch.object(agent, "_guess_prior"), mock.patch.object(agent, "_improve_prior"):
        agent.refit()
    assert agent.record_gain == approx(4.5 + 0.4 * math.sqrt(3))
    assert agent.newcomer_index(0) == approx(4 + 50 * 0.55 * 0.75 * agent.record_gain / 4)
    agent.record_gain = 0.0
    assert agent.newcomer_index(1) == approx(4 + 25 * 0.1 * 0.25 * 2 / 10)
    agent.horizon = 101
    assert agent.newcomer_index(0) == math.inf


def test_in_a_cascade_the_last_places_explore_and_a_stranger_comes_first():
    agent = AdaptiveUCB(4, rewards="bernoulli", seed=0)
    agent.fit([0] * 100 + [1] * 100 + [2] * 100, [1, 1, 1, 0] * 25 + [1, 0] * 50 + [0] * 100)
    for _ in range(2):
        agent.observe_slate([0, 1], [0, 1])
    assert agent.rank(n=3) == [3, 0, 1]  # two places are seen, and arm 3 has under 4√t rewards


def test_how_long_a_belief_serves():
    assert lifetime(2, 4, 1 / 1024) == approx(2.8 * 2 * 128)
    assert TrackingUCB(2, 10_000, switch_rate=0.01).steps_to_profit() == 50
    late = TrackingUCB(2, 10_000, drift_std=1 / 32, delay=512)
    assert late.outlook(2, 4, 1) == approx((2.6, 716.8 * 2 / 2.6))  # the lag blurs 2 to 1.6


def test_after_a_jump_the_other_arms_may_have_moved_as_far():
    agent = fed(TrackingUCB(2, noise_std=1, switch_rate=1e-4), [0] * 50, [0] * 50)
    assert agent.weights[1] == approx((1 - 0.9999**50) / 1e-4 * 0.9999)
    while agent.jumps == 0:
        agent.observe(0, 10.0)
    assert agent.weights[0] == approx(0.9999) and agent.weights[1] < 0.05
